"""This module makes one tree of a record, however its author marked the structure.

A heading holds what is under it, a bullet its sub-bullets, and a paragraph the list that it introduces.
So `#### Cons`, `**Cons:**` and `- Cons:` all become a node labelled `cons` with the arguments as children.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from unicodedata import normalize

from lorepath.readers.documents.markup.blocks import Block, Outline
from lorepath.readers.documents.markup.inline import plain

_BOLD_LABEL = re.compile(
    r"(\*\*|__)(?P<label>[^*\n]{1,200}?)(?::\1|\1 ?[:：]|\1 [-–—] |\1\s*$|(?<=\.)\1 |\1(?= \(| *\n))"
)
_PLAIN_LABEL = re.compile(r"[*_]?(?P<label>[^\W_][\w \xa0\u202f#/&'’()-]{0,40}?)[*_]?(?::[*_]?(?=\s|$)|：)")
_LABELLED_LINE = re.compile(
    r"""\n(?=\*\*[^*\n]{1,80}(?::\*\*|\*\*\ ?:|\*\*\ *(?:\n|$))
    |(?:Status|Date|Deciders|Authors?|Context|Decision|Consequences|Alternatives|Rationale|Pros|Cons|Rejected
       |Supersedes|Superseded[ -][Bb]y|Amends|Option\ \w|Reason|Why
       |Statut|Contexte|Décision|Datum|Kontext|Entscheidung|Estado|Fecha|Contexto|Decisión|Decisão)[ \xa0]?:)""",
    re.VERBOSE,
)
_INTRODUCES = re.compile(r"(?:[:：]|\bbecause|\*\*(?: \([^()]*\))?)[*_]{0,2}$")
_ORNAMENT = re.compile(r"^[\W_]*(?:(?:\d+\.)*\d+[.)]? )?")


@dataclass(slots=True, eq=False)
class Node:
    """One heading, paragraph, bullet or row of a record."""

    kind: str
    """heading, paragraph, item, table, row or code."""
    text: str
    """The node's own text, without its children's."""
    start: int
    end: int
    """The last line of the node's last descendant."""
    label: str = ""
    """A heading's words, or those before the colon in `**Label:** value`."""
    value: str = ""
    """The node's own text after the label."""
    cells: list[str] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)

    @property
    def name(self) -> str:
        """Return the label as it is looked up: in lower case, without numbering or ornament."""
        return _ORNAMENT.sub("", normalize("NFC", self.label)).rstrip(" :：?.").casefold()

    @property
    def own_end(self) -> int:
        return self.start + self.text.count("\n")


def build(outline: Outline) -> Node:
    root = Node("heading", "", 1, len(outline.lines))
    opened = [(0, root)]
    run: list[Block] = []
    for block in outline.blocks:
        if block.kind != "heading":
            run.append(block)
            continue
        opened[-1][1].children += _nodes(run)
        run = []
        while opened[-1][0] >= block.level:
            opened.pop()
        heading = Node("heading", block.text, block.start, block.end, label=block.text)
        opened[-1][1].children.append(heading)
        opened.append((block.level, heading))
    opened[-1][1].children += _nodes(run)
    for node in reversed(list(walk(root.children))):
        node.end = max(node.end, node.children[-1].end) if node.children else node.end
    return root


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """Yield each node and then its descendants, in the order of the text."""
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        yield node
        pending += node.children[::-1]


def prose(nodes: Iterable[Node]) -> list[Node]:
    """Return the paragraphs and bullets among the nodes and their descendants."""
    return [node for node in walk(nodes) if node.kind in ("paragraph", "item") and node.text]


def _nodes(blocks: list[Block]) -> list[Node]:
    nodes: list[Node] = []
    for block in blocks:
        if block.kind == "list":
            last = nodes[-1] if nodes else None
            introduced = last and last.kind == "paragraph" and _INTRODUCES.search(last.text[-80:])
            siblings = last.children if last and introduced else nodes
            for item in block.children:
                siblings.append(_item(item))
        elif block.kind == "quote":
            nodes += _nodes(block.children)
        elif block.kind == "table":
            nodes.append(Node("table", "", block.start, block.end, children=list(map(_row, block.children))))
        elif block.kind == "code":
            nodes.append(Node("code", "", block.start, block.end))
        elif block.text:
            line = block.start
            for text in _LABELLED_LINE.split(block.text):
                nodes.append(labelled("paragraph", text, line))
                line = nodes[-1].end + 1
    return nodes


def _item(block: Block) -> Node:
    first = block.children[0] if block.children and block.children[0].kind == "paragraph" else None
    own, *later = _LABELLED_LINE.split(first.text if first else "")
    item = labelled("item", own, block.start)
    rest = [Block("paragraph", item.end + 1, first.end, "\n".join(later))] if first and later else []
    item.children = _nodes(rest + block.children[1 if first else 0 :])
    return item


def _row(block: Block) -> Node:
    filled = [cell for cell in block.cells if cell]
    label, value = (plain(filled[0]).rstrip(":"), " ".join(filled[1:])) if filled else ("", "")
    return Node("row", " | ".join(filled), block.start, block.end, label, value, block.cells)


def labelled(kind: str, text: str, start: int) -> Node:
    text = "\n".join(line.strip() for line in text.split("\n"))
    match = _BOLD_LABEL.match(text) or _PLAIN_LABEL.match(text)
    label, value = (plain(match["label"]), text[match.end() :].strip()) if match else ("", text)
    return Node(kind, text, start, start + text.count("\n"), label, value)
