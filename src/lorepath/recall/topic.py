"""How near a note's words are to what a session is about, which tells a file's notes apart."""

import math
from collections import Counter
from collections.abc import Collection
from zlib import crc32

from lorepath.core.model.nodes import Stored
from lorepath.core.text.analysis import content_terms
from lorepath.memories.notes.active_notes import standing_notes
from lorepath.store.graph import Graph

_READ_CHARS = 6000


def topic_of(text: str) -> set[int]:
    """Return the text's terms as hashes of sixteen bits, which are too few to tell the words from."""
    return {crc32(each.encode(errors="replace")) & 0xFFFF for each in content_terms(text[:_READ_CHARS])}


def nearness(graph: Graph, note: Stored, topic: Collection[int]) -> float:
    """Return the cosine of a note and a topic, from 0 to 1. A term that many notes have counts for little."""
    if nearness not in graph.cache:
        terms = {each.id: topic_of(f"{each.node.text} {each.node.quote or ''}") for each, _ in standing_notes(graph)}
        holders = Counter(term for own in terms.values() for term in own)
        graph.cache[nearness] = terms, {term: math.log(1 + len(terms) / count) ** 2 for term, count in holders.items()}
    terms, weights = graph.cache[nearness]
    own, asked = terms[note.id], weights.keys() & topic
    lengths = sum(weights[each] for each in own) * sum(weights[each] for each in asked)
    return float(sum(weights[each] for each in own & asked) / math.sqrt(lengths)) if lengths else 0.0
