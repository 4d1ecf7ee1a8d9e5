"""`import`: add an export to a store, all or nothing. What either store has forgotten ends up forgotten here."""

from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from itertools import groupby
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lorepath.admin.arrival_filter import ArrivalFilter
from lorepath.admin.export_format import Line, TransferReport, read_lines
from lorepath.admin.forget_arrived import find_barred, forget_barred
from lorepath.admin.removal import ask_for_scrub, scrub_if_due
from lorepath.core.errors import InputError, PolicyError, ReadError
from lorepath.core.model import events
from lorepath.core.model.events import Erased, Event, Placed, ProjectChanged, Retired, Switched
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.scopes import project_of
from lorepath.ingest.deriver_loop import DERIVED_NOTES
from lorepath.store import catalog, erasure, forgotten_titles, log
from lorepath.store.duplicates import retire_duplicates
from lorepath.store.rows import rows_where
from lorepath.store.schema import drop_meta, meta_under
from lorepath.store.store import refuse_address
from lorepath.store.writer import Writer
from lorepath.workspace.projects import identity
from lorepath.workspace.workspace import Workspace

_BATCH = 4000


def import_log(workspace: Workspace, path: Path) -> TransferReport:
    from lorepath.readers.jsonl import opened

    refuse_address(path)
    report = TransferReport(path=str(path))
    try:
        with opened(path) as stream:
            lines = read_lines(stream)
            next(lines)  # The header is read before the store is touched, so that a wrong file creates nothing.
            with workspace.write(register=False) as writer:
                _Import(workspace, writer, report).run(lines)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Nothing was changed.") from error
    except ReadError as error:
        raise InputError(f"{path} cannot be imported: {error}. Nothing was changed.") from error
    scrub_if_due(workspace.store)
    return report


def _fingerprint(event: Event) -> bytes:
    payload = event.payload
    # A project may come in under another name, and is still the same event.
    said = (
        (payload.key, payload.aliases, payload.dropped, payload.excluded)
        if isinstance(payload, ProjectChanged)
        else payload
    )
    return blake2b(log.encode((event.scope, event.recorded_at, type(payload).__name__, said)), digest_size=12).digest()


def _is_about(payload: events.Payload, ids: set[str]) -> bool:
    return isinstance(payload, Placed | Retired | Switched) and payload.id in ids


