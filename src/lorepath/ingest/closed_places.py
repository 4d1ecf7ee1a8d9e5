"""Opening the places in a document that were forgotten when only whole texts were marked.

Such marks cannot tell a new text from an edit that still holds the secret. They do recognise the forgotten text among
the file's commits, and that can tell.
"""

from collections.abc import Iterable, Sequence

from lorepath.model.nodes import Node
from lorepath.model.provenance import Provenance
from lorepath.store import erasure, tombstones
from lorepath.store.writer import Writer


def reopen(writer: Writer, origin: Provenance, nodes: Sequence[Node], committed: Iterable[Node]) -> None:
    """Open each place whose forgotten text is among the `committed` nodes, and has been wholly replaced."""
    scope, own = origin.project, [each for each in nodes if each.origin == "document"]
    closed = tombstones.barred(writer, (origin.source, *(each.id for each in own)))
    if not closed:
        return
    earlier = [each for each in committed if each.origin == "document"]
    marked = tombstones.buried(writer, (key for each in earlier for key in tombstones.wording_keys(each, [scope])))
    forgotten = [each for each in earlier if marked & tombstones.wording_keys(each, [scope])]
    keys = {key for each in forgotten for key in tombstones.text_keys(each, scope, near=True)}
    keys -= erasure.documents_holding(writer, {scope}, keys, ()).keys()
    # What is only edited stays closed, since a revision that was never committed may have been forgotten too.
    edited = {each.id for each in own if tombstones.keys_met_in(each, [scope], keys.intersection)}
    if (closed & {each.id for each in forgotten}) - edited or (forgotten and origin.source in closed and not edited):
        whole = (origin.source, *(each.id for each in own if not each.text))
        keys.update(tombstones.reopened_key(each) for each in whole if each in closed and not edited)
        writer.bury(keys.difference(map(tombstones.reopened_key, edited)))
