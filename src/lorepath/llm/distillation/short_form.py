"""A session's short form: the person's words, the agent's statements, its calls, and the telling lines of errors.

Other tool output is left out. A long session is cut down to a budget, and its start and its end are cut last.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.model.data import CallData, EventData, TurnData
from lorepath.core.model.kinds import MESSAGE, OBJECTS, RESULT, STOPS, Kind, has_trait
from lorepath.core.model.nodes import Node
from lorepath.core.secrets.redaction import redact
from lorepath.core.text.excerpts import ELLIPSIS, printable
from lorepath.core.text.frame import defuse, without_own_output
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.conversation.short_forms import tidy
from lorepath.readers.transcripts.tools import is_shell

USER, AGENT, ERROR = "USER", "AGENT", "ERROR"
_FIRST_LINES, _LAST_LINES = 2, 20
_SCALES = (1.0, 0.6, 0.35)
# An agent's shorter sentence that ends in a colon only announces its next call.
_ANNOUNCEMENT_CHARS = 90
_FILE_LISTS = ("READ", "EDITED")


class _Sort(NamedTuple):
    """How one sort of line is shown. Those of the highest `rank` are the first to be left out."""

    label: str
    width: int
    rank: int


_PERSON, _CLOSING, _PLAN = _Sort(USER, 5000, 0), _Sort(AGENT, 3500, 1), _Sort("PLAN", 3500, 2)
_STATEMENT, _ANNOUNCEMENT = _Sort(AGENT, 1500, 2), _Sort(AGENT, 1500, 4)
_FAILED, _ERROR = _Sort("RAN", 500, 2), _Sort(ERROR, 700, 2)
_COMMAND, _EDIT = _Sort("RAN", 500, 3), _Sort("EDITED", 400, 3)
_READ, _CALL, _PROGRAM = _Sort("READ", 300, 5), _Sort("CALLED", 160, 5), _Sort("PROGRAM", 1000, 2)


class Line(NamedTuple):
    """One event as the model sees it. The node's text is the one that is shown."""

    label: str
    event: Node
    rank: int

    @property
    def is_quotable(self) -> bool:
        """Whether the person or the agent wrote it, and no program."""
        return self.label not in (ERROR, _PROGRAM.label)


def lines_of(events: Sequence[Node], root: Path, most_tokens: int) -> list[Line]:
    """Return the lines for a session's events, within the budget."""
    inside = re.compile(rf"cd ['\"]?{re.escape(str(root))}/?['\"]? *(?:&&|;|\n)\s*|{re.escape(str(root))}/(?=[\w.])")
    whole = [
        (sort, event, _plain(inside.sub("", without_own_output(text))))
        for sort, event, text in _without_repeats(events)
    ]
    for scale in _SCALES:
        lines = [
            Line(sort.label, replace(event, text=_cut(text, int(sort.width * scale))), sort.rank)
            for sort, event, text in whole
            if text
        ]
        costs = [count_tokens(rendered([each]) + "\n") for each in lines]
        if (excess := sum(costs) - most_tokens) <= 0:
            return lines
    left_out = set()
    for place in sorted(
        range(len(lines)), key=lambda at: (not _FIRST_LINES <= at < len(lines) - _LAST_LINES, -lines[at].rank)
    ):
        if excess > 0:
            left_out.add(place)
            excess -= costs[place]
    return [each for place, each in enumerate(lines) if place not in left_out]


def rendered(lines: Sequence[Line]) -> str:
    """Return the lines as text. Only a label starts at the margin, so no text can pass for another speaker's."""
    shown = []
    for label, run in groupby(lines, key=lambda each: each.label):
        texts = [each.event.text.replace("\n", "\n  ") for each in run]
        shown += [f"{label}: {each}" for each in ([", ".join(texts)] if label in _FILE_LISTS else texts)]
    return "\n".join(shown)


def _without_repeats(events: Sequence[Node]) -> Iterator[tuple[_Sort, Node, str]]:
    """Yield each event that is shown. What was read or called before is not shown again, nor a run of the same edit."""
    seen: set[str] = set()
    last_edit = ""
    for event, following in zip(events, [*events[1:], None], strict=True):
        if not (shown := _shown(event, following)):
            continue
        sort, text = shown
        if sort in (_ERROR, _PERSON):  # What is run after these may be the repair.
            seen = {each for each in seen if not each.startswith(_COMMAND.label)}
            last_edit = ""
        key = sort.label + text
        if not ((sort in (_READ, _CALL, _COMMAND) and key in seen) or key == last_edit):
            yield sort, event, text
        seen.add(key)
        last_edit = key if sort is _EDIT else last_edit


def _shown(event: Node, following: Node | None) -> tuple[_Sort, str] | None:
    call = CallData.of_event(event, event.text, is_call=event.kind == Kind.TOOL_CALL)
    if event.origin == "human":
        return _said_by_the_person(event)
    if has_trait(event.kind, MESSAGE):
        if following is None or following.origin == "human":
            return _CLOSING, tidy(event.text)
        announces = len(event.text) < _ANNOUNCEMENT_CHARS and event.text.endswith(":")
        return _ANNOUNCEMENT if announces else _STATEMENT, tidy(event.text)
    if event.kind == Kind.PLAN and EventData.of(event).form == "plan":
        return _PLAN, tidy(event.text)
    if event.kind == Kind.EDIT:
        return _EDIT, ", ".join(call.paths)
    if has_trait(event.kind, RESULT):
        return (_ERROR, call.error_lines) if call.error_lines else None
    if event.kind != Kind.TOOL_CALL or "lorepath" in call.tool.lower():
        return None
    if is_shell(call.tool):
        return _FAILED if call.status == "failed" else _COMMAND, call.command
    if call.status == "failed":
        return _FAILED, event.text
    if following and following.kind in (Kind.EDIT, Kind.PLAN):
        return None
    return (_READ, ", ".join(call.paths)) if call.paths and not call.command else (_CALL, event.text)


def _said_by_the_person(event: Node) -> tuple[_Sort, str]:
    if has_trait(event.kind, STOPS):
        return _PERSON, f"[{'refused that call' if has_trait(event.kind, OBJECTS) else 'interrupted'}] {event.text}"
    if question := EventData.of(event).question:
        return _PERSON, f"[asked: {question}] {event.text}"
    return _PROGRAM if TurnData.of(event).scripted else _PERSON, event.text


def _plain(text: str) -> str:
    """Return the text redacted, unable to pass for a host's frame, and without blank lines and rules."""
    lines = printable(defuse(redact(text))).splitlines()
    return "\n".join(each.rstrip() for each in lines if any(map(str.isalnum, each))).strip()


def _cut(text: str, width: int) -> str:
    """Return the text, or its start and its end."""
    if len(text) <= width:
        return text
    start, end = text[: width * 2 // 3], text[-width // 3 :]
    return f"{start.rpartition(' ')[0] or start} {ELLIPSIS} {end.partition(' ')[2] or end}"
