"""This module turns a decision into a record to write out, stamped so that it is recognised when it is read."""

from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from msgspec.structs import replace

from lorepath.core.model.clock import to_millis
from lorepath.core.model.data import ReasoningData
from lorepath.core.model.ids import make_id
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.records import DecisionLink, DecisionRecord, Passage
from lorepath.memories.reasoning.results import Decision
from lorepath.memories.staleness.record_evidence import objection_text, quoted
from lorepath.store.graph import Graph

_RELATIONS: tuple[Literal["supersedes", "superseded_by", "amends", "amended_by", "depends_on"], ...]
_RELATIONS = ("supersedes", "superseded_by", "amends", "amended_by", "depends_on")


class Stamp(NamedTuple):
    """The mark of an exported decision. It is written as the record's `lorepath-id`, joined by dots."""

    decision: str
    project: str
    """A hash, so that only the decision's own project takes the file for that decision."""
    content: str


def stamp_for(record: DecisionRecord, decision: str, project: str) -> Stamp:
    parts = (record.question, record.choice, *record.alternatives, *record.consequences, *record.assumptions)
    said = [(each.text, each.reason or None) for each in (*parts, *record.open_questions, *record.evidence) if each]
    # Left out when empty, so that the stamp of a file from a version that lacked them still matches.
    later = [
        record.review_by,
        *([each.text for each in part] for part in (record.contradictions, record.invalidations)),
    ]
    content = make_id(record.title, record.status, said, record.affects, *(later if any(later) else ()))
    return Stamp(decision, make_id(project, decision)[:6], content[:8])


def stamp_on(record: DecisionRecord) -> Stamp | None:
    parts = (record.recorded_id or "").split(".")
    return Stamp(*parts) if len(parts) == len(Stamp._fields) else None


def stamped(record: DecisionRecord, decision: Stored) -> DecisionRecord:
    return replace(record, recorded_id=".".join(stamp_for(record, decision.id, decision.scope)))


def held_by(graph: Graph, decision: Stored) -> list[Stored]:
    """Return a decision, its assumptions, and the evidence for either."""
    beliefs = [decision, *graph.linked([decision.id], "out", "assumes").get(decision.id, ())]
    supporters = graph.linked((each.id for each in beliefs), "in", "supports")
    return list({each.id: each for each in chain(beliefs, *supporters.values())}.values())


def as_record(
    graph: Graph,
    stored: Stored,
    decision: Decision,
    file_of: Callable[[Item], str | None] | None = None,
    is_shared: Callable[[str], bool] = lambda path: True,
) -> DecisionRecord:
    """Return a decision as a stamped record.

    `file_of` says where a linked decision is, if anywhere, and `is_shared` which files may be quoted.
    """
    held = {each.id: each for each in held_by(graph, stored)}
    against = {each.id: each.node for each in chain(*graph.linked(held, "in", "contradicts", "invalidates").values())}
    objections = sorted(against.values(), key=lambda each: (each.occurred_at or 0, each.id))
    evidence = {
        place: held.get(each.id)
        for each in decision.evidence
        if each.id not in against and (place := _cited(each)) and is_shared(each.source.path or "")
    }
    dates = (ReasoningData.of(each).review_by for each in held.values())
    record = DecisionRecord(
        title=decision.title or decision.choice,
        status=decision.status,
        date=to_millis(decision.occurred_at),
        question=_passage(decision.question.text) if decision.question else None,
        choice=_passage(decision.choice, decision.reason),
        alternatives=tuple(_passage(each.text, each.reason) for each in decision.alternatives),
        consequences=_passages(decision.tradeoffs),
        assumptions=_passages(decision.assumptions),
        open_questions=_passages(decision.open),
        evidence=tuple(map(_passage, evidence)),
        cited=tuple(lines for place, each in evidence.items() if each and (lines := quoted(each.node, place))),
        contradictions=tuple(_passage(objection_text(each)) for each in objections if each.kind != Kind.OUTCOME),
        invalidations=tuple(_passage(each.text) for each in objections if each.kind == Kind.OUTCOME),
        review_by=min(filter(None, dates), default=None),
        affects=decision.affects,
        links=tuple(
            DecisionLink(relation=relation, path=path)
            for relation in _RELATIONS
            for other in getattr(decision, relation)
            if other.kind == Kind.DECISION and (path := (file_of or _file_name)(other))
        ),
        confidence=decision.confidence,
        reversibility=ReasoningData.of(decision).reversibility,
    )
    return stamped(record, stored)


def _passage(text: str, reason: str | None = None) -> Passage:
    return Passage(text=text, reason=reason, start_line=1, end_line=1)


def _passages(items: Iterable[Item]) -> tuple[Passage, ...]:
    return tuple(_passage(each.text) for each in items)


def _cited(item: Item) -> str | None:
    if item.kind != Kind.EVIDENCE:
        return None
    return item.source.path if ReasoningData.of(item).whole_file else item.source.location


def _file_name(decision: Item) -> str:
    """Return a decision's file name. Without a file it goes by its id, and its stamp finds it under any name."""
    if decision.origin == "document" and decision.source.path:
        return PurePosixPath(decision.source.path).name
    return f"{decision.id}.md"
