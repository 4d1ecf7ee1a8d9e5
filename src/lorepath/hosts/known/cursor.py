"""Cursor. It may start a server outside the project, so it is asked to name the folder."""

import json
import re
from contextlib import suppress

from lorepath.hosts.dialect import (
    AFTER_TOOL,
    BEFORE_TOOL,
    COMPACTION,
    END,
    PROMPT,
    START,
    STOP,
    TOOL_FAILED,
    Dialect,
    Event,
    Fields,
    text_at,
    usual_event,
)
from lorepath.hosts.host import Host, RuleFiles

_EVENTS = {
    "sessionStart": START,
    "subagentStart": START,
    "beforeSubmitPrompt": PROMPT,
    "preToolUse": BEFORE_TOOL,
    "postToolUse": AFTER_TOOL,
    "postToolUseFailure": TOOL_FAILED,
    "stop": STOP,
    "preCompact": COMPACTION,
    "sessionEnd": END,
}
_SLASH_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")


def _event(fields: Fields) -> Event:
    """Return a hook's event. The user's hooks run in ~/.cursor, and only a tool's event has a `cwd`.

    All that a subagent's start and its calls share is the id of the call that started it.
    """
    roots, result = fields.get("workspace_roots"), fields.get("tool_output")
    root = text_at(roots[0]) if isinstance(roots, list) and roots else ""
    with suppress(ValueError, RecursionError):
        result = json.loads(text_at(result))
    starts_one = fields.get("hook_event_name") == "subagentStart"
    agent = fields.get("tool_call_id") or fields.get("subagent_id") if starts_one else fields.get("parent_tool_call_id")
    usual = {
        "session_id": agent or fields.get("conversation_id"),
        "agent_id": agent,
        "cwd": text_at(fields, "cwd") or _SLASH_BEFORE_DRIVE.sub("", root),
        "tool_response": result | {"exit_code": result.get("exitCode")} if isinstance(result, dict) else result,
        "error": fields.get("error_message"),
    }
    return usual_event({**fields, **usual})


HOST = Host(
    "Cursor",
    project_folder=".cursor",
    settings=lambda home, entries: {
        home.folder / ".cursor/mcp.json": entries.json_server(
            "--folder", "${workspaceFolder}", env={name: f"${{env:{name}}}" for name in entries.variables}
        ),
        home.folder / ".cursor/hooks.json": entries.json_hooks(version=1),
    },
    hooks=Dialect(
        _EVENTS,
        read=_event,
        answer=lambda event, context: {"additional_context": context} if context else None,
        entry=lambda command, seconds: {"command": command, "timeout": seconds},
        shell_tool="Shell",
        wrote=lambda fields: "cursor_version" in fields,
    ),
    reader="cursor",
    history=lambda home: [
        home.app_settings / "Cursor/User/globalStorage/state.vscdb",
        home.folder / ".cursor",
        home.folder_of("CURSOR_DATA_DIR", ".cursor"),
        home.folder_of("CURSOR_CONFIG_DIR", home.folder_of("XDG_CONFIG_HOME", ".config/cursor", "cursor")),
    ],
    rules=RuleFiles(
        r"\.cursor/rules/(?:.*/)?(?:[^/.]+|[^/]+\.(?:mdc|md|txt)) | \.cursorrules",
        ignored=("/.cursorrules", ".cursor/rules/"),
        loaded=r"(?:AGENTS|(?<!\.claude/)CLAUDE(?:\.local)?)\.md|\.cursorrules",
        main="AGENTS.md",
    ),
)
