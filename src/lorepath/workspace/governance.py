"""Which blueprint governs each project. Files are read again when they change, so a server keeps up."""

import os
from collections.abc import Callable
from pathlib import Path

from lorepath.blueprint import layers
from lorepath.blueprint.layers import FILE_NAME, Layers
from lorepath.workspace.settings import config_folder


class Governance:
    def __init__(self, given: Path | None, warn: Callable[[str], None]) -> None:
        """`given` is a file that the user named for the current project."""
        self.given = given
        self.user_file = config_folder() / FILE_NAME
        self._warn = warn
        self._loaded: dict[tuple[Path | None, bool], tuple[object, Layers]] = {}

    def layers(self, root: Path | None, *, current: bool) -> Layers:
        given = self.given if current else None
        stamp = [_stamp(each) for each in (self.user_file, given, root / FILE_NAME if root else None)]
        known = self._loaded.get((root, current))
        if known is None or known[0] != stamp:
            known = self._loaded[root, current] = stamp, layers.load(self.user_file, root, given)
            for refusal in known[1].refused:
                self._warn(refusal)
        return known[1]


def _stamp(path: Path | None) -> tuple[int, ...] | None:
    try:
        status = os.stat(path) if path else None
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size) if status else None
