"""Applying the erasures that another store made: finding what their marks bar here, and forgetting that."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.admin import forget, forget_indexed_files, forget_targets
from lorepath.admin.forget_titles import titles_repeating
from lorepath.admin.removal import ask_for_scrub, remove
from lorepath.admin.spared_copies import is_only_alike, spared_among, spared_key
from lorepath.core.model.events import Erased
from lorepath.core.model.kinds import QUOTES_A_TURN, Kind, has_trait
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.model.provenance import source_key
from lorepath.store import erasure, forgotten_titles, tombstones
from lorepath.store.database import Transaction
from lorepath.store.graph import Graph
from lorepath.store.rows import load, rows_where
from lorepath.store.writer import Writer

_PAGE = 4000


class Barred(NamedTuple):
    """The ids of what some erasures bar, and of the threads and episodes whose titles they bar."""

    ids: set[str]
    titled: set[str]
    alike: set[str]
    """The messages that only read like a forgotten one. Those that were not spared are in `ids` too."""
    indexed: list[forget_indexed_files.IndexedFile]
    """The source files at a forgotten path. The next ingest indexes whatever else they say."""


def find_barred(tx: Transaction, erasures: Sequence[Erased], until: int) -> Barred:
    """Search all that was stored up to an event. The erasures must be in the log already.

    Earlier marks do not count, since what is stored in spite of them was spared on purpose.
    """
    marks: dict[str, set[str]] = defaultdict(set)
    for erased in erasures:
        marks[erased.salt].update(erased.marks)

    def marked(keys: Iterable[str]) -> set[str]:
        return {key for key in set(keys) for salt, own in marks.items() if tombstones.mark(salt, key) in own}

    files = {each: source_key(each.project, each.path) for each in forget_indexed_files.of_store(tx)}
    paths = marked(files.values())
    found = Barred(set(), set(), set(), [each for each, key in files.items() if key in paths])
    for scope in erasure.all_scopes(tx):
        related = tombstones.related_scopes(tx, scope)
        rows = [row for row in erasure.rows_in_scopes(tx, [scope]) if row.seq <= until and row.kind != Kind.ERASED]
        for start in range(0, len(rows), _PAGE):
            nodes = [each.node for each in load(tx, rows[start : start + _PAGE])]
            nodes = [node for node in nodes if not (node.implied or node.kind == Kind.PACKAGE)]
            keys = [_own_keys(node, related) for node in nodes]
            grounds = {ground for node in nodes for ground in tombstones.grounds_of(node)}
            hit = marked(chain(grounds, *keys))
            closed = tombstones.barred(tx, hit)
            barring = [(node, own & closed) for node, own in zip(nodes, keys, strict=True) if own & closed]
            alike = [node for node, own in barring if is_only_alike(node, related, own)]
            spared = spared_among(tx, scope, alike)
            found.ids.update(grounds & closed, {node.id for node, _ in barring} - spared)
            found.alike.update(node.id for node in alike)
            documents = [node for node in nodes if node.origin == "document"]
            for node, left in zip(documents, _left_of(tx, scope, documents), strict=True):
                if left != node or (node.id in hit and not node.text):
                    found.ids.add(node.id)
            titled = (node for node in nodes if node.title and node.kind in forgotten_titles.TITLED)
            found.titled.update(n.id for n in titled if marked([forgotten_titles.title_key(scope, n.title or "")]))
    return found


def spared_keys(tx: Transaction, erasures: Sequence[Erased], until: int) -> set[str]:
    """Return the keys that tell other stores which messages this one has kept in spite of its own erasures."""
    return set(map(spared_key, find_barred(tx, erasures, until).alike))


def _own_keys(node: Node, related: tombstones.RelatedScopes) -> set[str]:
    """Return the keys that bar a node itself. What is only derived from a barred node is found from that one."""
    keys = set(tombstones.keys_of(node, related))
    origins = [link.target for link in node.links if link.relation == "derived_from"]
    if node.kind == Kind.THREAD:  # A merged project has its own id for the same session.
        keys |= tombstones.wording_keys(node, related.of(node))
    # A person's words go with their own turn, which is the first, even where that has expired.
    return keys.difference(origins[1:] if has_trait(node.kind, QUOTES_A_TURN) else origins)


def _left_of(tx: Transaction, scope: str, documents: Sequence[Node]) -> list[Node | None]:
    """Return each passage without its forgotten sentences. An excerpt that has one goes whole."""
    probes = [node if node.source else replace(node, source=node.id) for node in documents]
    left = tombstones.ForgottenTextFilter(tx, scope).each(probes) if probes else []
    return [
        rest if node.source else node if rest is probe else None
        for node, probe, rest in zip(documents, probes, left, strict=True)
    ]


def forget_barred(writer: Writer, graph: Graph, barred: Barred) -> int:
    """Erase what is barred with all that this store derived from it, and return how many items went."""
    if barred.indexed:
        forget_indexed_files.erase(writer.log, barred.indexed)
        ask_for_scrub(writer)
    named = rows_where(graph, "id", barred.ids)
    threads = sorted({row.id for row in named if row.kind == Kind.THREAD})
    asked = barred.ids | {row.id for row in forget_targets.of_threads(graph, threads)}
    going, replies = forget.consequences(graph, asked, named)
    # A stub has no text, and the node that it stands for may have left some behind.
    rows = [row for row in rows_where(graph, "id", going) if row.kind != Kind.ERASED or row.thread in asked]
    titles = titles_repeating(graph, rows)
    titled = [each for each in load(graph, rows_where(graph, "id", barred.titled - going)) if each.node.title]
    keys = {each.seq: forgotten_titles.title_key(each.scope, each.node.title or "") for each in titled}
    lost = tombstones.marked_keys(graph, keys.values())
    losing = [each for each in titled if keys[each.seq] in lost]
    forgotten_titles.erase(writer.log, [*titles.threads, *(each for each in losing if each.node.kind == Kind.THREAD)])
    episodes = [replace(each, node=replace(each.node, title=None)) for each in losing if each.node.kind != Kind.THREAD]
    passages = [row for row in rows if row.origin == "document" and row.source]
    abridged = _abridged(graph, load(graph, [row for row in passages if row.ended_at is None]))
    rewritten = [*replies, *titles.episodes, *episodes, *abridged]
    if not (rows or rewritten):
        return 0
    # The other store has marked a document's forgotten sentences, and the rest of a passage is not forgotten.
    known = tombstones.marked_keys(graph, (row.id for row in rows))
    news = [row for row in rows if row.origin != "document" and row.id not in known]
    marks, wordings = forget.marks_of(graph, news, set(), is_wholesale=True)
    marks |= wordings | titles.marks | {row.id for row in rows if row.origin == "document" and not row.source}
    ids = {row.id for row in rows}
    remove(writer, ids, "it has been forgotten", marks - tombstones.marked_keys(graph, marks), rewritten)
    ask_for_scrub(writer)
    return len({row.id for row in rows if row.kind != Kind.ERASED})


def _abridged(tx: Transaction, passages: Sequence[Stored]) -> list[Stored]:
    """Return the passages of which something is left, as they will read."""
    buried = tombstones.marked_keys(tx, (each.id for each in passages if not each.node.text))
    left = ((each, _left_of(tx, each.scope, [each.node])[0]) for each in passages if each.id not in buried)
    return [replace(each, node=rest) for each, rest in left if rest]
