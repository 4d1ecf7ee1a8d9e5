"""`forget`: erase something and all that was derived from it, so that it cannot come back."""

import os
from collections.abc import Sequence

from msgspec import Struct

from lorepath.conversation import paths
from lorepath.errors import InputError, NotFoundError
from lorepath.model.provenance import artifact
from lorepath.model.scopes import project_of
from lorepath.store import catalog, erasure, tombstones
from lorepath.store.database import Database
from lorepath.store.graph import Graph
from lorepath.store.rows import Row, load, rows_where
from lorepath.store.schema import meta_under
from lorepath.upkeep.removal import remove
from lorepath.workspace import identity
from lorepath.workspace.folders import project_path
from lorepath.workspace.workspace import Workspace


class ForgetReport(Struct, frozen=True, kw_only=True):
    erased: int
    backups: tuple[str, ...]
    """Backups and exports that were made while the text was here, and still exist."""


def forget(
    workspace: Workspace,
    ids: Sequence[str],
    sources: Sequence[str],
    threads: Sequence[str],
    projects: Sequence[str],
    all_projects: bool,
) -> ForgetReport:
    if not (ids or sources or threads or projects):
        raise InputError("Say what to forget: an id, or --source, --thread or --whole-project.")
    with workspace.write(register=False) as writer, workspace.read(all_projects=all_projects, governed=False) as graph:
        db = writer.db
        named = [row for each in ids for row in _by_id(graph, each)]
        thread_ids = [paths.find(workspace, graph, each).id for each in threads]
        thread_ids += [row.id for row in named if row.kind == "thread"]
        in_sources = [row for each in sources for row in _of_source(workspace, graph, each)]
        in_projects = [row for each in projects for row in _of_project(db, each)]
        rows = [*named, *_of_threads(graph, thread_ids), *in_sources, *in_projects]
        marks = {row.id for row in rows if row.kind != "package"} - _implied(db, rows)
        marks |= {row.source for row in in_sources if row.source}
        marks |= {key for each in load(db, named) if (key := tombstones.wording_key(each.scope, each.node))}
        doomed = erasure.with_derived(db, (row.id for row in rows))
        first = min((row.seq for row in rows_where(db, "id", doomed)), default=0)
        erased = remove(writer, doomed, "it has been forgotten", marks or [""])
        copies = [name for name, seq in meta_under(db, "backup:").items() if int(seq) >= first and os.path.exists(name)]
    with workspace.store.exclusive() as db:
        db.scrub()
    return ForgetReport(erased=erased, backups=tuple(copies))


def _by_id(graph: Graph, prefix: str) -> list[Row]:
    """The node, in any revision, and whatever else holds a copy of the same lines."""
    db = graph.db
    past = [row for row in rows_where(db, "id", [prefix]) if row.scope in graph.view.scopes and row.kind != "erased"]
    rows = past or rows_where(db, "id", [graph.resolve(prefix).id])
    found = list(rows)
    for each in (one for one in load(db, rows) if one.node.origin == "document" and one.node.source):
        node = each.node
        if node.memory == "reasoning":  # A record's parts repeat its sections, so it goes as a whole.
            found += rows_where(db, "source", [node.source])
            continue
        copies = [row for row in rows_where(db, "source", [node.source]) if row.kind == "concept"]
        copies += rows_where(db, "id", erasure.staters(db, [artifact(each.scope, node.path or "").id], "cites"))
        first, last = node.start_line or 0, node.end_line or 0
        found += [row for row in copies if (row.start_line or 0) <= last and first <= (row.end_line or -1)]
    return found


def _of_threads(graph: Graph, ids: Sequence[str]) -> list[Row]:
    """With their subagents' threads."""
    wanted = list(ids)
    everything = graph.of_kind("thread") if wanted else []
    for thread in wanted:
        wanted += [
            each.id for each in everything if each.node.data.get("parent_thread") == thread and each.id not in wanted
        ]
    return rows_where(graph.db, "thread", wanted)


def _of_source(workspace: Workspace, graph: Graph, given: str) -> list[Row]:
    """All that was read from a file or from under a folder, and every excerpt of it."""
    path = project_path(given, workspace.here.root, workspace.cwd)
    spellings = (path, (workspace.here.root / path).as_posix())
    rows = erasure.rows_in_scopes(graph.db, graph.view.scopes)
    samples = {row.source or row.id: row for row in rows if row.source or row.kind in ("evidence", "fact")}
    keys = {
        each.node.source or each.id
        for each in load(graph.db, list(samples.values()))
        if (place := each.node.path)
        and any(place == one or place.startswith((f"{one}/", f"{one}!/")) for one in spellings)
    }
    if not keys:
        raise NotFoundError(f"Nothing here was read from {path}. If it is another project's, add --all-projects.")
    return [row for row in rows if (row.source or row.id) in keys]


def _of_project(db: Database, name: str) -> list[Row]:
    known = catalog.projects(db)
    project = identity.named(known, name)
    if project is None:
        raise NotFoundError(f"There is no project '{name}'. `lorepath project list` shows those there are.")
    family = identity.family_of(known, project)
    return erasure.rows_in_scopes(db, (scope for scope in erasure.all_scopes(db) if project_of(scope) in family))


def _implied(db: Database, rows: Sequence[Row]) -> set[str]:
    """Nodes that are made anew from whatever else remains, and so get no tombstone."""
    candidates = [row for row in rows if not row.source and row.thread is None]
    return {each.id for each in load(db, candidates) if each.node.implied or each.node.data.get("counted")}
