"""This module holds a piece of the graph as a value, compares two such pieces, and exports them."""

import re
from datetime import datetime

from msgspec import Struct

from lorepath.core.model.items import Item, Source
from lorepath.core.model.mermaid import mermaid, name_of
from lorepath.core.text.excerpts import printable


class GraphEdge(Struct, frozen=True, kw_only=True):
    """One edge, with where it was stated."""

    source: str
    relation: str
    target: str
    stated_by: str
    """The id of the node that states the edge. The fields below are that node's."""
    provenance: Source
    confidence: float
    labels: tuple[str, ...]
    occurred_at: datetime | None


class Subgraph(Struct, frozen=True, kw_only=True):
    """Some nodes and the edges among them."""

    nodes: tuple[Item, ...]
    edges: tuple[GraphEdge, ...]
    truncated: bool = False
    """Whether there was more than the limit allowed."""

    def to_mermaid(self) -> str:
        edges = ((edge.source, edge.relation, edge.target) for edge in self.edges)
        return mermaid(self.nodes, edges, truncated=self.truncated)

    def to_graphml(self) -> str:
        from xml.etree.ElementTree import Element, SubElement, indent, tostring

        root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
        for name in ("label", "kind", "relation", "status", "source", "confidence", "occurred_at", "labels"):
            kind = "double" if name == "confidence" else "string"
            SubElement(root, "key", {"id": name, "for": "all", "attr.name": name, "attr.type": kind})
        graph = SubElement(root, "graph", edgedefault="directed")
        if self.truncated:
            SubElement(graph, "desc").text = "The answer was cut at its limit."

        def describe(element: Element, of: Item | GraphEdge, **values: str | None) -> None:
            values |= {"confidence": str(of.confidence), "labels": " ".join(of.labels)}
            values["occurred_at"] = of.occurred_at.isoformat() if of.occurred_at else None
            for key, value in values.items():
                if value:
                    SubElement(element, "data", key=key).text = re.sub("[\ufffe\uffff]", "", printable(value))

        for node in self.nodes:
            element = SubElement(graph, "node", id=node.id)
            describe(
                element,
                node,
                label=name_of(node),
                kind=node.kind,
                status=node.status,
                source=node.source.location,
            )
        for edge in self.edges:
            element = SubElement(graph, "edge", source=edge.source, target=edge.target)
            describe(element, edge, relation=edge.relation, source=edge.provenance.location)
        indent(root)
        return tostring(root, "unicode")


class GraphDiff(Struct, frozen=True, kw_only=True):
    """The changes from one snapshot of the graph to another."""

    added: tuple[Item, ...]
    removed: tuple[Item, ...]
    changed: tuple[Item, ...]
    """The changed nodes, as they are in the newer graph."""
    added_edges: tuple[GraphEdge, ...]
    removed_edges: tuple[GraphEdge, ...]


def difference(old: Subgraph, new: Subgraph) -> GraphDiff:
    before, after = ({each.id: each for each in graph.nodes} for graph in (old, new))
    was, now = ({(each.source, each.relation, each.target): each for each in graph.edges} for graph in (old, new))

    def content(item: Item) -> tuple[object, ...]:
        return item.source.hash, item.text, item.status

    return GraphDiff(
        added=tuple(each for key, each in after.items() if key not in before),
        removed=tuple(each for key, each in before.items() if key not in after),
        changed=tuple(each for key, each in after.items() if key in before and content(each) != content(before[key])),
        added_edges=tuple(each for key, each in now.items() if key not in was),
        removed_edges=tuple(each for key, each in was.items() if key not in now),
    )
