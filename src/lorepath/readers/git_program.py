"""Running `git` so that it only reads: it takes no lock, starts no other program and never fetches."""

import os
import subprocess
import tempfile
from collections.abc import Generator, Iterable
from pathlib import Path

from lorepath.core.errors import ReadError

# A repository's own settings must not start programs or reshape what is parsed here.
_SETTINGS = (
    "core.fsmonitor=false",
    "core.quotePath=false",
    "log.showSignature=false",
    "log.follow=false",
    "log.showRoot=true",
    "color.ui=false",
    "diff.relative=false",
    "i18n.logOutputEncoding=UTF-8",
)
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # An older git ignores the line above, and is left with no way to fetch.
    "LC_ALL": "C",
}
# Set while a git hook runs; they would point every command at that repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitError(ReadError):
    """Git ran and gave up. What it had written by then is whole."""


def output(
    root: Path, *arguments: str, given: Iterable[str] = (), separator: bytes = b"\0"
) -> Generator[str, None, None]:
    """Yield the command's output, cut at the separator, as it arrives. Raises `ReadError` if the command fails.

    `given` are the lines of its input.
    """
    environ = {name: value for name, value in os.environ.items() if name not in _INHERITED} | _VARIABLES
    # A plain folder in a home of dotfiles is no part of that repository.
    environ["GIT_CEILING_DIRECTORIES"] = os.pathsep.join(map(str, (Path.home(), *Path.home().parents)))
    command = ["git", "-C", str(root), *(part for each in _SETTINGS for part in ("-c", each)), *arguments]
    with tempfile.TemporaryFile() as errors, tempfile.TemporaryFile() as lines:
        lines.writelines(f"{each}\n".encode() for each in given)
        lines.seek(0)
        try:
            process = subprocess.Popen(command, stdin=lines, stdout=subprocess.PIPE, stderr=errors, env=environ)
        except OSError as error:
            raise ReadError("the git program could not be run; install it to read history") from error
        with process:
            assert process.stdout is not None
            try:
                rest = b""
                while chunk := os.read(process.stdout.fileno(), 1 << 16):
                    whole, found, rest = (rest + chunk).rpartition(separator)
                    yield from _text(whole).split(_text(separator)) if found else ()
                if rest:
                    yield _text(rest)
            except BaseException:
                process.kill()
                raise
        if process.returncode < 0:
            raise ReadError(f"git was stopped by signal {-process.returncode}")
        if process.returncode:
            errors.seek(0)
            raise GitError(_explained(_text(errors.read())))


def output_or_none(root: Path, *arguments: str) -> str | None:
    """Return the command's whole output, or None if it failed or printed nothing."""
    try:
        return "".join(output(root, *arguments)).strip() or None
    except ReadError:
        return None


def _text(data: bytes) -> str:
    return data.decode("utf-8", "replace")


def _explained(complaint: str) -> str:
    lines = [line.strip() for line in complaint.strip().splitlines()] or ["it failed"]
    if remedy := next((line for line in lines if line.startswith("git config") and "safe.directory" in line), None):
        return f"git refuses this repository because another user owns it; if you trust it, run `{remedy}`"
    cause = next((line for line in reversed(lines) if line.startswith("fatal: ")), lines[0])
    return f"git says: {cause.removeprefix('fatal: ')}"
