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

from lorepath.model.clock import Moment, moment, to_datetime
from lorepath.store.store import WAIT_SECONDS, Store, connect
from lorepath.text.arguments import many
from lorepath.workspace.settings import load_settings
from lorepath.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lorepath.conversation.threads import Threads
    from lorepath.knowledge.graph import KnowledgeGraph
    from lorepath.model.items import Item
    from lorepath.model.packages import ContextPackage, RetrievalRecipe
    from lorepath.model.reports import IngestReport, Progress
    from lorepath.reasoning.decisions import Decisions
    from lorepath.text.tokens import TokenCounter
    from lorepath.upkeep.status import Status
    from lorepath.workspace.projects import Projects

StrPath = str | os.PathLike[str]


class Memory:
    """One store, seen from one project. It can be shared between threads."""

    def __init__(
        self,
        store: StrPath | None = None,
        *,
        project: str | None = None,
        cwd: StrPath | None = None,
        channel: str = "api",
        clock: Callable[[], float] = time.time,
        wait_seconds: float = WAIT_SECONDS,
    ) -> None:
        """`cwd` is the folder that decides the project and anchors paths; `clock` gives epoch seconds."""
        settings = load_settings()
        self._store = Store(connect(os.fspath(store) if store else settings.store, wait_seconds))
        self._workspace = Workspace(
            self._store,
            settings,
            project=project or os.environ.get("LOREPATH_PROJECT") or None,
            cwd=Path(cwd or ".").absolute(),
            channel=channel,
            clock=lambda: int(clock() * 1000),
        )
        self._store.verify()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    @cached_property
    def decisions(self) -> Decisions:
        from lorepath.reasoning.decisions import Decisions

        return Decisions(self._workspace)

    @cached_property
    def threads(self) -> Threads:
        from lorepath.conversation.threads import Threads

        return Threads(self._workspace)

    @cached_property
    def graph(self) -> KnowledgeGraph:
        from lorepath.knowledge.graph import KnowledgeGraph

        return KnowledgeGraph(self._workspace)

    @cached_property
    def projects(self) -> Projects:
        from lorepath.workspace.projects import Projects

        return Projects(self._workspace)

    def ingest(
        self,
        paths: StrPath | Sequence[StrPath] = (),
        *,
        history: bool = False,
        all_projects: bool = False,
        strict: bool = False,
        reread: bool = False,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Read files, folders and archives; with none, the project and every source given before.

        Raises `IngestError`, after storing the rest, if nothing could be read or `strict` met a skip.
        """
        from lorepath.ingest.pipeline import ingest

        listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        return ingest(
            self._workspace,
            listed,
            history=history,
            all_projects=all_projects,
            strict=strict,
            reread=reread,
            progress=progress,
        )

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        memory: str | Sequence[str] | None = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
        all_projects: bool = False,
        explain: bool = False,
    ) -> list[Item]:
        """The best matches in all four memories, or in some. Any string is a valid query."""
        from lorepath.reasoning.staleness import Staleness
        from lorepath.search.hits import memories_named, search

        with self._workspace.read(all_projects=all_projects, as_of=as_of, known_at=known_at) as graph:
            hits = search(graph, query, k, memories_named(memory), explain=explain)
            return Staleness(self._workspace, graph).mark(hits)

    def recall(
        self,
        query: str = "",
        *,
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
        count_tokens: TokenCounter | None = None,
    ) -> ContextPackage:
        """A cited package for a query, a thread, a decision's path or what is `around` a node.

        With none of those, it holds what always applies.
        """
        from lorepath.model.packages import DEFAULT_MAX_ITEMS, DEFAULT_MAX_TOKENS, RetrievalRecipe

        if sync:
            self.ingest()
        times = [
            None if each is None else to_datetime(moment(each, end_of_day=True)).isoformat()
            for each in (as_of, known_at)
        ]
        recipe = RetrievalRecipe(
            kind="decision" if decision else "neighbourhood" if around else "thread" if thread else "search",
            start=decision or around,
            query=query or "",
            memories=tuple(many(memory)),
            thread=thread,
            task=task,
            max_tokens=DEFAULT_MAX_TOKENS if max_tokens is None else max_tokens,
            max_items=DEFAULT_MAX_ITEMS if max_items is None else max_items,
            as_of=times[0],
            known_at=times[1],
            all_projects=all_projects,
        )
        return self.compile(recipe, count_tokens=count_tokens)

    def compile(self, recipe: RetrievalRecipe, *, count_tokens: TokenCounter | None = None) -> ContextPackage:
        """Run any recipe, such as one for a decision's path or a node's neighbourhood."""
        from lorepath.packages.recipes import build

        return build(self._workspace, recipe, count_tokens)

    def remember(
        self,
        text: str,
        *,
        user: bool = False,
        labels: str | Sequence[str] = (),
        supersedes: str | None = None,
        task: str | None = None,
    ) -> str:
        """Store a fact and return its id. With `user`, it is seen from all of the owner's projects."""
        from lorepath.knowledge.notes import remember

        return remember(self._workspace, text, user=user, labels=many(labels), supersedes=supersedes, task=task)

    def show(
        self,
        id: str,
        *,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
        all_projects: bool = False,
    ) -> Item:
        """One item, by its id or any unique start of it."""
        from lorepath.packages.recipes import with_reasoning

        with self._workspace.read(all_projects=all_projects, as_of=as_of, known_at=known_at) as graph:
            return with_reasoning(self._workspace, graph, [graph.resolve(id)])[0]

    def status(self, *, all_projects: bool = False) -> Status:
        from lorepath.upkeep.status import status

        return status(self._workspace, all_projects)
