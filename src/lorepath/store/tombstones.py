"""Salted marks of what was forgotten, which keep it from being read in again.

The id of a forgotten item is always marked. A document's ids and a file's key name places, where new text may come to
stand, so `reopened_key` is marked beside them and the text is barred by keys of its own. A place without that second
mark was forgotten when only whole texts were marked, and stays closed until the text has been seen again.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.model.data import Data
from lorepath.core.model.kinds import REMADE, Kind, has_trait
from lorepath.core.model.nodes import Node
from lorepath.core.model.provenance import source_key
from lorepath.core.model.scopes import project_of
from lorepath.store import catalog, forgotten_text
from lorepath.store.database import Transaction, query_in
from lorepath.store.forgotten_text import BLANK, TELLING_WORDS, Lookup, Reach

_PROSE_IN_DATA = ("reason", "lead")
# A message's wording is marked for every project in one of two ways: as erased there too, or only as not to be read.
_ERASED_ANYWHERE, _UNREAD_ANYWHERE = "*", "?"


class RelatedScopes(NamedTuple):
    """A scope and its counterparts in other projects."""

    same_checkout: tuple[str, ...]
    """The scopes in the projects that were merged with this one, or that have read one of its checkouts."""
    same_source: tuple[str, ...]
    """The scopes of `same_checkout`, and those in the projects that were given one of this one's paths."""

    def of(self, node: Node) -> tuple[str, ...]:
        """Return the scopes that may have read the file that a node came from."""
        return self.same_checkout if node.checkout else self.same_source


def related_scopes(tx: Transaction, scope: str) -> RelatedScopes:
    project, projects = project_of(scope), catalog.projects(tx)
    if project not in projects:
        return RelatedScopes((scope,), (scope,))
    head = projects[project].merged_into or project
    family = {key for key, each in projects.items() if head in (key, each.merged_into)}
    claimants = catalog.claimants(tx, catalog.aliases(tx, family))

    def sharing(*markers: str) -> tuple[str, ...]:
        others = (keys for alias, keys in claimants.items() if any(marker in alias for marker in markers))
        return tuple(key + scope.removeprefix(project) for key in sorted(family.union(*others)))

    return RelatedScopes(sharing("checkout:"), sharing("checkout:", "source:"))


def mark(salt: str, key: str) -> str:
    return blake2b(key.encode(), key=salt.encode(), digest_size=10).hexdigest()


def wording_of(node: Node) -> str | None:
    """Return what a file said, whatever its name: a document's words, or a message's with its time or its place."""
    if node.origin != "document":
        said = node.ref if node.kind == Kind.THREAD else node.text
        if not (node.source and said):
            return None
        if node.occurred_at is not None:
            return f"{node.occurred_at}:{said}"
        return None if node.kind == Kind.THREAD else f"{node.ref or node.start_line}:{said}"
    words = node.text.split()
    if len(words) < TELLING_WORDS:
        words += f"{node.title or ''} {Data.of(node).reason or ''}".split()
    return " ".join(words) or None


def is_same_everywhere(node: Node) -> bool:
    """Return whether a node's wording marks it in any project, as a message's time and words do."""
    return node.origin != "document" and node.occurred_at is not None


def wording_keys(node: Node, scopes: Iterable[str]) -> set[str]:
    wording = wording_of(node)
    anywhere = (_ERASED_ANYWHERE, _UNREAD_ANYWHERE) if is_same_everywhere(node) and node.kind != Kind.THREAD else ()
    return {f"{each}:{wording}" for each in (*scopes, *anywhere)} if wording else set()


def wording_marks(node: Node, scope: str, *, spares_others: bool) -> set[str]:
    """Return the keys to mark for a forgotten message. With `spares_others`, other projects keep what they have."""
    if node.kind == Kind.THREAD and spares_others:
        return {*wording_keys(node, [scope]), session_key(node)}
    unused = _ERASED_ANYWHERE if spares_others else _UNREAD_ANYWHERE
    return {key for key in wording_keys(node, [scope]) if not key.startswith(unused)}


