"""The parts that every command shares: the common options, an open `Memory`, JSON output and clear errors."""

from __future__ import annotations

import functools
import json
import re
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import click

from lorepath.core.errors import LorepathError, without_advice_to_widen

if TYPE_CHECKING:
    from lorepath.api.memory import Memory

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Reply(NamedTuple):
    """A command's result: its JSON value, and its lines for a terminal."""

    value: object
    """What `--json` prints."""
    lines: Callable[[], Iterable[str]]
    """What a person reads."""
    empty: str = ""
    """The advice on what to try next, printed on stderr when there are no lines."""
    failure: str = ""
    """An error message, which makes the exit code 1 after the reply has been printed."""


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def created(node_id: str) -> Reply:
    return Reply({"id": node_id}, lambda: [node_id])


class TextCommand(click.Command):
    """A command whose first argument is free text, which may start with a dash."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" not in args[:-1] and (position := self._dashed_text(ctx, args)) is not None:
            args = [*args[:position], *args[position + 1 :], "--", args[position]]
        return super().parse_args(ctx, args)

    def _dashed_text(self, ctx: click.Context, args: list[str]) -> int | None:
        """Return the position of the text, if click would take it for an option. A misspelt option stays an error."""
        values_of = {
            name: 0 if option.is_flag else option.nargs
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
            for name in (*option.opts, *option.secondary_opts)
        }
        position = 0
        while position < len(args):
            word = args[position]
            if word in values_of:
                position += 1 + values_of[word]
            elif re.fullmatch(r"-k\d+|--[a-z][a-z-]*(=.*)?", word, re.DOTALL):
                position += 1
            else:
                return position if word.startswith("-") else None
        return None


class ListsByDefault(click.Group):
    """A command group that passes anything but the name of a subcommand to `list`."""

    default = "list"

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_named = bool(args) and args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if is_named or ctx.resilient_parsing else [self.default, *args])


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
terms = click.option(
    "--terms",
    metavar="TEXT",
    multiple=True,
    help="Another wording: a few keywords that the answer may use. Repeatable.",
)
labels = click.option("--label", "labels", metavar="LABEL", multiple=True, help="A label for policy. Repeatable.")
confidence = click.option("--confidence", type=click.FloatRange(0, 1), default=1.0, help="From 0 to 1.")
cues = options(
    click.option("--file", "files", metavar="GLOB", multiple=True, help="Tell it when such a file is read or edited."),
    click.option("--command", "commands", metavar="TEXT", multiple=True, help="Tell it at a command with these words."),
    click.option("--error", "errors", metavar="TEXT", multiple=True, help="Tell it at an error with this phrase."),
    click.option("--word", "words", metavar="TEXT", multiple=True, help="Tell it at a prompt with this phrase."),
    click.option("--always", is_flag=True, help="Tell it at the start of every session."),
)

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
            can_widen = arguments.get("all_projects", True) in (False, None)
            reply = _failed(str(error) if can_widen else without_advice_to_widen(error))
        except OSError as error:
            reply = _failed(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.")
        print_reply(reply, as_json)

    return run


def json_has_them() -> str:
    """Return the end of a warning that a list was cut short."""
    return "" if click.get_current_context().params.get("as_json") else "; --json lists them all"


def _failed(message: str) -> Reply:
    from lorepath.core.text.excerpts import printable

    return Reply({"error": printable(message)}, list, failure=message)


def _open(store: str | None, project: str | None, blueprint: str | None) -> Memory:
    from lorepath.api.memory import Memory

    return Memory(store, project=project, blueprint=blueprint, channel="cli")


def json_of(value: object) -> str:
    """Return a value as JSON with every control character escaped. JSON allows some that a terminal would obey."""
    import msgspec

    from lorepath.core.text.excerpts import UNPRINTABLE

    return UNPRINTABLE.sub(lambda match: json.dumps(match[0])[1:-1], msgspec.json.encode(value).decode())


def print_reply(reply: Reply, as_json: bool) -> None:
    from lorepath.core.text.excerpts import printable

    if as_json:
        click.echo(json_of(reply.value))
    elif lines := list(reply.lines()):
        click.echo("\n".join(lines).rstrip())
    elif reply.empty:
        click.echo(printable(reply.empty), err=True)
    if reply.failure:
        raise click.ClickException(printable(reply.failure))
