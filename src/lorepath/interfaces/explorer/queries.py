"""The questions that the explorer asks."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from msgspec import Struct
from msgspec.structs import replace

from lorepath.admin.forget import ForgetReport, Request, forget
from lorepath.api.group import workspace_of
from lorepath.api.memory import Memory
from lorepath.core.errors import ChangedError
from lorepath.core.model.found_decisions import is_offered
from lorepath.core.model.ids import make_id
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import BOOKKEEPING, EVENT, Kind, has_trait
from lorepath.interfaces.explorer import (
    agent_view,
    annotations,
    conversations,
    entities,
    file_story,
    item_details,
    search_results,
    tellings,
    transcripts,
)
from lorepath.interfaces.explorer.agent_view import Trial
from lorepath.interfaces.explorer.changed_lines import changed_lines
from lorepath.interfaces.explorer.conversations import Conversations
from lorepath.interfaces.explorer.entities import Catalogue, Neighbourhood
from lorepath.interfaces.explorer.file_story import Commits, FileStory
from lorepath.interfaces.explorer.item_details import Dossier
from lorepath.interfaces.explorer.pages import SIZE, Page
from lorepath.interfaces.explorer.search_results import Named
from lorepath.interfaces.explorer.tellings import Week
from lorepath.interfaces.explorer.transcripts import Transcript
from lorepath.memories.conversation import thread_lookup
from lorepath.memories.knowledge import walks
from lorepath.store.graph import Graph
from lorepath.store.log import last_seq
from lorepath.workspace import told_log
from lorepath.workspace.caller import Caller


class Version(Struct, frozen=True):
    """Two numbers that rise: the log's last event, and the time at which a hook last told an agent something."""

    log: int
    told: int


def version(caller: Caller) -> Version:
    return Version(caller.store.ask(last_seq), told_log.last_change(caller))


def _last_touched(graph: Graph, node_id: str) -> float:
    """Return the last event that rewrote a node or linked to it, or infinity if it is gone."""
    stored = graph.one(node_id)
    if stored is None:
        return float("inf")
    about = (edge.stated_by.seq for edge in graph.edges([node_id], "in"))
    return max([stored.seq, *about])


class Forgetting(Struct, frozen=True):
    """What `forget` would erase."""

    report: ForgetReport
    state: str
    """A hash that differs once anything more, less or other would be erased."""


