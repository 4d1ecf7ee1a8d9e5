"""`ingest`: decide what to read, and hand each file to the stage for its kind."""

import errno
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from lorepath.errors import ReadError
from lorepath.ingest.commits import read_history
from lorepath.ingest.documents import Documents, role_of
from lorepath.ingest.routing import Router
from lorepath.ingest.run import Cursor, Run, shown, stamp_of
from lorepath.ingest.transcripts import Transcript, Transcripts
from lorepath.ingest.trees import Tree
from lorepath.model.events import ProjectChanged
from lorepath.model.records import Skip
from lorepath.model.reports import IngestError, IngestReport, Progress
from lorepath.readers import git, listing
from lorepath.readers.decoding import cause_of
from lorepath.readers.probe import probe
from lorepath.readers.reader import Home
from lorepath.readers.registry import reader_for, readers
from lorepath.store import catalog
from lorepath.workspace import identity
from lorepath.workspace.folders import folder_at, inside
from lorepath.workspace.identity import CHECKOUT, HISTORY, SOURCE
from lorepath.workspace.workspace import Workspace

# How JSON, a byte order mark, Zstandard, SQLite and ZIP begin. Other files in a folder are not opened further.
_DATA_STARTS = (b"{", b"[", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\0", b"\x28\xb5", b"SQLite", b"PK")
_PLAIN_TEXT = ("", ".txt", ".text", ".rst", ".adoc", ".mdc")


def ingest(
    workspace: Workspace,
    paths: Sequence[str | os.PathLike[str]] = (),
    *,
    history: bool = False,
    all_projects: bool = False,
    strict: bool = False,
    reread: bool = False,
    progress: Progress | None = None,
) -> IngestReport:
    workspace.identify_afresh()
    run = Run(workspace, strict=strict, reread=reread, progress=progress)
    pipeline = Pipeline(run)
    if paths:
        pipeline.read_named([workspace.cwd / Path(each).expanduser() for each in paths])
    else:
        pipeline.read_project()
        pipeline.read_remembered()
    if history or (not paths and pipeline.remembered(HISTORY)):
        everything = all_projects or (not history and "all" in pipeline.remembered(HISTORY))
        pipeline.read_agent_history(everything)
    report = pipeline.finish()
    if report.skipped and not (report.files_read or report.files_unchanged or report.removed):
        raise IngestError(f"Nothing could be read. {report.skipped[0]}.", report)
    if report.skipped and strict:
        raise IngestError(f"{len(report.skipped)} skipped under --strict, the first being {report.skipped[0]}.", report)
    return report


class Pipeline:
    def __init__(self, run: Run) -> None:
        self._run, self._workspace = run, run.workspace
        self._documents = Documents(run)
        self._transcripts: list[Transcript] = []
        self._scanned: list[tuple[Tree, str]] = []
        self._trees: dict[Path, Tree] = {}
        with run.workspace.store.reading() as db:
            self._aliases = [alias for _, alias in catalog.aliases_of(db, run.here.family)]
        self._checkouts = [Path(each) for each in self.remembered(CHECKOUT)]

    def remembered(self, kind: str) -> list[str]:
        return identity.values(self._aliases, kind)

    def read_project(self) -> None:
        """The checkout's documents and history. Its data files are not taken for transcripts."""
        own = self._workspace.folder.root
        tree = self._tree(own if self._is_checkout(own) else self._run.here.root)
        self._read_folder(tree, ".", transcripts=False)

    def read_named(self, paths: Sequence[Path], *, remember: bool = True) -> None:
        found = [real for path in paths if (real := self._read_path(path))]
        self._read_transcripts()
        if found and remember and not self._run.here.project.excluded:
            with self._run.batch() as writer:
                self._run.register(writer, *(SOURCE + shown(each) for each in found))

    def read_remembered(self) -> None:
        gone = [each for each in self.remembered(SOURCE) if not os.path.lexists(each)]
        for source in (Path(each) for each in self.remembered(SOURCE)):
            # What was named in another checkout is that checkout's to read.
            roots = [root for root in self._checkouts if source.is_relative_to(root)]
            if not roots or source.is_relative_to(self._run.here.root) or not role_of(source.name):
                self._read_path(source, expected=False)
        self._read_transcripts()
        if gone:
            project = self._run.here.project
            with self._run.batch() as writer:
                dropped = tuple(SOURCE + each for each in gone)
                writer.record(
                    project.key,
                    ProjectChanged(project.key, project.name, project.merged_into, project.excluded, (), dropped),
                )

    def read_agent_history(self, everything: bool) -> None:
        home = Home(Path.home(), os.environ, sys.platform)
        for tree, roles in _own_rule_files(home, self._workspace.user):
            self._documents.read(tree, roles)
            self._scanned.append((tree, "."))
        files = [Transcript(path, shown(path)) for reader in readers() for path in reader.discover(home)]
        Transcripts(self._run, Router(self._run, discovered=True, everything=everything)).read(files)
        with self._run.batch() as writer:
            self._run.register(writer, HISTORY + ("all" if everything else "own"))

    def finish(self) -> IngestReport:
        for tree, folder in self._scanned:
            for source in filter(os.path.lexists, self.remembered(SOURCE)):
                # What was named stays, even where its folder's listing leaves it out.
                name = inside(Path(source), tree.root)
                unread = name is not None and name != "." and (tree, name) not in self._scanned
                if name and unread and (not os.path.isdir(source) or git.is_ignored(tree.root, name)):
                    self._documents.keep(tree.place(name))
            self._documents.retire_missing(tree, folder)
        report = self._run.report
        with self._workspace.store.reading() as db:
            projects = catalog.projects(db)
        for key, count in sorted(self._run.gained.items()):
            name = identity.head_of(projects, projects[key]).name if key else "(user)"
            report.projects[name] = report.projects.get(name, 0) + count
        if self._run.here.project.excluded:
            report.notices.append("This project is excluded. `lorepath project exclude --undo` captures it again.")
        return report

    def _read_transcripts(self) -> None:
        files, self._transcripts = self._transcripts, []
        if files:
            Transcripts(self._run, Router(self._run, discovered=False, everything=True)).read(files)

    def _read_path(self, given: Path, *, expected: bool = True) -> Path | None:
        try:
            real = Path(os.path.realpath(given, strict=True))
        except (OSError, ValueError) as error:
            self._read_missing(given, error, expected)
            return None
        if real.is_dir():
            tree = self._tree_around(real, is_folder=True)
            if tree.checkout and self._checkouts and tree.root not in self._checkouts:
                self._read_folder(tree, ".", transcripts=False)
            self._read_folder(tree, inside(real, tree.root) or ".", transcripts=True)
            return real
        # A link keeps its own name, which may be what makes it a rule file.
        path = Path(os.path.realpath(given.parent), given.name)
        path = path if real.is_relative_to(self._tree_around(path.parent).root) else real
        try:
            self._read_file(path)
        except (ReadError, OSError) as error:
            self._run.skip(self._cite(path), cause_of(error) if isinstance(error, OSError) else error)
            return None
        return path

    def _read_missing(self, path: Path, error: Exception, expected: bool) -> None:
        path = Path(os.path.abspath(path))
        tree = self._tree_around(path.parent)
        name = inside(path, tree.root) or "."
        if isinstance(error, FileNotFoundError) and self._run.places(tree.place(name)):
            self._scanned.append((tree, name))
        elif expected:
            looping = isinstance(error, OSError) and error.errno == errno.ELOOP
            cause = cause_of(error) if isinstance(error, OSError) else error
            self._run.skip(self._cite(path), "it is a symbolic link loop" if looping else cause)

    def _read_file(self, path: Path) -> None:
        from lorepath.readers.archives import is_archive

        if not path.is_file():
            raise ReadError("it is not a regular file")
        home = Home(Path.home(), os.environ, sys.platform)
        own = next(
            (t for t, roles in _own_rule_files(home, self._workspace.user) if inside(path, t.root) in roles),
            None,
        )
        tree = own or self._tree_around(path.parent)
        name = inside(path, tree.root) or path.name
        role = "rules" if own else role_of(name) or role_of(path.as_posix())
        start = probe(path)
        if is_archive(start):
            self._read_archive(path)
        elif role != "manifest" and reader_for(start):
            self._transcripts.append(Transcript(path, self._cite(path), required=True))
        elif role or (start.text and path.suffix.lower() in _PLAIN_TEXT):
            if tree.checkout and self._checkouts and tree.root not in self._checkouts:
                self._read_folder(tree, ".", transcripts=False)
            if not self._run.here.project.excluded:
                self._documents.read(tree, {name: role or "markdown"})
        elif not start.head.strip():
            self._run.report.files_read += 1
        elif start.text:
            self._transcripts.append(Transcript(path, self._cite(path), required=True))
        else:
            raise ReadError("it is a binary file of no kind that Lorepath reads")

    def _read_folder(self, tree: Tree, folder: str, *, transcripts: bool) -> None:
        if self._run.here.project.excluded:
            return
        names = []
        for entry in listing.files_under(tree.root, folder):
            if isinstance(entry, str):
                names.append(entry)
            else:
                self._run.skip(tree.cite(entry.path), entry.reason)
                self._documents.keep(tree.place("" if entry.path == "." else entry.path))
        private = (each for each in listing.private_rules(tree.root, names, folder) if role_of(each) == "rules")
        roles = {name: role_of(name) for name in (*names, *private)}
        self._documents.read(tree, {name: role for name, role in roles.items() if role})
        self._scanned.append((tree, folder))
        for name in (each for each, role in roles.items() if role is None):
            self._consider(tree, name, transcripts)
        if folder == ".":
            read_history(self._run, tree)

    def _consider(self, tree: Tree, name: str, transcripts: bool) -> None:
        """A file of a folder that is not a document."""
        path = f"{tree.root}/{name}"
        if os.path.islink(path):
            target = os.path.realpath(path)
            if os.path.islink(target) or Path(path).is_relative_to(target):
                self._run.skip(tree.cite(name), "it is a symbolic link loop")
                return
        elif transcripts and os.path.isfile(path):
            required = name.endswith((".jsonl", ".ndjson", ".jsonl.zst"))
            if required or _starts_like_data(path):
                cited = tree.cite(name) if tree.time else self._cite(Path(path))
                self._transcripts.append(Transcript(Path(path), cited, required))
                return
        self._run.report.files_ignored += 1

    def _read_archive(self, path: Path) -> None:
        from lorepath.readers.archives import members

        run, cited = self._run, self._cite(path)
        place, stamp = f"archive:{run.project}:{cited}", stamp_of([path])
        if run.is_fresh(run.cursor(place), stamp):
            self._documents.keep(f"document:{run.project}:{cited}!/")
            run.report.files_unchanged += 1
            return
        self._read_transcripts()
        with tempfile.TemporaryDirectory(prefix="lorepath-") as folder:
            root, skips = Path(os.path.realpath(folder)), len(run.report.skipped)
            for member in members(path):
                if isinstance(member, Skip):
                    run.skip(cited, member.reason)
                elif ".git" not in member[0].lower().split("/"):
                    (root / member[0]).parent.mkdir(parents=True, exist_ok=True)
                    member[1].replace(root / member[0])
            tree = Tree(root, run.project, prefix=f"{cited}!/", time=int(path.stat().st_mtime * 1000))
            self._read_folder(tree, ".", transcripts=True)
            self._read_transcripts()
        with run.batch() as writer:
            run.save(writer, {place: Cursor(stamp=stamp, skips=len(run.report.skipped) - skips)})

    def _cite(self, path: Path) -> str:
        return shown(inside(path, self._run.here.root) or path)

    def _tree_around(self, path: Path, *, is_folder: bool = False) -> Tree:
        """The checkout that holds a folder, or else a tree outside the project."""
        folder, root = folder_at(path), self._run.here.root
        elsewhere = folder.root != root and (folder.is_repository or not path.is_relative_to(root))
        # A project that was only named takes the first folder that it is given as its checkout.
        unplaced = self._run.here.traits is None and not any(map(Path.is_dir, self._checkouts))
        adopted = next((each for each in self._trees.values() if each.checkout), None)
        if elsewhere and ((unplaced and is_folder and not adopted) or self._is_checkout(folder.root)):
            return self._tree(folder.root)
        if adopted and path.is_relative_to(adopted.root):
            return adopted
        if path.is_relative_to(root) and not (elsewhere and is_folder):
            return self._tree(root)
        return self._trees.setdefault(
            folder.root, Tree(folder.root, self._run.project, prefix=f"{shown(folder.root).rstrip('/')}/")
        )

    def _is_checkout(self, root: Path) -> bool:
        """Whether a folder is a known checkout of this project, or a clone or worktree of one."""
        if root == self._run.here.root or root in self._checkouts:
            return True
        first = git.root_commit(root) if (root / ".git").exists() else None
        return first is not None and first == git.root_commit(self._run.here.root)

    def _tree(self, root: Path) -> Tree:
        project = self._run.project
        return self._trees.setdefault(root, Tree(root, project, self._workspace.checkout_id(project, root)))


def _starts_like_data(path: str) -> bool:
    try:
        with open(path, "rb") as stream:
            return stream.read(64).lstrip().startswith(_DATA_STARTS)
    except OSError:
        return True  # Reading it will say why not.


def _own_rule_files(home: Home, scope: str) -> Iterator[tuple[Tree, dict[str, str]]]:
    """The rules that the user keeps for every project."""
    for variable, default, names in (
        ("CLAUDE_CONFIG_DIR", ".claude", ("CLAUDE.md", "rules/**/*.md")),
        ("CODEX_HOME", ".codex", ("AGENTS.md", "AGENTS.override.md")),
    ):
        root = Path(os.path.realpath(Path(home.environ.get(variable) or home.folder / default).expanduser()))
        found = (path.relative_to(root).as_posix() for pattern in names for path in sorted(root.glob(pattern)))
        yield Tree(root, scope, prefix=f"{shown(root)}/", trusted=True), dict.fromkeys(found, "rules")
