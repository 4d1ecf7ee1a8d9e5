"""What a file has said in git's history."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lorepath.errors import ReadError
from lorepath.readers import git

_COMMITS = 50


def committed_texts(root: Path, path: str) -> Iterator[str]:
    """Yield a file's text in each of the last commits that changed it, the newest first."""
    for commit in git.latest_changing(root, path, _COMMITS):
        with suppress(ReadError):  # The commit that removed it has none.
            yield git.text_at(root, commit, path)
