"""The parser that turns the lines of a Codex rollout into a thread and its events.

Rollouts have no dependable message ids. A key is the turn's id and a count inside the turn, which a
fork's copy repeats. Files from before turn ids get one for each prompt, made from its place and its text.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import msgspec

from lorepath.core.model.clock import to_millis
from lorepath.core.model.kinds import Kind
from lorepath.core.model.records import ORIGINAL, SAME_WORDS, WORDS_ONLY, ThreadRecord
from lorepath.readers.json_fields import as_dict, as_text, at
from lorepath.readers.jsonl import Line
from lorepath.readers.transcripts.claude_code import messages as claude_messages
from lorepath.readers.transcripts.codex import items
from lorepath.readers.transcripts.codex.executions import SCRIPT, Execution, execution_in
from lorepath.readers.transcripts.codex.rollout import (
    IMPORTED_TURN,
    Rollout,
    is_header,
    read_rollout,
    without_import_notes,
)
from lorepath.readers.transcripts.event_builder import UNKNOWN_MESSAGES, counted_key
from lorepath.readers.transcripts.resumable_parser import ForgottenError, ResumableParser, newest
from lorepath.readers.transcripts.steps import (
    IMAGE_ONLY,
    PendingCall,
    Step,
    called,
    digest,
    element,
    interruption,
    said,
    texts,
    without_element,
)

_CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call", "web_search_call"})
_OUTPUTS = frozenset({"function_call_output", "custom_tool_call_output", "local_shell_call_output"})
_SCAFFOLDING = frozenset(
    {"reasoning", "ghost_snapshot", "compaction", "compaction_summary", "context_compaction"}
    | {"tool_search_call", "tool_search_output", "additional_tools", "image_generation_call", "other"}
    | {"turn_context", "world_state", "inter_agent_communication_metadata", "token_usage_record"}
)
_ROLES = ("user", "assistant", "developer", "system")
_TURN_STARTS = ("task_started", "turn_started")
_HOST_ABORTS = ("replaced", "review_ended", "budget_limited")
_EXECUTION = "CommandExecution"
_PLAN_APPROVED = "Implement the plan."
# Some versions number their turns from 0 in every process, which identifies nothing.
_UNIQUE_ID = re.compile(r"[0-9a-f-]{32,36}")
_SAVED_TURNS = 32


class Position(msgspec.Struct, array_like=True):
    """The end of the live path."""

    head: str | None = None
    starts: list[str | None] = []
    """The key of the event before each prompt on the path, which is where a rollback goes."""
    partial: bool = False
    """Whether earlier starts have been forgotten."""


class _State(msgspec.Struct, array_like=True):
    """The state that a checkpoint keeps of a Codex rollout."""

    rollout: Rollout | None = None
    position: Position = msgspec.field(default_factory=Position)
    announced: bool = False
    scope: str = ""
    """The id that keys are counted under."""
    counts: dict[str, int] = {}
    turn_open: bool = False
    turn_named: bool = False
    prompted: bool = False
    """Whether the open turn has had its prompt."""
    echoes: bool = False
    """Whether the file repeats prompts as events, which tells them from the host's own user items."""
    plan: str = ""
    """A digest of the plan since the last prompt, since a plan too is written twice."""
    folder: str = ""
    """The folder in which the latest turn ran."""
    imported: bool = False
    """Whether the latest turn was copied from another agent's session."""
    original: str = ""
    """The key of the imported session's thread, where it is known."""
    first_said_at: int | None = None
    providers: tuple[str, ...] = ()
    reports_commands: bool = False
    """Whether the file has an event for each command that ends."""


