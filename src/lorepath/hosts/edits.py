"""Lorepath's entries in a settings file's text: how each is put in, and taken out without a trace.

Every method raises `ValueError` for a file that is malformed.
"""

import json
import re
import shlex
import tomllib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from lorepath.hosts import jsonc
from lorepath.hosts.command_line import installed_words

NAME = "lorepath"
_WORD = r"""(?:"[^"]*"|'[^']*'|[^\s'";&|])+"""
_CALLS_US = re.compile(r"""(?<![\w.-])lorepath(?:\.exe)?['"]? hook\b""")
# A call with nothing around it. One inside a longer command is the user's own work, and is left alone.
_PLAIN_CALL = re.compile(rf"{_WORD}(?: -P)?(?: -m lorepath)? hook(?: {_WORD})*(?:; exit 0)?")
_PLUGIN_COMMAND = re.compile(r"^const LOREPATH_HOOK = (.*)$", re.MULTILINE)
_OUR_TABLE = re.compile(
    r"^\[mcp_servers\.lorepath(?:\.[^\]\n]+)?\].*\n?"  # Its header, or that of a table inside it,
    r"(?:(?:[ \t]*(?:#.*)?\n)*[ \t]*[^\s\[#].*\n?)*",  # and the lines up to its last value.
    re.MULTILINE,
)


class Edit(Protocol):
    """Lorepath's part of one settings file."""

    blank: str
    """The text of a file without settings."""

    def add(self, text: str) -> str: ...

    def remove(self, text: str, kept: Collection[str]) -> str:
        """Return the text without Lorepath's part. An object or list left empty goes too, unless `kept` names it."""

    def holders(self, text: str) -> list[str]:
        """Return the names of the objects and lists that `add` would use and that are there already."""


@dataclass
class JsonServer:
    """The MCP server's entry under `key` in a JSON file."""

    key: str
    entry: dict[str, Any]
    blank: str = "{}\n"

    def add(self, text: str) -> str:
        servers = _checked_member(jsonc.loads(text), self.key, dict)
        if servers is None:
            return jsonc.put(text, [self.key], {NAME: self.entry})
        if not isinstance(servers.get(NAME), dict):
            return jsonc.put(text, [self.key, NAME], self.entry)
        for path, value in updates(servers[NAME], self.entry):
            text = jsonc.put(text, [self.key, NAME, *path], value)
        return text

    def installed(self, text: str) -> Any:
        return (_checked_member(jsonc.loads(text), self.key, dict) or {}).get(NAME)

    def remove(self, text: str, kept: Collection[str]) -> str:
        if NAME not in (_checked_member(jsonc.loads(text), self.key, dict) or {}):
            return text
        return _without_if_empty(jsonc.remove(text, [self.key, NAME]), [self.key], kept)

    def holders(self, text: str) -> list[str]:
        return [self.key] if self.key in jsonc.loads(text) else []


