"""This module works out, when asked, whether reasoning still holds in the caller's checkout. It writes nothing.

A node is stale for causes of its own, and for those of whatever it rests on, less the causes that a
confirmation has waived: one in the store, or one that a teammate put in the repository.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from lorepath.core.model.clock import day_of
from lorepath.core.model.data import Marks, ReasoningData
from lorepath.core.model.ids import make_id
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import CONFIRM, Kind, has_trait
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.secrets.redaction import redact
from lorepath.core.text.excerpts import one_line
from lorepath.memories.staleness.citations import Checkout, Citation, Finding
from lorepath.memories.staleness.confirmations import (
    Confirmation,
    Confirmations,
    added_evidence,
    key_of,
    later_versions,
)
from lorepath.memories.staleness.record_evidence import objection_text
from lorepath.store.graph import Graph
from lorepath.store.items import successors, unmarked_items
from lorepath.store.rows import Row, load, rows_where

WITHDRAWN = ("superseded", "rejected", "deprecated")
_CAUSES_SHOWN = 3
# A prompt's hook has three seconds in all, and its package matters more than the whereabouts of lost lines.
_HOOK_SEARCH_SECONDS = 1.0
# One read marks items many times over, and looks at the files once.
_CHECKOUTS: WeakKeyDictionary[Graph, dict[Path, Checkout]] = WeakKeyDictionary()


class Cause(NamedTuple):
    """One reason that a node is stale."""

    signature: str
    """The string that a confirmation waives. It changes when the cause does."""
    text: str
    path: tuple[str, ...]
    """The nodes through which it spread, from the stale one's nearest ground to where it began."""
    shared: str = ""
    """The signature in words that hold no id, and so are the same in every clone."""
    files: tuple[str, ...] = ()
    """The files whose change can have brought the cause about."""
    evidence: Node | None = None
    """The lines that have changed, if that is the cause."""


def label(stored: Stored) -> str:
    return f'{stored.node.kind} {stored.id} "{one_line(stored.node.title or stored.node.text, 80)}"'


def checkout_for(graph: Graph, root: Path) -> Checkout:
    """Return the files as this read sees them."""
    seconds = _HOOK_SEARCH_SECONDS if graph.view.is_hurried else None
    return _CHECKOUTS.setdefault(graph, {}).setdefault(root, Checkout(root, seconds))


