"""`memory.sessions`: what an agent is told as it starts, at each prompt and at its calls, and what is kept of it.

Telling only reads the store. What a session has been given is noted beside it, so a busy store delays nothing.
"""

from collections.abc import Callable
from typing import Any

from lorepath.api.capture import HookCapture, deadline_in, is_capturing, may_read_folder
from lorepath.api.group import Group, writes
from lorepath.core.errors import StoreError
from lorepath.core.model.packages import ContextPackage, RetrievalRecipe
from lorepath.core.model.reports import IngestReport
from lorepath.core.text.cleanup import with_blobs_replaced
from lorepath.core.text.frame import without_own_output
from lorepath.hosts.dialect import AFTER_TOOL, BEFORE_TOOL, PROMPT, START, Occasion
from lorepath.hosts.table import host_named
from lorepath.recall.recipes import finish
from lorepath.recall.selection import Selection
from lorepath.store.graph import Graph
from lorepath.workspace import journal
from lorepath.workspace.projects import identity
from lorepath.workspace.workspace import Workspace

_RECENT_SESSION_MS = 3_600_000


class Sessions(Group):
    """`memory.sessions`: what an agent's hooks call."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._capture = HookCapture(workspace)

    @writes
    def start(self, session: str, *, source: str = "startup", host: str = "claude") -> ContextPackage:
        """Return a short brief. After `compact`, `resume` or `fork` it has this session's state, not the last one's."""
        from lorepath.recall.brief import select_brief

        self._workspace.own_thread = session
        journal.drop_old_sessions()
        if source in ("clear", "compact"):
            self._workspace.journal.start_afresh(session)
        resumed = session if source in ("compact", "resume", "fork") else None
        return self._catch_up_and_deliver(
            session, host, START, lambda graph: select_brief(self._workspace, graph, resumed, host)
        )

    def prompt(self, session: str, text: str, *, host: str = "claude") -> ContextPackage:
        """Return what clearly applies to the prompt and is new to this session. Often that is nothing."""
        return self._catch_up_and_deliver(
            session, host, PROMPT, lambda graph: self._for_prompt(graph, session, text, host)
        )

    def preview(self, text: str, *, host: str = "claude") -> ContextPackage:
        """Return what `prompt` would give a new session. Nothing is read in or noted."""
        with self._workspace.read(action="activate") as graph:
            found = self._for_prompt(graph, "", text, host)
            return self._within_cap(graph, found, PROMPT, host_named(host).context_bytes)

    def before_tool(self, session: str, tool: str, arguments: object, *, host: str = "claude") -> ContextPackage:
        """Return the lesson, if any, whose failing form this call has. A session is warned of each lesson once."""
        return self._warn(session, host, BEFORE_TOOL, tool, arguments, None, None)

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
        """Return the lesson, if any, whose error this call met. Without `failed`, the output decides if it failed."""
        return self._warn(session, host, AFTER_TOOL, tool, arguments, output, failed)

    def cues(self, session: str) -> dict[str, list[list[int]]]:
        """Return the cues that let the tool hooks pass over a call without opening the store."""
        from lorepath.memories.notes.active import lessons_here
        from lorepath.memories.notes.live_calls import cues_of

        warned = self._warned(session)
        with self._workspace.read(action="activate") as graph:
            return cues_of(each for each in lessons_here(self._workspace, graph) if each.id not in warned)

    def capture(self, transcript: str | None, *, documents: bool = True, seconds: float | None = None) -> IngestReport:
        """Read the transcript's new tail, with its subagents', and any documents that have changed.

        What takes longer than `seconds`, or meets a locked store, is left to `catch_up`. Spare time goes to that too.
        """
        return self._capture.read_and_catch_up(transcript, documents=documents, deadline=deadline_in(seconds))

    def catch_up(self, seconds: float | None = 60) -> IngestReport:
        """Go on with what hooks have left unread, in any project, for about this long. `unfinished` says if more waits.

        With nothing to do it only lists a folder. It has a connection of its own, so other threads' reads never wait
        for it, and a locked store is no error.
        """
        return self._capture.catch_up(deadline_in(seconds))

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
            workspace.own_thread = self._workspace.journal.latest_session(workspace.project, host, since)

    def _set_paused(self, paused: bool) -> None:
        from lorepath.ingest import pauses

        if not pauses.set_paused(self._workspace, paused):
            raise StoreError("That could not be saved. Check the permissions of Lorepath's data folder.")

    def _catch_up_and_deliver(
        self, session: str, host: str, occasion: Occasion, select: Callable[[Graph], Selection]
    ) -> ContextPackage:
        workspace = self._workspace
        if not workspace.store.exists():
            raise StoreError(
                f"There is no store at {self._workspace.store.location} yet. Run `lorepath ingest --history`."
            )
        self._workspace.journal.note_visit(workspace.project, session, host)
        deadline = deadline_in(occasion.reads_for)
        if occasion is START:
            self._split(deadline)
        self._capture.catch_up(deadline, documents=False)
        if any(each.refresh != "manual" for each in workspace.blueprint.profiles.values()):
            self._refresh(deadline)
        if occasion is START:
            self._derive()
        return self._deliver(session, host, occasion, select)

    def _warn(
        self, session: str, host: str, occasion: Occasion, tool: str, arguments: object, *result: Any
    ) -> ContextPackage:
        from lorepath.memories.notes.live_calls import live_call
        from lorepath.recall.lesson_warnings import for_call

        workspace = self._workspace
        call = live_call(tool, arguments, workspace.cwd.resolve(), workspace.here.root, *result)
        return self._deliver(
            session, host, occasion, lambda graph: for_call(workspace, graph, call, self._warned(session))
        )

    def _for_prompt(self, graph: Graph, session: str, text: str, host: str) -> Selection:
        from lorepath.recall.prompt_context import select_for_prompt

        given, prompt = self._workspace.journal.given_to(session), with_blobs_replaced(without_own_output(text))
        return select_for_prompt(self._workspace, graph, prompt, session, host, given, PROMPT.max_tokens)

    def _warned(self, session: str) -> set[str]:
        """Return the ids of the lessons that the tool hooks have given this session.

        The brief does not count: its lessons are told again, once, if the agent goes to make the mistake all the same.
        """
        return self._workspace.journal.given_to(session, BEFORE_TOOL.event, AFTER_TOOL.event)

    def _deliver(
        self, session: str, host: str, occasion: Occasion, select: Callable[[Graph], Selection]
    ) -> ContextPackage:
        workspace = self._workspace
        with workspace.read(action="activate") as graph:
            selection = select(graph)
            package = self._within_cap(graph, selection, occasion, host_named(host).context_bytes)
        if selection.notice and package.text:
            self._workspace.journal.note_reminder(workspace.now())
        if ids := [each.id for each in package.items]:
            self._workspace.journal.note_injection(
                workspace.project, session, host, occasion.event, ids, package.tokens
            )
        return package

    def _within_cap(self, graph: Graph, selection: Selection, occasion: Occasion, max_bytes: int) -> ContextPackage:
        limits = self._workspace.blueprint.outputs.context_packages
        tokens, items = min(occasion.max_tokens, limits.max_tokens), min(occasion.max_items, limits.max_items)
        while True:
            recipe = RetrievalRecipe(max_tokens=tokens, max_items=items)
            package = finish(self._workspace, graph, selection, recipe).package
            if len(package.text.encode()) <= max_bytes:
                return package
            tokens = tokens * 3 // 4

    def _split(self, deadline: float) -> None:
        """Split off any clone that has become another project, before the brief can quote it."""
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
        """Run the derivers that the last session's end had no time for. A busy store only puts that off."""
        from lorepath.ingest import deriver_loop

        try:
            if is_capturing(self._workspace):
                deriver_loop.catch_up(self._workspace, self._workspace.project, 0, lambda *step: None, backfill=False)
        except StoreError as error:
            journal.note_failure("derive", str(error))

    def _refresh(self, deadline: float) -> None:
        """Read the documents again if the repository has moved. A busy store only puts that off."""
        from lorepath.workspace.checkout_state import checkout_stamp

        if not (is_capturing(self._workspace) and may_read_folder(self._workspace)):
            return
        root = self._workspace.here.root
        place, snapshot = f"{self._workspace.store.location} {root}", checkout_stamp(root)
        if journal.last_snapshot(place) == snapshot:
            return
        try:
            self._capture.read(None, documents=True, deadline=deadline)
        except StoreError as error:
            journal.note_failure("refresh", str(error))
        else:
            journal.note_snapshot(place, snapshot)
