"""Stored nodes as the items that callers see, with the status that the graph gives them."""

from collections.abc import Sequence

from lorepath.core.model.clock import to_datetime
from lorepath.core.model.data import INTERNAL, KnowledgeData, ReasoningData
from lorepath.core.model.items import Item, MemoryNamespace, Source
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import ABANDONED, Stored
from lorepath.core.model.scopes import project_of
from lorepath.store.graph import Graph

# A successor in one of these states has not taken anything's place.
_NOT_IN_FORCE = ("proposed", "rejected")


def successors(graph: Graph, ids: Sequence[str]) -> dict[str, list[Stored]]:
    """Return what supersedes each node. A record's own word that it was superseded is always believed."""
    edges = graph.edges(ids, "in", ["supersedes"])
    nodes = graph.get(edge.source for edge in edges)
    found: dict[str, dict[str, Stored]] = {}
    for edge in edges:
        successor = nodes.get(edge.source)
        if successor is None or successor.step == ABANDONED:
            continue
        if edge.stated_by.id == edge.target or successor.node.status not in _NOT_IN_FORCE:
            found.setdefault(edge.target, {})[successor.id] = successor
    return {old: sorted(new.values(), key=lambda each: each.recency) for old, new in found.items()}


def _settles(stored: Stored) -> bool:
    node = stored.node
    decided = node.kind == Kind.DECISION and node.status not in _NOT_IN_FORCE
    return decided or any(link.relation == "closes" for link in node.links)


def unmarked_items(graph: Graph, nodes: Sequence[Stored]) -> list[Item]:
    """Return the nodes as items, without their staleness. What a caller is shown comes from `memories.items`."""
    wholes = graph.get(each.node.within for each in nodes if each.node.within and each.node.memory == "reasoning")
    replaced = successors(graph, [*(each.id for each in nodes), *wholes])
    settling = graph.linked((each.id for each in nodes if each.node.status == "open"), "in", "closes", "answers")
    closed = {each for each, found in settling.items() if any(map(_settles, found))}
    facts = [each.id for each in nodes if KnowledgeData.of(each).attribute is not None]
    disputed = {*graph.linked(facts, "in", "contradicts"), *graph.linked(facts, "out", "contradicts")}
    abandoned = graph.abandoned(nodes)
    items = []
    for stored in nodes:
        node, data, whole = stored.node, ReasoningData.of(stored), wholes.get(stored.node.within or "")
        status = whole.node.status if whole and node.kind == Kind.PASSAGE else node.status
        status = "closed" if node.id in closed else "disputed" if node.id in disputed else status
        details = {key: value for key, value in node.data.items() if key not in INTERNAL}
        if newer := replaced.get(node.id) or replaced.get(whole.id if whole else ""):
            status, details["superseded_by"] = "superseded", [each.id for each in newer]
        if whole:
            details["decision"] = whole.id
        aged = node.occurred_at is not None and node.occurred_at < graph.view.stale_before.get(node.memory, -(1 << 62))
        if aged:
            details["cause"] = "it is older than the blueprint's stale_after"
        project = project_of(stored.scope)
        items.append(
            Item(
                id=node.id,
                memory=node.memory,
                kind=node.kind,
                text=f"{node.text}\nBecause: {data.reason}"
                if node.kind == Kind.DECISION and data.reason
                else node.text,
                title=node.title,
                status=status,
                stale=aged,
                abandoned=node.id in abandoned,
                origin=node.origin,
                speaker=node.speaker,
                namespace=MemoryNamespace(
                    owner=stored.owner,
                    project=project and graph.view.project_names.get(project),
                    thread=node.thread,
                    task=node.task,
                ),
                confidence=node.confidence,
                labels=graph.view.gate.labels_of(stored) if graph.view.gate else node.labels,
                quote=node.quote,
                occurred_at=None if node.occurred_at is None else to_datetime(node.occurred_at),
                recorded_at=to_datetime(stored.recorded_at),
                tier=node.tier,
                facet=node.facet,
                source=Source(
                    path=node.path,
                    start_line=node.start_line,
                    end_line=node.end_line,
                    ref=node.ref,
                    hash=data.hash or node.revision,
                ),
                details=details,
            )
        )
    return items
