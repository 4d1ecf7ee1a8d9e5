"""Drawing a thread's tree in the terminal."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import click

from lorepath.cli import display
from lorepath.cli.display import brief

if TYPE_CHECKING:
    from lorepath.conversation.threads import ThreadEvent, ThreadTree

_DEEPEST = 12


class _Run(NamedTuple):
    """The start of a stretch without forks."""

    first: ThreadEvent
    depth: int
    opens_branch: bool


def tree_lines(tree: ThreadTree, tools: bool) -> Iterator[str]:
    yield click.style(display.fitted(tree.thread.title or "Untitled"), bold=True)
    yield display.dim(display.plain(f"{tree.thread.id} {tree.thread.source.path or ''}".rstrip()))
    if tree.thread.forked_from:
        yield f"↰ carries on from thread {tree.thread.forked_from}"
    children: dict[str | None, list[ThreadEvent]] = defaultdict(list)
    for event in tree.events:
        children[event.parent].append(event)
    pending = _runs_from(children[None], 0)
    while pending:
        first, depth, opens_branch = pending.pop()
        run = [first]
        while len(following := children[run[-1].id]) == 1 and _fate(following[0]) == _fate(first):
            run += following
        margin = "│ " * min(depth, _DEEPEST)
        if opens_branch:
            yield click.style(f"{margin[:-2]}├─╮ {_fate(first)}", fg="green" if first.merged else "yellow")
        yield from (margin + line for line in _run_lines(run, display.width() - len(margin), tools))
        pending += _runs_from(following, depth, _fate(first))
    for each in tree.subagents:
        yield f"↳ subagent {each.id}  {display.fitted(each.title or '', 28)}"


def _fate(event: ThreadEvent) -> str | None:
    """None on the live path."""
    if event.merged:
        return "merged"
    return "tried and abandoned" if event.abandoned else None


def _runs_from(siblings: Sequence[ThreadEvent], depth: int, fate: str | None = None) -> list[_Run]:
    """As a stack: side branches are drawn first, and then the path that they left goes on."""
    onward = next((each for each in reversed(siblings) if _fate(each) == fate), None)
    aside = [_Run(each, depth + 1, True) for each in reversed(siblings) if each is not onward]
    return [_Run(onward, depth, False), *aside] if onward else aside


def _run_lines(run: Sequence[ThreadEvent], room: int, tools: bool) -> Iterator[str]:
    from lorepath.model.kinds import Kind

    noise = () if tools else (Kind.TOOL_CALL, Kind.OBSERVATION, Kind.EDIT)
    for folded, events in groupby(run, lambda each: each.kind in noise):
        if folded:
            yield display.dim(f"┊ {brief(_folded(list(events)), room - 2)}")
        else:
            yield from (_event_line(each, room) for each in events)


def _folded(events: Sequence[ThreadEvent]) -> str:
    from lorepath.model.data import CallData
    from lorepath.model.kinds import Kind

    calls = Counter(CallData.of(each).tool or "tool" for each in events if each.kind == Kind.TOOL_CALL)
    edited = [path for each in events if each.kind == Kind.EDIT for path in CallData.of(each).paths]
    failures = sum(CallData.of(each).failed for each in events)
    parts = [", ".join(tool if count == 1 else f"{tool} ×{count}" for tool, count in calls.items())]
    if failures:
        parts.append(f"{failures} failed")
    if edited:
        parts.append(f"edited {', '.join(dict.fromkeys(edited))}")
    return "; ".join(filter(None, parts)) or "tools"


def _event_line(event: ThreadEvent, room: int) -> str:
    from lorepath.model.data import EventData
    from lorepath.packages.rendering import role_of

    who = brief(EventData.of(event).change or role_of(event), 20)
    line = f"{who}: {brief(event.text, max(20, room - len(who) - 14))}" if event.text else who
    human = event.origin == "human"
    return f"{'●' if human else '○'} {display.dim(event.id[:8])} {click.style(line, bold=human)}"
