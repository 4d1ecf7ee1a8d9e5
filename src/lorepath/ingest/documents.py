"""Documents into the store. An edited or deleted one retires what it no longer says, in its own checkout."""

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from lorepath.errors import ReadError
from lorepath.hosts.table import project_folders
from lorepath.ingest.revisions import store_document
from lorepath.ingest.run import Cursor, Run, shown, stamp_of
from lorepath.ingest.trees import Tree
from lorepath.model.ids import make_id
from lorepath.model.noise import noise_of_path
from lorepath.model.provenance import Provenance, source_key
from lorepath.projects.identity import CHECKOUT
from lorepath.readers.documents.codeowners import is_codeowners
from lorepath.readers.documents.manifests import is_manifest
from lorepath.readers.documents.rules import is_rule_file

if TYPE_CHECKING:
    from lorepath.ingest.extraction import Extraction

_MARKDOWN = (".md", ".markdown", ".mdx", ".mdown", ".rst", ".adoc", ".asciidoc")  # The last are read as Markdown too.
_BATCH_FILES = 64
_FILE_TIMES_KEPT = 50


def role_of(name: str) -> str | None:
    """Which document reader a file's name, from the root of its folder or checkout, calls for."""
    if is_rule_file(name) and not _is_specimen(name):
        return "rules"
    if name.lower().endswith(_MARKDOWN):
        return "markdown"
    if is_manifest(name):
        return "manifest"
    return "codeowners" if is_codeowners(name) else None


def _is_specimen(rule_file: str) -> bool:
    """Whether it lies among fixtures, examples or another project's code, and so tells no one here what to do."""
    governed = re.sub(f"(?:^|(?<=/))(?:{project_folders()})/.*", "", rule_file)
    return noise_of_path(governed) in ("fixture", "example", "vendored")


class _Read(NamedTuple):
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

    def read(self, tree: Tree, roles: dict[str, str]) -> None:
        """Rule files come first, because a file that they import is read as rules too."""
        rule_files = (name for name, role in roles.items() if role == "rules" or self._is_imported(tree, name, roles))
        pending = dict.fromkeys(rule_files, "rules")
        done: set[str] = set()
        while pending:
            self._read_all(tree, pending, roles)
            done |= pending.keys()
            pending = dict.fromkeys(sorted(self._imports(tree, pending) - done), "rules")
        self._read_all(tree, {name: role for name, role in roles.items() if name not in done}, roles)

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
        self._retire(tree, gone)

    def _retire(self, tree: Tree, gone: list[str]) -> None:
        run = self._run
        if not gone:
            return
        names = {cursor.name for cursor in map(run.cursor, gone) if cursor}
        if not tree.checkout:  # A folder outside the project may have moved, and its documents with it.
            names -= {cursor.name for cursor in map(run.cursor, self._seen) if cursor}
        # A file that is merely ignored now has no commit that removed it.
        times = tree.commit_times([name for name in names if not os.path.lexists(tree.root / name)], deleted=True)
        with run.batch() as writer:
            for name in sorted(names):
                writer.retire(writer.rows_from(source_key(tree.scope, name), tree.checkout), at=times.get(name))
            run.drop(writer, gone)

    def _is_imported(self, tree: Tree, name: str, listed: dict[str, str]) -> bool:
        """Whether a rule file that is not being read now imports this one."""
        cursor = self._run.cursor(tree.place(name))
        if cursor is None or cursor.reader != "rules" or not tree.checkout:
            return False
        others = filter(None, map(self._run.cursor, self._run.places_within(tree.place("."))))
        importers = (each.name for each in others if name in each.imports and each.name not in listed)
        return any(os.path.lexists(tree.root / each) for each in importers)

    def _imports(self, tree: Tree, names: Iterable[str]) -> set[str]:
        cursors = (self._run.cursor(tree.place(name)) for name in names)
        found = (name for cursor in cursors if cursor for name in cursor.imports)
        return {name for name in found if os.path.isfile(tree.root / name)}

    def _read_all(self, tree: Tree, roles: dict[str, str], listed: dict[str, str]) -> None:
        run = self._run
        stamps = {name: stamp for name, role in roles.items() if (stamp := self._meet(tree, name, role, listed))}
        company = make_id(*sorted(listed))
        due, times = self._due(tree, roles, stamps, company)
        run.report.files_unchanged += len(stamps) - len(due)
        for start in range(0, len(due), _BATCH_FILES):
            run.progress("Documents", start, len(due))
            batch = due[start : start + _BATCH_FILES]
            parsed = (self._parse(tree, name, roles[name], stamps[name], times.get(name), company) for name in batch)
            if ready := [each for each in parsed if each]:
                self._write(tree, ready)
            run.progress("Documents", start + len(batch), len(due))

    def _meet(self, tree: Tree, name: str, role: str, listed: dict[str, str]) -> str | None:
        """The file's stamp, unless it is missing, has been met already or is not to be followed."""
        place, path = tree.place(name), tree.root / name
        if place in self._seen or self.is_excluded(tree, name) or not os.path.lexists(path):
            return None
        try:
            target = tree.target(name)
            stamp = stamp_of([path])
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
        """The files that have to be read, and the commit times of those that have one."""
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
        """Whether another version of its reader read it. A hook leaves that to `ingest`."""
        if self._run.on_hook:
            return False
        from lorepath.ingest.extraction import VERSIONS

        return cursor.version != VERSIONS[cursor.reader]

    def _parse(self, tree: Tree, name: str, role: str, stamp: str, committed: int | None, company: str) -> _Read | None:
        from lorepath.ingest.extraction import VERSIONS, extract

        place = tree.place(name)
        before = self._run.cursor(place) or Cursor(name=self._logical_name(tree, name))
        settled = committed or tree.time
        try:
            time = settled or int((tree.root / name).stat().st_mtime * 1000)
            origin = Provenance(
                project=tree.scope, name=before.name, path=tree.cite(name), checkout=tree.checkout, occurred_at=time
            )
            extraction = extract(tree, name, role, origin)
        except (ReadError, OSError) as error:
            self._run.skip(tree.cite(name), error)
            return None
        imports = {written: tree.resolve(written, name) for written in extraction.imports}
        refused = [each for each, found in imports.items() if found is None and each.startswith(("..", "~", "/"))]
        for written in refused:
            self._run.skip(tree.cite(name), f"its import of {written} leads out of the project, and is not followed")
        file_times = dict.fromkeys((*before.provisional[-_FILE_TIMES_KEPT:], time))
        cursor = Cursor(
            stamp=stamp,
            reader=role,
            version=VERSIONS[role],
            skips=len(refused),
            name=before.name,
            imports=tuple(filter(None, imports.values())),
            provisional=() if settled else tuple(file_times),
            unresolved_among=company if extraction.unresolved else "",
        )
        return _Read(place, origin, extraction, cursor)

    def _write(self, tree: Tree, batch: list[_Read]) -> None:
        run = self._run
        with run.batch() as writer:
            if tree.checkout:
                run.register(writer, CHECKOUT + shown(tree.root))
            elif not tree.trusted:
                run.register(writer)
            for read in batch:
                before = run.cursor(read.place)
                outdated_times = before.provisional if before and not read.cursor.provisional else ()
                store_document(run, writer, read.origin, read.extraction.nodes(writer), outdated_times)
            run.save(writer, {read.place: read.cursor for read in batch}, tree.scope)
        run.report.files_read += len(batch)

    def _logical_name(self, tree: Tree, name: str) -> str:
        """Outside the project, two folders can each have a README.md; the later goes by its whole path."""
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
