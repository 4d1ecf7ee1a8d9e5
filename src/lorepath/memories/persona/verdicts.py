"""This module records what the person approved or rejected, in a form that is recognised in other words too."""

from collections.abc import Collection, Iterable

from lorepath.core.model.data import PersonaData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import REVIEW, Kind, kinds_with
from lorepath.core.model.nodes import Node, Stored
from lorepath.memories.persona.requests import marks_in
from lorepath.store.graph import Graph


def marks_of_node(node: Node) -> tuple[str, ...]:
    return PersonaData.of(node).marks or marks_in(node.text)


def verdict_on(request: Node, status: str, scope: str, now: int) -> Node:
    """Return a request's verdict. It holds no words and cites no turn, so it stays when a turn is forgotten."""
    return Node(
        id=make_id(request.id, scope, "verdict"),
        kind=Kind.VERDICT,
        origin="human",
        status=status,
        reviewed=True,
        occurred_at=now,
        data={"marks": list(marks_of_node(request))},
    )


def settled_marks(graph: Graph, scopes: Collection[str] | None = None) -> set[str]:
    return _marks(each for each in _settled(graph) if scopes is None or each.scope in scopes)


def rejected_marks(graph: Graph) -> set[str]:
    return _marks(each for each in _settled(graph) if each.node.status == "rejected")


def _settled(graph: Graph) -> list[Stored]:
    """Return the reviewed nodes, less requests, whose verdicts say in which scope they were settled."""
    found = graph.of_kind(Kind.VERDICT, *kinds_with(REVIEW))
    return [each for each in found if each.node.reviewed and each.node.kind != Kind.REQUEST]


def _marks(settled: Iterable[Stored]) -> set[str]:
    return {mark for each in settled for mark in marks_of_node(each.node)}
