"""The stage of an ingest that stores a repository's commits. Git is asked only for those that are new."""

import os
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.core.model.ids import make_id
from lorepath.core.model.nodes import Node
from lorepath.core.model.records import Commit
from lorepath.ingest.run import Cursor, Run, shown
from lorepath.ingest.trees import Tree
from lorepath.memories.knowledge.repository import commit_id, commit_nodes, says_less
from lorepath.memories.reasoning.records import revert_outcome
from lorepath.readers import git
from lorepath.readers.limits import MAX_DOCUMENT_BYTES
from lorepath.store.writer import Writer
from lorepath.workspace.projects.folders import git_folder

_BATCH_COMMITS = 1000
_LACKING = {"paths": "the changed files", "renames": "any renames with edits"}


def read_commits(run: Run, tree: Tree) -> None:
    if tree.refusal:
        run.skip(tree.cite(".git"), tree.refusal)
    if tree.head is None:
        return
    prefix, version = f"git:{tree.scope}:", _version(tree.root)
    own = prefix + shown(tree.root)
    # What any checkout of the project has read in full need not be read for this one.
    known = [
        cursor
        for place in run.places(prefix)
        if (cursor := run.cursor(place)) and cursor.version == version and not run.starts_over(cursor)
        if place == own or not cursor.skips
    ]
    if any(cursor.stamp == tree.head for cursor in known):
        run.report.files_unchanged += 1
        return
    commits, done, finished = git.commits(tree.root, tree.head, [cursor.stamp for cursor in known]), 0, False
    unknown: Counter[str] = Counter()
    try:
        while not finished:
            if done and run.seconds_left < 0:
                run.behind.checkout = True
                break
            run.progress("Commits", done, 0)
            batch = list(islice(commits, _BATCH_COMMITS))
            done, finished = done + len(batch), len(batch) < _BATCH_COMMITS
            with run.batch() as writer:
                run.register(writer)
                news = _not_known_better(writer, tree.scope, _not_held_elsewhere(run, writer, tree.scope, batch))
                _store(run, writer, tree.scope, news)
                unknown.update(each.unknown for each in news if each.unknown)
                skips = sum(each.skips for each in known) + sum(unknown[each] for each in _LACKING)
                # Parents come first, so all that lies behind a batch's last commit has been stored.
                stamp = tree.head if finished else batch[-1].hash
                run.save(writer, {own: Cursor(stamp=stamp, reader="git", version=version, skips=skips)})
    except ReadError as error:
        run.skip(tree.cite(".git"), error)
    else:
        run.report.files_read += 1
    _report_missing_history(run, tree, unknown)


def _report_missing_history(run: Run, tree: Tree, unknown: Counter[str]) -> None:
    if lacking := [f"{what} of {_counted(unknown[key])}" for key, what in _LACKING.items() if unknown[key]]:
        run.skip(
            tree.cite(".git"),
            f"{' and '.join(lacking)} were left out, because this clone lacks their objects and nothing is fetched;"
            " ingest a full clone, or fetch them and run `lorepath ingest --reread`",
        )
    if unknown["parents"]:
        run.report.notices.append(
            f"This clone is shallow, so older history and the changed files of {_counted(unknown['parents'])}"
            " were left out. After `git fetch --unshallow`, `lorepath ingest` reads them."
        )


def _counted(commits: int) -> str:
    return f"{commits:,} commit{'s' * (commits != 1)}"


def _version(root: Path) -> str:
    """Return a hash of what makes one head give another history: the reader, the mail map and a clone's depth."""
    return make_id(git.VERSION, _contents(root / ".mailmap"), _contents(git_folder(root) / "shallow"))


def _contents(path: Path) -> bytes:
    with suppress(OSError):
        if os.path.isfile(path):
            with path.open("rb") as stream:
                return stream.read(MAX_DOCUMENT_BYTES)
    return b""


def _not_held_elsewhere(run: Run, writer: Writer, project: str, commits: list[Commit]) -> list[Commit]:
    """Return the commits that no merged project has yet, since merged projects keep one copy between them."""
    ids = [commit_id(other, each.hash) for other in run.here.family if other != project for each in commits]
    held = {node.ref for node in writer.current(ids).values()}
    return [each for each in commits if each.hash not in held]


def _not_known_better(writer: Writer, project: str, commits: list[Commit]) -> list[Commit]:
    ids = [commit_id(project, each.hash) for each in commits if each.unknown]
    stored = {node.ref: node for node in writer.current(ids).values()}
    return [each for each in commits if not (each.hash in stored and says_less(each, stored[each.hash]))]


def _store(run: Run, writer: Writer, project: str, commits: list[Commit]) -> None:
    nodes: list[Node] = []
    reverts = []
    for commit in commits:
        nodes += commit_nodes(project, commit)
        if commit.reverts or commit.message.startswith('Revert "'):
            reverts.append((nodes[-1], [commit_id(key, each) for each in commit.reverts for key in run.here.family]))
    writer.put(project, nodes)
    for node, ids in reverts:
        with run.workspace.read() as graph:
            undone = list(graph.get(ids))
            decisions = [each.id for found in graph.linked(undone, "out", "implements").values() for each in found]
        writer.put(project, [revert_outcome(node, [*undone, *decisions])])
