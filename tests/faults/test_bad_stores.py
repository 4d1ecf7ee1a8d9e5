"""A store that cannot be used gives a clear message, and is left as it was."""

import os
import resource
import shutil
import signal
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import lorepath
from lorepath.api.group import workspace_of
from lorepath.core.errors import LorepathError, StoreError
from tests.admin.stocked import graph_of
from tests.faults.processes import answer_of, backlog

NOBODY = 65534


@pytest.fixture
def note(store, tmp_path):
    with lorepath.open(store, project="shop") as memory:
        memory.ingest([backlog(tmp_path / "first.jsonl", 1, 50)])
        memory.search("invoices")
        return memory.remember("Herons nest here.")


def failure_of(action):
    with pytest.raises(LorepathError) as caught:
        action()
    return str(caught.value)


def test_files_that_cannot_grow_lose_nothing(note, store, tmp_path):
    more = backlog(tmp_path / "more.jsonl", 10, 100)
    before = graph_of(store)

    def with_little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        with lorepath.open(store, project="shop") as memory:
            memory.status()
            sys.dont_write_bytecode = True  # The limit would leave a cut-off .pyc, which breaks every later import.
            resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
            return [
                failure_of(lambda: memory.ingest([more])),
                failure_of(lambda: memory.forget(note)),
                failure_of(lambda: memory.backup(tmp_path / "copy.db")),
                failure_of(lambda: memory.export(tmp_path / "copy.jsonl")),
            ]

    ingest, forget, backup, export = answer_of(with_little_room)
    assert "space" in ingest and "space" in forget
    assert "could not be written" in backup and "cannot be written" in export
    assert list(tmp_path.glob("copy*")) == []
    assert graph_of(store) == before
    with lorepath.open(store, project="shop") as memory:
        assert memory.ingest([more]).added == 950
        assert memory.doctor().problems == ()


def test_a_full_disk_is_named_and_the_same_memory_carries_on(note, store):
    with lorepath.open(store, project="shop") as memory:
        workspace_of(memory).store.db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match="the disk is full"):
            memory.remember("Otters swim. " * 5000)
        workspace_of(memory).store.db.execute("PRAGMA max_page_count = 1000000")
        memory.remember("Otters swim.")
        assert [each.text for each in memory.search("otters")] == ["Otters swim."]
        assert memory.doctor().problems == ()


@pytest.fixture
def public_copy(note, store):
    """Outside pytest's folders, which only their owner can enter."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(shutil.copy(store, folder))


def unprivileged(store, work):
    def child():
        with lorepath.open(":memory:") as rehearsal:  # Load the code while it can still be read.
            rehearsal.remember("Herons")
            rehearsal.search("herons")
        os.environ["HOME"] = "/nonexistent"
        os.chdir("/")
        if os.geteuid() == 0:
            os.setgid(NOBODY)
            os.setuid(NOBODY)
        with lorepath.open(store, project="shop") as memory:
            return work(memory)

    return answer_of(child)


def test_a_read_only_store_can_be_read_and_says_why_it_cannot_be_written(note, public_copy):
    before = public_copy.read_bytes()
    public_copy.chmod(0o444)
    public_copy.parent.chmod(0o555)
    hit, refusal = unprivileged(
        public_copy, lambda memory: (memory.search("herons")[0].id, failure_of(lambda: memory.remember("Otters")))
    )
    assert hit == note and "Check the permissions" in refusal
    assert public_copy.read_bytes() == before


def test_a_store_out_of_reach_does_not_pass_for_an_empty_one(public_copy):
    public_copy.parent.chmod(0)

    def attempt():
        if os.geteuid() == 0:
            os.setuid(NOBODY)
        return failure_of(lambda: graph_of(public_copy))

    assert "Check the permissions" in answer_of(attempt)


def run_sql(store, sql):
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute(sql)


def another_programs(store):
    store.unlink()
    run_sql(store, "CREATE TABLE orders (id)")


SPOILED = {
    "truncated": (lambda store: os.truncate(store, store.stat().st_size // 2), "damaged or cut short"),
    "one byte": (lambda store: store.write_bytes(b"x"), "not a Lorepath store"),
    "text": (lambda store: store.write_text("Some notes.\n" * 500), "not a Lorepath store"),
    "foreign": (another_programs, "not a Lorepath store"),
    "newer": (lambda store: run_sql(store, "UPDATE meta SET value = '99' WHERE name = 'format'"), "newer Lorepath"),
}


@pytest.mark.parametrize("case", SPOILED)
def test_a_spoiled_store_is_explained_and_left_alone(case, note, store, cli):
    spoil, message = SPOILED[case]
    spoil(store)
    before = store.read_bytes()
    for command in (["search", "herons"], ["remember", "Otters"], ["gc"], ["forget", note], ["doctor", "--rebuild"]):
        assert message in " ".join(cli(*command, code=1).output.split()), command
    assert store.read_bytes() == before
