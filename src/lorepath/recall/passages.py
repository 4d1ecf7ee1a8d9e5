"""The passages that answer a request: the best few, each said once, gathered under the nodes that they cite."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lorepath.core.model.data import CommitData, EventData
from lorepath.core.model.kinds import TRAFFIC, Kind, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.core.model.noise import noise_of_commit, noise_of_path
from lorepath.core.text.conclusion_wording import concludes
from lorepath.core.text.excerpts import ELLIPSIS, excerpt
from lorepath.core.text.prompts import asks_how_to
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.conversation import closing_statements
from lorepath.memories.conversation.exchanges import is_request
from lorepath.memories.conversation.short_forms import commit_message, tidy
from lorepath.readers import checkout_files
from lorepath.recall.selection import Request
from lorepath.search import relevance, tuning
from lorepath.search.ranker import Hit
from lorepath.store.index_entries import passages_of

_ELLIPSES = re.compile(rf"(?:(?<=\s){ELLIPSIS}| {ELLIPSIS}(?=\n))(\n?) ?{ELLIPSIS}")


class Passage(NamedTuple):
    """A match with its text, and its score weighted by its worth to a reader."""

    hit: Hit
    text: str
    rank: float
    at_work: bool
    """It comes from a commit, or from a session in which tools were called."""
    is_note: bool
    """It is a note that someone asked to keep, or a short message outside any work."""
    closes: bool = False
    """It is from the statement that closed the episode of a better match."""


def read_passages(request: Request, root: Path) -> list[Passage]:
    """Return the best passages of conversation and knowledge, by rank. `root` is the project's checkout."""
    ranking, thresholds, how_to = request.ranking, request.thresholds, asks_how_to(request.text)
    corpus, k = ranking.corpus, max(thresholds.read, request.recipe.max_items * 3 // 2)
    announcing = corpus.narration & (corpus.length < tuning.ANNOUNCEMENT_TERMS)
    prose = ranking.of_memory("conversation") & ~ranking.of_kind(Kind.NOTE, *kinds_with(TRAFFIC)) & ~announcing
    sources = (prose & (corpus.passage <= thresholds.deepest), ranking.of_memory("knowledge"))
    if thresholds.needs_answer and all(
        ranking.best_coverage(k, among=among, at_least=tuning.WEAK) < tuning.ANSWER_COVERAGE for among in sources
    ):
        return []
    hits, written = (ranking.passages(k, among=among, at_least=tuning.WEAK) for among in sources)
    hits = [each for each in hits if each.stored.node.kind != Kind.LESSON]  # Those are given only while they hold.
    found = []
    latest = _without_old_todo_lists(hits)
    request.said.count += len(hits) - len(latest)
    for hit in (*latest, *(each for each in written if not _is_noise(each.stored, root))):
        node, text, narration = hit.stored.node, hit.text, bool(corpus.narration[hit.place])
        at_work = bool(corpus.at_work[hit.place]) or node.kind == Kind.COMMIT
        is_note = node.origin != "document" and not at_work and (node.memory == "knowledge" or not hit.passage)
        weight = 1.0 if is_note else relevance.passage_weight(hit, text, narration=narration, how_to=how_to)
        found.append(Passage(hit, text, hit.score * weight, at_work, is_note))
    return _retraction_first(sorted(found, key=lambda each: (-each.rank, each.hit.stored.recency)))


def _is_noise(stored: Stored, root: Path) -> bool:
    """Tell whether the node is a merge, a version bump, a changelog or the like, which only `search` gives."""
    node = stored.node
    if node.kind == Kind.COMMIT:
        return noise_of_commit(node.text, merge=CommitData.of(node).merge) is not None
    return bool(node.checkout and node.path) and noise_of_path(node.path or "", _Files(root)) not in (None, "example")


class _Files:
    """The project's files, as something that a path can be `in`."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def __contains__(self, path: object) -> bool:
        return checkout_files.exists(self._root, str(path))


def chosen(request: Request, passages: Sequence[Passage]) -> list[Passage]:
    """Return the relevant passages that say something new, up to the number that the request may have."""
    thresholds, weights = request.thresholds, request.ranking.all_weights
    best = max([request.best_commit, *(each.rank for each in passages)])
    # Beside a commit that matches best, a chat's short messages must come as near as any passage.
    commits = [request.best_commit, *(each.rank for each in passages if each.hit.stored.node.kind == Kind.COMMIT)]
    takes_chat = max(commits) < best
    taken: list[Passage] = []
    given = documents = 0
    for each in passages if request.unasked else _closing_first(request, passages):
        if each.is_note and thresholds.takes_notes and (takes_chat or not each.hit.stored.node.thread):
            taken += [] if relevance.is_weak(each.rank, best) else [each]
            continue
        is_document = each.hit.stored.node.origin == "document"
        has_room = given < thresholds.passages and (documents < thresholds.from_documents or not is_document)
        # The best document is judged without its handicap, so that talk cannot silence what is written down.
        rank = each.rank / tuning.DOCUMENT if is_document and not documents else each.rank
        relevant = relevance.is_relevant_passage(each.hit, rank, best, thresholds, at_work=each.at_work)
        if relevant and has_room and request.said.is_new(each.text):
            if each.hit.passage or len(each.text) > tuning.FULL_PASSAGE_CHARS:
                text = tidy(each.text).strip()
                ties = each.rank >= tuning.AS_GOOD * best and count_tokens(text) <= tuning.SHORT_MESSAGE_TOKENS
                whole = given < tuning.SHOWN_WHOLE + ties
                each = each._replace(
                    text=text if whole else excerpt(text, weights, tuning.TRIMMED_TOKENS, count_tokens)
                )
            given, documents = given + 1, documents + is_document
            taken.append(each)
    return taken if request.unasked else _made_whole(taken)


def _closing_first(request: Request, ranked: Sequence[Passage]) -> list[Passage]:
    """Put before each of the best turns the statement that later closed its episode.

    The statement must match nearly as well, unless it plainly is what came of the very best turn.
    """
    closings: dict[str, Passage] = {}
    for led in (each for each in ranked[: tuning.CLOSED_TURNS] if each.hit.stored.node.thread and not each.is_note):
        turn, step = led.hit.stored, led.hit.stored.step or 0
        for episode in closing_statements.episodes_of(request.graph, [turn]):
            closing = next(iter(episode.closing()), turn)
            if (closing.step or 0) <= step or not episode.leads_to(turn, closing):
                continue
            own = next((each.hit for each in ranked if each.hit.stored.id == closing.id), None)
            between = (each for each in episode.events if step < (each.step or 0) < (closing.step or 0))
            is_outcome = episode.is_mostly_talk() or not any(map(is_request, between))
            if (own and own.score >= tuning.NEAR_THE_BEST * led.hit.score) or (led is ranked[0] and is_outcome):
                hit = led.hit._replace(stored=closing, passage=own.passage if own else _concluding(closing))
                closings.setdefault(closing.id, Passage(hit, hit.text, led.rank + 1e-5, led.at_work, False, True))
    return sorted([*closings.values(), *ranked], key=lambda each: -each.rank)


def _concluding(statement: Stored) -> int:
    """Return the number of a statement's first passage that concludes, or else of its first."""
    texts = passages_of(statement.node)
    return next((at for at, text in enumerate(texts, 1) if concludes(text)), 1) if len(texts) > 1 else 0


def _made_whole(taken: list[Passage]) -> list[Passage]:
    """Put the whole message in place of the passages of the best turn and of each commit, unless it is too long."""
    bests = {each.hit.stored.id: each for each in reversed(taken)}
    best_commit = next((each for each in taken if each.hit.stored.node.kind == Kind.COMMIT), None)
    whole: dict[str, Passage] = {}
    for key, best in bests.items():
        node, most = best.hit.stored.node, tuning.WHOLE_TOKENS if best is best_commit else tuning.SHORT_MESSAGE_TOKENS
        if node.kind == Kind.COMMIT or (best is taken[0] and best.hit.passage and node.thread):
            text = commit_message(node.text, 2 * most, count_tokens) if node.kind == Kind.COMMIT else tidy(node.text)
            if count_tokens(text) <= most:
                whole[key] = best._replace(hit=best.hit._replace(passage=0), text=text)
    kept = (each for each in taken if each.hit.stored.id not in whole or each is bests[each.hit.stored.id])
    return [whole.get(each.hit.stored.id, each) for each in kept]


def by_node(passages: Iterable[Passage]) -> list[tuple[Hit, str | None]]:
    """Return each node's best hit, ranked as its passage is, with the text to show where that is not all of it."""
    groups: dict[str, list[Passage]] = defaultdict(list)
    for each in passages:
        groups[each.hit.stored.id].append(each)
    return [(best.hit._replace(score=round(best.rank, 6)), _joined([best, *rest])) for best, *rest in groups.values()]


def _joined(passages: list[Passage]) -> str | None:
    """Join a node's passages in order, with an ellipsis for each gap. Return None if they are its whole text."""
    node = passages[0].hit.stored.node
    if passages[0].text == node.text and not (node.kind == Kind.COMMIT and "\n" in node.text):
        return None
    text, previous = "", 0
    for each in sorted(passages, key=lambda one: one.hit.passage):
        gap = f"{ELLIPSIS} " if each.hit.passage > previous + 1 else ""
        text, previous = f"{text}\n{gap}{each.text.strip()}", each.hit.passage
    return _ELLIPSES.sub(
        r"\1" + ELLIPSIS, text + (f" {ELLIPSIS}" if 0 < previous < len(passages_of(node)) else "")
    ).strip()


def _retraction_first(ranked: list[Passage]) -> list[Passage]:
    """Put first the passage, if any, in which the best passage's thread later takes it back."""
    later = next((each for each in ranked if relevance.overturns(each.hit, ranked[0].hit, each.text)), None)
    if later is None:
        return ranked
    return [later._replace(rank=ranked[0].rank + 1e-5), *(each for each in ranked if each is not later)]


def _without_old_todo_lists(hits: list[Hit]) -> list[Hit]:
    """Keep only the last state of each to-do list, which an agent writes out again whenever it ticks a step."""
    latest: dict[object, int] = {}

    def subject(stored: Stored) -> object:
        is_list = stored.node.kind == Kind.PLAN and EventData.of(stored.node).form != "plan"
        return (stored.node.thread, *(line[3:] for line in stored.node.text.splitlines())) if is_list else stored.id

    for hit in hits:
        latest[subject(hit.stored)] = max(hit.stored.seq, latest.get(subject(hit.stored), 0))
    return [hit for hit in hits if hit.stored.seq in latest.values()]