class Queries:
    """The explorer's read-only queries of a memory."""

    def __init__(self, memory: Memory) -> None:
        self._workspace = workspace_of(memory)

    def version(self) -> Version:
        """Return a version that is cheap to ask for, and changes whenever anything is stored or told to an agent."""
        return version(self._workspace)

    def annotated(self, answer: object) -> object:
        """Return an answer with what the page needs to know of each item in it."""
        return annotations.annotated(self._workspace, answer)

    def unless_changed(self, check: Callable[[], bool]) -> AbstractContextManager[None]:
        """Return a context in which a write raises `ChangedError` unless the check passes under the write lock."""

        def require() -> None:
            if not check():
                raise ChangedError("This has changed since it was shown, so nothing was done. Look at it again.")

        return self._workspace.store.with_precondition(require)

    def is_untouched(self, id: str, seen: int) -> bool:
        """Return whether an item is as it was at log version `seen`."""
        with self._workspace.read() as graph:
            return _last_touched(graph, id) <= seen

    def stale_state(self, id: str) -> str | None:
        """Return the `state` of what has changed under a stale item."""
        with self._workspace.read() as graph:
            return next((each.state for each in changed_lines(graph, [id]).values()), None)

    def matches(self, query: str, memory: str | None = None, *, offset: int = 0) -> Page[Item]:
        """Return a page of a search, and how many matches there are."""
        with self._workspace.read() as graph:
            return search_results.matches(self._workspace, graph, query, memory, offset)

    def named_by(self, text: str) -> Named:
        """Return what an id, a commit's hash, a vendor's session id, a path or the end of a path names."""
        with self._workspace.read() as graph:
            return search_results.named_by(self._workspace, graph, text)

    def dossier(self, id: str) -> Dossier:
        """Return an item with the rest of its document, its grounds, a lesson's occurrences or a commit's threads."""
        with self._workspace.read() as graph:
            return item_details.dossier(self._workspace, graph, id)

    def file(self, path: str, *, offset: int = 0) -> FileStory:
        """Return the decisions, changes and conversations of a `path[:A-B]` from the project's root."""
        with self._workspace.read() as graph:
            return file_story.story(self._workspace, graph, path, offset)

    def commits(self, path: str, *, offset: int = 0) -> Commits:
        """Return every commit that changed a file or a folder."""
        with self._workspace.read() as graph:
            return file_story.commits(self._workspace, graph, path, offset)

    def decisions_listed(self) -> tuple[int, int]:
        """Return how many decisions `decisions.list` gives, and how many slight or rejected ones it leaves out."""
        with self._workspace.read() as graph:
            offered = [is_offered(each.node) for each in graph.of_kind(Kind.DECISION)]
        return offered.count(True), offered.count(False)

    def project_name(self) -> str:
        with self._workspace.read() as graph:
            return graph.view.project_names.get(self._workspace.project, self._workspace.here.project.name)

    def budget(self) -> int:
        """Return the tokens that an agent gets from `recall` when it names no budget."""
        return self._workspace.blueprint.outputs.context_packages.max_tokens

    def conversations(
        self, query: str = "", *, agent: str | None = None, show: str | None = None, offset: int = 0
    ) -> Conversations:
        """Return threads with their subagents, the latest or best match first. `show` is `branched` or `strays`."""
        with self._workspace.read() as graph:
            return conversations.conversations(graph, query, agent, show, offset)

    def transcript(self, thread: str, *, at: str | None = None, offset: int = 0) -> Transcript:
        """Return a page of a thread, with each abandoned branch where it forked. `at` picks an event's page."""
        with self._workspace.read() as graph:
            return transcripts.transcript(
                self._workspace, graph, thread_lookup.find(self._workspace, graph, thread), at, offset
            )

    def catalogue(self, kind: str | None = None, query: str = "", *, offset: int = 0) -> Catalogue:
        """Return the things of one kind of knowledge, each under one name."""
        with self._workspace.read() as graph:
            return entities.catalogue(graph, kind, query, offset)

    def neighbourhood(self, node: str, *, opened: tuple[str, str] | None = None, offset: int = 0) -> Neighbourhood:
        """Return a node's neighbours, counted by relation. `opened` is the relation and direction to give a page of."""
        with self._workspace.read() as graph:
            return entities.neighbourhood(graph, walks.find(self._workspace, graph, node.strip()), opened, offset)

    def told(self, show: str | None = None, *, offset: int = 0) -> Week:
        """Return what the hooks told agents here in the last seven days."""
        with self._workspace.read() as graph:
            return tellings.week(self._workspace, graph, show, offset)

    def from_root(self, glob: str) -> str:
        """Return a file cue so that it counts from the project's root, wherever the explorer was started."""
        root = self._workspace.here.root
        return glob if glob[0] in "/!~" or self._workspace.cwd.resolve() == root else f"{root}/{glob}"

    def trial(self, prompt: str, *, max_tokens: int | None = None) -> Trial:
        """Return what a new session would be told beside this prompt, and get from `recall`. No session is noted."""
        return agent_view.trial(self._workspace, prompt, max_tokens)

    def would_forget(self, id: str) -> Forgetting:
        """Return a dry run of `forget` with a page of its items: what was learned first, then a thread's events."""
        report = forget(self._workspace, Request([id], (), (), (), all_projects=False), dry_run=True)
        others = [each for each in report.items if each.id != id and each.text]
        others = [each for each in others if not has_trait(each.kind, BOOKKEEPING)]
        shown = replace(report, items=tuple(sorted(others, key=lambda each: has_trait(each.kind, EVENT))[:SIZE]))
        return Forgetting(shown, make_id(report.kinds, [(each.id, each.source.hash) for each in report.items]))
