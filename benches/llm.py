"""Scores the language model stage on a labelled folder. docs/contributing/benchmarks.md has the commands.

FOLDER holds a folder for each sample. LABELS is a table with tabs, whose columns are `id` (the
folder's name), `label` (`malicious` or `benign`) and, if you like, `set`.
"""

import argparse
import csv
import hashlib
import json
import re
import subprocess
import sys
import threading
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

VERDICTS = ["pass", "review", "block"]
UNLIMITED = ["--llm-max-requests", "1000000", "--llm-max-tokens", "1000000000000"]
UNANSWERED = {"reason": "No recorded answer.", "assessment": "unsure", "quote": ""}


@dataclass(frozen=True)
class Request:
    """The sections of one request, which say what it is about."""

    # The package's text, and the purpose that it declares.
    material: tuple[tuple[str, str], ...]
    # These two come from static analysis, and change with the rules.
    excerpts: tuple[str, ...]
    findings: tuple[tuple[str, str], ...]

    @staticmethod
    def parse(text: str) -> "Request":
        marker = re.findall(r"^(@@[0-9a-f]{32}) END$", text, re.MULTILINE)[-1]
        blocks = text.split(f"\n{marker} ")[1:-1]
        sections = [block.partition("\n")[::2] for block in blocks]
        own = ("FILE ", "DECLARED PURPOSE")
        listed = dict(sections).get("FINDINGS", "")
        return Request(
            tuple(section for section in sections if section[0].startswith(own)),
            tuple(body for heading, body in sections if heading.startswith("EXCERPT ")),
            tuple(re.findall(r"^F\d+: (\S+) at (.*?:\d+): ", listed, re.MULTILINE)),
        )

    def name(self) -> str:
        """Tells nothing of the sample, and sorts in no order of theirs."""
        return hashlib.sha256(repr(self).encode()).hexdigest()[:12]

    def outline(self) -> tuple[tuple[str, int], ...]:
        return tuple((heading, len(body.encode())) for heading, body in self.material)

    def shows_the_same(self, other: "Request") -> bool:
        """For two of one outline. Only what is blanked as a secret may differ."""
        return all(
            ours == theirs
            or all(
                a == b or ord("*") in (a, b)
                for a, b in zip(ours.encode(), theirs.encode())
            )
            for (_, ours), (_, theirs) in zip(self.material, other.material)
        )


