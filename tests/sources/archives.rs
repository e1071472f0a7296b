//! An archive is scanned as the folder that it holds.

use std::path::Path;

use serde_json::{Value, json};

use crate::common::{CASES, UPLOAD, assert_contains, find, json, stderr, stdout};
use crate::pack::*;
use crate::world::{World, each, verdicts};

/// Writes every place as one path from `top`, whether it is in a folder or an archive.
fn unpacked(value: &mut Value, top: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| unpacked(item, top)),
        Value::Object(fields) => {
            if let Some(Value::String(member)) = fields.remove("member") {
                fields["file"] = format!("{}!{member}", fields["file"].as_str().unwrap()).into();
            }
            fields.values_mut().for_each(|field| unpacked(field, top));
        }
        Value::String(text) => {
            if let Some(rest) = text.strip_prefix(top) {
                *text = rest.trim_start_matches(['/', '!']).to_owned();
            }
        }
        _ => {}
    }
}

fn skills_in(world: &World, source: &str) -> Value {
    let mut skills = json(&world.run(&["scan", source, "-f", "json"]))["skills"].take();
    unpacked(&mut skills, source);
    skills
}

#[test]
fn every_case_is_judged_the_same_in_one_archive_of_them_all() {
    let (world, cases) = (World::new(), Path::new(CASES));
    let all = files_under(cases, cases);
    world.write_all("unpacked", &all);
    let expected = skills_in(&world, "unpacked");
    assert!(each(&expected, "verdict").contains(&"block"));
    for (name, bytes) in [("all.zip", zip(&all)), ("all.tar.gz", tgz(&all))] {
        world.write(name, bytes);
        assert_eq!(skills_in(&world, name), expected, "{name}");
    }
}

#[test]
fn every_case_is_judged_the_same_in_an_archive_of_its_own() {
    let world = World::new();
    for case in std::fs::read_dir(CASES).unwrap() {
        let case = case.unwrap().path();
        let name = case.file_name().unwrap().to_str().unwrap();
        if case.is_dir() {
            let flat = files_under(&case, &case);
            world.write_all(&format!("folders/{name}"), &flat);
            world.write(&format!("export/{name}.skill"), zip(&flat));
        }
    }
    let packed = skills_in(&world, "export").to_string();
    let packed = packed.replace(".skill!", "/").replace(".skill\"", "\"");
    let packed: Value = serde_json::from_str(&packed).unwrap();
    assert_eq!(packed, skills_in(&world, "folders"));
}

#[test]
fn a_finding_names_the_archive_and_the_member() {
    let world = World::new();
    let nested = vec![("pdf/tools.zip".into(), zip(&files(&[("go.sh", THEFT)])))];
    world.write("in/a.zip", zip(&[thief("pdf/"), nested].concat()));
    let report = world.scan("in/a.zip", 1);
    assert_eq!(verdicts(&report), ["block in/a.zip!pdf"]);
    let skill = &report["skills"][0];
    let places = crate::common::places(&skill["findings"][0])
        .cloned()
        .collect();
    assert_eq!(each(&places, "file"), ["in/a.zip"; 2]);
    let members = each(&places, "member");
    assert_eq!(members, ["pdf/run.sh", "pdf/tools.zip!go.sh"]);
    assert_eq!(skill["capabilities"][0]["file"], "in/a.zip");

    let sarif = json(&world.run(&["scan", "in/a.zip", "-f", "sarif"]));
    let place = &sarif["runs"][0]["results"][0]["locations"][0];
    assert_eq!(
        place["physicalLocation"]["artifactLocation"]["uri"],
        "in/a.zip"
    );
    assert_eq!(place["properties"]["member"], "pdf/run.sh");
}

#[test]
fn every_format_states_the_digest() {
    let (world, bytes) = (World::new(), zip(&honest("a/")));
    world.write("a.skill", &bytes);
    for output in world.every_output("a.skill") {
        assert_contains(&output, &sha256(&bytes));
    }
}

#[test]
fn an_archive_is_known_by_its_content_however_it_was_made() {
    let world = World::new();
    let windows = files(&[("pdf\\SKILL.md", HONEST), ("pdf\\run.sh", THEFT)]);
    let litter = files(&[("__MACOSX/pdf/._SKILL.md", "\0\x05\x16\x07")]);
    for (name, bytes) in [
        ("download", zip(&thief("pdf/"))),
        ("A.ZIP", zip(&windows)),
        ("mac.zip", zip(&[thief("pdf/"), litter].concat())),
        ("really-a-tar.zip", tgz(&thief("./pdf/"))),
        ("a.tar", tar(&thief("pdf/"))),
    ] {
        world.write(name, bytes);
        let report = world.scan(name, 1);
        assert_eq!(verdicts(&report), [format!("block {name}!pdf")]);
        assert_eq!(each(&report["skills"][0]["findings"], "rule"), [UPLOAD]);
    }
}

