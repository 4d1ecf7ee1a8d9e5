"""Finding a thread, and reading along its path. A fork's path starts in the thread that it left."""

import os
from collections.abc import Sequence

from lorepath.conversation.capture import thread_id
from lorepath.errors import NotFoundError
from lorepath.model.nodes import ABANDONED, Stored
from lorepath.model.paths import effective_parents
from lorepath.model.vocabulary import EVENT_KINDS
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace

DEFAULT_WINDOW_TURNS = 40
LIVE = "live"
_KEY_PREFIXES = (LIVE, "claude", "codex", "chat", "gemini", "opencode", "cursor")
# How a host tells the programs that it starts which conversation they serve.
_OWN_THREAD_VARIABLES = ("LOREPATH_THREAD", "CLAUDE_CODE_SESSION_ID", "CLAUDE_SESSION_ID", "CODEX_THREAD_ID")
_FORK_DEPTH = 50


def lookup(workspace: Workspace, graph: Graph, reference: str, *, exact: bool = False) -> Stored | None:
    """By Lorepath's id or the vendor's. Unless `exact`, the start of either will do."""
    guesses = [
        thread_id(project, f"{prefix}:{reference}") for project in workspace.here.family for prefix in _KEY_PREFIXES
    ]
    known = graph.get([reference, *guesses])
    if found := next(
        (known[each] for each in (reference, *guesses) if each in known and known[each].node.kind == "thread"),
        None,
    ):
        return found
    if exact or not reference:
        return None
    matches = [
        each
        for each in graph.of_kind("thread")
        if each.id.startswith(reference) or (each.node.ref or "").startswith(reference)
    ]
    matches = [each for each in matches if not each.node.data.get("parent_thread")] or matches
    if len(matches) > 1:
        raise NotFoundError(
            f"Several threads match {reference!r}: {', '.join(each.id for each in matches[:6])}. Give more of the id."
        )
    return matches[0] if matches else None


def find(workspace: Workspace, graph: Graph, reference: str) -> Stored:
    found = latest(workspace, graph) if reference == "latest" else lookup(workspace, graph, reference)
    if found is None:
        what = "no other thread here" if reference == "latest" else f"no thread {reference!r} here"
        raise NotFoundError(f"There is {what}. See `lorepath thread list`, or run `lorepath ingest --history`.")
    return found


def latest(workspace: Workspace, graph: Graph) -> Stored | None:
    """The main thread that moved last, other than the caller's own."""
    own = {workspace.own_thread, *(os.environ.get(name) for name in _OWN_THREAD_VARIABLES)} - {None}
    others = {
        each.id: each
        for each in graph.of_kind("thread")
        if own.isdisjoint((each.id, each.node.ref)) and not each.node.data.get("parent_thread")
    }
    times = threads.last_times(graph.db, others)
    newest = sorted(times, key=times.__getitem__, reverse=True)
    return next((others[each] for each in newest if window(graph, each, 1)), None)


def ancestry(graph: Graph, event: str) -> list[str]:
    """The ids from a root to an event, across forks, whether or not that path is live."""
    path: list[str] = []
    at: str | None = event
    for _ in range(_FORK_DEPTH):
        if at is None or (place := threads.place_of(graph.db, at)) is None:
            break
        joints = threads.skeleton(graph.db, place[0])
        parents = effective_parents([(each.id, each.parent) for each in joints])
        while at is not None:
            path.append(at)
            at = parents[at]
        at = next(each.parent for each in joints if each.id == path[-1])
        at = None if at in parents else at
    return list(dict.fromkeys(reversed(path)))


def along(graph: Graph, ids: Sequence[str], kinds: Sequence[str] = EVENT_KINDS) -> list[Stored]:
    found = graph.get(ids)
    return [found[each] for each in ids if each in found and found[each].node.kind in kinds]


def inherited(graph: Graph, thread: str, kinds: Sequence[str] = EVENT_KINDS) -> list[Stored]:
    start = threads.fork_point(graph.db, thread)
    return [each for each in along(graph, ancestry(graph, start), kinds) if each.node.thread != thread] if start else []


def live(graph: Graph, thread: str, kinds: Sequence[str] = EVENT_KINDS, origin: str | None = None) -> list[Stored]:
    before = [each for each in inherited(graph, thread, kinds) if origin in (None, each.node.origin)]
    return [*before, *threads.live_events(graph, thread, kinds, origin=origin)]


def window(graph: Graph, thread: str, turns: int) -> list[Stored]:
    """The live path from its last so many turns on. The cost does not grow with the thread."""
    steps = threads.last_steps(graph.db, thread, "turn", turns)
    if len(steps) == turns:
        return threads.live_events(graph, thread, first=steps[-1])
    events = live(graph, thread)
    starts = [position for position, each in enumerate(events) if each.node.kind == "turn"]
    return events[starts[-turns] :] if len(starts) > turns else events


def abandoned_starts(events: Sequence[Stored]) -> list[Stored]:
    """For each abandoned branch among these events, the first thing said on it."""
    off_path = {each.id: each for each in events if each.step == ABANDONED}
    branch_of: dict[str, str] = {}
    first: dict[str, Stored] = {}
    for event in off_path.values():
        branch = branch_of[event.id] = branch_of.get(event.node.parent or "", event.id)
        if event.node.text and event.node.kind != "transition":
            first.setdefault(branch, event)
    return list(first.values())
