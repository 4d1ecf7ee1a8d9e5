"""One reading of a document against what the store holds from it: what stays, changes and goes."""

from collections.abc import Collection

from msgspec.structs import replace

from lorepath.ingest.run import Run
from lorepath.model.kinds import Kind
from lorepath.model.nodes import Node
from lorepath.model.provenance import Provenance
from lorepath.store.integrity import cycles_closed_by
from lorepath.store.rows import Row
from lorepath.store.writer import Writer


def store_document(
    run: Run, writer: Writer, origin: Provenance, nodes: list[Node], outdated_times: Collection[int]
) -> None:
    """`outdated_times` are file times that served as dates until the commit that the file now has."""
    everywhere, said = writer.rows_from(origin.source), {node.id for node in nodes}
    gone = [row for row in everywhere if row.checkout == origin.checkout and row.id not in said]
    nodes = [_without_cycles(run, node) for node in nodes]
    writer.retire(gone, at=origin.occurred_at)
    store_nodes(run, writer, origin, nodes, everywhere, outdated_times)


def store_nodes(
    run: Run,
    writer: Writer,
    origin: Provenance,
    nodes: list[Node],
    everywhere: list[Row],
    outdated_times: Collection[int],
) -> None:
    """`everywhere` has their present rows from this document, in any checkout."""
    here = {row.id: row for row in everywhere if row.checkout == origin.checkout}
    nodes = [_dated(node, here.get(node.id), origin, outdated_times) for node in nodes]
    written = writer.put(origin.project, nodes, changed_at=origin.occurred_at)
    if lines := sorted({node.start_line or 1 for node in writer.abridged}):
        places = ", ".join(f"{origin.path}:{line}" for line in lines)
        run.report.notices.append(f"Forgotten text still stands in {places}. Only the rest was read.")
        writer.changes["forgotten"] += len(lines)
        writer.abridged.clear()
    # What another checkout already says, as after a clone or a move, is not new to the project.
    elsewhere = {(row.id, row.revision) for row in everywhere if row.id not in here and row.kind != Kind.LINK}
    repeated = sum((node.id, node.revision) in elsewhere for node in written) if elsewhere else 0
    writer.changes["added"] -= repeated
    writer.added[origin.project] -= repeated


def _dated(node: Node, stored: Row | None, origin: Provenance, outdated_times: Collection[int]) -> Node:
    """A section is as old as its last change, however often the rest of the file has changed since."""
    if stored is None or node.occurred_at != origin.occurred_at or stored.occurred_at in outdated_times:
        return node
    return replace(node, occurred_at=stored.occurred_at) if stored.revision == Writer.revision_of(node) else node


def _without_cycles(run: Run, node: Node) -> Node:
    if node.kind != Kind.DECISION:
        return node
    with run.workspace.read() as graph:
        looping = [link for link in node.links if any(cycles_closed_by(graph, [replace(node, links=(link,))]))]
    for link in looping:
        run.skip(node.path or "", f"its '{link.relation}' link would close a cycle, and was left out")
    return replace(node, links=tuple(link for link in node.links if link not in looping))
