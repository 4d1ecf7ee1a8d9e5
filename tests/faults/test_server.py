"""A PostgreSQL server that drops its connections, or crashes, under writers."""

import time

import pytest

import lorepath
from lorepath.core.errors import StoreError
from lorepath.store.postgres import Postgres
from tests.admin.stocked import graph_of
from tests.cluster import Cluster
from tests.faults.processes import SOAK, exit_code, forking, start

_DISCONNECT = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'lorepath'"
_WRITERS = 4


@pytest.fixture
def engine():
    return "postgres"


def test_a_connection_lost_between_calls_is_made_again(memory, cluster):
    first = memory.remember("A heron.")
    assert cluster.administer(_DISCONNECT)
    second = memory.remember("Another heron.")
    assert cluster.administer(_DISCONNECT)
    assert {each.id for each in memory.search("heron")} == {first, second}


@pytest.mark.parametrize(("step", "message"), [("execute_many", "try again"), ("commit", "may or may not be stored")])
def test_a_connection_lost_in_a_write_is_an_error(step, message, memory, cluster, monkeypatch):
    memory.remember("A heron.")
    undisturbed = getattr(Postgres, step)

    def disturbed(*arguments):
        cluster.administer(_DISCONNECT)
        undisturbed(*arguments)

    with monkeypatch.context() as patch, pytest.raises(StoreError, match=message):
        patch.setattr(Postgres, step, disturbed)
        memory.remember("An otter.")
    assert memory.search("otter") == []
    assert memory.doctor().problems == ()


def write_until_stopped(store, number, stop, written, receipts):
    with lorepath.open(store) as memory, (receipts / f"writer-{number}").open("w", buffering=1) as acknowledged:
        while not stop.wait(0.002):
            try:
                acknowledged.write(memory.remember(f"Note {number} {time.monotonic_ns()}") + "\n")
            except StoreError:
                continue
            written.release()


@pytest.mark.usefixtures("cluster")  # For its skip. Recovery would take long with all of its databases.
def test_no_acknowledged_write_is_lost_to_crashes_and_disconnections(tmp_path, tell):
    server, rounds = Cluster(), 20 if SOAK else 1
    stop, written = forking.Event(), forking.Semaphore(0)

    def await_more_writes():
        while written.acquire(block=False):
            pass
        assert all(written.acquire(timeout=60) for _ in range(3 * _WRITERS))

    try:
        store = server.new_database()
        children = [start(write_until_stopped, store, number, stop, written, tmp_path) for number in range(_WRITERS)]
        for _ in range(rounds):
            await_more_writes()
            server.administer(_DISCONNECT)
            await_more_writes()
            server.stop()
            server.start()
        await_more_writes()
        stop.set()
        assert [exit_code(each) for each in children] == [0] * _WRITERS
        acknowledged = {line for path in tmp_path.glob("writer-*") for line in path.read_text().split()}
        assert acknowledged <= {node.id for node, _ in graph_of(store).values()}
        with lorepath.open(store) as memory:
            assert memory.doctor().problems == ()
    finally:
        stop.set()
        server.remove()
    tell(f"{len(acknowledged)} writes through {rounds} crashes of the server and {rounds} disconnections: 0 lost")
