"""Files that are really past the limits. They are sparse, and so take no room."""

import io
import json
import os
import sqlite3
import sys
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest

from lorepath.core.errors import ReadError
from lorepath.ingest.worker_process import read_records
from lorepath.interfaces.mcp.stdio import serve
from lorepath.readers import limits
from lorepath.readers.registry import readers
from lorepath.workspace import journal
from tests.interfaces.hooks.host import Session
from tests.surroundings import write

GIGABYTE = 10**9
REFUSAL = "it is larger than the limit of 16 GB"


@pytest.fixture
def huge_session(store):
    session = Session(store, "huge")
    session.write("user", "Polish the tusks.")
    os.truncate(session.transcript, 16 * GIGABYTE + 1)
    return session


@pytest.mark.parametrize("way", ["file", "folder", "history"])
def test_ingest_refuses_a_huge_transcript(memory, huge_session, way):
    paths = {"file": [huge_session.transcript], "folder": [huge_session.transcript.parent], "history": []}[way]
    report = memory.ingest([*paths, write("good.md", "Walrus.")], history=way == "history")
    assert [each.reason for each in report.skipped] == [REFUSAL]
    assert not memory.search("tusks")


def test_a_hook_and_the_list_of_sources_refuse_it(cli, huge_session):
    assert REFUSAL in cli("sources").output
    huge_session.fire("Stop")
    assert [REFUSAL in each["cause"] for each in journal.failures()] == [True]


@pytest.mark.parametrize("reader", list(readers()), ids=lambda reader: reader.name)
def test_every_reader_refuses_it(reader, huge_session):
    with pytest.raises(ReadError, match=REFUSAL):
        next(read_records(reader, huge_session.transcript, None))


def test_a_file_beside_the_transcript_counts_too():
    with closing(sqlite3.connect("sessions.db")) as database:
        database.execute("CREATE TABLE sessions (id)")
    os.truncate(write("sessions.db-wal", ""), 16 * GIGABYTE + 1)
    with pytest.raises(ReadError, match=REFUSAL):
        next(read_records(next(each for each in readers() if each.name == "goose"), Path("sessions.db"), None))


@pytest.mark.parametrize("start", ["", '{"type": "header", "format": "lorepath-export", "version": 1}\n'])
def test_import_refuses_an_endless_line_within_bounded_memory(cli, start):
    os.truncate(write("log.jsonl", start), 3 * GIGABYTE)
    tracemalloc.start()
    try:
        said = cli("import", "log.jsonl", code=1).stderr
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert f"line {1 + bool(start)} is longer than the limit of 128 MB. Nothing was changed." in " ".join(said.split())
    assert peak < 3 * limits.MAX_EXPORT_LINE_BYTES


@pytest.mark.parametrize("command", ["import", "diff"])
def test_a_huge_graph_file_is_refused(cli, command):
    os.truncate(write("graph.json", "{"), 3 * GIGABYTE)
    assert "larger than the limit of 1024 MB" in " ".join(cli("graph", command, "graph.json", code=1).stderr.split())


def test_the_mcp_server_drops_a_message_past_the_limit_and_answers_the_next(memory, monkeypatch, capsys):
    opening = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    asked = json.dumps({"jsonrpc": "2.0", "id": 7, "method": "initialize", "params": opening})
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 1000)
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{'x' * 5000}\n{asked}\n"))
    serve(memory, read_only=True, host=None, structured=False)
    printed = capsys.readouterr()
    assert json.loads(printed.out)["id"] == 7
    assert printed.err.count("longer than the limit") == 1
