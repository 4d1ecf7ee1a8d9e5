"""Copies of the store: `export`, which streams the log as policy allows, and `backup`, which takes it all."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from lorepath.admin.atomic_write import atomic_write
from lorepath.admin.export_format import FORMAT, VERSION, Line, TransferReport, line_of, stub_for
from lorepath.core.errors import InputError, StoreError
from lorepath.core.model.events import Event, Payload, Placed, Retired
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.model.scopes import project_of
from lorepath.store import catalog, log
from lorepath.store.graph import Graph
from lorepath.store.rows import rows_where
from lorepath.store.schema import set_meta
from lorepath.store.store import refuse_address
from lorepath.store.tombstones import grounds_of
from lorepath.workspace.caller import Caller
from lorepath.workspace.expiry import has_lost_to_expiry
from lorepath.workspace.workspace import Workspace


def export(workspace: Workspace, path: Path, *, whole_store: bool) -> TransferReport:
    report = TransferReport(path=str(path))
    _require_replaceable(workspace, path)
    try:
        with atomic_write(path) as stream, workspace.read(all_projects=whole_store, action="export") as graph:
            count = 0
            for line in _lines(workspace, graph, whole_store, report):
                stream.write(log.encode(line) + b"\n")
                count += 1
            stream.write(log.encode(Line(type="end", count=count)) + b"\n")
            seq = log.last_seq(graph)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Name another file, or make room.") from error
    note_copy(workspace, path, seq)
    return report


def _require_replaceable(caller: Caller, path: Path) -> None:
    refuse_address(path)
    store = os.path.realpath(caller.store.location)
    if os.path.realpath(path) in (store, f"{store}-wal", f"{store}-shm"):
        raise InputError(f"{path} is the store itself. Name another file to export to.")
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{path} is not a regular file. Name a file to export to.")


def note_copy(workspace: Workspace, path: Path, seq: int) -> None:
    """Note a copy in the store, so that `forget` can name the copies that it does not reach.

    A failure is only a warning, since a read-only store cannot forget either.
    """
    try:
        if seq:
            with workspace.store.writing() as writing:
                set_meta(writing, f"backup:{path}", seq)
    except StoreError as error:
        workspace.blueprints.warn(f"The copy was made, but could not be noted in the store. {error}")


def _lines(workspace: Workspace, graph: Graph, whole_store: bool, report: TransferReport) -> Iterator[Line]:
    def pages() -> Iterator[list[Event]]:
        for page, _ in log.pages(graph):
            yield [each for each in page if whole_store or each.scope in graph.view.scopes or not each.scope]

    yield Line(type="header", format=FORMAT, version=VERSION)
    # This takes a pass of its own, because a node's later revision can withhold an earlier one.
    withheld = {each for page in pages() for each in withheld_among(workspace, graph, _nodes_of(page))}
    if withheld:
        withheld |= _named_only_by(withheld, chain.from_iterable(pages()))
    for event in chain.from_iterable(pages()):
        payload: Payload | None = event.payload
        if _reveals(event.payload, withheld):
            report.skipped += 1
            payload = stub_for(event.payload)
        if payload is not None:
            report.events += 1
            yield line_of(event, payload)
    if withheld:
        return  # A cursor says that its file has been read, which is untrue of a copy that lacks part of it.
    cursors = catalog.all_cursors(graph)
    complete = {key for key in {project for _, project, _ in cursors} if not has_lost_to_expiry(graph, key)}
    for place, project, state in cursors:
        if project in complete and (whole_store or project in graph.view.scopes):
            yield Line(type="cursor", scope=project, place=place, state=state)


def _named_only_by(withheld: set[str], events: Iterator[Event]) -> set[str]:
    """Return the implied nodes that only withheld nodes name. They have no labels, but repeat withheld text."""
    implied, hidden, shown = set[str](), set[str](), set[str]()
    for node in (each.payload for each in events if isinstance(each.payload, Node)):
        if node.implied:
            implied.add(node.id)
        named = hidden if node.id in withheld else shown
        named.update(end for link in node.links for end in (link.source, link.target))
    return (implied & hidden) - shown


def _reveals(payload: Payload, withheld: set[str]) -> bool:
    if isinstance(payload, Node) and payload.kind == Kind.PACKAGE and not withheld.isdisjoint(grounds_of(payload)):
        return True
    return isinstance(payload, Node | Placed | Retired) and payload.id in withheld


def _nodes_of(page: list[Event]) -> list[Stored]:
    return [
        Stored(each.payload, each.seq, each.scope, each.owner, each.recorded_at, None, False)
        for each in page
        if isinstance(each.payload, Node)
    ]


def withheld_among(workspace: Workspace, graph: Graph, given: Iterable[Stored]) -> set[str]:
    """Return the ids of the nodes that the blueprint, policy or retention keeps from leaving the store."""
    view, nodes = graph.view, [each for each in given if each.node.kind != Kind.ERASED]
    blueprints = {
        scope: workspace.blueprints.layers_of(project_of(scope)).project for scope in {each.scope for each in nodes}
    }
    found = {each.id for each in nodes if blueprints[each.scope].profile(each.node.memory).export == "deny"}
    if view.gate:
        found |= {each.id for each, allowed in zip(nodes, view.gate(nodes), strict=True) if not allowed}
    if view.expiry:
        ids = {each.id for each in nodes}
        found |= ids - {row.id for row in rows_where(graph, "id", ids) if not view.expiry.covers(row)}
    return found


def backup(workspace: Workspace, path: Path) -> None:
    """Write a consistent copy of the whole store, while others may be writing to it."""
    refuse_address(path)
    if os.path.lexists(path):
        raise InputError(f"{path} exists already. Name a new file for the backup.")
    seq = workspace.store.ask(log.last_seq)
    if not seq:
        raise InputError("The store is empty, so there is nothing to back up.")
    workspace.store.backup(path)
    seq = workspace.store.ask(log.last_seq)
    note_copy(workspace, path, seq)
