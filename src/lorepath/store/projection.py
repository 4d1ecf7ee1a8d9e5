"""Projecting events into tables. Nothing here reads a clock, a file or a model, so a replay gives the same graph."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import astuple, replace

from lorepath.core.model.events import Erased, Event, Placed, ProjectChanged, Retired, Switched
from lorepath.core.model.nodes import Node
from lorepath.store.database import Database, query_in
from lorepath.store.index import RETIRED, IndexWriter
from lorepath.store.live_paths import LivePaths
from lorepath.store.rows import WIDTH, Row, load, new_row, rows_where

_INSERT_ROW = f"INSERT INTO nodes VALUES ({','.join('?' * WIDTH)})"


class Projection:
    """The tables that follow from the log, as one transaction changes them."""

    def __init__(self, db: Database, log: Database | None = None) -> None:
        """Project into `db`. `log` is the database that holds the events, if that is another one."""
        self._db = db
        self._log = log or db
        self.index = IndexWriter(db)
        self.paths = LivePaths(db, self.index)
        self._tallies: dict[tuple[str, str, str], list[int]] = defaultdict(lambda: [0, 0, 0, 0])

    def apply(self, events: Sequence[Event], sizes: Sequence[int]) -> None:
        """Project events in order, given the size of each one's payload."""
        run: dict[str, tuple[Event, Node, int]] = {}
        for event, size in zip(events, sizes, strict=True):
            payload = event.payload
            if run and (not isinstance(payload, Node) or payload.id in run):
                self._write(list(run.values()))
                run.clear()
            match payload:
                case Node():
                    run[payload.id] = event, payload, size
                case Placed():
                    self._place(event, payload)
                case Retired():
                    self._retire(event, payload)
                case Switched():
                    self.paths.switch(payload.id, payload.head)
                case ProjectChanged():
                    self._change_project(event, payload)
                case Erased():
                    rows = [(payload.salt, mark) for mark in payload.marks]
                    self._db.execute_many("INSERT INTO tombstones VALUES (?, ?) ON CONFLICT DO NOTHING", rows)
        if run:
            self._write(list(run.values()))

    def flush(self, version: int) -> None:
        self.paths.flush()
        self.index.flush(version)
        sums = ", ".join(f"{each} = tallies.{each} + excluded.{each}" for each in ("nodes", "edges", "events", "bytes"))
        self._db.execute_many(
            "INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?) "
            f"ON CONFLICT (scope, checkout, kind) DO UPDATE SET {sums}",
            [(*key, *counts) for key, counts in self._tallies.items()],
        )
        if any(counts[2] < 0 for counts in self._tallies.values()):
            self._db.execute("DELETE FROM tallies WHERE events = 0")
        self._tallies.clear()

    def count(self, row: Row, sign: int) -> None:
        """Add a whole row to the tallies, or take it off."""
        counts, current = self._tallies[row.scope, row.checkout, row.kind], row.ended_at is None
        for position, amount in enumerate((current, row.edges * current, 1, row.bytes)):
            counts[position] += sign * amount

    def restore_stubs(self, stubs: Sequence[tuple[int, Node, int | None, int]]) -> None:
        """Project events whose payloads have just been replaced: each with its `seq`, node, step and size."""
        sql = "SELECT seq, scope, owner, channel, occurred_at, recorded_at FROM events WHERE seq IN ({})"
        envelopes = {found[0]: found for found in query_in(self._db, sql, (seq for seq, *_ in stubs))}
        rows = []
        for seq, node, step, size in stubs:
            _, scope, owner, channel, occurred_at, recorded_at = envelopes[seq]
            row = new_row(Event(seq, scope, owner, channel, occurred_at, recorded_at, node), node, size, None, None)
            row.step = step
            self.count(row, +1)
            rows.append(astuple(row))
        self._db.execute_many(_INSERT_ROW, rows)

    def _write(self, run: Sequence[tuple[Event, Node, int]], payload_event: int | None = None) -> None:
        current = {
            (row.id, row.checkout): row
            for row in rows_where(self._db, "id", (node.id for _, node, _ in run), current=True)
        }
        rows, edges = [], set()
        for event, node, size in run:
            previous = current.get((node.id, node.checkout))
            if previous:
                self._end([previous], event)
            row = new_row(event, node, size, previous, payload_event)
            if node.is_on_a_path:
                row.step = self.paths.place(row, previous)
            row.doc = self.index.add(row, node)
            self.count(row, +1)
            rows.append(astuple(row))
            for link in node.links:
                edges.add((link.source or node.id, link.relation, link.target or node.id, row.seq))
        self._db.execute_many(_INSERT_ROW, rows)
        self._db.execute_many("INSERT INTO edges VALUES (?, ?, ?, ?)", sorted(edges))

    def _end(self, rows: Iterable[Row], event: Event) -> None:
        for row in rows:
            self.count(row, -1)
            row.ended_at = event.recorded_at
            row.valid_to = event.recorded_at if event.occurred_at is None else event.occurred_at
            self.count(row, +1)
            sql = "UPDATE nodes SET ended_at = ?, valid_to = ? WHERE seq = ?"
            self._db.execute(sql, (row.ended_at, row.valid_to, row.seq))
            self.index.flag(row, RETIRED)

    def _retire(self, event: Event, retired: Retired) -> None:
        rows = rows_where(self._db, "id", [retired.id], current=True)
        ending = [row for row in rows if row.checkout == retired.checkout]
        self._end(ending, event)
        self.paths.unsettle(row.thread for row in ending if row.thread and row.step is not None)

    def _place(self, event: Event, placed: Placed) -> None:
        rows = [row for row in rows_where(self._db, "id", [placed.id]) if row.revision == placed.revision]
        here = next((row for row in rows if row.checkout == placed.checkout and row.ended_at is None), None)
        if here:
            is_redated = here.occurred_at != placed.occurred_at
            if here.valid_from == here.occurred_at:
                here.valid_from = placed.occurred_at
            here.occurred_at = placed.occurred_at
            self._db.execute(
                "UPDATE nodes SET start_line = ?, end_line = ?, occurred_at = ?, valid_from = ? WHERE seq = ?",
                (placed.start_line, placed.end_line, here.occurred_at, here.valid_from, here.seq),
            )
            if is_redated:
                self.index.redate(here)
        elif rows:
            node = replace(
                load(self._log, rows[:1])[0].node,
                checkout=placed.checkout,
                start_line=placed.start_line,
                end_line=placed.end_line,
                occurred_at=placed.occurred_at,
            )
            self._write([(event, node, 0)], rows[0].event)

    def _change_project(self, event: Event, change: ProjectChanged) -> None:
        self._db.execute("DELETE FROM projects WHERE key = ?", (change.key,))
        self._db.execute(
            "INSERT INTO projects VALUES (?, ?, ?, ?)",
            (change.key, change.name, change.merged_into, int(change.excluded)),
        )
        gone = [(alias, change.key) for alias in (*change.dropped, *change.aliases)]
        self._db.execute_many("DELETE FROM aliases WHERE alias = ? AND project = ?", gone)
        added = [(alias, change.key, event.seq) for alias in dict.fromkeys(change.aliases)]
        self._db.execute_many("INSERT INTO aliases VALUES (?, ?, ?)", added)
