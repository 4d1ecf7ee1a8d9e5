"""The state of a Gemini CLI session, whose log rewrites messages and replaces its whole history.

Nothing that was said is lost to a rewind or a compaction, and nothing is said twice because of one.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.kinds import Kind
from lorepath.core.model.records import Origin
from lorepath.readers.json_fields import as_dict, as_dicts, as_list, as_text
from lorepath.readers.jsonl import Line
from lorepath.readers.transcripts import steps
from lorepath.readers.transcripts.event_builder import UNKNOWN_MESSAGES, EventBuilder
from lorepath.readers.transcripts.gemini import messages as gemini_messages
from lorepath.readers.transcripts.session_files import Problems
from lorepath.readers.transcripts.steps import Step

# A prompt that is cancelled at once is written a few milliseconds after the notice that cancels it.
_LATE_PROMPT_MILLIS = 1000
_HEADER_FIELDS = ("sessionId", "projectHash", "startTime", "kind")

_Numbered = tuple[dict[str, Any], int]


@dataclass
class _Message:
    """One message of the session, as it now stands."""

    name: str
    steps: list[Step]
    at: int | None
    line: int | None
    ref: str = ""
    parent: "_Message | None" = None
    position: int = -1
    """The message's place on the live path, or -1 once the message is abandoned."""
    wording: tuple[str, str] = ("", "")
    """The origin and text that the message began with, by which a copy under a new id is known."""

    def __post_init__(self) -> None:
        if self.steps:
            self.wording = self.steps[0].origin, self.steps[0].text


