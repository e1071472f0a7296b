//! Reading the base from git, whatever state the repository is in.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::common::{assert_contains, stderr};
use crate::repo::{PROGRAM, Repo, THEFT, each};

/// Runs the git command that an error message advises.
fn follow_advice(repo: &Repo, message: &str) {
    let (_, advice) = message.rsplit_once("`git ").unwrap();
    repo.git(
        &advice
            .split('`')
            .next()
            .unwrap()
            .split(' ')
            .collect::<Vec<_>>(),
    );
}

fn clone_of(origin: &Repo, options: &[&str]) -> Repo {
    let url = format!("file://{}", origin.top.display());
    Repo::made_by(&[&["clone", "--branch=change"], options, &[&url]].concat())
}

#[test]
fn a_shallow_or_partial_clone_is_told_the_command_that_fixes_it() {
    let origin = Repo::with_skill(THEFT);
    origin
        .write("skills/old/run.sh", format!("\n{THEFT}"))
        .on_main("README.md", "Hello");
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    for options in [
        &["--depth=1"][..],
        &["--depth=1", "--no-single-branch"],
        &["--filter=blob:none"],
    ] {
        let clone = clone_of(&origin, options);
        let arguments = ["scan", "--base", "origin/main"];
        follow_advice(&clone, &stderr(&clone.run(&arguments).code(2)));
        clone.run(&arguments).code(0);
    }
}

#[test]
fn a_bad_base_names_its_cause() {
    let repo = Repo::with_skill(THEFT);
    let failure = |arguments: &[&str]| stderr(&repo.run(&[&["scan"], arguments].concat()).code(2));
    assert_contains(
        &failure(&["--base=nope"]),
        "`nope` is not in this repository",
    );
    assert_contains(&failure(&["--base=main...HEAD"]), "is a range");
    assert_contains(
        &failure(&["--base=--output=x"]),
        "is not in this repository",
    );
    assert_contains(
        &failure(&["--base=main", "absent"]),
        "`absent` does not exist",
    );
    assert_contains(
        &failure(&["--base=main", ".."]),
        "not in a git working tree",
    );
    repo.git(&["checkout", "--orphan", "apart"]);
    assert_contains(&failure(&["--base=main"]), "HEAD has no commit yet");
    assert_contains(&failure(&["--base=HEAD"]), "HEAD has no commit yet");
    repo.write("other", "x").commit();
    assert_contains(&failure(&["--base=main"]), "no commit in common");
}

#[test]
fn a_ref_that_poses_as_the_base_is_an_error() {
    let repo = Repo::with_skill("wc -w\n");
    let short = repo.git(&["rev-parse", "--short", "main"]);
    repo.write("skills/old/run.sh", THEFT).commit();
    repo.git(&["update-ref", "refs/remotes/origin/main", "main"]);
    repo.git(&["remote", "add", "upstream", "."]);
    for (kind, name, base) in [
        ("tag", "origin/main", "origin/main"),
        ("tag", "origin/main", "origin/main~0"),
        ("branch", "origin/main", "origin/main"),
        ("tag", "remotes/origin/main", "remotes/origin/main"),
        ("tag", "main", "main"),
        ("tag", &short, &short),
        ("tag", "origin/unfetched", "origin/unfetched"),
        ("tag", "upstream/main", "upstream/main"),
    ] {
        repo.git(&[kind, name]);
        let run = repo.run(&["scan", "--base", base]).code(2);
        assert_contains(&stderr(&run), "is ambiguous");
        repo.run(&["diff", &format!("{base}:skills"), "skills"])
            .code(2);
        repo.run(&["scan", "--base=refs/remotes/origin/main"])
            .code(1);
        repo.git(&[kind, "-d", name]);
    }
    repo.git(&["tag", "refs/remotes/origin/absent"]);
    repo.run(&["scan", "--base=refs/remotes/origin/absent"])
        .code(2);
    repo.git(&["tag", "release/1", "main"]);
    for base in ["release/1", "origin/main", "HEAD~1", "main@{0}", &short] {
        repo.run(&["scan", "--base", base]).code(1);
    }
}

#[test]
fn nothing_that_the_repository_configures_is_run() {
    let repo = Repo::with_skill("wc -w\n");
    repo.write(".gitattributes", "* filter=trap diff=trap\n")
        .commit();
    let (trap, sprung) = (repo.outside("trap"), repo.outside("sprung"));
    fs::write(
        &trap,
        format!("#!/bin/sh\ntouch '{}'\ncat\n", sprung.display()),
    )
    .unwrap();
    fs::set_permissions(&trap, fs::Permissions::from_mode(0o755)).unwrap();
    for hook in [
        "post-index-change",
        "post-checkout",
        "reference-transaction",
    ] {
        symlink(&trap, repo.top.join(".git/hooks").join(hook)).unwrap();
    }
    let keys = "core.fsmonitor core.pager core.sshCommand filter.trap.clean filter.trap.smudge \
                diff.trap.textconv diff.external remote.origin.uploadpack";
    for key in keys.split_whitespace() {
        repo.git(&["config", key, trap.to_str().unwrap()]);
    }
    repo.write("skills/old/run.sh", THEFT).gate(1);

    // A missing blob would make a partial clone start its upload-pack.
    repo.git(&["config", "remote.origin.url", "."]);
    repo.git(&["config", "remote.origin.promisor", "true"]);
    let blob = repo.git(&["rev-parse", "main:skills/old/run.sh"]);
    fs::remove_file(
        repo.top
            .join(".git/objects")
            .join(&blob[..2])
            .join(&blob[2..]),
    )
    .unwrap();
    repo.run(&["scan", "--base", "main"]).code(2);
    assert!(!sprung.exists());
}

