"""`project list`, `merge` and `exclude`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lorepath.cli import display
from lorepath.cli.command import Reply, with_memory

if TYPE_CHECKING:
    from lorepath.memory import Memory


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
            f"{each.name} (excluded)" if each.excluded else each.name,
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
