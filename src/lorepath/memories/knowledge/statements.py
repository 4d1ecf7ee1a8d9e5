"""This module writes entities, edges and facts to the knowledge graph, from a call or from another tool's rows."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lorepath.core.arguments import one_of, proportion
from lorepath.core.errors import InputError, NotFoundError
from lorepath.core.model.clock import moment
from lorepath.core.model.data import KnowledgeData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import ADD, Kind, kinds_with
from lorepath.core.model.nodes import Link, Node, Stored
from lorepath.core.model.provenance import artifact, name_node
from lorepath.core.model.vocabulary import is_custom
from lorepath.memories.knowledge.walks import Names
from lorepath.store.graph import Graph
from lorepath.store.identities import same_as
from lorepath.store.integrity import require_sound
from lorepath.store.writer import Writer
from lorepath.workspace.workspace import Workspace

CONFLICT_RULES = ("newer_wins", "higher_confidence_wins", "keep_both")
ADDABLE = kinds_with(ADD, "knowledge")
# A fact that lost on confidence never held, so it is hidden from the present and from no past.
_END_OF_TIME = 1 << 60


class Statement(Struct, kw_only=True, forbid_unknown_fields=True):
    """One row: an entity (`name`), an edge (`relation`) or a fact (`attribute`)."""

    name: str | None = None
    kind: str = "entity"
    text: str | None = None
    aliases: tuple[str, ...] = ()

    source: str | None = None
    relation: str | None = None
    target: str | None = None

    subject: str | None = None
    attribute: str | None = None
    value: str | float | bool | None = None

    confidence: float = 1.0
    labels: tuple[str, ...] = ()
    occurred_at: str | None = None
    path: str | None = None
    line: int | None = None


class StatementWriter:
    """The writer of entities, edges and facts, within one transaction."""

    def __init__(self, workspace: Workspace, writer: Writer, graph: Graph, on_conflict: str, origin: str) -> None:
        self._writer, self._graph = writer, graph
        self._names = Names(workspace, graph)
        self._endpoints: dict[str, Stored] = {}
        self._project = workspace.project
        self._on_conflict = one_of("conflict rule", on_conflict, CONFLICT_RULES)
        self._origin = origin

    def state(self, row: Statement, *, create: bool = False) -> str:
        """Store one row and return its id. With `create`, an unknown name becomes a concept instead of an error."""
        if row.relation and row.source and row.target:
            return self._link(row, *(self._endpoint(each, create) for each in (row.source, row.target)))
        if row.subject and row.attribute and row.value is not None:
            return self._fact(row, self._endpoint(row.subject, create=True))
        if row.name and row.name.strip():
            return self._entity(row, row.name.strip())
        raise InputError("Give a name; or a source, relation and target; or a subject, attribute and value.")

    def _node(self, row: Statement, node_id: str, kind: str, **fields: Any) -> Node:
        return Node(
            id=node_id,
            kind=kind,
            origin=self._origin,
            confidence=proportion("confidence", row.confidence),
            labels=row.labels,
            occurred_at=moment(row.occurred_at) if row.occurred_at else self._writer.now,
            path=row.path,
            start_line=row.line,
            end_line=row.line,
            **fields,
        )

    def _put(self, *nodes: Node) -> str:
        require_sound(self._graph, nodes)
        self._writer.put(self._project, nodes)
        return nodes[-1].id

    def _endpoint(self, reference: str, create: bool) -> Stored:
        """Return the node at an edge's end: the thing and not its name, which something else may come to share."""
        if reference not in self._endpoints:
            self._endpoints[reference] = self._find_or_make(reference, create)
        return self._endpoints[reference]

    def _find_or_make(self, reference: str, create: bool) -> Stored:
        found = self._names.lookup(reference)
        if (found is None or found.node.implied) and self._names.is_file(reference):
            node = artifact(self._project, self._names.path(reference))
        elif found:
            return self._names.meaning(found)
        elif create and reference.strip():
            node = name_node(self._project, reference)
        else:
            raise NotFoundError(f"Nothing here has the id, path or name {reference!r}. Use `lorepath graph add` first.")
        self._writer.put(self._project, [node])
        return self._graph.resolve(node.id)

    def _entity(self, row: Statement, name: str) -> str:
        self._endpoints.clear()
        kind = row.kind if is_custom(row.kind) else one_of("kind", row.kind.lower(), ADDABLE)
        names = [name_node(self._project, each) for each in (name, *row.aliases)]
        links = [Link("alias_of", source=each.id) for each in names]
        if kind == Kind.ARTIFACT:
            names.append(artifact(self._project, self._names.path(name)))
            links.append(Link("alias_of", target=names[-1].id))
        node_id = make_id(self._project, "stated", kind, names[0].text)
        fields = {
            "title": name,
            "text": row.text or name,
            "keywords": row.aliases,
            "links": tuple(dict.fromkeys(links)),
        }
        return self._put(*names, self._node(row, node_id, kind, **fields))

    def _link(self, row: Statement, source: Stored, target: Stored) -> str:
        link = Link(row.relation or "", source=source.id, target=target.id)
        node_id = make_id(self._project, "link", source.id, row.relation, target.id)
        return self._put(self._node(row, node_id, Kind.LINK, links=(link,)))

    def _fact(self, row: Statement, subject: Stored) -> str:
        attribute = " ".join((row.attribute or "").casefold().split())
        value = row.value if isinstance(row.value, str) else msgspec.json.encode(row.value).decode().removesuffix(".0")
        fact = self._node(
            row,
            make_id(self._project, "fact", subject.id, attribute, value, row.occurred_at),
            Kind.FACT,
            text=f"{subject.node.title or row.subject} {row.attribute}: {value}",
            data={"attribute": attribute, "value": value},
            links=(Link("describes", subject.id),),
        )
        held = self._facts_about(subject, attribute)
        rivals = [each for each in held if KnowledgeData.of(each).value != value]
        if same := next((each for each in held if KnowledgeData.of(each).value == value), None):
            if not rivals and not row.occurred_at and fact.confidence <= same.confidence:
                return same.id
            fact = _restated(same, fact)
        if self._on_conflict == "keep_both":
            disputes = (Link("contradicts", each.id) for each in rivals)
            return self._put(replace(fact, links=tuple(dict.fromkeys((*fact.links, *disputes)))))
        self._settle(fact, rivals)
        return fact.id

    def _facts_about(self, subject: Stored, attribute: str) -> list[Node]:
        described = self._graph.linked(same_as(self._graph, [subject.id])[subject.id], "in", "describes")
        facts = (each.node for found in described.values() for each in found)
        return [each for each in facts if KnowledgeData.of(each).attribute == attribute]

    def _settle(self, fact: Node, rivals: Sequence[Node]) -> None:
        """Store the fact, and retire all but the winner at the time that the winner took over."""

        def strength(each: Node) -> tuple[float, int]:
            return each.confidence if self._on_conflict == "higher_confidence_wins" else 0, _last_stated(each)

        winner = max((fact, *rivals), key=strength)
        never_held = winner is not fact and _last_stated(winner) <= _last_stated(fact)
        self._put(replace(fact, status="outranked") if never_held else fact)
        for loser in (each for each in (fact, *rivals) if each is not winner):
            times = (winner.occurred_at or 0, _last_stated(winner))
            ended = next((each for each in times if each > _last_stated(loser)), _END_OF_TIME)
            self._writer.retire_ids([loser.id], at=ended)


