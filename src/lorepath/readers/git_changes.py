"""The entries of git's raw diff, and the folders that they show to have moved. Git itself renames only files."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_FOLDER_MODE = "040000"


class Change(NamedTuple):
    """One entry of git's raw diff."""

    status: str
    old: str
    new: str
    """The new path, which is the same as `old` unless the entry was renamed."""
    is_folder: bool
    blob: str
    """The object that the path holds now, or held until it was deleted."""


def read_change(summary: str, fields: Iterator[str]) -> Change:
    """Parse one entry of a raw diff, taking its one or two paths from `fields`."""
    old_mode, new_mode, old_blob, new_blob, status = summary.strip().removeprefix(":").split()
    old = next(fields)
    new = next(fields) if status[0] in "RC" else old
    return Change(status[0], old, new, _FOLDER_MODE in (old_mode, new_mode), old_blob if status == "D" else new_blob)


def unpaired(changes: Sequence[Change]) -> list[Change]:
    """Return the deleted and the added files, if there are both: among them may be renames with edits."""
    loose = [each for each in changes if each.status in "AD" and not each.is_folder]
    return loose if len({each.status for each in loose}) == 2 else []


def moved_folders(changes: Sequence[Change], *, by_name: bool = False) -> tuple[tuple[str, str], ...]:
    """Return the old and new path of each folder that is gone, most of whose files went to one new folder.

    `by_name` is for files that could not be compared: a deleted one goes where a namesake was added.
    """
    gone = {each.old for each in changes if each.is_folder and each.status in "DR"}
    fresh = {each.new for each in changes if each.is_folder and each.status in "AR"}
    if not (gone and fresh):
        return ()
    files = [each for each in changes if not each.is_folder]
    namesakes = _namesakes(files) if by_name else {}
    sizes: Counter[str] = Counter()
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for each in (each for each in files if each.status in "DR"):
        path = each.new if each.status == "R" else namesakes.get(each.old, "")
        for depth, folder in enumerate(_folders_above(each.old)):
            if folder in gone:
                sizes[folder] += 1
                if home := _new_home(path, depth, fresh):
                    votes[folder][home] += 1
    best = ((folder, *min(homes.items(), key=_most_first)) for folder, homes in sorted(votes.items()))
    return tuple((folder, home) for folder, home, count in best if 2 * count > sizes[folder])


def _namesakes(files: Sequence[Change]) -> dict[str, str]:
    """Return, for each deleted file, the one added file whose path ends most like its own."""
    added = defaultdict(list)
    for path in (each.new for each in files if each.status == "A"):
        for ending in _endings(path):
            added[ending].append(path)
    deleted = (each.old for each in files if each.status == "D")
    alike = {path: next((added[each] for each in _endings(path) if each in added), []) for path in deleted}
    return {path: found[0] for path, found in alike.items() if len(found) == 1}


def _endings(path: str) -> Iterator[str]:
    """Yield the path and each of its endings after a slash, the longest first."""
    while path:
        yield path
        path = path.partition("/")[2]


def _folders_above(path: str) -> Iterator[str]:
    """Yield the folders above a path, the nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def _new_home(path: str, depth: int, fresh: set[str]) -> str | None:
    """Return the new folder that lies as far above the file as its old one did, or else the outermost that is new."""
    above = [each for each in _folders_above(path) if each in fresh]
    return above[min(depth, len(above) - 1)] if above else None


def _most_first(vote: tuple[str, int]) -> tuple[int, str]:
    return -vote[1], vote[0]
