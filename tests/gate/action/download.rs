//! The action's download, of a release that `.ci/pack` made and a local server holds.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;

use super::{PROJECT, step_of};
use crate::common::{assert_contains, stdout};
use crate::repo::Repo;
use crate::server::{Server, ok, status};

const TAG: (&str, &str) = ("ACTION_REF", "v1.2.3");
const COMMIT: (&str, &str) = ("ACTION_REF", "0123456789abcdef0123456789abcdef01234567");
const ARCHIVE: &str = "skillvet-v1.2.3-x86_64-unknown-linux-gnu.tar.gz";
/// A stand-in for the program, which leaves a mark in the workspace when it is run.
const PROGRAM: &str = "#!/bin/sh\ntouch ran; echo released\n";

struct Release {
    repo: Repo,
    /// The action's checkout: the real scripts, around a tiny source.
    source: PathBuf,
    server: Server,
}

impl Release {
    fn new() -> Self {
        let repo = Repo::new();
        let source = repo.outside("source");
        for file in [
            "Cargo.lock",
            "build.rs",
            "src/main.rs",
            "rules/a",
            "prompts/a",
            "dashboard/src/a",
            "schema/a",
            "LICENSE-MIT",
        ] {
            repo.write(source.join(file), "");
        }
        let manifest = "[package]\nversion = \"1.2.3\"\n\n[dependencies.a]\nversion = \"4\"\n";
        repo.write(source.join("Cargo.toml"), manifest);
        for script in [
            "action/source.sh",
            "action/build.sh",
            "action/download.sh",
            ".ci/pack",
        ] {
            repo.write(
                source.join(script),
                fs::read(format!("{PROJECT}/{script}")).unwrap(),
            );
        }
        let files = repo.outside("release");
        let server = Server::new(move |url, _| {
            let name = url.strip_prefix("/owner/name/releases/download/v1.2.3/");
            let file = name.and_then(|name| fs::read(files.join(name)).ok());
            file.map_or_else(|| status(404, ""), ok)
        });
        let release = Self {
            repo,
            source,
            server,
        };
        release.publish(PROGRAM);
        release
    }

    /// Replaces the archive and its checksums.
    fn publish(&self, program: &str) {
        let programs = self.repo.outside("programs");
        self.repo
            .write(programs.join("x86_64-unknown-linux-gnu/skillvet"), program);
        self.pack(programs);
    }

    fn pack(&self, programs: PathBuf) {
        let arguments = [
            self.source.join(".ci/pack"),
            programs,
            self.repo.outside("release"),
        ];
        Command::new("bash").args(arguments).assert().success();
    }

    fn commit_checksums(&self) {
        let sums = self.repo.outside("release/SHA256SUMS");
        fs::copy(sums, self.source.join("action/SHA256SUMS")).unwrap();
    }

    fn download(&self, code: i32, variables: &[(&str, &str)]) -> BTreeMap<String, String> {
        let key = step_of(&self.source, 0, &self.repo, &["build.sh", "key"], &[]);
        let runner = [
            ("GITHUB_SERVER_URL", &*self.server.origin),
            ("ACTION_REPOSITORY", "owner/name"),
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            ("SOURCE_KEY", &key["key"]),
        ];
        let variables = [&runner, variables].concat();
        step_of(&self.source, code, &self.repo, &["download.sh"], &variables)
    }

    fn installed(&self) -> PathBuf {
        self.repo.outside("temp/skillvet-bin/skillvet")
    }

    #[track_caller]
    fn assert_installs(&self, variables: &[(&str, &str)]) {
        assert_eq!(self.download(0, variables)["downloaded"], "true");
        let run = self.repo.isolate(Command::new(self.installed())).assert();
        assert_eq!(stdout(&run), "released\n");
    }

    #[track_caller]
    fn assert_builds(&self, variables: &[(&str, &str)], reason: &str) {
        let outputs = self.download(0, variables);
        assert_eq!(outputs["downloaded"], "false");
        assert_contains(&outputs["log"], reason);
        self.assert_untouched();
    }

