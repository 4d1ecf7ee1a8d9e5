"""One question to a host's model, sealed: no tools, hooks, MCP servers or rule files, and no transcript is left.

The host starts in an empty folder. Where its flags cannot seal it, its row gives it a throwaway home that holds only
the user's choice of model and a link to their sign-in.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from lorepath.core.errors import ModelError
from lorepath.core.secrets.redaction import redact
from lorepath.core.text.error_lines import telling_lines
from lorepath.core.text.excerpts import one_line, printable
from lorepath.hosts.home import Home
from lorepath.hosts.programs import find_program

# A host may attach any file that a prompt names after an at sign, with no tool. None takes the wide sign for one.
_AT, _INERT_AT = "@", "＠"
_POLL_SECONDS, _LEFT_OVER_SECONDS = 0.1, 86400
_DETAIL_CHARS = 240
_WATCH = 'read pid; read line; [ -z "$pid" ] || kill -s KILL -- "-$pid"; [ -n "$line" ] || command -p rm -rf -- "$1"'
# This tells the watching shell its process id through its input, and then becomes the host, with the prompt as input.
_START = 'echo "$$" >&0 && given=$1 && shift && exec "$@" <"$given"'
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class SealedRun:
    """A host's row prepares one of these, and returns the arguments that make the host answer the text on stdin."""

    ROLE = "You read a record and reply with one JSON object."
    """A system prompt to give in place of the host's own, which is long and about tools."""

    def __init__(self, name: str, title: str, scratch: Path, seconds: float, stop: threading.Event) -> None:
        self.home, self.folder = Home.current(), scratch / "home"
        self._name, self._title, self._stop = name, title, stop
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self._cwd, self._links = scratch / "empty", dict[Path, Path]()
        for each in (self._cwd, self.folder, scratch / "tmp"):
            each.mkdir()
        self.variables = {**os.environ, "PWD": str(self._cwd), "GIT_CEILING_DIRECTORIES": str(scratch), "NO_COLOR": "1"}
        # After a failure a host may write a report there that holds the whole prompt.
        self.variables |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch / "tmp"))

    def unset(self, *names: str) -> None:
        for name in names:
            self.variables.pop(name, None)

    def write(self, name: str, content: object) -> str:
        """Write a text, or a value as JSON, into the throwaway home, and return its path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return str(path)

    def link(self, name: str, target: Path) -> None:
        """Link one of the user's files into the throwaway home, so that a renewed sign-in stays the user's too."""
        if target.is_file():
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            self._links[path] = target.resolve()
            (os.link if sys.platform == "win32" else os.symlink)(self._links[path], path)

    def keep_sign_ins(self) -> None:
        """Put back any linked file that the host has replaced, since its old token may no longer work."""
        for path, target in self._links.items():
            if path.is_file() and target.exists() and not path.samefile(target):
                target.write_bytes(path.read_bytes())

    def output(self, arguments: Sequence[str], given: str = "") -> str:
        """Run the host and return what it printed. Whatever it started ends with it."""
        scratch, sent = self.folder.parent, given.encode(errors="replace")
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            streams: Mapping[str, Any] = {"stdout": stdout, "stderr": stderr}
            command = [program_of(self._name, self._title), *arguments]
            with _running(command, sent, scratch, cwd=self._cwd, env=self.variables, **streams) as process:
                while process.poll() is None and time.monotonic() < self._deadline:
                    if self._stop.is_set():
                        raise InterruptedError
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_POLL_SECONDS)
                status = process.poll()
            stdout.seek(0)
            stderr.seek(0)
            printed, complaint = (each.read().decode(errors="replace") for each in (stdout, stderr))
        if status == 0:
            return printed
        what = f"did not answer within {self._seconds:g} s, as under a rate limit" if status is None else "failed"
        raise ModelError(f"{self._title} {what}{_detail(printed, complaint, given)}")


def program_of(name: str, title: str) -> str:
    """Return the host's program. One in the working folder, which may be a repository's, is never taken."""
    if not (program := find_program(name)):
        raise ModelError(f"{title} cannot be asked, since there is no `{name}` on the PATH.")
    return program


def ask(
    name: str,
    title: str,
    seal: Callable[[SealedRun], Sequence[str]],
    prompt: str,
    within: Path,
    seconds: float,
    stop: threading.Event,
) -> str:
    """Return the host's answer. `within` is a private folder, and `stop` ends the run with `InterruptedError`."""
    try:
        within.mkdir(mode=0o700, parents=True, exist_ok=True)
        for each in within.glob("run-*"):  # A process that was killed has left it.
            with suppress(OSError):
                if each.stat().st_mtime < time.time() - _LEFT_OVER_SECONDS:
                    shutil.rmtree(each)
        with tempfile.TemporaryDirectory(prefix="run-", dir=within, ignore_cleanup_errors=True) as scratch:
            run = SealedRun(name, title, Path(scratch), seconds, stop)
            try:
                return re.sub(rf"(?i){_INERT_AT}|\\uff20", _AT, run.output(seal(run), prompt.replace(_AT, _INERT_AT)))
            finally:
                run.keep_sign_ins()
    except InterruptedError:
        raise
    except OSError as error:
        raise ModelError(f"{title} could not be started: {error}.") from error


@contextmanager
def _running(command: Sequence[str], sent: bytes, scratch: Path, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a host with these bytes as its input, and end it and its children after the block.

    A shell that waits on a pipe does so even if Lorepath is killed, so it starts first and hears from the host itself.
    It then also removes the throwaway home, where the host may have written the session down.
    """
    with ExitStack() as ending:
        if sys.platform == "win32":
            options["stdin"] = stdin = ending.enter_context(tempfile.TemporaryFile())
            stdin.write(sent)
            stdin.seek(0)
        else:
            watch = ["/bin/sh", "-c", _WATCH, "sh", str(scratch)]
            quiet: Mapping[str, Any] = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
            shell = ending.enter_context(
                subprocess.Popen(watch, stdin=subprocess.PIPE, start_new_session=True, **quiet)
            )
            (prompt := scratch / "prompt").write_bytes(sent)
            command, options["stdin"] = ["/bin/sh", "-c", _START, "sh", str(prompt), *command], shell.stdin
        process = ending.enter_context(subprocess.Popen(command, start_new_session=True, **options))
        ending.callback(process.kill)
        if sys.platform == "win32":
            taskkill = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")
            ending.callback(subprocess.run, [taskkill, "/T", "/F", "/PID", str(process.pid)], capture_output=True)
        else:
            ending.callback(shell.communicate, b"alive\n")
        yield process


def _detail(printed: str, complaint: str, given: str) -> str:
    """Return the host's own words for a failure. Some hosts print the prompt too, which no log may hold."""
    echoed = set(given.splitlines())
    lines = "\n".join(each for each in _COLOUR.sub("", f"{complaint}\n{printed}").splitlines() if each not in echoed)
    said = one_line(printable(redact(telling_lines(lines, _DETAIL_CHARS))), _DETAIL_CHARS).rstrip(".")
    return f": {said}." if said else "."
