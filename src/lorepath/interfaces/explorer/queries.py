"""The questions that the explorer asks."""

from contextlib import AbstractContextManager

from msgspec import Struct
from msgspec.structs import replace

from lorepath.admin.forget import ForgetReport, Request, forget
from lorepath.api.group import workspace_of
from lorepath.api.memory import Memory
from lorepath.core.errors import ChangedError
from lorepath.core.model.found_decisions import is_offered
from lorepath.core.model.kinds import BOOKKEEPING, EVENT, Kind, has_trait
from lorepath.interfaces.explorer import agent_view, conversations, entities, file_story, item_details, transcripts
from lorepath.interfaces.explorer.agent_view import Telling, Trial
from lorepath.interfaces.explorer.conversations import Conversations
from lorepath.interfaces.explorer.entities import Catalogue, Neighbourhood
from lorepath.interfaces.explorer.file_story import FileStory
from lorepath.interfaces.explorer.item_details import Dossier, Named
from lorepath.interfaces.explorer.pages import SIZE
from lorepath.interfaces.explorer.transcripts import Transcript
from lorepath.memories.conversation import thread_lookup
from lorepath.memories.knowledge import walks
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.store.log import last_seq
from lorepath.workspace.caller import Caller
from lorepath.workspace.workspace import Workspace


class Version(Struct, frozen=True):
    """Two numbers that rise: the log's last event, and the time at which a hook last told an agent something."""

    log: int
    told: int


def version(caller: Caller) -> Version:
    told = caller.journal.injections(caller.project)
    return Version(caller.store.ask(last_seq), told[-1]["time"] if told else 0)


def require_unchanged(workspace: Workspace, node_id: str, seen: int) -> None:
    with workspace.read() as graph:
        if _last_touched(graph, node_id) > seen:
            raise ChangedError("This has changed since it was shown, so nothing was done. Look at it again.")


def _last_touched(graph: Graph, node_id: str) -> float:
    """Return the last event that rewrote a node, linked to it or carried its thread on, or infinity if it is gone."""
    stored = graph.one(node_id)
    if stored is None:
        return float("inf")
    about = (edge.stated_by.seq for edge in graph.edges([node_id], "in"))
    carried_on = (seq for _, seq in threads.last_times(graph, [node_id]).values())
    return max([stored.seq, *about, *carried_on])


class Queries:
    """The explorer's read-only queries of a memory."""

    def __init__(self, memory: Memory) -> None:
        self._workspace = workspace_of(memory)

    def version(self) -> Version:
        """Return a version that is cheap to ask for, and changes whenever anything is stored or told to an agent."""
        return version(self._workspace)

    def unless_changed(self, id: str, seen: int) -> AbstractContextManager[None]:
        """Return a context in which a write raises `ChangedError` if the item has changed since log version `seen`."""
        return self._workspace.store.with_precondition(lambda: require_unchanged(self._workspace, id, seen))

    def named_by(self, text: str) -> Named:
        """Return what an id, a commit's hash, a vendor's session id, a path or the end of a path names."""
        with self._workspace.read() as graph:
            return item_details.named_by(self._workspace, graph, text)

    def dossier(self, id: str) -> Dossier:
        """Return an item with the rest of its document, its grounds, a lesson's occurrences or a commit's threads."""
        with self._workspace.read() as graph:
            return item_details.dossier(self._workspace, graph, id)

    def file(self, path: str, *, offset: int = 0) -> FileStory:
        """Return the decisions, changes and conversations of a `path[:A-B]` from the project's root."""
        with self._workspace.read() as graph:
            return file_story.story(self._workspace, graph, path, offset)

    def decisions_listed(self) -> int:
        """Return how many decisions `decisions.list` gives, which leaves out the slight and the dismissed."""
        with self._workspace.read() as graph:
            return sum(is_offered(each.node) for each in graph.of_kind(Kind.DECISION))

    def conversations(
        self, query: str = "", *, agent: str | None = None, show: str | None = None, offset: int = 0
    ) -> Conversations:
        """Return threads with their subagents, the latest or best match first. `show` is `branched` or `strays`."""
        with self._workspace.read() as graph:
            return conversations.conversations(graph, query, agent, show, offset)

    def transcript(self, thread: str, *, at: str | None = None, offset: int = 0) -> Transcript:
        """Return a page of a thread, with each abandoned branch where it forked. `at` picks an event's page."""
        with self._workspace.read() as graph:
            return transcripts.transcript(graph, thread_lookup.find(self._workspace, graph, thread), at, offset)

    def catalogue(self, kind: str | None = None, query: str = "", *, offset: int = 0) -> Catalogue:
        """Return the things of one kind of knowledge, each under one name."""
        with self._workspace.read() as graph:
            return entities.catalogue(graph, kind, query, offset)

    def neighbourhood(self, node: str, *, opened: tuple[str, str] | None = None, offset: int = 0) -> Neighbourhood:
        """Return a node's neighbours, counted by relation. `opened` is the relation and direction to give a page of."""
        with self._workspace.read() as graph:
            return entities.neighbourhood(graph, walks.find(self._workspace, graph, node), opened, offset)

    def tellings(self) -> list[Telling]:
        """Return what the hooks last told an agent here, the newest first."""
        with self._workspace.read() as graph:
            return agent_view.tellings(self._workspace, graph)

    def trial(self, prompt: str, *, max_tokens: int | None = None) -> Trial:
        """Return what a new session would be told beside this prompt, and get from `recall`. No session is noted."""
        return agent_view.trial(self._workspace, prompt, max_tokens)

    def would_forget(self, id: str) -> ForgetReport:
        """Return a dry run of `forget` with a page of its items: what was learned first, then a thread's events."""
        report = forget(self._workspace, Request([id], (), (), (), all_projects=False), dry_run=True)
        others = [each for each in report.items if each.id != id and each.text]
        others = [each for each in others if not has_trait(each.kind, BOOKKEEPING)]
        return replace(report, items=tuple(sorted(others, key=lambda each: has_trait(each.kind, EVENT))[:SIZE]))
