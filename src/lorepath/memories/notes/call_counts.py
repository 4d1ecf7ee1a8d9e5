"""The running counts behind lessons: for each thread, its failed calls and the forms of call that worked.

A thread is counted again only when it has changed. Its counts are dropped when any part of it is erased.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec
from msgspec import Struct

from lorepath.core.model.data import ThreadData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.shell import GAP, Step
from lorepath.core.text import error_lines, hidden_failures
from lorepath.memories.notes import bypasses
from lorepath.memories.notes.calls import KINDS, Call, calls_in, identity, root_of, speaker_of
from lorepath.memories.notes.printed_lines import Output, PrintedLines, ends_otherwise, outputs_of
from lorepath.memories.notes.repairs import FAR_CALLS, Repair, repairs_for, retried, retry_of, steps_before_retry
from lorepath.memories.notes.triggers import traits_of
from lorepath.readers.transcripts.tools import EDITORS, plain_name
from lorepath.store import thread_counts, versions
from lorepath.store.database import Transaction
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace

VERSION = 8
"""Raise this when the same calls would be counted otherwise."""

# A correction this many calls after a failure can still be about its repair, if it names it.
_OBJECTION_CALLS = 12
_MOST_STEPS, _WORD_CHARS = 12, 200


class Attempt(Struct, omit_defaults=True):
    """One step of a failed call, which may be the one that failed, and what was done about it."""

    step: Step
    repairs: list[Repair] = []
    retry: str = ""
    """The call in which the same step then worked."""
    was_edited: bool = False
    """Files were edited before that."""
    is_passing: bool = False
    """Nothing at all was done before that."""


class Failure(Struct, omit_defaults=True, eq=False):
    """One failed call."""

    nodes: list[str]
    """The ids of the call and of its result."""
    identity: str
    """This is the same in a fork that replays the call."""
    time: int
    lines: dict[str, str]
    """The lines of its error, by their wording. Where a pipe hid its status, they are empty and go by their marks."""
    attempts: list[Attempt]
    wordings: dict[str, str] = {}
    """The wordings of those lines, by their marks."""
    is_red: bool = False
    """It is known for a red test or a compile error."""
    is_readable: bool = False
    """Its error would have been noticed even if a pipe had hidden its exit status."""
    has_run: bool = True
    """It has an exit status, or its output showed the failure. A call that its host turned down has neither."""
    is_suspected: bool = False
    """It exited with 0, and only a listed word such as "error" says that it failed."""
    in_worktree: bool = False
    objections: list[str] = []
    session: str = ""


class Counts(Struct, omit_defaults=True):
    """What one thread adds to its project's lessons."""

    start: str = ""
    root: str = ""
    """The folder of its first call, and the project's root as it was taken to be."""
    failures: list[Failure] = []
    worked: dict[str, dict[str, tuple[int, int]]] = {}
    """For each program, the traits of its steps, a line each, with when they last worked and last did beyond doubt."""
    bypasses: list[str] = []
    objections: list[str] = []
    session: str = ""
    speaker: str = ""
    owner: str = ""  # It is empty for a session that ran on another machine.
    vendor: str = ""
    outputs: list[Output] = []
    recognised: dict[str, bool] = {}
    """The marks among those outputs that were counted as errors, each with whether its text was known."""


