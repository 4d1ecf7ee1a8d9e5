"""What scoring needs of a corpus whatever the query, worked out once."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lorepath.model.clock import DAY
from lorepath.model.kinds import Kind, kind_of
from lorepath.model.vocabulary import TIER_WEIGHTS
from lorepath.search.corpus import Corpus, Mask, Places, Scores
from lorepath.search.tuning import Tuning
from lorepath.store.index import ASKS, KIND_CODES, OFF_PATH, SPOKEN, TELLS_TIME

_GROUP_B = 0.75


class CorpusStats:
    """The lengths, priors and neighbours of a corpus's passages."""

    def __init__(self, corpus: Corpus, tuning: Tuning) -> None:
        self._corpus, self._tuning = corpus, tuning
        self.is_turn: Mask = corpus.kind == KIND_CODES[Kind.TURN]
        self.has_turns = bool(self.is_turn.any())
        self._flags = corpus.column("flags")
        self.has_speakers = bool((self._flags & SPOKEN).any())
        # Lengths are compared within a family: the turns of a memory, or the rest of it.
        self._family = corpus.memory * 2 + self.is_turn
        b = np.array([tuning.b, tuning.turn_b] * 4)
        self._base = (tuning.k1 * (1 - b)).astype(np.float32)
        totals, counts = (np.bincount(self._family, each, len(b)) for each in (corpus.length, corpus.visible))
        self._slope = (tuning.k1 * b / np.maximum(totals / np.maximum(counts, 1), 1)).astype(np.float32)
        lengths = np.bincount(corpus.group, corpus.length, corpus.group_count)
        lengths[0] = 0
        self.groups = int(np.count_nonzero(lengths))
        relative = lengths * self.groups / max(lengths.sum(), 1)
        self.group_saturation = (tuning.k1 * (1 - _GROUP_B + _GROUP_B * relative)).astype(np.float32)
        self.group_sizes = np.diff(np.searchsorted(corpus.group, np.arange(corpus.group_count + 1)))
        self.scratch = np.empty(corpus.size, np.float32)
        self._priors: dict[float, Scores] = {}

    def saturation(self, places: Places) -> Scores:
        """BM25's `k1 * (1 - b + b * length / mean)`."""
        family = self._family[places]
        return np.asarray(self._base.take(family) + self._slope.take(family) * self._corpus.length.take(places))

    def prior(self, places: Places, timed: float) -> Scores:
        """What an item counts for before any query: by its kind, tier and branch, and whether it tells a time."""
        if timed not in self._priors:
            kinds = [1.0, *(kind_of(kind).weight for kind in KIND_CODES)]
            factors = (kinds, [1.0, *TIER_WEIGHTS.values()], [1, self._tuning.abandoned], [1, 1 + timed])
            self._priors[timed] = np.einsum("a,b,c,d", *factors).astype(np.float32)
        flags, corpus = self._flags[places], self._corpus
        marks = ((flags & mark != 0).view(np.uint8) for mark in (OFF_PATH, TELLS_TIME))
        return np.asarray(self._priors[timed][(corpus.kind[places], corpus.tier[places], *marks)])

    @cached_property
    def follows(self) -> Mask:
        """Whether each place after the first holds the turn that follows the one before it."""
        group, turn, off_path = self._corpus.group, self.is_turn, self._flags & OFF_PATH
        follows: Mask = turn[1:] & turn[:-1] & (group[1:] == group[:-1]) & (off_path[1:] == off_path[:-1])
        return follows

    @cached_property
    def stretch(self) -> NDArray[np.int32]:
        """A number that neighbouring turns share. The ends are padded, so a window may reach past them."""
        return np.concatenate([[1], 1 + np.cumsum(~self.follows, dtype=np.int32), [0] * 4], dtype=np.int32)

    @cached_property
    def lending(self) -> list[tuple[int, Scores]]:
        """For each distance along a thread, the share that each turn lends that far."""
        tuning, one = self._tuning, self.follows
        two = one[1:] & one[:-1]
        asked = self._flags[:-1] & ASKS != 0
        forward = np.array([tuning.to_next, tuning.to_answer], np.float32).take(asked.view(np.uint8)) * one
        shares = ((-1, one, tuning.to_previous), (2, two, tuning.two_forward), (-2, two, tuning.two_back))
        return [(1, forward), *((step, mask * np.float32(share)) for step, mask, share in shares)]

    @cached_property
    def decisions(self) -> Places:
        return np.flatnonzero((self._corpus.kind == KIND_CODES[Kind.DECISION]) & self._corpus.visible)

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
