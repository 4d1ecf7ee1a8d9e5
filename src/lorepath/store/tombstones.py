"""Salted marks of what was forgotten, which keep it from being read in again."""

from collections.abc import Iterable
from hashlib import blake2b

from lorepath.model.nodes import Node
from lorepath.store.database import Database, query_in


def mark(salt: str, key: str) -> str:
    return blake2b(key.encode(), key=salt.encode(), digest_size=10).hexdigest()


def wording_key(scope: str, node: Node) -> str | None:
    """A document's words stay forgotten under another heading or file name too."""
    return f"{scope}:{' '.join(node.text.split())}" if node.origin == "document" and node.text else None


def keys_of(scope: str, node: Node) -> list[str]:
    """Every key whose mark keeps this node out."""
    origins = [link.target for link in node.links if link.relation == "derived_from"]
    keys = (node.id, node.thread, node.source, node.within, wording_key(scope, node), *origins)
    return [key for key in keys if key]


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
