"""This module turns decision records and git reverts into reasoning nodes."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import replace

from lorepath.core.errors import ReadError
from lorepath.core.model.ids import LENGTH, could_be_id, make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node
from lorepath.core.model.provenance import Provenance, artifact
from lorepath.core.model.records import DecisionLink, DecisionRecord, Document, Passage
from lorepath.memories.reasoning.record_export import stamp_for, stamp_on
from lorepath.memories.staleness.citations import Checkout, parse_citation
from lorepath.memories.staleness.record_evidence import as_first_cited, as_quoted, lost_evidence, stays_inside
from lorepath.readers import checkout_files

_INVERSE = {"superseded_by": "supersedes", "amended_by": "amends"}
# A path in a code span may only be an example, so the guess is kept small.
_GUESSED_PATHS = 20


class RecordContext(NamedTuple):
    """The facts about the surrounding files that reading a record needs."""

    resolve: Callable[[str], str | None]
    """A function from a path as the record writes it to the project's path, if that file exists."""
    decision_at: Callable[[DecisionLink], str | None]
    """A function from a link to the id of the decision that it means, if there is one."""
    checkout: Checkout
    known: Callable[[list[str]], dict[str, Node]]


def decision_id(project: str, name: str) -> str:
    return make_id(project, name, "decision")


def record_nodes(origin: Provenance, record: DecisionRecord, document: Document, around: RecordContext) -> list[Node]:
    """Return a record's nodes, the decision last. Its sections are searched, and its parts give it structure."""
    own_id = decision_id(origin.project, origin.name)
    original, unedited = _exported_from(origin, record, around, own_id)
    if original and unedited:
        # The file adds nothing to the decision, so all that is kept is where it is.
        return [origin.node(own_id, Kind.LINK, data={"export_of": original})]
    nodes: list[Node] = []
    links = [Link("supersedes", original)] if original else []
    for kind, relation, passages in (
        (Kind.QUESTION, "answers", [record.question] if record.question else []),
        (Kind.ALTERNATIVE, "rejects", record.alternatives),
        (Kind.TRADEOFF, "accepts", record.consequences),
        (Kind.ASSUMPTION, "assumes", record.assumptions),
        (Kind.QUESTION, "raises", record.open_questions),
    ):
        parts = list(_parts(origin, own_id, kind, relation, passages))
        if kind == Kind.ASSUMPTION and record.review_by is not None:
            parts = [replace(each, data={**each.data, "review_by": record.review_by}) for each in parts]
        nodes += parts
        links += [Link(relation, part.id) for part in parts]
    assumed = [each.id for each in nodes if each.kind == Kind.ASSUMPTION and record.cited]
    for kind, relation, passages in (
        (Kind.EVIDENCE, "contradicts", record.contradictions),
        (Kind.OUTCOME, "invalidates", record.invalidations),
    ):
        parts = list(_parts(origin, own_id, kind, relation, passages))
        nodes += parts
        links += [Link(relation, source=part.id) for part in parts]
    nodes += _passages(origin, own_id, record, document)
    affected = [artifact(origin.project, path) for path in _affected_paths(record, document, around)]
    evidence, cited = _evidence(origin, own_id, record, around)
    links += [Link("affects", each.id) for each in affected]
    links += [Link("supports", source=each) for each in cited]
    links += [Link("supports", assumption, each) for each in cited for assumption in assumed]
    targets = _LinkResolver(origin, around)
    for link in record.links:
        if (other := targets.decision_at(link)) and other not in (own_id, original):
            inverse = _INVERSE.get(link.relation)
            links.append(Link(inverse, source=other) if inverse else Link(link.relation, other))
    return [*affected, *evidence, *nodes, _decision(origin, own_id, record, document, links)]


def _exported_from(
    origin: Provenance, record: DecisionRecord, around: RecordContext, own_id: str
) -> tuple[str | None, bool]:
    """Return the id of this project's decision that the record was written from, and whether it is unedited."""
    stamp = stamp_on(record)
    if stamp is None or stamp.decision == own_id:
        return None, False
    expected = stamp_for(record, stamp.decision, origin.project)
    original = around.known([stamp.decision]).get(stamp.decision)
    if original is None or original.kind != Kind.DECISION or stamp.project != expected.project:
        return None, False
    return original.id, stamp == expected


class _LinkResolver:
    """The resolver of a record's links, which allows for files beside it that were exported from decisions."""

    def __init__(self, origin: Provenance, around: RecordContext) -> None:
        self._origin, self._around = origin, around

    def decision_at(self, link: DecisionLink) -> str | None:
        found = self._around.decision_at(link)
        name = (link.path or "").removesuffix(".md")
        if found is None and not (len(name) == LENGTH and could_be_id(name)):
            return None
        for file_id, record in self._exports.items():
            stamp = stamp_on(record)
            if file_id == found or (found is None and stamp and stamp.decision == name):
                original, unedited = _exported_from(self._origin, record, self._around, file_id)
                return original if unedited else file_id
        return found

    @cached_property
    def _exports(self) -> dict[str, DecisionRecord]:
        """Return the exported records in this folder, by the id that each would have as a decision of its own."""
        from lorepath.readers.documents.adr import read_decision

        root, folder = self._around.checkout.root, posixpath.dirname(self._origin.path)
        if not checkout_files.is_left_out(root, self._origin.path):  # The record may lie outside the project.
            root, folder = (root / folder).resolve(), ""
        found = {}
        for file in (each for each in checkout_files.names_in(root, folder) if each.endswith(".md")):
            with suppress(ReadError):
                text = checkout_files.text_of(root, posixpath.join(folder, file))
                if "lorepath-id" in text[:1000] and (record := read_decision(file, text)):
                    name = posixpath.join(posixpath.dirname(self._origin.name), file)
                    found[decision_id(self._origin.project, name)] = record
        return found


