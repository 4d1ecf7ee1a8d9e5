"""The judgement of which hits are relevant enough to give, for packages, the prompt hook, `why` and `decide`.

A hit is *weak* below `WEAK` and is never given. It is *relevant* from `RELEVANT`, and *doubtful* in between.
What was said *in passing*, such as a one-off correction or a found decision, must match far better than a record.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lorepath.core.model.found_decisions import is_found, is_offered
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import RULE, Kind, has_trait
from lorepath.core.model.nodes import Node
from lorepath.core.text import passage_traits
from lorepath.core.text.prompts import subject_terms
from lorepath.search import tuning
from lorepath.search.corpus import Mask
from lorepath.search.final_order import Hit, ranked
from lorepath.search.ranker import Ranking
from lorepath.search.tuning import RELEVANT, WEAK, Thresholds
from lorepath.store.index import TIER_CODES

# This many more hits are read at first, since found decisions may come between the records.
_FOUND_RESERVE = 20
_RULE_CHARS, _SUBJECT_CHARS = 2000, 200


def passage_weight(hit: Hit, text: str, *, narration: bool, how_to: bool) -> float:
    """Return the factor for a passage's score. A reason is worth most or, to a how-to question, a command."""
    if how_to:
        weight = tuning.EXPLAINS if "```" in text else 1.0
    else:
        weight = (
            tuning.EXPLAINS if passage_traits.explains(text) else 1
        ) * tuning.ALL_CODE ** passage_traits.code_share(text)
    if hit.passage and weight <= 1 and not hit.matches_itself:
        weight *= tuning.ONLY_NEARBY
    weight *= max(hit.passage, 1) ** tuning.DEPTH_POWER * (tuning.NARRATION if narration else 1)
    if hit.stored.node.origin == "document":
        return float(weight if how_to else weight * tuning.DOCUMENT)
    return float(weight * min(len(text) / tuning.FULL_PASSAGE_CHARS, 1) ** tuning.LENGTH_POWER)


def is_relevant_passage(hit: Hit, rank: float, best: float, thresholds: Thresholds, *, at_work: bool) -> bool:
    """Tell whether a passage scores enough, and whether its weighted `rank` comes near the `best` passage's."""
    least = max(thresholds.passage, thresholds.passage_at_work * at_work)
    return hit.score >= least and rank >= thresholds.share_of_best * min(best, tuning.BEST_COUNTS_UP_TO)


def is_weak(score: float, best: float) -> bool:
    """Tell whether a score is too low to give, by itself or beside the best match."""
    return score < max(WEAK, tuning.WEAK_SHARE * min(best, tuning.BEST_COUNTS_UP_TO))


def any_answers(hits: Iterable[Hit]) -> bool:
    """Tell whether one of the passages answers the request in the request's own words."""
    return any(hit.coverage >= tuning.ANSWER_COVERAGE for hit in hits)


def overturns(later: Hit, best: Hit, text: str) -> bool:
    """Tell whether `later`, which has this text, takes back what the `best` passage said earlier in its thread."""
    step = best.stored.step
    if step is None or later.stored.node.thread != best.stored.node.thread or (later.stored.step or 0) <= step:
        return False
    return (
        later.score >= tuning.RETRACTION_SHARE * best.score and later.matches_itself and passage_traits.retracts(text)
    )


def likeness_to_task(hit: Hit, asked: set[str], thresholds: Thresholds) -> float:
    """Return how like a task a commit or prompt is, or 0 if it is no precedent.

    A precedent has most of the task's words, or else the task has most of the words of its first line.
    """
    own = hit.parts.get("words", 0) + hit.parts.get("meaning", 0)
    if hit.passage > tuning.PRECEDENT_DEPTH or own < tuning.SUBJECT_DISCOUNT * thresholds.precedent:
        return 0
    subject = set(subject_terms(hit.stored.node.text[:_SUBJECT_CHARS].partition("\n")[0]))
    shared = len(subject & asked)
    named = shared >= max(tuning.SUBJECT_TERMS, tuning.SUBJECT_SHARE * len(subject))
    return own * hit.score * (1 + shared / (len(subject) or 1)) if named or own >= thresholds.precedent else 0


