"""This module reads the instruction files of coding agents as rules that can be used one at a time.

A rule's text is whole lines of the source. Every line with words in it ends up in a rule, a lead or a
heading, apart from front matter, comments, tools' blocks and lines that only import another file.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from lorepath.core.model.records import Rule, RuleFile
from lorepath.core.text.prose import ends_sentence, sentence_starts
from lorepath.hosts.table import hosts
from lorepath.readers.documents.markup.blocks import Block, Outline, leaves, parse, without_blobs
from lorepath.readers.documents.markup.front_matter import split_commas, split_front_matter, strings
from lorepath.readers.documents.markup.inline import unique, without_code
from lorepath.readers.documents.tool_blocks import without_tool_blocks

MAX_RULE_LINES = 25
# Past these, a list is taken to hold separate rules rather than the details of one.
_SHORT_LIST_LINES = 8
_SHORT_LIST_CHARACTERS = 700
# A lead is repeated with each rule under it, so a long one becomes a rule and lends only its end.
_MAX_LEAD = 300
# No one hard-wraps narrower than this, so a shorter line was ended on purpose.
_NARROWEST_WRAP = 60
# Bullets indented further stay with their parent, which also bounds the recursion.
_MAX_INDENT = 16

_ALWAYS = {"alwaysapply": True, "trigger": "always_on", "inclusion": "always"}
_RULE_NAMES = " | ".join(host.rules.pattern for host in hosts().values() if host.rules.pattern)
_RULE_FILE = re.compile(rf"(?:(?P<folder>.*?)/)??(?:{_RULE_NAMES})", re.VERBOSE)
_IMPORT = re.compile(r"(?<![^\s(])@((?:[\w.~/-]|\\ )*[\w/])")
_IMPORT_TARGET = re.compile(r"[.~]{0,2}/.+|.+\.(?:md|mdc|txt|rst|json|ya?ml|toml)|README|Makefile", re.IGNORECASE)
_ONLY_IMPORTS = re.compile(r"\s*+(?:[-*+] +)?(?:@(?:[\w.~/-]|\\ )++\s*+)++")
_ONLY_TAG = re.compile(r"\s*</?[\w-]+>\s*")
_INTRODUCES = re.compile(r"[:：][*_]{0,2}$|^(?:\*\*|__)[^*_\n]+(?:\*\*|__)$")
_UNFINISHED = re.compile(r"\b(?:a|an|and|as|at|by|for|from|in|is|not|of|on|or|than|that|the|to|use|with)$")
_DEPENDENT = re.compile(r"(?:This|That|These|It|They|Otherwise|Instead|Then|But|However|For example)\b")
_OWN_MARKER = re.compile(r"[•·▪✅❌⚠→]|\d+[、）]|\*\*[^*]{1,60}(?::\*\*|\*\*:)")


class _Piece(NamedTuple):
    """A piece holds the lines of one rule, with the text that introduces it."""

    start: int
    end: int
    lead: str | None


def is_rule_file(path: str) -> bool:
    """Return whether a POSIX path from the project's root names a rule file."""
    is_possible = path[-3:].lower() == ".md" or "/." in f"/{path}"  # This spares most of a checkout the long pattern.
    return is_possible and _RULE_FILE.fullmatch(path) is not None


def read_rules(path: str, text: str) -> RuleFile:
    """Return a file's rules. Raise `ReadError` for too deep nesting, or an alias bomb in the front matter."""
    front_matter, body = split_front_matter(without_blobs(text))
    outline = parse(without_tool_blocks(body), html=False)
    imports, import_lines = _imports(outline)
    if import_lines:
        kept = ("" if number in import_lines else line for number, line in enumerate(outline.lines, 1))
        outline = parse("\n".join(kept), html=False)
    place = _RULE_FILE.fullmatch(path)
    return RuleFile(
        rules=tuple(_rules(outline, _topic(front_matter), import_lines)),
        folder=(place["folder"] or "") if place else path.rpartition("/")[0],
        globs=_globs(front_matter),
        imports=imports,
        labels=_listed(front_matter, "labels", "label"),
    )


def _listed(front_matter: dict[str, Any], *keys: str) -> tuple[str, ...]:
    values = (value for key in keys for value in strings(front_matter.get(key)))
    return unique(item for value in values for item in split_commas(value))


def _globs(front_matter: dict[str, Any]) -> tuple[str, ...]:
    """Return the globs that scope a file. Cursor, Windsurf and Kiro can each say that it always applies instead."""
    always = any(front_matter.get(key) == value for key, value in _ALWAYS.items())
    return () if always else _listed(front_matter, "globs", "applyto", "paths", "filematchpattern")


