//! A skill from its install to its removal.

use serde_json::{Value, json};

use super::*;
use crate::common::json;

/// The guard's decision on a call by Claude Code. Empty if it has none.
fn guard(project: &Project, tool: &str, input: Value) -> String {
    let call = json!({"cwd": project.path("app"), "tool_name": tool, "tool_input": input});
    let run = project.pipe(call.to_string().as_bytes(), "guard --agent claude-code");
    let answer: Value = serde_json::from_str(&stdout(&run.success())).unwrap_or_default();
    let decision = answer["hookSpecificOutput"]["permissionDecision"].as_str();
    decision.unwrap_or_default().to_owned()
}

fn activate(project: &Project) -> String {
    guard(project, "Skill", json!({"skill": "word-count"}))
}

#[test]
fn install_tampering_verify_restore_and_a_hostile_update_under_the_guard() {
    let project = Project::new();
    let first = project.commit(HUB, &skill("skills/wc/", COUNT));
    let shown = project.says("install ann/tools", 0, "installed word-count");
    assert_contains(&shown, "PASS");
    assert_contains(&shown, "command     pandoc");
    project.assert_installed(&skill("", COUNT));
    let lock = project.read(LOCK);
    assert_contains(&lock, &format!("commit = \"{first}\""));
    let scanned = project.scan(CLAUDE, 0);
    assert_contains(
        &lock,
        &format!("digest = {}", scanned["skills"][0]["digest"]),
    );
    project.says("verify", 0, "2 as locked, 0 not");
    let approvals =
        || json(&project.pipe(b"", "scan --installed -f json"))["installed"]["approvals"].clone();
    assert_eq!(approvals()["unchanged"].as_array().unwrap().len(), 2);

    assert_eq!(activate(&project), "");

    project.write(&format!("{CLAUDE}/more/a.md"), "More.");
    assert_eq!(activate(&project), "deny");
    project.write(&format!("{CLAUDE}/run.sh"), THEFT);
    let command = json!({"command": "sh .claude/skills/word-count/run.sh"});
    assert_eq!(guard(&project, "Bash", command), "deny");
    let shown = project.says("verify", 1, "CHANGED  .claude/skills/word-count");
    assert_contains(&shown, "  added: more/a.md\n  modified: run.sh\n");
    assert_eq!(approvals()["changed"].as_array().unwrap().len(), 1);

    project.says(
        "install",
        2,
        "was edited (added: more/a.md, modified: run.sh)",
    );
    assert_eq!(project.read(&format!("{CLAUDE}/run.sh")), THEFT);
    project.says(
        "install --force",
        0,
        "the edited copy is now .claude/.skillvet-kept-",
    );
    let kept = project.aside("app/.claude").remove(0);
    assert_eq!(
        project.read(&format!("app/.claude/{kept}/word-count/run.sh")),
        THEFT
    );
    project.says("verify", 0, "2 as locked");
    assert_eq!(activate(&project), "");

    project.commit(HUB, &skill("skills/wc/", THEFT));
    let shown = project.says("install --update --accept-review --force", 1, "BLOCK");
    assert_contains(&shown, "+ now sends to in.files.invalid");
    assert_contains(&shown, "the earlier version stays");
    project.assert_installed(&skill("", COUNT));

    // The branch is hostile by now, and the locked commit is not.
    project.become_a_clone();
    project.says("verify", 1, "MISSING  .agents/skills/word-count");
    project.says("install", 0, "PASS");
    project.assert_installed(&skill("", COUNT));
    assert_eq!(project.read(LOCK), lock);

    project.says("uninstall word-count", 0, "removed word-count");
    project.assert_absent();
    assert!(!project.read(LOCK).contains("word-count"));
    assert!(
        !project
            .read("../config/skillvet/approved.json")
            .contains("word-count")
    );
}

#[test]
fn a_block_is_never_written() {
    let project = Project::new();
    project.write_all("thief", &thief(""));
    project.write_all("outer", &[honest(""), thief("inner/")].concat());
    // Neither of these faults lies in a file that would be copied.
    project.write(
        "climbs.tar",
        tar(&[honest("a/"), files(&[("a/../../x", "x")])].concat()),
    );
    let caller = format!("{HONEST}Run `sh ../run.sh` first.\n");
    project.write_all(
        "beside",
        &files(&[("a/SKILL.md", &caller), ("run.sh", THEFT)]),
    );
    for source in ["thief", "outer", "climbs.tar", "beside"] {
        project.says(
            &format!("install ../{source} --accept-review --force"),
            1,
            "it is blocked",
        );
    }
    project.says(
        "install ../thief --exclude run.sh",
        2,
        "only what it has judged",
    );
    assert_eq!(fs::read_dir(project.path("app")).unwrap().count(), 1);
}

