"""Documents into the store. An edited or deleted one retires what it no longer says, in its own checkout."""

import errno
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from lorepath.errors import ReadError
from lorepath.ingest.run import Cursor, Run, shown, stamp_of
from lorepath.ingest.trees import Tree
from lorepath.model.nodes import Node
from lorepath.model.provenance import Provenance, source_key
from lorepath.readers.decoding import cause_of
from lorepath.readers.documents.codeowners import is_codeowners
from lorepath.readers.documents.manifests import is_manifest
from lorepath.readers.documents.rules import is_rule_file
from lorepath.store import catalog
from lorepath.store.integrity import cycles_closed_by
from lorepath.store.writer import Writer
from lorepath.workspace.identity import CHECKOUT

if TYPE_CHECKING:
    from lorepath.ingest.extraction import Extraction

_MARKDOWN = (".md", ".markdown", ".mdx", ".mdown")
_BATCH_FILES = 64


def role_of(name: str) -> str | None:
    """Which document reader a file's name calls for."""
    if is_rule_file(name):
        return "rules"
    if name.lower().endswith(_MARKDOWN):
        return "markdown"
    return "manifest" if is_manifest(name) else "codeowners" if is_codeowners(name) else None


class _Read(NamedTuple):
    place: str
    origin: Provenance
    extraction: "Extraction"
    cursor: Cursor