def _passages(origin: Provenance, within: str, record: DecisionRecord, document: Document) -> Iterator[Node]:
    for section in document.sections:
        yield origin.node(
            origin.id_of("passage", section.key),
            Kind.PASSAGE,
            text=section.text,
            title=" › ".join(dict.fromkeys((record.title, *section.headings[-1:]))),
            within=within,
            start_line=section.start_line,
            end_line=section.end_line,
        )


def _affected_paths(record: DecisionRecord, document: Document, around: RecordContext) -> Sequence[str]:
    if record.affects or record.recorded_id:
        return record.affects
    mentioned = (around.resolve(path) for section in document.sections for path in section.paths)
    return list(dict.fromkeys(filter(None, mentioned)))[:_GUESSED_PATHS]


def _decision(origin: Provenance, own_id: str, record: DecisionRecord, document: Document, links: list[Link]) -> Node:
    choice, stamp = record.choice, stamp_on(record)
    facts = {
        "reason": choice and choice.reason,
        "number": record.number,
        "reversibility": record.reversibility,
        "review_by": None if record.assumptions else record.review_by,
        "recorded_as": stamp and stamp.decision,
    }
    return origin.node(
        own_id,
        Kind.DECISION,
        title=record.title,
        text=choice.text if choice else record.title,
        status=record.status,
        confidence=1.0 if record.confidence is None else record.confidence,
        keywords=() if record.number is None else (f"ADR {record.number} {record.number:04}",),
        start_line=choice.start_line if choice else 1,
        end_line=choice.end_line if choice else max((each.end_line for each in document.sections), default=1),
        links=tuple(dict.fromkeys(links)),
        data={key: value for key, value in facts.items() if value is not None},
    )


def _parts(origin: Provenance, within: str, kind: str, relation: str, passages: Sequence[Passage]) -> Iterator[Node]:
    seen: set[str] = set()
    for passage in passages:
        key = "" if relation == "answers" else " ".join(passage.text.lower().split()[:4])
        while key in seen:
            key += "+"
        seen.add(key)
        yield origin.node(
            origin.id_of(relation, key),
            kind,
            text=passage.text,
            status="open" if relation == "raises" else "active",
            within=within,
            start_line=passage.start_line,
            end_line=passage.end_line,
            data={"repeats": True, **({"reason": passage.reason} if passage.reason else {})},
        )


def _evidence(
    origin: Provenance, within: str, record: DecisionRecord, around: RecordContext
) -> tuple[list[Node], list[str]]:
    """Return the new evidence and the ids of all. What was captured stays, so editing a record hides no staleness."""
    quoted = {each.citation: each for each in record.cited}
    wanted = {
        origin.id_of("evidence", each.text, *(quoted[each.text].fingerprints if each.text in quoted else ())): each.text
        for each in record.evidence
    }
    known, fresh = around.known(list(wanted)), []
    for node_id, text in wanted.items():
        if node_id in known or not text.strip():
            continue
        citation = parse_citation(text)
        # Lorepath writes paths from the root, and a person may write them from the record.
        path = around.resolve(f"/{citation.path}" if record.recorded_id else citation.path)
        if path is None and not stays_inside(citation.path):
            continue
        citation = citation._replace(path=path or citation.path)
        file = artifact(origin.project, citation.path)
        fields: dict[str, Any] = {
            "id": node_id,
            "origin": "document",
            "within": within,
            "occurred_at": origin.occurred_at,
            "labels": origin.labels,
            "links": (Link("cites", file.id),),
        }
        node = as_quoted(quoted[text], citation, **fields) if text in quoted else None
        node = node or as_first_cited(around.checkout, origin.path, text, citation, **fields)
        # What Lorepath cited was there once. In another record, a missing path may never have been one.
        if node is None and record.recorded_id and not checkout_files.is_left_out(around.checkout.root, citation.path):
            node = lost_evidence(citation, **fields)
        if node:
            fresh += [node, file]
    captured = {*known, *(each.id for each in fresh)}
    return fresh, [node_id for node_id in wanted if node_id in captured]


def revert_outcome(commit: Node, reverted: Sequence[str]) -> Node:
    """Return a revert's outcome. `reverted` holds the ids of the commits undone and the decisions they carried out."""
    return Node(
        id=make_id(commit.id, "outcome"),
        kind=Kind.OUTCOME,
        origin=commit.origin,
        text=commit.text,
        status="failed",
        ref=commit.ref,
        source=commit.source,
        speaker=commit.speaker,
        occurred_at=commit.occurred_at,
        links=(Link("derived_from", commit.id), *(Link("invalidates", each) for each in reverted)),
    )
