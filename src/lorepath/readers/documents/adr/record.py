"""This module tells a decision record from other documents, and puts its parts together."""

import re
from pathlib import PurePosixPath

from msgspec.structs import replace

from lorepath.core.model.records import DecisionLink, DecisionRecord, Passage
from lorepath.core.text.prose import clip, share
from lorepath.core.text.rejected_options import CHOICES, OFFERS, REJECTIONS, other_of_two, rejected_among
from lorepath.readers.documents.adr import madr, title_and_status
from lorepath.readers.documents.adr.alternatives import (
    MAX_ALTERNATIVE,
    MAX_REASON,
    Verdict,
    chosen_options,
    merits,
    rejected_options,
)
from lorepath.readers.documents.adr.links import read_links, stated_links
from lorepath.readers.documents.adr.options import MAX_COMPARED, ORDINAL, Option, listed_options, options_in_passing
from lorepath.readers.documents.adr.plain_text import first_sentence, plain_sentences
from lorepath.readers.documents.adr.question_and_choice import (
    MAX_PASSAGE,
    YStatement,
    decision_nodes,
    find_y_statement,
    names_its_option,
    own_body,
    read_choice,
    read_points,
    read_question,
)
from lorepath.readers.documents.adr.sections import OPTION_ROLES, Parts, body, find_parts
from lorepath.readers.documents.adr.tree import Node, prose
from lorepath.readers.documents.markup import inline
from lorepath.readers.documents.markup.blocks import parse, without_blobs
from lorepath.readers.documents.markup.front_matter import split_front_matter, strings

_RECORDS_FOLDER = re.compile(
    r"(?:^|[/_. -])(?:adrs?|d[eé]cisi[oó]n(?:e?s)?|decisões|decisoes|entscheidungen|decision[_-]?(?:records?|logs?))/",
    re.IGNORECASE,
)
_TEMPLATE_NAME = re.compile(
    r"(?:(?:[a-z]{2,10}-)?m?adr|decision|record|nygard|[\W\d_]|[xn]{3,})*+(?:template|skeleton)"
    r"(?:[\W_](?:adr|bare|minimal|short|long|full))*",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"\{[^{}]*\}+|\[[^\[\]]*\]|<[^<>]*>|(?:short |adr |decision )?title(?: of .*| here)?"
    r"|(?:ADR[ -]?)?(?:N{3,}|X{3,}|NUMBER|[{\[<]\w+[}\]>])[.:] .*",
    re.IGNORECASE,
)
_MENU_OF_STATUSES = re.compile(
    r"(?:proposed|draft)\W*(?:[|/,]|or)\W*\w+\W*(?:[|/,]|or)\W*(?:accepted|rejected|dep|sup)", re.I
)
_MAY_DECIDE = re.compile(r"d[eé]ci[ds]|status|chosen|adr|entscheid|besluit|решени|결정|[决決]", re.IGNORECASE)
_POINTS_ELSEWHERE = re.compile(r"(?:it )?comes out best|\(?see below", re.IGNORECASE)
_CITATION = re.compile(r"`?([\w.@+/-]+\.\w+(?::\d+(?:-\d+)?)?)`?(?:\s|$)")
# Further into a long decision, `instead of` is about its details.
_OPENING_BLOCKS = 2


def read_decision(path: str, text: str) -> DecisionRecord | None:
    """Return the decision in a file, or None if the file is something else, such as a guide, template or index.

    Raises `ReadError` for nesting past the limit, and for an alias bomb in the front matter.
    """
    front_matter, source = split_front_matter(text)
    if madr.is_own(front_matter):
        parts = find_parts(parse(source), front_matter)
        described = replace(_described(path, parts), number=title_and_status.number_in(title_and_status.name_of(path)))
        return madr.read_own(parts.outline, front_matter, described, stated_links(parts))
    if not _MAY_DECIDE.search(path) and not _MAY_DECIDE.search(text):
        return None
    parts = find_parts(parse(without_blobs(source), html=False), front_matter)
    y_statement = find_y_statement(parts)
    if is_template(path, parts) or not _is_record(path, parts, y_statement):
        return None
    return read_parts(path, parts, read_links(parts))


