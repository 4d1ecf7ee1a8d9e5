"""The table of hosts: a row for each module in `known/`, and the rows of `read_only.py`."""

import os
import re
from functools import cache
from importlib import import_module

from lorepath.hosts import known, read_only
from lorepath.hosts.host import Host

_MODULES = [name[:-3] for name in os.listdir(known.__path__[0]) if name.endswith(".py") and name[0].isalpha()]
DEFAULT = "claude"


def host_named(name: str) -> Host:
    """Return the host of this name, loading no other module. An unknown name gives a host that declares nothing."""
    other = read_only.HOSTS.get(name, Host(name))
    return import_module(f"{known.__name__}.{name}").HOST if name in _MODULES else other


@cache
def hosts() -> dict[str, Host]:
    return {name: host_named(name) for name in sorted({*_MODULES, *read_only.HOSTS})}


@cache
def project_folders() -> str:
    """Return a regular expression for the name of any host's folder in a project."""
    return "|".join(re.escape(each.project_folder) for each in hosts().values() if each.project_folder)


def outside_worktree(folder: str) -> str:
    """Return the repository around a worktree that a host made in it, which is all that is known of a removed one."""
    for each in (each for each in hosts().values() if each.worktrees):
        folder = folder.partition(f"/{each.worktrees}/")[0]
    return folder


def is_plan_draft(path: str) -> bool:
    return any(f"/{each.plan_drafts}/" in path for each in hosts().values() if each.plan_drafts)
