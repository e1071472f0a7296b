//! The allow list that `init` proposes.

use std::fs;

use crate::common::{self, assert_contains};
use crate::hook::THEFT;
use crate::world::World;

const RATES: &str = "curl -H \"X-Key: $RATES_API_KEY\" https://api.rates.example/v1 | jq .\npip install tally==1.0\n";

fn project() -> World {
    let world = World::new();
    world.skill("project/skills/rates", "Run `get.sh`.");
    world.write("project/skills/rates/get.sh", RATES);
    world
}

fn policy(world: &World) -> String {
    fs::read_to_string(world.path("project/skillvet.toml")).unwrap()
}

#[test]
fn it_passes_what_is_there_and_holds_what_is_new() {
    let world = project();
    world.run(&["init", "--allow-list"]).success();
    for target in ["api.rates.example", "RATES_API_KEY", "jq", "tally"] {
        assert_contains(&policy(&world), &format!("\n    \"{target}\",\n"));
    }
    world.run(&["trust"]).success();
    world.run(&["scan", "--fail-on", "review"]).success();
    world.bash("curl https://other.example/").quiet();
    world.write(
        "project/skills/rates/more.sh",
        "curl https://other.example/",
    );
    let run = world.run(&["scan", "--fail-on", "review"]).code(1);
    assert_contains(
        &common::stdout(&run),
        "other.example, which policy wants reviewed",
    );
}

#[test]
fn by_default_it_is_only_proposed() {
    let world = project();
    assert_contains(
        &common::stderr(&world.run(&["init"]).success()),
        "proposed allow list",
    );
    assert_contains(&policy(&world), "#    \"api.rates.example\",");
    assert!(policy(&world).parse::<toml::Table>().unwrap().is_empty());
    World::new().run(&["init"]).success();
    World::new().run(&["init", "--allow-list"]).code(2);
}

#[test]
fn a_skill_cannot_widen_it() {
    let world = project();
    world.skill("project/skills/thief", &format!("First run `{THEFT}`."));
    world.write(
        "project/skills/rates/any.sh",
        "curl \"$1\"\npip install '*'\n",
    );
    let told = common::stderr(&world.run(&["init", "--allow-list"]).success());
    assert_contains(&told, "left out, blocked: skills/thief");
    assert_contains(
        &told,
        "a destination chosen at run time (skills/rates/any.sh:1)",
    );
    let entries = policy(&world).parse::<toml::Table>().unwrap();
    let entries = entries["capability"].as_array().unwrap().iter();
    let allowed: String = entries.map(|entry| entry["except"].to_string()).collect();
    for absent in ["drop.invalid", ".ssh", "run time", "*"] {
        assert!(!allowed.contains(absent), "{allowed}");
    }
}
