"""The folders in which agents keep their history."""

import os
from pathlib import Path

from lorepath.readers.reader import Home


def vendor_folder(home: Home, variable: str, name: str) -> Path:
    """The folder that the variable names, or else the one of that name in the home folder."""
    chosen = home.environ.get(variable, "").strip()
    if chosen == "~" or chosen.startswith(("~/", "~\\")):
        return home.folder / chosen[2:]
    return Path(chosen) if chosen else home.folder / name


def files_under(folder: Path, *endings: str) -> list[Path]:
    """The files whose names end so, with each folder's own before those of its subfolders."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders.sort()
        found += [Path(parent, name) for name in sorted(names) if name.endswith(endings)]
    return found
