"""This module reads confirmations, which are files beside the records, from the caller's checkout at every read.

A confirmation has its own file, named after its content and never changed, so no two branches conflict over one.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from lorepath.core.errors import ReadError
from lorepath.core.model.clock import to_millis
from lorepath.core.model.data import KnowledgeData, ReasoningData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.model.records import CitedLines
from lorepath.core.text.excerpts import printable
from lorepath.memories.staleness.citations import parse_citation, versions_of
from lorepath.memories.staleness.record_evidence import as_quoted, stays_inside
from lorepath.readers import checkout_files
from lorepath.store.graph import Graph

FOLDER = "confirmations"
NAMES = "names "
"""The prefix of a dead reference's signature, which is the same in every clone."""


class Confirmation(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Someone's word that a decision still holds, with what they looked at. Its fields are the file's."""

    decision: str
    """The decision's key, as `key_of` gives it."""
    title: str = ""
    id: str = ""
    date: datetime
    note: str = ""
    review_by: datetime | None = None
    evidence: tuple[CitedLines, ...] = ()
    """Cited lines as they had become. Their earlier fingerprints say which evidence they are."""
    new_evidence: tuple[CitedLines, ...] = ()
    waives: tuple[str, ...] = ()

    @property
    def time(self) -> int:
        return to_millis(self.date) or 0

    @property
    def next_review(self) -> int | None:
        return to_millis(self.review_by)

    def as_text(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self).decode(), indent=2) + "\n"


def key_of(decision: Node) -> str:
    """Return a decision's key in every clone. A hand-written record's comes from its title, which outlives a rename."""
    if decision.origin != "document":
        return decision.id
    return ReasoningData.of(decision).recorded_as or make_id(decision.title)


def read_confirmations(root: Path, records: str, problems: list[str]) -> Iterator[Confirmation]:
    """Yield the confirmations beside the records in a folder. An unreadable file is added to `problems`."""
    folder = posixpath.join(records, FOLDER)
    names = checkout_files.names_in(root, folder) if stays_inside(folder) else []
    for path in (f"{folder}/{each}" for each in names if each.endswith(".json")):
        try:
            yield msgspec.json.decode(checkout_files.text_of(root, path), type=Confirmation)
        except (ReadError, msgspec.DecodeError, RuntimeError) as error:
            problems.append(printable(f"{path} does not count as a confirmation: {error}."))


def exports_in(graph: Graph) -> dict[str, Stored]:
    """Return the node of each recorded decision's unedited file in this checkout, by the decision's id."""
    if exports_in not in graph.cache:
        links = (each for page in graph.pages_of_kind(Kind.LINK, origin="document") for each in page)
        graph.cache[exports_in] = {own: each for each in links if (own := KnowledgeData.of(each).export_of)}
    found: dict[str, Stored] = graph.cache[exports_in]
    return found


class Confirmations:
    """The repository's confirmations, for one read."""

    def __init__(self, graph: Graph, more: Iterable[Confirmation] = ()) -> None:
        self._graph, self._more = graph, list(more)
        self._folders: dict[tuple[str, str], dict[str, list[Confirmation]]] = {}
        self._found: dict[str, list[Confirmation]] = {}

    def of(self, stored: Stored) -> list[Confirmation]:
        """Return the confirmations of a decision, or of the decision that a node is part of, the latest first."""
        if stored.id not in self._found:
            decision = self._decision_of(stored) if self._may_have_any(stored) else None
            found = self._of_decision(decision) if decision else []
            found = [each for each in found if (then := self._graph.view.as_of) is None or each.time <= then]
            self._found[stored.id] = sorted(found, key=lambda each: (-each.time, each.id))
        return self._found[stored.id]

    def confirmed(self) -> set[str]:
        """Return the ids of the decisions that have a confirmation, and of their assumptions."""
        exported = self._graph.get([*self._exports, *(each.decision for each in self._more)]).values()
        written = (each for page in self._graph.pages_of_kind(Kind.DECISION, origin="document") for each in page)
        ids = {each.id for each in (*exported, *written) if self.of(each)}
        return ids | {edge.target for edge in self._graph.edges(ids, "out", ["assumes"])}

    @cached_property
    def _exports(self) -> dict[str, Stored]:
        return exports_in(self._graph)

    def _may_have_any(self, stored: Stored) -> bool:
        return stored.node.memory == "reasoning" and bool(
            stored.node.origin == "document" or self._exports or self._more
        )

    def _decision_of(self, stored: Stored) -> Stored | None:
        if stored.node.kind == Kind.DECISION:
            return stored
        if stored.node.within:
            return self._graph.one(stored.node.within)
        supported = self._graph.get(link.target for link in stored.node.links if link.relation == "supports")
        return next((each for each in supported.values() if each.node.kind == Kind.DECISION), None)

    def _of_decision(self, decision: Stored) -> list[Confirmation]:
        key = key_of(decision.node)
        file = self._exports.get(decision.id, decision if decision.node.origin == "document" else None)
        beside = self._beside(file).get(key, []) if file and file.node.path else []
        return [*beside, *(each for each in self._more if each.decision == key)]

    def _beside(self, file: Stored) -> dict[str, list[Confirmation]]:
        place = file.scope, posixpath.dirname(file.node.path or "")
        if place not in self._folders:
            self._folders[place], problems = defaultdict(list), list[str]()
            root = self._graph.view.roots[file.scope]
            for each in read_confirmations(root, place[1], problems) if root else ():
                self._folders[place][each.decision].append(each)
        return self._folders[place]


def later_versions(evidence: Node, confirmations: Sequence[Confirmation]) -> list[Node]:
    """Return the evidence, and what these confirmations captured in its place, the latest first."""
    if not confirmations:
        return [evidence]
    own = [each.as_text() for each in versions_of(evidence)]
    known, versions = set(own), [evidence]
    for confirmation in reversed(confirmations):
        for lines in (each for each in confirmation.evidence if known.intersection(each.fingerprints)):
            known.update(lines.fingerprints)
            if lines.fingerprints[0] not in own:
                versions += _nodes([lines], confirmation)
    return sorted(versions, key=lambda each: (-(each.occurred_at or 0), each is evidence))


def added_evidence(confirmations: Iterable[Confirmation]) -> list[Node]:
    return [node for each in confirmations for node in _nodes(each.new_evidence, each)]


def _nodes(quotations: Iterable[CitedLines], confirmation: Confirmation) -> Iterator[Node]:
    for lines in quotations:
        if lines.citation.strip() and stays_inside((citation := parse_citation(lines.citation)).path):
            own = make_id(lines.citation, *lines.fingerprints)
            if node := as_quoted(lines, citation, id=own, origin="document", occurred_at=confirmation.time):
                yield node