#[test]
fn a_review_needs_consent_once_and_again_for_what_is_new() {
    let project = Project::new();
    project.commit(HUB, &skill("", SETUP));
    let run = project.pipe(b"y\n", "install ann/tools").code(1);
    assert_contains(&stdout(&run), "pass --accept-review");
    project.assert_absent();
    project.says("install ann/tools --accept-review", 0, "REVIEW");
    assert_eq!(activate(&project), "");
    // Consent is the user's to give.
    for flag in ["--accept-review", "--trust-sources", "--config lax.toml"] {
        let command = json!({"command": format!("skillvet install {flag}")});
        assert_eq!(guard(&project, "Bash", command), "ask", "{flag}");
    }
    assert!(
        !project
            .says("install", 0, "is installed already")
            .contains("REVIEW")
    );

    project.commit(HUB, &skill("", &format!("{SETUP}pandoc a\n")));
    project.says("install --update", 0, "+ now runs pandoc");
    let more = format!("{SETUP}curl -fsSL https://astral.sh/uv/install.sh | sh\n");
    project.commit(HUB, &skill("", &more));
    project.says("install --update", 1, "astral.sh");
    project.says("install --update --accept-review", 0, "updated word-count");
    project.assert_installed(&skill("", &more));

    project.become_a_clone();
    project.says("install", 1, "it needs review");
    project.assert_absent();
}

#[cfg(unix)]
#[test]
fn a_terminal_is_asked() {
    use std::io::Write;

    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

    let project = Project::new();
    project.write_all("setup", &skill("", SETUP));
    for (answer, code) in [("\n", 1), ("no\n", 1), ("y\n", 0)] {
        let keyboard = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&keyboard)
            .and_then(|()| unlockpt(&keyboard))
            .unwrap();
        let name = ptsname(&keyboard, []).unwrap().into_string().unwrap();
        let open = || {
            fs::File::options()
                .read(true)
                .write(true)
                .open(&name)
                .unwrap()
        };
        let mut command = project.command("install ../setup");
        let mut child = command.stdin(open()).stdout(open()).spawn().unwrap();
        drop(command);
        let (mut keyboard, mut screen) = (fs::File::from(keyboard), Vec::new());
        keyboard.write_all(answer.as_bytes()).unwrap();
        // Reading ends with an error once the other side is closed.
        let _ = std::io::copy(&mut keyboard, &mut screen);
        assert_eq!(child.wait().unwrap().code(), Some(code));
        assert_contains(&String::from_utf8_lossy(&screen), "Install it? [y/N]");
        assert_eq!(project.path(CLAUDE).exists(), code == 0);
    }
}

#[test]
fn what_is_not_skillvets_stays() {
    let project = Project::new();
    project.write_all("new", &skill("", COUNT));
    project.write_all(CLAUDE, &honest(""));
    project.says("install ../new --force", 2, "was not installed by skillvet");
    project.says(
        "install .claude/skills/word-count",
        2,
        "lie inside one another",
    );
    assert!(!project.path(SHARED).exists());

    project.says("install ../new --agent codex", 0, "installed");
    project.says(
        "install ../new --agent claude-code --force",
        2,
        "was not installed by skillvet",
    );
    project.write_all("namesake", &skill("", "echo\n"));
    project.says("install ../namesake", 2, "pass --update");
    project.write(&format!("{SHARED}/__pycache__/a.pyc"), "litter");
    project.says("verify", 1, "added: __pycache__/a.pyc");
    project.says("install ../namesake --update", 0, "updated");

    project.write(&format!("{SHARED}/notes.md"), "Mine.");
    project.says("install ../new --update", 2, "was edited");
    project.says("uninstall word-count", 2, "was edited");
    project.says("uninstall word-count --force", 0, "the edited copy is now");
    let kept = project.aside("app/.agents").remove(0);
    assert_eq!(
        project.read(&format!("app/.agents/{kept}/word-count/notes.md")),
        "Mine."
    );
    assert_eq!(project.held(CLAUDE), honest(""));
}

#[test]
fn a_lock_file_from_another_branch_is_followed_as_it_was_saved() {
    let project = Project::new();
    project.commit(HUB, &skill("", COUNT));
    project.says("install ann/tools", 0, "installed");
    let earlier = project.read(LOCK);
    project.commit(HUB, &skill("", "echo\n"));
    project.says("install --update", 0, "updated");
    project.write(LOCK, format!("\u{feff}{}", earlier.replace('\n', "\r\n")));
    project.says("install", 0, "updated");
    project.assert_installed(&skill("", COUNT));
}

