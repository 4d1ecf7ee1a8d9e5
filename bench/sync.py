"""What a sync costs when one session is new, as a share of the first sync in the same run.

python -m bench.sync [--sessions N]
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import lorepath
from bench.home import throwaway_home
from bench.report import table
from lorepath.admin.synthetic_store import Synthetic

EXCHANGES, AGAIN = 6, 3


def write_session(folder: Path, number: int, words: Synthetic) -> Path:
    """A Claude Code session in which each prompt leads to a command and a reply."""
    name, start, messages = f"s{number}", datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=number), []
    for exchange in range(EXCHANGES):
        call = {"type": "tool_use", "id": f"{name}c{exchange}", "name": "Bash", "input": {"command": words.text(3)}}
        messages += [("user", words.text(20)), ("assistant", [call])]
        messages += [("user", [{"type": "tool_result", "tool_use_id": call["id"], "content": words.text(30)}])]
        messages += [("assistant", [{"type": "text", "text": words.text(80)}])]
    records = (
        {"type": role, "message": {"role": role, "content": content}, "cwd": str(folder.parent / "shop")}
        | {"sessionId": name, "uuid": f"{name}-{line}", "parentUuid": f"{name}-{line - 1}" if line else None}
        | {"timestamp": (start + timedelta(seconds=line)).isoformat()}
        for line, (role, content) in enumerate(messages)
    )
    (path := folder / f"{name}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


@contextmanager
def machine(home: Path) -> Iterator[lorepath.Memory]:
    for name in ("shop", "sessions"):
        (home / name).mkdir(parents=True, exist_ok=True)
    with mock.patch.dict(os.environ, HOME=str(home)), lorepath.Memory(home / "memory.db", cwd=home / "shop") as memory:
        yield memory


def seconds_to_sync(home: Path, folder: Path, key: str | None) -> float:
    with machine(home) as memory:
        started = time.perf_counter()
        result = memory.sync(folder, key=key)
        assert result.sent or result.received
        return time.perf_counter() - started


@throwaway_home()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=2500)
    sessions, words = parser.parse_args().sessions, Synthetic()
    with tempfile.TemporaryDirectory() as scratch:
        sender, receiver, folder = (Path(scratch, name) for name in ("sender", "receiver", "folder"))
        sending, receiving = [], []
        for numbers in (range(sessions), *([sessions + each] for each in range(AGAIN))):
            with machine(sender) as memory:
                memory.ingest([write_session(sender / "sessions", each, words) for each in numbers])
            sending.append(seconds_to_sync(sender, folder, None))
            with machine(sender) as memory:
                key = memory.sync_key()
            receiving.append(seconds_to_sync(receiver, folder, key))
    rows = [
        (name, first, statistics.median(later), statistics.median(later) / first)
        for name, (first, *later) in (("sending", sending), ("receiving", receiving))
    ]
    table(f"Sync, {sessions:,} sessions", ("side", "first sync, s", "one new session, s", "ratio"), rows)


if __name__ == "__main__":
    main()
