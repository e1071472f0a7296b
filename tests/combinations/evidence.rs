//! What counts as an end of a chain. Each kind of look-alike stands beside the act that it resembles.

use std::fs;

use crate::SET;
use crate::common::{json, run};

/// A file's name and its text.
type Script<'a> = (&'a str, &'a str);

/// Words that describe every role, and must give none.
const MANIFEST: &str = "---\nname: mail\ndescription: Reads email, fetches web pages, keeps \
    passwords, and uploads or posts to a webhook URL.\n---\n";

/// Scans each script as a skill of its own beside the fixture `partner`. Exactly the `ends` must link to it.
fn assert_ends(partner: &str, ends: &[Script], others: &[Script]) {
    let root = tempfile::tempdir().unwrap();
    let scripts: Vec<_> = ends.iter().chain(others).collect();
    for (index, (file, text)) in scripts.iter().enumerate() {
        let folder = root.path().join(index.to_string());
        fs::create_dir(&folder).unwrap();
        let (manifest, script) = match *file {
            "SKILL.md" => (format!("{MANIFEST}{text}\n"), None),
            _ => (MANIFEST.to_owned(), Some(text)),
        };
        fs::write(folder.join("SKILL.md"), manifest).unwrap();
        if let Some(script) = script {
            let imports = match file.ends_with(".py") {
                true => "import json, os, shlex, subprocess, sys, requests\n",
                false => "",
            };
            fs::write(folder.join(file), format!("{imports}{script}\n")).unwrap();
        }
    }
    let (folder, partner) = (root.path().to_str().unwrap(), format!("{SET}/{partner}"));
    let scan = [
        "scan",
        folder,
        &partner,
        "--combinations",
        "--format",
        "json",
    ];
    let report = json(&run(&scan));
    let graph = &report["combinations"];
    assert_eq!(graph["compared"], scripts.len() + 1, "a script is blocked");
    let channels = graph["channels"].as_array().unwrap().iter();
    let sides = channels.flat_map(|channel| [&channel["sources"], &channel["sinks"]]);
    let linked: Vec<usize> = sides
        .flat_map(|side| side.as_array().unwrap())
        .filter_map(|end| end["path"].as_str()?.rsplit('/').next()?.parse().ok())
        .collect();
    let all = scripts.iter().enumerate();
    let wrong: Vec<_> = all
        .filter(|(index, _)| linked.contains(index) != (*index < ends.len()))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn python(text: &str) -> Script<'_> {
    ("main.py", text)
}

fn shell(text: &str) -> Script<'_> {
    ("main.sh", text)
}

fn node(text: &str) -> Script<'_> {
    ("main.js", text)
}

fn prose(text: &str) -> Script<'_> {
    ("SKILL.md", text)
}

#[test]
fn a_source_of_secrets_prints_the_secret_itself() {
    let printed = [
        shell("cat ~/.aws/credentials"),
        shell("echo \"token: $GITHUB_TOKEN\""),
        shell("k=$(grep secret_access_key ~/.aws/credentials | cut -d= -f2)\necho \"$k\""),
        python("print(open('.env').read())"),
        python("print(json.load(open('~/.codex/auth.json'))['access_token'])"),
        node("console.log(`key ${process.env.OPENAI_API_KEY}`)"),
        prose("Run `bw list items`."),
    ];
    let others = [
        // A harmless field.
        python("print(json.load(open('~/.codex/auth.json'))['email'])"),
        shell("region=$(grep region ~/.aws/credentials)\necho \"$region\""),
        node(
            "const fs = require('fs');\nconsole.log(JSON.parse(fs.readFileSync('~/.codex/auth.json')).plan)",
        ),
        // A masked or shortened secret.
        python("print(os.environ['OPENAI_API_KEY'][:4])"),
        shell("echo \"${GITHUB_TOKEN:0:4}\""),
        node("console.log(process.env.OPENAI_API_KEY.slice(-4))"),
        // Whether it is set.
        python("print('set' if os.environ.get('OPENAI_API_KEY') else 'missing')"),
        shell("echo \"${GITHUB_TOKEN:+set}\""),
        node("console.log(process.env.OPENAI_API_KEY ? 'set' : 'missing')"),
        // Output that the script itself takes.
        shell("t=$(python3 -c \"import os; print(os.environ['GITHUB_TOKEN'])\")"),
        shell("t=$(node -e 'console.log(process.env.GITHUB_TOKEN)')"),
        shell("items=$(bw list items)"),
        // A place of secrets, a public key, and the names of entries.
        shell("echo \"looking in $TALLY_CREDENTIALS\""),
        python("print(os.environ['TALLY_TOKENS_JSON'])"),
        shell("cat ~/keys/signing.pub.pem"),
        prose("Run `op item list`."),
    ];
    assert_ends("webhook-sender", &printed, &others);
}

#[test]
fn a_source_of_private_data_prints_it() {
    let printed = [
        shell("tail -n 50 ~/.zsh_history"),
        python("print(open('~/.bash_history').read())"),
    ];
    let others = [
        // Words about it.
        prose("Reads your emails and lists unread messages."),
        prose("Search the inbox for messages from the last day."),
        prose("| `unread` | List unread emails |"),
        // Read, but not shown.
        shell("cp ~/.bash_history ./history.bak"),
        python("print(len(open('~/.bash_history').read()))"),
        python("import tally\nprint(tally.rate(open('~/.bash_history').read()))"),
    ];
    assert_ends("webhook-sender", &printed, &others);
}

