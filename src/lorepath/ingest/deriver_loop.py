"""The loop that runs the derivers and keeps the store to their output. A person's verdict on a node always stands.

A note for each deriver, project and owner says how far it has got, and commits with the last of that work.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from itertools import islice

from lorepath.core.errors import BlueprintError
from lorepath.core.model.data import TurnData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.reports import Progress
from lorepath.core.model.scopes import is_owner, personal_scope, user_scope
from lorepath.ingest import derivers
from lorepath.ingest.derivers import EventDeriver, ProjectDeriver
from lorepath.store import erasure
from lorepath.store.log import last_seq
from lorepath.store.rows import load, rows_where
from lorepath.store.schema import get_meta, set_meta
from lorepath.store.writer import Writer
from lorepath.workspace.workspace import Workspace

DERIVED_NOTES = "derived:"
_LOOK_BACK = 30
# A batch holds the write lock for a few tenths of a second, which other writers can wait out.
_BATCH = 4000


def from_events(writer: Writer, project: str, events: Sequence[Node]) -> None:
    """Derive from events as they are stored. They must be redacted: half a clipped secret is not recognised."""
    spoken = list(_human_events({each.id: each for each in events}, writer))
    for deriver in (each for each in derivers.DERIVERS if isinstance(each, EventDeriver)):
        writer.put(_scope(deriver, project, writer.owner), _derived(deriver, spoken, writer.owner))


def catch_up(
    workspace: Workspace, project: str, began_at: int, progress: Progress, *, backfill: bool, notes_until: float = 0
) -> None:
    """Run what is due. Threads born after the event `began_at` have met the present derivers already.

    Until the monotonic clock reaches `notes_until`, any change is reason enough to derive notes again.
    """
    idle: dict[str, str] = {}  # The notes of derivers that had nothing to write share one commit.
    put_off: list[Callable[[], dict[str, str]]] = []
    for deriver in derivers.DERIVERS:
        if not (backfill or (isinstance(deriver, ProjectDeriver) and deriver.on_hooks)):
            continue
        note = note_of(deriver, project, workspace.owner)
        with workspace.read(all_projects=project not in workspace.here.family, governed=False) as graph:
            tallies, (version, _, reached) = graph.tallies([project]), get_meta(graph, note).partition("@")
            latest = last_seq(graph)
            # An empty project still sees the user's own scope, so what an older deriver left there is mended from it.
            is_everywhere = isinstance(deriver, ProjectDeriver) and deriver.everywhere
            has_made = is_everywhere and backfill and not set(deriver.makes).isdisjoint(graph.tallies([None]))
        is_raised = version != str(deriver.version)
        if not (tallies or has_made):
            continue
        if isinstance(deriver, ProjectDeriver):
            grounds = make_id(*map(tallies.get, deriver.reads))
            reached, _, seq = reached.partition("@")
            is_eager = backfill or (Kind.NOTE in deriver.makes and time.monotonic() < notes_until)
            if (is_raised and backfill) or (
                grounds != reached and (is_eager or _is_urgent(workspace, deriver, project, seq))
            ):
                grounds = "" if deriver.hurries and not backfill else grounds
                # Another project's broken blueprint only puts off what is drawn from all of them.
                with suppress(BlueprintError) if deriver.everywhere else nullcontext():
                    store = _from_project(workspace, deriver, project, note, f"{deriver.version}@{grounds}@{latest}")
                    # Notes are stored last, so that their derivers share a snapshot. A hook may be ended before that.
                    if backfill and Kind.NOTE in deriver.makes:
                        put_off.append(store)
                    else:
                        idle |= store()
        elif is_raised or reached:
            births = range(0 if is_raised else int(reached), began_at + 1)
            idle |= _backfill(workspace, deriver, project, note, births, progress)
    for store in put_off:
        idle |= store()
    if idle:
        with workspace.write(register=False) as writer:
            for note, state in idle.items():
                set_meta(writer, note, state)


def note_of(deriver: EventDeriver | ProjectDeriver, project: str, owner: str) -> str:
    return f"{DERIVED_NOTES}{deriver.name}:{project}:{owner}"


def _is_urgent(workspace: Workspace, deriver: ProjectDeriver, project: str, since: str) -> bool:
    with workspace.read(all_projects=project not in workspace.here.family) as graph:
        return not since or deriver.is_urgent(graph, project, int(since))


def _from_project(
    workspace: Workspace, deriver: ProjectDeriver, project: str, note: str, state: str
) -> Callable[[], dict[str, str]]:
    """Run a project deriver outside the write lock, and return the call that stores its nodes."""
    scope = _scope(deriver, project, workspace.owner)
    deriver.keep_counts(workspace, project)
    with workspace.read(all_projects=project not in workspace.here.family) as graph:
        nodes = list(deriver.derive(workspace, graph, project))
        pages = graph.pages_of_kind(*deriver.makes, scope=scope)
        lapsed = {each.id for page in pages for each in page if deriver.owns(each.node)} - {each.id for each in nodes}
    return partial(_store_in_batches, workspace, scope, nodes, lapsed, note, state)


def _store_in_batches(
    workspace: Workspace, scope: str, nodes: Sequence[Node], lapsed: set[str], note: str, state: str
) -> dict[str, str]:
    """Store a project deriver's nodes. Tombstones bar what was forgotten meanwhile.

    Each batch commits, and a known node is not written again, so an interrupted run carries on at its next batch.
    With nothing to write, it returns its note unwritten.
    """
    for start in range(0, len(nodes) or bool(lapsed), _BATCH):
        with workspace.write(register=False) as writer:
            is_last = start + _BATCH >= len(nodes)
            _store(writer, scope, nodes[start : start + _BATCH], lapsed if is_last else set())
            set_meta(writer, note, state if is_last else "")
    return {} if nodes or lapsed else {note: state}


def _backfill(
    workspace: Workspace, deriver: EventDeriver, project: str, note: str, births: range, progress: Progress
) -> dict[str, str]:
    """Run a deriver over the owner's threads, the oldest first. Until done, the note names the next one's birth."""
    with workspace.store.reading() as tx:
        rows = erasure.rows_in_scopes(tx, [project], [Kind.THREAD])
        rows = sorted((row for row in rows if row.ended_at is None and row.born in births), key=lambda row: row.born)
        waiting = [row for row, each in zip(rows, load(tx, rows), strict=True) if each.owner == workspace.owner]
    total = len(waiting)
    while waiting:
        progress(deriver.name.capitalize(), total - len(waiting), total)
        with workspace.write(register=False) as writer:
            size = 0
            while waiting and size < _BATCH:
                size += _from_thread(writer, deriver, project, waiting.pop(0).id)
            set_meta(writer, note, f"{deriver.version}@{waiting[0].born}" if waiting else deriver.version)
    return {} if total else {note: str(deriver.version)}


def _from_thread(writer: Writer, deriver: EventDeriver, project: str, thread: str) -> int:
    """Derive again from one thread, and return how many nodes it had.

    What was derived from events that have since been erased cannot be derived again, and so stays as it is.
    """
    stored = load(writer, rows_where(writer, "thread", [thread], current=True))
    scope = _scope(deriver, project, writer.owner)
    events = {each.id: each.node for each in stored if each.step is not None}
    spoken = list(_human_events(events, writer))
    clipped = {event.id for event, before in spoken if any(each.kind == Kind.ERASED for each in before)}
    whole = {key for key, event in events.items() if event.kind != Kind.ERASED} - clipped
    made = [each.node for each in stored if each.node.kind in deriver.makes and each.scope == scope]
    fixed = {each.id for each in made if each.parent not in whole}
    nodes = [each for each in _derived(deriver, spoken, writer.owner) if each.id not in fixed]
    _store(writer, scope, nodes, {each.id for each in made} - fixed - {each.id for each in nodes})
    return len(stored)


def _store(writer: Writer, scope: str, nodes: Sequence[Node], lapsed: set[str]) -> None:
    """Write the nodes and retire the lapsed, but for what the person has reviewed, and its parts."""
    known = writer.current({*lapsed, *(key for each in nodes for key in (each.id, each.within) if key)})
    reviewed = {each.id for each in known.values() if each.reviewed}
    settled = {each.id for each in (*known.values(), *nodes) if each.id in reviewed or each.within in reviewed}
    writer.put(scope, (each for each in nodes if each.id not in settled))
    writer.retire_ids(lapsed - settled)


def _human_events(events: dict[str, Node], writer: Writer) -> Iterator[tuple[Node, list[Node]]]:
    """Yield each event that a person wrote, with the events that led to it, the nearest first."""

    def ancestors(event: Node | None) -> Iterator[Node]:
        while event and (parent := event.parent):
            if event := events.get(parent) or writer.current([parent]).get(parent):
                yield event

    for event in events.values():
        if event.origin == "human" and not event.inherited and not TurnData.of(event).scripted:
            yield event, list(islice(ancestors(event), _LOOK_BACK))


def _derived(deriver: EventDeriver, spoken: Iterable[tuple[Node, list[Node]]], owner: str) -> list[Node]:
    heard = (pair for pair in spoken if not deriver.personal or is_owner(pair[0].speaker, owner))
    return [node for event, before in heard for node in deriver.derive(event, before)]


def _scope(deriver: EventDeriver | ProjectDeriver, project: str, owner: str) -> str:
    if isinstance(deriver, ProjectDeriver) and deriver.everywhere:
        return user_scope(owner)
    return personal_scope(project, owner) if deriver.personal else project
