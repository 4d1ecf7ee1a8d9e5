"""What a hook and a one-off `recall` cost as whole processes, each beside its floor from the same run.

By default the store is made up. Give a real one, its checkout and a JSON list of prompts to measure on that.
"""

import argparse
import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import lorepath
from bench.report import table
from bench.speed import LOREPATH, filled

Run = Callable[[int, str], tuple[list[str], str]]
"""For a prompt and its number: a command and its stdin."""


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
        ("", "Median, ms", "Ratio", "p90, ms"),
        [(name, f"{usual:.0f}", f"{usual / floor:.2f}×", f"{slow:.0f}") for name, usual, slow in rows],
    )


def measure(store: str, folder: Path, prompts: list[str]) -> None:
    def hook(event: str, session: str, **fields: object) -> tuple[list[str], str]:
        usual = {"hook_event_name": event, "session_id": session, "cwd": str(folder)}
        return [LOREPATH, "hook", "--store", store], json.dumps(usual | fields)

    def python(modules: str) -> Run:
        return lambda number, prompt: ([sys.executable, "-c", f"import {modules}"], "")

    def tool(number: int, prompt: str) -> tuple[list[str], str]:
        return hook("PreToolUse", "tools", tool_name="Read", tool_input={"file_path": f"notes/{number}.txt"})

    def prompt_hook(session: str) -> Run:
        return lambda number, prompt: hook("UserPromptSubmit", f"{session}-{number}", prompt=prompt)

    bare = {"`python -c 'import json'`": python("json")}
    cold = {
        "Importing sqlite3, numpy and msgspec": python("sqlite3, numpy, msgspec"),
        "`recall`": lambda number, prompt: ([LOREPATH, "recall", "--store", store, "--", prompt[:2000]], ""),
        "Prompt hook": prompt_hook("alone"),
    }
    compare("With no server", cold, prompts[:30], folder)
    compare("With no server", bare | {"Tool hook with nothing to say": tool}, prompts[:30], folder)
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
        served = {"Prompt hook": prompt_hook("served"), "Tool hook with nothing to say": tool}
        compare("With the MCP server up", bare | served, prompts, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", nargs=3, type=Path, metavar=("STORE", "CHECKOUT", "PROMPTS"))
    parser.add_argument("--items", type=int, default=250_000)
    parser.add_argument("--work", type=Path, help="a folder in which to keep the made-up store between runs")
    given = parser.parse_args()
    compileall.compile_dir(Path(lorepath.__file__).parent, quiet=1)  # As an installer would have.
    if given.real:
        store, checkout, prompts = (each.resolve() for each in given.real)
        measure(str(store), checkout, json.loads(prompts.read_text("utf-8")))
        return
    with tempfile.TemporaryDirectory() as folder:
        work = (given.work or Path(folder)).resolve()
        work.mkdir(exist_ok=True)
        store = work / f"search-{given.items}.db"
        memory, queries = filled(work, str(store), given.items)
        memory.close()
        measure(str(store), work, queries[:100])


if __name__ == "__main__":
    main()
