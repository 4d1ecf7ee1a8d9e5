"""GitHub Copilot CLI. It also runs the hooks in a project's .claude/settings.json.

Only under Claude Code's names for its events does it tell a hook which event it is, so those are installed.
"""

import re
from typing import TYPE_CHECKING

from lorepath.hosts.dialect import (
    NEVER_FAILS,
    TOOL_FAILED,
    USUAL_EVENTS,
    Dialect,
    Event,
    Fields,
    as_output,
    last_record,
    text_at,
    usual_event,
)
from lorepath.hosts.host import Host, RuleFiles

if TYPE_CHECKING:
    from lorepath.hosts.sealed_run import SealedRun

_FOLDER = ("COPILOT_HOME", ".copilot")
_SIGN_IN = ("loggedInUsers", "lastLoggedInUser", "authTokens", "copilotTokens")
# The end of a session names no transcript. The start of a subagent does not name its event, but a prompt follows it.
_UNUSED = ("SessionEnd", "SubagentStart")
_EVENTS = {name: each for name, each in USUAL_EVENTS.items() if name not in _UNUSED}
_EVENTS["PostToolUseFailure"] = TOOL_FAILED


def _event(fields: Fields) -> Event:
    """Return a hook's event. Copilot counts a failed command as a success, and ends the result with its exit code."""
    event, told = usual_event(fields), text_at(fields, "tool_result", "text_result_for_llm")
    ending = re.search(r"\n?<[^<>\n]* exit code (-?\d+)>\s*\Z", told)
    printed = told[: ending.start()] if ending else told
    return event._replace(
        source="clear" if event.source == "resume" else "startup",  # A resumed session has lost its brief.
        output=as_output(event.output, printed),
        failed=ending[1] != "0" if ending else None,
    )


def _has_written(transcript: str) -> bool:
    """Return whether the transcript has caught up.

    Copilot writes in the background, and its last record before a hook is called says that one starts.
    """
    return re.search(rb'"hook\.start".*"(?:agentStop|preCompact)"', last_record(transcript)) is not None


def _entry(command: str, seconds: int) -> dict[str, object]:
    """Return a hook entry that always exits with 0, since a failing one would deny the agent every tool."""
    return {"type": "command", "command": command + NEVER_FAILS, "timeoutSec": seconds}


def _wrote(fields: Fields) -> bool:
    """Return whether Copilot wrote the event. Claude Code gives no time, and Gemini CLI names its own transcript."""
    return "timestamp" in fields and (
        "transcript_path" not in fields or text_at(fields, "transcript_path").endswith("events.jsonl")
    )


def _sealed(run: "SealedRun") -> list[str]:
    """Give it a home of its own, since it has no flag to leave out hooks, MCP servers or the transcript."""
    users = run.home.folder_of(*_FOLDER)
    run.write("config.json", run.home.model_settings(users / "config.json", *_SIGN_IN, "model"))
    settings = run.home.model_settings(users / "settings.json", "model", "storeTokenPlaintext")
    run.write("settings.json", settings | {"disableAllHooks": True})
    run.unset("COPILOT_ALLOW_ALL", "COPILOT_CUSTOM_INSTRUCTIONS_DIRS")
    run.variables[_FOLDER[0]] = str(run.folder)
    nothing = ("--available-tools=none", "--disable-builtin-mcps", "--no-custom-instructions", "--no-ask-user")
    return ["--silent", *nothing, "--no-remote-export", "--no-auto-update"]


HOST = Host(
    "GitHub Copilot",
    folder=_FOLDER,
    settings=lambda home, entries: {
        home.folder_of(*_FOLDER) / "mcp-config.json": entries.json_server(
            "--host", "copilot", type="local", tools=["*"]
        ),
        home.folder_of(*_FOLDER) / "hooks/lorepath.json": entries.json_hooks(version=1),
    },
    hooks=Dialect(
        _EVENTS,
        read=_event,
        answer=lambda event, context: {"additionalContext": context} if context else None,
        entry=_entry,
        shells=("bash", "PowerShell"),
        has_written=_has_written,
        also_run_by=("vscode",),
        wrote=_wrote,
    ),
    project_folder=".github",
    reader="copilot",
    history=lambda home: [home.folder_of(*_FOLDER) / "session-state"],
    rules=RuleFiles(
        r"\.github/copilot-instructions\.md | \.github/instructions/.+\.instructions\.md",
        users=("copilot-instructions.md", "instructions/**/*.instructions.md"),
        loaded=r"(?:AGENTS|CLAUDE|GEMINI|\.(?:github|copilot)/copilot-instructions)\.md",
        main="AGENTS.md",
    ),
    sealed=_sealed,
    provider=lambda home: None if home.environ.get("COPILOT_PROVIDER_BASE_URL") else "github",
)
