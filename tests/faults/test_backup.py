import pytest

import lorepath
from tests.admin.stocked import graph_of
from tests.faults.processes import SOAK, exit_code, forking, start


def count_up(store, acknowledged, stop):
    with lorepath.open(store) as memory:
        while not stop.is_set():
            memory.remember("One more heron.")
            with acknowledged.get_lock():
                acknowledged.value += 1
            stop.wait(0.005)


@pytest.mark.both_engines
def test_a_backup_made_while_others_write_is_whole(store, tmp_path):
    acknowledged, stop = forking.Value("i", 0), forking.Event()
    children = [start(count_up, store, acknowledged, stop) for _ in range(2)]
    least = {}
    try:
        with lorepath.open(store) as memory:
            for number in range(20 if SOAK else 4):
                memory.remember("A backup is due.")
                least[tmp_path / f"copy-{number}.db"] = acknowledged.value + number + 1
                memory.backup(tmp_path / f"copy-{number}.db")
    finally:
        stop.set()
    assert [exit_code(each) for each in children] == [0, 0]
    for path, count in least.items():
        assert path.stat().st_mode & 0o077 == 0
        assert len(graph_of(path)) >= count
        with lorepath.open(path) as copy:
            assert copy.doctor().problems == ()
