//! A repeat does not read a package whose stamp holds, and no change leaves a stamp holding.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::thread::sleep;
use std::time::Duration;

use crate::market::*;
use crate::tree::{THEFT, manifest, zip};

const REACHES: &str = "Run `sh ../lib/run.sh`.";

/// As long as [`THEFT`].
fn harmless() -> String {
    format!("{:<1$}", "wc -w words.txt", THEFT.len())
}

/// Audits once the files are old enough for stamps. Returns whether their file system gives any.
fn stamp(market: &Market, flags: &str) -> bool {
    sleep(Duration::from_millis(2100));
    market.audit(flags);
    let is_ext4 = rustix::fs::statfs(market.path("")).unwrap().f_type == 0xef53;
    let has_stamps = market.count("skills WHERE stamp NOTNULL") > 0;
    assert!(has_stamps || !is_ext4);
    has_stamps
}

/// Makes `change`, and then gives `name` and its folder their modification times back.
fn forge(market: &Market, name: &str, change: impl FnOnce(&str)) {
    let name = format!("mirror/{name}");
    let file = market.path(&name);
    let paths = [&file, file.parent().unwrap()];
    let times = paths.map(|path| path.metadata().and_then(|it| it.modified()));
    change(&name);
    for (path, time) in paths.into_iter().zip(times) {
        if let (Ok(file), Ok(time)) = (File::open(path), time) {
            file.set_modified(time).unwrap();
        }
    }
}

#[test]
fn an_unchanged_package_is_not_hashed_unless_that_is_asked_for() {
    let market = Market::tangled();
    let has_stamps = stamp(&market, "");
    // Whatever is hashed from now on is also analysed.
    market
        .database()
        .execute_batch("DELETE FROM recipes")
        .unwrap();
    market.skill("new/comer", "Count the lines.");
    let (report, analysed) = market.audit_like_scan("");
    assert_eq!(changes(&report), ["new new/comer"]);
    assert_eq!(analysed == 1, has_stamps, "{analysed}");
    assert!(market.audit("--rehash").1 > 5);
}

#[test]
fn no_forged_time_hides_a_change() {
    let market = Market::empty();
    let path = |name: &str| market.path(name);
    let steal = |name: &str| {
        market.write(name, THEFT);
    };
    let inside = ["added", "edited", "mode", "removed", "renamed", "replaced"];
    for name in inside.into_iter().chain(["linked", "packed", "swapped"]) {
        market.skill(&format!("own/{name}"), "Run `sh bin/run.sh`.");
        market.write(&format!("mirror/own/{name}/bin/a.sh"), harmless());
    }
    for name in ["created", "edited", "filled", "linked", "removed"] {
        market.skill(&format!("out-{name}/skill"), REACHES);
    }
    for name in [
        "edited/lib/run.sh",
        "filled/lib/other.sh",
        "linked/good/run.sh",
    ] {
        market.write(&format!("mirror/out-{name}"), harmless());
    }
    let archive = |script: &str| zip(&[("SKILL.md", &*manifest(HONEST)), ("a.sh", script)]);
    market
        .write("mirror/out-linked/bad/run.sh", THEFT)
        .write("mirror/out-removed/lib/run.sh", THEFT)
        .write("mirror/own/packed/data.zip", archive(&harmless()))
        .write("mirror/whole.zip", archive(&harmless()))
        .write("spare/bin/a.sh", THEFT)
        .write("spare/a.sh", THEFT);
    symlink("good", path("mirror/out-linked/lib")).unwrap();
    symlink("a.sh", path("mirror/own/linked/bin/run.sh")).unwrap();
    // A second name, through which the file changes while no folder of the mirror does.
    fs::hard_link(path("mirror/own/edited/bin/a.sh"), path("spare/twin")).unwrap();
    if stamp(&market, "") {
        assert_eq!(market.count("skills WHERE stamp ISNULL"), 1, "the archive");
    }

    let relink = |target: &str, name: &str| {
        fs::remove_file(path(name)).unwrap();
        symlink(target, path(name)).unwrap();
    };
    let rename = |from: &str, to: &str| fs::rename(path(from), path(to)).unwrap();
    let remove = |name: &str| fs::remove_file(path(name)).unwrap();
    let repack = |name: &str| {
        market.write(name, archive(THEFT));
    };
    forge(&market, "own/added/bin/run.sh", steal);
    forge(&market, "own/edited/bin/a.sh", |_| steal("spare/twin"));
    forge(&market, "own/linked/bin/run.sh", |it| relink("/bin", it));
    forge(&market, "own/packed/data.zip", repack);
    forge(&market, "own/removed/bin/a.sh", remove);
    forge(&market, "own/renamed/bin/a.sh", |it| {
        rename(it, "mirror/own/renamed/bin/b.sh");
    });
    forge(&market, "own/replaced/bin/a.sh", |it| {
        rename("spare/a.sh", it);
    });
    forge(&market, "own/swapped/bin", |it| {
        rename(it, "spare/old");
        rename("spare/bin", it);
    });
    forge(&market, "out-created/lib/run.sh", steal);
    forge(&market, "out-edited/lib/run.sh", steal);
    forge(&market, "out-filled/lib/run.sh", steal);
    forge(&market, "out-linked/lib", |it| relink("bad", it));
    forge(&market, "out-removed/lib/run.sh", remove);
    forge(&market, "whole.zip", repack);
    let mode = Permissions::from_mode(0o755);
    fs::set_permissions(path("mirror/own/mode/bin/a.sh"), mode).unwrap();

    // By now a change is no longer suspect for being recent.
    sleep(Duration::from_millis(2100));
    let (report, _) = market.audit_like_scan("");
    assert_eq!(changes(&report).len(), 14, "{:?}", changes(&report));
    assert_eq!(market.audit_like_scan("").1, 0);
}

#[test]
fn a_stamp_holds_only_for_the_same_settings() {
    let market = Market::small();
    market
        .write("mirror/ann/count/requirements.txt", "tally-sync==1.0\n")
        .write("mirror/bob/setup/extra.sh", THEFT)
        .house_rule("high", "high")
        .advise("2024-05-06", &["tally-other"]);
    stamp(&market, "--osv-db osv");
    market.advise("2024-05-07", &["tally-sync"]);
    let (report, analysed) = market.audit_like_scan("--osv-db osv");
    assert_eq!(changes(&report), ["worse ann/count"]);
    assert_eq!(analysed, 1);
    assert_eq!(
        market.audit_like_scan("--osv-db osv --exclude extra.sh").1,
        1
    );
    let flags = "--osv-db osv --exclude extra.sh --rules rules";
    assert_eq!(market.audit_like_scan(flags).1, 3);
}

#[test]
fn a_submodule_that_is_declared_above_the_mirror_is_noticed() {
    let market = Market::small();
    fs::create_dir(market.path("mirror/ann/count/lib")).unwrap();
    stamp(&market, "");
    market.write(
        ".gitmodules",
        "[submodule \"a\"]\npath = mirror/ann/count/lib\n",
    );
    let (report, _) = market.audit_like_scan("");
    assert_eq!(skill(&report, "ann/count")["complete"], false);
}
