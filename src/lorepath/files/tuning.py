"""The constants of `files`. docs/files.md describes the cases that they were measured on.

The weights are a fit, rounded, to later commits and prompts at several points of seven real histories. The counts and
BM25's constants were compared with a few other values on the same histories, which changed little.
"""

# What a signal adds to a file's score.
TEXT = 3.2
PATH = 5.0
PRECEDENT = 3.0
ACTIVITY = 2.0

# What a role adds to it, and what it adds instead when the query asks for the role with one of its words.
ROLES = {"test": -1.5, "page": -2.0, "other": -0.7, "sample": -1.3}
ASKED_ROLES = {"test": 0.0, "page": 1.0, "sample": 0.0}
ROLE_WORDS = {"test": "test spec e2e", "page": "doc readme document", "sample": "example fixture sample"}

K1, B = 2.0, 0.5
JOINED_WORDS = 0.7
BACKGROUND = 5
"""Files imagined beside the real ones, so that a word still counts in a project of two."""

SIMILAR_COMMITS, SIMILAR_TURNS, SIMILAR_PASSAGES = 30, 10, 10
TURN_SHARE = 0.5
"""What a similar turn lends to its edits, beside a commit that matches as well."""
STEPS_AROUND_TURN = 100

RECENT_COMMITS, ACTIVITY_FADES_OVER = 200, 50

BEARS_ON = 1.5
"""What text, path and precedent must add up to for a file to be named at all."""
EVEN_ODDS, ODDS_SLOPE = 10.7, 0.29
"""The score at which half of the files named were changed, and how fast that share rises."""
TELLING_QUERY = 4
"""Some file matches a query of fewer words well by chance, so its score counts for less towards confidence."""
MOST_FROM_THE_PAST = 6.0
"""What precedent and activity added at most to a likely file that the prompt did not name, on two histories."""
