"""The recipe behind `recall`: what applies to a request, and nothing else.

A question gets the passages that answer it. A task gets where the work goes and its precedent, and fewer passages.
Both get the decisions, rules and lessons that apply to them. A part with nothing to say is left out.
"""

import re
from collections.abc import Iterable, Sequence
from functools import partial

from lorepath.core.model.data import ReasoningData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind, kind_of
from lorepath.core.model.packages import RetrievalRecipe
from lorepath.core.text.analysis import query_terms, terms
from lorepath.core.text.excerpts import excerpt
from lorepath.memories.reasoning.results import Decision
from lorepath.memories.search_hits import ranked_items
from lorepath.recall import files_and_precedent, rules_and_decisions, what_holds_now
from lorepath.recall.latest_failures import failed_subject
from lorepath.recall.passages import Passage, by_node, chosen, read_passages
from lorepath.recall.selection import Candidate, Request, Selection
from lorepath.search import relevance, tuning
from lorepath.search.corpus import corpus_of
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace

_NAMED = 5
_READ_CHARS = 4000
# "nil-safe" and "wording/naming" are two words each, where a path or an identifier is one.
_BETWEEN_WORDS = re.compile(r"\s+|(?<=[^\W\d_])[-/](?=[^\W\d_][\w-]*(?![\w-]*[./]\w))")
_AROUND_A_WORD = ".,:;!?()[]{}<>\"'`*“”‘’？。"


def unmatched_words(request: Request, given: Iterable[str], *, answered: bool) -> tuple[str, ...]:
    """Return the rarest few words that nothing remembered has, as the request spells and orders them.

    If the request is not `answered`, words that none of the `given` texts has count as well, unless a rule has them.
    """
    weights, unknown = request.ranking.weights, set(request.ranking.unknown_terms)
    if answered and not unknown:
        return ()
    shown = {term for text in given for term in terms(text)}
    # With nothing given there is no subject, and a word that is known at all has been spoken of.
    answered = answered or shown.isdisjoint(request.terms)
    rules = corpus_of(request.graph, ["persona"])
    shown.update(rules.postings(request.graph, list(weights)), request.ranking.date_terms)
    rarity: dict[str, float] = {}
    for written in _BETWEEN_WORDS.split(request.text[:_READ_CHARS]):
        word = written.strip(_AROUND_A_WORD).removesuffix("'s")
        parts = query_terms(word, or_stop_words=False)
        whole = {term for term, weight in parts.items() if weight == 1} & request.terms & weights.keys()
        if whole and not shown.issuperset(parts) and (whole <= unknown or not (answered or whole & shown)):
            rarity[word] = max(weights[term] for term in whole)
    rarest = sorted(rarity, key=lambda word: -rarity[word])[:_NAMED]
    return tuple(word for word in rarity if word in rarest)


SHARES = {
    what_holds_now.CHANGES: 0.25,
    kind_of(Kind.DIRECTIVE).section: 0.2,
    kind_of(Kind.DECISION).section: 0.25,
    kind_of(Kind.LESSON).section: 0.0,
    kind_of(Kind.NOTE).section: 0.0,
    files_and_precedent.FILES: 0.2,
    files_and_precedent.PRECEDENT: 0.2,
    kind_of(Kind.TURN).section: 0.1,
    kind_of(Kind.SECTION).section: 0.05,
}
"""These are the sections in order, each with the part of the budget that it can count on."""


def select_matches(workspace: Workspace, graph: Graph, recipe: RetrievalRecipe) -> Selection:
    """Select what applies to a query."""
    request = Request(graph, what_holds_now.timeless(recipe), workspace.now(), unasked=False)
    passages = read_passages(request, workspace.here.root)
    passages = what_holds_now.with_latest_word(request, recipe.query, passages)
    found = files_and_precedent.files(workspace, request)
    paths = [each.item.source.path or "" for each in found]
    found += rules_and_decisions.candidates(workspace, request, lambda: paths)
    if failed_subject(request, recipe.query):  # Files, rules and decisions do not say what happened.
        found = [each for each in found if each.item.kind in (Kind.LESSON, Kind.NOTE)]
    found += files_and_precedent.precedent(request, passages)
    found += files_and_precedent.commits_of_named_code(workspace, request, found)
    found += files_and_precedent.named_commit(request, found)
    given = [f"{each.item.title} {each.item.speaker} {each.item.text}" for each in found]
    cited = {each.item.id for each in found}
    taken = chosen(request, [each for each in passages if each.hit.stored.id not in cited])
    found = without_echoes(found + passage_candidates(graph, taken))
    found = what_holds_now.with_changes_first(request, found, taken)

    selection = Selection(SHARES, found, request.ranking.all_weights)
    given += [f"{each.hit.stored.node.title} {each.hit.stored.node.speaker} {each.text}" for each in taken]
    answered = request.form != "question" or relevance.any_answers(each.hit for each in taken)
    selection.unmatched = unmatched_words(request, given, answered=answered)
    selection.omitted["duplicate"] = request.said.count
    selection.omitted["weaker"] = max(0, request.ranking.matches - len(found) - request.said.count)
    selection.omitted["policy"] = len(request.ranking.withheld())
    return selection


def without_echoes(candidates: list[Candidate]) -> list[Candidate]:
    """Leave out each found decision whose source is in the package too, since it only quotes that source."""
    given = {each.item.id for each in candidates}

    def is_echo(item: Item) -> bool:
        grounds = item.evidence if isinstance(item, Decision) and ReasoningData.of(item).found else ()
        return any(each.id in given for each in grounds)

    return [each for each in candidates if not is_echo(each.item)]


def passage_candidates(graph: Graph, passages: Sequence[Passage]) -> list[Candidate]:
    """Return a candidate for each node. A thread's turns stand together: what closed them, then the rest."""
    hits, closings = by_node(passages), {each.hit.stored.id for each in passages if each.closes}
    items = ranked_items(graph, [hit for hit, _ in hits])
    best_of_thread: dict[str | None, float] = {}
    candidates = []
    for (hit, text), item in zip(hits, items, strict=True):
        reason = f"matches the query ({hit.score:.2f})" if hit.matches_itself else "is next to a turn that matches"
        reason = "closed the exchange of a turn that matches" if item.id in closings else reason
        thread, place = item.namespace.thread, (item.id not in closings, hit.stored.seq)
        order = (-best_of_thread.setdefault(thread, hit.score), thread, place) if thread else (0,)
        candidate = Candidate(item, kind_of(item.kind).section, reason, hit.score, order)
        if text is not None:  # Its passages were chosen to repeat nothing.
            candidate = candidate._replace(body=partial(excerpt, text, {}), size=tuning.PASSAGES_SIZE, unique=True)
        candidates.append(candidate)
    return candidates
