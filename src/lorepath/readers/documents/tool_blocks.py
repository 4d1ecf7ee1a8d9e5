"""This module removes the blocks that plugins and generators keep in a rule file, which are not the project's rules.

A pair of comments is there for a program to find its place by. A pair of tags may as well be a person's way to
group rules, so it is a tool's only where its name or its first lines say so. Gemini CLI and its forks add their
model's memories under a heading.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

_MARK = re.compile(r" {0,3}(?:<!--(?P<comment>.{1,200})-->|<(?P<tag>/?[A-Za-z][\w:-]*)(?:\s[^<>]*)?>)\s*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_OPENING_WORDS, _CLOSING_WORDS = {"begin", "start"}, {"end", "stop", "/"}
# These pairs switch a formatter off, or mark the part of a generated file that the person may write in.
_THE_PERSONS = re.compile(r"\b(?:prettier|markdownlint|manual|custom|user|my|own|rules?)\b")
_TOOLS_TAG = re.compile(r"generated|managed|^\w+[-_](?:mem|memory|boost)[-_]|^skills[-_]system$", re.IGNORECASE)
_NOTICE = re.compile(
    r"""\b(?:this|the[ ]following)[ ](?:section|block|content)[ ](?:is|was|will[ ]be)[ ]
        (?:auto\w*[ -]?)?(?:generated|managed|maintained|overwritten|replaced)
    |<!--.*\b(?:(?:auto)?generated|managed|overwritten|replaced|(?:written|maintained|updated)[ ]by
        |do[ ]not[ ](?:edit|modify)|don't[ ]edit)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ADDED_MEMORIES, _SECTION = re.compile(r"## \w+ Added Memories\s*"), re.compile(r"##? ")
_NOTICE_LINES, _DEEPEST = 6, 20


class _Mark(NamedTuple):
    """A mark is a line that holds only a tag or a comment."""

    line: int
    name: str
    is_tag: bool
    closes: bool

    def is_closed_by(self, other: "_Mark") -> bool:
        """Return whether the other mark closes this one. An opening comment often says more, such as a version."""
        return self.is_tag == other.is_tag and f"{self.name} ".startswith(f"{other.name} ")


def without_tool_blocks(text: str) -> str:
    """Return the text with each tool's block blanked, so that the other lines keep their numbers."""
    lines = text.split("\n")
    sections = [number for number, line in _outside_fences(lines) if _SECTION.match(line)]
    for start, end in pairwise((*sections, len(lines))):
        if _ADDED_MEMORIES.fullmatch(lines[start]):
            lines[start:end] = [""] * (end - start)
    opened: dict[tuple[bool, str], list[_Mark]] = {}
    for mark in _marks(lines):
        alike = opened.setdefault((mark.is_tag, mark.name.partition(" ")[0]), [])
        if not mark.closes:
            alike.append(mark)
        elif opening := next((each for each in reversed(alike[-_DEEPEST:]) if each.is_closed_by(mark)), None):
            while alike.pop() != opening:  # Marks that were opened within it and never closed.
                pass
            if _is_a_tools(opening, lines[opening.line : min(mark.line, opening.line + _NOTICE_LINES)]):
                lines[opening.line : mark.line + 1] = [""] * (mark.line + 1 - opening.line)
    return "\n".join(lines)


def _outside_fences(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the lines outside code fences, with their numbers. Inside a fence, a mark is only an example."""
    fence = ""
    for number, line in enumerate(lines):
        if found := _FENCE.match(line):
            fence = ("" if found[1].startswith(fence) else fence) if fence else found[1]
        elif not fence:
            yield number, line


def _marks(lines: Sequence[str]) -> Iterator[_Mark]:
    for number, line in _outside_fences(lines):
        if found := _MARK.fullmatch(line):
            if tag := found["tag"]:
                yield _Mark(number, tag.removeprefix("/"), True, tag.startswith("/"))
            else:
                words = re.findall(r"^/|[^\W_]+", found["comment"].strip().lower())
                name = " ".join(word for word in words if word not in _OPENING_WORDS | _CLOSING_WORDS)
                yield _Mark(number, name, False, not _CLOSING_WORDS.isdisjoint(words))


def _is_a_tools(opening: _Mark, first_lines: Sequence[str]) -> bool:
    if any(map(_NOTICE.search, first_lines)):
        return True
    if opening.is_tag:
        return _TOOLS_TAG.search(opening.name) is not None
    # "nextjs-agent-rules" is a tool's name for its block, and "my rules" is a person's.
    return not _THE_PERSONS.match(opening.name)
