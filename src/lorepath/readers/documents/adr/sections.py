"""This module finds a record's sections, such as its context and its decision, by their headings and labels."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from lorepath.readers.documents.adr.tree import Node, build, labelled, walk
from lorepath.readers.documents.markup.blocks import Outline

_CONSIDERED = r"(?:considered|evaluated|explored|discussed|examined)"
_OPTIONS = r"(?:options?|solutions|approaches|choices|designs|candidates)"
_ALTERNATIVES = rf"(?:alternatives?|alternat(?:iv)?e (?:{_OPTIONS}|approach|solution))"
_REJECTED = r"(?:rejected|discarded|dismissed|not chosen|abandoned)"

# The first role that matches the whole name wins. Alternatives are the options that were not chosen.
_ROLES = {
    "status": r"(?:current |decision |adr )?status|state|statut|[ée]tat|estado|situação|stato|статус|상태|状态|狀態"
    r"|状態|ステータス",
    "date": r"(?:decision |creation )?date(?: decided| created| accepted)?|decided(?: on)?|created|datum"
    r"|fecha|data da decisão|дата|날짜|日期|日付|決定日",
    "context": r"(?:(?:decision|technical|business) )?(?:context|background|problem|issue|motivation)"
    r"(?: statement| description)?(?:(?: and | & | ?/ ?).{1,30})?|the problem|question|why|kontext.*"
    r"|(?:contexte|contexto|contesto)(?: (?:et|y|e|&) .{1,40})?|probl[eè]m[ea]|problématique|контекст.{0,30}"
    r"|背景.{0,10}|上下文.{0,8}|コンテキスト.{0,10}|맥락|배경",
    "decision": r"(?:the |our |final |proposed |architecture |architectural )?decisions?"
    r"(?: outcomes?| made| taken| summary| statement| (?:and|&) (?:rationale|justification|consequences))?"
    r"|outcome|resolution|(?:chosen|selected) (?:option|solution|approach|alternative)|chosen"
    r"|entscheidung(?:sergebnis)?|ergebnis der entscheidung|besluit|решение|결정"
    r"|(?:决策|决定|決定|決策)(?:结果|結果|内容|事項)?"
    r"|(?:(?:r[ée]sultat|resultado|issue|esito) (?:de la|da|della) )?(?:d[eé]cisi[oó]ne?|decisão)(?: (?:prise|retenue"
    r"|finale?|tomada))?"
    r"|(?:option|solution) (?:choisie|retenue)|choix(?: retenu)?",
    "proposal": r"proposal|proposed (?:solution|design|approach|change)s?|(?:the )?solution"
    r"|recommendation|conclusion",
    "summary": r"what|summary|abstract|overview|tl;?dr",
    "design": r"how|design|approach|implementation",
    "rationale": r"(?:decision )?(?:rationale|justification|reason(?:s|ing)?|argument)(?: for .{1,30})?|理由|根拠"
    r"|raisons?|begründung|justificación|justificativa"
    r"|why this (?:option|approach|decision|solution|choice)",
    "comparison": rf"pros(?: and | & | ?/ ?)cons(?: .{{1,50}})?|{_OPTIONS} (?:analysis|in detail)"
    r"|(?:avantages et inconvénients|pour et contre|vor- und nachteile|pros y contras|ventajas y desventajas"
    r"|prós e contras"
    r"|vantagens e desvantagens)(?: .{1,50})?|.{0,8}(?:优缺点|利弊|長所と短所|メリットとデメリット)",
    "options": rf"(?:(?:{_CONSIDERED}|possible|potential|available|proposed) )?{_OPTIONS}"
    rf"(?: (?:we )?{_CONSIDERED})?|positions|{_CONSIDERED}"
    r"|(?:options|solutions) (?:envisagées|considérées|étudiées|évaluées|possibles)"
    r"|(?:(?:betrachtete|erwogene|mögliche) )?optionen"
    r"|(?:opciones|opções|opzioni)(?: (?:considera|evalua|avalia)\w+)?|(?:検討した|検討された)?選択肢"
    r"|(?:考虑过?的|可选)(?:方案|选项)",
    "alternatives": rf"(?:(?:{_CONSIDERED}|{_REJECTED}|other|possible) )*{_ALTERNATIVES}"
    rf"(?: (?:we |and )?(?:{_CONSIDERED}|{_REJECTED}))*(?: (?:and |& |\().{{1,30}})?|{_REJECTED}"
    rf"|(?:{_REJECTED}|other) (?:{_CONSIDERED} )?(?:{_OPTIONS}|ideas)(?: {_CONSIDERED})?"
    rf"|{_OPTIONS} {_REJECTED}|(?:betrachtete |verworfene )?alternativen|alternativas(?: \w+adas)?"
    r"|alternatives (?:envisagées|considérées|étudiées)|(?:alternatives|options) (?:rejetées|écartées)|备选方案"
    r"|替代方案|代替案",
    "why_not": r"why not .+",
    "consequences": r"(?:(?:positive|negative|neutral|expected) )?"
    r"(?:consequences?|implications|trade-?offs|risks)"
    r"(?:(?: and | & | ?/ ?).{1,30})?|konsequenzen|conséquences(?: \w+ves)?"
    r"|consecuencias|consequências|conseguenze|последствия|결과|影響|后果|影响|結果",
    "assumptions": r"(?:key )?assumptions?(?: (?:and|&) constraints)?",
    "open_questions": r"(?:open|unresolved|outstanding|remaining) (?:questions?|issues|points)|questions",
    "evidence": r"evidence",
    "affects": r"affects|affected (?:files|paths|code|components|artifacts|modules)",
}
_ROLE = re.compile("|".join(f"(?P<{role}>{pattern})" for role, pattern in _ROLES.items()))
_NAMED_DECISION = re.compile(r"(?:decision|chosen option|selected option)(?: \d+)?: (.+)", re.IGNORECASE)
_NEXT_FIELD = re.compile(r"(?: [|·•] |<br ?/?>\n?)(?=\*\*|\w+: )")
OPTION_ROLES = ("options", "alternatives", "comparison")
_FIELD_ROLES = ("status", "date")
_LABELS_ANYWHERE = ("options", "alternatives", "rationale", "assumptions", "consequences", "open_questions")


@dataclass(frozen=True, slots=True)
class Parts:
    """This class holds a record's sections by the part that each plays."""

    outline: Outline
    front_matter: dict[str, Any]
    root: Node
    title: Node | None
    preamble: list[Node]
    """What comes before the first section."""
    fields: list[Node]
    """The labelled lines, bullets and table rows that describe the record itself."""
    by_role: dict[str, list[Node]]

    def all(self, *roles: str) -> list[Node]:
        return [node for role in roles for node in self.by_role.get(role, ())]


