//! Every file is replaced whole or not at all, and links, pipes and descriptors are written through.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};

use crate::common::{assert_contains, stderr, stdout};
use crate::market::*;

const SCAN: &str = "scan mirror -f json --fail-on never";

/// Runs `script` in a shell, in which `"$0"` is skillvet.
fn shell(market: &Market, script: &str) -> Assert {
    let own = market.command("");
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).arg(own.get_program());
    shell.envs(
        own.get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    shell.current_dir(market.path("")).assert()
}

fn read(market: &Market, name: &str) -> String {
    fs::read_to_string(market.path(name)).unwrap()
}

fn drafts(market: &Market) -> usize {
    let entries = walkdir::WalkDir::new(market.path("")).into_iter();
    let names = entries.map(|entry| entry.unwrap().file_name().to_owned());
    names
        .filter(|name| name.to_string_lossy().ends_with(".tmp"))
        .count()
}

#[test]
fn a_failed_write_leaves_the_earlier_file() {
    let market = Market::small();
    market.audit("");
    market
        .write("skillvet.toml", "")
        .write("other/skillvet.toml", "");
    market.run("trust other").success();
    for line in ["baseline mirror/eve -o kept", "baseline mirror/eve"] {
        market.run(line).success();
    }
    for (line, file) in [
        ("scan mirror -o kept", "kept"),
        ("scan mirror --report sarif=kept", "kept"),
        ("diff mirror/ann mirror/eve -o kept", "kept"),
        ("report --db a.db -o kept", "kept"),
        ("baseline mirror -o kept", "kept"),
        ("baseline mirror", "skillvet-baseline.toml"),
        ("trust", "config/skillvet/trusted.toml"),
    ] {
        let before = read(&market, file);
        // A limit on the size of files makes writes fail as a full disk does.
        let run = shell(&market, &format!("ulimit -f 0; exec \"$0\" {line}")).code(2);
        assert_contains(&stderr(&run), "cannot write to");
        assert_eq!(read(&market, file), before, "{line}");
    }
    for line in ["scan mirror -o mirror/new", "init mirror"] {
        shell(&market, &format!("ulimit -f 0; exec \"$0\" {line}")).code(2);
    }
    assert_eq!(fs::read_dir(market.path("mirror")).unwrap().count(), 3);
    assert_eq!(drafts(&market), 0);
}

#[test]
fn a_link_stays_and_its_target_keeps_its_permissions() {
    let market = Market::small();
    let report = stdout(&market.run(SCAN));
    market.write("reports/old", "earlier");
    let mode = |name| {
        fs::metadata(market.path(name))
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    fs::set_permissions(market.path("reports/old"), Permissions::from_mode(0o640)).unwrap();
    for (link, target) in [
        ("a", "reports/b"),
        ("reports/b", "old"),
        ("c", "reports/new"),
    ] {
        symlink(target, market.path(link)).unwrap();
    }
    for (link, target, expected) in [("a", "reports/old", 0o640), ("c", "reports/new", 0o664)] {
        shell(&market, &format!("umask 002; \"$0\" {SCAN} -o {link}")).success();
        assert!(market.path(link).is_symlink());
        assert_eq!(
            (read(&market, target), mode(target)),
            (report.clone(), expected)
        );
    }
    symlink("loop", market.path("loop")).unwrap();
    assert_contains(
        &market.refusal("scan mirror -o loop"),
        "cannot write to loop",
    );
    symlink("reports/next", market.path("d")).unwrap();
    let twice = "scan mirror -o d --report json=reports/../reports/next";
    assert_contains(&market.refusal(twice), "two reports");
}

#[test]
fn a_linked_record_of_trust_stays_a_link() {
    let market = Market::small();
    market
        .write("skillvet.toml", "")
        .write("dotfiles/trusted.toml", "");
    fs::create_dir_all(market.path("config/skillvet")).unwrap();
    let link = market.path("config/skillvet/trusted.toml");
    symlink(market.path("dotfiles/trusted.toml"), &link).unwrap();
    market.run("trust").success();
    assert!(link.is_symlink());
    assert_contains(&read(&market, "dotfiles/trusted.toml"), "skillvet.toml");
}

#[test]
fn descriptors_and_pipes_are_written_as_they_were_opened() {
    let market = Market::small();
    let report = stdout(&market.run(SCAN));
    let scan = format!("\"$0\" {SCAN} -o");
    for script in [
        format!("(echo a; {scan} /dev/stdout; echo z) | cat > log"),
        format!("(echo a; {scan} /dev/stdout; echo z) > log"),
        format!("(echo a; {scan} -; echo z) > log"),
        format!("echo a > log; {scan} /dev/fd/3 3>> log; echo z >> log"),
        format!("mkfifo pipe; {scan} pipe & (echo a; cat pipe; echo z) > log; test -p pipe"),
    ] {
        shell(&market, &script).success();
        assert_eq!(read(&market, "log"), format!("a\n{report}z\n"), "{script}");
    }
    market.run(&format!("{SCAN} -o /dev/null")).success();
    market.run(&format!("{SCAN} -o /dev/full")).code(2);
    let baseline = market.run("baseline mirror -o /dev/stdout").success();
    assert_contains(&stdout(&baseline), "skill = \"mirror/eve/steal\"");
}