class Staleness:
    """The judge of what is stale, for one read. It remembers what it has worked out."""

    def __init__(self, graph: Graph, *, more: Iterable[Confirmation] = ()) -> None:
        """Start with nothing judged. `more` holds confirmations to count as if they were in the repository."""
        self.confirmations = Confirmations(graph, more)
        self.waived: dict[str, set[str]] = defaultdict(set)
        """By node, the shared signatures of the present causes that this store's confirmations set aside."""
        self._versions: dict[str, Node] = {}
        self._graph = graph
        self._now = graph.view.clock() if graph.view.as_of is None else graph.view.as_of
        self._checkouts: dict[str, Checkout | None] = {}
        self._causes: dict[str, list[Cause]] = {}
        self._lost: dict[str, list[str]] = defaultdict(list)
        self.nodes: dict[str, Stored] = {}
        self.findings: dict[str, Finding] = {}
        """Where each piece of cited evidence is now."""

    def causes(self, nodes: Iterable[Stored]) -> dict[str, list[Cause]]:
        """Return the causes of each of these nodes that is stale, by id."""
        asked = [each for each in nodes if has_trait(each.node.kind, CONFIRM)]
        grounds: dict[str, list[Stored]] = {}
        frontier = {each.id: each for each in asked if each.id not in self._causes}
        fresh: dict[str, Stored] = {}
        while frontier:
            fresh |= frontier
            grounds |= self._grounds_of(frontier)
            reached = (ground for each in frontier for ground in grounds[each])
            frontier = {each.id: each for each in reached if each.id not in fresh and each.id not in self._causes}
        if fresh:
            self.nodes |= fresh
            self._spread(fresh, grounds)
        return {each.id: self._causes[each.id] for each in asked if self._causes[each.id]}

    def is_intact(self, stored: Stored) -> bool:
        """Return whether the lines that a node cites, if any, are still there."""
        return not any(self._citation_broken(stored))

    def successor_of(self, evidence: Stored) -> Citation | None:
        """Return the lines that now stand where changed evidence stood."""
        checkout = self._checkout(evidence)
        where = self.findings[evidence.id].where
        return checkout.in_place_of(self._versions[evidence.id], where) if checkout else None

    def review_date(self, stored: Stored, claims: Iterable[Stored]) -> int | None:
        """Return a node's review date, which is the one given last."""
        given = [(each.node.occurred_at or 0, each.seq, ReasoningData.of(each).next_review) for each in claims]
        if stored.node.kind != Kind.EVIDENCE:
            given += [(each.time, 0, each.next_review) for each in self.confirmations.of(stored)]
        dated = [each for each in given if each[2] is not None]
        return max(dated)[2] if dated else ReasoningData.of(stored).review_by

    def explain(self, causes: Sequence[Cause]) -> str:
        sentences, causes = [], list({(each.text, each.shared): each for each in reversed(causes)}.values())[::-1]
        for cause in causes[:_CAUSES_SHOWN]:
            through = [self.nodes[each] for each in cause.path if self.nodes[each].node.kind != Kind.EVIDENCE]
            sentences.append(f"it rests on {label(through[0])}: {cause.text}" if through else cause.text)
        if len(causes) > _CAUSES_SHOWN:
            sentences.append(f"and {len(causes) - _CAUSES_SHOWN} more")
        return "; ".join(sentences)

    def mark(self, items: Sequence[Item]) -> list[Item]:
        """Return the items with `stale` set. A part or a summary of a decision is as stale as the decision."""
        items = self._with_present_status(items)
        judged = {
            item.id: item.id if has_trait(item.kind, CONFIRM) else Marks.of(item).decision
            for item in items
            if item.memory == "reasoning"
        }
        causes = self.causes(self._graph.get(filter(None, judged.values())).values())
        return [self._marked(item, causes.get(judged.get(item.id) or "", [])) for item in items]

    def _with_present_status(self, items: Sequence[Item]) -> list[Item]:
        """Give each summary the present status of its decision while that exists, since its own text is fixed."""
        origins = self._graph.linked((each.id for each in items if each.kind == Kind.SUMMARY), "out", "derived_from")
        marked = []
        for item in items:
            if item.id in origins:
                decision = unmarked_items(self._graph, origins[item.id])[0]
                newer = {key: value for key, value in decision.details.items() if key == "superseded_by"}
                item = replace(item, status=decision.status, details={**item.details, **newer, "decision": decision.id})
            marked.append(item)
        return marked

    def _marked(self, item: Item, causes: list[Cause]) -> Item:
        if (finding := self.findings.get(item.id)) and finding.state == "intact":
            path, start, end = finding.where
            lines = {"start_line": start, "end_line": end} if start else {}
            item = replace(item, source=replace(item.source, path=path, **lines))
            if (version := self._versions[item.id]).id != item.id:
                item = replace(item, text=redact(version.text))
        if not causes:
            return item
        return replace(item, stale=True, details={**item.details, "cause": self.explain(causes)})

    def _grounds_of(self, nodes: Mapping[str, Stored]) -> dict[str, list[Stored]]:
        """Return what each node rests on. Knowledge can be a ground, but its own dependencies are not followed."""
        graph = self._graph
        ids = [each.id for each in nodes.values() if each.node.memory == "reasoning"]
        pairs = [(edge.target, edge.source) for edge in graph.edges(ids, "in", ["supports"])]
        needs = [(edge.source, edge.target) for edge in graph.edges(ids, "out", ["assumes", "depends_on"])]
        found = graph.get(ground for _, ground in (*pairs, *needs))
        found |= self._edited_exports([each.id for each in found.values() if each.node.kind == Kind.DECISION])
        grounds: dict[str, list[Stored]] = {each: [] for each in nodes}
        for own, ground in dict.fromkeys((*pairs, *needs)):
            if ground in found and found[ground].id != own:
                grounds[own].append(found[ground])
        for own, ground in needs:
            if ground not in found and (row := self._retired(ground)):
                if moved := self._renamed_record(row):
                    grounds[own].append(moved)
                else:
                    self._lost[own].append(ground)
        return grounds

    def _edited_exports(self, ids: list[str]) -> dict[str, Stored]:
        """Return each decision's edited file. What rested on the decision now rests on that, as in other clones."""
        newer = successors(self._graph, ids) if ids else {}
        return {old: each for old, found in newer.items() for each in found if key_of(each.node) == old}

    def _retired(self, node_id: str) -> Row | None:
        """Return a retired node's last revision, but not if it is forgotten, expired, hidden or only absent here."""
        rows = [] if self._graph.view.historical else rows_where(self._graph, "id", [node_id])
        return rows[-1] if rows and all(row.ended_at is not None and row.kind != Kind.ERASED for row in rows) else None

    def _renamed_record(self, retired: Row) -> Stored | None:
        """Return the record that a retired one was renamed to. Ids come from file names, so the wording is matched."""
        if (retired.kind, retired.origin) != (Kind.DECISION, "document"):
            return None
        return self._records.get(_wording(load(self._graph, [retired])[0]))

    @cached_property
    def _records(self) -> dict[tuple[str, str | None, str], Stored]:
        pages = self._graph.pages_of_kind(Kind.DECISION, origin="document")
        return {_wording(each): each for page in pages for each in page}

    def _spread(self, fresh: dict[str, Stored], grounds: dict[str, list[Stored]]) -> None:
        confirmations = self._graph.linked(fresh, "in", "confirms")
        waived = {
            (each, signature)
            for each, claims in confirmations.items()
            for claim in claims
            for signature in ReasoningData.of(claim).waives
        }
        dependants = defaultdict(list)
        for node_id in fresh:
            self._causes[node_id] = []
            for ground in grounds[node_id]:
                dependants[ground.id].append(node_id)
        pending = [*self._own_causes(fresh, confirmations), *self._causes_in_grounds(grounds)]
        reached = set()
        for node_id, cause in pending:  # Grows as it goes, so the shortest path to each cause comes first.
            key = node_id, cause.signature
            if key in waived:
                self.waived[node_id].add(cause.shared)
            elif key not in reached and not any(cause.shared in one.waives for one in self._shared(node_id)):
                reached.add(key)
                self._causes[node_id].append(cause)
                pending += [(each, _passed_on(cause, node_id)) for each in dependants[node_id]]

    def _shared(self, node_id: str) -> list[Confirmation]:
        return self.confirmations.of(self.nodes[node_id])

    def _own_causes(
        self, nodes: Mapping[str, Stored], confirmations: Mapping[str, list[Stored]]
    ) -> Iterator[tuple[str, Cause]]:
        opposed = self._graph.linked(nodes, "in", "contradicts", "invalidates")
        for own, stored in nodes.items():
            causes = [
                *self._citation_broken(stored),
                *self._added_evidence_broken(stored),
                *self._review_due(stored, confirmations.get(own, ())),
                *_opposition(stored, opposed.get(own, ())),
                *map(_lost_ground, self._lost[own]),
            ]
            yield from ((own, cause) for cause in causes)

    def _causes_in_grounds(self, grounds: Mapping[str, list[Stored]]) -> Iterator[tuple[str, Cause]]:
        """Yield the causes from grounds that have been withdrawn, or that an earlier call found stale."""
        replaced = successors(self._graph, list({each.id for found in grounds.values() for each in found}))
        for own, found in grounds.items():
            for ground in found:
                status = "superseded" if ground.id in replaced else ground.node.status
                builds_on_it = any(each.id == own for each in replaced.get(ground.id, ()))
                if status in WITHDRAWN and not builds_on_it:
                    files = tuple(filter(None, (each.node.path for each in (ground, *replaced.get(ground.id, ())))))
                    shared = f"{key_of(ground.node)} {status}"
                    yield own, Cause(f"{ground.id}:{status}", f"that was {status}", (ground.id,), shared, files)
                yield from ((own, _passed_on(cause, ground.id)) for cause in self._causes[ground.id])

    def _review_due(self, stored: Stored, claims: Iterable[Stored]) -> Iterator[Cause]:
        if (date := self.review_date(stored, claims)) is not None and date < self._now:
            day = day_of(date)
            yield Cause(f"{stored.id}:review:{date}", f"its review date, {day}, has passed", (), f"review by {day}")

    def _citation_broken(self, stored: Stored) -> Iterator[Cause]:
        if ReasoningData.of(stored).fingerprint and (checkout := self._checkout(stored)):
            version, finding = _best_version(checkout, later_versions(stored.node, self.confirmations.of(stored)))
            self._versions[stored.id], self.findings[stored.id] = version, finding
            yield from _cause_in(stored.node, version, finding)

    def _added_evidence_broken(self, stored: Stored) -> Iterator[Cause]:
        """Yield the causes in evidence that a teammate gave when confirming, which may have no node in this store."""
        if stored.node.kind == Kind.DECISION and (shared := self.confirmations.of(stored)):
            checkout = self._checkout(stored)
            for node in added_evidence(shared) if checkout else ():
                assert checkout
                yield from _cause_in(node, *_best_version(checkout, later_versions(node, shared)))

    def _checkout(self, stored: Stored) -> Checkout | None:
        """Return a node's checkout, or None if its project has no folder on this machine and nothing can be said."""
        if stored.scope not in self._checkouts:
            root = self._graph.view.roots[stored.scope]
            self._checkouts[stored.scope] = checkout_for(self._graph, root) if root else None
        return self._checkouts[stored.scope]


