//! Adding the guard to a host's settings, and taking it out.

use std::fs;

use serde_json::{Value, json};

use crate::common::{self, assert_contains};
use crate::world::World;

const CLAUDE: &str = "home/.claude/settings.json";
const GEMINI: &str = "home/.gemini/settings.json";

fn read(world: &World, file: &str) -> String {
    fs::read_to_string(world.path(file)).unwrap()
}

fn parsed(world: &World, file: &str) -> Value {
    serde_json::from_str(&read(world, file)).unwrap()
}

#[test]
fn each_host_gets_the_hook_once_and_it_passes_a_scan() {
    for (agent, user, project, pointer) in [
        (
            "claude-code",
            CLAUDE,
            ".claude/settings.json",
            "/hooks/PreToolUse/0/hooks/0",
        ),
        (
            "codex",
            "home/.codex/hooks.json",
            ".codex/hooks.json",
            "/hooks/PreToolUse/0/hooks/0",
        ),
        (
            "gemini-cli",
            GEMINI,
            ".gemini/settings.json",
            "/hooks/BeforeTool/0/hooks/0",
        ),
        (
            "copilot",
            "home/.copilot/hooks/skillvet.json",
            ".github/hooks/skillvet.json",
            "/hooks/preToolUse/0",
        ),
    ] {
        let world = World::new();
        for (file, flags) in [
            (user, &[][..]),
            (&format!("project/{project}"), &["--project"]),
        ] {
            let run = |verb| {
                common::stderr(
                    &world
                        .run(&[&["guard", verb, agent], flags].concat())
                        .success(),
                )
            };
            assert_contains(&run("remove"), "is not in");
            assert!(!world.path(file).exists());
            assert_contains(&run("add"), "added");
            let settings = parsed(&world, file);
            let command = settings.pointer(pointer).unwrap()["command"]
                .as_str()
                .unwrap();
            assert_contains(command, &format!(" guard --agent {agent}"));
            assert_contains(&run("add"), "already");
            assert_eq!(parsed(&world, file), settings);
            if !flags.is_empty() {
                world.installed(&["--fail-on", "review"]).success();
            }
            assert_contains(&run("remove"), "removed");
            match agent {
                "copilot" => assert!(!world.path(file).exists()),
                _ => assert_eq!(parsed(&world, file), json!({})),
            }
        }
    }
}

#[test]
fn the_rest_of_the_file_is_kept_byte_for_byte() {
    let own = "{\n\t\"n\": 1.50,\n\t\"hooks\": {\n\t\t\"PreToolUse\": [\n\t\t\t{\"hooks\": [{\"command\": \"true\"}]}\n\t\t]\n\t}\n}\n";
    let commented = "// Mine.\n{\n    \"ui\": {\"theme\": \"\\u00e9\"} /* dark */\n}";
    for (agent, file, text) in [
        ("claude-code", CLAUDE, own),
        ("gemini-cli", GEMINI, commented),
    ] {
        for text in [
            text.to_owned(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
        ] {
            let world = World::new();
            world
                .write(file, &text)
                .run(&["guard", "add", agent])
                .success();
            let added = read(&world, file);
            assert_contains(&added, "guard --agent");
            assert_eq!(
                text.contains('\r'),
                !added.replace("\r\n", "").contains('\n')
            );
            world.run(&["guard", "remove", agent]).success();
            assert_eq!(read(&world, file), text);
        }
    }
}

#[test]
fn an_earlier_entry_gives_way_and_its_neighbour_stays() {
    let world = World::new();
    let group = json!({"hooks": [{"command": "/old/skillvet guard --agent claude-code"}, {"command": "true"}]});
    let settings = json!({"disableAllHooks": true, "hooks": {"PreToolUse": [group]}});
    world
        .write(CLAUDE, settings.to_string())
        .write("project/own.toml", "");
    let run = world.run(&["guard", "add", "claude-code", "--config", "own.toml"]);
    assert_contains(&common::stderr(&run.success()), "`disableAllHooks`");
    let groups = &parsed(&world, CLAUDE)["hooks"]["PreToolUse"];
    assert_eq!(groups[0], json!({"hooks": [{"command": "true"}]}));
    let policy = world.path("project/own.toml");
    assert_contains(
        groups[1]["hooks"][0]["command"].as_str().unwrap(),
        policy.to_str().unwrap(),
    );
}

#[test]
fn settings_that_cannot_be_edited_are_left_alone() {
    for (bytes, cause) in [
        (&b"{\"a\": "[..], "line 1"),
        (b"// No.\n{}", "Claude Code cannot read it"),
        (b"[]", "not a JSON object"),
        (b"{\"hooks\": []}", "`hooks` is not an object"),
        (b"{\"hooks\": {\"PreToolUse\": 1}}", "not a list"),
        (b"{\"hooks\": {}, \"hooks\": {}}", "twice"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
    ] {
        let world = World::new();
        let run = world
            .write(CLAUDE, bytes)
            .run(&["guard", "add", "claude-code"]);
        assert_contains(&common::stderr(&run.code(2)), cause);
        assert_eq!(fs::read(world.path(CLAUDE)).unwrap(), bytes);
    }
    let world = World::new();
    let unknown = world.run(&["guard", "add", "quill"]).code(2);
    assert_contains(&common::stderr(&unknown), "claude-code, codex");
    world
        .run(&["guard", "add", "codex", "--config", "absent.toml"])
        .code(2);
    assert!(!world.path("home/.codex").exists());
}

#[cfg(unix)]
#[test]
fn the_users_link_is_followed_and_a_projects_is_not() {
    let world = World::new();
    world
        .write("dotfiles/settings.json", "{}")
        .link(CLAUDE, "dotfiles/settings.json");
    world.link("project/.claude", "dotfiles");
    world
        .run(&["guard", "add", "claude-code", "--project"])
        .code(2);
    assert_eq!(read(&world, "dotfiles/settings.json"), "{}");
    world.run(&["guard", "add", "claude-code"]).success();
    assert!(world.path(CLAUDE).is_symlink());
    assert_contains(&read(&world, "dotfiles/settings.json"), "guard");
}

#[cfg(unix)]
#[test]
fn the_hook_denies_when_the_program_is_gone_or_killed() {
    use assert_cmd::assert::OutputAssertExt;

    let world = World::new();
    world.run(&["guard", "add", "codex", "--project"]).success();
    let settings = parsed(&world, "project/.codex/hooks.json");
    let hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str();
    for stand_in in ["absent-program", "sh -c 'kill -9 $$'"] {
        let line = hook.unwrap().replacen("skillvet", stand_in, 1);
        let run = std::process::Command::new("sh")
            .args(["-c", &line])
            .assert();
        assert_contains(&common::stderr(&run.code(2)), "the call is denied");
    }
}
