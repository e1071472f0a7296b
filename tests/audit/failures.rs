//! Real kills, crashes, hangs and full disks.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

use crate::common::{assert_contains, find, json, stderr};
use crate::market::*;
use crate::tree::{manifest, zip};

const AUDIT: &str = "audit mirror --db a.db --jobs 1 --format json";

/// Two skills come before one whose analysis is slow and large, and one after it.
fn with_heavy_skill() -> Market {
    let market = Market::small();
    let line = |n| format!("v{n} = [f(a, {n}), (b, c), {{d: e}}]\n");
    let script: String = (0..30_000).map(line).collect();
    market.skill("dan/heavy", HONEST);
    market.write("mirror/dan/heavy/table.py", script);
    market
}

fn start(market: &Market, flags: &str) -> Child {
    let mut command = market.command(&format!("{AUDIT} {flags}"));
    let piped = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    piped.spawn().unwrap()
}

fn status(process: &str, field: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(line.split_whitespace().next()?.to_owned())
}

fn is_alive(process: &str) -> bool {
    status(process, "State:").is_some_and(|state| state != "Z")
}

/// Waits until the audit's worker is deep in the heavy skill.
fn busy_worker(audit: &mut Child) -> String {
    let parent = Some(audit.id().to_string());
    while audit.try_wait().unwrap().is_none() {
        for entry in fs::read_dir("/proc").unwrap().flatten() {
            let process = entry.file_name().to_string_lossy().into_owned();
            let kibibytes = || status(&process, "RssAnon:")?.parse::<u64>().ok();
            if status(&process, "PPid:") == parent && kibibytes() > Some(40 << 10) {
                return process;
            }
        }
        sleep(Duration::from_millis(2));
    }
    panic!("the audit ended before its worker was seen at work");
}

fn signal(name: &str, process: &str) {
    let line = format!("kill -{name} {process}");
    Command::new("sh").args(["-c", &line]).output().unwrap();
}

#[track_caller]
fn assert_only_the_heavy_skill_is_lost(report: &Value, reason: &str) {
    let heavy = skill(report, "dan/heavy");
    assert_eq!(heavy["verdict"], "review");
    assert_contains(heavy["gaps"][0]["reason"].as_str().unwrap(), reason);
    assert_eq!(report["summary"]["incomplete"], 1);
    assert_eq!(skill(report, "eve/steal")["verdict"], "block");
}

#[test]
fn a_segfault_costs_one_skill_until_the_next_run() {
    let market = with_heavy_skill();
    let mut audit = start(&market, "");
    let worker = busy_worker(&mut audit);
    // Rust's stack guard swallows the first one that no instruction caused.
    while is_alive(&worker) {
        signal("SEGV", &worker);
    }
    let report = json(&audit.wait_with_output().unwrap().assert().code(1));
    assert_only_the_heavy_skill_is_lost(&report, "SIGSEGV");

    let (report, analysed) = market.audit("");
    assert_eq!((&report["summary"]["incomplete"], analysed), (&0.into(), 1));
}

#[test]
fn a_hang_costs_one_skill() {
    let market = with_heavy_skill();
    let mut audit = start(&market, "--timeout 6");
    signal("STOP", &busy_worker(&mut audit));
    let report = json(&audit.wait_with_output().unwrap().assert());
    assert_only_the_heavy_skill_is_lost(&report, "timed out, at the limit of 6 s");
}

#[test]
fn a_memory_blow_up_costs_one_skill_which_no_policy_can_accept() {
    let market = with_heavy_skill();
    let (report, _) = market.audit("--memory 48");
    assert_only_the_heavy_skill_is_lost(&report, "out of memory, at the limit of 48 MiB");

    let sql = "SELECT digest FROM skills WHERE path = 'dan/heavy'";
    let digest: String = market
        .database()
        .query_row(sql, [], |row| row.get(0))
        .unwrap();
    market.write(
        "policy.toml",
        format!("[[accept]]\ndigest = '{digest}'\nreason = 'Ours.'"),
    );
    market
        .remove("eve")
        .run("decide accepted dan/heavy --db a.db --reason Ours")
        .success();
    let run = market.run(&format!("{AUDIT} --memory 48 --config policy.toml"));
    assert_eq!(paths(&json(&run.code(3))["queue"]), ["bob/setup"]);
}

