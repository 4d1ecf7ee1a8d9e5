"""Working sessions for tests of packages: prompts, narration, calls and conclusions, as Claude Code writes them."""

from itertools import count
from pathlib import Path

from tests.ingest.planted import claude_session

_CALLS = count()
PADDING = "".join(
    f"- Step {number} of the plan went as expected, and needs no further remark here.\n" for number in range(12)
)


def call(narration, tool="Read", output="done", failed=False, **arguments):
    """An agent's remark with its call, and the call's result."""
    own = f"call{next(_CALLS)}"
    use = {"type": "tool_use", "id": own, "name": tool, "input": arguments or {"file_path": "notes.txt"}}
    result = {"type": "tool_result", "tool_use_id": own, "content": output, "is_error": failed}
    return [("assistant", [{"type": "text", "text": narration}, use]), ("user", [result])]


def edit(path):
    return call("Now the edit.", "Edit", file_path=path, old_string="a", new_string="b")


def asks(text):
    return [("user", text)]


def says(text):
    return [("assistant", text)]


def session(memory, name, *steps):
    file = Path.cwd().parent / f"{name}.jsonl"
    memory.ingest(claude_session(file, Path.cwd(), *(each for step in steps for each in step), session=name))