def relevant_observations(
    ranking: Ranking, asked: set[str], thresholds: Thresholds, sounds_lasting: Callable[[str], bool]
) -> Iterator[Hit]:
    """Yield the observations that apply to a request. `sounds_lasting` tells whether a correction is like a rule.

    A rule covers only a part of a task, so it needs a lower score if the request has enough of the rule's own words.
    """
    given, persona = 0, ranking.of_memory("persona")
    has_few = np.count_nonzero(persona & ranking.corpus.visible) <= tuning.FEW_RULES
    weakest, one_off = (WEAK, RELEVANT) if has_few else (tuning.AMONG_MANY_RULES, tuning.IN_PASSING)
    for hit in ranking.top(tuning.RECORDS_READ, among=persona, at_least=weakest):
        node = hit.stored.node
        own = set(subject_terms(node.text[:_RULE_CHARS]))
        if len(own & asked) < max(1, len(own) * tuning.RULE_WORDS_SHARE):
            least = tuning.IN_PASSING if node.kind == Kind.CORRECTION else thresholds.rule
        elif node.kind == Kind.CORRECTION:
            least = tuning.LASTING_CORRECTION if sounds_lasting(node.text) else one_off
        else:
            least = WEAK if given < thresholds.doubtful and has_trait(node.kind, RULE) else RELEVANT
        if hit.score >= least:
            given += 1
            yield hit


def relevant_reasoning(ranking: Ranking, asked: set[str], thresholds: Thresholds) -> Iterator[Hit]:
    """Yield the records and their parts that apply to a request, and then at most one decision made in passing."""
    hits = _top_records(ranking, tuning.RECORDS_READ, ranking.of_memory("reasoning"), WEAK)
    sizes = np.bincount(ranking.corpus.group, ranking.corpus.length) if hits else np.zeros(0)
    written = [
        each
        for each in hits
        if not _is_in_passing(each.stored.node)
        and (_is_beyond_chance(each, ranking, sizes) or _title_is_asked(each.stored.node, asked))
    ]
    # A decision stands for its record, unless one part of it has much of the request.
    whole = {each.stored.id for each in written}
    written = [each for each in written if each.stored.node.within not in whole or each.coverage >= tuning.PART_BESIDE]
    best = min(max((each.score for each in written), default=0), 1)
    doubtful = 0 if not written or is_weak(best, ranking.best_score()) else thresholds.doubtful
    for place, hit in enumerate(each for each in written if each.score >= tuning.RECORD_SHARE_OF_BEST * best):
        if hit.score >= RELEVANT or place < doubtful or _title_is_asked(hit.stored.node, asked):
            yield hit
    decisions = (each for each in hits if each.stored.node.kind == Kind.DECISION and each.score >= tuning.IN_PASSING)
    # However well it matches, it gets room only after a relevant record.
    ceiling = 0.99 * best if best >= RELEVANT else math.inf
    if in_passing := next((each for each in decisions if _is_in_passing(each.stored.node)), None):
        yield in_passing._replace(score=min(in_passing.score, ceiling))


def decisions_for_why(ranking: Ranking, k: int, at_least: float) -> list[Hit]:
    """Return the best decisions. A record that convinces, or matches about as well, comes before any found one."""
    hits = _top_records(ranking, k, ranking.of_kind(Kind.DECISION), at_least)
    hits = [hit for hit in hits if hit.score >= tuning.WHY_FOUND or not is_found(hit.stored.node)]
    near = tuning.NEAR_THE_BEST * hits[0].score if hits else 0
    records = [hit for hit in hits if not is_found(hit.stored.node)]
    least = max(tuning.NEAR_THE_BEST * records[0].score, min(near, tuning.WHY_CONVINCING)) if records else 0
    found = [hit for hit in hits if is_found(hit.stored.node) and hit.score >= near]
    return [*(hit for hit in records if hit.score >= least), *found][:k]


