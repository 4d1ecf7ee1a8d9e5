"""The checks for `doctor` of what is installed in each host, whether it can still work, and when each hook last ran."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec import Struct

from lorepath.admin.hook_trial import fault_of
from lorepath.admin.install import edits_for, text_of
from lorepath.core.model.clock import to_datetime
from lorepath.core.secrets.redaction import redact
from lorepath.hosts.command_line import command_line, installed_words
from lorepath.hosts.edits import CombinedEdit, Edit, JsonHooks, JsonServer, Plugin, TomlServer, updates
from lorepath.hosts.table import hosts
from lorepath.workspace import hook_runs


class InstalledHost(Struct, kw_only=True):
    """A host that has Lorepath in its settings, or whose hooks have run, as a plugin's do."""

    host: str
    commands: dict[str, bool] = {}
    """The programs that its settings name, and whether each still exists."""
    hooks: dict[str, datetime | None] = {}
    """The time at which each hook last ran, by the host's name for its event."""
    hooks_missing: list[str] = []
    """The events that `install` would add to its settings, or would extend to more tools."""
    problems: list[str] = []


def installed_hosts(checkout: Path) -> list[InstalledHost]:
    """Return the hosts that use Lorepath. Their hooks are tried, but none that a file in `checkout` names."""
    return [found for name in hosts() if (found := _look_into(name, checkout))]


def _look_into(host: str, checkout: Path) -> InstalledHost | None:
    found, programs, kept, faults = InstalledHost(host=host), [], [], []
    called: dict[str, str] = {}
    outdated: list[str] = []
    to_try: set[str] = set()
    for path, edit, present in _entries_present(host):
        if isinstance(edit, JsonServer | TomlServer):
            words = _words_of(present)
            programs += words[:1]
            kept = [word for pair in pairwise(words) if pair[0] in ("--store", "--blueprint") for word in pair]
            if any(field[0].startswith("env") for field, _ in updates(present, edit.entry)):
                faults.append(f"Lorepath's entry in {path} does not pass on every variable that the server needs.")
        elif isinstance(edit, JsonHooks | Plugin):
            called |= present
            if not _is_the_repositorys(path, checkout):
                to_try |= set(filter(installed_words, present.values()))
            outdated += edit.outdated(text_of(path)) if present else []
    for event in hosts()[host].hooks.events:
        ran = hook_runs.last_run(host, event)
        if ran or (event in called and event not in outdated):
            found.hooks[event] = to_datetime(ran) if ran else None
        if event in outdated or ((programs or called) and event not in found.hooks):
            found.hooks_missing.append(event)
    named = (*programs, *(_program_of(each) for each in called.values() if each))
    found.commands = {each: bool(shutil.which(each)) for each in named}
    # A bare name is looked for on the host's PATH, which may not be this one.
    gone = (each for each, exists in found.commands.items() if not exists and Path(each).is_absolute())
    faults += [f"{hosts()[host].title} is set to run {each}, which is not there." for each in gone]
    for command in sorted(to_try):
        if found.commands[_program_of(command)] and (fault := fault_of(command, hosts()[host].hooks.shells)):
            faults.append(f"{hosts()[host].title}'s hook {fault}.")
    advice = redact(command_line(["lorepath", "install", host, *kept]))
    found.problems = [f"{fault} Run `{advice}`." for fault in faults]
    return found if found.commands or found.hooks else None


def _is_the_repositorys(settings: Path, checkout: Path) -> bool:
    """Return whether a variable or a link has made a file of this checkout pass for the user's settings."""
    inside, at_home = (each.resolve().is_relative_to(checkout.resolve()) for each in (settings, Path.home()))
    return inside and not at_home


def _program_of(command: str) -> str:
    program = (installed_words(command) or shlex.split(command, posix=os.name != "nt"))[0].strip('"')
    return os.path.normpath(program)


def _entries_present(host: str) -> Iterator[tuple[Path, Edit, dict[str, Any]]]:
    for path, whole in edits_for(host, ()).items():
        for edit in whole.parts if isinstance(whole, CombinedEdit) else [whole]:
            # A malformed file is the host's to complain of.
            with suppress(OSError, ValueError, RecursionError):
                if isinstance(edit, JsonServer | TomlServer | JsonHooks | Plugin):
                    present = edit.installed(text_of(path))
                    if isinstance(present, dict):
                        yield path, edit, present


def _words_of(server: dict[str, Any]) -> list[str]:
    parts = (server[key] for key in ("command", "args") if key in server)
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]
