"""Gemini CLI. It keeps from an MCP server any variable that is named like a secret, unless `env` lists it."""

import re

from lorepath.hosts.dialect import (
    AFTER_TOOL,
    END,
    PROMPT,
    START,
    STOP,
    Dialect,
    Event,
    Fields,
    as_output,
    text_at,
    usual_entry,
    usual_event,
)
from lorepath.hosts.host import Host, RuleFiles

_WITHHELD = re.compile("TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT")
# BeforeTool cannot give context, and PreCompress comes at every turn, whether or not anything is compressed.
_EVENTS = {"SessionStart": START, "BeforeAgent": PROMPT, "AfterTool": AFTER_TOOL, "AfterAgent": STOP, "SessionEnd": END}
_HOOK_CONTEXT = re.compile(r"<hook_context>.*?</hook_context>\s*", re.DOTALL)
_FAILED = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)


def _event(fields: Fields) -> Event:
    """Return a hook's event.

    The first prompt comes with the brief in front of it. Only the model's copy of a result has the exit code.
    """
    event, told = usual_event(fields), text_at(fields, "tool_response", "llmContent")
    return event._replace(
        # A resumed session has lost its brief, and any prompt that was joined to it.
        source="compact" if event.source == "resume" else event.source,
        prompt=_HOOK_CONTEXT.sub("", event.prompt),
        output=as_output(told.replace("Output: ", "", 1)),
        failed=_FAILED.search(told) is not None,
    )


HOST = Host(
    "Gemini CLI",
    folder=("", ".gemini"),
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
        entry=lambda command, seconds: usual_entry(command, seconds * 1000),
        shell_tool="run_shell_command",
    ),
    reader="gemini",
    history=lambda home: [home.folder_of("GEMINI_CLI_HOME") / ".gemini/tmp"],
    rules=RuleFiles(
        r"(?i:\.gemini/GEMINI\.md | \AGEMINI\.md) | GEMINI\.(?:md|MD)",
        ignored=("/GEMINI.md",),
        users=("GEMINI.md",),
        loaded=r"GEMINI\.md",
        main="GEMINI.md",
        imports=True,
    ),
)