def only_bars_reading(key: str) -> bool:
    return key.startswith(_UNREAD_ANYWHERE)


def session_key(thread: Node) -> str:
    """Return the key of a thread's session, which is the same in whichever project a machine has put it."""
    return f"session:{wording_of(thread) or thread.id}"


def files_of(node: Node, scopes: Iterable[str]) -> list[str]:
    """Return the keys of the file that a node was read from, as each of these scopes knows it."""
    return [source_key(each, node.path) for each in scopes] if node.source and node.path else []


def reopened_key(place: str) -> str:
    return f"{place}/reopened"


def text_keys(node: Node, scope: str, *, near: bool) -> set[str]:
    """Return the keys that bar what a document's node says, and leave its place open."""
    reach = Reach([scope], files_of(node, [scope]))
    keys = {reopened_key(node.id), *wording_keys(node, (scope, *reach.files))}
    if node.source:
        keys.update(map(_has_text_key, (scope, *reach.files)))
        for text in (node.text, Data.of(node).reason or ""):
            keys |= forgotten_text.keys_of(text, reach, near=near)
    return keys


def keys_met_in(node: Node, scopes: Sequence[str], marked: Lookup) -> set[str]:
    """Return the marked keys that would bar a document's node, or part of it."""
    reach = _reach(node, scopes, marked)
    whole = marked(wording_keys(node, (*scopes, *reach.files)))
    return whole.union(
        *(forgotten_text.matches(text, reach, marked) for text in (node.text, *_prose_of(node).values()))
    )


def _has_text_key(place: str) -> str:
    """Return the key which says that a scope or a file has forgotten sentences to look for."""
    return f"{place}/text"


def _reach(node: Node, scopes: Sequence[str], marked: Lookup) -> Reach:
    files = files_of(node, scopes)
    found = marked(map(_has_text_key, (*scopes, *files)))
    return Reach(*([each for each in places if _has_text_key(each) in found] for places in (scopes, files)))


def _prose_of(node: Node) -> dict[str, str]:
    return {name: text for name in _PROSE_IN_DATA if isinstance(text := node.data.get(name), str)}


def is_remade(node: Node) -> bool:
    """Return whether a node is worked out from others, and may be again, under the same id, from those that remain."""
    return has_trait(node.kind, REMADE) or Data.of(node).counted


def revision_key(node: Node) -> str:
    return f"{node.id}:{node.revision}"


def grounds_of(node: Node) -> list[str]:
    """Return the nodes with which this one is forgotten."""
    relation = "cites" if node.kind == Kind.PACKAGE else "derived_from"
    origins = [link.target for link in node.links if link.relation == relation]
    return [each for each in (node.thread, node.within, *origins) if each]


def keys_of(node: Node, related: RelatedScopes) -> list[str]:
    """Return every key that keeps the whole of this node out, if it is `barred`."""
    revision = revision_key(node) if is_remade(node) or not node.source else None
    files = files_of(node, related.same_checkout)
    places = (*related.of(node), *(files if node.origin == "document" else ()))
    wordings = () if node.kind == Kind.THREAD else wording_keys(node, places)
    return [key for key in (node.id, node.source, revision, *wordings, *files, *grounds_of(node)) if key]


def ends_of(nodes: Iterable[Node]) -> set[str]:
    return {end for node in nodes for link in node.links for end in (link.source, link.target) if end}


