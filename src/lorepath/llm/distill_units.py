"""The owner's turns and commits, cut into units that a model reads in one call each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.model.kinds import OBJECTS, Kind, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.core.text.typed_text import typed_text
from lorepath.memories.persona.authorship import Author
from lorepath.workspace.workspace import Workspace

UNIT_CHARS = 8000
# The rest of a longer text is nearly always something pasted.
TEXT_CHARS = 1500


class Unit(NamedTuple):
    """The texts that a model reads in one call."""

    sources: Sequence[Stored]
    prompt: str


def own_texts(workspace: Workspace, *kinds: str) -> list[Stored]:
    """Return the owner's turns and what they wrote of these kinds, in the order of storing and without pastes."""
    with workspace.read(action="send") as graph:
        author = Author(workspace, workspace.project)
        pages = graph.pages_of_kind(Kind.TURN, *kinds_with(OBJECTS), *kinds, origin="human")
        written = [_as_typed(each) for page in pages for each in page if author.wrote(each)]
    return sorted((each for each in written if each.node.text), key=lambda each: each.seq)


def _as_typed(stored: Stored) -> Stored:
    text = stored.node.text if stored.node.kind == Kind.COMMIT else typed_text(stored.node.text)
    return replace(stored, node=replace(stored.node, text=text[:TEXT_CHARS]))


def units_of(workspace: Workspace) -> Iterator[Unit]:
    """Yield units cut from the start of each thread and of the history, so that growth changes only the last."""
    by_thread: dict[str, list[Stored]] = defaultdict(list)
    for each in own_texts(workspace, Kind.COMMIT):
        by_thread[each.node.thread or ""].append(each)
    for thread, sources in sorted(by_thread.items()):
        heading = "Prompts:" if thread else "Commit messages:"
        for batch in batches(sources):
            yield Unit(batch, "\n---\n".join([heading, *(each.node.text for each in batch)]))


def batches(sources: Sequence[Stored]) -> Iterator[list[Stored]]:
    batch: list[Stored] = []
    size = 0
    for each in sources:
        length = len(each.node.text)
        if size + length > UNIT_CHARS:
            yield batch
            batch, size = [], 0
        batch.append(each)
        size += length
    yield batch
