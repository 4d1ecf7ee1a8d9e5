"""The step that forgetting and expiry share: erase nodes, and take their text out of saved packages."""

from collections.abc import Collection, Sequence

import msgspec
from msgspec.structs import replace

from lorepath.core.errors import StoreError
from lorepath.core.model.data import Data, DigestData, ThreadData
from lorepath.core.model.kinds import GATHERED, Kind, has_trait
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.model.packages import SavedEntry, SavedPackage, Withheld
from lorepath.core.text.analysis import terms
from lorepath.store import erasure, tombstones
from lorepath.store.database import Transaction
from lorepath.store.rows import load, rows_where
from lorepath.store.schema import UNSCRUBBED, drop_meta, get_meta, note_unscrubbed
from lorepath.store.store import Store, location_of, migration_backups
from lorepath.store.writer import Writer
from lorepath.workspace import told_log


def remove(
    writer: Writer,
    ids: Collection[str],
    reason: str,
    marks: Collection[str] | None = None,
    rewritten: Sequence[Stored] = (),
) -> None:
    """Erase nodes.

    With `marks` this is forgetting, and without, expiry. Each of `rewritten` replaces all its revisions.
    """
    rows = rows_where(writer, "id", ids)
    package_rows = erasure.rows_in_scopes(writer, erasure.all_scopes(writer), [Kind.PACKAGE])
    packages = [each for each in load(writer, package_rows) if each.id not in ids]
    words = set() if marks is None or not packages else _words_of(writer, ids)

    threads = erasure.loaded(writer, [row for row in rows if row.kind == Kind.THREAD])
    sessions = [each.node for each in threads if not ThreadData.of(each).parent_thread]
    told_log.forget(location_of(writer), {name for each in sessions for name in (each.id, each.ref) if name})

    gone = {*ids, *erasure.erase(writer, {*ids, *(each.id for each in rewritten)})}
    for each in (one for one in rewritten if not one.retired):
        writer.put(each.scope, [each.node])
    gone |= {row.thread for row in rows if row.thread and has_trait(row.kind, GATHERED)}
    asked = {term for each in packages for text in _asked(_content(each.node)) for term in terms(text)}
    vanished = erasure.unindexed(writer, words & asked)
    purged = [(each, _purged(each.node, gone, words, vanished, reason)) for each in packages]
    outdated = _rewrite(writer, purged)

    count = len({row.id for row in rows if row.kind != Kind.ERASED})
    erasure.record(writer, count, () if marks is None else (*marks, *outdated))


def _words_of(tx: Transaction, ids: Collection[str]) -> set[str]:
    words: set[str] = set()
    for each in erasure.loaded(tx, rows_where(tx, "id", ids)):
        words.update(terms(f"{each.node.title or ''} {each.node.text} {Data.of(each).reason or ''}"))
    return words


def _content(package: Node) -> SavedPackage:
    return msgspec.convert(DigestData.of(package).content, SavedPackage)


def _asked(content: SavedPackage) -> list[str]:
    return [content.recipe.query, *content.recipe.terms]


def _rewrite(writer: Writer, purged: list[tuple[Stored, Node]]) -> list[str]:
    """Put each changed package in the place of all its revisions. Returns the keys of those that held too much."""
    changed = [old for old, new in purged if new != old.node]
    ids = {each.id for each in changed}
    erasure.erase(writer, ids)
    for old, new in purged:
        if old.id in ids and not old.retired:
            writer.put(old.scope, [new])
    return [tombstones.revision_key(each.node) for each in changed]


def _purged(package: Node, gone: Collection[str], words: set[str], vanished: set[str], reason: str) -> Node:
    """Return a saved package without what is gone.

    `words` are those of the forgotten texts, and `vanished` the ones among them that nothing else holds.
    """
    content = _content(package)
    lost = [each for each in content.entries if _shows_any(each, gone)]
    kept = tuple(each for each in content.entries if not _shows_any(each, gone))
    # The query that found a text usually repeats its most telling words.
    telling = words.difference(*(terms(each.rendered) for each in kept)) if lost else vanished
    asked = [each.split() for each in _asked(content)]
    query, *wordings = ([word for word in each if telling.isdisjoint(terms(word))] for each in asked)
    if not lost and [query, *wordings] == asked:
        return package
    purged = replace(
        content,
        entries=kept,
        unmatched=tuple(word for word in content.unmatched if word in " ".join(query)),
        recipe=replace(content.recipe, query=" ".join(query), terms=tuple(map(" ".join, wordings))),
        erased=(*content.erased, *(Withheld(each.item.id, each.item.memory, reason) for each in lost)),
    )
    links = tuple(link for link in package.links if link.target not in gone)
    return replace(package, links=links, data={**package.data, "content": msgspec.to_builtins(purged)})


def _shows_any(entry: SavedEntry, gone: Collection[str]) -> bool:
    gathered = has_trait(entry.item.kind, GATHERED) and entry.item.namespace.thread in gone
    return gathered or any(each in gone for each in entry.sources)


def ask_for_scrub(tx: Transaction) -> None:
    note_unscrubbed(tx)
    for backup in migration_backups(tx):
        drop_meta(tx, f"backup:{backup}")  # It is about to go, so nobody is to be told that it holds the text.


def scrub_if_due(store: Store) -> bool:
    note = store.ask(get_meta, UNSCRUBBED)
    if not note:
        return False
    store.scrub()
    for backup in migration_backups(store):
        try:
            backup.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"{backup} still holds erased text, and cannot be deleted: {error.strerror}.") from error
    with store.writing() as log:
        if get_meta(log, UNSCRUBBED) == note:  # Otherwise another process has erased something since.
            drop_meta(log, UNSCRUBBED)
    return True