def _best_version(checkout: Checkout, versions: Sequence[Node]) -> tuple[Node, Finding]:
    """Return a version of the evidence that is intact, or else the first, with its finding."""
    version = next((each for each in versions if checkout.find(each).state == "intact"), versions[0])
    return version, checkout.find(version)


def _cause_in(evidence: Node, version: Node, finding: Finding) -> Iterator[Cause]:
    if finding.state not in ("intact", "left out"):
        state, path = finding.state, finding.where.path
        signature = f"{evidence.id}:{ReasoningData.of(evidence).hash}:{state}:{finding.signature}"
        text = f"the cited {finding.where} has {'changed, moved or vanished' if state == 'unchecked' else state}"
        yield Cause(signature, text, (), f"{path} {state} {finding.signature}".strip(), (path,), version)


def _lost_ground(ground: str) -> Cause:
    return Cause(f"{ground}:lost", f"it rests on {ground}, which no longer holds", (), f"{ground} lost")


def _wording(stored: Stored) -> tuple[str, str | None, str]:
    return stored.scope, stored.node.title, stored.node.text


def _opposition(stored: Stored, opponents: Iterable[Stored]) -> Iterator[Cause]:
    for other in opponents:
        is_outcome = other.node.kind == Kind.OUTCOME
        if is_outcome or (other.node.occurred_at or 0) >= (stored.node.occurred_at or 0):
            text = f"it is {'invalidated' if is_outcome else 'contradicted'} by {label(other)}"
            shared = f"objection {make_id(objection_text(other.node))}"
            yield Cause(f"{stored.id}:{other.id}", text, (), shared, tuple(filter(None, [other.node.path])))


def _passed_on(cause: Cause, ground: str) -> Cause:
    return cause._replace(path=(ground, *cause.path))