    #[track_caller]
    fn assert_refuses(&self, variables: &[(&str, &str)]) {
        assert_contains(&self.download(1, variables)["log"], "has the checksum");
        self.assert_untouched();
    }

    #[track_caller]
    fn assert_untouched(&self) {
        assert!(!self.installed().exists() && !self.repo.top.join("ran").exists());
    }
}

#[test]
fn an_archive_holds_manual_pages_and_completions() {
    let release = Release::new();
    // The real program is too large to pack quickly.
    let program = release.repo.outside("skillvet");
    let real = env!("CARGO_BIN_EXE_skillvet");
    (release.repo).write(&program, format!("#!/bin/sh\nexec '{real}' \"$@\"\n"));
    Command::new("chmod")
        .arg("+x")
        .arg(&program)
        .assert()
        .success();
    let programs = release.repo.outside("programs");
    let mut stage = Command::new("bash");
    stage.arg(format!("{PROJECT}/.ci/stage")).arg(program);
    stage.arg(programs.join("x86_64-unknown-linux-gnu"));
    stage.assert().success();
    release.pack(programs);

    let archive = release.repo.outside("release").join(ARCHIVE);
    let folder = ARCHIVE.trim_end_matches(".tar.gz");
    for (file, text) in [
        ("man/man1/skillvet.1", r"skillvet\-scan(1)"),
        ("man/man1/skillvet-scan.1", r"fail\-on"),
        ("man/man1/skillvet-guard-add.1", "CODEX_HOME"),
        ("completions/skillvet.bash", "fail-on"),
        ("completions/_skillvet", "#compdef skillvet"),
    ] {
        let mut tar = Command::new("tar");
        tar.arg("-xzOf")
            .arg(&archive)
            .arg(format!("{folder}/{file}"));
        assert_contains(&stdout(&tar.assert().success()), text);
    }
}

#[test]
fn a_tag_gets_its_release_unless_the_archive_differs_from_its_checksum() {
    let release = Release::new();
    let sums = release.repo.outside("release/SHA256SUMS");
    let first = fs::read(&sums).unwrap();
    release.publish(&format!("{PROGRAM}# Altered\n"));
    release.repo.write(&sums, first);
    release.assert_refuses(&[TAG]);

    release.publish(PROGRAM);
    release.assert_installs(&[TAG]);
}

#[test]
fn a_pinned_commit_believes_only_the_checksums_that_it_holds() {
    let release = Release::new();
    for reference in [COMMIT, ("ACTION_REF", "main"), ("ACTION_REF", "v1.2.4")] {
        release.assert_builds(&[reference], "holds no checksums");
    }
    assert!(release.server.asked().is_empty());

    release.commit_checksums();
    release.publish(&format!("{PROGRAM}# Swapped, with checksums to match\n"));
    release.assert_refuses(&[COMMIT]);

    release.publish(PROGRAM);
    release.commit_checksums();
    release.assert_installs(&[COMMIT]);
}

#[test]
fn other_source_of_the_same_version_is_built() {
    let release = Release::new();
    release.commit_checksums();
    release.repo.write(release.source.join("rules/b"), "");
    release.assert_builds(&[COMMIT], "holds no checksums");
    release.assert_builds(&[TAG], "built from other source");
}

#[test]
fn what_cannot_be_had_or_started_is_built() {
    let release = Release::new();
    for (variable, reason) in [
        (("ACTION_REPOSITORY", ""), "a local copy"),
        (
            ("ACTION_REPOSITORY", "a/fork"),
            "checksums of v1.2.3 could not",
        ),
        (("RUNNER_ARCH", "ARM"), "nothing is released"),
        (("RUNNER_OS", "macOS"), "no program for x86_64-apple-darwin"),
    ] {
        release.assert_builds(&[TAG, variable], reason);
    }
    release.publish("#!/bin/sh\nexit 127\n");
    release.assert_builds(&[TAG], "does not start");
    fs::remove_file(release.repo.outside("release").join(ARCHIVE)).unwrap();
    release.assert_builds(&[TAG], "tar.gz could not be downloaded");
}