@dataclass
class JsonHooks:
    """The hook's entries under `hooks` in a JSON file, one for each event."""

    entries: dict[str, dict[str, Any]]
    header: dict[str, Any]
    """What the host requires beside `hooks`, such as the version of the file's format."""
    widened: dict[str, str]
    """The events that are wanted for more tools, each with the one tool to which a release's install kept it."""
    blank: str = "{}\n"

    def add(self, text: str) -> str:
        settings = jsonc.loads(text)
        _checked_member(settings, "hooks", dict)
        for key, value in {**self.header, "hooks": {}}.items():
            if key not in settings:
                text = jsonc.put(text, [key], value)
        for event in self.entries:
            text = self._add_to(text, event)
        return text

    def installed(self, text: str) -> dict[str, str]:
        """Return the command that each event runs, or "" where the user has wrapped it in their own."""
        calls = {event: command for event in self.entries for command in _hook_calls(_entries(text, event)).values()}
        return {event: command if _is_plain(command) else "" for event, command in calls.items()}

    def remove(self, text: str, kept: Collection[str]) -> str:
        before = text
        for event in self.entries:
            bare = _without_calls(text, event)
            if bare != text:
                text = _without_if_empty(_without_if_empty(bare, ["hooks", event], kept), ["hooks"], kept)
        left = jsonc.loads(text)
        # Hooks that the user has added since need the header too.
        if text != before and ("hooks" in kept or "hooks" not in left):
            for key in self.header.keys() & left.keys() - set(kept):
                text = jsonc.remove(text, [key])
        return text

    def holders(self, text: str) -> list[str]:
        settings = jsonc.loads(text)
        events = (event for event in self.entries if event in settings.get("hooks", ()))
        return [*(key for key in (*self.header, "hooks") if key in settings), *events]

    def outdated(self, text: str) -> list[str]:
        """Return the events whose entries `add` would widen."""
        return [event for event in self.widened if self._narrow(text, event)]

    def _narrow(self, text: str, event: str) -> list[str | int]:
        """Return the places of the entries that hold Lorepath's call alone, and have the old matcher."""
        present = _entries(text, event) or []
        plain = {place[0] for place, command in _hook_calls(present).items() if _is_plain(command)}
        return [
            number
            for number, entry in enumerate(present)
            if number in plain and entry.get("matcher") == self.widened[event] and len(entry.get("hooks", ())) == 1
        ]

    def _add_to(self, text: str, event: str) -> str:
        for number in self._narrow(text, event) if event in self.widened else ():
            path, wider = ["hooks", event, number, "matcher"], self.entries[event].get("matcher")
            text = jsonc.put(text, path, wider) if wider else jsonc.remove(text, path)
        present, entry = _entries(text, event), self.entries[event]
        if present is None:
            return jsonc.put(text, ["hooks", event], [entry])
        calls = _hook_calls(present)
        if not calls:
            return jsonc.put(text, ["hooks", event, len(present)], entry)
        # Codex asks the user to trust a hook again whenever its definition changes, so only what must change does.
        wanted = entry.get("hooks", [entry])[0]["command"]
        for place, command in calls.items():
            if command != wanted and _is_plain(command):
                text = jsonc.put(text, ["hooks", event, *place, "command"], wanted)
        return text


@dataclass
class Plugin:
    """A script that is all Lorepath's. One line of it, `const LOREPATH_HOOK = …`, has the hook's command."""

    script: str
    command: list[str]
    events: list[str]
    blank: str = ""

    def add(self, text: str) -> str:
        if text and not self.installed(text):
            raise ValueError("it is not the plugin that Lorepath wrote")
        return _PLUGIN_COMMAND.sub(lambda line: f"const LOREPATH_HOOK = {json.dumps(self.command)}", self.script)

    def installed(self, text: str) -> dict[str, str]:
        line = _PLUGIN_COMMAND.search(text)
        return dict.fromkeys(self.events, shlex.join(map(str, json.loads(line[1])))) if line else {}

    def outdated(self, text: str) -> list[str]:
        """Return the events that the installed script does not pass on."""
        return [event for event in self.events if self.installed(text) and f'"{event}"' not in text]

    def remove(self, text: str, kept: Collection[str]) -> str:
        return self.blank if self.installed(text) else text

    def holders(self, text: str) -> list[str]:
        return []


@dataclass
class CombinedEdit:
    """Entries that share a JSON file."""

    parts: Sequence[Edit]
    blank: str = "{}\n"

    def add(self, text: str) -> str:
        for part in self.parts:
            text = part.add(text)
        return text

    def remove(self, text: str, kept: Collection[str]) -> str:
        for part in reversed(self.parts):
            text = part.remove(text, kept)
        return text

    def holders(self, text: str) -> list[str]:
        return [name for part in self.parts for name in part.holders(text)]


