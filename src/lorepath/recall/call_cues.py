"""The cues that a tool hook is given: those of what the chooser could still tell an agent, each from its step on.

A note that is too weak for what is left of the allowance waits until enough steps have passed, and meanwhile sends
no call to the store. Ranks are taken at their highest and costs at their lowest, so that no note waits too long.
"""

import os
from collections import Counter
from functools import lru_cache

from lorepath.core.model.lessons import ACTIVE
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import Conditions, NoteData
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.notes.active import lessons_here
from lorepath.memories.notes.active_notes import judged, standing_notes
from lorepath.memories.notes.cues import CALL
from lorepath.memories.notes.live_calls import EDIT_CUES, Cue, lesson_cues, needless_after, note_cues
from lorepath.recall import renderer
from lorepath.recall.chooser import Listener, rank_of
from lorepath.search import tuning
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

_SURE = (Conditions(), Conditions(on_edit=True))


def cues_for(caller: Caller, graph: Graph, listener: Listener) -> dict[str, list[list[int]]]:
    """Return the lists of cues. Each cue starts with the agent's first step at which it is of use."""
    told = listener.told
    if told.lacks_brief:
        return {CALL: [[0]]}
    found: list[tuple[Cue, int | None]] = [(cue, 0) for cue in EDIT_CUES]
    for lesson in (each for each in lessons_here(caller, graph) if each.id not in told.items):
        found += [(cue, listener.first_step(tuning.LESSON_AT_A_CALL, 0)) for cue in lesson_cues(lesson)]
    untold = [(each, data) for each, data in standing_notes(graph) if each.id not in told.items]
    found += [(cue, 0) for _, data in untold for cue in needless_after(data.conditions)]
    ranked = _ranked_cues(graph)
    lapsed = _lapsed(graph, str(caller.here.root), [each for each in untold if ranked[each[0].id]])
    for note in (each for each, _ in untold if each.id not in lapsed):
        cost = _least_cost(note.node.text, note.node.quote or "")
        found += [(cue, listener.first_step(rank, cost)) for cue, rank in ranked[note.id]]
    lists: dict[str, list[list[int]]] = {}
    for cue, step in found:
        if step is not None:
            lists.setdefault(cue.when, []).append([step, *cue.hashes])
    return lists


def _lapsed(graph: Graph, root: str, notes: list[tuple[Stored, NoteData]]) -> set[str]:
    """Return the ids of the notes that do not hold in this checkout. Only the doubtful ones are worth judging."""
    doubtful = [
        note for note, data in notes if data.runs or not all(os.path.lexists(f"{root}/{each}") for each in data.names)
    ]
    return {each.id for each in judged(graph, doubtful) if each.node.status != ACTIVE}


def _ranked_cues(graph: Graph) -> dict[str, list[tuple[Cue, float]]]:
    """Return each standing note's cues, with the highest rank that each can give it."""
    if _ranked_cues not in graph.cache:
        notes = [(each, data, note_cues(data.cues, data.conditions.on_edit)) for each, data in standing_notes(graph)]
        # A note whose conditions may not hold cannot be relied on to crowd a cue.
        sharing = Counter(cue for _, data, own in notes if data.conditions in _SURE for cue in own)
        ranked = {}
        for note, data, own in notes:
            most = len({cue.match.cue for cue in own})
            ranked[note.id] = [(cue, rank_of(note, data, cue.match, sharing[cue] or 1, most)) for cue in own]
        graph.cache[_ranked_cues] = ranked
    found: dict[str, list[tuple[Cue, float]]] = graph.cache[_ranked_cues]
    return found


@lru_cache(maxsize=4096)
def _least_cost(text: str, quote: str) -> int:
    """Return the tokens of a note without its heading. One that is too long to be told whole may be cut to any size."""
    own = count_tokens(text if quote in text else f"{text} {' '.join(quote.split())[:300]}")
    return count_tokens(renderer.notes([])) + (own if own < tuning.NOTE_TOKENS * 3 // 4 else 0)
