"""This module asks git whether a missing file, package script or make target was ever in the checkout."""

import json
import posixpath
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lorepath.core.errors import ReadError
from lorepath.core.model.noise import noise_of_path
from lorepath.readers import checkout_files, git, git_removals
from lorepath.readers.git_removals import Removal

_BY_PRODUCTS = ("generated", "vendored")
_NOT_THE_PROJECTS = ("vendored", "fixture", "example")
_RULE = re.compile(r"^([^\s#:=][^\n#:=]*)::?(?![=:])([^\n]*(?:\n\t[^\n]*)*)", re.MULTILINE)


def _scripts(text: str) -> dict[str, str]:
    with suppress(ValueError, AttributeError, RecursionError):
        return {name: str(command) for name, command in json.loads(text).get("scripts", {}).items()}
    return {}


def _targets(text: str) -> dict[str, str]:
    return {name: body.strip() for names, body in _RULE.findall(text) for name in names.split()}


class _Definitions(NamedTuple):
    """The files in which commands of one kind are defined, and how each gives their names and bodies."""

    globs: tuple[str, ...]
    read: Callable[[str], dict[str, str]]


_DEFINED_IN = {
    "script": _Definitions(("package.json", "*/package.json"), _scripts),
    "make target": _Definitions(("*[Mm]akefile", "*.mk"), _targets),
}


class Removals:
    """The files and commands that have been removed from one checkout."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.unexplained = False
        """Whether anything was missing that the history says nothing of."""
        self._history = git_removals.History(root)
        self._defined: dict[str, set[str]] = {}

    def of_files(self, paths: Collection[str]) -> dict[str, Removal]:
        """Return the removal of each of these missing paths that git had, and that is not build output now."""
        ignored = git_removals.ignored_among(self.root, [*paths, *(f"{each}/" for each in paths)])
        asked = sorted(each for each in paths if not {each, f"{each}/"} & ignored)
        asked = [each for each in asked if not {noise_of_path(each), noise_of_path(f"{each}/")} & {*_BY_PRODUCTS}]
        if not asked:
            return {}
        deleted = {each.old for each in self._history.changes_in("") if each.status in "DR"}
        deleted |= git_removals.ever_deleted(self.root, asked)
        found = {
            path: self._history.fate(path)._replace(is_folder=path not in deleted)
            for path in asked
            if path in deleted or any(each.startswith(f"{path}/") for each in deleted)
        }
        self.unexplained |= any("/" in each and each not in found for each in asked)
        return found

    def has_ending(self, path: str) -> bool:
        """Return whether a file or a folder that is here could be meant by this end of its path."""
        return f"/{path}\n" in self._listing or f"/{path}/" in self._listing

    def of_command(self, kind: str, name: str) -> Removal | None:
        """Return a command's removal, or None if any file of the project still defines it or none ever did."""
        if any(fnmatchcase(name, each.replace("%", "*")) for each in self._present(kind)):
            return None
        globs, read = _DEFINED_IN[kind]
        uncommitted = (("", each.old) for each in self._history.changes_in("") if self._defines(kind, each.old))
        for commit, path in (*uncommitted, *git_removals.edits_of(self.root, name.replace(".", "[.]"), globs)):
            before = read(self._text(f"{commit}^" if commit else "HEAD", path)) if self._defines(kind, path) else {}
            if name in before and name not in (after := read(self._text(commit, path))):
                heirs = (each for each in after if each not in before and after[each] == before[name] != "")
                return Removal(commit, next((each for each in heirs if each in self._present(kind)), None))
        self.unexplained = True
        return None

    @cached_property
    def _files(self) -> list[str]:
        with suppress(ReadError):
            gone = {each.old for each in self._history.changes_in("") if each.status == "D"}
            return [each for each in git.files(self.root) if each not in gone]
        return []

    @cached_property
    def _listing(self) -> str:
        return "".join(f"/{each}\n" for each in self._files)

    def _defines(self, kind: str, path: str) -> bool:
        matches = any(fnmatchcase(path, glob) for glob in _DEFINED_IN[kind].globs)
        return matches and noise_of_path(path) not in _NOT_THE_PROJECTS

    def _present(self, kind: str) -> set[str]:
        if kind not in self._defined:
            files = [each for each in self._files if self._defines(kind, each)]
            self._defined[kind] = {name for each in files for name in _DEFINED_IN[kind].read(self._text("", each))}
            if any(checkout_files.is_unreadable(self.root, each) for each in files):
                self._defined[kind].add("*")  # It may define any.
        return self._defined[kind]

    def _text(self, commit: str, path: str) -> str:
        with suppress(ReadError):
            if commit:
                return git.text_at(self.root, commit, path)
            return checkout_files.text_of(self.root, path, errors="replace")
        return ""


def places_for(written: str, folders: Collection[str]) -> list[str]:
    """Return the paths in the project that a written one can mean, from each of these folders."""
    joined = (posixpath.normpath(posixpath.join(folder, written)) for folder in folders)
    return [each for each in dict.fromkeys(joined) if each != "." and each.split("/")[0] != ".."]