@dataclass
class TomlServer:
    """The MCP server's table under `mcp_servers` in a TOML file."""

    entry: dict[str, Any]
    blank: str = ""

    def add(self, text: str) -> str:
        import tomlkit

        present = _toml_servers(text).get(NAME)
        document: Any = tomlkit.parse(text)
        servers = document.get("mcp_servers")
        if isinstance(present, dict):
            servers[NAME].update({path[0]: value for path, value in updates(present, self.entry)})
        elif present is not None or isinstance(servers, tomlkit.items.InlineTable):
            servers[NAME] = self.entry
        else:
            table = tomlkit.dumps({"mcp_servers": {NAME: self.entry}})
            return f"{text}\n{table}" if text else table
        return tomlkit.dumps(document)

    def installed(self, text: str) -> Any:
        return _toml_servers(text).get(NAME)

    def remove(self, text: str, kept: Collection[str]) -> str:
        import tomlkit

        others = _toml_servers(text)
        if others.pop(NAME, None) is None:
            return text
        # tomlkit would take along the comments that follow the table, so it serves only for other spellings.
        bare = _without_tables(text)
        if _toml_servers(bare) == others:
            return bare
        document: Any = tomlkit.parse(text)
        del document["mcp_servers"][NAME]
        return tomlkit.dumps(document)

    def holders(self, text: str) -> list[str]:
        return []


def updates(present: dict[str, Any], wanted: dict[str, Any]) -> Iterator[tuple[list[str], Any]]:
    """Yield what must change in a server's entry. The user's fields, variables, tools and `--read-only` stay."""
    for field, value in wanted.items():
        old = present.get(field)
        if isinstance(value, dict) and isinstance(old, dict):
            yield from (([field, name], each) for name, each in value.items() if name not in old)
            continue
        if field == "env_vars" and isinstance(old, list):
            value = [*old, *(name for name in value if name not in old)]
        elif isinstance(value, list) and isinstance(old, list) and "--read-only" in old:
            value = [*value, "--read-only"]
        if value != old and not (field == "tools" and field in present):
            yield [field], value


def _toml_servers(text: str) -> dict[str, Any]:
    servers = tomllib.loads(text).get("mcp_servers", {})
    if not isinstance(servers, dict):
        raise ValueError("its 'mcp_servers' is not a table")
    return servers


def _without_tables(text: str) -> str:
    """Return the text without Lorepath's TOML tables, and without the line break that `add` puts before each."""
    for table in reversed(list(_OUR_TABLE.finditer(text))):
        before, after = text[: table.start()], text[table.end() :]
        if before.endswith("\n\n") or not after:
            before = before.removesuffix("\n")
        text = before + after
    return text


def _checked_member(holder: Any, key: str, kind: type) -> Any:
    if not isinstance(holder, dict):
        raise ValueError("it is not a JSON object")
    if key in holder and not isinstance(holder[key], kind):
        raise ValueError(f"its '{key}' is not {'an object' if kind is dict else 'a list'}")
    return holder.get(key)


def _without_if_empty(text: str, path: list[str], kept: Collection[str]) -> str:
    return jsonc.remove(text, path) if path[-1] not in kept and jsonc.is_empty(text, path) else text


def _entries(text: str, event: str) -> Any:
    return _checked_member(_checked_member(jsonc.loads(text), "hooks", dict) or {}, event, list)


def _hook_calls(entries: list[Any] | None) -> dict[tuple[str | int, ...], str]:
    """Return the commands that call `lorepath hook`, by their place. An entry is one handler, or a group of them."""
    handlers: dict[tuple[str | int, ...], Any] = {}
    for number, entry in enumerate(entries or ()):
        if isinstance(entry, dict) and isinstance(entry.get("hooks"), list):
            handlers |= {(number, "hooks", place): each for place, each in enumerate(entry["hooks"])}
        else:
            handlers[number,] = entry
    commands = {place: each.get("command") for place, each in handlers.items() if isinstance(each, dict)}
    return {place: each for place, each in commands.items() if isinstance(each, str) and _CALLS_US.search(each)}


def _without_calls(text: str, event: str) -> str:
    for place, command in reversed(_hook_calls(_entries(text, event)).items()):
        if _is_plain(command):
            alone = len(place) == 1 or len(_entries(text, event)[place[0]]["hooks"]) == 1
            text = jsonc.remove(text, ["hooks", event, *(place[:1] if alone else place)])
    return text


def _is_plain(command: str) -> bool:
    return bool(installed_words(command) or _PLAIN_CALL.fullmatch(command))
