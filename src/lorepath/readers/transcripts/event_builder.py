"""The builder through which every transcript reader gives its steps keys and parents, and pairs calls with results.

Keys are stored, so the form of a format's keys never changes. A step also keeps its key when its message grows.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from lorepath.core.model.kinds import RESULT, Kind, kinds_with
from lorepath.core.model.records import SAME_TIME, EventRecord, Origin, ThreadRecord, TranscriptRecord
from lorepath.readers.json_fields import as_dicts, as_text
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.transcripts import steps, tools
from lorepath.readers.transcripts.session_files import Problems
from lorepath.readers.transcripts.steps import PendingCall, Step

_ROLES = ("user", "assistant", "system", "tool")
# A result can change its kind, as when an edit is refused on review, and must then revise the same event.
_RESULTS = kinds_with(RESULT)
# A result comes within a few lines of its call. One that was lost must not hold up checkpoints for good.
_RESULT_LINES = 1000
_INFERRED = "#inferred-"
UNKNOWN_MESSAGES = "a session's messages are in a form that this version of Lorepath does not know"


class EventBuilder:
    """A builder of a thread's events, which it appends to `out`.

    Each step belongs to the message that was begun last and follows `tip`, which a reader moves to start a branch.
    """

    def __init__(self, thread: ThreadRecord, *, exit_line: str = "(?!)", shared_ids: bool = False) -> None:
        """`exit_line` matches what the vendor adds to a command's output, and has the exit status as a group.

        `shared_ids` says that a message's id is unique among all the vendor's sessions, and that a fork keeps it.
        """
        self.thread = thread
        self.tip: str | None = None
        self.began_at: int | None = None
        """When the session was made, where a fork keeps its messages' times. What is dated earlier was `copied`."""
        self.out: list[TranscriptRecord] = []
        self.pending: dict[str, PendingCall] = {}
        """The calls that wait for a result, by id, the latest last."""
        self._prefix = thread.key.partition(":")[0] if shared_ids else thread.key
        self._exit_line = re.compile(exit_line)
        self._problems = Problems()
        self._keys: set[str] = set()
        self._names: Counter[str] = Counter()
        self._latest: str | None = None
        self._was_answered = False
        self.message()

    # Threads and messages

    def note(self, **fields: Any) -> None:
        """Record more about the thread, such as its title. An empty value changes nothing."""
        self.thread = replace(self.thread, **{name: value for name, value in fields.items() if value})

    def served_by(self, provider: str) -> None:
        """Record one more provider that ran the thread's model."""
        if provider and provider not in self.thread.providers:
            self.note(providers=(*self.thread.providers, provider))

    def move_to(self, thread: str, tip: str | None) -> None:
        """Go on after the event `tip` in the thread with this key."""
        if thread != self.thread.key:
            self.thread = ThreadRecord(key=thread)
        self.tip = self._latest = tip

    def message(
        self,
        ref: str = "",
        at: int | None = None,
        line: int | None = None,
        *,
        name: str = "",
        inherited: bool = False,
        speaker: str | None = None,
        copied: str = "",
    ) -> None:
        """Begin the message with the vendor's id `ref`. Its keys hold `name` instead, where the id is not unique."""
        self._name, self._line = name or ref, line
        self._source = ref or None, at, inherited, speaker
        self._copied = copied or (SAME_TIME if at and self.began_at and at < self.began_at else "")

    def role_in(self, message: object, *others: str) -> str:
        """Return the message's role, and report a role that is neither usual nor among the vendor's `others`."""
        if (role := as_text(message, "role")) not in (*_ROLES, *others):
            self._problems.unknown("message", role, self._line)
        self._was_answered |= role == "assistant"
        return role

    def walk(self, parents: Mapping[str, str | None], live: str) -> Iterator[str]:
        """Visit a tree of messages, parents first, with `tip` set for each, and leave `tip` on the `live` message.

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

    def records(self) -> Iterator[TranscriptRecord]:
        """Yield the skips and, if the thread has events, the thread, its events and `tip` as its head."""
        if self._was_answered and not self.out:
            self._problems.add(UNKNOWN_MESSAGES)
        yield from self._problems.take()
        if self.out:
            yield self.thread
            yield from self.out
            yield replace(self.thread, head=self.tip)

    # What was said

    def prompt(self, text: str, **marks: bool) -> None:
        origin: Origin = "agent" if self.thread.parent else "human"
        self.add(steps.said(Kind.TURN, origin, text, **{name: True for name, holds in marks.items() if holds}))

    def reply(self, text: str) -> None:
        self._was_answered = True
        self.add(steps.said(Kind.TURN, "agent", text))

    def command(self, text: str) -> None:
        self.add(steps.said(Kind.COMMAND, "human", text))

    def interruption(self) -> None:
        if not self.thread.parent:  # A subagent is stopped by its parent.
            self.add([steps.interruption()])

    def compaction(self, summary: str) -> None:
        self.add([steps.compaction(summary)])

    # Calls and results

    def call(self, call_id: str, tool: str, arguments: object) -> str:
        """Add a tool call, and return the id by which its result is to name it. The arguments may be JSON text."""
        arguments = parse_or_none(arguments) or arguments
        call = tools.describe(tool or "tool", arguments, self.thread.cwd, call_id=call_id)
        step = steps.called(call)
        name = self._name_of(step)
        call_id = call.data.setdefault("call_id", name)
        self.add_named(name, [step])
        self.expect(call_id, PendingCall(call, arguments, name=name))
        return str(call_id)

    def result(self, call_id: str, output: str, *, failed: bool = False, exit_status: object = None) -> None:
        if not (pending := self.take(call_id)):
            return
        call = pending.call
        if call.is_shell and (told := self._exit_line.search(output)):
            exit_status = next(filter(None, told.groups()), None) if exit_status is None else exit_status
            output = self._exit_line.sub("", output)
        status = int(number[1]) if (number := re.fullmatch(r"(-?\d{1,10})(?:\.0)?", str(exit_status))) else 0
        failed = failed or status != 0
        found = steps.resulted(tools.outcome(call, output, failed=failed, exit_status=status))
        if not failed and "todo" in call.name.lower() and (todos := as_dicts(pending.arguments, "todos")):
            found = steps.planned(todos)
        self.add_named(pending.name, found)

    def refusal(self, call_id: str, reason: str = "") -> None:
        """Record that the person did not let the call run."""
        if pending := self.take(call_id):
            self.add_named(pending.name, [steps.rejected(pending.call, reason)])

    def cancellation(self, call_id: str) -> None:
        if pending := self.take(call_id):
            pending.call.settle("cancelled")

    def expect(self, call_id: str, pending: PendingCall) -> None:
        """Wait for the result of a call, for a reader that makes the steps of calls and results itself."""
        if call_id:
            self.pending.pop(call_id, None)
            self.pending[call_id] = pending

    def take(self, call_id: str, line: int = 0) -> PendingCall | None:
        """Return the call that the result on this line answers, and wait for it no longer."""
        pending = self.pending.pop(call_id, None)
        return pending if pending and line - pending.line < _RESULT_LINES else None

    def awaits_results(self, line: int) -> bool:
        """Say whether a result is still expected after this line."""
        if self.pending and line - next(reversed(self.pending.values())).line >= _RESULT_LINES:
            self.pending.clear()
        return bool(self.pending)

    # Keys

    def add(self, found: Iterable[Step]) -> None:
        """Add steps keyed by their message's name or, without one, by what they say, so that an edit branches."""
        for step in found:
            self.add_named(self._name_of(step), [step])

    def add_named(self, name: str, found: Iterable[Step]) -> None:
        """Add steps keyed by the name of their message or part, and by their count among its steps of their kind."""
        counts: Counter[str] = Counter()
        for step in found:
            label = "inferred" if not step.counted else "result" if step.kind in _RESULTS else step.kind
            counts[label] += 1
            if (key := f"{self._prefix}:{name}:{label}{counts[label]}") not in self._keys:
                self._keys.add(key)
                self._append(key, step)

    def add_keyed(self, keys: Iterator[str], found: Iterable[Step]) -> None:
        """Add steps under a format's own keys. An uncounted step uses none up, and is keyed by the event before it."""
        for step in found:
            if not step.counted:
                name = steps.digest(step.data.get("call_id")) + ":call" * (step.kind == Kind.TOOL_CALL)
                self._append(f"{counted_key(self.tip)}{_INFERRED}{name}", step)
            else:
                self._append(next(keys), step)

    def reword(self, call: tools.Call, actual: tools.Call) -> bool:
        """Put what a call turned out to do in the place of its event, and say whether that was still held."""
        for number, each in enumerate(self.out):
            if isinstance(each, EventRecord) and each.data is call.data:
                self.out[number] = replace(each, text=actual.text, data=actual.data)
                return True
        return False

    def add_unlinked(self, key: str, step: Step) -> None:
        """Add a step that belongs to no message, and is neither a parent nor a child."""
        if key not in self._keys:
            self._keys.add(key)
            kind, origin, text, data, _ = step
            self.out.append(
                EventRecord(
                    thread=self.thread.key, key=key, parent=None, kind=kind, origin=origin, text=text, data=data
                )
            )

    def _name_of(self, step: Step) -> str:
        name = f"{self._name}:{step.kind}" if self._name else steps.digest(self.thread.key, *step[:3])
        self._names[name] += 1
        return f"{name}.{self._names[name]}"

    def _append(self, key: str, step: Step) -> None:
        ref, occurred_at, inherited, speaker = self._source
        if self._copied:
            step.data["copied"] = self._copied
        self.out.append(
            EventRecord(
                thread=self.thread.key,
                key=key,
                parent=self.tip,
                kind=step.kind,
                origin=step.origin,
                text=step.text,
                data=step.data,
                ref=ref,
                line=self._line,
                occurred_at=occurred_at,
                speaker=speaker,
                inherited=inherited,
            )
        )
        self.tip = self._latest = key


def thread_of(vendor: str, session: str, cwd: str | None, *, parent: str = "", title: str = "") -> ThreadRecord:
    """Return a thread's record from the vendor's own ids. Any field but the vendor and the session may be empty."""
    above = f"{vendor}:{parent}" if parent else None
    return ThreadRecord(key=f"{vendor}:{session}", ref=session, cwd=cwd or None, parent=above, title=title or None)


def counted_key(key: str | None) -> str | None:
    """Return the key itself or, for an uncounted event, the key of the last counted event before it."""
    return key and key.partition(_INFERRED)[0]
