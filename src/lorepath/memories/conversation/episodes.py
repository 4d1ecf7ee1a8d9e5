"""This module compacts a stretch of a thread into an episode, without a model. Every line cites its event."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile
from typing import NamedTuple

from lorepath.core.errors import InputError
from lorepath.core.model.data import CallData, DigestData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node, Stored
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.conversation import branches, exchanges, facts
from lorepath.memories.conversation.corrections import citation_fields, own_words
from lorepath.memories.conversation.short_forms import without_code
from lorepath.store import threads
from lorepath.store.graph import Graph

# Lines for each part, and characters for each line. The first pair that fits the limit is used.
_DETAIL = (
    *((60, 400), (40, 300), (24, 260), (18, 200), (14, 170), (12, 140), (10, 125), (8, 115)),
    *((7, 105), (6, 100), (5, 95), (4, 90), (3, 80), (2, 70), (1, 50)),
)
# When one line of each part is still too much, whole parts go, in this order.
_EXPENDABLE = ("Steps", "Plan", "Last run", "Facts", "Abandoned", "Files", "Corrections", "Open")
_ON_ONE_LINE = ("Goal", "Plan", "Files", "Last run")
_FILES_FOR_A_LINE = 2


class _Line(NamedTuple):
    """One line of an episode, with the event that it cites."""

    text: str
    event: Stored
    room: int = 1
    """The line's width, as a multiple of the usual."""
    also: Sequence[Stored] = ()
    """Other events that its text draws on."""


_Parts = dict[str, list[_Line]]


def corrections_at(graph: Graph, events: Sequence[Stored]) -> list[Stored]:
    ids = [make_id(each.id, "correction") for each in events if each.node.origin == "human"]
    found = graph.get(ids)
    return [found[each] for each in ids if each in found]


def on_live_path(graph: Graph, thread: str) -> list[Stored]:
    """Return the thread's episodes in the order of its path, less those whose end was abandoned."""
    stored = threads.events(graph, thread, [Kind.EPISODE])
    ends = {each.id: _last_step(graph, each) for each in stored}
    left = graph.abandoned(stored)
    return sorted((each for each in stored if each.id not in left), key=lambda each: ends[each.id])


def covered_until(graph: Graph, thread: str) -> int:
    """Return the last live step that an episode covers, or -1."""
    return max([-1, *(_last_step(graph, each) for each in threads.events(graph, thread, [Kind.EPISODE]))])


def _last_step(graph: Graph, episode: Stored) -> int:
    place = threads.place_of(graph, episode.node.parent or "")
    return place[1] if place else -1


def episode_of(graph: Graph, thread: Stored, stretch: Sequence[Stored], max_tokens: int) -> Node:
    shown, text = _fit_to_budget(_parts(graph, thread, stretch), max_tokens)
    cited = {each.id: each for lines in shown.values() for line in lines for each in (line.event, *line.also)}
    first, last = stretch[0], stretch[-1]
    place = citation_fields(last.node)
    place.update(source="", thread=thread.id, speaker=thread.node.speaker)
    if first.node.path == last.node.path:
        place["start_line"] = first.node.start_line
    return Node(
        id=make_id(thread.id, "episode", first.id),
        kind=Kind.EPISODE,
        origin="tool",
        title=thread.node.title,
        text=text or "Nothing was said.",
        labels=tuple(sorted({label for each in cited.values() for label in each.node.labels})),
        links=tuple(Link("derived_from", each) for each in cited),
        data={
            "events": len(stretch),
            "cites": {name.lower(): [line.event.id for line in lines] for name, lines in shown.items()},
        },
        **place,
    )


def rebuild_episode(graph: Graph, episode: Stored) -> Node:
    """Return the episode rebuilt within its present size, or unchanged if any of its events cannot be read."""
    node, thread = episode.node, graph.one(episode.node.thread or "")
    if thread and (last := _last_step(graph, episode)) >= 0:
        path = threads.live_events(graph, thread.id, last=last)
        stretch = list(dropwhile(lambda each: make_id(thread.id, "episode", each.id) != node.id, path))
        if len(stretch) >= max(1, DigestData.of(node).events):
            with suppress(InputError):
                return episode_of(graph, thread, stretch, count_tokens(node.text))
    return node


