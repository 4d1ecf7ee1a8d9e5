"""The BM25 formula, which scores passages, whole threads, the persona's observations and source files."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lorepath.search.tuning import BEYOND_CORE, CORE_TERMS


def idf(documents: int, having: int) -> float:
    """Return the weight of a term that `having` of the documents contain."""
    return math.log(1 + (documents - having + 0.5) / (having + 0.5))


def relative_lengths(lengths: NDArray[Any], documents: int) -> NDArray[Any]:
    """Return each length as a multiple of the mean length of that many documents."""
    return np.asarray(lengths * documents / max(lengths.sum(), 1))


def frequency_factor(counts: NDArray[Any], lengths: NDArray[Any], k1: float, b: float | NDArray[Any]) -> NDArray[Any]:
    """Return what a term's count is worth in texts of these relative lengths. Once in an average text is worth 1."""
    return np.asarray(counts * (k1 + 1) / (counts + k1 * (1 - b + b * lengths)))


def scores(
    terms: Iterable[tuple[float, NDArray[Any], NDArray[Any]]], lengths: NDArray[Any], k1: float, b: float
) -> NDArray[np.float64]:
    """Return every document's score. Each term is given as its weight, the documents that have it, and its counts."""
    total = np.zeros(len(lengths))
    for weight, documents, counts in terms:
        total[documents] += weight * frequency_factor(counts.astype(np.float64), lengths[documents], k1, b)
    return total


def full_score(weights: Iterable[float]) -> float:
    """Return the score that counts as a full match of a query whose terms have these weights."""
    ordered = sorted(weights, reverse=True)
    return sum(ordered[:CORE_TERMS]) + BEYOND_CORE * sum(ordered[CORE_TERMS:]) or 1.0
