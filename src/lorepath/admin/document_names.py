"""The other names that a document has had. Its ids come from its name, so each name holds a copy of its text.

Files that were filled in from one template are as alike as two revisions of one file, so likeness never counts.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from lorepath.core.model.nodes import Stored
from lorepath.core.model.provenance import artifact
from lorepath.readers import checkout_files
from lorepath.store import erasure
from lorepath.store.graph import Graph
from lorepath.store.identities import same_as
from lorepath.store.rows import Row


class _Version(NamedTuple):
    """The title and texts of a document as it was first or last read."""

    title: str
    texts: frozenset[str]


class DocumentNames:
    """Every document that a view's scopes have ever held, by the key of its source."""

    def __init__(self, graph: Graph, root: Path) -> None:
        rows = [row for row in erasure.rows_in_scopes(graph, graph.view.scopes) if row.origin == "document"]
        self._rows: dict[str, list[Row]] = defaultdict(list)
        nodes: dict[str, list[Stored]] = defaultdict(list)
        for row, stored in zip(rows, erasure.loaded(graph, rows), strict=True):
            if row.source and stored.node.path:
                self._rows[row.source].append(row)
                nodes[row.source].append(stored)
        paths = {key: own[-1].node.path or "" for key, own in nodes.items()}
        self._gone = {
            key
            for key, own in nodes.items()
            if all(each.retired for each in own) or not checkout_files.exists(root, paths[key].partition("!/")[0])
        }
        files = {artifact(nodes[key][0].scope, path).id: key for key, path in paths.items()}
        same = same_as(graph, files)
        self._in_git = {key: {files[each] for each in same[own] if each in files} - {key} for own, key in files.items()}
        self._versions = {key: _versions(own) for key, own in nodes.items()}
        self._last = {key: _last_texts(self._rows[key], own) for key, own in nodes.items()}
        self._by_version: dict[_Version, set[str]] = defaultdict(set)
        for key, versions in self._versions.items():
            for each in (one for one in versions if one.texts):
                self._by_version[each].add(key)

    def rows_of_other_names(self, sources: Collection[str]) -> list[Row]:
        """Return all that was read under these documents' earlier names and, if they are gone, their later ones."""
        named = {key for key in sources if key in self._versions}
        found = named | {new for old in named & self._gone for new in self._became(old)}
        waiting = sorted(found)
        for key in waiting:
            earlier = (self._names_of(key) & self._gone) - found
            found |= earlier
            waiting += earlier
        reused = {old for key in found for old in self._renamed_in_git(key)} - found
        return [
            *(row for key in sorted(found - named) for row in self._rows[key]),
            *(row for key in sorted(reused) for row in self._dropped_from(key)),
        ]

    def _became(self, old: str) -> list[str]:
        """Return the present files that a missing one is now: those read after it that have held all its text.

        A rename with edits is only git's guess, which alone is not enough to erase a file that is in use.
        """
        return [
            key
            for key in self._names_of(old) - self._gone
            if self._rows[key][0].seq > self._rows[old][0].seq and self._has_held(key, old)
        ]

    def _has_held(self, source: str, old: str) -> bool:
        """Return whether a document has had every line that another had at its end, whatever was added among them."""
        texts = self._last[old]
        return bool(texts) and any(
            all(any(_has_lines(whole, text) for whole in version.texts) for text in texts - version.texts)
            for version in self._versions[source]
        )

    def _names_of(self, source: str) -> set[str]:
        identical = (self._by_version[each] for each in self._versions[source])
        return self._renamed_in_git(source).union(*identical) - {source}

    def _renamed_in_git(self, source: str) -> set[str]:
        """Return the names that git links with this one and that share its title or text. Git also links lookalikes."""
        own = self._versions[source]
        return {
            other
            for other in self._in_git[source]
            if any(one.title == two.title or one.texts <= two.texts for one in own for two in self._versions[other])
            or self._has_held(other, source)
        }

    def _dropped_from(self, source: str) -> list[Row]:
        """Return, for a name that another file has taken since, the parts that it no longer has."""
        current = {row.id for row in self._rows[source] if row.ended_at is None}
        return [row for row in self._rows[source] if row.id not in current]


def _has_lines(whole: str, part: str) -> bool:
    """Return whether a text has all the lines of another, in their order."""
    remaining = map(str.strip, whole.splitlines())
    return all(line in remaining for line in map(str.strip, part.splitlines()) if line)


def _last_texts(rows: Sequence[Row], nodes: Sequence[Stored]) -> set[str]:
    """Return the texts that a document has, or had when it was last read."""
    last = None if any(row.ended_at is None for row in rows) else max(row.ended_at or 0 for row in rows)
    latest = {row.id: (row, each.node) for row, each in sorted(zip(rows, nodes, strict=True), key=lambda x: x[0].seq)}
    return {node.text for row, node in latest.values() if row.ended_at == last and node.text}


def _versions(nodes: Sequence[Stored]) -> set[_Version]:
    """Return a document as its earliest revisions have it, and as its latest do."""
    in_order = sorted(nodes, key=lambda each: each.seq)
    last_end = [each for each in in_order if not each.retired]
    found = set()
    for order in filter(None, (in_order[::-1], in_order, last_end)):
        parts = sorted({each.id: each.node for each in order}.values(), key=lambda node: node.start_line or 0)
        title = next((node.title.partition(" › ")[0] for node in parts if node.title), "")
        found.add(_Version(title, frozenset(node.text for node in parts if node.text)))
    return found