class _Import:
    """One import, within its transaction."""

    def __init__(self, workspace: Workspace, writer: Writer, report: TransferReport) -> None:
        self._workspace, self._writer, self._report = workspace, writer, report
        self._known = Counter(_fingerprint(each) for page, _ in log.pages(writer) for each in page)
        self._before = writer.log.seq
        self._filter, self._erasures = ArrivalFilter(writer), list[Erased]()
        self._projects = catalog.projects(writer)
        self._renamed: dict[str, dict[str, Any]] = {}
        self._in_file: set[str] = set()

    def run(self, lines: Iterator[Event | Line]) -> None:
        batch: list[Event] = []
        for line in lines:
            if isinstance(line, Event):
                batch.append(line)
            elif line.type == "cursor" and not self._before:
                catalog.save_cursors(self._writer, [(line.place, line.scope, line.state)])
            # What a project has read decides which tombstones hold for it.
            if len(batch) >= _BATCH or (batch and isinstance(batch[-1].payload, ProjectChanged)):
                self._append(batch)
                batch = []
        self._append(batch)
        if self._erasures and self._before:
            with self._workspace.read(all_projects=True, governed=False) as graph:
                barred = find_barred(graph, self._erasures, self._before)
                barred.ids.difference_update(barred.alike & self._in_file)  # The other store has spared them.
                self._report.erased = forget_barred(self._writer, graph, barred)
        for name in meta_under(self._writer, DERIVED_NOTES) if self._report.events else ():
            drop_meta(self._writer, DERIVED_NOTES + name)  # What came in may have met older derivers.
        for head in {each["merged_into"] for each in self._renamed.values() if "merged_into" in each}:
            retire_duplicates(self._writer, head)
        if names := erasure.erase_unnamed(self._writer, self._filter.named):
            self._report.events -= len(names)
            self._report.skipped += len(names)
            erasure.record(self._writer, 0)
            ask_for_scrub(self._writer)

    def _append(self, batch: list[Event]) -> None:
        self._in_file.update(each.payload.id for each in batch if isinstance(each.payload, Node) and each.payload.text)
        unseen = [each for each in batch if not self._is_in_log(each)]
        fresh = self._not_held(self._not_forgotten(unseen))
        for event in fresh:
            if isinstance(event.payload, Node) and event.payload.kind != Kind.ERASED:
                self._require_allowed(event.scope, event.payload)
                self._writer.grown.add((event.scope, event.payload.memory))
        self._erasures += (each.payload for each in fresh if isinstance(each.payload, Erased) and each.payload.marks)
        self._writer.log.append([replace(each, payload=self._fitted(each.payload)) for each in fresh])
        self._writer.log.flush()
        self._report.events += len(fresh)
        self._report.skipped += len(batch) - len(fresh)

    def _is_in_log(self, event: Event) -> bool:
        """Return whether the log has this event. Each stored event answers for one line, since a log can repeat."""
        fingerprint = _fingerprint(event) if self._known else b""
        if not self._known[fingerprint]:
            return False
        self._known[fingerprint] -= 1
        return True

    def _not_forgotten(self, batch: list[Event]) -> list[Event]:
        """Return the batch without what was forgotten. A forgotten event of a thread that remains keeps its place."""
        if not self._filter.has_tombstones:
            return batch
        kept: list[Event] = []
        for is_node, run in groupby(batch, lambda event: isinstance(event.payload, Node)):
            if not is_node:
                kept += (each for each in run if not _is_about(each.payload, self._filter.forgotten))
                continue
            listed = [(each, each.payload) for each in run if isinstance(each.payload, Node)]
            for (event, node), left in zip(listed, self._filter.each([(e.scope, n) for e, n in listed]), strict=True):
                if left is node:
                    kept.append(replace(event, payload=forgotten_titles.admitted(self._writer, event.scope, node)))
                elif left:
                    kept.append(replace(event, payload=left, occurred_at=None))
        return kept

    def _not_held(self, batch: list[Event]) -> list[Event]:
        """Return the batch without the revisions that the store has already, as when it has read the same files."""
        if not self._before:
            return batch
        ids = {each.payload.id for each in batch if isinstance(each.payload, Node)}
        rows = [row for row in rows_where(self._writer, "id", ids) if row.seq <= self._before]
        revisions = {(row.id, row.checkout, row.revision) for row in rows}
        present = {row.id for row in rows}

        def is_held(node: Node) -> bool:
            return (
                node.id in present if node.kind == Kind.ERASED else (node.id, node.checkout, node.revision) in revisions
            )

        return [each for each in batch if not (isinstance(each.payload, Node) and is_held(each.payload))]

    def _require_allowed(self, scope: str, node: Node) -> None:
        if (scope, node.memory) not in self._writer.grown:
            profile = self._workspace.blueprints.layers_of(project_of(scope)).project.profile(node.memory)
            if profile.import_ == "deny":
                raise PolicyError(
                    f"The file holds {node.memory} memory, whose import the blueprint denies. Nothing was changed."
                )

    def _fitted(self, payload: events.Payload) -> events.Payload:
        """Fit a project to this store: if its name is taken it is renamed, and joins a namesake that shares a place."""
        if not isinstance(payload, ProjectChanged):
            return payload
        namesake = identity.named(self._projects, payload.name)
        if payload.key in self._projects:
            own = self._projects[payload.key]
            return replace(payload, name=own.name, merged_into=own.merged_into or payload.merged_into)
        if namesake and payload.key not in self._renamed:
            claimants = catalog.claimants(self._writer, payload.aliases).values()
            self._renamed[payload.key] = {"name": f"{payload.name}-{payload.key[:4]}"}
            if not payload.aliases or any(namesake.key in keys for keys in claimants):
                self._renamed[payload.key]["merged_into"] = identity.head_of(self._projects, namesake).key
        return replace(payload, **self._renamed.get(payload.key, {}))
