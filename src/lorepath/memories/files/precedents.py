"""The evidence from history: the files that similar work changed, and the files that have changed much of late."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lorepath.core.model.data import CallData, CommitData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.noise import noise_of_commit
from lorepath.core.model.scopes import project_of
from lorepath.memories.files.checkout import Checkout
from lorepath.search import tuning
from lorepath.search.corpus import Mask
from lorepath.search.ranker import Hit, Ranking
from lorepath.store import file_history, threads
from lorepath.store.index import TIER_CODES


class Vote(NamedTuple):
    """The weight that past work gives a file, and the work that gives it."""

    weight: float
    by: Stored


def is_work(commit: Stored) -> bool:
    return noise_of_commit(commit.node.text, merge=CommitData.of(commit).merge) is None


def precedents(checkout: Checkout, ranking: Ranking) -> dict[str, list[Vote]]:
    """Return the similar commits and turns that changed each file. Work on many files counts less for each."""
    votes = defaultdict(list)
    for hit, paths, share in (*_similar_commits(checkout, ranking), *_similar_turns(checkout, ranking)):
        for path in paths:
            votes[path].append(Vote(share * hit.score**2 / math.sqrt(len(paths)), hit.stored))
    return votes


def passages(checkout: Checkout, ranking: Ranking) -> dict[str, Vote]:
    """Return each page's best match. A page's words are in the search index, where they can be forgotten."""
    corrections = ranking.corpus.tier == TIER_CODES["T1"]
    written = ~(ranking.of_kind(Kind.COMMIT) | ranking.of_memory("conversation") | corrections)
    hits = [hit for hit in _project_hits(checkout, ranking, tuning.SIMILAR_PASSAGES, written) if hit.stored.node.source]
    present = checkout.present_names(hit.stored.node.path or "" for hit in hits)
    return {path: Vote(hit.score, hit.stored) for hit in reversed(hits) if (path := hit.stored.node.path) in present}


def activity(checkout: Checkout) -> dict[str, float]:
    """Return how much each file has changed of late, up to 1. Time is counted in commits, not in days."""
    latest = file_history.latest_commits(checkout.graph, checkout.projects, tuning.RECENT_COMMITS)
    sums: dict[str, float] = defaultdict(float)
    for age, paths in enumerate(checkout.changed_by(list(filter(is_work, latest)))):
        for path in paths:
            sums[path] += math.exp(-age / tuning.ACTIVITY_FADES_OVER) / math.sqrt(len(paths))
    most = max(sums.values(), default=1)
    return {path: each / most for path, each in sums.items()}


def _similar_commits(checkout: Checkout, ranking: Ranking) -> Iterator[tuple[Hit, Sequence[str], float]]:
    hits = [
        hit
        for hit in _project_hits(checkout, ranking, tuning.SIMILAR_COMMITS, ranking.of_kind(Kind.COMMIT))
        if is_work(hit.stored)
    ]
    for hit, paths in zip(hits, checkout.changed_by([hit.stored for hit in hits]), strict=True):
        yield hit, paths, 1.0


def _similar_turns(checkout: Checkout, ranking: Ranking) -> Iterator[tuple[Hit, Sequence[str], float]]:
    """Yield the best turn of each similar thread, with the files that were edited around that turn."""
    if Kind.EDIT not in checkout.graph.tallies():
        return
    hits = _project_hits(checkout, ranking, tuning.SIMILAR_TURNS, ranking.of_kind(Kind.TURN))
    best = {hit.stored.node.thread: hit for hit in reversed(hits) if (hit.stored.step or 0) >= 0}
    for thread, hit in best.items():
        step, reach = hit.stored.step or 0, tuning.STEPS_AROUND_TURN
        edits = threads.live_events(
            checkout.graph, thread or "", [Kind.EDIT], first=max(step - reach, 0), last=step + reach
        )
        names = checkout.present_names(path for each in edits for path in CallData.of(each).paths)
        yield hit, list(dict.fromkeys(names.values())), tuning.TURN_VOTE


def _project_hits(checkout: Checkout, ranking: Ranking, count: int, among: Mask) -> list[Hit]:
    """Return the best hits in this project, since another project's paths mean nothing here."""
    hits = ranking.top(count, among=among)
    return [hit for hit in hits if project_of(hit.stored.scope) in checkout.projects]
