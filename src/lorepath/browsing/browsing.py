"""`memory.browsing`: the questions that the explorer asks."""

from contextlib import AbstractContextManager

from msgspec.structs import replace

from lorepath.browsing import agents, conversations, dossiers, files, references, things, transcripts, versions
from lorepath.browsing.agents import SessionsOf, Telling, Trial
from lorepath.browsing.conversations import Conversations
from lorepath.browsing.dossiers import Dossier
from lorepath.browsing.files import FileStory
from lorepath.browsing.pages import SIZE
from lorepath.browsing.references import Named
from lorepath.browsing.things import Catalogue, Neighbourhood
from lorepath.browsing.transcripts import Transcript
from lorepath.browsing.versions import Version
from lorepath.conversation import thread_lookup
from lorepath.knowledge import walks
from lorepath.model.found import is_offered
from lorepath.model.kinds import BOOKKEEPING, EVENT, Kind, has_trait
from lorepath.retention.forgetting import ForgetReport, Request, forget
from lorepath.workspace.workspace import Workspace


class Browsing:
    """The memory as a person looks through it. Nothing here writes."""

    def __init__(self, workspace: Workspace, sessions_of: SessionsOf) -> None:
        self._workspace, self._sessions_of = workspace, sessions_of

    def version(self) -> Version:
        """Cheap to ask, and different whenever anything has been stored, or told to an agent."""
        return versions.version(self._workspace)

    def unless_changed(self, id: str, seen: int) -> AbstractContextManager[None]:
        """The write inside it raises `ChangedError` if the item has changed since `version().log` was `seen`."""
        return self._workspace.store.provided(lambda: versions.require_unchanged(self._workspace, id, seen))

    def named_by(self, text: str) -> Named:
        """What an id, a commit's hash, a vendor's session id, a path or the end of a path names."""
        with self._workspace.read() as graph:
            return references.named_by(self._workspace, graph, text)

    def dossier(self, id: str) -> Dossier:
        """An item with the rest of its document, its grounds, a lesson's occurrences or a commit's threads."""
        with self._workspace.read() as graph:
            return dossiers.dossier(self._workspace, graph, id)

    def file(self, path: str, *, offset: int = 0) -> FileStory:
        """The decisions, changes and conversations of a `path[:A-B]` from the project's root."""
        with self._workspace.read() as graph:
            return files.story(self._workspace, graph, path, offset)

    def decisions_listed(self) -> int:
        """How many `decisions.list` gives, which leaves out the slight and the dismissed."""
        with self._workspace.read() as graph:
            return sum(is_offered(each.node) for each in graph.of_kind(Kind.DECISION))

    def conversations(
        self, query: str = "", *, agent: str | None = None, show: str | None = None, offset: int = 0
    ) -> Conversations:
        """Threads with their subagents, the latest or the best match first. `show` is `branched` or `strays`."""
        with self._workspace.read() as graph:
            return conversations.conversations(graph, query, agent, show, offset)

    def transcript(self, thread: str, *, at: str | None = None, offset: int = 0) -> Transcript:
        """A page of a thread, with each abandoned branch where it forked. With `at`, the page that has that event."""
        with self._workspace.read() as graph:
            return transcripts.transcript(graph, thread_lookup.find(self._workspace, graph, thread), at, offset)

    def catalogue(self, kind: str | None = None, query: str = "", *, offset: int = 0) -> Catalogue:
        """The things of one kind of knowledge, each under one name."""
        with self._workspace.read() as graph:
            return things.catalogue(graph, kind, query, offset)

    def neighbourhood(self, node: str, *, opened: tuple[str, str] | None = None, offset: int = 0) -> Neighbourhood:
        """All that a node touches, counted by relation. `opened` is the relation and direction to give a page of."""
        with self._workspace.read() as graph:
            return things.neighbourhood(graph, walks.find(self._workspace, graph, node), opened, offset)

    def tellings(self) -> list[Telling]:
        """What the hooks last told an agent here, the newest first."""
        with self._workspace.read() as graph:
            return agents.tellings(self._workspace, graph)

    def trial(self, prompt: str, *, max_tokens: int | None = None) -> Trial:
        """What a new session would be told beside this prompt, and get from `recall`. No session is noted."""
        return agents.trial(self._workspace, self._sessions_of, prompt, max_tokens)

    def would_forget(self, id: str) -> ForgetReport:
        """A dry run of `forget`, with a page of its items: what was learned first, and then a thread's events."""
        report = forget(self._workspace, Request([id], (), (), (), all_projects=False), dry_run=True)
        others = [each for each in report.items if each.id != id and each.text]
        others = [each for each in others if not has_trait(each.kind, BOOKKEEPING)]
        return replace(report, items=tuple(sorted(others, key=lambda each: has_trait(each.kind, EVENT))[:SIZE]))