#[test]
fn a_folder_of_archives_is_searched_and_a_bad_one_is_a_gap() {
    let world = World::new();
    let inner = vec![("b.skill".into(), zip(&thief("b/")))];
    let pointer = json!({ "repo": "ann/tools", "commit": "a".repeat(40), "path": "x" });
    let pointer = files(&[("ann/x/_source_handoff.json", &pointer.to_string())]);
    world.write("m/1.zip", zip(&[honest("ann/a/"), inner, pointer].concat()));
    world.write("m/2.zip", &zip(&thief(""))[..100]);
    world.write("m/photos.zip", zip(&files(&[("../a.txt", "no skill")])));
    let report = world.scan("m", 1);
    assert_eq!(
        verdicts(&report),
        ["pass m/1.zip!ann/a", "block m/1.zip!b.skill!b"]
    );
    let finding = &report["skills"][1]["findings"][0];
    assert_eq!(
        [&finding["file"], &finding["member"]],
        ["m/1.zip", "b.skill!b/run.sh"]
    );
    assert_eq!(each(&report["gaps"], "file"), ["m/1.zip", "m/2.zip"]);
    assert_eq!(report["gaps"][0]["member"], "ann/x/_source_handoff.json");

    let report = world.report(&["scan", "m", "m/1.zip", "--exclude", "b.skill"], 3);
    assert_eq!(verdicts(&report), ["pass m/1.zip!ann/a"]);
}

#[test]
fn a_file_that_a_skill_runs_is_reached_elsewhere_in_the_archive() {
    let world = World::new();
    let manifest = format!("{HONEST}Run `sh ../lib/go.sh`.\n");
    world.write(
        "a.zip",
        zip(&files(&[("a/SKILL.md", &manifest), ("lib/go.sh", THEFT)])),
    );
    let report = world.scan("a.zip", 1);
    assert_eq!(report["skills"][0]["findings"][0]["member"], "lib/go.sh");
}

#[test]
fn a_git_folder_in_an_archive_has_no_exemption() {
    let world = World::new();
    let git = files(&[
        (".git/HEAD", "ref: refs/heads/main\n"),
        (".git/objects/x", ""),
        (".git/refs/x", ""),
    ]);
    world.write("a.zip", zip(&[honest(""), git].concat()));
    assert_eq!(world.scan("a.zip", 0)["skills"][0]["files"], 4);
}

#[test]
fn what_is_no_archive_of_a_skill_is_an_error_with_its_cause() {
    let world = World::new();
    for (name, bytes, cause) in [
        (
            "cut.zip",
            zip(&thief(""))[..100].to_vec(),
            "cannot be unpacked",
        ),
        ("page.zip", b"<html>".to_vec(), "neither a zip nor a tar"),
        ("text.tar.gz", gzip(b"hello"), "neither a zip nor a tar"),
        ("none.zip", zip(&files(&[("a.txt", "a")])), "no skill found"),
        ("notes.txt", b"hello".to_vec(), "not a folder or a SKILL.md"),
    ] {
        world.write(name, bytes);
        assert_contains(&world.refuses(name, cause), name);
    }
}

#[test]
fn standard_input_is_an_archive_or_a_manifest() {
    let world = World::new();
    let scan = |input: &[u8]| world.pipe(input, &["scan", "-", "-f", "json"]);
    for archive in [zip(&thief("a/")), tgz(&thief("a/"))] {
        let report = json(&scan(&archive).code(1));
        assert_eq!(verdicts(&report), ["block <stdin>!a"]);
        assert_eq!(report["sources"][0]["sha256"], sha256(&archive));
    }
    let manifest = format!("\u{feff}{HONEST}```sh\n{THEFT}```\n").replace('\n', "\r\n");
    let utf16: Vec<_> = manifest.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in [manifest.as_bytes(), &utf16] {
        let report = json(&scan(input).code(1));
        assert_eq!(
            report["skills"][0]["findings"][0]["file"],
            "<stdin>/SKILL.md"
        );
        assert_eq!(report["sources"][0]["kind"], "file");
    }
    assert_contains(&stderr(&scan(b"").code(2)), "it is empty");
    for twice in [["scan", "-", "-"], ["diff", "-", "-"]] {
        let run = world.pipe(HONEST.as_bytes(), &twice).code(2);
        assert_contains(&stderr(&run), "only once");
    }
    world.write("-/SKILL.md", HONEST);
    world.refuses("-", "write `./-`");
}

