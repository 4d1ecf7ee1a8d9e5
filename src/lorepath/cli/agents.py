"""`install`, `uninstall`, `pause`, `resume`, `mcp`, `hook` and `ui`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from lorepath.cli import command, display
from lorepath.cli.basics import ingest_with_progress, summary_of
from lorepath.cli.command import Reply, with_memory
from lorepath.errors import LorepathError

if TYPE_CHECKING:
    from lorepath.memory import Memory

_HOST = click.argument("host", type=click.Choice(["claude", "codex", "cursor", "gemini", "opencode"]))
_YES = click.option("--yes", "-y", is_flag=True, help="Do not ask before changing the files.")
_DRY_RUN = click.option("--dry-run", is_flag=True, help="Only show the change.")
_AFTERWARDS = {"codex": "Codex runs a hook only once you trust it: open /hooks in Codex and approve Lorepath's."}


def _interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _passed_on() -> list[str]:
    """The host must use the store and blueprint that this command was given."""
    given = click.get_current_context().params
    values = {name: given[name] or os.environ.get(f"LOREPATH_{name.upper()}") for name in ("store", "blueprint")}
    if "://" in (values["store"] or ""):
        display.warn("A database's address is not written into an agent's settings. Put it in Lorepath's config.toml.")
        values["store"] = None
    return [
        word
        for name, value in values.items()
        if value
        for word in (f"--{name}", os.path.abspath(os.path.expanduser(value)))
    ]


def _change(host: str, *, install: bool, yes: bool, dry_run: bool) -> tuple[dict[str, Any], list[str]]:
    from lorepath.hosts import installation

    changes = installation.plan(host, _passed_on() if install else (), install=install)
    lines = [display.plain(each.diff) for each in changes]
    if changes and not dry_run:
        if _interactive() and not yes:
            display.warn("\n".join(lines))
            click.confirm("Make these changes?", default=True, abort=True, err=True)
            lines = []
        installation.apply(changes)
    state = "installed in" if install else "removed from"
    done = "Nothing was written." if dry_run else f"Lorepath is {state} {host}. Restart it for that to take effect."
    value = {
        "host": host,
        "applied": not dry_run,
        "changes": [{"path": str(each.path), "diff": each.diff} for each in changes],
    }
    return value, [
        *lines,
        done if changes else f"Nothing to change: Lorepath is {'already' if install else 'not'} installed in {host}.",
    ]


@click.command()
@_HOST
@click.option("--backfill/--no-backfill", default=None, help="Read this project and its history now. [default: ask]")
@command.options(_YES, _DRY_RUN)
@with_memory
def install(memory: Memory, host: str, backfill: bool | None, yes: bool, dry_run: bool) -> Reply:
    """Add Lorepath to an agent: MCP, and hooks where it has them."""
    value, lines = _change(host, install=True, yes=yes, dry_run=dry_run)
    lines += [_AFTERWARDS[host]] if host in _AFTERWARDS else []
    if backfill is not False:
        preview = value["preview"] = memory.preview_history()
        found = ", ".join(f"{count} from {reader}" for reader, count in preview.files.items()) or "none"
        offer = display.plain(
            f"A backfill would read the docs, rules and git history of {preview.root}, your own rule files, and "
            f"this project's transcripts ({found}; {display.size(preview.bytes)})."
        )
        if backfill is None and not dry_run and _interactive():
            backfill = click.confirm(f"{offer}\nRead them now?", default=True, err=True)
        elif not backfill or dry_run:
            lines += [offer, "Run `lorepath ingest --history` to do so."]
    if backfill and not dry_run:
        value["backfill"], _ = ingest_with_progress(memory, history=True)
        lines += summary_of(value["backfill"])
    return Reply(value, lambda: lines)


@click.command()
@command.options(_HOST, _YES, _DRY_RUN)
@with_memory
def uninstall(memory: Memory, host: str, yes: bool, dry_run: bool) -> Reply:
    """Remove Lorepath from an agent. What is remembered stays."""
    value, lines = _change(host, install=False, yes=yes, dry_run=dry_run)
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
    from lorepath.memory import Memory

    try:
        return Memory(
            options["store"], project=options["project"], blueprint=options["blueprint"], cwd=cwd, channel=channel
        )
    except LorepathError as error:
        raise click.ClickException(display.plain(error)) from error


@click.command()
@click.option("--read-only", is_flag=True, help="Leave out the tools that write.")
@click.option(
    "--host", type=click.Choice(["claude", "codex"]), help="The agent served, so that `latest` skips its thread."
)
@command.common
def mcp(read_only: bool, host: str | None, **options: Any) -> None:
    """Serve the memory to an agent over stdio."""
    from lorepath.mcp.server import serve

    with _open("mcp", options, os.environ.get("CLAUDE_PROJECT_DIR")) as memory:
        serve(memory, read_only=read_only, host=host)


@click.command()
@click.option(
    "--host", type=click.Choice(["claude", "codex"]), default="claude", help="Whose event it is. [default: claude]"
)
@command.common
def hook(as_json: bool, **options: str | None) -> None:
    """Answer a host's hook event, read from stdin. It always exits 0."""
    from lorepath.hooks.entry import run

    run([f"--{name}={value}" for name, value in options.items() if value])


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

    from lorepath.web.server import Explorer

    with _open("ui", options) as memory:
        try:
            explorer = Explorer(memory, port)
        except OSError as error:
            raise click.ClickException(f"Port {port} cannot be used: {error.strerror}. Leave out --port.") from error
        with explorer, suppress(KeyboardInterrupt):
            command.print_reply(Reply({"url": explorer.url}, lambda: [explorer.url]), as_json)
            display.warn("The address holds this run's token. Press Ctrl-C to stop.")
            if browse and _interactive():
                webbrowser.open(explorer.url)
            explorer.serve_forever()