def role_of(node: Node) -> str | None:
    match = _ROLE.fullmatch(node.name) if node.label else None
    return match.lastgroup if match else None


def body(part: Node) -> list[Node]:
    """Return the nodes that a part holds. The text after a label counts as its first paragraph."""
    if part.kind == "heading" or not part.value:
        return part.children
    return [Node("paragraph", part.value, part.start, part.own_end, value=part.value), *part.children]


def find_parts(outline: Outline, front_matter: dict[str, Any]) -> Parts:
    root = build(outline)
    first = next((node for node in root.children if node.kind == "heading"), None)
    level = next((block.level for block in outline.blocks if block.level), 0)
    titled_above = level > 1 and "title" in front_matter
    title = first if first and not role_of(first) and not titled_above else None
    top = [child for node in root.children for child in (node.children if node is title else [node])]
    preamble = [node for node in top if node.kind != "heading"]
    by_role: dict[str, list[Node]] = defaultdict(list)
    _collect([*_grouped(preamble), *(node for node in top if node.kind == "heading")], by_role, inside=None)
    described = [node for node in top if node.name in ("metadata", "meta", "header", "details")]
    one_liners = [replace(node, children=[]) for node in top if re.match("(?:status|date): ", node.name)]
    status = [node for node in top if node.kind == "heading" and role_of(node) in _FIELD_ROLES]
    fields = _fields([*preamble, *described, *one_liners, *status])
    return Parts(outline, front_matter, root, title, preamble, fields, by_role)


def _grouped(preamble: list[Node]) -> list[Node]:
    """Group the nodes of a record without headings, in which a labelled paragraph runs on until the next one."""
    groups: list[Node] = []
    running: Node | None = None
    for node in preamble:
        role = role_of(node)
        if role and node.kind == "paragraph":
            groups.append(replace(node, children=list(node.children)))
            running = None if role in _FIELD_ROLES and node.value else groups[-1]
        elif running:
            running.children.append(node)
            running.end = node.end
        else:
            groups += node.children if node.kind == "table" else [node]
    return groups


def _collect(nodes: list[Node], by_role: dict[str, list[Node]], inside: str | None) -> None:
    """File each node under its role. An option has its own `Decision` and `Consequences`, so it is not entered."""
    for node in nodes:
        role = role_of(node)
        if node.kind == "heading" and not role and (named := _NAMED_DECISION.fullmatch(node.text)):
            node, role = replace(node, kind="paragraph", value=named[1]), "decision"
            _collect(node.children, by_role, role)
        if role and _counts(node, role, inside):
            by_role[role].append(node)
        if node.kind == "heading" and role in OPTION_ROLES:
            _collect([child for child in node.children if role_of(child) == "decision"], by_role, role)
        elif node.kind == "heading" and not re.match(r"(?:option|alternative) \w\b", node.name):
            _collect(node.children, by_role, role or inside or "other")


def _counts(node: Node, role: str, inside: str | None) -> bool:
    if inside is None:
        return not (role == "context" and node.name == "issue" and node.kind != "heading")
    if inside in OPTION_ROLES:
        # After the last option, a verdict on it would look just like the record's own decision.
        return node.kind == "heading" or node.name.startswith(("chosen", "selected"))
    if node.kind != "heading":
        return role in _LABELS_ANYWHERE and inside in ("decision", "context", "rationale") and node.kind != "item"
    # Deep in a design, `Options` are a command's and `Status` is a field's.
    return inside != "design" or role in ("alternatives", "assumptions", "open_questions", "decision")


def _fields(nodes: list[Node]) -> list[Node]:
    fields: list[Node] = []
    for node in walk(nodes):
        if node.kind == "table" and len(node.children) == 2 and len(node.children[0].cells) > 1:
            # Names across the top, and values below them.
            names, values = node.children
            pairs = zip(names.cells, values.cells, strict=False)
            if not any(role_of(row) in _FIELD_ROLES for row in node.children[1:]):
                fields += [replace(values, label=name.strip("*_"), value=value) for name, value in pairs]
                continue
        if node.kind == "row":
            fields.append(node)
        elif node.label:
            fields += [labelled(node.kind, text, node.start) for text in _NEXT_FIELD.split(node.text)]
    return [field for field in fields if field.label]
