"""Named queries over the commits that changed files."""

from collections.abc import Iterable

from lorepath.core.model.nodes import Stored
from lorepath.store.graph import Graph

_COMMITS = "n.kind = 'commit' AND n.ended_at IS NULL"


def latest_commits(graph: Graph, projects: Iterable[str], count: int) -> list[Stored]:
    """Return up to `count` of the projects' most recently stored commits, the newest first."""
    sql = f"SELECT n.seq FROM nodes n WHERE {_COMMITS} AND n.scope = ? ORDER BY n.seq DESC LIMIT ?"
    return _newest(graph, sql, projects, count)


def commits_changing(graph: Graph, artifacts: Iterable[str], count: int) -> list[Stored]:
    """Return up to `count` of the most recently stored commits that changed any of these files, the newest first."""
    sql = (
        "SELECT g.node FROM edges g CROSS JOIN nodes n WHERE g.target = ? AND g.relation = 'affects' "
        f"AND n.seq = g.node AND {_COMMITS} ORDER BY g.node DESC LIMIT ?"
    )
    return _newest(graph, sql, artifacts, count)


def first_commit_changing(graph: Graph, artifact: str, start: int, end: int) -> Stored | None:
    """Return the earliest commit that changed a file between two times."""
    sql = (
        "SELECT g.node FROM edges g CROSS JOIN nodes n WHERE g.target = ? AND g.relation = 'affects' "
        f"AND n.seq = g.node AND {_COMMITS} AND n.occurred_at BETWEEN ? AND ? ORDER BY n.occurred_at, n.seq LIMIT 1"
    )
    return next(iter(graph.at(seq for (seq,) in graph.db.query(sql, (artifact, start, end))).values()), None)


def _newest(graph: Graph, sql: str, keys: Iterable[str], count: int) -> list[Stored]:
    found = graph.at({seq for key in keys for (seq,) in graph.db.query(sql, (key, count))})
    return sorted(found.values(), key=lambda each: (-(each.node.occurred_at or 0), -each.seq))[:count]
