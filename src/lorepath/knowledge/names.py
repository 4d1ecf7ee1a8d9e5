"""Which node a caller means by an id, a path or a name."""

from itertools import chain

from lorepath.errors import NotFoundError
from lorepath.model.ids import could_be_id
from lorepath.model.kinds import Kind
from lorepath.model.nodes import Stored
from lorepath.model.provenance import artifact, name_node
from lorepath.projects.folders import project_path
from lorepath.store.graph import Graph
from lorepath.store.identities import same_as
from lorepath.workspace.caller import Caller

_CANDIDATES_SHOWN = 8


class Names:
    """The lookup from an id, a path or a name to its node."""

    def __init__(self, caller: Caller, graph: Graph) -> None:
        self._here, self._cwd, self._graph = caller.here, caller.cwd, graph

    def path(self, reference: str) -> str:
        return project_path(reference.replace("\0", ""), self._here.root, self._cwd)

    def is_file(self, reference: str) -> bool:
        """Whether it is written as a path, and there is something at that path."""
        try:
            return any(mark in reference for mark in "/.") and (self._here.root / self.path(reference)).exists()
        except OSError:
            return False

    def lookup(self, reference: str) -> Stored | None:
        """The node that goes by this, before identities are resolved."""
        path = self.path(reference)
        files = [artifact(project, path).id for project in self._here.family]
        names = [name_node(project, reference).id for project in self._here.family]
        # A bare word is a name first: `billing` is the module that was stated, though there is such a folder.
        order = [*files, *names] if any(mark in reference for mark in "/.") else [*names, *files]
        if could_be_id(reference):
            order.insert(0, reference)
        found = self._graph.get(order)
        for each in (found[node_id] for node_id in order if node_id in found):
            if not each.node.implied or is_mentioned(self._graph, each.id):
                return each
        if could_be_id(reference) and self._graph.starting_with(reference):
            return self._graph.resolve(reference)
        return None

    def find(self, reference: str) -> Stored:
        found = self.lookup(reference)
        if found is None:
            raise NotFoundError(f"Nothing here has the id, path or name {reference!r}. Try `lorepath search`.")
        return self.meaning(found)

    def meaning(self, found: Stored) -> Stored:
        """The thing that a bare name stands for. What was stated outright comes before what was extracted."""
        if not (found.node.implied and found.node.kind == Kind.CONCEPT):
            return found
        meanings = self._graph.linked([found.id], "out", "alias_of").get(found.id, [])
        stated = [each for each in meanings if not each.node.source and not each.node.implied]
        if len(stated or meanings) == 1:
            return (stated or meanings)[0]
        if meanings and len(same_as(self._graph, [found.id])[found.id]) == 1:
            listed = ", ".join(
                f"{each.id} ({each.node.kind} {each.node.title or each.node.text})"
                for each in meanings[:_CANDIDATES_SHOWN]
            )
            raise NotFoundError(f"Several things are called {found.node.text!r}: {listed}. Give one's id.")
        return found


def is_mentioned(graph: Graph, node_id: str) -> bool:
    """Whether anything visible still names an implied node, directly or by one of its other names."""
    pending, seen = [node_id], {node_id}
    for each in pending:
        for edge in chain(graph.walk_edges(each, "out"), graph.walk_edges(each, "in")):
            if not edge.stated_by.node.implied:
                return True
            pending += {edge.source, edge.target} - seen
            seen.update(pending)
    return False
