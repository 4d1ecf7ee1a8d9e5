"""This module finds the files, package scripts and make targets that a text says exist. It reads no file."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from lorepath.core import shell
from lorepath.core.model.nodes import Node
from lorepath.core.model.notes import NoteData
from lorepath.core.text.prose import sentences

_PATH = re.compile(
    r"(?<![\w/.@~$<{*:\\-])(?:@(?=\w+[/.]))?((?:\.{1,2}/)*[\w.][\w.@+-]*(?:/[\w.@+\[\]-]+)*/?)(?![\w/*<{$])"
)
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_TAKE_A_VALUE = frozenset({"--filter", "-F", "-w", "--workspace", "workspace", "--prefix", "-C", "-f"})
# These commands run without any script of that name.
_BUILT_IN = re.compile(
    r"\w+ (?:i|install|ci|add|remove|update|exec|dlx|x|audit|publish|pack|link)\b|bun (?:test|build)\b"
)
_SCRIPT, _TARGET = re.compile(r"\w(?:[\w:.-]*\w)?"), re.compile(r"\w(?:[\w./-]*\w)?")
_CODE_SPAN = re.compile(r"`([^`]+)`")
_LINK_LABEL = re.compile(r"\[[^\[\]]*\](?=\()")
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})\s*(\w*)")
_STARTS_A_BLOCK = re.compile(r"\s*(?:[|#]|[-*+] |\d+[.)] )")
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "fish", "powershell")
_NEW_CLAIM = re.compile(r"(?<=;)\s+(?=[A-Z`*])")
# A sentence with one of these tells of the past, or knows that the thing may not be there.
_NOT_A_CLAIM = re.compile(
    r"""\b(?:removed|deleted|dropped|retired|replaced|renamed|moved|migrated|superseded|deprecated|obsolete|gone
    | formerly|previously|used\ to\ (?:be|live)|no\ longer|if\ (?:\S+\ )?(?:exists|present))\b""",
    re.IGNORECASE | re.VERBOSE,
)
# What follows one of these is an example, is on its way out, or is yet to be made.
_NO_CLAIM_AFTER = re.compile(
    r"""\b(?:e\.g\b|for\ (?:example|instance)|examples?:|such\ as|instead\ of|replac(?:es|ing)
    | (?:generated|written|saved|outputs?)\ (?:to|in|into|at)\b
    | (?:like|old|legacy|(?:re-?)?(?:create|add|generate|write|produce|introduce)s?
       |remove|delete|drop|replace|rename|move)
      (?=\ (?:(?!(?:to|in|into|under|with|from|via|using|by|through)\ )\w+\ ){0,2}[_*]*\x00))""",
    re.IGNORECASE | re.VERBOSE,
)
_FROM_A_WILDCARD = re.compile(r"[^/]*[*?{].*")
_EXAMPLES = re.compile(r"\b(?:examples?|samples?|e\.g)\b", re.IGNORECASE)


class Mention(NamedTuple):
    """One file, script or make target that a text names."""

    kind: Literal["file", "script", "make target"]
    name: str
    line: int
    """The line's number in the text, from 0."""


def mentions(text: str, heading: str = "") -> Iterator[Mention]:
    """Yield what a text names, less examples: code that is not a shell's, and all under a heading that says so."""
    if _EXAMPLES.search(heading):
        return
    language: str | None = None
    lines, paragraphs = text.split("\n"), list[list[int]]()
    for number, line in enumerate(lines):
        if fence := _FENCE.match(line):
            is_example = _EXAMPLES.search(" ".join(lines[max(0, number - 2) : number]))
            language = None if language is not None else "example" if is_example else fence[1].lower()
        elif language is None and line.strip():
            if not paragraphs or paragraphs[-1][-1] != number - 1 or _STARTS_A_BLOCK.match(line):
                paragraphs.append([])
            paragraphs[-1].append(number)
        elif language in _SHELLS and not _EXAMPLES.search(line):
            yield from (*_commands(line, number), *_paths(line, number, is_code=False))
    for numbers in paragraphs:
        said = sentences(" ".join(lines[each].strip() for each in numbers))
        for sentence in (part for each in said for part in _NEW_CLAIM.split(each)):
            for found in _in_sentence(sentence, numbers[0]):
                yield found._replace(line=next((each for each in numbers if found.name in lines[each]), found.line))


def named_by_note(note: Node) -> Iterator[Mention]:
    """Yield what a note's text names, and its cues' files and commands. A glob names the folder that it starts in."""
    cues = NoteData.of(note).cues
    yield from mentions(note.text)
    yield from (Mention("file", path, 0) for each in cues.files if (path := _FROM_A_WILDCARD.sub("", each)))
    yield from (found for each in cues.commands for found in _commands(each, 0))


def _in_sentence(sentence: str, number: int) -> Iterator[Mention]:
    sentence = _LINK_LABEL.sub(" ", sentence)
    words = _PATH.sub(_masked_path, _CODE_SPAN.sub(lambda span: "\0" * len(span[0]), sentence))
    if not _NOT_A_CLAIM.search(words):
        claim = sentence[: limit.start()] if (limit := _NO_CLAIM_AFTER.search(words)) else sentence
        yield from _paths(_CODE_SPAN.sub("\0", claim), number, is_code=False)
        for span in _CODE_SPAN.findall(claim):
            yield from (*_commands(span, number), *_paths(span, number, is_code=True))


def _masked_path(match: re.Match[str]) -> str:
    """Blank out a path, so that `old/removed.py` is not read as words."""
    return "\0" * len(match[0]) if _is_path(match[1], is_code=False) else match[0]


def _is_path(word: str, *, is_code: bool) -> bool:
    """Return whether a word looks like a path. Outside code, `and/or` is not one."""
    has_suffix = re.search(r"\.[A-Za-z]\w*\.?$", word) is not None and word.lower().rstrip(".") != "e.g"
    return has_suffix or word.startswith("./") or ("/" in word and (is_code or word.endswith("/")))


def _paths(text: str, number: int, *, is_code: bool) -> Iterator[Mention]:
    for match in _PATH.finditer(text):
        word = match[1].rstrip(".")
        word = word.partition("]")[0] if "[" not in word else word
        if _is_path(word, is_code=is_code) or (word == text and word.endswith("file")):
            yield Mention("file", word, number)


def _commands(code: str, number: int) -> Iterator[Mention]:
    if not any(each in code for each in ("make", *_PACKAGE_MANAGERS)):
        return
    parts = shell.parse(code.split("$ ", 1)[-1]).parts  # In a block of prose, backticks hold no substitution.
    for step in (each for each in parts if isinstance(each, shell.Step)):
        words = list(step.words[step.start + 1 :])
        while words and (words[0] in _TAKE_A_VALUE or words[0].startswith("-") or "=" in words[0]):
            del words[: 2 if words[0] in _TAKE_A_VALUE else 1]
        if step.program == "make":
            yield from (Mention("make target", each, number) for each in takewhile(_TARGET.fullmatch, words))
        elif step.program in _PACKAGE_MANAGERS and words and not _BUILT_IN.match(f"{step.program} {words[0]}"):
            named = words[1:2] if words[0] in ("run", "run-script") else words[:1]
            yield from (Mention("script", each, number) for each in named if _SCRIPT.fullmatch(each))
