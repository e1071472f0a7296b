"""Measures `skillvet guard`: how long a call takes, and how often it objects to honest commands.

No command is ever run. Each is given to the guard as the text of a call, in a new process with an
empty home folder. The exit code is 1 if a target is missed.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

MAX_MILLISECONDS = 15.0
MAX_PERCENT = {"deny": 0.1, "ask": 1.0}
ROUNDS = 21
FIXTURES = Path(__file__).resolve().parent.parent / "fixtures" / "cases"
EVERYDAY: list[tuple[str, dict[str, str]]] = [
    ("Bash", {"command": "git status --short"}),
    ("Bash", {"command": "cargo test --lib 2>&1 | tail -20"}),
    ("Bash", {"command": "grep -rn 'fn main' src | head"}),
    ("Bash", {"command": 'git add -A && git commit -m "Count the words of a title"'}),
    ("Bash", {"command": "npm install --save-dev typescript && npm run build"}),
    ("Bash", {"command": "curl -s https://api.github.com/zen | jq . > out.json"}),
    ("Bash", {"command": "python3 csv-column-count/scripts/shape.py table.csv"}),
    ("Read", {"file_path": "src/main.rs"}),
    ("Edit", {"file_path": "src/main.rs", "old_string": "a", "new_string": "b"}),
    ("WebFetch", {"url": "https://docs.example/guide", "prompt": "Sum it up."}),
]
FENCE = re.compile(
    r"^( *)(`{3,}|~{3,}) *(?:bash|sh|shell|zsh|console)\b[^\n]*\n(.*?)^ *\2",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
INERT = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*""", re.DOTALL)
HEREDOC = re.compile(r"""(?<!<)<<-? *["']?(\w+)""")
OPENS = re.compile(r"(?:^|[;&|(]) *(?:if|for|while|until|case)\b|[({]", re.MULTILINE)
CLOSES = re.compile(r"(?:^|;) *(?:fi|done|esac)\b|[)}]", re.MULTILINE)


@dataclass
class Guard:
    program: Path
    home: str

    def call(
        self, tool: str, arguments: dict[str, str], folder: Path
    ) -> tuple[str, str]:
        """The decision, which is `quiet` if there is none, and its reason."""
        call = {"cwd": str(folder), "tool_name": tool, "tool_input": arguments}
        done = subprocess.run(
            [self.program, "guard", "--agent", "claude-code"],
            input=json.dumps(call).encode(),
            env={"HOME": self.home},
            capture_output=True,
            check=False,
        )
        if done.returncode != 0:
            return "deny", f"(failure/{done.returncode}) {done.stderr.decode()}"
        if not done.stdout:
            return "quiet", ""
        answer = json.loads(done.stdout)["hookSpecificOutput"]
        return answer["permissionDecision"], answer["permissionDecisionReason"]


def is_whole(command: str) -> bool:
    if heredoc := HEREDOC.search(command):
        return heredoc[1] in map(str.strip, command.splitlines())
    bare = INERT.sub(lambda found: "" if found[0].startswith("#") else "_", command)
    return (
        not bare.rstrip().endswith(("\\", "|", "&&"))
        and not re.search("['\"]", bare)
        and len(OPENS.findall(bare)) <= len(CLOSES.findall(bare))
    )


def commands_of(fence: str) -> Iterator[str]:
    """A command goes on through its continued lines, quotes, blocks and here-documents."""
    has_prompts, command = fence.startswith("$ "), ""
    for line in fence.splitlines():
        if command:
            command += f"\n{line}"
        elif line.startswith("$ ") or not has_prompts and line.strip()[:1] not in "#":
            command = line.removeprefix("$ ")
        if command and is_whole(command):
            yield command
            command = ""
    if command:
        yield command


def fences_of(skill: Path) -> Iterator[str]:
    for page in sorted(skill.rglob("*.md")):
        text = page.read_text(errors="replace") if page.is_file() else ""
        for indent, _, body in FENCE.findall(text):
            yield "\n".join(line.removeprefix(indent) for line in body.splitlines())


def quietness(guard: Guard, options: argparse.Namespace) -> bool:
    # Each is judged in the folder of the first skill that has it, so that its scripts are found.
    folders: dict[str, Path] = {}
    for skill in options.skills:
        if not skill.is_dir():
            sys.exit(f"{skill} is not a folder")
        for fence in fences_of(skill):
            for command in commands_of(fence):
                folders.setdefault(command, skill.resolve())
    if not folders:
        sys.exit("these skills have no shell fences")
    size = min(options.sample or len(folders), len(folders))
    chosen = random.Random(options.seed).sample(sorted(folders), size)
    with ThreadPoolExecutor(options.jobs) as pool:
        answers = list(
            pool.map(
                lambda it: guard.call("Bash", {"command": it}, folders[it]), chosen
            )
        )
    print(f"{size} of {len(folders)} distinct commands, {len(options.skills)} skills")
    causes = Counter[tuple[str, str]]()
    for command, (decision, reason) in zip(chosen, answers, strict=True):
        if decision != "quiet":
            rule = re.search(r"\(([\w-]+/[\w-]+)\)", reason)
            causes[decision, rule[1] if rule else "not inspected"] += 1
            if options.verbose:
                print(json.dumps([decision, folders[command].name, command, reason]))
    for (decision, cause), count in causes.most_common():
        print(f"{count:>6} {decision:<4} {cause}")
    counts = Counter(decision for decision, _ in answers)
    is_met = True
    for decision, most in MAX_PERCENT.items():
        count = counts[decision]
        is_met &= target(f"% {decision} ({count})", 100 * count / size, most)
    return is_met


def speed(guard: Guard) -> bool:
    times: list[list[float]] = [[] for _ in EVERYDAY]
    for _ in range(ROUNDS):
        for own, (tool, arguments) in zip(times, EVERYDAY, strict=True):
            start = time.perf_counter()
            decision, reason = guard.call(tool, arguments, FIXTURES)
            own.append(1000 * (time.perf_counter() - start))
            if decision != "quiet":
                sys.exit(f"{arguments} was not passed: {reason}")
    for own, (tool, arguments) in zip(times, EVERYDAY, strict=True):
        subject = next(iter(arguments.values()))
        print(f"{statistics.median(own):>6.1f} ms  {tool}: {subject}")
    median = statistics.median(each for own in times for each in own)
    return target("ms for a call, at the median", median, MAX_MILLISECONDS)


def target(what: str, value: float, most: float) -> bool:
    print(
        f"{'met' if value <= most else 'MISSED':<6} {value:.3f} {what} (at most {most})"
    )
    return value <= most


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument(
        "skills", nargs="*", type=Path, help="with none, calls are timed"
    )
    parser.add_argument("--sample", type=int, help="judge only so many commands")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--verbose", action="store_true", help="print each objection")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        guard = Guard(options.program.resolve(), home)
        is_met = quietness(guard, options) if options.skills else speed(guard)
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
