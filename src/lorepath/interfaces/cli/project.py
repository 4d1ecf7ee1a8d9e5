"""The commands `project list`, `project merge`, `project exclude`, `project keep-local` and `sources`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from lorepath.interfaces.cli import display
from lorepath.interfaces.cli.command import Reply, with_memory

if TYPE_CHECKING:
    from lorepath.api.memory import Memory
    from lorepath.ingest.agent_sources import AgentSource


@click.group()
def project() -> None:
    """List, merge and exclude projects."""


@project.command("list")
@with_memory
def list_projects(memory: Memory) -> Reply:
    """List the store's projects. A star marks the current one."""
    projects = memory.projects.list()
    rows = [
        (
            "*" if each.current else "",
            each.name + (" (excluded)" if each.excluded else " (kept local)" if each.kept_local else ""),
            f"{each.items:,}",
            next(iter(each.folders), ""),
        )
        for each in projects
    ]
    empty = "There are no projects yet. Run `lorepath ingest` in one."
    return Reply({"projects": projects}, lambda: display.table(rows, ("", "project", "items", "folder")), empty)


@project.command()
@click.argument("source")
@click.argument("into", required=False)
@with_memory
def merge(memory: Memory, source: str, into: str | None) -> Reply:
    """Make SOURCE part of INTO, by default the current project."""
    memory.projects.merge(source, into)
    into = into or memory.status().project
    return Reply({"merged": source, "into": into}, lambda: [display.plain(f"Merged {source} into {into}.")])


@project.command()
@click.argument("name", required=False)
@click.option("--undo", is_flag=True, help="Capture it again.")
@with_memory
def exclude(memory: Memory, name: str | None, undo: bool) -> Reply:
    """Stop capturing a project. What is stored stays until you forget it."""
    memory.projects.exclude(name, excluded=not undo)
    name = name or memory.status().project
    said = f"{name} is captured again." if undo else f"{name} is no longer captured."
    return Reply({"project": name, "excluded": not undo}, lambda: [display.plain(said)])


@project.command("keep-local")
@click.argument("name", required=False)
@click.option("--undo", is_flag=True, help="Send it again, with all that was kept back.")
@with_memory
def keep_local(memory: Memory, name: str | None, undo: bool) -> Reply:
    """Keep a project out of what `sync` sends from this machine."""
    memory.projects.keep_local(name, kept=not undo)
    name = name or memory.status().project
    said = f"{name} is synced again." if undo else f"Nothing more of {name} is sent. What was sent stays where it is."
    return Reply({"project": name, "kept_local": not undo}, lambda: [display.plain(said)])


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