def counts_of(calls: Sequence[Call], printed: PrintedLines | None = None, texts: Mapping[str, str] = {}) -> Counts:
    """Count one thread's calls. One that exited with 0 has failed if what it printed is known as an error.

    `texts` holds the lines that some failure has shown, by their marks.
    """
    outputs, calls = dict(outputs_of(calls)), list(calls)
    for place, output in outputs.items():
        if met := printed and printed.errors_in(output):
            call, error = calls[place], "\n".join(texts.get(each, each) for each in met)
            calls[place] = replace(call, status="failed", error=error, line_marks=tuple(met), nodes=call.nodes[:1])
    judge, worked = bypasses.Judge([calls]), defaultdict[str, dict[str, tuple[int, int]]](dict)
    failures = []
    for place, call in enumerate(calls):
        if plain_name(call.tool) in EDITORS or call.command == "apply_patch":
            continue  # What these complain of is the host's own protocol.
        if call.status == "failed" and call.error and not error_lines.is_no_mistake(call.error):
            failures.append(_failure(call, calls[place + 1 : place + 1 + FAR_CALLS], judge))
        elif call.status == "ok":
            # Behind a pipe, an error in words that no reader knows passes for a success.
            is_sure = call.surely_worked and not call.masks_status
            for step in call.steps:
                traits = "\n".join(sorted(traits_of(step)))
                for program in {step.program, *step.options.intersection(step.words[: step.start])}:
                    surely = call.time if is_sure else worked[program].get(traits, (0, 0))[1]
                    worked[program][traits] = call.time, surely
    said = [each.objection for each in calls if each.objection]
    counts = Counts(calls[0].cwd, calls[0].root, failures, dict(worked), sorted(judge.learnt()), said, calls[0].session)
    counts.outputs = list(dict.fromkeys(outputs.values()))
    return counts


def with_piped_errors(threads: Mapping[str, Counts], calls_for: Callable[[str], Sequence[Call]]) -> dict[str, Counts]:
    """Return the threads' counts, each made again if other errors are now known among what it printed."""
    printed = PrintedLines((each.session, each.outputs) for each in threads.values())
    failures = (each for counts in threads.values() for each in counts.failures)
    texts = {mark: each.lines[key] for each in failures for mark, key in each.wordings.items()}
    found = dict(threads)
    for key, counts in threads.items():
        met = (mark for each in counts.outputs for mark in printed.errors_in(each))
        recognised = {each: each in texts for each in met}
        if recognised != counts.recognised:
            found[key] = counts_of(calls_for(key), printed, texts)
            found[key].recognised, found[key].session = recognised, counts.session
    return found


def _attempt(old: Step, call: Call, later: Sequence[Call], judge: bypasses.Judge, is_readable: bool) -> Attempt:
    def has_worked(place: int, step: Step) -> bool:
        is_clear = is_readable or ends_otherwise(call, later[place], step, later[place + 1 :])
        return later[place].would_show(step, is_clear)

    repairs, end = [], retry_of(old, later)
    end = end if end is not None and has_worked(end, retried(old, later[end])) else None
    for repair in repairs_for(old, call, later):
        made = later[repair.distance - 1]
        is_proven = end is not None if repair.remedy == "first" else has_worked(repair.distance - 1, repair.step)
        if (is_proven or made.status == "refused") and judge.allows(repair, old, call, made):
            repair.marks = sorted(bypasses.marks_of(repair.step, made) - bypasses.marks_of(old, call))
            repair.call, repair.step = made.nodes[0].id, _short(repair.step)
            repair.is_opposed = made.objection is not None or made.status == "refused"
            repairs.append(repair)
    retry, between = ("", []) if end is None else (later[end].nodes[0].id, later[: end + 1])
    was_edited = any(each.edits for each in between)
    is_passing = bool(retry) and not (was_edited or steps_before_retry(old, later))
    return Attempt(_short(old), repairs, retry, was_edited, is_passing)


def _failure(call: Call, later: Sequence[Call], judge: bypasses.Judge) -> Failure:
    is_hidden = len(call.nodes) == 1
    is_readable = not call.is_shell or hidden_failures.shows_failure(f"{call.command};", call.error)
    attempts = [_attempt(each, call, later, judge, is_readable) for each in call.steps[:_MOST_STEPS]]
    checkout = rf"{re.escape(call.root)}(?:/\.(?:\w+/)?worktrees/[^/]+)?(/?)"
    error = re.sub(checkout, lambda at: "" if at[1] else ".", call.error) if call.root else call.error
    # The text of a hidden error is another thread's, and is not to outlast that here.
    lines = dict.fromkeys(call.line_marks, "") if is_hidden else error_lines.worded_lines(error)
    again = _printed_by_retries(attempts, later)
    lines = {key: line for key, line in lines.items() if error_lines.wording_mark(key) not in again}
    return Failure(
        nodes=[each.id for each in call.nodes],
        identity=make_id(*identity(call)),
        time=call.time,
        lines=lines,
        attempts=attempts,
        wordings={mark: key for mark, key in error_lines.marks_in(call.error).items() if key in lines},
        is_red=error_lines.is_work_under_way(error),
        is_readable=is_readable or is_hidden,
        has_run=call.surely_failed or call.is_inferred or is_hidden or not call.is_shell,
        is_suspected=call.is_inferred and not hidden_failures.complains(call.command, call.error),
        in_worktree="worktrees/" in f"{call.cwd} {call.command}",
        objections=[each.objection for each in later[:_OBJECTION_CALLS] if each.objection],
        session=call.session,
    )


