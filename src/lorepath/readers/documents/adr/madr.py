"""This module writes a decision as a MADR 4 file, and reads such a file back as the same decision.

Text is written as it is, except that a character which would change the file's structure becomes a
character reference such as `&#35;`, which Markdown shows as the character. The front matter names
Lorepath as the generator, and only then is a file read this literally. It may still be edited by hand.
"""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any
from urllib.parse import quote, unquote

from msgspec.structs import replace

from lorepath.core.model.clock import DAY, day_of, to_datetime, to_millis
from lorepath.core.model.records import CitedLines, DecisionLink, DecisionRecord, Passage
from lorepath.readers.documents.adr.links import Relation
from lorepath.readers.documents.markup.blocks import Block, Outline

_GENERATOR = "lorepath"
_ID = "lorepath-id"
_REVIEW = "review-by"

_CONTEXT = "Context and Problem Statement"
_OPTIONS = "Considered Options"
_OUTCOME = "Decision Outcome"
_CONSEQUENCES = "Consequences"
_COMPARISON = "Pros and Cons of the Options"
_MORE = "More Information"
_ASSUMPTIONS = "Assumptions"
_OPEN_QUESTIONS = "Open Questions"
_EVIDENCE = "Evidence"
_CITED = "Cited Lines"
_CONTRADICTIONS = "Evidence Against"
_INVALIDATIONS = "Invalidated By"
_AFFECTS = "Affected Paths"
_LINKS = "Links"
_AGAINST = "Bad, because "
_RELATIONS: dict[Relation, str] = {
    "supersedes": "Supersedes",
    "superseded_by": "Superseded by",
    "amends": "Amends",
    "amended_by": "Amended by",
    "depends_on": "Depends on",
}

_UNSAFE = re.compile(
    r"""&(?=\#\d) | <(?=!--|/?lorepath) | (?<="),(?=\ because)
    | [^\S\ \n] | [\x00-\x08\x0e-\x1f\x7f\ufeff]            # what an editor or a decoder might change
    | [\x80-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]  # what steers, reorders or hides
    | ^\  | \ $ | \A\n | \n\Z | (?<=\n\n)\n                 # space that Markdown would drop
    | ^(?:[\#>+=|:<-] | \*(?=[*\ ]*$|\ ) | _(?=[_\ ]*$) | `(?=``) | ~(?=~~) | \[(?=[^\]\n]{0,999}\]:))""",
    re.MULTILINE | re.VERBOSE,
)
_UNSAFE_IN_CODE = re.compile(
    r"""&(?=\#\d) | <(?=(?:!--\ )?/?lorepath) | [^\S\ \t] | [\x00-\x08\x0e-\x1f\x7f-\x9f\ufeff]
    | [\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]""",
    re.VERBOSE,
)
_FENCE = re.compile(r"(?:`{3,}|~{3,}).*?\bfingerprint=(?P<versions>[0-9a-f.,]+)(?: +commit=(?P<commit>[0-9a-f]+))?")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)", re.MULTILINE)
_REFERENCE = re.compile(r"&#(\d{1,6});")
_HEADING = re.compile(r"(#{1,6})(?: +(.*))?")
_CHOSEN = re.compile(r'Chosen option: "(.*?)"(?:, because\s(.*)|\.(?:\n\n.*)??)', re.DOTALL)
_LINK = re.compile(
    r"(?P<verb>[A-Z][a-z]+(?: by| on)?) \[?(?:ADR-(?P<number>\d{1,18})|[^\[\]]*)(?:\]\((?P<path>\S*)\))?"
)


def write_madr(record: DecisionRecord) -> str:
    """Return a record as MADR. `read_decision` gives all back but the lines, and takes the number from the path."""
    choice = [record.choice] if record.choice else []
    more = [
        *_section(3, _ASSUMPTIONS, _bullets(each.text for each in record.assumptions)),
        *_section(3, _OPEN_QUESTIONS, _bullets(each.text for each in record.open_questions)),
        *_section(3, _EVIDENCE, _bullets(each.text for each in record.evidence)),
        *_section(3, _CONTRADICTIONS, _bullets(each.text for each in record.contradictions)),
        *_section(3, _INVALIDATIONS, _bullets(each.text for each in record.invalidations)),
        *_section(3, _AFFECTS, _bullets(record.affects)),
        *_section(3, _LINKS, _bullets(map(_link, record.links))),
        *_section(3, _CITED, [block for each in record.cited for block in _quoted(each)]),
    ]
    outcome = [
        *map(_outcome, choice),
        *_section(3, _CONSEQUENCES, _bullets(each.text for each in record.consequences)),
    ]
    blocks = [
        _front_matter(record),
        _heading(1, record.title),
        *_section(2, _CONTEXT, [_escape(record.question.text)] if record.question else []),
        *_section(2, _OPTIONS, _bullets(each.text for each in (*choice, *record.alternatives))),
        *_section(2, _OUTCOME, outcome),
        *_section(2, _COMPARISON, list(_comparison(record.alternatives))),
        *_section(2, _MORE, more),
    ]
    return "\n\n".join(blocks) + "\n"


