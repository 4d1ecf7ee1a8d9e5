"""The table of hosts: every module in `known/` is a row."""

import os
import re
from functools import cache
from importlib import import_module

from lorepath.hosts import known
from lorepath.hosts.host import Host

NAMES = sorted(name[:-3] for name in os.listdir(known.__path__[0]) if name.endswith(".py") and name[0].isalpha())
DEFAULT = "claude"


def host_named(name: str) -> Host:
    """Return the host of this name, loading no other. An unknown name gives a host that declares nothing."""
    return import_module(f"{known.__name__}.{name}").HOST if name in NAMES else Host(name)


@cache
def hosts() -> dict[str, Host]:
    return {name: host_named(name) for name in NAMES}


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
