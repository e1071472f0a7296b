//! Installs that are killed, or fail half way.

use std::process::Stdio;

use super::*;

fn version(number: usize) -> Files {
    let page = |at| (format!("pages/{at:02}.txt"), format!("{number}").into());
    [honest(""), (0..30).map(page).collect()].concat()
}

#[test]
fn a_kill_leaves_the_old_or_the_new_version() {
    let project = Project::new();
    project.write_all("new", &version(0));
    project.says("install ../new", 0, "installed");
    let record = || project.read("../config/skillvet/approved.json");
    let page = |folder: &str| project.read(&format!("{folder}/pages/00.txt"));
    let mut killed = 0;
    for round in 1..=6 {
        project.write_all("new", &version(round));
        let before = (record(), project.read(LOCK));
        // Each is a step of the update, and the kill follows as soon as it shows.
        let has_come = || match round {
            1 => !project.aside("app/.claude").is_empty(),
            2 => !project.aside("app/.agents").is_empty(),
            3 => record() != before.0,
            4 => page(CLAUDE) == "4",
            5 => page(SHARED) == "5",
            _ => project.read(LOCK) != before.1,
        };
        let mut command = project.command("install --update");
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        while !has_come() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        killed += usize::from(!child.wait().unwrap().success());
        for folder in [CLAUDE, SHARED] {
            let versions = [version(round - 1), version(round)];
            assert!(versions.contains(&project.held(folder)), "{round}");
            assert_eq!(
                fs::read_dir(project.path(folder).parent().unwrap())
                    .unwrap()
                    .count(),
                1
            );
        }
        project.says("install --update", 0, "word-count");
        project.assert_installed(&version(round));
        project.says("verify", 0, "2 as locked");
        assert_eq!(
            [project.aside("app/.claude"), project.aside("app/.agents")].concat(),
            [""; 0]
        );
    }
    assert!(killed > 0);
}

#[test]
fn a_copy_that_cannot_be_written_leaves_all_as_they_were() {
    let project = Project::new();
    project.write("wc.tar", tar(&skill("", COUNT)));
    project.says("install ../wc.tar", 0, "installed");
    let lock = project.read(LOCK);
    let unwritable = files(&[(&"z".repeat(300), "Too long a name.")]);
    project.write("wc.tar", tar(&[skill("", "echo\n"), unwritable].concat()));
    project.says("install --update", 2, "cannot write to");
    project.assert_installed(&skill("", COUNT));
    assert_eq!(project.read(LOCK), lock);
    assert_eq!(project.aside("app/.claude"), [""; 0]);
}
