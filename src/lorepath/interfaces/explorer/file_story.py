"""A file's story: the decisions about it, the commits that changed it and the conversations that edited it."""

from collections.abc import Sequence

from msgspec import Struct

from lorepath.core.errors import NotFoundError
from lorepath.core.model.data import CallData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import LONG, Kind, has_trait
from lorepath.core.model.nodes import Stored
from lorepath.interfaces.explorer.conversations import Conversation, Families, listed
from lorepath.interfaces.explorer.pages import SIZE, Page
from lorepath.memories.changes.why_commit import why
from lorepath.memories.items import to_items
from lorepath.memories.reasoning.file_decisions import named_path
from lorepath.memories.reasoning.results import Why
from lorepath.memories.staleness.citations import parse_citation
from lorepath.store import identities
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

_CHANGES = 6


class FileStory(Struct, frozen=True, kw_only=True):
    """What is remembered of one file or folder."""

    path: str
    id: str | None
    """The id of the file's node in the graph, if anything names it."""
    why: Why
    conversations: Page[Conversation]
    """The conversations that edited the file, each with its last edit as the `match`."""
    contents: Sequence[Item]
    """The sections and rules that were read from the file."""


def path_named(caller: Caller, graph: Graph, text: str) -> str | None:
    """Return the path that a text names, taken from the project's root wherever the explorer was started."""
    return named_path(caller, graph, str(caller.here.root / text)) if text else None


def story(caller: Caller, graph: Graph, cited: str, offset: int) -> FileStory:
    """Return a file's story. `cited` is `path` or `path:A-B`. With lines, the changes are those behind them."""
    edits = graph.of_kind(Kind.EDIT)
    known = path_named(caller, graph, cited)
    path = known or parse_citation(cited).path
    files = graph.get(identities.artifacts(graph, caller.here.family, path, parents=False))
    editing = _edits_of(edits, {path, *(each.node.text for each in files.values())})
    if not (known or editing):
        raise NotFoundError(f"Nothing is remembered of {path}, and this checkout has no such file.")
    families = Families(graph)
    last_edits: dict[str, Stored | None] = {}
    for edit in editing:
        if (thread := edit.node.thread) and thread in families.threads:
            last_edits.setdefault(families.head_of(thread), edit)
    heads = [families.threads[each] for each in list(last_edits)[offset : offset + SIZE]]
    return FileStory(
        path=path,
        id=next((each.id for each in files.values() if each.node.text == path), None),
        why=why(caller, graph, str(caller.here.root / cited), _CHANGES) if known else Why(decisions=()),
        conversations=Page(listed(graph, families, heads, last_edits), len(last_edits)),
        contents=to_items(graph, contents(graph, identities.source_keys(caller.here.family, path))),
    )


def contents(graph: Graph, sources: Sequence[str]) -> list[Stored]:
    """Return the sections and rules of a document, in its own order."""
    written = (each for each in graph.from_sources(sources) if each.node.origin == "document")
    texts = (each for each in written if _is_text(each.node.kind))
    return sorted(texts, key=lambda each: each.node.start_line or 0)


def _is_text(kind: str) -> bool:
    return has_trait(kind, LONG) or kind in (Kind.PASSAGE, Kind.DIRECTIVE)


def _edits_of(edits: Sequence[Stored], names: set[str]) -> list[Stored]:
    """Return the edits of these paths, the newest first. A folder is edited when anything in it is."""
    folders = tuple(f"{name}/" for name in names)

    def is_meant(edit: Stored) -> bool:
        return any(path in names or path.startswith(folders) for path in CallData.of(edit).paths)

    return sorted(filter(is_meant, edits), key=lambda each: each.recency)
