"""Items and edges as a Mermaid diagram."""

import re
from collections.abc import Iterable

from lorepath.model.items import Item
from lorepath.text.excerpts import one_line, printable


def name_of(item: Item, limit: int = 80) -> str:
    return one_line(item.title or item.text, limit)


def mermaid(nodes: Iterable[Item], edges: Iterable[tuple[str, str, str]]) -> str:
    """Every character that Mermaid or HTML could act on is written as an entity."""

    def literal(text: str) -> str:
        return re.sub(r"[^\w ,./'?!-]", lambda match: f"#{ord(match[0])};", printable(text))

    lines = ["flowchart LR"]
    for node in {each.id: each for each in nodes}.values():
        marks = [mark for mark in (node.status != "active" and node.status, node.stale and "stale") if mark]
        lines.append(f'    n{node.id}["{literal(", ".join([node.kind, *marks]))}: {literal(name_of(node, 60))}"]')
    lines += [
        f'    n{source} -->|"{literal(relation)}"| n{target}' for source, relation, target in dict.fromkeys(edges)
    ]
    return "\n".join(lines)
