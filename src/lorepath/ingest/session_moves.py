"""Moving stored threads to another project, together with the cursors of their transcripts."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from lorepath.core.model.data import CallData, ThreadData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.ingest.run import Cursor, Run
from lorepath.ingest.session_work import KINDS, rerooted
from lorepath.store import catalog, erasure
from lorepath.store.database import Transaction
from lorepath.store.rows import load, rows_where
from lorepath.store.thread_moves import move_thread
from lorepath.store.writer import Writer


class ThreadMover:
    """The mover of stored threads, within one ingest."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def file_of(self, thread: Node) -> Path:
        """Return a thread's transcript. One inside a checkout is cited by a relative path, so its cursor is asked."""
        shared = [Path(path) for place in self._cursors_of(thread) if (path := _shared_path(place))]
        files = [*shared, *(Path(name) for name in _names_of(thread) if os.path.isabs(name))]
        return next(filter(os.path.isfile, files), next(iter(files), Path()))

    def move(self, writer: Writer, thread: Node, old: str, new: str, *, reread: bool = False) -> bool:
        """Move a thread unless another process was first. Its file is read from the start if it changes."""
        if not any(row.scope == old for row in rows_where(writer, "id", [thread.id], current=True)):
            return False
        move_thread(writer, thread.id, old, new)
        cursors = self._cursors_of(thread)
        catalog.drop_cursors(writer, cursors)
        kept = {
            key: replace(each, home=new, checkpoint=None, stamp="" if reread else each.stamp)
            for key, each in cursors.items()
            if _shared_path(key)
        }
        catalog.save_cursors(writer, [(key, new, msgspec.msgpack.encode(each)) for key, each in kept.items()])
        return True

    def move_session(self, session: str, old: str, new: str, begun: str, root: str) -> None:
        """Move a session with its subagents, and count its paths from `root` in place of the folder where it began."""
        with self._run.batch() as writer:
            self._run.register(writer)
            for thread in with_subagents(session, threads_of(writer, old)):
                if self.move(writer, thread, old, new, reread=True):
                    events = calls_and_edits(writer, thread.id)
                    own = begun if thread.id == session else first_folder(events) or begun
                    writer.put(new, [rerooted(each, own, root) for each in events])
            names = [catalog.projects(writer)[each].name for each in (old, new)]
        notice = f"Sessions that project {names[0]} held were moved to {names[1]}, where their edits and commits are."
        if notice not in self._run.report.notices:
            self._run.report.notices.append(notice)

    def _cursors_of(self, thread: Node) -> dict[str, Cursor]:
        return {key: each for name in _names_of(thread) for key, each in self._cursors.get(name, {}).items()}

    @cached_property
    def _cursors(self) -> dict[str, dict[str, Cursor]]:
        """This client's cursors of transcripts, by the name under which each file is cited and then by key."""
        states = {place: state for place, _, state in self._run.store.ask(catalog.all_cursors)}
        found: dict[str, dict[str, Cursor]] = {}
        for place, key in self._run.client.own(states).items():
            if place.startswith(("session:", "transcript:")):
                cursor = msgspec.msgpack.decode(states[key], type=Cursor)
                found.setdefault(cursor.name, {})[key] = cursor
        return found


def threads_of(tx: Transaction, project: str, owner: str | None = None) -> list[Node]:
    """Return the threads of a project that were read from a file: everyone's, or one owner's."""
    rows = [row for row in erasure.rows_in_scopes(tx, [project], [Kind.THREAD]) if row.ended_at is None]
    return [each.node for each in load(tx, rows) if each.node.path and owner in (None, each.owner)]


def with_subagents(session: str, threads: Iterable[Node]) -> list[Node]:
    parents = {each.id: (each, ThreadData.of(each).parent_thread) for each in threads}
    found = {session: parents[session][0]} if session in parents else {}
    while more := {key: each for key, (each, parent) in parents.items() if parent in found and key not in found}:
        found |= more
    return list(found.values())


def calls_and_edits(tx: Transaction, thread: str) -> list[Node]:
    rows = [row for row in rows_where(tx, "thread", [thread], current=True) if row.kind in KINDS]
    return [each.node for each in load(tx, rows)]


def stored_root(tx: Transaction, thread: str) -> str:
    """Return the root from which a thread's paths count, if that is not the folder in which it began."""
    rows = [row for row in rows_where(tx, "thread", [thread], current=True) if row.kind in KINDS]
    return next((CallData.of(each.node).root for each in load(tx, rows[:1])), "")


def first_folder(events: Iterable[Node]) -> str:
    """Return the folder of a thread's first call, which is where the thread began."""
    return next((cwd for each in events if (cwd := CallData.of(each).cwd)), "")


def _names_of(thread: Node) -> tuple[str, ...]:
    return thread.path or "", *ThreadData.of(thread).also_in


def _shared_path(place: str) -> str:
    return "" if "transcript:" in place else place.partition("session:")[2]
