"""The commands `notes`, `notes add`, `notes share`, `notes dismiss` and `notes restore`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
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
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--quotes", is_flag=True, help="Also write the quotations that they rest on.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask. Without ids, share all that would be offered.")
@click.option("--dry-run", is_flag=True, help="Only show the lines.")
@with_memory
def share(memory: Memory, ids: tuple[str, ...], quotes: bool, yes: bool, dry_run: bool) -> Reply:
    """Write notes and lessons into the repository, for your team.

    It shows the lines first. Without ids, it offers the project's written notes and its lessons to pick from.
    """
    report = memory.notes.share(ids, quotes=quotes, dry_run=True)
    offered = list(report.added)
    if offered:
        display.warn(f"For {report.path}:\n")
    for number, line in enumerate(report.added.values(), 1):
        first = "- " if ids else f"{number:>2}. "
        display.warn("\n".join((*display.wrapped(line.removeprefix("- "), " " * len(first), first), "")))
    for notice in report.notices:
        display.warn("\n".join(display.wrapped(notice)))
    if not offered:
        none = "There is nothing to share. Write a note with `lorepath notes add`, or give an id from `lorepath notes`."
        return Reply(report, list, f"{report.path} has all that already." if report.unchanged else none)
    if dry_run:
        return Reply(report, lambda: ["Nothing was written."])
    if command.is_interactive() and not yes:
        if ids:
            click.confirm("Write that?", default=True, abort=True, err=True)
        else:
            question = "Which ones? Give their numbers, or `all`"
            offered = click.prompt(question, value_proc=partial(_picked, offered), err=True)
    elif not (ids or yes):
        return Reply(report, list, failure="Nothing was written. Give the ids to share, or --yes for all of these.")
    report = memory.notes.share(offered, quotes=quotes)
    return Reply(report, lambda: [f"Added {len(report.added)} to {report.path}. Commit it, and your team has it."])


def _picked(offered: list[str], answer: str) -> list[str]:
    numbered = {str(number): each for number, each in enumerate(offered, 1)}
    words = list(numbered) if answer.strip().lower() == "all" else answer.replace(",", " ").split()
    if not words or not numbered.keys() >= set(words):
        raise click.UsageError(f"Give numbers from 1 to {len(offered)}, or press Ctrl-C to write nothing.")
    return [numbered[each] for each in words]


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
