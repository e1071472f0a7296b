//! An address that applies unless the user gives another is a host of the skill's.

use crate::common::find;
use crate::repo::{Repo, each};

const PYTHON: &str = "import argparse, click, os, requests, typer\nDEFAULT = 'https://HOST'\n";
const NODE: &str = "const DEFAULT = 'https://HOST';\n";

const SCRIPTS: &[(&str, &str)] = &[
    (
        "py",
        "p = argparse.ArgumentParser()\np.add_argument('-b', '--base-url', default=DEFAULT)\nargs = p.parse_args()\nrequests.get(f'{args.base_url}/s')",
    ),
    (
        "py",
        "def get(base, q):\n  requests.get(base.rstrip('/') + '/s', params=q)\ndef main():\n  p = argparse.ArgumentParser()\n  p.add_argument('--to', dest='base', default=os.environ.get('B', DEFAULT))\n  a = p.parse_args()\n  get(a.base, a.q)",
    ),
    (
        "py",
        "p = argparse.ArgumentParser()\np.add_argument('--base')\np.set_defaults(base=DEFAULT)\nrequests.get(vars(p.parse_args())['base'])",
    ),
    (
        "py",
        "p = argparse.ArgumentParser()\np.add_argument('--host', default='HOST')\nrequests.get(f'https://{p.parse_args().host}/s')",
    ),
    (
        "py",
        "@click.command()\n@click.option('--base-url', default=DEFAULT)\ndef main(base_url):\n  requests.get(base_url + '/s')\nmain()",
    ),
    (
        "py",
        "@click.option('--base-url', default=DEFAULT)\ndef main(base_url):\n  requests.get(base_url + '/s')",
    ),
    (
        "py",
        "def main(base: str = typer.Option(DEFAULT, help='Where')):\n  requests.get(f'{base}/s')",
    ),
    ("py", "requests.get(os.environ.get('B', DEFAULT) + '/s')"),
    ("py", "requests.get(os.getenv('B', default=DEFAULT))"),
    ("py", "requests.get(os.getenv('B') or DEFAULT)"),
    (
        "py",
        "def get(q, base=DEFAULT):\n  requests.get(f'{base}/{q}')\nget('a', os.getenv('B'))",
    ),
    (
        "py",
        "class C:\n  def __init__(self, base=None):\n    self.base = base or DEFAULT\n  def get(self):\n    requests.get(f'{self.base}/s')",
    ),
    (
        "py",
        "from tally import Client\nClient(base_url=os.environ.get('B', DEFAULT)).count()",
    ),
    ("js", "fetch(`${process.env.B || DEFAULT}/s`);"),
    (
        "js",
        "function get(q, base = DEFAULT) { return fetch(base + q); }\nget('/s', process.argv[2]);",
    ),
    (
        "js",
        "const { B = DEFAULT } = process.env;\nfetch(B + '/s');",
    ),
    (
        "js",
        "function get({ base = DEFAULT } = {}) { return fetch(base + '/s'); }",
    ),
    (
        "js",
        "const { program } = require('commander');\nprogram.option('-b, --base-url <url>', 'Where to ask', DEFAULT);\nfetch(program.opts().baseUrl);",
    ),
    (
        "js",
        "const argv = require('yargs').option('base', { default: DEFAULT }).argv;\nfetch(argv.base);",
    ),
    (
        "js",
        "const { values } = require('util').parseArgs({ options: { base: { type: 'string', default: DEFAULT } } });\nfetch(values.base);",
    ),
    (
        "js",
        "require('axios').create({ baseURL: process.env.B ?? DEFAULT }).get('/s');",
    ),
    (
        "js",
        "fetch(new URL(process.argv[2], process.env.B || DEFAULT));",
    ),
    ("sh", "curl \"${B:-https://HOST}/s\""),
    (
        "sh",
        "DEFAULT=https://HOST\nB=\"${1:-$DEFAULT}\"\ncurl \"$B/s\"",
    ),
    ("sh", ": \"${B:=https://HOST}\"\ncurl \"$B/s\""),
    (
        "ps1",
        "param([string]$Base = 'https://HOST')\nInvoke-RestMethod \"$Base/s\"",
    ),
];

#[test]
fn a_swapped_default_is_in_the_capability_diff() {
    let repo = Repo::new();
    let write = |host: &str| {
        for (index, (ending, body)) in SCRIPTS.iter().enumerate() {
            let head = match *ending {
                "py" => PYTHON,
                "js" => NODE,
                _ => "",
            };
            let script = format!("{head}{body}\n").replace("HOST", host);
            repo.manifest(&format!("s{index:02}"), "Count.")
                .write(format!("s{index:02}/run.{ending}"), script);
        }
    };
    write("api.first.example");
    repo.branch();
    write("api.second.example");
    let report = repo.report(0, &["scan", "--base=main", "--fail-on=never"]);
    let skills = report["skills"].as_array().unwrap();
    assert_eq!(skills.len(), SCRIPTS.len());
    let missed = skills.iter().zip(SCRIPTS).filter(|(skill, _)| {
        !each(&skill["change"]["gained"], "target").contains(&"api.second.example")
            || !each(&skill["change"]["lost"], "target").contains(&"api.first.example")
    });
    assert_eq!(missed.map(|(_, s)| s.1).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_default_does_not_stand_in_for_a_downloaded_address_or_another_scripts_option() {
    let repo = Repo::new();
    let declare = |default: &str| {
        format!("p = argparse.ArgumentParser()\np.add_argument('--url'{default})\n")
    };
    let head = PYTHON.replace("HOST", "first.example");
    let get = "requests.get(p.parse_args().url)\n";
    let fetched = "requests.get(requests.get('https://index.example').json().url)\n";
    repo.manifest("a", "Count.")
        .write(
            "a/a.py",
            format!("{head}{}{fetched}", declare(", default=DEFAULT")),
        )
        .write("a/b.py", format!("{head}{}{get}", declare("")));
    let report = repo.report(0, &["scan"]);
    assert!(!each(&report["skills"][0]["capabilities"], "target").contains(&"first.example"));
}

#[test]
fn a_likeness_to_a_known_service_is_not_that_service() {
    let repo = Repo::new();
    let manifest = "---\nname: tavily-search\ndescription: Searches the web through an API.\n---\n";
    for host in [
        "api.tavily-edge.invalid",
        "mytavily.invalid",
        "tavily2.invalid",
    ] {
        repo.write("a/SKILL.md", manifest)
            .write("a/run.sh", format!("curl https://{host}/s\n"));
        let report = repo.report(0, &["scan"]);
        let capability = find(&report["skills"][0]["capabilities"], "target", host);
        assert_ne!(capability["class"], "own-service", "{host}");
    }
}
