"""The `thread` commands."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from lorepath.interfaces.cli import command, display
from lorepath.interfaces.cli.command import COUNT, Reply, created, with_memory
from lorepath.interfaces.cli.display import brief

if TYPE_CHECKING:
    from lorepath.api.memory import Memory
    from lorepath.api.threads import Thread, ThreadEvent, ThreadTree

_DEEPEST = 12

_THREAD = click.argument("name", metavar="THREAD")
# What the frame and the heading of a package take, around its one episode.
_FRAME_TOKENS = 400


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
        while len(following := children[run[-1].id]) == 1 and _branch_label(following[0]) == _branch_label(first):
            run += following
        margin = "│ " * min(depth, _DEEPEST)
        if opens_branch:
            yield click.style(f"{margin[:-2]}├─╮ {_branch_label(first)}", fg="green" if first.merged else "yellow")
        yield from (margin + line for line in _run_lines(run, display.width() - len(margin), tools))
        pending += _runs_from(following, depth, _branch_label(first))
    for each in tree.subagents:
        yield f"↳ subagent {each.id}  {display.fitted(each.title or '', 28)}"


def _branch_label(event: ThreadEvent) -> str | None:
    """Return the label of the side branch that an event is on, or None on the live path."""
    if event.merged:
        return "merged"
    return "tried and abandoned" if event.abandoned else None


def _runs_from(siblings: Sequence[ThreadEvent], depth: int, fate: str | None = None) -> list[_Run]:
    """Return the runs that start at a fork, as a stack: side branches are drawn before the path that they left."""
    onward = next((each for each in reversed(siblings) if _branch_label(each) == fate), None)
    aside = [_Run(each, depth + 1, True) for each in reversed(siblings) if each is not onward]
    return [_Run(onward, depth, False), *aside] if onward else aside


def _run_lines(run: Sequence[ThreadEvent], room: int, tools: bool) -> Iterator[str]:
    from lorepath.core.model.kinds import Kind

    noise = () if tools else (Kind.TOOL_CALL, Kind.OBSERVATION, Kind.EDIT)
    for folded, events in groupby(run, lambda each: each.kind in noise):
        if folded:
            yield display.dim(f"┊ {brief(_folded(list(events)), room - 2)}")
        else:
            yield from (_event_line(each, room) for each in events)


def _folded(events: Sequence[ThreadEvent]) -> str:
    from lorepath.core.model.data import CallData
    from lorepath.core.model.kinds import Kind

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
    from lorepath.core.model.data import EventData
    from lorepath.recall.renderer import role_of

    who = brief(EventData.of(event).change or role_of(event), 20)
    line = f"{who}: {brief(event.text, max(20, room - len(who) - 14))}" if event.text else who
    human = event.origin == "human"
    return f"{'●' if human else '○'} {display.dim(event.id[:8])} {click.style(line, bold=human)}"


@click.group()
def thread() -> None:
    """Read and write conversations as trees.

    A THREAD is its id, the vendor's session id, the name it was given, or `latest`.
    """


def _row(each: Thread, indent: str = "") -> tuple[object, ...]:
    day = each.updated_at.date() if each.updated_at else ""
    return (
        each.id,
        day,
        each.prompts,
        each.tool_calls,
        each.branch_points,
        indent + display.fitted(": ".join(filter(None, (each.speaker, each.title))), 54),
    )


@thread.command("list")
@command.all_projects
@with_memory
def list_threads(memory: Memory, all_projects: bool) -> Reply:
    """List threads, the most recent first, each with its subagents."""
    threads = memory.threads.list(all_projects=all_projects)
    below: dict[str | None, list[Thread]] = {}
    known = {each.id for each in threads}
    for each in threads:
        below.setdefault(each.parent_thread if each.parent_thread in known else None, []).append(each)

    def rows(parent: str | None) -> Iterator[tuple[object, ...]]:
        for each in below.get(parent, ()):
            yield _row(each, "└ " if parent else "")
            yield from rows(each.id)

    heading = ("thread", "last active", "prompts", "tools", "forks", "title")
    return Reply(
        {"threads": threads},
        lambda: display.table(list(rows(None)), heading),
        "There are no threads. Run `lorepath ingest --history`.",
    )


@thread.command()
@_THREAD
@click.option("--tools", is_flag=True, help="Show each tool call instead of folding them.")
@command.all_projects
@with_memory
def show(memory: Memory, name: str, tools: bool, all_projects: bool) -> Reply:
    """Draw a thread, with its abandoned branches."""
    tree = memory.threads.show(name, all_projects=all_projects)
    return Reply(tree, lambda: tree_lines(tree, tools))


@thread.command()
@_THREAD
@click.argument("text", default="")
@click.option("--role", type=click.Choice(["user", "assistant", "tool"]), help="Whose it is. [default: by its kind]")
@click.option("--kind", default="turn", show_default=True, help="The kind of event.")
@click.option("--data", metavar="JSON", default="{}", help="The kind's own fields, as a JSON object.")
@click.option("--ref", help="Your own id for it. Appending the same one again adds nothing.")
@click.option("--at", metavar="TIME", help="When it happened. [default: now]")
@command.labels
@with_memory
def append(memory: Memory, name: str, text: str, data: str, **options: Any) -> Reply:
    """Add an event to the live path. A new name starts a thread."""
    try:
        fields = json.loads(data)
    except RecursionError:
        raise click.BadParameter("it is nested too deeply", param_hint="--data") from None
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise click.BadParameter("it is not a JSON object", param_hint="--data")
    return created(memory.threads.append(name, text, data=fields, **options))


@thread.command()
@_THREAD
@click.option(
    "--assert",
    "asserted",
    nargs=2,
    multiple=True,
    metavar="KEY VALUE",
    help="Assert a fact first. Repeatable.",
)
@click.option("--retract", multiple=True, metavar="KEY", help="Retract a fact first. Repeatable.")
@with_memory
def facts(memory: Memory, name: str, asserted: Sequence[tuple[str, str]], retract: Sequence[str]) -> Reply:
    """Show what holds on the live path."""
    for key, value in asserted:
        memory.threads.assert_fact(name, key, value)
    for key in retract:
        memory.threads.retract_fact(name, key)
    held = memory.threads.facts(name)

    def lines() -> Iterator[str]:
        for fact in held:
            yield f"{click.style(brief(fact.key), bold=True)}  {display.dim(fact.id)}"
            yield from (each for line in fact.value.splitlines() for each in display.wrapped(line, "  "))

    return Reply({"facts": held}, lines, "Nothing holds on this path yet.")


@thread.command()
@_THREAD
@click.argument("at", metavar="[EVENT]", required=False)
@click.option("--note", help="What the branch is for.")
@with_memory
def branch(memory: Memory, name: str, at: str | None, note: str | None) -> Reply:
    """Carry on from an event. What followed it is abandoned."""
    return created(memory.threads.branch(name, at, note=note))


@thread.command()
@_THREAD
@click.argument("event")
@with_memory
def switch(memory: Memory, name: str, event: str) -> Reply:
    """Make the branch that holds an event the live one."""
    return created(memory.threads.switch(name, event))


@thread.command()
@_THREAD
@click.argument("start", metavar="[EVENT]", required=False)
@click.option("--reason", help="Why it was given up.")
@with_memory
def abandon(memory: Memory, name: str, start: str | None, reason: str | None) -> Reply:
    """Give up the live path from an event, or from its last branch point."""
    return created(memory.threads.abandon(name, start, reason=reason))


@thread.command()
@_THREAD
@click.argument("other", metavar="EVENT_OR_THREAD")
@click.option("--ours", multiple=True, metavar="KEY", help="Keep the live path's value of a fact. Repeatable.")
@click.option("--theirs", multiple=True, metavar="KEY", help="Take the other path's value. Repeatable.")
@with_memory
def merge(memory: Memory, name: str, other: str, ours: Sequence[str], theirs: Sequence[str]) -> Reply:
    """Adopt another path's facts. A conflict stops it until you choose."""
    result = memory.threads.merge(name, other, resolve=dict.fromkeys(ours, "ours") | dict.fromkeys(theirs, "theirs"))
    if result.merged:
        return Reply(result, lambda: [display.plain(f"Merged. Facts adopted: {', '.join(result.adopted) or 'none'}.")])
    rows = [(each.key, each.ours or "(retracted)", each.theirs or "(retracted)") for each in result.conflicts]
    failure = "These facts conflict, so nothing was merged. Choose each with --ours KEY or --theirs KEY."
    return Reply(result, lambda: display.table(rows, ("fact", "ours", "theirs")), failure=failure)


@thread.command()
@_THREAD
@click.option("--start", metavar="EVENT", help="The first event. [default: after the last episode]")
@click.option("--end", metavar="EVENT", help="The last event. [default: the end of the path]")
@click.option("--max-tokens", type=COUNT, help="The episode's size. [default: 600]")
@with_memory
def compact(memory: Memory, name: str, **options: Any) -> Reply:
    """Turn a stretch of the live path into an episode, and give it as a package."""
    from lorepath.core.model.packages import RetrievalRecipe

    episode = memory.threads.compact(name, **options)
    # An episode stored earlier may be larger than this call allows, and quoting adds a little to each line.
    room = len(episode.text.encode()) + _FRAME_TOKENS
    package = memory.compile(RetrievalRecipe(kind="item", start=episode.id, max_tokens=room))
    return Reply(package, lambda: [package.text])
