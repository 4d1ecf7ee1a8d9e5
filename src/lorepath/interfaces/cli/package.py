"""The `package` commands."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lorepath.interfaces.cli import command, display
from lorepath.interfaces.cli.command import Reply, created, with_memory

if TYPE_CHECKING:
    from lorepath.api.memory import Memory
    from lorepath.api.packages import PackageSummary

_TARGET = command.options(
    click.option("--thread", metavar="ID", help="The thread."), click.option("--task", metavar="ID", help="The task.")
)


@click.group()
def package() -> None:
    """Work with packages saved by `recall --save`."""


@package.command("list")
@_TARGET
@with_memory
def list_packages(memory: Memory, thread: str | None, task: str | None) -> Reply:
    """List saved packages, or what a thread or task has been told."""
    return _activations(memory, thread, task) if thread or task else _saved(memory)


def _activations(memory: Memory, thread: str | None, task: str | None) -> Reply:
    given = memory.packages.activations(thread=thread, task=task)
    rows = [
        (
            each.package_id,
            f"{each.activated_at:%Y-%m-%d %H:%M}",
            "active" if each.active else "inactive",
            display.fitted(each.package.summary, 46) if each.package else "(erased)",
        )
        for each in given
    ]
    heading = ("package", "activated", "state", "summary")
    return Reply({"activations": given}, lambda: display.table(rows, heading), "No package has been activated there.")


def _state(summary: PackageSummary) -> str:
    if summary.superseded_by:
        return "replaced"
    return "changed" if summary.stale else "fresh"


def _saved(memory: Memory) -> Reply:
    saved = memory.packages.list()
    rows = [
        (
            each.id,
            each.saved_at.date(),
            each.tokens,
            _state(each),
            display.fitted(each.summary, 46),
        )
        for each in saved
    ]
    heading = ("package", "saved", "tokens", "sources", "summary")
    return Reply(
        {"packages": saved}, lambda: display.table(rows, heading), "None is saved. Use `lorepath recall QUERY --save`."
    )


@package.command()
@click.argument("id")
@with_memory
def show(memory: Memory, id: str) -> Reply:
    """Show a saved package, and say if its sources have changed."""
    import msgspec

    found, changes = memory.packages.show(id), memory.packages.changes(id)
    for each in changes:
        display.warn(f"Since it was saved: {each.id}: {each.what}.")
    return Reply({**msgspec.structs.asdict(found), "stale": bool(changes), "changes": changes}, lambda: [found.text])


@package.command()
@click.argument("id")
@_TARGET
@with_memory
def activate(memory: Memory, id: str, thread: str | None, task: str | None) -> Reply:
    """Give a package to a thread or task, and print it."""
    activation = memory.packages.activate(id, thread=thread, task=task)
    given = activation.package
    for each in given.withheld if given else ():
        display.warn(f"{each.id}  withheld: {each.reason}")
    return Reply(activation, lambda: [given.text if given else ""])


@package.command()
@click.argument("id")
@_TARGET
@with_memory
def deactivate(memory: Memory, id: str, thread: str | None, task: str | None) -> Reply:
    """Withdraw a package from a thread or task."""
    return created(memory.packages.deactivate(id, thread=thread, task=task))


@package.command()
@click.argument("id")
@click.option("--no-sync", is_flag=True, help="Do not ingest first.")
@with_memory
def refresh(memory: Memory, id: str, no_sync: bool) -> Reply:
    """Run a package's recipe again, and show the difference."""
    found = memory.packages.refresh(id, sync=not no_sync)
    return Reply(
        found, lambda: [found.diff, f"Saved as {found.package.id}."] if found.diff else ["Nothing has changed."]
    )
