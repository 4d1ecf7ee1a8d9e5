"""This module checks whether a found decision's code is still there. That is a remark, and makes nothing stale."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from lorepath.core.errors import ReadError
from lorepath.core.model.data import CallData
from lorepath.core.model.found_decisions import is_found
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.noise import noise_of_path
from lorepath.core.model.provenance import artifact
from lorepath.memories.reasoning.file_decisions import present_names
from lorepath.readers.decoding import read_text
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects.folders import inside

# A shorter line, such as a closing bracket, is in every file; and fewer lines than this go with any small edit.
_TELLING_CHARS, _FEWEST_LINES = 10, 3
_MOSTLY_GONE = 1 / 3


def decisions_with_code_gone(caller: Caller, graph: Graph, decisions: Sequence[Stored]) -> set[str]:
    """Return the ids of found decisions whose commit has under a third of its lines left in its files, even moved."""
    own = [each.id for each in decisions if is_found(each.node) and each.scope in caller.here.family]
    if not own or graph.view.historical:
        return set()
    # Imported here, since most reads show no found decision and never start git.
    from lorepath.readers.git_contents import patches

    grounds = graph.linked(own, "out", "derived_from")
    commits = {key: commit for key, found in grounds.items() if (commit := _commit_of(graph, found[0]))}
    root = caller.here.root
    written = patches(root, set(commits.values()))
    files = graph.get(artifact(caller.project, path).id for each in written.values() for path in each.added)
    moved = {files[key].node.text: path for key, path in present_names(caller, graph, files.values()).items()}

    @cache
    def lines_of(path: str) -> set[str]:
        with suppress(OSError, ReadError):
            if inside(file := (root / moved.get(path, path)).resolve(), root) and file.is_file():
                return set(map(_bare, read_text(file).splitlines()))
        return set()

    gone = []
    for commit, patch in written.items():
        added = [
            (path, _bare(line)) for path, lines in patch.added.items() if not noise_of_path(path) for line in lines
        ]
        left = [line in lines_of(path) for path, line in added if len(line) >= _TELLING_CHARS]
        if len(left) >= _FEWEST_LINES and sum(left) < _MOSTLY_GONE * len(left):
            gone.append(commit)
    return {key for key, start in commits.items() if any(each.startswith(start) for each in gone)}


def _commit_of(graph: Graph, ground: Stored) -> str | None:
    """Return the commit that came of a decision's ground. For a plan, that is the first its thread then made."""
    node = ground.node
    if node.kind == Kind.COMMIT:
        return node.ref
    if node.kind not in (Kind.PLAN, Kind.TURN, Kind.APPROVAL) or not node.thread or (ground.step or 0) < 0:
        return None
    calls = threads.live_events(graph, node.thread, [Kind.TOOL_CALL], first=ground.step or 0)
    return next((each for call in calls for each in CallData.of(call).commits if each.isalnum()), None)


def _bare(line: str) -> str:
    return "".join(line.split()).replace("'", '"').rstrip(",;")
