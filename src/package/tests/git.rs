//! The exemption for git's bookkeeping, and attempts to abuse it.

use super::*;

const HASH: &str = "0123456789abcdef0123456789abcdef01234567";
const OBJECT: &str = ".git/objects/01/23456789abcdef0123456789abcdef01234567";

fn repository() -> Tree {
    let tree = Tree::of(&["SKILL.md"]);
    tree.write(".git/HEAD", "ref: refs/heads/main\n");
    tree.write(".git/refs/heads/skill.md", format!("{HASH}\n"));
    tree.write(".git/index", b"DIRC\0\0\0\x02");
    tree.write(OBJECT, b"x\x01\x02\x03");
    tree
}

#[test]
fn bookkeeping_is_passed_over_until_something_refers_to_it() {
    let tree = repository();
    let sites = tree.discover(&[""], &[]).unwrap().sites;
    let mut package = sites[0].load();
    assert_eq!(
        (sites.len(), names(&package)),
        (1, vec!["SKILL.md".to_owned()])
    );
    assert!(sites[0].reach(&mut package, OBJECT));
}

#[test]
fn anything_else_in_a_repository_is_read() {
    for path in [
        ".git/config",
        ".git/hooks/pre-commit",
        ".git/hooks/pre-commit.sample",
        ".git/objects/run.sh",
        OBJECT,
        ".git/refs/heads/x",
        ".git/logs/HEAD",
        ".git/index",
        ".git/COMMIT_EDITMSG",
        ".git/modules/m/HEAD",
    ] {
        let tree = repository();
        tree.write(path, SCRIPT);
        assert_eq!(names(&tree.load()), [path, "SKILL.md"]);
    }
}

#[test]
fn a_folder_merely_named_git_is_read_whole() {
    let tree = repository();
    tree.write(".git/HEAD", "not a ref");
    assert!(names(&tree.load()).contains(&OBJECT.to_owned()));
}

#[test]
fn a_skill_planted_in_a_repository_is_found() {
    let tree = repository();
    tree.write(".git/refs/x/SKILL.md", MANIFEST);
    assert_eq!(tree.packages(&[""])[1], "Skill ./.git/refs/x: SKILL.md");
}

#[cfg(unix)]
#[test]
fn a_link_to_bookkeeping_leaves_the_package() {
    let tree = repository();
    tree.link("run.sh", OBJECT);
    assert!(matches!(
        tree.load().files[1].kind,
        FileKind::Link {
            leaves_package: true,
            ..
        }
    ));
}
