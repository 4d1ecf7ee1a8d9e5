"""The documents that one view can search, as arrays.

Shards are joined and laid out so that a group (a thread, a document, a decision) is contiguous and a thread's
turns are neighbours. What the view hides is masked here, before anything is counted or scored.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lorepath.core.errors import StoreError
from lorepath.core.model.kinds import Kind, memory_of
from lorepath.core.model.vocabulary import MEMORIES
from lorepath.store import index
from lorepath.store.graph import Graph
from lorepath.store.index import DOC, ERASED, KIND_CODES, LASTING, RETIRED, UNDATED, Shard
from lorepath.store.view import Expiry

Places = NDArray[np.intp]
Scores = NDArray[np.float32]
Mask = NDArray[np.bool_]
Postings = tuple[Places, Scores]

_DAMAGED = "The search index is damaged. Run `lorepath doctor --rebuild`."


class Corpus:
    """The passages that one view can search, as arrays by place."""

    def __init__(self, graph: Graph, memories: Sequence[str]) -> None:
        view = graph.view
        shards = index.shards_of(graph, view.scopes)
        self.shards = [each for each in shards if each.memory in memories and each.checkout in view.checkouts]
        blocks = [_blocks(graph, shard) for shard in self.shards]
        self._docs = np.frombuffer(b"".join(chain.from_iterable(blocks)), DOC)
        self.size = len(self._docs)
        self._starts = np.cumsum([0, *(shard.docs for shard in self.shards)])
        if self.size != self._starts[-1]:
            raise StoreError(_DAMAGED)
        parts = np.split(self._docs, self._starts[1:-1]) if self.shards else []

        kind = self._docs["kind"].copy()
        groups, self.group_count = _numbered(self._docs["group"])
        key = groups << 33 | (kind != KIND_CODES[Kind.TURN]).astype(np.int64) << 32 | self._docs["born"]
        self._order = np.argsort(key, kind="stable")
        self._places = np.empty(self.size, np.intp)
        self._places[self._order] = np.arange(self.size)

        self.kind: NDArray[np.uint8] = kind[self._order]
        self.group: Places = groups[self._order]
        """The group is 0 for a passage that belongs to none."""
        codes = np.array([MEMORIES.index(shard.memory) for shard in self.shards], np.uint8)
        self.memory: NDArray[np.uint8] = np.repeat(codes, np.diff(self._starts))[self._order]
        present = [_present(graph, shard, part) for shard, part in zip(self.shards, parts, strict=True)]
        allowed = [_allowed(graph, part, mask) for part, mask in zip(parts, present, strict=True)]
        self.visible: Mask = np.concatenate([*allowed, np.zeros(0, bool)])[self._order]
        self.denied: Mask | None = None
        if view.gate:
            self.denied = np.concatenate([*present, np.zeros(0, bool)])[self._order] & ~self.visible
        self.count = int(np.count_nonzero(self.visible))

    def column(self, name: str, places: Places | None = None) -> NDArray[Any]:
        """Return a field of `store.index.DOC`, for some places or for all."""
        return self._docs[name][self._order if places is None else self._order[places]]

    @cached_property
    def tier(self) -> NDArray[np.uint8]:
        return self.column("tier")

    @cached_property
    def passage(self) -> NDArray[np.uint8]:
        return self.column("passage")

    @cached_property
    def length(self) -> Scores:
        return np.asarray(self.column("length") * self.visible, np.float32)

    def count_nodes(self, marked: Mask) -> int:
        """Count the nodes that have a marked passage."""
        parts = np.flatnonzero(marked & (self.passage > 0))
        return int(np.count_nonzero(marked)) - int(np.count_nonzero(np.diff(self.column("seq", parts)) == 0))

    @cached_property
    def narration(self) -> Mask:
        """This marks an agent's turns that a tool call follows, which announce a step and conclude nothing."""
        turns = np.flatnonzero((self.kind == KIND_CODES[Kind.TURN]) & self.at_work)
        calls = np.flatnonzero(self.kind == KIND_CODES[Kind.TOOL_CALL])
        said, called = (self.group[each].astype(np.int64) << 32 | self.column("born", each) for each in (turns, calls))
        next_said, next_called = (
            np.append(each, np.iinfo(np.int64).max)[np.searchsorted(each, said, "right")] for each in (said, called)
        )
        by_agent = self.column("flags", turns) & index.BY_AGENT != 0
        found = np.zeros(self.size, bool)
        found[turns] = by_agent & (next_called < next_said) & (next_called >> 32 == self.group[turns])
        return found

    @cached_property
    def at_work(self) -> Mask:
        """This marks the passages of threads in which tools were called."""
        working = np.zeros(self.group_count, bool)
        working[self.group[self.kind == KIND_CODES[Kind.TOOL_CALL]]] = True
        return working[self.group]

    def postings(self, graph: Graph, terms: Sequence[str], among: Mask | None = None) -> dict[str, Postings]:
        """Return, for each term that a visible document has, the places that have it and its count in each."""
        parts: dict[str, list[tuple[Any, Any]]] = {}
        for shard, start in zip(self.shards, self._starts, strict=False):
            for term, (docs, counts) in index.read_postings(graph, shard, terms).items():
                if docs.max() >= shard.docs:
                    raise StoreError(_DAMAGED)
                parts.setdefault(term, []).append((self._places[start:][docs], counts))
        found = {}
        for term in (each for each in terms if each in parts):
            places, counts = (np.concatenate(each) for each in zip(*parts[term], strict=True))
            if among is not None or self.count < self.size:
                keep = (self.visible if among is None else among)[places]
                places, counts = places[keep], counts[keep]
            if len(places):
                found[term] = places, counts.astype(np.float32)
        return found

    def best(self, places: Places, scores: NDArray[Any], k: int) -> Places:
        """Return the positions in `places` of the `k` highest scores. Ties go to the more recent, then by id."""
        among = np.arange(len(places))
        if len(places) > k > 0:
            among = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
        chosen = places[among]
        order = np.lexsort((self.column("id", chosen), -self.column("time", chosen), -scores[among]))
        return among[order[:k]]


