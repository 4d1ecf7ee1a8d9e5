import ast
import inspect
import re
import textwrap
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import pytest

import lorepath


def test_every_exported_name_loads_and_no_other():
    assert [getattr(lorepath, name).__name__ for name in lorepath.__all__] == lorepath.__all__
    assert set(lorepath.__all__) <= set(dir(lorepath))
    with pytest.raises(AttributeError):
        _ = lorepath.Workspace


def public_methods(memory):
    groups = [
        getattr(memory, name)
        for name, each in vars(lorepath.Memory).items()
        if isinstance(each, cached_property) and name[0] != "_"
    ]
    members = (pair for owner in (memory, *groups) for pair in inspect.getmembers(type(owner), inspect.isfunction))
    return [function for name, function in members if not name.startswith("_")]


def test_every_public_method_is_documented_and_returns_exported_types(memory):
    methods = public_methods(memory)
    assert [each.__qualname__ for each in methods if not each.__doc__] == []
    returns = (ast.parse(textwrap.dedent(inspect.getsource(each))).body[0].returns for each in methods)
    named = {name for each in returns for name in re.findall(r"\b[A-Z]\w+", ast.unparse(each))}
    assert named - set(lorepath.__all__) == {"AbstractContextManager", "Any", "None"}


def test_a_type_checker_sees_the_names_that_are_exported():
    imports = (each for each in ast.walk(ast.parse(inspect.getsource(lorepath))) if isinstance(each, ast.ImportFrom))
    seen = {name.asname: each.module for each in imports for name in each.names if name.asname}
    assert seen == {name: getattr(lorepath, name).__module__ for name in lorepath.__all__ if name != "open"}


def test_open_takes_what_memory_takes_by_name():
    opening, making = (inspect.signature(each).parameters.values() for each in (lorepath.open, lorepath.Memory))
    assert [(each.name, each.default) for each in opening] == [(each.name, each.default) for each in making]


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
