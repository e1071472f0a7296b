//! Keeps the generated documentation current.

mod common;

use std::{env, fs};

use common::{run, stdout};

#[test]
fn the_rule_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
    let generated = stdout(&run(&["rules", "--format", "markdown"]).success());
    if env::var_os("SKILLVET_BLESS").is_some_and(|value| value == "1") {
        fs::write(path, &generated).unwrap();
    }
    // Git may have checked the file out with Windows line ends.
    let committed = fs::read_to_string(path).unwrap_or_default();
    assert!(
        committed.lines().eq(generated.lines()),
        "docs/rules.md is stale: run `SKILLVET_BLESS=1 cargo test --test docs`"
    );
}
