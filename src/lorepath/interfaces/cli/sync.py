"""The command `sync`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from lorepath.interfaces.cli import display
from lorepath.interfaces.cli.command import Reply, with_memory

if TYPE_CHECKING:
    from lorepath.admin.sync.state import SyncStatus
    from lorepath.api.memory import Memory


@click.command()
@click.argument("folder", required=False)
@click.option("--show-key", is_flag=True, help="Print the key, which another machine needs once.")
@click.option("--stop", is_flag=True, help="Sync no more. Nothing is deleted.")
@with_memory
def sync(memory: Memory, folder: str | None, show_key: bool, stop: bool) -> Reply:
    """Share one memory between your machines, through a folder.

    FOLDER is one that something else carries, such as Syncthing, Dropbox, a private git repository or a stick. It is
    remembered, and the MCP server then syncs in the background. All in it is encrypted. The first sync makes the key,
    and another machine takes it from LOREPATH_SYNC_KEY, or asks for it.
    """
    from lorepath.admin.sync.joining import KeyNeededError

    if bool(folder) + show_key + stop > 1:
        raise click.UsageError("Give only one of FOLDER, --show-key and --stop.")
    if show_key:
        key = memory.sync_key()
        return Reply({"key": key}, lambda: [key])
    if stop:
        memory.stop_syncing()
        return Reply({"folder": None}, lambda: ["Syncing is off. The folder, the key and this store stay as they are."])
    try:
        result = memory.sync(folder)
    except KeyNeededError:
        if not sys.stdin.isatty():
            raise
        asking = "The key, as `lorepath sync --show-key` prints it on a machine that syncs already"
        result = memory.sync(folder, key=click.prompt(asking, hide_input=True, err=True))
    for problem in result.problems:
        display.warn(display.plain(problem))
    counts = f"Sent {result.sent:,}, received {result.received:,}, erased {result.erased:,}."
    return Reply(result, lambda: [counts, *map(display.plain, result.notices)])


def status_rows(status: SyncStatus) -> Iterator[tuple[str, str]]:
    yield "Sync", status.folder or "off; `lorepath sync FOLDER` shares it between your machines"
    for each in status.machines:
        news = "this machine, last sent" if each.is_this else "last heard from"
        yield "", f"{each.name} ({each.id[:4]}): {news} {each.last_heard:%Y-%m-%d %H:%M} UTC"
    yield from (("", each) for each in status.problems)
