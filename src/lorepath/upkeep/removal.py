"""The step that forgetting and expiry share: erase nodes, and take their text out of saved packages."""

from collections.abc import Collection, Iterable

import msgspec
from msgspec.structs import replace

from lorepath.model.nodes import Node
from lorepath.model.packages import SavedEntry, SavedPackage, Withheld
from lorepath.store import erasure
from lorepath.store.rows import Row, load, rows_where
from lorepath.store.writer import Writer
from lorepath.text.analysis import terms

_PAGE = 5000


def remove(writer: Writer, ids: Collection[str], reason: str, marks: Iterable[str] = ()) -> int:
    """Returns how many nodes were erased. With `marks` this is forgetting, and without, expiry."""
    marks = list(marks)
    rows = rows_where(writer.db, "id", ids)
    package_rows = erasure.rows_in_scopes(writer.db, erasure.all_scopes(writer.db), ["package"])
    packages = [each for each in load(writer.db, package_rows) if each.id not in ids]
    words = _words_of(writer, rows) if packages and marks else set()
    gone = {*ids, *(row.thread for row in rows if row.thread and row.kind in ("edit", "plan"))}
    purged = {each.seq: _purged(each.node, gone, words, reason) for each in packages}
    rewritten = {each.id for each in packages if purged[each.seq] != each.node}
    count = erasure.erase(writer, {*ids, *rewritten}, marks) - len(rewritten)
    for each in (one for one in packages if one.id in rewritten and not one.retired):
        writer.put(each.scope, [purged[each.seq]])
    return count


def _words_of(writer: Writer, rows: list[Row]) -> set[str]:
    pages = (load(writer.db, rows[start : start + _PAGE]) for start in range(0, len(rows), _PAGE))
    said = (
        f"{each.node.title or ''} {each.node.text} {each.node.data.get('reason', '')}"
        for page in pages
        for each in page
    )
    return {term for text in said for term in terms(text)}


def _purged(node: Node, gone: Collection[str], words: set[str], reason: str) -> Node:
    content = msgspec.convert(node.data["content"], SavedPackage)

    def shows_any(entry: SavedEntry) -> bool:
        # A thread's list of files or to-dos is gathered from many events, and cites only the last.
        gathered = entry.item.kind in ("edit", "plan") and entry.item.namespace.thread in gone
        return gathered or any(each in gone for each in entry.sources)

    lost = [each for each in content.entries if shows_any(each)]
    if not lost:
        return node
    kept = tuple(each for each in content.entries if not shows_any(each))
    # The query that found a text usually repeats its most telling words.
    secret = words.difference(*(terms(each.rendered) for each in kept))
    query = [word for word in content.recipe.query.split() if secret.isdisjoint(terms(word))]
    purged = replace(
        content,
        entries=kept,
        recipe=replace(content.recipe, query=" ".join(query)),
        erased=(*content.erased, *(Withheld(each.item.id, each.item.memory, reason) for each in lost)),
    )
    links = tuple(link for link in node.links if link.target not in gone)
    return replace(node, links=links, data={"content": msgspec.to_builtins(purged)})
