"""This module summarises a decision and its parts within a token limit."""

from lorepath.core.errors import InputError
from lorepath.core.text.excerpts import list_on_one_line, one_line
from lorepath.core.text.tokens import TokenCounter, count_tokens
from lorepath.memories.reasoning.results import Decision

# Characters for the choice and the reason, then for each option and its reason; the first that fits is used.
_DETAIL = (
    (2000, 600),
    (1200, 360),
    (700, 240),
    (480, 170),
    (320, 120),
    (220, 80),
    (150, 50),
    (100, 0),
    (50, 0),
)


def summarize(decision: Decision, max_tokens: int, count: TokenCounter = count_tokens, *, heading: bool = True) -> str:
    """Return a decision's summary. Choice, reason, rejected options, status and links all stay, and are shortened."""
    options = len(decision.alternatives)
    attempts = [(*sizes, options) for sizes in _DETAIL]
    attempts += [(*_DETAIL[-1], shown) for shown in (8, 4, 2, 1, 0) if shown < options]
    for main, minor, shown in attempts:
        text = "\n".join(_lines(decision, main, minor, shown, heading))
        if count(text) <= max_tokens:
            return text
    if not heading:
        return text
    raise InputError(f"This decision cannot be summarised in {max_tokens} tokens. Allow at least {count(text)}.")


def _lines(decision: Decision, main: int, minor: int, shown: int, heading: bool) -> list[str]:
    lines = [f"{one_line(decision.title or '', main)} ({decision.status})"] if heading else []
    if decision.choice != decision.title:
        lines.append(f"Chose: {one_line(decision.choice, main)}")
    if decision.reason:
        lines.append(f"Because: {one_line(list_on_one_line(decision.reason), main)}")
    elif decision.question:
        lines.append(f"Context: {one_line(decision.question.text, main * 2 // 3)}")
    for option in decision.alternatives[:shown]:
        reason = f" — {one_line(list_on_one_line(option.reason), minor)}" if option.reason and minor else ""
        lines.append(f"Rejected: {one_line(option.text, max(minor, 50))}{reason}")
    if hidden := len(decision.alternatives) - shown:
        lines.append(f"Rejected: {hidden} more")
    if minor >= 120:
        lines += [f"Assumes: {one_line(each.text, minor)}" for each in decision.assumptions[:3]]
        lines += [f"Outcome ({each.status}): {one_line(each.text, minor)}" for each in decision.outcomes[-2:]]
    for name, others in (
        ("Superseded by", decision.superseded_by),
        ("Supersedes", decision.supersedes),
        ("Amended by", decision.amended_by),
        ("Depends on", decision.depends_on),
    ):
        if others:
            named = [f"{each.id} {one_line(each.title or '', minor) if minor else ''}".strip() for each in others[:6]]
            if len(others) > len(named):
                named.append(f"{len(others) - len(named)} more")
            lines.append(f"{name}: {'; '.join(named)}")
    if decision.affects and minor >= 80:
        lines.append(f"Affects: {one_line(', '.join(decision.affects), minor)}")
    return lines or [one_line(decision.choice, main)]
