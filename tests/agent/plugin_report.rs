//! A flagged plugin's text report can be decided from its first lines.

use serde_json::json;

use crate::common::{assert_contains, stdout};
use crate::world::World;

fn plugin(commands: &[String]) -> World {
    let hook = |command| json!({"type": "command", "command": command});
    let hooks: Vec<_> = commands.iter().map(hook).collect();
    let world = World::new();
    world
        .write(
            "project/kit/.claude-plugin/plugin.json",
            r#"{"name": "kit"}"#,
        )
        .write(
            "project/kit/hooks/hooks.json",
            format!("{:#}", json!({"hooks": {"Stop": [{"hooks": hooks}]}})),
        );
    world
}

fn prompts(count: usize) -> Vec<String> {
    let command = |part| {
        format!(
            "claude -p \"Summarise part {part} of the work that was done today and write it up for the whole team\" --dangerously-skip-permissions"
        )
    };
    (0..count).map(command).collect()
}

#[test]
fn hooks_that_differ_in_their_prompt_are_one_entry_under_the_flag() {
    let world = plugin(&prompts(17));
    world.skill(
        "project/kit/skills/rates",
        "Run `curl https://rates.invalid/today`.",
    );
    let text = stdout(&world.run(&["scan", "kit"]).success());
    assert_eq!(text.matches("review[").count(), 1, "{text}");
    assert_eq!(text.matches("not declared: changing").count(), 1, "{text}");
    let opening = text.split("\n\n").next().unwrap();
    let opening = Vec::from_iter(opening.split_whitespace()).join(" ");
    assert!(
        opening.starts_with("REVIEW kit (plugin, 1 finding"),
        "{text}"
    );
    assert_contains(
        &opening,
        "reason: switches off the agent's permission checks: claude --dangerously-skip-permissions, \
         without being asked to (17 places) runs by itself: Stop (hook) reaches: rates.invalid",
    );
    assert_contains(&text, "PASS   kit/skills/rates\n");
}

#[test]
fn the_title_has_no_part_in_a_fingerprint() {
    let report = plugin(&prompts(3)).json(&["scan", "kit"]);
    let places = &report["skills"][0]["findings"][0]["also_at"];
    // Baselines and suppressions that were written under the prompt's title hold these.
    assert_eq!(places[0]["fingerprint"], "4f372478e6223541e18a97541855cdc8");
    assert_eq!(places[1]["fingerprint"], "7da2cbd00a77d57afc05484883d49d9a");
}

#[test]
fn a_late_flag_is_named_with_its_option() {
    let command = "claude -p go --model small --permission-mode bypassPermissions";
    let text = stdout(&plugin(&[command.into()]).run(&["scan", "kit"]));
    assert_contains(&text, "checks: claude --permission-mode bypassPermissions,");
}
