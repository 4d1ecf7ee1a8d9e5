"""The keys by which a forgotten source file's text stays out of the file index, under any name."""

from collections.abc import Collection

from lorepath.core.model.ids import make_id
from lorepath.core.model.provenance import source_key
from lorepath.store import tombstones
from lorepath.store.database import Transaction


def keys_of(project: str, text: str, *, by_line: bool) -> set[str]:
    """Return the keys that bar this very text and, with `by_line`, what an edit leaves of it."""
    if not text.strip():
        return set()
    lines = {f"{project}/lines", *_line_keys(project, text)} if by_line else set()
    return {_text_key(project, text), *lines}


def less_forgotten(tx: Transaction, projects: Collection[str], path: str, text: str, *, is_new: bool) -> str | None:
    """Return a file's text without its forgotten lines, or None if all of it was forgotten.

    Files have many lines in common, so those are left out only at a forgotten path, or if they are most of a new file.
    """
    is_its_path = bool(tombstones.marked_keys(tx, (source_key(each, path) for each in projects)))
    if not (is_its_path or is_new):
        return text
    if tombstones.marked_keys(tx, (_text_key(each, text) for each in projects)):
        return None
    by_line = [each for each in projects if tombstones.marked_keys(tx, [f"{each}/lines"])]
    keys = {key: line for each in by_line for key, line in _line_keys(each, text).items()}
    forgotten, lines = {keys[key] for key in tombstones.marked_keys(tx, keys)}, set(keys.values())
    if not forgotten or (2 * len(forgotten) <= len(lines) and not is_its_path):
        return text
    return "\n".join(line for line in text.splitlines() if line.strip() not in forgotten).strip() or None


def path_keys(project: str, path: str) -> set[str]:
    """Return the keys by which a path is known to have held forgotten text, and is open to new text."""
    return {source_key(project, path), tombstones.reopened_key(source_key(project, path))}


def _text_key(project: str, text: str) -> str:
    return f"{project}/file/{make_id(' '.join(text.split()))}"


def _line_keys(project: str, text: str) -> dict[str, str]:
    lines = map(str.strip, text.splitlines())
    return {f"{project}/line/{line}": line for line in lines if any(map(str.isalnum, line))}
