"""`memory.graph`: state things, and walk and export the graph."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lorepath.api.group import Group, writes
from lorepath.core.arguments import at_least_one, many, one_of
from lorepath.core.errors import InputError, LorepathError, ReadError
from lorepath.core.model.clock import Moment, moment, to_datetime
from lorepath.core.model.kinds import KINDS, Kind
from lorepath.core.model.vocabulary import RELATIONS, is_custom
from lorepath.memories.knowledge import walks
from lorepath.memories.knowledge.resolved_graph import DIRECTIONS
from lorepath.memories.knowledge.statements import Statement, parse_rows, statement_writer
from lorepath.memories.knowledge.subgraph import GraphDiff, Subgraph, difference
from lorepath.store import integrity
from lorepath.store.identities import same_as
from lorepath.workspace.projects.folders import project_path

DEFAULT_LIMIT = 100
Texts = str | Sequence[str]


def _known(name: str, given: Texts, vocabulary: Mapping[str, object]) -> list[str]:
    return [each if is_custom(each) else one_of(name, each.lower(), vocabulary) for each in many(given)]


def _time(at: Moment | None) -> str | None:
    return None if at is None else to_datetime(moment(at)).isoformat()


class KnowledgeGraph(Group):
    """Named things and their relations. Wherever a node is asked for, give its id, its path or a name."""

    @writes
    def add(
        self,
        kind: str,
        name: str,
        *,
        text: str | None = None,
        aliases: Texts = (),
        confidence: float = 1.0,
        labels: Texts = (),
    ) -> str:
        """State that something exists. Adding the same kind and name again revises it."""
        row = Statement(
            name=name,
            kind=kind,
            text=text,
            aliases=tuple(many(aliases)),
            confidence=confidence,
            labels=tuple(many(labels)),
        )
        with statement_writer(self._workspace) as writing:
            return writing.state(row)

    @writes
    def link(self, source: str, relation: str, target: str, *, confidence: float = 1.0, labels: Texts = ()) -> str:
        """State an edge, and return the id of the statement."""
        row = Statement(
            source=source, relation=relation, target=target, confidence=confidence, labels=tuple(many(labels))
        )
        with statement_writer(self._workspace) as writing:
            return writing.state(row)

    @writes
    def fact(
        self,
        subject: str,
        attribute: str,
        value: str,
        *,
        confidence: float = 1.0,
        at: Moment | None = None,
        on_conflict: str | None = None,
        labels: Texts = (),
    ) -> str:
        """State one attribute. `on_conflict` is `newer_wins`, `higher_confidence_wins` or `keep_both`."""
        row = Statement(
            subject=subject,
            attribute=attribute,
            value=value,
            confidence=confidence,
            occurred_at=_time(at),
            labels=tuple(many(labels)),
        )
        with statement_writer(self._workspace, on_conflict) as writing:
            return writing.state(row)

    @writes
    def import_rows(
        self, rows: str | os.PathLike[str] | Iterable[Mapping[str, Any]], *, on_conflict: str | None = None
    ) -> int:
        """State another tool's rows, all or none: a JSON or JSON Lines file, or mappings. Returns their number."""
        if isinstance(rows, str | os.PathLike):
            path = project_path(os.fspath(rows), self._workspace.here.root, self._workspace.cwd)
            parsed = parse_rows(_read_rows(self._workspace.cwd / rows), path)
            parsed = [row if row.path else replace(row, path=path) for row in parsed]
        else:
            parsed = parse_rows(rows, "the input")
        with statement_writer(self._workspace, on_conflict, origin="tool") as writing:
            for row in parsed:
                try:
                    writing.state(row, create=True)
                except LorepathError as error:
                    about = row.name or row.source or row.subject
                    raise InputError(f"The row for {about!r} was refused, so nothing was imported. {error}") from error
        return len(parsed)

    def merge(self, source: str, into: str) -> str:
        """Declare that two nodes are one thing. `split` undoes it."""
        return self.link(source, "merged_into", into)

    def split(self, node: str) -> int:
        """Undo the merges of a node into others, or failing that of others into it. Returns their number."""
        with self._workspace.write() as writer, self._workspace.read() as graph:
            own = walks.find(self._workspace, graph, node).id
            merges = graph.edges([own], "out", ["merged_into"])
            merges = merges or graph.edges(same_as(graph, [own])[own], "in", ["merged_into"])
            stated = {edge.stated_by.id for edge in merges if edge.stated_by.node.kind == Kind.LINK}
            if not stated:
                raise InputError(f"{node!r} has not been merged with anything, so there is nothing to split.")
            writer.retire_ids(stated)
            return len(stated)

    def neighbors(
        self,
        node: str,
        *,
        depth: int = 1,
        direction: str = "both",
        relations: Texts = (),
        kinds: Texts = (),
        limit: int = DEFAULT_LIMIT,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
        all_projects: bool = False,
    ) -> Subgraph:
        """Return what lies within `depth` edges of a node, the nearest first. `kinds` filters only what is returned."""
        with self._workspace.read(as_of=as_of, known_at=known_at, all_projects=all_projects) as graph:
            return walks.neighbourhood(
                graph,
                walks.find(self._workspace, graph, node),
                depth=at_least_one("depth", depth),
                direction=one_of("direction", direction, DIRECTIONS),
                relations=_known("relation", relations, RELATIONS),
                kinds=_known("kind", kinds, KINDS),
                limit=at_least_one("limit", limit),
            )

    def query(
        self,
        *,
        kinds: Texts = (),
        relations: Texts = (),
        since: Moment | None = None,
        limit: int = DEFAULT_LIMIT,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
        all_projects: bool = False,
    ) -> Subgraph:
        """Return nodes of some kinds with the edges among them or, given `relations`, the edges that leave them."""
        with self._workspace.read(as_of=as_of, known_at=known_at, all_projects=all_projects) as graph:
            return walks.select(
                graph,
                kinds=_known("kind", kinds, KINDS),
                relations=_known("relation", relations, RELATIONS),
                since=None if since is None else moment(since),
                limit=at_least_one("limit", limit),
            )

    def path(
        self,
        start: str,
        end: str,
        *,
        direction: str = "both",
        relations: Texts = (),
        max_depth: int = 8,
        as_of: Moment | None = None,
    ) -> Subgraph:
        """Return a shortest path with its nodes in order, or an empty subgraph if there is none."""
        with self._workspace.read(as_of=as_of) as graph:
            return walks.shortest_path(
                graph,
                walks.find(self._workspace, graph, start),
                walks.find(self._workspace, graph, end),
                direction=one_of("direction", direction, DIRECTIONS),
                relations=_known("relation", relations, RELATIONS),
                max_depth=at_least_one("max_depth", max_depth),
            )

    def snapshot(self, *, as_of: Moment | None = None, known_at: Moment | None = None) -> Subgraph:
        """Return the project's whole knowledge and reasoning graph."""
        with self._workspace.read(as_of=as_of, known_at=known_at) as graph:
            whole = walks.select(graph, kinds=(), relations=(), since=None, limit=None)
        return Subgraph(
            nodes=tuple(sorted(whole.nodes, key=lambda each: each.id)),
            edges=tuple(sorted(whole.edges, key=lambda each: (each.source, each.relation, each.target))),
        )

    def diff(self, old: Subgraph, new: Subgraph | None = None) -> GraphDiff:
        """Return the changes from one snapshot to another, by default to the present."""
        return difference(old, new or self.snapshot())

    def check(self, *, all_projects: bool = False) -> list[str]:
        """Return a line for each broken rule of the graph, starting with the rule's name."""
        with self._workspace.read(all_projects=all_projects) as graph:
            return [f"{each.rule}: {each.message}" for each in integrity.check(graph)]


def _read_rows(path: Path) -> list[Any]:
    from lorepath.readers import jsonl
    from lorepath.readers.decoding import read_text
    from lorepath.readers.limits import MEGABYTE

    try:
        text = read_text(path, 1024 * MEGABYTE)
    except ReadError as error:
        raise InputError(f"{path} cannot be read: {error}.") from error
    pieces = [(1, text)] if text.lstrip().startswith("[") else enumerate(text.split("\n"), 1)
    rows = []
    for number, piece in (each for each in pieces if each[1].strip()):
        try:
            value = jsonl.parse(piece)
        except ValueError as error:
            line = number + getattr(error, "lineno", 1) - 1
            raise InputError(
                f"{path}:{line} is not JSON: {getattr(error, 'msg', error)}. Nothing was imported."
            ) from error
        rows += value if isinstance(value, list) else [value]
    return rows
