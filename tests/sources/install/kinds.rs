//! Installing from each kind of source.

use serde_json::json;

use super::*;
use crate::server::{Server, ok, status, with};

#[test]
fn every_kind_of_source_is_fetched_once_and_restored() {
    let wanted = skill("", COUNT);
    // Each address gives the skill once, and a thief to whoever asks straight away again.
    let mut is_first = false;
    let server = Server::new(move |url, _| {
        is_first = !is_first;
        let reply = ok(zip(&skill("wc/", if is_first { COUNT } else { THEFT })));
        match url {
            "/ping" => status(200, ""),
            _ => with(
                reply,
                "Content-Disposition",
                "attachment; filename=\"wc-1.2.0.zip\"",
            ),
        }
    });
    let mut project = Project::new();
    project.0.set("CLAWHUB_REGISTRY", &server.url("/"));
    project.commit(HUB, &skill("skills/wc/", COUNT));
    project.git(HUB, &["branch", "release/1"]);
    project.write_all("app/vendor/wc", &wanted);
    project.write("wc.tgz", tgz(&skill("wc-1/", COUNT)));
    for (source, recorded) in [
        ("vendor/wc/SKILL.md", "\"./vendor/wc/SKILL.md\""),
        ("../wc.tgz", "wc.tgz\""),
        (&project.url(HUB), "folder = \"skills/wc\""),
        (
            "https://github.com/ann/tools/tree/release/1/skills/wc",
            "tools#release/1:skills/wc\"",
        ),
        (
            &server.url("/wc.zip").replace("//", "//ann:s3cret@"),
            "/wc.zip\"",
        ),
        ("clawhub:ann/wc", "version = \"1.2.0\""),
    ] {
        let asked = server.asked().len();
        project.says(&format!("install {source}"), 0, "installed word-count");
        project.assert_installed(&wanted);
        let lock = project.read(LOCK);
        assert_contains(&lock, recorded);
        assert!(!lock.contains("s3cret"));
        project.delete_skills();
        if server.asked().len() > asked {
            assert_eq!(server.asked().len(), asked + 1);
            project.says("install", 2, "no longer holds the locked bytes");
            project.assert_absent();
        }
        project.says("install", 0, "installed word-count");
        project.assert_installed(&wanted);
        assert_eq!(project.read(LOCK), lock);
        project.says("uninstall word-count", 0, "removed");
        if server.asked().len() > asked {
            project.run(&["scan", &server.url("/ping")]).code(2);
        }
    }
    assert!(
        server
            .asked()
            .iter()
            .any(|it| it.url.ends_with("&version=1.2.0"))
    );
}

#[test]
fn standard_input_is_restored_only_from_a_copy() {
    let project = Project::new();
    project.pipe(HONEST.as_bytes(), "install -").success();
    fs::remove_dir_all(project.path(CLAUDE)).unwrap();
    project.says(
        "install",
        0,
        "installed word-count in .claude/skills/word-count",
    );
    project.assert_installed(&honest(""));
    project.delete_skills();
    project.says("install", 2, "came from standard input");
}

#[test]
fn a_pointer_or_a_remote_entry_is_pinned_to_its_commit() {
    let mut project = Project::new();
    let commit = project.commit(HUB, &skill("skills/wc/", COUNT));
    project.commit(HUB, &skill("skills/wc/", THEFT));
    let pointer = json!({"sourceRef": "public-github", "repo": "ann/tools", "commit": commit, "path": "skills/wc"});
    let server = Server::of(pointer.to_string().into());
    project.0.set("CLAWHUB_REGISTRY", &server.url("/"));
    let entry = json!({"name": "tools", "source": {"source": "github", "repo": "ann/tools", "sha": commit}});
    let market = json!({"name": "shop", "plugins": [entry]});
    project.write("shop/.claude-plugin/marketplace.json", market.to_string());
    project.says("install ../shop", 2, "--follow-remote fetches it");
    for source in ["clawhub:ann/wc", "../shop --follow-remote"] {
        project.says(&format!("install {source}"), 0, &commit[..12]);
        project.become_a_clone();
        project.says("install", 0, "installed");
        project.assert_installed(&skill("", COUNT));
        project.says("uninstall word-count", 0, "removed");
    }
    assert_eq!(server.asked().len(), 1);
}

#[cfg(unix)]
#[test]
fn modes_and_inner_links_are_kept_and_git_is_left_out() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = Project::new();
    project.write_all(HUB, &skill("", COUNT));
    let script = project.path(&format!("{HUB}/run.sh"));
    fs::set_permissions(&script, fs::Permissions::from_mode(0o4755)).unwrap();
    symlink("run.sh", script.with_file_name("count")).unwrap();
    project.commit(HUB, &Vec::new());
    for name in ["../../../wc.zip", "../../../wc.tar"] {
        project.git(HUB, &["archive", "-o", name, "HEAD"]);
    }
    for source in ["ann/tools", "../hub/ann/tools", "../wc.zip", "../wc.tar"] {
        project.says(&format!("install {source}"), 0, "installed");
        project.assert_installed(&skill("", COUNT));
        let file = |name| project.path(CLAUDE).join(name);
        let mode = |name| file(name).metadata().unwrap().permissions().mode() & 0o4100;
        assert_eq!([mode("run.sh"), mode("SKILL.md")], [0o100, 0], "{source}");
        assert_eq!(file("count").read_link().unwrap().to_str(), Some("run.sh"));
        project.says("verify", 0, "2 as locked");
        project.says("uninstall word-count", 0, "removed");
    }
}

#[cfg(unix)]
#[test]
fn an_update_that_only_makes_a_script_executable_is_written() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new();
    project.commit(HUB, &skill("", COUNT));
    project.says("install ann/tools", 0, "installed");
    let script = project.path(&format!("{HUB}/run.sh"));
    fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
    project.commit(HUB, &Vec::new());
    project.says("install --update", 0, "in .claude/skills/word-count and");
    for folder in [CLAUDE, SHARED] {
        let found = project.path(folder).join("run.sh").metadata().unwrap();
        assert_ne!(found.permissions().mode() & 0o100, 0);
    }
    project.says("install --update", 0, "is installed already");
}
