"""This module finds a thread and reads along its path. A fork's path starts in the thread that it left."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.core.errors import NotFoundError
from lorepath.core.model.data import ThreadData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import EVENT_KINDS, Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.provenance import thread_id
from lorepath.core.model.scopes import project_of
from lorepath.hosts.table import hosts
from lorepath.memories.items import to_items
from lorepath.store import catalog, threads
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

LIVE = "live"
_KEY_PREFIXES = (LIVE, "chat", *(name for name, host in hosts().items() if host.reader))
# How a host tells the programs that it starts which conversation they serve.
_OWN_THREAD_VARIABLES = ("LOREPATH_THREAD", *(name for host in hosts().values() for name in host.thread_variables))
# Shorter than this, a new name is too likely to be the start of some id by chance.
_ID_PREFIX_CHARS = 6


def lookup(caller: Caller, graph: Graph, reference: str, *, exact: bool = False) -> Stored | None:
    """Find a thread by Lorepath's id, the vendor's or one of its events'. Unless `exact`, the start of any will do."""
    family = caller.here.family
    projects = dict.fromkeys((*family, *catalog.projects(graph)))  # A thread that was moved here has kept its id.
    guesses = [thread_id(project, f"{prefix}:{reference}") for project in projects for prefix in _KEY_PREFIXES]
    known = {key: each for key, each in graph.get(guesses).items() if project_of(each.scope) in family}
    known |= graph.get([reference])
    for guess in (reference, *guesses):
        if guess in known and known[guess].node.kind == Kind.THREAD:
            return known[guess]
    if exact or reference in known or not reference:
        return _thread_of(graph, known.get(reference))
    everything = graph.of_kind(Kind.THREAD)
    named = [each for each in everything if each.node.ref == reference]
    begun = [
        each for each in everything if each.id.startswith(reference) or (each.node.ref or "").startswith(reference)
    ]
    if named or begun or not graph.starting_with(reference):
        return _single_match(named or begun, reference)
    return _thread_of(graph, graph.resolve(reference))


def _thread_of(graph: Graph, part: Stored | None) -> Stored | None:
    return graph.one(part.node.thread) if part and part.node.thread else None


def lookup_for_writing(caller: Caller, graph: Graph, reference: str) -> Stored | None:
    """Find a thread as `lookup` does, but take the start of a name as a new name: `deploy` is not `deploy-2`."""
    if found := lookup(caller, graph, reference, exact=True):
        return found

    def is_meant(thread: Stored) -> bool:
        own_name = ThreadData.of(thread).vendor in (LIVE, "chat")
        ids = (thread.id,) if own_name else (thread.id, thread.node.ref or "")
        abbreviated = len(reference) >= _ID_PREFIX_CHARS and any(each.startswith(reference) for each in ids)
        return abbreviated or thread.node.ref == reference

    return _single_match([each for each in graph.of_kind(Kind.THREAD) if is_meant(each)], reference)


def _single_match(matches: Sequence[Stored], reference: str) -> Stored | None:
    """Return the one match, or raise if there are several. A session id shared with a subagent means the parent."""
    matches = [each for each in matches if not ThreadData.of(each).parent_thread] or matches
    if len(matches) > 1:
        listed = ", ".join(each.id for each in matches[:6])
        raise NotFoundError(f"Several threads match {reference!r}: {listed}. Give more of the id.")
    return matches[0] if matches else None


def find(caller: Caller, graph: Graph, reference: str) -> Stored:
    found = latest(caller, graph) if reference == "latest" else lookup(caller, graph, reference)
    if found is None:
        what = "no other thread here" if reference == "latest" else f"no thread {reference!r} here"
        raise NotFoundError(f"There is {what}. See `lorepath thread list`, or run `lorepath ingest --history`.")
    return found


def latest(caller: Caller, graph: Graph) -> Stored | None:
    """Return the main thread that moved last, other than the caller's own."""
    # A hook is told its session, and may be answered by a server that another session started.
    variables = () if caller.channel == "hook" else _OWN_THREAD_VARIABLES
    own = {caller.own_thread, *map(os.environ.get, variables)} - {None}
    others = {
        each.id: each
        for each in graph.of_kind(Kind.THREAD)
        if own.isdisjoint((each.id, each.node.ref)) and not ThreadData.of(each).parent_thread
    }
    times = threads.last_times(graph, others)
    best, best_time = None, (0, 0)
    for each in sorted(times, key=times.__getitem__, reverse=True):
        if best and times[each] <= best_time:
            break
        if events := window(graph, each, 1):
            time, seq = times[each]
            if events[-1].node.occurred_at is None:
                time = min(time, _file_time(caller, events[-1]))
            if best is None or (time, seq) > best_time:
                best, best_time = others[each], (time, seq)
    return best


def _file_time(caller: Caller, event: Stored) -> int:
    """Return when an event's transcript last changed, which alone dates an undated event, or 0 if it is gone."""
    root = caller.root_of(event.scope) or caller.here.root
    try:
        return int(os.stat(root / event.node.path).st_mtime * 1000) if event.node.path else 0
    except (OSError, ValueError):
        return 0


def ancestry(graph: Graph, event: str) -> list[str]:
    """Return the ids from a root to an event, across forks, whether or not that path is live."""
    path: dict[str, None] = {}
    at: str | None = event
    while at is not None and at not in path and (place := threads.place_of(graph, at)):
        parents = threads.parents(graph, place[0])
        while at is not None:
            path[at] = None
            root, at = at, parents[at]
        at = threads.stated_parent(graph, root)
        at = None if at in parents else at
    return list(reversed(path))


def along(graph: Graph, ids: Sequence[str], kinds: Sequence[str] = EVENT_KINDS) -> list[Stored]:
    found = graph.get(ids)
    return [found[each] for each in ids if each in found and found[each].node.kind in kinds]


def inherited(graph: Graph, thread: str, kinds: Sequence[str] = EVENT_KINDS) -> list[Stored]:
    start = threads.fork_point(graph, thread)
    return [each for each in along(graph, ancestry(graph, start), kinds) if each.node.thread != thread] if start else []


def live(graph: Graph, thread: str, kinds: Sequence[str] = EVENT_KINDS, origin: str | None = None) -> list[Stored]:
    before = [each for each in inherited(graph, thread, kinds) if origin in (None, each.node.origin)]
    return [*before, *threads.live_events(graph, thread, kinds, origin=origin)]


def window(graph: Graph, thread: str, turns: int) -> list[Stored]:
    """Return the live path from its last `turns` turns on. The cost does not grow with the thread."""
    events: list[Stored] = []
    wanted, last = turns, None
    met = set()
    at = thread
    # Steps describe the present, so a view of the past has to read the whole path.
    while at not in met and not graph.view.historical:
        met.add(at)
        steps = threads.last_steps(graph, at, Kind.TURN, wanted, last)
        wanted -= len(steps)
        events[:0] = threads.live_events(graph, at, first=0 if wanted else steps[-1], last=last)
        start = threads.fork_point(graph, at) if wanted else None
        if start is None or (place := threads.place_of(graph, start)) is None:
            return events
        at, last = place
        if last < 0:  # The parent has left the path that the fork carries on from.
            break
    events = live(graph, thread)
    starts = [position for position, each in enumerate(events) if each.node.kind == Kind.TURN]
    return events[starts[-turns] :] if len(starts) >= turns else events


def live_items(graph: Graph, events: Sequence[Stored]) -> list[Item]:
    """Return a live path's events as items. What a fork inherited is live even if its parent has left that path."""
    return [replace(item, abandoned=False) if item.abandoned else item for item in to_items(graph, events)]
