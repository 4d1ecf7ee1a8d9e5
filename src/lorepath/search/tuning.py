"""Every weight and threshold of ranking and selection. docs/benchmarks.md shows what the signals are worth.

A score of 1 is a text of average length that has every word of the query.
"""

import math

from msgspec import Struct
from msgspec.structs import replace

# Ranking by words. The weights for turns were chosen on five LoCoMo conversations.


class Tuning(Struct, frozen=True):
    """The weights of the ranking's signals."""

    k1: float = 1.2
    b: float = 0.6
    turn_b: float = 0.3
    group_b: float = 0.75
    """These are BM25's constants. Length counts less against a turn than against a section or a whole group."""

    to_answer: float = 0.7
    to_next: float = 0.3
    to_previous: float = 0.25
    two_forward: float = 0.3
    two_back: float = 0.15
    """A turn lends these shares of its score to the turns around it. A question lends most, to its answer."""

    group: float = 0.45
    """This weighs the BM25 score of the whole thread, document or decision."""
    nearby: float = 0.6
    """This weighs the share of the query that is found within a few turns."""
    together: float = 0.6
    """This weighs the share of the query that is found in the text itself and the turn before."""
    phrase: float = 0.15
    """A score grows by this share for each of up to two pairs of words that follow each other as in the query."""

    speaker: float = 2.2
    speaker_as_word: float = 0.2
    """A speaker whom the query names multiplies their turns' scores by the first, and as a word counts the second."""
    period: float = 1.0
    period_alone: float = 0.5
    """A score from a period that the query names grows by the first share, and a turn's gains the second outright."""
    timed: float = 0.15
    timed_when_asked: float = 0.4
    """A turn that says when something happened gains the first share, and the second too if that is the question."""

    misspelt: float = 0.8
    """A word that replaces a misspelt one has this weight."""
    meaning: float = 1.0
    """This weighs closeness in meaning, where there are embeddings. At 0 they are not used."""
    abandoned: float = 0.7
    """A turn on an abandoned branch keeps this share of its score."""
    overtaking: float = 0.0
    """A successor needs this share of a replaced item's score to be put before it."""


DEFAULT = Tuning()
FOR_PACKAGES = Tuning(group=0.9)
"""The session counts for more in a package, since a question is about a piece of work and not one passage."""

BACKGROUND = 30
"""This many documents are imagined beside the real ones, so that a common word still counts in a young memory."""
CORE_TERMS, BEYOND_CORE = 4, 0.3
"""A long query is fully matched by this many of its rarest words, and this share of the weight of the rest."""
OTHER_FORM = 0.6
"""Another form of a query's word counts for this much, so that the form that was asked for comes first."""
DECISION_AND_PART = 0.25
"""A decision scores the higher of its own match and its best part's, plus this share of the lower."""
RESTATES = 0.5
"""A short statement replaces an earlier one if it repeats this share of that one's words."""
DAYS_AFTER, FIT_AFTER, DAYS_BEFORE, FIT_BEFORE = 12, 0.8, 4, 0.5
"""A date just outside a named period fits it this well, fading over these days. Things are mostly told afterwards."""
LONG_PERIOD_DAYS, FIT_IN_LONG_PERIOD = 100, 0.4
"""A date fits a period of this many days or more, such as a year, only this well."""

# Ranking by meaning. These were chosen on the replay's questions, 186 more and LoCoMo, as docs/semantic.md says.

UNRELATED_COSINE, SCORE_PER_COSINE = 0.2, 1.8
"""A cosine scores this much for each unit above the first value, so a usual paraphrase, at 0.4, is `RELEVANT`."""
WORDS_BESIDE_MEANING = 0.5
"""The score by words has this weight beside the score by meaning."""
MEANING_FROM_THREAD = 0.4
"""A turn's score by meaning moves this share of the way to the best in its thread."""
WORDS_TRUSTED_FROM, MOST_TRUST_IN_WORDS = 0.7, 0.5
"""The best score by words seldom passes the first for a paraphrase. The excess, up to the second, is left to words."""

# `persona search`. These were set on 104 questions, as docs/benchmarks.md says.

PERSONA_K1, PERSONA_B = 1.5, 0.75
"""These are BM25's constants for observations."""
PERSONA_WORDS_BY_CHANCE = 0.3
"""Beside embeddings, words count only beyond this share of the question, which a paraphrase can match by chance."""
PERSONA_RELATED_COSINE = 0.1
"""An observation that shares no word with the question is a match above this cosine."""
PERSONA_FULL_COSINE = 0.7
"""An observation that has all the question's words, and no vector yet, is taken to have this cosine."""

# `files`. The weights are a rounded fit to later commits and prompts in seven histories, as docs/files.md says.

FILE_TEXT, FILE_PATH, FILE_PRECEDENT, FILE_ACTIVITY = 3.2, 5.0, 3.0, 2.0
"""These weigh the four signals in a file's score."""
FILE_ROLES = {"test": -1.5, "page": -2.0, "other": -0.7, "sample": -1.3}
FILE_ROLES_ASKED_FOR = {"test": 0.0, "page": 1.0, "sample": 0.0}
"""A file's role adds the first to its score, or the second if the query asks for that role."""
FILE_K1, FILE_B, FILE_BACKGROUND = 2.0, 0.5, 5
"""These are BM25's constants for files, and the number of files that are imagined beside the real ones."""
JOINED_WORDS = 0.7
"""Two words of the query have this weight when they are joined into one name, as in `rowGroup`."""
SIMILAR_COMMITS, SIMILAR_TURNS, SIMILAR_PASSAGES = 30, 10, 10
"""This many of the best matches of each kind vote for files."""
TURN_VOTE, STEPS_AROUND_TURN = 0.5, 100
"""A turn's vote has this weight beside a commit's, and goes to the files edited within this many steps of it."""
RECENT_COMMITS, ACTIVITY_FADES_OVER = 200, 50
"""Activity is counted over this many commits, and a commit's weight falls to 1/e after this many newer ones."""
FILE_RELEVANT = 1.5
"""A file is named only if its text, path and precedent add up to this."""
EVEN_ODDS, ODDS_SLOPE = 10.7, 0.29
"""Half of the files with this score were changed, and the log of the odds rises by the slope for each point."""
FULL_QUERY_WORDS = 4
"""A query of fewer words matches some file well by chance, and so earns less confidence."""
MOST_FROM_HISTORY = 6.0
"""Precedent and activity added at most this to a likely file that the prompt did not name, on two histories."""
VOTE_WORTH_CITING = 0.2
"""A similar commit or turn is given as the reason for a file only if it has this share of the file's evidence."""
COMPANION_COMMITS, COMPANION_WIDEST_COMMIT = 30, 20
"""A file's companions are sought in this many of its commits, apart from sweeps of more than this many files."""
COMPANION_SHARE, COMPANION_TIMES = 0.4, 2
"""A file usually changes with another if it is in this share of those commits, and in at least this many."""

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
