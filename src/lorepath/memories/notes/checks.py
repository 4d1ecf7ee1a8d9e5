"""Notes of the checks that have failed in a git hook or in CI, for an agent that has not run them since its last edit.

A check is known by what came of it: a commit or a push that failed, or a report of a red run, and then a repair.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from lorepath.core import shell
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.notes import Conditions, Cues, NoteData
from lorepath.core.shell import Step
from lorepath.core.text import error_lines, tone
from lorepath.core.text.analysis import plain_words, stem
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.typed_text import typed_sentences
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.counted_notes import (
    MOST_GROUNDS,
    Sessions,
    counted,
    counted_note,
    edited,
    kind_of_file,
    usual_kinds,
    working_steps,
)
from lorepath.memories.notes.lesson_lookup import is_local
from lorepath.store import threads
from lorepath.store.graph import Graph

HOOK, CI = "a git hook", "CI"
# A repair that takes more calls than this has turned into other work.
_REPAIR_CALLS = 60
_LINE_CHARS, _MOST_LINES, _FOLDER_DEPTH = 110, 3, 2
# Git's own complaints are no check's.
_GIT_SAYS = re.compile(
    r"^(?:fatal: |The following paths are ignored|no(?:thing| changes)(?: added)? to commit)|\[(?:remote )?rejected\]",
    re.MULTILINE,
)
_NAMES_A_HOOK = re.compile(r"\bpre-?(?:commit|push)|git hook|hook id", re.IGNORECASE)
_NAMES_CI = re.compile(r"(?<![\w./])(?:ci|github actions?)(?![a-z/]|\.\w)|/actions/runs/", re.I | re.A)
_SHOWS_A_RED_RUN = re.compile(r"--log-failed|\bci trace\b")
_WAY_ROUND = re.compile(r"no-verify|\bskip|bypass", re.IGNORECASE)
_FAULT = re.compile(r"error|fail|\bnot\b|[✖×✗]", re.IGNORECASE)
_PLACE = re.compile(r"^\W*?([^\s:]*\w\.\w+)[:(]\d[\d:,)]*\s+")


class Failure(NamedTuple):
    """One time that a check failed, with what was done about it."""

    stage: str
    source: Node
    """The result of the call that failed, or the person's report."""
    session: str
    line: str
    files: Sequence[str]
    command: tuple[Step, Call] | None
    is_at_a_line: bool = False


def notes_of(graph: Graph, project: str, sessions: Sessions) -> Iterator[Node]:
    """Yield a note for each check: for its command where one is known, and otherwise for its kind of file."""
    groups: dict[tuple[str, str], list[Failure]] = defaultdict(list)
    for session, calls in sessions.calls.items():
        for each in (each for each in (*_refusals(calls), *_reports(graph, session, calls)) if each.files):
            command = each.command if each.command and sessions.offered(*each.command) else None
            check = _name_of(command[0]) if command else _commonest(map(kind_of_file, each.files))
            groups[each.stage, check].append(each._replace(command=command))
    with_a_command = {
        (key[0], kind) for key, failures in groups.items() if failures[0].command for kind in _globs(failures)
    }
    for key, failures in sorted(groups.items()):
        failures.sort(key=lambda each: (-(each.source.occurred_at or 0), each.source.id))
        if key not in with_a_command and _globs(failures) and not _is_by_chance(failures, sessions):
            yield _note(project, key, failures, sessions)


def _is_by_chance(failures: Sequence[Failure], sessions: Sessions) -> bool:
    """Return whether one session's failure says little.

    That is so of a red run of no known check, and of a hook's check that most sessions run by themselves.
    """
    if _sessions(failures) > 1:
        return False
    stage, command = failures[0].stage, failures[0].command
    if not command:
        return stage == CI
    if stage == CI:
        return False
    name, editing = _name_of(command[0]), list(filter(edited, sessions.calls.values()))
    running = sum(any(name in each.command for each in calls) for calls in editing)
    return shell.runs_tests(name) or (running > 1 and 2 * running > len(editing))


def _name_of(step: Step) -> str:
    return " ".join((step.head[0], *step.package, *step.head[1:]))


