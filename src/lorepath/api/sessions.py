"""`memory.sessions`: what an agent is told as it starts, at each prompt and at its calls, and what is kept of it.

Telling only reads the store. What a session has been given is noted beside it, so a busy store delays nothing.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lorepath.api.capture import HookCapture, deadline_in, is_capturing, may_read_folder
from lorepath.api.group import Group, writes
from lorepath.core.deadline import is_late
from lorepath.core.errors import StoreError
from lorepath.core.model.kinds import Kind
from lorepath.core.model.notes import SHARED_NOTES
from lorepath.core.model.packages import ContextPackage, RetrievalRecipe
from lorepath.core.model.reports import IngestReport
from lorepath.core.text.cleanup import with_blobs_replaced
from lorepath.core.text.frame import without_own_output
from lorepath.core.text.prompts import typed_part
from lorepath.core.text.tokens import count_tokens
from lorepath.hosts.dialect import AFTER_TOOL, BEFORE_TOOL, PROMPT, START, Occasion
from lorepath.hosts.table import host_named
from lorepath.memories.notes.active_notes import standing_notes
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.cue_matches import Situation
from lorepath.recall.chooser import Listener, own_memories
from lorepath.recall.compiler import Compiled
from lorepath.recall.moments import Moment, select_unasked
from lorepath.recall.recipes import finish
from lorepath.recall.selection import Selection
from lorepath.recall.told_items import telling_of
from lorepath.recall.topic import topic_of
from lorepath.store.graph import Graph
from lorepath.workspace import hook_runs, journal, told_log
from lorepath.workspace.checkout_state import checkout_stamp, shared_notes_stamp
from lorepath.workspace.journal import Told
from lorepath.workspace.projects import identity
from lorepath.workspace.workspace import Workspace

_RECENT_SESSION_MS = 3_600_000


class Sessions(Group):
    """`memory.sessions`: what an agent's hooks call."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._capture = HookCapture(workspace)

    @writes
    def start(self, session: str, *, source: str = "startup", host: str = "claude", agent: str = "") -> ContextPackage:
        """Return a short brief. After `compact`, `resume` or `fork` it also has this session's state.

        With `agent`, here and at calls, it is for the subagent of that id, which has an allowance of its own.
        """
        self._workspace.own_thread = session
        journal.drop_old_sessions()
        if source in ("clear", "compact"):
            self._workspace.journal.start_afresh(session, agent)
        if not agent:
            self._catch_up(session, host, START)
        resumes = source in ("compact", "resume", "fork")
        return self._deliver(Moment(START, Situation(starts=True), host, session, agent, resumes))

    def prompt(self, session: str, text: str, *, host: str = "claude") -> ContextPackage:
        """Return the few notes that the prompt brings up and that are new to this session. Often there are none."""
        self._catch_up(session, host, PROMPT)
        hook_runs.count_step(session, "")
        return self._deliver(Moment(PROMPT, _prompted(text), host, session))

    def preview(self, text: str, *, host: str = "claude") -> ContextPackage:
        """Return what `prompt` would give a new session. Nothing is read in or noted."""
        with self._workspace.read(action="activate") as graph:
            moment = Moment(PROMPT, _prompted(text), host, "")
            selection = select_unasked(self._workspace, graph, moment, Listener(Told(), 1))
            return self._within_cap(graph, selection, moment).package

    def before_tool(
        self, session: str, tool: str, arguments: object, *, host: str = "claude", agent: str = ""
    ) -> ContextPackage:
        """Return the notes on this call's files or command, and any lesson whose failing form it has."""
        hook_runs.count_step(session, agent)
        call = self._call(tool, arguments, None, None)
        return self._deliver(Moment(BEFORE_TOOL, Situation(call=call, arguments=str(arguments)), host, session, agent))

    def after_tool(
        self,
        session: str,
        tool: str,
        arguments: object,
        output: str,
        *,
        failed: bool | None = None,
        host: str = "claude",
        agent: str = "",
    ) -> ContextPackage:
        """Return the lessons and notes on the error that this call met, and any on the call that are still untold.

        Without `failed`, the output decides whether it failed.
        """
        call = self._call(tool, arguments, output, failed)
        situation = Situation(call=call, arguments=str(arguments), error=output if call.status == "failed" else "")
        return self._deliver(Moment(AFTER_TOOL, situation, host, session, agent))

    def compacted(self, session: str, *, agent: str = "") -> None:
        """Say that an agent's context is being emptied, where no `start` follows. Its next moment brings the brief."""
        self._workspace.journal.start_afresh(session, agent)
        self._workspace.journal.note_lacks_brief(session, agent, True)

    def cues(self, session: str, *, host: str = "claude", agent: str = "") -> dict[str, list[list[int]]]:
        """Return the cues that let the tool hooks pass over a call without opening the store."""
        from lorepath.recall.call_cues import cues_for

        listener = Listener(self._workspace.journal.told(session, agent), hook_runs.steps_of(session, agent))
        with self._workspace.read(action="activate") as graph:
            return cues_for(self._workspace, graph, listener.knowing(own_memories(graph, host)))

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

    def _catch_up(self, session: str, host: str, occasion: Occasion) -> None:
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
            self._refresh(deadline, checkout_stamp)
        elif self._has_shared_notes():
            self._refresh(deadline, shared_notes_stamp)
        if occasion is START:
            self._derive(deadline)

    def _call(self, tool: str, arguments: object, output: str | None, failed: bool | None) -> Call:
        from lorepath.memories.notes.live_calls import live_call

        workspace = self._workspace
        return live_call(tool, arguments, workspace.shell_folder.resolve(), workspace.here.root, output, failed)

    def _deliver(self, moment: Moment) -> ContextPackage:
        workspace, who = self._workspace, (moment.session, moment.agent)
        listener = Listener(workspace.journal.told(*who), hook_runs.steps_of(*who))
        if listener.told.lacks_brief:
            moment = moment._replace(situation=replace(moment.situation, starts=True), resumes=True)
            workspace.journal.note_lacks_brief(*who, False)
        with workspace.read(action="activate") as graph:
            selection = select_unasked(workspace, graph, moment, listener)
            compiled = self._within_cap(graph, selection, moment)
            package, telling = compiled.package, telling_of(graph, moment, compiled, workspace.now())
            notes = standing_notes(graph)
        if ran := [note.id for note, data in notes if any(map(moment.situation.runs, data.conditions.unless_ran))]:
            workspace.journal.note_ran(*who, ran)
        if notes and (topic := topic_of(moment.situation.prompt)):
            workspace.journal.note_topic(moment.session, topic)
        if is_late():  # The agent has gone on without it, and may be told at another moment.
            return package
        if selection.notice and package.text:
            workspace.journal.note_reminder(workspace.now())
        if package.items:
            told_log.note(workspace, telling)
            workspace.journal.note_told(*who, [each.id for each in package.items], package.tokens)
            if moment.resumes:  # The session's own state would use up the allowance, and silence the notes after it.
                notes_told = (each.text for each in package.items if each.kind in (Kind.NOTE, Kind.LESSON))
                workspace.journal.note_refund(*who, package.tokens - sum(map(count_tokens, notes_told)))
        return package

    def _within_cap(self, graph: Graph, selection: Selection, moment: Moment) -> Compiled:
        limits = self._workspace.blueprint.outputs.context_packages
        tokens, items = min(moment.limits.max_tokens, limits.max_tokens), min(moment.limits.max_items, limits.max_items)
        while True:
            recipe = RetrievalRecipe(max_tokens=tokens, max_items=items)
            compiled = finish(self._workspace, graph, selection, recipe)
            if len(compiled.package.text.encode()) <= host_named(moment.host).context_bytes:
                return compiled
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

    def _derive(self, deadline: float) -> None:
        """Run the derivers that the last session's end had no time for. A busy store only puts that off."""
        from lorepath.ingest import deriver_loop

        try:
            if is_capturing(self._workspace):
                deriver_loop.catch_up(
                    self._workspace,
                    self._workspace.project,
                    0,
                    lambda *step: None,
                    backfill=False,
                    notes_until=deadline,
                )
        except StoreError as error:
            journal.note_failure("derive", str(error))

    def _has_shared_notes(self) -> bool:
        """Return whether the checkout has shared notes, or had them when it was last read."""
        if os.path.lexists(self._workspace.here.root / SHARED_NOTES):
            return True
        with self._workspace.read(governed=False) as graph:
            return any(graph.pages_of_kind(Kind.NOTE, origin="document"))

    def _refresh(self, deadline: float, stamp_of: Callable[[Path], str]) -> None:
        """Read the documents again if the checkout's stamp has changed. A busy store only puts that off."""
        if not (is_capturing(self._workspace) and may_read_folder(self._workspace)):
            return
        root = self._workspace.here.root
        place, snapshot = f"{self._workspace.store.location} {root}", stamp_of(root)
        if journal.last_snapshot(place) == snapshot:
            return
        try:
            self._capture.read(None, documents=True, deadline=deadline)
        except StoreError as error:
            journal.note_failure("refresh", str(error))
        else:
            journal.note_snapshot(place, snapshot)


def _prompted(text: str) -> Situation:
    """Return a prompt's situation. One in which the person typed nothing brings up nothing."""
    prompt = with_blobs_replaced(without_own_output(text))
    return Situation(prompt=prompt if typed_part(prompt) else "")
