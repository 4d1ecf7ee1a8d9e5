"""The search index as it is stored: packed posting lists and per-document columns, in shards.

A shard is one memory of one scope and checkout, so a project's ranking does not shift when another grows.
Blocks cover fixed ranges of document numbers and are keyed block first: a write touches only the tail.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, count, groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lorepath.core.model.data import PersonaData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind, is_lasting, memory_of
from lorepath.core.model.nodes import ABANDONED, Node
from lorepath.core.model.vocabulary import TIER_WEIGHTS
from lorepath.core.text.analysis import terms
from lorepath.core.text.passages import MOST_PASSAGES
from lorepath.store.database import Database, Transaction, in_chunks, placeholders, query_in
from lorepath.store.index_entries import Counted, counted_passages
from lorepath.store.rows import Row

# A posting is 32 bits: the document's offset in its block, and above it the term's count.
POSTING_BITS = 14
POSTING_BLOCK = 1 << POSTING_BITS
_MAX_COUNT = (1 << (32 - POSTING_BITS)) - 1
DOC_BLOCK = 512

DOC = np.dtype(
    [
        *(("id", "<i8"), ("time", "<i8"), ("group", "<i8"), ("resource", "<i8")),
        *(("seq", "<u4"), ("born", "<u4"), ("length", "<u4")),
        *(("kind", "u1"), ("tier", "u1"), ("flags", "u1"), ("passage", "u1")),
    ]
)
"""The index entry of one passage. `passage` counts from 1 within a node that has several, and is 0 for a whole one."""
UNDATED = -(1 << 60)
"""The offset added to the time when an undated node was stored, so that it sorts as the oldest and can still expire."""
RETIRED, OFF_PATH, ERASED, LASTING, ASKS, TELLS_TIME, SPOKEN, BY_AGENT = 1, 2, 4, 8, 16, 32, 64, 128

# The kinds that ranking tells apart, by their stored code. Append only; any other kind is 0.
KIND_CODES = {
    kind: code
    for code, kind in enumerate(
        (
            Kind.TURN,
            Kind.TOOL_CALL,
            Kind.EDIT,
            Kind.OBSERVATION,
            Kind.VALIDATION,
            Kind.TRANSITION,
            Kind.DECISION,
            Kind.COMMIT,
            Kind.EPISODE,
            Kind.NOTE,
        ),
        start=1,
    )
}
TIER_CODES = {tier: code for code, tier in enumerate(TIER_WEIGHTS, start=1)}
# Terms that the analyser cannot produce, and that do not count towards a document's length.
SPEAKER, FACET, TASK = "@", "%", "!"


class Shard(NamedTuple):
    """The index of one memory, in one scope and checkout."""

    id: int
    scope: str
    checkout: str
    memory: str
    docs: int
    version: int


def facets_of(node: Node) -> set[str]:
    return {node.facet, *PersonaData.of(node).topics} if node.facet else set()


@lru_cache(maxsize=256)
def _policy_key(path: str | None, labels: tuple[str, ...]) -> int:
    """Return a hash that is equal for nodes that policy cannot tell apart, so that it is asked once for them all."""
    return int(make_id(path, *labels), 16)


class _Pending:
    """A transaction's changes to one shard."""

    def __init__(self, shard: int, docs: int) -> None:
        self.shard, self.first, self.next = shard, docs, docs
        self.columns: list[tuple[int, ...]] = []
        self.counts: list[dict[str, int]] = []
        """The terms of each new entry."""
        self.changes: list[tuple[int, str, int, int]] = []


