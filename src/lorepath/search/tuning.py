"""Every constant of the ranking. docs/benchmarks.md shows what each signal is worth.

The weights for turns were chosen on five LoCoMo conversations, and the thresholds on six repositories' rules.
"""

from msgspec import Struct


class Tuning(Struct, frozen=True):
    k1: float = 1.2
    b: float = 0.6
    turn_b: float = 0.3
    """A long turn is not less to the point than a short one, as a long section is."""

    # What a turn's score lends to the turns around it.
    to_answer: float = 0.7
    to_next: float = 0.3
    to_previous: float = 0.25
    two_forward: float = 0.3
    two_back: float = 0.15

    group: float = 0.45
    """The weight of the BM25 score of the whole thread, document or decision."""
    nearby: float = 0.6
    """For the share of the query found within a few turns."""
    together: float = 0.6
    """For the share of it found in the text itself and the turn before."""
    phrase: float = 0.15
    """For each of up to two pairs of words that follow each other as in the query."""

    speaker: float = 2.2
    speaker_as_word: float = 0.2
    """A name in a question means who spoke, while in a turn it is mostly who was spoken to."""
    period: float = 1.0
    period_alone: float = 0.5
    """What being from a named period multiplies a score by, less one, and what it adds to a turn's."""
    timed: float = 0.15
    timed_when_asked: float = 0.4
    """For a turn that says when something happened, and more when that is the question."""

    misspelt: float = 0.8
    meaning: float = 1.0
    """With embeddings: for the cosine above `RELATED`."""
    abandoned: float = 0.7
    overtaking: float = 0.0
    """The share of a replaced item's score that its successor needs, to be put before it."""


DEFAULT = Tuning()

# Tool traffic repeats the words of the work around it, and says little by itself.
KIND_WEIGHTS = {"tool_call": 0.45, "observation": 0.55, "validation": 0.5, "edit": 0.7, "transition": 0.7}

BACKGROUND = 30
"""Documents imagined beside the real ones. In a young memory, a word that half the items have is still no stop word."""
RELATED = 0.25
"""The cosine of texts that have nothing to do with each other stays under this."""
BEARS_ON = 0.33
"""The score from which an item clearly bears on a question, for `decide` and the prompt hook."""
SAID_BEFORE = 0.7
"""The same for a turn, which is only talk."""
CORRECTED_BEFORE = 0.2
"""And for a correction, which is rare and costly to need twice."""
