"""Many processes on one store. An error in any of them is a failed exit code."""

import random
from collections import Counter

import pytest

import lorepath
from tests.admin.stocked import graph_of
from tests.faults.processes import SOAK, backlog, exit_code, forking, start

pytestmark = pytest.mark.both_engines

WRITERS = 8


def write_and_read(store, number, writes, gate, receipts):
    chance = random.Random(number)
    gate.wait()
    with lorepath.open(store) as memory, (receipts / f"writer-{number}").open("w", buffering=1) as acknowledged:
        for turn in range(writes):
            word = f"w{number}n{turn}"
            written = memory.remember(f"Note {word}") if turn % 2 else memory.threads.append("shared", f"Note {word}")
            acknowledged.write(f"{written} {word}\n")
            assert written in [each.id for each in memory.search(word)]
            if chance.random() < 0.2:
                assert memory.recall(word).items


def backfill(store, path, gate):
    gate.wait()
    with lorepath.open(store) as memory:
        memory.ingest([path])


def assert_each_write_is_there_once(store, receipts, expected):
    lines = [line.split() for path in receipts.glob("writer-*") for line in path.read_text().splitlines()]
    stored = Counter((node.id, node.text) for node, _ in graph_of(store).values() if node.text.startswith("Note w"))
    assert len(lines) == expected
    assert stored == Counter((written, f"Note {word}") for written, word in lines)
    with lorepath.open(store) as memory:
        assert memory.doctor().problems == ()
        assert len(memory.projects.list()) == 1


def test_eight_processes_write_and_read_during_a_backfill(store, tmp_path, tell):
    writes, threads = (250, 300) if SOAK else (6, 35)
    path, gate = backlog(tmp_path / "backlog.jsonl", threads, 100), forking.Barrier(WRITERS + 1)
    children = [start(write_and_read, store, number, writes, gate, tmp_path) for number in range(WRITERS)]
    children.append(start(backfill, store, path, gate))
    assert [exit_code(each) for each in children] == [0] * len(children)
    assert_each_write_is_there_once(store, tmp_path, WRITERS * writes)
    turns = [(node, step) for node, step in graph_of(store).values() if node.kind == "turn"]
    assert sum(bool(node.source) for node, _ in turns) == threads * 100
    assert sorted(step for node, step in turns if not node.source) == list(range(WRITERS * writes // 2))
    tell(f"{WRITERS * writes} writes beside a backfill of {threads * 100} messages: 0 lost, 0 twice, 0 errors")


@pytest.mark.parametrize("attempt", range(15 if SOAK else 1))
def test_eight_processes_create_the_store_at_once(attempt, store, tmp_path):
    gate = forking.Barrier(WRITERS)
    children = [start(write_and_read, store, number, 2, gate, tmp_path) for number in range(WRITERS)]
    assert [exit_code(each) for each in children] == [0] * WRITERS
    assert_each_write_is_there_once(store, tmp_path, WRITERS * 2)


def forget_repeatedly(store, number, times, gate):
    gate.wait()
    with lorepath.open(store) as memory:
        for turn in range(times):
            assert memory.forget(memory.remember(f"Passing f{number}n{turn}")).erased == 1


def test_processes_forget_while_others_write(store, tmp_path):
    writes, gate = 60 if SOAK else 4, forking.Barrier(5)
    children = [start(write_and_read, store, number, writes, gate, tmp_path) for number in range(3)]
    children += [start(forget_repeatedly, store, number, writes // 2, gate) for number in range(2)]
    assert [exit_code(each) for each in children] == [0] * len(children)
    assert_each_write_is_there_once(store, tmp_path, 3 * writes)
    assert not any("Passing" in node.text for node, _ in graph_of(store).values())
