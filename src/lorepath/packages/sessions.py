"""`memory.sessions`: what an agent is told as its session starts and at each prompt, and what is kept of it.

Telling only reads the store. What a session has been given is noted beside it, so a busy store delays nothing.
"""

import os
from collections.abc import Callable, Sequence

from lorepath.errors import StoreError
from lorepath.model.packages import ContextPackage, RetrievalRecipe
from lorepath.model.reports import IngestReport
from lorepath.packages.recipes import finish
from lorepath.packages.selection import Selection
from lorepath.store import catalog
from lorepath.store.graph import Graph
from lorepath.text.frame import without_own_output
from lorepath.workspace import identity, journal
from lorepath.workspace.workspace import Workspace

# Claude Code shows a preview in place of more than 10,000 characters, and Codex of more than about 2,500 tokens.
MAX_CHARS = 9500
START_TOKENS, PROMPT_TOKENS = 1500, 700
_START_ITEMS, _PROMPT_ITEMS = 24, 6
_RECENT_SESSION_MS = 3_600_000


class Sessions:
    def __init__(self, workspace: Workspace, catch_up: Callable[[Sequence[str], bool], IngestReport]) -> None:
        self._workspace, self._catch_up = workspace, catch_up

    def start(self, session: str, *, source: str = "startup", host: str = "claude") -> ContextPackage:
        """A short brief. After `compact` or `resume` it has the session's own state instead of the last thread's."""
        from lorepath.packages.briefing import select_brief

        workspace = self._workspace
        workspace.own_thread = session
        if source in ("clear", "compact"):
            journal.start_afresh(workspace.store.db.location, session)
        resumed = session if source in ("compact", "resume", "fork") else None
        return self._tell(
            session,
            host,
            "SessionStart",
            lambda graph: select_brief(workspace, graph, resumed),
            START_TOKENS,
            _START_ITEMS,
        )

    def prompt(self, session: str, text: str, *, host: str = "claude") -> ContextPackage:
        """Only what clearly bears on the prompt and has not been given in this session. Often that is nothing."""
        from lorepath.packages.prompting import select_for_prompt

        workspace = self._workspace
        given = journal.given_to(workspace.store.db.location, session)

        def select(graph: Graph) -> Selection:
            return select_for_prompt(workspace, graph, without_own_output(text), session, host, given)

        return self._tell(session, host, "UserPromptSubmit", select, PROMPT_TOKENS, _PROMPT_ITEMS)

    def capture(self, transcript: str | None) -> IngestReport:
        """Read the transcript's new tail, with its subagents', and any documents that have changed."""
        if not self._capturing:
            return IngestReport()
        files = [transcript, os.path.join(os.path.splitext(transcript)[0], "subagents")] if transcript else []
        return self._catch_up(files, self._has_documents)

    def pause(self) -> None:
        """Stop capture in every project. What is said until `resume` is not read later either."""
        self._set_paused(True)

    def resume(self) -> None:
        self._set_paused(False)

    def serve(self, host: str | None) -> None:
        """Take the host's latest session here for the caller's own, so that `latest` means another thread."""
        workspace = self._workspace
        noted = journal.injections(workspace.store.db.location, workspace.project)
        recent = [
            each for each in noted if each.get("host") == host and each["time"] > workspace.now() - _RECENT_SESSION_MS
        ]
        workspace.own_thread = recent[-1]["session"] if recent else None

    def _set_paused(self, paused: bool) -> None:
        if not journal.set_paused(paused):
            raise StoreError("That could not be saved. Check the permissions of Lorepath's data folder.")

    @property
    def _capturing(self) -> bool:
        return not (journal.is_paused() or self._workspace.here.project.excluded)

    @property
    def _has_documents(self) -> bool:
        """An agent may be started anywhere, and a home or a downloads folder is not to be read unasked."""
        workspace = self._workspace
        with workspace.store.reading() as db:
            aliases = [alias for _, alias in catalog.aliases_of(db, workspace.here.family)]
        small = len(os.listdir(workspace.here.root)) < 200 and not os.path.expanduser("~").startswith(
            str(workspace.here.root)
        )
        return workspace.folder.is_repository or small or bool(identity.values(aliases, identity.CHECKOUT))

    def _tell(
        self, session: str, host: str, event: str, select: Callable[[Graph], Selection], tokens: int, items: int
    ) -> ContextPackage:
        workspace = self._workspace
        if not workspace.store.db.exists():
            raise StoreError(
                f"There is no store at {workspace.store.db.location} yet. Run `lorepath ingest --history`."
            )
        if any(each.refresh != "manual" for each in workspace.blueprint.profiles.values()) and self._capturing:
            self._refresh()
        limits = workspace.blueprint.outputs.context_packages
        with workspace.read(action="activate") as graph:
            selection = select(graph)
            while True:
                recipe = RetrievalRecipe(
                    max_tokens=min(tokens, limits.max_tokens), max_items=min(items, limits.max_items)
                )
                package = finish(workspace, graph, selection, recipe).package
                if len(package.text.encode("utf-16-le")) // 2 <= MAX_CHARS:
                    break
                tokens = tokens * 3 // 4
        ids = [each.id for each in package.items]
        journal.note_injection(
            workspace.store.db.location, workspace.project, session, host, event, ids, package.tokens
        )
        return package

    def _refresh(self) -> None:
        """Read the documents again if the repository has moved. A busy store only puts that off."""
        from lorepath.workspace.snapshot import snapshot_of

        workspace = self._workspace
        place, snapshot = f"{workspace.store.db.location} {workspace.here.root}", snapshot_of(workspace.here.root)
        if journal.last_snapshot(place) != snapshot:
            try:
                self._catch_up((), True)
            except StoreError as error:
                journal.note_failure("refresh", str(error))
            else:
                journal.note_snapshot(place, snapshot)
