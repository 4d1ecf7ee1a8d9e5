"""One thread in the order in which it is read: the live path, with each abandoned branch where it forked."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from lorepath.api.threads import Thread, describe_threads
from lorepath.core.model.data import Data, ThreadData
from lorepath.core.model.items import Item, extend
from lorepath.core.model.kinds import DELIVERY, MESSAGE, Kind, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.core.model.thread_tree import MERGED
from lorepath.core.text.excerpts import one_line
from lorepath.interfaces.explorer.tellings import Told, in_thread
from lorepath.memories.items import to_items
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

SIZE = 300
_LANDMARK_CHARS = 90


class Entry(Item, frozen=True, kw_only=True):
    """An event, with the side branch that it is on, if any."""

    branch: str | None
    """The id of that branch's first event."""
    depth: int
    """The number of forks between the event and the live path."""
    merged: bool


class Landmark(Struct, frozen=True):
    """The start of something that the person said on the live path, or of a branch that leaves it."""

    id: str
    text: str
    is_branch: bool


class Transcript(Struct, frozen=True, kw_only=True):
    """A page of a thread, with what is needed to find one's way in the whole."""

    thread: Thread
    parent: Thread | None
    """The parent of a subagent's thread, if it is in memory."""
    items: Sequence[Entry]
    at: str | None
    """The event that was asked for or, if that has been forgotten, the nearest that is left."""
    start: int
    total: int
    size: int = SIZE
    last: str | None
    """The id of the event that is read last."""
    landmarks: Sequence[Landmark]
    subagents: Sequence[Thread]
    told: Sequence[Told]
    """All that hooks told this thread's agent, on any page."""


class Place(NamedTuple):
    """The position at which an event is drawn."""

    id: str
    branch: str | None
    depth: int


def transcript(caller: Caller, graph: Graph, thread: Stored, at: str | None, offset: int) -> Transcript:
    """Return the page that holds the event `at`, or else starts at `offset`. Both ways give the same page breaks."""
    places = _places(graph, thread.id)
    order, erased = (
        [each.id for each in places],
        {each.id for each in threads.skeleton(graph, thread.id) if each.kind == Kind.ERASED},
    )
    places, kept = [each for each in places if each.id not in erased], set(order) - erased
    at = _nearest(order, kept, at)
    start = next((number - number % SIZE for number, each in enumerate(places) if each.id == at), offset)
    page = places[start : start + SIZE]
    stored = graph.get(each.id for each in page)
    page = [each for each in page if each.id in stored]
    items = to_items(graph, [stored[each.id] for each in page])
    below = [each for each in graph.of_kind(Kind.THREAD) if ThreadData.of(each).parent_thread == thread.id]
    parent = graph.one(ThreadData.of(thread).parent_thread or "")
    return Transcript(
        thread=describe_threads(graph, [thread])[0],
        parent=describe_threads(graph, [parent])[0] if parent else None,
        items=[
            extend(item, Entry, branch=place.branch, depth=place.depth, merged=stored[item.id].step == MERGED)
            for place, item in zip(page, items, strict=True)
        ],
        at=at,
        start=start,
        total=len(places),
        last=places[-1].id if places else None,
        landmarks=_landmarks(graph, thread.id, places),
        subagents=describe_threads(graph, below)[::-1],
        told=[replace(each, after=_nearest(order, kept, each.after)) for each in in_thread(caller, graph, thread)],
    )


def _landmarks(graph: Graph, thread: str, places: Sequence[Place]) -> list[Landmark]:
    found = {each.id: each for each in threads.live_events(graph, thread, kinds_with(MESSAGE), origin="human")}
    found |= graph.get(each.id for each in places if each.id == each.branch)
    return [
        Landmark(each.id, one_line(found[each.id].node.text, _LANDMARK_CHARS), each.branch is not None)
        for each in places
        if each.id in found
    ]


def _nearest(order: Sequence[str], kept: set[str], event: str | None) -> str | None:
    """Return an event or, if it has been forgotten, the last one before it that is left."""
    if event in kept or event not in order:
        return event
    return next((each for each in order[order.index(event) :: -1] if each in kept), None)


def _places(graph: Graph, thread: str) -> list[Place]:
    """Return a thread's events in reading order, erased ones too, with each activation after its event."""
    skeleton = threads.skeleton(graph, thread)
    asides = defaultdict(list)
    for each in threads.events(graph, thread, kinds_with(DELIVERY)):
        if Data.of(each).aside:
            asides[each.node.parent].append(each.id)
    ordered = reading_order(threads.parents(graph, thread), {each.id for each in skeleton if each.step >= 0})
    return [place._replace(id=key) for place in ordered for key in (place.id, *asides[place.id])]


def reading_order(parents: Mapping[str, str | None], live: set[str]) -> Iterator[Place]:
    """Yield events in order: at each fork the branches that were left, whole and oldest first, then the onward one.

    That is the live one or, within a branch that was left, the latest. `parents` is in the order of arrival.
    """
    children = defaultdict(list)
    for event, parent in parents.items():
        children[parent].append(event)

    def following(event: str | None, branch: str | None, depth: int) -> list[Place]:
        own = children[event]
        onward = [each for each in own if each in live] if branch is None else own[-1:]
        left = [Place(each, each, depth + 1) for each in own if each not in onward]
        return [*left, *(Place(each, branch, depth) for each in onward)][::-1]

    waiting = following(None, None, 0)
    while waiting:
        yield (place := waiting.pop())
        waiting += following(*place)
