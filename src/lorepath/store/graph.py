"""Named queries over the graph. Every node and edge that they return has passed the view."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from lorepath.core.errors import NotFoundError
from lorepath.core.model.ids import could_be_id
from lorepath.core.model.kinds import Kind, memory_of
from lorepath.core.model.nodes import ABANDONED, Edge, Stored
from lorepath.core.model.scopes import project_of
from lorepath.store.database import Transaction, in_chunks, placeholders, query_in
from lorepath.store.rows import COLUMNS, PAYLOAD_JOIN, WIDTH, WITH_PAYLOAD, Row, load, to_stored
from lorepath.store.view import View

Direction = Literal["out", "in"]

_NODES = f"SELECT {WITH_PAYLOAD} FROM nodes n {PAYLOAD_JOIN}"
_PAGE = 256
_CANDIDATES_SHOWN = 6


class Tally(NamedTuple):
    """How much of something is stored."""

    nodes: int = 0
    edges: int = 0
    """The numbers of current nodes and edges."""
    events: int = 0
    bytes: int = 0
    """The number of stored revisions, and the size of their payloads."""

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*(own + more for own, more in zip(self, other, strict=True)))


class Graph:
    """One snapshot of the store, as one reader may see it."""

    def __init__(self, tx: Transaction, view: View, cache: dict[Any, Any], lasting_cache: dict[Any, Any]) -> None:
        self.db, self.view, self.cache, self.lasting_cache = tx.db, view, cache, lasting_cache
        self._kinds_read: set[str] = set()

    @property
    def memories_read(self) -> set[str]:
        return set(map(memory_of, self._kinds_read))

    def admit(self, found: Iterable[Sequence[Any]]) -> list[Stored]:
        """Return the nodes that the view allows, of rows selected `WITH_PAYLOAD`. This is the one access check."""
        rows = ((Row(*columns[:WIDTH]), columns) for columns in found)
        seen = [
            to_stored(row, columns[WIDTH], columns[WIDTH + 1])
            for row, columns in rows
            if self.view.sees(row) and row.kind != Kind.ERASED
        ]
        self._kinds_read.update(each.node.kind for each in seen)
        if self.view.gate is None or not seen:
            return seen
        return [each for each, allowed in zip(seen, self.view.gate(seen), strict=True) if allowed]

    def get(self, ids: Iterable[str]) -> dict[str, Stored]:
        found = query_in(self.db, f"{_NODES} WHERE {self._present} n.id IN ({{}})", set(ids))
        return {each.id: each for each in self.admit(sorted(found))}

    def one(self, node_id: str) -> Stored | None:
        return self.get([node_id]).get(node_id)

    def at(self, seqs: Iterable[int]) -> dict[int, Stored]:
        return {each.seq: each for each in self.admit(query_in(self.db, f"{_NODES} WHERE n.seq IN ({{}})", seqs))}

    def revisions(self, wanted: Iterable[tuple[str, int]]) -> dict[int, Stored]:
        """Return revisions, named by id and `seq`, even if they have been replaced since. The erased are gone."""
        ids, ended = {seq: node_id for node_id, seq in wanted}, Row.__struct_fields__.index("ended_at")
        found = query_in(self.db, f"{_NODES} WHERE n.seq IN ({{}})", ids)
        admitted = self.admit((*columns[:ended], None, *columns[ended + 1 :]) for columns in found)
        return {each.seq: each for each in admitted if each.id == ids[each.seq]}

    def starting_with(self, prefix: str) -> list[Stored]:
        """Return a few of the nodes whose ids have this prefix: enough to tell one from several."""
        found: dict[str, Stored] = {}
        after = (prefix, 0)
        sql = f"{_NODES} WHERE (n.id, n.seq) > (?, ?) AND n.id < ? ORDER BY n.id, n.seq LIMIT {_PAGE}"
        while could_be_id(prefix) and len(found) <= _CANDIDATES_SHOWN:
            if not (page := self.db.query(sql, (*after, prefix + "g"))):
                break
            found.update((each.id, each) for each in self.admit(page))
            after = (page[-1][1], page[-1][0])
        return list(found.values())

    def resolve(self, prefix: str, *kinds: str) -> Stored:
        """Return the one node whose id has this prefix, which must be of one of the kinds if any are given."""
        everything = self.starting_with(prefix.strip().lower())
        found = [each for each in everything if not kinds or each.node.kind in kinds]
        if len(found) == 1 and len(everything) <= _CANDIDATES_SHOWN:
            return found[0]
        if len(found) > 1 or len(everything) > _CANDIDATES_SHOWN:
            listed = ", ".join(f"{each.id} ({each.node.kind})" for each in everything[:_CANDIDATES_SHOWN])
            raise NotFoundError(f"Several ids start with {prefix!r}, among them {listed}. Give more of the id.")
        if everything:
            wanted = " or ".join(kinds)
            raise NotFoundError(f"{everything[0].id} is of kind {everything[0].node.kind}, and this needs {wanted}.")
        raise NotFoundError(
            f"Nothing here has the id {prefix!r}. Find it with `lorepath search`, or add --all-projects."
        )

    def of_kind(self, *kinds: str) -> list[Stored]:
        return [each for page in self.pages_of_kind(*kinds) for each in page]

    def pages_of_kind(self, *kinds: str, origin: str | None = None, scope: str | None = None) -> Iterator[list[Stored]]:
        """Yield pages of the nodes of these kinds, for each kind and scope the most recently stored first."""
        only = "n.origin = ? AND" if origin else ""
        sql = f"{_NODES} WHERE {self._present} {only} n.kind = ? AND n.scope = ? AND n.seq < ? ORDER BY n.seq DESC"
        present = query_in(self.db, "SELECT DISTINCT kind, scope FROM tallies WHERE kind IN ({})", kinds)
        for pair in sorted(each for each in present if each[1] in self.view.scopes and scope in (None, each[1])):
            before = 1 << 62
            while page := self.db.query(f"{sql} LIMIT {_PAGE * 4}", (*filter(None, [origin]), *pair, before)):
                before = page[-1][0]
                yield self.admit(page)

    def from_sources(self, sources: Iterable[str]) -> list[Stored]:
        return self.admit(sorted(query_in(self.db, f"{_NODES} WHERE {self._present} n.source IN ({{}})", sources)))

    def edges(self, ids: Iterable[str], direction: Direction, relations: Sequence[str] = ()) -> list[Edge]:
        """Return every edge out of, or into, these nodes. An edge's other end may still be hidden or gone."""
        end = "source" if direction == "out" else "target"
        only = f"relation IN ({placeholders(relations)}) AND" if relations else ""
        sql = f"SELECT node, source, relation, target FROM edges WHERE {only} {end} IN ({{}})"
        return self.stated(sorted(query_in(self.db, sql, set(ids), *relations)))

    def walk_edges(self, node_id: str, direction: Direction, relations: Sequence[str] = ()) -> Iterator[Edge]:
        """Yield one node's edges, fetched as they are needed, so that a hub costs only what is taken of it."""
        end, other = ("source", "target") if direction == "out" else ("target", "source")
        only = f"AND relation IN ({placeholders(relations)})" if relations else ""
        sql = (
            f"SELECT node, source, relation, target FROM edges WHERE {end} = ? {only} "
            f"AND (relation, node, {other}) > (?, ?, ?) ORDER BY relation, node, {other} LIMIT ?"
        )
        after, size = ("", 0, ""), 32
        while True:
            page = self.db.query(sql, (node_id, *relations, *after, size))
            yield from self.stated(page)
            if len(page) < size:
                return
            seq, source, relation, target = page[-1]
            after, size = (relation, seq, target if direction == "out" else source), _PAGE

    def linked(self, ids: Iterable[str], direction: Direction, *relations: str) -> dict[str, list[Stored]]:
        """Return the visible nodes at the other end of these relations' edges, for each node that has any."""
        edges = self.edges(ids, direction, relations)
        ends = [(e.source, e.target) if direction == "out" else (e.target, e.source) for e in edges]
        others = self.get(other for _, other in ends)
        found: dict[str, list[Stored]] = {}
        for own, other in dict.fromkeys(ends):
            if other in others:
                found.setdefault(own, []).append(others[other])
        return found

    def abandoned(self, nodes: Iterable[Stored]) -> set[str]:
        """Return the ids of the nodes that are, or arose at, an event off the live path."""
        listed = list(nodes)
        arose_at = {each.node.parent for each in listed if each.step is None and each.node.parent}
        sql = "SELECT id FROM nodes WHERE step = ? AND ended_at IS NULL AND id IN ({})"
        off_path = {event for (event,) in query_in(self.db, sql, arose_at, ABANDONED)}
        return {
            each.id for each in listed if each.step == ABANDONED or (each.step is None and each.node.parent in off_path)
        }

    def rows_in(self, scope: str, checkout: str, kinds: Iterable[str]) -> Iterator[Row]:
        """Yield the bare rows of every revision, for the index to work out a past state."""
        for chunk in in_chunks(kinds):
            sql = f"SELECT {COLUMNS} FROM nodes n WHERE kind IN ({placeholders(chunk)}) AND scope = ? AND checkout = ?"
            yield from (Row(*columns) for columns in self.db.query(sql, (*chunk, scope, checkout)))

    def unchecked(self, seqs: Iterable[int]) -> list[Stored]:
        """Return these nodes without the view's check, for policy itself to judge."""
        found = query_in(self.db, f"SELECT {COLUMNS} FROM nodes n WHERE seq IN ({{}})", seqs)
        return load(self.db, [Row(*columns) for columns in found])

    def tallies(self, projects: Collection[str | None] | None = None) -> dict[str, Tally]:
        """Return the tallies by kind, over the view or over some of its projects."""
        scopes = [scope for scope in self.view.scopes if projects is None or project_of(scope) in projects]
        sql = "SELECT checkout, kind, nodes, edges, events, bytes FROM tallies WHERE scope IN ({})"
        sums: dict[str, Tally] = {}
        for checkout, kind, *counts in query_in(self.db, sql, scopes):
            if checkout in self.view.checkouts:
                sums[kind] = sums.get(kind, Tally()).plus(Tally(*counts))
        return dict(sorted(sums.items()))

    @property
    def _present(self) -> str:
        return "" if self.view.historical else "n.ended_at IS NULL AND"

    def stated(self, edges: Sequence[tuple[Any, ...]]) -> list[Edge]:
        nodes_stating = self.at({seq for seq, *_ in edges})
        return [
            Edge(source, relation, target, nodes_stating[seq])
            for seq, source, relation, target in edges
            if seq in nodes_stating
        ]
