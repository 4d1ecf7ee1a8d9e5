"""What a model is given for one session: its short form, and the standing notes on the same files and commands."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from lorepath.core.model.clock import day_of
from lorepath.core.model.kinds import OBJECTS, Kind, kinds_with
from lorepath.core.model.lessons import ACTIVE
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import NoteData
from lorepath.core.text.analysis import content_terms
from lorepath.core.text.frame import defuse
from lorepath.core.text.tokens import count_tokens
from lorepath.core.text.typed_text import typed_text
from lorepath.llm.distillation import short_form
from lorepath.llm.distillation.instructions import INSTRUCTIONS
from lorepath.llm.distillation.short_form import Line
from lorepath.memories.notes.active_notes import judged, standing_notes
from lorepath.memories.notes.calls import calls_of
from lorepath.memories.notes.cue_matches import Situation, matches
from lorepath.memories.persona.authorship import is_owners_turn
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

_SESSION_TOKENS, _STANDING_TOKENS = 16_000, 2500
# A note that no cue brought up is still on the session's subject if the session has this share of its words.
_SHARED_WORDS = 0.7


class Request(NamedTuple):
    """What a model is sent, and what its reply is checked against."""

    instructions: str
    text: str
    events: Sequence[Stored]
    own_words: Sequence[Stored]
    """What the owner typed, without pastes. Only that can show a preference."""
    lines: Sequence[Line] = ()
    standing: Mapping[str, Stored] = {}


def request_for(caller: Caller, graph: Graph, events: Sequence[Stored], share: float = 1) -> Request:
    """Return the request for these events of one session, in this share of the usual room.

    The graph must be one that was opened for sending.
    """
    lines = short_form.lines_of([each.node for each in events], caller.here.root, int(_SESSION_TOKENS * share))
    session = short_form.rendered(lines)
    standing, listed, room = {}, [], _STANDING_TOKENS * share
    for note, shown in _related_notes(caller, graph, events, lines):
        if (room := room - count_tokens(shown)) < 0:
            break
        standing[note.id] = note
        listed.append(shown)
    notes = defuse("\n".join(listed)) or "There are none."
    time = events[-1].node.occurred_at
    heading = f"The session{f', which ended on {day_of(time)}' if time else ''}"
    text = f"=== Standing notes ===\n{notes}\n\n=== {heading} ===\n{session}\n=== End of the session ==="
    said = [each for each in events if each.node.kind in (Kind.TURN, *kinds_with(OBJECTS))]
    typed = [_as_typed(each) for each in said if is_owners_turn(each, caller.owner)]
    return Request(INSTRUCTIONS, text, events, [each for each in typed if each.node.text], lines, standing)


def _as_typed(turn: Stored) -> Stored:
    return replace(turn, node=replace(turn.node, text=typed_text(turn.node.text)))


def _related_notes(
    caller: Caller, graph: Graph, events: Sequence[Stored], lines: Sequence[Line]
) -> list[tuple[Stored, str]]:
    """Return the project's written notes that bear on the session, the nearest first, each with its line."""
    written = [each for each, data in standing_notes(graph) if not data.made_by and each.scope != caller.user]
    written = [each for each in written if each.node.origin != "document"]  # Only its file changes a shared note.
    if not written:
        return []
    calls = {(each.text, each.error): each for own in calls_of([("", [one.node for one in events])]) for each in own}
    situations = [Situation(starts=True), *(Situation(call=each, error=each.error) for each in calls.values())]
    situations += [Situation(prompt=each.event.text) for each in lines if each.label == short_form.USER]
    words = {term for each in lines for term in content_terms(each.event.text)}
    rated = []
    for note, now in zip(written, judged(graph, written), strict=True):
        data, own = NoteData.of(now), set(content_terms(note.node.text))
        is_cued = any(next(matches(data, each), None) for each in situations)
        shared = len(own & words) / max(len(own), 1)
        if now.node.status == ACTIVE and (is_cued or shared >= _SHARED_WORDS):
            whose = ", the user's own, which cannot be replaced" if note.node.origin == "human" else ""
            cues = json.dumps(msgspec.to_builtins(data.cues), ensure_ascii=False)
            text = " ".join(now.node.text.split())
            rated.append(
                (shared + is_cued / 4, note, f"[{note.id}] ({day_of(note.node.occurred_at)}{whose}) {text} {cues}")
            )
    return [(note, line) for _, note, line in sorted(rated, key=lambda each: (-each[0], each[1].recency))]
