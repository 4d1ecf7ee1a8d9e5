"""Where each host keeps its settings, and how they look with and without Lorepath."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lorepath.hosts import jsonc

HOSTS = ("claude", "codex", "cursor", "gemini", "opencode")
NAME = "lorepath"
# Seconds that the host waits: a little more than the hook's own deadline.
_HOOK_TIMEOUTS = {"SessionStart": 10, "UserPromptSubmit": 5, "Stop": 15, "PreCompact": 15}
_OUR_HOOK = re.compile(r"""lorepath(?:\.exe)?['"]? hook\b""")


class Edit(NamedTuple):
    path: Path
    apply: Callable[[str, bool], str]
    """From the file's text, and whether Lorepath is to be in it, to the new text. Raises `ValueError`."""


def program() -> list[str]:
    """An absolute command, because a host's PATH is often not the shell's."""
    script = Path(sys.executable).with_name("lorepath.exe" if os.name == "nt" else "lorepath")
    return [str(script)] if script.exists() else [sys.executable, "-m", "lorepath"]


def edits_for(host: str, options: Sequence[str]) -> list[Edit]:
    """`options` are passed on to every command that the host will run."""
    home = Path.home()
    command, *first = program()
    arguments = [*first, "mcp", *(["--host", host] if host in ("claude", "codex") else []), *options]
    server = {"command": command, "args": arguments}
    words = [command, *first, "hook", "--host", host, *options]
    hook = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    if host == "claude":
        moved = os.environ.get("CLAUDE_CONFIG_DIR")
        return [
            Edit(Path(moved or home) / ".claude.json", _server("mcpServers", {"type": "stdio", **server})),
            Edit(Path(moved or home / ".claude") / "settings.json", _hooks(hook)),
        ]
    if host == "codex":
        folder = Path(os.environ.get("CODEX_HOME") or home / ".codex")
        return [Edit(folder / "config.toml", _toml_server(server)), Edit(folder / "hooks.json", _hooks(hook))]
    if host == "opencode":
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "opencode"
        path = folder / ("opencode.jsonc" if (folder / "opencode.jsonc").exists() else "opencode.json")
        return [Edit(path, _server("mcp", {"type": "local", "command": [command, *arguments], "enabled": True}))]
    gemini = Path(os.environ.get("GEMINI_CLI_HOME") or home) / ".gemini" / "settings.json"
    return [Edit(home / ".cursor" / "mcp.json" if host == "cursor" else gemini, _server("mcpServers", server))]


def _member(holder: Any, key: str, kind: type) -> Any:
    if not isinstance(holder, dict):
        raise ValueError("it is not a JSON object")
    if not isinstance(holder.get(key, kind()), kind):
        raise ValueError(f"its '{key}' is not {'an object' if kind is dict else 'a list'}")
    return holder.get(key)


def _without_if_empty(text: str, path: list[str]) -> str:
    """An empty holder goes too, unless it holds a comment."""
    value = jsonc.loads(text)
    for key in path:
        value = value[key]
    bare = "" if value else jsonc.remove(text, path)
    return bare if bare and bare.count("/") == text.count("/") else text


def _server(key: str, entry: dict[str, Any]) -> Callable[[str, bool], str]:
    def apply(text: str, wanted: bool) -> str:
        servers = _member(jsonc.loads(text), key, dict)
        present = (servers or {}).get(NAME)
        if not wanted:
            return text if present is None else _without_if_empty(jsonc.remove(text, [key, NAME]), [key])
        if servers is None:
            return jsonc.put(text, [key], {NAME: entry})
        # What the user added to the entry, such as its environment, stays.
        merged = {**present, **entry} if isinstance(present, dict) else entry
        return text if merged == present else jsonc.put(text, [key, NAME], merged)

    return apply


def _toml_server(entry: dict[str, Any]) -> Callable[[str, bool], str]:
    def apply(text: str, wanted: bool) -> str:
        import tomlkit

        document: Any = tomlkit.parse(text)
        servers = document.get("mcp_servers", {})
        if not isinstance(servers, dict):
            raise ValueError("its 'mcp_servers' is not a table")
        if not wanted:
            if NAME not in servers:
                return text
            del servers[NAME]
            return tomlkit.dumps(document).rstrip("\n") + "\n"
        if NAME in servers:
            servers[NAME].update({key: value for key, value in entry.items() if servers[NAME].get(key) != value})
        elif isinstance(servers, tomlkit.items.InlineTable):
            servers[NAME] = entry
        else:
            added = tomlkit.dumps({"mcp_servers": {NAME: entry}})
            return f"{text.rstrip()}\n\n{added}".lstrip("\n")
        return tomlkit.dumps(document)

    return apply


def _hooks(command: str) -> Callable[[str, bool], str]:
    def apply(text: str, wanted: bool) -> str:
        for event, timeout in _HOOK_TIMEOUTS.items():
            handler = {"type": "command", "command": command, "timeout": timeout}
            hooks = _member(jsonc.loads(text), "hooks", dict)
            groups = _member(hooks or {}, event, list)
            ours = _our_handlers(groups or [])
            if wanted and ours:
                group, place = ours[0]
                # Codex asks the user to trust a hook again whenever its definition changes.
                if groups[group]["hooks"][place]["command"] != command:
                    text = jsonc.put(text, ["hooks", event, group, "hooks", place, "command"], command)
            elif wanted and groups is not None:
                text = jsonc.put(text, ["hooks", event, len(groups)], {"hooks": [handler]})
            elif wanted:
                fresh = [{"hooks": [handler]}]
                text = (
                    jsonc.put(text, ["hooks"], {event: fresh})
                    if hooks is None
                    else jsonc.put(text, ["hooks", event], fresh)
                )
            elif ours:
                text = _without_if_empty(_without_handlers(text, event), ["hooks", event])
                text = _without_if_empty(text, ["hooks"])
        return text

    return apply


def _our_handlers(groups: list[Any]) -> list[tuple[int, int]]:
    return [
        (number, place)
        for number, group in enumerate(groups)
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for place, handler in enumerate(group["hooks"])
        if isinstance(handler, dict) and _OUR_HOOK.search(str(handler.get("command")))
    ]


def _without_handlers(text: str, event: str) -> str:
    while ours := _our_handlers(groups := jsonc.loads(text)["hooks"][event]):
        group, place = ours[0]
        alone = len(groups[group]["hooks"]) == 1
        text = jsonc.remove(text, ["hooks", event, group] if alone else ["hooks", event, group, "hooks", place])
    return text