def _last_stated(fact: Node) -> int:
    return KnowledgeData.of(fact).restated_at or fact.occurred_at or 0


def _restated(fact: Node, again: Node) -> Node:
    """Return a fact that was stated again. It keeps its id and start, and takes its latest date and best confidence."""
    later = {"restated_at": _last_stated(again)} if _last_stated(again) > _last_stated(fact) else {}
    return replace(fact, confidence=max(fact.confidence, again.confidence), data=fact.data | later)


@contextmanager
def statement_writer(
    workspace: Workspace, on_conflict: str | None = None, origin: str | None = None
) -> Iterator[StatementWriter]:
    with workspace.write() as writer, workspace.read() as graph:
        rule = on_conflict or workspace.blueprint.profile("knowledge").conflict_policy
        yield StatementWriter(workspace, writer, graph, rule, origin or workspace.origin)


def parse_rows(rows: Iterable[Any], where: str) -> Sequence[Statement]:
    """Return the rows as statements, entities first, so that an edge may be written before the things it joins."""
    parsed = []
    for number, row in enumerate(rows, 1):
        try:
            parsed.append(msgspec.convert(row, Statement))
        except msgspec.ValidationError as error:
            raise InputError(f"Row {number} of {where} cannot be used: {error}. Nothing was imported.") from error
    return sorted(parsed, key=lambda row: row.name is None)
