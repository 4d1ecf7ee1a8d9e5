"""The `graph` commands."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lorepath.core.errors import InputError, ReadError
from lorepath.interfaces.cli import command, display
from lorepath.interfaces.cli.command import COUNT, Reply, created, with_memory

if TYPE_CHECKING:
    from lorepath.api.memory import Memory
    from lorepath.core.model.items import Item
    from lorepath.memories.knowledge.subgraph import GraphDiff, Subgraph

_FORMATS = ["text", "json", "graphml", "mermaid"]
_FORMAT = click.option("--format", "form", type=click.Choice(_FORMATS), default="text", help="How to print it.")
_RELATIONS = click.option("--relation", "--edge", "relations", multiple=True, help="Only these edges. Repeatable.")
_KINDS = click.option("--kind", "kinds", multiple=True, help="Only nodes of this kind. Repeatable.")
_DIRECTION = click.option(
    "--direction", type=click.Choice(["both", "out", "in"]), default="both", help="Which edges to follow."
)
_LIMIT = click.option("--limit", type=COUNT, default=100, show_default=True, help="The most nodes to give.")
_CONFLICT = click.option(
    "--on-conflict",
    type=click.Choice(["newer_wins", "higher_confidence_wins", "keep_both"]),
    help="What a conflicting fact does. [default: newer_wins]",
)


@click.group()
def graph() -> None:
    """Walk, extend and export the knowledge graph.

    A NODE is an id, a path or a name.
    """


def _named(item: Item) -> str:
    status = "" if item.status == "active" else f" ({item.status})"
    name = display.fitted(item.title or display.brief(item.text), 34)
    return f"{item.kind} {name}{status}"


def _formatted(found: Subgraph, form: str) -> Iterable[str]:

    match form:
        case "graphml":
            return [found.to_graphml()]
        case "mermaid":
            return [found.to_mermaid()]
        case "json":
            return [command.json_of(found)]
    return _listing(found)


def _listing(found: Subgraph) -> Iterator[str]:
    nodes = {each.id: each for each in found.nodes}
    leaving: dict[str, list[str]] = {}
    for edge in found.edges:
        leaving.setdefault(edge.source, []).append(f"  {edge.relation} → {_named(nodes[edge.target])}")
    for node in found.nodes:
        yield from (f"{display.dim(node.id)}  {_named(node)}", *leaving.get(node.id, ()))


def _subgraph(found: Subgraph, form: str, empty: str) -> Reply:
    if found.truncated:
        display.warn("The answer was cut at its limit. Narrow the question, or raise the limit.")
    return Reply(found, lambda: _formatted(found, form), empty)


@graph.command()
@click.argument("node")
@click.option("--depth", type=COUNT, default=1, show_default=True, help="How many edges away.")
@command.options(_DIRECTION, _RELATIONS, _KINDS, _LIMIT, _FORMAT, command.view)
@with_memory
def neighbors(memory: Memory, node: str, form: str, **options: Any) -> Reply:
    """Show what is around a node."""
    return _subgraph(memory.graph.neighbors(node, **options), form, "")


@graph.command()
@click.option("--since", metavar="TIME", help="Only nodes from then on.")
@command.options(_KINDS, _RELATIONS, _LIMIT, _FORMAT, command.view)
@with_memory
def query(memory: Memory, form: str, **options: Any) -> Reply:
    """List nodes by kind, edge and time."""
    return _subgraph(
        memory.graph.query(**options), form, "Nothing matches. `lorepath status` shows which kinds there are."
    )


@graph.command()
@click.argument("start")
@click.argument("end")
@click.option("--max-depth", type=COUNT, default=8, show_default=True, help="The longest path to look for.")
@command.options(_DIRECTION, _RELATIONS, _FORMAT, command.as_of)
@with_memory
def path(memory: Memory, start: str, end: str, form: str, **options: Any) -> Reply:
    """Find a shortest path between two nodes."""
    found = memory.graph.path(start, end, **options)
    if found.truncated:
        display.warn("The search was cut short. Narrow it with --relation or --direction, or raise --max-depth.")
    return Reply(found, lambda: _formatted(found, form), "No path was found.")


@graph.command()
@click.argument("kind")
@click.argument("name")
@click.option("--text", help="A description.")
@click.option("--alias", "aliases", multiple=True, help="Another name. Repeatable.")
@command.options(command.confidence, command.labels)
@with_memory
def add(memory: Memory, kind: str, name: str, **options: Any) -> Reply:
    """Add an entity, such as `module billing`."""
    return created(memory.graph.add(kind, name, **options))


@graph.command()
@click.argument("source")
@click.argument("relation")
@click.argument("target")
@command.options(command.confidence, command.labels)
@with_memory
def link(memory: Memory, source: str, relation: str, target: str, **options: Any) -> Reply:
    """Add an edge, such as `billing depends_on ledger`."""
    return created(memory.graph.link(source, relation, target, **options))


@graph.command()
@click.argument("subject")
@click.argument("attribute")
@click.argument("value")
@click.option("--at", metavar="TIME", help="Since when it has held. [default: now]")
@command.options(_CONFLICT, command.confidence, command.labels)
@with_memory
def fact(memory: Memory, subject: str, attribute: str, value: str, **options: Any) -> Reply:
    """State an attribute, such as `staging region eu-west-1`."""
    return created(memory.graph.fact(subject, attribute, value, **options))


@graph.command("import")
@click.argument("file")
@_CONFLICT
@with_memory
def import_rows(memory: Memory, file: str, on_conflict: str | None) -> Reply:
    """Add entities, edges and facts from another tool's JSON rows."""
    count = memory.graph.import_rows(file, on_conflict=on_conflict)
    return Reply({"rows": count}, lambda: [f"Imported {count:,} rows."])