def _imports(outline: Outline) -> tuple[tuple[str, ...], set[int]]:
    """Return the targets of `@path` outside code, and the lines that hold nothing else."""
    targets: list[str] = []
    lines: set[int] = set()
    for block in leaves(outline.blocks):
        if block.kind == "code":
            continue
        for number in range(block.start, block.end + 1):
            line = outline.lines[number - 1]
            found = _IMPORT.findall(without_code(line)) if "@" in line else []
            # `@team` and `@scope/package` are not files.
            files = [target for target in found if _IMPORT_TARGET.fullmatch(target)]
            targets += files
            if files and files == found and _ONLY_IMPORTS.fullmatch(line):
                lines.add(number)
    return unique(targets), lines


def _topic(front_matter: dict[str, Any]) -> tuple[str, ...]:
    """Return Cursor's `description`, which stands in for the heading of rules that have none."""
    return tuple(" ".join(text.split())[:_MAX_LEAD] for text in strings(front_matter.get("description"))[:1])


def _rules(outline: Outline, topic: tuple[str, ...], import_lines: set[int]) -> Iterator[Rule]:
    blocks = outline.blocks
    starts = [index for index, block in enumerate(blocks) if block.kind == "heading"]
    above: list[Block] = []
    for at, following in pairwise([-1, *starts, len(blocks)]):
        if at >= 0:
            above = [*(heading for heading in above if heading.level < blocks[at].level), blocks[at]]
        headings = tuple(heading.text for heading in above if heading.text)
        pieces = list(_split(outline, blocks[at + 1 : following], None))
        after = blocks[following] if following < len(blocks) else None
        if above and not pieces and _heads_nothing(outline, above[-1], after, import_lines):
            # Then the heading is the instruction.
            headings, pieces = headings[:-1], list(_cut(outline, blocks[at].start, blocks[at].end, None))
        for start, end, lead in pieces:
            yield Rule(
                headings=headings or topic,
                lead=lead,
                text=outline.text(start, end),
                start_line=start,
                end_line=end,
            )


def _heads_nothing(outline: Outline, heading: Block, after: Block | None, import_lines: set[int]) -> bool:
    below = range(heading.end, after.start if after else len(outline.lines) + 1)
    return bool(heading.text) and not (after and after.level > heading.level) and import_lines.isdisjoint(below)


def _split(outline: Outline, blocks: Sequence[Block], lead: str | None) -> Iterator[_Piece]:
    """Yield sibling blocks as rules. A paragraph stays with, or leads, the block that it introduces."""
    blocks = [block for block in blocks if block.kind != "rule"]
    index = 0
    while index < len(blocks):
        block = blocks[index]
        following = blocks[index + 1] if index + 1 < len(blocks) else None
        if following and _introduces(block, following):
            *earlier, (start, end) = _statements(outline, block)
            for span in earlier:
                yield from _cut(outline, *span, lead)
            yield from _introduced(outline, _Piece(start, end, lead), following)
            index += 2
        else:
            yield from _alone(outline, block, lead)
            index += 1


def _introduces(block: Block, following: Block) -> bool:
    if block.kind != "paragraph" or _ONLY_TAG.fullmatch(block.text):
        return False
    if following.kind == "code":
        return True
    last_line = block.text.rpartition("\n")[2]
    if following.kind == "paragraph":
        return bool(_INTRODUCES.search(last_line)) and not _INTRODUCES.search(following.text)
    adjoins = following.start == block.end + 1 and not _ends_statement(last_line)
    return adjoins or bool(_INTRODUCES.search(last_line))


def _introduced(outline: Outline, intro: _Piece, block: Block) -> Iterator[_Piece]:
    if _stays_whole(outline, intro.start, block):
        yield intro._replace(end=block.end)
    else:
        yield from _led(outline, intro, [block])


def _stays_whole(outline: Outline, start: int, block: Block) -> bool:
    """Return whether everything from `start` to the block's end makes one rule."""
    lines = block.end - start + 1
    if lines > MAX_RULE_LINES or block.kind == "table":
        return False
    # Steps make sense only together.
    if block.kind != "list" or block.ordered:
        return True
    short = block.end - block.start < _SHORT_LIST_LINES
    return short and len(outline.text(block.start, block.end)) <= _SHORT_LIST_CHARACTERS


