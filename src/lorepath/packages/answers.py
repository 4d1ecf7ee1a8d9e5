"""The passages that answer a request: the best few, each said once, gathered under the nodes that they cite."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lorepath.conversation.condensing import tidy
from lorepath.model.data import CommitData, EventData
from lorepath.model.kinds import TRAFFIC, Kind, kinds_with
from lorepath.model.nodes import Stored
from lorepath.model.noise import noise_of_commit, noise_of_path
from lorepath.packages.request import Request
from lorepath.search.ranking import Hit
from lorepath.search.tuning import WEAK, WEAK_SHARE
from lorepath.store.searchable import passages_of
from lorepath.text import wording
from lorepath.text.excerpts import ELLIPSIS, excerpt
from lorepath.text.prompts import asks_how_to
from lorepath.text.tokens import count_tokens

# How many written passages are read for each that was said.
_WRITTEN_SHARE = 5 / 12
# What a passage's score is multiplied by. The first five were fitted on the replay's questions, and rounded. Those
# were all asked of sessions, and would put documents lower still; reading packages for tasks settled that one.
_EXPLAINS, _NARRATION, _ALL_CODE, _DEPTH_POWER, _LENGTH_POWER = 1.3, 0.8, 0.55, -0.25, 0.25
_DOCUMENT = 0.6
# For a passage that only stands beside a match, and gives no reason.
_ONLY_NEARBY = 0.5
# A retraction is about the best passage if it has this share of its score.
_OVERTURNS = 0.35
_FULL_LENGTH = 400
# In terms. Shorter narration only announces a step: "Let me check the parser."
_ANNOUNCEMENT = 25
_HEADING_TOKENS = 27
# After the best few, a passage is cut down to the sentences around its match, so that more of them fit.
_SHOWN_WHOLE, _TRIMMED_TOKENS = 2, 75
_ELLIPSES = re.compile(rf"(?:(?<=\s){ELLIPSIS}| {ELLIPSIS}(?=\n))(\n?) ?{ELLIPSIS}")


class Passage(NamedTuple):
    """A match with its text, and its worth to a reader."""

    hit: Hit
    text: str
    rank: float
    at_work: bool
    """From a commit, or from a session in which tools were called."""
    cheap: bool
    """A note that someone asked to keep, or a short message outside any work, which seldom repeats its question."""

    @property
    def coverage(self) -> float:
        """The share of the request that it has, with the passage before it, by words or by meaning."""
        return max(self.hit.parts.get("together", 0), self.hit.parts.get("meaning", 0))


def read_passages(request: Request, root: Path) -> list[Passage]:
    """The best of conversation and knowledge, the worthiest first. `root` is the project's checkout."""
    ranking, bar, how_to = request.ranking, request.bar, asks_how_to(request.text)
    corpus, least = ranking.corpus, request.recipe.max_items * 3 // 2
    announcing = corpus.narration & (corpus.length < _ANNOUNCEMENT)
    prose = ranking.of_memory("conversation") & ~ranking.of_kind(*kinds_with(TRAFFIC)) & ~announcing
    sources = (
        (max(bar.read, least), prose & (corpus.passage <= bar.deepest)),
        (max(round(bar.read * _WRITTEN_SHARE), least), ranking.of_memory("knowledge")),
    )
    if bar.coverage and all(
        ranking.best_coverage(k, among=among, at_least=WEAK) < bar.coverage for k, among in sources
    ):
        return []
    hits, written = (ranking.passages(k, among=among, at_least=WEAK) for k, among in sources)
    hits = [each for each in hits if each.stored.node.kind != Kind.LESSON]  # Those are given only while they hold.
    found = []
    latest = _latest_lists(hits)
    request.said.count += len(hits) - len(latest)
    for hit in (*latest, *(each for each in written if not _is_noise(each.stored, root))):
        node, text = hit.stored.node, hit.text
        at_work = bool(corpus.at_work[hit.place]) or node.kind == Kind.COMMIT
        cheap = node.origin != "document" and not at_work and (node.memory == "knowledge" or not hit.passage)
        worth = 1.0 if cheap else _worth(hit, text, narration=bool(corpus.narration[hit.place]), how_to=how_to)
        found.append(Passage(hit, text, hit.score * worth, at_work, cheap))
    return _with_last_word(sorted(found, key=lambda each: (-each.rank, each.hit.stored.recency)))


def _is_noise(stored: Stored, root: Path) -> bool:
    """Whether it is a merge, a version bump, a changelog, a translation or the like. `search` still finds those."""
    node = stored.node
    if node.kind == Kind.COMMIT:
        return noise_of_commit(node.text, merge=CommitData.of(node).merge) is not None
    return bool(node.checkout and node.path) and noise_of_path(node.path or "", _Files(root)) not in (None, "example")