class SessionLog:
    """A Gemini CLI session, as its log has left it so far."""

    def __init__(self, cwd: str | None) -> None:
        self.cwd = cwd
        self.header: dict[str, str] = {}
        self.title: str | None = None
        self.problems = Problems()
        self._messages: dict[str, _Message] = {}
        self._copies: dict[str, _Message] = {}
        self._live: list[_Message] = []
        self._prompts: list[int] = []
        self._positions: dict[tuple[str, str], list[int]] = {}

    @property
    def session(self) -> str:
        """Return the session's id or, if its header is lost, that of the first message that says anything."""
        spoken = (name for name, message in self._messages.items() if message.steps)
        return self.header.get("sessionId") or next(spoken, "")

    def apply(self, record: dict[str, Any], line: int | None) -> None:
        if "$rewindTo" in record:
            self._rewind(as_text(record, "$rewindTo"), line)
        elif "$set" in record:
            self._describe(as_dict(record, "$set"))
            self._replace(as_dicts(record, "$set", "messages"), line)
        elif "type" not in record and record.keys() & {"sessionId", "messages"}:
            self._describe(record)
            for message in as_dicts(record, "messages"):
                self._write(self._message(message, line))
        else:
            self._write(self._message(record, line))

    def link(self, builder: EventBuilder) -> None:
        """Add every message to the builder, which is left at the end of the live path."""
        parents = {name: each.parent.name if each.parent else None for name, each in self._messages.items()}
        for name in builder.walk(parents, live=self._live[-1].name if self._live else ""):
            message = self._messages[name]
            builder.message(message.ref, message.at, message.line)
            builder.add_named(name, message.steps)

    def _describe(self, fields: dict[str, Any]) -> None:
        self.header = {name: text for name in _HEADER_FIELDS if (text := as_text(fields, name))} | self.header
        self.title = as_text(fields, "summary") or self.title

    def _message(self, record: dict[str, Any], line: int | None) -> _Message:
        if record.get("type") not in gemini_messages.TYPES:
            self.problems.unknown("Gemini CLI record", record.get("type"), line)
        elif record.keys().isdisjoint(("content", "toolCalls", "thoughts")):
            self.problems.add_once(UNKNOWN_MESSAGES, line)
        self.cwd = self.cwd or gemini_messages.workspace_in(record)
        prompter: Origin = "agent" if self.header.get("kind") == "subagent" else "human"
        found = gemini_messages.steps_of(record, prompter, self.cwd)
        ref, written = as_text(record, "id"), record.get("timestamp")
        return _Message(ref or steps.digest(written, record.get("content")), found, to_millis(written), line, ref)

    def _write(self, message: _Message) -> None:
        if earlier := self._messages.get(message.name):
            # The steps of an earlier version may have been read already, so a message never shrinks.
            earlier.steps = max(message.steps, earlier.steps, key=len)
        elif self._was_cancelled_before_written(message):
            notice = self._messages.pop(self._live[-1].name)
            self._truncate(notice.position)
            self._append(message)
            self._append(notice)
        elif message.name not in self._copies:
            self._append(message)

    def _was_cancelled_before_written(self, prompt: _Message) -> bool:
        notice = self._live[-1] if self._live else None
        if not (notice and notice.steps == [steps.interruption()] and notice.at and prompt.at):
            return False
        if prompt.wording[0] != "human" or not 0 <= prompt.at - notice.at <= _LATE_PROMPT_MILLIS:
            return False
        # A prompt typed ahead is sent just as soon, but then there was other work to cancel.
        before = next((each.steps[-1] for each in self._live[-4:-1][::-1] if each.steps), None)
        return before is None or (before.kind, before.origin) == (Kind.TURN, "agent")

    def _replace(self, records: list[dict[str, Any]], line: int | None) -> None:
        """Take from a whole new history only what is new: a summary, later messages or a cut."""
        entries = [self._message(record, line) for record in gemini_messages.with_summaries_tagged(records)]
        summary = next(filter(self._is_new_summary, entries), None)
        last_known, reached = self._match(entries)
        if summary and any(each.steps for each in self._live):
            self._append(summary)
            for entry in entries:
                self._copies.setdefault(entry.name, summary)
            return
        added = entries[last_known + 1 :]
        # A history of the opening context alone comes before a resume's, and undoes nothing.
        is_cut = reached >= 0 and self._live[reached].steps and not any(each.steps for each in added)
        if is_cut and self._prompts and self._prompts[-1] > reached:
            self._roll_back(reached + 1, line)
        for entry in added:
            self._write(entry)

    def _is_new_summary(self, entry: _Message) -> bool:
        is_summary = any(step.kind == Kind.TRANSITION for step in entry.steps)
        return is_summary and not (self._known(entry.name) or self._positions.get(entry.wording))

    def _match(self, entries: list[_Message]) -> tuple[int, int]:
        """Find the entries that repeat a message, under its id or a new one. Goes from the end.

        Returns the index of the last such entry and the furthest live position among them, or -1.
        """
        last_known, reached, bound = -1, -1, len(self._live)
        for index, entry in reversed(list(enumerate(entries))):
            original = self._known(entry.name)
            positions = self._positions.get(entry.wording, []) if entry.steps else []
            if original is None and (before := bisect_left(positions, bound)):
                original = self._copies[entry.name] = self._live[positions[before - 1]]
            if original:
                last_known, reached = max(last_known, index), max(reached, original.position)
                bound = original.position if original.position >= 0 else bound
        return last_known, reached

    def _known(self, name: str) -> _Message | None:
        return self._messages.get(name) or self._copies.get(name)

    def _rewind(self, name: str, line: int | None) -> None:
        target = self._known(name)
        if target is None:
            self.problems.add("a rewind names a message that is not in the file", line)
        elif target.position >= 0:
            self._roll_back(target.position, line)

    def _roll_back(self, position: int, line: int | None) -> None:
        rollback = Step(Kind.TRANSITION, "tool", "", {"change": "rollback"})
        message = _Message(f"{self._live[position].name}:rollback", [rollback], self._live[-1].at, line)
        self._truncate(position)
        self._write(message)

    def _append(self, message: _Message) -> None:
        message.parent, message.position = self._live[-1] if self._live else None, len(self._live)
        self._messages[message.name] = message
        self._live.append(message)
        self._positions.setdefault(message.wording, []).append(message.position)
        if message.wording[0] == "human":
            self._prompts.append(message.position)

    def _truncate(self, length: int) -> None:
        while len(self._live) > length:
            message = self._live.pop()
            self._positions[message.wording].pop()
            if message.wording[0] == "human":
                self._prompts.pop()
            message.position = -1


def with_whole_histories(lines: Iterable[Line]) -> Iterator[_Numbered]:
    """Yield the records, with each patch that drops or moves messages turned into the history that it leaves.

    What is new in that history, such as a summary, is written straight before the patch, and must not be taken for
    something said. Any other new message is followed by a note of the time. A patch's rewording is of no use here.
    """
    history: dict[str, dict[str, Any]] = {}
    held: list[_Numbered] = []
    for number, _, record in lines:
        if name := as_text(record, "id"):
            is_new, history[name] = name not in history, record
            if is_new:
                held.append((record, number))
                continue
        order, removed = (list(map(as_text, as_list(record, "$patch", key))) for key in ("orderIds", "removeIds"))
        if order or removed:
            history = {name: history[name] for name in order or history if name in history and name not in removed}
            yield from (each for each in held if each[0]["id"] not in history)
            yield {"$set": {"messages": list(history.values())}}, number
        else:
            yield from held
            if "$patch" not in record:
                yield record, number
        held = []
        if "$rewindTo" in record and (target := as_text(record, "$rewindTo")) in history:
            history = dict(list(history.items())[: list(history).index(target)])
    yield from held
