//! Keeps the documentation true to the code.

mod common;
mod tree;
mod docs {
    pub mod command_line;
    pub mod configuration;
    mod markdown;
}

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use common::{BLOCKED, assert_contains, json, run, stdout};
use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;
use tree::Tree;
use walkdir::WalkDir;

type Generator = fn() -> String;

/// The pages under `docs/reference` that are generated whole.
const GENERATED: [(&str, Generator); 3] = [
    ("command-line.md", docs::command_line::page),
    ("configuration.md", || {
        docs::configuration::page(&json(&run(&["schema"]).success()))
    }),
    ("rules.md", || {
        stdout(&run(&["rules", "--format", "markdown"]).success())
    }),
];

/// For the README and the user's pages together, as `wc -w` counts them.
const MAX_WORDS: usize = 18_000;

#[test]
fn the_generated_reference_is_current() {
    for (name, generate) in GENERATED {
        let (path, generated) = (root().join("docs/reference").join(name), generate());
        if env::var_os("SKILLVET_BLESS").is_some_and(|value| value == "1") {
            fs::write(&path, &generated).unwrap();
        }
        assert!(
            read(&path) == generated,
            "docs/reference/{name} is stale: run `SKILLVET_BLESS=1 cargo test --test docs`"
        );
    }
}

#[test]
fn the_manual_stays_short() {
    let docs = root().join("docs");
    let generated = GENERATED.map(|(name, _)| docs.join("reference").join(name));
    let mut counted = pages();
    counted.retain(|page, _| page.starts_with(&docs) || page.ends_with("README.md"));
    counted.retain(|page, _| !page.starts_with(docs.join("contributing")));
    counted.retain(|page, _| !generated.contains(page));
    let words = counted.values().flat_map(|text| text.split_whitespace());
    let words = words.count();
    assert!(words <= MAX_WORDS, "the manual has {words} words");
}

#[test]
fn modules_import_only_those_before_them_in_the_architecture() {
    let top = root();
    let page = fs::read_to_string(top.join("docs/contributing/architecture.md")).unwrap();
    let table = page.split("\n## ").find(|part| part.starts_with("Modules"));
    let rows = table
        .unwrap()
        .lines()
        .filter_map(|row| row.strip_prefix("| `"));
    let order: Vec<_> = rows.filter_map(|row| row.split('`').next()).collect();
    // A group, as in `crate::{a, b}`, has no name here and so fails.
    let path = Regex::new(r"\bcrate::(\w*)").unwrap();
    for folder in fs::read_dir(top.join("src")).unwrap() {
        let folder = folder.unwrap().path();
        if !folder.is_dir() {
            continue;
        }
        let name = folder.file_name().unwrap().to_str().unwrap();
        let place = order.iter().position(|listed| *listed == name);
        let allowed = &order[..=place.unwrap_or_else(|| panic!("`{name}` is not in the table"))];
        let files = WalkDir::new(&folder).into_iter().map(Result::unwrap);
        for file in files.filter(|file| file.path().extension() == Some("rs".as_ref())) {
            let text = fs::read_to_string(file.path()).unwrap();
            let code = text
                .lines()
                .filter(|line| !line.trim_start().starts_with("//"));
            for found in code.flat_map(|line| path.captures_iter(line)) {
                let (file, used) = (file.path().display(), &found[1]);
                assert!(allowed.contains(&used), "{file} imports `{used}`");
            }
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_cycle() {
    // The flow counts by its parts: values hold one another, and so do the models.
    let part = |file: String| match file.starts_with("flow::") {
        true => Vec::from_iter(file.split("::").take(2)).join("::"),
        false => file,
    };
    let mut graph = BTreeMap::<_, BTreeSet<_>>::new();
    for (file, used) in import_graph(&["lang", "flow", "context"]) {
        let file = part(file);
        let others = used.into_iter().map(part).filter(|used| *used != file);
        graph.entry(file.clone()).or_default().extend(others);
    }
    assert!(graph["lang::python"].contains("lang::syntax"));
    assert!(graph["flow::interpreter"].contains("flow::models"));
    // What is left, once files that import none of the rest are taken away, leads into a cycle.
    while let Some(leaf) = (graph.keys())
        .find(|file| graph[*file].iter().all(|used| !graph.contains_key(used)))
        .cloned()
    {
        graph.remove(&leaf);
    }
    let next = |file: &&String| graph[*file].iter().find(|used| graph.contains_key(*used));
    let trail = std::iter::successors(graph.keys().next(), next).take(graph.len() + 1);
    assert_eq!(Vec::from_iter(trail), [""; 0], "these imports go round");
}

/// The files that each file in these folders of `src` names, all as paths of modules.
fn import_graph(folders: &[&str]) -> BTreeMap<String, BTreeSet<String>> {
    let top = root().join("src");
    let entries = folders.iter().flat_map(|name| WalkDir::new(top.join(name)));
    let files = entries.map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| path.extension() == Some("rs".as_ref()));
    let module = |path: &Path| {
        let stem = path.strip_prefix(&top).unwrap().with_extension("");
        let name = stem.to_str().unwrap().replace(['/', '\\'], "::");
        name.trim_end_matches("::mod").to_owned()
    };
    let texts: BTreeMap<_, _> = files.map(|path| (module(&path), read(&path))).collect();
    let imports = |(file, text): (&String, &String)| {
        let resolve = |path: Vec<String>| {
            let mut place: Vec<_> = file.split("::").collect();
            for step in &path {
                match &**step {
                    "crate" => place.clear(),
                    "super" => drop(place.pop()),
                    "self" => {}
                    step => place.push(step),
                }
            }
            let mut longest_first = (1..=place.len()).rev().map(|end| place[..end].join("::"));
            longest_first.find(|module| texts.contains_key(module))
        };
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let used = paths_in(code).into_iter().filter_map(resolve);
        (file.clone(), used.filter(|used| used != file).collect())
    };
    texts.iter().map(imports).collect()
}

/// Every path in `code`, with groups such as `a::{b, c::d}` spread out.
fn paths_in(code: &str) -> Vec<Vec<String>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"//.*|::\{?|\w+|\S").unwrap());
    let (mut paths, mut path, mut groups) = (Vec::new(), Vec::new(), Vec::new());
    let mut goes_on = false;
    for token in TOKEN.find_iter(code).map(|token| token.as_str()) {
        match token {
            "::" => {}
            "::{" => groups.push(path.clone()),
            _ => {
                if !goes_on {
                    let prefix = groups.last().cloned().unwrap_or_default();
                    paths.push(std::mem::replace(&mut path, prefix));
                }
                match token {
                    _ if token.starts_with(char::is_alphabetic) => path.push(token.to_owned()),
                    _ => path.clear(),
                }
                if token == "}" {
                    groups.pop();
                }
            }
        }
        goes_on = token.starts_with("::");
    }
    paths.retain(|path| path.len() > 1);
    paths
}

