"""Cues: a few short hashes for each note or lesson, by which a hook can tell that a call has nothing to do with any.

A call that has all of a cue's hashes may bring the note up, and one that lacks any cannot. A hook loads this for
every tool call, so it imports only the standard library.
"""

import re
from collections.abc import Iterable
from zlib import crc32

CALL, BEFORE, AFTER = "call", "before", "after"
"""The lists of cues: for a call at any time, for one that is about to run, and for one together with its output."""
EDITS = "<edits>"
"""The mark of a call that may edit a file. It names a list of cues too, and a call that matches one has the mark."""
SHELL, DOUBLED, IN_PLACE, REDIRECTED = "<shell>", "<doubled folder>", "<in place>", "<redirected>"

# These are never longer than the words that the chooser matches, whichever way a script separates those.
_WORD = re.compile(r"[a-z0-9]+|[^\W\x00-\x7f]")
# Readers take a terminal's escapes out of a text, and a shell joins what quotation marks had parted.
_UNSEEN = re.compile(r"""\x1b\[[0-?]*[ -/]*[@-~]|["']""")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_SHORT_FLAGS = re.compile(r"(?<!\S)-([A-Za-z]{1,4})\b")
_ENTERED = re.compile(r"\bcd +(\S+)")


def cue(texts: Iterable[str], marks: Iterable[str] = ()) -> list[int]:
    """Return the hashes of the words in these texts, and of marks such as those that `of_call` finds."""
    return sorted(_hashes({*marks, *(word for text in texts for word in _WORD.findall(plain(text)))}))


def plain(text: str) -> str:
    """Return the text without case or accents, as the chooser reads it."""
    if not text.isascii():
        from lorepath.core.text.analysis import folded

        text = folded(text)
    return text.casefold()


def tool_mark(tool: str) -> str:
    return f"<{tool.lower().replace('_', '').replace('-', '')} tool>"


def of_text(text: str) -> set[int]:
    return set(cue({text, _UNSEEN.sub("", text)}))


def of_call(tool: str, text: str, cwd: str) -> set[int]:
    """Return the hashes of a call's words and folder, of its short flags, and of what a shell would expand in it."""
    marks = {tool_mark(tool), *(f"-{letter}" for flags in _SHORT_FLAGS.findall(text) for letter in flags)}
    marks.update([REDIRECTED] * (">" in text) + [IN_PLACE] * bool(re.search(r"(?<![\w-])-\w*i", text)))
    for word in _QUOTED.sub("", text).split():
        marks.update(each for each in "*?[" if each in word)
        marks.update(["="] * word.startswith("==") + [word.partition("=")[0] + "=*"] * ("*" in word))
    folders = {each for path in (cwd, *_ENTERED.findall(text)) for each in re.split(r"""[/\\"';]""", path) if each}
    starts = re.findall(r"""(?:^|[\s"'])(?:\./)?([\w.@-]+)/|\bcd +([\w.@-]+)""", text)
    if any(path in folders or (entered and entered in cwd.split("/")) for path, entered in starts):
        marks.add(DOUBLED)
    return of_text(f"{tool} {cwd} {text}") | _hashes(marks)


def _hashes(words: Iterable[str]) -> set[int]:
    """Hash words to sixteen bits, too few to tell a word from. A collision costs only a look at the store."""
    return {crc32(each.encode(errors="replace")) & 0xFFFF for each in words}
