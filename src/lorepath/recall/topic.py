"""How much a cue says: how near its note is to the session's topic, and how many sessions it comes up in anyway."""

import math
from collections import Counter
from collections.abc import Collection
from functools import reduce
from zlib import crc32

import numpy as np

from lorepath.core.model.nodes import Stored
from lorepath.core.text.analysis import content_terms, terms
from lorepath.memories.notes.active_notes import standing_notes
from lorepath.search import tuning
from lorepath.search.corpus import corpus_of
from lorepath.store.graph import Graph

_READ_CHARS = 6000


def topic_of(text: str) -> set[int]:
    """Return the text's terms as hashes of sixteen bits, which are too few to tell the words from."""
    return {crc32(each.encode(errors="replace")) & 0xFFFF for each in content_terms(text[:_READ_CHARS])}


def nearness(graph: Graph, note: Stored, topic: Collection[int]) -> float:
    """Return the cosine of a note and a topic, from 0 to 1. A term that many notes have counts for little."""
    if nearness not in graph.cache:
        notes = {each.id: topic_of(f"{each.node.text} {each.node.quote or ''}") for each, _ in standing_notes(graph)}
        holders = Counter(term for own in notes.values() for term in own)
        graph.cache[nearness] = notes, {term: math.log(1 + len(notes) / count) ** 2 for term, count in holders.items()}
    notes, weights = graph.cache[nearness]
    own, asked = notes[note.id], weights.keys() & topic
    lengths = sum(weights[each] for each in own) * sum(weights[each] for each in asked)
    return float(sum(weights[each] for each in own & asked) / math.sqrt(lengths)) if lengths else 0.0


def breadth(graph: Graph, cue: str) -> float:
    """Return the share of the threads in which a turn or a call has all of a cue's words, less the note's own one."""
    if (breadth, cue) not in graph.cache:
        corpus, words = corpus_of(graph, ("conversation",)), set(terms(cue))
        having = [places for places, _ in corpus.postings(graph, sorted(words)).values()]
        places = reduce(np.intersect1d, having) if words and len(having) == len(words) else np.zeros(0, np.intp)
        threads = int(np.count_nonzero(np.unique(corpus.group[places])))
        graph.cache[breadth, cue] = max(0, threads - 1) / (corpus.group_count + tuning.BACKGROUND)
    return float(graph.cache[breadth, cue])