class IndexWriter:
    """A writer that gathers a transaction's changes to the index, and writes each touched block once."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._shards: dict[tuple[str, str, str], _Pending] = {}
        self.counted: dict[str, tuple[Node, list[Counted]]] = {}
        """The nodes about to be written, by id, with their `counted_passages`, worked out before the lock is taken."""

    def add(self, row: Row, node: Node) -> int | None:
        """Index a node and return its first entry's number, or None if it is not searched.

        Its other passages follow.
        """
        known = self.counted.pop(node.id, None)
        passages = known[1] if known and known[0] is node else counted_passages(node)
        if not passages:
            return None
        pending = self._pending(row)
        first = pending.next
        markers = _markers(node) if node.speaker or node.facet or node.task else None
        group = node.thread if node.memory == "conversation" else node.id if node.kind == Kind.DECISION else node.within
        if group is None and len(passages) > 1:
            group = node.id
        flags = (OFF_PATH if row.step == ABANDONED else 0) | (LASTING if is_lasting(row.kind, row.origin) else 0)
        flags |= (SPOKEN if node.speaker else 0) | (BY_AGENT if node.origin == "agent" else 0)
        # Policy judges a note by what it speaks of too, so no other node can answer for it.
        resource = _policy_key(node.id if node.kind == Kind.NOTE else node.path, node.labels)
        keys = (int(node.id, 16), _time(row), int(group or "0", 16), resource)
        codes = (KIND_CODES.get(node.kind, 0), TIER_CODES.get(node.tier or "", 0))
        for number, passage in enumerate(passages, int(len(passages) > 1)):
            traits = (ASKS if passage.asks else 0) | (TELLS_TIME if passage.tells_time else 0)
            length = sum(passage.counts.values())
            pending.columns.append((*keys, row.seq, row.born, length, *codes, flags | traits, number))
            pending.counts.append(passage.counts | markers if markers else passage.counts)
        pending.next += len(passages)
        return first

    def flag(self, row: Row, flag: int, on: bool = True) -> None:
        if row.doc is not None:
            self._pending(row).changes.append((row.doc, "flags", 0xFF ^ flag, flag if on else 0))

    def redate(self, row: Row) -> None:
        if row.doc is not None:
            self._pending(row).changes.append((row.doc, "time", 0, _time(row)))

    def erase(self, rows: Iterable[Row]) -> None:
        """Remove every trace of these rows, without relying on what the analyser made of them."""
        for row in rows:
            if row.doc is not None:
                pending = self._pending(row)
                pending.changes += [(row.doc, name, 0, 0) for name in ("id", "time", "group", "resource", "length")]
                pending.changes.append((row.doc, "flags", 0, ERASED))

    def flush(self, version: int) -> None:
        for pending in self._shards.values():
            erased = self._write_columns(pending, version)
            self._db.execute_many(
                "INSERT INTO postings VALUES (?, ?, ?, ?) ON CONFLICT (shard, block, term) DO UPDATE "
                f"SET data = CAST(postings.data || excluded.data AS {self._db.column_types['blob']})",
                _posting_lists(pending),
            )
            for block, docs in groupby(sorted(erased), lambda doc: doc >> POSTING_BITS):
                self._drop_postings((pending.shard, block), [doc % POSTING_BLOCK for doc in docs])
            self._db.execute(
                "UPDATE shards SET docs = ?, version = ? WHERE id = ?", (pending.next, version, pending.shard)
            )
        self._shards.clear()

    def _pending(self, row: Row) -> _Pending:
        key = (row.scope, row.checkout, memory_of(row.kind))
        if key not in self._shards:
            find = "SELECT id, docs FROM shards WHERE scope = ? AND checkout = ? AND memory = ?"
            if not (found := self._db.query(find, key)):
                self._db.execute("INSERT INTO shards VALUES (?, ?, ?, ?, 0, 0)", (row.seq, *key))
            self._shards[key] = _Pending(*(found[0] if found else (row.seq, 0)))
        return self._shards[key]

    def _write_columns(self, pending: _Pending, version: int) -> list[int]:
        """Write a shard's new and changed entries, and return the numbers of those that are now erased."""
        added = np.array(pending.columns, DOC)
        reached = (each for doc, *_ in pending.changes for each in (doc, min(doc + MOST_PASSAGES, pending.next - 1)))
        touched = {doc // DOC_BLOCK for doc in reached}
        if len(added):
            touched.update(range(pending.first // DOC_BLOCK, (pending.next - 1) // DOC_BLOCK + 1))
        sql = "SELECT block, data FROM docs WHERE shard = ? AND block IN ({})"
        stored = dict(query_in(self._db, sql, touched, pending.shard))
        blocks = {}
        for number in touched:
            start, end = (max(0, edge * DOC_BLOCK - pending.first) for edge in (number, number + 1))
            blocks[number] = np.frombuffer(bytearray(stored.get(number, b"") + added[start:end].tobytes()), DOC)
        erased = []
        for first, column, keep, value in pending.changes:
            for doc in range(first, pending.next):
                block, offset = blocks[doc // DOC_BLOCK], doc % DOC_BLOCK
                if doc > first and block["passage"][offset] < 2:
                    break
                block[column][offset] = int(block[column][offset]) & keep | value
                erased += [doc] if (column, keep, value) == ("flags", 0, ERASED) else []
        self._db.execute_many(
            "INSERT INTO docs VALUES (?, ?, ?, ?) ON CONFLICT (shard, block) DO UPDATE "
            "SET version = excluded.version, data = excluded.data",
            [(pending.shard, block, version, blocks[block].tobytes()) for block in sorted(blocks)],
        )
        return erased

    def _drop_postings(self, key: tuple[int, int], offsets: list[int]) -> None:
        lists = self._db.query("SELECT term, data FROM postings WHERE shard = ? AND block = ?", key)
        postings = np.frombuffer(b"".join(data for _, data in lists), "<u4")
        ends = np.cumsum([len(data) // 4 for _, data in lists])
        gone = np.isin(postings % POSTING_BLOCK, offsets)
        kept, emptied = [], []
        for position in np.unique(np.searchsorted(ends, np.flatnonzero(gone), "right")).tolist():
            term, data = lists[position]
            span = slice(ends[position] - len(data) // 4, ends[position])
            if rest := postings[span][~gone[span]].tobytes():
                kept.append((rest, *key, term))
            else:
                emptied.append((*key, term))
        self._db.execute_many("UPDATE postings SET data = ? WHERE shard = ? AND block = ? AND term = ?", kept)
        self._db.execute_many("DELETE FROM postings WHERE shard = ? AND block = ? AND term = ?", emptied)


def _time(row: Row) -> int:
    return UNDATED + row.recorded_at if row.occurred_at is None else row.occurred_at


def _markers(node: Node) -> dict[str, int]:
    found = [*(SPEAKER + term for term in terms(node.speaker or "")), *(FACET + each for each in facets_of(node))]
    return dict.fromkeys([*found, TASK + node.task] if node.task else found, 1)


def _posting_lists(pending: _Pending) -> Iterator[tuple[int, int, str, bytes]]:
    """Yield the new postings as rows, in the table's order."""
    for block in range(pending.first >> POSTING_BITS, (pending.next + POSTING_BLOCK - 1) >> POSTING_BITS):
        first = max(pending.first, block << POSTING_BITS)
        entries = pending.counts[first - pending.first : (block + 1 << POSTING_BITS) - pending.first]
        numbers: dict[str, int] = defaultdict(count().__next__)
        of_terms = np.fromiter(map(numbers.__getitem__, chain.from_iterable(entries)), np.uint32)
        counts = np.fromiter(chain.from_iterable(map(dict.values, entries)), np.uint32)
        offsets = np.repeat(np.arange(len(entries), dtype=np.uint32) + first % POSTING_BLOCK, list(map(len, entries)))
        postings = np.minimum(counts, _MAX_COUNT) << POSTING_BITS | offsets
        order = np.argsort(of_terms.astype(np.min_scalar_type(len(numbers))), kind="stable")  # Narrow keys sort faster.
        by_term = postings[order].astype("<u4").tobytes()
        ends = [0, *(np.cumsum(np.bincount(of_terms)) * 4).tolist()]
        for term in sorted(numbers):
            number = numbers[term]
            yield pending.shard, block, term, by_term[ends[number] : ends[number + 1]]


def shards_of(tx: Transaction, scopes: Iterable[str]) -> list[Shard]:
    sql = "SELECT id, scope, checkout, memory, docs, version FROM shards WHERE scope IN ({})"
    return [Shard(*row) for row in sorted(query_in(tx, sql, scopes))]


def read_columns(tx: Transaction, shard: Shard, newer_than: int = -1) -> list[tuple[int, bytes]]:
    """Return a shard's blocks of `DOC` records, with their numbers."""
    sql = "SELECT block, data FROM docs WHERE shard = ? AND version > ? ORDER BY block"
    return tx.db.query(sql, (shard.id, newer_than))


def read_postings(
    tx: Transaction, shard: Shard, wanted: Sequence[str]
) -> dict[str, tuple[NDArray[np.int64], NDArray[np.uint32]]]:
    """Return, for each term that occurs, its documents' numbers in order and its count in each."""
    lists: dict[str, list[tuple[int, bytes]]] = defaultdict(list)
    for blocks in in_chunks(range((shard.docs + POSTING_BLOCK - 1) // POSTING_BLOCK)):
        sql = f"SELECT term, block, data FROM postings WHERE shard = ? AND block IN ({placeholders(blocks)})"
        for term, block, data in query_in(tx, sql + " AND term IN ({})", wanted, shard.id, *blocks):
            lists[term].append((block, data))
    found = {}
    for term, parts in lists.items():
        parts.sort()
        postings = np.frombuffer(b"".join(data for _, data in parts), "<u4")
        docs = np.repeat([block << POSTING_BITS for block, _ in parts], [len(data) // 4 for _, data in parts])
        docs += postings & (POSTING_BLOCK - 1)
        found[term] = docs, postings >> POSTING_BITS
    return found


def terms_like(tx: Transaction, shard: Shard, start: str, length: int) -> dict[str, int]:
    """Return the terms that have this prefix and are within one of this length, each with the size of its postings."""
    found: dict[str, int] = defaultdict(int)
    for blocks in in_chunks(range((shard.docs + POSTING_BLOCK - 1) // POSTING_BLOCK)):
        sql = f"SELECT term, length(data) FROM postings WHERE shard = ? AND block IN ({placeholders(blocks)}) "
        sql += "AND term > ? AND term < ? AND length(term) BETWEEN ? AND ?"
        for term, size in tx.db.query(sql, (shard.id, *blocks, start, start + "{", length - 1, length + 1)):
            found[term] += size
    return found


def terms_starting(tx: Transaction, shard: Shard, start: str) -> set[str]:
    found = set()
    for blocks in in_chunks(range((shard.docs + POSTING_BLOCK - 1) // POSTING_BLOCK)):
        sql = (
            f"SELECT term FROM postings WHERE shard = ? AND block IN ({placeholders(blocks)}) "
            f"AND term >= ? AND term < ?"
        )
        found |= {term for (term,) in tx.db.query(sql, (shard.id, *blocks, start, start + "\uffff"))}
    return found
