"""opencode. It uses the XDG folders on macOS and Windows too.

It has no command hooks, so `install` writes a plugin, opencode.js, that calls the hook in the usual dialect.
"""

from typing import TYPE_CHECKING

from lorepath.hosts.dialect import AFTER_TOOL, COMPACTION, PROMPT, START, STOP, Dialect
from lorepath.hosts.host import Host, RuleFiles

if TYPE_CHECKING:
    from pathlib import Path

    from lorepath.hosts.edits import Edit
    from lorepath.hosts.home import Home
    from lorepath.hosts.launch import Entries


def _settings(home: "Home", entries: "Entries") -> "dict[Path, Edit]":
    folder = home.folder_of("XDG_CONFIG_HOME", ".config") / "opencode"
    name = "opencode.jsonc" if (folder / "opencode.jsonc").exists() else "opencode.json"
    server = {"type": "local", "command": entries.server_command("--host", "opencode")}
    return {
        folder / name: entries.json_entry("mcp", server),
        folder / "plugins/lorepath.js": entries.plugin("opencode.js"),
    }


def _history(home: "Home") -> "list[Path]":
    folder, database = home.folder_of("XDG_DATA_HOME", ".local/share") / "opencode", home.environ.get("OPENCODE_DB")
    return [folder, folder / database] if database else [folder]


HOST = Host(
    "opencode",
    folder=("", ".config/opencode"),
    settings=_settings,
    hooks=Dialect(
        {
            "SessionStart": START,
            "UserPromptSubmit": PROMPT,
            "PostToolUse": AFTER_TOOL,
            "PostCompact": COMPACTION,
            "Stop": STOP,
        }
    ),
    reader="opencode",
    history=_history,
    rules=RuleFiles(users=("AGENTS.md",), loaded=r"AGENTS\.md", main="AGENTS.md"),
)
