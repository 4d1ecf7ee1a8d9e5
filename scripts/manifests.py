"""Writes the Claude Code plugin and the Gemini CLI extension in plugins/, from what each host's module declares."""

import json
from importlib.metadata import metadata
from pathlib import Path

from lorepath import __version__
from lorepath.hosts.dialect import NEVER_FAILS
from lorepath.hosts.launch import hook_entries
from lorepath.hosts.table import host_named

PLUGINS = Path(__file__).parents[1] / "plugins"


def manifests() -> dict[str, str]:
    """The text of each file, by its path in plugins/. Their commands expect `lorepath` on the PATH."""
    about = {"name": "lorepath", "version": __version__, "description": metadata("lorepath")["Summary"]}
    maker = {"name": "Lorepath"}
    listed = {"name": "lorepath", "source": "./claude", "description": about["description"]}
    files = {
        ".claude-plugin/marketplace.json": about | {"owner": maker, "plugins": [listed]},
        "claude/.claude-plugin/plugin.json": about | {"author": maker} | _server("claude"),
        "claude/hooks/hooks.json": _hooks("claude"),
        "gemini/gemini-extension.json": about | _server("gemini"),
        "gemini/hooks/hooks.json": _hooks("gemini"),
    }
    return {name: json.dumps(content, indent=2) + "\n" for name, content in files.items()}


def _server(host: str) -> dict[str, object]:
    return {"mcpServers": {"lorepath": {"command": "lorepath", "args": ["mcp", "--host", host]}}}


def _hooks(host: str) -> dict[str, object]:
    command = f"lorepath hook --host {host} --via plugin"
    entries = hook_entries(host_named(host).hooks, command)
    if host == "claude":
        # Copilot installs this plugin too, denies a tool whose hook fails, and prefers these fields to the command.
        # That cannot end so, since Cursor would then hand its event to `exit`.
        entries["PreToolUse"]["hooks"][0] |= dict.fromkeys(("bash", "powershell"), command + NEVER_FAILS)
    return {"hooks": {event: [entry] for event, entry in entries.items()}}


if __name__ == "__main__":
    for name, text in manifests().items():
        (PLUGINS / name).parent.mkdir(parents=True, exist_ok=True)
        (PLUGINS / name).write_text(text, "utf-8")
