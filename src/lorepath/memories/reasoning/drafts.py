"""This module writes to the reasoning graph. Each write is checked whole, and a refused one changes nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from lorepath.core.errors import InputError
from lorepath.core.model.clock import Moment, moment
from lorepath.core.model.data import ReasoningData
from lorepath.core.model.found_decisions import is_found
from lorepath.core.model.ids import could_be_id, fresh_id
from lorepath.core.model.kinds import CONFIRM, Kind, kinds_with
from lorepath.core.model.nodes import Link, Node, Stored
from lorepath.core.model.provenance import artifact
from lorepath.memories.staleness.causes import Staleness
from lorepath.memories.staleness.citations import Checkout, Citation, parse_citation, versions_of
from lorepath.readers import checkout_files
from lorepath.store.graph import Graph
from lorepath.store.integrity import require_sound
from lorepath.store.writer import Writer
from lorepath.workspace.projects.folders import project_path
from lorepath.workspace.workspace import Workspace


class Draft:
    """The nodes of one write."""

    def __init__(self, workspace: Workspace, writer: Writer, graph: Graph, labels: Sequence[str]) -> None:
        self.workspace, self.graph, self.now = workspace, graph, writer.now
        self.nodes: list[Node] = []
        self.labels = tuple(labels)
        self._checkout = Checkout(workspace.here.root)

    def add(self, kind: str, text: str, *links: Link, data: dict[str, Any] | None = None, **fields: Any) -> str:
        if not text.strip():
            raise InputError(f"The {kind} is empty. Give it some text.")
        facts = {key: value for key, value in (data or {}).items() if value is not None and value != ""}
        if fields.get("within"):
            facts["position"] = len(self.nodes)
        fields = {"id": fresh_id(), **self._shared, **fields}
        self.nodes.append(Node(kind=kind, text=text.strip(), links=links, data=facts, **fields))
        return self.nodes[-1].id

    def cite(self, text: str, *links: Link, **fields: Any) -> str:
        citation = parse_citation(text)
        return self.capture(citation._replace(path=self._path(citation.path)), fresh_id(), links, **fields)

    def item_named(self, evidence: str) -> str | None:
        """Return the id of the stored item that evidence names, or None if it is a path. A file comes first."""
        text = evidence.strip()
        if not could_be_id(text.lower()) or (self.workspace.cwd / text).exists():
            return None
        return self.existing(text)

    def capture(self, citation: Citation, node_id: str, links: Sequence[Link], **fields: Any) -> str:
        cites = Link("cites", self._artifact(citation.path))
        links = (*(link for link in links if link.relation != "cites"), cites)
        self.nodes.append(self._checkout.capture(citation, node_id, links=links, **self._shared | fields))
        return node_id

    def file(self, path: str) -> str:
        return self._artifact(self._path(path))

    def existing(self, prefix: str, *kinds: str) -> str:
        """Return the id of a node that this write builds on. Its labels are not inherited, since its text is not."""
        return self.graph.resolve(prefix, *kinds).id

    @property
    def _shared(self) -> dict[str, Any]:
        return {"origin": self.workspace.origin, "occurred_at": self.now, "labels": self.labels}

    def _path(self, path: str) -> str:
        if not path.strip() or "\0" in path:
            raise InputError(f"{path!r} is not a path.")
        return project_path(path, self.workspace.here.root, self.workspace.cwd)

    def _artifact(self, path: str) -> str:
        self.nodes.append(artifact(self.workspace.project, path))
        return self.nodes[-1].id


@contextmanager
def open_draft(workspace: Workspace, labels: Sequence[str] = ()) -> Iterator[Draft]:
    with workspace.write() as writer, workspace.read() as graph:
        draft = Draft(workspace, writer, graph, labels)
        yield draft
        require_sound(graph, draft.nodes)
        writer.put(workspace.project, draft.nodes, changed_at=writer.now)


def review_time(review_by: Moment | None) -> int | None:
    return None if review_by is None else moment(review_by, end_of_day=True)


def set_status(workspace: Workspace, decision: str, status: str, note: str | None) -> str:
    with open_draft(workspace) as draft:
        node = draft.graph.resolve(decision, Kind.DECISION).node
        if node.origin == "document":
            raise InputError(
                f"{node.id} is recorded in {node.path}. Change its status there, and run `lorepath ingest`."
            )
        data = {**node.data, "note": note} if note else node.data
        if status == "accepted" and is_found(node):
            node, data = _promoted(draft, node), _without_found(data)
        draft.nodes.append(replace(node, status=status, reviewed=True, data=data))
    return node.id


def _promoted(draft: Draft, decision: Node) -> Node:
    """Return a found decision as a record, which governs the files it names. Its parts lose their `found` mark."""
    parts = draft.graph.linked([decision.id], "out", "answers", "rejects").get(decision.id, [])
    draft.nodes += [
        replace(each.node, reviewed=True, data=_without_found(each.data) | {"repeats": True}) for each in parts
    ]
    named = [artifact(draft.workspace.project, path) for path in ReasoningData.of(decision).paths]
    files = [each for each in named if checkout_files.is_file(draft.workspace.here.root, each.text)]
    draft.nodes += files
    return replace(decision, confidence=1.0, links=(*decision.links, *(Link("affects", each.id) for each in files)))


def _without_found(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in ("found", "slight", "repeats", "paths")}


def confirm(
    workspace: Workspace, node_id: str, evidence: Sequence[str], review_by: Moment | None, note: str | None
) -> str:
    """Confirm that a node still holds: recapture its and its assumptions' evidence, and waive its other causes."""
    from lorepath.memories.staleness.dead_references import DeadReferences

    with open_draft(workspace) as draft:
        graph = draft.graph
        target = graph.resolve(node_id, *kinds_with(CONFIRM))
        held = [target, *graph.linked([target.id], "out", "assumes").get(target.id, ())]
        staleness = Staleness(graph)
        causes = staleness.causes(held)
        supporters = graph.linked((each.id for each in held), "in", "supports")
        grounds = {each.id: each for found in supporters.values() for each in found}
        for each in (target, *grounds.values()):
            _recapture(draft, each, staleness)
        links = [Link("confirms", each.id) for each in held]
        for text in evidence:
            if item := draft.item_named(text):
                links.append(Link("cites", item, source=target.id))
            else:
                draft.cite(text, *(Link("supports", each.id) for each in held if each.node.kind != Kind.EVIDENCE))
        dead = [each.cause for each in DeadReferences(graph).within([target])]
        data = {
            "waives": sorted({cause.signature for found in (*causes.values(), dead) for cause in found}),
            "next_review": review_time(review_by),
            "repeats": True,
        }
        draft.add(Kind.CLAIM, note or "Checked again, and it still holds.", *links, data=data)
    return target.id


def _recapture(draft: Draft, stored: Stored, staleness: Staleness) -> None:
    finding, node = staleness.findings.get(stored.id), stored.node
    if finding and finding.state == "changed" and (where := staleness.successor_of(stored)):
        kept = {"within": node.within, "labels": node.labels, "origin": node.origin}
        draft.capture(where, node.id, node.links, earlier=versions_of(node), **kept)