def _parts(graph: Graph, thread: Stored, stretch: Sequence[Stored]) -> _Parts:
    requests = [each for each in stretch if exchanges.is_request(each)]
    goal = exchanges.goal_of(requests or [each for each in stretch if each.node.kind == Kind.TURN][:1])
    corrected = {each.node.parent for each in corrections_at(graph, stretch)}
    held = facts.active(list(stretch))
    derived = {each.key: each for each in held if each.derived}
    plan, tests = derived.get("plan"), derived.get("tests")
    parts = {
        "Goal": [_Line(goal.node.text, goal, room=3)] if goal else [],
        "Plan": [_Line(facts.title_of_plan(plan.value), plan.event)] if plan else [],
        "Steps": _steps(stretch, goal, corrected),
        "Files": [_Line(path, event, room=3) for path, event in facts.edited_paths(stretch).items()],
        "Last run": [_Line(tests.value, tests.event, room=2)] if tests and not _failed(tests) else [],
        "Facts": [_Line(f"{each.key}: {each.value}", each.event) for each in held if not each.derived],
        "Corrections": [
            _Line(own_words(each.node.text).partition("\n\n")[0], each, room=2)
            for each in stretch
            if each.id in corrected
        ],
        "Abandoned": _abandoned(graph, thread, stretch),
        "Open": _open_lines(stretch, requests, derived),
    }
    return {name: lines for name, lines in parts.items() if lines}


def _steps(stretch: Sequence[Stored], goal: Stored | None, corrected: set[str | None]) -> list[_Line]:
    """Return what was asked, chosen and concluded after the goal. The last result gets the most room."""
    results = [each.id for each in exchanges.conclusions(stretch)]
    concluding = set(results)
    lines = []
    for event in stretch[stretch.index(goal) + 1 :] if goal else stretch:
        if event.id in concluding:
            lines.append(
                _Line(f"Agent: {without_code(event.node.text)}", event, room=4 if event.id == results[-1] else 1)
            )
        elif event.node.kind == Kind.ANSWER:
            lines.append(_Line(f"Chose: {exchanges.gist(event)}", event))
        elif exchanges.is_request(event) and event.id not in corrected:
            lines.append(_Line(f"Asked: {own_words(event.node.text) or event.node.text}", event))
    return lines


def _abandoned(graph: Graph, thread: Stored, stretch: Sequence[Stored]) -> list[_Line]:
    """Return a line for each abandoned branch in whose place this stretch carried on."""
    forks = {each.node.parent for each in stretch} | {stretch[-1].id}
    if stretch[0].step == 0:
        forks.add(None)
    left = [each for each in branches.abandoned(graph, thread.id) if each.left_at in forks]
    return [_Line(each.describe(120), each.opening, room=3, also=each.sources) for each in left]


def _open_lines(
    stretch: Sequence[Stored], requests: Sequence[Stored], derived: dict[str, facts.HeldFact]
) -> list[_Line]:
    lines = []
    if todos := derived.get("todos"):
        lines += [_Line(line, todos.event) for line in todos.value.splitlines()]
    if (tests := derived.get("tests")) and _failed(tests):
        lines.append(_Line(tests.value, tests.event, room=2))
    if requests and not exchanges.conclusions(since := stretch[stretch.index(requests[-1]) :]):
        calls = [each for each in since if each.node.kind == Kind.TOOL_CALL]
        lines.append(_Line(f"{'Unfinished' if calls else 'Unanswered'}: {requests[-1].node.text}", requests[-1], 2))
        lines += [_Line(f"Last call: {each.node.text}", each) for each in calls[-1:]]
    return lines


def _failed(tests: facts.HeldFact) -> bool:
    return not CallData.of(tests.event).passed


def _fit_to_budget(parts: _Parts, max_tokens: int) -> tuple[_Parts, str]:
    attempts: list[tuple[int, int, tuple[str, ...]]] = [(most, width, ()) for most, width in _DETAIL]
    attempts += [(*_DETAIL[-1], _EXPENDABLE[: dropped + 1]) for dropped in range(len(_EXPENDABLE))]
    for most, width, without in attempts:
        shown = {name: _lines_to_show(name, lines, most) for name, lines in parts.items() if name not in without}
        text = "\n".join(_rendered(name, lines, len(parts[name]), width) for name, lines in shown.items())
        if missing := [name.lower() for name in without if name in parts]:
            text += f"\nLeft out: {', '.join(missing)}."
        if count_tokens(text) <= max_tokens:
            return shown, text.strip()
    raise InputError(f"{max_tokens} tokens cannot hold an episode. Allow at least {count_tokens(text)}.")


def _lines_to_show(name: str, lines: list[_Line], most: int) -> list[_Line]:
    """Return the lines of a part to show: the latest files, or else a few from the start and more from the end."""
    if name == "Files":
        return lines[: most * _FILES_FOR_A_LINE]
    return lines if len(lines) <= most else [*lines[: most // 4], *lines[most // 4 - most :]]


def _rendered(name: str, lines: list[_Line], total: int, width: int) -> str:
    heading = name if total == len(lines) else f"{name} ({len(lines)} of {total})"
    cited = [f"{_flat(line.text, width * line.room)} [{line.event.id}]" for line in lines]
    return f"{heading}: {', '.join(cited)}" if name in _ON_ONE_LINE else "\n- ".join([f"{heading}:", *cited])


def _flat(text: str, width: int) -> str:
    return one_line(text.replace("\\\n", "\n"), width)