class CodexParser(ResumableParser):
    """The parser of one Codex rollout."""

    def __init__(
        self, state: bytes, base: Callable[[dict[str, Any]], Position], original_of: Callable[[str], str]
    ) -> None:
        """`base` finds where the earlier file that a `history_base` points to left off."""
        super().__init__()
        self._state = msgspec.msgpack.decode(state, type=_State) if state else _State()
        self._base, self._original_of = base, cache(original_of)
        self._unconfirmed: list[tuple[Line, str]] = []
        self._unsaved: dict[str, str] = {}
        self._executions: dict[str, list[Execution]] = {}
        """The commands that have ended under each call that waits for its result, by the call's id."""

    @property
    def position(self) -> Position:
        return self._state.position

    def feed(self, line: Line) -> None:
        record, self.line_number = line.record, line.number
        kind, payload = as_text(record, "type"), as_dict(record, "payload")
        if self._state.rollout is None:
            self._open(line, payload if kind == "session_meta" else record if is_header(record) else {})
        if self._rollout.errand:
            return
        if self._rollout.ancestor:
            self._note_copy(line, kind, payload)
        if kind == "turn_context":
            self._state.folder = as_text(payload, "cwd")
        elif kind == "event_msg":
            self._event(line, payload)
        elif kind == "response_item":
            self._item(line, payload)
        elif kind == "compacted":
            self._emit(line, [items.compacted(as_text(payload, "message"))])
        elif kind == "session_meta":
            self._rollout.note_ancestor(payload)
        elif "record_type" not in record and not is_header(record):
            self._item(line, record)

    def finish(self) -> None:
        """Take the user items that no event confirmed for prompts."""
        held, self._unconfirmed = self._unconfirmed, []
        for line, text in held:
            self._prompt(line, text)

    def end_of_file(self) -> None:
        """Finish, unless the last line is a turn's prompt.

        The event that repeats the prompt is written next, and is the line that the prompt will cite.
        """
        if not (self._state.turn_open and self._unconfirmed and self._unconfirmed[-1][0].number == self.line_number):
            self.finish()

    def save(self) -> bytes | None:
        if self._unconfirmed or self._unsaved or self.awaits_results():
            return None
        head, starts, partial = msgspec.structs.astuple(self.position)
        position = Position(head, starts[-_SAVED_TURNS:], partial or len(starts) > _SAVED_TURNS)
        return msgspec.msgpack.encode(msgspec.structs.replace(self._state, position=position))

    @property
    def _rollout(self) -> Rollout:
        assert self._state.rollout is not None
        return self._state.rollout

    def _open(self, line: Line, meta: dict[str, Any]) -> None:
        rollout = self._state.rollout = read_rollout(meta, line.record)
        if rollout.errand:
            self.out.append(ThreadRecord(key=f"codex:{rollout.id}", errand=True))
        self._state.scope = rollout.id
        self._state.reports_commands = meta.get("history_mode") == "paginated"
        self._served_by(as_text(meta, "model_provider"))
        if remote := as_text(meta, "git", "repository_url"):
            self._unsaved["remote"] = remote  # It can hold a password.
        if (base := as_dict(meta, "history_base")) and not rollout.subagent:
            self._state.position = self._base(base)

    def _note_copy(self, line: Line, kind: str, payload: dict[str, Any]) -> None:
        turn = None
        if payload.get("type") in _TURN_STARTS:
            self.finish()
            turn = as_text(payload, "turn_id")
        elif kind == "turn_context":
            turn = as_text(payload, "turn_id") or None
        if self._rollout.leaves_copy(line.record, turn, in_turn=self._state.turn_open):
            self._enter(self._rollout.id)

    def _event(self, line: Line, event: dict[str, Any]) -> None:
        state, kind = self._state, event.get("type")
        if kind == "user_message":
            text = items.typed_text(event.get("message"))
            self._confirm(line, text or (IMAGE_ONLY if event.get("images") or event.get("local_images") else ""))
        elif kind == "item_completed" and at(event, "item", "type") == "UserMessage":
            self._confirm(line, items.typed_text(at(event, "item", "content")))
        elif kind == "item_completed" and at(event, "item", "type") == "Plan":
            self._emit(line, self._plan(as_text(event, "item", "text")))
        elif kind == "exec_command_end" or (kind == "item_completed" and at(event, "item", "type") == _EXECUTION):
            self._executed(line, execution_in(as_dict(event, "item") or event, state.folder))
        elif kind in _TURN_STARTS:
            self._start_turn(as_text(event, "turn_id"), to_millis(event.get("started_at")))
        elif kind in ("task_complete", "turn_complete", "turn_aborted"):
            self.finish()
            # A subagent is stopped by its parent, not by a person.
            if kind == "turn_aborted" and event.get("reason") not in _HOST_ABORTS and not self._rollout.subagent:
                self._emit(line, [interruption()])
            state.turn_open = state.turn_named = state.prompted = False
            self.builder.pending.clear()
            self._executions.clear()
        elif kind == "thread_rolled_back":
            self._roll_back(line, event.get("num_turns"))
        elif kind == "thread_settings_applied":
            self._served_by(as_text(event, "thread_settings", "model_provider_id"))
        elif kind == "thread_name_updated" and (title := as_text(event, "thread_name").strip()):
            self._unsaved["title"] = title
            if state.announced:
                self._announce()

    def _served_by(self, provider: str) -> None:
        if provider and provider not in self._state.providers:
            self._state.providers += (provider,)
            self._state.announced = False

    def _start_turn(self, turn: str, started_at: int | None) -> None:
        self.finish()
        state = self._state
        state.turn_open, state.turn_named, state.prompted = True, bool(_UNIQUE_ID.fullmatch(turn)), False
        if state.turn_named:
            self._enter(turn)
        state.imported = turn.startswith(IMPORTED_TURN)
        state.first_said_at = started_at if state.imported else None
        original = self._original_of(self._rollout.author) if state.imported else ""
        state.announced &= original == state.original
        state.original = original
        if original:  # Two imports of one session then give the same keys.
            state.turn_named = True
            self._enter(digest(original, turn))

    def _enter(self, scope: str) -> None:
        state = self._state
        state.scope = scope
        if len(state.counts) > _SAVED_TURNS:
            state.counts = newest(state.counts, _SAVED_TURNS)

    def _item(self, line: Line, item: dict[str, Any]) -> None:
        kind = as_text(item, "type")
        if kind in _CALLS:
            call, arguments = items.read_call(item, self._rollout.cwd, self._state.folder)
            self._emit(line, [called(call), *items.plan_steps(call, arguments)])
            self._await(line, as_text(item, "call_id"), PendingCall(call, arguments, line.number))
        elif kind in _OUTPUTS:
            self._result(line, item)
        elif kind == "message":
            self._message(line, item)
        elif kind == "agent_message":
            if self._rollout.subagent:
                self._emit(line, said(Kind.TURN, "agent", "\n".join(texts(item.get("content")))))
        elif kind not in _SCAFFOLDING:
            self.unknown(kind, as_dict(item, "payload") or item, line)

    def _await(self, line: Line, call_id: str, pending: PendingCall) -> None:
        """Wait for a call's result. The result of a poll belongs to the command that it polls."""
        process = at(pending.arguments, "session_id") or at(pending.arguments, "cell_id")
        if isinstance(process, str | int) and (polled := self.builder.take(f"process {process}", line.number)):
            pending = polled._replace(line=line.number, poll=pending.call)
        self.builder.expect(call_id, pending)

    def _executed(self, line: Line, execution: Execution | None) -> None:
        """Keep a command's end for the call that ran it. One that outlasted its script is a call of its own."""
        if execution is None:
            return
        self._state.reports_commands = True
        waiting = {each.call.data.get("call_id", ""): each for each in self.builder.pending.values()}
        scripts = {
            name: as_text(each.arguments, "command") for name, each in waiting.items() if each.call.name == SCRIPT
        }
        owners = (name for name, commands in reversed(scripts.items()) if execution.command in commands)
        if owner := execution.id if execution.id in waiting else next(owners, ""):
            self._executions.setdefault(owner, []).append(execution)
        elif scripts or execution.id.startswith(f"{SCRIPT}-"):
            self._emit(line, execution.steps(self._rollout.cwd))

    def _result(self, line: Line, item: dict[str, Any]) -> None:
        if pending := self.builder.take(as_text(item, "call_id"), line.number):
            output = items.read_output(item.get("output"))
            call = pending.call
            if pending.poll:
                pending.poll.settle("ok")
            if output.process and (call.runs_tests or (call.is_shell and not call.edits and not call.is_own)):
                waiting = pending._replace(line=line.number, output=pending.output + output.text)
                self.builder.expect(f"process {output.process}", waiting)
            steps = items.result_steps(pending, output)
            # A command that only looks like a test run has a key too, which stays unused.
            has_key = any(step.counted for step in steps) or (
                not steps and call.data.get("status") == "ok" and call.is_counted
            )
            if not output.process:
                steps = self._as_executed(pending, output, steps, has_key=has_key)
            self._emit(line, steps)
            is_emitted = not (self._rollout.subagent and self._rollout.copying)
            if is_emitted and has_key and not any(step.counted for step in steps):
                next(self._keys())

    def _as_executed(
        self, pending: PendingCall, output: items.Output, steps: list[Step], *, has_key: bool
    ) -> list[Step]:
        """Return a result's steps by how the call's commands ended. They use up the same keys as its output alone."""
        call, cwd = pending.call, self._rollout.cwd
        call_id, is_script = call.data.get("call_id", ""), call.name == SCRIPT
        ended = self._executions.pop(call_id, [])
        if len(ended) == 1 and not ended[0].output:
            ended = [ended[0]._replace(output=output.text)]
        is_plain = call.is_shell and not call.edits and call.data.get("status") in ("ok", "failed")
        if is_plain and ended and (is_script or output.exit_status is None):
            first = ended[0].call(cwd, call_id) if is_script else call
            if self.builder.reword(call, first):
                steps = [step._replace(counted=has_key) for step in ended.pop(0).result(first)]
        elif is_plain and is_script and self._state.reports_commands and not (output.failed or output.exit_status):
            del call.data["status"]  # Its command is still running.
            steps = []
        return steps + [step for each in ended if is_script for step in each.steps(cwd)]

    def _message(self, line: Line, item: dict[str, Any]) -> None:
        if (content := item.get("content")) is None or item.get("role") not in _ROLES:
            self.warn(UNKNOWN_MESSAGES, line)
        if item.get("role") == "assistant":
            text = "\n".join(texts(content))
            text = without_import_notes(text) if self._state.imported else text
            plan = element(text, "proposed_plan") if "</proposed_plan>" in text else ""
            self._emit(line, said(Kind.TURN, "agent", without_element(text, "proposed_plan")))
            self._emit(line, self._plan(plan))
        elif item.get("role") == "user":
            for text in texts(content):
                self._rollout.cwd = self._rollout.cwd or items.stated_folder(text)
                self._emit(line, said(Kind.COMMAND, "human", items.shell_escape(text)))
            if not self._state.echoes and (text := items.unconfirmed_text(content)):
                self._unconfirmed.append((line, text))

    def _plan(self, text: str) -> list[Step]:
        steps = said(Kind.PLAN, "agent", text, form="plan")
        if steps:
            self.finish()
            if (mark := digest(steps[0].text)) == self._state.plan:
                return []
            self._state.plan = mark
        return steps

    def _confirm(self, line: Line, text: str) -> None:
        self._state.echoes = True
        self._unconfirmed.clear()
        if text:
            self._prompt(line, text)

    def _prompt(self, line: Line, text: str) -> None:
        state, rollout = self._state, self._rollout
        if not state.turn_named:
            self._enter(digest(rollout.author, counted_key(self.position.head), text))
        approves = text == _PLAN_APPROVED and bool(state.plan)
        marks = {"scripted": rollout.scripted, "mid_turn": state.prompted, "stock": text == _PLAN_APPROVED}
        steps = [Step(Kind.TURN, "human", text, {name: True for name, holds in marks.items() if holds})]
        if rollout.subagent:
            steps = [Step(Kind.TURN, "agent", text, {})]
        elif state.imported:  # Codex takes all that Claude Code filed under the user's name for a prompt.
            steps = claude_messages.user_steps({}, without_import_notes(text), subagent=False)
        elif approves:
            steps.append(Step(Kind.APPROVAL, "human", "", {}))
        self.position.starts.append(self.position.head)
        state.prompted, state.plan = state.turn_open, ""
        self._emit(line, steps)

    def _roll_back(self, line: Line, turns: object) -> None:
        self.finish()
        position = self.position
        if not isinstance(turns, int) or turns < 1:
            return
        if turns > len(position.starts) and position.partial:
            raise ForgottenError
        if position.starts:
            kept = max(len(position.starts) - turns, 0)
            position.head = position.starts[kept]
            del position.starts[kept:]
            self._emit(line, [Step(Kind.TRANSITION, "tool", "", {"change": "rollback"})])

    def _emit(self, line: Line, steps: list[Step]) -> None:
        if steps and self._unconfirmed:
            self.finish()
        state, rollout = self._state, self._rollout
        # What a subagent was handed as context is its parent's work, and a filtered copy at that.
        if not steps or (rollout.subagent and rollout.copying):
            return
        if not state.announced:
            self._announce()
        item = as_dict(line.record, "payload") or line.record
        ref = as_text(item, "id") or as_text(item, "call_id") or as_text(item, "item", "id")
        occurred_at = state.first_said_at or to_millis(line.record.get("timestamp")) or rollout.started_at
        self.builder.move_to(state.original or f"codex:{rollout.id}", state.position.head)
        copied = SAME_WORDS if state.imported and not state.original else ""
        self.builder.message(ref, occurred_at, line.number, inherited=rollout.copying, copied=copied)
        self.builder.add_keyed(self._keys(), steps)
        state.position.head = self.builder.tip

    def _keys(self) -> Iterator[str]:
        state = self._state
        while True:
            count = state.counts[state.scope] = state.counts.pop(state.scope, 0) + 1
            yield f"codex:{state.scope}:{count}"

    def _announce(self) -> None:
        rollout, known = self._rollout, self._unsaved
        key = self._state.original or f"codex:{rollout.id}"
        self.out.append(
            ThreadRecord(
                key=key,
                ref=key.partition(":")[2],
                copy=WORDS_ONLY if self._state.original else ORIGINAL,
                title=known.pop("title", None),
                cwd=rollout.cwd,
                branch=rollout.branch,
                remote=known.pop("remote", None),
                parent=rollout.parent and f"codex:{rollout.parent}",
                providers=() if self._state.original else self._state.providers,
            )
        )
        self._state.announced = True
