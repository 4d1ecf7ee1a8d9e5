from concurrent.futures import ThreadPoolExecutor

import pytest

import lorepath


def test_every_exported_name_loads_and_no_other():
    assert [getattr(lorepath, name).__name__ for name in lorepath.__all__] == lorepath.__all__
    assert set(lorepath.__all__) <= set(dir(lorepath))
    with pytest.raises(AttributeError):
        _ = lorepath.Workspace


@pytest.mark.both_engines
def test_a_memory_is_shared_between_threads(memory):
    def work(number):
        fact = memory.remember(f"Warehouse w{number}x ships on day {number}.")
        return fact, memory.search(f"w{number}x")[0].id, memory.recall(f"w{number}x").items[0].id

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, range(48)))
    assert all(len(set(each)) == 1 for each in results)
    assert len(memory.search("warehouse", k=100)) == 48
    assert memory.doctor().ok
