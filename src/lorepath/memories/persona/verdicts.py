"""This module records what the person approved or rejected, in a form that is recognised in other words too."""

from collections.abc import Collection
from itertools import combinations

from lorepath.core.model.data import PersonaData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import REVIEW, Kind, kinds_with
from lorepath.core.model.nodes import Node
from lorepath.core.text.typed_text import typed_sentences
from lorepath.memories.persona.recurrence import Group
from lorepath.memories.persona.requests import (
    MOST_QUOTES,
    Core,
    is_marked,
    marks_of,
    term_of,
    verbatim,
    wordings_in,
    words_of,
)
from lorepath.store import tombstones
from lorepath.store.graph import Graph


def marks_of_node(node: Node) -> tuple[str, ...]:
    """Return what a verdict on the node settles: its words, and its clauses too if it is one sentence."""
    clauses = wordings_in(node.text) if len(typed_sentences(node.text)) == 1 else ()
    return PersonaData.of(node).marks or marks_of({verbatim(node.text), *clauses})


def is_among(node: Node, marks: Collection[str]) -> bool:
    """Return whether the marks cover a request or a statement. One that also says something else is its own."""
    own = PersonaData.of(node).marks
    return any(each in marks for each in own) if own else is_marked(node.text, marks)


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


def request_id(scope: str, core: Core) -> str:
    return make_id(scope, "request", *core)


class Settled:
    """What the person has settled in some scopes, or in any. `or_rejected` adds what they rejected elsewhere."""

    def __init__(self, graph: Graph, scopes: Collection[str] | None = None, *, or_rejected: bool = False) -> None:
        self._graph, self._scopes = graph, scopes or ()
        reviewed = [each for each in graph.of_kind(Kind.VERDICT, *kinds_with(REVIEW)) if each.node.reviewed]
        settled = {
            each.id: each
            for each in reviewed
            if each.node.kind != Kind.REQUEST
            and (scopes is None or each.scope in scopes or (or_rejected and each.node.status == "rejected"))
        }
        self.marks = {mark for each in settled.values() for mark in marks_of_node(each.node)}
        # A request's verdict says in which scope it was settled.
        places = {each.scope for each in settled.values()}
        self._sentences = {
            sentence
            for each in reviewed
            if any(make_id(each.id, scope, "verdict") in settled for scope in places)
            for sentence in PersonaData.of(each).said
        }

    def covers(self, group: Group) -> bool:
        """Return whether the group was approved, rejected or forgotten, in these words or in others."""
        said = [each.request.sentence for each in group.sayings[:MOST_QUOTES]]
        cores = group.cores | _format_2_cores(group)
        return (
            2 * sum(each in self._sentences for each in said) > len(said)
            or not self.marks.isdisjoint(marks_of(cores))
            or bool(tombstones.marked_keys(self._graph, [request_id(at, one) for at in self._scopes for one in cores]))
        )


def _format_2_cores(group: Group) -> set[Core]:
    """Return the cores by which a verdict or a tombstone from the release of format 2 may know the group.

    A term had six letters there, or was a practice's name, such as "lint", and light verbs were one of three.
    """
    request = group.sayings[0].request
    words = {word for each in group.sayings[:MOST_QUOTES] for word in words_of(each.request.clause)}
    names = {name for word in words if term_of(word) in group.telling for name in (word, word[:4], term_of(word)[:6])}
    pairs = (pair for pair in combinations([*names, "make", "run", "use"], 2) if pair[0] in names)
    return set(map(request.core_of, (*pairs, *combinations(names if len(group.telling) == 1 else (), 1))))
