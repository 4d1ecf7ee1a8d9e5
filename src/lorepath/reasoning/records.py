"""Decision records and git reverts as reasoning nodes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from lorepath.errors import InputError
from lorepath.model.ids import make_id
from lorepath.model.nodes import Link, Node
from lorepath.model.provenance import Provenance, artifact
from lorepath.model.records import DecisionLink, DecisionRecord, Document, Passage
from lorepath.reasoning.citations import Checkout, parse_citation

_INVERSE = {"superseded_by": "supersedes", "amended_by": "amends"}
# A path in a code span may only be an example, so the guess is kept small.
_GUESSED_PATHS = 20


class Surroundings(NamedTuple):
    """What reading a record needs to know of the files around it."""

    resolve: Callable[[str], str | None]
    """From a path as the record writes it to the project's path, if that file exists."""
    decision_at: Callable[[DecisionLink], str | None]
    """The id of the decision that a link means, if there is one."""
    checkout: Checkout
    known: Callable[[list[str]], dict[str, Node]]


def decision_id(project: str, name: str) -> str:
    return make_id(project, name, "decision")


def record_nodes(origin: Provenance, record: DecisionRecord, document: Document, around: Surroundings) -> list[Node]:
    """The decision last. Its sections are searched; the parts picked out of them give it structure."""
    own_id = decision_id(origin.project, origin.name)
    nodes: list[Node] = []
    links: list[Link] = []
    for kind, relation, passages in (
        ("question", "answers", [record.question] if record.question else []),
        ("alternative", "rejects", record.alternatives),
        ("tradeoff", "accepts", record.consequences),
        ("assumption", "assumes", record.assumptions),
        ("question", "raises", record.open_questions),
    ):
        parts = list(_parts(origin, own_id, kind, relation, passages))
        nodes += parts
        links += [Link(relation, part.id) for part in parts]
    nodes += [
        origin.node(
            origin.id_of("passage", section.key),
            "passage",
            text=section.text,
            title=" › ".join(dict.fromkeys((record.title, *section.headings[-1:]))),
            within=own_id,
            start_line=section.start_line,
            end_line=section.end_line,
        )
        for section in document.sections
    ]
    mentioned = (around.resolve(path) for section in document.sections for path in section.paths)
    paths = record.affects or list(dict.fromkeys(filter(None, mentioned)))[:_GUESSED_PATHS]
    affected = [artifact(origin.project, path) for path in paths]
    evidence, cited = _evidence(origin, own_id, record, around)
    links += [Link("affects", each.id) for each in affected] + [Link("supports", source=each) for each in cited]
    for link in record.links:
        if (other := around.decision_at(link)) and other != own_id:
            inverse = _INVERSE.get(link.relation)
            links.append(Link(inverse, source=other) if inverse else Link(link.relation, other))
    if record.recorded_id and around.known([record.recorded_id]):
        links.append(Link("supersedes", record.recorded_id))
    return [*affected, *evidence, *nodes, _decision(origin, own_id, record, document, links)]


def _decision(origin: Provenance, own_id: str, record: DecisionRecord, document: Document, links: list[Link]) -> Node:
    choice = record.choice
    facts = {
        "reason": choice and choice.reason,
        "number": record.number,
        "reversibility": record.reversibility,
    }
    return origin.node(
        own_id,
        "decision",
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
    origin: Provenance, within: str, record: DecisionRecord, around: Surroundings
) -> tuple[list[Node], list[str]]:
    """New evidence, and the ids of all of it. What was captured stays, so editing a record hides no staleness."""
    wanted = {origin.id_of("evidence", passage.text): passage.text for passage in record.evidence}
    known, fresh = around.known(list(wanted)), []
    for node_id, text in wanted.items():
        with suppress(InputError):
            citation = parse_citation(text)
            if node_id not in known and (path := around.resolve(citation.path)):
                fields = {
                    "origin": "document",
                    "within": within,
                    "occurred_at": origin.occurred_at,
                    "labels": origin.labels,
                }
                file = artifact(origin.project, path)
                cites = (Link("cites", file.id),)
                fresh += [
                    around.checkout.capture(citation._replace(path=path), node_id, links=cites, **fields),
                    file,
                ]
    captured = {*known, *(each.id for each in fresh)}
    return fresh, [node_id for node_id in wanted if node_id in captured]


def revert_outcome(commit: Node, reverted: Sequence[str]) -> Node:
    """`reverted` holds the ids of the commits undone, and of any decisions that they carried out."""
    return Node(
        id=make_id(commit.id, "outcome"),
        kind="outcome",
        origin=commit.origin,
        text=commit.text,
        status="failed",
        ref=commit.ref,
        source=commit.source,
        speaker=commit.speaker,
        occurred_at=commit.occurred_at,
        links=(Link("derived_from", commit.id), *(Link("invalidates", each) for each in reverted)),
    )
