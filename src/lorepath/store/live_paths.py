"""Keeps each event's `step` true as its thread grows, rewinds or is switched."""

from collections.abc import Iterable

from msgspec import Struct

from lorepath.model.nodes import ABANDONED
from lorepath.model.paths import live_path
from lorepath.store.database import Database
from lorepath.store.index import OFF_PATH, IndexWriter
from lorepath.store.rows import COLUMNS, Row


class _Thread(Struct):
    head: str | None = None
    leaf: str | None = None
    length: int = 0
    tangled: int = 0
    """Whether some event names a parent that has not arrived, so that any new event may be that parent."""
    unsettled: bool = False


class LivePaths:
    """An event that extends the leaf costs nothing. Anything else has the thread worked out again, once."""

    def __init__(self, db: Database, index: IndexWriter) -> None:
        self._db = db
        self._index = index
        self._threads: dict[str, _Thread] = {}
        self.reworked = 0

    def place(self, row: Row, previous: Row | None) -> int:
        """The step of a new row, given the revision that it replaces."""
        assert row.thread is not None
        thread = self._thread(row.thread)
        if previous and previous.step is not None and previous.thread == row.thread:
            thread.unsettled |= previous.parent != row.parent
            return previous.step
        if previous and previous.thread:
            self.unsettle([previous.thread, row.thread])
        if thread.length == 0:
            thread.tangled = int(row.parent is not None)
        elif thread.tangled or row.parent != thread.leaf:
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
                self._rework(thread_id, thread)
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

    def _rework(self, thread_id: str, thread: _Thread) -> None:
        sql = f"SELECT {COLUMNS} FROM nodes n WHERE thread = ? AND step IS NOT NULL AND ended_at IS NULL"
        rows = sorted((Row(*each) for each in self._db.query(sql, (thread_id,))), key=lambda row: row.born)
        path = live_path([(row.id, row.parent) for row in rows], thread.head)
        steps = {event: step for step, event in enumerate(path)}
        moved = [row for row in rows if row.step != steps.get(row.id, ABANDONED)]
        self._db.execute_many(
            "UPDATE nodes SET step = ? WHERE seq = ?",
            [(steps.get(row.id, ABANDONED), row.seq) for row in moved],
        )
        for row in moved:
            if (row.step == ABANDONED) == (row.id in steps):
                self._index.flag(row, OFF_PATH, row.id not in steps)
        known = {row.id for row in rows}
        thread.tangled = int(any(row.parent and row.parent not in known for row in rows))
        thread.leaf, thread.length = path[-1] if path else None, len(path)
        self.reworked += len(rows)
