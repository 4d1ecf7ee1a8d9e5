"""This module reads a long Markdown document, such as a changelog, and parses a chapter only when it is asked for.

Its headings are found by a scan, which is some twenty times faster than parsing. A heading that only the parser
would find, such as one that is indented, stays in the text of the chapter before it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from lorepath.core.model.records import Document, Section, Term
from lorepath.readers.documents import markdown
from lorepath.readers.documents.glossary import names_a_glossary, read_terms
from lorepath.readers.documents.markup.blocks import Block, definitions_in, heading_block, parse, without_blobs
from lorepath.readers.documents.markup.front_matter import split_front_matter

# From the line break before it: a heading of either style, or the code or comment in which there is none.
_LANDMARK = re.compile(
    r"""\n(?:
        (?P<marks>\#{1,6})(?:[ \t\xa0]++(?P<marked>[^\n]*+))?(?=\n|\Z)
      | [ ]{0,3}(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?s:.*?)(?:\n[ ]{0,3}(?P=fence)[`~]*+[ \t]*+(?=\n|\Z)|\Z)
      | [ ]{0,3}<!--(?s:.*?)(?:-->|\Z)
      | (?<=\n\n)(?![-*+][ \t]|\d++[.)][ \t]|---)(?P<underlined>[^\s<>|][^\n]*+)\n(?P<rule>=++|-++)[ \t]*+(?=\n|\Z)
    )""",
    re.VERBOSE,
)
_CLOSING_MARKS = re.compile(r"(?:^|[ \t])#++\Z")
_OPENING_CHARS = 32_000
_Part = TypeVar("_Part", Section, Term)


class Chapter(NamedTuple):
    """A chapter is a heading and the lines before the next one, not yet parsed."""

    key: str
    headings: tuple[str, ...]
    start_line: int
    text: str


class LongDocument:
    """This class finds a document's chapters. It raises `ReadError`, as `markdown.read_document` does."""

    def __init__(self, text: str) -> None:
        self.front_matter, self._body = split_front_matter(without_blobs(text))
        lines, found = self._body.split("\n"), markdown.chapters_of(list(_headings(self._body)))
        starts = [each.heading.start if each.heading else 1 for each in found]
        self.chapters = [
            Chapter(each.key, each.headings, start, "\n".join(lines[start - 1 : following - 1]))
            for each, start, following in zip(found, starts, [*starts[1:], len(lines) + 1], strict=True)
        ]
        self.opening = "\n".join(text[:_OPENING_CHARS].split("\n")[:-1])
        """Enough of its start to tell what sort of document it is."""
        first = "\n".join(each.text for each in self.chapters[:2])
        self.title = markdown.title_of(parse(first[:_OPENING_CHARS]), self.front_matter)

    def read(self, chapters: Sequence[Chapter]) -> Document:
        """Return the part of the document that lies in these chapters."""
        sections: list[Section] = []
        terms: list[Term] = []
        for key, headings, start, text in chapters:
            outline = parse(text)
            blocks, shift = outline.blocks, start - 1
            heading = blocks[0] if blocks and blocks[0].level else None
            parsed = markdown.Chapter(key, headings, heading, blocks[bool(heading) :])
            sections += (_shifted(each, shift) for each in markdown.sections_of(outline, [parsed], self._references))
            glossary = next(filter(names_a_glossary, headings[:-1]), self.title)
            terms += (_shifted(each, shift) for each in read_terms(outline, glossary))
        return Document(title=self.title, front_matter=self.front_matter, sections=tuple(sections), terms=tuple(terms))

    @cached_property
    def _references(self) -> dict[str, str]:
        return definitions_in(self._body)


def _headings(text: str) -> Iterator[Block]:
    text, line, position = f"\n\n{text}", 0, 0
    for found in _LANDMARK.finditer(text, 1):
        line, position = line + text.count("\n", position, found.start()), found.start()
        if found["marks"]:
            content = _CLOSING_MARKS.sub("", (found["marked"] or "").strip()).strip()
            block = heading_block(len(found["marks"]), content, line)
        elif found["rule"]:
            block = heading_block(1 if found["rule"][0] == "=" else 2, found["underlined"].strip(), line)
        else:
            continue
        if block.level:
            yield block


def _shifted(part: _Part, lines: int) -> _Part:
    return replace(part, start_line=part.start_line + lines, end_line=part.end_line + lines)
