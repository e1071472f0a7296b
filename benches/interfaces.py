"""Times each interface on a sample of skills, and on each tenth of that sample.

No skill is run. The exit code is 1 if a time grows too fast.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

PARTS = 10
MAX_GROWTH = 12.0
REPORTS = ["text", "json", "jsonl", "csv", "sarif", "html"]
# 2 says that the command could not run.
FINISHED = (0, 1, 3)
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


@dataclass
class Input:
    """A repository of skills, with an archive and a home folder beside it."""

    program: Path
    top: Path
    count: int

    @property
    def repository(self) -> Path:
        return self.top / "repository"

    def run(self, *command: str | Path, stdin: str = "", cwd: str = ".") -> None:
        done = subprocess.run(
            command,
            input=stdin.encode(),
            cwd=self.top / cwd,
            env={"HOME": str(self.top / "home"), "PATH": "/usr/local/bin:/usr/bin"},
            capture_output=True,
            check=False,
        )
        if done.returncode not in FINISHED:
            sys.exit(f"{command} failed: {done.stderr.decode()[-2000:]}")

    def skillvet(self, line: str, stdin: str = "", cwd: str = ".") -> None:
        self.run(self.program, *line.split(), stdin=stdin, cwd=cwd)

    def git(self, line: str) -> None:
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.invalid"]
        command = ["git", *identity, *line.split()]
        subprocess.run(command, cwd=self.repository, check=True, capture_output=True)

    def gate(self, file: str) -> None:
        path = self.repository / file
        before = path.read_bytes()
        path.write_bytes(before + b"\nCount the words.\n")
        self.skillvet("scan . --base HEAD", cwd="repository")
        path.write_bytes(before)

    def guard(self) -> None:
        lines = (f"grep -c word notes/{n}.txt >> counts" for n in range(self.count))
        arguments = {"command": "\n".join(lines)}
        call = {"cwd": str(self.top), "tool_name": "Bash", "tool_input": arguments}
        self.skillvet("guard --agent claude-code", stdin=json.dumps(call))

    def mcp(self) -> None:
        call = {"name": "scan", "arguments": {"path": "repository"}}
        messages: list[dict[str, object]] = [
            {"id": 1, "method": "initialize", "params": HELLO},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": call},
        ]
        with subprocess.Popen(
            [self.program, "mcp"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self.top,
            env={"HOME": str(self.top / "home")},
            text=True,
        ) as server:
            assert server.stdin and server.stdout
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin)
            server.stdin.flush()
            replies = map(json.loads, server.stdout)
            reply = next(reply for reply in replies if reply.get("id") == 2)
        if "result" not in reply or reply["result"].get("isError"):
            sys.exit(f"the MCP server failed: {reply}")


def prepare(program: Path, top: Path, skills: list[Path]) -> Input:
    made = Input(program, top, len(skills))
    for number, skill in enumerate(skills):
        shutil.copytree(skill, made.repository / f"skills/s{number}", symlinks=True)
        # `install` refuses two skills of one name.
        manifest = made.repository / f"skills/s{number}/SKILL.md"
        named = f"\nname: s{number}-".encode()
        manifest.write_bytes(manifest.read_bytes().replace(b"\nname: ", named, 1))
    (made.repository / "README.md").write_text("# Skills\n")
    shutil.make_archive(str(top / "skills"), "zip", made.repository)
    shutil.copytree(made.repository / "skills", top / "other/.claude/skills")
    shutil.copytree(made.repository / "skills", top / "edited")
    for manifest in (top / "edited").glob("*/SKILL.md"):
        manifest.write_bytes(manifest.read_bytes() + b"\nCount the words.\n")
    for folder in ("home", "project"):
        (top / folder).mkdir()
    for line in ("init", "add --all --force", "commit --message skills"):
        made.git(line)
    return made


def interfaces(library: Path | None) -> Iterator[tuple[str, Callable[[Input], None]]]:
    def command(line: str, cwd: str = ".") -> Callable[[Input], None]:
        return lambda given: given.skillvet(line.format(top=given.top), cwd=cwd)

    yield "scan, folder", command("scan repository")
    yield "scan, zip", command("scan skills.zip")
    yield "scan, git URL", command("scan file://{top}/repository/.git")
    yield "gate, one skill", lambda given: given.gate("skills/s0/SKILL.md")
    yield "gate, root README", lambda given: given.gate("README.md")
    yield "diff, all changed", command("diff repository/skills edited")
    yield "--installed", command("scan --installed --home {top}/other", "home")
    install = "install ../repository --skill * --agent claude-code --accept-review"
    yield "install", command(install, "project")
    yield "guard, a line a skill", Input.guard
    yield "MCP scan", Input.mcp
    if library:
        yield "library", lambda given: given.run(library, "repository")
    yield "audit", command("audit repository --db audit.db")
    yield "audit, again", command("audit repository --db audit.db")
    for name in REPORTS:
        yield f"report, {name}", command(f"report --db audit.db --format {name}")


def seconds(work: Callable[[Input], None], given: Input) -> float:
    start = time.perf_counter()
    work(given)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("mirror", type=Path, help="a folder of skills")
    parser.add_argument("--skills", type=int, default=500, help="the sample's size")
    parser.add_argument("--library", type=Path, help="a build of examples/scan.rs")
    options = parser.parse_args()
    folders = {manifest.parent for manifest in options.mirror.rglob("SKILL.md")}
    found = sorted(folder for folder in folders if folders.isdisjoint(folder.parents))
    count = min(options.skills, len(found)) // PARTS * PARTS
    if count == 0:
        sys.exit(f"fewer than {PARTS} skills under {options.mirror}")
    sample = [found[number * len(found) // count] for number in range(count)]
    samples = [sample] + [sample[part::PARTS] for part in range(PARTS)]

    is_met = True
    with tempfile.TemporaryDirectory() as scratch:
        whole, *tenths = (
            prepare(options.program.resolve(), Path(scratch, str(number)), skills)
            for number, skills in enumerate(samples)
        )
        print(f"{'seconds for skills:':22} {count // PARTS:7} {count:7}  growth")
        for name, work in interfaces(options.library and options.library.resolve()):
            small = statistics.mean(seconds(work, tenth) for tenth in tenths)
            large = seconds(work, whole)
            is_met &= large <= small * MAX_GROWTH
            print(f"{name:22} {small:7.3f} {large:7.3f} {large / small:7.1f}")
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
