"""The trial in which `doctor` starts an installed hook as its host would. The hook only repeats its arguments."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from lorepath.core.secrets.redaction import redact
from lorepath.hosts.command_line import holds_shell_code, installed_words
from lorepath.hosts.programs import find_program

_SECONDS, _SHOWN_CHARS = 20, 200


def fault_of(command: str, shells: tuple[str, str]) -> str:
    """Return how a command that `install` wrote fails, as the end of a sentence, or "" if it works."""
    words, shell = installed_words(command), shells[sys.platform == "win32"]
    if holds_shell_code(command):
        return "has a path that a shell would take for code"
    if (start := _shell_words(shell) if shell else []) is None:
        return f"needs {shell}, which was not found"
    where = f" in {Path(start[0]).stem}" if start else ""
    # An earlier release takes the trial for a malformed event, and notes that in its data folder.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            done = subprocess.run(
                [*start, command] if start else words,
                input=b"trial",
                capture_output=True,
                cwd=folder,
                env=os.environ | {"XDG_DATA_HOME": folder, "POWERSHELL_TELEMETRY_OPTOUT": "1"},
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return f"did not end within {_SECONDS} s{where}"
        except OSError as error:
            return f"cannot be started{where} ({error.strerror})"
    if done.stdout.strip() == json.dumps(words[words.index("hook") + 1 :]).encode():
        return ""
    said = redact(done.stderr.decode(errors="replace")).strip().splitlines()
    if said:
        # A traceback ends with its cause, and a shell begins with it.
        return f"fails{where} ({said[-1 if said[0].startswith('Traceback') else 0].strip()[:_SHOWN_CHARS]})"
    if done.stdout.startswith(b"["):
        return f"is given other arguments{where} than its settings have"
    return f"does not answer{where} as this version of Lorepath would"


def _shell_words(shell: str) -> list[str] | None:
    """Return the words that make a shell run a command, or None if it is not installed."""
    if shell == "Git Bash":  # The `bash` on the PATH may be that of WSL.
        git = find_program("git")
        beside_git = [str(each / "bin/bash.exe") for each in Path(git).parents[:3]] if git else []
        found = next(filter(os.path.isfile, [os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", ""), *beside_git]), None)
        return [found, "-c"] if found else _shell_words("PowerShell")
    if shell == "PowerShell":
        found = find_program("pwsh") or find_program("powershell")
        return [found, "-NoProfile", "-NonInteractive", "-Command"] if found else None
    found = find_program(shell)
    return [found, "-c"] if found else None
