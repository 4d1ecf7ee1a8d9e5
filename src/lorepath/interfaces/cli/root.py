"""The top of the command tree. A command's module is imported only when that command is wanted."""

from importlib import import_module

import click

from lorepath import __version__

# Heading, then each module with its commands.
_COMMANDS = {
    "Remember and recall": {"basics": "ingest recall files search remember show status", "project": "sources"},
    "What worked": {"notes": "notes", "distill": "distill", "lessons": "lessons how"},
    "Reasoning": {"decisions": "why stale impact decision", "check_and_sync": "check"},
    "The other memories": {"thread": "thread", "graph": "graph", "persona": "persona decide"},
    "In your agent": {"setup": "setup uninstall", "agents": "install pause resume mcp hook ui"},
    "Governance": {"blueprint": "blueprint", "package": "package", "project": "project"},
    "Upkeep": {"admin": "forget gc doctor backup export import", "sync": "sync", "semantic": "semantic"},
}
_MODULE_OF = {name: module for group in _COMMANDS.values() for module, names in group.items() for name in names.split()}


class _Root(click.Group):
    """The `lorepath` command, which loads a subcommand only when it is named."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULE_OF:
            return None
        found = vars(import_module(f"lorepath.interfaces.cli.{_MODULE_OF[cmd_name]}")).values()
        commands = [each for each in found if isinstance(each, click.Command)]
        nested = [child for each in commands if isinstance(each, click.Group) for child in each.commands.values()]
        return next(each for each in commands if each.name == cmd_name and each not in nested)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULE_OF and not ctx.resilient_parsing:
            from difflib import get_close_matches

            if close := get_close_matches(args[0], _MODULE_OF, 1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, group in _COMMANDS.items():
            commands = (self.get_command(ctx, name) for names in group.values() for name in names.split())
            with formatter.section(heading):
                formatter.write_dl([(each.name or "", each.get_short_help_str(66)) for each in commands if each])


@click.group(cls=_Root, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="lorepath")
def root() -> None:
    """A local-first memory for coding agents.

    Start with `lorepath setup` in a repository, then `lorepath recall "your task"`.
    """