def records_first(hits: list[Hit]) -> list[Hit]:
    """Return the hits with each found decision put below the recorded ones that come near it."""
    decisions = [hit for hit in hits if hit.stored.node.kind == Kind.DECISION]
    records = [hit.score for hit in decisions if not is_found(hit.stored.node)]
    lowered = {
        hit.stored.id: min([hit.score, *(each - 1e-5 for each in records if each >= tuning.NEAR_THE_BEST * hit.score)])
        for hit in decisions
        if is_found(hit.stored.node)
    }
    return ranked([hit._replace(score=lowered.get(hit.stored.id, hit.score)) for hit in hits]) if lowered else hits


def relevant_places(ranking: Ranking) -> Mask:
    """Mark the passages that are relevant to the query. A correction needs only `LASTING_CORRECTION`."""
    places, scores, _ = ranking.scorer.at(ranking.scorer.able_to_reach(tuning.LASTING_CORRECTION, None))
    corrections = ranking.corpus.tier[places] == TIER_CODES["T1"]
    relevant = np.zeros(ranking.corpus.size, bool)
    relevant[places[scores >= np.where(corrections, tuning.LASTING_CORRECTION, RELEVANT)]] = True
    return relevant


def observations_for_decide(found: Sequence[Item], lasting: Collection[str]) -> list[Item]:
    """Return the observations that come near the best, with only the closest few of the one-off corrections."""
    in_passing = [each for each in found if each.kind == Kind.CORRECTION and each.id not in lasting]
    close = [each for each in in_passing if (each.score or 0) >= tuning.DECIDE_IN_PASSING and "?" not in each.text]
    kept = [each for each in found if each not in in_passing or each in close[: tuning.DECIDE_MOST_IN_PASSING]]
    least = tuning.NEAR_THE_BEST * min(max((each.score or 0 for each in kept), default=0), 1)
    return [each for each in kept if (each.score or 0) >= least]


def _top_records(ranking: Ranking, k: int, among: Mask, at_least: float) -> list[Hit]:
    """Return the best hits, reading on until `k` of them are not found decisions. Dismissed ones are left out."""
    asked = k + _FOUND_RESERVE
    while True:
        hits = ranking.top(asked, among=among, at_least=at_least)
        records = [place for place, hit in enumerate(hits) if not is_found(hit.stored.node)]
        if len(records) >= k or len(hits) < asked:
            end = records[k] if len(records) > k else None
            return [hit for hit in hits[:end] if is_offered(hit.stored.node)]
        asked *= 4


def _is_beyond_chance(hit: Hit, ranking: Ranking, sizes: NDArray[Any]) -> bool:
    """Tell whether one place in a record has more of the request than a record of that size has by chance."""
    group = ranking.corpus.group[hit.place]
    doublings = math.log2(max(sizes[group] / tuning.SHORT_RECORD_TERMS, 1)) if group else 0
    return hit.coverage >= min(tuning.COVERAGE_PER_DOUBLING * doublings, tuning.ANSWER_COVERAGE)


def _title_is_asked(node: Node, asked: set[str]) -> bool:
    """Tell whether a request has much of an accepted decision's title, as a long one may without scoring well."""
    title = set(subject_terms(node.title or "")) if node.kind == Kind.DECISION and node.status == "accepted" else set()
    return len(title & asked) >= max(tuning.TITLE_TERMS, len(title) * tuning.TITLE_SHARE)


def _is_in_passing(node: Node) -> bool:
    """Tell whether the node was drawn from a transcript or a commit, and no one has made it a record."""
    return is_found(node) or (bool(node.source) and node.origin != "document" and not node.reviewed)
