"""What hooks told agents in the last seven days, and what was seen to follow. Nothing here estimates a saving."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from lorepath.admin.told_steps import Step, steps_of
from lorepath.core.model.clock import DAY
from lorepath.core.model.kinds import Kind
from lorepath.core.text.excerpts import one_line
from lorepath.hosts.dialect import AFTER_TOOL, BEFORE_TOOL, PROMPT, START
from lorepath.store.graph import Graph
from lorepath.workspace import told_log
from lorepath.workspace.caller import Caller

MOMENTS = {
    START.event: "at the start",
    PROMPT.event: "beside a prompt",
    BEFORE_TOOL.event: "before a tool call",
    AFTER_TOOL.event: "after a tool call",
}
_MOST_TOLD = 3


class Warnings(Struct, frozen=True, kw_only=True):
    """How often an agent was told of a lesson in the last seven days, and then made that mistake all the same."""

    given: int = 0
    at_tool_calls: int = 0
    """This is part of `given`. The rest were in a brief, or beside a prompt."""
    repeated: int = 0
    """The warnings after which that agent met the lesson's error. The call that drew a warning is no repeat."""
    unread: int = 0
    """The warnings of which nothing can be said, since what the agent did next has not been read."""


class ToldMoment(Struct, frozen=True):
    """How often hooks spoke at one sort of moment, and for how many tokens."""

    event: str
    when: str
    times: int
    tokens: int


class OftenTold(Struct, frozen=True):
    """An item, with the start of its present text and how often it was told."""

    id: str
    kind: str
    text: str
    times: int


class ToldWeek(Struct, frozen=True, kw_only=True):
    """What hooks told agents unasked in the last seven days, on this machine. Tokens are estimated."""

    sessions: int = 0
    times: int = 0
    tokens: int = 0
    moments: tuple[ToldMoment, ...] = ()
    kinds: dict[str, int] = {}
    """How many items of each kind were told."""
    most_told: tuple[OftenTold, ...] = ()


def this_week(caller: Caller, graph: Graph) -> tuple[ToldWeek, Warnings, list[Step]]:
    """Return the week's figures, and the answers that they count, the oldest first."""
    start = caller.now() - 7 * DAY
    tellings = told_log.since(caller, start)
    steps = steps_of(graph, tellings)
    by_event = {event: [each.tokens for each in tellings if each.event == event] for event in MOMENTS}
    told = [item for each in tellings for item in each.items]
    week = ToldWeek(
        sessions=len({each.session for each in tellings}),
        times=len(tellings),
        tokens=sum(each.tokens for each in tellings),
        moments=tuple(ToldMoment(event, MOMENTS[event], len(own), sum(own)) for event, own in by_event.items() if own),
        kinds=dict(Counter(each.kind for each in told).most_common()),
        most_told=_most_told(graph, Counter(each.id for each in told if each.kind != Kind.THREAD)),
    )
    return week, _warnings(steps), steps


def _most_told(graph: Graph, counts: Counter[str]) -> tuple[OftenTold, ...]:
    nodes = graph.get(counts)
    ranked = [(nodes[each].node, times) for each, times in counts.most_common() if each in nodes][:_MOST_TOLD]
    return tuple(OftenTold(node.id, node.kind, one_line(node.title or node.text), times) for node, times in ranked)


def _warnings(steps: Sequence[Step]) -> Warnings:
    warned = [step for step in steps for each in step.telling.items if each.kind == Kind.LESSON]
    return Warnings(
        given=len(warned),
        at_tool_calls=sum(each.telling.event in (BEFORE_TOOL.event, AFTER_TOOL.event) for each in warned),
        repeated=sum(len(each.repeats) for each in steps),
        unread=sum(not each.is_read for each in warned),
    )
