"""A project's tool calls as lessons need them: in order, each with its error and with what the person said of it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lorepath.core.model.data import CallData, PersonaData, ThreadData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.shell import Step, edits_files, folder_in, parse, steps_of
from lorepath.readers.transcripts.tools import is_shell
from lorepath.store import threads
from lorepath.store.graph import Graph

KINDS = (Kind.TOOL_CALL, Kind.OBSERVATION, Kind.VALIDATION, Kind.EDIT, Kind.REJECTION, Kind.CORRECTION)
"""The kinds of node that calls are made from."""

_HIDES_ERRORS = re.compile(r"2> ?(?:/dev/null|\$null)|&> ?/dev/null|/dev/null 2>&1|\|\||2>&1 *\| *(?!head|tail|tee)\w")
# Other corrections ask a question or add a request, and say nothing of the last call.
_PUSHES_BACK = re.compile(r"n't\b|\b(?:no|not|dont|never|stop|wrong|undo|revert|instead|always)\b|不|别", re.IGNORECASE)
_OPENING_CHARS = 100


@dataclass
class Call:
    """One tool call of a session, with how it went."""

    tool: str
    command: str
    cwd: str = ""
    root: str = ""
    paths: tuple[str, ...] = ()
    status: str = ""
    error: str = ""
    line_marks: tuple[str, ...] = ()
    """The checksums of the first and last lines that it printed."""
    edits: bool = False
    time: int = 0
    session: str = ""
    """The id of the main thread, towards which a subagent's calls count."""
    nodes: list[Node] = field(default_factory=list)
    """The node of the call, followed by the node of its result if it failed."""
    objection: str | None = None
    """What the person said, if they refused it or corrected the agent straight after it."""

    @property
    def start(self) -> str:
        """For a thread's first call, the thread's folder: the root that it was placed under, or where it began."""
        return (CallData.of(self.nodes[0]).root if self.nodes else "") or self.cwd

    @cached_property
    def text(self) -> str:
        return " ".join((self.tool, self.command, *self.paths))

    @cached_property
    def is_shell(self) -> bool:
        return is_shell(self.tool)

    @cached_property
    def steps(self) -> list[Step]:
        if self.is_shell:
            return steps_of(self.command, self.cwd, self.root)
        paths = (f"//{each}" if each[:1] != "/" else each for each in self.paths)
        return [Step((self.tool, *filter(None, [self.command]), *paths), folder_in(self.root, self.cwd), is_tool=True)]

    @property
    def masks_status(self) -> bool:
        """Whether a part of the call can fail while the whole exits with 0, as before a pipe."""
        return self.is_shell and parse(self.command).masks_status

    @property
    def _result(self) -> CallData:
        return CallData.of(self.nodes[-1]) if self.nodes[1:] else CallData()

    @property
    def is_inferred(self) -> bool:
        """Whether the command exited with 0, and only its output shows that it failed."""
        return self._result.inferred

    @property
    def surely_failed(self) -> bool:
        """Whether the command ran and failed, by its exit status or because its host says that its tests did."""
        result = self._result
        ran_tests = result.failed and self.nodes[-1].kind == Kind.VALIDATION
        return bool(result.exit_status or (ran_tests and not result.inferred))

    @property
    def surely_worked(self) -> bool:
        """Whether the call succeeded without throwing its errors away, which would hide a failure."""
        return self.status == "ok" and not (self.is_shell and _HIDES_ERRORS.search(self.command))

    def shows_success_of(self, step: Step) -> bool:
        """Return whether the call's exit status proves that this step worked."""
        return self.surely_worked and self.would_show(step, is_readable=False)

    def would_show(self, step: Step, is_readable: bool) -> bool:
        """Return whether a failure of this step would be seen: by the exit status, or else by an error's words."""
        if not self.is_shell:
            return True
        script = parse(self.command)
        places = [place for place, each in enumerate(script.parts) if isinstance(each, Step)]
        own = [place for place, each in zip(places, self.steps, strict=False) if each == step]
        after = script.masking_operators(max(own, default=0))
        is_silenced = "&" in after or ("/dev/null" in step.saves_to and not step.only_looks)
        return not after or (is_readable and not is_silenced)


def calls_of(threads: Iterable[tuple[str, Sequence[Node]]]) -> list[list[Call]]:
    """Return each thread's calls, given its session and its nodes in order. A call that a fork replays comes once."""
    found = sorted(filter(None, (_calls(*each) for each in threads)), key=lambda calls: (calls[0].time, len(calls)))
    starts = {calls[0].start for calls in found}
    seen: set[tuple[object, ...]] = set()
    for calls in found:
        root = root_of(calls[0].start, starts)
        for call in calls:
            call.root = root
        calls[:] = [each for each in calls if identity(each) not in seen]
        seen.update(map(identity, calls))
    return [each for each in found if each]


def calls_in(graph: Graph, thread: str) -> list[Call]:
    return _calls(thread, _in_order([each.node for each in threads.events(graph, thread, KINDS)]))


