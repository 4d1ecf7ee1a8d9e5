"""The file in which a team keeps its notes: one line for each, of a text and then fields, as `| file: src/cart.py`.

A line holds all that there is to its note, so no merge can give it another's author or cues. Each author adds at the
end of a section of their own, and a blank line parts every two notes, so that git sees two people's changes apart.
The sections stand in an index by initial, which does the same for two people's first notes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from string import ascii_uppercase

from msgspec import Struct

from lorepath.core.errors import ReadError
from lorepath.core.model.notes import Conditions, Cues
from lorepath.core.text.accents import folded
from lorepath.core.text.excerpts import printable

_HEAD = """\
# Notes that Lorepath tells this project's coding agents, each when one of its cues comes up.
# A cue is `| file: GLOB`, `| command: WORDS`, `| error: PHRASE`, `| word: PHRASE` or `| when: always`.
# Add one with `lorepath notes share`, or by hand. Delete its line to withdraw it for everyone.
# Leave the blank lines and the index of authors' initials, which keep two people's changes from conflicting.
"""
_INDEX = [*(f"# {each}" for each in ascii_uppercase), "# End"]

_CUES = {"file": "files", "command": "commands", "error": "errors", "word": "words"}
_CONDITIONS = {"if changed": "changed", "unless changed": "unless_changed", "unless ran": "unless_ran"}
_SINGLE = ("quote", "by", "on", "ref")
_KEYS = (*_CUES, "when", *_CONDITIONS, *_SINGLE)
_KEY = r"\s*((?:(?i:if|unless) )?\w+)\s*:"
_FIELD = re.compile(rf"(?<!\\)\|{_KEY}")
_TO_ESCAPE, _ESCAPED = re.compile(rf"\|(?={_KEY})"), re.compile(rf"\\\|(?={_KEY})")
_BULLET = re.compile(r"\s*[-*+]\s")
_CONFLICT = re.compile(r"([<|=>])\1{6,}(?: |$)")


class SharedNote(Struct, frozen=True, kw_only=True):
    """What one line of the file says."""

    text: str
    cues: Cues = Cues()
    conditions: Conditions = Conditions()
    quote: str = ""
    author: str = ""
    day: date | None = None
    ref: str = ""
    """The id that the note or the lesson has in its author's store."""


class NotesFile(Struct, frozen=True):
    """The notes of a file, and what is wrong in it, each by its line's number."""

    notes: dict[int, SharedNote]
    faults: dict[int, str]
    has_conflict: bool


def read_notes(text: str) -> NotesFile:
    """Read the file. A bad line costs only itself, and of an unresolved merge both sides are read."""
    lines: dict[int, str] = {}
    faults: dict[int, str] = {}
    open_note, marker = 0, ""
    for number, line in enumerate(text.split("\n"), 1):
        if conflict := _CONFLICT.match(line):
            if conflict[1] == "<":
                faults[number] = "a merge conflict starts here, and both sides are read until it is resolved"
            open_note, marker = 0, conflict[1]
        elif marker == "|" or not line.strip() or line.lstrip().startswith("#"):  # After `|||||||` comes the base.
            open_note = 0
        elif bullet := _BULLET.match(line):
            lines[open_note := number] = line[bullet.end() :]
        elif open_note:  # An editor has wrapped the note.
            lines[open_note] += f" {line}"
        else:
            faults[number] = "it is neither a note, which starts with `- `, nor a comment, which starts with `#`"
    notes = {}
    for number, line in lines.items():
        try:
            notes[number] = _note(line)
        except ReadError as error:
            faults[number] = str(error)
    return NotesFile(notes, faults, any(map(_CONFLICT.match, text.split("\n"))))


def _note(line: str) -> SharedNote:
    text, *rest = (_ESCAPED.sub("|", _flat(each)) for each in _FIELD.split(line))
    given = defaultdict[str, list[str]](list)
    for key, value in zip(map(str.lower, rest[::2]), rest[1::2], strict=True):
        if key not in _KEYS:
            raise ReadError(f"`{key[:30]}` is none of {', '.join(_KEYS)}; for a bar in the text, write `\\|`")
        if not value or (key in _SINGLE and given[key]):
            raise ReadError(f"it must have one value for `{key}`")
        given[key].append(value)
    when = {each.lower() for each in given["when"]}
    if not when <= {"always", "edited"}:
        raise ReadError("`when` is either `always` or `edited`")
    if not text:
        raise ReadError("it has no text")
    quote, author, day, ref = ("".join(given[each]) for each in _SINGLE)
    return SharedNote(
        text=text,
        cues=Cues(always="always" in when, **{name: tuple(given[key]) for key, name in _CUES.items()}),
        conditions=Conditions("edited" in when, **{name: tuple(given[key]) for key, name in _CONDITIONS.items()}),
        quote=quote,
        author=author,
        day=_day(day) if day else None,
        ref=ref,
    )


def _day(written: str) -> date:
    with suppress(ValueError):
        return date.fromisoformat(written)
    raise ReadError("`on` is a date, written as 2026-03-02")


def _flat(text: str) -> str:
    return printable(" ".join(text.split()))


def line_of(note: SharedNote) -> str:
    """Return a note's line. No value can break the line or start a field."""

    def fields() -> Iterator[tuple[str, str]]:
        yield from ((key, each) for key, name in _CUES.items() for each in getattr(note.cues, name))
        yield from [("when", "always")] * note.cues.always + [("when", "edited")] * note.conditions.on_edit
        yield from ((key, each) for key, name in _CONDITIONS.items() for each in getattr(note.conditions, name))
        yield from zip(_SINGLE, (note.quote, note.author, str(note.day or ""), note.ref), strict=True)

    def escaped(value: str) -> str:
        return _TO_ESCAPE.sub(r"\\|", _flat(value))

    return " | ".join((f"- {escaped(note.text)}", *(f"{key}: {escaped(each)}" for key, each in fields() if each)))


def with_notes(text: str, notes: Sequence[SharedNote]) -> str:
    """Return the file's text with these notes added, and with every line that it had."""
    lines = (text if text.strip() else "\n".join((_HEAD, *_INDEX))).removesuffix("\n").split("\n")
    for note in notes:
        heading, added = f"## {_flat(note.author)}", [line_of(note), ""]
        initial = _INDEX[(ord(folded(note.author).upper()[:1] or "A") - ord("A")) % len(ascii_uppercase)]
        start = next((lines.index(each) + 1 for each in (heading, initial) if each in lines), len(lines))
        ends = (at for at in range(start, len(lines)) if lines[at].startswith("## ") or lines[at] in _INDEX)
        at, added = next(ends, len(lines)), added if heading in lines else [heading, "", *added]
        lines[at:at] = [""] * bool(at and lines[at - 1].strip()) + added
    return "\n".join(lines).rstrip("\n") + "\n"
