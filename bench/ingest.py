"""Ingest and capture, each figure beside its baseline from the same run.

    python -m bench.ingest [PART...] [--scale N] [--history FOLDER...]

Each folder holds a project's `checkout`, and a `home` with its agents' sessions. Neither is written to. Without
one, the history is this repository's, with the real transcripts of the corpus.
"""

import argparse
import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import msgspec

import lorepath
from bench import corpus, inputs
from bench.home import throwaway_home
from bench.report import table
from lorepath.api.blueprint_latency import timed

LOREPATH = [sys.executable, "-m", "lorepath"]
MEGABYTES, RELEASES, AGAIN = 500, 4800, 3


def megabytes_of(process: int) -> float:
    """What a process and its children have in memory now. Linux only."""
    with suppress(OSError):
        own = int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
        return own + sum(megabytes_of(int(each)) for each in children)
    return 0.0


def start(store: Path, cwd: Path, *arguments: object, home: Path | None = None) -> subprocess.Popen[bytes]:
    command = [*LOREPATH, "ingest", *map(str, arguments), "--store", str(store)]
    environ = os.environ | ({"HOME": str(home)} if home else {})
    return subprocess.Popen(command, cwd=cwd, env=environ, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def ingest(store: Path, cwd: Path, *arguments: object, home: Path | None = None) -> tuple[float, float]:
    """Seconds and peak megabytes of the whole command, with its workers."""
    started, peak, child = time.perf_counter(), 0.0, start(store, cwd, *arguments, home=home)
    while child.poll() is None:
        peak = max(peak, megabytes_of(child.pid))
        time.sleep(0.01)
    assert child.returncode == 0, child.args
    return time.perf_counter() - started, peak


def decoding(folder: Path) -> float:
    decode, started = msgspec.json.Decoder().decode, time.perf_counter()
    for path in folder.rglob("*.jsonl"):
        with path.open("rb") as stream:
            for line in stream:
                decode(line)
    return time.perf_counter() - started


def transcripts(work: Path, given: argparse.Namespace) -> None:
    """At a tenth of the size too, to show how time and memory grow."""
    rows, measured = [], []
    for megabytes in (int(given.scale * MEGABYTES / 10), int(given.scale * MEGABYTES)):
        folder, store = work / "transcripts", work / f"transcripts-{megabytes}.db"
        size = inputs.write_transcripts(folder, megabytes)
        before = decoding(folder)
        (first, peak), (again, _) = (ingest(store, work, folder, "--project", "bench") for _ in range(2))
        floor = statistics.median([before, decoding(folder), decoding(folder)])
        times = f"{floor:.2f} s", f"{first:.1f} s, {first / floor:.1f}×", f"{again:.2f} s, {again / first:.1%}"
        rows.append((f"{megabytes:,} MB", *times, f"{peak:.0f} MB", f"{store.stat().st_size / size:.0%}"))
        measured.append((floor, first, again, peak))
        shutil.rmtree(folder)
    rows.append(("Growth", *(f"{large / small:.1f}×" for small, large in zip(*measured, strict=True)), ""))
    table("Ingest of transcripts", ("", "Decoding", "First ingest", "Again", "Peak memory", "Store to input"), rows)


def history(work: Path, given: argparse.Namespace) -> None:
    places = {each.name: (each / "checkout", each / "home", []) for each in map(Path.resolve, given.history)}
    if not places:
        shutil.copytree(corpus.folder() / "transcripts/claude-code", work / "home/.claude/projects")
        places = {"This repository": (Path(__file__).parents[1], work / "home", ["--all-projects"])}
    rows = []
    for number, (name, (checkout, home, options)) in enumerate(places.items()):
        store = work / f"history-{number}.db"
        first = ingest(store, checkout, "--history", *options, home=home)[0]
        again = statistics.median(ingest(store, checkout, home=home)[0] for _ in range(AGAIN))
        with mock.patch.dict(os.environ, HOME=str(home)), lorepath.open(store, cwd=checkout) as memory:
            loaded = statistics.median(timed(memory.ingest, AGAIN)) / 1000
        rows.append((name, f"{first:.1f} s", *(f"{each:.2f} s, {each / first:.1%}" for each in (again, loaded))))
    table("Ingest of a real history", ("", "First", "With nothing new", "The same, in a running program"), rows)


def backfill(work: Path, given: argparse.Namespace) -> None:
    """What a Stop hook does, for a session in another project, while a backfill writes to the same store."""
    folder, store, project = work / "backfill", work / "backfill.db", work / "running"
    inputs.write_transcripts(folder, int(given.scale * MEGABYTES / 5))
    project.mkdir()
    prose, session = inputs.Prose(), work / "session.jsonl"
    with lorepath.open(store, cwd=project) as memory:

        def turn() -> float:
            with session.open("a") as stream:
                stream.write(json.dumps({"role": "user", "content": prose.line()}) + "\n")
            time.sleep(0.1)
            started = time.perf_counter()
            memory.sessions.capture(str(session))
            milliseconds = (time.perf_counter() - started) * 1000
            # The backfill also reads what hooks have noted, so either process may be the one that stores the turn.
            (thread,) = memory.threads.list()
            assert len(memory.threads.event_ids(thread.id)) == len(session.read_text().splitlines())
            return milliseconds

        times = {"Alone": [turn() for _ in range(21)][1:], "During a backfill": []}
        child = start(store, work, folder, "--project", "bench")
        while child.poll() is None:
            times["During a backfill"].append(turn())
    rows = [(name, len(found), f"{statistics.median(found):.0f}", f"{max(found):.0f}") for name, found in times.items()]
    table("Capture of one turn", ("", "Turns", "Median, ms", "Longest, ms"), rows)


def changelog(work: Path, given: argparse.Namespace) -> None:
    prose, project, store = inputs.Prose(), work / "released", work / "changelog.db"

    def release(number: int) -> str:
        parts = (
            f"### {name}\n\n" + "".join(f"- {prose.line()} (#{number})\n" for _ in range(4))
            for name in ("Added", "Fixed")
        )
        return f"## [1.{number}.0](https://example.com/v1.{number}.0) (2026-01-01)\n\n" + "\n".join(parts) + "\n"

    project.mkdir()
    text, times = "".join(map(release, range(2, RELEASES))), {}
    edits = {"First reading": text, "Two sections at the end": text + release(0)}
    edits["Two at the top, which moves the rest"] = release(1) + text + release(0)
    for name, edited in edits.items():
        size = (project / "CHANGELOG.md").write_text(f"# Changelog\n\n{edited}")
        times[name] = ingest(store, project)[0]
    rows = [(name, f"{seconds:.1f} s", f"{seconds / times['First reading']:.0%}") for name, seconds in times.items()]
    table(f"Ingest of a changelog of {size / 1e6:.1f} MB", ("", "Time", "Ratio"), rows)


PARTS = {each.__name__: each for each in (transcripts, history, backfill, changelog)}


@throwaway_home()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--scale", type=float, default=1, help=f"times the usual {MEGABYTES} MB")
    parser.add_argument("--history", type=Path, nargs="+", default=[], metavar="FOLDER")
    given = parser.parse_args()
    compileall.compile_dir(Path(lorepath.__file__).parent, quiet=1)  # As an installer would have.
    for name in given.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder).resolve(), given)


if __name__ == "__main__":
    main()