def corpus_of(graph: Graph, memories: Sequence[str]) -> Corpus:
    key = (Corpus, graph.view, tuple(memories))
    if key not in graph.cache:
        graph.cache[key] = Corpus(graph, memories)
    corpus: Corpus = graph.cache[key]
    return corpus


def _blocks(graph: Graph, shard: Shard) -> list[bytes]:
    """Return a shard's documents. Only the blocks written since the last call are read."""
    version, blocks = graph.lasting_cache.get((DOC, shard.id), (-1, {}))
    if version != shard.version:
        blocks.update(index.read_columns(graph, shard, version))
        graph.lasting_cache[DOC, shard.id] = shard.version, blocks
    return list(blocks.values())


def _numbered(groups: NDArray[np.int64]) -> tuple[Places, int]:
    """Number the groups from 1 in order of appearance, which leaves the later sort little to do."""
    groups = np.concatenate([[0], groups])
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    _, first, runs = np.unique(groups[starts], return_index=True, return_inverse=True)
    numbers = np.argsort(np.argsort(first))[runs]
    return np.repeat(numbers, np.diff(starts, append=len(groups)))[1:], len(first)


def _present(graph: Graph, shard: Shard, docs: NDArray[Any]) -> Mask:
    if not graph.view.historical:
        present: Mask = docs["flags"] & (RETIRED | ERASED) == 0
        return present & ~_expired(graph.view.expiry, shard, docs) if graph.view.expiry else present
    kinds = [kind for kind in graph.tallies() if memory_of(kind) == shard.memory]
    rows = (row for row in graph.rows_in(shard.scope, shard.checkout, kinds) if graph.view.sees(row))
    latest = {row.id: row.doc for row in sorted(rows, key=lambda row: row.seq)}
    present = np.zeros(len(docs), bool)
    present[[doc for doc in latest.values() if doc is not None]] = True
    return present[np.arange(len(docs)) - np.maximum(docs["passage"].astype(np.intp) - 1, 0)]


def _expired(expiry: Expiry, shard: Shard, docs: NDArray[Any]) -> Mask:
    cutoff = expiry.cutoffs.get((shard.scope, shard.memory))
    if cutoff is None:
        return np.zeros(len(docs), bool)
    times = np.where(docs["time"] < UNDATED // 2, docs["time"] - UNDATED, docs["time"])
    kept = [int(each, 16) for each in expiry.kept]
    expired: Mask = (times < cutoff) & (docs["flags"] & LASTING == 0)
    return expired & ~np.isin(docs["id"], kept) & ~np.isin(docs["group"], kept)


def _allowed(graph: Graph, docs: NDArray[Any], present: Mask) -> Mask:
    """Mark the documents that policy allows. It is asked about one document of each resource."""
    if graph.view.gate is None:
        return present
    resources = docs["resource"]
    changes = np.flatnonzero(present)
    changes = changes[np.diff(resources[changes], prepend=-1) != 0]
    distinct, first = np.unique(resources[changes], return_index=True)
    seqs = docs["seq"][changes[first]].tolist()
    allowed = graph.at(seqs)
    return present & ~np.isin(resources, distinct[[seq not in allowed for seq in seqs]])
