"""Rendering items and edges as a Mermaid diagram."""

import re
from collections.abc import Iterable

from lorepath.core.model.items import Item
from lorepath.core.model.status_labels import marks_of
from lorepath.core.text.excerpts import one_line, printable


def name_of(item: Item, limit: int = 80) -> str:
    return one_line(item.title or item.text, limit)


def mermaid(nodes: Iterable[Item], edges: Iterable[tuple[str, str, str]], *, truncated: bool = False) -> str:
    """Return a flowchart of the items and edges.

    Every character that Mermaid or HTML could act on is written as an entity.
    """
    lines = ["flowchart LR"]
    for node in {each.id: each for each in nodes}.values():
        caption = ", ".join((node.kind, *marks_of(node, brief=True))).lower()
        lines.append(f'    n{node.id}["{_escaped(caption)}: {_escaped(name_of(node, 60))}"]')
    for source, relation, target in dict.fromkeys(edges):
        lines.append(f'    n{source} -->|"{_escaped(relation)}"| n{target}')
    if truncated:
        lines.append('    cut["The answer was cut at its limit"]')
    return "\n".join(lines)


def _escaped(text: str) -> str:
    # Mermaid looks for `direction LR` anywhere in a line, even between quotes.
    return re.sub(r"[^\w ,./'?!-]|(?<=direction) ", lambda match: f"#{ord(match[0])};", printable(text))
