"""A repository's history into the store. Only commits that are new since the last run are asked for."""

from contextlib import suppress
from itertools import islice

from lorepath.errors import ReadError
from lorepath.ingest.run import Cursor, Run, shown, stamp_of
from lorepath.ingest.trees import Tree
from lorepath.knowledge.repository import commit_id, commit_nodes
from lorepath.model.nodes import Node
from lorepath.model.records import Commit
from lorepath.readers import git
from lorepath.reasoning.records import revert_outcome
from lorepath.store.writer import Writer

_BATCH_COMMITS = 1000


def read_history(run: Run, tree: Tree) -> None:
    if tree.head is None:
        return
    place = f"git:{tree.scope}:{shown(tree.root)}"
    version = str(git.VERSION)
    with suppress(OSError):
        version += stamp_of([tree.root / ".mailmap"])
    cursor = run.cursor(place)
    known = cursor.stamp if cursor and cursor.version == version and not run.reread else None
    if known == tree.head:
        run.report.files_unchanged += 1
        return
    commits, done = git.commits(tree.root, tree.head, known), 0
    try:
        while True:
            run.progress("Commits", done, 0)
            batch = list(islice(commits, _BATCH_COMMITS))
            with run.batch() as writer:
                run.register(writer)
                _store(run, writer, tree.scope, batch)
                if len(batch) < _BATCH_COMMITS:
                    run.save(writer, {place: Cursor(stamp=tree.head, reader="git", version=version)})
                    break
            done += len(batch)
    except ReadError as error:
        run.skip(tree.root / ".git", error)
    else:
        run.report.files_read += 1


def _store(run: Run, writer: Writer, project: str, commits: list[Commit]) -> None:
    nodes: list[Node] = []
    reverts = []
    for commit in commits:
        nodes += commit_nodes(project, commit)
        if commit.reverts or commit.message.startswith('Revert "'):
            reverts.append((nodes[-1], [commit_id(project, each) for each in commit.reverts]))
    writer.put(project, nodes)
    for node, ids in reverts:
        with run.workspace.read() as graph:
            undone = list(graph.get(ids))
            decisions = [each.id for found in graph.linked(undone, "out", "implements").values() for each in found]
        writer.put(project, [revert_outcome(node, [*undone, *decisions])])
