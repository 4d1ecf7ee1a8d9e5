"""This module reads a decision log: one file with each decision under a heading of its own."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.model.records import DecisionRecord
from lorepath.readers.documents.adr import title_and_status
from lorepath.readers.documents.adr.links import read_links
from lorepath.readers.documents.adr.record import is_template, read_parts
from lorepath.readers.documents.adr.sections import Parts, find_parts
from lorepath.readers.documents.markup.blocks import Block, Outline, parse, without_blobs
from lorepath.readers.documents.markup.front_matter import split_front_matter

_LOG_NAME = re.compile(
    r"(?:(?:architectur\w+|design|tech\w*|project|key|product)[-_ ]?)?"
    r"(?:d[eé]cisi[oó]n(?:e?s)?|decis[oõ]es|entscheidungen|adrs?)(?:[-_ ]?(?:log|records?|register|journal))?",
    re.IGNORECASE,
)
_NAMES_RECORDS = re.compile(r"^#{1,4} +\W*(?:ADR|DR|DEC|DD|AD|D|Decision)[ #_-]{0,2}\d", re.IGNORECASE | re.MULTILINE)
_NUMBER = re.compile(
    r"\W*(?:(?P<series>[A-Z]{1,5}[-_]?|(?i:adr|d[eé]cision) #?)(?P<number>\d{1,5})(?:[\s\].:)|–—-]+|$)"
    r"|#?(?P<bare>\d{1,4})(?:[.:)]| [-–—]) +)"
)
_DATE = re.compile(r"[\s(\[–—-]*\b\d{4}[-/.]\d\d?[-/.]\d\d?\b[\s)\]:|–—-]*")
_STILL_OPEN = re.compile(r"(?:open|pending|undecided) |template|format|how to|example", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"^(?:\W*|[\[{<].*[\]}>]|(?i:(?:short |decision )?title))$|\bYYYY\b|^\w+-(?:N{2,}|X{2,})\b")
_DEEPEST_ENTRY = 4


class Entry(NamedTuple):
    """An entry is one decision of a log."""

    key: str
    """From its number, or else its title, so that it survives entries added around it."""
    start_line: int
    end_line: int
    record: DecisionRecord


def is_log_name(path: str) -> bool:
    return _LOG_NAME.fullmatch(title_and_status.name_of(path)) is not None


def read_log(path: str, text: str) -> list[Entry]:
    """Return a log's entries. A file is a log if its name or title says so, or its headings number decisions."""
    title = re.search(r"(?m)^# +(.*)", text[:2000])
    is_named = is_log_name(path) or bool(title and _LOG_NAME.fullmatch(title[1].strip()))
    if not (is_named or _NAMES_RECORDS.search(text)):
        return []
    outline = parse(without_blobs(split_front_matter(text)[1]), html=False)
    # An index gives each record's title and status too, but leaves the decision to the record.
    needs_decision = not is_named or PurePosixPath(path).stem.lower() in ("readme", "index")
    levels = (list(_chapters(outline, level, is_named, needs_decision)) for level in range(_DEEPEST_ENTRY, 0, -1))
    chapters = max(levels, key=len)
    series = {match["series"] for _, parts in chapters if (match := _numbered(parts)) and match["series"]}
    seen: Counter[str] = Counter()
    entries = []
    for end, parts in chapters:
        record, start = _record(parts, series), parts.outline.blocks[0].start
        if _PLACEHOLDER.search(record.title):
            continue
        key = " ".join(re.findall(r"\w+", record.title.casefold())) if record.number is None else str(record.number)
        seen[key] += 1
        entries.append(Entry(key + "+" * (seen[key] - 1), start, end, record))
    return entries


def _chapters(outline: Outline, level: int, is_named: bool, needs_decision: bool) -> Iterator[tuple[int, Parts]]:
    """Yield the decisions under headings of this level, each with its last line."""
    starts = [at for at, block in enumerate(outline.blocks) if 0 < block.level <= level]
    above = ""
    for start, stop in zip(starts, [*starts[1:], None], strict=False):
        blocks = outline.blocks[start:stop]
        above = above if blocks[0].level == level else blocks[0].text
        if (
            blocks[0].level < level
            or len(blocks) < 2
            or _STILL_OPEN.match(above)
            or _STILL_OPEN.fullmatch(blocks[0].text)
        ):
            continue
        parts = find_parts(Outline(outline.lines, blocks), {})
        if parts.title is None or is_template("entry", parts) or _lists_entries(blocks):
            continue
        is_marked = bool(_numbered(parts) or _DATE.search(parts.title.text))
        decides, explains = (
            bool(parts.all("decision")),
            bool(parts.all("context", "rationale") or title_and_status.status_lines(parts)),
        )
        if needs_decision:
            is_entry = decides and explains and (is_named or bool(_NAMES_RECORDS.match(f"# {parts.title.text}")))
        else:
            is_entry = is_marked or decides or explains
        if is_entry:
            yield blocks[-1].end, parts


def _lists_entries(blocks: list[Block]) -> bool:
    """Return whether a heading stands over the whole log or a group of entries, rather than over one entry."""
    return bool(_LOG_NAME.fullmatch(blocks[0].text)) or any(
        _NAMES_RECORDS.match(f"# {each.text}") for each in blocks[1:] if each.level
    )


def _numbered(parts: Parts) -> re.Match[str] | None:
    return _NUMBER.match(_DATE.sub(" ", parts.title.text).strip()) if parts.title else None


def _record(parts: Parts, series: set[str]) -> DecisionRecord:
    heading, numbered = parts.title.text if parts.title else "", _numbered(parts)
    record = read_parts("entry", parts, read_links(_with_usual_numbers(parts, series)))
    title = _DATE.sub(" ", heading).strip()[numbered.end() if numbered else 0 :]
    return replace(
        record,
        title=title or (record.choice.text.partition("\n")[0] if record.choice else heading),
        number=int(numbered["number"] or numbered["bare"]) if numbered else None,
        date=record.date or title_and_status.date_in(heading),
    )


def _with_usual_numbers(parts: Parts, series: set[str]) -> Parts:
    """Return the entry with references such as `D-3` or `#3` rewritten in the form in which links are read."""
    blocks = parts.outline.blocks
    names = "|".join(map(re.escape, (*sorted(series), "#")))
    text = re.sub(rf"(?<![\w#(-])(?:{names})(?=\d)", "ADR-", parts.outline.text(blocks[0].start, blocks[-1].end))
    return find_parts(parse(text, html=False), {})
