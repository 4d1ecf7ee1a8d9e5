"""The stage of an ingest that stores documents. Text that is edited away or deleted is retired in its own checkout."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from lorepath.core.errors import ReadError
from lorepath.core.model.ids import make_id
from lorepath.core.model.noise import noise_of_path
from lorepath.core.model.notes import SHARED_NOTES
from lorepath.core.model.provenance import Provenance, source_key
from lorepath.hosts.table import project_folders
from lorepath.ingest.document_nodes import store_document
from lorepath.ingest.run import Cursor, Run, seconds_to_parse, shown, stamp_of
from lorepath.ingest.trees import Tree
from lorepath.readers import checkout_files, limits
from lorepath.readers.documents import VERSIONS
from lorepath.readers.documents.codeowners import is_codeowners
from lorepath.readers.documents.manifests import MANIFEST_ENDINGS, is_manifest
from lorepath.readers.documents.rules import is_rule_file
from lorepath.readers.folder_files import is_session_log
from lorepath.store.writer import Writer
from lorepath.workspace.projects.identity import CHECKOUT

if TYPE_CHECKING:
    from lorepath.ingest.document_nodes import Extraction

_MARKDOWN = (".md", ".markdown", ".mdx", ".mdown", ".rst", ".adoc", ".asciidoc")  # The last are read as Markdown too.
_ENDINGS = (*_MARKDOWN, *MANIFEST_ENDINGS, "codeowners")
_BATCH_FILES, _BATCH_BYTES = 64, 250_000
LONG_BYTES = 250_000
"""From this size on, a document waits for the others and is read by chapter."""
# Looking through a long document takes this share of the time that parsing it would.
_SCAN_SHARE = 0.03
_FILE_TIMES_KEPT = 50


def role_of(name: str) -> str | None:
    """Return which document reader a file's name, from the root of its folder or checkout, calls for."""
    lower = name.lower()
    if not (lower.endswith(_ENDINGS) or name.startswith(".") or "/." in name):  # That is most of a checkout.
        return None
    if name == SHARED_NOTES:
        return "notes"
    if is_rule_file(name) and not _is_sample_rule_file(name):
        role = "rules"
    elif lower.endswith(_MARKDOWN):
        role = "markdown"
    elif is_manifest(name):
        role = "manifest"
    else:
        return "codeowners" if is_codeowners(name) else None
    return None if is_session_log(name) else role


def _is_sample_rule_file(rule_file: str) -> bool:
    """Return whether a rule file lies among fixtures, examples or vendored code, and so binds no one here."""
    governed = re.sub(f"(?:^|(?<=/))(?:{project_folders()})/.*", "", rule_file)
    return noise_of_path(governed) in ("fixture", "example", "vendored")


class _DueDocument(NamedTuple):
    """One document that has to be read."""

    tree: Tree
    name: str
    role: str
    stamp: str
    size: int
    committed: int | None
    company: str


class _ParsedDocument(NamedTuple):
    """One parsed document, waiting to be written."""

    place: str
    origin: Provenance
    extraction: "Extraction"
    cursor: Cursor


