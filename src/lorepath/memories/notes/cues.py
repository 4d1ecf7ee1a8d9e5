"""Cues: a few short hashes for each note or lesson, by which a hook can tell that a call has nothing to do with any.

A call that has all of a cue's hashes may bring the note up, and one that lacks any cannot. A hook loads this for
every tool call, so it imports only the standard library.
"""

import re
from binascii import crc32
from collections.abc import Iterable
from itertools import pairwise

CALL, BEFORE, AFTER = "call", "before", "after"
"""The lists of cues: for a call at any time, for one that is about to run, and for one together with its output."""
EDITS = "<edits>"
"""The mark of a call that may edit a file. It names a list of cues too, and a call that matches one has the mark."""
SHELL, DOUBLED, IN_PLACE, REDIRECTED = "<shell>", "<doubled folder>", "<in place>", "<redirected>"

# These are never longer than the words that the chooser matches, whichever way a script separates those.
_WORD = re.compile(r"[a-z0-9]+|[^\W\x00-\x7f]")
# Compiling a pattern takes a fiftieth of a hook's time, so these wait until a text could match.
_ESCAPE, _QUOTED = r"\x1b\[[0-?]*[ -/]*[@-~]", r""""[^"]*"|'[^']*'"""
_APART = str.maketrans(dict.fromkeys("\"';&|()<>", " "))


def cue(texts: Iterable[str], marks: Iterable[str] = ()) -> tuple[int, ...]:
    """Return the hashes of the words in these texts, and of marks such as those that `of_call` finds."""
    return tuple(sorted(_hashes({*marks, *_WORD.findall(plain(" ".join(texts)))})))


def plain(text: str) -> str:
    """Return the text without case or accents, as the chooser reads it."""
    if not text.isascii():
        from lorepath.core.text.accents import folded

        text = folded(text)
    return text.casefold()


def tool_mark(tool: str) -> str:
    return f"<{tool.lower().replace('_', '').replace('-', '')} tool>"


def of_text(text: str) -> set[int]:
    """Return the hashes of a text's words, also as they are without a terminal's escapes and quotation marks."""
    bare = re.sub(_ESCAPE, "", text) if "\x1b" in text else text
    return set(cue({text, bare.replace('"', "").replace("'", "")}))


def of_call(tool: str, text: str, cwd: str, *, is_shell: bool) -> set[int]:
    """Return the hashes of a call's tool, words, folder and short flags, and of what a shell would make of it."""
    flags = [word for word in text.translate(_APART).split() if word.startswith("-")]
    marks = {tool_mark(tool), *(f"-{letter}" for each in flags if each[1:2] != "-" for letter in each[1:5])}
    if is_shell:
        marks.update([SHELL] + [REDIRECTED] * (">" in text) + _expanded(text) + [DOUBLED] * _may_double(text, cwd))
        marks.update(IN_PLACE for each in flags if each[1:2] != "-" and "i" in each)
    return of_text(f"{tool} {cwd} {text}") | _hashes(marks)


def _expanded(command: str) -> list[str]:
    """Return marks for what a shell would expand in a command."""
    marks: list[str] = []
    for word in re.sub(_QUOTED, "", command).split() if any(each in command for each in "*?[=") else ():
        marks += [each for each in "*?[" if each in word]
        marks += ["="] * word.startswith("==") + [word.partition("=")[0] + "=*"] * ("*" in word)
    return marks


def _may_double(command: str, cwd: str) -> bool:
    """Return whether a path in the command starts with the name of a folder that the shell may be in already."""
    words = command.replace("\\", "/").translate(_APART).split()
    entered = [later for word, later in pairwise(words) if word.endswith(("cd", "ocation", "Path"))]
    folders = cwd.replace("\\", "/").split("/")
    starts = {word.removeprefix("./").partition("/")[0] for word in words if "/" in word} - {""}
    return any(each in folders for each in entered) or not starts.isdisjoint([*folders, *"/".join(entered).split("/")])


def _hashes(words: Iterable[str]) -> set[int]:
    """Hash words to sixteen bits, too few to tell a word from. A collision costs only a look at the store."""
    return {crc32(each.encode(errors="replace")) & 0xFFFF for each in words}