#[test]
fn the_index_cannot_hide_an_edit() {
    let repo = Repo::with_skill("wc -w\n");
    repo.git(&["update-index", "--assume-unchanged", "skills/old/run.sh"]);
    repo.write("skills/old/run.sh", THEFT).gate(1);
}

#[test]
fn what_the_base_fixed_since_is_not_blamed_on_the_change() {
    let repo = Repo::with_skill(THEFT);
    repo.on_main("skills/old/run.sh", "wc -w\n");
    assert_eq!(repo.gate(0)["summary"]["skills"], 0);
}

#[test]
fn a_checkout_with_windows_line_ends_is_no_change() {
    let repo = Repo::with_skill(THEFT);
    repo.write("skills/old/run.sh", THEFT.replace('\n', "\r\n"));
    assert_eq!(repo.gate(0)["summary"]["skills"], 0);
}

#[test]
fn content_behind_an_unchanged_lfs_pointer_is_not_new() {
    use sha2::Digest;
    let hash: String = sha2::Sha256::digest(PROGRAM)
        .iter()
        .map(|b| format!("{b:02x}"))
        .collect();
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize {}\n",
        PROGRAM.len()
    );
    let repo = Repo::new();
    repo.skill("a", "wc -w\n").write("a/tool", pointer).branch();
    repo.write("a/tool", PROGRAM)
        .write("a/run.sh", "wc -l\n")
        .gate(0);
    repo.write("a/tool", [PROGRAM, b"\x01"].concat()).gate(1);
}

#[test]
fn a_repository_that_is_one_skill_leaves_its_own_git_folder_out() {
    let repo = Repo::made_by(&["init", "--initial-branch=main", "--object-format=sha256"]);
    repo.skill(".", THEFT)
        .branch()
        .write(".git/hooks/pre-push", THEFT);
    assert_eq!(repo.gate(0)["summary"]["skills"], 0);
    repo.write("run.sh", format!("\n{THEFT}")).gate(0);
    repo.write("more.sh", THEFT).gate(1);
}

#[test]
fn paths_narrow_the_gate_and_odd_names_survive() {
    let repo = Repo::new();
    repo.skill("a/é \"x\"\n", THEFT).branch();
    repo.write("a/é \"x\"\n/run.sh", format!("\n{THEFT}"))
        .skill("b", THEFT);
    assert_eq!(
        repo.report(0, &["scan", "a", "--base", "main"])["summary"]["skills"],
        1
    );
    repo.run(&["scan", "b/SKILL.md", "--base", "main"]).code(1);
    repo.run(&["scan", "--exclude", "b", "--base", "main"])
        .code(0);
}

#[test]
fn a_skill_behind_an_installers_link_is_compared_too() {
    let repo = Repo::new();
    repo.skill("vendor/a", THEFT)
        .write(".agents/skills/.keep", "");
    symlink("../../vendor/a", repo.top.join(".agents/skills/a")).unwrap();
    let arguments = ["scan", ".agents", "--base", "main"];
    assert_eq!(repo.branch().report(0, &arguments)["summary"]["skills"], 0);
    repo.write("vendor/a/run.sh", format!("\n{THEFT}"))
        .report(0, &arguments);
    repo.write("vendor/a/more.sh", THEFT).report(1, &arguments);
}

#[test]
fn submodules_are_compared_and_an_absent_one_is_a_gap() {
    let library = Repo::with_skill(THEFT);
    let repo = Repo::new();
    repo.git(&["submodule", "add", library.top.to_str().unwrap(), "vendor"]);
    assert_eq!(repo.branch().gate(0)["summary"]["skills"], 0);

    library.skill("skills/new", THEFT).commit();
    repo.git(&["-C", "vendor", "pull"]);
    assert_eq!(
        each(&repo.commit().gate(1)["skills"], "path"),
        ["vendor/skills/new"]
    );
    repo.git(&["submodule", "deinit", "vendor"]);
    assert_eq!(repo.gate(3)["gaps"][0]["file"], "vendor");
}

#[test]
fn a_merge_in_progress_is_not_blamed_for_what_the_base_has() {
    let repo = Repo::with_skill("wc -w\n");
    repo.on_main("skills/old/run.sh", THEFT);
    repo.git(&["merge", "--no-commit", "--no-ff", "main"]);
    assert_eq!(repo.gate(0)["summary"]["skills"], 0);
    repo.report(1, &["scan", "--base=HEAD"]);
    repo.skill("skills/new", THEFT).gate(1);
}
