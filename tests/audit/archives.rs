//! A folder of archives, as a marketplace exports it.

use crate::market::*;
use crate::tree::{THEFT, manifest, zip};

fn export(script: &str) -> Vec<u8> {
    let inner = zip(&[("SKILL.md", manifest(&theft()))]);
    zip(&[
        ("ann/count/SKILL.md", manifest(HONEST).into_bytes()),
        (
            "kim/runner/SKILL.md",
            manifest("Run `sh ../lib/run.sh`.").into_bytes(),
        ),
        (
            "kim/runner/inner/SKILL.md",
            manifest(INSTALLER).into_bytes(),
        ),
        ("kim/lib/run.sh", script.into()),
        ("eve/packed.zip", inner),
    ])
}

fn with_archives() -> Market {
    let market = Market::empty();
    let single = [
        ("SKILL.md", manifest(HONEST)),
        ("a.sh", THEFT.into()),
        ("../out.sh", "id".into()),
    ];
    market
        .skill("plain", HONEST)
        .write("mirror/export.zip", export("wc -w a.txt"))
        .write("mirror/eve/single.skill", zip(&single))
        .write("mirror/torn.zip", b"PK\x03\x04 cut short");
    market
}

#[test]
fn packages_in_archives_are_judged_as_in_a_scan_and_repeated_one_by_one() {
    let market = with_archives();
    market.write("policy.toml", "[tiers.T1]\nreview = ['network']");
    let (report, _) = market.audit_like_scan("--config policy.toml");
    let finding = &skill(&report, "eve/single.skill")["findings"][0];
    assert_eq!(finding["file"], "mirror/eve/single.skill");
    assert_eq!(market.audit_like_scan("").1, 0);

    market.write("mirror/export.zip", export(THEFT));
    let (report, analysed) = market.audit_like_scan("");
    assert_eq!(
        (changes(&report), analysed),
        (vec!["worse export.zip!kim/runner".into()], 1)
    );

    // What lay in an archive that is now damaged may still be there.
    market.write("mirror/export.zip", b"PK\x03\x04 cut short");
    assert_eq!(changes(&market.audit_like_scan("").0), [""; 0]);
}

#[test]
fn one_archive_may_be_the_mirror() {
    let market = with_archives();
    let audit = market.json("audit mirror/export.zip --db a.db");
    assert_like_scan(&audit, &market.json("scan mirror/export.zip"));
}

#[test]
fn metadata_and_decisions_find_packages_in_archives() {
    let market = with_archives();
    market.write("list.csv", "slug,downloads\nsingle,7\nkim/runner,9\n");
    let (report, _) = market.audit("--metadata list.csv");
    assert_eq!(skill(&report, "eve/single.skill")["audit"]["downloads"], 7);
    assert_eq!(
        skill(&report, "export.zip!kim/runner/inner")["audit"]["downloads"],
        9
    );
    market
        .run("decide accepted export.zip!kim/runner --reason Ours --db a.db")
        .success();
    let chosen = market.json("report --db a.db --path export.zip --decision accepted");
    let both = ["export.zip!kim/runner", "export.zip!kim/runner/inner"];
    assert_eq!(paths(&chosen["skills"]), both);
}

#[test]
fn a_skill_behind_a_gap_is_compared_or_removed_later() {
    let market = Market::empty();
    let archive = |body: &str| {
        zip(&[
            ("a/SKILL.md", manifest(body)),
            ("b/SKILL.md", manifest(HONEST)),
        ])
    };
    let audit_with = |bytes: &[u8]| market.write("mirror/a.zip", bytes).audit("").0;
    let torn = b"PK\x03\x04 cut short";
    market.skill("plain", HONEST);
    audit_with(&archive(HONEST));
    assert_eq!(paths(&audit_with(torn)["skills"]), ["plain"]);
    assert_eq!(changes(&audit_with(&archive(&theft()))), ["worse a.zip!a"]);

    market
        .run("decide taken-down a.zip!a --db a.db --reason Theft")
        .success();
    audit_with(torn);
    std::fs::remove_file(market.path("mirror/a.zip")).unwrap();
    assert_eq!(
        changes(&market.audit("").0),
        ["removed a.zip!a", "removed a.zip!b"]
    );
    assert_eq!(paths(&audit_with(&archive(&theft()))["queue"]), ["a.zip!a"]);
}

#[test]
fn a_takedown_does_not_outlast_a_member_that_cannot_be_hashed() {
    let sealed = |secret: &str| {
        let mut bytes = zip(&[
            ("a/x.bin", secret.to_owned()),
            ("a/SKILL.md", manifest(&theft())),
        ]);
        let central = bytes.windows(4).position(|w| w == b"PK\x01\x02").unwrap();
        // The first member's flag for encryption, in both of its headers.
        bytes[6] |= 1;
        bytes[central + 8] |= 1;
        bytes
    };
    let market = Market::empty();
    let (report, _) = market.write("mirror/a.zip", sealed("one")).audit("");
    let path = paths(&report["queue"])[0];
    market
        .run(&format!(
            "decide taken-down {path} --db a.db --reason Theft"
        ))
        .success();
    assert!(!paths(&market.json("report --db a.db")["queue"]).contains(&path));
    let (after, _) = market.write("mirror/a.zip", sealed("two")).audit("");
    assert_eq!(after["queue"], report["queue"]);
}
