"""What every command shares: the common options, an open `Memory`, JSON output and clear errors."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import click

from lorepath.errors import LorepathError

if TYPE_CHECKING:
    from lorepath.memory import Memory

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Reply(NamedTuple):
    value: object
    """What `--json` prints."""
    lines: Callable[[], Iterable[str]]
    """What a person reads."""
    empty: str = ""
    """Said on stderr when there are no lines: what to try next."""
    failure: str = ""
    """Makes the exit code 1, after the reply has been printed."""


def created(node_id: str) -> Reply:
    return Reply({"id": node_id}, lambda: [node_id])


class TextCommand(click.Command):
    """A command whose first argument is free text, which may start with a dash."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name for each in self.get_params(ctx) for name in (*each.opts, *each.secondary_opts)}
        first = args[0] if args else ""
        meant_as_option = first.partition("=")[0] in options or re.fullmatch(r"-k\d+|--[a-z][a-z-]*(=.*)?", first)
        if first.startswith("-") and not meant_as_option and (first != "--" or len(args) == 1) and "--" not in args[1:]:
            args = [*args[1:], "--", first]
        return super().parse_args(ctx, args)


def options(*decorators: Callable[[Any], Any]) -> Callable[[_Function], _Function]:
    def apply(function: _Function) -> _Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


COUNT = click.IntRange(min=1)
all_projects = click.option("--all-projects", is_flag=True, help="Look in every project, not only this one.")
as_of = click.option("--as-of", metavar="TIME", help="As things stood then, by the evidence's own dates.")
known_at = click.option("--known-at", metavar="TIME", help="With only what had been stored by then.")
view = options(as_of, known_at, all_projects)
labels = click.option("--label", "labels", metavar="LABEL", multiple=True, help="A label for policy. Repeatable.")
confidence = click.option("--confidence", type=click.FloatRange(0, 1), default=1.0, help="From 0 to 1.")

common = options(
    click.option("--store", metavar="PATH_OR_URL", help="The store. [env: LOREPATH_STORE]"),
    click.option("--project", metavar="NAME", help="The project. [env: LOREPATH_PROJECT]"),
    click.option("--blueprint", metavar="FILE", help="The blueprint. [env: LOREPATH_BLUEPRINT]"),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)


def with_memory(function: Callable[..., Reply]) -> Callable[..., None]:
    """Call the function with an open `Memory`, and print its reply. Goes below the command's own options."""

    @common
    @functools.wraps(function)
    def run(store: str | None, project: str | None, blueprint: str | None, as_json: bool, **arguments: Any) -> None:
        try:
            with _open(store, project, blueprint) as memory:
                reply = function(memory, **arguments)
        except LorepathError as error:
            reply = Reply({"error": str(error)}, tuple, failure=str(error))
        except OSError as error:
            message = f"{error.filename or 'A file'} cannot be used: {error.strerror}."
            reply = Reply({"error": message}, tuple, failure=message)
        print_reply(reply, as_json)

    return run


def _open(store: str | None, project: str | None, blueprint: str | None) -> Memory:
    from lorepath.memory import Memory

    return Memory(store, project=project, blueprint=blueprint, channel="cli")


def print_reply(reply: Reply, as_json: bool) -> None:
    import msgspec

    from lorepath.text.excerpts import printable

    if as_json:
        click.echo(msgspec.json.encode(reply.value).decode())
    elif lines := list(reply.lines()):
        click.echo("\n".join(lines).rstrip())
    elif reply.empty:
        click.echo(reply.empty, err=True)
    if reply.failure:
        raise click.ClickException(printable(reply.failure))
