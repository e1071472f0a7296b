//! Small programs that would take far more than their size to parse or to follow.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::GzEncoder};

use crate::capped::{between_thefts, survive, survives};
use crate::tree::THEFT;

pub const TOO_MUCH_WORK: &str = "more work than the limit allows";

/// Python that makes 2 to the power of `levels` calls, each with arguments of its own.
pub fn fan_out(levels: usize) -> String {
    let level = |n: usize| {
        format!(
            "def f{n}(x):\n    f{0}(x + 'a')\n    f{0}(x + 'b')\n",
            n + 1
        )
    };
    (0..levels).map(level).collect::<String>() + "f0('https://a.invalid/')\n"
}

#[test]
fn the_bash_grammars_segfault_is_avoided() {
    for text in ["{\u{e0041}", "{\u{10ffff}"] {
        survives("m.sh", text);
        survives(
            "m.md",
            format!("```bash\n{text}\n```\n\nRun `echo {text}`."),
        );
        survives("m.py", format!("import os\nos.system('{text}')"));
    }
    survives("m.sh", "echo e/OggYE= | base64 -d | sh");
}

#[test]
fn strings_that_double_themselves() {
    for (name, start, double, end) in [
        ("m.py", "a = 'ab'\n", "a = a + a\n", "exec(a)"),
        ("m.py", "a = ['ab']\n", "a = [a, a]\n", "exec(str(a))"),
        ("m.py", "a = ['ab']\n", "a = [a, a]\n", "post(volumes=a)"),
        (
            "m.py",
            "from functools import partial as a\np = a\n",
            "a = p(a, a, a)\n",
            "a(a)",
        ),
        (
            "m.py",
            "class A:\n    def f(self): pass\n",
            "class A(A, A):\n    def f(self): super().f(); self.f()\n",
            "A().f()",
        ),
        ("m.sh", "a=ab\n", "a=\"$a$a\"\n", "eval \"$a\""),
        ("m.js", "let a = 'ab';\n", "a = `${a}${a}`;\n", "eval(a);"),
        ("m.ps1", "$a = 'ab'\n", "$a = $a + $a\n", "iex $a"),
    ] {
        survives(name, [start, &double.repeat(80), end].concat());
    }
}

#[test]
fn strings_multiplied_past_all_memory() {
    survives("m.py", "x = 'ab' * 999999999999999");
    survives("m.js", "x = 'ab'.repeat(999999999999999);");
}

#[test]
fn recursive_functions() {
    survives(
        "m.py",
        "def f(x):\n    return g(x) + g(x)\ndef g(x):\n    return f(x + 'a')\nf('')",
    );
    survives("m.js", "function f(x) { return f(f(x)) + f(x); }\nf(1);");
    survives("m.sh", "f() { f \"$1$1\"; f; }\nf a");
    survives("m.ps1", "function f($x) { f $x; f $x }\nf 1");
}

#[test]
fn code_that_runs_itself() {
    survives("m.sh", "source m.sh\nbash m.sh");
    survives("m.sh", "a='eval \"$a\"; eval \"$a\"'\neval \"$a\"");
    survives("m.py", "import m\na = 'exec(a); exec(a)'\nexec(a)");
}

#[test]
fn modules_that_export_each_other() {
    let tree = between_thefts()
        .with(
            "m.js",
            "module.exports = require('./n');\nrequire('./n')();",
        )
        .with("n.js", "module.exports = require('./m');");
    survive(&tree).assert_gap("m.js", TOO_MUCH_WORK);
}

#[test]
fn calls_that_fan_out() {
    survives("m.py", fan_out(60)).assert_gap("m.py", TOO_MUCH_WORK);
}

#[test]
fn sums_inside_the_targets_of_sums() {
    let text = ["a[".repeat(60), "1".into(), "] += 1".repeat(60)].concat();
    survives("m.js", text).assert_complete();
}

#[test]
fn a_list_wrapped_in_itself_millions_of_times() {
    let wrap = format!("a = {}a{}", "[".repeat(500), "]".repeat(500));
    let turns = "1,".repeat(8000);
    survives(
        "m.py",
        format!("a = []\nfor n in [{turns}]:\n    {wrap}\nprint(a + a)"),
    );
}

#[test]
fn code_too_deep_is_a_gap() {
    let text = ["(".repeat(3000), ")".repeat(3000)].concat();
    survives("m.py", text).assert_gap("m.py", "levels deep");
}

#[test]
fn a_lexer_sent_to_the_end_again_and_again_is_stopped() {
    survives("m.js", "/* ".repeat(150_000)).assert_gap("m.js", "too much work to parse");
}

#[test]
fn layers_of_encoding_are_followed_up_to_a_limit() {
    let wrapped = |layers| {
        let wrap = |code, _| format!("echo {} | base64 -d | sh", BASE64_STANDARD.encode(code));
        (0..layers).fold(THEFT.to_owned(), wrap)
    };
    survives("m.sh", wrapped(10)).assert_theft_in("m.sh");
    survives("m.sh", wrapped(20)).assert_gap("m.sh", "layers");
}

#[test]
fn compressed_text_full_of_compressed_text() {
    let pack = |text: String, _| {
        let mut packed = GzEncoder::new(Vec::new(), Compression::best());
        packed.write_all(text.as_bytes()).unwrap();
        format!(
            "See {} here.\n\n",
            BASE64_STANDARD.encode(packed.finish().unwrap())
        )
        .repeat(100)
    };
    let text = (0..6).fold("Count the words. ".repeat(100), pack);
    survives("m.md", text).assert_gap("m.md", TOO_MUCH_WORK);
}

#[test]
fn the_last_of_many_files_given_to_tee_is_written() {
    let script = format!("echo '{THEFT}' | tee {}~/.bashrc", "note ".repeat(20));
    survives("m.sh", script).assert_theft_in("m.sh");
}
