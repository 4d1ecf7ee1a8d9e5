"""This module finds the commits that wrote a file's lines, looking past renames, moves and formatting."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.readers import checkout_files
from lorepath.readers.git_contents import Patch, patches
from lorepath.readers.git_program import output

UNCOMMITTED = ""
_IGNORED_REVISIONS = ".git-blame-ignore-revs"
# Each round looks behind the formatting commits that the last one found.
_ROUNDS = 4
_COMMITS_EXAMINED = 200
_HEADER = re.compile(r"([0-9a-f]{40,64}) \d+ \d+")
_FORMATS = re.compile(r"(?i)\b(?:(?:re)?format\w*|\w*fmt|prettier|black|isort|lint\w*|style|whitespace|indent\w*)\b")
_LAYOUT = re.compile(r"\s+|[,;]")


def blame(root: Path, path: str, spans: Iterable[tuple[int, int]] = ()) -> Counter[str]:
    """Count the lines that each commit wrote, of these spans or else of the file. Raises `ReadError`.

    Blank lines count only if there are no others.
    """
    options = ["--porcelain", "-w", "-M", "-C"]
    options += [f"-L{first},{last}" for first, last in spans]
    options += [f"--ignore-rev={each}" for each in _declared_formatting(root)]
    examined = {UNCOMMITTED}
    for _ in range(_ROUNDS):
        counts, names = _run_blame(root, path, options)
        fresh = [commit for commit, _ in counts.most_common(_COMMITS_EXAMINED) if commit not in examined]
        examined.update(fresh)
        formatting = [commit for commit, patch in patches(root, fresh, names).items() if _only_formats(patch)]
        if not formatting:
            break
        options += [f"--ignore-rev={each}" for each in formatting]
    return counts


def _declared_formatting(root: Path) -> list[str]:
    """Return the commits in `.git-blame-ignore-revs`, less any that this clone lacks."""
    with suppress(ReadError):
        text = checkout_files.text_of(root, _IGNORED_REVISIONS, errors="replace")
        if listed := re.findall(r"(?m)^[0-9a-f]{40,64}\b", text)[-_COMMITS_EXAMINED:]:
            return list(output(root, "rev-list", "--no-walk", "--ignore-missing", *listed, "--", separator=b"\n"))
    return []


def _run_blame(root: Path, path: str, options: list[str]) -> tuple[Counter[str], set[str]]:
    """Run `git blame`, and return the lines per commit and the names that the file has had."""
    filled, blank, names, commit = Counter[str](), Counter[str](), {path}, UNCOMMITTED
    revision = ["HEAD"] if checkout_files.is_left_out(root, path) else []
    for line in output(root, "blame", *options, *revision, "--", path, separator=b"\n"):
        if line.startswith("\t"):
            (filled if line.strip() else blank)[commit] += 1
        elif header := _HEADER.match(line):
            commit = header[1] if header[1].strip("0") else UNCOMMITTED
        elif line.startswith("filename "):
            names.add(line.removeprefix("filename "))
    return filled or blank, names


def _only_formats(patch: Patch) -> bool:
    """Return whether only spacing, quotes and separators change. A formatting subject excuses brackets and order."""
    old, new = ("\n".join(line for lines in side.values() for line in lines) for side in (patch.removed, patch.added))
    if not (old.strip() and new.strip()):
        return False
    if _LAYOUT.sub("", old).replace("'", '"') == _LAYOUT.sub("", new).replace("'", '"'):
        return True
    tokens = [Counter(re.findall(r"\w+|[^\w\s,;'\"(){}\\]", text)) for text in (old, new)]
    return bool(_FORMATS.search(patch.subject)) and tokens[0] == tokens[1]
