"""This module writes the persona as Markdown within a token budget. It is framed, so ingesting it adds nothing."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from msgspec import Struct

from lorepath.core.errors import InputError
from lorepath.core.model.data import PersonaData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.vocabulary import FACETS
from lorepath.core.text import frame
from lorepath.core.text.excerpts import one_line, printable
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.persona.overrides import overridden, precedence
from lorepath.memories.persona.portrait import is_the_projects
from lorepath.memories.persona.preference_conflicts import sounds_lasting, stance_of
from lorepath.memories.persona.requests import is_said_in

DEFAULT_TOKENS = 2000
_OPENINGS = {
    "persona": "# Persona\n\nHow this person works. T0 outranks T1, and so on to T3; then the newer line wins.",
    "agents": "# Working agreements\n\nFollow the rules. The rest is evidence of what is preferred; T0 outranks T3.",
}
LINES = "lines"
FORMS = (*_OPENINGS, LINES)
_STRENGTHS = {"T0": "rule", "T1": "correction", "T2": "habit", "T3": "inferred"}
_RULES, _IN_PASSING = "Rules", "Corrections made in passing"
_FACET_SECTIONS = {facet: facet.replace("_", " ").capitalize() for facet in FACETS}
_QUOTE_CHARS, _NOTE_CHARS = 300, 600
_SHORTEST_LINE_TOKENS = 12


class PersonaPack(Struct, frozen=True, kw_only=True):
    """The persona as Markdown, with the items that it holds."""

    text: str
    tokens: int
    items: tuple[Item, ...]
    omitted: dict[str, int]
    """The number left out for each reason: `budget`, `duplicate`, or `overridden` by a stronger or newer one."""


def pack(observations: Sequence[Item], form: str, max_tokens: int, into: str | None = None) -> PersonaPack:
    """Return the observations that fit as Markdown. `into` is the file to hold it, whose own rules are left out."""
    losers = overridden(observations)
    standing = sorted((each for each in observations if each.id not in losers), key=_order)
    distinct = _without_repeats(standing, into)
    chosen = _fitting(distinct, max_tokens - count_tokens(_document(form, [], len(distinct))))
    # Costs do not add up exactly, so the whole is checked too.
    while chosen and count_tokens(_document(form, chosen, len(distinct) - len(chosen))) > max_tokens:
        chosen.pop()
    left_out = len(distinct) - len(chosen)
    text = _document(form, chosen, left_out) if chosen else ""
    omitted = {"duplicate": len(standing) - len(distinct), "overridden": len(losers), "budget": left_out}
    return _packed(text, chosen, omitted)


def approved_lines(observations: Sequence[Item], max_tokens: int) -> PersonaPack:
    """Return the approved preferences as bare lines for a rule file, less those that a rule file says already."""
    losers = overridden(observations)
    approved = sorted((each for each in observations if each.kind == Kind.STANDING_PREFERENCE), key=_order)
    standing = [each for each in approved if each.id not in losers]
    rules = [each.text for each in observations if each.kind == Kind.DIRECTIVE and not PersonaData.of(each).reach]
    new: list[Item] = []
    for item in standing:
        if not any(_says_the_same(other, item.text) for other in (*rules, *(each.text for each in new))):
            new.append(item)
    chosen = list(new)
    while count_tokens(text := "".join(map(_bare_line, chosen))) > max_tokens:
        chosen.pop()
    omitted = {
        "duplicate": len(standing) - len(new),
        "overridden": len(approved) - len(standing),
        "budget": len(new) - len(chosen),
    }
    return _packed(text, chosen, omitted)


def _says_the_same(rule: str, text: str) -> bool:
    return is_said_in(text, rule) or stance_of(rule).agrees_with(stance_of(text))


def _bare_line(item: Item) -> str:
    return f"- {frame.defuse(printable(' '.join(item.text.split())))}\n"


def _packed(text: str, items: Sequence[Item], omitted: dict[str, int]) -> PersonaPack:
    counts = {reason: count for reason, count in omitted.items() if count}
    return PersonaPack(text=text, tokens=count_tokens(text), items=tuple(items), omitted=counts)


def framed(body: str) -> str:
    return f"{frame.GENERATED_OPEN}\n{body.rstrip()}\n{frame.GENERATED_CLOSE}\n"


def write_into(file: Path, block: str) -> None:
    """Replace Lorepath's block, or add one. The rest of the file keeps its bytes, and its line endings hold."""
    before = file.read_bytes() if file.exists() else b""
    if b"\0" in before:
        raise InputError(f"{file.name} is not UTF-8 text. Save it as that, or name another file.")
    text = before.decode("utf-8", "surrogateescape")
    if text.count(frame.GENERATED_OPEN) != text.count(frame.GENERATED_CLOSE):
        raise InputError(f"{file.name} has only one of the two marks around Lorepath's block. Remove it or mend it.")
    newline = "\r\n" if "\r\n" in text else "\n"
    after = frame.with_generated(text.replace(newline, "\n"), block).replace("\n", newline)
    file.write_bytes(after.encode("utf-8", "surrogateescape"))


