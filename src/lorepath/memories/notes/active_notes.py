"""The notes that hold now: not dismissed or replaced, and about files that the checkout still has."""

from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import ACTIVE, TENTATIVE
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import NoteData
from lorepath.memories.staleness.note_status import dismissed_marks, judged, marks_of, with_present_cues
from lorepath.store.graph import Graph
from lorepath.store.items import successors

__all__ = ["is_for_everyone", "judged", "standing_notes"]


def standing_notes(graph: Graph) -> list[tuple[Stored, NoteData]]:
    """Return the notes that nothing in the store has ended, with cues for their files' later names too.

    Notes from other people's sessions are left out, unless they were shared in the repository. Whether the checkout
    bears one out is for `judged` to say.
    """
    if standing_notes not in graph.cache:
        notes = [each for each in graph.of_kind(Kind.NOTE) if each.node.status == ACTIVE and is_for_everyone(each)]
        notes = _without_twins(graph, notes)
        ended = set(successors(graph, [each.id for each in notes])) | graph.abandoned(notes) if notes else set()
        dismissed = dismissed_marks(graph) if notes else set()
        kept = [each for each in notes if each.id not in ended and dismissed.isdisjoint(marks_of(each))]
        graph.cache[standing_notes] = with_present_cues(graph, kept)
    standing: list[tuple[Stored, NoteData]] = graph.cache[standing_notes]
    return standing


def is_for_everyone(note: Stored) -> bool:
    """Return whether a note may come unasked. One from another person's session may not, until someone shares it."""
    return not note.node.speaker or note.node.origin == "document"


def _without_twins(graph: Graph, notes: list[Stored]) -> list[Stored]:
    """Leave out each shared note that was made from a lesson or a derived note which this store has for itself."""
    originals = {each.id: original for each in notes if (original := each.data.get("original")) and not each.node.links}
    found = graph.get(originals.values()).values() if originals else ()
    own = {each.id for each in found if each.node.status != TENTATIVE and not each.node.speaker}
    return [each for each in notes if originals.get(each.id) not in own]
