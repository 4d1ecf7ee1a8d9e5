"""Turning nodes into events. Everything is redacted here, and what is already known adds nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from lorepath.core.model.data import ReasoningData
from lorepath.core.model.events import Erased, Event, Payload, Placed, Retired
from lorepath.core.model.kinds import BOOKKEEPING, Kind, has_trait, is_lasting, kind_of
from lorepath.core.model.nodes import Node, stub_of
from lorepath.core.secrets.redaction import redact_values
from lorepath.core.text.cleanup import cleaned, cleaned_name, cleaned_ref
from lorepath.store import forgotten_titles, tombstones, versions
from lorepath.store.log import Log
from lorepath.store.rows import Row, load, rows_where
from lorepath.store.schema import get_meta


def redacted(node: Node) -> Node:
    return replace(
        node,
        text=node.text and cleaned(node.text),
        title=node.title and cleaned(node.title),
        quote=node.quote and cleaned(node.quote),
        speaker=node.speaker and cleaned_name(node.speaker),
        path=node.path and cleaned_name(node.path),
        ref=cleaned_ref(node.ref),
        task=node.task and cleaned_name(node.task),
        labels=tuple(map(cleaned_name, node.labels)),
        keywords=tuple(map(cleaned, node.keywords)),
        data=node.data and redact_values(node.data),
    )


def _is_an_item(node: Node) -> bool:
    """Return whether reports count the node. They count what a source says, and not what Lorepath adds around that."""
    kind, data = kind_of(node.kind), ReasoningData.of(node)
    derived = (node.thread is not None and kind.memory != "conversation") or data.found or data.counted
    return not (node.implied or derived or kind.has(BOOKKEEPING))


def _has_text(stored: dict[str, Node], event: Node) -> bool:
    return event.id in stored and stored[event.id].kind != Kind.ERASED


def _position(of: Node | Row) -> tuple[int | None, ...]:
    return of.start_line, of.end_line, of.occurred_at


class Writer:
    """The writer of nodes, within one transaction. It counts what it changes."""

    def __init__(
        self,
        log: Log,
        owner: str,
        channel: str,
        now: int,
        retentions_of: Callable[[str], dict[str, int]] = lambda scope: {},
    ) -> None:
        """Start a write.

        `retentions_of` gives a scope's retention by memory, so that what arrives expired is counted.
        """
        self.log = log
        self.db = log.db
        self.now = now
        self.changes: Counter[str] = Counter()
        """Items `added`, `updated` and `removed`, and those kept out because they were `forgotten`."""
        self.added: Counter[str] = Counter()
        """Items added, by scope."""
        self.grown: set[tuple[str, str]] = set()
        """The scopes and memories that were written to."""
        self.abridged: list[Node] = []
        """The nodes of documents that were stored without their forgotten sentences."""
        self.owner = owner
        self._channel = channel
        self._retentions_of = retentions_of
        self._retentions: dict[str, dict[str, int]] = {}

    def record(self, scope: str, payload: Payload) -> None:
        self.log.append([self._event(scope, payload, self.now)])

    def mark_forgotten(self, keys: Iterable[str], count: int = 0) -> Erased:
        """Log that `count` items were erased, and mark these keys. Returns what was logged."""
        salt = get_meta(self, "salt")
        salted = tuple(sorted({tombstones.mark(salt, key) for key in keys}))
        self.record("", erased := Erased(count, salt if salted else "", salted))
        return erased

    def put(
        self, scope: str, nodes: Iterable[Node], *, changed_at: int | None = None, clean: bool = False
    ) -> list[Node]:
        """Make these the current revisions, and return those that were new or different.

        A revision holds from `changed_at`, where that is later than the node's own time. `clean` says that
        the caller has passed each node through `redacted` already.
        """
        latest = {(node.id, node.checkout): node for node in nodes}
        given = [node if clean else redacted(node) for node in latest.values()]
        wanted = [forgotten_titles.admitted(self, scope, node) for node in self._not_forgotten(scope, given)]
        if len(wanted) < len(given):
            self._retire_replaced(given, wanted, changed_at)
        history = defaultdict(list)
        for row in rows_where(self.db, "id", {node.id for node in wanted}):
            history[row.id].append(row)
        events, written = [], []
        for node in wanted:
            rows = history.get(node.id, ())
            here = next((row for row in rows if row.ended_at is None and row.checkout == node.checkout), None)
            payload = self._change(node, rows, here) if rows else node
            if payload is None:
                continue
            since = changed_at if here and changed_at is not None else node.occurred_at
            events.append(self._event(scope, payload, since))
            if here is None or here.revision != node.revision:
                written.append(node)
                if _is_an_item(node):
                    self.changes["updated" if here else "added"] += 1
                    self.added[scope] += not here
                    self.changes["expired"] += self._has_expired(scope, node)
                self.grown.add((scope, node.memory))
        if events:
            self.log.append(events)
        return written

    def with_forgotten_blanked(self, scope: str, events: list[Node]) -> list[Node]:
        """Return these events, with a textless stub in the place of each that has been forgotten."""
        kept = {each.id for each in self._not_forgotten(scope, events)}
        if len(kept) == len(events):
            return events
        # One that is stored all the same was spared, as when another project's copy of it was forgotten whole.
        stored = self.current(each.id for each in events if each.id not in kept)
        self._erase_titles(scope, [each for each in events if each.id not in kept and not _has_text(stored, each)])
        for each in events:  # A newer reader may have found an event before it, which must not pass for a branch.
            if (stub := stored.get(each.id)) and stub.kind == Kind.ERASED and stub.parent != each.parent:
                self.refile(scope, replace(stub, parent=each.parent))
        return [each if each.id in kept else stored.get(each.id) or stub_of(each) for each in events]

    def refile(self, scope: str, node: Node) -> None:
        """Give a stored node another thread or parent. Unlike `put`, this takes stubs and what a person reviewed."""
        self.log.append([self._event(scope, node, node.occurred_at)])

    def move(self, scope: str, places: Sequence[Placed], *, at: int | None) -> None:
        """Note that these current revisions now stand at other lines, or have another date."""
        self.log.append([self._event(scope, each, at) for each in places])

    def retire(self, rows: Sequence[Row], *, at: int | None = None) -> None:
        when = self.now if at is None else at
        self.log.append([self._event(row.scope, Retired(row.id, row.checkout), when) for row in rows])
        self.changes["removed"] += sum(not has_trait(row.kind, BOOKKEEPING) for row in rows)

    def retire_ids(self, ids: Iterable[str], *, at: int | None = None) -> None:
        self.retire(rows_where(self.db, "id", ids, current=True), at=at)

    def current(self, ids: Iterable[str]) -> dict[str, Node]:
        """Return the present revisions of these nodes, whoever may see them."""
        return {each.id: each.node for each in load(self.db, rows_where(self.db, "id", ids, current=True))}

    def rows_from(self, source: str, checkout: str | None = None) -> list[Row]:
        """Return the current rows that this machine read from a file, in one checkout or in any.

        Another machine's file of the same path may hold other things.
        """
        rows = rows_where(self.db, "source", [source], current=True)
        received = versions.from_other_machines(self, (row.id for row in rows if not row.checkout))
        return [row for row in rows if checkout in (None, row.checkout) and row.id not in received]

    @staticmethod
    def revision_of(node: Node) -> str:
        return redacted(node).revision

    def _change(self, node: Node, rows: Sequence[Row], here: Row | None) -> Payload | None:
        revision = node.revision
        placed = Placed(node.id, revision, node.checkout, node.start_line, node.end_line, node.occurred_at)
        if here and here.revision == revision:
            moved = _position(here) != _position(node)
            return placed if moved and node.source and not node.thread else None
        if here and node.source and not node.reviewed and self._outranks(here, node):
            return None
        return placed if node.source and not node.thread and revision in {r.revision for r in rows} else node

    def _outranks(self, row: Row, node: Node) -> bool:
        """Return whether what is stored stands against what a file says now."""
        stored = load(self.db, [row])[0].node
        if stored.reviewed:
            return True
        if stored.kind == Kind.ERASED or (stored.inherited and not node.inherited):
            return False
        return stored.thread != node.thread or (node.inherited and not stored.inherited)

    def _not_forgotten(self, scope: str, nodes: list[Node]) -> list[Node]:
        kept = tombstones.not_forgotten(self.db, scope, nodes)
        if kept != nodes:
            texts = {node.id: node.text for node in nodes}
            self.abridged += [node for node in kept if node.origin == "document" and node.text != texts[node.id]]
            self.changes["forgotten"] += sum(map(_is_an_item, nodes)) - sum(map(_is_an_item, kept))
        return kept

    def _retire_replaced(self, given: list[Node], kept: list[Node], at: int | None) -> None:
        """Retire what a document said in the places where forgotten text stands again."""
        ids = {node.id for node in kept}
        barred = {(n.id, n.checkout): n.revision for n in given if n.origin == "document" and n.id not in ids}
        rows = rows_where(self.db, "id", {node_id for node_id, _ in barred}, current=True)
        if replaced := [row for row in rows if barred.get((row.id, row.checkout), row.revision) != row.revision]:
            self.retire(replaced, at=at)

    def _erase_titles(self, scope: str, forgotten: list[Node]) -> None:
        """Erase the titles that repeat these events, as that of a fork which was made after they were forgotten."""
        threads = {each.thread for each in forgotten if each.thread}
        threads -= tombstones.marked_keys(self, threads)
        words = forgotten_titles.words_of(each.text for each in forgotten if each.thread in threads)
        losing = forgotten_titles.sharing(self, threads, words)
        keys = set(map(forgotten_titles.thread_key, threads))
        if losing or keys - tombstones.marked_keys(self, keys):
            forgotten_titles.erase(self.log, losing)
            self.mark_forgotten(keys | {forgotten_titles.title_key(scope, each.node.title or "") for each in losing})

    def _has_expired(self, scope: str, node: Node) -> bool:
        if scope not in self._retentions:
            self._retentions[scope] = self._retentions_of(scope)
        kept_for = self._retentions[scope].get(node.memory) if self._retentions[scope] else None
        if kept_for is None or node.occurred_at is None:
            return False
        return node.occurred_at < self.now - kept_for and not is_lasting(node.kind, node.origin)

    def _event(self, scope: str, payload: Payload, occurred_at: int | None) -> Event:
        return Event(0, scope, self.owner, self._channel, occurred_at, self.now, payload)
