"""One thread put together from its messages, for the many formats that differ in their fields and little else.

A reader says what each message holds. This pairs results with their calls, and gives every step a lasting key.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from lorepath.model.clock import to_millis
from lorepath.model.kinds import Kind
from lorepath.model.records import Origin, ThreadRecord, TranscriptRecord
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.loose import as_dicts, as_text
from lorepath.readers.transcripts import steps, tools
from lorepath.readers.transcripts.steps import Step
from lorepath.readers.transcripts.trail import Problems, Trail

_ROLES = ("user", "assistant", "system", "tool")


class Dialogue:
    """The events of one thread. Each is added to the message that was begun last."""

    def __init__(self, thread: ThreadRecord, *, exit_line: str = "(?!)", shared_ids: bool = False) -> None:
        """`exit_line` matches what the vendor adds to a command's output, and has the exit status as a group.

        `shared_ids` says that a message's id is unique among all the vendor's sessions, and that a fork keeps it.
        """
        self.thread = thread
        self.trail = Trail(thread.key, prefix=thread.key.partition(":")[0] if shared_ids else None)
        self._exit_line = re.compile(exit_line)
        self._waiting: dict[str, tuple[str, tools.Call, object]] = {}
        self._named: Counter[str] = Counter()
        self._problems = Problems()
        self._message = ""
        self._place: dict[str, Any] = {}

    def message(self, name: str = "", time: object = None, line: int | None = None, *, inherited: bool = False) -> None:
        """Begin one. Without a name its steps are known by what they say, so that an edit makes a branch."""
        self._message = name
        self._place = {
            "ref": name.partition("@")[0] or None,
            "at": to_millis(time),
            "line": line,
            "inherited": inherited,
        }

    def note(self, **fields: Any) -> None:
        """More about the thread, such as its title. What is empty changes nothing."""
        self.thread = replace(self.thread, **{name: value for name, value in fields.items() if value})

    def role_in(self, message: object, *others: str) -> str:
        """The message's role. One that is neither usual nor among the vendor's `others` is reported."""
        if (role := as_text(message, "role")) not in (*_ROLES, *others):
            self._problems.unknown("message", role, self._place.get("line"))
        return role

    def prompt(self, text: str, **marks: bool) -> None:
        origin: Origin = "agent" if self.thread.parent else "human"
        self.add(steps.said(Kind.TURN, origin, text, **{name: True for name, holds in marks.items() if holds}))

    def reply(self, text: str) -> None:
        self.add(steps.said(Kind.TURN, "agent", text))

    def command(self, text: str) -> None:
        self.add(steps.said(Kind.COMMAND, "human", text))

    def interruption(self) -> None:
        if not self.thread.parent:  # A subagent is stopped by its parent.
            self.add([Step(Kind.INTERRUPTION, "human", "", {})])

    def compaction(self, summary: str) -> None:
        self.add([Step(Kind.TRANSITION, "tool", steps.prose(summary), {"change": "compaction"})])

    def call(self, call_id: str, tool: str, arguments: object) -> str:
        """Returns the id by which its result is to name it. The arguments may be JSON in a string."""
        arguments = parse_or_none(arguments) or arguments
        call = tools.describe(tool or "tool", arguments, self.thread.cwd, call_id=call_id)
        step = steps.called(call)
        name = self._name(step)
        call_id = call.data.setdefault("call_id", name)
        self.trail.add(name, [step], **self._place)
        self._waiting[call_id] = name, call, arguments
        return str(call_id)

    def result(self, call_id: str, output: str, *, failed: bool = False, exit_status: object = None) -> None:
        if call_id not in self._waiting:
            return
        name, call, arguments = self._waiting.pop(call_id)
        if call.is_shell and (told := self._exit_line.search(output)):
            exit_status = next(filter(None, told.groups()), None) if exit_status is None else exit_status
            output = self._exit_line.sub("", output)
        status = int(number[1]) if (number := re.fullmatch(r"(-?\d{1,10})(?:\.0)?", str(exit_status))) else 0
        failed = failed or status != 0
        outcome = tools.outcome(call, output, failed=failed, exit_status=status)
        if not failed and "todo" in call.name.lower() and (todos := as_dicts(arguments, "todos")):
            outcome = tools.todo_list((as_text(each, "content"), as_text(each, "status")) for each in todos)
        self.trail.add(name, steps.resulted(outcome), **self._place)

    def refusal(self, call_id: str, reason: str = "") -> None:
        """The person did not let the call run."""
        if call_id in self._waiting:
            name, call, _ = self._waiting.pop(call_id)
            self.trail.add(name, [steps.rejected(call, reason)], **self._place)

    def cancellation(self, call_id: str) -> None:
        if call_id in self._waiting:
            self._waiting.pop(call_id)[1].settle("cancelled")

    def add(self, found: Iterable[Step]) -> None:
        for step in found:
            self.trail.add(self._name(step), [step], **self._place)

    def records(self) -> Iterator[TranscriptRecord]:
        yield from self._problems.take()
        yield from self.trail.records(self.thread)

    def _name(self, step: Step) -> str:
        name = f"{self._message}:{step.kind}" if self._message else steps.digest(self.thread.key, *step[:3])
        self._named[name] += 1
        return f"{name}.{self._named[name]}"


def thread_of(vendor: str, session: str, cwd: str, *, parent: str = "", title: str = "") -> ThreadRecord:
    """A thread's record from the vendor's own ids, any of whose other fields may be empty."""
    above = f"{vendor}:{parent}" if parent else None
    return ThreadRecord(key=f"{vendor}:{session}", ref=session, cwd=cwd or None, parent=above, title=title or None)


def text_of(content: object) -> str:
    """A message's words, or a mark if it was a picture and nothing else."""
    return "\n\n".join(steps.texts(content)) or (steps.IMAGE_ONLY if steps.has_image(content) else "")