def _printed_by_retries(attempts: Sequence[Attempt], later: Sequence[Call]) -> set[str]:
    """Return the marks of the wordings that a failed call's steps printed when they worked. Those are no error."""
    retries = {each.retry for each in attempts if not each.step.only_looks and each.step.program != "cd"}
    return {error_lines.wording_mark(mark) for each in later if each.nodes[0].id in retries for mark in each.line_marks}


def _short(step: Step) -> Step:
    return replace(step, written=tuple(GAP if len(each) > _WORD_CHARS else each for each in step.written), saves_to=())


def of_project(workspace: Workspace, graph: Graph, project: str) -> list[Counts]:
    """Return the counts of each of a project's threads, with whose session it is."""
    return [counts for _, _, counts, _ in _current(workspace, graph, project)]


def keep_up(workspace: Workspace, project: str) -> None:
    """Count the threads that have changed, outside the write lock, and keep the counts."""
    with workspace.read(all_projects=project not in workspace.here.family) as graph:
        new = [(thread, stamp, each) for thread, stamp, each, is_new in _current(workspace, graph, project) if is_new]
    if new:
        with workspace.write(register=False) as writer:
            stamps = _stamps(workspace, writer, [thread for thread, _, _ in new])
            for thread, stamp, counts in (each for each in new if stamps.get(each[0]) == each[1]):
                thread_counts.keep(writer, thread, workspace.owner, stamp, msgspec.json.encode(counts).decode())


def _stamps(workspace: Workspace, tx: Transaction, threads: Sequence[str]) -> dict[str, str]:
    extents = thread_counts.extents(tx, threads, KINDS)
    return {key: make_id(VERSION, workspace.blueprint.id, *each) for key, each in extents.items()}


def _current(workspace: Workspace, graph: Graph, project: str) -> Iterator[tuple[str, str, Counts, bool]]:
    """Yield each thread with its stamp and its counts, and whether those had to be made anew."""
    threads = {each.id: each for page in graph.pages_of_kind(Kind.THREAD, scope=project) for each in page}
    stamps, elsewhere = _stamps(workspace, graph, list(threads)), versions.from_other_machines(graph, threads)
    found = thread_counts.kept(graph, workspace.owner, stamps)
    kept = {key: msgspec.json.decode(each, type=Counts) for key, each in found.items()}
    read = {key: calls_in(graph, key) for key in stamps.keys() - kept.keys()}
    begun = {key: each.start for key, each in kept.items()} | {key: own[0].cwd for key, own in read.items() if own}
    starts = defaultdict(set)  # Another person's folders say nothing about where one's own checkout is.
    for key, start in begun.items():
        starts[speaker_of(key, threads)].add(start)
    roots = {key: root_of(begun.get(key, ""), starts[speaker_of(key, threads)]) for key in sorted(stamps)}

    def calls_for(key: str) -> list[Call]:
        calls = read.pop(key, None) or calls_in(graph, key)
        for call in calls:
            call.root = roots[key]
        return calls

    current = {key: each for key, each in kept.items() if each.root == roots[key]}
    current = {key: current.get(key) or (counts_of(own) if (own := calls_for(key)) else Counts()) for key in roots}
    for key, counts in current.items():
        counts.session = ThreadData.of(threads[key]).parent_thread or key
    for key, counts in with_piped_errors(current, calls_for).items():
        counts.vendor = ThreadData.of(threads[key]).vendor or ""
        counts.speaker, counts.owner = speaker_of(key, threads), "" if key in elsewhere else threads[key].owner
        for failure in counts.failures:
            failure.session = counts.session
        yield key, stamps[key], counts, counts is not kept.get(key)
