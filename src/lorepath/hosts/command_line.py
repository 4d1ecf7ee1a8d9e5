"""A hook's command as one line, which Bash, Git Bash and PowerShell all read as the same words.

No host's settings can be spelled for one shell. On Windows, Claude Code's hooks are run in Git Bash by Claude Code,
and in PowerShell by Cursor, by VS Code, and by Claude Code where there is no Git Bash.
"""

import re
import shlex
import subprocess
from collections.abc import Sequence

from lorepath.hosts.dialect import NEVER_FAILS

_BARE = re.compile(r"[\w+=:./-]+", re.ASCII)
# The characters that mean something between double quotes. PowerShell takes curly ones for straight ones.
_ACTIVE = '$`"\\“”„'
_WINDOWS_PATH = re.compile(r'"?(?:[A-Za-z]:\\|\\\\)')
_FOLDER = r"(?:\w:|\\)?[/\\](?:[^\0]*[/\\])?"
# The words that `install` writes, with a zero byte between them.
_OUR_WORDS = re.compile(
    rf"{_FOLDER}(?:lorepath(?:\.exe)?|(?i:python|pypy)[\w.]*\0-P\0-m\0lorepath)"
    rf"\0hook\0--host\0\w+(?:\0--(?:store|blueprint)\0{_FOLDER}[^\0/\\]*)*"
)


def command_line(words: Sequence[str]) -> str:
    """Return the line for these words. Each is a plain word or an absolute path."""
    return " ".join(_quoted(each.replace("\\", "/") if _WINDOWS_PATH.match(each) else each) for each in words)


def _quoted(word: str) -> str:
    """Return a word with its quotes inside it. To PowerShell, one that starts with a quote is a text and no program."""
    bare = _BARE.match(word)
    start = bare[0] if bare else ""
    if start == word:
        return word
    start = start[: start.rfind("/") + 1]
    runs = re.findall(f"([{re.escape(_ACTIVE)}]+)|([^{re.escape(_ACTIVE)}]+)", word[len(start) :])
    return start + "".join(f"'{active}'" if active else f'"{inert}"' for active, inert in runs)


def installed_words(command: str) -> list[str]:
    """Return the words of a command that is spelled exactly as some release's `install` spells it, or else none."""
    line = command.removesuffix(NEVER_FAILS)
    if _WINDOWS_PATH.match(line):
        words = [each.strip('"') for each in re.findall(r'"[^"]*"|\S+', line)]
        spellings = [subprocess.list2cmdline(words)]
    else:
        try:
            words = shlex.split(line)
        except ValueError:
            return []
        spellings = [command_line(words), shlex.join(words)]
    return words if line in spellings and _OUR_WORDS.fullmatch("\0".join(words)) else []


def holds_shell_code(command: str) -> bool:
    """Return whether a shell would take part of a path for code, in a command that a release wrote on Windows."""
    unquoted = re.sub(r'"[^"$`]*"', "", command.removesuffix(NEVER_FAILS))
    return bool(_WINDOWS_PATH.match(command) and re.search(r"[^\w\\:. ~+-]", unquoted))
