"""What hooks really told agents, in the words of the time, less whatever has since been forgotten."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from lorepath.admin.told_steps import Step, steps_of
from lorepath.admin.told_week import MOMENTS, ToldWeek, Warnings, this_week
from lorepath.core.model.clock import to_datetime
from lorepath.core.model.data import ThreadData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind, kind_of
from lorepath.core.model.nodes import Stored
from lorepath.core.text.excerpts import one_line
from lorepath.interfaces.explorer.pages import SIZE, Page
from lorepath.memories.items import to_items
from lorepath.store.graph import Graph
from lorepath.workspace import told_log
from lorepath.workspace.caller import Caller
from lorepath.workspace.told_log import ToldItem, words_of

REPEATED = "repeated"


class Words(Struct, frozen=True, kw_only=True):
    """One item, as an agent was told it."""

    label: str
    title: str | None
    told: str | None
    """The remembered words that were given, or None if they have been forgotten or are withheld."""
    item: Item | None
    """The item as it is now, if it is still there."""
    is_reworded: bool
    repeated_at: str | None
    """For a lesson, the call in which the agent then made the mistake anyway."""


class Told(Struct, frozen=True, kw_only=True):
    """One answer of a hook."""

    at: datetime
    when: str
    host: str
    tokens: int
    to_subagent: bool
    thread: str | None
    after: str | None
    step: str | None
    """The start of the prompt or the call that drew the answer."""
    items: Sequence[Words]


class Week(Page[Told], frozen=True, kw_only=True):
    """The week's figures, as `status` has them, and a page of the answers that they count, the newest first."""

    week: ToldWeek
    lessons: Warnings


def week(caller: Caller, graph: Graph, show: str | None, offset: int) -> Week:
    """Return the week. `show` is a hook's event, or `repeated` for the warnings that a mistake followed."""
    figures, warnings, steps = this_week(caller, graph)
    steps = [each for each in steps[::-1] if show in (None, each.telling.event) or (show == REPEATED and each.repeats)]
    return Week(_in_words(graph, steps[offset : offset + SIZE]), len(steps), week=figures, lessons=warnings)


def in_thread(caller: Caller, graph: Graph, thread: Stored) -> list[Told]:
    """Return all that a thread's agent was told. A subagent's record is kept with that of its session."""
    lineage = [thread]
    while (parent := graph.one(ThreadData.of(lineage[-1]).parent_thread or "")) and parent not in lineage:
        lineage.append(parent)
    tellings = told_log.of_sessions(caller, (name for each in lineage for name in (each.id, each.node.ref) if name))
    return _in_words(graph, [each for each in steps_of(graph, tellings) if each.thread == thread.id])


def _in_words(graph: Graph, steps: Sequence[Step]) -> list[Told]:
    told = [item for step in steps for item in step.telling.items]
    then = graph.revisions(each for item in told for each in item.sources)
    now = graph.get(each.id for each in told)
    items = {each.id: each for each in to_items(graph, list(now.values()))}
    events = graph.get(each.after for each in steps if each.after and each.is_its_step)

    def words(item: ToldItem, step: Step) -> Words:
        was = then.get(item.sources[0][1]) if item.sources else None
        return Words(
            label="a pointer to a thread" if item.kind == Kind.THREAD else kind_of(item.kind).label,
            title=was.node.title if was and item.kind != Kind.THREAD else None,
            told=words_of(item, then),
            item=items.get(item.id),
            is_reworded=bool(was and item.id in now and now[item.id].node.text != was.node.text),
            repeated_at=step.repeats.get(item.id),
        )

    return [
        Told(
            at=to_datetime(step.telling.time),
            when=MOMENTS.get(step.telling.event, step.telling.event),
            host=step.telling.host,
            tokens=step.telling.tokens,
            to_subagent=bool(step.telling.agent),
            thread=step.thread,
            after=step.after,
            step=one_line(events[step.after].node.text) if step.is_its_step and step.after in events else None,
            items=[words(each, step) for each in step.telling.items],
        )
        for step in steps
    ]
