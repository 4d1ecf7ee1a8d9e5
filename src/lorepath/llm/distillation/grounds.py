"""The checks of a model's note against the session that it read and the checkout. Nothing is taken on its word.

What a program printed can bear out an error or a path. It never bears out a quotation, a command or an address.
"""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from lorepath.core.errors import InputError
from lorepath.core.model.data import CallData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.model.notes import Cues, NoteData
from lorepath.core.shell import is_inside
from lorepath.core.text.analysis import content_terms, plain_words
from lorepath.core.text.cleanup import cleaned
from lorepath.llm.distillation.request import Request
from lorepath.memories.conversation import quotations
from lorepath.memories.notes.cue_matches import Situation, takes_in, with_earlier_steps
from lorepath.memories.notes.written_cues import cues_as_texts
from lorepath.readers import checkout_files, git

_CODE = re.compile(r"`([^`]+)`")
_ADDRESS = re.compile(r"\b[a-z][a-z+]*://[^\s`'\"<>)]*[\w/]")
_SWITCH = re.compile(r"(?<![\w-])--[a-z][\w-]+")
_PLACEHOLDER = re.compile(r"\w{0,20}<[\w .-]+>\w*|\b(?:N+|X\.Y\.Z)\b")
_FILE_NAME = re.compile(r"\w\w\.[a-z]{1,6}$")
# A note is a program's, and not the session's, if more than this share of its words were only ever printed.
_MOST_PRINTED = 1 / 3
# A model's own wording may have this many words of a standing note that it took nothing from.
_SHARED_BY_CHANCE = 1


class Grounds:
    """What one session and its checkout hold."""

    def __init__(self, request: Request, root: Path) -> None:
        self._request, self._root = request, root
        self._quotable = [each.event for each in request.lines if each.is_quotable]
        self._said = [each.text for each in self._quotable]
        self._printed = [each.event.text for each in request.lines if not each.is_quotable]
        self._touched = {path for each in request.events for path in CallData.of(each).paths}
        self._whole = "\n".join((*self._said, *self._printed, *self._touched))

    def quotation(self, quote: str) -> quotations.Quotation:
        """Return where the person or the agent said these words, the person first."""
        events = sorted(self._quotable, key=lambda each: each.origin != "human")
        if found := any(map(str.isalnum, quote)) and quotations.first_holding(events, cleaned(quote).strip()):
            return found
        raise InputError("its quotation is not in the person's or the agent's words, or in a call")

    def objection(self, text: str, borrowed: Sequence[str] = ()) -> str | None:
        """Return what the text has that neither the session, the checkout nor a `borrowed` text bears out."""
        said = [*self._said, *borrowed]
        own, printed = set(content_terms(text)), set(content_terms("\n".join(self._printed)))
        if len((own & printed).difference(content_terms("\n".join(said)))) > _MOST_PRINTED * len(own):
            return "its words come from a tool's output"
        commands = [each for each in _CODE.findall(text) if " " in each.strip()]
        for each in (*commands, *_SWITCH.findall(text), *_ADDRESS.findall(text)):
            if not (_is_a_form(each, said) or self._has_command(each, [*self._passages, *map(plain_words, borrowed)])):
                return f"`{each}` was not said or run in the session, and is not in the checkout"
        code = " ".join(_CODE.findall(text))
        for each in sorted(Situation(prompt=_ADDRESS.sub("", _PLACEHOLDER.sub(" ", text))).named_files):
            path = each.strip("./()[]")
            folder, slash, _ = path.partition("/")
            # Prose has slashes and dots too, as in "read/write" and "e.g.".
            is_path = _FILE_NAME.search(path) or (slash and (path in code or os.path.isdir(self._root / folder)))
            if is_path and not (any(path in one for one in borrowed) or self._has_path(path)):
                return f"{path} is neither in the session nor in the checkout"
        return None

    def borne_out(self, cues: Cues) -> Cues:
        """Return the cues without those that are guesses."""
        files = [each.removeprefix(f"{self._root}/").removeprefix("./") for each in cues.files]
        heard = f" {' '.join(plain_words(self._whole))} "
        return Cues(
            tuple(each for each in files if is_inside(each) and any(takes_in(each, path) for path in self._files)),
            tuple(
                each
                for each in cues.commands
                if with_earlier_steps(each)[1:] or self._has_command(each, self._passages)
            ),
            tuple(
                each
                for each in cues.errors
                if (words := plain_words(each)) and (f" {' '.join(words)} " in heard or git.has_text(self._root, each))
            ),
            tuple(each for each in cues.words if plain_words(each)),
            cues.always,
        )

    def sources(self, text: str, quoted: Node, replaced: Sequence[Stored]) -> list[Node]:
        """Return the further events and the standing notes from which the text has its words.

        A note is forgotten with each of them, so none of its words outlives the last place where it was said.
        """
        left, found = set(content_terms(text)).difference(content_terms(quoted.text)), []
        holders = [(each.event, left.intersection(content_terms(each.event.text))) for each in self._request.lines]
        while holders := [(event, words & left) for event, words in holders if words & left]:
            event, words = max(holders, key=lambda each: len(each[1]))
            found.append(event)
            left -= words
        left.difference_update(content_terms(self._request.instructions))
        for note in self._request.standing.values():
            if len(left.intersection(content_terms(_wording(note)))) > (0 if note in replaced else _SHARED_BY_CHANCE):
                found.append(note.node)
        return found

    def _has_command(self, command: str, passages: Sequence[Sequence[str]]) -> bool:
        """Return whether one passage has the command's words in their order, or a file has the command."""
        wanted = plain_words(_PLACEHOLDER.sub(" ", command))
        is_said = any(all(word in rest for word in wanted) for rest in map(iter, passages))
        return bool(wanted) and (is_said or git.has_text(self._root, command))

    def _has_path(self, path: str) -> bool:
        if path in self._whole or any(f"/{path}/" in f"/{each}/" for each in self._files):
            return True
        return (is_inside(path) and checkout_files.exists(self._root, path)) or git.has_text(self._root, path)

    @cached_property
    def _passages(self) -> list[list[str]]:
        """The words of each call, and of each line that was said."""
        parts = ([each.text] if each.kind == Kind.TOOL_CALL else each.text.splitlines() for each in self._quotable)
        return [plain_words(part) for own in parts for part in own]

    @cached_property
    def _files(self) -> set[str]:
        named = {path for each in self._said for path in Situation(prompt=each).named_files}
        return {*self._touched, *named, *(() if git.refusal(self._root) else git.files(self._root))}


def _is_a_form(code: str, said: Sequence[str]) -> bool:
    """Return whether a span of code names no command: it has only placeholders, or only signs that were said."""
    rest, placeholders = _PLACEHOLDER.subn(" ", code)
    return not plain_words(rest) and (placeholders > 0 or any(code in each for each in said))


def _wording(note: Stored) -> str:
    return "\n".join((note.node.text, *cues_as_texts(NoteData.of(note).cues)))
