"""Gemini CLI. It keeps from an MCP server any variable that is named like a secret, unless `env` lists it."""

import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from lorepath.hosts.dialect import (
    AFTER_TOOL,
    END,
    NEVER_FAILS,
    PROMPT,
    START,
    STOP,
    Dialect,
    Event,
    Fields,
    as_output,
    last_record,
    text_at,
    usual_entry,
    usual_event,
)
from lorepath.hosts.host import Host, MemoryFiles, RuleFiles

if TYPE_CHECKING:
    from lorepath.hosts.sealed_run import SealedRun

_WITHHELD = re.compile("TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT")
# BeforeTool cannot give context, and PreCompress comes at every turn, whether or not anything is compressed.
_EVENTS = {"SessionStart": START, "BeforeAgent": PROMPT, "AfterTool": AFTER_TOOL, "AfterAgent": STOP, "SessionEnd": END}
_HOOK_CONTEXT = re.compile(r"<hook_context>.*?</hook_context>\s*", re.DOTALL)
_FAILED = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)
_SHELL, _DELEGATES = "run_shell_command", "invoke_agent"
# The stock reply to a summary, as a record of its own. Inside any text these quotation marks would be escaped.
_COMPRESSED = b'"type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]'


def _event(fields: Fields) -> Event:
    """Return a hook's event.

    The first prompt comes with the brief in front of it. Only the model's copy of a result has the exit code.
    """
    event, told = usual_event(fields), text_at(fields, "tool_response", "llmContent")
    error = text_at(fields, "tool_response", "error", "message")
    return event._replace(
        # A resumed session has lost its brief, and any prompt that was joined to it.
        source="compact" if event.source == "resume" else event.source,
        agent=_subagent(event),
        prompt=_HOOK_CONTEXT.sub("", event.prompt),
        output=as_output(told.replace("Output: ", "", 1) or error),
        failed=bool(error) or (event.tool == _SHELL and _FAILED.search(told) is not None),
    )


def _subagent(event: Event) -> str:
    """Return an id for the subagent that made a call, if one did.

    Its event looks like the session's own. But the session's transcript ends with the calls that it is waiting for,
    and then one of those starts a subagent and none of them is this call.
    """
    if event.tool and _DELEGATES.encode() in (last := last_record(event.transcript)):
        with suppress(ValueError, LookupError, TypeError):
            waiting = [each for each in json.loads(last)["toolCalls"] if each["status"] == "scheduled"]
            if event.tool != _DELEGATES and (event.tool, event.arguments) not in map(_made, waiting):
                return next((str(each["id"]) for each in waiting if each["name"] == _DELEGATES), "")
    return ""


def _made(call: Fields) -> tuple[object, object]:
    return call["name"], call["args"]


def _sealed(run: "SealedRun") -> list[str]:
    """Give it a home of its own, since it has no flag to leave out hooks, rule files or the transcript."""
    users = run.home.folder_of("GEMINI_CLI_HOME") / ".gemini"
    for name in ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env"):
        run.link(f".gemini/{name}", users / name)
    settings = run.home.model_settings(users / "settings.json", "security", "model", "privacy")
    settings |= {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "context": {"memoryBoundaryMarkers": [], "includeDirectoryTree": False},
        "tools": {"core": [], "useRipgrep": False},
        "experimental": {"enableAgents": False},
        **{each: {"enabled": False} for each in ("hooksConfig", "skills")},
    }
    run.write(".gemini/settings.json", settings)
    run.variables |= {"GEMINI_CLI_HOME": str(run.folder), "GEMINI_SYSTEM_MD": run.write("role.md", run.ROLE)}
    # Left to choose a model, it would send the whole text twice.
    model = run.variables.get("GEMINI_MODEL") or text_at(settings, "model", "name") or "auto"
    nothing = ("--skip-trust", "--allowed-mcp-server-names", "none", "--extensions", "none")
    return [*nothing, "--model", "flash" if model.startswith("auto") else model, "--prompt", "Reply now."]


HOST = Host(
    "Gemini CLI",
    folder=("GEMINI_CLI_HOME", ".gemini", ".gemini"),
    project_folder=".gemini",
    settings=lambda home, entries: {
        home.folder_of("GEMINI_CLI_HOME") / ".gemini/settings.json": entries.several(
            entries.json_server(
                "--host", "gemini", env={name: f"${name}" for name in entries.variables if _WITHHELD.search(name)}
            ),
            entries.json_hooks(),
        )
    },
    hooks=Dialect(
        _EVENTS,
        read=_event,
        # A shell's "not found" would block every prompt.
        entry=lambda command, seconds: usual_entry(command + NEVER_FAILS, seconds * 1000),
        shells=("bash", "PowerShell"),
        shell_tool=_SHELL,
        compaction_record=_COMPRESSED,
    ),
    reader="gemini",
    history=lambda home: [home.folder_of("GEMINI_CLI_HOME") / ".gemini/tmp"],
    memories=MemoryFiles("*/memory/*.md", "marker"),
    rules=RuleFiles(
        r"(?i:\.gemini/GEMINI\.md | \AGEMINI\.md) | GEMINI\.(?:md|MD)",
        ignored=("/GEMINI.md",),
        users=("GEMINI.md",),
        loaded=r"GEMINI\.md",
        main="GEMINI.md",
        imports=True,
    ),
    sealed=_sealed,
)
