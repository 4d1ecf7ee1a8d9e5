"""The pruned, vectorised ranking against the same formula written plainly."""

import math
import random
from collections import Counter

import pytest

from lorepath.api.group import workspace_of
from lorepath.search.ranker import Ranking
from lorepath.search.tuning import BACKGROUND, Tuning
from tests.surroundings import write_lines

TUNING = Tuning(phrase=0)
WORDS = [f"w{number}" for number in range(60)]


def idf(total, having):
    return math.log(1 + (total - having + 0.5) / (having + 0.5))


def bm25(count, length, mean, b):
    return count * (TUNING.k1 + 1) / (count + TUNING.k1 * (1 - b + b * length / mean))


def plain_scores(threads, query):
    """`threads` holds lists of (ref, words, asks). Every word of the query occurs somewhere."""
    turns = [words for thread in threads for _, words, _ in thread]
    wholes = [[word for _, words, _ in thread for word in words] for thread in threads]
    mean, mean_whole = (sum(map(len, texts)) / len(texts) for texts in (turns, wholes))
    weight = {word: idf(len(turns) + BACKGROUND, sum(word in each for each in turns)) for word in query}
    rarity = {word: idf(len(wholes), sum(word in each for each in wholes)) for word in query}
    ordered = sorted(weight.values(), reverse=True)
    ideal = sum(ordered[:4]) + 0.3 * sum(ordered[4:])
    scores = {}
    for thread, whole in zip(threads, wholes, strict=True):
        group = sum(rarity[w] * bm25(whole.count(w), len(whole), mean_whole, 0.75) for w in query)
        group *= sum(ordered) / ideal / sum(rarity.values())
        own = Counter()
        for at, (_, words, _) in enumerate(thread):
            own[at] = sum(weight[w] * bm25(words.count(w), len(words), mean, TUNING.turn_b) for w in query) / ideal
        for at, (ref, _, _) in enumerate(thread):
            from_previous = TUNING.to_answer if at and thread[at - 1][2] else TUNING.to_next
            base = own[at] + from_previous * own[at - 1] + TUNING.two_forward * own[at - 2]
            base += TUNING.to_previous * own[at + 1] + TUNING.two_back * own[at + 2]
            windows = (thread[max(0, at - 4) : at + 4], thread[max(0, at - 1) : at + 1])
            nearby, together = (
                min(1, sum(weight[w] for w in query if any(w in words for _, words, _ in window)) / ideal)
                for window in windows
            )
            total = (base + TUNING.nearby * nearby) * (1 + TUNING.together * together) + TUNING.group * group
            if base:
                scores[ref] = total / ((1 + TUNING.nearby) * (1 + TUNING.together) + TUNING.group)
    return scores


@pytest.mark.parametrize("seed", range(3))
def test_the_best_hits_are_those_of_scoring_every_turn_plainly(memory, seed):
    dice = random.Random(seed)

    def words(most):
        return dice.choices(WORDS, [1 / (rank + 1) for rank in range(len(WORDS))], k=dice.randint(1, most))

    threads = [[(f"{t}.{n}", words(9), dice.random() < 0.3) for n in range(dice.randint(1, 40))] for t in range(50)]
    messages = [
        {"thread": ref.split(".")[0], "id": ref, "role": "assistant", "content": " ".join(said) + "?" * asks}
        for thread in threads
        for ref, said, asks in thread
    ]
    # Threads are interleaved, as when several agents write at once.
    messages.sort(key=lambda each: int(each["id"].split(".")[1]))
    memory.ingest(write_lines("chat.jsonl", messages))
    for _ in range(15):
        query = list(dict.fromkeys(words(7)))
        expected, k = plain_scores(threads, query), dice.choice([1, 3, 10, 2000])
        with workspace_of(memory).read() as graph:
            hits = Ranking(graph, " ".join(query), tuning=TUNING).top(k)
        assert [hit.score for hit in hits] == pytest.approx(sorted(expected.values(), reverse=True)[:k], abs=1e-4)
        assert [hit.score for hit in hits] == pytest.approx([expected[hit.stored.node.ref] for hit in hits], abs=1e-4)
