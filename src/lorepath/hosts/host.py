"""What a host declares. A hook imports this before anything else, so it imports nothing that is slow to load."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lorepath.hosts.dialect import Dialect

if TYPE_CHECKING:
    from pathlib import Path

    from lorepath.hosts.edits import Edit
    from lorepath.hosts.home import Home
    from lorepath.hosts.launch import Entries


class RuleFiles(NamedTuple):
    """The files from which a host takes its instructions."""

    pattern: str = ""
    """A verbose regular expression for their paths, from any folder of a project. `\\A` stands for its root."""
    ignored: tuple[str, ...] = ()
    """Those that bind even where git ignores them. As in .gitignore, `/name` is at the root and `name/` a folder."""
    users: tuple[str, ...] = ()
    """Globs, in the host's folder, for the user's rules for every project."""
    loaded: str = ""
    """A regular expression for those that it gives its model by itself, so that a hook does not repeat them."""
    main: str = ""
    """The name of its usual one, which may be a link to another."""
    imports: bool = False
    """Whether it follows `@path` in that file."""


class Host(NamedTuple):
    """An agent program. All but its title may be left out: a host may have rule files and nothing else."""

    title: str
    folder: tuple[str, str] = ("", "")
    """Where it keeps the user's own files: the variable that moves that folder, and its usual name."""
    project_folder: str = ""
    """The folder of a project in which it keeps settings, prompts and rules."""
    worktrees: str = ""
    """The folder of a repository in which it makes worktrees."""
    plan_drafts: str = ""
    """The end of the path of the folder in which it drafts plans. A file there is no part of the project."""
    settings: Callable[["Home", "Entries"], Mapping["Path", "Edit"]] | None = None
    """What `install` adds to each settings file."""
    after_install: str = ""
    """What the user has yet to do."""
    hooks: Dialect = Dialect({})
    context_bytes: int = 9500
    """The most UTF-8 that a hook may give. This keeps under 10,000 characters and 2,500 tokens in any script."""
    project_variable: str = ""
    """The environment variable in which it names the project's folder to an MCP server."""
    thread_variables: tuple[str, ...] = ()
    """Those in which it names the conversation to the programs that it starts."""
    reader: str = ""
    """The module in `readers/transcripts/` for its transcripts' format. Hosts may share one."""
    history: Callable[["Home"], Sequence["Path"]] = lambda home: ()
    """Where its transcripts are, as that module's `files_in` takes it."""
    rules: RuleFiles = RuleFiles()
