"""The parser that turns the lines of a Claude Code transcript into threads and events."""

from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from lorepath.core.model.clock import to_millis
from lorepath.core.model.kinds import MESSAGE, Kind, has_trait
from lorepath.core.model.records import SAME_TIME, UNNAMED_PROVIDER, ThreadRecord
from lorepath.readers.json_fields import as_dicts, as_text, at
from lorepath.readers.jsonl import Line
from lorepath.readers.transcripts.claude_code import messages as claude_messages
from lorepath.readers.transcripts.claude_code.plan_drafts import drafts_a_plan
from lorepath.readers.transcripts.claude_code.record_tree import ParentsFirst, Thread, Tree, parent_of
from lorepath.readers.transcripts.event_builder import UNKNOWN_MESSAGES, counted_key
from lorepath.readers.transcripts.resumable_parser import ForgottenError, ResumableParser, newest
from lorepath.readers.transcripts.steps import PendingCall, Step, called, digest, texts
from lorepath.readers.transcripts.tools import describe

_CHAIN_TYPES = frozenset({"user", "assistant", "system", "attachment", "progress"})
# Each record that names the thread, with its field and its rank: the person's own title wins.
_TITLES = {"summary": ("summary", 1), "ai-title": ("aiTitle", 2), "custom-title": ("customTitle", 3)}
KNOWN_TYPES = (
    _CHAIN_TYPES
    | _TITLES.keys()
    | {"queue-operation", "file-history-snapshot", "file-history-delta", "attribution-snapshot"}
    | {"last-prompt", "agent-name", "agent-color", "agent-setting", "permission-mode", "mode", "tag"}
    | {"worktree-state", "relocated", "pr-link", "frame-link", "bridge-session", "atis-latch"}
    | {"content-replacement", "task-summary", "speculation-accept", "started", "result"}
    | {"api-request", "api-request-route", "api-request-shape", "api-request-blob"}
    | {"call-started", "tools-used", "cost-state"}
)
# The host's own helpers, whose files replay the parent's records or hold no work.
_HOST_AGENTS = ("acompact-", "aside_question-", "aprompt_suggestion-")
_SUMMARIES = 64
_CALL_BLOCKS = ("tool_use", "server_tool_use")
# Older versions write no route. There the id of a reply from one of Claude's models tells who gave it.
# A reply that shows no sign of another provider is taken for Anthropic's.
_REPLY_IDS = {"msg_bdrk_": "bedrock", "msg_vrtx_": "vertex", "msg_": "anthropic"}


class _State(msgspec.Struct, array_like=True):
    """The state that a checkpoint keeps of a Claude Code transcript."""

    tree: Tree = msgspec.field(default_factory=Tree)
    session: str = ""
    """The session id of the latest record in the main thread."""
    title_rank: int = 0
    summaries: dict[str, str] = {}
    """Titles by the uuid of a record that has not come. The titles themselves are not saved."""
    queued: bool = False
    """Whether a typed message is waiting."""
    overtaken: bool = False
    """Whether the agent went on working while that message waited."""
    route: str = ""
    """The provider that the host last said its requests go to."""
    provider: str = ""
    """The provider of the main thread's latest reply."""


