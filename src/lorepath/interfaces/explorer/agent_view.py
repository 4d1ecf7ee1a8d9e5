"""The memory from an agent's side: what one would be given for a task."""

from collections.abc import Sequence

from msgspec import Struct

from lorepath.api.sessions import Sessions
from lorepath.core.errors import PolicyError
from lorepath.core.model.items import Item, RelevantFile
from lorepath.core.model.kinds import Kind
from lorepath.core.model.packages import ContextPackage
from lorepath.memories.files.checkout import Checkout
from lorepath.memories.files.relevant_files import relevant_files
from lorepath.recall.recipes import build, recipe_within
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace

_FILES = 5


class Trial(Struct, frozen=True):
    """What a new session would get for a prompt."""

    hook: ContextPackage
    """The package that the prompt hook would add unasked."""
    package: ContextPackage
    """The package that a call of `recall` would return."""
    files: Sequence[RelevantFile]


def trial(workspace: Workspace, prompt: str, max_tokens: int | None) -> Trial:
    """Return what a new session would get for a prompt.

    Policy may tell channels apart, so each answer is worked out on the channel that would give it.
    """
    tool = workspace.on_channel("mcp")
    hook = Sessions(workspace.on_channel("hook")).preview(prompt)
    package = build(tool, recipe_within(tool, max_tokens, None, query=prompt), explain=True).package
    with workspace.read() as graph:
        if graph.view.gate and not may_see(workspace, graph, [*hook.items, *package.items]):
            raise PolicyError("An agent would get something that policy keeps from this channel, so none is shown.")
        return Trial(hook, package, relevant_files(workspace, graph, prompt, _FILES))


def may_see(workspace: Workspace, graph: Graph, items: Sequence[Item]) -> bool:
    """Return whether this channel may see the items, the items that they quote and the files that they name.

    A file need not have a node, so policy judges it by its path.
    """
    ids = {key for each in items for key in (each.id, *each.details.get("quotes", ()))}
    with workspace.read(governed=False) as whole:
        stored = whole.get(ids).keys()
    paths = {path for each in items if each.kind == Kind.ARTIFACT for path in each.details.get("files", ())}
    return graph.get(stored).keys() == stored and Checkout(workspace, graph).present_names(paths).keys() == paths