def _commonest(names: Iterable[str]) -> str:
    return Counter(names).most_common(1)[0][0]


def _refusals(calls: Sequence[Call]) -> Iterator[Failure]:
    """Yield the commits and pushes that failed for no reason of git's own, and that called for a repair."""
    for at, call in enumerate(calls):
        if call.status != "failed" or not _hands_in(call) or _GIT_SAYS.search(call.error):
            continue
        if any(working_steps([call])) or error_lines.is_no_mistake(call.error):
            continue
        repair = _until_handed_in(calls[at + 1 :])
        before = edited(takewhile(lambda each: each.status != "ok" or not _hands_in(each), reversed(calls[:at])))
        mended, names_a_hook = edited(repair), _NAMES_A_HOOK.search(call.error)
        changed = [*mended, *before] or edited(calls[:at])
        if not (mended or names_a_hook) or not (line := _telling_line(call.error, changed)):
            continue
        place, named = _PLACE.match(line), _named(call.error, changed)
        if not place and re.search(r"\w/\w+/\w", line) and not _named(line, changed):
            continue  # It is about files that were no part of the work.
        if not (place or named or names_a_hook):
            continue  # Nothing shows that a hook was what refused it.
        files = named or ([place[1]] if place else before or changed)
        command = _command(repair, call.error) or _only_command(repair)
        yield Failure(HOOK, call.nodes[-1], call.session, _PLACE.sub("", line), files, command, bool(place))


def _reports(graph: Graph, session: str, calls: Sequence[Call]) -> Iterator[Failure]:
    """Yield the failures that the person reported, or whose log the agent fetched, and that it then repaired."""
    turns = [each.node for each in threads.live_events(graph, session, [Kind.TURN], origin="human")]
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        start, end = turn.occurred_at or 0, following and following.occurred_at
        answer = [each for each in calls if start <= each.time and (not end or each.time < end)]
        red = next((at for at, each in enumerate(answer) if _SHOWS_A_RED_RUN.search(each.command)), None)
        if turn.inherited or turn.speaker or (red is None and not _stage_in(turn.text)):
            continue
        said = [each for each in typed_sentences(turn.text) if red is not None or _stage_in(each)]
        repair = _until_handed_in(answer[red or 0 :])
        # Where the words for trouble are not known, it is enough that the agent made a check fail too.
        line = next((each for each in said if tone.reports_trouble(each.lower())), "")
        if not line and (red is not None or _command(repair, "")):
            line = next(filter(_stage_in, said), "")
        if line:
            stage = _stage_in(line) if red is None else CI
            yield Failure(stage, turn, session, line, edited(repair), _command(repair, turn.text))
        elif red is not None and (command := _command(repair, "")):
            yield Failure(CI, answer[red].nodes[0], session, "", edited(repair), command)


def _stage_in(text: str) -> str:
    return CI if _NAMES_CI.search(text) else HOOK if _NAMES_A_HOOK.search(text) else ""


def _hands_in(call: Call) -> bool:
    return call.is_shell and shell.runs(call.command, "git", "commit", "push")


def _until_handed_in(calls: Sequence[Call]) -> list[Call]:
    return list(takewhile(lambda each: not _hands_in(each), calls[:_REPAIR_CALLS]))


def _named(text: str, paths: Sequence[str]) -> list[str]:
    return [each for each in paths if posixpath.basename(each) in text]


def _telling_line(error: str, changed: Sequence[str]) -> str:
    """Return the line that says how the check failed. A hook stops at the check that fails, so later lines win."""
    lines = (each.strip() for each in error.splitlines())
    telling = [each for each in lines if not (error_lines.is_bare(each) or _WAY_ROUND.search(each))]
    return max(
        (each for each in reversed(telling) if error_lines.worded_lines(each)),
        key=lambda each: (bool(_PLACE.match(each)), bool(_FAULT.search(each)), bool(_named(each, changed))),
        default="",
    )


