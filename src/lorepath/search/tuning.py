"""Every constant of the ranking. docs/benchmarks.md shows what each signal is worth."""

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

    group: float = 0.6
    """The weight of the BM25 score of the whole thread, document or decision."""
    speaker: float = 1.8
    abandoned: float = 0.7


DEFAULT = Tuning()

# Tool traffic repeats the words of the work around it, and says little by itself.
KIND_WEIGHTS = {"tool_call": 0.45, "observation": 0.55, "validation": 0.5, "edit": 0.7, "transition": 0.7}

# The score from which an item clearly bears on a question, for `decide` and the prompt hook.
BEARS_ON = 0.42
SAID_BEFORE = 0.8