def read_parts(path: str, parts: Parts, links: tuple[DecisionLink, ...]) -> DecisionRecord:
    """Return the decision in parts that are known to be a record, be it a file or one entry of a log."""
    record = _with_reasoning(_described(path, parts), parts, find_y_statement(parts))
    superseded = any(link.relation == "superseded_by" for link in links)
    return replace(record, links=links, status="superseded" if superseded else record.status)


def is_template(path: str, parts: Parts) -> bool:
    return bool(
        _TEMPLATE_NAME.fullmatch(PurePosixPath(path).stem)
        or _PLACEHOLDER.fullmatch(title_and_status.title_and_number(path, parts)[0])
        or any(_MENU_OF_STATUSES.search(line) for line in title_and_status.status_lines(parts)[:1])
    )


def _is_record(path: str, parts: Parts, y_statement: YStatement | None) -> bool:
    """Return whether a file is a record. The more its name and place suggest one, the less its text has to show."""
    name = title_and_status.name_of(path)
    numbered = title_and_status.is_numbered(name)
    filed = _RECORDS_FOLDER.search(path) is not None
    identified = any(
        re.match(title_and_status.IDENTIFIER, text) for text in (name, title_and_status.stated_title(parts))
    )
    decides, has_context = bool(parts.all("decision")), bool(parts.all("context"))
    has_status = title_and_status.read_status(parts) != "unknown"
    weighs = bool(parts.all("consequences", *OPTION_ROLES))
    if identified or (filed and numbered):
        return decides or has_status or bool(y_statement) or (has_context and len(parts.by_role) > 1)
    is_index = PurePosixPath(path).stem.lower() in ("readme", "index", "contributing", "changelog")
    is_log = len(parts.all("decision")) > 1 and max(len(parts.all("context")), len(parts.all("status"))) > 1
    if (is_index and not numbered) or is_log:
        return False
    if filed:
        return bool(y_statement) or (decides + has_status + has_context + weighs >= 2 and (decides or has_status))
    return (bool(y_statement) and (numbered or has_status or len(prose([parts.root])) < 10)) or (
        decides and has_status + has_context + weighs >= 2
    )


def _described(path: str, parts: Parts) -> DecisionRecord:
    title, number = title_and_status.title_and_number(path, parts)
    return DecisionRecord(
        title=title,
        number=number,
        status=title_and_status.read_status(parts),
        date=title_and_status.read_date(path, parts),
        confidence=_confidence(_field(parts, "confidence")),
        reversibility=_field(parts, "reversibility"),
    )


def _field(parts: Parts, name: str) -> str | None:
    labelled = [inline.plain(field.value) for field in parts.fields if field.name == name]
    return next(iter(strings(parts.front_matter.get(name)) + labelled), None) or None


def _confidence(text: str | None) -> float | None:
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1) if text else None
    except ValueError:
        return None
    return value if value is not None and 0 <= value <= 1 else None


def _with_reasoning(record: DecisionRecord, parts: Parts, y_statement: YStatement | None) -> DecisionRecord:
    nodes = decision_nodes(parts)
    choice = y_statement.choice if y_statement else read_choice(parts, nodes)
    rationale = [node for part in parts.all("rationale") for node in body(part)]
    quotes_option = bool(y_statement) or names_its_option(nodes)
    options = listed_options(parts) or options_in_passing(parts)
    listed = {option.start for option in options}
    discussion = [node for node in prose(nodes + rationale) if node.start not in listed]
    verdict = Verdict(record.title, choice.text if choice else "", quotes_option, discussion)
    chosen = chosen_options(options, verdict)
    alternatives = rejected_options(options, chosen, verdict)
    if y_statement:
        alternatives = alternatives or _neglected(y_statement)
    return replace(
        record,
        question=read_question(parts) or (y_statement.question if y_statement else None),
        choice=_justified(_spelled_out(choice, chosen), chosen, options, verdict),
        alternatives=tuple(alternatives or _mentioned(parts, verdict, choice)),
        consequences=read_points(parts, "consequences") or (y_statement.consequences if y_statement else ()),
        assumptions=read_points(parts, "assumptions"),
        open_questions=read_points(parts, "open_questions"),
        evidence=tuple(
            replace(point, text=match[1])
            for point in read_points(parts, "evidence")
            if (match := _CITATION.match(point.text))
        ),
        affects=_affected(parts, nodes),
    )


