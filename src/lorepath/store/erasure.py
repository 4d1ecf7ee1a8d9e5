"""Erasing payloads, and with them every row and posting that they projected to.

The tables end as a replay of what is left would make them. `Database.scrub` then clears the freed bytes.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node, Stored
from lorepath.store import thread_counts, tombstones
from lorepath.store.database import Transaction, execute_in, query_in
from lorepath.store.log import encode
from lorepath.store.rows import COLUMNS, Row, load, rows_where
from lorepath.store.schema import meta_under
from lorepath.store.tombstones import related_scopes
from lorepath.store.writer import Writer

_PAGE = 5000


def rows_in_scopes(tx: Transaction, scopes: Iterable[str], kinds: Iterable[str] | None = None) -> list[Row]:
    """Return the rows of every revision in these scopes, in every checkout."""
    present = query_in(tx, "SELECT DISTINCT kind, scope FROM tallies WHERE scope IN ({})", scopes)
    wanted = None if kinds is None else set(kinds)
    sql = f"SELECT {COLUMNS} FROM nodes n WHERE kind = ? AND scope = ?"
    return [
        Row(*row) for pair in sorted(present) if wanted is None or pair[0] in wanted for row in tx.db.query(sql, pair)
    ]


def all_scopes(tx: Transaction) -> list[str]:
    return [scope for (scope,) in tx.db.query("SELECT DISTINCT scope FROM tallies ORDER BY scope")]


def loaded(tx: Transaction, rows: Sequence[Row]) -> Iterator[Stored]:
    """Yield the rows' nodes, loaded a page at a time, since there may be a whole project's."""
    for start in range(0, len(rows), _PAGE):
        yield from load(tx, rows[start : start + _PAGE])


def unindexed(tx: Transaction, terms: set[str]) -> set[str]:
    """Return the given terms that no stored text has."""
    return terms - {term for (term,) in query_in(tx, "SELECT DISTINCT term FROM postings WHERE term IN ({})", terms)}


def neighbours(tx: Transaction, ids: Collection[str]) -> set[str]:
    outward = query_in(tx, "SELECT target FROM edges WHERE source IN ({})", ids)
    inward = query_in(tx, "SELECT source FROM edges WHERE target IN ({})", ids)
    return {node_id for (node_id,) in (*outward, *inward)}


def nodes_stating(tx: Transaction, targets: Iterable[str], relation: str) -> set[str]:
    """Return the nodes of which any revision states such an edge to one of the targets."""
    sql = "SELECT n.id FROM edges g JOIN nodes n ON n.seq = g.node WHERE g.relation = ? AND g.target IN ({})"
    return {node_id for (node_id,) in query_in(tx, sql, targets, relation)}


def with_derived(tx: Transaction, ids: Iterable[str]) -> set[str]:
    """Return these nodes, their parts, and all that was derived from either."""
    found, frontier = set[str](), set(ids)
    while frontier:
        found |= frontier
        parts = {row.id for row in rows_where(tx, "whole", frontier)}
        frontier = (parts | nodes_stating(tx, frontier, "derived_from")) - found
    return found


def has_expired_events(tx: Transaction, sources: Iterable[str]) -> bool:
    """Return whether a thread from one of these files has lost events that were not forgotten."""
    threads = {row.id for row in rows_where(tx, "source", sources, current=True) if row.kind == Kind.THREAD}
    rows = rows_where(tx, "thread", threads, current=True)
    events = [row for row in rows if row.step is not None]
    stubs = {row.id for row in events if row.kind == Kind.ERASED and not row.source}
    # A thread is also empty when another one holds all of its events, but then nothing was compacted or expired.
    was_emptied = not events and any(
        row.kind == Kind.EPISODE or meta_under(tx, f"expired:{row.scope}:") for row in rows
    )
    return was_emptied or bool(stubs - tombstones.marked_keys(tx, stubs))


def erase(writer: Writer, ids: Collection[str]) -> set[str]:
    """Erase every revision of these nodes, and whatever only they named. Returns the ids of both."""
    writer.log.flush()
    return _erase_rows(writer, rows_where(writer, "id", ids))


def erase_unnamed(writer: Writer, ids: set[str]) -> set[str]:
    """Erase those of these nodes that are only implied, and that nothing names."""
    writer.log.flush()
    return _erase_rows(writer, _orphaned_implied_rows(writer, ids))


def record(writer: Writer, count: int, marks: Iterable[str] = ()) -> None:
    """Log an erasure. `marks` are the keys to keep out for good."""
    writer.mark_forgotten(marks, count)
    writer.log.flush()


def _erase_rows(writer: Writer, rows: list[Row]) -> set[str]:
    erased: set[str] = set()
    while rows:
        erased.update(row.id for row in rows)
        rows = _orphaned_implied_rows(writer, _remove(writer, rows))
    if erased:
        # Readers cache by version, and these changes belong to the event that is about to record them.
        writer.log.projection.flush(writer.log.seq + 1)
    return erased


def _remove(writer: Writer, rows: list[Row]) -> set[str]:
    """Delete these rows with their payloads, postings and edges, and return the other ends of those edges."""
    db, projection = writer.db, writer.log.projection
    edges = [
        (link.source or each.id, link.relation, link.target or each.id, each.seq)
        for each in loaded(db, [row for row in rows if row.edges])
        for link in each.node.links
    ]
    db.execute_many("DELETE FROM edges WHERE source = ? AND relation = ? AND target = ? AND node = ?", edges)
    projection.index.erase(rows)
    for row in rows:
        projection.count(row, -1)
    ids = {row.id for row in rows}
    thread_counts.drop(db, {row.thread or row.id for row in rows if row.thread or row.kind == Kind.THREAD})
    execute_in(db, "DELETE FROM vectors WHERE event IN ({})", (row.seq for row in rows))
    execute_in(db, "DELETE FROM nodes WHERE seq IN ({})", (row.seq for row in rows))
    execute_in(db, "UPDATE events SET payload = NULL, occurred_at = NULL WHERE seq IN ({})", (row.seq for row in rows))
    execute_in(db, "UPDATE events SET payload = NULL, subject = NULL WHERE subject IN ({})", ids)
    _keep_places(writer, [row for row in rows if row.thread and row.step is not None])
    return {end for source, _, target, _ in edges for end in (source, target)} - ids


def _keep_places(writer: Writer, events: list[Row]) -> None:
    """Put a textless stub in each erased event's place where part of its thread remains, so that no branch shifts."""
    db, projection = writer.db, writer.log.projection
    touched = {row.thread or "" for row in events}
    sql = "SELECT DISTINCT thread FROM nodes WHERE step IS NOT NULL AND kind <> 'erased' AND thread IN ({})"
    remaining = {thread for (thread,) in query_in(db, sql, touched)}
    stubs = []
    for row in (each for each in events if each.thread in remaining and each.ended_at is None):
        node = Node(id=row.id, kind=Kind.ERASED, origin="tool", thread=row.thread, parent=row.parent)
        stubs.append((row.born, node, row.step))
    old = [row for row in rows_where(db, "thread", touched - remaining) if row.kind == Kind.ERASED]
    if old:
        _remove(writer, old)
    db.execute_many("UPDATE events SET payload = ? WHERE seq = ?", [(encode(node), seq) for seq, node, _ in stubs])
    projection.restore_stubs([(seq, node, step, len(encode(node))) for seq, node, step in stubs])
    projection.paths.unsettle(touched)