class ClaudeParser(ResumableParser):
    """The parser of one Claude Code transcript."""

    def __init__(self, path: Path, state: bytes) -> None:
        super().__init__()
        self._state = msgspec.msgpack.decode(state, type=_State) if state else _State()
        self._tree = self._state.tree
        self._order = ParentsFirst(path, self._tree.records)
        self._title = ""
        self._title_due = False

    def feed(self, line: Line) -> None:
        self.line_number = line.number
        record = line.record
        kind = as_text(record, "type")
        if kind in _CHAIN_TYPES or "parentUuid" in record:
            in_order = self._order.idle and self._order.is_ready(line)
            for due in (line,) if in_order else self._order.hold(line):
                self._place(due)
        elif kind in _TITLES:
            self._read_title(record, kind)
        elif kind == "queue-operation":
            self._read_queue(record)
        elif kind == "api-request-route":
            self._state.route = as_text(record, "provider").replace("customEndpoint", UNNAMED_PROVIDER)
        if kind not in KNOWN_TYPES:
            self.unknown(kind, record, line)

    def finish(self) -> None:
        for line in self._order.release():
            self._place(line)

    def save(self) -> bytes | None:
        if not self._order.idle or self._title_due or self.awaits_results():
            return None
        summaries = dict.fromkeys(self._state.summaries, "")
        return msgspec.msgpack.encode(
            msgspec.structs.replace(self._state, tree=self._tree.recent(), summaries=summaries)
        )

    def _place(self, line: Line) -> None:
        record, tree = line.record, self._tree
        uuid = as_text(record, "uuid")
        if uuid in tree.records:
            return
        after = tree.records.get(parent_of(record))
        if after is None and uuid and tree.partial:
            raise ForgottenError
        name = self._thread_name(record, after)
        thread = tree.threads.get(name) or self._add_thread(name, record)
        steps = [] if thread.ignored else self._steps(line, thread)
        opens = bool(steps) and _opens_turn(record, steps[-1])
        if after is None or tree.turns[after].thread != name or self._is_stub(record, steps):
            after = thread.root if opens and self._starts_again(record, name) else thread.turn
        if opens:
            after = tree.open_turn(thread, after)
        if steps:
            turn = tree.join_turn(thread, after)
            self._emit(line, thread, turn, steps)
            if not name and record.get("type") == "assistant":
                self._note_provider(thread, as_text(record, "message", "id"), as_text(record, "message", "model"))
            # A local command does not settle a rewind: the prompt after it does.
            after = after if steps[-1].kind == Kind.COMMAND else turn
        if not name:
            self._state.session = as_text(record, "sessionId")
        if uuid:
            tree.records[uuid] = after
            if uuid in self._state.summaries:
                self._take_summary(uuid)

    def _note_provider(self, thread: Thread, reply: str, model: str) -> None:
        reply, is_claude = reply or "msg_", not model or "claude" in model
        by_id = (name for start, name in _REPLY_IDS.items() if reply.startswith(start) and is_claude)
        provider = self._state.route or next(by_id, UNNAMED_PROVIDER)
        if model != "<synthetic>" and provider != self._state.provider:
            self._state.provider = provider
            self.out.append(ThreadRecord(key=thread.key, providers=(provider,)))

    def _is_stub(self, record: dict[str, Any], steps: list[Step]) -> bool:
        """Say whether the record is a local command hung on an old caveat record, which the host writes only once."""
        if not steps or steps[-1].kind != Kind.COMMAND or record.get("type") != "user":
            return False
        follows = parent_of(record) == next(reversed(self._tree.records), None)
        return not follows and not _opens_turn(record, steps[-1])

    def _starts_again(self, record: dict[str, Any], name: str) -> bool:
        """Say whether a prompt replaces the first one, as against opening a session pasted onto the file."""
        rootless = record.get("parentUuid", "") is None
        return rootless and not name and as_text(record, "sessionId") == self._state.session

    def _thread_name(self, record: dict[str, Any], after: int | None) -> str:
        if record.get("isSidechain") is not True:
            return ""
        if agent := as_text(record, "agentId"):
            return agent
        # In 1.0 a subagent has no id, and is known by its first record.
        tree = self._tree
        if after is None and record.get("parentUuid"):
            after = next(reversed(tree.records.values()), None)
        return (after and tree.turns[after].thread) or as_text(record, "uuid") or "subagent"

    def _add_thread(self, name: str, record: dict[str, Any]) -> Thread:
        if self._tree.partial:
            raise ForgottenError
        if not name:
            return self._tree.add_thread(name, "", "", None)
        main = self._tree.threads.get("")
        parent = main.key if main and main.announced else f"claude:{_session_of(record)}"
        thread = self._tree.add_thread(name, f"{parent}:{name}", name, parent)
        thread.ignored = name.startswith(_HOST_AGENTS) or _is_warmup(record)
        return thread

    def _steps(self, line: Line, thread: Thread) -> list[Step]:
        record, subagent = line.record, thread.parent is not None
        if not thread.announced:
            thread.cwd = as_text(record, "cwd") or thread.cwd
        kind = record.get("type")
        if kind in ("user", "assistant") and at(record, "message", "content") is None:
            self.warn(UNKNOWN_MESSAGES, line)
        if kind == "assistant":
            self._state.overtaken |= self._state.queued and not subagent
            return self._reply(line, thread)
        if kind == "user":
            return self._user(line, subagent=subagent)
        if kind == "attachment":
            return claude_messages.queued_steps(record, subagent=subagent)
        if kind == "system" and record.get("subtype") == "local_command" and not subagent:
            return claude_messages.command_steps(as_text(record, "content"))
        return []

    def _reply(self, line: Line, thread: Thread) -> list[Step]:
        content = at(line.record, "message", "content")
        steps = []
        for block in content if isinstance(content, list) else [content]:
            if not isinstance(block, dict) or block.get("type") not in _CALL_BLOCKS:
                for text in texts(block):
                    steps += claude_messages.reply_steps(line.record, text)
            elif (call_id := as_text(block, "id")) not in self.builder.pending:
                name, arguments = as_text(block, "name") or "tool", block.get("input")
                call = describe(name, arguments, thread.cwd, call_id=call_id, folder=as_text(line.record, "cwd"))
                steps += [called(call), *claude_messages.plan_steps(name, arguments)]
                if drafts_a_plan(call, as_text(line.record, "slug"), thread.cwd):
                    call = call._replace(paths=())
                self.builder.expect(call_id, PendingCall(call, arguments, line.number))
        return steps

    def _user(self, line: Line, *, subagent: bool) -> list[Step]:
        record, state = line.record, self._state
        content = at(record, "message", "content")
        if results := [block for block in as_dicts(content) if block.get("type") == "tool_result"]:
            steps = []
            for block in results:
                pending = self.builder.take(as_text(block, "tool_use_id"), line.number)
                steps += claude_messages.result_steps(block, record.get("toolUseResult"), pending, subagent=subagent)
            return steps + claude_messages.interruptions(texts(content)) if len(content) > 1 else steps
        steps = claude_messages.user_steps(record, content, subagent=subagent)
        if steps and not subagent and has_trait(steps[-1].kind, MESSAGE):
            if steps[-1].kind == Kind.TURN:
                self.builder.pending.clear()
                if state.overtaken:
                    steps[-1].data["mid_turn"] = True
            state.queued = state.overtaken = False
        return steps

    def _emit(self, line: Line, thread: Thread, number: int, steps: list[Step]) -> None:
        record, turn = line.record, self._tree.turns[number]
        if not thread.announced:
            self._announce(thread, record)
        ref, occurred_at = as_text(record, "uuid"), to_millis(record.get("timestamp"))
        first = f"claude:{ref or digest(thread.key, counted_key(turn.tip), occurred_at)}"
        self.builder.move_to(thread.key, turn.tip)
        # `/branch` keeps the records' ids, and the SDK's forks give them new ones.
        is_renamed = as_text(record, "forkedFrom", "messageUuid") not in ("", ref)
        inherited, copied = bool(record.get("forkedFrom")) and not is_renamed, SAME_TIME if is_renamed else ""
        self.builder.message(ref, occurred_at, line.number, inherited=inherited, copied=copied)
        self.builder.add_keyed((f"{first}:{index}" if index else first for index in count()), steps)
        turn.tip = self.builder.tip

    def _announce(self, thread: Thread, record: dict[str, Any]) -> None:
        thread.announced, title = True, None
        if thread.parent is None:
            # The first event names the session: a record before it can be shared between sessions.
            thread.ref = _session_of(record)
            thread.key = f"claude:{thread.ref}"
            title, self._title_due = self._title or None, False
        known = ThreadRecord(key=thread.key, ref=thread.ref, title=title, cwd=thread.cwd, parent=thread.parent)
        self.out.append(msgspec.structs.replace(known, branch=as_text(record, "gitBranch") or None))

    def _read_title(self, record: dict[str, Any], kind: str) -> None:
        field, rank = _TITLES[kind]
        title, leaf = as_text(record, field).strip(), as_text(record, "leafUuid")
        if not title:
            return
        if kind != "summary" or leaf in self._tree.records:
            self._name_thread(title, rank)
        elif self._tree.partial:
            raise ForgottenError
        else:
            # Most summaries are about another session, so one counts only once its record turns up.
            self._state.summaries = newest({**self._state.summaries, leaf: title}, _SUMMARIES)

    def _take_summary(self, uuid: str) -> None:
        if not (title := self._state.summaries.pop(uuid)):
            raise ForgottenError
        self._name_thread(title, _TITLES["summary"][1])

    def _name_thread(self, title: str, rank: int) -> None:
        if rank < self._state.title_rank:
            return
        main, changed = self._tree.threads.get(""), title != self._title
        self._state.title_rank, self._title = rank, title
        if not (main and main.announced):
            self._title_due = True
        elif changed:
            self.out.append(ThreadRecord(key=main.key, title=title))

    def _read_queue(self, record: dict[str, Any]) -> None:
        if record.get("operation") == "enqueue":
            self._state.queued |= bool(claude_messages.user_steps({}, record.get("content"), subagent=False))
        elif record.get("operation") != "dequeue":
            self._state.queued = self._state.overtaken = False


def _session_of(record: dict[str, Any]) -> str:
    session = as_text(record, "sessionId") or as_text(record, "session_id") or as_text(record, "uuid")
    return session or digest(record.get("timestamp"), texts(at(record, "message", "content")))


def _opens_turn(record: dict[str, Any], step: Step) -> bool:
    if record.get("type") != "user" or step.origin != "human":
        return False
    if step.kind == Kind.COMMAND:
        return claude_messages.starts_work(at(record, "message", "content"))
    return step.kind == Kind.TURN


def _is_warmup(first: dict[str, Any]) -> bool:
    """Say whether a subagent is only the host's warm-up. Early 2.0 wrote only the reply to its `Warmup` prompt."""
    content = at(first, "message", "content")
    if first.get("type") != "assistant":
        return texts(content) == ["Warmup"]
    return not first.get("parentUuid") and all(part.get("type") != "tool_use" for part in as_dicts(content))
