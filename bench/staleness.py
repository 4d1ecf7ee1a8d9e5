"""What lost citations cost: the same commands in one repository, before and after cited files are deleted.

    python -m bench.staleness

Twenty decisions, each recorded at a commit of its own, cite twenty files. Then 1,000 other files change.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lorepath
from bench.home import throwaway_home

DECISIONS, CHANGED, DELETED, LINES, RUNS = 20, 1000, 10, 200, 5
COMMANDS = {
    "stale": (["stale"], {}),
    "recall": (["recall", "retry policy"], {}),
    "check": (["check"], {}),
    "SessionStart hook": (["hook"], {"hook_event_name": "SessionStart"}),
    "UserPromptSubmit hook": (["hook"], {"hook_event_name": "UserPromptSubmit", "prompt": "change retry policy 3"}),
}


def commit(root: Path, files: dict[str, str]) -> None:
    for name, mark in files.items():
        (root / name).write_text("".join(f"{mark}_setting_{line} = compute({line})\n" for line in range(LINES)))
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Change things"]):
        subprocess.run(["git", "-c", "user.name=Bench", "-c", "user.email=b@example.com", *words], cwd=root, check=True)


def build(root: Path) -> None:
    commit(root, {f"module_{number}.py": f"old{number}" for number in range(CHANGED // 2)})
    with lorepath.open(cwd=root) as memory:
        for number in range(DECISIONS):
            commit(root, {f"cited_{number}.py": f"cited{number}"})
            memory.decisions.record(f"Retry policy {number}", evidence=f"cited_{number}.py:10-14")
        commit(root, {f"module_{number}.py": f"new{number}" for number in range(CHANGED)})
        memory.decisions.sync()


def timings(root: Path) -> dict[str, float]:
    """The best of several whole processes, in seconds."""
    subprocess.run([sys.executable, "-m", "lorepath", "ingest"], cwd=root, capture_output=True, check=True)
    best: dict[str, float] = {}
    for _ in range(RUNS):
        for name, (words, event) in COMMANDS.items():
            given = json.dumps({"session_id": os.urandom(8).hex(), "cwd": str(root), **event})
            started = time.perf_counter()
            command = [sys.executable, "-m", "lorepath", *words]
            done = subprocess.run(command, cwd=root, input=given, capture_output=True, text=True)
            best[name] = min(time.perf_counter() - started, best.get(name, float("inf")))
            if event and "Retry policy" not in done.stdout and name != "SessionStart hook":
                sys.exit(f"The {name} gave nothing.")
    return best


@throwaway_home()
def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "shop")
        root.mkdir()
        os.environ["LOREPATH_STORE"] = str(Path(folder, "memory.db"))
        build(root)
        intact = timings(root)
        for number in range(DELETED):
            (root / f"cited_{number}.py").unlink()
        commit(root, {})
        lost = timings(root)
    print(f"| Command | Intact | {DELETED} cited files deleted | Ratio |\n|---|---|---|---|")
    for name in COMMANDS:
        print(f"| {name} | {intact[name]:.2f} s | {lost[name]:.2f} s | {lost[name] / intact[name]:.2f} |")


if __name__ == "__main__":
    main()
