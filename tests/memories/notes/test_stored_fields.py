"""Lessons are made from fields and read from fields. Older stores have only text."""

import json
import subprocess
import sys

import pytest

from lorepath.core.model.data import CallData
from lorepath.core.model.lessons import LessonData
from lorepath.core.model.nodes import Node
from lorepath.memories.notes.lesson_nodes import stored
from lorepath.readers.transcripts import tools


@pytest.mark.parametrize("command", ["make lint", "pytest -q"])
def test_a_result_without_the_field_gives_the_same_error_from_its_text(command):
    result = tools.outcome(tools.describe("Bash", {"command": command}), "unknown flag: -q", failed=True)
    assert result.data.pop("error_lines") == "unknown flag: -q"
    older = Node(id="a", kind=result.kind, origin="tool", text=result.text, data=result.data)
    assert CallData.of_event(older, older.text, is_call=False).error_lines == "unknown flag: -q"


def test_a_stored_lesson_is_matched_to_a_task_without_the_parser():
    data = stored(LessonData(failing="ruff lint", working="cd web && ruff check '*.py'"))
    program = """
import json, sys, types
from lorepath.memories.notes import lesson_lookup
node = types.SimpleNamespace(status="active")
lesson = types.SimpleNamespace(id="a", node=node, data=json.loads(sys.argv[1]))
print(len(lesson_lookup.for_task([lesson], "run ruff check", asked=True)), "tree_sitter" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program, json.dumps(data)], text=True) == "1 False\n"
