"""What a host declares. A hook imports this before anything else, so it imports nothing that is slow to load."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from lorepath.hosts.dialect import Dialect

if TYPE_CHECKING:
    from pathlib import Path

    from lorepath.hosts.edits import Edit
    from lorepath.hosts.home import Home
    from lorepath.hosts.launch import Entries
    from lorepath.hosts.sealed_run import SealedRun


class RuleFiles(NamedTuple):
    """The files from which a host takes its instructions."""

    pattern: str = ""
    """A verbose regular expression for their paths, from any folder of a project. `\\A` stands for its root.

    It is tried only on paths that end in `.md`, or that have a file or folder whose name starts with a dot.
    """
    ignored: tuple[str, ...] = ()
    """The rule files that bind though git ignores them. As in .gitignore, `/name` is at the root, `name/` a folder."""
    users: tuple[str, ...] = ()
    """Globs, in the host's folder, for the user's rules for every project."""
    loaded: str = ""
    """A regular expression for the rule files that the host loads by itself, so that a hook does not repeat them."""
    main: str = ""
    """The name of the host's usual rule file, which may be a link to another."""
    fallback: str = ""
    """The name of another host's rule file, which this one loads unless one of `fallback_unless` exists."""
    fallback_unless: tuple[str, ...] = ()
    """Names of files beside the `fallback` or, as `/name`, at the project's root."""
    imports: bool = False
    """Whether the host follows `@path` imports in its main rule file."""


class MemoryFiles(NamedTuple):
    """The Markdown files in which a host keeps what it has noted for itself."""

    files: str
    """A glob, from the folder of its `history`."""
    placed_by: Literal["slug", "marker", "task"]
    """What tells their project: the name of the folder above theirs, a file in that folder, or each task group."""
    moved_by: str = ""
    """The key, in the user's settings.json or a checkout's settings.local.json, that names another folder for them."""


class Host(NamedTuple):
    """An agent program. All but its title may be left out: a host may have rule files and nothing else."""

    title: str
    folder: tuple[str, ...] = ("", "")
    """The host's folder for the user's own files, as the arguments of `Home.folder_of`."""
    project_folder: str = ""
    """The folder of a project in which the host keeps settings, prompts and rules."""
    worktrees: str = ""
    """The folder of a repository in which the host makes worktrees."""
    plan_drafts: str = ""
    """The end of the path of the folder where the host drafts plans. A file there is no part of the project."""
    settings: Callable[["Home", "Entries"], Mapping["Path", "Edit"]] | None = None
    """What `install` adds to each settings file."""
    after_install: str = ""
    """The step that the user has yet to take after `install`."""
    hooks: Dialect = Dialect({})
    context_bytes: int = 9500
    """The most UTF-8 bytes that a hook may give. This keeps under 10,000 characters and 2,500 tokens in any script."""
    project_variable: str = ""
    """The environment variable in which the host names the project's folder to an MCP server."""
    thread_variables: tuple[str, ...] = ()
    """The environment variables in which the host names the conversation to the programs that it starts."""
    reader: str = ""
    """The module in `readers/transcripts/` for its transcripts' format. Hosts may share one."""
    history: Callable[["Home"], Sequence["Path"]] = lambda home: ()
    """The function that says where the host's transcripts are, in the form that its reader's `files_in` takes."""
    memories: MemoryFiles | None = None
    rules: RuleFiles = RuleFiles()
    sealed: Callable[["SealedRun"], Sequence[str]] | None = None
    """How to ask its model one question with nothing else loaded, for `distill`. The program has the row's name."""
    provider: Callable[["Home"], str | None] | None = None
    """For a host that can have several: the one that a sealed run would ask now, as its reader names it, if known."""
