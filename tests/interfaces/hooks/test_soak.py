"""A real `lorepath mcp` that answers hooks from many folders. `LOREPATH_SOAK=1` runs the long form."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lorepath.core.errors import StoreError
from lorepath.interfaces.hooks.handler import MemoryLocation
from lorepath.interfaces.hooks.open_memories import MOST_KEPT, OpenMemories
from lorepath.workspace import journal
from tests.faults.processes import SOAK
from tests.interfaces.hooks.host import Session
from tests.interfaces.hooks.test_relay import ASKED, NOTE, relayed, serve, until  # noqa: F401
from tests.surroundings import write

FOLDERS, ROUNDS = (20, 50) if SOAK else (6, 2)


def open_files(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


def megabytes(process):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="there is no /proc to measure a process by")
def test_memory_and_open_files_stay_flat(store, serve, cli, tmp_path, monkeypatch):  # noqa: F811
    folders = [tmp_path / f"project{number}" for number in range(FOLDERS)]
    for folder in folders:
        write(folder / "README.md", f"# Staging\n\n{NOTE}\n")
        with monkeypatch.context() as patch:
            patch.chdir(folder)
            cli("remember", NOTE)
    server = serve()

    def five_hooks(number, folder):
        session = Session(store, f"{folder.name}-{number}", cwd=folder, run=relayed)
        # Only the first sessions add to the store, since SQLite's caches rightly fill as a store grows.
        if number == 0:
            told = session.start() + session.turn(ASKED)
        else:
            told = session.start() if number % 5 == 1 else session.fire("UserPromptSubmit", prompt=ASKED)
            told += session.fire("UserPromptSubmit", prompt=f"{ASKED} ({number})")
            told += session.fire("UserPromptSubmit", prompt=f"Which day is build {number} made?")
        session.fire("PreToolUse", tool_name="Bash", tool_input={"command": "make staging"})
        session.transcript = first_transcripts.setdefault(folder, session.transcript)
        session.fire("SessionEnd")
        return told

    sizes, files, first_transcripts = [], [], {}
    with ThreadPoolExecutor(2) as pool:
        for number in range(ROUNDS):
            assert all(NOTE in told for told in pool.map(five_hooks, [number] * FOLDERS, folders))
            sizes.append(megabytes(server))
            files.append(open_files(server))
    print(f"\n{5 * FOLDERS * ROUNDS} hooks. MB: {[round(each) for each in sizes]}. Open files: {files}.")
    assert [each["cause"] for each in journal.failures() if "deadline" not in each["cause"]] == []
    # A connection holds two files, and SQLite keeps a closed one's file for the next while any other is open.
    until(lambda: open_files(server) <= 12 + 2 * (MOST_KEPT + 4))
    assert max(sizes) - sizes[ROUNDS // 5] < 10


def places(store, tmp_path):
    for number in range(MOST_KEPT + 1):
        (tmp_path / f"folder{number}").mkdir()
        yield MemoryLocation(str(tmp_path / f"folder{number}"), str(store), None, None)


def is_closed(memory):
    try:
        memory.search("staging")
    except StoreError as error:
        return "closed" in str(error)
    return False


def test_the_memory_used_longest_ago_is_closed_and_the_others_are_reused(store, tmp_path):
    kept, lent = OpenMemories(), {}
    for where in places(store, tmp_path):
        with kept.borrowed(where) as lent[where]:
            pass
    assert [is_closed(each) for each in lent.values()] == [True] + [False] * MOST_KEPT
    with kept.borrowed(where) as again:
        assert again is lent[where]
    kept.close()
    assert all(map(is_closed, lent.values()))


def test_a_memory_in_use_is_closed_only_when_its_last_user_has_done(store, tmp_path):
    kept, (first, *others) = OpenMemories(), places(store, tmp_path)
    with kept.borrowed(first) as memory:
        with kept.borrowed(first):
            for where in others:
                with kept.borrowed(where):
                    pass
        kept.close()
        assert not is_closed(memory)
    assert is_closed(memory)
