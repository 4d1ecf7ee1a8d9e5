"""`Memory`, the public entry. It opens the store and wires the features, each of which lives below.

Features are imported when they are first used, so that a one-off command loads only what it needs.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from lorepath.api.group import Group, writes
from lorepath.core.arguments import at_least, many, texts
from lorepath.core.model.clock import Moment, moment, to_datetime
from lorepath.hosts.table import DEFAULT
from lorepath.store.store import WAIT_SECONDS
from lorepath.workspace.session_folders import served_thread, session_folder
from lorepath.workspace.settings import load_settings
from lorepath.workspace.workspace import Workspace, open_workspace

if TYPE_CHECKING:
    from lorepath.admin.check import CheckReport
    from lorepath.admin.doctor import DoctorReport
    from lorepath.admin.export_format import TransferReport
    from lorepath.admin.forget import ForgetReport
    from lorepath.admin.gc import GcReport
    from lorepath.admin.status import Status
    from lorepath.admin.sync.exchange import SyncResult
    from lorepath.api.blueprints import Blueprints
    from lorepath.api.decisions import Decisions
    from lorepath.api.graph import KnowledgeGraph
    from lorepath.api.lessons import Lessons
    from lorepath.api.notes import Notes
    from lorepath.api.packages import Packages
    from lorepath.api.persona import Persona
    from lorepath.api.projects import Projects
    from lorepath.api.semantic import Semantic
    from lorepath.api.sessions import Sessions
    from lorepath.api.threads import Threads
    from lorepath.core.model.items import Item, RelevantFile
    from lorepath.core.model.packages import ContextPackage, RetrievalRecipe, Withheld
    from lorepath.core.model.reports import IngestReport, Progress
    from lorepath.core.text.tokens import TokenCounter
    from lorepath.ingest.agent_sources import AgentSource, HistoryPreview
    from lorepath.llm.decide import Answer

StrPath = str | os.PathLike[str]


def _iso(when: Moment | None) -> str | None:
    return None if when is None else to_datetime(moment(when, end_of_day=True)).isoformat()


class Memory(Group):
    """One store, seen from one project. A `Memory` can be shared between threads."""

    def __init__(
        self,
        store: StrPath | None = None,
        *,
        project: str | None = None,
        blueprint: StrPath | None = None,
        cwd: StrPath | None = None,
        channel: str = "api",
        clock: Callable[[], float] = time.time,
        wait_seconds: float = WAIT_SECONDS,
    ) -> None:
        """Open the store.

        `cwd` is the folder that decides the project and anchors paths; `clock` gives epoch seconds.
        """
        settings = load_settings()
        blueprint = blueprint or os.environ.get("LOREPATH_BLUEPRINT")
        workspace = open_workspace(
            os.fspath(store) if store else settings.store,
            settings,
            project=project or os.environ.get("LOREPATH_PROJECT") or None,
            blueprint=Path(blueprint).expanduser().absolute() if blueprint else None,
            cwd=Path(cwd or ".").absolute(),
            channel=channel,
            clock=lambda: int(clock() * 1000),
            wait_seconds=wait_seconds,
        )
        super().__init__(workspace)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the store. Leaving a `with` block does so too."""
        self._workspace.store.close()

    def for_session(
        self,
        session: str | None = None,
        *,
        host: str | None = None,
        begun: StrPath | None = None,
        resumes: bool = False,
    ) -> Memory:
        """Return the memory of the project that has a running session's turns, or will have. It shares this store.

        `begun` is the folder in which the session began, if that is not this one. Without `session`, it is the one
        that this process can be shown to serve.
        """
        own = self._workspace
        if not own.store.exists():
            return self
        thread = served_thread(own, host) if session is None else f"{host or DEFAULT}:{session}"
        folder = session_folder(own, thread, Path(begun or own.cwd), resumes=resumes)
        if folder and folder not in self._served:
            self._served[folder] = _OtherProjectMemory(own.serving(folder))
        return self._served[folder] if folder else self

    @cached_property
    def _served(self) -> dict[Path, Memory]:
        return {}

    def in_project(self, name: str | None) -> Memory:
        """Return the same store as another project sees it or, with None, the owner's own scope.

        Closing either memory closes both.
        """
        from lorepath.workspace.other_projects import workspace_in

        return _OtherProjectMemory(workspace_in(self._workspace, name))

    @cached_property
    def decisions(self) -> Decisions:
        """The decisions, which say why things are as they are and whether that still holds."""
        from lorepath.api.decisions import Decisions

        return Decisions(self._workspace)

    @cached_property
    def threads(self) -> Threads:
        """Conversations, with their branches and facts."""
        from lorepath.api.threads import Threads

        return Threads(self._workspace)

    @cached_property
    def graph(self) -> KnowledgeGraph:
        """Named things and the relations between them."""
        from lorepath.api.graph import KnowledgeGraph

        return KnowledgeGraph(self._workspace)

    @cached_property
    def projects(self) -> Projects:
        """The projects in this store."""
        from lorepath.api.projects import Projects

        return Projects(self._workspace)

    @cached_property
    def persona(self) -> Persona:
        """The person's rules and preferences."""
        from lorepath.api.persona import Persona

        return Persona(self._workspace)

    @cached_property
    def lessons(self) -> Lessons:
        """The lessons, which say what has failed here and what then worked."""
        from lorepath.api.lessons import Lessons

        return Lessons(self._workspace)

    @cached_property
    def notes(self) -> Notes:
        """What a later agent should know, and what brings it up."""
        from lorepath.api.notes import Notes

        return Notes(self._workspace)

    @cached_property
    def packages(self) -> Packages:
        """Saved packages and their activations."""
        from lorepath.api.packages import Packages

        return Packages(self._workspace)

    @cached_property
    def blueprints(self) -> Blueprints:
        """Budgets, limits, retention and policy."""
        from lorepath.api.blueprints import Blueprints

        return Blueprints(self._workspace)

    @cached_property
    def sessions(self) -> Sessions:
        """The methods that an agent's hooks call."""
        from lorepath.api.sessions import Sessions

        return Sessions(self._workspace)

    @cached_property
    def semantic(self) -> Semantic:
        """Search by meaning: its switch, and the making of vectors."""
        from lorepath.api.semantic import Semantic

        return Semantic(self._workspace)

    def preview_history(self) -> HistoryPreview:
        """Return what `ingest(history=True)` would read of this project. Nothing is stored."""
        from lorepath.ingest.agent_sources import preview

        return preview(self._workspace)

    def sources(self) -> list[AgentSource]:
        """Return the agents with sessions on this machine or in this repository, and how many have been read."""
        from lorepath.ingest.agent_sources import survey

        return survey(self._workspace)

    @writes
    def ingest(
        self,
        paths: StrPath | Sequence[StrPath] = (),
        *,
        history: bool = False,
        all_projects: bool = False,
        strict: bool = False,
        reread: bool = False,
        exclude: str | Sequence[str] = (),
        progress: Progress | None = None,
        embed_seconds: float | None = None,
    ) -> IngestReport:
        """Read files, folders and archives; with none, the project and every source given before.

        Paths that match an `exclude` pattern, as in `.gitignore`, are left out from now on, and retired.
        With embeddings on, it returns when all is embedded, or after about `embed_seconds` of that.
        Raises `IngestError`, after storing the rest, if nothing could be read or `strict` met a skip.
        """
        from lorepath.api.ingest import Options, read_sources

        listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        options = Options(history=history, all_projects=all_projects, strict=strict, reread=reread)
        return read_sources(
            self._workspace, listed, exclude=many(exclude), progress=progress, embed_seconds=embed_seconds, **options
        )

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        terms: str | Sequence[str] = (),
        memory: str | Sequence[str] | None = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
        all_projects: bool = False,
        explain: bool = False,
    ) -> list[Item]:
        """Return the best matches in all four memories, or in some. Any string is a valid query.

        Each of `terms` is another wording of the query: a few keywords that the answer is likely to have.
        """
        from lorepath.memories.search_hits import memories_named, search

        with self._workspace.read(all_projects=all_projects, as_of=as_of, known_at=known_at) as graph:
            return search(
                graph,
                query,
                k,
                memories_named(memory),
                self._workspace.now(),
                wordings=texts("terms", terms),
                explain=explain,
            )

    def files(self, query: str, k: int = 5) -> list[RelevantFile]:
        """Return the files that a task is likely to change, each with its reason, or none if nothing matches."""
        from lorepath.memories.files.relevant_files import relevant_files

        with self._workspace.read() as graph:
            return relevant_files(self._workspace, graph, query, k)

    def recall(
        self,
        query: str = "",
        *,
        terms: str | Sequence[str] = (),
        max_tokens: int | None = None,
        max_items: int | None = None,
        thread: str | None = None,
        task: str | None = None,
        decision: str | None = None,
        around: str | None = None,
        memory: str | Sequence[str] | None = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
        all_projects: bool = False,
        sync: bool = False,
        save: bool = False,
        explain: bool = False,
        count_tokens: TokenCounter | None = None,
    ) -> ContextPackage:
        """Return a cited package for a query, a thread, a decision's path or what is `around` a node.

        With none of those, it holds what always applies. `terms` are other wordings of the query, as in `search`.
        """
        from lorepath.recall.recipes import recipe_within

        if sync:
            self.ingest()
        starts = {"decision": decision, "neighbourhood": around, "thread": thread}
        recipe = recipe_within(
            self._workspace,
            max_tokens,
            max_items,
            kind=next((kind for kind, start in starts.items() if start), "search"),
            start=decision or around,
            query=query or "",
            terms=texts("terms", terms),
            memories=tuple(many(memory)),
            thread=thread,
            task=task,
            as_of=_iso(as_of),
            known_at=_iso(known_at),
            all_projects=all_projects,
        )
        return self.compile(recipe, save=save, explain=explain, count_tokens=count_tokens)

    @writes
    def compile(
        self,
        recipe: RetrievalRecipe,
        *,
        save: bool = False,
        explain: bool = False,
        count_tokens: TokenCounter | None = None,
    ) -> ContextPackage:
        """Run any recipe. With `explain`, the package also names the matches that policy withheld."""
        from lorepath.recall.recipes import build

        compiled = build(self._workspace, recipe, count_tokens, explain=explain)
        if save:
            from lorepath.recall import saved_packages

            saved_packages.save(self._workspace, compiled)
        return compiled.package

    def how(self, query: str = "", k: int = 12) -> list[Item]:
        """Return the commands that have worked here: for a purpose such as `test` or `lint`, or with these words."""
        from lorepath.memories.notes.how import how

        return how(self._workspace, query, k)

    def check(self, *, since: str | None = None) -> CheckReport:
        """Check whether the decisions and rules still hold, or what the changes `since` a revision made stale.

        It reads the repository's files, needs no `ingest`, and writes nothing.
        """
        from lorepath.admin.check import check

        return check(self._workspace, since)

    def withheld(
        self, query: str, k: int = 10, *, terms: str | Sequence[str] = (), all_projects: bool = False
    ) -> list[Withheld]:
        """Return the matches that policy keeps from this caller, each with the reason and none of its text."""
        from lorepath.memories.search_hits import memories_named, withheld_from

        with self._workspace.read(all_projects=all_projects) as graph:
            return withheld_from(graph, query, memories_named(None), k, texts("terms", terms))

    @writes
    def decide(
        self,
        question: str,
        *,
        terms: str | Sequence[str] = (),
        model: str | None = None,
        base_url: str | None = None,
        use_model: bool = True,
        record: bool = False,
    ) -> Answer:
        """Answer as the person would. Without a model, or when it fails, the answer is the ranked evidence."""
        from lorepath.llm.decide import decide

        return decide(
            self._workspace,
            question,
            texts("terms", terms),
            model=model,
            base_url=base_url,
            use_model=use_model,
            record=record,
        )

    @writes
    def remember(
        self,
        text: str,
        *,
        user: bool = False,
        labels: str | Sequence[str] = (),
        supersedes: str | None = None,
        task: str | None = None,
        files: str | Sequence[str] = (),
        commands: str | Sequence[str] = (),
        errors: str | Sequence[str] = (),
        words: str | Sequence[str] = (),
        always: bool = False,
    ) -> str:
        """Store a fact and return its id. With `user`, it is seen from all of the owner's projects.

        With any cue (`files`, `commands`, `errors`, `words` or `always`) it is a note, which an agent is told
        when that cue comes up.
        """
        from lorepath.memories.knowledge.remember import remember, replaceable

        if not (files or commands or errors or words or always):
            return remember(self._workspace, text, user=user, labels=many(labels), supersedes=supersedes, task=task)
        from lorepath.api.notes import cues_of
        from lorepath.memories.notes.written_notes import add

        cues = cues_of(files, commands, errors, words, always)
        with self._workspace.read() as graph:
            older = replaceable(self._workspace, graph, supersedes).id if supersedes else None
        return add(self._workspace, text, cues, user=user, labels=many(labels), supersedes=older, task=task)

    def show(
        self,
        id: str,
        *,
        around: int | None = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
        all_projects: bool = False,
    ) -> Item:
        """Return one item by its id or any unique start of it. A commit is also found by hash, and lists its files.

        With `around`, what was said in a conversation, or derived from it, comes as an `ItemWithTurns` with that many
        turns on each side. So does a thread, with its requests and closing replies, or its first `around` turns.
        """
        from lorepath.memories.conversation.nearby_turns import with_turns
        from lorepath.memories.files.commits import by_id_or_hash, with_paths
        from lorepath.recall.recipes import with_reasoning

        with self._workspace.read(all_projects=all_projects, as_of=as_of, known_at=known_at) as graph:
            stored = by_id_or_hash(graph, id)
            item = with_paths(graph, with_reasoning(self._workspace, graph, [stored])[0])
            return with_turns(graph, stored, item, at_least(0, "around", around) if around else None)

    def status(self, *, all_projects: bool = False) -> Status:
        """Return what is remembered for this project, and where."""
        from lorepath.admin.status import status

        return status(self._workspace, all_projects)

    def forget(
        self,
        ids: str | Sequence[str] = (),
        *,
        source: str | Sequence[str] = (),
        thread: str | Sequence[str] = (),
        project: str | Sequence[str] = (),
        all_projects: bool = False,
        dry_run: bool = False,
    ) -> ForgetReport:
        """Erase the named items and all that was derived from them, for good. `dry_run` only lists what would go."""
        from lorepath.admin.forget import Request, forget

        request = Request(many(ids), many(source), many(thread), many(project), all_projects)
        return forget(self._workspace, request, dry_run=dry_run)

    def gc(self, *, dry_run: bool = False, consent: bool = False, all_projects: bool = False) -> GcReport:
        """Apply retention and limits. What only a repository's blueprint would delete needs `consent`."""
        from lorepath.admin.gc import collect

        return collect(self._workspace, dry_run=dry_run, consent=consent, all_projects=all_projects)

    def export(self, path: StrPath, *, all_projects: bool | None = None) -> TransferReport:
        """Write the log as JSON Lines: all of it, unless a project was named when this memory was opened."""
        from lorepath.admin.export import export

        whole = self._workspace.named_project is None if all_projects is None else all_projects
        return export(self._workspace, self._workspace.cwd / path, whole_store=whole)

    @writes
    def import_log(self, path: StrPath) -> TransferReport:
        """Add an export to this store, all of it or none. What it had forgotten is forgotten here too."""
        from lorepath.admin.import_log import import_log

        return import_log(self._workspace, self._workspace.cwd / path)

    @writes
    def sync(self, folder: StrPath | None = None, *, key: str | None = None) -> SyncResult:
        """Exchange what is new with the owner's other machines, through a folder that something else carries.

        The folder is remembered. The first sync makes the key, and another machine needs it once: as `key`, or in
        `LOREPATH_SYNC_KEY`.
        """
        from lorepath.admin.sync.exchange import sync

        return sync(self._workspace, self._workspace.cwd / os.path.expanduser(folder) if folder else None, key)

    def sync_key(self) -> str:
        """Return the key that another machine needs for its first `sync`. Whoever has it can read the folder."""
        from lorepath.admin.sync import joining, state

        return joining.key_of(state.choice_of(self._workspace))

    def stop_syncing(self) -> None:
        """Sync no more, by hand or in the background, until a folder is given again. Nothing is deleted."""
        from lorepath.admin.sync.exchange import stop

        stop(self._workspace)

    def backup(self, path: StrPath) -> None:
        """Copy the whole store to a new SQLite file. Others may go on writing."""
        from lorepath.admin.export import backup

        backup(self._workspace, self._workspace.cwd / path)

    def doctor(self, *, rebuild: bool = False, redact: bool = False, clear_hook_log: bool = False) -> DoctorReport:
        """Check the store against its log. `rebuild` makes the graph and the index anew."""
        from lorepath.admin.doctor import doctor

        return doctor(self._workspace, rebuild=rebuild, redact=redact, clear_hook_log=clear_hook_log)


class _OtherProjectMemory(Memory):
    """A memory that shares another's connection, and sees the store from another project."""

    def __init__(self, workspace: Workspace) -> None:
        Group.__init__(self, workspace)
