"""`memory.sessions`: what an agent is told as it starts, at each prompt and at its calls, and what is kept of it.

Telling only reads the store. What a session has been given is noted beside it, so a busy store delays nothing.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from lorepath.api.capture import Capturing, deadline_in, is_capturing, may_read_folder
from lorepath.core.errors import StoreError
from lorepath.core.model.packages import ContextPackage, RetrievalRecipe
from lorepath.core.model.reports import IngestReport
from lorepath.core.text.cleanup import noted_blobs
from lorepath.core.text.frame import without_own_output
from lorepath.hosts.table import host_named
from lorepath.ingest import pauses
from lorepath.recall.recipes import finish
from lorepath.recall.selection import Selection
from lorepath.store.graph import Graph
from lorepath.workspace import journal
from lorepath.workspace.projects import identity
from lorepath.workspace.workspace import Workspace

_RECENT_SESSION_MS = 3_600_000
# How long the start of a session and a prompt may spend on reading, in seconds. The agent is waiting for both.
_START_READS_FOR, _PROMPT_READS_FOR = 1.5, 0.5


class _Occasion(NamedTuple):
    """A moment at which an agent is told something, with its budget."""

    event: str
    max_tokens: int
    max_items: int


_START = _Occasion("SessionStart", 1500, 24)
_PROMPT = _Occasion("UserPromptSubmit", 700, 6)
_BEFORE_TOOL, _AFTER_TOOL = _Occasion("PreToolUse", 400, 2), _Occasion("PostToolUse", 400, 2)


class Sessions:
    """`memory.sessions`: what an agent's hooks call."""

    def __init__(self, workspace: Workspace, capturing: Capturing) -> None:
        self._workspace, self._capturing = workspace, capturing
        self._store = workspace.store.location

    def start(self, session: str, *, source: str = "startup", host: str = "claude") -> ContextPackage:
        """A short brief. After `compact` or `resume` it has the session's own state instead of the last thread's."""
        from lorepath.recall.brief import note_if_given, select_brief

        self._workspace.own_thread = session
        journal.drop_old_sessions()
        if source in ("clear", "compact"):
            journal.start_afresh(self._store, session)
        resumed = session if source in ("compact", "resume", "fork") else None
        brief = self._tell(session, host, _START, lambda graph: select_brief(self._workspace, graph, resumed, host))
        note_if_given(self._workspace, brief.text)
        return brief

    def prompt(self, session: str, text: str, *, host: str = "claude") -> ContextPackage:
        """Only what clearly bears on the prompt and has not been given in this session. Often that is nothing."""
        return self._tell(session, host, _PROMPT, lambda graph: self._for_prompt(graph, session, text, host))

    def preview(self, text: str, *, host: str = "claude") -> ContextPackage:
        """What `prompt` would give a new session. Nothing is read in or noted."""
        with self._workspace.read(action="activate") as graph:
            found = self._for_prompt(graph, "", text, host)
            return self._within_cap(graph, found, _PROMPT, host_named(host).context_bytes)

    def before_tool(self, session: str, tool: str, arguments: object, *, host: str = "claude") -> ContextPackage:
        """The lesson, if any, whose failing form this call has. A session is warned of each once."""
        return self._warn(session, host, _BEFORE_TOOL, tool, arguments, None, None)

    def after_tool(
        self,
        session: str,
        tool: str,
        arguments: object,
        output: str,
        *,
        failed: bool | None = None,
        host: str = "claude",
    ) -> ContextPackage:
        """The lesson, if any, whose error this call met. Without `failed`, the output decides whether it did fail."""
        return self._warn(session, host, _AFTER_TOOL, tool, arguments, output, failed)

    def cues(self, session: str) -> dict[str, list[list[int]]]:
        """What lets the tool hooks pass over a call without opening the store."""
        from lorepath.memories.notes.active import lessons_here
        from lorepath.memories.notes.live_calls import cues_of

        warned = self._warned(session)
        with self._workspace.read(action="activate") as graph:
            return cues_of(each for each in lessons_here(self._workspace, graph) if each.id not in warned)

    def capture(self, transcript: str | None, *, documents: bool = True, seconds: float | None = None) -> IngestReport:
        """Read the transcript's new tail, with its subagents', and any documents that have changed.

        What takes longer than `seconds`, or meets a locked store, is left to `catch_up`. Spare time goes to that too.
        """
        return self._capturing.read_and_catch_up(transcript, documents=documents, deadline=deadline_in(seconds))

    def catch_up(self, seconds: float | None = 60) -> IngestReport:
        """Go on with what hooks have left unread, in any project, for about this long. `unfinished` says if more waits.

        With nothing to do it only lists a folder. It has a connection of its own, so other threads' reads never wait
        for it, and a locked store is no error.
        """
        return self._capturing.catch_up(deadline_in(seconds))

    def pause(self) -> None:
        """Stop capture in every project. What is said until `resume` is not read later either."""
        self._set_paused(True)

    def resume(self) -> None:
        """Capture again after `pause`."""
        self._set_paused(False)

    def serve(self, host: str | None) -> None:
        """Take the host's latest session here for the caller's own, so that `latest` means another thread."""
        workspace = self._workspace
        if host:
            since = workspace.now() - _RECENT_SESSION_MS
            workspace.own_thread = journal.latest_session(self._store, workspace.project, host, since)

    def _set_paused(self, paused: bool) -> None:
        if not pauses.set_paused(self._workspace, paused):
            raise StoreError("That could not be saved. Check the permissions of Lorepath's data folder.")

    def _tell(
        self, session: str, host: str, occasion: _Occasion, select: Callable[[Graph], Selection]
    ) -> ContextPackage:
        workspace = self._workspace
        if not workspace.store.exists():
            raise StoreError(f"There is no store at {self._store} yet. Run `lorepath ingest --history`.")
        journal.note_visit(self._store, workspace.project, session, host)
        deadline = deadline_in(_START_READS_FOR if occasion is _START else _PROMPT_READS_FOR)
        if occasion is _START:
            self._split(deadline)
        self._capturing.catch_up(deadline, documents=False)
        if any(each.refresh != "manual" for each in workspace.blueprint.profiles.values()):
            self._refresh(deadline)
        if occasion is _START:
            self._derive()
        return self._give(session, host, occasion, select)

    def _warn(
        self, session: str, host: str, occasion: _Occasion, tool: str, arguments: object, *result: Any
    ) -> ContextPackage:
        from lorepath.memories.notes.live_calls import live_call
        from lorepath.recall.lesson_warnings import for_call

        workspace = self._workspace
        call = live_call(tool, arguments, workspace.cwd.resolve(), workspace.here.root, *result)
        return self._give(
            session, host, occasion, lambda graph: for_call(workspace, graph, call, self._warned(session))
        )

    def _for_prompt(self, graph: Graph, session: str, text: str, host: str) -> Selection:
        from lorepath.recall.prompt_context import select_for_prompt

        given, prompt = journal.given_to(self._store, session), noted_blobs(without_own_output(text))
        return select_for_prompt(self._workspace, graph, prompt, session, host, given, _PROMPT.max_tokens)

    def _warned(self, session: str) -> set[str]:
        """A lesson in the brief is told again, once, if the agent goes to make the mistake all the same."""
        return journal.given_to(self._store, session, _BEFORE_TOOL.event, _AFTER_TOOL.event)

    def _give(
        self, session: str, host: str, occasion: _Occasion, select: Callable[[Graph], Selection]
    ) -> ContextPackage:
        workspace = self._workspace
        with workspace.read(action="activate") as graph:
            package = self._within_cap(graph, select(graph), occasion, host_named(host).context_bytes)
        if ids := [each.id for each in package.items]:
            journal.note_injection(self._store, workspace.project, session, host, occasion.event, ids, package.tokens)
        return package

    def _within_cap(self, graph: Graph, selection: Selection, occasion: _Occasion, max_bytes: int) -> ContextPackage:
        limits = self._workspace.blueprint.outputs.context_packages
        tokens, items = min(occasion.max_tokens, limits.max_tokens), min(occasion.max_items, limits.max_items)
        while True:
            recipe = RetrievalRecipe(max_tokens=tokens, max_items=items)
            package = finish(self._workspace, graph, selection, recipe).package
            if len(package.text.encode()) <= max_bytes:
                return package
            tokens = tokens * 3 // 4

    def _split(self, deadline: float) -> None:
        """Part from any clone that has become another project, before the brief can quote it."""
        workspace = self._workspace
        if len(workspace.store.ask(identity.repositories, workspace.project)) < 2 or journal.is_paused():
            return
        from lorepath.ingest.project_splits import move_threads, split_projects
        from lorepath.ingest.run import Run

        try:
            if split_projects(workspace, everywhere=False):
                move_threads(Run(workspace, on_hook=True, deadline=deadline))
        except StoreError as error:
            journal.note_failure("split", str(error))

    def _derive(self) -> None:
        """Finish what the last session's end had no time for. A busy store only puts that off."""
        from lorepath.ingest import deriver_loop

        try:
            if is_capturing(self._workspace):
                deriver_loop.catch_up(self._workspace, self._workspace.project, 0, lambda *step: None, backfill=False)
        except StoreError as error:
            journal.note_failure("derive", str(error))

    def _refresh(self, deadline: float) -> None:
        """Read the documents again if the repository has moved. A busy store only puts that off."""
        from lorepath.workspace.checkout_state import snapshot_of

        if not (is_capturing(self._workspace) and may_read_folder(self._workspace)):
            return
        root = self._workspace.here.root
        place, snapshot = f"{self._store} {root}", snapshot_of(root)
        if journal.last_snapshot(place) == snapshot:
            return
        try:
            self._capturing.read(None, documents=True, deadline=deadline)
        except StoreError as error:
            journal.note_failure("refresh", str(error))
        else:
            journal.note_snapshot(place, snapshot)
