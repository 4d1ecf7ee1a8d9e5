"""This module finds what holds at a path's end: asserted facts, the plan, to-dos, edits and the last test run."""

from collections.abc import Iterable
from typing import NamedTuple

from lorepath.core.model.data import CallData, EventData
from lorepath.core.model.kinds import STATE, Kind, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.hosts.table import is_plan_draft

KINDS = kinds_with(STATE)
_DONE = ("[x]", "[-]")
_MARK_CHARS = len("[x]")
_GENERIC_HEADINGS = ("", "plan", "context", "implementation plan", "summary", "overview")


class HeldFact(NamedTuple):
    """A fact that holds at the end of a path."""

    key: str
    value: str
    event: Stored
    """The last event that it rests on."""
    derived: bool


def asserted(events: Iterable[Stored]) -> dict[str, Stored]:
    """Return the assertion in force for each key."""
    held = {}
    for event in events:
        if event.node.kind == Kind.ASSERTION:
            held[EventData.of(event).key or event.id] = event
        elif event.node.kind == Kind.RETRACTION:
            held.pop(EventData.of(event).key or "", None)
    return held


def value_of(assertion: Stored) -> str:
    return assertion.node.text.removeprefix(f"{EventData.of(assertion).key}: ")


def active(events: list[Stored]) -> list[HeldFact]:
    stated = [HeldFact(key, value_of(event), event, derived=False) for key, event in asserted(events).items()]
    return [*filter(None, (_plan(events), _todos(events), _files(events), _tests(events))), *stated]


def title_of_plan(plan: str) -> str:
    lines = (line.strip("#*: \t") for line in plan.splitlines())
    return next((line for line in lines if line.lower() not in _GENERIC_HEADINGS), "Plan").removeprefix("Plan: ")


def _plan(events: list[Stored]) -> HeldFact | None:
    """Return the latest plan that the person did not refuse."""
    plans: list[Stored] = []
    undecided = False
    for event in events:
        node = event.node
        if node.kind == Kind.PLAN and EventData.of(node).form == "plan":
            plans.append(event)
            undecided = True
        elif node.kind == Kind.REJECTION and undecided and "plan" in CallData.of(node).tool.lower():
            plans.pop()
            undecided = False
        elif node.kind == Kind.APPROVAL:
            undecided = False
    return HeldFact("plan", plans[-1].node.text, plans[-1], derived=True) if plans else None


def _todos(events: list[Stored]) -> HeldFact | None:
    todos: dict[object, str] = {}
    last = None
    for event in (each for each in events if each.node.kind == Kind.PLAN):
        node, plan = event.node, EventData.of(event)
        if plan.form == "todos":
            todos, last = dict(enumerate(node.text.splitlines())), event
        elif plan.form == "task":
            task, last = plan.task or event.id, event
            mark, words = node.text[:_MARK_CHARS], node.text[_MARK_CHARS:]
            if not words.strip():
                words = todos[task][_MARK_CHARS:] if task in todos else f" task {task}"
            todos[task] = mark + words
    waiting = [line for line in todos.values() if not line.startswith(_DONE)]
    return HeldFact("todos", "\n".join(waiting), last, derived=True) if waiting and last else None


def edited_paths(events: Iterable[Stored]) -> dict[str, Stored]:
    """Return each edited file with its last edit, the most recent first."""
    edits = [(path, event) for event in events if event.node.kind == Kind.EDIT for path in CallData.of(event).paths]
    latest: dict[str, Stored] = {}
    for path, event in reversed(edits):
        if not is_plan_draft(path):
            latest.setdefault(path, event)
    return latest


def _files(events: list[Stored]) -> HeldFact | None:
    paths = edited_paths(events)
    return HeldFact("files", "\n".join(paths), next(iter(paths.values())), derived=True) if paths else None


def _tests(events: list[Stored]) -> HeldFact | None:
    runs = [position for position, each in enumerate(events) if each.node.kind == Kind.VALIDATION]
    if not runs:
        return None
    since = len(edited_paths(events[runs[-1] :]))
    note = f"\n({since} {'file' if since == 1 else 'files'} edited since)" if since else ""
    return HeldFact("tests", events[runs[-1]].node.text + note, events[runs[-1]], derived=True)
