"""A file's story: the decisions about it, the commits that changed it and the conversations that edited it."""

from collections.abc import Sequence

from msgspec import Struct

from lorepath.core.errors import InputError, NotFoundError
from lorepath.core.model.data import CallData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import LONG, Kind, has_trait
from lorepath.core.model.nodes import Stored
from lorepath.interfaces.explorer import entities
from lorepath.interfaces.explorer.conversations import Conversation, Families, listed
from lorepath.interfaces.explorer.file_names import files_named
from lorepath.interfaces.explorer.pages import SIZE, Page
from lorepath.memories.changes.why_commit import why
from lorepath.memories.items import to_items
from lorepath.memories.knowledge.repository import commit_id
from lorepath.memories.notes.active_notes import standing_notes
from lorepath.memories.notes.cue_matches import takes_in
from lorepath.memories.notes.note_lookup import holds
from lorepath.memories.reasoning.results import Why
from lorepath.memories.staleness.citations import Citation, parse_citation
from lorepath.readers import git_contents
from lorepath.store import identities
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace

_CHANGES, _ALL = 6, 1 << 30


class FileStory(Struct, frozen=True, kw_only=True):
    """What is remembered of one file or folder."""

    path: str
    id: str | None
    """The id of the file's node in the graph, if anything names it."""
    notes: Sequence[Item]
    """The notes in force that the file brings up."""
    why: Why
    conversations: Page[Conversation]
    """The conversations that edited the file, each with its last edit as the `match`."""
    contents: Sequence[Item]
    """The sections and rules that were read from the file."""


class Commits(Page[Item], frozen=True, kw_only=True):
    """A page of the commits that changed a file or a folder, the newest first."""

    not_in_memory: int
    """The number of further ones that git knows."""


def _meant(workspace: Workspace, graph: Graph, text: str) -> tuple[Citation, bool]:
    """Return the one file or folder that a text names, and whether the checkout or the graph knows it."""
    found = files_named(workspace, graph, text)
    if len(found) > 1 and "/" in found[0]:  # A name that is at the root means that file.
        raise InputError(f"{len(found)} paths end so, such as {found[0]} and {found[1]}. Give more of the path.")
    return parse_citation(found[0] if found else text), bool(found)


def commits(workspace: Workspace, graph: Graph, text: str, offset: int) -> Commits:
    """Return every commit that changed a path, under any of its names.

    The graph links no file to a large commit and none to a folder, and git knows only the checkout's own branch.
    """
    path, family = _meant(workspace, graph, text)[0].path, workspace.here.family
    own = graph.get(identities.artifacts(graph, family, path, parents=False)).values()
    names = {path, *(each.node.text for each in own)}
    folders = tuple(f"{each}/" for each in names)
    files = [*own, *(each for each in entities.of_kind(graph, Kind.ARTIFACT) if each.node.text.startswith(folders))]
    hashes = git_contents.latest_commits(workspace.here.root, _ALL, names)
    found = graph.get(commit_id(project, each) for project in family for each in hashes)
    for linked in graph.linked((each.id for each in files), "in", "affects").values():
        found |= {each.id: each for each in linked if each.node.kind == Kind.COMMIT}
    listed = {each.node.ref: each for each in sorted(found.values(), key=lambda each: each.recency)}
    page = [*listed.values()][offset : offset + SIZE]
    return Commits(to_items(graph, page), len(listed), not_in_memory=len(set(hashes) - listed.keys()))


def story(caller: Workspace, graph: Graph, text: str, offset: int) -> FileStory:
    """Return a file's story. `text` is `path` or `path:A-B`. With lines, the changes are those behind them."""
    edits = graph.of_kind(Kind.EDIT)
    cited, known = _meant(caller, graph, text)
    path = cited.path
    files = graph.get(identities.artifacts(graph, caller.here.family, path, parents=False))
    editing = _edits_of(edits, {path, *(each.node.text for each in files.values())})
    noted = [each for each, data in standing_notes(graph) if any(takes_in(glob, path) for glob in data.cues.files)]
    if not (known or editing or noted):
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
        notes=[each for each in to_items(graph, noted) if holds(each)],
        why=why(caller, graph, str(caller.here.root / str(cited)), _CHANGES) if known else Why(decisions=()),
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
