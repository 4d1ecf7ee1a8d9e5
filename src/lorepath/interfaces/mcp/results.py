"""The rendering of a tool's result within bounds: the text that the agent reads, and the structured value beside it."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lorepath.core.model.items import Item, ItemWithTurns, RelevantFile
from lorepath.core.model.kinds import Kind
from lorepath.core.model.reports import DistillBatch
from lorepath.core.text.analysis import query_terms
from lorepath.core.text.excerpts import UNPRINTABLE, excerpt
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.changes import commit_story
from lorepath.memories.conversation import short_forms
from lorepath.memories.reasoning.results import Why
from lorepath.recall import renderer
from lorepath.recall.selection import Candidate, Selection

# Claude Code warns of more than 10,000 tokens.
MAX_TOKENS = 8000
# Claude Code showed a preview in place of 53 KB, and a token can be many characters long.
_MAX_BYTES = 40_000
MAX_VALUE_CHARS = 80_000
_ENTRY_TOKENS, _HEADING_TOKENS, _LEAST_TURN_TOKENS = 250, 30, 40
# The longest text and the longest list, tried in turn until the value fits.
_CUTS = ((20_000, 200), (2000, 100), (400, 50), (200, 20), (200, 5), (100, 1))


def fits(text: str) -> bool:
    """Return whether a host gives its model the whole of this text."""
    return len(text.encode(errors="replace")) <= _MAX_BYTES and count_tokens(text) <= MAX_TOKENS


def explained(answer: Why, query: str) -> str:
    """Render the answer of `why`: the changes, and then the decisions and the leads."""
    changes = [
        renderer.quoted("\n".join([commit_story.heading(each), *commit_story.points(each)])) + "\n\n"
        for each in answer.changes
    ]
    changes += [f"{each}\n\n" for each in answer.notes]
    changes += [f"Left out: {answer.more_changes} more. Name lines to narrow it.\n\n"] if answer.more_changes else []
    leads = answer.word_matches() if answer.changes else answer.leads
    title = "Decisions" if answer.decisions else "No decision is recorded; the closest turns and commits"
    return quoted((*answer.beside_changes(), *leads), query, title, 500, {"Changes": changes} if changes else None)


def quoted(
    items: Sequence[Item],
    query: str = "",
    title: str = "Found",
    tokens: int = _ENTRY_TOKENS,
    above: Mapping[str, Sequence[str]] | None = None,
) -> str:
    """Render the items as a package would show them, each within `tokens`. Those that do not fit are counted."""
    if not items and not above:
        return "Nothing was found."
    selection = Selection({}, weights=query_terms(query))
    entries, room = [], MAX_TOKENS
    for item in items:
        body = selection.body_of(Candidate(item, title, "", 0), tokens, count_tokens)
        entry = renderer.entry(item, body, with_thread=True)
        room -= count_tokens(entry)
        if room < 0:
            break
        entries.append(entry)
    sections = {**(above or {}), title: entries}
    while not fits(text := renderer.document(sections, {"budget": len(items) - len(entries)})) and entries:
        if len(entries) == 1 and tokens > 1:  # Better a part of it than none.
            return quoted(items, query, title, tokens // 2, above)
        entries.pop()
    return text


def conversation(item: ItemWithTurns) -> str:
    """Render an item among its turns, which share the room that it leaves. The furthest are left out first."""
    own = renderer.entry(item, excerpt(item.text, {}, MAX_TOKENS // 2, count_tokens), with_thread=True)
    room, total = MAX_TOKENS - count_tokens(own), len(item.before) + len(item.after)
    tokens = max(room // (total + 1) - _HEADING_TOKENS, _LEAST_TURN_TOKENS)

    def entry(turn: Item) -> str:
        shortened = short_forms.opening if turn.origin == "human" else short_forms.report
        return renderer.entry(turn, shortened(turn.text, tokens, count_tokens), known_path=item.source.path)

    reach = room // _HEADING_TOKENS
    before, after = list(map(entry, item.before[-reach:])), list(map(entry, item.after[:reach]))
    while True:
        sections = {"Before": before, "Found": [own], "After" if item.kind != Kind.THREAD else "Turns": after}
        text = renderer.document(sections, {"budget": total - len(before) - len(after)})
        if fits(text) or not (before or after):
            return text if fits(text) else quoted([item], tokens=MAX_TOKENS // 2)
        reach = max(len(before), len(after)) * 9 // 10
        before, after = before[max(len(before) - reach, 0) :], after[:reach]


def as_text(value: dict[str, Any]) -> str:
    """Render a value that has no better form, as JSON that fits and that can close no frame."""
    return _json(bounded(value, lambda each: fits(_json(each))))


def _json(value: dict[str, Any]) -> str:
    text = json.dumps(value, ensure_ascii=False).replace("<", "\\u003c")
    return UNPRINTABLE.sub(lambda match: json.dumps(match[0])[1:-1], text)


def _is_small(value: dict[str, Any]) -> bool:
    return len(json.dumps(value, ensure_ascii=False)) <= MAX_VALUE_CHARS


def listed_files(files: Sequence[RelevantFile]) -> str:
    """Render a list of files. Paths and reasons come from the repository, so they are quoted too."""
    if not files:
        return "No file bears on this."
    entries = []
    for file in files:
        lists = (("Tests", file.tests), ("Changes with", file.changes_with))
        lines = [f"{file.path}: {file.reason}", *(f"  {name}: {', '.join(paths)}" for name, paths in lists if paths)]
        entries.append(renderer.quoted("\n".join(lines)) + "\n")
    while not fits(text := renderer.document({"Files": entries}, {"budget": len(files) - len(entries)})):
        entries.pop()
    return text


def to_read(batch: DistillBatch) -> str:
    """Render what came of the last batch, and then the next one, quoted."""
    counts = {
        name: getattr(batch, name) for name in ("added", "replaced", "confirmed", "proposed", "folded", "dropped")
    }
    taken = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    taken = f"Of the last answer: {taken}.\n" if taken else ""
    if batch.batch is None:
        return f"{taken}No batch is left."
    session = renderer.document({"Session": [renderer.quoted(batch.text) + "\n\n"]}, {})
    return f"{taken}Batch {batch.batch}, with {batch.remaining} after it.\n{session}"


def bounded(value: dict[str, Any], is_small: Callable[[dict[str, Any]], bool] = _is_small) -> dict[str, Any]:
    """Return the value as it is, or with its long texts and then its lists cut, and marked `truncated`."""
    # A package's text has its own budget, and must keep its closing mark.
    whole = {"text": value["text"]} if "recipe" in value else {}
    result = value
    for characters, length in _CUTS:
        if is_small(result):
            break
        result = {**_cut(value, characters, length), **whole, "truncated": True}
    return result


def _cut(value: Any, characters: int, length: int) -> Any:
    if isinstance(value, dict):
        # A dict of only numbers counts things, such as sources, and is as long as they are many.
        entries = list(value.items())[: max(length, 20) if all(type(each) is int for each in value.values()) else None]
        return {key: _cut(child, characters, length) for key, child in entries}
    if isinstance(value, list):
        return [_cut(child, characters, length) for child in value[:length]]
    if isinstance(value, str) and len(value) > characters:
        return value[:characters] + "…"
    return value
