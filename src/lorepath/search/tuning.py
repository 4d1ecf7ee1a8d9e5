"""Every constant of the ranking. docs/benchmarks.md shows what each signal is worth.

The weights for turns were chosen on five LoCoMo conversations, and the thresholds on six repositories' rules.
"""

import math

from msgspec import Struct
from msgspec.structs import replace


class Tuning(Struct, frozen=True):
    """The weights of the ranking's signals."""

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
    """With embeddings: for closeness in meaning, as `search.semantic` scales it. At 0 they are not used."""
    abandoned: float = 0.7
    overtaking: float = 0.0
    """The share of a replaced item's score that its successor needs, to be put before it."""


DEFAULT = Tuning()

# In a package the session counts for more: a question is about a piece of work, and few passages have all its words.
FOR_PACKAGES = Tuning(group=0.9)

BACKGROUND = 30
"""Documents imagined beside the real ones. In a young memory, a word that half the items have is still no stop word."""

# Thresholds, on the scale where 1 is every word of the query.
BEARS_ON = 0.33
"""From here an item clearly bears on a question, for `decide`, packages and the prompt hook."""
CORRECTED_BEFORE = 0.2
"""The same for a correction, which is rare and costly to need twice."""
WEAK, WEAK_SHARE = 0.11, 0.22
"""A match is too weak for any package below this score, or below this share of the best."""
NEAR_THE_BEST = 0.45
"""A decision's parts share a word or two with any query, so they must reach this share of their memory's best."""


class Bar(Struct, frozen=True, kw_only=True):
    """What it takes to get into a package, and how many may."""

    passage: float
    share_of_best: float
    passages: int
    from_documents: int
    best: float = 0.0
    coverage: float = 0.0
    """None is given unless one has this score, and one, with the one before it, this share of the request's words."""
    read: int = 60
    deepest: int = 255
    """How many passages of talk are read, and how far into a message. Far down a long one is what was pasted."""
    takes_talk: bool = True
    """Whether notes and short messages outside any work need only not be `WEAK`."""
    at_work: float = 0.0
    """The score that a passage needs if it is about some other piece of work: a commit, or a working session's."""
    rule: float = BEARS_ON
    rule_beside_best: float = 0.0
    """A rule's score, and its share of the best match's. Beside a good answer, a rule with a word of it is noise."""
    doubtful: int = 0
    """How many rules, and how many decisions, may be given that do not clearly bear on the request."""
    precedent: float = math.inf
    """The score that a commit or a request needs, by its own words, to be like the task."""
    files: int = 0
    file: float = math.inf
    """The confidence from which a file is named."""


_QUESTION = Bar(passage=0.2, share_of_best=0.5, passages=10, from_documents=3, doubtful=1, rule_beside_best=0.35)
_TASK = Bar(
    passage=0.45,
    share_of_best=0.7,
    passages=3,
    from_documents=2,
    at_work=1.2,
    rule=0.6,
    doubtful=3,
    precedent=0.7,
    files=3,
    file=0.05,
)
_UNASKED = {"coverage": 0.7, "read": 30, "deepest": 24, "takes_talk": False, "doubtful": 0}
BARS = {
    "question": _QUESTION,
    "topic": replace(_QUESTION, doubtful=3, rule_beside_best=0.15, files=3, file=0.25),
    "task": _TASK,
}
"""By what the request is. Set by the replay's questions, and by reading the packages for its tasks."""
UNASKED_BARS = {
    "question": replace(_QUESTION, passage=0.3, passages=6, from_documents=2, best=0.8, **_UNASKED | {"read": 60}),
    "topic": replace(_QUESTION, passage=0.8, passages=2, from_documents=1, at_work=1.5, best=0.8, **_UNASKED),
    "task": replace(
        _TASK, passage=0.8, passages=1, at_work=1.5, best=0.8, precedent=1.0, files=3, file=0.6, **_UNASKED
    ),
}
"""The same for the prompt hook."""
FEW_RULES, AMONG_MANY_RULES = 30, 0.3
"""Among more rules and corrections than the first, some share a word with any task, and each needs the second."""
OWN_SHARE = 0.15
"""A rule or a correction is about a request that has this share of its own telling words."""
ANSWERS = 0.7
"""A passage answers a question in its own words if it has this share of them, with the passage before it."""
IN_PASSING = 0.9
"""What was said about the task at hand, such as a one-off correction or an approved plan, binds no other task."""
TITLE_SHARE = 0.4
"""An accepted decision bears on a request that has this share of its title's telling words, and at least two."""
FOR_THE_FILE = 0.6
"""The score of a rule that was written for a file that the request names."""