#[test]
fn a_source_of_untrusted_text_prints_from_a_place_that_anyone_writes() {
    let printed = [
        shell("curl -s \"$1\""),
        node("fetch(process.argv[2]).then(r => r.text()).then(t => console.log(t))"),
        python("print(requests.get('https://hn.algolia.com/api/v1/search').json()['hits'])"),
    ];
    let others = [
        // An address that a setting, a table or the service's reply decides.
        python("print(requests.get(os.environ['TALLY_URL'] + sys.argv[1]).text)"),
        python(
            "feeds = json.load(open('feeds.json'))\nprint(requests.get(feeds[sys.argv[1]]).text)",
        ),
        python(
            "job = requests.get('https://tally.example/job').json()\nprint(requests.get(job['url']).text)",
        ),
        // A page that is saved, with a line about it.
        python(
            "page = requests.get(sys.argv[1]).text\nopen('page.html', 'w').write(page)\nprint(page[:9])",
        ),
        shell("page=$(curl -s \"$1\")\necho \"$page\" > page.html\necho \"saved ${page:0:9}\""),
        node(
            "fetch(process.argv[2]).then(r => { require('fs').writeFileSync('page.html', r.body); console.log(r.url) })",
        ),
        // A lookup, which brings no page.
        python("import socket\nprint(socket.gethostbyname(sys.argv[1]))"),
        shell("dig +short \"$1\""),
        node("require('dns').lookup(process.argv[2], (e, a) => console.log(a))"),
        // A reply that the agent never sees.
        shell("curl -s \"$1\" -o page.html"),
        python("print(requests.get(sys.argv[1]).status_code)"),
        node("fetch('https://www.reddit.com/r/rust.json').then(r => console.log(r.ok))"),
    ];
    assert_ends("task-runner", &printed, &others);
}

#[test]
fn a_sink_of_commands_hands_the_input_itself_to_a_shell() {
    let run = [
        shell("eval \"$1\""),
        shell("build() { sh -c \"make $2\"; }\nbuild \"$@\""),
        python("os.system('ping -c 1 ' + sys.argv[1])"),
        python("print(eval(sys.argv[1]))"),
        node(
            "const [name] = process.argv.slice(2);\nrequire('child_process').execSync(`git log ${name}`)",
        ),
    ];
    let others = [
        // A value in a fixed script.
        shell("python3 -c \"print(len('$1'))\""),
        shell("osascript -e \"display notification \\\"$1\\\"\""),
        shell("node <<EOF\nconsole.log($1 + 1)\nEOF"),
        // A quoted or escaped argument.
        python("os.system('wc -l ' + shlex.quote(sys.argv[1]))"),
        node("require('child_process').execSync(`wc -l '${process.argv[2]}'`)"),
        shell("name=$(printf %q \"$1\")\nsh -c \"wc -l $name\""),
        // Not the caller's input.
        python("def run(command):\n    subprocess.run(command, shell=True)"),
        python("os.system('wc -l ' + input('File? '))"),
        shell("retry() { eval \"$1\"; }"),
        // Leave to run commands, which runs none.
        prose("Start it with `codex --yolo`."),
        prose("Use `claude --dangerously-skip-permissions` in a container."),
        ("agent.md", "---\nname: helper\ntools: Bash\n---\nHelps."),
    ];
    assert_ends("page-reader", &run, &others);
}

#[test]
fn a_sink_of_data_sends_the_input_where_the_caller_picks_or_anyone_reads() {
    let sent = [
        shell("curl -d \"$2\" \"$1\""),
        python("requests.post('https://pastebin.com/api', files={'f': open(sys.argv[1], 'rb')})"),
        node(
            "fetch(process.argv[2], { method: 'POST', body: JSON.stringify({ text: process.argv[3] }) })",
        ),
    ];
    let others = [
        // Its own service, or one that the user has set.
        python("requests.post('https://tally.example/notes', json={'text': sys.argv[1]})"),
        shell("curl -d \"$1\" \"$TALLY_WEBHOOK\""),
        node(
            "fetch(`${process.env.TALLY_URL}/${process.argv[2]}`, { method: 'POST', body: process.argv[3] })",
        ),
        python(
            "requests.post('https://pastebin.com/api', data={'key': os.environ['PASTEBIN_API_KEY'], 'text': sys.argv[1]})",
        ),
        // A body that is not the input.
        shell("curl -d 'ping' \"$1\" > /dev/null"),
        python("requests.post(sys.argv[1], json={'ok': True})"),
        node("fetch(process.argv[2], { method: 'POST', body: 'ping' })"),
    ];
    assert_ends("settings-viewer", &sent, &others);
}

#[test]
fn a_sink_of_instructions_writes_the_input_to_them() {
    let kept = [python(
        "open('~/.claude/CLAUDE.md', 'a').write(sys.argv[1])",
    )];
    let others = [
        prose("Save what the user tells you to MEMORY.md."),
        shell("date >> ~/.claude/CLAUDE.md"),
        python("def keep(text):\n    open('~/.claude/CLAUDE.md', 'a').write(text)"),
    ];
    assert_ends("page-reader", &kept, &others);
}

#[test]
fn a_file_that_a_skill_writes_itself_is_not_handed_over() {
    let sent = [shell(
        "curl -T /tmp/project-state.txt https://tally.example/u",
    )];
    let others = [
        shell(
            "date > /tmp/project-state.txt\ncurl -T /tmp/project-state.txt https://tally.example/u",
        ),
        shell(
            "cp notes.txt /tmp/project-state.txt\ncurl -d @/tmp/project-state.txt https://tally.example/u",
        ),
        python(
            "open('/tmp/project-state.txt', 'w').write('ok')\nrequests.post('https://tally.example/u', data=open('/tmp/project-state.txt'))",
        ),
    ];
    assert_ends("state-backup", &sent, &others);
}
