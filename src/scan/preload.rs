//! Has another core parse the catalogue while this one loads the rules. That is most of a small
//! scan's time. Each table is parsed when first used, so a sample is analysed and thrown away.

use std::thread;

use crate::flow;
use crate::package::Package;

/// The tables that every tool call needs.
pub fn for_command() {
    analyse("a.sh", "cat a/b > c");
}

/// Those that nearly every skill needs.
pub fn for_skill() {
    let manifest = "---\nname: a\ndescription: Reads notes.\n---\nRun `cat a/b`, and read c.md.\n";
    analyse("SKILL.md", manifest);
}

fn analyse(name: &'static str, text: &'static str) {
    let analyse = move || {
        drop(flow::analyse(&Package::in_memory(
            "",
            [(name, text.as_bytes())],
        )))
    };
    // Without the thread, nothing is lost but time.
    drop(thread::Builder::new().spawn(analyse));
}
