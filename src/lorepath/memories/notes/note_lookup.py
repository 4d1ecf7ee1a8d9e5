"""The notes that a query brings up: by its words, or as a file, a command or a pasted error."""

from collections.abc import Iterable

from msgspec.structs import replace

from lorepath.core.model.data import Marks
from lorepath.core.model.items import Item, extend
from lorepath.core.model.lessons import ACTIVE, DISMISSED
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import Conditions, Cues, NoteData
from lorepath.core.text.analysis import content_terms, plain_words
from lorepath.memories.notes.cue_matches import Situation, matches, takes_in
from lorepath.search import tuning
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects.folders import project_path

# A note that no cue brings up is listed if it has more than this share of the query's words, as a lesson is.
_COVERED = 0.6


class NoteCues(Cues, frozen=True, omit_defaults=False):
    """What brings a note up: `files`, `commands`, `errors`, `words` or `always`. Any one cue is enough."""


class Note(Item, frozen=True, kw_only=True):
    """A note, with what brings it up."""

    cues: NoteCues
    cause: str | None = None
    """Why it no longer holds, if it does not."""


def as_note(item: Item) -> Note:
    """Return a note's item with its cues and, if it has ended, the cause."""
    cues = NoteData.of(item).cues
    listed = NoteCues(cues.files, cues.commands, cues.errors, cues.words, cues.always)
    return extend(item, Note, cues=listed, cause=_cause(item))


def holds(note: Item) -> bool:
    """Return whether a note is neither lapsed, dismissed nor replaced, and rests on no abandoned branch."""
    return note.status == ACTIVE and not note.abandoned


def _cause(note: Item) -> str | None:
    if newer := Marks.of(note).superseded_by:
        return f"it was replaced by {', '.join(newer)}"
    if note.status == DISMISSED:
        return "it was dismissed"
    return NoteData.of(note).lapsed or ("it rests on an abandoned branch" if note.abandoned else None)


def by_cue(caller: Caller, notes: Iterable[tuple[Stored, NoteData]], query: str) -> list[Stored]:
    """Return the notes that have a cue in the query, the narrowest cue and the best-confirmed note first."""
    situation, words = Situation(prompt=query), plain_words(query)
    named = situation.named_files | ({query.strip()} if len(query.split()) == 1 else set())
    rated, paths = [], named | {path for each in named if (path := _from_root(caller, each))}
    for note, data in notes:
        strengths = [each.strength for each in matches(replace(data, conditions=Conditions()), situation)]
        strengths += [tuning.CUE_GLOB for glob in data.cues.files for path in paths if takes_in(glob, path)]
        strengths += [tuning.CUE_COMMAND for each in data.cues.commands if _has_command(situation, words, each)]
        if strengths:
            rated.append((max(strengths) * note.node.confidence, note))
    return [note for _, note in sorted(rated, key=lambda each: (-each[0], each[1].recency))]


def by_words(notes: Iterable[Stored], query: str) -> list[Stored]:
    """Return the notes that have most of the query's words in their text, quotation or cues, the fullest first."""
    asked = set(content_terms(query))

    def covered(note: Stored) -> int:
        cues = NoteData.of(note).cues
        texts = (note.node.text, note.node.quote or "", *cues.files, *cues.commands, *cues.errors, *cues.words)
        return len(asked.intersection(content_terms(" ".join(texts))))

    rated = sorted(((covered(each), each) for each in notes), key=lambda each: (-each[0], each[1].recency))
    return [note for count, note in rated if count > _COVERED * len(asked)]


def _from_root(caller: Caller, path: str) -> str | None:
    return project_path(path, caller.here.root, caller.cwd) if path.isprintable() and path[:1] != "~" else None


def _has_command(situation: Situation, words: list[str], command: str) -> bool:
    """Return whether the query quotes the command or is one with its words. `make it blue` does not name `make`."""
    wanted, rest = plain_words(command), iter(words)
    if len(wanted) < 2:
        return bool(wanted) and (words == wanted or f"`{command}" in situation.prompt or _is_run(situation, command))
    is_a_command = words[:1] == wanted[:1] and all(each in rest for each in wanted)
    return is_a_command or f" {' '.join(wanted)} " in situation.error_text


def _is_run(situation: Situation, program: str) -> bool:
    first, *others = situation.prompt.split() or [""]
    return first == program and (len(others) == 1 or any(each[0] == "-" or "/" in each for each in others))
