"""`sources`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from lorepath.cli import display
from lorepath.cli.command import Reply, with_memory

if TYPE_CHECKING:
    from lorepath.ingest.survey import AgentSource
    from lorepath.memory import Memory


@click.command()
@with_memory
def sources(memory: Memory) -> Reply:
    """Show which agents' sessions are here, and which are read.

    For each agent whose files are on this machine or in this repository, it counts the sessions of this project and
    of all, and says why any are not in the store. It reads them only to count them.
    """
    found = memory.sources()
    empty = "No agent's sessions were found. If they are elsewhere, give their path to `lorepath ingest`."
    return Reply({"sources": found}, lambda: _lines(found), empty)


def _lines(found: list[AgentSource]) -> Iterator[str]:
    rows = [
        (each.title, *(f"{count:,}" for count in (each.sessions, each.read, each.sessions_in_all, each.read_in_all)))
        for each in found
    ]
    yield from display.table(rows, ("agent", "this project", "read", "in all", "read"))
    for each in (each for each in found if each.unread):
        yield from ("", f"Not read, of {display.plain(each.title)}:")
        for unread in each.unread:
            yield from display.wrapped(unread.reason, " " * 9, f"{unread.count:7,}  ")
            yield from (f"{'':11}{display.on_one_line(example)}" for example in unread.examples)
