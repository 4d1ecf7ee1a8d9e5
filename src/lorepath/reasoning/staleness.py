"""Whether reasoning still holds, worked out when asked, against the caller's checkout. Nothing is written.

A node is stale for causes of its own, and for those of whatever it rests on, less the causes that a
confirmation has waived.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.model.clock import day_of
from lorepath.model.items import Item
from lorepath.model.nodes import Stored
from lorepath.reasoning.citations import Checkout, Citation, Finding
from lorepath.store.graph import Graph
from lorepath.store.items import successors
from lorepath.text.excerpts import one_line
from lorepath.workspace.workspace import Workspace

BELIEFS = ("decision", "assumption", "claim", "hypothesis")
_CAN_GO_STALE = frozenset((*BELIEFS, "evidence"))
_WITHDRAWN = ("superseded", "rejected", "deprecated")


class Cause(NamedTuple):
    signature: str
    """What a confirmation waives. It changes when the cause does."""
    text: str
    path: tuple[str, ...]
    """The nodes through which it spread, from the stale one's nearest ground to where it began."""


def label(stored: Stored) -> str:
    return f'{stored.node.kind} {stored.id} "{one_line(stored.node.title or stored.node.text, 80)}"'


class Staleness:
    def __init__(self, workspace: Workspace, graph: Graph) -> None:
        self._workspace, self._graph = workspace, graph
        self._now = workspace.now() if graph.view.as_of is None else graph.view.as_of
        self._checkouts: dict[str, Checkout | None] = {}
        self._causes: dict[str, list[Cause]] = {}
        self.nodes: dict[str, Stored] = {}
        self.findings: dict[str, Finding] = {}
        """Where each piece of cited evidence is now."""

    def causes(self, nodes: Iterable[Stored]) -> dict[str, list[Cause]]:
        """For those of the nodes that are stale, why."""
        asked = [each for each in nodes if each.node.kind in _CAN_GO_STALE]
        grounds: dict[str, list[Stored]] = {}
        frontier = {each.id: each for each in asked if each.id not in self._causes}
        fresh: dict[str, Stored] = {}
        while frontier:
            fresh |= frontier
            supporters = self._graph.linked(frontier, "in", "supports")
            needed = self._graph.linked(frontier, "out", "assumes", "depends_on")
            grounds |= {each: [*supporters.get(each, ()), *needed.get(each, ())] for each in frontier}
            reached = (ground for each in frontier for ground in grounds[each])
            frontier = {each.id: each for each in reached if each.id not in fresh and each.id not in self._causes}
        if fresh:
            self.nodes |= fresh
            self._spread(fresh, grounds)
        return {each.id: self._causes[each.id] for each in asked if self._causes[each.id]}

    def successor_of(self, evidence: Stored) -> Citation | None:
        """The lines that now stand where changed evidence stood."""
        checkout = self._checkout(evidence)
        return checkout.in_place_of(evidence.node, self.findings[evidence.id].where) if checkout else None

    def explain(self, cause: Cause) -> str:
        through = [self.nodes[each] for each in cause.path if self.nodes[each].node.kind != "evidence"]
        return f"it rests on {label(through[0])}: {cause.text}" if through else cause.text

    def mark(self, items: Sequence[Item]) -> list[Item]:
        """The items with `stale` set. A part of a decision is as stale as the decision."""
        judged = {
            item.id: item.id if item.kind in _CAN_GO_STALE else item.details.get("decision")
            for item in items
            if item.memory == "reasoning"
        }
        causes = self.causes(self._graph.get(filter(None, judged.values())).values())
        return [self._marked(item, causes.get(judged.get(item.id) or "", [])) for item in items]

    def _marked(self, item: Item, causes: list[Cause]) -> Item:
        if (finding := self.findings.get(item.id)) and finding.state == "intact":
            path, start, end = finding.where
            lines = {"start_line": start, "end_line": end} if start else {}
            item = replace(item, source=replace(item.source, path=path, **lines))
        if not causes:
            return item
        return replace(item, stale=True, details={**item.details, "cause": "; ".join(map(self.explain, causes[:3]))})

    def _spread(self, fresh: dict[str, Stored], grounds: dict[str, list[Stored]]) -> None:
        graph = self._graph
        waived = {
            each: {signature for claim in claims for signature in claim.node.data.get("waives", ())}
            for each, claims in graph.linked(fresh, "in", "confirms").items()
        }
        opposed = graph.linked(fresh, "in", "contradicts", "invalidates")
        replaced = successors(graph, list({each.id for found in grounds.values() for each in found}))
        dependants = defaultdict(list)
        pending: list[tuple[str, Cause]] = []
        for node_id, stored in fresh.items():
            self._causes[node_id] = []
            pending += [(node_id, each) for each in self._own(stored, opposed.get(node_id, ()))]
            for ground in grounds[node_id]:
                dependants[ground.id].append(node_id)
                if (
                    state := "superseded"
                    if ground.id in replaced
                    else ground.node.status * (ground.node.status in _WITHDRAWN)
                ):
                    pending.append((node_id, Cause(f"{ground.id}:{state}", f"that was {state}", (ground.id,))))
                if ground.id not in fresh:
                    pending += [(node_id, _passed_on(each, ground.id)) for each in self._causes[ground.id]]
        reached = set()
        for node_id, cause in pending:  # Grows as it goes, so the shortest path to each cause comes first.
            if (node_id, cause.signature) not in reached and cause.signature not in waived.get(node_id, ()):
                reached.add((node_id, cause.signature))
                self._causes[node_id].append(cause)
                pending += [(each, _passed_on(cause, node_id)) for each in dependants[node_id]]

    def _own(self, stored: Stored, opposed: Iterable[Stored]) -> Iterator[Cause]:
        node = stored.node
        if "fingerprint" in node.data and (checkout := self._checkout(stored)):
            finding = self.findings[node.id] = checkout.find(node)
            if finding.state != "intact":
                what = "has changed" if finding.state == "changed" else "has vanished"
                yield Cause(f"{node.id}:{finding.state}:{finding.signature}", f"the cited {finding.where} {what}", ())
        if (review := node.data.get("review_by")) is not None and review < self._now:
            yield Cause(f"{node.id}:review:{review}", f"its review date, {day_of(review)}, has passed", ())
        for other in opposed:
            if other.node.kind == "outcome" or (other.node.occurred_at or 0) >= (node.occurred_at or 0):
                verb = "invalidated" if other.node.kind == "outcome" else "contradicted"
                yield Cause(f"{node.id}:{other.id}", f"it is {verb} by {label(other)}", ())

    def _checkout(self, stored: Stored) -> Checkout | None:
        """None where the project has no folder on this machine, so that nothing can be said."""
        if stored.scope not in self._checkouts:
            root = self._workspace.root_of(stored.scope)
            self._checkouts[stored.scope] = Checkout(root) if root else None
        return self._checkouts[stored.scope]


def _passed_on(cause: Cause, ground: str) -> Cause:
    return cause._replace(path=(ground, *cause.path))
