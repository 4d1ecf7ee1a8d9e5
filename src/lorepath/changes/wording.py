"""A change in words, the same for a terminal and for an agent."""

from collections.abc import Iterator

from lorepath.reasoning.answers import Change, ChangeThread

_BASES = {
    "hash": "certain: git printed this hash there",
    "subject": "sure: it committed with this subject",
    "time": "likely: it ran git at that moment",
    "squash": "likely: its commits or its pull request were squashed into this",
    "edits": "likely: it edited these files just before",
    "delegation": "a guess: its subagent was at work then",
    "shell": "a guess: it changed these files from the shell just before",
    "earlier edits": "a guess: it edited these files earlier that day",
}
# Below this, a thread that edited files accounts for less than half of them.
_MOST_FILES = 0.4


def heading(change: Change) -> str:
    lines = change.lines and f"{change.lines} line{'s' * (change.lines != 1)}"
    facts = (change.occurred_at and change.occurred_at.date().isoformat(), change.author, lines)
    return f"{change.commit[:7]} {change.subject} ({' · '.join(map(str, filter(None, facts)))})"


def points(change: Change) -> Iterator[str]:
    """What was asked, why, what was dropped, and where to read on. Nothing is said twice."""
    yield from dict.fromkeys(f"Asked{_whose('by', each)}: {each.prompt}" for each in change.threads if each.prompt)
    if change.reason:
        said = (f"The agent{_whose('of', each)} said" for each in change.threads if each.result == change.reason)
        yield f"{next(said, 'Reason')}: {change.reason}"
    yield from (f"Dropped: {each}" for each in dict.fromkeys(text for each in change.threads for text in each.dropped))
    yield from (f"Later undone: {each}" for each in change.undone_by)
    yield from (f"Thread {each.id}{_whose('of', each)} ({_sureness(each)})" for each in change.threads)


def _whose(preposition: str, thread: ChangeThread) -> str:
    return f" {preposition} {thread.speaker}" if thread.speaker else ""


def _sureness(thread: ChangeThread) -> str:
    if thread.basis == "edits" and thread.confidence < _MOST_FILES:
        return "in part: it edited some of these files before"
    return _BASES[thread.basis]
