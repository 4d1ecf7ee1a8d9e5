"""The drawing of items, trees and tables in a terminal. Remembered text is made printable before it is styled."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import click

if TYPE_CHECKING:
    from lorepath.core.model.items import Item
    from lorepath.core.model.reports import Progress

_WIDEST = 110


class Branch(NamedTuple):
    """One node of a tree that is drawn in a terminal."""

    text: str
    children: Sequence[Branch] = ()
    note: str = ""
    """A dim line under the text, such as its source."""
    colour: str | None = None


def width() -> int:
    return max(40, min(shutil.get_terminal_size((80, 24)).columns, _WIDEST))


def plain(text: object) -> str:
    from lorepath.core.text.excerpts import printable

    return printable(str(text))


def brief(text: str, limit: int = 240) -> str:
    from lorepath.core.text.excerpts import one_line

    return plain(one_line(text, limit))


def on_one_line(text: str) -> str:
    """Return the text printable and on one line, however long."""
    return plain(" ".join(text.split()))


def fitted(title: str, beside: int = 0) -> str:
    """Return a title cut to what a terminal has left after `beside` columns. A pipe gets all of it."""
    return brief(title, max(20, width() - beside)) if sys.stdout.isatty() else on_one_line(title)


def dim(text: str) -> str:
    return click.style(plain(text), dim=True)


def warn(text: str) -> None:
    click.echo(plain(text), err=True)


def wrapped(text: str, indent: str = "", first: str | None = None) -> list[str]:
    return textwrap.wrap(
        plain(text),
        max(width(), len(indent) + 30),
        initial_indent=indent if first is None else first,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def facts_of(item: Item) -> str:
    from lorepath.core.model.status_labels import marks_of
    from lorepath.recall import renderer

    facts = (renderer.role_of(item), item.tier, renderer.date_of(item), *marks_of(item))
    return plain(" · ".join(filter(None, facts)))


def place_of(item: Item) -> str:
    from lorepath.recall import renderer

    return brief(renderer.origin_of(item) or "", 1000)


def colour_of(item: Item) -> str | None:
    if item.stale:
        return "red"
    return "yellow" if item.abandoned or item.status == "superseded" else None


def item_lines(item: Item, query: str = "", *, whole: bool = False) -> Iterator[str]:
    from lorepath.core.text.analysis import query_terms
    from lorepath.core.text.excerpts import excerpt
    from lorepath.core.text.tokens import count_tokens
    from lorepath.recall.renderer import thread_of

    score = "" if item.score is None else f" · {item.score:.2f}"
    for number, line in enumerate(wrapped(f"{item.id}  {facts_of(item)}{score}", "  ", first="")):
        yield click.style(line, fg=colour_of(item), bold=number == 0)
    yield from (f"  {dim(each)}" for each in (place_of(item), thread_of(item)) if each)
    if item.title and item.title != item.text:
        yield from wrapped(item.title, "  ")
    if whole:
        yield from ("", plain("\n".join(filter(None, (item.details.get("lead"), item.text)))))
    else:
        yield from wrapped(brief(excerpt(item.text, query_terms(query), 60, count_tokens), 400), "  │ ")
    if item.explanation:
        yield "  " + dim(", ".join(f"{name} {value:g}" for name, value in item.explanation.items()))
    yield ""


def note_lines(item: Item) -> Iterator[str]:
    """Yield what follows a note's text: its quotation, and then its cues or why it no longer holds."""
    from lorepath.core.model.notes import NoteData
    from lorepath.memories.notes.note_lookup import as_note

    note, speaker = as_note(item), NoteData.of(item).quoted_from
    if note.quote and note.quote not in note.text:
        yield from wrapped(f'{speaker and f"{speaker}: "}"{brief(note.quote, 1000)}"', "  │ ")
    cues = {"files": note.cues.files, "commands": note.cues.commands, "errors": note.cues.errors}
    lines = [f"{name}: {', '.join(each)}" for name, each in (cues | {"words": note.cues.words}).items() if each]
    lines += ["always: at the start of every session"] * note.cues.always
    lines = lines or ["no cue: it will not come unasked"]
    lines += [f"no longer holds: {note.cause}"] if note.cause else []
    yield from (dim(each) for line in lines for each in wrapped(line, "    ", first="  "))


def items_lines(items: Iterable[Item], query: str = "") -> Iterator[str]:
    return (line for item in items for line in item_lines(item, query))


def tree_lines(root: Branch) -> Iterator[str]:
    pending = [(root, "", "")]
    while pending:
        branch, first, rest = pending.pop()
        for number, line in enumerate(wrapped(branch.text, rest, first) or [first]):
            yield click.style(line, fg=branch.colour, bold=branch is root and number == 0)
        if branch.note:
            yield rest + dim(branch.note)
        for position, child in enumerate(reversed(branch.children)):
            pending.append((child, rest + ("├─ " if position else "└─ "), rest + ("│  " if position else "   ")))


def table(rows: Sequence[Sequence[object]], heading: Sequence[str] = ()) -> Iterator[str]:
    cells = [[on_one_line(str(cell)) for cell in row] for row in ([heading, *rows] if heading and rows else rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(cell.ljust(size) for cell, size in zip(row, widths, strict=True)).rstrip()
        yield dim(line) if heading and number == 0 else line


def counted(number: int, one: str, several: str = "") -> str:
    return f"1 {one}" if number == 1 else f"{number:,} {several or one + 's'}"


def size(count: float) -> str:
    for unit in ("bytes", "KB", "MB"):
        if count < 1000:
            return f"{count:,.0f} {unit}"
        count /= 1000
    return f"{count:,.1f} GB"


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """Show a progress bar on stderr and yield its callback, or yield None if stderr is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import BarColumn, TextColumn
    from rich.progress import Progress as Bar

    columns = (TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[figure]}"))
    with Bar(*columns, console=Console(stderr=True), transient=True) as bar:
        shown = {"Looking": bar.add_task("Looking", total=None, figure="")}

        def advance(stage: str, done: int, total: int | None) -> None:
            # A task cannot lose its total, and only one without a total pulses, so each stage has its own.
            if stage not in shown:
                bar.remove_task(shown.popitem()[1])
                shown[stage] = bar.add_task(escape(plain(stage)), total=total or None, figure="")
            figure = f"{min(done / total, 1):.0%}" if total else f"{done:,}" if done else ""
            bar.update(shown[stage], completed=done, total=total or None, figure=figure)

        yield advance
