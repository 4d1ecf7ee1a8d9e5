"""Cues: a few short hashes for each lesson, by which a hook can tell that a call has nothing to do with any of them.

A call that has all of a cue's hashes may bear on the lesson, and one that lacks any cannot. A hook loads this for
every tool call, so it imports only the standard library.
"""

import re
from collections.abc import Iterable
from zlib import crc32

DOUBLED = "<doubled folder>"
_WORD = re.compile(r"\w+")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_SHORT_FLAGS = re.compile(r"(?<!\S)-([A-Za-z]{1,4})\b")
_ENTERED = re.compile(r"\bcd +(\S+)")


def cue(texts: Iterable[str], marks: Iterable[str] = ()) -> list[int]:
    """Of the words in these texts, and of marks that `of_call` finds: a short flag, or what a shell would expand."""
    return sorted(_hashes({*marks, *(word for text in texts for word in _WORD.findall(text.lower()))}))


def of_call(text: str, cwd: str) -> set[int]:
    """The text is a tool's name and arguments."""
    marks = {f"-{letter}" for flags in _SHORT_FLAGS.findall(text) for letter in flags}
    for word in _QUOTED.sub("", text).split():
        marks.update(each for each in "*?[" if each in word)
        marks.update(["="] * word.startswith("==") + [word.partition("=")[0] + "=*"] * ("*" in word))
    folders = {each for path in (cwd, *_ENTERED.findall(text)) for each in re.split(r"""[/\\"';]""", path) if each}
    starts = re.findall(r"""(?:^|[\s"'])(?:\./)?([\w.@-]+)/|\bcd +([\w.@-]+)""", text)
    if any(path in folders or (entered and entered in cwd.split("/")) for path, entered in starts):
        marks.add(DOUBLED)
    return set(cue([text], marks))


def _hashes(words: Iterable[str]) -> set[int]:
    """Sixteen bits are too few to tell the word from, and a collision only costs a look at the store."""
    return {crc32(each.encode(errors="replace")) & 0xFFFF for each in words}
