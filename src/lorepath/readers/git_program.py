"""Running `git` so that it only reads: it takes no lock, starts no other program and never fetches."""

import os
import subprocess
import tempfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from lorepath.core.errors import ReadError
from lorepath.hosts.programs import find_program, program_folders

_PROGRAM = "git.exe" if os.name == "nt" else "git"
# No setting of the user's or the repository's may start a program or change an answer. Those that say who the user is,
# which files are ignored and how files are checked out are part of the question, and stay.
_SETTINGS = (
    "color.ui=false",
    "color.diff=false",
    "color.grep=false",
    "core.bigFileThreshold=512m",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "diff.algorithm=myers",
    "diff.autoRefreshIndex=false",  # Otherwise `git diff` writes the index, even without optional locks.
    "diff.indentHeuristic=true",
    "diff.interHunkContext=0",
    f"diff.orderFile={os.devnull}",
    "diff.relative=false",
    "diff.renameLimit=1000",
    "diff.renames=true",
    "diff.submodule=short",
    "grep.patternType=basic",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showRoot=true",
    "log.showSignature=false",
    "submodule.recurse=false",
)
# These settings have a key for each driver or submodule, or add up, so only an option overrides them.
_DIFF_OPTIONS = ("--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")
_OPTIONS = {
    "log": (*_DIFF_OPTIONS, "--ignore-submodules=none"),
    "diff": (*_DIFF_OPTIONS, "--ignore-submodules=dirty"),
    "blame": ("--no-textconv", "--no-ignore-revs-file"),
}
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # An older git ignores the line above, and is left with no way to fetch.
    "LC_ALL": "C",
}
# The first are set while a git hook runs, and would point every command at that repository. The rest are settings.
_INHERITED = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_CONFIG", "GIT_DIFF_OPTS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
)
_NOT_RUN = "the git program could not be run; install it to read history"


class GitError(ReadError):
    """Git ran and gave up. What it had written by then is whole."""


@contextmanager
def running(root: Path, *arguments: str, given: Iterable[str] = ()) -> Iterator[IO[bytes]]:
    """Give the command's output as a stream, which is to be read to its end. Raises `ReadError` if the command fails.

    `given` are the lines of its input.
    """
    environ = {name: value for name, value in os.environ.items() if name not in _INHERITED} | _VARIABLES
    # A plain folder in a home of dotfiles is no part of that repository.
    environ["GIT_CEILING_DIRECTORIES"] = os.pathsep.join(map(str, (Path.home(), *Path.home().parents)))
    environ["PATH"] = os.pathsep.join(program_folders())  # Git starts a filter from within the repository.
    command = _command(root, arguments)
    with tempfile.TemporaryFile() as errors, tempfile.TemporaryFile() as lines:
        lines.writelines(f"{each}\n".encode() for each in given)
        lines.seek(0)
        try:
            process = subprocess.Popen(command, stdin=lines, stdout=subprocess.PIPE, stderr=errors, env=environ)
        except OSError as error:
            raise ReadError(_NOT_RUN) from error
        with process:
            assert process.stdout is not None
            try:
                yield process.stdout
            except BaseException:
                process.kill()
                raise
        if process.returncode < 0:
            raise ReadError(f"git was stopped by signal {-process.returncode}")
        if process.returncode:
            errors.seek(0)
            raise GitError(_explained(_text(errors.read())))


def _command(root: Path, arguments: Sequence[str]) -> list[str]:
    if not (program := find_program(_PROGRAM)):
        raise ReadError(_NOT_RUN)
    at, name = next((at, each) for at, each in enumerate(arguments, 1) if not each.startswith("-"))
    # The user's own attributes can declare any file binary. Only a comparison with the working tree needs them.
    settings = (*_SETTINGS, f"core.attributesFile={os.devnull}") if name in ("log", "grep") else _SETTINGS
    overrides = (part for each in settings for part in ("-c", each))
    return [program, "-C", str(root), *overrides, *arguments[:at], *_OPTIONS.get(name, ()), *arguments[at:]]


def output(
    root: Path, *arguments: str, given: Iterable[str] = (), separator: bytes = b"\0"
) -> Generator[str, None, None]:
    """Yield the command's output, cut at the separator, as it arrives. Raises `ReadError` if the command fails."""
    with running(root, *arguments, given=given) as stream:
        rest = b""
        while chunk := os.read(stream.fileno(), 1 << 16):
            whole, found, rest = (rest + chunk).rpartition(separator)
            yield from _text(whole).split(_text(separator)) if found else ()
        if rest:
            yield _text(rest)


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
