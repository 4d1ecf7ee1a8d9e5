"""The commands `install`, `pause`, `resume`, `mcp`, `hook` and `ui`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from lorepath.core.errors import LorepathError
from lorepath.hosts.table import DEFAULT, hosts
from lorepath.interfaces.cli import command, display
from lorepath.interfaces.cli.basics import ingest_with_progress, summary_of
from lorepath.interfaces.cli.command import Reply, with_memory

if TYPE_CHECKING:
    from lorepath.admin.install_checks import InstalledHost
    from lorepath.api.memory import Memory
    from lorepath.ingest.agent_sources import HistoryPreview

INSTALLABLE = [name for name, host in hosts().items() if host.settings]
_WITH_HOOKS = click.Choice([name for name, host in hosts().items() if host.hooks.events])
yes_or_dry_run = command.options(
    click.option("--yes", "-y", is_flag=True, help="Do not ask before changing the files."),
    click.option("--dry-run", is_flag=True, help="Only show the change."),
)


def passed_on() -> list[str]:
    """Return the options that make the host use the store and blueprint that this command was given."""
    given, words = click.get_current_context().params, []
    for name in ("store", "blueprint"):
        value = given[name] or os.environ.get(f"LOREPATH_{name.upper()}") or ""
        if "://" in value:
            display.warn("A database's address is not written into an agent's settings. Put it in config.toml.")
        elif value:
            words += [f"--{name}", os.path.abspath(os.path.expanduser(value))]
    return words


def change_settings(host: str, *, install: bool, yes: bool, dry_run: bool) -> tuple[dict[str, Any], list[str]]:
    """Edit the host's settings. Returns what `--json` prints, and what a person reads."""
    from lorepath.admin.install import apply, plan
    from lorepath.workspace import hook_runs

    changes = plan(host, passed_on() if install else (), install=install)
    listed = [{"path": str(each.path), "diff": each.diff} for each in changes]
    value, name = {"host": host, "applied": not dry_run, "changes": listed}, hosts()[host].title
    lines = [display.plain(each.diff) for each in changes]
    if not changes:
        return value, [f"Nothing to change: Lorepath is {'already' if install else 'not'} installed in {name}."]
    if dry_run:
        return value, [*lines, "Nothing was written."]
    if command.is_interactive() and not yes:
        display.warn("\n".join(lines))
        click.confirm("Make these changes?", default=True, abort=True, err=True)
        lines = []
    apply(changes)
    if not install:
        hook_runs.forget_runs(host, hosts()[host].hooks.events)
    state = "installed in" if install else "removed from"
    lines.append(f"Lorepath is {state} {name}. Restart it for that to take effect.")
    if install and hosts()[host].after_install:
        lines.append(hosts()[host].after_install)
    return value, lines


def _offer(preview: HistoryPreview) -> str:
    found = ", ".join(f"{count:,} from {reader}" for reader, count in preview.files.items())
    transcripts = f"{found} ({display.size(preview.bytes)})" if found else "none were found"
    return display.plain(
        "A backfill would read:\n"
        f"  the docs, rules and git history of {preview.root}\n"
        "  your own rule files\n"
        f"  this project's transcripts: {transcripts}" + "".join(f"\n{each}" for each in preview.notices)
    )


def installed_lines(found: InstalledHost) -> Iterator[str]:
    """Yield the lines in which `doctor` describes one host's install."""
    yield hosts()[found.host].title
    for program, exists in found.commands.items():
        yield f"  runs {program}, which {'exists' if exists else 'was not found'}"
    for event, ran in found.hooks.items():
        yield f"  {event:<20}" + (f"last ran {ran:%Y-%m-%d %H:%M} UTC" if ran else "has not run yet")
    if found.hooks_missing:
        yield f"  `lorepath install {found.host}` would add {', '.join(found.hooks_missing)}"


