"""What hooks told agents, set against the sessions that have been read: at which step, and what followed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.model.data import CallData, ThreadData
from lorepath.core.model.kinds import MESSAGE, Kind, has_trait
from lorepath.core.model.lessons import ACTIVE
from lorepath.core.model.nodes import Node, Stored
from lorepath.memories.notes import calls, lesson_lookup
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.workspace.told_log import Telling, mark_of

# A host may write a step a little after its hook has run, and calls that are made together in any order.
_NEARBY_EVENTS = 30


class Step(NamedTuple):
    """A hook's answer, with its place in a thread."""

    telling: Telling
    thread: str | None = None
    """The thread of the agent that was told, or of its session if only that has been read."""
    after: str | None = None
    """The event that drew the answer, or else the last one before it. At a thread's start there is none."""
    is_its_step: bool = False
    """Whether that event is the one that drew the answer."""
    is_read: bool = False
    """Whether anything that this agent did afterwards has been read."""
    repeats: dict[str, str] = {}  # noqa: RUF012
    """For each lesson whose mistake the agent then made anyway, the first such call."""


def steps_of(graph: Graph, tellings: Sequence[Telling]) -> list[Step]:
    """Return these answers, which come oldest first, each in its place."""
    known = graph.of_kind(Kind.THREAD) if tellings else []
    # A host may give a subagent's thread its session's id, alone or before the subagent's own.
    subagents = {_ref(each).rpartition(":")[2]: each.id for each in known if ThreadData.of(each).parent_thread}
    sessions = {_ref(each): each.id for each in sorted(known, key=lambda each: not ThreadData.of(each).parent_thread)}
    sessions |= {each.id: each.id for each in known}
    heard: dict[tuple[str | None, bool], list[Telling]] = defaultdict(list)
    for each in tellings:
        own = subagents.get(each.agent) if each.agent else sessions.get(each.session)
        heard[own or sessions.get(each.session), own is not None].append(each)
    placed = (
        step
        for (thread, is_own), told in heard.items()
        for step in (_in_thread(graph, thread, told, is_own) if thread else map(Step, told))
    )
    return sorted(placed, key=lambda each: each.telling.time)


def _ref(thread: Stored) -> str:
    return thread.node.ref or thread.id


def _in_thread(graph: Graph, thread: str, tellings: Sequence[Telling], is_own: bool) -> Iterator[Step]:
    events = [each.node for each in threads.events(graph, thread) if each.node.is_on_a_path]
    places = {each.id: place for place, each in enumerate(events)}
    failed = [each for own in calls.calls_of([(thread, events)]) for each in own if each.status == "failed"]
    place, taken = -1, set[tuple[str, int]]()
    for telling in tellings:
        place = _place(events, telling, place, taken) if is_own else _last_before(events, telling.time, -1)
        taken.add((telling.event, place))
        # A call that was under way when the warning came could not heed it.
        later = [each for each in failed if places[each.nodes[0].id] > place and not 0 < each.time <= telling.time]
        lessons = _lessons_in(graph, telling) if is_own and later else []
        repeats = {
            each.id: call.nodes[0].id for call in later[::-1] for each in lesson_lookup.after_failure(lessons, call)
        }
        after = events[place] if place >= 0 else None
        is_its_step = is_own and after is not None and telling.step is not None and _mark(after) == telling.step
        yield Step(
            telling, thread, after.id if after else None, is_its_step, is_own and place + 1 < len(events), repeats
        )


def _lessons_in(graph: Graph, telling: Telling) -> list[Stored]:
    """Return an answer's lessons as they are now worked out, or else as they were, whatever their status since."""
    told = [each.sources[0] for each in telling.items if each.kind == Kind.LESSON and each.sources]
    found = {each.id: each for each in graph.revisions(told).values()} | graph.get(key for key, _ in told)
    return [replace(each, node=replace(each.node, status=ACTIVE)) for each in found.values()]


def _place(events: Sequence[Node], telling: Telling, previous: int, taken: set[tuple[str, int]]) -> int:
    """Return the position of the event that drew an answer. Without times, that is the next event that has its mark."""
    near = _last_before(events, telling.time, previous)
    if not any(each.occurred_at for each in events):
        candidates = [*range(max(previous, 0), len(events))]
    elif near + 1 == len(events):
        candidates = [near] if events else []  # The step itself may not have been read yet.
    else:
        before = [*range(near, max(near - _NEARBY_EVENTS, -1), -1)]
        after = range(near + 1, min(near + _NEARBY_EVENTS, len(events)))
        # A call is written before it runs, and a prompt on either side of its hook.
        candidates = [*before, *after]
        if "Tool" not in telling.event:
            candidates.sort(key=lambda each: abs((events[each].occurred_at or 0) - telling.time))
    free = (each for each in candidates if (telling.event, each) not in taken)
    return near if telling.step is None else next((each for each in free if _mark(events[each]) == telling.step), near)


def _last_before(events: Sequence[Node], time: int, otherwise: int) -> int:
    return max((place for place, each in enumerate(events) if 0 < (each.occurred_at or 0) <= time), default=otherwise)


def _mark(event: Node) -> int | None:
    if event.kind == Kind.TOOL_CALL:
        data = CallData.of(event)
        return mark_of(data.command, *data.paths)
    return mark_of(event.text) if has_trait(event.kind, MESSAGE) and event.origin != "tool" else None