def _order(item: Item) -> tuple[object, ...]:
    """Sort approved preferences first, then written rules (the person's, the project's, a folder's), then evidence."""
    if item.kind == Kind.DIRECTIVE:
        place = (item.source.path or "", item.source.start_line or 0)
        return 1, is_the_projects(item), bool(PersonaData.of(item).reach), place
    rank = 0 if item.tier == "T0" else 3 if _is_in_passing(item) else 2
    return rank, precedence(item), item.id


def _without_repeats(items: Sequence[Item], into: str | None) -> list[Item]:
    def wording(item: Item) -> tuple[str, ...]:
        return PersonaData.of(item).reach, *_said(item).casefold().split()

    seen = {wording(each) for each in items if each.kind == Kind.DIRECTIVE and into and each.source.path == into}
    distinct = []
    for item in items:
        if (key := wording(item)) not in seen:
            seen.add(key)
            distinct.append(item)
    return distinct


def _fitting(items: Sequence[Item], room: int) -> list[Item]:
    chosen, headings = [], set[str]()
    for item in items:
        new_headings = {_section(item), _subsection(item)} - headings
        cost = count_tokens("\n\n### ".join((_line(item), *sorted(filter(None, new_headings)))) + "\n")
        if cost <= room:
            chosen.append(item)
            headings |= new_headings
            room -= cost
        if room < _SHORTEST_LINE_TOKENS:
            break
    return chosen


def _document(form: str, items: Sequence[Item], left_out: int) -> str:
    parts = [_OPENINGS[form]]
    for section in (_RULES, *_FACET_SECTIONS.values(), _IN_PASSING):
        by_heading: dict[str, list[str]] = {}
        for item in (each for each in items if _section(each) == section):
            by_heading.setdefault(_subsection(item), []).append(_line(item))
        if by_heading:
            parts.append(f"## {section}")
        for heading in sorted(by_heading, key=bool):  # Lines without a heading come first.
            lines = "\n".join(by_heading[heading])
            parts.append(f"### {heading}\n\n{lines}" if heading else lines)
    if left_out:
        parts.append(f"{left_out} more did not fit.")
    return framed(frame.defuse(printable("\n\n".join(parts))))


def _section(item: Item) -> str:
    if item.tier == "T0":
        return _RULES
    return _IN_PASSING if _is_in_passing(item) else _FACET_SECTIONS[item.facet or "workflow"]


def _subsection(item: Item) -> str:
    """Return a written rule's heading, without which it often means little."""
    return one_line(item.title or "", _QUOTE_CHARS) if item.kind == Kind.DIRECTIVE else ""


def _line(item: Item) -> str:
    first, *rest = _said(item).removeprefix("- ").removeprefix("* ").split("\n")
    if not rest:
        return f"- {first} ({_note(item)})"
    # The note cannot follow a code fence on its line, so it goes first.
    return "\n".join([f"- ({_note(item)})", *(f"  {line}".rstrip() for line in (first, *rest))])


def _said(item: Item) -> str:
    if _is_quoted(item):
        return f'Said: "{one_line(item.text, _QUOTE_CHARS)}"'
    return "\n".join(filter(None, (PersonaData.of(item).lead, item.text.strip())))


def _note(item: Item) -> str:
    strength = "project rule" if is_the_projects(item) else _STRENGTHS[item.tier or "T3"]
    facts = [f"{item.tier} {strength}"]
    if reach := PersonaData.of(item).reach:
        facts.append(f"only for {reach}")
    if item.occurred_at:
        facts.append(item.occurred_at.date().isoformat())
    return one_line(", ".join([*facts, _place(item)]), _NOTE_CHARS)


def _place(item: Item) -> str:
    """Return where an item is from. A pack may be committed, so a file outside the project loses its folders."""
    location = item.source.location
    if location is None:
        return (item.source.ref or item.id)[: len(item.id)]
    path = PureWindowsPath(location)  # It knows both kinds of separator.
    return path.name if path.anchor or location.startswith(("~", "..")) else location


def _is_quoted(item: Item) -> bool:
    return item.kind == Kind.CORRECTION and item.quote == item.text


def _is_in_passing(item: Item) -> bool:
    """Return whether a correction is only about the task at hand. Most are, and must not crowd the habits out."""
    return _is_quoted(item) and not sounds_lasting(item.text)