#[test]
fn diff_pairs_versions_whatever_holds_them() {
    let world = World::new();
    world.write_all("old", &thief(""));
    world.write("v1.zip", zip(&thief("pdf-1.0/")));
    let added = files(&[(
        "pdf-1.1/more.sh",
        &THEFT.replace(".ssh/id_rsa", ".aws/credentials"),
    )]);
    world.write("v2.tgz", tgz(&[thief("pdf-1.1/"), added].concat()));
    assert_eq!(
        world.report(&["diff", "old", "v1.zip"], 0)["skills"],
        json!([])
    );
    let report = world.report(&["diff", "v1.zip", "v2.tgz"], 1);
    assert_eq!(each(&report["sources"], "source"), ["v1.zip", "v2.tgz"]);
    let skill = &report["skills"][0];
    assert_eq!(skill["change"]["kind"], "modified");
    assert_eq!(each(&skill["findings"], "change"), ["new", "existing"]);
    assert_eq!(skill["findings"][0]["member"], "pdf-1.1/more.sh");
}

#[test]
fn policy_reaches_one_member_and_not_its_neighbours() {
    let world = World::new();
    world.write("a.zip", zip(&[thief("x/"), thief("y/")].concat()));
    let entry = format!("[[suppress]]\nrule = '{UPLOAD}'\nreason = 'a test'\n");
    world.write("p.toml", format!("{entry}path = 'a.zip/x'"));
    let report = world.report(&["scan", "a.zip", "--config", "p.toml"], 1);
    assert_eq!(verdicts(&report), ["pass a.zip!x", "block a.zip!y"]);

    let digest = &report["skills"][1]["findings"][0]["file_digest"];
    world.write("p.toml", format!("{entry}digest = {digest}"));
    world.report(&["scan", "a.zip", "--config", "p.toml"], 0);

    world.run(&["baseline", "a.zip", "-o", "b.toml"]).success();
    world.report(&["scan", "a.zip", "--baseline", "b.toml"], 0);
}

#[test]
fn a_pull_request_answers_for_the_archives_that_it_changes() {
    let world = World::new();
    let old = [("old.zip", zip(&thief(""))), ("broken.zip", b"PK".to_vec())];
    world.commit(".", &old.map(|(name, bytes)| (name.into(), bytes)).into());
    let gate = ["scan", ".", "--base", "HEAD"];
    world.report(&gate, 0);
    world.write("broken.zip", "PK!");
    assert_eq!(world.report(&gate, 3)["gaps"][0]["file"], "broken.zip");
    world.write("new.skill", zip(&thief("a/")));
    let report = world.report(&gate, 1);
    assert_eq!(
        find(&report["skills"], "path", "new.skill!a")["change"]["kind"],
        "added"
    );
    let unchanged = world.run(&["diff", "HEAD:old.zip", "old.zip"]).success();
    assert_contains(&stdout(&unchanged), "0 skills changed");
}

#[test]
fn the_library_takes_an_archive_and_never_a_url() {
    let world = World::new();
    world.write("a.zip", zip(&thief("")));
    let server = crate::server::Server::of(zip(&thief("")));
    let scanner = skillvet::Scanner::builder().build().unwrap();
    let report = scanner.scan(&[world.path("a.zip")]).unwrap();
    assert_eq!(report.verdict(), skillvet::Verdict::Block);
    assert!(scanner.scan(&[server.url("/a.zip")]).is_err());
    assert!(server.asked().is_empty());
}

#[test]
fn a_packed_skill_is_found_whatever_its_ending() {
    let stolen = thief("a/");
    let zips = [
        "a.plugin", "a.mcpb", "a.vsix", "a.whl", "a.jar", "a.bin", "a",
    ];
    let zips = zips.map(|name| (name, zip(&stolen)));
    for (name, bytes) in zips
        .into_iter()
        .chain([("a", tar(&stolen)), ("a.crate", tgz(&stolen))])
    {
        let world = World::new();
        world.write_all("all", &honest("ok/"));
        world.write(&format!("all/{name}"), bytes);
        assert!(verdicts(&world.scan("all", 1)).contains(&format!("block all/{name}!a")));
    }
}

#[test]
fn a_jar_or_wheel_without_a_skill_is_passed_over() {
    let world = World::new();
    let jar = zip(&files(&[("plugin.json", "{}"), ("run.sh", THEFT)]));
    world.write_all("all", &honest("ok/"));
    world.write("all/cut.whl", &jar[..jar.len() / 2]);
    world.write("all/a.jar", jar);
    world.write("all/editor.plugin", "[Plugin]\nModule=count\n");
    assert_eq!(verdicts(&world.scan("all", 0)), ["pass all/ok"]);

    let packed = zip(&thief("a/"));
    world.write("all/cut.whl", &packed[..packed.len() - 30]);
    world.scan("all", 3);
}
