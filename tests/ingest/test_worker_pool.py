import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import lorepath
from lorepath.ingest import transcripts, worker_pool
from tests.ingest.planted import claude_session, codex_session
from tests.surroundings import Clock, chat, write


@pytest.fixture
def started(monkeypatch):
    """The worker processes. Any input is now large enough for them."""
    found = []

    class Noted(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__(command, **options)
            if command[0] == sys.executable:
                found.append(self)

    monkeypatch.setattr(transcripts, "WORTH_WORKERS_BYTES", 1)
    monkeypatch.setattr(worker_pool, "worker_count", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", Noted)
    return found


@pytest.fixture
def logs(tmp_path):
    folder = tmp_path / "logs"
    claude_session(folder / "a.jsonl", os.getcwd(), 'No, never commit password = "hunter2hunter2". Is it due today?')
    codex_session(folder / "b.jsonl", os.getcwd(), "Walrus by Codex.")
    path = chat(folder / "c.jsonl", *(f"Step {number} of 価格. " + "A long walrus tale. " * 40 for number in range(90)))
    write(path, path.read_bytes() + b"{torn\n")
    return folder


def ingested(store, logs):
    """The report, and all that is stored but for the times of storing."""
    with lorepath.open(store, project="shop", clock=Clock()) as memory:
        report = memory.ingest(logs)
    queries = ("type, payload FROM events WHERE type LIKE 'node%'", "* FROM postings", "* FROM docs", "* FROM threads")
    with closing(sqlite3.connect(store)) as db:
        return report, [db.execute(f"SELECT {each}").fetchall() for each in queries]


@pytest.fixture
def alone(tmp_path, logs):
    return ingested(tmp_path / "alone.db", logs)


def test_workers_store_the_same_and_have_ended(alone, started, logs, tmp_path, monkeypatch):
    monkeypatch.setattr(transcripts, "prepare", None)
    write("msgspec.py", "raise SystemExit")  # The working folder is not trusted.
    assert ingested(tmp_path / "helped.db", logs) == alone
    assert [each.returncode is not None for each in started] == [True, True]
    assert len(alone[0].skipped) == 1


@pytest.mark.parametrize("program", ["", "echo Hello, and welcome"])
def test_a_worker_that_fails_costs_only_time(alone, started, logs, tmp_path, monkeypatch, program):
    broken = write(tmp_path / "python", f"#!/bin/sh\n{program}\n")
    broken.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(broken))
    assert ingested(tmp_path / "helped.db", logs) == alone
    assert len(started) == 2


def test_an_interrupted_ingest_ends_its_workers(memory, started, logs):
    def interrupt(stage, done, total):
        if stage == "Transcripts":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        memory.ingest(logs, progress=interrupt)
    assert [each.returncode is not None for each in started] == [True, True]


def test_a_hook_starts_none(memory, started, logs):
    assert memory.sessions.capture(str(logs / "c.jsonl")).added == 90
    assert started == []


def test_none_reads_another_project_s_history(memory, started, home, tmp_path):
    claude_session(home / ".claude/projects/b/s2.jsonl", tmp_path / "blog", "Walrus there.")
    memory.ingest(history=True)
    assert started == []


def test_a_script_without_a_guard_runs_once_though_it_ingests_from_a_thread(store, logs):
    script = f"""
import threading, lorepath
from lorepath.ingest import transcripts, worker_pool
transcripts.WORTH_WORKERS_BYTES, transcripts.prepare, worker_pool.worker_count = 1, None, lambda: 1
print("begun", flush=True)
memory = lorepath.open({str(store)!r})
thread = threading.Thread(target=lambda: print(memory.ingest({str(logs / "c.jsonl")!r}).added))
thread.start()
thread.join()
"""
    done = subprocess.run([sys.executable, write("script.py", script)], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("begun\n90\n", "")
