"""The messages that only read like a forgotten one, and that another store's erasure must leave alone.

A mark of a message's wording bars every message with the same words at the same time or line. `forget` nevertheless
spares those that are stored in another thread of the project and, when a whole project goes, those of other projects.
"""

from collections.abc import Collection, Sequence

from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.store import tombstones
from lorepath.store.database import Transaction
from lorepath.store.rows import load, rows_where
from lorepath.store.tombstones import RelatedScopes


def spared_key(node_id: str) -> str:
    """Return the key by which the store that forgot a wording says that it kept this message."""
    return f"{node_id}/spared"


def is_only_alike(node: Node, related: RelatedScopes, barring: Collection[str]) -> bool:
    """Return whether the keys that bar a node are all of its wording, so that the node itself was not forgotten."""
    is_message = node.origin != "document" and node.kind != Kind.THREAD
    return is_message and bool(barring) and tombstones.wording_keys(node, related.of(node)).issuperset(barring)


def spared_among(tx: Transaction, scope: str, nodes: Sequence[Node], beside: Sequence[Node] = ()) -> set[str]:
    """Return the ids of those of a scope's barred nodes that stay. `beside` are nodes that are not stored yet.

    One stays if the store that forgot has kept it. What a forgotten project said also stays in another one, unless that
    is a copy of the same session.
    """
    if not nodes:
        return set()
    related = tombstones.related_scopes(tx, scope)
    keys = [tombstones.keys_of(node, related) for node in nodes]
    closed = tombstones.barred(tx, (key for own in keys for key in own))
    barring = [(node, closed.intersection(own)) for node, own in zip(nodes, keys, strict=True)]
    alike = [(node, own) for node, own in barring if is_only_alike(node, related, own)]
    stored = (each.node for each in load(tx, rows_where(tx, "id", {node.thread for node, _ in alike if node.thread})))
    sessions = {each.id: tombstones.session_key(each) for each in (*stored, *beside) if each.kind == Kind.THREAD}
    marked = tombstones.marked_keys(tx, (*(spared_key(node.id) for node, _ in alike), *sessions.values()))
    others = {None, *(thread for thread, key in sessions.items() if key not in marked)}
    return {
        node.id
        for node, own in alike
        if spared_key(node.id) in marked or (node.thread in others and all(map(tombstones.only_bars_reading, own)))
    }
