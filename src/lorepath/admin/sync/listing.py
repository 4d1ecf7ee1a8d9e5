"""Listing a sync folder. Whatever else a carrier puts there, such as a copy after a conflict, is passed over."""

import re
from pathlib import Path

CHANGES, ERASURES = "changes", "erasures"
STEM = re.compile(r"\d{10}-[0-9a-f]{12}")
"""The part of a file's name that every carrier keeps in the name of a copy."""
_KEY_FOLDER = "lorepath-"
# iCloud leaves `.NAME.icloud` in the place of a file that it has not downloaded. That file is not gone.
_FILE = re.compile(rf"(\.)?(?P<name>{STEM.pattern}\.(?:{CHANGES}|{ERASURES}))(?(1)\.icloud)")


def root_of(folder: str, key_id: str) -> Path:
    return Path(folder, _KEY_FOLDER + key_id)


def files_under(root: Path) -> list[str]:
    """Return the names of one key's files, as `MACHINE/FILE`, in order."""
    found = ((each.parent.name, _FILE.fullmatch(each.name)) for each in root.glob(f"{'[0-9a-f]' * 14}/*"))
    return sorted({f"{machine}/{match['name']}" for machine, match in found if match})


def key_ids_in(folder: str) -> list[str]:
    """Return the ids of the keys under which the folder holds files."""
    roots = Path(folder).glob(_KEY_FOLDER + "[0-9a-f]" * 14)
    return sorted(each.name.removeprefix(_KEY_FOLDER) for each in roots if files_under(each))
