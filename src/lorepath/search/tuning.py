"""Every weight and threshold of ranking and selection. `bench.quality` shows what the signals are worth.

A score of 1 is a text of average length that has every word of the query. `search.relevance` applies the thresholds.
"""

import math
from typing import NamedTuple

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
FOR_WHY = Tuning(group=4.0, overtaking=0.97)
"""A whole record answers a question, which may be about a superseded one, so a successor leads only in a near tie."""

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

MOST_WORDINGS = 5
"""This many of a caller's `terms` are ranked one by one, and the rest as one."""
MOST_LIFT_OF_A_GUESS = 2
"""The wordings' best scores are made equal, so that none drowns another, but none is multiplied by more than this."""
ANSWERED_IN_OWN_WORDS = 1.3
"""If the query's own best match has this score, a wording's counts for only `NEAR_THE_BEST` of that."""
SUPPORT_POWER = 0.25
"""A wording's score is multiplied by the share of its best that the query reaches in that thread, to this power."""
LEAST_TRUST_IN_A_GUESS = 0.25
"""A wording keeps this share of its score where the query matches nothing, as in a thread in another language."""
HITS_OF_A_GUESS, ABOUT_THE_QUERY, STRAY_GUESS = 5, 0.2, 0.7
"""A wording strays if the query gives none of its best so many hits the second share of the query's own best score.

If that score is `RELEVANT`, the strays together reach only the third share of it.
"""

# Ranking by meaning. These were chosen on the replay's questions, 186 more and LoCoMo.

UNRELATED_COSINE, SCORE_PER_COSINE = 0.2, 1.8
"""A cosine scores this much for each unit above the first value, so a usual paraphrase, at 0.4, is `RELEVANT`."""
WORDS_BESIDE_MEANING = 0.5
"""The score by words has this weight beside the score by meaning."""
MEANING_FROM_THREAD = 0.4
"""A turn's score by meaning moves this share of the way to the best in its thread."""
WORDS_TRUSTED_FROM, MOST_TRUST_IN_WORDS = 0.7, 0.5
"""The best score by words seldom passes the first for a paraphrase. The excess, up to the second, is left to words."""

# `persona search`. These were set on 60 questions about six repositories' rules, and 44 about the replay's.

PERSONA_K1, PERSONA_B = 1.5, 0.75
"""These are BM25's constants for observations."""
PERSONA_WORDS_BY_CHANCE = 0.3
"""Beside embeddings, words count only beyond this share of the question, which a paraphrase can match by chance."""
PERSONA_RELATED_COSINE = 0.1
"""An observation that shares no word with the question is a match above this cosine."""
PERSONA_FULL_COSINE = 0.7
"""An observation that has all the question's words, and no vector yet, is taken to have this cosine."""

# `files`. The weights are a rounded fit to later commits and prompts in seven histories.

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
PROCESS_WORDS = 3
"""A request is about process if it has this many words such as "branch" and "push" for each that names a subject."""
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

# Relevance. These were set on six repositories' rule files and on the replay.

RELEVANT = 0.33
"""From this score an item clearly applies to a request."""
WEAK, WEAK_SHARE = 0.11, 0.22
"""A match is too weak for any package below this score, or below this share of the best."""
IN_PASSING = 0.9
"""A one-off correction or a found decision needs this score, since it was about its own task."""
LASTING_CORRECTION = 0.2
"""A correction that sounds like a rule needs only this score, since it is rare and costly to need twice."""
NEAR_THE_BEST = 0.5
"""A match is near the best from this share of its score, in `search`, `why` and `decide`."""
BEST_COUNTS_UP_TO = 1.5
"""A best score above this counts as this, so that one very close match does not silence the rest."""
ANSWER_COVERAGE = 0.7
"""A passage answers a request in its own words if it has this share of them, with the passage before it."""
RECORDS_READ = 40
"""A package judges this many of the best observations, and as many decisions and their parts."""
RECORD_SHARE_OF_BEST = 0.45
"""A decision or its part needs this share of the best one's score, since some share a word with any query."""
SHORT_RECORD_TERMS, COVERAGE_PER_DOUBLING = 30, 0.09
"""One place in a record must have this much more of a request for each doubling of the record beyond so many terms.

This was set on four repositories' ADRs, with their own questions and with other projects' requests.
"""
PART_BESIDE = 0.5
"""A part of a record is given beside its decision only if it has this share of the request."""
TITLE_TERMS, TITLE_SHARE = 2, 0.4
"""An accepted decision applies to a request that has this many of its title's telling words, and this share."""
FEW_RULES, AMONG_MANY_RULES = 30, 0.3
"""Among more observations than the first, some share a word with any task, so each needs the second as its score."""
RULE_WORDS_SHARE = 0.15
"""A rule or a correction is about a request that has this share of its telling words."""
WHY_WEAK, WHY_CONVINCING = 0.08, 0.4
"""`why` gives no decision below the first score, and adds leads unless one reaches the second."""
WHY_FOUND = 0.6
"""`why` gives a found decision from this score. Among one project's 220, those off the topic reached 0.54."""
WHY_LEAD = 0.18
"""`why` gives a turn or a commit as a lead from this score."""
DECIDE_BEST, DECIDE_MENTION = 0.5, 0.15
"""`decide` cites decisions if one has the first score, and otherwise only mentions those that have the second.

On four repositories' ADRs, the first loses 1 right answer in 39 and over half of the wrong ones.
"""
DECIDE_IN_PASSING, DECIDE_MOST_IN_PASSING = 0.5, 2
"""`decide` cites a one-off correction from this score, and at most this many."""

