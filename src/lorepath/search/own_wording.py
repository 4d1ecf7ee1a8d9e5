"""What a person's own history shows of their words in any language: which are small talk, and which frame questions."""

from collections.abc import Collection

import numpy as np

from lorepath.core.model.kinds import Kind
from lorepath.search.corpus import Corpus, Mask, Places
from lorepath.store.index import ASKS, BY_AGENT, KIND_CODES

_MOSTLY = 0.75
_FRAMING_SESSIONS, _TALK_SESSIONS = 3, 2
# A turn of this many terms is brief, as is one that is no more than twice as long as the prompt.
_BRIEF_TERMS = 6
_SAMPLE = 200


def only_frames(corpus: Corpus, places: Places) -> bool:
    """Tell whether the term at these places is one that the person asks with, and that the answers hardly ever use."""
    if len(places) < _FRAMING_SESSIONS:
        return False
    places = places[:: len(places) // _SAMPLE + 1]
    asked = _is_typed(corpus, places) & (corpus.column("flags", places) & ASKS != 0)
    return _is_usual(corpus, places, asked, _FRAMING_SESSIONS)


def is_small_talk(corpus: Corpus, places_by_term: Collection[Places], length: int) -> bool:
    """Tell whether the person types each term of a prompt only in brief replies, and so never to set a task."""
    for places in places_by_term:
        typed = places[_is_typed(corpus, places)]
        # A thread's turns are neighbours, and its first turn is first.
        follows = (typed > 0) & (corpus.group[typed - 1] == corpus.group[typed])
        brief = corpus.length[typed] <= max(_BRIEF_TERMS, 2 * length)
        if not _is_usual(corpus, typed, follows & brief, _TALK_SESSIONS):
            return False
    return True


def _is_typed(corpus: Corpus, places: Places) -> Mask:
    typed: Mask = (corpus.kind[places] == KIND_CODES[Kind.TURN]) & (corpus.column("flags", places) & BY_AGENT == 0)
    return typed


def _is_usual(corpus: Corpus, places: Places, marked: Mask, sessions: int) -> bool:
    return bool(marked.sum() >= _MOSTLY * len(places)) and len(np.unique(corpus.group[places[marked]])) >= sessions
