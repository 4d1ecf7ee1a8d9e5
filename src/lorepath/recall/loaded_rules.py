"""The test of whether a host loads a rule by itself, so that a hook does not repeat it."""

import os
import posixpath
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.hosts.host import Host
from lorepath.hosts.table import host_named, hosts


def host_loads(item: Item, name: str, root: Path, reported: Collection[str] = ()) -> bool:
    """Return whether the host has the rule, or will get it on entering the rule's folder.

    `reported` are the real paths of the files that the host says it has loaded. It says so only after a session's
    start, and only Claude Code does.
    """
    path, host = item.source.path, host_named(name)
    if item.kind != Kind.DIRECTIVE or path is None or not host.rules.loaded:
        return False
    if reported:
        return os.path.realpath(root / path) in reported or ("/" in path and _has_its_name(host, path, root))
    return _has_its_name(host, path, root) or _is_in_main_file(host, path, root)


def _has_its_name(host: Host, path: str, root: Path) -> bool:
    rules, (folder, name) = host.rules, posixpath.split(path)
    if other := _other_hosts_folder(host, path):
        return re.fullmatch(rules.loaded, path[path.rindex(f"/{other}/") + 1 :]) is not None
    if name == rules.fallback and not os.path.isabs(path):
        return not any((root / posixpath.join(folder, each).lstrip("/")).exists() for each in rules.fallback_unless)
    return re.fullmatch(f"(?:.*/)?(?:{rules.loaded})", path) is not None


def _is_in_main_file(host: Host, path: str, root: Path) -> bool:
    """Return whether the host's own file is a link to this one, or imports it."""
    beside = "" if _other_hosts_folder(host, path) else posixpath.dirname(path)
    for folder in {beside, "", host.project_folder}:
        with suppress(OSError):
            own = root / folder / host.rules.main
            imports = re.findall(r"@(\S+)", own.read_text("utf-8", "replace")) if host.rules.imports else []
            targets = {os.path.realpath(each) for each in (own, *(own.parent / name for name in imports))}
            if os.path.realpath(root / path) in targets:
                return True
    return False


def _other_hosts_folder(host: Host, path: str) -> str:
    """Return the folder's name if the file holds the user's own rules for another host."""
    others = (each.folder[1] for each in hosts().values() if each is not host and each.folder[1])
    return next((each for each in others if f"/{each}/" in path and os.path.isabs(path)), "")
