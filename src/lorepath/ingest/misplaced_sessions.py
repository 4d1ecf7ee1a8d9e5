"""The stage of an ingest that moves stored sessions to where their work is. It needs no transcript."""

from contextlib import suppress
from pathlib import Path

from lorepath.core.errors import BlueprintError
from lorepath.core.model.data import ThreadData
from lorepath.core.model.nodes import Node
from lorepath.ingest import deriver_loop
from lorepath.ingest.commit_evidence import COMMITTED_WITHIN
from lorepath.ingest.project_router import Router, ThreadCopy
from lorepath.ingest.run import Run
from lorepath.ingest.session_moves import ThreadMover, calls_and_edits, first_folder, threads_of, with_subagents
from lorepath.ingest.session_placement import SessionPlacement
from lorepath.ingest.session_work import Deed, Work
from lorepath.ingest.thread_origins import ThreadOrigins
from lorepath.store import catalog, threads
from lorepath.store.schema import get_meta, set_meta
from lorepath.workspace.projects import identity

_LOOKED_UP_TO = "placed:"
"""A project's note says up to which event of the log the sessions of plain folders have been looked at for it."""


def move_misplaced_sessions(run: Run, *, everything: bool) -> None:
    """Look at the sessions of plain and vanished folders that are new, or whose edits may yet be committed."""
    router, note = Router(run, discovered=True, everything=everything, asked=False), run.client.key(_LOOKED_UP_TO)
    note += f"{run.project}:{router.signature}"
    placement, mover = SessionPlacement(run, router), ThreadMover(run)
    looked = latest = int(run.store.ask(get_meta, note) or 0)
    changed = set()
    for key in run.store.ask(catalog.projects):
        if router.is_repository(key) or router.is_excluded(key):
            continue
        with run.store.reading() as tx:
            stored = threads_of(tx, key, run.workspace.owner)
            times = threads.last_times(tx, [each.id for each in stored])
            origins = ThreadOrigins(list(map(Path, identity.values(catalog.aliases(tx, [key]), identity.FOLDER))))
        recent = run.workspace.now() - 2 * COMMITTED_WITHIN
        due = {thread for thread, (time, seq) in times.items() if seq > looked or time > recent}
        latest = max(latest, *(seq for _, seq in times.values()), 0)
        for thread in (each for each in stored if each.id in due and _is_movable(each)):
            with run.store.reading() as tx:
                events = [calls_and_edits(tx, each.id) for each in with_subagents(thread.id, stored)]
                session = origins.of(tx, thread, mover.file_of(thread)) if any(events) else None
            if session and session.cwd:
                starts = (session.cwd, *(first_folder(own) or session.cwd for own in events[1:]))
                work = Work(Deed.of(each, start) for start, own in zip(starts, events, strict=True) for each in own)
                placed = placement.settle(session, work, ThreadCopy(key, thread.id)).project
                changed |= {key, placed} if placed and placed != key else set()
    for project in sorted(changed - set(run.here.family)):
        with suppress(BlueprintError):  # Another project's broken blueprint only puts this off.
            deriver_loop.catch_up(run.workspace, project, 0, run.progress, backfill=True)
    if latest > looked:
        with run.batch() as writer:
            set_meta(writer, note, str(latest))


def _is_movable(thread: Node) -> bool:
    data = ThreadData.of(thread)
    return not (data.parent_thread or data.sent or data.copy or thread.speaker)
