"""Erasing thread titles. A host makes a title from what was said, so the title goes with the words that it shares."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.text.analysis import content_terms
from lorepath.store import tombstones
from lorepath.store.database import Transaction
from lorepath.store.log import Log, encode
from lorepath.store.rows import load, rows_where
from lorepath.store.schema import note_unscrubbed

TITLED = (Kind.THREAD, Kind.EPISODE)
"""The kinds that bear a thread's title."""


def words_of(texts: Iterable[str | None]) -> set[str]:
    return {term for text in texts for term in content_terms(text or "")}


def thread_key(thread: str) -> str:
    """Return the key which says that a thread, or the one that it came from, has lost something."""
    return f"{thread}/titles"


def title_key(scope: str, title: str) -> str:
    return f"{scope}/title/{title}"


def sharing(tx: Transaction, threads: Iterable[str], words: set[str]) -> list[Stored]:
    """Return the revisions of these threads whose title has one of the words."""
    revisions = load(tx, rows_where(tx, "id", threads))
    return [each for each in revisions if not words.isdisjoint(words_of([each.node.title]))]


def erase(log: Log, revisions: Collection[Stored]) -> None:
    """Take the title out of these revisions of threads. They stay in place, since branches depend on their order."""
    if revisions:
        note_unscrubbed(log.db)
    untitled = {each.seq: replace(each.node, title=None) for each in revisions}
    for row in rows_where(log.db, "seq", untitled):
        node = untitled[row.seq]
        payload = encode(node)
        log.projection.count(row, -1)
        log.projection.count(replace(row, bytes=len(payload)), +1)
        log.db.execute("UPDATE events SET payload = ? WHERE seq = ?", (payload, row.event))
        log.db.execute("UPDATE nodes SET revision = ?, bytes = ? WHERE seq = ?", (node.revision, len(payload), row.seq))


def admitted(tx: Transaction, scope: str, node: Node) -> Node:
    """Return a thread or an episode with the title that it may have.

    A thread that has lost something takes a new title only if what remains of it has every word of that.
    """
    if not (node.kind in TITLED and node.title and node.thread and node.path):
        return node
    marked = tombstones.marked_keys(tx, keys := (title_key(scope, node.title), thread_key(node.thread)))
    if not marked:
        return node
    stored = [each.node for each in load(tx, rows_where(tx, "thread", [node.thread], current=True))]
    present = next((each.title for each in stored if each.kind == Kind.THREAD), None)
    if keys[0] not in marked and words_of([node.title]) <= words_of(each.text for each in stored):
        return node
    return replace(node, title=present)
