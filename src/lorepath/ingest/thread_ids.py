"""The ids under which threads and their events are stored.

An id is made from a project's key and the vendor's. A thread that moves to another project keeps its ids, since the
person's verdicts, what cites it and the marks of what was forgotten all go by them. Its forks then share those ids.
"""

from collections.abc import Callable
from functools import cached_property

from lorepath.core.model.provenance import event_id, thread_id
from lorepath.core.model.records import EventRecord
from lorepath.store import catalog
from lorepath.store.rows import rows_where
from lorepath.store.store import Store


class ThreadIds:
    """The ids of the threads that one ingest meets, and of their events."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._of_threads: dict[tuple[str, str], str] = {}
        self._of_events: dict[tuple[str, str], str] = {}
        """The project from whose key a thread's events have their ids, by the thread's project and key."""

    def thread(self, project: str, key: str) -> str:
        return thread_id(self._first_project(project, key), key)

    def meet(self, project: str, event: EventRecord) -> None:
        """Take note of an event. The first of a thread shows under which ids its events are stored."""
        if (project, event.thread) not in self._of_events:
            usual = self._first_project(project, event.thread)
            self._of_events[project, event.thread] = self._maker(project, usual, event_id, event.key, event.parent)

    def event(self, project: str, thread: str, key: str) -> str:
        return event_id(self._of_events.get((project, thread)) or self._first_project(project, thread), key)

    def _first_project(self, project: str, key: str) -> str:
        if (project, key) not in self._of_threads:
            self._of_threads[project, key] = self._maker(project, project, thread_id, key)
        return self._of_threads[project, key]

    def _maker(self, project: str, usual: str, make: Callable[[str, str], str], *keys: str | None) -> str:
        """Return the project under whose id this one holds any of these keys, or else the `usual` one."""
        if self._projects <= {usual}:
            return usual
        makers = {make(each, key): each for each in self._projects for key in keys if key}
        with self._store.reading() as tx:
            found = {makers[row.id] for row in rows_where(tx, "id", makers, current=True) if row.scope == project}
        return usual if usual in found else min(found, default=usual)

    @cached_property
    def _projects(self) -> set[str]:
        return set(self._store.ask(catalog.projects))