def _command(repair: Sequence[Call], report: str) -> tuple[Step, Call] | None:
    """Return the step of a repair that runs the check: it failed alike, the report names it, or it failed at once."""
    words, reported = set(map(stem, plain_words(report))), error_lines.worded_lines(report).keys()
    unmended = {each.nodes[0].id for each in takewhile(lambda each: not each.edits, repair)}

    def evidence(step: Step, call: Call) -> tuple[bool, int, bool]:
        fails = call.status == "failed" and len(list(working_steps([call]))) == 1
        is_alike = fails and not reported.isdisjoint(error_lines.worded_lines(call.error))
        aim = plain_words(posixpath.basename(step.package[1])) if step.package else []
        names = set(map(stem, plain_words(" ".join(step.head[1:] or step.head)))) - {"run"}
        named = len(words & names) if is_local(step) and words.issuperset(map(stem, aim)) else 0
        return is_alike, named, fails and call.nodes[0].id in unmended

    # What follows `--` is the real command, and a step's name leaves that out.
    steps = (each for each in working_steps(repair) if "--" not in each[0].words or is_local(each[0]))
    best = max(steps, key=lambda each: evidence(*each), default=None)
    return best if best and any(evidence(*best)) else None


def _only_command(repair: Sequence[Call]) -> tuple[Step, Call] | None:
    """Return the one thing that a repair ran, unless it was aimed at particular files."""
    steps = {step.head: (step, call) for step, call in working_steps(repair)}
    only = next(iter(steps.values())) if len(steps) == 1 else None
    return only if only and only[1].status == "ok" and set(only[0].operands) <= set(only[0].package) else None


def _sessions(failures: Sequence[Failure]) -> int:
    return len({each.session for each in failures})


def _globs(failures: Sequence[Failure]) -> tuple[str, ...]:
    """Return globs for the files that a check failed on. A hook that names no line may guard one part of a project."""
    kinds = usual_kinds([[_commonest(map(kind_of_file, each.files))] for each in failures])
    folders = {
        _commonest("/".join(path.split("/")[:-1][:_FOLDER_DEPTH]) for path in each.files)
        if each.stage == HOOK and not each.is_at_a_line
        else ""
        for each in failures
    }
    shared = posixpath.commonpath(folders)
    return tuple(f"{shared}/**/{kind}" if shared else kind for kind in kinds)


def _note(project: str, key: Sequence[str], failures: Sequence[Failure], sessions: Sessions) -> Node:
    """Return a check's note. With no command to run, the agent needs to know as it writes, and needs more lines."""
    latest, kinds = failures[0], _globs(failures)
    text = f"A check in {latest.stage} has failed on changes to {' and '.join(kinds)}"
    text += f", in {counted(_sessions(failures), 'session')}."
    alike: dict[str, list[Failure]] = defaultdict(list)
    for each in (each for each in failures if each.line):
        alike[error_lines.wording(each.line)].append(each)
    quoted = [each[0] for each in sorted(alike.values(), key=lambda each: -_sessions(each))]
    is_printed = not latest.command and all(each.source.origin != "human" for each in quoted)
    quoted = quoted[: _MOST_LINES if is_printed else 1]
    cues = Cues(files=kinds if is_printed else (), commands=("git commit",))
    conditions, runs = Conditions(on_edit=True, changed=kinds), ""
    if latest.command:
        step, runs = latest.command[0], sessions.offered(*latest.command)
        text += f" To mend it, the agent ran `{runs}`{f' in {step.folder}' * (step.folder != '.')}."
        text += " That has not run since the last edit."
        conditions = Conditions(changed=kinds, unless_ran=(_name_of(step),))
    data = NoteData(
        cues=cues,
        conditions=conditions,
        made_by="check",
        quoted_from="user" if quoted and quoted[0].source.origin == "human" else "",
        sessions=_sessions(failures),
        runs=runs if latest.command and latest.command[0].folder == "." else "",
    )
    grounds = [each.source for each in (*quoted, *failures[:MOST_GROUNDS])]
    grounds += latest.command[1].nodes[:1] if latest.command else ()
    quote = " … ".join(one_line(each.line, _LINE_CHARS * (1 + (len(quoted) == 1))) for each in quoted)
    return counted_note(project, key, text, data, grounds, quote or None)
