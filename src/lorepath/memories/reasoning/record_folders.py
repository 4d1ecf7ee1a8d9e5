"""This module finds where a repository keeps its decision records, and names the next one."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lorepath.core.errors import InputError, ReadError
from lorepath.core.model.clock import day_of
from lorepath.core.model.noise import noise_of_path
from lorepath.core.model.records import DecisionRecord
from lorepath.readers import checkout_files, folder_files
from lorepath.readers.documents.adr import read_decision
from lorepath.workspace.projects.folders import inside

_DEFAULT = "docs/decisions"
_USUAL = ("docs/decisions", "docs/adr", "docs/adrs", "doc/adr", "doc/decisions", "docs/architecture/decisions", "adr")
_NAMED_FOR_RECORDS = re.compile(r"(?:^|/)(?:adrs?|decisions?|decision[_-]?records?)$", re.IGNORECASE)
_DATED = re.compile(r"(?P<prefix>(?:adr[_-]?)?)(?:19|20)\d\d(?P<dash>-?)[01]\d-?[0-3]\d(?P<gap>[-_ ])", re.IGNORECASE)
_NUMBERED = re.compile(r"(?P<prefix>(?:[A-Za-z]{1,10}[-_]?){0,2})(?P<number>\d{1,5})(?:(?P<gap>[-_ ])|\.)")
_STAMP = re.compile(r"""^lorepath-id: *["']?([0-9a-f]+)\.""", re.MULTILINE)
_SLUG_CHARS = 50


class Export(NamedTuple):
    """A file that was written from a recorded decision."""

    path: str
    text: str


def _checked(root: Path, folder: Path) -> str:
    path = None if "\0" in str(folder) else inside(Path(os.path.realpath(folder)), root)
    if path is None or ".git" in path.lower().split("/"):
        raise InputError(f"{folder} is outside the project's files. Give a folder in {root}.")
    if os.path.lexists(root / path) and not os.path.isdir(root / path):
        raise InputError(f"{path} is a file. Give the folder for the decision records.")
    return path


class RecordFolder:
    """The folder that new records go to."""

    def __init__(self, root: Path, given: Path | None) -> None:
        self.root, self._given = root, _checked(root, given) if given else None

    @cached_property
    def path(self) -> str:
        """Return the given folder, else that of adr-tools' `.adr-dir`, else the one with the most records."""
        return self._given or _checked(self.root, self.root / next(self._candidates()))

    @cached_property
    def exports(self) -> dict[str, Export]:
        """Return the exported files by their decision's id, wherever in the repository they have been put."""
        found: dict[str, Export] = {}
        beside = (posixpath.normpath(f"{self.path}/{each}") for each in self._names) if self._given else ()
        for path in (*self._pages, *(each for each in beside if each.endswith(".md"))):
            if stamp := _STAMP.search((text := self._text(path))[:2000]):
                found.setdefault(stamp[1], Export(path, text))
        return found

    def name_for(self, record: DecisionRecord) -> str:
        """Return a free path in the style of the folder's latest record, and reserve it."""
        dated = [match for each in self._names if (match := _DATED.match(each))]
        numbered = [match for each in self._names if not _DATED.match(each) and (match := _NUMBERED.match(each))]
        start, gap = "0001", "-"
        if len(dated) > len(numbered):
            start, gap = dated[-1]["prefix"] + day_of(record.date).replace("-", dated[-1]["dash"]), dated[-1]["gap"]
        elif numbered:
            prefix = Counter(each["prefix"] for each in numbered).most_common(1)[0][0]
            last = max((each for each in numbered if each["prefix"] == prefix), key=lambda each: int(each["number"]))
            start, gap = f"{prefix}{int(last['number']) + 1:0{len(last['number'])}}", last["gap"] or "-"
        words = " ".join(re.findall(r"[^\W_]+", record.title.lower())) or "decision"
        words = words if len(words) <= _SLUG_CHARS else words[: _SLUG_CHARS + 1].rsplit(" ", 1)[0]
        stem = start + gap + words.replace(" ", "_" if gap == "_" else "-")
        names = (f"{stem}{f'-{copy}' if copy > 1 else ''}.md" for copy in range(1, len(self._names) + 2))
        self._names.append(next(each for each in names if each not in self._names))
        return posixpath.normpath(f"{self.path}/{self._names[-1]}")

    @cached_property
    def _names(self) -> list[str]:
        return checkout_files.names_in(self.root, self.path)

    @cached_property
    def _files(self) -> list[str]:
        return [each for each in folder_files.files_under(self.root) if isinstance(each, str)]

    @cached_property
    def _pages(self) -> list[str]:
        return [each for each in self._files if each.endswith(".md")]

    def _text(self, path: str) -> str:
        with suppress(ReadError):
            return "" if (self.root / path).is_symlink() else checkout_files.text_of(self.root, path, errors="replace")
        return ""

    def _candidates(self) -> Iterator[str]:
        yield from self._text(".adr-dir").strip().splitlines()[:1]
        own = Counter(posixpath.dirname(each.path) for each in self.exports.values() if not noise_of_path(each.path))
        yield from (folder for folder, _ in own.most_common(1))
        counts = Counter(posixpath.dirname(each) for each in self._files if self._is_record(each))
        yield from sorted(counts, key=lambda each: (not _NAMED_FOR_RECORDS.search(each), -counts[each], each))
        yield from (each for each in _USUAL if checkout_files.is_folder(self.root, each))
        yield _DEFAULT

    def _is_record(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        is_numbered, is_filed = _DATED.match(name) or _NUMBERED.match(name), _NAMED_FOR_RECORDS.search(folder)
        if noise_of_path(path) or not name.endswith((".md", ".mdx", ".rst", ".adoc")) or not (is_numbered or is_filed):
            return False
        with suppress(ReadError):
            return bool(is_numbered and is_filed) or read_decision(path, self._text(path)) is not None
        return False