/// The README and the pages beside it and under `docs`.
fn pages() -> BTreeMap<PathBuf, String> {
    let folders = [
        WalkDir::new(root()).max_depth(1),
        WalkDir::new(root().join("docs")),
    ];
    let paths = (folders.into_iter().flatten()).map(|e| e.unwrap().into_path());
    paths
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .map(|path| (path.canonicalize().unwrap(), read(&path)))
        .collect()
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .canonicalize()
        .unwrap()
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap().replace('\r', "")
}

/// Every link and image that does not lead to another site.
fn links(text: &str) -> Vec<String> {
    let link = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
        _ => None,
    };
    let all = Parser::new(text).filter_map(link).map(String::from);
    all.filter(|link| !link.contains("://")).collect()
}

/// Each heading's anchor, as GitHub spells it.
fn anchors(text: &str) -> Vec<String> {
    let heading = |(event, range): (Event, Range<usize>)| {
        matches!(event, Event::Start(Tag::Heading { .. })).then(|| &text[range])
    };
    let spell = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        let words = words.replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let headings = Parser::new(text).into_offset_iter().filter_map(heading);
    headings.map(spell).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for (page, text) in pages() {
        for link in links(&text) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            let has_anchor = || anchors(&read(&target)).iter().any(|own| own == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read(&root().join("README.md"));
    let listed = links(readme.split_once("## Documentation").unwrap().1);
    let listed: Vec<_> = listed.iter().map(|link| root().join(link)).collect();
    let mut missing = pages();
    missing.retain(|page, _| page.starts_with(root().join("docs")) && !listed.contains(page));
    assert!(missing.is_empty(), "not listed: {:?}", missing.keys());
}

#[test]
fn the_sample_output_is_real() {
    for (page, command) in [
        ("README.md", ["scan", BLOCKED]),
        (
            "docs/guides/policy.md",
            ["permissions", "fixtures/cases/parcel-status"],
        ),
    ] {
        let printed = stdout(&run(&command));
        assert_contains(&read(&root().join(page)), &format!("\n{printed}```"));
    }
}

#[test]
fn the_guides_rule_fires_as_it_says() {
    let guide = read(&root().join("docs/guides/write-a-rule.md"));
    let rule = guide
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("toml")
        .unwrap();
    let house = Tree::empty().with("rule.toml", rule);
    run(&["rules", "test", house.root().to_str().unwrap()]).success();
    let examples: toml::Table = rule.parse().unwrap();
    for (kind, fires) in [("fires", true), ("quiet", false)] {
        let script = examples[kind][0]["sync.sh"].as_str().unwrap();
        let skill = Tree::skill("").with("sync.sh", script);
        let [house, skill] = [&house, &skill].map(|tree| tree.root().to_str().unwrap());
        let report = stdout(&run(&["scan", skill, "--rules", house]));
        let has_fired = report.contains("block[exfiltration/unapproved-upload]");
        assert_eq!(has_fired, fires, "{report}");
    }
}