# Packages. These were set by the replay's questions, and by reading the packages for its tasks.


class Thresholds(Struct, frozen=True, kw_only=True):
    """What it takes to get into the package for one form of request, and how many items may."""

    passage: float
    share_of_best: float
    """A passage needs this score, and this share of the best passage's rank."""
    passages: int
    from_documents: int
    """At most this many passages are given, and at most this many of them come from documents."""
    passage_at_work: float = 0.0
    """A passage needs this score if it is about other work, as a commit or a session with tool calls is."""
    needs_answer: bool = False
    """If this is set, no passage is given unless one has `ANSWER_COVERAGE`."""
    read: int = 60
    deepest: int = 255
    """This many passages are read, of documents and of talk down to this depth. What lies far down was pasted."""
    takes_notes: bool = True
    """If this is set, notes and short messages outside any work are given unless they are weak."""
    rule: float = RELEVANT
    """A rule needs this score if the request has few of its words."""
    doubtful: int = 0
    """This many rules, and this many decisions, may be given although they score less than `RELEVANT`."""
    precedent: float = math.inf
    """A commit or a prompt needs this score, by its own words, to be the task's precedent."""
    files: int = 0
    file: float = math.inf
    """At most this many files are named, each from this confidence."""


_QUESTION = Thresholds(passage=0.2, share_of_best=0.5, passages=10, from_documents=3, doubtful=1)
_TASK = Thresholds(
    passage=0.45,
    share_of_best=0.7,
    passages=3,
    from_documents=2,
    passage_at_work=1.2,
    rule=0.6,
    doubtful=3,
    precedent=0.7,
    files=3,
    file=0.05,
)
_UNASKED = {"needs_answer": True, "deepest": 24, "takes_notes": False, "doubtful": 0}
_UNASKED_WORK = _UNASKED | {"passage": 0.8, "passage_at_work": 1.5, "read": 30}
ASKED = {"question": _QUESTION, "topic": replace(_QUESTION, doubtful=3, files=3, file=0.25), "task": _TASK}
UNASKED = {
    "question": replace(_QUESTION, passage=0.3, passages=6, from_documents=2, **_UNASKED),
    "topic": replace(_QUESTION, passages=2, from_documents=1, **_UNASKED_WORK),
    "task": replace(_TASK, file=0.6, **_UNASKED_WORK),
}
"""These are the thresholds of `recall` and of the prompt hook, by the form of the request."""

