"""The owner's turns and commits, cut into units that a model reads in one call each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lorepath.model.kinds import OBJECTS, Kind, kinds_with
from lorepath.model.nodes import Stored
from lorepath.persona.authorship import Author
from lorepath.workspace.workspace import Workspace

UNIT_CHARS = 8000
# The rest of a longer text is nearly always something pasted.
TEXT_CHARS = 1500


class Unit(NamedTuple):
    """The texts that a model reads in one call."""

    sources: Sequence[Stored]
    prompt: str


def units_of(workspace: Workspace) -> Iterator[Unit]:
    """Cut from the start of each thread and of the history, so that growth changes only the last unit."""
    by_thread: dict[str, list[Stored]] = defaultdict(list)
    with workspace.read(action="send") as graph:
        author = Author(workspace, workspace.project)
        for page in graph.pages_of_kind(Kind.TURN, Kind.COMMIT, *kinds_with(OBJECTS), origin="human"):
            for each in filter(author.wrote, page):
                by_thread[each.node.thread or ""].append(each)
    for thread, sources in sorted(by_thread.items()):
        heading = "Prompts:" if thread else "Commit messages:"
        for batch in _batches(sorted(sources, key=lambda each: each.seq)):
            yield Unit(batch, "\n---\n".join([heading, *(each.node.text[:TEXT_CHARS] for each in batch)]))


def _batches(sources: Sequence[Stored]) -> Iterator[list[Stored]]:
    batch: list[Stored] = []
    size = 0
    for each in sources:
        length = min(len(each.node.text), TEXT_CHARS)
        if size + length > UNIT_CHARS:
            yield batch
            batch, size = [], 0
        batch.append(each)
        size += length
    yield batch