def _spelled_out(choice: Passage | None, chosen: list[Option]) -> Passage | None:
    """Return the choice with the option's name in place of `Option 2`, or of an opening list of all options."""
    if not chosen:
        return choice
    name = clip(" and ".join(option.name for option in chosen), MAX_PASSAGE)
    if choice is None or choice.start_line <= chosen[0].start <= choice.end_line:
        return Passage(text=name, start_line=chosen[0].start, end_line=chosen[0].end)
    if numbered := re.match(rf"{ORDINAL}(?:[.:)] |\ [-–—] |\.?$)", choice.text):
        return replace(choice, text=choice.text[numbered.end() :] or name)
    return choice


def _justified(choice: Passage | None, chosen: list[Option], options: list[Option], verdict: Verdict) -> Passage | None:
    """Return the choice, with the chosen option's merits as its reason if that is missing or points elsewhere."""
    if not choice or not chosen or (choice.reason and not _POINTS_ELSEWHERE.match(choice.reason)):
        return choice
    reason = clip(merits(chosen[0], options, verdict), MAX_PASSAGE)
    return replace(choice, reason=reason) if reason and reason not in inline.plain(choice.text) else choice


def _neglected(statement: YStatement) -> list[Passage]:
    names = re.split(r",? (?:and|or) |, ", statement.neglected)
    return [replace(statement.choice, text=clip(name, MAX_ALTERNATIVE), reason=None) for name in names if name]


def _mentioned(parts: Parts, verdict: Verdict, choice: Passage | None) -> list[Passage]:
    """Return the alternatives that a record names only in a sentence, such as "we considered Y, but"."""
    context = prose(node for part in parts.all("context") for node in own_body(part))
    line = parts.title.start if parts.title else 1
    opening = [node for node in verdict.discussion[:_OPENING_BLOCKS] if node.kind == "paragraph"]
    offering = prose(node for part in parts.all("alternatives") for node in body(part))
    choosing, claim = [*opening, Node("paragraph", verdict.title, line, line)], first_sentence(verdict.choice)
    found = [
        (node, option)
        for nodes, phrases in ((offering, OFFERS), (context + verdict.discussion, REJECTIONS), (choosing, CHOICES))
        for node in nodes
        for option in rejected_among(plain_sentences(node.text), phrases)
    ]
    found += [
        (node, lost) for node in context for each in plain_sentences(node.text) if (lost := other_of_two(each, claim))
    ]
    kept: list[Passage] = []
    for node, option in found[:MAX_COMPARED]:
        text, reason = clip(option.text, MAX_ALTERNATIVE), clip(option.reason or "", MAX_REASON) or None
        passage = Passage(text=text, reason=reason, start_line=node.start, end_line=node.own_end)
        is_choice = choice is not None and share(choice.text, passage.text) == 1
        if not is_choice and all(max(share(a.text, passage.text), share(passage.text, a.text)) < 0.5 for a in kept):
            kept.append(passage)
    return kept


def _affected(parts: Parts, decision: list[Node]) -> tuple[str, ...]:
    """Return the paths that the record lists as affected, or names in its decision or its consequences."""
    named = [*decision, *(node for part in parts.all("affects", "consequences") for node in body(part))]
    in_code = (path for node in prose(named) for path in inline.paths(node.text))
    return inline.unique([*strings(parts.front_matter.get("affects")), *in_code])
