"""Keeping each event's `step` true as its thread grows, rewinds or is switched."""

from collections.abc import Iterable

from msgspec import Struct

from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import ABANDONED
from lorepath.core.model.thread_tree import MERGED, effective_parents, live_path, merged_into
from lorepath.store import threads
from lorepath.store.database import Database
from lorepath.store.index import OFF_PATH, IndexWriter
from lorepath.store.rows import COLUMNS, Row


class _Thread(Struct):
    """The end and the length of one thread's live path."""

    head: str | None = None
    leaf: str | None = None
    length: int = 0
    tangled: int = 0
    """Whether some event names a parent that has not arrived, so that any new event may be that parent."""
    unsettled: bool = False


class LivePaths:
    """The live paths that a transaction changes. Extending a leaf is free; any other change recomputes the thread."""

    def __init__(self, db: Database, index: IndexWriter) -> None:
        self._db = db
        self._index = index
        self._threads: dict[str, _Thread] = {}
        self.reworked = 0

    def place(self, row: Row, previous: Row | None) -> int:
        """Return the step of a new row, given the revision that it replaces."""
        assert row.thread is not None
        thread = self._thread(row.thread)
        if previous and previous.step is not None and previous.thread == row.thread:
            thread.unsettled |= previous.parent != row.parent
            return previous.step
        if previous and previous.thread:
            self.unsettle([previous.thread, row.thread])
        may_be_merge = row.kind == Kind.TRANSITION and row.edges > 0
        may_be_missing_parent = thread.tangled and row.source  # What a program writes live has a new id.
        if thread.length == 0:
            thread.tangled = int(row.parent is not None)
        elif may_be_missing_parent or may_be_merge or row.parent != thread.leaf:
            thread.unsettled = True
        thread.head = thread.leaf = row.id
        thread.length += 1
        return thread.length - 1

    def switch(self, thread_id: str, head: str) -> None:
        thread = self._thread(thread_id)
        thread.head, thread.unsettled = head, True

    def unsettle(self, thread_ids: Iterable[str]) -> None:
        for thread_id in thread_ids:
            self._thread(thread_id).unsettled = True

    def flush(self) -> None:
        for thread_id, thread in self._threads.items():
            if thread.unsettled:
                self._recompute_steps(thread_id, thread)
        self._db.execute_many("DELETE FROM threads WHERE id = ?", [(each,) for each in self._threads])
        self._db.execute_many(
            "INSERT INTO threads VALUES (?, ?, ?, ?, ?)",
            [(each, t.head, t.leaf, t.length, t.tangled) for each, t in self._threads.items() if t.length],
        )
        self._threads.clear()

    def _thread(self, thread_id: str) -> _Thread:
        if thread_id not in self._threads:
            found = self._db.query("SELECT head, leaf, length, tangled FROM threads WHERE id = ?", (thread_id,))
            self._threads[thread_id] = _Thread(*found[0]) if found else _Thread()
        return self._threads[thread_id]

    def _recompute_steps(self, thread_id: str, thread: _Thread) -> None:
        sql = f"SELECT {COLUMNS} FROM nodes n WHERE thread = ? AND step IS NOT NULL AND ended_at IS NULL"
        rows = sorted((Row(*each) for each in self._db.query(sql, (thread_id,))), key=lambda row: row.born)
        links = threads.own_links(self._db, [(row.id, row.parent) for row in rows])
        parents = effective_parents(links)
        path = live_path(parents, thread.head)
        merges = threads.merges(self._db, (row.id for row in rows if row.kind == Kind.TRANSITION and row.edges))
        steps = dict.fromkeys(merged_into(path, parents, merges), MERGED)
        steps.update((event, step) for step, event in enumerate(path))
        moved = [(row, step) for row in rows if (step := steps.get(row.id, ABANDONED)) != row.step]
        self._db.execute_many("UPDATE nodes SET step = ? WHERE seq = ?", [(step, row.seq) for row, step in moved])
        for row, step in moved:
            if ABANDONED in (row.step, step):
                self._index.flag(row, OFF_PATH, step == ABANDONED)
        thread.tangled = int(any(parent and parent not in parents for _, parent in links))
        thread.leaf, thread.length = path[-1] if path else None, len(path)
        self.reworked += len(rows)
