//! Which packages are found, and which files each one holds.

use super::*;

#[test]
fn each_file_belongs_to_its_innermost_package() {
    let tree = Tree::of(&[
        "a/SKILL.md",
        "a/x",
        "a/node_modules/.b/Skills.MD",
        "a/node_modules/.b/y",
        "a-z/skill.md",
        "README.md",
    ]);
    assert_eq!(
        tree.packages(&[""]),
        [
            "Skill ./a: SKILL.md x",
            "Skill ./a-z: skill.md",
            "Skill ./a/node_modules/.b: Skills.MD y"
        ]
    );
    let parents: Vec<_> = tree
        .discover(&[""], &[])
        .unwrap()
        .sites
        .iter()
        .map(|site| site.parent)
        .collect();
    assert_eq!(parents, [None, None, Some(0)]);
}

#[test]
fn plugins_are_packages_of_their_own_files() {
    let tree = Tree::of(&[
        "both/SKILL.md",
        "both/.claude-plugin/plugin.json",
        "both/sub/hooks/hooks.json",
        "hooked/hooks/hooks.json",
        "p/gemini-extension.json",
        "p/skills/s/SKILL.md",
    ]);
    tree.write("p/gemini-extension.json", r#"{"name": "named"}"#);
    assert_eq!(
        tree.packages(&[""]),
        [
            "Skill ./both: .claude-plugin/plugin.json SKILL.md sub/hooks/hooks.json",
            "Plugin ./hooked: hooks/hooks.json",
            "Plugin ./p: gemini-extension.json",
            "Skill ./p/skills/s: SKILL.md",
        ]
    );
    let sites = tree.discover(&[""], &[]).unwrap().sites;
    assert_eq!(
        (sites[1].load().name, sites[2].load().name),
        ("hooked".into(), "named".into())
    );
}

#[test]
fn loose_surfaces_form_one_project_per_folder() {
    let tree = Tree::of(&[
        ".mcp.json",
        ".claude/hooks/hooks.json",
        ".claude/skills/s/SKILL.md",
        "src/main.c",
        "app/.cursor/mcp.json",
    ]);
    assert_eq!(
        tree.packages(&[""]),
        [
            "Project .: .claude/hooks/hooks.json .mcp.json",
            "Skill ./.claude/skills/s: SKILL.md",
            "Project ./app: .cursor/mcp.json"
        ]
    );
    assert!(
        tree.discover(&[""], &[])
            .unwrap()
            .sites
            .iter()
            .all(|site| site.parent.is_none())
    );
    assert_eq!(
        tree.packages(&["app/.cursor"]),
        ["Project ./app/.cursor: mcp.json"]
    );
}

#[test]
fn overlapping_arguments_yield_each_package_once() {
    let tree = Tree::of(&["s/a/SKILL.md", "s/b/SKILL.md"]);
    assert_eq!(tree.packages(&["s/a/SKILL.md"]), ["Skill ./s/a: SKILL.md"]);
    assert_eq!(
        tree.packages(&["s/a", "s/b/../a", "s", "s/", "s/b/SKILL.md"]),
        tree.packages(&["s"])
    );
}

#[test]
fn relative_arguments_are_shown_as_given() {
    let sites = discover(&["./fixtures/cases/photo-resize/".into()], &[])
        .unwrap()
        .sites;
    let package = sites[0].load();
    assert_eq!(
        package.shown_path(&package.files[package.manifest.unwrap()]),
        "fixtures/cases/photo-resize/SKILL.md"
    );
}

#[test]
fn errors_name_their_cause() {
    let tree = Tree::of(&["s/SKILL.md", "docs/a.md"]);
    assert!(matches!(
        tree.discover(&["gone"], &[]),
        Err(DiscoverError::Missing { .. })
    ));
    assert!(matches!(
        tree.discover(&["docs/a.md/x"], &[]),
        Err(DiscoverError::Unreadable { .. } | DiscoverError::Missing { .. })
    ));
    assert!(matches!(
        tree.discover(&["s", "docs"], &[]),
        Err(DiscoverError::NoSkill { .. })
    ));
    assert!(matches!(
        tree.discover(&["docs/a.md"], &[]),
        Err(DiscoverError::NotAManifest { .. })
    ));
    assert!(matches!(
        tree.discover(&["s"], &["a["]),
        Err(DiscoverError::BadGlob { .. })
    ));
    assert!(matches!(
        tree.discover(&[""], &["s"]),
        Err(DiscoverError::AllExcluded { .. })
    ));
}

#[test]
fn exclusions_are_counted_per_pattern() {
    let tree = Tree::of(&[
        "a/SKILL.md",
        "a/x.log",
        "a/deep/y.log",
        "old/b/SKILL.md",
        "c/SKILL.md",
    ]);
    let found = tree
        .discover(&[""], &["*.log", "./old/b/", "/**/c", "nothing"])
        .unwrap();
    assert_eq!(
        found
            .excluded
            .iter()
            .map(|exclusion| exclusion.matched)
            .collect::<Vec<_>>(),
        [2, 1, usize::from(cfg!(unix)), 0]
    );
    assert_eq!(names(&found.sites[0].load()), ["SKILL.md"]);
}

#[test]
fn sites_can_be_loaded_in_parallel() {
    fn assert_shareable<T: Send + Sync>() {}
    assert_shareable::<crate::package::Site>();
}

#[cfg(unix)]
#[test]
fn installers_links_become_roots() {
    let tree = Tree::of(&[
        "store/a/SKILL.md",
        "store/deep/b/SKILL.md",
        "home/real/SKILL.md",
    ]);
    tree.link("home/one/a", "../../store/a");
    tree.link("home/one/again", "../real");
    tree.link("home/one/everything", "../../store");
    tree.link("home/one/loop", "loop");
    assert_eq!(
        tree.packages(&["home"]),
        [
            "Skill ./home/one/a: SKILL.md",
            "Skill ./home/real: SKILL.md"
        ]
    );
    assert_eq!(
        tree.packages(&["home/one/a"]),
        ["Skill ./home/one/a: SKILL.md"]
    );

    tree.link("other/.claude/skills", "../../store");
    assert_eq!(
        tree.packages(&["other"]),
        ["Skill ./other/.claude/skills/a: SKILL.md"]
    );
}

#[cfg(unix)]
#[test]
fn a_link_inside_a_package_is_never_a_root() {
    let tree = Tree::of(&["in/SKILL.md", "out/SKILL.md"]);
    tree.link("in/skills/out", "../../out");
    assert_eq!(tree.packages(&["in"]), ["Skill ./in: SKILL.md skills/out"]);
}

#[cfg(unix)]
#[test]
fn linked_settings_are_reported_not_lost() {
    let tree = Tree::of(&["elsewhere/settings.json"]);
    tree.link(".claude", "elsewhere");
    assert_eq!(
        kinds(&tree.load()),
        [FileKind::Link {
            target: "elsewhere".into(),
            leaves_package: true
        }]
    );
}
