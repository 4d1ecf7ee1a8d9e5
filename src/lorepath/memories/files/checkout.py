"""The files that are in the caller's checkout now, and the names under which the past knew them."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from lorepath.core.model.nodes import Stored
from lorepath.core.model.provenance import artifact, source_key
from lorepath.memories.files.roles import role_of
from lorepath.readers import checkout_files
from lorepath.store import file_words
from lorepath.store.file_words import FileWords, ListedFile
from lorepath.store.graph import Graph
from lorepath.store.rows import rows_where
from lorepath.workspace.ignored_paths import Exclusions, remembered_patterns
from lorepath.workspace.workspace import Workspace

# More renames of one file than this are a cycle.
_RENAMES = 12
_OUTSIDE = re.compile(r"^(?:[/\\]|\w:)|(?:^|[/\\])\.(?:\.|git)[/\\]")


class Checkout:
    """The files of the caller's checkout, as the graph and the word index know them."""

    def __init__(self, workspace: Workspace, graph: Graph) -> None:
        self.graph, self.projects, self._root = graph, workspace.here.family, workspace.here.root
        indexed = graph.view.checkouts & file_words.checkouts_of(graph, self.projects).keys()
        self.index = FileWords(graph, min(indexed, default=""))
        self._listed = {file.path: file for file in self.index.files}
        self._exclusions = Exclusions(self._root, remembered_patterns(workspace))
        self._names: dict[str, str | None] = {}
        self._paths: dict[str, str] = graph.cache.setdefault(Checkout, {})
        """This holds the path of each artifact that has been asked for, which is empty for a hidden one."""

    def file(self, path: str) -> ListedFile:
        return self._listed.get(path) or ListedFile(path, "", role_of(path, self._listed), 0)

    def is_listed(self, path: str) -> bool:
        return path in self._listed

    def present_names(self, paths: Iterable[str]) -> dict[str, str]:
        """Return each file's present name, leaving out files that are gone, excluded, noise or withheld by policy."""
        wanted = list(dict.fromkeys(paths))
        trails = {path: path for path in wanted if path not in self._names}
        self._names |= dict.fromkeys(trails)
        arrived: dict[str, str] = {}
        for _ in range(_RENAMES):
            arrived |= {path: name for path, name in trails.items() if self._exists(name)}
            missing = {path: name for path, name in trails.items() if path not in arrived}
            if not missing:
                break
            renamed = self._renamed(set(missing.values()))
            trails = {path: renamed[name] for path, name in missing.items() if name in renamed}
        usable = (name for name in arrived.values() if self.file(name).role != "noise" and name not in self._exclusions)
        allowed = self._allowed(list(dict.fromkeys(usable)))
        self._names |= {path: name for path, name in arrived.items() if name in allowed}
        return {path: name for path in wanted if (name := self._names[path])}

    def changed_by(self, commits: Sequence[Stored]) -> list[list[str]]:
        """Return each commit's files under their present names."""
        ids = [[link.target for link in each.node.links if link.relation == "affects"] for each in commits]
        fresh = {each for own in ids for each in own if each not in self._paths}
        self._paths |= dict.fromkeys(fresh, "") | {each.id: each.node.text for each in self.graph.get(fresh).values()}
        paths = [[self._paths[each] for each in own] for own in ids]
        names = self.present_names(path for own in paths for path in own)
        return [list(dict.fromkeys(filter(None, map(names.get, own)))) for own in paths]

    def ids_through_renames(self, path: str) -> set[str]:
        """Return the ids of a file's artifacts, under its present name and its former ones."""
        found, frontier = set[str](), set(self._ids_of(path))
        while frontier:
            found |= frontier
            frontier = {edge.source for edge in self.graph.edges(frontier, "in", ["renamed_to"])} - found
        return found

    def _ids_of(self, path: str) -> list[str]:
        return [artifact(project, path).id for project in self.projects]

    def _exists(self, path: str) -> bool:
        """Tell whether the path is one of the project's own files. A session can name any path at all."""
        return (path in self._listed or not _OUTSIDE.search(path)) and checkout_files.is_file(self._root, path)

    def _renamed(self, paths: set[str]) -> dict[str, str]:
        """Return the name that each of these files was last given."""
        old = {each: path for path in paths for each in self._ids_of(path)}
        edges = sorted(self.graph.edges(old, "out", ["renamed_to"]), key=lambda edge: edge.stated_by.seq)
        new = self.graph.get(edge.target for edge in edges)
        return {old[edge.source]: new[edge.target].node.text for edge in edges if edge.target in new}

    def _allowed(self, paths: list[str]) -> set[str]:
        """Return the paths that policy allows. It judges each path's artifact, with a page's own labels."""
        gate, project = self.graph.view.gate, self.projects[0]
        if gate is None or not paths:
            return set(paths)
        pages = (source_key(key, path) for path in paths for key in self.projects)
        rows = {row.source: row.seq for row in rows_where(self.graph, "source", pages) if row.ended_at is None}
        labels = {each.node.path: each.node.labels for each in self.graph.unchecked(rows.values())}
        nodes = (replace(artifact(project, path), labels=labels.get(path, ())) for path in paths)
        verdicts = gate([Stored(node, 0, project, "", 0, None, retired=False) for node in nodes])
        return {path for path, allowed in zip(paths, verdicts, strict=True) if allowed}
