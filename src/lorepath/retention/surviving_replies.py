"""What a person said in reply to something that is forgotten. Their words stay, and only the context goes."""

from msgspec.structs import replace

from lorepath.model.data import PersonaData
from lorepath.model.kinds import QUOTES_A_TURN, has_trait, memory_of
from lorepath.model.nodes import Node, Stored
from lorepath.store import erasure
from lorepath.store.database import Transaction
from lorepath.store.rows import Row, load, rows_where


def surviving_replies(tx: Transaction, going: set[str], asked: set[str]) -> list[Stored]:
    """Those of `going` that owe only their context to what was `asked` for, each without that context."""
    rows = rows_where(tx, "id", going)
    own_words = erasure.with_derived(tx, (row.id for row in rows if row.id in asked and _is_a_persons(row)))
    latest = {row.id: row for row in rows if has_trait(row.kind, QUOTES_A_TURN)}
    replies = load(tx, [row for row in latest.values() if row.id not in asked and row.id not in own_words])
    gone = going - {each.id for each in replies}
    return [replace(each, node=_without_context(each.node, gone)) for each in replies]


def _is_a_persons(row: Row) -> bool:
    return row.origin == "human" or memory_of(row.kind) == "persona"


def _without_context(node: Node, gone: set[str]) -> Node:
    links = tuple(link for link in node.links if link.target not in gone)
    return replace(node, links=links, data=node.data | ({"corrected": ""} if PersonaData.of(node).corrected else {}))
