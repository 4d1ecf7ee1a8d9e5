"""The statistics of a corpus that scoring needs for every query, which are worked out once."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lorepath.core.model.clock import DAY
from lorepath.core.model.kinds import Kind, kind_of
from lorepath.core.model.vocabulary import TIER_WEIGHTS
from lorepath.search import bm25
from lorepath.search.corpus import Corpus, Mask, Places, Scores
from lorepath.search.tuning import Tuning
from lorepath.store.index import ASKS, KIND_CODES, OFF_PATH, SPOKEN, TELLS_TIME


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
        self._b = np.array([tuning.b, tuning.turn_b] * 4, np.float32)
        totals, counts = (np.bincount(self._family, each, len(self._b)) for each in (corpus.length, corpus.visible))
        self._mean_length = np.maximum(totals / np.maximum(counts, 1), 1).astype(np.float32)
        lengths = np.bincount(corpus.group, corpus.length, corpus.group_count)
        lengths[0] = 0
        self.groups = int(np.count_nonzero(lengths))
        self._group_lengths = bm25.relative_lengths(lengths, self.groups).astype(np.float32)
        self.group_sizes = np.diff(np.searchsorted(corpus.group, np.arange(corpus.group_count + 1)))
        self.scratch = np.empty(corpus.size, np.float32)
        self._priors: dict[float, Scores] = {}

    def in_passages(self, places: Places, counts: Scores) -> Scores:
        """Return BM25's frequency factor for a term that has these counts at these places."""
        family = self._family[places]
        lengths = self._corpus.length.take(places) / self._mean_length.take(family)
        return bm25.frequency_factor(counts, lengths, self._tuning.k1, self._b.take(family))

    def in_groups(self, counts: Scores) -> Scores:
        """Return BM25's frequency factor for a term that has these counts in the groups, each taken as one text."""
        return bm25.frequency_factor(counts, self._group_lengths, self._tuning.k1, self._tuning.group_b)

    def prior(self, places: Places, timed: float) -> Scores:
        """Return the weight that each place has by its kind, tier and branch, and by whether it tells a time."""
        if timed not in self._priors:
            kinds = [1.0, *(kind_of(kind).weight for kind in KIND_CODES)]
            factors = (kinds, [1.0, *TIER_WEIGHTS.values()], [1, self._tuning.abandoned], [1, 1 + timed])
            self._priors[timed] = np.einsum("a,b,c,d", *factors).astype(np.float32)
        flags, corpus = self._flags[places], self._corpus
        marks = ((flags & mark != 0).view(np.uint8) for mark in (OFF_PATH, TELLS_TIME))
        return np.asarray(self._priors[timed][(corpus.kind[places], corpus.tier[places], *marks)])

    @cached_property
    def follows(self) -> Mask:
        """This marks each place after the first that holds the turn that follows the one before it."""
        group, turn, off_path = self._corpus.group, self.is_turn, self._flags & OFF_PATH
        follows: Mask = turn[1:] & turn[:-1] & (group[1:] == group[:-1]) & (off_path[1:] == off_path[:-1])
        return follows

    @cached_property
    def run_numbers(self) -> NDArray[np.int32]:
        """Each unbroken run of turns has a number. The ends are padded, so that a window may reach past them."""
        return np.concatenate([[1], 1 + np.cumsum(~self.follows, dtype=np.int32), [0] * 4], dtype=np.int32)

    @cached_property
    def lent_shares(self) -> list[tuple[int, Scores]]:
        """For each distance along a thread, this gives the share of its score that each turn lends that far."""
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
        """Each place has a date in days since the epoch. An undated one lies far in the past."""
        return np.asarray(np.maximum(self._corpus.column("time") // DAY, -(1 << 30)), np.int32)

    @cached_property
    def years(self) -> range:
        dated = self.days[self.days > 0]
        return (
            range(1970 + int(dated.min()) // 366, min(1971 + int(dated.max()) // 365, 2100)) if len(dated) else range(0)
        )
