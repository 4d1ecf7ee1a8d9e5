"""Cursor's tool calls, which its database and its transcripts give with the same arguments."""

from collections.abc import Iterator
from typing import Any

from lorepath.core.model.kinds import Kind
from lorepath.readers.json_fields import as_dict, as_dicts, as_text, at
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.transcripts import steps, tools
from lorepath.readers.transcripts.steps import Step


def describe(name: str, arguments: dict[str, Any], cwd: str | None, call_id: str) -> tools.Call:
    return tools.describe(name or "tool", with_usual_names(arguments), cwd, call_id=call_id)


def with_usual_names(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return a call's arguments, with other agents' names for those that only Cursor calls so."""
    query = next(filter(None, (as_text(arguments, key) for key in ("search_term", "glob_pattern"))), "")
    return {"query": query, "path": arguments.get("target_directory")} | arguments


class Todos:
    """A conversation's to-do list. Cursor's updates can name only the items and fields that change."""

    def __init__(self) -> None:
        self._items: dict[str, dict[str, Any]] = {}

    def update(self, call: tools.Call, arguments: dict[str, Any]) -> list[Step]:
        """Return the plan that this call writes, as to-dos or in prose, if it writes one."""
        if call.name in ("create_plan", "CreatePlan"):
            return steps.said(Kind.PLAN, "agent", as_text(arguments, "plan"), form="plan")
        if call.name not in ("todo_write", "TodoWrite"):
            return []
        if not arguments.get("merge"):
            self._items = {}
        for item in as_dicts(arguments, "todos"):
            name = as_text(item, "id") or as_text(item, "content")
            self._items.setdefault(name, {}).update({field: value for field, value in item.items() if value})
        return steps.planned([each for each in self._items.values() if as_text(each, "content")])


def steps_of(record: dict[str, Any], cwd: str | None, todos: Todos) -> Iterator[Step]:
    """Yield a call and its result, from the `toolFormerData` of a message in the database."""
    if not (record.get("name") or record.get("tool")):
        return
    arguments = as_dict(parse_or_none(record.get("params"))) | as_dict(parse_or_none(record.get("rawArgs")))
    call = describe(as_text(record, "name"), arguments, cwd, as_text(record, "toolCallId"))
    result = parse_or_none(record.get("result"))
    yield steps.called(call)
    if record.get("userDecision") == "rejected" or at(result, "rejected") is True:
        yield steps.rejected(call, "")
    elif record.get("status") == "error":
        error = parse_or_none(record.get("error"))
        cause = as_text(error, "modelVisibleErrorMessage") or as_text(record, "error") or as_text(record, "result")
        yield from steps.resulted(tools.outcome(call, cause, failed=True))
    elif record.get("status") == "cancelled":
        call.settle("cancelled")
    elif record.get("status") == "completed":
        yield from todos.update(call, arguments)
        code = at(result, "exitCodeV2") or at(result, "exitCode")
        yield from steps.resulted(tools.outcome(call, as_text(result, "output"), failed=bool(code), exit_status=code))
