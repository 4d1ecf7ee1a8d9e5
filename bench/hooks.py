"""What a hook and a one-off `recall` cost as whole processes, each beside its floor from the same run.

    python -m bench.hooks [--stop] [--history FOLDER...]

By default the store is made up. Each folder holds a project's `checkout`, and a `home` with its Claude Code sessions.
Neither is written to.
"""

import argparse
import compileall
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import lorepath
from bench.home import throwaway_home
from bench.report import table
from bench.speed import LOREPATH, filled
from lorepath.core.model.records import EventRecord
from lorepath.readers.transcripts.claude_code import READER

Run = Callable[[int, str], tuple[list[str], str]]
"""For a prompt and its number: a command and its stdin."""

TRACKED_FILES, FILES_IN_A_FOLDER, DOCUMENTS, STOPS = (5_000, 50_000), 10, 50, 9
NOTES, TOOL_CALLS = 500, 60


def compare(title: str, runs: Mapping[str, Run], prompts: list[str], folder: Path) -> None:
    """The commands take turns, so that a change in the machine's load falls on all alike. The first is the floor."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for number, prompt in enumerate(prompts):
        for name, run in runs.items():
            command, stdin = run(number, prompt)
            started = time.perf_counter()
            subprocess.run(command, cwd=folder, input=stdin.encode(), capture_output=True, check=True)
            times[name].append((time.perf_counter() - started) * 1000)
    floor = statistics.median(next(iter(times.values())))
    rows = [(name, statistics.median(each), statistics.quantiles(each, n=10)[-1]) for name, each in times.items()]
    table(
        title,
        ("", "Median, ms", "Ratio", "p90, ms", "Ratio"),
        [
            (name, f"{usual:.0f}", f"{usual / floor:.2f}×", f"{slow:.0f}", f"{slow / floor:.2f}×")
            for name, usual, slow in rows
        ],
    )


def measure(store: str, folder: Path, prompts: list[str]) -> None:
    def hook(event: str, session: str, **fields: object) -> tuple[list[str], str]:
        usual = {"hook_event_name": event, "session_id": session, "cwd": str(folder)}
        return [LOREPATH, "hook", "--store", store], json.dumps(usual | fields)

    def python(modules: str) -> Run:
        return lambda number, prompt: ([sys.executable, "-c", f"import {modules}"], "")

    def prompt_hook(session: str) -> Run:
        return lambda number, prompt: hook("UserPromptSubmit", f"{session}-{number}", prompt=prompt)

    bare = {"`python -c 'import json'`": python("json")}
    cold = {
        "Importing sqlite3, numpy and msgspec": python("sqlite3, numpy, msgspec"),
        "`recall`": lambda number, prompt: ([LOREPATH, "recall", "--store", store, "--", prompt[:2000]], ""),
        "Prompt hook": prompt_hook("alone"),
    }
    compare("With no server", cold, prompts[:30], folder)
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    messages = [("initialize", hello), ("tools/list", {})]
    opening = "".join(json.dumps({"jsonrpc": "2.0", "id": m, "method": m, "params": p}) + "\n" for m, p in messages)
    command = [LOREPATH, "mcp", "--store", store]
    starts = {
        "Importing the MCP SDK": python("mcp"),
        "`mcp`, until it has listed its tools": lambda *_: (command, opening),
    }
    compare("A server's start", starts, prompts[:8], folder)
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE):
        time.sleep(3)  # As a person takes to type.
        served = {"Prompt hook": prompt_hook("served")}
        compare("With the MCP server up", bare | served, prompts, folder)


def real_history(folder: Path, store: Path) -> list[str]:
    """Ingest a project with the first seven tenths of its sessions, and return the prompts of the rest."""
    sessions = []
    for path in folder.glob("home/.claude/projects/*/*.jsonl"):
        events = (each for each in READER.read(path, None) if isinstance(each, EventRecord))
        if typed := [each for each in events if each.kind == "turn" and each.origin == "human" and not each.inherited]:
            sessions.append((typed[0].occurred_at or 0, path, [each.text for each in typed]))
    sessions.sort()
    known = len(sessions) * 7 // 10
    with lorepath.open(store, cwd=folder / "checkout") as memory:
        memory.ingest()
        memory.ingest([path for _, path, _ in sessions[:known]])
    return [prompt for _, _, prompts in sessions[known:] for prompt in prompts]


def repository(root: Path, files: int) -> None:
    """Make an ingested repository of small source files and a few documents, unless an earlier run has left it."""
    if root.exists():
        return
    for number in range(files):
        folder = number // FILES_IN_A_FOLDER
        path = root / f"packages/part{folder // 100}/unit{folder}/file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".md" if number < DOCUMENTS else ".py").write_text(f"limit = {number}\n")
    for words in (["init", "-q"], ["add", "-A"], ["-c", "gc.auto=0", "commit", "-qm", "Add the files"]):
        subprocess.run(["git", "-c", "user.name=Bench", "-c", "user.email=b@example.com", *words], cwd=root, check=True)
    with lorepath.open(root.with_suffix(".db"), cwd=root) as memory:
        memory.ingest()


def tools(work: Path) -> None:
    """Print what the tool hooks cost in a project that has notes on many of its files, commands and errors."""
    root = work / f"notes-{NOTES}"
    repository(root, NOTES)
    store, files = str(root.with_suffix(".db")), sorted(each.relative_to(root) for each in root.rglob("file*"))
    with lorepath.open(store, cwd=root) as memory:
        for number in range(len(memory.notes.list()), NOTES):
            memory.notes.add(
                f"Limit {number} was set after outage {number * 7}, and importer {number * 13} relies on it.",
                files=files[number].as_posix(),
                commands=[f"make target{number}"] * (number % 3 == 1),
                errors=[f"limit {number} exceeded"] * (number % 3 == 2),
            )

    def hook(event: str, session: str, tool: str, arguments: object, **more: object) -> tuple[list[str], str]:
        usual = {"hook_event_name": event, "session_id": f"{session}-{began}", "cwd": str(root), "tool_name": tool}
        return [LOREPATH, "hook", "--store", store], json.dumps(usual | {"tool_input": arguments} | more)

    began, calls = time.time(), [""] * TOOL_CALLS
    output = "".join(f"tests/test_part{each}.py::test_case PASSED ✓\n" for each in range(60))
    silent: dict[str, Run] = {
        "`python -c 'import json'`": lambda *_: ([sys.executable, "-c", "import json"], ""),
        "Before a read, with nothing to say": lambda number, _: hook(
            "PreToolUse", "silent", "Read", {"file_path": f"notes/{number}.txt"}
        ),
        "After a command, with nothing to say": lambda *_: hook(
            "PostToolUse", "silent", "Bash", {"command": "pytest -v"}, tool_response={"stdout": output}
        ),
    }

    def speaking(number: int, _: str) -> tuple[list[str], str]:
        return hook("PreToolUse", f"told-{number}", "Read", {"file_path": str(root / files[number])})

    command, stdin = speaking(TOOL_CALLS, "")
    if b"relies on it" not in subprocess.run(command, input=stdin.encode(), capture_output=True, check=True).stdout:
        raise SystemExit("The hook that should speak said nothing.")
    compare(f"Tool hooks among {NOTES} notes, with no server", silent, calls, root)
    with subprocess.Popen([LOREPATH, "mcp", "--store", store], cwd=root, stdin=subprocess.PIPE):
        time.sleep(3)
        served = silent | {"Before a read, giving a note": speaking}
        compare(f"Tool hooks among {NOTES} notes, with the MCP server up", served, calls, root)


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def stop(work: Path) -> None:
    """Print the processor time of a Stop hook, with git's, when nothing has changed in a small or a large checkout."""
    times: dict[int, list[float]] = {files: [] for files in TRACKED_FILES}
    for files in times:
        repository(work / f"tracked-{files}", files)
    for _ in range(STOPS):
        for files, taken in times.items():
            root = work / f"tracked-{files}"
            event = json.dumps({"hook_event_name": "Stop", "session_id": "stop", "cwd": str(root)})
            before, command = processor_seconds(), [LOREPATH, "hook", "--store", str(root.with_suffix(".db"))]
            subprocess.run(command, cwd=root, input=event.encode(), capture_output=True, check=True)
            taken.append((processor_seconds() - before) * 1000)
    usual = {files: statistics.median(taken) for files, taken in times.items()}
    rows = [(f"{files:,}", f"{ms:.0f}", f"{ms / usual[TRACKED_FILES[0]]:.2f}×") for files, ms in usual.items()]
    table("`Stop` with nothing new", ("Tracked files", "Processor time, ms", "Ratio"), rows)


@throwaway_home()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history", type=Path, nargs="+", default=[], metavar="FOLDER")
    parser.add_argument("--stop", action="store_true", help="measure only the Stop hook")
    parser.add_argument("--tools", action="store_true", help="measure only the tool hooks")
    parser.add_argument("--items", type=int, default=250_000)
    parser.add_argument("--work", type=Path, help="a folder in which to keep the made-up stores between runs")
    given = parser.parse_args()
    compileall.compile_dir(Path(lorepath.__file__).parent, quiet=1)  # As an installer would have.
    for history in map(Path.resolve, given.history):
        print(f"\n## {history.name}")
        with tempfile.TemporaryDirectory() as folder:
            store = Path(folder, "history.db")
            measure(str(store), history / "checkout", real_history(history, store))
    if given.history:
        return
    with tempfile.TemporaryDirectory() as folder:
        work = (given.work or Path(folder)).resolve()
        work.mkdir(exist_ok=True)
        if not given.stop:
            tools(work)
        if not given.tools:
            stop(work)
        if given.stop or given.tools:
            return
        store = work / f"search-{given.items}.db"
        memory, queries = filled(work, str(store), given.items)
        memory.close()
        measure(str(store), work, queries[:100])


if __name__ == "__main__":
    main()
