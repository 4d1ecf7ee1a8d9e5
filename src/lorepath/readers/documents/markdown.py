"""This module reads a Markdown document as sections, one for each heading that has text of its own.

A section's text is the source's own lines, less comments and blobs. Its key is made from headings alone,
so it survives edits to the text, sections added elsewhere and a new title.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate

from lorepath.core.model.records import Document, Section
from lorepath.readers.documents.glossary import read_terms
from lorepath.readers.documents.markup import inline
from lorepath.readers.documents.markup.blocks import Block, Outline, leaves, parse, without_blobs
from lorepath.readers.documents.markup.front_matter import split_front_matter, strings

# About 500 tokens: enough to stand alone, and small enough that a package holds several.
MAX_SECTION_CHARACTERS = 2000
_MAX_SLUG = 80
# No slug starts with an underscore.
_TOP_KEY = "_top"
_BEFORE_TITLE_KEY = "_before"

_HTML_TITLE = re.compile(r"<h1\b[^<>]*>(.{1,1000}?)</h1>", re.DOTALL | re.IGNORECASE)

_Span = tuple[int, int]


@dataclass(slots=True)
class Chapter:
    """A chapter is a heading and the blocks before the next one."""

    key: str
    headings: tuple[str, ...] = ()
    heading: Block | None = None
    body: list[Block] = field(default_factory=list)


def read_document(text: str) -> Document:
    """Return a text as a document. Raise `ReadError` for too deep nesting, or an alias bomb in the front matter."""
    front_matter, body = split_front_matter(without_blobs(text))
    outline = parse(body)
    title = title_of(outline, front_matter)
    sections = sections_of(outline, chapters_of(outline.blocks), outline.references())
    return Document(title=title, front_matter=front_matter, sections=tuple(sections), terms=read_terms(outline, title))


def sections_of(outline: Outline, chapters: list[Chapter], references: Mapping[str, str]) -> Iterator[Section]:
    offsets = [0, *accumulate(len(line) + 1 for line in outline.lines)]
    for chapter in chapters:
        yield from _sections(outline, chapter, _parts(outline, chapter.body, offsets), references)


def title_of(outline: Outline, front_matter: Mapping[str, object]) -> str | None:
    if stated := strings(front_matter.get("title")):
        return stated[0]
    for block in outline.blocks:
        if block.kind == "heading":
            return (block.text or None) if block.level == 1 else None
        if block.kind == "html" and (match := _HTML_TITLE.search(outline.text(block.start, block.end))):
            return inline.plain(match[1]) or None
    return None


def chapters_of(blocks: list[Block]) -> list[Chapter]:
    headings = [block for block in blocks if block.kind == "heading"]
    top_level = [heading for heading in headings if heading.level == 1]
    title = top_level[0] if len(top_level) == 1 and top_level[0] is headings[0] else None
    chapters = [Chapter(_BEFORE_TITLE_KEY if title else _TOP_KEY)]
    ancestors: list[tuple[int, Chapter]] = []
    seen: Counter[str] = Counter()
    for block in blocks:
        if block.kind != "heading":
            chapters[-1].body.append(block)
            continue
        while ancestors and ancestors[-1][0] >= block.level:
            ancestors.pop()
        parent = ancestors[-1][1] if ancestors else Chapter(_TOP_KEY)
        key = _TOP_KEY if block is title else f"{parent.key}/{_slug(block.text)}".removeprefix(f"{_TOP_KEY}/")
        seen[key] += 1
        names = (*parent.headings, block.text) if block.text else parent.headings
        chapters.append(Chapter(key if seen[key] == 1 else f"{key}~{seen[key]}", names, block))
        ancestors.append((block.level, chapters[-1]))
    return chapters


def _slug(heading: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", heading).casefold())
    return "-".join(words)[:_MAX_SLUG] or "section"


def _parts(outline: Outline, body: list[Block], offsets: list[int]) -> list[_Span]:
    """Return spans that cover the body, each as long as the limit allows."""
    parts: list[_Span] = []
    for block in body:
        # A rule only separates, so it is kept where it falls between two blocks of one part.
        if block.kind == "rule":
            continue
        for start, end in _pieces(outline, block, offsets):
            if parts and offsets[end] - offsets[parts[-1][0] - 1] <= MAX_SECTION_CHARACTERS:
                parts[-1] = (parts[-1][0], end)
            else:
                parts.append((start, end))
    return parts


def _pieces(outline: Outline, block: Block, offsets: list[int]) -> Iterator[_Span]:
    """Yield the block whole if it fits, else a list's items, else its lines."""
    if offsets[block.end] - offsets[block.start - 1] <= MAX_SECTION_CHARACTERS:
        if outline.text(block.start, block.end).strip():
            yield block.start, block.end
    elif block.kind == "list":
        for item in block.children:
            yield from _pieces(outline, item, offsets)
    else:
        yield from ((n, n) for n in range(block.start, block.end + 1) if outline.lines[n - 1].strip())


def _sections(
    outline: Outline, chapter: Chapter, parts: list[_Span], references: Mapping[str, str]
) -> Iterator[Section]:
    prose = [block for block in leaves(chapter.body) if block.kind != "code"]
    ends = [block.end for block in prose]
    for number, (start, end) in enumerate(parts, 1):
        heading = chapter.heading if number == 1 else None
        within = prose[bisect_left(ends, start) : bisect_left(ends, end) + 1]
        texts = [outline.text(heading.start, heading.end)] if heading else []
        texts += [outline.text(max(block.start, start), min(block.end, end)) for block in within]
        yield Section(
            key=chapter.key if number == 1 else f"{chapter.key}+{number}",
            headings=chapter.headings,
            text=outline.text(start, end),
            start_line=heading.start if heading else start,
            end_line=end,
            links=inline.unique(link for text in texts for link in inline.links(text, references)),
            wiki_links=inline.unique(link for text in texts for link in inline.wiki_links(text)),
            paths=inline.unique(path for text in texts for path in inline.paths(text)),
        )
