"""This module quotes a record's question, its choice and its lists, such as the consequences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lorepath.core.model.records import Passage
from lorepath.core.text.prose import clip, sentences
from lorepath.readers.documents.adr.plain_text import BECAUSE, says_nothing
from lorepath.readers.documents.adr.sections import Parts, body, role_of
from lorepath.readers.documents.adr.tree import Node, prose, walk
from lorepath.readers.documents.markup.inline import plain

MAX_PASSAGE = 700
_MAX_QUESTION = 1000
# A summary shorter than this rarely says what was decided, so the design's opening is added to it.
_THIN_SUMMARY = 200

_CHOSEN = re.compile(
    r"[*_]*(?:(?:chosen|selected) (?:option|alternative|solution|approach)s?(?: is)?|(?:option|solution) (?:choisie"
    r"|retenue)"
    r"|(?:aus)?gewählte option|opción (?:elegida|escogida|seleccionada)|opção (?:escolhida|selecionada)"
    r"|(?:选择|选定)的?(?:方案|选项)|(?:選択|採用)(?:した|された)(?:選択肢|案|オプション))[*_:：\s]*",
    re.IGNORECASE,
)
_BECAUSE = re.compile(
    rf"(?:(?:[,.]\s*|\s)[*_]*(?:because|parce que|porque|weil)\b|[,，、。]\s*[*_]*(?:{BECAUSE})(?:\b"
    rf"|(?<![a-z])))[*_:,]*\s*",
    re.I,
)
_QUOTED = re.compile(
    rf"""«\s*(.+?)\s*»|„(.+?)[“"]|「(.+?)」|(?:["“](.+?)["”]|'(.+?)'|\*\*(.+?)\*\*)"""
    rf"""(?=[，、。]|[,.]?\s+[*_]*(?i:{BECAUSE}|since|as)\b|\.\s|,?\.?\s*$|,?\n)""",
    re.S,
)
_Y_STATEMENT = re.compile(
    r"(?P<question>in the context of .{1,800}?),? we (?:have )?(?:decided (?:for|on|to use|to)|chose) "
    r"(?P<choice>.{1,500}?)(?:,? (?:and (?:neglected|against|not|rejected)|neglecting"
    r"|over) (?P<neglected>.{1,500}?))?"
    r",? (?P<reason>(?:in order )?to achieve .{1,600}?)(?:,? (?:and )?(?P<accepting>accepting .{1,600}?))?"
    r"(?:,? (?P<because>because .{1,600}?))?(?:\.(?: |$)|$)",
    re.IGNORECASE,
)
_MAX_Y_STATEMENT = 2000
_ABOUT_THE_LIST = re.compile(r"positives?|negatives?|neutral|pros|cons|good|bad|benefits|drawbacks", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class YStatement:
    """A Y-statement reads `In the context of …, facing …, we decided for … and neglected …, to achieve …`."""

    question: Passage
    choice: Passage
    neglected: str
    consequences: tuple[Passage, ...]


def find_y_statement(parts: Parts) -> YStatement | None:
    nodes = prose([parts.root])
    at = next((i for i, node in enumerate(nodes) if "in the context of" in node.text[:60].lower()), None)
    if at is None:
        return None
    # Some authors give each clause a line, bullet or paragraph of its own.
    clauses = [nodes[at]]
    for node in nodes[at + 1 : at + 8]:
        if not clauses[-1].text.endswith("."):
            clauses.append(node)
    text = plain(" ".join(node.text for node in clauses)[:_MAX_Y_STATEMENT])
    match = _Y_STATEMENT.search(text) if "to achieve " in text else None
    if not match:
        return None

    def passage(text: str, reason: str | None = None) -> Passage:
        return Passage(text=text, reason=reason, start_line=clauses[0].start, end_line=clauses[-1].own_end)

    reason = ", ".join(filter(None, (match["reason"], match["because"])))
    accepted = (passage(match["accepting"]),) if match["accepting"] else ()
    return YStatement(passage(match["question"]), passage(match["choice"], reason), match["neglected"] or "", accepted)


def own_body(part: Node) -> list[Node]:
    """Return a part's own nodes, without the parts nested in it."""
    kept = ("decision", "summary", "design", "proposal", None)
    return [node for node in body(part) if node.kind == "item" or role_of(node) in kept]


def quote(parts: Parts, nodes: list[Node], limit: int = MAX_PASSAGE) -> Passage | None:
    """Return the opening of the nodes' source, as far as the limit allows."""
    pieces: list[str] = []
    size, first, last = 0, None, None
    for node in _flattened(nodes):
        source = _source(parts, node)
        bulky = node.kind in ("code", "table") and size + len(source) > limit
        if bulky or (node.kind == "paragraph" and says_nothing(node.text) and not node.children):
            continue
        gap = "" if last is None else "\n" if node.start <= last + 1 else "\n\n"
        kept = clip(source, limit - size - len(gap)) if limit - size > limit // 4 else source
        if size + len(gap + kept) > limit:
            break
        pieces.append(gap + kept)
        size += len(pieces[-1])
        first, last = first or node.start, node.start + kept.count("\n")
        if kept != source:
            break
    while len(pieces) > 1 and re.fullmatch(r"\s*(?:#.*|.*:\**)", pieces[-1]):
        last = (last or 0) - pieces.pop().count("\n")
    if first is None or last is None:
        return None
    return Passage(text="".join(pieces), start_line=first, end_line=max(first, last))


def _flattened(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        if node.kind in ("heading", "paragraph"):
            yield from _flattened(node.children)


def _source(parts: Parts, node: Node) -> str:
    if node.kind == "paragraph":
        return node.text
    return parts.outline.text(node.start, node.start if node.kind == "heading" else node.end).strip()


def read_question(parts: Parts) -> Passage | None:
    quoted = (quote(parts, own_body(part), _MAX_QUESTION) for part in parts.all("context"))
    return next(filter(None, quoted), None)


def decision_nodes(parts: Parts) -> list[Node]:
    """Return the nodes that say what was decided, from the best of the parts that the record has."""
    decisions = sorted(parts.all("decision"), key=lambda part: part.kind != "heading")
    summary = [node for part in parts.all("summary")[:1] for node in own_body(part)]
    if sum(len(node.text) for node in walk(summary)) < _THIN_SUMMARY:
        summary += [node for part in parts.all("design")[:1] for node in own_body(part)]
    headed = [own_body(part) for part in (*decisions, *parts.all("proposal")) if part.kind == "heading"]
    labelled = [own_body(part) for part in (*decisions, *parts.all("proposal")) if part.kind != "heading"]
    unlabelled = [node for node in parts.preamble if node.kind == "paragraph" and not node.label]
    candidates = [*headed, summary, *labelled] if parts.all("design") else [*headed, *labelled, summary]
    return next((nodes for nodes in (*candidates, unlabelled) if quote(parts, nodes)), [])


def read_choice(parts: Parts, nodes: list[Node]) -> Passage | None:
    stated = next((i for i, node in enumerate(nodes) if _CHOSEN.match(node.text) and node.value), None)
    passage = quote(parts, nodes[stated or 0 :], MAX_PASSAGE if stated is None else 2 * MAX_PASSAGE)
    if passage is None:
        return None
    rationale = next(filter(None, (quote(parts, body(part)) for part in parts.all("rationale"))), None)
    text, reason = (passage.text, _because(passage.text)) if stated is None else _option_and_reason(passage.text)
    if rationale and (stated is None or not reason):
        reason = rationale.text
    return Passage(
        text=clip(text, MAX_PASSAGE) or clip(passage.text, MAX_PASSAGE),
        reason=clip(reason, MAX_PASSAGE) or None,
        start_line=passage.start_line,
        end_line=passage.end_line,
    )


def names_its_option(nodes: list[Node]) -> bool:
    return any(_CHOSEN.match(node.text) for node in nodes)


def _option_and_reason(statement: str) -> tuple[str, str]:
    """Split MADR's `Chosen option: "…", because …`."""
    rest = _CHOSEN.sub("", statement, count=1)
    if quoted := _QUOTED.match(rest):
        option, rest = next(filter(None, quoted.groups())), rest[quoted.end() :]
    else:
        ending = re.search(rf"{_BECAUSE.pattern}|\n\n|$", rest, re.IGNORECASE)
        at = ending.start() if ending else len(rest)
        option, rest = rest[:at].rstrip(". "), rest[at:]
    return option, re.sub(rf"^[\s,.，、。]*+(?:[*_]*(?i:{BECAUSE}|since)(?:\b|(?<![a-z]))[*_:,]*)?", "", rest)


def _because(text: str) -> str:
    """Return the reason in the opening paragraph. A later `because` explains a detail."""
    match = _BECAUSE.search(text)
    if not match or "\n\n" in text[: match.start()]:
        return ""
    rest = text[match.end() :]
    return rest if "\n" in match[0].lstrip() else next(iter(sentences(rest)), "")


def read_points(parts: Parts, role: str) -> tuple[Passage, ...]:
    """Return each bullet, paragraph or table row of the parts that have this role."""
    found = {point.start_line: point for part in parts.all(role) for point in _points(parts, body(part), role)}
    return tuple(found[line] for line in sorted(found))


def _points(parts: Parts, nodes: list[Node], role: str) -> Iterator[Passage]:
    for node in nodes:
        only_a_label = bool(node.label) and not node.value
        if node.kind == "heading":
            if role_of(node) in (None, role):
                yield from _points(parts, node.children, role)
        elif node.kind == "table":
            yield from _points(parts, node.children[1:], role)
        elif node.children and (node.kind == "paragraph" or (only_a_label and _ABOUT_THE_LIST.match(node.name))):
            yield from _points(parts, node.children, role)
        elif node.kind != "code" and not says_nothing(node.text) and (node.children or not only_a_label):
            text = clip(f"{node.text}\n{parts.outline.text(node.own_end + 1, node.end)}", MAX_PASSAGE)
            yield Passage(text=text, start_line=node.start, end_line=node.end)
