"""The owner's commit messages, in batches. They show preferences, and give no notes."""

from collections.abc import Iterator

from msgspec.structs import replace

from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.llm.distillation.instructions import FOR_COMMITS
from lorepath.llm.distillation.request import Request
from lorepath.memories.persona.authorship import Author
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

_BATCH_CHARS, _MESSAGE_CHARS = 8000, 1500


def requests_for_commits(caller: Caller, graph: Graph) -> Iterator[Request]:
    """Yield batches cut from the start of the history, so that its growth changes only the last."""
    author = Author(caller, caller.project)
    batch: list[Stored] = []
    for each in sorted(filter(author.wrote, graph.of_kind(Kind.COMMIT)), key=lambda one: one.seq):
        commit = replace(each, node=replace(each.node, text=each.node.text[:_MESSAGE_CHARS]))
        if sum(len(one.node.text) for one in (*batch, commit)) > _BATCH_CHARS:
            yield _request(batch)
            batch = []
        batch.append(commit)
    if batch:
        yield _request(batch)


def _request(commits: list[Stored]) -> Request:
    text = "\n---\n".join(["Commit messages:", *(each.node.text for each in commits)])
    return Request(FOR_COMMITS, text, commits, own_words=commits)
