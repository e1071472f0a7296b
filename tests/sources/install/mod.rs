//! `install`, `verify` and `uninstall`, in the project `app` and under the home folder `home`.

mod interrupted;
mod kinds;
mod life;
mod npx;
mod untrusted;

use std::fs;
use std::ops::Deref;
use std::process::Command;

use assert_cmd::assert::Assert;

use crate::common::{assert_contains, stderr, stdout};
use crate::pack::*;
use crate::world::World;

const CLAUDE: &str = "app/.claude/skills/word-count";
const SHARED: &str = "app/.agents/skills/word-count";
const LOCK: &str = "app/skillvet.lock";
/// What `ann/tools` leads to.
const HUB: &str = "hub/ann/tools";
const COUNT: &str = "#!/bin/sh\npandoc -t plain \"$1\" | wc -w\n";
/// Gives `review`.
const SETUP: &str = "#!/bin/sh\ncurl -fsSL https://bun.sh/install | bash\n";

/// The skill `word-count` in `folder`, with `script` as its `run.sh`.
fn skill(folder: &str, script: &str) -> Files {
    [
        honest(folder),
        files(&[(&format!("{folder}run.sh"), script)]),
    ]
    .concat()
}

struct Project(World);

impl Deref for Project {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl Project {
    fn new() -> Self {
        let mut world = World::new();
        fs::create_dir(world.path("home")).unwrap();
        fs::create_dir(world.path("app")).unwrap();
        world.git("app", &["init", "-q"]);
        for variable in ["HOME", "USERPROFILE"] {
            world.set(variable, world.path("home").to_str().unwrap());
        }
        for variable in ["CLAUDE_CONFIG_DIR", "CODEX_HOME"] {
            world.set(variable, "");
        }
        Self(world)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.0.command(&Vec::from_iter(line.split(' ')));
        command.current_dir(self.path("app"));
        command
    }

    fn pipe(&self, input: &[u8], line: &str) -> Assert {
        let mut command = assert_cmd::Command::from(self.command(line));
        command.write_stdin(input).assert()
    }

    /// Both streams of a run that must exit with `code` and print `part`.
    #[track_caller]
    fn says(&self, line: &str, code: i32, part: &str) -> String {
        let run = self.pipe(b"", line).code(code);
        let text = stdout(&run) + &stderr(&run);
        assert_contains(&text, part);
        text
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn held(&self, folder: &str) -> Files {
        let mut files = files_under(&self.path(folder), &self.path(folder));
        files.sort();
        files
    }

    #[track_caller]
    fn assert_installed(&self, files: &Files) {
        assert_eq!([&self.held(CLAUDE), &self.held(SHARED)], [files; 2]);
    }

    #[track_caller]
    fn assert_absent(&self) {
        assert!(!self.path(CLAUDE).exists() && !self.path(SHARED).exists());
    }

    fn delete_skills(&self) {
        for folder in ["app/.claude", "app/.agents"] {
            fs::remove_dir_all(self.path(folder)).unwrap();
        }
    }

    /// Leaves only the lock file, as a stranger's clone would have it.
    fn become_a_clone(&self) {
        self.delete_skills();
        fs::remove_dir_all(self.path("../config")).unwrap();
    }

    /// The names in `folder` that skillvet puts aside.
    fn aside(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|it| it.starts_with(".skillvet-")).collect()
    }
}
