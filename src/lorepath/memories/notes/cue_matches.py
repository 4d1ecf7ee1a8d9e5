"""Whether what an agent is doing brings a note up, and how narrow the cue is that did."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from lorepath.core.model.notes import NoteData
from lorepath.core.shell import is_inside
from lorepath.core.text import globs
from lorepath.core.text.analysis import plain_words, stem
from lorepath.memories.notes.calls import Call
from lorepath.search import tuning

# Context that is given before a call arrives only with its result, so what must precede a step is said a step early.
_LOOKS = {"git status", "git diff"}
_ONE_STEP_EARLIER = {
    "git commit": ("git add", *sorted(_LOOKS)),
    "git push": ("git commit",),
    "gh pr create": ("git commit", "git push"),
}
_WILDCARD = re.compile(r"[*?{]")
_PATH = re.compile(r"[\w./@\[\]()-]*\w\.\w+|[\w.@-]+/[\w./@-]+")
_IDENTIFIER = re.compile(r"[a-z][A-Z]|\w[_.]\w|[A-Za-z]\d")
_READ_CHARS = 20_000


@dataclass(frozen=True)
class Situation:
    """What an agent is doing at one moment."""

    starts: bool = False
    """Whether its context is new: a session or a subagent begins, or a compaction has emptied it."""
    prompt: str = ""
    call: Call | None = None
    error: str = ""
    """The output of the call, if it failed."""
    arguments: str = ""
    """All the text that the call was given, such as the lines that it replaces."""

    @cached_property
    def files(self) -> list[str]:
        """The project's files that the call reads or edits, with a tool or in a shell."""
        if self.call is None:
            return []
        shown = (path for step in self.call.steps if step.only_looks or self.call.edits for path in sorted(step.paths))
        saved = (step.path_of(each) for step in self.call.steps if self.call.edits for each in step.saves_to)
        paths = (each for each in (*shown, *saved) if _PATH.fullmatch(each)) if self.call.is_shell else ()
        return [each for each in (*self.call.paths, *paths) if is_inside(each)]

    @cached_property
    def commands(self) -> list[tuple[str, ...]]:
        """The words of each step of a shell command, less a commit's message, which may speak of any command."""
        steps = self.call.steps if self.call and self.call.is_shell else []
        return [
            _words(" ".join(word for word in step.words if " " not in word or not step.runs("git", "commit")))
            for step in steps
        ]

    @cached_property
    def named_files(self) -> set[str]:
        return {each.lstrip("@(").removeprefix("./") for each in _PATH.findall(self.prompt[:_READ_CHARS])}

    @cached_property
    def error_text(self) -> str:
        return _joined(plain_words(self.error or self.prompt[:_READ_CHARS]))

    @cached_property
    def prompt_text(self) -> str:
        return _joined(list(map(stem, plain_words(self.prompt[:_READ_CHARS]))))

    def runs(self, command: str) -> bool:
        """Return whether one step of the call has the command's words, in their order."""
        wanted = _words(command)
        return bool(wanted) and any(_in_order(wanted, words) for words in self.commands)


class Match(NamedTuple):
    """A cue that came up. Its strength is between 0 and 1, and higher for a narrower cue."""

    strength: float
    cue: str
    reason: str
    is_loose: bool = False
    """Whether the cue comes up in many kinds of work, as a file or a word does, so that the topic counts too."""
    is_early: bool = False
    """Whether the call only looks at the work, which is a step towards the cue's command once there is some."""


def matches(note: NoteData, situation: Situation) -> Iterator[Match]:
    """Yield each of the note's cues that the situation brings up."""
    cues = note.cues
    if cues.always and situation.starts:
        yield Match(tuning.CUE_ALWAYS, "", "holds in every session")
    for error in cues.errors if situation.error or situation.prompt else ():
        if (words := _words(error)) and _joined(words) in situation.error_text:
            yield Match(error_strength(error), error, "is about this error")
    for phrase in cues.words if situation.prompt else ():
        if (words := _words(phrase)) and _joined(list(map(stem, words))) in situation.prompt_text:
            length = len(words) + 2 * bool(_IDENTIFIER.search(phrase))
            yield Match(_by_length(tuning.CUE_WORD, length), phrase, "is about a word of this prompt", is_loose=True)
    for command in cues.commands if situation.commands else ():
        if run := set(filter(situation.runs, with_earlier_steps(command))):
            yield Match(command_strength(command), command, "is about this command", is_early=run <= _LOOKS - {command})
    edits = situation.call is not None and situation.call.edits
    for glob in cues.files if edits or not note.conditions.on_edit else ():
        if any(takes_in(glob, path) for path in situation.files) or _is_named(glob, situation):
            yield Match(file_strength(glob, edits), glob, "is about this file", is_loose=True)


def error_strength(error: str) -> float:
    return _by_length(tuning.CUE_ERROR, len(_words(error)))


def command_strength(command: str) -> float:
    return _by_length(tuning.CUE_COMMAND, len(_words(command)))


def file_strength(glob: str, edits: bool) -> float:
    return (tuning.CUE_GLOB if _WILDCARD.search(glob) else tuning.CUE_FILE) + tuning.CUE_EDITED * edits


def with_earlier_steps(command: str) -> tuple[str, ...]:
    """Return a command, and those that come just before it and so bring its notes up in time."""
    line = " ".join(_words(command))
    return command, *(each for later, earlier in _ONE_STEP_EARLIER.items() if line == later for each in earlier)


def takes_in(glob: str, path: str) -> bool:
    """Return whether a file cue takes in a path. A name with brackets and no wildcard means itself."""
    if not _WILDCARD.search(glob):
        return f"/{path}".endswith(f"/{glob}") if "/" not in glob else f"{path}/".startswith(f"{glob.rstrip('/')}/")
    return all(word in path for word in literal_parts(glob)) and globs.governs("", (glob,), path)


@lru_cache(maxsize=1024)
def literal_parts(glob: str) -> list[str]:
    """Return the whole words that every path which a glob takes in must have."""
    plain = re.sub(r"\{.*\}|\[.*?\]|\?", "*", glob) if _WILDCARD.search(glob) else glob
    return [each for each in re.findall(r"[\w*]+", plain) if "*" not in each]


def _is_named(glob: str, situation: Situation) -> bool:
    return any(f"/{glob}".endswith(f"/{name}") or name.endswith(f"/{glob}") for name in situation.named_files)


def _by_length(strength: float, words: int) -> float:
    return strength + tuning.CUE_FURTHER_WORD * min(words - 1, tuning.CUE_MOST_FURTHER_WORDS)


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    return tuple(plain_words(text))


def _joined(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "


def _in_order(wanted: Sequence[str], words: Sequence[str]) -> bool:
    rest = iter(words)
    return all(each in rest for each in wanted)