EXPLAINS, NARRATION, ALL_CODE, DOCUMENT = 1.3, 0.8, 0.55, 0.6
"""A passage's score is multiplied by these if it gives a reason, narrates a step, is all code, or is a document's."""
ONLY_NEARBY = 0.5
"""It is multiplied by this if the passage only stands beside a match, and gives no reason."""
DEPTH_POWER = -0.25
"""It is multiplied by its number in its message to this power, since a message states its point first."""
FULL_PASSAGE_CHARS, LENGTH_POWER = 400, 0.25
"""A shorter passage's score is multiplied by its share of this length, to this power."""
ANNOUNCEMENT_TERMS = 25
"""Narration of fewer terms is never given, since it only announces a step, as "Let me check the parser" does."""
RETRACTION_SHARE = 0.35
"""A later retraction is about the best passage if it has this share of that passage's score."""
SHOWN_WHOLE, TRIMMED_TOKENS = 2, 75
"""After this many passages, each is cut to this many tokens around its match, so that more of them fit."""
AS_GOOD = 0.9
"""One more passage is left uncut if it has this share of the best one's rank, since the order of those is chance."""
WHOLE_TOKENS, SHORT_MESSAGE_TOKENS = 700, 250
"""The best item and the best commit are given whole up to the first, and other commits and a turn up to the second."""
CLOSED_TURNS = 3
"""This many of the best passages are followed to the statement that closed their episode."""
PRECEDENT_DEPTH = 2
"""A precedent must match within this many passages of its start. A match further down is only a mention."""
SUBJECT_TERMS, SUBJECT_SHARE, SUBJECT_DISCOUNT = 3, 0.5, 0.5
"""If a task has this many and this share of the words of a precedent's first line, this share of the score will do."""
PRECEDENT_WIDEST_COMMIT = 30
"""A commit of more files is no precedent, since it is like every task."""
COMMITS_OF_NAMED_CODE, NAMED_CODE_RANK = 2, 1.0
"""So many of the commits that wrote a named function are given. The one with the most lines has this rank."""
FILE_SHARE_OF_BEST, FILE_RANK = 0.4, 1.0
"""A file needs this share of the best file's confidence. The second is added to rank it above most matches."""
RULE_FOR_FILE = 0.6
"""A rule that was written for a file that the request names has this score."""
FILE_DECISIONS_HALVE_AFTER = 10
"""The decisions about a named file lose rank in their order, and have lost half after this many."""
MOST_LESSONS, MOST_NOTES, MOST_OBJECTIONS = 2, 3, 2
"""A request gets at most this many lessons, unasked notes, and rules against a tool that it names."""
TASK_ITEM_RANK = 1.5
"""An item that was remembered for the task that is asked for has this rank."""
DECISION_PATH_FADE, DECISION_PART_RANK = 0.8, 0.7
"""Each step from the decision asked for multiplies a rank by the first, and a decision's parts rank at the second."""

# Room in a package. An item's size is the room that it gets at first, as a multiple of the usual.

FIRST_ROOM_PARTS, FIRST_ROOM_MIN, FIRST_ROOM_MAX = 12, 70, 200
"""The usual room is the budget divided by the first number, within these bounds in tokens."""
LEAST_ROOM = 20
"""An item is not worth reading in fewer tokens."""
PASSAGES_SIZE, PRECEDENT_SIZE, PATH_DECISION_SIZE, BEST_DECISION_SIZE = 5, 10, 1.5, 2
"""These are the sizes of a node's passages, a precedent, a decision on a decision's path, and the best decision."""


class Priority(NamedTuple):
    """How soon a part of a resumed thread is given room, and its size."""

    rank: float
    size: float


RESUMPTION = {
    "goal": Priority(1.0, 1.4),
    "last prompt": Priority(1.0, 2.0),
    "prompt": Priority(1.0, 0.7),
    "correcting prompt": Priority(1.0, 0.5),
    "latest request": Priority(0.99, 1.4),
    "last result": Priority(0.95, 3.5),
    "result before the last prompt": Priority(0.95, 2.2),
    "unfinished calls": Priority(0.92, 1.6),
    "fact": Priority(0.9, 1.0),
    "commits": Priority(0.88, 2.0),
    "remark": Priority(0.85, 0.7),
    "plan": Priority(0.8, 1.6),
    "correction": Priority(0.75, 0.7),
    "abandoned branch": Priority(0.75, 0.8),
    "failure": Priority(0.7, 0.7),
    "compaction summary": Priority(0.7, 2.0),
    "episode": Priority(0.62, 2.5),
    "earlier result": Priority(0.6, 1.2),
    "earlier request": Priority(0.6, 0.5),
}
"""These were set by reading the 1,500-token packages of long Claude Code and Codex sessions."""
FADE_PER_REQUEST, FADE_PER_ITEM = 0.93, 0.95
"""A resumed turn's rank is multiplied by the first for each later request, and a listed item's for each later one."""

# What holds now. These were set on the replay's reversals.

NEAR_CHANGE, RIVAL_CHANGE = 0.6, 0.8
"""A change is given if the query's shares in its words and its lost lines add up to the first, or rival the best's."""
LATEST_COVERAGE, LATEST_RANK = 0.6, 0.35
"""The latest word on a subject has these shares of the best coverage and of the best rank."""
LATEST_UNASKED_COVERAGE = 0.5
"""Unless it is asked for, it rivals the best coverage and has this much, since a weak match is on another subject."""

# What an agent is told unasked. A cue's strength is between 0 and 1.

