"""The plans that Claude Code drafts inside a project, where `plansDirectory` puts them. Writing one is no edit."""

import posixpath
from pathlib import Path

from lorepath.hosts.home import Home
from lorepath.hosts.table import host_named
from lorepath.readers.transcripts.tools import Call, relative_path


def drafts_a_plan(call: Call, slug: str, cwd: str | None) -> bool:
    """Return whether a call writes the session's own plan, which its `slug` names, or another in that folder."""
    if not (call.edits and cwd and call.paths[0].endswith(".md")) or Path(call.paths[0]).is_absolute():
        return False
    folder, name = posixpath.split(call.paths[0])
    return name == f"{slug}.md" or (bool(folder) and folder == _plans_folder(cwd))


def _plans_folder(cwd: str) -> str:
    home = Home.current()
    files = [Path(cwd, ".claude", each) for each in ("settings.local.json", "settings.json")]
    found = home.folders_set([*files, home.folder_of(*host_named("claude").folder) / "settings.json"], "plansDirectory")
    return relative_path(found[0].as_posix(), cwd) if found else ""