class Documents:
    """The stage of an ingest that reads documents and retires those that are gone."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._seen: set[str] = set()
        self._names_elsewhere: dict[str, set[str]] = {}
        self._names: dict[tuple[str, str], str] = {}
        self._long: list[_DueDocument] = []
        self._with_notes: list[Tree] = []

    def read(self, tree: Tree, roles: dict[str, str]) -> None:
        self.read_short(tree, roles)
        self.read_long()

    def read_long(self) -> None:
        """Read the long documents that `read_short` has put off, the shortest first."""
        waiting, self._long = self._long, []
        for file in sorted(waiting, key=lambda each: each.size):
            try:
                if not self._read_long(file):
                    self._run.behind.checkout = True
            except (ReadError, OSError) as error:
                self._run.skip(file.tree.cite(file.name), error)

    def read_short(self, tree: Tree, roles: dict[str, str]) -> None:
        """Read the short documents. Rule files come first, because a file that they import is read as rules too."""
        rule_files = (name for name, role in roles.items() if role == "rules" or self._is_imported(tree, name, roles))
        pending = dict.fromkeys(rule_files, "rules")
        done: set[str] = set()
        while pending:
            self._read_all(tree, pending, roles)
            done |= pending.keys()
            pending = dict.fromkeys(sorted(self._imports(tree, pending) - done), "rules")
        self._read_all(tree, {name: role for name, role in roles.items() if name not in done}, roles)

    def judge_shared_notes(self) -> None:
        """Read the shared notes again, since sessions that were read after them may show a command to be a bypass."""
        for tree in self._with_notes if any(self._run.gained.values()) else ():
            if cursor := self._run.cursor(tree.place(SHARED_NOTES)):
                committed = tree.commit_times([SHARED_NOTES]).get(SHARED_NOTES)
                if read := self._parse(_DueDocument(tree, SHARED_NOTES, "notes", cursor.stamp, 0, committed, "")):
                    self._write(tree, [read._replace(cursor=cursor)])
                    self._run.report.files_read -= 1

    def keep(self, place: str) -> None:
        """Leave alone the documents at or under a place that was not looked into."""
        self._seen.update(self._run.places_within(place))

    def is_excluded(self, tree: Tree, name: str) -> bool:
        return not tree.trusted and name in self._run.exclusions(tree.root)

    def retire_excluded(self, tree: Tree) -> None:
        top = tree.place(".")
        places = self._run.places_within(top) if self._run.exclusions(tree.root).patterns else []
        self._retire(tree, [place for place in places if self.is_excluded(tree, place.removeprefix(top))])

    def retire_missing(self, tree: Tree, folder: str) -> None:
        """Retire the files at or under this name that this run has not met."""
        run = self._run
        gone = [place for place in run.places_within(tree.place(folder)) if place not in self._seen]
        if gone and tree.checkout and tree.refusal:  # Only git knows which ignored files are tracked all the same.
            cursors = {place: cursor for place in gone if (cursor := run.cursor(place))}
            gone = [place for place, cursor in cursors.items() if not os.path.lexists(tree.root / cursor.name)]
        top = tree.place(".")
        self._retire(tree, [each for each in gone if not checkout_files.is_left_out(tree.root, each.removeprefix(top))])

    def _retire(self, tree: Tree, gone: list[str]) -> None:
        run = self._run
        if not gone:
            return
        names = {cursor.name for cursor in map(run.cursor, gone) if cursor}
        if not tree.checkout:  # A folder outside the project may have moved, and its documents with it.
            names -= {cursor.name for cursor in map(run.cursor, self._seen) if cursor}
        # A file that is merely ignored now has no commit that removed it.
        times = tree.commit_times([name for name in names if not checkout_files.exists(tree.root, name)], deleted=True)
        with run.batch() as writer:
            for name in sorted(names):
                writer.retire(writer.rows_from(source_key(tree.scope, name), tree.checkout), at=times.get(name))
            run.drop(writer, gone)

    def _is_imported(self, tree: Tree, name: str, listed: dict[str, str]) -> bool:
        """Return whether a rule file that is not being read now imports this one."""
        cursor = self._run.cursor(tree.place(name))
        if cursor is None or cursor.reader != "rules" or not tree.checkout:
            return False
        others = filter(None, map(self._run.cursor, self._run.places_within(tree.place("."))))
        importers = (each.name for each in others if name in each.imports and each.name not in listed)
        return any(checkout_files.exists(tree.root, each) for each in importers)

    def _imports(self, tree: Tree, names: Iterable[str]) -> set[str]:
        cursors = (self._run.cursor(tree.place(name)) for name in names)
        found = (name for cursor in cursors if cursor for name in cursor.imports)
        return {name for name in found if checkout_files.is_file(tree.root, name)}

    def _read_all(self, tree: Tree, roles: dict[str, str], listed: dict[str, str]) -> None:
        run = self._run
        stamps = {name: stamp for name, role in roles.items() if (stamp := self._visit(tree, name, role, listed))}
        self._with_notes += [tree] * (SHARED_NOTES in stamps)
        company = make_id(*sorted(listed))
        due, times = self._due(tree, roles, stamps, company)
        run.report.files_unchanged += len(stamps) - len(due)
        files = [
            _DueDocument(tree, name, roles[name], stamps[name], _size(tree, name), times.get(name), company)
            for name in due
        ]
        self._long += [each for each in files if each.size >= LONG_BYTES and each.role == "markdown"]
        files = [each for each in files if each.size < LONG_BYTES or each.role != "markdown"]
        done, has_advanced = 0, False
        for batch in _batches(files):
            size = sum(each.size for each in batch)
            if (has_advanced or size > _BATCH_BYTES) and seconds_to_parse(size) > run.seconds_left:
                run.behind.checkout = True
                continue
            run.progress("Documents", done, len(files))
            if ready := list(filter(None, map(self._parse, batch))):
                has_advanced |= any(run.cursor(each.place) != each.cursor for each in ready)
                self._write(tree, ready)
            done += len(batch)
            run.progress("Documents", done, len(files))

    def _read_long(self, file: _DueDocument) -> bool:
        """Read a long document as far as time allows, and return whether it was read to its end."""
        from lorepath.ingest.document_nodes import by_chapter
        from lorepath.ingest.long_documents import LongDocumentPass

        run, whole = self._run, seconds_to_parse(file.size)
        before, origin, after = self._begin(file)
        if run.seconds_left < whole * _SCAN_SHARE + (before.needs if before.seal == file.stamp else 0):
            return False
        batch = partial(self._batch, file)
        if source := by_chapter(file.tree, file.name, origin):
            is_read = LongDocumentPass(run, origin, source, before, after, batch).read()
            run.report.files_read += is_read
            return is_read
        if whole > run.seconds_left:
            with batch(lambda: replace(before, seal=file.stamp, needs=whole)):
                return False
        if read := self._parse(file):
            self._write(file.tree, [read])
        return True

    @contextmanager
    def _batch(self, file: _DueDocument, cursor: Callable[[], Cursor]) -> Iterator[Writer]:
        with self._run.batch() as writer:
            self._register(writer, file.tree)
            yield writer
            self._run.save(writer, {file.tree.place(file.name): cursor()}, file.tree.scope)

    def _visit(self, tree: Tree, name: str, role: str, listed: dict[str, str]) -> str | None:
        """Mark a file as seen and return its stamp, or None if it is missing, seen already or not to be followed."""
        place, path = tree.place(name), tree.root / name
        blob = checkout_files.blob_of(tree.root, name)
        if place in self._seen or self.is_excluded(tree, name) or not (blob or os.path.lexists(path)):
            return None
        try:
            target = tree.target(name)
            stamp = blob or stamp_of([path])
        except OSError as error:
            self._run.skip(tree.cite(name), error)
            return None
        if target is None and not tree.trusted:
            self._run.skip(tree.cite(name), "it leads out of the project, and is not followed")
            return None
        if target and target != name and (listed.get(target) == role or self.is_excluded(tree, target)):
            return None  # It is read under its real name, or not at all.
        self._seen.add(place)
        return stamp

    def _due(
        self, tree: Tree, roles: dict[str, str], stamps: dict[str, str], company: str
    ) -> tuple[list[str], dict[str, int]]:
        """Return the files that have to be read, and the commit times of those that have one."""
        changed, unchanged = [], {}
        for name, stamp in stamps.items():
            cursor = self._run.cursor(tree.place(name))
            if (
                cursor
                and cursor.reader == roles[name]
                and self._run.is_fresh(cursor, stamp)
                and not self._is_behind(cursor)
            ):
                unchanged[name] = cursor
            else:
                changed.append(name)
        # An unchanged file may link to a record that has now arrived, or may have been committed since.
        unresolved = {name: cursor.unresolved_among for name, cursor in unchanged.items() if cursor.unresolved_among}
        due = [name for name, among in unresolved.items() if changed or among != company] + changed
        uncommitted = [name for name, cursor in unchanged.items() if cursor.provisional]
        times = tree.commit_times(due + uncommitted)
        return list(dict.fromkeys(due + [name for name in uncommitted if name in times])), times

    def _is_behind(self, cursor: Cursor) -> bool:
        """Return whether another version of the reader read the document. A hook leaves that to `ingest`."""
        return not self._run.on_hook and cursor.version != VERSIONS[cursor.reader]

    def _begin(self, file: _DueDocument) -> tuple[Cursor, Provenance, Cursor]:
        """Return a file's present cursor, its nodes' provenance, and its cursor once it is read. Raises `OSError`."""
        tree, name = file.tree, file.name
        before = self._run.cursor(tree.place(name)) or Cursor(name=self._logical_name(tree, name))
        settled = file.committed or tree.time
        dated = tree.root if checkout_files.is_left_out(tree.root, name) else tree.root / name
        time = settled or int(dated.stat().st_mtime * 1000)
        origin = Provenance(
            project=tree.scope, name=before.name, path=tree.cite(name), checkout=tree.checkout, occurred_at=time
        )
        file_times = () if settled else tuple(dict.fromkeys((*before.provisional[-_FILE_TIMES_KEPT:], time)))
        after = Cursor(stamp=file.stamp, reader=file.role, version=VERSIONS[file.role], name=before.name)
        return before, origin, replace(after, provisional=file_times)

    def _parse(self, file: _DueDocument) -> _ParsedDocument | None:
        from lorepath.ingest.document_nodes import extract

        tree, name, skips = file.tree, file.name, len(self._run.report.skipped)
        try:
            _, origin, cursor = self._begin(file)
            if file.role == "notes":
                from lorepath.ingest.shared_notes import extract_notes

                extraction = extract_notes(self._run, tree, name, origin)
            else:
                extraction = extract(tree, name, file.role, origin)
        except (ReadError, OSError) as error:
            self._run.skip(tree.cite(name), error)
            return None
        imports = {written: tree.resolve(written, name) for written in extraction.imports}
        refused = [each for each, found in imports.items() if found is None and each.startswith(("..", "~", "/"))]
        for written in refused:
            self._run.skip(tree.cite(name), f"its import of {written} leads out of the project, and is not followed")
        cursor = replace(
            cursor,
            skips=len(self._run.report.skipped) - skips,
            imports=tuple(filter(None, imports.values())),
            unresolved_among=file.company if extraction.unresolved else "",
        )
        return _ParsedDocument(tree.place(name), origin, extraction, cursor)

    def _register(self, writer: Writer, tree: Tree) -> None:
        if tree.checkout:
            self._run.register(writer, CHECKOUT + shown(tree.root))
        elif not tree.trusted:
            self._run.register(writer)

    def _write(self, tree: Tree, batch: list[_ParsedDocument]) -> None:
        run = self._run
        with run.batch() as writer:
            self._register(writer, tree)
            for read in batch:
                before = run.cursor(read.place)
                outdated_times = before.provisional if before and not read.cursor.provisional else ()
                store_document(run, writer, read.origin, read.extraction.nodes(writer), outdated_times)
            run.save(writer, {read.place: read.cursor for read in batch}, tree.scope)
        run.report.files_read += len(batch)

    def _logical_name(self, tree: Tree, name: str) -> str:
        """Return a document's name in the store.

        Outside the project, two folders can each have a README.md; the later goes by its whole path.
        """
        if tree.checkout:
            return shown(name)
        if not self._names:
            for place in self._run.places(f"document:{tree.scope}:"):
                cursor, path = self._run.cursor(place), place.split(":", 2)[2]
                if cursor and os.path.lexists(self._run.here.root / path.partition("!/")[0]):
                    self._names[tree.scope, cursor.name] = place
        short = f"outside/{shown(name)}"
        holder = self._names.setdefault((tree.scope, short), tree.place(name))
        chosen = short if holder == tree.place(name) else tree.cite(name)
        if tree.scope not in self._names_elsewhere:
            self._names_elsewhere[tree.scope] = self._run.names_elsewhere(f"document:{tree.scope}:")
        return self._run.client.prefix + chosen if chosen in self._names_elsewhere[tree.scope] else chosen


def _size(tree: Tree, name: str) -> int:
    """Return a file's size. A file over the limit is refused at once, and so counts as 0."""
    with suppress(OSError):
        if (size := os.path.getsize(tree.root / name)) <= limits.MAX_DOCUMENT_BYTES:
            return size
    return 0


def _batches(files: list[_DueDocument]) -> Iterator[list[_DueDocument]]:
    batch: list[_DueDocument] = []
    for file in files:
        if len(batch) == _BATCH_FILES or (batch and sum(each.size for each in batch) + file.size > _BATCH_BYTES):
            yield batch
            batch = []
        batch.append(file)
    if batch:
        yield batch
