"""`decide`: an answer as the person would give it, grounded in cited evidence, or else the evidence alone."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import combinations
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from lorepath.core.arguments import storable
from lorepath.core.errors import InputError, ModelError
from lorepath.core.model.data import Marks
from lorepath.core.model.ids import fresh_id
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node
from lorepath.core.secrets.redaction import redact
from lorepath.core.text import frame
from lorepath.core.text.excerpts import one_line
from lorepath.llm import evidence
from lorepath.llm.decide_dialogue import Dialogue
from lorepath.llm.endpoint import Endpoint, chosen
from lorepath.memories.persona.overrides import precedence
from lorepath.memories.persona.requests import forbids_what_is_asked
from lorepath.workspace.settings import ModelSettings
from lorepath.workspace.workspace import Workspace

_SHORT_CHARS, _SHOWN_CHARS = 240, 80
_MOST = 3

_SILENCE = (
    "The memory holds nothing on this question: no rule, correction, habit, decision or lesson clearly bears on it. "
    "Try other words, or `lorepath persona search` for looser matches."
)


def conflicts_in(items: Sequence[Item]) -> list[tuple[Item, Item]]:
    """Return the pairs of items that conflict.

    The first of a pair prevails: it has the higher tier, or is the newer, or has superseded the other.
    """
    by_loser: dict[str, tuple[Item, Item]] = {}
    for winner, loser in _pairs(items):
        by_loser.setdefault(loser.id, (winner, loser))
    return list(by_loser.values())[:_MOST]


def _pairs(items: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
    for item in items:
        marks = Marks.of(item)
        yield from ((each, item) for each in items if each.id in (marks.overridden_by, *marks.superseded_by))
    personal = sorted((each for each in items if each.tier and len(each.text) <= _SHORT_CHARS), key=precedence)
    for first, second in combinations(personal, 2):
        if forbids_what_is_asked(first.text, second.text) or forbids_what_is_asked(second.text, first.text):
            yield first, second


def sentence_on(winner: Item, loser: Item) -> str:
    verb = "replaced" if not winner.tier else "outranks" if winner.tier != loser.tier else "is newer than"
    return frame.defuse(f"Conflict: {_named(winner)} {verb} {_named(loser)}.")


def _named(item: Item) -> str:
    facts = ", ".join(filter(None, (item.tier, item.occurred_at.date().isoformat() if item.occurred_at else "undated")))
    return f'[{item.id}] "{one_line(item.text if item.tier else item.title or item.text, _SHOWN_CHARS)}" ({facts})'


class Answer(Struct, frozen=True, kw_only=True):
    """What `decide` says, with the evidence that it cites."""

    answer: str
    mode: Literal["evidence", "model"]
    """Whether the answer is the ranked evidence, or a model's."""
    citations: tuple[Item, ...]
    """The evidence, or the part of it that the model cited."""
    extrapolated: bool
    """Whether the model went beyond the evidence, cited nothing that stands alone, or invented a citation."""
    invented: tuple[str, ...] = ()
    """Ids that the model cited, twice, without having been shown them."""
    notice: str | None = None
    """The reason why a model that was configured did not answer."""
    recorded: str | None = None
    """With `record`, the id of the proposed decision. That is no evidence itself until it is accepted."""
    conflicts: tuple[str, ...] = ()
    """A sentence for each two citations that disagree, with their dates and which of them prevails."""


def decide(
    workspace: Workspace,
    question: str,
    terms: Sequence[str],
    *,
    model: str | None,
    base_url: str | None,
    use_model: bool,
    record: bool,
) -> Answer:
    question = redact(storable(question.strip()))
    terms = [redact(storable(each)) for each in terms]
    if not question:
        raise InputError("There is no question. Say what needs deciding.")
    try:
        settings = chosen(workspace.settings.model, model, base_url) if use_model else None
        answer = (
            _by_model(workspace, settings, question, terms) if settings else _evidence_alone(workspace, question, terms)
        )
    except ModelError as error:
        answer = _evidence_alone(workspace, question, terms, notice=str(error))
    return replace(answer, recorded=_record(workspace, question, answer)) if record else answer


def _by_model(workspace: Workspace, settings: ModelSettings, question: str, terms: Sequence[str]) -> Answer:
    with closing(Endpoint(settings)) as endpoint:
        verdict = Dialogue(workspace, endpoint, question, terms).run()
    grounded = any(map(evidence.stands_alone, verdict.cited))
    return Answer(
        answer=redact(storable(verdict.text)),
        mode="model",
        citations=tuple(verdict.cited),
        extrapolated=verdict.extrapolated or bool(verdict.invented) or not grounded,
        invented=tuple(redact(storable(each)) for each in verdict.invented),
        conflicts=_conflicts(verdict.cited),
    )


def _evidence_alone(workspace: Workspace, question: str, terms: Sequence[str], notice: str | None = None) -> Answer:
    with workspace.read() as graph:
        items = evidence.gather(workspace, graph, question, terms, generous=False)
        weaker = [] if items else evidence.weaker_decisions(workspace, graph, question, terms)
    conflicts = _conflicts(items)
    if items:
        opening = "The model gave no answer" if notice else "No model was used"
        lines = [f"{opening}, so this is the ranked evidence and not a decision:", evidence.listing(items), *conflicts]
    else:
        lines = [
            _SILENCE,
            *([f"These decisions share only some words with it: {evidence.titles(weaker)}."] if weaker else []),
        ]
    return Answer(
        answer="\n".join(lines),
        mode="evidence",
        citations=tuple(items),
        extrapolated=False,
        notice=notice,
        conflicts=conflicts,
    )


def _conflicts(items: Sequence[Item]) -> tuple[str, ...]:
    return tuple(sentence_on(*pair) for pair in conflicts_in(items))


def _proposed_text(answer: Answer) -> str | None:
    """Return the decision to propose: the model's answer, or else to follow the strongest usable evidence, if any."""
    if answer.mode == "model":
        return answer.answer
    strongest = next(filter(evidence.stands_alone, answer.citations), None)
    return f"Follow the strongest evidence: {strongest.text}" if strongest else None


def _record(workspace: Workspace, question: str, answer: Answer) -> str | None:
    if (text := _proposed_text(answer)) is None:
        return None
    with workspace.write() as writer:
        decision_id = fresh_id()
        labels = tuple(sorted({label for each in answer.citations for label in each.labels}))
        shared: dict[str, Any] = {"origin": "agent", "occurred_at": writer.now, "labels": labels}
        asked = Node(id=fresh_id(), kind=Kind.QUESTION, text=question, within=decision_id, **shared)
        decision = Node(
            id=decision_id,
            kind=Kind.DECISION,
            title=one_line(question, 200),
            text=text,
            status="proposed",
            confidence=0.4 if answer.extrapolated else 0.7,
            links=(Link("answers", asked.id), *(Link("derived_from", each.id) for each in answer.citations)),
            data={"made_by": f"{evidence.MADE_BY} ({answer.mode})"},
            **shared,
        )
        writer.put(workspace.project, [asked, decision])
    return decision_id
