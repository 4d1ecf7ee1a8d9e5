"""The commands `notes`, `notes add`, `notes dismiss` and `notes restore`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from lorepath.interfaces.cli import command, display
from lorepath.interfaces.cli.command import ListsByDefault, Reply, TextCommand, created, with_memory

if TYPE_CHECKING:
    from lorepath.api.memory import Memory
    from lorepath.memories.notes.note_lookup import Note


@click.group(cls=ListsByDefault)
def notes() -> None:
    """List the notes that agents are told while they work.

    `notes` is short for `notes list`, so `notes src/cart.py` gives a file's notes, and `notes "PASTED ERROR"` an
    error's.
    """


@notes.command("list", cls=TextCommand)
@click.argument("query", default="")
@click.option("--all", "everything", is_flag=True, help="Also those that are lapsed, dismissed or replaced.")
@with_memory
def list_notes(memory: Memory, query: str, everything: bool) -> Reply:
    """List the notes, or those for some words, a file, a command or an error."""
    items = memory.notes.list(query, everything=everything)
    empty = "There are no notes yet. Write one with `lorepath notes add`, or run `lorepath ingest --history`."
    if not (items or everything) and memory.notes.list(query, everything=True):
        empty = "No such note holds now. --all lists those that are lapsed, dismissed or replaced."
    elif query:
        empty = "No note is about that. `lorepath search` looks through everything else too."
    return Reply({"items": items}, lambda: (line for each in items for line in _note_lines(each)), empty)


def _note_lines(note: Note) -> Iterator[str]:
    from lorepath.core.model.notes import NoteData
    from lorepath.recall import renderer

    data = NoteData.of(note)
    facts = (
        data.made_by or renderer.role_of(note),
        note.speaker and f"from {note.speaker}",
        renderer.date_of(note),
        data.sessions > 1 and f"borne out {data.sessions} times",
        note.status != "active" and note.status,
    )
    heading = display.wrapped(f"{note.id}  {' · '.join(each for each in facts if each)}", "  ", first="")
    yield from (click.style(line, bold=True, fg="yellow" if note.cause else None) for line in heading)
    yield from display.wrapped(note.text, "  ")
    yield from display.note_lines(note)
    yield ""


@notes.command(cls=TextCommand)
@click.argument("text")
@command.cues
@click.option("--quote", metavar="TEXT", help="The words that it rests on.")
@click.option("--thread", metavar="ID", help="The thread or session that holds --quote. The note is then a model's.")
@with_memory
def add(memory: Memory, text: str, quote: str | None, thread: str | None, **cues: Any) -> Reply:
    """Store a note, with the cues that bring it up. With `-` as the text, it is read from stdin."""
    added = memory.notes.add(sys.stdin.read() if text == "-" else text, quote, thread, **cues)
    if not any(cues.values()):
        display.warn("This note has no cue, so searches find it but it will not come unasked.")
        display.warn("To give it one, add it with --file, --command, --error, --word or --always.")
    return created(added)


@notes.command()
@click.argument("id")
@with_memory
def dismiss(memory: Memory, id: str) -> Reply:
    """Stop offering a note."""
    done = memory.notes.dismiss(id)
    return Reply({"id": done}, lambda: [f"Dismissed. `lorepath notes restore {done}` undoes that."])


@notes.command()
@click.argument("id")
@with_memory
def restore(memory: Memory, id: str) -> Reply:
    """Offer a dismissed note again."""
    done = memory.notes.restore(id)
    return Reply({"id": done}, lambda: [f"Restored {done}."])
