"""Erasing payloads, and with them every row and posting that they projected to.

The tables end as a replay of what is left would make them. `Database.scrub` then clears the freed bytes.
"""

from collections.abc import Collection, Iterable

from lorepath.model.events import Erased
from lorepath.model.nodes import Node, Stored
from lorepath.store import tombstones
from lorepath.store.database import Database, execute_in, query_in
from lorepath.store.log import encode
from lorepath.store.rows import COLUMNS, Row, load, rows_where
from lorepath.store.schema import get_meta
from lorepath.store.writer import Writer

_PAGE = 5000


def rows_in_scopes(db: Database, scopes: Iterable[str], kinds: Iterable[str] | None = None) -> list[Row]:
    """Every revision, in every checkout."""
    present = query_in(db, "SELECT DISTINCT kind, scope FROM tallies WHERE scope IN ({})", scopes)
    wanted = None if kinds is None else set(kinds)
    sql = f"SELECT {COLUMNS} FROM nodes n WHERE kind = ? AND scope = ?"
    return [Row(*row) for pair in sorted(present) if wanted is None or pair[0] in wanted for row in db.query(sql, pair)]


def all_scopes(db: Database) -> list[str]:
    return [scope for (scope,) in db.query("SELECT DISTINCT scope FROM tallies ORDER BY scope")]


def staters(db: Database, targets: Iterable[str], relation: str) -> set[str]:
    """The nodes of which any revision states such an edge to one of the targets."""
    sql = "SELECT n.id FROM edges g JOIN nodes n ON n.seq = g.node WHERE g.relation = ? AND g.target IN ({})"
    return {node_id for (node_id,) in query_in(db, sql, targets, relation)}


def with_derived(db: Database, ids: Iterable[str]) -> set[str]:
    """These nodes, their parts, and all that was derived from either."""
    found, frontier = set[str](), set(ids)
    while frontier:
        found |= frontier
        parts = {row.id for row in rows_where(db, "whole", frontier)}
        frontier = (parts | staters(db, frontier, "derived_from")) - found
    return found


def erase(writer: Writer, ids: Collection[str], marks: Iterable[str] = ()) -> int:
    """Erase every revision of these nodes, and whatever only they named. `marks` are keys to keep out for good."""
    db, log = writer.db, writer.log
    log.flush()
    rows = rows_where(db, "id", ids)
    count = len({row.id for row in rows if row.kind != "erased"})
    while rows:
        ends = _remove(writer, rows)
        rows = _unnamed(db, ends)
    salt = get_meta(db, "salt")
    salted = tuple(sorted({tombstones.mark(salt, key) for key in marks}))
    if count or salted:
        writer.record("", Erased(count, salt if salted else "", salted))
        log.flush()
    return count


def _remove(writer: Writer, rows: list[Row]) -> set[str]:
    """Returns the ends of the edges that went."""
    db, projection = writer.db, writer.log.projection
    edges = [
        (link.source or each.id, link.relation, link.target or each.id, each.seq)
        for start in range(0, len(rows), _PAGE)
        for each in load(db, [row for row in rows[start : start + _PAGE] if row.edges])
        for link in each.node.links
    ]
    db.execute_many("DELETE FROM edges WHERE source = ? AND relation = ? AND target = ? AND node = ?", edges)
    projection.index.erase(rows)
    for row in rows:
        projection.count(row, -1)
    ids = {row.id for row in rows}
    execute_in(db, "DELETE FROM vectors WHERE event IN ({})", (row.seq for row in rows))
    execute_in(db, "DELETE FROM nodes WHERE seq IN ({})", (row.seq for row in rows))
    execute_in(db, "UPDATE events SET payload = NULL, occurred_at = NULL WHERE seq IN ({})", (row.seq for row in rows))
    execute_in(db, "UPDATE events SET payload = NULL, subject = NULL WHERE subject IN ({})", ids)
    _keep_places(writer, [row for row in rows if row.thread and row.step is not None])
    return {end for source, _, target, _ in edges for end in (source, target)} - ids


def _keep_places(writer: Writer, events: list[Row]) -> None:
    """Where part of a thread remains, a textless stub keeps each erased event's place, so that no branch shifts."""
    db, projection = writer.db, writer.log.projection
    touched = {row.thread or "" for row in events}
    sql = "SELECT DISTINCT thread FROM nodes WHERE step IS NOT NULL AND kind <> 'erased' AND thread IN ({})"
    remaining = {thread for (thread,) in query_in(db, sql, touched)}
    stubs = []
    for row in (each for each in events if each.thread in remaining and each.ended_at is None):
        node = Node(id=row.id, kind="erased", origin="tool", thread=row.thread, parent=row.parent)
        stubs.append((row.born, node, row.step))
    old = [row for row in rows_where(db, "thread", touched - remaining) if row.kind == "erased"]
    if old:
        _remove(writer, old)
    db.execute_many("UPDATE events SET payload = ? WHERE seq = ?", [(encode(node), seq) for seq, node, _ in stubs])
    projection.restore_stubs([(seq, node, step, len(encode(node))) for seq, node, step in stubs])
    projection.paths.unsettle(touched)


def _unnamed(db: Database, ids: set[str]) -> list[Row]:
    """The implied nodes, among and around these, that nothing but other implied nodes still names."""
    implied: dict[str, Stored] = {}
    links: dict[str, set[str]] = {}
    anchored, frontier = set[str](), ids
    while frontier:
        candidates = [row for row in rows_where(db, "id", frontier) if row.origin == "tool" and not row.source]
        fresh = {each.id: each for each in load(db, candidates) if each.node.implied}
        implied |= fresh
        for node_id in fresh:
            links[node_id] = _implied_neighbours(db, node_id, anchored)
        frontier = {other for each in fresh for other in links[each]} - implied.keys()
    reached = list(anchored)
    for node_id in reached:
        reached += links.get(node_id, set()) - anchored
        anchored.update(links.get(node_id, ()))
    return rows_where(db, "id", implied.keys() - anchored)


def _implied_neighbours(db: Database, node_id: str, anchored: set[str]) -> set[str]:
    """Those joined to a node by an implied node's word. One edge stated by any other node anchors it."""
    neighbours = set()
    for end, other in (("source", "target"), ("target", "source")):
        sql = f"SELECT g.{other}, g.node FROM edges g WHERE g.{end} = ? LIMIT 50"
        edges = db.query(sql, (node_id,))
        implied = {each.seq for each in load(db, rows_where(db, "seq", {seq for _, seq in edges})) if each.node.implied}
        if any(seq not in implied for _, seq in edges):
            anchored.add(node_id)
        neighbours |= {each for each, seq in edges if seq in implied}
    return neighbours
