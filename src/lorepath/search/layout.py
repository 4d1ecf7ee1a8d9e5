"""What scoring needs of a corpus whatever the query, worked out once."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lorepath.model.clock import DAY
from lorepath.model.vocabulary import TIER_WEIGHTS
from lorepath.search.corpus import Corpus, Mask, Places, Scores
from lorepath.search.tuning import KIND_WEIGHTS, Tuning
from lorepath.store.index import ASKS, KIND_CODES, OFF_PATH, TELLS_TIME

_GROUP_B = 0.75


class Layout:
    def __init__(self, corpus: Corpus, tuning: Tuning) -> None:
        self._corpus, self._tuning = corpus, tuning
        self.is_turn: Mask = corpus.kind == KIND_CODES["turn"]
        self.has_turns = bool(self.is_turn.any())
        self._flags = corpus.column("flags")
        # Lengths are compared within a family: the turns of a memory, or the rest of it.
        self._family = corpus.memory * 2 + self.is_turn
        b = np.array([tuning.b, tuning.turn_b] * 4)
        self._base = (tuning.k1 * (1 - b)).astype(np.float32)
        self._slope = (tuning.k1 * b / [self._mean_length(family) for family in range(8)]).astype(np.float32)
        lengths = np.bincount(corpus.group, corpus.length, corpus.group_count)
        lengths[0] = 0
        self.groups = int(np.count_nonzero(lengths))
        self.group_saturation = tuning.k1 * (1 - _GROUP_B + _GROUP_B * lengths * self.groups / max(lengths.sum(), 1))

    def saturation(self, places: Places) -> Scores:
        """BM25's `k1 * (1 - b + b * length / mean)`."""
        family = self._family[places]
        return self._base.take(family) + self._slope.take(family) * self._corpus.length[places]

    def prior(self, places: Places, timed: float) -> Scores:
        """What an item counts for before any query: by its kind, tier and branch, and whether it tells a time."""
        return self._priors(timed).take(self._prior_codes[places])

    @cached_property
    def follows(self) -> Mask:
        """Whether each place after the first holds the turn that follows the one before it."""
        group, turn, off_path = self._corpus.group, self.is_turn, self._flags & OFF_PATH
        follows: Mask = turn[1:] & turn[:-1] & (group[1:] == group[:-1]) & (off_path[1:] == off_path[:-1])
        return follows

    @cached_property
    def has_next(self) -> Mask:
        return np.append(self.follows, False)

    @cached_property
    def has_previous(self) -> Mask:
        return np.append(False, self.follows)

    @cached_property
    def joined(self) -> NDArray[np.uint16]:
        """`follows` as a mask of bits."""
        return self.follows * np.uint16(0xFFFF)

    def lent_forward(self, places: Places) -> Scores:
        """What each of these turns lends to the next: more when it asked something."""
        asked = self._flags[places] & ASKS != 0
        return np.where(asked, np.float32(self._tuning.to_answer), np.float32(self._tuning.to_next))

    @cached_property
    def decisions(self) -> Places:
        return np.flatnonzero((self._corpus.kind == KIND_CODES["decision"]) & self._corpus.visible)

    @cached_property
    def days(self) -> NDArray[np.int32]:
        """Since the epoch; far in the past for what is undated."""
        return np.asarray(np.maximum(self._corpus.column("time") // DAY, -(1 << 30)), np.int32)

    @cached_property
    def years(self) -> range:
        dated = self.days[self.days > 0]
        return (
            range(1970 + int(dated.min()) // 366, min(1971 + int(dated.max()) // 365, 2100)) if len(dated) else range(0)
        )

    def _mean_length(self, family: int) -> float:
        members = (self._family == family) & self._corpus.visible
        count = np.count_nonzero(members)
        return max(float(self._corpus.length.sum(where=members, dtype=np.float64)) / count, 1.0) if count else 1.0

    @cached_property
    def _prior_codes(self) -> NDArray[np.uint16]:
        timed = (self._flags & TELLS_TIME != 0) & self.is_turn
        marks = self._corpus.column("tier") * np.uint8(4) + (self._flags & OFF_PATH != 0) * np.uint8(2) + timed
        return np.asarray(self._corpus.kind * np.uint16(20) + marks, np.uint16)

    def _priors(self, timed: float) -> Scores:
        kinds = [1.0, *(KIND_WEIGHTS.get(kind, 1.0) for kind in KIND_CODES)]
        table = np.einsum("a,b,c,d", kinds, [1.0, *TIER_WEIGHTS.values()], [1, self._tuning.abandoned], [1, 1 + timed])
        return np.asarray(table, np.float32).ravel()
