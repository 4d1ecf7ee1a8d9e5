"""The evidence for a question. It is chosen by ranking, with or without a model to read it."""

from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.model.data import Marks, PersonaData, ReasoningData
from lorepath.model.found import COMMIT, NOTE, is_found, is_offered
from lorepath.model.items import Item
from lorepath.model.kinds import Kind
from lorepath.model.marks import marks_of
from lorepath.model.nodes import Node
from lorepath.persona import observations
from lorepath.reasoning import why
from lorepath.reasoning.answers import Decision
from lorepath.reasoning.summaries import summarize
from lorepath.search.corpus import Mask
from lorepath.search.hits import ranked_items
from lorepath.search.ranking import Hit, Ranking
from lorepath.store.graph import Graph
from lorepath.text import frame
from lorepath.text.excerpts import one_line
from lorepath.workspace.workspace import Workspace

MADE_BY = "decide"
_OBSERVATIONS, _NEAR_MISSES, _DECISIONS = 6, 5, 3
_LINE_CHARS, _DECISION_TOKENS = 700, 160
_NO_LONGER_HELD = ("superseded", "deprecated")


def gather(workspace: Workspace, graph: Graph, question: str, *, generous: bool) -> list[Item]:
    """What bears on the question. For a model, which can set weak evidence aside, `generous` adds near misses."""
    ranking = Ranking(graph, question, ["reasoning", "persona"])
    personal, decided = ranking.of_memory("persona"), ranking.of_kind(Kind.DECISION)
    if not generous:
        bearing = ranking.clearly_bearing()
        personal, decided = personal & bearing, decided & bearing
    found = ranked_items(graph, ranking.top(_OBSERVATIONS, among=personal))
    hits = _decision_hits(ranking, decided, found)
    decisions = why.explain(workspace, graph, [hit.stored for hit in hits], [hit.score for hit in hits])
    ranked = sorted([*found, *decisions], key=lambda each: -(each.score or 0))
    # These follow the rest because their scores are on another scale.
    near_misses = observations.search(graph, question, _NEAR_MISSES, None) if generous else []
    return with_winners(graph, [*ranked, *near_misses])


def _decision_hits(ranking: Ranking, among: Mask, found: Sequence[Item]) -> list[Hit]:
    quoted = {each.text for each in found}

    def is_echo(node: Node) -> bool:
        """An earlier answer of this agent, or a correction over again, is no evidence until it is accepted."""
        own_answer = ReasoningData.of(node).made_by.startswith(MADE_BY)
        if is_found(node) and ReasoningData.of(node).made_by in (COMMIT, NOTE):  # It may be anyone's.
            return True
        return not is_offered(node) or (node.status == "proposed" and (own_answer or node.text in quoted))

    asked = _DECISIONS
    while True:
        hits = ranking.top(asked, among=among)
        kept = [hit for hit in hits if not is_echo(hit.stored.node)]
        if len(kept) >= _DECISIONS or len(hits) < asked:
            return kept[:_DECISIONS]
        asked *= 4


def with_winners(graph: Graph, items: Sequence[Item]) -> list[Item]:
    """Each item once, with whatever overrode or superseded it. What still holds comes first."""
    distinct: dict[str, Item] = {}
    successors = [later for each in items if isinstance(each, Decision) for later in each.superseded_by]
    for item in (*items, *successors):
        distinct.setdefault(item.id, item)
    marked, winners = observations.with_conflicts(graph, list(distinct.values()))
    return sorted([*winners, *marked], key=lambda each: (_has_lost(each), each.tier == "T3"))


def stands_alone(item: Item) -> bool:
    """Whether an answer can rest on it. An inference only corroborates."""
    return item.tier != "T3" and item.status != "rejected" and not _has_lost(item)


def _has_lost(item: Item) -> bool:
    return bool(Marks.of(item).overridden_by) or item.status in _NO_LONGER_HELD


def listing(items: Sequence[Item]) -> str:
    return "\n".join(map(_line, items)) or "Nothing was found."


def _line(item: Item) -> str:
    """Always with id, facet, tier and date, so that a reader can tell the stronger and the newer."""
    standing = (item.facet, item.tier) if item.tier else ("decision", item.status)
    date = item.occurred_at.date().isoformat() if item.occurred_at else "undated"
    facts = ", ".join(filter(None, (*standing, date, *_marks(item))))
    return frame.defuse(f"[{item.id}] ({one_line(facts, _LINE_CHARS)}) {one_line(_said(item), _LINE_CHARS)}")


def _marks(item: Item) -> list[str]:
    applies = {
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
    if corrected := PersonaData.of(item).corrected:
        parts.append(f'(in reply to the agent\'s "{corrected}")')
    return " ".join(filter(None, parts))