def _orphaned_implied_rows(tx: Transaction, ids: set[str]) -> list[Row]:
    """Return the rows of the implied nodes, among and around these, that only other implied nodes still name."""
    joined: dict[str, set[str]] = {}
    anchored, frontier = set[str](), ids
    while frontier:
        candidates = [row for row in rows_where(tx, "id", frontier) if row.origin == "tool" and not row.source]
        fresh = {each.id for each in loaded(tx, candidates) if each.node.implied}
        for node_id in fresh:
            others = _implied_neighbours(tx, node_id)
            joined[node_id] = others or set()
            if others is None:
                anchored.add(node_id)
        frontier = {other for each in fresh for other in joined[each]} - joined.keys()
    while reached := {each for each, others in joined.items() if each not in anchored and others & anchored}:
        anchored |= reached
    return rows_where(tx, "id", joined.keys() - anchored)


def _implied_neighbours(tx: Transaction, node_id: str) -> set[str] | None:
    """Return a node's neighbours if only implied nodes state its edges, and None if any other node states one.

    A saved package does not count, because it loses what is erased.
    """
    found = set()
    for end, other in (("source", "target"), ("target", "source")):
        sql = (
            f"SELECT g.{other}, g.node FROM edges g JOIN nodes n ON n.seq = g.node "
            f"WHERE g.{end} = ? AND n.kind <> 'package'"
        )
        if tx.db.query(f"{sql} AND n.origin <> 'tool' LIMIT 1", (node_id,)):  # The quick answer for a hub.
            return None
        edges = tx.db.query(sql, (node_id,))
        if not all(each.node.implied for each in loaded(tx, rows_where(tx, "seq", {seq for _, seq in edges}))):
            return None
        found |= {each for each, _ in edges}
    return found


def documents_holding(
    tx: Transaction, scopes: Iterable[str], keys: set[str], going: Collection[str], *, retired: bool = False
) -> dict[str, set[str]]:
    """Return the text keys that the remaining documents also have, each with those documents' paths."""
    related = sorted({each for scope in scopes for each in related_scopes(tx, scope).same_checkout})
    rows = [row for row in rows_in_scopes(tx, related) if row.origin == "document" and row.id not in going]
    found: dict[str, set[str]] = {}
    for each in loaded(tx, [row for row in rows if (row.ended_at is not None) == retired]):
        for key in tombstones.keys_met_in(each.node, related, keys.intersection):
            found.setdefault(key, set()).add(each.node.path or "")
    return found


def threads_with_events(tx: Transaction, threads: Iterable[str]) -> set[str]:
    sql = "SELECT DISTINCT thread FROM nodes WHERE step IS NOT NULL AND ended_at IS NULL AND thread IN ({})"
    return {thread for (thread,) in query_in(tx, sql, threads)}


def forks(tx: Transaction, scopes: Iterable[str]) -> set[tuple[str, str]]:
    """Return each thread that goes on from another's event, with that other."""
    sql = (
        "SELECT DISTINCT n.thread, p.thread FROM nodes n JOIN nodes p ON p.id = n.parent "
        "WHERE n.thread <> p.thread AND n.scope IN ({})"
    )
    return {(fork, origin) for fork, origin in query_in(tx, sql, scopes)}


def rows_at(tx: Transaction, times: Collection[int]) -> list[Row]:
    """Return the rows of every scope that were read from a file and bear one of these times."""
    sql = f"SELECT {COLUMNS} FROM nodes n WHERE source IS NOT NULL AND occurred_at BETWEEN ? AND ?"
    rows = (Row(*each) for each in tx.db.query(sql, (min(times), max(times)))) if times else ()
    return [row for row in rows if row.occurred_at in times]
