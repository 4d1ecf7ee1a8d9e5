"""The evidence that two texts are about the same thing, counted in the rare words that they share."""

import math

import numpy as np

from lorepath.core.model.kinds import Kind
from lorepath.core.text import conclusion_wording as wording
from lorepath.core.text import prompts, prose
from lorepath.core.text.analysis import query_terms, terms
from lorepath.memories.conversation import later_words
from lorepath.search import tuning
from lorepath.search.ranker import Ranking
from lorepath.store.graph import Graph

_READ_CHARS = 6000


class Subject:
    """The telling words of a text, each weighted by how few threads, commits and documents have it."""

    def __init__(self, graph: Graph, ranking: Ranking, text: str) -> None:
        self.ranking, corpus = ranking, ranking.corpus
        asked = _stressed(text)
        words = sum(asked.values())
        beyond = max(0, words - tuning.LONG_PROMPT)
        by_chance = tuning.EVIDENCE_PER_ROOT * math.sqrt(words) + tuning.EVIDENCE_PER_WORD * beyond
        self.needed = max(tuning.EVIDENCE + by_chance, tuning.LEAST_EVIDENCE)
        episodes = corpus.group_count + int(np.count_nonzero(ranking.of_kind(Kind.COMMIT))) + tuning.BACKGROUND
        trust = 1 - tuning.DOUBT_WHEN_YOUNG * tuning.BACKGROUND / episodes
        names = {term for name in later_words.IDENTIFIER.findall(text) for term in terms(name)[-1:]}
        # What was derived from a turn or a commit repeats its words.
        said = ranking.of_kind(Kind.TURN, Kind.TOOL_CALL) | ranking.of_memory("knowledge")
        self.weights: dict[str, float] = {}
        for term, (places, _) in corpus.postings(graph, list(asked), said & corpus.visible).items():
            groups = corpus.group[places]
            having = len(np.unique(groups[groups > 0])) + len(np.unique(corpus.column("seq", places[groups == 0])))
            rarity = max(0, 1 - math.log(having) / math.log(episodes))
            self.weights[term] = tuning.IDENTIFIER_WEIGHT * rarity if term in names else asked[term] * trust * rarity**2

    @property
    def is_rare(self) -> bool:
        """Whether its words add up to half of one that only one episode has."""
        return 2 * sum(self.weights.values()) >= tuning.EVIDENCE

    def evidence_in(self, *texts: str) -> float:
        shared = self.weights.keys() & {term for text in texts for term in terms(text[:_READ_CHARS])}
        # Identifiers come in families, so that a second one says no more than a word does.
        best, *rest = sorted((*(self.weights[term] for term in shared), 0.0), reverse=True)
        return best + math.fsum(min(each, 1) for each in rest)


def _stressed(text: str) -> dict[str, float]:
    """Return a text's telling words. Those of a closing "please see to it" count for little."""
    sentences = prose.sentences(text, casual=True)
    stress: dict[str, float] = {}
    for place, sentence in enumerate(sentences):
        for term in prompts.subject_terms(sentence):
            stress.setdefault(term, tuning.ORDER_WEIGHT if place and wording.orders(sentence) else 1)
    return {term: weight * stress[term] for term, weight in query_terms(text).items() if term in stress}
