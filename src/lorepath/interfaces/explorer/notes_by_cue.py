"""The notes in force, under each of the files, commands, errors or words that bring them up."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from lorepath.interfaces.explorer.pages import SIZE, Page
from lorepath.memories.notes.note_lookup import Note

SORTS = ("files", "commands", "errors", "words")


class CuedNotes(Struct, frozen=True):
    """One cue, with all of its notes."""

    cue: str
    notes: Sequence[Note]


def by_cue(notes: Sequence[Note], sort: str, offset: int) -> Page[CuedNotes]:
    """Return a page of the cues of one of the `SORTS`, by the alphabet."""
    under: dict[str, list[Note]] = defaultdict(list)
    for note in notes:
        for cue in getattr(note.cues, sort):
            under[cue].append(note)
    cues = sorted(under, key=str.casefold)
    return Page([CuedNotes(each, under[each]) for each in cues[offset : offset + SIZE]], len(cues))
