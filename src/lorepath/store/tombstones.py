"""Salted marks of what was forgotten, which keep it from being read in again."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import chain

from lorepath.model.data import Data
from lorepath.model.kinds import REMADE, Kind, has_trait
from lorepath.model.nodes import Node
from lorepath.model.provenance import source_key
from lorepath.store.database import Transaction, query_in
from lorepath.store.related_scopes import RelatedScopes, related_scopes

# Fewer words than this, such as "Accepted" or "Redis", are too common to bar wherever they stand.
_TELLING_WORDS = 4


def mark(salt: str, key: str) -> str:
    return blake2b(key.encode(), key=salt.encode(), digest_size=10).hexdigest()


def wording_of(node: Node) -> str | None:
    """What a file said, whatever its name: a document's words, or a message's words with its time or its place."""
    if node.origin != "document":
        said = node.ref if node.kind == Kind.THREAD else node.text
        if not (node.source and said):
            return None
        if node.occurred_at is not None:
            return f"{node.occurred_at}:{said}"
        return None if node.kind == Kind.THREAD else f"{node.ref or node.start_line}:{said}"
    words = node.text.split()
    if len(words) < _TELLING_WORDS:
        words += f"{node.title or ''} {Data.of(node).reason or ''}".split()
    return " ".join(words) or None


def is_same_everywhere(node: Node) -> bool:
    """Whether its wording marks it in any project, as a message's time and words do."""
    return node.origin != "document" and node.occurred_at is not None


def wording_keys(node: Node, scopes: Iterable[str]) -> set[str]:
    wording = wording_of(node)
    places = (*scopes, "*") if is_same_everywhere(node) and node.kind != Kind.THREAD else scopes
    return {f"{each}:{wording}" for each in places} if wording else set()


def is_remade(node: Node) -> bool:
    """Whether it is worked out from other nodes, and may be again, under the same id, from those that remain."""
    return has_trait(node.kind, REMADE) or Data.of(node).counted


def revision_key(node: Node) -> str:
    return f"{node.id}:{node.revision}"


def grounds_of(node: Node) -> list[str]:
    """The nodes with which this one is forgotten."""
    relation = "cites" if node.kind == Kind.PACKAGE else "derived_from"
    origins = [link.target for link in node.links if link.relation == relation]
    return [each for each in (node.thread, node.within, *origins) if each]


def keys_of(node: Node, related: RelatedScopes) -> list[str]:
    """Every key whose mark keeps this node out."""
    revision = revision_key(node) if is_remade(node) else None
    wordings = () if node.kind == Kind.THREAD else wording_keys(node, related.of(node))
    files = [source_key(each, node.path) for each in related.same_checkout] if node.source and node.path else ()
    return [key for key in (node.id, node.source, revision, *wordings, *files, *grounds_of(node)) if key]


def ends_of(nodes: Iterable[Node]) -> set[str]:
    return {end for node in nodes for link in node.links for end in (link.source, link.target) if end}


def not_forgotten(tx: Transaction, scope: str, nodes: Sequence[Node]) -> list[Node]:
    """These nodes, less the forgotten ones and the names that only those mention."""
    if not salts(tx):
        return list(nodes)
    related = related_scopes(tx, scope)
    keys = [keys_of(node, related) for node in nodes]
    marked = buried(tx, chain.from_iterable(keys))
    dropped = {node.id: node for node, own in zip(nodes, keys, strict=True) if not marked.isdisjoint(own)}
    while heirs := {n.id: n for n in nodes if n.id not in dropped and not dropped.keys().isdisjoint(grounds_of(n))}:
        dropped |= heirs
    kept = [node for node in nodes if node.id not in dropped]
    unnamed = ends_of(dropped.values()) - ends_of(kept)
    return [node for node in kept if not (node.implied and node.id in unnamed)]


def salts(tx: Transaction) -> list[str]:
    """There is more than one only after an import. Each is found by one seek."""
    found = [""]
    while salt := tx.db.query("SELECT min(salt) FROM tombstones WHERE salt > ?", (found[-1],))[0][0]:
        found.append(salt)
    return found[1:]


def buried(tx: Transaction, keys: Iterable[str]) -> set[str]:
    """Those of the keys that have been forgotten."""
    found: set[str] = set()
    used = salts(tx)
    distinct = set(keys) if used else set()
    for salt in used:
        by_mark = {mark(salt, key): key for key in distinct}
        sql = "SELECT mark FROM tombstones WHERE salt = ? AND mark IN ({})"
        found.update(by_mark[each] for (each,) in query_in(tx, sql, by_mark, salt))
    return found