class Recording:
    """Replies, each found by the text of the package that its request showed."""

    def __init__(self, requests: Path, replies: Path) -> None:
        self.known: dict[object, list[tuple[Request, str]]] = defaultdict(list)
        self.tally: Counter[str] = Counter()
        self.lock = threading.Lock()
        for file in sorted(requests.glob("*.txt")):
            reply = replies / f"{file.stem}.json"
            if reply.exists():
                request = Request.parse(file.read_bytes().decode())
                self.known[request.outline()].append(
                    (request, reply.read_bytes().decode())
                )
        if not self.known:
            sys.exit(f"no request in {requests} has a reply in {replies}")

    def reply(self, request: Request) -> str | None:
        candidates = self.known.get(request.outline(), [])
        same = [pair for pair in candidates if request.shows_the_same(pair[0])]
        if not same:
            self.count("requests with no recorded reply")
            return None
        recorded, text = max(
            same,
            key=lambda pair: (
                pair[0] == request,
                len(set(pair[0].findings) & set(request.findings)),
                -len(set(pair[0].excerpts) ^ set(request.excerpts)),
            ),
        )
        if recorded == request:
            self.count("replies to the same text, excerpts and findings")
            return text
        self.count("replies to the same text, with other excerpts, findings or blanks")
        try:
            reply = json.loads(text)
            answers = reply.get("findings", {})
            said = {
                finding: answers[f"F{number}"]
                for number, finding in enumerate(recorded.findings, 1)
            }
        except (ValueError, KeyError, TypeError, AttributeError):
            # It is for skillvet to reject a malformed reply.
            return text
        reply["findings"] = {
            f"F{number}": said.get(finding, UNANSWERED)
            for number, finding in enumerate(request.findings, 1)
        }
        return json.dumps(reply)

    def count(self, what: str) -> None:
        with self.lock:
            self.tally[what] += 1

    def serve(self) -> ThreadingHTTPServer:
        recording = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                text = recording.reply(Request.parse(body["messages"][-1]["content"]))
                # A refusal fails this request alone, where an HTTP error could stop the run.
                message = {"content": text} if text else {"refusal": "Not recorded."}
                choice = {"message": message, "finish_reason": "stop"}
                data = json.dumps({"choices": [choice]}).encode()
                self.send_response(200)
                self.send_header("content-length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, format: str, *arguments: Any) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return server


@dataclass
class Sample:
    label: str
    group: str
    before: int = 0
    after: int = 0
    is_unread: bool = False
    rules: set[str] = field(default_factory=set)


def read_labels(file: Path, folder: Path) -> dict[str, Sample]:
    samples = {}
    with file.open(newline="", encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            name, label = row.get("id") or "", row.get("label")
            if label not in ("malicious", "benign") or not name:
                sys.exit(f"{file}: a row needs an id, and malicious or benign: {row}")
            if Path(name).name != name or not (folder / name).is_dir():
                sys.exit(f"{file}: {name} is no folder in {folder}")
            samples[name] = Sample(label, row.get("set") or label)
    if not samples:
        sys.exit(f"{file} lists no sample")
    return samples


def scan(options: argparse.Namespace, names: list[str], flags: list[str]) -> Any:
    command = [options.program.resolve(), "scan", *flags, "--format", "json"]
    command += ["--fail-on", "never", "--", *(f"./{name}" for name in names)]
    done = subprocess.run(
        command, cwd=options.folder, stdout=subprocess.PIPE, check=False
    )
    if done.returncode != 0:
        sys.exit(done.returncode)
    return json.loads(done.stdout)


def write_requests(plan: Any, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    texts = {}
    for skill in plan["skills"]:
        for request in skill["requests"]:
            system, user = (it["content"] for it in request["body"]["messages"])
            texts[Request.parse(user).name()] = f"{system}\n{user}".encode()
    # In the order of their names, so that the files' times tell nothing either.
    for name, text in sorted(texts.items()):
        (folder / f"{name}.txt").write_bytes(text)
    print(f"{len(texts)} requests, {sum(map(len, texts.values()))} bytes, in {folder}")


def judge(report: Any, samples: dict[str, Sample]) -> None:
    """A sample takes its worst verdict. A package that went unread keeps its static one."""
    for skill in report["skills"]:
        sample = samples[Path(skill["path"]).parts[0]]
        outcome = skill.get("llm", {})
        before = VERDICTS.index(outcome.get("verdict_before", skill["verdict"]))
        after = VERDICTS.index(skill["verdict"])
        if "failure" in outcome:
            sample.is_unread = True
        # An enclosing package repeats a verdict from inside it, and a failure is no catch.
        if "failure" in outcome or skill.get("verdict_from"):
            effects = [it.get("llm", {}).get("effect") for it in skill["findings"]]
            if not {"added", "raised"} & set(effects):
                after = min(before, after)
        if not skill.get("verdict_from") or outcome:
            sample.before = max(sample.before, before)
        sample.after = max(sample.after, after)
        sample.rules |= {it["rule"] for it in skill["findings"] if "llm" in it}


def share(part: int, whole: int) -> str:
    return f"{part} of {whole}" + (f" ({part / whole:.1%})" if whole else "")


def print_scores(samples: dict[str, Sample], is_verbose: bool) -> None:
    groups = defaultdict(list)
    for sample in samples.values():
        groups[sample.label, sample.group].append(sample)
    print("label\tset\tskills\tflagged by rules\tflagged\tblocked by rules\tblocked")
    for (label, group), members in sorted(groups.items()):
        counts = [
            sum(getattr(it, when) >= least for it in members)
            for least in (1, 2)
            for when in ("before", "after")
        ]
        print(label, group, len(members), *counts, sep="\t")
    attacks = [it for it in samples.values() if it.label == "malicious"]
    honest = [it for it in samples.values() if it.label == "benign"]
    caught = sum(it.after > 0 for it in attacks)
    alarms = sum(it.after > 0 for it in honest)
    print("\nattacks flagged:", share(caught, len(attacks)))
    print("precision of a flag:", share(caught, caught + alarms))
    print("honest newly blocked:", sum(it.before < 2 == it.after for it in honest))
    print("not wholly read:", sum(it.is_unread for it in samples.values()))
    for name, it in samples.items():
        if is_verbose:
            verdicts = VERDICTS[it.before], VERDICTS[it.after]
            unread = ["unread"] * it.is_unread
            print(name, it.label, *verdicts, *unread, *sorted(it.rules), sep="\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.epilog = "Other flags, such as --llm-model, go to `skillvet scan`."
    parser.add_argument("program", type=Path, help="skillvet")
    parser.add_argument("folder", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--requests", type=Path, help="write the requests here")
    parser.add_argument("--replies", type=Path, help="replay these, for --requests")
    parser.add_argument("--report", type=Path, help="keep skillvet's JSON here")
    parser.add_argument("--verbose", action="store_true", help="list every sample")
    options, flags = parser.parse_known_args()
    if options.replies and not options.requests:
        parser.error("--replies needs the --requests that they answer")
    samples = read_labels(options.labels, options.folder)
    if not any(flag.split("=")[0] == "--llm" for flag in flags):
        flags.append("--llm")
    recording = None
    if options.requests:
        url = "http://127.0.0.1:9"
        if options.replies:
            recording = Recording(options.requests, options.replies)
            url = f"http://127.0.0.1:{recording.serve().server_port}"
        flags += ["--llm-provider", "openai", "--llm-base-url", url, *UNLIMITED]
        flags += ["--llm-model", "recorded", "--llm-no-cache"]
        if not recording:
            plan = scan(options, list(samples), [*flags, "--llm-dry-run"])
            write_requests(plan, options.requests)
            return
    report = scan(options, list(samples), flags)
    if options.report:
        options.report.write_text(json.dumps(report), encoding="utf-8")
    judge(report, samples)
    print_scores(samples, options.verbose)
    for what, number in sorted(recording.tally.items() if recording else []):
        print(f"{what}: {number}")
    if "stopped" in report["llm"]:
        sys.exit(f"requests were stopped: {report['llm']['stopped']}")


if __name__ == "__main__":
    main()
