"""What a host declares. A hook imports this before anything else, so it imports nothing that is slow to load."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path

    from lorepath.hosts.edits import Edit
    from lorepath.hosts.launch import Entries
    from lorepath.readers.reader import Home


class HookEvent(NamedTuple):
    """An occasion on which a host calls `lorepath hook`, whatever the host's name for it."""

    deadline: float
    """Seconds. Capture commits as it goes, so what a deadline cuts short is finished by the next event."""
    timeout: int
    """Seconds that the host is told to wait, which is a little longer."""
    tools: str = ""
    """For an event of tool calls, the tools that it is wanted for. Empty for all."""


START, PROMPT, STOP = HookEvent(5.0, 10), HookEvent(3.0, 5), HookEvent(8.0, 15)
END = HookEvent(1.3, 3)  # Codex allows it no more than 3.
# Only a shell can fail without its host knowing, so no other tool's success is looked at.
BEFORE_TOOL, AFTER_TOOL, TOOL_FAILED = HookEvent(2.0, 4), HookEvent(2.0, 4, "Bash"), HookEvent(2.0, 4)
# Claude Code's names and form of answer, which other hosts have taken over.
USUAL_EVENTS = {"SessionStart": START, "UserPromptSubmit": PROMPT, "Stop": STOP, "PreCompact": STOP, "SessionEnd": END}
USUAL_EVENTS |= {"PreToolUse": BEFORE_TOOL, "PostToolUse": AFTER_TOOL}


def usual_answer(event: str, context: str) -> object:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}} if context else None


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
    events: Mapping[str, HookEvent] = {}
    """By its own names for them."""
    answer: Callable[[str, str], object] = usual_answer
    """The JSON that a hook prints for an event's name and any context. None prints nothing."""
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
