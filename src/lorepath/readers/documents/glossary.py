"""This module finds the terms that a document defines.

Only a glossary counts: text under a heading or title that calls itself one, or a table of terms.
"""

import re
from collections.abc import Iterator, Sequence

from lorepath.core.model.records import Term
from lorepath.readers.documents.markup.blocks import Block, Outline
from lorepath.readers.documents.markup.inline import plain, unique

_MAX_NAME_WORDS = 6
_MAX_NAME = 80

_GLOSSARY = re.compile(
    r"""\b(?:glossary|glossar|glossaire|glosario|terminology|vocabulary|nomenclature|lexicon|jargon
        |ubiquitous\ language)\b | 术语 | 術語 | 用語 | 词汇
    | ^[\W\d]*(?:(?:key|common|core|domain|project|defined|technical|important|list\ of|definitions?\ of)\ )?
      (?:(?:terms|definitions|words|acronyms|abbreviations|concepts)(?:,?\ and|,|\ &)\ )*
      (?:terms|definitions|words|acronyms|abbreviations|(?<=and\ )concepts)
      (?:\ used)?\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_TERM_COLUMN = re.compile(r"terms?|words?|concept|acronym|abbreviation|术语|用語", re.IGNORECASE)
_MEANING_COLUMN = re.compile(r"meaning|means|definition|description|explanation|stands for|含义|定义", re.IGNORECASE)
_ALIAS_COLUMN = re.compile(r"alias|synonym|also|a\.?k\.?a", re.IGNORECASE)
_NOT_A_NAME = re.compile(r"notes?|examples?|see also|see|references|todo|warning|tip|\w|\w ?[-–] ?\w", re.IGNORECASE)

_MARKED_ENTRY = re.compile(
    r"(?P<name>(\*\*|__|`|\*)[^*`\n]{1,80}?\2(?: \([^()\n]{1,80}\))?)"
    r"(?: ?[:：]| ?[–—]| --? | *\n| )?(?P<definition>.*)",
    re.DOTALL,
)
_PLAIN_ENTRY = re.compile(r"(?P<name>[^:：\n]{1,80}?)(?:: |：| [–—-] )(?P<definition>.+)", re.DOTALL)
_BRACKETED = re.compile(r"(.+?) \((?:also(?: known as| called)?:? |aka |a\.k\.a\. |or )?([^()]+)\)")
_HTML_ENTRY = re.compile(r"<dt\b[^<>]*>(.{1,200}?)</dt>\s*+<dd\b[^<>]*>(.{1,2000}?)</dd>", re.DOTALL)


def read_terms(outline: Outline, title: str | None) -> tuple[Term, ...]:
    """Return the terms of a document's glossaries. A title that names a glossary makes the whole document one."""
    whole = bool(title and _GLOSSARY.search(title))
    terms: list[Term | None] = []
    glossary_level: int | None = None
    groups = list(_under_headings(outline.blocks))
    for index, (heading, body) in enumerate(groups):
        if heading and glossary_level is not None and heading.level <= glossary_level:
            glossary_level = None
        names_glossary = bool(heading and _GLOSSARY.search(heading.text))
        if heading and names_glossary and glossary_level is None:
            glossary_level = heading.level
        inside = whole or glossary_level is not None
        entries = [term for block in body if block.kind == "table" for term in _rows(block, inside)]
        if inside:
            entries += _entries(outline, body)
        following = groups[index + 1][0] if index + 1 < len(groups) else None
        groups_others = heading and following and following.level > heading.level
        defines = inside and not names_glossary and not groups_others and len(entries) < 2
        if heading and body and defines and (term := _subheading(outline, heading, body)):
            entries = [term]
        terms += entries
    return tuple(sorted(filter(None, terms), key=lambda term: term.start_line))


def names_a_glossary(heading: str) -> bool:
    return _GLOSSARY.search(heading) is not None


def _under_headings(blocks: Sequence[Block]) -> Iterator[tuple[Block | None, list[Block]]]:
    heading: Block | None = None
    body: list[Block] = []
    for block in blocks:
        if block.kind == "heading":
            yield heading, body
            heading, body = block, []
        elif block.kind != "rule":
            body.append(block)
    yield heading, body


def _subheading(outline: Outline, heading: Block, body: list[Block]) -> Term | None:
    return _term(heading.text, outline.text(body[0].start, body[-1].end), heading.start, body[-1].end)


def _rows(table: Block, in_glossary: bool) -> Iterator[Term]:
    header = [plain(cell) for cell in table.children[0].cells]
    meaning = next((i for i, name in enumerate(header) if i and _MEANING_COLUMN.search(name)), None)
    if len(header) < 2 or not (in_glossary or (meaning and _TERM_COLUMN.fullmatch(header[0]))):
        return
    alias = next((i for i, name in enumerate(header) if i and _ALIAS_COLUMN.match(name)), None)
    for row in table.children[1:]:
        aliases = plain(row.cells[alias]) if alias else ""
        if term := _term(plain(row.cells[0]), row.cells[meaning or 1], row.start, row.end, aliases):
            yield term


def _entries(outline: Outline, body: list[Block]) -> list[Term]:
    terms: list[Term | None] = []
    for index, block in enumerate(body):
        if block.kind == "list":
            terms += [_bullet(outline, item) for item in block.children if item.children]
        elif block.kind == "html":
            pairs = _HTML_ENTRY.findall(outline.text(block.start, block.end))
            terms += [_term(plain(name), plain(meaning), block.start, block.end) for name, meaning in pairs]
        elif block.kind == "paragraph":
            after = body[index + 1] if index + 1 < len(body) else None
            terms += _paragraph(block, after if after and after.text.startswith(": ") else None)
    return [term for term in terms if term]


def _bullet(outline: Outline, item: Block) -> Term | None:
    first = item.children[0]
    match = _MARKED_ENTRY.fullmatch(first.text) or _PLAIN_ENTRY.fullmatch(first.text)
    if not match:
        return None
    definition = match["definition"] + "\n" + outline.text(first.end + 1, item.end)
    return _term(plain(match["name"]), definition, item.start, item.end)


def _paragraph(block: Block, definition: Block | None) -> Iterator[Term | None]:
    """Yield the entries that start a line: `**Term**: meaning`, or `Term` with `: meaning` below it."""
    if definition and "\n" not in block.text:
        yield _term(plain(block.text), definition.text[1:], block.start, definition.end)
        return
    line = block.start
    for entry in re.split(r"\n(?=\*\*[^*\n]{1,80}(?::\*\*|\*\*(?::| [–—-] ))|[^:\n].*\n: )", block.text):
        end = line + entry.count("\n")
        name, _, rest = entry.partition("\n")
        if rest.startswith(": "):
            yield _term(plain(name), rest[1:].replace("\n: ", "\n"), line, end)
        elif entry.startswith(("**", "__")) and (match := _MARKED_ENTRY.fullmatch(entry)):
            yield _term(plain(match["name"]), match["definition"], line, end)
        line = end + 1


def _term(name: str, definition: str, start: int, end: int, aliases: str = "") -> Term | None:
    name = name.rstrip(":：. ")
    if not name or len(name) > _MAX_NAME or _NOT_A_NAME.fullmatch(name) or not definition.strip():
        return None
    if match := _BRACKETED.fullmatch(name):
        name, aliases = match[1], f"{match[2]},{aliases}"
    if len(name.split()) > _MAX_NAME_WORDS:
        return None
    others = unique(alias.strip() for alias in re.split("[,;]", aliases) if alias.strip(" -–—"))
    return Term(name=name, definition=definition.strip(), aliases=others, start_line=start, end_line=end)
