"""The commands `lessons`, `lessons dismiss`, `lessons restore` and `how`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from lorepath.interfaces.cli import command, display
from lorepath.interfaces.cli.command import ListsByDefault, Reply, TextCommand, with_memory

if TYPE_CHECKING:
    from lorepath.api.memory import Memory
    from lorepath.core.model.items import Item


@click.group(cls=ListsByDefault)
def lessons() -> None:
    """List what has failed here and what then worked.

    `lessons` is short for `lessons list`, so `lessons "PASTED ERROR"` finds what worked and `lessons --as-rules`
    prints lines for AGENTS.md.
    """


@lessons.command("list", cls=TextCommand)
@click.argument("query", default="")
@click.option("--as-rules", is_flag=True, help="Print lines for AGENTS.md. Nothing is written.")
@click.option("--all", "everything", is_flag=True, help="Also those that are tentative, lapsed or dismissed.")
@with_memory
def list_lessons(memory: Memory, query: str, as_rules: bool, everything: bool) -> Reply:
    """List the lessons by cost, or those for an error."""
    items = memory.lessons.list(query, everything=everything)
    empty = "There are no lessons yet. They come from your agents' sessions: run `lorepath ingest --history`."
    if query:
        empty = "No lesson is about that. `lorepath search` finds the failures themselves."
    if as_rules:
        rules = memory.lessons.as_rules(query)
        empty = "The rule files state every lesson already." if items and not query else empty
        return Reply({"items": items, "rules": rules}, lambda: map(display.plain, rules), empty)
    return Reply({"items": items}, lambda: (line for each in items for line in _lesson_lines(each)), empty)


def _lesson_lines(item: Item) -> Iterator[str]:
    from lorepath.recall import renderer

    cost, status = item.details.get("cost", 1), "" if item.status == "active" else item.status
    facts = (
        f"last {renderer.date_of(item)}",
        f"cost {cost} call{'s' * (cost > 1)}",
        status,
        item.details.get("lapsed"),
    )
    yield click.style(display.plain(f"{item.id}  {' · '.join(filter(None, facts))}"), bold=True)
    failure, mark, repair = item.text.partition("What worked: ")
    yield from (*display.wrapped(failure, "  "), *(display.wrapped(mark + repair, "  ") if mark else ()), "")


@lessons.command()
@click.argument("id")
@with_memory
def dismiss(memory: Memory, id: str) -> Reply:
    """Stop offering a lesson."""
    done = memory.lessons.dismiss(id)
    return Reply({"id": done}, lambda: [f"Dismissed. `lorepath lessons restore {done}` undoes that."])


@lessons.command()
@click.argument("id")
@with_memory
def restore(memory: Memory, id: str) -> Reply:
    """Offer a dismissed lesson again."""
    done = memory.lessons.restore(id)
    return Reply({"id": done}, lambda: [f"Restored {done}."])


@click.command(cls=TextCommand)
@click.argument("query", default="")
@click.option("-k", type=command.COUNT, default=12, help="How many, at most.")
@with_memory
def how(memory: Memory, query: str, k: int) -> Reply:
    """List the commands that have worked here: to test, lint, release."""
    from lorepath.recall.renderer import date_of

    items = memory.how(query, k)
    rows: list[tuple[object, ...]] = [
        (each.details["command"], each.details["cwd"], each.details["count"], date_of(each)) for each in items
    ]
    columns: tuple[str, ...] = ("command", "folder", "uses", "last")
    if any(each.speaker for each in items):
        columns += ("whose",)
        rows = [(*row, each.speaker or "yours") for row, each in zip(rows, items, strict=True)]
    empty = "No such command has worked here yet. `lorepath ingest --history` reads your agents' sessions."
    return Reply({"items": items}, lambda: display.table(rows, columns), empty)