#[test]
fn an_archive_that_blows_up_while_it_is_listed_costs_only_itself() {
    // Every name implies sixty folders, so a small archive makes a large tree.
    let deep = "a-long-name-of/".repeat(60);
    let entries: Vec<_> = (0..2000).map(|n| (format!("{n}/{deep}a"), "")).collect();
    let market = Market::small();
    market
        .write("mirror/dan/deep.zip", zip(&entries))
        .write("mirror/zoe.zip", zip(&[("SKILL.md", manifest(&theft()))]));
    let (report, _) = market.audit("--memory 64");
    let gap = find(&report["gaps"], "file", "mirror/dan/deep.zip");
    assert_contains(gap["reason"].as_str().unwrap(), "out of memory");
    assert_eq!(report["summary"]["incomplete"], 0);
    assert_eq!(skill(&report, "zoe.zip")["verdict"], "block");
}

#[test]
fn a_killed_audit_resumes_with_nothing_lost_or_doubled() {
    let market = with_heavy_skill();
    let mut audit = start(&market, "");
    let worker = busy_worker(&mut audit);
    signal("STOP", &worker);
    assert_contains(&market.refusal(AUDIT), "locked by another audit");
    signal("CONT", &worker);
    audit.kill().unwrap();
    audit.wait().unwrap();
    while is_alive(&worker) {
        sleep(Duration::from_millis(10));
    }
    assert_contains(&market.refusal("report --db a.db"), "no finished audit");

    let (report, analysed) = market.audit("");
    assert_eq!(
        (analysed, market.count("skills"), market.count("runs")),
        (2, 4, 1)
    );
    assert_eq!(report["summary"]["incomplete"], 0);
}

#[test]
fn a_kill_at_any_moment_leaves_one_whole_run() {
    let market = Market::small();
    market.audit("");
    for n in 0..40 {
        market.skill(&format!("new/{n}"), &format!("Count to {n}."));
    }
    let mut wait = Duration::from_millis(4);
    while market.count("runs WHERE finished NOTNULL") == 1 {
        let mut audit = start(&market, "");
        sleep(wait);
        audit.kill().unwrap();
        audit.wait().unwrap();
        wait = wait * 3 / 2;
        assert!(wait.as_secs() < 120, "no audit finishes");
        let skills = &market.json("report --db a.db")["summary"]["skills"];
        assert!(skills == 3 || skills == 43, "{skills}");
    }
    let report = market.json("report --db a.db");
    assert_like_scan(&report, &market.json("scan mirror"));
    assert_eq!(changes(&report).len(), 40);
}

#[test]
fn a_full_disk_leaves_the_results_whole() {
    let market = Market::small();
    let (before, _) = market.audit("");
    for n in 0..60 {
        market.skill(&format!("new/{n}"), &format!("Count to {n}."));
    }
    // A limit on the size of files makes writes fail as a full disk does, and needs no rights.
    let line = format!("trap '' XFSZ; ulimit -f 2000; exec \"$0\" {AUDIT} --no-osv");
    let mut limited = Command::new("sh");
    limited.args(["-c", &line, env!("CARGO_BIN_EXE_skillvet")]);
    let failed = limited.current_dir(market.path("")).assert().code(2);
    assert_contains(&stderr(&failed), "the disk may be full");

    let after = market.json("report --db a.db");
    assert_eq!(after["skills"], before["skills"]);
    assert_contains(&after["audit"]["notices"].to_string(), "cut short");
    assert!(market.audit_like_scan("").1 < 60);
}

#[test]
fn changes_are_news_until_a_report_of_them_is_written() {
    let market = Market::small();
    market.audit("");
    market.skill("ann/count", &theft());
    for _ in 0..2 {
        let full = std::fs::File::options().write(true).open("/dev/full");
        market.command(AUDIT).stdout(full.unwrap()).assert().code(2);
    }
    let (report, _) = market.audit("");
    assert_eq!(changes(&report), ["worse ann/count"]);
    assert_eq!(report["audit"]["since"], 1);
    assert_eq!(market.json("report --db a.db"), report);
    assert_eq!(changes(&market.audit("").0), [""; 0]);
}
