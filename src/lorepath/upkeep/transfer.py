"""Copies of the store: `export`, which streams the log as policy allows, and `backup`, which takes it all."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec import Raw

from lorepath.errors import InputError, StoreError
from lorepath.model import events
from lorepath.model.events import Event, Placed, Retired
from lorepath.model.nodes import Node, Stored
from lorepath.model.scopes import project_of
from lorepath.model.vocabulary import EVENT_KINDS
from lorepath.store import catalog, log
from lorepath.store.graph import Graph
from lorepath.store.rows import rows_where
from lorepath.store.schema import set_meta
from lorepath.upkeep.export_format import FORMAT, VERSION, Line, TransferReport
from lorepath.workspace.workspace import Workspace


def export(workspace: Workspace, path: Path, *, whole_store: bool) -> TransferReport:
    report = TransferReport(path=str(path))
    if path.exists() and os.path.realpath(path) == os.path.realpath(workspace.store.db.location):
        raise InputError(f"{path} is the store itself. Name another file to export to.")
    # The file is owner-only, and appears under its name only when it is whole.
    with tempfile.NamedTemporaryFile("wb", dir=path.parent, prefix=f".{path.name}.", delete=False) as stream:
        try:
            with workspace.read(all_projects=whole_store, action="export") as graph:
                count = 0
                for count, line in enumerate(_lines(workspace, graph, whole_store, report), 1):  # noqa: B007
                    stream.write(log.encode(line) + b"\n")
                stream.write(log.encode(Line(type="end", count=count)) + b"\n")
                seq = log.last_seq(graph.db)
            stream.flush()
            os.fsync(stream.fileno())
        except BaseException:
            os.unlink(stream.name)
            raise
    os.replace(stream.name, path)
    note_copy(workspace, path, seq)
    return report


def note_copy(workspace: Workspace, path: Path, seq: int) -> None:
    """So that `forget` can name the copies that it does not reach. A read-only store cannot forget either."""
    try:
        if seq:
            with workspace.store.writing() as writing:
                set_meta(writing.db, f"backup:{path}", seq)
    except StoreError as error:
        workspace.warn(f"The copy was made, but could not be noted in the store. {error}")


def _lines(workspace: Workspace, graph: Graph, whole_store: bool, report: TransferReport) -> Iterator[Line]:
    yield Line(type="header", format=FORMAT, version=VERSION)
    withheld: set[str] = set()
    for page, _ in log.pages(graph.db):
        wanted = [each for each in page if whole_store or each.scope in graph.view.scopes or not each.scope]
        withheld |= _withheld(workspace, graph, wanted)
        for event in wanted:
            payload = event.payload
            about = payload.id if isinstance(payload, Node | Placed | Retired) else None
            cites = (
                isinstance(payload, Node)
                and payload.kind == "package"
                and any(each.target in withheld for each in payload.links)
            )
            if about in withheld or cites:
                report.skipped += 1
                if not (isinstance(payload, Node) and payload.thread and payload.kind in EVENT_KINDS):
                    continue
                payload = Node(
                    id=payload.id, kind="erased", origin="tool", thread=payload.thread, parent=payload.parent
                )
            report.events += 1
            fields = {
                name: getattr(event, name) for name in ("scope", "owner", "channel", "occurred_at", "recorded_at")
            }
            yield Line(
                type=events.TYPE_NAMES[type(payload)],
                version=events.PAYLOAD_VERSION,
                payload=Raw(log.encode(payload)),
                **fields,
            )
    # A cursor says that its file has been read, which is untrue of a copy that lacks part of it.
    for place, project, state in catalog.all_cursors(graph.db) if not withheld else ():
        if whole_store or project in graph.view.scopes:
            yield Line(type="cursor", scope=project, place=place, state=state)


def _withheld(workspace: Workspace, graph: Graph, page: list[Event]) -> set[str]:
    view = graph.view
    nodes = [
        Stored(e.payload, e.seq, e.scope, e.owner, e.recorded_at, None, False)
        for e in page
        if isinstance(e.payload, Node)
    ]
    layers = {scope: workspace.layers_of(project_of(scope)) for scope in {each.scope for each in nodes}}
    found = {each.id for each in nodes if layers[each.scope].project.profile(each.node.memory).export == "deny"}
    if view.gate:
        found |= {each.id for each, allowed in zip(nodes, view.gate(nodes), strict=True) if not allowed}
    if view.expiry:
        found |= {
            row.id for row in rows_where(graph.db, "seq", (each.seq for each in nodes)) if view.expiry.covers(row)
        }
    return found


def backup(workspace: Workspace, path: Path) -> None:
    """A consistent copy of the whole store, while others may be writing to it."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists already. Name a new file for the backup.")
    with workspace.store.reading() as db:
        seq = log.last_seq(db)
    if not seq:
        raise InputError("The store is empty, so there is nothing to back up.")
    with workspace.store.exclusive() as db:
        db.backup(path)
    with workspace.store.reading() as db:
        seq = log.last_seq(db)
    note_copy(workspace, path, seq)