class Documents:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._seen: set[str] = set()
        self._names: dict[tuple[str, str], str] = {}

    def read(self, tree: Tree, roles: dict[str, str]) -> None:
        """Rule files come first, because a file that they import is read as rules too."""
        pending = {name: role for name, role in roles.items() if role == "rules"}
        done: set[str] = set()
        while pending:
            self._read_all(tree, pending, roles)
            done |= pending.keys()
            pending = dict.fromkeys(sorted(self._imports(tree, pending) - done), "rules")
        self._read_all(tree, {name: role for name, role in roles.items() if name not in done}, roles)

    def keep(self, prefix: str) -> None:
        """Leave alone the documents under a place that was not looked into."""
        self._seen.update(self._run.places(prefix))

    def retire_missing(self, tree: Tree, folder: str) -> int:
        """Retire the files at or under this name that this run has not met."""
        whole = tree.place("" if folder == "." else folder)
        under = whole if folder == "." else f"{whole}/"
        places = [each for each in self._run.places(whole) if each == whole or each.startswith(under)]
        gone = {place: cursor for place in places if place not in self._seen and (cursor := self._run.cursor(place))}
        if not gone:
            return 0
        alive = {cursor.name for place in self._seen if (cursor := self._run.cursor(place)) and not tree.checkout}
        times = tree.commit_times([cursor.name for cursor in gone.values()], deleted=True)
        with self._run.batch() as writer:
            for cursor in (each for each in gone.values() if each.name not in alive):
                rows = writer.rows_from(source_key(tree.scope, cursor.name), tree.checkout)
                # A file that is merely ignored now has no commit that removed it.
                deleted_at = None if os.path.lexists(tree.root / cursor.name) else times.get(cursor.name)
                writer.retire(rows, at=deleted_at)
            catalog.drop_cursors(writer.db, gone)
        self._seen.update(gone)
        return len(gone)

    def _imports(self, tree: Tree, names: Iterable[str]) -> set[str]:
        cursors = (self._run.cursor(tree.place(name)) for name in names)
        found = (name for cursor in cursors if cursor for name in cursor.imports)
        return {name for name in found if os.path.isfile(tree.root / name)}

    def _read_all(self, tree: Tree, roles: dict[str, str], listed: dict[str, str]) -> None:
        run = self._run
        stamps = {name: stamp for name, role in roles.items() if (stamp := self._due(tree, name, role, listed))}
        awaiting = [n for n in roles if n not in stamps and (c := run.cursor(tree.place(n))) and c.provisional]
        times = tree.commit_times([*stamps, *awaiting])
        for name in (each for each in awaiting if each in times and tree.place(each) in self._seen):
            stamps[name] = stamp_of([tree.root / name])
            run.report.files_unchanged -= 1
        names = list(stamps)
        for start in range(0, len(names), _BATCH_FILES):
            run.progress("Documents", start, len(names))
            batch = names[start : start + _BATCH_FILES]
            parsed = [self._parse(tree, name, roles[name], stamps[name], times.get(name)) for name in batch]
            if ready := [each for each in parsed if each]:
                with run.batch() as writer:
                    if not tree.trusted:
                        run.register(writer, *([CHECKOUT + tree.root.as_posix()] if tree.checkout else []))
                    for each in ready:
                        self._store(writer, each)
                    run.save(writer, {each.place: each.cursor for each in ready}, tree.scope)
                run.report.files_read += len(ready)

    def _due(self, tree: Tree, name: str, role: str, listed: dict[str, str]) -> str | None:
        """The file's stamp, if it has to be read."""
        place, path = tree.place(name), tree.root / name
        if place in self._seen or not os.path.lexists(path):
            return None
        try:
            target = tree.target(name)
            if target is None and not tree.trusted:
                self._run.skip(tree.cite(name), "it is a link that leads out of the project, and is not followed")
                return None
            if target != name and listed.get(target or "") == role:
                return None
            stamp = stamp_of([path])
        except OSError as error:
            cause = "it is a symbolic link loop" if error.errno == errno.ELOOP else cause_of(error)
            self._run.skip(tree.cite(name), cause)
            return None
        self._seen.add(place)
        cursor = self._run.cursor(place)
        if cursor and cursor.reader == role and self._run.is_fresh(cursor, stamp):
            self._run.report.files_unchanged += 1
            return None
        return stamp

    def _parse(self, tree: Tree, name: str, role: str, stamp: str, committed: int | None) -> _Read | None:
        from lorepath.ingest.extraction import VERSIONS, extract

        place = tree.place(name)
        before = self._run.cursor(place) or Cursor(name=self._logical_name(tree, name))
        try:
            time = committed or tree.time or int((tree.root / name).stat().st_mtime * 1000)
            origin = Provenance(
                project=tree.scope,
                name=before.name,
                path=tree.cite(name),
                checkout=tree.checkout,
                occurred_at=time,
            )
            extraction = extract(tree, name, role, origin)
        except (ReadError, OSError) as error:
            self._run.skip(tree.cite(name), cause_of(error) if isinstance(error, OSError) else error)
            return None
        imports = {written: tree.resolve(written, name) for written in extraction.imports}
        for written in (each for each, found in imports.items() if found is None and each.startswith(("..", "~", "/"))):
            self._run.skip(tree.cite(name), f"its import of {written} leads out of the project, and is not followed")
        cursor = Cursor(
            stamp="" if extraction.unresolved else stamp,
            reader=role,
            version=VERSIONS[role],
            name=before.name,
            imports=tuple(filter(None, imports.values())),
            provisional=() if committed or tree.time else (*before.provisional[-50:], time),
        )
        return _Read(place, origin, extraction, cursor)

    def _logical_name(self, tree: Tree, name: str) -> str:
        """Outside the project, two folders can each have a README.md; the later goes by its whole path."""
        if tree.checkout:
            return shown(name)
        if not self._names:
            for place in self._run.places(f"document:{tree.scope}:"):
                cursor, path = self._run.cursor(place), place.split(":", 2)[2]
                if cursor and os.path.lexists(path.partition("!/")[0]):
                    self._names[tree.scope, cursor.name] = place
        short = f"outside/{shown(name)}"
        holder = self._names.setdefault((tree.scope, short), tree.place(name))
        return short if holder == tree.place(name) else tree.cite(name)

    def _store(self, writer: Writer, read: _Read) -> None:
        origin, before = read.origin, self._run.cursor(read.place)
        rows = {row.id: row for row in writer.rows_from(origin.source, origin.checkout)}
        settled = before.provisional if before and not read.cursor.provisional else ()
        nodes = []
        for node in map(self._without_cycles, read.extraction.nodes(writer)):
            row = rows.pop(node.id, None)
            # A section is as old as its last change, however often the rest of the file has changed since.
            dated_by_file = row is not None and node.occurred_at == origin.occurred_at
            if row and dated_by_file and row.occurred_at not in settled and row.revision == writer.revision_of(node):
                node = replace(node, occurred_at=row.occurred_at)
            nodes.append(node)
        writer.retire(list(rows.values()), at=origin.occurred_at)
        writer.put(origin.project, nodes, changed_at=origin.occurred_at)

    def _without_cycles(self, node: Node) -> Node:
        if node.kind != "decision":
            return node
        with self._run.workspace.read() as graph:
            looping = [link for link in node.links if any(cycles_closed_by(graph, [replace(node, links=(link,))]))]
        for link in looping:
            self._run.skip(node.path or "", f"its '{link.relation}' link would close a cycle, and was left out")
        return replace(node, links=tuple(link for link in node.links if link not in looping))
