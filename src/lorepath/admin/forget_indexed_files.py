"""The source files whose words a request to forget takes out of the index, in every checkout."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lorepath.core.model.provenance import artifact, source_key
from lorepath.core.model.scopes import project_of
from lorepath.readers import checkout_files
from lorepath.readers.git_contents import committed_texts
from lorepath.store import catalog, file_words, forgotten_files
from lorepath.store.database import Transaction
from lorepath.store.file_words import FileWords
from lorepath.store.graph import Graph
from lorepath.store.identities import same_as
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects import identity
from lorepath.workspace.projects.folders import project_path


class IndexedFile(NamedTuple):
    """A source file whose words are in a checkout's index."""

    project: str
    checkout: str
    path: str
    stamp: str
    named: bool
    """True if the user named the file or its folder, and not just its project."""


def of_source(caller: Caller, graph: Graph, given: str) -> list[IndexedFile]:
    """Return the file at a path, or those under a folder."""
    path = project_path(given, caller.here.root, caller.cwd)
    return [each for each in _in_view(graph) if f"{each.path}/".startswith(f"{path}/")]


def renamed_from(caller: Caller, graph: Graph, given: str) -> list[IndexedFile]:
    """Return the files that git records as new names of a missing one, and that have the text that it had."""
    root = caller.here.root
    path = project_path(given, root, caller.cwd)
    if checkout_files.exists(root, path):
        return []
    names = set[str]().union(*same_as(graph, [artifact(each, path).id for each in caller.here.family]).values())
    files = [each for each in _in_view(graph) if each.path != path and artifact(each.project, each.path).id in names]
    return [each for each in files if _text_of(root, path) in committed_texts(root, each.path)]


def _in_view(graph: Graph) -> list[IndexedFile]:
    projects = {project for scope in graph.view.scopes if (project := project_of(scope))}
    return _files_of(graph, projects, named=True)


def of_project(tx: Transaction, name: str) -> list[IndexedFile]:
    known = catalog.projects(tx)
    named = identity.named(known, name)
    return _files_of(tx, identity.family_of(known, named) if named else (), named=False)


def of_store(tx: Transaction) -> list[IndexedFile]:
    return _files_of(tx, catalog.projects(tx), named=False)


def _files_of(tx: Transaction, projects: Iterable[str], *, named: bool) -> list[IndexedFile]:
    return [
        IndexedFile(project, checkout, file.path, file.stamp, named)
        for checkout, project in file_words.checkouts_of(tx, projects).items()
        for file in FileWords(tx, checkout).files
    ]


def marks_of(caller: Caller, files: Sequence[IndexedFile]) -> set[str]:
    """Return the keys that keep these files' texts out. The index holds no text, so that is read from the checkout."""
    marks = {source_key(each.project, each.path) + each.stamp for each in files}
    for project, path, named in {(each.project, each.path, each.named) for each in files}:
        if project in caller.here.family:
            marks |= forgotten_files.keys_of(project, _text_of(caller.here.root, path), by_line=named)
    return marks


def _text_of(root: Path, path: str) -> str:
    """Return what a file says, or said before it was moved or deleted."""
    with suppress(OSError), open(root / path, "rb") as stream:
        return stream.read(file_words.MAX_BYTES).decode("utf-8", "replace")
    return next(committed_texts(root, path), "")


def erase(tx: Transaction, files: Sequence[IndexedFile]) -> None:
    for project, checkout in {(each.project, each.checkout) for each in files}:
        FileWords(tx, checkout).update(project, gone={each.path for each in files if each.checkout == checkout})
