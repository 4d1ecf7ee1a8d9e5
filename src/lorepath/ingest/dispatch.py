"""The dispatcher, which tells what each path is by its content, and hands it to the stage for its kind."""

import os
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.core.model.ids import make_id
from lorepath.core.model.records import Skip
from lorepath.ingest import speakers
from lorepath.ingest.commits import read_commits
from lorepath.ingest.documents import Documents, role_of
from lorepath.ingest.history import own_rule_files
from lorepath.ingest.misread_transcripts import bar_forgotten_lines, misread_transcripts
from lorepath.ingest.project_router import Router
from lorepath.ingest.run import LOOP, Cursor, Run, stamp_of
from lorepath.ingest.source_files import drop_vanished, index_source_files
from lorepath.ingest.sources import Sources
from lorepath.ingest.transcript_cursors import UNKNOWN_FORMAT, Transcript
from lorepath.ingest.transcripts import Transcripts
from lorepath.ingest.trees import Checkouts, Tree
from lorepath.readers import folder_files, git
from lorepath.readers.probe import probe
from lorepath.readers.registry import has_plugins, reader_for, readers
from lorepath.workspace.ignored_paths import remembered_patterns
from lorepath.workspace.projects.folders import inside

# How JSON, a byte order mark, Zstandard, SQLite, ZIP and Cursor's text begin. No built-in reader wants any other file.
_DATA_STARTS = (b"{", b"[", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\0", b"\x28\xb5", b"SQLite", b"PK", b"user:")
_LINE_FILES = (".jsonl", ".ndjson", ".jsonl.zst")
_PLAIN_TEXT = ("", ".txt", ".text", ".rst", ".adoc", ".mdc")

_Step = Callable[[], None]
"""A call that reads one source, or raises `ReadError` or `OSError`."""


class Dispatcher:
    """The first stage of an ingest, which sends each path to the stage for its kind."""

    def __init__(self, run: Run, sources: Sources) -> None:
        self.documents = Documents(run)
        self._run = run
        self._sources = sources
        self._checkouts = Checkouts(run, sources.checkouts)
        self._transcripts: list[Transcript] = []
        self._scanned: list[tuple[Tree, str]] = []

    def read_project(self) -> None:
        """Read the checkout's documents and commits. Its data files are not taken for transcripts."""
        self._read_folder(self._checkouts.current(), ".", transcripts=False)

    def read_named(self, paths: Iterable[Path], *, remember: bool) -> None:
        steps = self._plan(paths, expected=True)
        if remember:  # This comes before reading, so that a plain `ingest` finishes an interrupted run.
            self._sources.add(steps)
        failed = self._run_steps(steps, asked=True)
        self._sources.drop([path for path in failed if path not in self._sources.paths])

    def read_remembered(self) -> None:
        paths = [*filter(self._is_ours_to_read, self._sources.paths), *misread_transcripts(self._run)]
        for sent in (True, False):
            chosen = [path for path in paths if self._sources.was_sent(path) == sent]
            self._run_steps(self._plan(chosen, expected=False), asked=False, sent=sent)
        self._sources.drop_deleted()

    def retire_missing(self) -> None:
        """Retire the documents that were not met in the folders that have been gone through."""
        for tree, folder in self._scanned:
            self._keep_named(tree)
            self.documents.retire_missing(tree, folder)
        for tree in dict.fromkeys((self._checkouts.current(), *(tree for tree, _ in self._scanned))):
            self.documents.retire_excluded(tree)

    def index_source_files(self) -> None:
        """Index the source files of each checkout that has been gone through whole."""
        for tree in dict.fromkeys(tree for tree, folder in self._scanned if tree.checkout and folder == "."):
            index_source_files(self._run, tree)
        drop_vanished(self._run, self._sources.checkouts)

    def _is_ours_to_read(self, source: Path) -> bool:
        """Return whether this checkout reads the source. A document named in another checkout is left to that one."""
        return self._sources.checkout_holding(source) in (None, self._run.here.root) or not role_of(source.name)

    def _keep_named(self, tree: Tree) -> None:
        """Keep the documents that were once named, even where their folder's listing leaves them out."""
        for source in filter(os.path.lexists, self._sources.paths):
            name = inside(source, tree.root)
            if name is None or name == "." or (tree, name) in self._scanned:
                continue
            if not os.path.isdir(source) or git.is_ignored(tree.root, name):
                self.documents.keep(tree.place(name))

    def _plan(self, paths: Iterable[Path], *, expected: bool) -> dict[Path, _Step]:
        """Return a step for each path that can be read. A missing path is a fault only if it is `expected`."""
        steps: dict[Path, _Step] = {}
        for given in paths:
            try:
                path = self._resolve(given)
                steps[path] = self._step_for(path)
            except (FileNotFoundError, NotADirectoryError) as error:
                if not self._note_gone(Path(os.path.realpath(given))) and expected:
                    self._run.skip(self._run.cite(given), error)
            except (ReadError, OSError) as error:
                self._run.skip(self._run.cite(given), error)
        return steps

    def _run_steps(self, steps: dict[Path, _Step], *, asked: bool, sent: bool = False) -> list[Path]:
        """Run the steps, and return the paths whose step failed."""
        self._router = partial(Router, self._run, discovered=False, everything=True, asked=asked, sent=sent)
        failed = []
        for path, step in steps.items():
            try:
                step()
            except (ReadError, OSError) as error:
                self._run.skip(self._run.cite(path), error)
                failed.append(path)
        self._read_transcripts()
        return failed

    def _resolve(self, given: Path) -> Path:
        if "\0" in str(given):
            raise ReadError("a path cannot hold a NUL character")
        real = Path(os.path.realpath(given, strict=True))
        if real.is_dir():
            return real
        # A link keeps its own name, which may be what makes it a rule file.
        link = Path(os.path.realpath(given.parent), given.name)
        if link == real or self._own_rules_holding(link):
            return link
        return link if real.is_relative_to(self._checkouts.around(link.parent).root) else real

    def _note_gone(self, path: Path) -> bool:
        """Return whether documents were read from this path, which now has none, and if so mark them to be retired."""
        tree = self._checkouts.around(path.parent)
        name = inside(path, tree.root) or "."
        was_read = bool(self._run.places_within(tree.place(name)))
        if was_read:
            self._scanned.append((tree, name))
        return was_read

    def _step_for(self, path: Path) -> _Step:
        from lorepath.readers.archives import is_archive

        if path.is_dir():
            return partial(self._read_named_folder, self._checkouts.around(path, named=True), path)
        if not path.is_file():
            raise ReadError("it is not a regular file")
        if own := self._own_rules_holding(path):
            return partial(self._read_document, own, path, "rules")
        start, role = probe(path), role_of(path.as_posix())
        if is_archive(start):
            return partial(self._read_archive, path)
        is_blank = not start.head.strip()
        if (role != "manifest" and reader_for(start)) or (is_blank and not role):
            file = Transcript(path, self._run.cite(path), required=not is_blank, named=True)
            if path.suffix == ".txt" and self._note_gone(path):
                bar_forgotten_lines(self._run, self._checkouts.around(path.parent), path)
            return partial(self._transcripts.append, file)
        if role or (start.text and path.suffix.lower() in _PLAIN_TEXT):
            return partial(self._read_document, self._checkouts.around(path.parent), path, role or "markdown")
        raise ReadError(UNKNOWN_FORMAT if start.text else "it is a binary file of no kind that Lorepath reads")

    def _own_rules_holding(self, path: Path) -> Tree | None:
        return next((tree for tree, names in own_rule_files(self._run) if inside(path, tree.root) in names), None)

    def _read_document(self, tree: Tree, path: Path, role: str) -> None:
        self._read_whole_if_additional(tree)
        name = inside(path, tree.root) or path.name
        if self.documents.is_excluded(tree, name):
            self._run.report.files_excluded += 1
            self._scanned.append((tree, name))
        elif tree.trusted or not self._run.excluded:
            self.documents.read(tree, {name: role if tree.trusted else role_of(name) or "markdown"})

    def _read_named_folder(self, tree: Tree, path: Path) -> None:
        self._read_whole_if_additional(tree)
        self._read_folder(tree, inside(path, tree.root) or ".", transcripts=True)

    def _read_whole_if_additional(self, tree: Tree) -> None:
        """Read all of a new checkout. Once any of it is read it stops seeing the main one's documents."""
        if self._checkouts.is_additional(tree) and (tree, ".") not in self._scanned:
            self._read_folder(tree, ".", transcripts=False)

    def _read_folder(self, tree: Tree, folder: str, *, transcripts: bool) -> None:
        if self._run.excluded:
            return
        listed = self._list(tree, folder)
        if self._run.on_hook and not transcripts:  # A hook runs after every turn, so it looks only at documents.
            listed = [name for name in listed if role_of(name)]
        names = dict.fromkeys(listed)
        roles = {name: role_of(name) for name in names if not self.documents.is_excluded(tree, name)}
        self._run.report.files_excluded += len(names) - len(roles)
        self.documents.read_short(tree, {name: role for name, role in roles.items() if role})
        self._scanned.append((tree, folder))
        for name in (each for each, role in roles.items() if role is None):
            self._sort_other_file(tree, name, transcripts)
        if folder == ".":
            read_commits(self._run, tree)
        self.documents.read_long()

    def _list(self, tree: Tree, folder: str) -> list[str]:
        names = []
        for entry in folder_files.files_under(tree.root, folder):
            if isinstance(entry, str):
                names.append(entry)
            else:
                self._run.skip(tree.cite(entry.path), entry.reason)
                self.documents.keep(tree.place(entry.path))
        return names + [
            each for each in folder_files.private_rules(tree.root, names, folder) if role_of(each) == "rules"
        ]

    def _sort_other_file(self, tree: Tree, name: str, transcripts: bool) -> None:
        """Queue a folder's file that is no document as a transcript, or else report or count it as left out."""
        path = f"{tree.root}/{name}"
        is_link = os.path.islink(path)
        if is_link and _is_loop(path):
            self._run.skip(tree.cite(name), LOOP)
        elif transcripts and not is_link and _may_be_transcript(path):
            cited = tree.cite(name) if tree.is_archive else self._run.cite(Path(path))
            required = name.endswith(_LINE_FILES)
            file = Transcript(Path(path), cited, required, found_under=tree.root, packed=tree.is_archive)
            self._transcripts.append(file)
        else:
            self._run.report.files_ignored += 1

    def _read_archive(self, path: Path) -> None:
        run, cited = self._run, self._run.cite(path)
        if run.excluded:
            return
        place, versions = f"archive:{run.project}:{cited}", [each.version for each in readers()]
        stamp = make_id(stamp_of([path]), *versions, speakers.VERSION, *remembered_patterns(run.workspace))
        if run.is_fresh(run.cursor(place), stamp):
            run.report.files_unchanged += 1
            return
        self._read_transcripts()
        skips_before = len(run.report.skipped)
        with tempfile.TemporaryDirectory(prefix="lorepath-") as folder:
            tree = Tree(Path(folder).resolve(), run.project, prefix=f"{cited}!/", time=int(path.stat().st_mtime * 1000))
            is_whole = self._unpack(path, tree.root)
            self._read_folder(tree, ".", transcripts=True)
            self._read_transcripts()
            if not is_whole:
                self.documents.keep(tree.place("."))
            self.documents.retire_missing(tree, ".")
        with run.batch() as writer:
            run.save(writer, {place: Cursor(stamp=stamp, skips=len(run.report.skipped) - skips_before)})

    def _unpack(self, path: Path, root: Path) -> bool:
        """Unpack an archive into a folder, and return whether no member was left out."""
        from lorepath.readers.archives import members

        problems = []
        for member in members(path):
            if isinstance(member, Skip):
                problems.append(member.reason)
                continue
            name, file = member
            try:
                if ".git" not in name.lower().split("/"):
                    (root / name).parent.mkdir(parents=True, exist_ok=True)
                    file.replace(root / name)
            except (OSError, ValueError):
                problems.append(f"member {name[:200]!r} was left out: its name cannot be used")
        for problem in problems:
            self._run.skip(self._run.cite(path), problem)
        return not problems

    def _read_transcripts(self) -> None:
        if self._transcripts:
            Transcripts(self._run, self._router()).read(self._transcripts)
            self._transcripts.clear()


def _is_loop(link: str) -> bool:
    target = os.path.realpath(link)
    return os.path.islink(target) or Path(link).is_relative_to(target)


def _may_be_transcript(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    if path.endswith(_LINE_FILES) or folder_files.is_session_log(path) or has_plugins():
        return True
    try:
        with open(path, "rb") as stream:
            return stream.read(64).lstrip().startswith(_DATA_STARTS)
    except OSError:
        return True  # Reading it will say why not.
