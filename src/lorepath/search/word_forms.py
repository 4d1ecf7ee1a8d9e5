"""The other forms of a query's word, in the languages that the user has named.

A script such as Latin does not tell the language, so the index keeps those words' endings. Their forms are gathered
when a query asks, which leaves one index that serves every language and every user of a store.
"""

from collections.abc import Sequence

import numpy as np

from lorepath.search.corpus import Corpus, Postings
from lorepath.search.tuning import OTHER_FORM
from lorepath.store import index
from lorepath.store.graph import Graph
from lorepath.text.analysis import stem_in

# A shorter stem is shared by words that have nothing else in common.
_SHORTEST_STEM = 3


def postings_with_forms(graph: Graph, corpus: Corpus, terms: Sequence[str]) -> dict[str, Postings]:
    """Return what `Corpus.postings` does, with each term's other forms counted as that term."""
    if not graph.view.languages:
        return corpus.postings(graph, terms)
    found = {}
    for term in terms:
        postings = corpus.postings(graph, [term, *_other_forms(graph, corpus, term)])
        if postings:
            places, positions = np.unique(np.concatenate([each for each, _ in postings.values()]), return_inverse=True)
            counts = [each if form == term else each * OTHER_FORM for form, (_, each) in postings.items()]
            found[term] = places, np.bincount(positions, np.concatenate(counts)).astype(np.float32)
    return found


def _other_forms(graph: Graph, corpus: Corpus, term: str) -> list[str]:
    forms = set()
    for language in graph.view.languages if term[0].isalpha() else ():
        if len(stem := stem_in(language, term)) >= _SHORTEST_STEM:
            # A stemmer may change its stem's last letter, or its script.
            start = term[: max(_SHORTEST_STEM, len(stem) - 1)]
            alike = (each for shard in corpus.shards for each in index.terms_starting(graph, shard, start))
            forms |= {each for each in alike if stem in (each, stem_in(language, each))}
    return sorted(forms - {term})
