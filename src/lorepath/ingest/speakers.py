"""Whose words a session is, when it is kept in a repository: those of whoever first committed it."""

from collections.abc import Sequence
from pathlib import Path

from lorepath.ingest.run import Run
from lorepath.ingest.transcript_cursors import Transcript
from lorepath.model.scopes import is_owner
from lorepath.projects.folders import folder_at, inside
from lorepath.readers import git
from lorepath.readers.listing import is_session_log


class Speakers:
    """The names under which one repository's authors are stored."""

    def __init__(self, run: Run, root: Path) -> None:
        self.own_addresses = git.own_addresses(root, run.workspace.settings.emails)
        self._owner = run.workspace.owner

    def name_of(self, author: git.Author) -> str:
        """Empty for the owner, and never a name that could pass for theirs."""
        if author.email.lower() in self.own_addresses:
            return ""
        return next((each for each in author if not is_owner(each, self._owner)), "someone")


def with_speakers(run: Run, files: Sequence[Transcript]) -> list[Transcript]:
    """The same files. One that another person committed has their name, and stays in that repository's project."""
    kept: dict[Path, dict[str, Transcript]] = {}
    for file in (each for each in files if is_session_log(each.path.as_posix())):
        if (folder := folder_at(file.path.parent)).is_repository and (name := inside(file.path, folder.root)):
            kept.setdefault(folder.root, {})[name] = file
    others = {}
    for root, named in kept.items():
        speakers = Speakers(run, root)
        for name, author in git.first_authors(root, named).items():
            if speaker := speakers.name_of(author):
                others[named[name]] = named[name]._replace(speaker=speaker, kept_in=str(root))
    return [others.get(each, each) for each in files]
