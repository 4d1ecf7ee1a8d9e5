"""The planning and writing of changes to a host's settings files. A malformed file stops all of that host's."""

import difflib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from lorepath.admin.atomic_write import atomic_write
from lorepath.core.errors import InputError
from lorepath.core.secrets.redaction import redact
from lorepath.hosts.edits import Edit
from lorepath.hosts.home import Home
from lorepath.hosts.launch import Entries
from lorepath.hosts.table import host_named, hosts
from lorepath.readers.decoding import NOT_UNICODE, cause_of
from lorepath.workspace import journal

_NO_FILE, _EMPTY_FILE, _NO_FOLDER = "no file", "an empty file", "no folder"
_DIFF_LINE_CHARS = 400


class FileChange(NamedTuple):
    """A planned change to one settings file."""

    path: Path
    before: bytes | None
    after: bytes | None
    """The new content. Like `before`, it is None where there is no file."""
    diff: str
    found: list[str] | None = None
    """What a first install finds, for `uninstall` to go back to."""


class HostPlans(NamedTuple):
    """The planned changes for several hosts, and why there can be none for others."""

    changes: dict[str, list[FileChange]]
    problems: dict[str, str]


class _SettingsText(NamedTuple):
    """A file's text, with the encoding, byte order mark and line ends that it is to keep."""

    text: str
    codec: str
    line_end: str

    @classmethod
    def of(cls, raw: bytes) -> Self:
        codec = json.detect_encoding(raw)
        text = raw.decode(codec)
        line_end = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
        return cls(text.replace(line_end, "\n"), codec, line_end)

    def encode(self, text: str) -> bytes:
        return text.replace("\n", self.line_end).encode(self.codec, "surrogateescape")


def plan(host: str, options: Sequence[str], *, install: bool) -> list[FileChange]:
    changes = []
    for path, edit in edits_for(host, options).items():
        try:
            change = _adding(path, edit) if install else _removing(path, edit)
        except (ValueError, RecursionError) as error:
            cause = {UnicodeDecodeError: NOT_UNICODE, RecursionError: "it is nested too deeply"}.get(type(error), error)
            message = f"{path} is malformed ({cause}), so nothing was changed. Mend it and try again."
            raise InputError(message) from error
        if change:
            changes.append(change)
    return changes


def apply(changes: Sequence[FileChange]) -> None:
    for change in changes:
        if _read(change.path) != change.before:
            raise InputError(f"{change.path} has just been changed by something else. Run this again.")
    for change in changes:
        # A settings file is often a link into a dotfiles repository, and must stay one.
        target = Path(os.path.realpath(change.path))
        if change.after is None:
            target.unlink()
            with suppress(OSError):  # A folder that holds anything else stays.
                for folder in change.path.parents[: journal.found_at_install(change.path).count(_NO_FOLDER)]:
                    folder.rmdir()
        else:
            _replace(target, change.after)
        if change.found is not None:
            journal.note_install(change.path, change.found)


def present_hosts() -> list[str]:
    """Return the hosts that can be installed into and are on this machine: by their settings, or their program."""

    def is_present(host: str) -> bool:
        files = edits_for(host, ())
        places = (*files, *(each.parent for each in files if each.parent != Path.home()))
        return bool(files) and (any(map(os.path.exists, places)) or bool(shutil.which(host)))

    return list(filter(is_present, hosts()))


def plan_all(names: Iterable[str], options: Sequence[str], *, install: bool) -> HostPlans:
    """Plan for each host by itself, so that one's broken settings hold up no other."""
    plans = HostPlans({}, {})
    for host in names:
        with _noting_failure(plans, host):
            plans.changes[host] = plan(host, options, install=install)
    return plans


def apply_all(plans: HostPlans) -> list[str]:
    """Make the changes, and return the hosts that were changed. One that fails is added to the problems."""
    for host, changes in plans.changes.items():
        with _noting_failure(plans, host):
            apply(changes)
    return [host for host, changes in plans.changes.items() if changes and host not in plans.problems]


@contextmanager
def _noting_failure(plans: HostPlans, host: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        plans.problems[host] = str(error)
    except OSError as error:
        plans.problems[host] = f"{error.filename or 'A settings file'} cannot be used: {cause_of(error)}."


def text_of(path: Path) -> str:
    return _SettingsText.of(path.read_bytes()).text


def edits_for(host: str, options: Sequence[str]) -> Mapping[Path, Edit]:
    settings = host_named(host).settings
    return settings(Home.current(), Entries(host, host_named(host).hooks, options)) if settings else {}


def _adding(path: Path, edit: Edit) -> FileChange | None:
    before = _read(path)
    content = _SettingsText.of(before or b"")
    old = content.text if content.text.strip() else edit.blank
    new = edit.add(old)
    if new == old:
        return None
    found = None
    if edit.remove(old, ()) == old:
        found = edit.holders(old) if content.text.strip() else [_NO_FILE if before is None else _EMPTY_FILE]
        found = [*found, *(_NO_FOLDER for each in path.parents if not os.path.lexists(each))]
    return FileChange(path, before, content.encode(new), _diff(path, content.text, new), found)


def _removing(path: Path, edit: Edit) -> FileChange | None:
    before = _read(path)
    content, found = _SettingsText.of(before or b""), journal.found_at_install(path)
    if not content.text.strip() or (new := edit.remove(content.text, found)) == content.text:
        return None
    if new == edit.blank and _NO_FILE in found:
        return FileChange(path, before, None, _diff(path, content.text, ""))
    if new == edit.blank and _EMPTY_FILE in found:
        new = ""
    return FileChange(path, before, content.encode(new), _diff(path, content.text, new))


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _diff(path: Path, old: str, new: str) -> str:
    """Return a unified diff, redacted because the lines around the change may hold another server's key."""
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), str(path), str(path), n=1, lineterm="")
    shown = redact("\n".join(lines).encode(errors="replace").decode()).split("\n")
    return "\n".join(line if len(line) <= _DIFF_LINE_CHARS else f"{line[:_DIFF_LINE_CHARS]}…" for line in shown)


def _replace(target: Path, content: bytes) -> None:
    """Write a file atomically, with the permissions that it had."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(target, keep_mode=True) as stream:
        stream.write(content)
