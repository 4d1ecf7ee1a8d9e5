"""The evidence for a question. It is chosen by ranking, with or without a model to read it."""

from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.core.model.data import Marks, PersonaData, ReasoningData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind, kind_of
from lorepath.core.model.status_labels import marks_of, speaker_of
from lorepath.core.text import frame
from lorepath.core.text.duplicates import Repeats
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.prompts import asks_how_to
from lorepath.memories.items import to_items
from lorepath.memories.notes.active import lessons_here
from lorepath.memories.notes.lesson_lookup import for_task
from lorepath.memories.persona import observations
from lorepath.memories.persona.preference_conflicts import sounds_lasting
from lorepath.memories.reasoning import why
from lorepath.memories.reasoning.results import Decision
from lorepath.memories.reasoning.summaries import summarize
from lorepath.memories.search_hits import ranked_items
from lorepath.search import relevance, tuning
from lorepath.search.wordings import Reworded
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

MADE_BY = "decide"
_OBSERVATIONS, _NEAR_MISSES, _DECISIONS, _REQUESTS, _LESSONS = 6, 5, 3, 2, 2
_OBSERVATIONS_READ = 30
_LINE_CHARS, _TITLE_CHARS, _DECISION_TOKENS = 700, 80, 160
_NO_LONGER_HELD = ("superseded", "deprecated")


def gather(caller: Caller, graph: Graph, question: str, terms: Sequence[str] = (), *, generous: bool) -> list[Item]:
    """Return the evidence for a question.

    For a model, which can set weak evidence aside, `generous` adds near misses.
    """
    ranking = Reworded(graph, question, terms, ["reasoning", "persona"])
    personal = ranking.of_memory("persona")
    if not generous:
        personal &= relevance.relevant_places(ranking)
    found = ranked_items(graph, ranking.top(_OBSERVATIONS if generous else _OBSERVATIONS_READ, among=personal))
    found = found if generous else _best_observations(found)
    decisions = _decisions(caller, graph, question, terms, found, 0 if generous else tuning.RELEVANT)
    if not generous and all(each.score is not None and each.score < tuning.DECIDE_BEST for each in decisions):
        decisions = []
    # A decision that nobody recorded matches by all that was said around it, and so comes after the person's word.
    unrecorded = [each for each in decisions if ReasoningData.of(each).found]
    ranked = sorted(
        (each for each in (*found, *decisions) if each not in unrecorded), key=lambda each: -(each.score or 0)
    )
    # These follow the rest because their scores are on another scale, or they have none.
    requests = observations.requests_about(graph, question)[:_REQUESTS]
    lessons = to_items(graph, for_task(lessons_here(caller, graph), question, asked=asks_how_to(question))[:_LESSONS])
    near_misses = observations.search(graph, question, _NEAR_MISSES, None, terms) if generous else []
    return with_winners(graph, [*ranked, *requests, *lessons, *unrecorded, *near_misses])


def weaker_decisions(caller: Caller, graph: Graph, question: str, terms: Sequence[str]) -> list[Decision]:
    """Return the decisions to point to when nothing clearly applies to the question."""
    return _decisions(caller, graph, question, terms, (), tuning.DECIDE_MENTION)


def _best_observations(found: Sequence[Item]) -> list[Item]:
    """Return the best observations, each said once."""
    lasting = {each.id for each in found if each.kind == Kind.CORRECTION and sounds_lasting(each.text)}
    relevant, repeats = relevance.observations_for_decide(found, lasting), Repeats()
    return [each for each in relevant if repeats.is_new(each.text)][:_OBSERVATIONS]


def _decisions(
    caller: Caller, graph: Graph, question: str, terms: Sequence[str], found: Sequence[Item], least: float
) -> list[Decision]:
    """Return the decisions that `why` gives, less echoes and those that score under `least`."""
    quoted = {each.text for each in found}

    def is_echo(decision: Decision) -> bool:
        """Return whether a decision only repeats an earlier answer or a correction, and has yet to be accepted."""
        own_answer = ReasoningData.of(decision).made_by.startswith(MADE_BY)
        return decision.status == "proposed" and (own_answer or decision.choice in quoted)

    asked = _DECISIONS
    while True:
        given = why.why(caller, graph, question, asked, terms).decisions
        kept = [each for each in given if not is_echo(each) and (each.score is None or each.score >= least)]
        if len(kept) >= _DECISIONS or len(given) < asked or not any(map(is_echo, given)):
            return kept[:_DECISIONS]
        asked *= 4


def with_winners(graph: Graph, items: Sequence[Item]) -> list[Item]:
    """Return each item once, with whatever overrode or superseded it. What still holds comes first."""
    distinct: dict[str, Item] = {}
    successors = [later for each in items if isinstance(each, Decision) for later in each.superseded_by]
    for item in (*items, *successors):
        distinct.setdefault(item.id, item)
    marked, winners = observations.with_conflicts(graph, list(distinct.values()))
    return sorted([*winners, *marked], key=lambda each: (_has_lost(each), each.tier == "T3"))


def stands_alone(item: Item) -> bool:
    """Return whether an answer can rest on this item alone. An inference only corroborates."""
    return item.tier != "T3" and item.status != "rejected" and not _has_lost(item)


def _has_lost(item: Item) -> bool:
    return bool(Marks.of(item).overridden_by) or item.status in _NO_LONGER_HELD


def listing(items: Sequence[Item]) -> str:
    return "\n".join(map(_line, items)) or "Nothing was found."


def titles(items: Sequence[Item]) -> str:
    return frame.defuse("; ".join(f"[{each.id}] {one_line(each.title or each.text, _TITLE_CHARS)}" for each in items))


def _line(item: Item) -> str:
    """Return an item's line, with id, facet, tier and date, so that a reader can tell the stronger and the newer."""
    standing = (item.facet, item.tier) if item.tier else (kind_of(item.kind).label, item.status)
    date = item.occurred_at.date().isoformat() if item.occurred_at else "undated"
    facts = ", ".join(filter(None, (*standing, date, *_marks(item))))
    return frame.defuse(f"[{item.id}] ({one_line(facts, _LINE_CHARS)}) {one_line(_said(item), _LINE_CHARS)}")


def _marks(item: Item) -> list[str]:
    applies = {
        f"said by {speaker_of(item)}": item.kind == Kind.TURN and item.speaker,
        "an unapproved proposal": item.tier and item.status == "proposed",
        "the project's rule": item.kind == Kind.DIRECTIVE and item.origin == "document" and item.namespace.project,
    }
    # The status is given already, before the date.
    return [mark for mark, holds in applies.items() if holds] + marks_of(replace(item, status="active"))


def _said(item: Item) -> str:
    if isinstance(item, Decision):
        return summarize(item, _DECISION_TOKENS)
    parts = [item.title and f"{item.title}:", PersonaData.of(item).lead, item.text]
    if item.quote and item.quote != item.text:
        parts.append(f'(in their words: "{item.quote}")')
    if item.kind == Kind.REQUEST:
        parts.append(f"(asked in {PersonaData.of(item).count} sessions)")
    if corrected := PersonaData.of(item).corrected:
        parts.append(f'(in reply to the agent\'s "{corrected}")')
    return " ".join(filter(None, parts))
