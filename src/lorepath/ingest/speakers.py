"""Whose words a session is, when it is kept in a repository: those of whoever first committed it."""

from collections.abc import Sequence
from pathlib import Path

from lorepath.ingest.run import Run
from lorepath.ingest.transcript_cursors import Transcript
from lorepath.projects.folders import folder_at, inside
from lorepath.readers import git
from lorepath.readers.git import Author
from lorepath.readers.listing import is_session_log

_UNNAMED = "someone"


def with_speakers(run: Run, files: Sequence[Transcript]) -> list[Transcript]:
    """The same files. One of Aider's or SpecStory's that another person committed has that person's name."""
    kept: dict[Path, dict[str, Path]] = {}
    for file in (each for each in files if is_session_log(each.path.as_posix())):
        if (folder := folder_at(file.path.parent)).is_repository and (name := inside(file.path, folder.root)):
            kept.setdefault(folder.root, {})[name] = file.path
    speakers: dict[Path, str] = {}
    for root, paths in kept.items():
        addresses = own_addresses(run, root)
        speakers |= {paths[name]: speaker_for(each, addresses) for name, each in git.first_authors(root, paths).items()}
    return [each._replace(speaker=speakers.get(each.path, each.speaker)) for each in files]


def own_addresses(run: Run, root: Path) -> set[str]:
    return {each.lower() for each in (*run.workspace.settings.emails, git.user_email(root)) if each}


def speaker_for(author: Author | None, addresses: set[str]) -> str:
    """Empty for the owner."""
    if author is None:
        return _UNNAMED
    return "" if author.email.lower() in addresses else author.name or _UNNAMED
