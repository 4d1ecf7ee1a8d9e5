"""Rules about the source that import-linter cannot state."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

import lorepath
from lorepath.core.model.kinds import KINDS

SOURCE = Path(lorepath.__file__).parent
_ENGINE = {"db", "Database", "query_in", "execute_in", "Sqlite", "Postgres"}


@pytest.fixture(scope="module")
def nodes():
    """Each name, comparison and call in the source, with its file."""
    return [
        (path.relative_to(SOURCE).as_posix(), node)
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute | ast.alias | ast.Compare | ast.Call)
    ]


def test_no_database_handle_leaves_the_store(nodes):
    """A feature passes its `Graph` or `Writer` to a named query, or has `Store.ask` run one."""
    found = [
        f"{name}:{node.lineno}"
        for name, node in nodes
        if not name.startswith("store/")
        if (isinstance(node, ast.Attribute) and node.attr in _ENGINE)
        or (isinstance(node, ast.alias) and node.name in _ENGINE)
    ]
    assert found == []


def test_the_modules_import_each_other_in_no_cycle_even_for_types():
    imports = grimp.build_graph("lorepath", cache_dir=None)
    needs = {each: imports.find_modules_directly_imported_by(each) for each in imports.modules}
    del needs["lorepath"]  # It names the public types, and loads each on first use.
    order = list(TopologicalSorter(needs).static_order())
    assert order.index("lorepath.store.graph") < order.index("lorepath.api.memory")


def test_no_kind_is_compared_or_queried_by_a_bare_string(nodes):
    """`Kind.NAME` is checked by mypy, and several kinds at once are a trait in the table."""
    other_kinds = ("readers/documents/", "workspace/blueprint/")  # Of Markdown blocks, and of fields.

    def operands(node):
        if isinstance(node, ast.Compare) and getattr(node.left, "attr", "") == "kind":
            return node.comparators
        return node.args if isinstance(node, ast.Call) and getattr(node.func, "attr", "").endswith("of_kind") else []

    found = [
        f"{name}:{node.lineno}"
        for name, node in nodes
        if not name.startswith(other_kinds)
        for operand in operands(node)
        if any(isinstance(each, ast.Constant) and each.value in KINDS for each in getattr(operand, "elts", [operand]))
    ]
    assert found == []


def test_every_string_that_a_kind_is_compared_with_is_in_the_table(nodes):
    named = {
        each.value
        for name, node in nodes
        if not name.startswith(("readers/", "hosts/"))
        if isinstance(node, ast.Compare) and getattr(node.left, "attr", "") == "kind"
        for each in getattr(node.comparators[-1], "elts", node.comparators[-1:])
        if isinstance(each, ast.Constant)
    }
    # A reader's `instruction` record becomes a directive, and `file` is a kind of mention in a rule.
    # `item` is a kind of recipe.
    assert named - KINDS.keys() == {"instruction", "file", "item"}