class ForgottenTextFilter:
    """A filter that takes the forgotten text out of one scope's nodes."""

    def __init__(self, tx: Transaction, scope: str) -> None:
        self._tx, self._related = tx, related_scopes(tx, scope)
        self._marked = partial(marked_keys, tx, used=salts(tx))
        self._reaches: dict[tuple[str | None, str], Reach] = {}

    def each(self, nodes: Sequence[Node]) -> list[Node | None]:
        """Return what is left of each node, judged alone."""
        keys = [keys_of(node, self._related) for node in nodes]
        closed = barred(self._tx, chain.from_iterable(keys))
        return [
            self._without_forgotten_text(node) if closed.isdisjoint(own) else None
            for node, own in zip(nodes, keys, strict=True)
        ]

    def _without_forgotten_text(self, node: Node) -> Node | None:
        if node.origin != "document" or not node.source:
            return node
        if (file := (node.path, node.checkout)) not in self._reaches:
            self._reaches[file] = _reach(node, self._related.of(node), self._marked)
        if not any(reach := self._reaches[file]):
            return node
        blanked = partial(forgotten_text.blanked, reach=reach, marked=self._marked)
        data = node.data | {name: blanked(text) for name, text in _prose_of(node).items()}
        if (left := replace(node, text=blanked(node.text), data=data)) == node:
            return node
        if not forgotten_text.has_words(left.text) or barred(self._tx, keys_of(left, self._related)):
            return None
        # Which sentence named a thing is not known, and a name is text too.
        return replace(left, links=tuple(link for link in left.links if link.relation != "references"))


def not_forgotten(tx: Transaction, scope: str, nodes: Sequence[Node]) -> list[Node]:
    """Return these nodes, less the forgotten ones, forgotten sentences and the names that only those mention."""
    if not salts(tx):
        return list(nodes)
    pairs = list(zip(nodes, ForgottenTextFilter(tx, scope).each(nodes), strict=True))
    left = {node.id: rest for node, rest in pairs if rest}
    if all(rest is node for node, rest in pairs):
        return list(nodes)
    # A record with new passages stands, though what it chose is as it was.
    wholes = {node.within for node in left.values() if node.kind == Kind.PASSAGE}
    for node in (each for each in nodes if each.id in wholes and each.id not in left):
        if marked_keys(tx, [reopened_key(node.id)]):
            left[node.id] = replace(node, text=BLANK, data={k: v for k, v in node.data.items() if k != "reason"})
    dropped = {node.id for node in nodes} - left.keys()
    while heirs := {n.id for n in nodes if n.id not in dropped and not dropped.isdisjoint(grounds_of(n))}:
        dropped |= heirs
    # A document's names go with the last of its text.
    said = [node for node in nodes if node.origin == "document" and node.text]
    silent = {node.source for node in said} - {node.source for node in said if node.id not in dropped}
    dropped |= {node.id for node in nodes if node.origin == "document" and node.source in silent and not node.text}
    kept = [_unlinked(rest or left[node.id], dropped) for node, rest in pairs if node.id not in dropped]
    unnamed = ends_of(nodes) - ends_of(kept)
    return [node for node in kept if not (node.implied and node.id in unnamed)]


def _unlinked(node: Node, dropped: set[str]) -> Node:
    if node.origin != "document":
        return node
    return replace(node, links=tuple(link for link in node.links if dropped.isdisjoint((link.source, link.target))))


def barred(tx: Transaction, keys: Iterable[str]) -> set[str]:
    """Return those of the keys that have been forgotten, less the places that are open to new text."""
    marked = marked_keys(tx, keys)
    reopened = marked_keys(tx, map(reopened_key, marked)) if marked else set()
    return {key for key in marked if reopened_key(key) not in reopened}


def salts(tx: Transaction) -> list[str]:
    """Return the salts in use, each found by one seek. There is more than one only after an import."""
    found = [""]
    while salt := tx.db.query("SELECT min(salt) FROM tombstones WHERE salt > ?", (found[-1],))[0][0]:
        found.append(salt)
    return found[1:]


def marked_keys(tx: Transaction, keys: Iterable[str], used: Sequence[str] | None = None) -> set[str]:
    """Return those of the keys that are marked. `used` are the `salts`, if the caller has them."""
    found: set[str] = set()
    used = salts(tx) if used is None else used
    distinct = set(keys) if used else set()
    for salt in used:
        by_mark = {mark(salt, key): key for key in distinct}
        sql = "SELECT mark FROM tombstones WHERE salt = ? AND mark IN ({})"
        found.update(by_mark[each] for (each,) in query_in(tx, sql, by_mark, salt))
    return found
