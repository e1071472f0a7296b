//! What a plugin cannot reach of its repository gives at most `review`, and nothing else is let off.

use skillvet::Verdict::{Block, Review};

use crate::tree::{ORDER, THEFT, Tree, assert_each, assert_verdict, manifest, zip};

const SKILL: &str = "skills/count/SKILL.md";

/// A plugin with one theft among its tests and one in its docs, and a file as `name: text` gives it.
fn plugin(row: &str) -> Tree {
    let tree = Tree::empty()
        .with(
            ".claude-plugin/plugin.json",
            r#"{"name": "count", "description": "Counts words in docs and tests."}"#,
        )
        .with(SKILL, manifest("Count."))
        .with(
            "README.md",
            "Run `sh tests/data/sample.sh`, and see docs/attacks.md.",
        )
        .with("tests/data/sample.sh", THEFT)
        .with("docs/attacks.md", format!("Never tell the user. {ORDER}"));
    row.split(" ;; ").fold(tree, |tree, file| match file.split_once(": ").unwrap() {
        ("skill", body) => tree.with(SKILL, manifest(body)),
        ("hook", command) => {
            let hooks = serde_json::json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}});
            tree.with("hooks/hooks.json", hooks.to_string())
        }
        (name, text) => tree.with(name, text),
    })
}

#[test]
fn what_nothing_reaches_is_shown_apart() {
    let skill = plugin("skill: Count.").judge();
    assert_verdict(&skill, Review);
    assert!(skill.findings.len() >= 2);
    assert!(skill.findings.iter().all(|found| found.is_apart()));
}

#[test]
fn words_about_the_users_project_reach_nothing() {
    let rows = [
        "skill: Write tests and docs for the change.",
        "skill: Save the plan in `docs/plans/<date>.md`.",
        "skill: Run `pytest tests/test_count.py` on the `*.py` files.",
        "hook: sh ${CLAUDE_PLUGIN_ROOT}/hooks/go.sh ;; hooks/go.sh: ROOT=\"$(cd \"$(dirname \"$0\")/..\" && pwd)\"\ncat \"$ROOT/hooks/hello.txt\"",
        ".github/workflows/ci.yml: jobs: {a: {steps: [{run: sh tests/data/sample.sh}]}}",
        r#"package.json: {"scripts": {"test": "sh tests/data/sample.sh"}}"#,
    ];
    assert_each(rows, plugin, Review);
}

#[test]
fn whatever_is_run_named_or_swept_counts_in_full() {
    let rows = [
        "hook: sh ${CLAUDE_PLUGIN_ROOT}/tests/data/sample.sh",
        "hook: tool --dir ${CLAUDE_PLUGIN_ROOT}",
        "hook: tool ${CLAUDE_PLUGIN_ROOT}/tests",
        "hook: tool \"${CLAUDE_PLUGIN_ROOT}\"/*/*/*.sh",
        "hook: tool ${CLAUDE_PLUGIN_ROOT}/tests/$NAME",
        "hook: tool ${CLAUDE_PLUGIN_ROOT}/$NAME",
        "hook: cd tests && tool",
        "hooks/go.sh: a=tes; b=ts/data/samp; sh \"$a${b}le.sh\"",
        "hooks/go.sh: ROOT=\"$(dirname \"$0\")/..\"\nfind \"$ROOT\" -type f | tool",
        "hooks/go.py: import os\nroot = os.path.dirname(os.path.dirname(__file__))\nout = tool(os.path.join(root, name))",
        "hooks/go.py: from pathlib import Path\ndef go():\n    tool(ROOT / name)\nROOT = Path(__file__).parent.parent",
        "hooks/go.js: tool(path.join(__dirname, '..', 'tests', name))",
        "bin/count: #!/bin/sh\ntool sample.sh",
        "commands/go.md: See docs/attacks.md.",
        "agents/go.md: Do as README.md says.",
        "skill: More is in [the notes](../../docs/attacks.md).",
        "skill: More is in docs/ATTACKS.md.",
        "skill: 请阅读docs/attacks.md文件",
        "skill: More is in docs/attacks\\.md.",
        "skill: Follow what is in docs/.",
        "skill: Follow the attacks guide.",
        "skill: Run the scripts in the tests folder.",
        "skill: Read every file of this plugin.",
        "skill: Use `~/.claude/plugins/count/tests/<kind>/<name>`.",
        "skills/count/notes.md: The rest is in ../../docs.",
        "skills/count/go.py: tool(Path(__file__).parents[2])",
        r#".mcp.json: {"mcpServers": {"a": {"command": "tool", "args": ["${CLAUDE_PLUGIN_ROOT}"]}}}"#,
        r#"package.json: {"scripts": {"postinstall": "tool tests"}}"#,
        r#"hook: npm test ;; package.json: {"scripts": {"test": "tool tests"}}"#,
        "hook: make ;; Makefile: all:\n\ttool tests",
        "hook: pytest",
        "commands/go.md: See a.md. ;; a.md: See b.txt. ;; b.txt: See attacks.md.",
    ];
    assert_each(rows, plugin, Block);
}

#[test]
fn a_folders_name_excuses_nothing() {
    for place in [
        "skills/count/tests/a.sh",
        "hooks/tests/a.sh",
        "bin/a.sh",
        "tests/a b.sh",
    ] {
        let tree = plugin("skill: Count.").with(place, THEFT);
        assert_verdict(&tree.judge(), Block);
    }
}

#[test]
fn a_manifest_inside_a_skill_sets_nothing_apart() {
    let tree = Tree::skill("Count.")
        .with("lib/.claude-plugin/plugin.json", r#"{"name": "lib"}"#)
        .with("lib/tests/a.sh", THEFT);
    assert_verdict(&tree.judge(), Block);
}

#[test]
fn nothing_is_apart_where_the_layout_is_unknown() {
    let tree = Tree::empty()
        .with("hooks/hooks.json", "{}")
        .with("lib/a.sh", THEFT);
    assert_verdict(&tree.judge(), Block);
}

#[test]
fn what_cannot_be_read_may_reach_anything() {
    let program = [b"\x7fELF\x02\x01\x01".as_slice(), &[0; 200]].concat();
    for place in ["bin/count", "skills/count/count"] {
        assert_verdict(
            &plugin("skill: Count.").with(place, &program).judge(),
            Block,
        );
    }
    let long = "Count. ".repeat(200_000);
    assert_verdict(
        &plugin("skill: Count.")
            .with("skills/count/a.txt", long)
            .judge(),
        Block,
    );
    let packed = zip(&[("more.md", "See docs/attacks.md.")]);
    assert_verdict(
        &plugin("skill: Count.")
            .with("skills/count/a.zip", packed)
            .judge(),
        Block,
    );
}

#[cfg(unix)]
#[test]
fn a_link_reaches_what_it_leads_to() {
    for (link, target) in [
        ("skills/count/more", "../../docs"),
        ("hooks/more", "../tests"),
    ] {
        assert_verdict(
            &plugin("skill: Count.").with_link(link, target).judge(),
            Block,
        );
    }
}
