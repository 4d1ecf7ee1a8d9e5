"""The writer that turns a batch of thread and event records into nodes, and stores them."""

from collections import defaultdict
from functools import lru_cache
from itertools import groupby

from msgspec.structs import replace

from lorepath.core.model.data import CallData, ThreadData
from lorepath.core.model.events import Switched
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node, stub_of
from lorepath.core.model.provenance import event_id, source_key
from lorepath.core.model.records import EventRecord, ThreadRecord
from lorepath.core.model.scopes import personal_scope
from lorepath.core.text.cleanup import cleaned_name
from lorepath.core.text.facets import facets_of
from lorepath.ingest import copied_turns, deriver_loop, session_forms
from lorepath.ingest.prepared_events import Prepared
from lorepath.ingest.thread_ids import ThreadIds
from lorepath.store import threads
from lorepath.store.index_entries import Counted
from lorepath.store.writer import Writer

_source_key = lru_cache(maxsize=64)(source_key)


class ThreadWriter:
    """A batch of records, gathered to be written together."""

    def __init__(self, ids: ThreadIds) -> None:
        self._ids = ids
        self._forgotten_calls: set[tuple[str | None, str]] = set()
        self._threads: dict[str, dict[str, Node]] = defaultdict(dict)
        self._events: dict[str, list[Node]] = defaultdict(list)
        self._instructions: dict[str, list[Node]] = defaultdict(list)
        self._heads: dict[tuple[str, str], tuple[str, bool]] = {}
        self._counted: dict[str, tuple[Node, list[Counted]]] = {}
        self._forms: dict[str, ThreadRecord] = {}
        """The records of the threads that have a `form`, by id."""
        self.is_amid_form = False
        """Whether such a thread has more events to come, without which it cannot be merged with its other forms."""
        self.is_amid_copy = False
        """Whether the latest event is a copy, all of which is needed to find its original."""
        self._changed: set[str] = set()
        self._unheard: set[str] = set()
        self.with_new_threads: set[str] = set()
        """The projects in which a thread was stored for the first time."""
        self.events = self.characters = 0

    @property
    def pending(self) -> bool:
        return bool(self._threads or self._events or self._instructions or self._heads)

    def has_form_of(self, project: str, record: ThreadRecord) -> bool:
        """Return whether this record begins a thread of which the batch has another form already."""
        return not record.head and self._ids.thread(project, record.key) in self._forms

    def thread(self, project: str, record: ThreadRecord, path: str, vendor: str, **marks: bool) -> None:
        """Add a thread. The `marks` are fields of `ThreadData`, such as `sent`."""
        own_id = self._ids.thread(project, record.key)
        data = {
            "vendor": vendor,
            **{name: True for name, holds in marks.items() if holds},
            **({"copy": record.copy} if record.copy else {}),
            **({"providers": sorted(record.providers)} if record.providers else {}),
            **({"parent_thread": self._ids.thread(project, record.parent)} if record.parent else {}),
        }
        node = Node(
            id=own_id,
            kind=Kind.THREAD,
            origin="tool",
            thread=own_id,
            title=record.title,
            speaker=record.speaker,
            ref=record.ref,
            path=path,
            source=_source_key(project, path),
            data=data,
        )
        self._threads[project][own_id] = _merged(self._threads[project].get(own_id), node)
        self.is_amid_form = bool(record.form and not record.head)
        if record.form:
            self._forms[own_id] = record
        if record.head:
            self._heads[project, own_id] = self._ids.event(project, record.key, record.head), True

    def event(self, project: str, prepared: Prepared, path: str) -> None:
        record = prepared.record
        if record.kind == "instruction":
            self._instructions[project].append(_directive(project, record, path))
            return
        self._ids.meet(project, record)
        node = Node(
            id=self._ids.event(project, record.thread, record.key),
            kind=record.kind,
            origin=record.origin,
            text=record.text,
            data=record.data,
            occurred_at=record.occurred_at,
            path=cleaned_name(path),
            start_line=record.line,
            end_line=record.line,
            ref=record.ref,
            source=_source_key(project, path),
            thread=self._ids.thread(project, record.thread),
            parent=record.parent and self._ids.event(project, record.thread, record.parent),
            speaker=record.speaker,
            inherited=record.inherited,
        )
        self._events[project].append(node)
        self.is_amid_copy = "copied" in record.data
        self._counted[node.id] = node, prepared.passages
        self.events += 1
        self.characters += len(record.text)

    def unheard(self, project: str, record: EventRecord) -> None:
        """Note that an event fell in a pause. A title may tell what was said, so its thread takes no new one."""
        self._unheard.add(self._ids.thread(project, record.thread))

    def ends_at(self, project: str, thread: str, event: str) -> None:
        """Note a file's last event. It becomes the head only if the file had something new to say."""
        self._heads.setdefault((project, thread), (event, False))

    def write(self, writer: Writer) -> None:
        writer.log.projection.index.counted |= self._counted
        for project in dict.fromkeys((*self._threads, *self._events)):
            read = self._with_forms_merged(writer, project)
            # What was read before a pause stays, even where its file cannot show that it came before.
            heard = writer.current(each.id for each in read if each.kind == Kind.ERASED)
            events = [each for each in read if each.id not in heard]
            events = self._blanked(writer, events, writer.with_forgotten_blanked(project, events))
            self._write_threads(writer, project, read)  # By now it is known which titles hold forgotten words.
            for part in copied_turns.each_once(writer, project, events):
                written = writer.put(project, part, clean=True)
                self._changed.update(node.thread or "" for node in written)
                deriver_loop.from_events(writer, project, part)
        for project, directives in self._instructions.items():
            writer.put(personal_scope(project, writer.owner), directives)
        writer.log.flush()
        for (project, thread), (head, declared) in self._heads.items():
            if (declared or thread in self._changed) and threads.head_of(writer, thread) not in (head, None):
                writer.record(project, Switched(thread, head))
            self._changed.discard(thread)
        for gathered in (self._threads, self._events, self._instructions, self._heads, self._counted, self._forms):
            gathered.clear()
        self.events = self.characters = 0

    def _with_forms_merged(self, writer: Writer, project: str) -> list[Node]:
        events: list[Node] = []
        for thread, read in groupby(self._events[project], lambda each: each.thread or ""):
            if record := self._forms.get(thread):
                if record.former_key:
                    session_forms.take_over(writer, project, self._ids.thread(project, record.former_key), thread)
                if path := session_forms.merged(writer, project, list(read), is_full=record.form == "full"):
                    events += path
                    self._heads[project, thread] = path[-1].id, True
            else:
                events += read
        return events

    def _blanked(self, writer: Writer, read: list[Node], kept: list[Node]) -> list[Node]:
        """Return the events with the results of forgotten calls blanked too.

        Such a result has no tombstone if it came later, or if only a newer reader finds or words it so.
        """
        if kept is read and not self._forgotten_calls:
            return kept
        results: set[str] = set()
        for old, new in zip(read, kept, strict=True):
            call = old.thread, CallData.of(old).call_id
            if old.kind != Kind.TOOL_CALL:
                results |= {old.id} if new is old and call in self._forgotten_calls else set()
            elif new.kind == Kind.ERASED and call[1]:
                self._forgotten_calls.add(call)
            else:
                self._forgotten_calls.discard(call)
        stored = writer.current(results)
        return [
            replace(stored.get(each.id) or stub_of(each), source=each.source, parent=each.parent)
            if each.id in results
            else each
            for each in kept
        ]

    def _write_threads(self, writer: Writer, project: str, events: list[Node]) -> None:
        fresh = self._threads[project]
        stored = writer.current({*fresh, *self._unheard.intersection(each.thread for each in events)})
        self.with_new_threads.update([project] if fresh.keys() - stored.keys() else [])
        starts = {event.thread: event.occurred_at for event in reversed(events)}
        dated = (replace(node, occurred_at=starts.get(node.id)) for node in fresh.values())
        nodes = stored | {node.id: _merged(stored.get(node.id), node) for node in dated}
        for key, node in nodes.items():
            if key in self._unheard or ThreadData.of(node).paused:
                title = stored[key].title if key in stored else None
                nodes[key] = replace(node, title=title, data=node.data | {"paused": True})
        writer.put(project, nodes.values())


def _directive(project: str, record: EventRecord, path: str) -> Node:
    """Return standing instructions as a rule. They are repeated in every conversation, and are a step of none."""
    return Node(
        id=event_id(project, record.key),
        kind=Kind.DIRECTIVE,
        origin="human",
        title="Custom instructions",
        text=record.text,
        tier="T0",
        facet="directives",
        path=path,
        source=_source_key(project, path),
        data={"topics": facets_of(record.text)},
    )


def _merged(before: Node | None, now: Node) -> Node:
    if before is None:
        return now
    data = before.data | now.data
    if "providers" in now.data:
        data["providers"] = sorted({*ThreadData.of(before).providers, *ThreadData.of(now).providers})
    if now.path != before.path:  # Its events keep the name of the file in which they were first met.
        data["also_in"] = sorted({*ThreadData.of(before).also_in, now.path})
    return replace(before, title=now.title or before.title, ref=before.ref or now.ref, speaker=now.speaker, data=data)