def root_of(start: str, starts: Iterable[str]) -> str:
    """Return the outermost of the folders in which threads began that holds this one."""
    return min((each for each in starts if each and f"{start}/".startswith(f"{each}/")), key=len, default="")


def identity(call: Call) -> tuple[object, ...]:
    node = call.nodes[0]
    return (CallData.of(node).call_id, call.time, call.command) if call.time else (node.id,)


def _calls(session: str, nodes: Sequence[Node]) -> list[Call]:
    calls: list[Call] = []
    by_id: dict[str, Call] = {}
    for node in nodes:
        data = CallData.of_event(node, node.text, is_call=node.kind == Kind.TOOL_CALL)
        if node.kind == Kind.TOOL_CALL:
            cwd = data.cwd.replace("\\", "/")
            call = Call(data.tool, data.command, cwd, "", data.paths, data.status, "", data.line_marks)
            call.session = session
            call.time, call.nodes, call.edits = node.occurred_at or 0, [node], edits_files(data.command)
            calls.append(call)
            by_id[data.call_id] = call
        elif calls:
            _settle(by_id.get(data.call_id, calls[-1]) if data.call_id else calls[-1], node, data)
    return calls


def _settle(call: Call, node: Node, data: CallData) -> None:
    if node.kind == Kind.EDIT:
        call.edits = True
    elif node.kind in (Kind.REJECTION, Kind.CORRECTION):
        stops = node.kind == Kind.REJECTION or PersonaData.of(node).detected in (
            "rejection",
            "interruption",
            "reported",
        )
        call.objection = node.text if stops or _PUSHES_BACK.search(node.text[:_OPENING_CHARS]) else call.objection
    elif data.failed or not data.passed:
        repeats_command = data.error_lines[:60] == call.command[:60]
        call.status, call.error = call.status or "failed", "" if repeats_command else data.error_lines
        call.nodes.append(node)


# A hook waits for the derivers of notes, so they look no further back. The longest replayed history has 10,071.
RECENT_CALLS = 12_000


class History(NamedTuple):
    """Each thread's calls, kept apart by whose sessions they are."""

    own: list[list[Call]]
    """The calls of the store's users."""
    others: dict[str, list[list[Call]]]
    """The calls of sessions that came with the repository, by their author's name."""


def recent_calls(graph: Graph, projects: Collection[str]) -> History:
    """Return the calls of whole threads, the latest first. Other people's take only the room that is left."""
    found = {
        each.id: each for scope in projects for page in graph.pages_of_kind(Kind.THREAD, scope=scope) for each in page
    }
    times = {key: time for key, (time, _) in threads.last_times(graph, found).items()}
    speakers = {each: speaker_of(each, found) for each in times}
    read: dict[str, list[tuple[str, list[Node]]]] = defaultdict(list)
    room = RECENT_CALLS
    for thread in sorted(times, key=lambda each: (not speakers[each], times[each], each), reverse=True):
        if room <= 0:
            break
        session = ThreadData.of(found[thread]).parent_thread or thread
        nodes = _in_order([each.node for each in threads.events(graph, thread, KINDS)])
        read[speakers[thread]].append((session, nodes))
        room -= sum(each.kind == Kind.TOOL_CALL for each in nodes)
    return History(calls_of(read.pop("", [])), {name: calls_of(read[name]) for name in sorted(read)})


def speaker_of(thread: str, found: Mapping[str, Stored]) -> str:
    """Return the name on the thread or on the nearest one that started it. The owner's has none."""
    seen = set()
    while thread in found and thread not in seen:
        if speaker := found[thread].node.speaker:
            return speaker
        seen.add(thread)
        thread = ThreadData.of(found[thread]).parent_thread or ""
    return ""


def calls_since(graph: Graph, project: str, seq: int, before: int) -> list[Call]:
    """Return the calls stored after this event of the log, and in each thread up to `before` earlier ones."""
    known = [each.id for page in graph.pages_of_kind(Kind.THREAD, scope=project) for each in page]
    found = []
    for thread in (key for key, (_, latest) in threads.last_times(graph, known).items() if latest > seq):
        stored = threads.events(graph, thread, KINDS)
        new = {each.id for each in stored if each.seq > seq}
        for calls in calls_of([(thread, _in_order([each.node for each in stored]))]) if new else ():
            old = sum(each.nodes[0].id not in new for each in calls)
            found += calls[max(0, old - before) :]
    return found


def _in_order(nodes: list[Node]) -> list[Node]:
    """Return the nodes with each correction put back by its time, since it is stored after its batch of events."""
    ordered = [each for each in nodes if each.kind != Kind.CORRECTION]
    for correction in (each for each in nodes if each.kind == Kind.CORRECTION and each.occurred_at):
        time = correction.occurred_at or 0
        place = next((place for place, each in enumerate(ordered) if (each.occurred_at or 0) > time), len(ordered))
        ordered.insert(place, correction)
    return ordered
