"""Salted marks of what was forgotten, which keep it from being read in again."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

from lorepath.model.nodes import Node
from lorepath.store.database import Database, query_in

# Fewer words than this, such as "Accepted" or "Redis", are too common to bar wherever they stand.
_TELLING_WORDS = 4


def mark(salt: str, key: str) -> str:
    return blake2b(key.encode(), key=salt.encode(), digest_size=10).hexdigest()


def wording_key(scope: str, node: Node) -> str | None:
    """What a file said stays forgotten under another name: a document's words, or a message's words and time."""
    if node.origin != "document":
        dated = node.source and node.text and node.occurred_at is not None
        return f"{scope}:{node.occurred_at}:{node.text}" if dated else None
    words = node.text.split()
    if len(words) < _TELLING_WORDS:
        words += f"{node.title or ''} {node.data.get('reason') or ''}".split()
    return f"{scope}:{' '.join(words)}" if words else None


def is_remade(node: Node) -> bool:
    """Whether it is worked out from other nodes, and may be again, under the same id, from those that remain."""
    return node.kind in ("episode", "summary", "package") or bool(node.data.get("counted"))


def revision_key(node: Node) -> str:
    return f"{node.id}:{node.revision}"


def grounds_of(node: Node) -> list[str]:
    """The nodes with which this one is forgotten."""
    relation = "cites" if node.kind == "package" else "derived_from"
    origins = [link.target for link in node.links if link.relation == relation]
    return [each for each in (node.thread, node.within, *origins) if each]


def keys_of(scope: str, node: Node) -> list[str]:
    """Every key whose mark keeps this node out."""
    revision = revision_key(node) if is_remade(node) else None
    keys = (node.id, node.source, wording_key(scope, node), revision, *grounds_of(node))
    return [key for key in keys if key]


def ends_of(nodes: Iterable[Node]) -> set[str]:
    return {end for node in nodes for link in node.links for end in (link.source, link.target) if end}


def not_forgotten(db: Database, scope: str, nodes: Sequence[Node]) -> list[Node]:
    """These nodes, less the forgotten ones and the names that only those mention."""
    marked = buried(db, (key for node in nodes for key in keys_of(scope, node)))
    if not marked:
        return list(nodes)
    dropped = {node.id: node for node in nodes if not marked.isdisjoint(keys_of(scope, node))}
    kept = [node for node in nodes if node.id not in dropped]
    unnamed = ends_of(dropped.values()) - ends_of(kept)
    return [node for node in kept if not (node.implied and node.id in unnamed)]


def salts(db: Database) -> list[str]:
    """There is more than one only after an import. Each is found by one seek."""
    found = [""]
    while salt := db.query("SELECT min(salt) FROM tombstones WHERE salt > ?", (found[-1],))[0][0]:
        found.append(salt)
    return found[1:]


def buried(db: Database, keys: Iterable[str]) -> set[str]:
    """Those of the keys that have been forgotten."""
    found: set[str] = set()
    used = salts(db)
    distinct = set(keys) if used else set()
    for salt in used:
        by_mark = {mark(salt, key): key for key in distinct}
        sql = "SELECT mark FROM tombstones WHERE salt = ? AND mark IN ({})"
        found.update(by_mark[each] for (each,) in query_in(db, sql, by_mark, salt))
    return found
