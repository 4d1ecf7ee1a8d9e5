"""Notes that a person, a working agent or a model writes."""

import os
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from lorepath.core.errors import InputError
from lorepath.core.model.ids import fresh_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node, Stored, drawn_from
from lorepath.core.model.notes import Cues, NoteData
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace


def add(workspace: Workspace, text: str, cues: Cues, quote: str | None, thread: str | None) -> str:
    """Store a note and return its id. With a thread's id, it is dated by the event that holds the quotation."""
    with workspace.write() as writer, workspace.read() as graph:
        own = fresh_id()
        names = tuple(each for each in cues.files if os.path.isfile(workspace.here.root / each))
        data = NoteData(cues=cues, names=names, marks=(own,))
        note = Node(id=own, kind=Kind.NOTE, origin=workspace.origin, text=text, quote=quote, occurred_at=writer.now)
        if thread:
            event = _holding(graph, thread, quote or "").node
            note = drawn_from(event, replace(note, origin="agent"))
            data = replace(data, quoted_from={"human": "user"}.get(event.origin, event.origin))
        writer.put(workspace.project, [replace(note, data=stored_form(data))])
    return own


def stored_form(data: NoteData) -> dict[str, object]:
    """Return a note's data without the keys that have their default."""
    usual = msgspec.json.decode(msgspec.json.encode(NoteData()))
    return {key: value for key, value in msgspec.json.decode(msgspec.json.encode(data)).items() if value != usual[key]}


def _holding(graph: Graph, thread: str, quote: str) -> Stored:
    wanted = " ".join(quote.split())
    events: Sequence[Stored] = threads.events(graph, thread) if wanted else ()
    if found := next((each for each in events if wanted in " ".join(each.node.text.split())), None):
        return found
    raise InputError("No turn or call of that thread holds the quotation. Give its words exactly as they stand there.")
