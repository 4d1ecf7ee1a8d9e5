"""Candidates that tell the same thing in other words, which comparing their texts would not find."""

import re
from dataclasses import replace

from lorepath.packages.selection import Candidate
from lorepath.reasoning.answers import Decision

_CHECKBOX = re.compile(r"^\[.\] ", re.MULTILINE)
_OPENING_CHARS = 60


def without_overlaps(candidates: list[Candidate]) -> list[Candidate]:
    """One candidate for each thing told, ranked as the best of those that it stands for."""
    alike: dict[object, list[Candidate]] = {}
    for each in candidates:
        alike.setdefault(_subject_of(each), []).append(each)
    return [replace(max(group, key=_completeness), rank=max(each.rank for each in group)) for group in alike.values()]


def _subject_of(candidate: Candidate) -> object:
    item = candidate.item
    if item.kind == "plan":
        # An agent writes its to-do list out again each time that it ticks a step.
        return "plan", item.namespace.thread, _CHECKBOX.sub("", item.text)
    if isinstance(item, Decision) and item.source.path and item.question and not item.reason:
        # With no reason to give, a decision's entry quotes its record's context.
        return "context", item.source.path, _opening(item.question.text)
    if item.kind == "passage":
        return "context", item.source.path, _opening(item.text)
    return item.id


def _opening(text: str) -> str:
    return " ".join(text[: 4 * _OPENING_CHARS].split())[:_OPENING_CHARS]


def _completeness(candidate: Candidate) -> tuple[bool, object]:
    """A decision tells more than its passage, and a later list more than an earlier."""
    return isinstance(candidate.item, Decision), candidate.order if candidate.item.kind == "plan" else candidate.rank
