"""Plans the changes to a host's files, shows them, and writes them. A malformed file stops all of them."""

import codecs
import difflib
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lorepath.errors import InputError
from lorepath.hosts.settings import Edit, edits_for
from lorepath.readers.decoding import wide_encoding
from lorepath.text.redaction import redact


class Change(NamedTuple):
    path: Path
    before: bytes | None
    after: bytes
    diff: str


def plan(host: str, options: Sequence[str], *, install: bool) -> list[Change]:
    return [change for edit in edits_for(host, options) if (change := _planned(edit, install))]


def _planned(edit: Edit, install: bool) -> Change | None:
    before = edit.path.read_bytes() if edit.path.exists() else None
    if before is None and not install:
        return None
    # The file keeps its encoding, its byte order mark and its line ends.
    codec = wide_encoding(before or b"") or "utf-8"
    raw = (before or b"").decode(codec, "surrogateescape" if codec == "utf-8" else "replace")
    mark, line_end = "\ufeff" if raw.startswith("\ufeff") else "", "\r\n" if "\r\n" in raw else "\n"
    old = raw.removeprefix(mark).replace("\r\n", "\n")
    start = old if old.strip() or edit.path.suffix == ".toml" else "{}\n"
    try:
        new = edit.apply(start, install)
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"{edit.path} is malformed ({error}), so nothing was changed. Mend it and try again."
        ) from error
    if new == start:
        return None
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), str(edit.path), str(edit.path), n=1, lineterm="")
    after = codecs.encode(mark + new.replace("\n", line_end), codec, "surrogateescape")
    return Change(edit.path, before, after, redact("\n".join(lines).encode("utf-8", "replace").decode()))


def apply(changes: Sequence[Change]) -> None:
    for change in changes:
        if (change.path.read_bytes() if change.path.exists() else None) != change.before:
            raise InputError(f"{change.path} has just been changed by something else. Run this again.")
        # A settings file is often a link into a dotfiles repository, and must stay one.
        target = Path(os.path.realpath(change.path))
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("wb", dir=target.parent, prefix=f".{target.name}.", delete=False) as stream:
            try:
                stream.write(change.after)
                stream.flush()
                os.fsync(stream.fileno())
                if change.before is not None:
                    shutil.copymode(target, stream.name)
            except OSError:
                os.unlink(stream.name)
                raise
        os.replace(stream.name, target)
