"""How a host starts Lorepath: the commands, and the environment that the server must share with the command line.

Some hosts start a server with few of their own variables. `install` names these in the settings, never with a value.
"""

import os
import sys
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from lorepath.hosts import known
from lorepath.hosts.command_line import command_line
from lorepath.hosts.dialect import AFTER_TOOL, Dialect
from lorepath.hosts.edits import CombinedEdit, Edit, JsonHooks, JsonServer, Plugin, TomlServer

_ALWAYS = (
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "LOREPATH_STORE", "LOREPATH_PROJECT", "LOREPATH_BLUEPRINT"),
    *("LOREPATH_OWNER", "LOREPATH_MACHINE", "LOREPATH_EMBEDDINGS", "LOREPATH_MODEL_FOLDER", "LOREPATH_PDP_TOKEN"),
    "PGPASSWORD",
)
# What libpq, OpenSSL, git and the embedding model's cache read. Few people set any, so they are named only when set.
_WHEN_SET = ("PG", "SSL_CERT_", "GIT_CONFIG_", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")


def needed_variables() -> list[str]:
    return [*_ALWAYS, *sorted(name for name in os.environ if name.startswith(_WHEN_SET) and name not in _ALWAYS)]


def drop_placeholders() -> None:
    """Unset the variables for which a host passed an empty value or the reference itself, as it does for unset ones."""
    for name in needed_variables():
        # To git an empty value has a meaning, and GIT_CONFIG_VALUE_0 may not be missing.
        empty = () if name.startswith("GIT_") else ("",)
        if os.environ.get(name) in (*empty, f"${name}", f"${{env:{name}}}"):
            del os.environ[name]


def hook_entries(hooks: Dialect, command: str) -> dict[str, dict[str, Any]]:
    """Return the entry for each event in a host's settings.

    Where every call is seen before it runs, only the shell's are looked at again.
    """
    return {
        event: ({"matcher": hooks.shell_tool} if occasion is AFTER_TOOL and hooks.before_tool else {})
        | hooks.entry(command, occasion.timeout)
        for event, occasion in hooks.events.items()
    }


class Entries:
    """The maker of Lorepath's entries for one host's settings files. Every command in them carries `options`."""

    json_entry = JsonServer

    def __init__(self, host: str, hooks: Dialect, options: Sequence[str]) -> None:
        self._options, self._hooks = options, hooks
        self.variables = needed_variables()
        # An absolute command, because a host's PATH is often not the shell's.
        script = Path(sys.executable).with_name("lorepath.exe" if os.name == "nt" else "lorepath")
        # Without -P, Python would import from the repository in which the host starts it.
        self._program = [str(script)] if script.exists() else [sys.executable, "-P", "-m", "lorepath"]
        self._hook = [*self._program, "hook", "--host", host, *options]

    def server_command(self, *arguments: str) -> list[str]:
        return [*self._program, "mcp", *arguments, *self._options]

    def json_server(self, *arguments: str, **fields: Any) -> Edit:
        return JsonServer("mcpServers", self._server(arguments) | fields)

    def toml_server(self, *arguments: str, **fields: Any) -> Edit:
        return TomlServer(self._server(arguments) | fields)

    def json_hooks(self, **header: Any) -> Edit:
        hooks = self._hooks
        entries, first = hook_entries(hooks, command_line(self._hook)), hooks.shell_tool.partition("|")[0]
        after = (event for event, each in hooks.events.items() if each is AFTER_TOOL)
        return JsonHooks(entries, header, {event: first for event in after if entries[event].get("matcher") != first})

    def plugin(self, script: str) -> Edit:
        """Return the edit that installs a plugin, whose script lies in `known/` beside the host's module."""
        return Plugin((resources.files(known) / script).read_text("utf-8"), self._hook, list(self._hooks.events))

    def several(self, *parts: Edit) -> Edit:
        return CombinedEdit(parts)

    def _server(self, arguments: Sequence[str]) -> dict[str, Any]:
        command, *rest = self.server_command(*arguments)
        return {"command": command, "args": rest}
