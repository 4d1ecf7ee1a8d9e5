"""What a pasted id, commit hash, session id or path names."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct

from lorepath.browsing import things
from lorepath.browsing.files import path_named
from lorepath.browsing.naming import named_items
from lorepath.browsing.pages import SIZE
from lorepath.conversation import thread_lookup
from lorepath.errors import NotFoundError
from lorepath.files.commits import by_id_or_hash
from lorepath.model.items import Item
from lorepath.model.kinds import Kind
from lorepath.model.nodes import Stored
from lorepath.reasoning.citations import parse_citation
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

# Shorter than this, a word of hex letters such as "face" is more likely a word than an id.
_SURELY_AN_ID = 6


class Named(Struct, frozen=True):
    """The items and the files that a text names outright. A file keeps any lines that were given."""

    items: Sequence[Item] = ()
    files: Sequence[str] = ()


def named_by(caller: Caller, graph: Graph, text: str) -> Named:
    reference = text.strip().strip("`'\"[]()<>,;")
    if not reference or not reference.isprintable():
        return Named()
    return Named(named_items(graph, _with_id(caller, graph, reference)), _files(caller, graph, reference))


def _with_id(caller: Caller, graph: Graph, reference: str) -> list[Stored]:
    if len(reference) < _SURELY_AN_ID or " " in reference:
        return []
    if begun := graph.starting_with(reference.lower()):
        return begun
    with suppress(NotFoundError):
        return [by_id_or_hash(graph, reference)]
    with suppress(NotFoundError):
        return list(filter(None, [thread_lookup.lookup_for_writing(caller, graph, reference)]))
    return []


def _files(caller: Caller, graph: Graph, reference: str) -> list[str]:
    """The file at that path or, failing that, those whose paths end so."""
    cited = parse_citation(reference)
    if path := path_named(caller, graph, reference):
        return [str(cited._replace(path=path))]
    if not any(mark in cited.path for mark in "/."):
        return []
    paths = (each.node.text for each in things.of_kind(graph, Kind.ARTIFACT))
    return [str(cited._replace(path=each)) for each in paths if each.endswith(f"/{cited.path}")][:SIZE]
