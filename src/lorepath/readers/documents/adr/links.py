"""This module reads the links between records, such as "supersedes".

A link is read only where the record itself is the subject and the target directly follows the verb, so
`ADR 3 was superseded by ADR 5`, `may be superseded by` and `Superseded by: N/A` give none.
"""

import re
from collections.abc import Iterator
from typing import Literal
from urllib.parse import unquote

from lorepath.core.model.records import DecisionLink
from lorepath.readers.documents.adr.sections import Parts, body
from lorepath.readers.documents.adr.title_and_status import IDENTIFIER, status_lines
from lorepath.readers.documents.adr.tree import Node, prose, walk
from lorepath.readers.documents.markup.front_matter import strings

Relation = Literal["supersedes", "superseded_by", "amends", "amended_by", "depends_on"]

_VERBS: dict[Relation, str] = {
    "superseded_by": r"(?:super[sc]ee?ded|replaced|obsoleted|deprecated)(?: (?:in part|on [\d-]+))?[ _-]?by"
    r"|deprecated in favou?r of|remplacée? par|(?:ersetzt|abgelöst) durch"
    r"|(?:reemplazad|s(?:ub|u)stitu[ií]d)[oa] p(?:or|el[oa])",
    "supersedes": r"super[sc]ee?des|superseding|replaces|obsoletes|remplace|reemplaza a|substitui",
    "amended_by": r"(?:amended|refined|extended|clarified|updated)[ _-]?by",
    "amends": r"amends|refines|extends|clarifies",
    "depends_on": r"depends[ _-]?(?:up)?on|builds (?:up)?on|requires",
}
_VERB = re.compile(rf"\b(?:{'|'.join(f'({verbs})' for verbs in _VERBS.values())})\b", re.IGNORECASE)
_OWN_SUBJECT = re.compile(
    r"""\W*+(?:(?:note|update|status|warning|important|accepted|approved|proposed|deprecated)\b[\W\d]*+)*+
    (?:(?:this|these|(?:parts?|some)\ of\ this)
        (?:\ (?!(?:will|may|might|could|would|should|not|never|be|if|when
        |which|that|because|after|adr.?\d+)\b)[\w-]+){0,7}\ |it\ (?:is\ |was\ |has\ been\ )?)?
    (?:(?:partly|partially|fully|also|now|in\ part)\ )?""",
    re.IGNORECASE | re.VERBOSE,
)
_CLAUSE_BREAK = re.compile(r"[.;!?] |\n")
_IN_A_STATUS = re.compile(r".*(?:[,(]|\band) ?(?:partly |partially )?")
_GAP = re.compile(
    r"(?:[\s:,;&(*_`-]|<br ?/?>|\b(?:and|the|parts? of|decision|record|in|ADR(?= \[))\b)*+", re.IGNORECASE
)
_TARGET = re.compile(
    r"""\[\[(?P<wiki>[^\[\]|]+)(?:\|[^\[\]]*)?\]\]
    | \[(?P<label>[^\[\]]+)\]
      (?:\((?:<(?P<angled>[^<>]*)>|(?P<href>[^()\s]*))[^()]*\)|\[(?P<reference>[^\[\]]*)\])?
    | <?(?P<file>[\w./:%-]+\.(?:mdx?|rst|adoc))\b""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(IDENTIFIER)
_BARE_NUMBER = re.compile(r"(?P<number>0\d{1,4}|\d{1,4}(?=\. [A-Z]|\s*(?:$|,|and\b)))(?![\d-]\d)")
_SLUG = re.compile(r"\d{3,8}(?:-\d\d-\d\d)?-[a-z][\w-]*", re.IGNORECASE)
_REACH = 600


def stated_links(parts: Parts) -> list[DecisionLink]:
    """Return the links in the front matter, the fields and the status, where a bare number names a record."""
    texts = [f"{key}: {', '.join(strings(value))}" for key, value in parts.front_matter.items() if _is_verb(key)]
    sections = (node for node in walk([parts.root]) if node.kind == "heading")
    for node in (*parts.fields, *sections):
        if _is_verb(node.name):
            texts += [f"{node.name}: {child.text}" for child in body(node)]
    references = parts.outline.references()
    return [link for text in texts + status_lines(parts) for link in _links(text, references, stated=True)]


def read_links(parts: Parts) -> tuple[DecisionLink, ...]:
    references = parts.outline.references()
    in_prose = (link for node in prose([parts.root]) for link in _links(_unwrapped(node), references, stated=False))
    return tuple(dict.fromkeys([*stated_links(parts), *in_prose]))


def _is_verb(name: str) -> bool:
    return _VERB.fullmatch(name) is not None


def _unwrapped(node: Node) -> str:
    return re.sub(r"\n(?![A-Z])", " ", node.text)


def _links(text: str, references: dict[str, str], *, stated: bool) -> Iterator[DecisionLink]:
    for verb in _VERB.finditer(text):
        before = re.sub(r"[*_]", "", text[max(0, verb.start() - _REACH) : verb.start()])
        subject = _CLAUSE_BREAK.split(before)[-1]
        if _OWN_SUBJECT.fullmatch(subject) or (stated and _IN_A_STATUS.fullmatch(subject)):
            relation = list(_VERBS)[(verb.lastindex or 1) - 1]
            for path, number in _targets(text[verb.end() : verb.end() + _REACH], references, stated):
                # Prose also `requires` and `extends` documents that are not records.
                if stated or "supersede" in relation or path is None or re.search(r"\d\d", path):
                    yield DecisionLink(relation=relation, path=path, number=number)


def _targets(text: str, references: dict[str, str], stated: bool) -> Iterator[tuple[str | None, int | None]]:
    """Yield each record that the start of the text names, by its path or else by its number."""
    while text := _GAP.sub("", text, count=1):
        if match := _TARGET.match(text):
            path = _path(match, references)
            number = None if path else _number(match["label"] or match["wiki"] or "", stated)
        elif match := _SLUG.match(text):
            path, number = f"{match[0]}.md", None
        elif match := _IDENTIFIER.match(text) or (_BARE_NUMBER.match(text) if stated else None):
            path, number = None, int(match["number"])
        if not match or (path is None and number is None):
            return
        yield path, number
        text = text[match.end() :]


def _number(label: str, stated: bool) -> int | None:
    match = _IDENTIFIER.match(label) or (_BARE_NUMBER.match(label) if stated else None)
    return int(match["number"]) if match else None


def _path(match: re.Match[str], references: dict[str, str]) -> str | None:
    defined = references.get((match["reference"] or match["label"] or "").casefold(), "")
    target = unquote(re.split("[#?]", match["angled"] or match["href"] or match["file"] or defined)[0])
    if match["wiki"] and _SLUG.search(match["wiki"]):
        return match["wiki"].removesuffix(".md") + ".md"
    if not target.lower().endswith((".md", ".mdx", ".markdown", ".rst", ".adoc")):
        return None
    # Records often link to their neighbours through the hosting site.
    return target.rpartition("/")[2] if "://" in target else target
