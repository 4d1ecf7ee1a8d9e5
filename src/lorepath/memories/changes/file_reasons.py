"""The notes of one sort, of which there are none yet."""

from collections.abc import Iterable

from lorepath.core.model.nodes import Node
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller


def notes_of(caller: Caller, graph: Graph, project: str) -> Iterable[Node]:
    return ()
