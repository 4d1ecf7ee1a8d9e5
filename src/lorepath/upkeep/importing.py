"""`import`: add an export to a store. It is all or nothing, and never brings back what was forgotten here."""

from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lorepath.errors import InputError, PolicyError, ReadError
from lorepath.model import events
from lorepath.model.events import Event, ProjectChanged
from lorepath.model.nodes import Node
from lorepath.model.scopes import project_of
from lorepath.store import catalog, log, tombstones
from lorepath.store.database import Database
from lorepath.store.rows import rows_where
from lorepath.store.writer import Writer
from lorepath.upkeep.export_format import Line, TransferReport, read_lines
from lorepath.workspace import identity
from lorepath.workspace.workspace import Workspace

_BATCH = 4000


def import_log(workspace: Workspace, path: Path) -> TransferReport:
    from lorepath.readers.jsonl import opened

    report = TransferReport(path=str(path))
    try:
        with opened(path) as stream:
            lines = read_lines(stream)
            next(lines)  # Before the store is touched, so that a wrong file creates nothing.
            with workspace.write(register=False) as writer:
                _Import(workspace, writer, report).run(lines)
    except ReadError as error:
        raise InputError(f"{path} cannot be imported: {error}. Nothing was changed.") from error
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


class _Import:
    def __init__(self, workspace: Workspace, writer: Writer, report: TransferReport) -> None:
        self._workspace, self._writer, self._report = workspace, writer, report
        self._db: Database = writer.db
        self._known = Counter(_fingerprint(each) for page, _ in log.pages(writer.db) for each in page)
        self._before = writer.log.seq
        self._buried_here = bool(tombstones.salts(writer.db))
        self._projects = catalog.projects(writer.db)
        self._renamed: dict[str, dict[str, Any]] = {}

    def run(self, lines: Iterator[Event | Line]) -> None:
        batch: list[Event] = []
        for line in lines:
            if isinstance(line, Event):
                batch.append(line)
            elif line.type == "cursor" and not self._before:
                catalog.save_cursors(self._db, [(line.place, line.scope, line.state)])
            if len(batch) >= _BATCH:
                self._append(batch)
                batch = []
        self._append(batch)

    def _append(self, batch: list[Event]) -> None:
        nodes = [(each.scope, each.payload) for each in batch if isinstance(each.payload, Node)]
        keys = (key for scope, node in nodes for key in tombstones.keys_of(scope, node))
        buried = tombstones.buried(self._db, keys) if self._buried_here else set()
        rows = rows_where(self._db, "id", {node.id for _, node in nodes}) if self._before else []
        held = {(row.id, row.checkout, row.revision) for row in rows if row.seq <= self._before}
        present = {row.id for row in rows if row.seq <= self._before}
        fresh = []
        for event in batch:
            node = event.payload if isinstance(event.payload, Node) else None
            fingerprint = _fingerprint(event)
            self._known[fingerprint] -= 1
            known = self._known[fingerprint] >= 0
            if not known:
                del self._known[fingerprint]
            if node:
                self._require_allowed(event.scope, node)
                known |= (node.id, node.checkout, node.revision) in held or (
                    node.kind == "erased" and node.id in present
                )
                known |= not buried.isdisjoint(tombstones.keys_of(event.scope, node))
            if not known:
                fresh.append(replace(event, payload=self._fitted(event.payload)))
                self._writer.grown.update([(event.scope, node.memory)] if node else [])
        self._writer.log.append(fresh)
        self._writer.log.flush()
        self._report.events += len(fresh)
        self._report.skipped += len(batch) - len(fresh)

    def _require_allowed(self, scope: str, node: Node) -> None:
        if (scope, node.memory) not in self._writer.grown and node.kind != "erased":
            profile = self._workspace.layers_of(project_of(scope)).project.profile(node.memory)
            if profile.import_ == "deny":
                raise PolicyError(
                    f"The file holds {node.memory} memory, whose import the blueprint denies. Nothing was changed."
                )

    def _fitted(self, payload: events.Payload) -> events.Payload:
        """A project whose name is taken joins its namesake if they share a place, and is renamed if not."""
        if not isinstance(payload, ProjectChanged):
            return payload
        namesake = identity.named(self._projects, payload.name)
        if payload.key in self._projects:
            own = self._projects[payload.key]
            return replace(payload, name=own.name, merged_into=own.merged_into or payload.merged_into)
        if namesake and payload.key not in self._renamed:
            shared = namesake.key in {
                key for keys in catalog.claimants(self._db, payload.aliases).values() for key in keys
            }
            joins = identity.head_of(self._projects, namesake).key if shared or not payload.aliases else None
            self._renamed[payload.key] = {
                "name": f"{payload.name}-{payload.key[:4]}",
                **({"merged_into": joins} if joins else {}),
            }
        return replace(payload, **self._renamed.get(payload.key, {}))
