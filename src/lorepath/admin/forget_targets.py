"""The rows that a request to forget names, by an id, a thread, a source or a project."""

from collections.abc import Callable, Sequence

from lorepath.admin import forget_indexed_files
from lorepath.admin.document_names import DocumentNames
from lorepath.core.errors import NotFoundError
from lorepath.core.model.data import ThreadData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.provenance import artifact
from lorepath.core.model.scopes import project_of
from lorepath.store import catalog, erasure, tombstones
from lorepath.store.database import Transaction
from lorepath.store.graph import Graph
from lorepath.store.rows import Row, load, rows_where
from lorepath.store.tombstones import related_scopes
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects import identity
from lorepath.workspace.projects.folders import project_path


def of_id(graph: Graph, prefix: str, names: Callable[[], DocumentNames]) -> list[Row]:
    """Return the rows of a node in any revision, and of whatever else holds a copy of the same lines."""
    whole_id = prefix.strip().lower()
    rows = [row for row in _in_view(graph, [whole_id]) if row.kind != Kind.ERASED]
    if not rows and (heirs := _in_view(graph, list(erasure.nodes_stating(graph, [whole_id], "derived_from")))):
        return heirs  # It has expired, and lives on in an episode or a summary.
    rows = rows or rows_where(graph, "id", [graph.resolve(prefix).id])
    passages = [each for each in load(graph, rows) if each.node.origin == "document" and each.node.source]
    if passages:
        headings = {(each.node.kind, each.node.title) for each in passages if each.node.title}
        renamed = load(graph, names().rows_of_other_names({each.node.source for each in passages}))
        is_record = passages[0].node.memory == "reasoning"
        passages += [each for each in renamed if is_record or (each.node.kind, each.node.title) in headings]
    passages += _repeats(graph, [each for each in passages if each.node.memory != "reasoning"])
    return [*rows, *(row for each in passages for row in _copies(graph, each))]


def _in_view(graph: Graph, ids: Sequence[str]) -> list[Row]:
    return [row for row in rows_where(graph, "id", ids) if row.scope in graph.view.scopes]


def _repeats(tx: Transaction, passages: Sequence[Stored]) -> list[Stored]:
    """Return the passages with the same words, as when one rule is in several files, or a file has been renamed."""
    wordings = {tombstones.wording_of(each.node) for each in passages} - {None}
    rows = erasure.rows_in_scopes(tx, {each.scope for each in passages}, {each.node.kind for each in passages})
    return [each for each in erasure.loaded(tx, rows) if tombstones.wording_of(each.node) in wordings]


def _copies(tx: Transaction, passage: Stored) -> list[Row]:
    """Return a document's passage, with the terms defined in it and the evidence that quotes its lines."""
    node = passage.node
    same_file = rows_where(tx, "source", [node.source])
    quoting = rows_where(tx, "id", erasure.nodes_stating(tx, [artifact(passage.scope, node.path or "").id], "cites"))
    quotes = [row for row in quoting if row.kind == Kind.EVIDENCE]
    if node.memory == "reasoning":  # A record's parts repeat its sections, so it goes as a whole.
        return [*same_file, *quotes]
    first, last = node.start_line or 0, node.end_line or 0
    nearby = [*quotes, *(row for row in same_file if row.kind == Kind.CONCEPT)]
    overlapping = [row for row in nearby if (row.start_line or 0) <= last and first <= (row.end_line or -1)]
    return [*(row for row in same_file if row.id == node.id), *overlapping]


