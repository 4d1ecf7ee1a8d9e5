"""The evidence for a question. It is chosen by ranking, with or without a model to read it."""

from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.model.items import Item
from lorepath.persona import persona
from lorepath.persona.stances import overridden
from lorepath.reasoning import why
from lorepath.reasoning.answers import Decision
from lorepath.reasoning.summaries import summarize
from lorepath.search.hits import ranked_items
from lorepath.search.ranking import Ranking
from lorepath.search.tuning import BEARS_ON
from lorepath.store.graph import Graph
from lorepath.text import frame
from lorepath.text.excerpts import one_line
from lorepath.workspace.workspace import Workspace

_OBSERVATIONS, _DECISIONS = 6, 3
_LINE_CHARS = 700


def gather(workspace: Workspace, graph: Graph, question: str, *, generous: bool) -> list[Item]:
    """What bears on the question. For a model, which can set weak evidence aside, `generous` adds near misses."""
    ranking = Ranking(graph, question, ["reasoning", "persona"])
    floor = max(BEARS_ON, 0.5 * float(ranking.scores.max(initial=0))) * (0.4 if generous else 1)
    observations = ranked_items(graph, ranking.top(_OBSERVATIONS, among=ranking.of_memory("persona"), at_least=floor))
    if generous:
        observations = list(
            {each.id: each for each in (*observations, *persona.search(graph, question, 5, None))}.values()
        )
    hits = ranking.top(_DECISIONS, among=ranking.of_kind("decision"), at_least=floor)
    decisions = why.explain(workspace, graph, [hit.stored for hit in hits], [hit.score for hit in hits])
    # An earlier answer of this agent is no evidence for the next, until the person has accepted it.
    decisions = [each for each in decisions if not (each.origin == "agent" and each.status == "proposed")]
    losers = overridden([each for each in observations if each.status == "active"])
    marked = [
        replace(each, details={**each.details, "overridden_by": losers[each.id]}) if each.id in losers else each
        for each in observations
    ]
    return sorted(
        [*marked, *decisions],
        key=lambda each: (each.id in losers or each.status == "superseded", -min(each.score or 0, 2)),
    )


def line(item: Item) -> str:
    """Always with id, facet, tier and date, so that a reader can tell the stronger and the newer."""
    date = item.occurred_at.date().isoformat() if item.occurred_at else "undated"
    standing = [item.facet or "", item.tier or ""] if item.tier else ["decision", item.status]
    marks = [
        "an unapproved proposal" if item.tier and item.status == "proposed" else "",
        "the project's rule" if item.kind == "directive" and item.namespace.project else "",
        "STALE" if item.stale else "",
        "on an abandoned branch" if item.abandoned else "",
        f"overridden by {item.details['overridden_by']}" if "overridden_by" in item.details else "",
        f"only for {item.details['folder']}" if item.details.get("folder") else "",
    ]
    if isinstance(item, Decision):
        said = summarize(item, 160)
    else:
        quote = f'(in their words: "{item.quote}")' if item.quote and item.quote != item.text else ""
        said = " ".join(filter(None, (item.title and f"{item.title}:", item.details.get("lead"), item.text, quote)))
    facts = ", ".join(filter(None, (*standing, date, *marks)))
    return f"[{item.id}] ({facts}) {frame.defuse(one_line(said, _LINE_CHARS))}"


def listing(items: Sequence[Item]) -> str:
    return "\n".join(map(line, items)) or "Nothing was found."