def _front_matter(record: DecisionRecord) -> str:
    lines = [] if record.status == "unknown" else [f"status: {record.status}"]
    if record.date is not None:
        exact = to_datetime(record.date).isoformat().replace("+00:00", "Z")
        lines.append(f"date: {exact if record.date % DAY else day_of(record.date)}")
    if record.review_by is not None:
        exact = to_datetime(record.review_by).isoformat().replace("+00:00", "Z")
        lines.append(f"{_REVIEW}: {exact if (record.review_by + 1) % DAY else day_of(record.review_by)}")
    fields = {"confidence": record.confidence, "reversibility": record.reversibility, _ID: record.recorded_id}
    lines += [f"{key}: {json.dumps(value)}" for key, value in fields.items() if value is not None]
    return "\n".join(["---", *lines, f"generator: {_GENERATOR}", "---"])


def _section(level: int, name: str, blocks: list[str]) -> list[str]:
    return [_heading(level, name), *blocks] if blocks else []


def _heading(level: int, text: str) -> str:
    # A heading has one line, and Markdown drops a `#` that ends it.
    return "#" * level + " " + re.sub(r"\n|(?<=[ #])#$", _reference, _escape(text))


def _bullets(texts: Iterable[str], prefix: str = "") -> list[str]:
    items = [f"* {prefix}" + re.sub(r"\n(?=.)", "\n  ", _escape(text)) for text in texts]
    return ["\n".join(items)] if items else []


def _outcome(choice: Passage) -> str:
    ending = f", because {_escape(choice.reason)}" if choice.reason else "."
    option = _escape(choice.text).replace('".\n', '"&#46;\n')
    return f'Chosen option: "{option}"{ending}'


def _comparison(alternatives: tuple[Passage, ...]) -> Iterator[str]:
    # Reasons are matched to options by name and order, so a repeated name always gets its heading.
    names = Counter(each.text for each in alternatives)
    for each in alternatives:
        if each.reason or names[each.text] > 1:
            yield _heading(3, each.text)
            yield from _bullets([each.reason] if each.reason else [], _AGAINST)


def _quoted(cited: CitedLines) -> tuple[str, str]:
    """Return a citation's label and code block. The hashes follow the fence's language, where no page shows them."""
    lines = [_UNSAFE_IN_CODE.sub(_reference, each) for each in cited.excerpt]
    fence = "`" * max([3, *(len(run) + 1 for each in lines for run in re.findall("`+", each))])
    language = re.search(r"\.([a-z]+)(?::[\d-]+)?$", cited.citation)
    notes = f"fingerprint={','.join(cited.fingerprints)}" + (f" commit={cited.commit}" if cited.commit else "")
    opening = f"{fence}{language[1] if language else 'text'} {notes}"
    return f"From {_escape(cited.citation)}:", "\n".join([opening, *lines, fence])


def _link(link: DecisionLink) -> str:
    name = None if link.number is None else f"ADR-{link.number:04d}"
    if link.path is None:
        return f"{_RELATIONS[link.relation]} {name or 'another record'}"
    label = name or quote(link.path.rpartition("/")[2], safe=" ").replace("ADR-", "ADR ")
    return f"{_RELATIONS[link.relation]} [{label}]({quote(link.path)})"


