"""This module finds the options that a record lists as subheadings, labelled paragraphs, bullets or table rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile

from lorepath.core.text.prose import share, words
from lorepath.readers.documents.adr.plain_text import first_sentence, says_nothing
from lorepath.readers.documents.adr.sections import OPTION_ROLES, Parts, body, role_of
from lorepath.readers.documents.adr.tree import Node, prose, walk
from lorepath.readers.documents.markup.inline import plain

# Options are compared in pairs. Past this many, further ones are matched by their exact name only.
MAX_COMPARED = 40
_SAME_OPTION = 0.75

ORDINAL = r"(?i:option|alternative|alt\.?|approach|solution|proposal) #?(?P<ordinal>\d{1,2}[a-z]?|[A-Z])\b"
_NUMBERING = re.compile(rf"(?:{ORDINAL}|\(?(?P<bare>\d{{1,2}}|[A-Z])[.):](?= ))[\s.:)–—-]*")
CONS = re.compile(
    r"cons?|disadvantages?|drawbacks?|downsides?|negatives?|bad|weakness(?:es)?|limitations?|problems?"
    r"|risks?|against|inconvénients|nachteile|contras|desventajas|desvantagens|缺点|短所|デメリット"
)
VERDICT = re.compile(
    r"why(?: not| (?:it was )?(?:rejected|discarded|not (?:chosen|selected|used)))?"
    r"|(?:rejected|discarded|dismissed|not chosen)(?: because)?"
    r"|(?:rejection )?reasons?(?: for rejection| for rejecting| rejected| not chosen)?|rejection|verdict"
    r"|conclusion"
    r"|(?:decision|status|outcome|result)(?:: .*)?|rationale"
)
PROS = re.compile(
    r"pros?|advantages?|benefits?|positives?|good|strengths?|upsides?|neutral|avantages|vorteile|ventajas|prós"
    r"|vantagens|优点|長所|メリット"
)
DESCRIPTION = re.compile(r"description|approach|summary|overview|idea")
_NOT_AN_OPTION = re.compile(
    r"(?:.* )?(?:comparison|summary|matrix|criteria)(?: .*)?|evaluation|analysis|assessment|notes?"
    r"|examples?|findings?"
    r"|references|links|trade-?offs?|pros(?: and | & |/)cons|(?:selected|chosen)(?: \w+)?|recommendation"
    r"|consequences"
)
_OPTION_COLUMN = re.compile(r"(?:option|alternative|approach|solution|candidate|name|tool|library|choice)s?\b", re.I)
_GIVES_REASONS = re.compile(
    r"\b(?:following|these) (?:\w+ )?(?:reasons|limitations|drawbacks|problems|issues|criteria)"
)
_ANNOUNCES = re.compile(
    r"\b(?:considered|discussed|evaluated|identified|are|were|have) [\w ]{0,20}"
    r"(?:options|alternatives)\b[\w ]{0,20}:$"
    r"|\b(?:options|alternatives) (?:\w+ ){0,2}(?:considered|evaluated|are|were):$"
)
_CLOSES = re.compile("chosen|selected")
_NAME_ENDS = re.compile(r" [-–—]{1,2} |—|: |(?<=[a-z)]{2})\. (?=[A-Z])|[,;]? (?=(?:but|because|which|rejected)\b)")


@dataclass(slots=True, eq=False)
class Option:
    """An option is one course that a record considers."""

    name: str
    ordinal: str
    """`2` or `b`: what the record calls it for short, else its place in the list."""
    start: int
    end: int
    remark: str = ""
    """What follows the name in its own bullet or paragraph, with the punctuation between them."""
    details: list[Node] = field(default_factory=list)
    among_all: bool = False
    """Listed where the chosen option is listed too."""


def listed_options(parts: Parts) -> list[Option]:
    """Return each listed option once, although MADR names it both in a list and above its pros and cons."""
    options: list[Option] = []
    for role in OPTION_ROLES:
        for part in parts.all(role):
            for listing in _listings(body(part), detailed=role == "comparison"):
                # Without `of the options`, pros and cons may be the decision's own, so they add no option.
                if role == "comparison" and not re.search(
                    "option|alternativ|opcion|opções|方案|选项|選択肢", part.name
                ):
                    listing = [option for option in listing if _most_alike(option, options[:MAX_COMPARED])]
                placed = [replace(option, among_all=role != "alternatives") for option in listing]
                _merge(options, placed, in_order=role == "comparison")
    _merge(options, [option for part in parts.all("why_not") for option in _under_heading(part)])
    return options


def options_in_passing(parts: Parts) -> list[Option]:
    """Return the options outside a section for them: after `We discussed three options:`, or called `Option 1`."""
    for node in walk(parts.all("context", "decision", "proposal") or [parts.root]):
        numbered = [child for child in node.children if re.match(ORDINAL, child.label)]
        if _ANNOUNCES.search(node.text[-100:]):
            options = _bullets(node.children)
        elif len(numbered) > 1:
            headed = [option for each in numbered if each.kind == "heading" for option in _under_heading(each)]
            options = headed or _paragraphs(node.children) or _bullets(numbered)
        else:
            continue
        return [replace(option, among_all=True) for option in _numbered(options)]
    return []


def _merge(options: list[Option], listing: list[Option], *, in_order: bool = False) -> None:
    """Add a listing to the options. With `in_order`, one of the same length repeats them, even in other words."""
    by_name = {option.name.casefold(): option for option in options[: MAX_COMPARED * 10]}
    earlier = options[:MAX_COMPARED]
    parallel = in_order and len(earlier) == len(listing)
    listed = {option.name.casefold() for option in listing}
    for index, option in enumerate(listing):
        same = by_name.get(option.name.casefold()) or _most_alike(option, earlier)
        if same is None and parallel and earlier[index].name.casefold() not in listed:
            same = earlier[index]
        if same:
            same.details = same.details + option.details
            same.remark = same.remark or option.remark
            earlier = earlier if parallel else [other for other in earlier if other is not same]
        else:
            options.append(option)


def _most_alike(option: Option, others: list[Option]) -> Option | None:
    def likeness(other: Option) -> tuple[float, float]:
        both = share(option.name, other.name), share(other.name, option.name)
        return max(both), min(both)

    best = max(others, key=likeness, default=None)
    return best if best and likeness(best)[0] >= _SAME_OPTION else None


def _listings(nodes: list[Node], *, detailed: bool) -> Iterator[list[Option]]:
    """Yield the lists of options in a part: one in its own text, and one made of its subheadings."""
    own = [node for node in nodes if node.kind != "heading"]
    if any(_GIVES_REASONS.search(node.text) for node in own[:1]):
        return
    headed = [option for node in nodes if node.kind == "heading" for option in _under_heading(node)]
    bullets = [] if detailed and headed else _paragraphs(own) or _bullets(own) or _rows(own)
    # Above subheadings, bullets that name none of them are criteria or remarks.
    if not headed or any(_most_alike(option, headed[:MAX_COMPARED]) for option in bullets[:MAX_COMPARED]):
        yield _numbered(bullets)
    yield _numbered(headed)


def _numbered(options: list[Option]) -> list[Option]:
    for place, option in enumerate(options, 1):
        option.ordinal = option.ordinal or str(place)
    return [option for option in options if option.name]


def is_aspect(node: Node) -> bool:
    """Return whether a node says something about an option, as `Pros` does, rather than naming one."""
    return any(kind.fullmatch(node.name) for kind in (PROS, CONS, VERDICT, DESCRIPTION, _NOT_AN_OPTION))


def _under_heading(heading: Node) -> list[Option]:
    if role_of(heading) in OPTION_ROLES:
        return [option for listing in _listings(heading.children, detailed=False) for option in listing]
    if is_aspect(heading):
        return []
    # A heading may name a topic, with the options for it inside.
    inner = [node for node in heading.children if re.match(ORDINAL, node.label)]
    if inner and not re.match(ORDINAL, heading.text):
        return _paragraphs(heading.children)
    name = re.sub(r"^why not (.*?)\??$", r"\1", heading.label, flags=re.IGNORECASE)
    return [_option(heading, name, "", _before_the_choice(body(heading)))]


def _before_the_choice(nodes: list[Node]) -> list[Node]:
    """Return the nodes before a closing `Selected approach: …`, which is no part of the last option."""
    return list(takewhile(lambda node: not (role_of(node) == "decision" and _CLOSES.match(node.name)), nodes))


def _paragraphs(nodes: list[Node]) -> list[Option]:
    """Return the options that open a paragraph in bold or as `Option 2:`. Each runs on until the next."""
    options: list[Option] = []
    for node in _before_the_choice(nodes):
        bold = node.kind == "paragraph" and node.text.startswith(("**", "__")) and not is_aspect(node)
        numbered = node.kind != "item" and re.match(ORDINAL, node.label)
        in_numbered = bool(options) and bool(options[-1].ordinal) and not _NUMBERING.match(node.label)
        if numbered or (bold and not in_numbered):
            options.append(_option(node, *_name_and_remark(node), list(node.children)))
        elif options:
            options[-1].details.append(node)
            options[-1].end = node.end
    return options


def _bullets(nodes: list[Node]) -> list[Option]:
    introduced = (node.children if node.kind == "paragraph" and not is_aspect(node) else [node] for node in nodes)
    items = [node for group in introduced for node in group if node.kind == "item"]
    options: list[Option] = []
    for item in items:
        if says_nothing(item.text) or is_aspect(item) or re.match(r"(?:good|bad|neutral), ", item.text, re.I):
            continue
        option = _option(item, *_name_and_remark(item), item.children)
        variants = [child for child in item.children if re.match(r"(?:with|using|via) ", child.text)]
        if variants and len(variants) == len(item.children):
            option.details = []
            options += [
                replace(option, name=f"{option.name}, {plain(each.text)}", start=each.start, end=each.end)
                for each in variants
            ]
        else:
            options.append(option)
    return options


def _rows(nodes: list[Node]) -> list[Option]:
    options: list[Option] = []
    for table in (node for node in walk(nodes) if node.kind == "table"):
        header, *rows = table.children
        column = next((i for i, cell in enumerate(header.cells[:2]) if _OPTION_COLUMN.match(plain(cell))), None)
        for row in rows if column is not None else ():
            cells = [
                Node("paragraph", cell, row.start, row.end, plain(name), cell)
                for name, cell in zip(header.cells, row.cells, strict=False)
            ]
            options.append(_option(row, plain(cells[column or 0].text), "", cells[(column or 0) + 1 :]))
    return options


def _name_and_remark(node: Node) -> tuple[str, str]:
    bold = re.match(r"(\*\*|__)(.{1,200}?)\1(?![a-z]| [a-z])", node.text, re.DOTALL)
    if bold and not _NUMBERING.fullmatch(plain(bold[2])):
        return plain(bold[2]), plain(node.text).removeprefix(plain(bold[2]))
    text = plain(node.text)
    numbering = _NUMBERING.match(text)
    # Code and brackets belong to the name, whatever punctuation they hold.
    masked = re.sub(r"\([^()]*\)", lambda match: "x" * len(match[0]), text)
    for code in re.findall(r"`([^`]+)`", node.text)[:MAX_COMPARED]:
        masked = masked.replace(code, "x" * len(code))
    ending = _NAME_ENDS.search(masked, numbering.end() + 1 if numbering else 1)
    return (text[: ending.start()], text[ending.start() :]) if ending else (text, "")


def _option(node: Node, name: str, remark: str, details: list[Node]) -> Option:
    numbering = _NUMBERING.match(name)
    ordinal = (numbering["ordinal"] or numbering["bare"]).lower() if numbering else ""
    name = name[numbering.end() if numbering else 0 :].strip(" :")
    if numbering and not words(name):
        # `Option 2` says nothing, so its description stands in.
        described = (first_sentence(each.value) for each in prose(details) if not each.label or is_aspect(each))
        name = f"{numbering[0].strip(' :.')}: {next(described, '')}".strip(" :")
    return Option(name, ordinal, node.start, details[-1].end if details else node.own_end, remark, details)
