"""This module parses Markdown into a tree of blocks that know their lines.

Comments and blobs are taken out without moving any line, so a span always points into the source.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from lorepath.core.errors import ReadError
from lorepath.readers.documents.markup.inline import plain
from lorepath.readers.limits import MAX_NESTING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

BLOB_MARKER = "[blob]"
# Longer than this, it is a paragraph that happens to have a rule under it.
_MAX_HEADING = 300

_KINDS = {
    "blockquote_open": "quote",
    "bullet_list_open": "list",
    "code_block": "code",
    "fence": "code",
    "heading_open": "heading",
    "hr": "rule",
    "html_block": "html",
    "list_item_open": "item",
    "ordered_list_open": "list",
    "paragraph_open": "paragraph",
    "table_open": "table",
    "tr_open": "row",
}
_LINE_OF_HTML = re.compile(r"^[ \t>*+\d.)-]*+<", re.MULTILINE)
_DATA_URI = re.compile(r"(?<=data:)([\w.+-]{1,30}/[\w.+;=-]{1,80},)[\w+/=%.-]{64,}", re.ASCII)
_BASE64 = re.compile(
    r"""(?<![\w+/-])(?:
        [\w+/-]{256,}+=*                                                        # on one line
        | [\w+/]{60,}+(?:\n[ \t]*+[\w+/]{60,}+){5,}+(?:\n[ \t]*+[\w+/]++=)?=*   # or wrapped
    )""",
    re.ASCII | re.VERBOSE,
)
_CODE_OR_COMMENT = re.compile(r"(?<![`\\])(`{1,3})(?!`)(?s:.{1,400}?)(?<!`)\1(?!`)|(?<!\\)<!--")
_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]\n]{1,200})\]:[ \t]*<?([^\s<>]+)", re.MULTILINE)
# On many Mac keyboards `#` takes the Option key, and holding it too long turns the space into this one.
_TYPED_NO_BREAK = re.compile(r"^(#{1,6})\xa0", re.MULTILINE)
_HEADING_ID = re.compile(r" ?\{ ?[#:][^{}]*\}$")


@dataclass(slots=True)
class Block:
    """A block is one paragraph, heading, list or the like, with its lines."""

    kind: str
    """heading, paragraph, list, item, quote, table, row, code, html or rule."""
    start: int
    end: int
    text: str = ""
    """A paragraph's source without its indent, or a heading's plain words."""
    level: int = 0
    ordered: bool = False
    cells: list[str] = field(default_factory=list)
    children: list["Block"] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Outline:
    """An outline is a Markdown text as blocks."""

    lines: list[str]
    blocks: list[Block]

    def text(self, start: int, end: int) -> str:
        return "\n".join(self.lines[start - 1 : end])

    def references(self) -> dict[str, str]:
        return definitions_in("\n".join(block.text for block in self.blocks if block.text.startswith("[")))


def parse(text: str, *, html: bool = True) -> Outline:
    """Return a text's outline. Without `html`, Markdown between tags such as `<rules>` is read as Markdown."""
    if "<!--" in text:
        text = _without_comments(_outline(text, html=True))
    return _outline(text, html=html)


def leaves(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks that hold no others, in order."""
    pending = list(blocks)[::-1]
    while pending:
        block = pending.pop()
        if block.children:
            pending += block.children[::-1]
        else:
            yield block


def heading_block(level: int, content: str, line: int) -> Block:
    """Return the block that `parse` makes of this heading. A heading that is too long becomes a paragraph."""
    block = Block("heading", line, line, level=level)
    _fill(block, _uncommented(content).strip() if "<!--" in content else content)
    return block


def definitions_in(text: str) -> dict[str, str]:
    """Return the target of each `[label]: target` line, by its case-folded label."""
    return {" ".join(label.casefold().split()): target for label, target in _DEFINITION.findall(text)}


def without_blobs(text: str) -> str:
    return _BASE64.sub(_blob_marker, _DATA_URI.sub(rf"\1{BLOB_MARKER}", text) if "data:" in text else text)


def _blob_marker(match: re.Match[str]) -> str:
    run = match[0]
    # A table's rule, a long path or a list of hashes lacks one of these.
    encoded = all(re.search(kind, run) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
    return BLOB_MARKER + "\n" * run.count("\n") if encoded else run


@cache
def _parser(html: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # At its own limit markdown-it drops the rest of the text silently, so ours has to come first.
    parser = MarkdownIt("commonmark", {"html": html, "maxNesting": 4 * MAX_NESTING})
    parser.enable("table").disable(["inline", "text_join", "reference"])
    tokenize = parser.block.tokenize

    def bounded(state: "StateBlock", start: int, end: int) -> None:
        if state.env["depth"] > MAX_NESTING:
            raise ReadError(f"its lists or quotes are nested deeper than the limit of {MAX_NESTING} levels")
        state.env["depth"] += 1
        tokenize(state, start, end)
        state.env["depth"] -= 1

    parser.block.tokenize = bounded  # type: ignore[method-assign, assignment]
    return parser


@lru_cache(maxsize=1)  # A file is read as a document and then as a decision.
def _tokens(source: str, html: bool) -> list["Token"]:
    return _parser(html).parse(source + "\n", {"depth": 0})


def _outline(text: str, *, html: bool) -> Outline:
    lines = text.split("\n")
    root = Block("root", 1, len(lines))
    # One entry for each open token. A token that makes no block repeats its parent.
    opened = [root]
    source = _TYPED_NO_BREAK.sub(r"\1 ", text.replace("\r", " "))
    for token in _tokens(source, html and _LINE_OF_HTML.search(source) is not None):
        block = opened[-1]
        if token.type in _KINDS and token.map:
            start, end = token.map[0] + 1, min(token.map[1], len(lines))
            while end > start and not lines[end - 1].strip():
                end -= 1
            block = Block(_KINDS[token.type], start, end, ordered=token.tag == "ol")
            block.level = int(token.tag[1]) if block.kind == "heading" else 0
            opened[-1].children.append(block)
        elif token.type == "inline":
            _fill(block, token.content)
        if token.nesting > 0:
            opened.append(block)
        elif token.nesting < 0:
            opened.pop()
    return Outline(lines, root.children)


def _fill(block: Block, content: str) -> None:
    if block.kind == "row":
        block.cells.append(content)
    elif block.kind == "heading" and len(words := _HEADING_ID.sub("", plain(content))) <= _MAX_HEADING:
        block.text = words
    else:
        block.kind, block.level, block.text = "paragraph", 0, content


def _without_comments(outline: Outline) -> str:
    lines = list(outline.lines)
    for block in leaves(outline.blocks):
        if block.kind != "code" and "<!--" in (source := outline.text(block.start, block.end)):
            for index, line in enumerate(_uncommented(source).split("\n"), block.start - 1):
                if line != lines[index]:
                    lines[index] = line.rstrip()
    return "\n".join(lines)


def _uncommented(source: str) -> str:
    kept, copied, position = [], 0, 0
    while match := _CODE_OR_COMMENT.search(source, position):
        position = match.end()
        if match[0] == "<!--":
            closing = source.find("-->", match.start() + 2)
            if closing < 0:
                break
            kept += [source[copied : match.start()], "\n" * source.count("\n", match.start(), closing)]
            copied = position = closing + len("-->")
    return "".join(kept) + source[copied:]
