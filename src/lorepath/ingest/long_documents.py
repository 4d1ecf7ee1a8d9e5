"""The storing of a long document, some chapters at a time. An unchanged chapter is not parsed again.

The cursor has a hash of each chapter that is stored, with the ids of its nodes. So a run that is cut short is
continued by the next, and adding a section to a changelog costs little more than looking through it.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager

import msgspec
from msgspec.structs import replace

from lorepath.core.model.events import Placed
from lorepath.core.model.ids import make_id
from lorepath.core.model.nodes import Node
from lorepath.core.model.provenance import Provenance
from lorepath.ingest.document_nodes import ByChapter, store_nodes
from lorepath.ingest.run import Cursor, Run, seconds_to_parse
from lorepath.readers.documents.long_markdown import Chapter
from lorepath.store.rows import rows_where
from lorepath.store.writer import Writer

_Stored = dict[str, list[tuple[str, int]]]
"""A map from a chapter's hash to its nodes' ids, each with how many lines into the chapter the node starts."""

# Each batch takes a few tenths of a second.
_BATCH_CHARS = 150_000
_BATCH_MOVES = 5000
_OPENING = 2
"""The preamble and the first chapter say what the document is about, so these two are always read."""


class LongDocumentPass:
    """One pass over one long document."""

    def __init__(
        self,
        run: Run,
        origin: Provenance,
        source: ByChapter,
        before: Cursor,
        after: Cursor,
        batch: Callable[[Callable[[], Cursor]], AbstractContextManager[Writer]],
    ) -> None:
        """Prepare the pass.

        `after` is its cursor once it is read. `batch` is a transaction that ends by saving a cursor.
        """
        self._run, self._origin, self._source, self._after, self._batch = run, origin, source, after, batch
        self._provisional = after.provisional or before.provisional
        self._outdated_times: Collection[int] = () if after.provisional else before.provisional
        document = source.document
        whole = make_id(document.title, document.front_matter, origin.path)
        self._chapters = {
            make_id(whole, each.key, *each.headings, each.text.rstrip()): each for each in document.chapters
        }
        is_usable = before.chapters and before.version == after.version and not run.starts_over(before)
        known = msgspec.msgpack.decode(before.chapters, type=_Stored) if is_usable else {}
        self._stored = {key: known[key] for key in list(self._chapters)[_OPENING:] if key in known}
        self._about: set[str] | None = None
        """The ids of the nodes that are of the whole document."""

    def read(self) -> bool:
        """Store the changed chapters, and return whether all were stored.

        If not, the cursor says how many seconds a chapter needs that was too long to fit.
        """
        needs, has_advanced = [], False
        for keys in self._batches():
            size = sum(len(self._chapters[key].text) for key in keys)
            if seconds_to_parse(size) <= self._run.seconds_left or (size <= _BATCH_CHARS and not has_advanced):
                has_advanced = has_advanced or self._about is not None or len(keys) > _OPENING
                self._store(keys)
            else:
                needs.append(seconds_to_parse(size) if size > _BATCH_CHARS else 0.0)
                if self._about is None:
                    break
        if not needs and self._settle():
            return True
        with self._batch(lambda: replace(self._unfinished(), needs=min(needs, default=0.0))):
            return False

    def _batches(self) -> Iterator[list[str]]:
        keys: list[str] = []
        size = 0
        for number, (key, chapter) in enumerate(self._chapters.items()):
            if key not in self._stored:
                if size + len(chapter.text) > _BATCH_CHARS and number >= _OPENING:
                    yield keys
                    keys, size = [], 0
                keys.append(key)
                size += len(chapter.text)
        yield keys

    def _store(self, keys: list[str]) -> None:
        chapters: list[Chapter] = [self._chapters[key] for key in keys]
        starts, extraction = [each.start_line for each in chapters], self._source.extract(chapters)
        self._run.progress("Documents", len(self._stored), len(self._chapters))
        with self._batch(self._unfinished) as writer:
            nodes = extraction.nodes(writer)
            about = {self._origin.id_of(name) for name in ("names", "subject")}
            if self._about is None:
                self._about = about & {each.id for each in nodes}
            else:
                nodes = [each for each in nodes if each.id not in about]
            self._put(writer, nodes)
            self._stored |= {key: [] for key in keys}
            for node in nodes:
                if node.start_line and node.id not in about:
                    at = bisect_right(starts, node.start_line) - 1
                    self._stored[keys[at]].append((node.id, node.start_line - starts[at]))

    def _put(self, writer: Writer, nodes: list[Node]) -> None:
        rows = rows_where(writer, "id", (each.id for each in nodes if each.source), current=True)
        store_nodes(self._run, writer, self._origin, nodes, rows, self._outdated_times)

    def _settle(self) -> bool:
        """Move the nodes that stand at other lines now, and retire those that no chapter has."""
        origin = self._origin
        lines = {node: self._chapters[key].start_line + at for key, nodes in self._stored.items() for node, at in nodes}
        with self._run.store.reading() as tx:
            rows = [
                row
                for row in rows_where(tx, "source", [origin.source], current=True)
                if row.checkout == origin.checkout
            ]
        unsettled = [
            row.id
            for row in rows
            if row.id not in (self._about or ())
            and (row.start_line != lines.get(row.id) or row.occurred_at in self._outdated_times or row.id not in lines)
        ]
        for start in range(0, len(unsettled), _BATCH_MOVES):
            if start and self._run.seconds_left < 0:
                return False
            with self._batch(self._unfinished) as writer:
                self._move(writer, unsettled[start : start + _BATCH_MOVES], lines)
        with self._batch(lambda: replace(self._after, chapters=msgspec.msgpack.encode(self._stored))):
            return True

    def _move(self, writer: Writer, ids: list[str], lines: dict[str, int]) -> None:
        origin, places = self._origin, []
        rows = [row for row in rows_where(writer, "id", ids, current=True) if row.checkout == origin.checkout]
        for row in (each for each in rows if each.id in lines):
            start, length = lines[row.id], (row.end_line or 0) - (row.start_line or 0)
            time = origin.occurred_at if row.occurred_at in self._outdated_times else row.occurred_at
            places.append(Placed(row.id, row.revision, row.checkout, start, start + length, time))
        writer.move(origin.project, places, at=origin.occurred_at)
        writer.retire([row for row in rows if row.id not in lines], at=origin.occurred_at)

    def _unfinished(self) -> Cursor:
        after, stored = self._after, msgspec.msgpack.encode(self._stored)
        return replace(after, stamp="", seal=after.stamp, provisional=self._provisional, chapters=stored)