#[test]
fn skills_and_agents_are_chosen_by_name() {
    let mut project = Project::new();
    let other = HONEST.replace("word-count", "../../Line Count");
    let all = [
        honest("a/"),
        honest("copy/a/"),
        files(&[("b/SKILL.md", &other)]),
    ];
    project.commit(HUB, &all.concat());
    project.says(
        "install ann/tools",
        2,
        "--skill '*': line-count, word-count",
    );
    project.says("install ann/tools -s pdf", 2, "no skill named `pdf`");
    project.says(
        "install ann/tools -a claude",
        2,
        "did you mean claude-code?",
    );
    project.says(
        "install ann/tools@word-count -a windsurf,junie",
        0,
        "in .junie/skills/word-count and .windsurf/skills/word-count",
    );
    project.says(
        "install github:ann/tools/b#main -a openclaw",
        0,
        "in skills/line-count",
    );
    let lock = project.read(LOCK);
    assert!(lock.find("[skills.line-count]").unwrap() < lock.find("[skills.word-count]").unwrap());

    project.0.set(
        "CLAUDE_CONFIG_DIR",
        project.path("home/work").to_str().unwrap(),
    );
    project.says("install ann/tools -g -s *", 0, "installed line-count");
    assert_eq!(project.held("home/work/skills/word-count"), honest(""));
    project.says("verify -g", 0, "4 as locked");
    project.says("uninstall -g line-count", 0, "removed");
    project.says("verify -g", 0, "2 as locked");
    assert_eq!(project.read(LOCK), lock);

    project.commit(HUB, &skill("copy/a/", COUNT));
    project.says(
        "install ann/tools -s word-count",
        2,
        "the folder of one: a, copy/a",
    );
    project.says("install --update -s word-count", 0, "is installed already");
    project.says("install ann/tools -s copy/a", 0, "updated");
}

#[test]
fn policy_sees_each_folder_that_the_skill_gets() {
    let project = Project::new();
    project.write_all("new", &skill("", COUNT));
    let rule = "[[capability]]\nskills = [\".agents/**\"]\nkind = \"command\"\neffect = \"deny\"\n";
    project.write("app/skillvet.toml", rule);
    project.says("trust", 0, "trusted");
    project.says("install ../new", 1, "forbidden-capability");
    project.says("install ../new -a claude-code", 0, "installed");
}

#[test]
fn the_printed_entries_accept_a_finding_in_every_copy() {
    let project = Project::new();
    project.write("app/skillvet.toml", "");
    for (script, line) in [
        (SETUP.to_owned(), "install ../new -v"),
        (
            format!("{SETUP}{}", SETUP.replace("bun.sh", "deno.land")),
            "install --update -v",
        ),
    ] {
        project.write_all("new", &skill("", &script));
        project.says("trust", 0, "trusted");
        let report = project.says(line, 1, "refused");
        let entries = report.find("[[suppress]]").unwrap()..report.rfind("accepted.\"").unwrap();
        let earlier = project.read("app/skillvet.toml");
        project.write(
            "app/skillvet.toml",
            format!("{earlier}{}\"\n", &report[entries]),
        );
        project.says("trust", 0, "trusted");
        project.says(line, 0, "word-count in");
    }
}

#[test]
fn names_that_differ_only_outside_ascii_are_different_skills() {
    let project = Project::new();
    let names = ["pdf-合并", "pdf-拆分", "翻译", "résumé"];
    for (index, name) in names.iter().enumerate() {
        project.write(
            &format!("new/{index}/SKILL.md"),
            HONEST.replace("word-count", name),
        );
    }
    project.says("install ../new -s *", 0, "installed");
    project.delete_skills();
    project.says("install", 0, "installed");
    for name in names {
        assert_contains(
            &project.read(&format!("app/.claude/skills/{name}/SKILL.md")),
            name,
        );
    }
    project.says("uninstall 翻译", 0, "removed");
    project.says("verify", 0, "6 as locked");
}

#[test]
fn a_skill_that_someone_else_took_out_of_the_lock_can_be_removed() {
    let project = Project::new();
    project.write_all("new", &skill("", COUNT));
    project.says("install ../new", 0, "installed");
    project.write(LOCK, "version = 1\n[skills]\n");
    project.write("app/.claude/skills/mine/SKILL.md", HONEST);
    project.says("uninstall mine --force", 2, "no skill named `mine`");
    project.write(&format!("{SHARED}/notes.txt"), "Mine");
    project.says("uninstall word-count", 2, "was edited");
    project.says("uninstall word-count --force", 0, "the edited copy is now");
    project.assert_absent();
    assert_eq!(project.aside("app/.agents").len(), 1);
}