def copies_in_other_projects(tx: Transaction, rows: Sequence[Row]) -> list[Row]:
    """Return other projects' rows of the same messages and passages, and a thread's copies with all their events.

    A copy that was retired counts in this project too, since it may have been moved here.
    """
    read = list(erasure.loaded(tx, [row for row in rows if row.source]))
    related = {scope: related_scopes(tx, scope) for scope in {each.scope for each in read}}
    keys: set[tuple[str, str]] = set()
    for each in read:
        keys.update(
            (each.node.kind, key) for key in tombstones.wording_keys(each.node, related[each.scope].of(each.node))
        )
    elsewhere = {scope for each in related.values() for scope in each.same_source}
    dated = {each.node.occurred_at or 0 for each in read if tombstones.is_same_everywhere(each.node)}
    candidates = erasure.rows_in_scopes(tx, elsewhere - related.keys(), {kind for kind, _ in keys})
    candidates += [row for row in erasure.rows_at(tx, dated) if row.scope not in related or row.ended_at]
    found = [
        each.node
        for each in erasure.loaded(tx, candidates)
        if any((each.node.kind, key) in keys for key in tombstones.wording_keys(each.node, [each.scope]))
    ]
    going = {tombstones.wording_of(each.node) for each in read if each.node.kind == Kind.THREAD}
    around = load(tx, rows_where(tx, "id", {node.thread for node in found if node.thread}))
    threads = [each.id for each in around if tombstones.wording_of(each.node) in going - {None}]
    return rows_where(tx, "id", {node.id for node in found}) + rows_where(tx, "thread", threads)


def retired_copies(tx: Transaction, rows: Sequence[Row]) -> list[Row]:
    """Return other projects' copies of these threads that were retired, as when a session is kept only once."""
    copies = copies_in_other_projects(tx, rows)
    current = {row.id for row in rows_where(tx, "id", {row.thread for row in copies if row.thread}, current=True)}
    return [row for row in copies if row.thread and row.thread not in current]


def of_threads(graph: Graph, ids: Sequence[str]) -> list[Row]:
    """Return the rows of these threads and of their subagents' threads."""
    wanted = list(ids)
    # A subagent's thread that has been retired, as a reviewer's is, still quotes its parent.
    rows = erasure.rows_in_scopes(graph, graph.view.scopes, [Kind.THREAD]) if wanted else []
    everything = list(erasure.loaded(graph, rows))
    for thread in wanted:
        children = dict.fromkeys(each.id for each in everything if ThreadData.of(each).parent_thread == thread)
        wanted += [each for each in children if each not in wanted]
    return rows_where(graph, "thread", wanted)


def of_source(caller: Caller, graph: Graph, given: str) -> list[Row]:
    """Return all that was read from a file or from under a folder, and every excerpt, episode and summary of it."""
    root = caller.here.root
    path = project_path(given, root, caller.cwd)
    spellings: tuple[str, ...] = (path, (root / path).as_posix())
    folders = tuple(spelling + separator for spelling in spellings for separator in ("/", "!/"))
    rows = erasure.rows_in_scopes(graph, graph.view.scopes)
    one_for_each_file = {row.source or row.id: row for row in rows}
    # A transcript that was renamed is stored under its first name.
    renamed = [each for each in graph.of_kind(Kind.THREAD) if not {*ThreadData.of(each).also_in}.isdisjoint(spellings)]
    spellings += tuple(each.node.path or "" for each in renamed if not (root / (each.node.path or "")).exists())
    keys = {
        each.node.source or each.id
        for each in erasure.loaded(graph, list(one_for_each_file.values()))
        if each.node.path and not each.node.implied
        if each.node.path in spellings or each.node.path.startswith(folders)
    }
    if not (
        keys
        or forget_indexed_files.of_source(caller, graph, given)
        or forget_indexed_files.renamed_from(caller, graph, given)
    ):
        raise NotFoundError(f"Nothing here was read from {path}. If it is another project's, add --all-projects.")
    return [row for row in rows if (row.source or row.id) in keys]


def of_project(tx: Transaction, name: str) -> list[Row]:
    known = catalog.projects(tx)
    project = identity.named(known, name)
    if project is None:
        raise NotFoundError(f"There is no project '{name}'. `lorepath project list` shows those there are.")
    family = identity.family_of(known, project)
    return erasure.rows_in_scopes(tx, (scope for scope in erasure.all_scopes(tx) if project_of(scope) in family))


def stored_by(tx: Transaction, rows: Sequence[Row], time: int) -> list[Row]:
    """Return the rows that were stored by a time. A name is left to go with the last node that has it."""
    early = [row for row in rows if row.recorded_at <= time]
    names = {each.id for each in erasure.loaded(tx, early) if each.node.implied}
    return [row for row in early if row.id not in names]