def _reference(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"


def _escape(text: str) -> str:
    return _LIST_NUMBER.sub(lambda match: f"{match[1]}&#{ord(match[2])};", _UNSAFE.sub(_reference, text))


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        return match[0] if 0xD800 <= int(match[1]) <= 0xDFFF else chr(int(match[1]))

    return _REFERENCE.sub(character, text)


def is_own(front_matter: dict[str, Any]) -> bool:
    return front_matter.get("generator") == _GENERATOR


class _Sections:
    """This class holds the blocks under each heading of a file that `write_madr` wrote."""

    def __init__(self, outline: Outline) -> None:
        # A space that ends a line of the text was written as a reference, so any that is left is an editor's.
        self.outline = Outline([line.rstrip(" ") for line in outline.lines], outline.blocks)
        self.title: str | None = None
        self.named: dict[str, list[Block]] = defaultdict(list)
        self.arguments: dict[str, deque[list[Block]]] = defaultdict(deque)
        blocks: list[Block] = []
        comparing = False
        for block in outline.blocks:
            heading = _HEADING.fullmatch(outline.lines[block.start - 1].rstrip())
            if not heading:
                blocks.append(block)
                continue
            level, name = len(heading[1]), _unescape(heading[2] or "")
            comparing = name == _COMPARISON if level <= 2 else comparing
            if level == 1 and self.title is None:
                self.title, blocks = name, []
            elif comparing and level == 3:
                self.arguments[name].append(blocks := [])
            else:
                blocks = self.named[name]

    def whole(self, name: str) -> Passage | None:
        """Return a section's source, which is still escaped."""
        if not (blocks := self.named[name]):
            return None
        start, end = blocks[0].start, blocks[-1].end
        return Passage(text=self.outline.text(start, end), start_line=start, end_line=end)

    def points(self, blocks: list[Block]) -> tuple[Passage, ...]:
        items = [item for block in blocks for item in (block.children if block.kind == "list" else [block])]
        sources = (self.outline.text(item.start, item.end) for item in items)
        texts = (re.sub(r"\A(?:[-*+]|\d+[.)])(?: +|\Z)|(?<=\n) +", "", source) for source in sources)
        return tuple(
            Passage(text=_unescape(text), start_line=item.start, end_line=item.end)
            for item, text in zip(items, texts, strict=True)
        )

    def listed(self, name: str) -> tuple[Passage, ...]:
        return self.points(self.named[name])


def read_own(
    outline: Outline, front_matter: dict[str, Any], described: DecisionRecord, stated: list[DecisionLink]
) -> DecisionRecord:
    """Complete a record whose status, date and `stated` links were read as any other record's are."""
    sections = _Sections(outline)
    question, choice = sections.whole(_CONTEXT), _read_choice(sections.whole(_OUTCOME))
    links = [link for point in sections.listed(_LINKS) for link in _read_link(point.text)]
    reversibility, recorded_id = front_matter.get("reversibility"), front_matter.get(_ID)
    return replace(
        described,
        title=sections.title or described.title,
        question=question and replace(question, text=_unescape(question.text)),
        choice=choice,
        alternatives=tuple(_read_alternatives(sections, choice)),
        consequences=sections.listed(_CONSEQUENCES),
        assumptions=sections.listed(_ASSUMPTIONS),
        open_questions=sections.listed(_OPEN_QUESTIONS),
        evidence=sections.listed(_EVIDENCE),
        cited=tuple(_read_cited(sections)),
        contradictions=sections.listed(_CONTRADICTIONS),
        invalidations=sections.listed(_INVALIDATIONS),
        review_by=_read_review(str(front_matter.get(_REVIEW))),
        affects=tuple(point.text for point in sections.listed(_AFFECTS)),
        links=(*links, *(link for link in dict.fromkeys(stated) if link not in links)),
        reversibility=reversibility if isinstance(reversibility, str) else None,
        recorded_id=recorded_id if isinstance(recorded_id, str) else None,
    )


def _read_review(text: str) -> int | None:
    """Return the time of a review. A bare date includes that whole day."""
    time = to_millis(text)
    return time if time is None or ":" in text else time + DAY - 1


def _read_cited(sections: _Sections) -> Iterator[CitedLines]:
    for label, code in pairwise(sections.named[_CITED]):
        opening, *lines = sections.outline.lines[code.start - 1 : code.end]
        if code.kind == "code" and (notes := _FENCE.match(opening.strip())):
            named = sections.outline.text(label.start, label.end).strip().removeprefix("From ").removesuffix(":")
            yield CitedLines(
                citation=_unescape(named),
                fingerprints=tuple(notes["versions"].split(",")),
                commit=notes["commit"],
                excerpt=tuple(_unescape(each.rstrip()) for each in lines[:-1]),
            )


def _read_choice(outcome: Passage | None) -> Passage | None:
    if outcome is None:
        return None
    match = _CHOSEN.fullmatch(outcome.text)
    text, reason = match.groups() if match else (outcome.text, None)
    return replace(outcome, text=_unescape(text), reason=reason and _unescape(reason))


def _read_alternatives(sections: _Sections, choice: Passage | None) -> Iterator[Passage]:
    options = sections.listed(_OPTIONS)
    chosen = next((option for option in options if choice and option.text == choice.text), None)
    for option in options:
        if option is not chosen:
            waiting = sections.arguments[option.text]
            points = sections.points(waiting.popleft()) if waiting else ()
            against = [each.text.removeprefix(_AGAINST) for each in points if each.text.startswith(_AGAINST)]
            yield replace(option, reason="; ".join(against) or None)


def _read_link(text: str) -> Iterator[DecisionLink]:
    match = _LINK.fullmatch(text)
    for relation, verb in _RELATIONS.items():
        if match and match["verb"] == verb and (match["path"] or match["number"]):
            number = int(match["number"]) if match["number"] else None
            yield DecisionLink(relation=relation, path=match["path"] and unquote(match["path"]), number=number)
