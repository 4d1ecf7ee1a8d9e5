"""Keeps a tool's result within bounds: the text that the agent reads, and the structured value beside it."""

import json
from collections.abc import Sequence
from typing import Any

from lorepath.model.items import Item
from lorepath.packages import rendering
from lorepath.packages.selection import Candidate, Selection
from lorepath.text.analysis import query_terms
from lorepath.text.tokens import count_tokens

# Claude Code warns of more than 10,000 tokens.
MAX_TOKENS = 8000
MAX_VALUE_CHARS = 80_000
_ENTRY_TOKENS = 250
# The longest text and the longest list, tried in turn until the value fits.
_CUTS = ((20_000, 200), (2000, 100), (400, 50), (200, 20), (200, 5), (100, 1))


def quoted(items: Sequence[Item], query: str = "", title: str = "Found", tokens: int = _ENTRY_TOKENS) -> str:
    """The items as a package would show them, each within `tokens`. Those that do not fit are counted."""
    if not items:
        return "Nothing was found."
    selection = Selection({}, weights=query_terms(query))
    entries, room = [], MAX_TOKENS
    for item in items:
        entry = rendering.entry(item, selection.body_of(Candidate(item, title, "", 0), tokens, count_tokens))
        room -= count_tokens(entry)
        if room < 0:
            break
        entries.append(entry)
    return rendering.document({title: entries}, {"budget": len(items) - len(entries)})


def bounded(value: dict[str, Any]) -> dict[str, Any]:
    """The value as it is, or with its long texts and then its lists cut, and marked `truncated`."""
    # A package's text has its own budget, and must keep its closing mark.
    whole = {"text": value["text"]} if "recipe" in value else {}
    result = value
    for characters, length in _CUTS:
        if len(json.dumps(result, ensure_ascii=False)) <= MAX_VALUE_CHARS:
            break
        result = {**_cut(value, characters, length), **whole, "truncated": True}
    return result


def _cut(value: Any, characters: int, length: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut(child, characters, length) for key, child in value.items()}
    if isinstance(value, list):
        return [_cut(child, characters, length) for child in value[:length]]
    if isinstance(value, str) and len(value) > characters:
        return value[:characters] + "…"
    return value
