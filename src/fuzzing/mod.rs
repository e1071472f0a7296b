//! The fuzzer's entry points. See `docs/contributing/fuzzing.md`.
//!
//! Each takes any bytes, and panics if a promise about them is broken. None opens a connection
//! or starts a program.

mod formats;
mod inputs;
mod observed;
mod pipeline;
mod seeds;

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::model::STACK_BYTES;

/// One parser, or one family of them.
pub struct Target {
    /// Also its key in `fixtures/seeds.toml`.
    pub name: &'static str,
    check: fn(&[u8]),
    /// Which fixtures and rule examples it starts from.
    samples: Samples,
    /// The files and folders whose strings make its dictionary.
    words: &'static [&'static str],
}

enum Samples {
    None,
    /// The content of the files whose names have one of these endings.
    Content(&'static str),
    /// The same, after a line with the file's name.
    Named(&'static str),
    Packages,
}

const CODE: &[&str] = &["src/lang", "src/flow", "rules/catalog/apis"];
const SHELLS: &[&str] = &["src/lang", "src/flow", "rules/catalog/commands.toml"];
const PROSE: &[&str] = &["src/lang", "rules/catalog/words"];
const SETTINGS: &[&str] = &["src/lang", "rules/catalog/surfaces.toml"];
const PACKAGE: &[&str] = &["src/package"];
const SOURCE: &[&str] = &["src/source"];

/// Every target.
#[rustfmt::skip]
pub const TARGETS: &[Target] = {
    use Samples::{Content, Named, None, Packages};
    &[
        target("text", formats::any_file, Named(".txt .ps1 .sig glyphtrim"), PACKAGE),
        target("frontmatter", formats::frontmatter, Content("SKILL.md"), PACKAGE),
        target("data", formats::data, Content(".json .yaml .yml .toml"), PACKAGE),
        target("pdf", formats::pdf, Content(".pdf"), PACKAGE),
        target("image", formats::image, Content(".png"), PACKAGE),
        target("office", formats::office, None, PACKAGE),
        target("zip", formats::zip, Content(".docx"), SOURCE),
        target("tar", formats::tar, None, SOURCE),
        target("codec", formats::codecs, None, CODE),
        target("escape", formats::escaping, Content(".txt"), &["rules/catalog/secrets.toml"]),
        target("git", inputs::git, None, SOURCE),
        target("address", inputs::address, None, SOURCE),
        target("version", inputs::versions, None, &["src/advisory"]),
        target("policy", inputs::policy, None, &["src/policy"]),
        target("rule", inputs::rule, None, &["src/rules", "src/model"]),
        target("metadata", inputs::metadata, None, &["src/audit"]),
        target("feed", inputs::feed, None, &["src/policy/feed", "rules/catalog/feeds.toml"]),
        target("trace", observed::trace, None, &["src/observe"]),
        target("traffic", observed::traffic, None, &["src/observe"]),
        target("reply", pipeline::reply, None, &["src/llm"]),
        target("python", pipeline::file, Named(".py"), CODE),
        target("shell", pipeline::file, Named(".sh"), SHELLS),
        target("javascript", pipeline::file, Named(".js .mjs .ts .tsx"), CODE),
        target("powershell", pipeline::file, Named(".ps1"), SHELLS),
        target("calls", pipeline::file, Named(".rb .pl .php .go .rs .lua"), CODE),
        target("recipes", pipeline::file, Named(".bat .cmd Makefile Dockerfile .ipynb"), SHELLS),
        target("prose", pipeline::file, Named(".md .html .svg"), PROSE),
        target("settings", pipeline::file, Named(".json .yaml .yml .toml .txt .lock"), SETTINGS),
        target("package", pipeline::package, Packages, PACKAGE),
    ]
};

const fn target(
    name: &'static str,
    check: fn(&[u8]),
    samples: Samples,
    words: &'static [&'static str],
) -> Target {
    Target {
        name,
        check,
        samples,
        words,
    }
}

impl Target {
    /// Checks one input, on a stack of the size that the depth limits are set to fit.
    pub fn run(&self, input: &[u8]) {
        static WORKER: LazyLock<ThreadPool> = LazyLock::new(|| {
            let pool = ThreadPoolBuilder::new().num_threads(1);
            pool.stack_size(STACK_BYTES).build().unwrap()
        });
        WORKER.install(|| (self.check)(input));
    }
}

/// An input's first line, and the rest.
fn headed(input: &[u8]) -> (String, &[u8]) {
    let end = memchr::memchr(b'\n', input).unwrap_or(input.len());
    let heading = String::from_utf8_lossy(&input[..end]).into_owned();
    (heading, input.get(end + 1..).unwrap_or_default())
}

#[test]
fn every_target_has_words_and_accepts_its_seeds_whole_and_cut() {
    for target in TARGETS {
        let seeds = target.seeds();
        assert!(!seeds.is_empty(), "{} has no seeds", target.name);
        assert!(!target.dictionary().is_empty(), "{}", target.name);
        for seed in seeds.iter().take(20) {
            target.run(seed);
            target.run(&seed[..seed.len() / 2]);
        }
    }
}
