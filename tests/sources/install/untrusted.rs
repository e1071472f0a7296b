//! A clone's lock file and links, and a skill's own names, are a stranger's.

use super::*;
use crate::server::Server;

#[test]
fn a_clones_lock_file_is_not_believed() {
    let project = Project::new();
    project.write_all("new", &skill("", COUNT));
    project.says("install ../new", 0, "installed");
    project.become_a_clone();
    let lock = project.read(LOCK);
    let source = lock.lines().find(|it| it.starts_with("source")).unwrap();
    let server = Server::of(zip(&skill("", COUNT)));
    project.commit(HUB, &skill("", COUNT));
    let from = |address: &str| format!("source = \"{address}\"");
    for (old, new, cause) in [
        ("", "", "lies outside the project"),
        (source, &from("./../new"), "lies outside the project"),
        (source, &from(&server.url("/a.zip")), "private address"),
        (source, &from(&project.url(HUB)), "--trust-sources"),
        (source, &from("git+ext://sh"), "not a valid source"),
        (
            source,
            &format!("{source}\ncommit = \"--upload-pack=x\""),
            "not a full id",
        ),
        (
            "skills.word-count",
            "skills.\"../../x\"",
            "not a plain folder name",
        ),
        (
            "skills.word-count",
            "skills.\"\\u001b[2J\"",
            "`\\u{1b}[2J` is not a plain",
        ),
        ("\"universal\"", "\"../..\"", "no agent is named"),
        ("\"run.sh\"", "\"../run.sh\"", "do not fit its digest"),
        ("version = 1", "version = 2", "from a newer skillvet"),
        ("version = 1", "<<<<<<< HEAD", "line 2"),
    ] {
        project.write(LOCK, lock.replace(old, new));
        for line in ["install", "install --update"] {
            project.says(line, 2, cause);
        }
    }
    assert!(server.asked().is_empty());
    assert_eq!(fs::read_dir(project.path("app")).unwrap().count(), 2);
    project.write(LOCK, lock);
    project.says("install --trust-sources", 0, "installed");
}

#[test]
fn a_locked_skill_is_scanned_again_and_not_approved() {
    let project = Project::new();
    project.commit(HUB, &thief(""));
    let excuse = "[levels]\n\"exfiltration/credential-upload\" = \"off\"\n";
    project.write("app/skillvet.toml", excuse);
    project.says(
        "install ann/tools --config skillvet.toml --accept-review",
        0,
        "installed",
    );
    fs::remove_dir_all(project.path("../config")).unwrap();
    let shown = project.says("install --accept-review", 1, "all the same");
    assert_contains(&shown, "seen and not applied");
    project.delete_skills();
    project.says("install --accept-review", 1, "it is blocked");
    project.assert_absent();
    assert!(!project.path("../config/skillvet/approved.json").exists());
}

#[cfg(unix)]
#[test]
fn no_link_leads_a_write_elsewhere() {
    use std::os::unix::fs::symlink;

    let project = Project::new();
    project.write_all("new", &skill("", COUNT));
    project.write("home/skills/secret", "s3cret");
    fs::create_dir(project.path("app/.claude")).unwrap();
    let link = project.path("app/.claude/skills");
    for end in [
        "../../home/skills",
        "../../gone/skills",
        "../.git/skills",
        "..",
    ] {
        symlink(end, &link).unwrap();
        project.says("install ../new", 2, "leads through a link");
        fs::remove_file(&link).unwrap();
    }
    symlink("../home/skills/secret", project.path(LOCK)).unwrap();
    project.says("install ../new", 2, "not a regular file");
    fs::remove_file(project.path(LOCK)).unwrap();
    symlink("../home/skills", project.path("new/data")).unwrap();
    project.says(
        "install ../new --accept-review",
        2,
        "leads out of the skill",
    );
    fs::remove_file(project.path("new/data")).unwrap();
    project.assert_absent();
    assert_eq!(project.held("home"), files(&[("skills/secret", "s3cret")]));

    // Projects often share one folder among their agents.
    symlink("../.agents/skills", &link).unwrap();
    project.says("install ../new", 0, "in .agents/skills/word-count\n");
    project.write(&format!("{SHARED}/a\x1b[2J"), "");
    project.says("verify", 1, "added: a\\u{1b}[2J");
}