@graph.command()
@click.argument("source")
@click.argument("into")
@with_memory
def merge(memory: Memory, source: str, into: str) -> Reply:
    """Declare that two nodes are one thing."""
    return created(memory.graph.merge(source, into))


@graph.command()
@click.argument("node")
@with_memory
def split(memory: Memory, node: str) -> Reply:
    """Undo a node's merges."""
    count = memory.graph.split(node)
    return Reply({"undone": count}, lambda: [f"Merges undone: {count}."])


@graph.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--format", "form", type=click.Choice(_FORMATS[1:]), default="json", help="[default: json]")
@command.options(command.as_of, command.known_at)
@with_memory
def snapshot(memory: Memory, file: Path | None, form: str, **options: Any) -> Reply:
    """Export the whole graph. `graph diff` compares JSON snapshots."""
    found = memory.graph.snapshot(**options)
    if file is None:
        return Reply(found, lambda: _formatted(found, form))
    file.write_text("\n".join(_formatted(found, form)) + "\n", "utf-8")
    counts = {"path": str(file), "nodes": len(found.nodes), "edges": len(found.edges)}
    return Reply(
        counts,
        lambda: [display.plain("Wrote {nodes:,} nodes and {edges:,} edges to {path}.".format(**counts))],
    )


@graph.command()
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", required=False, type=click.Path(path_type=Path))
@with_memory
def diff(memory: Memory, old: Path, new: Path | None) -> Reply:
    """Compare a snapshot with another, or with the present."""
    found = memory.graph.diff(_load(old), _load(new) if new else None)
    return Reply(found, lambda: _diff_lines(found), "They are the same.")


def _load(file: Path) -> Subgraph:
    import msgspec

    from lorepath.memories.knowledge.subgraph import Subgraph
    from lorepath.readers.decoding import read_text
    from lorepath.readers.limits import MAX_GRAPH_BYTES

    try:
        return msgspec.json.decode(read_text(file, MAX_GRAPH_BYTES), type=Subgraph)
    except (ReadError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{file} is not a JSON snapshot: {error}. Make one with `lorepath graph snapshot`.") from error


def _diff_lines(found: GraphDiff) -> Iterator[str]:
    for sign, items in (("+", found.added), ("-", found.removed), ("~", found.changed)):
        yield from (f"{sign} {each.id}  {_named(each)}" for each in items)
    for sign, edges in (("+", found.added_edges), ("-", found.removed_edges)):
        yield from (display.plain(f"{sign} {each.source} {each.relation} {each.target}") for each in edges)


@graph.command()
@command.all_projects
@with_memory
def check(memory: Memory, all_projects: bool) -> Reply:
    """Check the graph's rules, and exit 1 if one is broken."""
    problems = memory.graph.check(all_projects=all_projects)
    failure = f"Broken rules: {len(problems)}. Correct or forget the nodes named." if problems else ""
    return Reply(
        {"ok": not problems, "problems": problems},
        lambda: map(display.plain, problems or ["The graph is sound."]),
        failure=failure,
    )
