"""The stage of an ingest that reads agents' history: their transcripts and memories, and the user's own rule files."""

import os
from collections.abc import Iterator
from pathlib import Path

from lorepath.hosts.home import Home
from lorepath.hosts.table import hosts
from lorepath.ingest.documents import Documents
from lorepath.ingest.entire import read_checkpoints
from lorepath.ingest.host_memories import MEMORIES, HostMemories
from lorepath.ingest.project_router import Router
from lorepath.ingest.run import Run, shown
from lorepath.ingest.transcript_cursors import Transcript
from lorepath.ingest.transcripts import Transcripts
from lorepath.ingest.trees import Tree
from lorepath.readers.folder_files import is_session_log
from lorepath.readers.registry import readers
from lorepath.readers.transcripts.session_files import matching
from lorepath.workspace.projects.folders import inside


def read_agent_history(run: Run, documents: Documents, *, everything: bool, asked: bool, sent: bool = False) -> None:
    """Read the user's own rule files and the agents' transcripts. `everything` takes other projects' threads too."""
    for tree, names in own_rule_files(run):
        documents.read(tree, dict.fromkeys(names, "rules"))
        documents.retire_missing(tree, ".")
    home = Home.current(run.here.root)
    files: list[Transcript] = []
    for reader in readers():
        try:
            files += [Transcript(Path(path), shown(path), required=True) for path in reader.discover(home)]
        except Exception as error:  # A reader may be a third party's.
            run.skip(home.folder, f"the {reader.name} reader failed to look for history ({type(error).__name__})")
    files = [each for each in files if not is_excluded(run, each.path)]
    router = Router(run, discovered=True, everything=everything, asked=asked, sent=sent)
    # Originals come first and the poorest copies last, so that nothing is stored only to be replaced.
    Transcripts(run, router).read([each for each in files if not is_session_log(each.cited)])
    has_checkpoints = read_checkpoints(run, router)
    Transcripts(run, router).read([each for each in files if is_session_log(each.cited)])
    HostMemories(run, router).read()
    if not (files or has_checkpoints or run.places(MEMORIES)):
        run.report.notices.append("No agent history was found in the home folder. Give its path if it is elsewhere.")
    if untraced := sorted(router.untraced):
        run.report.notices.append(
            f"Sessions from {', '.join(untraced[:3])} were left out: the folder is gone, and nothing shows that it "
            "was a worktree of this project. See `lorepath sources`."
        )


def is_excluded(run: Run, path: Path) -> bool:
    """Return whether a session log that is kept in the project is excluded, as any of its other files can be."""
    name = inside(path, run.here.root) or ""
    return is_session_log(name) and name in run.exclusions(run.here.root)


def own_rule_files(run: Run) -> Iterator[tuple[Tree, list[str]]]:
    for host in (each for each in hosts().values() if each.rules.users):
        root = Path(os.path.realpath(Home.current().folder_of(*host.folder)))
        names = [path.relative_to(root).as_posix() for glob in host.rules.users for path in matching(glob, [root])]
        yield Tree(root, run.workspace.user, prefix=f"{shown(root)}/", trusted=True), names
