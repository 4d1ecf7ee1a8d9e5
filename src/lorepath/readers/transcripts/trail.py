"""Gives steps their keys and parents, for readers that take in a whole conversation at a time.

No two events get the same key, and a step keeps its key when its message grows.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from lorepath.model.kinds import RESULT, kinds_with
from lorepath.model.records import EventRecord, Skip, ThreadRecord
from lorepath.readers.transcripts.steps import Step

# A result can change its kind, as when an edit is refused on review, and must then revise the same event.
_RESULTS = kinds_with(RESULT)
_TYPE_NAME_CHARS = 40


class Problems:
    """A source's skips. An unknown type is reported once, however often it occurs."""

    def __init__(self) -> None:
        self._reasons: set[str] = set()
        self._waiting: list[Skip] = []

    def add(self, reason: str, line: int | None = None) -> None:
        self._waiting.append(Skip(reason, line))

    def unknown(self, what: str, name: object, line: int | None = None) -> None:
        # Anything but a short identifier could be the source's text, which a skip never quotes.
        label = str(name) if isinstance(name, str | int) else ""
        plain = len(label) <= _TYPE_NAME_CHARS and f"_{label}".replace("-", "_").isidentifier()
        reason = f"unknown {what} type" + (f" '{label}'" if label and plain else "")
        if reason not in self._reasons:
            self._reasons.add(reason)
            self.add(reason, line)

    def take(self) -> list[Skip]:
        waiting, self._waiting = self._waiting, []
        return waiting


class Trail:
    """The events of one thread. Each is added after `tip`, which a reader moves to start a branch."""

    def __init__(self, thread: str, tip: str | None = None, *, prefix: str | None = None) -> None:
        """Keys start with the thread's own, unless the vendor's ids are unique under a shorter `prefix`."""
        self.thread = thread
        self._prefix = prefix or thread
        self.tip = tip
        self._latest = tip
        self.events: dict[str, EventRecord] = {}

    def add(
        self,
        name: str,
        steps: Iterable[Step],
        *,
        ref: str | None = None,
        at: int | None = None,
        line: int | None = None,
        inherited: bool = False,
    ) -> None:
        """Add the steps of the message or part that has this name in the thread."""
        counts: Counter[str] = Counter()
        for step in steps:
            label = "inferred" if step.inferred else "result" if step.kind in _RESULTS else step.kind
            counts[label] += 1
            key = f"{self._prefix}:{name}:{label}{counts[label]}"
            if key in self.events:
                continue
            self.events[key] = EventRecord(
                thread=self.thread,
                key=key,
                parent=self.tip,
                kind=step.kind,
                origin=step.origin,
                text=step.text,
                data=step.data,
                ref=ref,
                line=line,
                occurred_at=at,
                inherited=inherited,
            )
            self.tip = self._latest = key

    def records(self, thread: ThreadRecord) -> Iterator[ThreadRecord | EventRecord]:
        """The thread, its events, and `tip` as its head. Nothing for a thread without events."""
        if self.events:
            yield thread
            yield from self.events.values()
            yield replace(thread, head=self.tip)

    def walk(self, parents: Mapping[str, str | None], live: str) -> Iterator[str]:
        """Visit a tree of messages, parents first, with `tip` set for each. It ends on the `live` one.

        A missing parent or a cycle is damage and no divergence, so what it cut off continues the path.
        """
        children: dict[str | None, list[str]] = {}
        for name, parent in parents.items():
            children.setdefault(parent, []).append(name)
        tips: dict[str | None, str | None] = {}
        for start in (None, *(parent for parent in children if parent not in parents), *children):
            stack = [(name, self._latest) for name in reversed(children.get(start, []))]
            while stack:
                name, tip = stack.pop()
                if name not in tips:
                    self.tip = tip
                    yield name
                    tips[name] = self.tip
                    stack += [(child, self.tip) for child in reversed(children.pop(name, []))]
        self.tip = tips.get(live) or self._latest