def _led(outline: Outline, intro: _Piece, blocks: Sequence[Block]) -> Iterator[_Piece]:
    """Yield the rules of `blocks`, with the intro as their lead."""
    own = outline.text(intro.start, intro.end).strip()
    lead = f"{intro.lead}\n{own}" if intro.lead else own
    if len(lead) <= _MAX_LEAD and (pieces := list(_split(outline, blocks, lead))):
        yield from pieces
        return
    yield from _cut(outline, *intro)
    last_sentence = own[max(sentence_starts(own), default=0) :]
    yield from _split(outline, blocks, last_sentence if len(last_sentence) <= _MAX_LEAD else None)


def _alone(outline: Outline, block: Block, lead: str | None) -> Iterator[_Piece]:
    if block.kind == "list":
        for item in block.children:
            yield from _item(outline, item, lead)
    elif block.kind == "table" and any(map(str.isalnum, outline.text(block.start + 2, block.end))):
        header = outline.lines[block.start - 1].strip()
        if len(header) > _MAX_LEAD:
            yield from _cut(outline, block.start, block.start, lead)
        # The header leads the rows, so that it is shown with any part of them.
        yield from _cut(outline, block.start + 2, block.end, "\n".join(filter(None, (lead, header[:_MAX_LEAD]))))
    elif block.kind == "paragraph":
        for start, end in _statements(outline, block):
            yield from _cut(outline, start, end, lead)
    else:
        yield from _cut(outline, block.start, block.end, lead)


def _item(outline: Outline, item: Block, lead: str | None) -> Iterator[_Piece]:
    first, rest = item.children[:1], item.children[1:]
    whole = all(_stays_whole(outline, item.start, block) for block in rest)
    line = outline.lines[item.start - 1].expandtabs(4)
    too_deep = len(line) - len(line.lstrip()) > _MAX_INDENT
    if whole or too_deep or first[0].kind != "paragraph":
        yield from _cut(outline, item.start, item.end, lead)
    else:
        yield from _led(outline, _Piece(item.start, first[0].end, lead), rest)


def _statements(outline: Outline, paragraph: Block) -> list[tuple[int, int]]:
    """Return a paragraph's spans: one if it is wrapped prose, and one for each line if its lines stand alone."""
    lines = [line.strip() for line in outline.lines[paragraph.start - 1 : paragraph.end]]
    breaks = [_breaks(*pair) for pair in pairwise(lines)]
    wrapped = any(not is_break and len(line) >= _NARROWEST_WRAP for is_break, line in zip(breaks, lines, strict=False))
    # In wrapped prose, a sentence that ends with its line does so by chance.
    starts = [
        paragraph.start + index
        for index, is_break in enumerate(breaks, 1)
        if is_break and (not wrapped or len(lines[index - 1]) < _NARROWEST_WRAP or _OWN_MARKER.match(lines[index]))
    ]
    return [(start, after - 1) for start, after in pairwise([paragraph.start, *starts, paragraph.end + 1])]


def _ends_statement(line: str) -> bool:
    return ends_sentence(line) or line.endswith("；")


def _breaks(line: str, following: str) -> bool:
    """Return whether a new statement starts with the following line."""
    if _ONLY_TAG.fullmatch(line) or _ONLY_TAG.fullmatch(following) or _OWN_MARKER.match(following):
        return True
    if line.endswith((",", ":", "：", "，", "、", "(", "\\")) or _DEPENDENT.match(following):
        return False
    if _ends_statement(line):
        return True
    if _UNFINISHED.search(line):
        return False
    # A plain line may be in lower case throughout, but a capital starts a sentence that may run on.
    runs_on = line[:1].isupper() and following[:1].islower()
    return following[:1].isupper() or (len(line) < _NARROWEST_WRAP and not runs_on)


def _cut(outline: Outline, start: int, end: int, lead: str | None) -> Iterator[_Piece]:
    """Yield the lines in as few rules as the limit allows, cut at a blank line where there is one."""
    while start <= end:
        if not outline.lines[start - 1].strip():
            start += 1
            continue
        stop = min(end, start + MAX_RULE_LINES - 1)
        if stop < end:
            blank = (n for n in range(stop, start + MAX_RULE_LINES // 2, -1) if not outline.lines[n].strip())
            stop = next(blank, stop)
        while not outline.lines[stop - 1].strip():
            stop -= 1
        text = outline.text(start, stop)
        if any(map(str.isalnum, text)) and not _ONLY_TAG.fullmatch(text):
            yield _Piece(start, stop, lead)
        start = stop + 1