@click.command()
@click.argument("host", type=click.Choice(INSTALLABLE))
@click.option("--backfill/--no-backfill", default=None, help="Read this project and its history now. [default: ask]")
@yes_or_dry_run
@with_memory
def install(memory: Memory, host: str, backfill: bool | None, yes: bool, dry_run: bool) -> Reply:
    """Add Lorepath to an agent: its MCP server and its hooks."""
    # The preview may fail, and must do so before any file has been changed.
    preview = None if backfill is False else memory.preview_history()
    value, lines = change_settings(host, install=True, yes=yes, dry_run=dry_run)
    if preview is None:
        return Reply(value, lambda: lines)
    value["preview"] = preview
    if backfill is None and command.is_interactive() and not (dry_run or yes):
        backfill = click.confirm(f"{_offer(preview)}\nRead them now?", default=True, err=True)
    if backfill and not dry_run:
        value["backfill"], _ = ingest_with_progress(memory, history=True)
        lines += summary_of(value["backfill"])
    else:
        lines += [_offer(preview), "Run `lorepath ingest --history` to read them."]
    return Reply(value, lambda: lines)


@click.command()
@with_memory
def pause(memory: Memory) -> Reply:
    """Stop capture. What is said meanwhile is never read."""
    memory.sessions.pause()
    return Reply({"paused": True}, lambda: ["Capture is paused in every project. `lorepath resume` turns it on."])


@click.command()
@with_memory
def resume(memory: Memory) -> Reply:
    """Capture again after a pause."""
    memory.sessions.resume()
    return Reply({"paused": False}, lambda: ["Capture is on."])


def _open(channel: str, options: dict[str, Any], cwd: str | None = None) -> Memory:
    from lorepath.api.memory import Memory

    try:
        return Memory(
            options["store"], project=options["project"], blueprint=options["blueprint"], cwd=cwd, channel=channel
        )
    except LorepathError as error:
        raise click.ClickException(display.plain(error)) from error


@click.command()
@click.option("--read-only", is_flag=True, help="Leave out the tools that write.")
@click.option("--structured/--text-only", help="Add structured results, for a program. [default: text only]")
@click.option("--host", type=_WITH_HOOKS, help="The agent served, so that `latest` skips its thread.")
@click.option("--folder", metavar="PATH", help="The project's folder. [default: the working folder]")
@command.common
def mcp(read_only: bool, structured: bool, host: str | None, folder: str | None, **options: Any) -> None:
    """Serve the memory to an agent over stdio."""
    from lorepath.api.background_distill import distilling
    from lorepath.api.background_sync import syncing
    from lorepath.hosts.launch import drop_placeholders
    from lorepath.interfaces.hooks.server import answering_hooks
    from lorepath.interfaces.mcp.stdio import serve

    drop_placeholders()
    named = filter(None, (os.environ.get(each.project_variable) for each in hosts().values()))
    folder = os.path.expanduser(folder or next(named, "."))
    if not os.path.isdir(folder):  # An editor with no folder open leaves its variable unexpanded.
        display.warn(display.plain(f"{folder} is not a folder, so the working folder is used."))
        folder = "."
    with (
        _open("mcp", options, folder) as memory,
        nullcontext() if read_only else answering_hooks(memory, folder, options),
        nullcontext() if read_only else distilling(memory),
        nullcontext() if read_only else syncing(memory),
    ):
        serve(memory, read_only=read_only, host=host, structured=structured)


@click.command()
@click.option("--host", type=_WITH_HOOKS, default=DEFAULT, help=f"Whose event it is. [default: {DEFAULT}]")
@click.option("--via", metavar="NAME", help="What installed it, such as `plugin`. Of two installs, one answers.")
@command.common
def hook(as_json: bool, **options: str | None) -> None:
    """Answer a host's hook event, read from stdin. It always exits 0."""
    from lorepath.interfaces.hooks.entry import main

    main([f"--{name}={value}" for name, value in options.items() if value])


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
@click.option(
    "--open/--no-open", "browse", default=True, help="Open it in a browser. [default: when run in a terminal]"
)
@command.common
def ui(port: int, browse: bool, as_json: bool, **options: Any) -> None:
    """Explore and correct the memory in a browser."""
    import webbrowser
    from contextlib import suppress

    from lorepath.interfaces.explorer.server import Explorer

    with _open("ui", options) as memory:
        try:
            explorer = Explorer(memory, port)
        except OSError as error:
            raise click.ClickException(f"Port {port} cannot be used: {error.strerror}. Leave out --port.") from error
        with explorer, suppress(KeyboardInterrupt):
            command.print_reply(Reply({"url": explorer.url}, lambda: [explorer.url]), as_json)
            display.warn("The address holds this run's token. Press Ctrl-C to stop.")
            if browse and command.is_interactive():
                webbrowser.open(explorer.url)
            explorer.serve_forever()
