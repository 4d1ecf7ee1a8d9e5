"""What a session edited and committed, by absolute path, and its calls with their paths counted from another root."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from lorepath.core import shell
from lorepath.core.model.data import CallData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.records import EventRecord
from lorepath.readers.transcripts.tools import is_shell, relative_path

KINDS = (Kind.TOOL_CALL, Kind.EDIT)
_NO_ROOT = "\0"
_Event = TypeVar("_Event", Node, EventRecord)


class Deed(NamedTuple):
    """A call or an edit, with the folder that its paths count from."""

    kind: str
    data: CallData
    time: int
    base: str

    @classmethod
    def of(cls, event: Node | EventRecord, begun: str) -> "Deed":
        data = CallData.of(event)
        return cls(event.kind, data, event.occurred_at or 0, data.root or begun)

    @property
    def paths(self) -> list[str]:
        return [absolute(each, self.base) for each in self.data.paths]

    @property
    def steps(self) -> list[shell.Step]:
        folder = absolute(self.data.cwd, self.base)
        return shell.steps_of(self.data.command, folder, _NO_ROOT) if is_shell(self.data.tool) else []


class MadeCommit(NamedTuple):
    """A commit as the session saw it. Git may have printed no hash, and the command may give no subject."""

    folder: str
    hashes: tuple[str, ...]
    subject: str
    time: int


class Work:
    """The work of a session and its subagents."""

    def __init__(self, deeds: Iterable[Deed]) -> None:
        self.deeds = list(deeds)

    @cached_property
    def edits(self) -> dict[str, int]:
        """The time at which each file was last edited."""
        return {path: each.time for each in self.deeds if each.kind == Kind.EDIT for path in each.paths}

    @cached_property
    def commits(self) -> list[MadeCommit]:
        calls = (each for each in self.deeds if each.data.commits or each.data.status == "ok")
        return [
            MadeCommit(_aimed_at(step), call.data.commits, shell.commit_subject(call.data.command), call.time)
            for call in calls
            if shell.runs(call.data.command, "git", "commit", "revert", "cherry-pick")
            for step in [each for each in call.steps if each.makes_commit][:1]
        ]

    @property
    def changed(self) -> set[str]:
        """The files that were edited, and the folders in which commits were made."""
        return {*self.edits, *(each.folder for each in self.commits)}

    def visited(self) -> Iterator[str]:
        """Yield every path that a call may have looked at."""
        for deed in self.deeds:
            yield from deed.paths
            for step in deed.steps:
                yield from (absolute(each, step.folder) for each in (".", *step.operands))


def absolute(path: str, base: str) -> str:
    """Return a path as seen from a folder, with forward slashes. Both may be another system's."""
    path, base = (os.path.expanduser(each.replace("\0", "")).replace("\\", "/") for each in (path, base))
    return posixpath.normpath(path if path[1:2] == ":" else posixpath.join(base, path))


def _aimed_at(step: shell.Step) -> str:
    option, folder, *_ = *step.words[step.start + 1 :], "", ""
    return absolute(folder if option == "-C" else ".", step.folder)


def rerooted(event: _Event, begun: str, root: str) -> _Event:
    """Return a call or an edit with its paths counted from `root`, in place of the folder where its thread began."""
    if event.kind not in KINDS:
        return event
    deed = Deed.of(event, begun)
    old, new, text = deed.data.paths, [relative_path(f"{each}/", root).rstrip("/") for each in deed.paths], event.text
    if old and text.endswith(listed := (gap := ", " if event.kind == Kind.EDIT else " ").join(old)):
        text = text.removesuffix(listed) + gap.join(new)
    return replace(event, text=text, data=event.data | ({"paths": new} if old else {}) | {"root": root})