class _Files:
    """The project's files, as something that a path can be `in`."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def __contains__(self, path: object) -> bool:
        return (self._root / str(path)).exists()


def chosen(request: Request, passages: Sequence[Passage]) -> list[Passage]:
    """Those that clear the bar, say something new and might fit."""
    bar, weights, max_tokens = request.bar, request.ranking.weights, request.recipe.max_tokens
    best = min(max((each.rank for each in passages), default=0), 1.5)
    taken: list[Passage] = []
    left, documents_left = bar.passages, bar.from_documents
    for each in passages:
        node = each.hit.stored.node
        if each.cheap and bar.takes_talk:
            taken += [each] if each.rank >= max(WEAK, WEAK_SHARE * best) else []
            continue
        # The best document is measured without its handicap, so that talk cannot silence what is written down.
        leeway = _DOCUMENT if node.origin == "document" and documents_left == bar.from_documents else 1
        good = each.hit.score >= max(bar.passage, bar.at_work * each.at_work)
        good = good and each.rank >= bar.share_of_best * best * leeway
        has_room = left > 0 and max_tokens > 0 and (documents_left > 0 or node.origin != "document")
        if good and has_room and request.said.is_new(each.text):
            if each.hit.passage or len(each.text) > _FULL_LENGTH:
                whole, text = bar.passages - left < _SHOWN_WHOLE, tidy(each.text).strip()
                each = each._replace(text=text if whole else excerpt(text, weights, _TRIMMED_TOKENS, count_tokens))
            cited = any(other.hit.stored.id == node.id for other in taken)
            max_tokens -= count_tokens(each.text) + (0 if cited else _HEADING_TOKENS)
            left, documents_left = left - 1, documents_left - (node.origin == "document")
            taken.append(each)
    return taken


def by_node(passages: Iterable[Passage]) -> list[tuple[Hit, str | None]]:
    """Each node's best hit, ranked as its passage is, with the text to show where that is not all of it."""
    groups: dict[str, list[Passage]] = defaultdict(list)
    for each in passages:
        groups[each.hit.stored.id].append(each)
    return [(best.hit._replace(score=round(best.rank, 6)), _joined([best, *rest])) for best, *rest in groups.values()]


def _joined(passages: list[Passage]) -> str | None:
    """In their own order, with an ellipsis for whatever is left out."""
    node = passages[0].hit.stored.node
    if passages[0].text == node.text:
        return None
    text, previous = "", 0
    for each in sorted(passages, key=lambda one: one.hit.passage):
        gap = f"{ELLIPSIS} " if each.hit.passage > previous + 1 else ""
        text, previous = f"{text}\n{gap}{each.text.strip()}", each.hit.passage
    return _ELLIPSES.sub(
        r"\1" + ELLIPSIS, text + (f" {ELLIPSIS}" if 0 < previous < len(passages_of(node)) else "")
    ).strip()


def _worth(hit: Hit, text: str, *, narration: bool, how_to: bool) -> float:
    """A reason is worth most or, to a how-to question, a command. A message states its point before it elaborates."""
    node = hit.stored.node
    if how_to:
        worth = _EXPLAINS if "```" in text else 1.0
    else:
        worth = (_EXPLAINS if wording.explains(text) else 1) * _ALL_CODE ** wording.code_share(text)
    if hit.passage and worth <= 1 and not hit.matches_itself:
        worth *= _ONLY_NEARBY
    worth *= max(hit.passage, 1) ** _DEPTH_POWER * (_NARRATION if narration else 1)
    if node.origin == "document":
        return float(worth if how_to else worth * _DOCUMENT)
    return float(worth * min(len(text) / _FULL_LENGTH, 1) ** _LENGTH_POWER)


def _with_last_word(ranked: list[Passage]) -> list[Passage]:
    """Where the best passage's thread later takes something back or undoes it, that comes first."""
    if not ranked or (best := ranked[0].hit).stored.step is None:
        return ranked
    later = [
        each
        for each in ranked
        if each.hit.stored.node.thread == best.stored.node.thread and (each.hit.stored.step or 0) > best.stored.step
        if each.hit.score >= _OVERTURNS * best.score and each.hit.matches_itself and wording.retracts(each.text)
    ]
    if not later:
        return ranked
    first = later[0]._replace(rank=ranked[0].rank + 1e-5)
    return [first, *(each for each in ranked if each is not later[0])]


def _latest_lists(hits: list[Hit]) -> list[Hit]:
    """An agent writes its to-do list out again each time that it ticks a step. Only the last is kept."""
    latest: dict[object, int] = {}

    def subject(stored: Stored) -> object:
        is_list = stored.node.kind == Kind.PLAN and EventData.of(stored.node).form != "plan"
        return (stored.node.thread, *(line[3:] for line in stored.node.text.splitlines())) if is_list else stored.id

    for hit in hits:
        latest[subject(hit.stored)] = max(hit.stored.seq, latest.get(subject(hit.stored), 0))
    return [hit for hit in hits if hit.stored.seq in latest.values()]