ALLOWANCE, ALLOWANCE_PER_STEP = 800, 10
"""An agent is told at most this many tokens in all, and so many more for each prompt or call."""
MOST_NOTES_AT_ONCE, MOST_NOTES_AT_THE_START = 3, 6
NOTE_TOKENS = 200
"""This is the room for one note with its quotation."""
WEAKEST_NOTE, STRONG_NOTE = 0.4, 0.65
"""A note must have the first strength while none of the allowance is used, and the second to use the last of it."""
URGENT_NOTE, KEPT_FOR_URGENT_NOTES = 0.75, 0.12
"""Only a note of this strength, as one on an error has, may use the last so much of the allowance."""
SURE_NOTE, OVERDRAFT = 0.9, 0.1
"""A note of this strength may overdraw the allowance by this share, which the steps that follow nearly always repay."""
CONFIRMATION, WELL_CONFIRMED = 0.05, 4
"""A written note gains the first each time that its sessions double, up to the second. They also divide its breadth."""
STRONGEST_NOTE, ANSWER = 0.99, 1.0
"""Only the answer to a person's question ranks as `ANSWER`, and it is given even past the allowance."""
CUE_ERROR, CUE_FILE, CUE_COMMAND, CUE_GLOB, CUE_WORD, CUE_ALWAYS = 0.8, 0.7, 0.65, 0.6, 0.65, 0.65
"""These are the strengths of the sorts of cue, at one word each."""
CUE_FURTHER_WORD, CUE_MOST_FURTHER_WORDS = 0.06, 3
CUE_FURTHER_CUE, CUE_EDITED = 0.1, 0.08
"""A note gains these if a second cue or a changed file bears it out, and if its file is being edited."""
ON_TOPIC, OFF_TOPIC_SHARE, ON_TOPIC_SHARE = 0.3, 0.9, 1.2
"""A note that a file or a word brings up keeps the first share of its strength if it has nothing in common with the
session's prompts and the call, and reaches the second at this cosine with them."""
UNKNOWN_TOPIC = 0.2
"""Every note has at least this cosine with an agent whose prompts are not known, such as a subagent."""
BUSY_CUE = 0.2
"""Off the topic, a derived note keeps less the broader its cue is, and nothing from this breadth on."""
CUE_CROWDING = 0.1
"""A cue that n notes share is weakened by n to this power, since it says little about which is needed."""
CUE_BREADTH = 0.5
"""A cue loses this share of its strength if it comes up in every session of a long history."""
STANDING_ANSWER = 0.5
"""A rule, a decision or a fact answers a question from this score."""
LEFT_WITHOUT_A_BYPASS = 0.6
"""A statement of which less than this share is left without its bypass was mainly about that, and is withheld."""
LESSON_IN_A_BRIEF, LESSON_AT_A_CALL = 0.6, 0.9
"""These are the strengths of a lesson that is likely to recur, and of one whose form or error has come up."""

# How an earlier episode ended. Evidence of a match is counted in words that only one episode has.

EVIDENCE, EVIDENCE_PER_ROOT, LEAST_EVIDENCE = 1.0, 0.35, 2.0
"""A match needs the first, and the second for each root of the prompt's words. Two everyday words are never enough."""
LONG_PROMPT, EVIDENCE_PER_WORD = 60, 0.04
"""Beyond this many words a prompt is a plan, which touches on many things, and each further word needs this much."""
EVIDENCE_FOR_A_QUESTION, EVIDENCE_WHEN_CARRYING_ON = 1.5, 1.5
"""A bare question needs this many times as much, and so does a prompt that carries on with the session's own work."""
TERMS_OF_A_QUESTION, TERMS_OF_A_WHOLE_QUESTION = 3, 4
"""A question with fewer telling words, none of them rare, matches by chance. In mid-session it needs the second."""
WHOLE_QUESTION_SHARE = 0.85
"""In mid-session a passage is told only if it has this share of a question's telling words."""
DOUBT_WHEN_YOUNG = 0.25
"""In a young memory an everyday word looks as rare as any, so each loses up to this share."""
IDENTIFIER_WEIGHT, ORDER_WEIGHT = 2.5, 0.4
"""An identifier counts as this many words, and a word of an order that follows the report as this share of one."""
ENDING_WORTH_READING = 0.6
"""An episode is read only if its matching passages have this share of the evidence that it needs."""
ENDING_RANK, ENDING_RANK_GAIN = 0.7, 0.25
"""A match that just has the evidence ranks as the first, and one with twice as much gains the second."""
ENOUGH_ALONE, STANDS_OUT, RANK_ALONE = 0.7, 1.5, 0.6
"""The best match will do with this share of the evidence if it has so many times the next one's, and then ranks so."""
ENDING_REPORT, ENDING_REPLY = 0.5, 0.8
"""An ending with no cause, reason or rule keeps this share if it reports work, or if it is a reply or a commit."""
RIVAL_ENDING, LATER_RIVAL_ENDING = 0.85, 0.6
"""A second episode is offered with the first share of the best one's evidence or, if it came later, with the second."""
SAME_MATTER = 1.5
"""A later talk amends an ending, in whatever words, if it has this many times the evidence of a match with it."""
REPEATS_THE_PROMPT = 0.8
"""A statement only repeats the prompt if the prompt has this share of its telling words."""
