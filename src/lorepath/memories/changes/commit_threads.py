"""Which threads made a commit. It is worked out when asked, from calls and edits, and never from trailers.

The bases of a link, from the surest down, are that the thread:

- `hash`: ran a command that printed the hash;
- `subject`: committed with this subject near the author's date;
- `time`: ran `git commit` or `git merge` just before, with a message that cannot be compared;
- `squash`: made one of the commits that the message lists, or opened its pull request;
- `edits`: edited enough of the files since each was last committed;
- `delegation`: was waiting for a subagent, or reported the hash after starting one;
- `shell`: changed one of the files from the shell just before;
- `earlier edits`: was the last to edit anything, and edited half of the files.

The last three are guesses. They are tried only when nothing else links, and not for another person's commit.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from lorepath.core import shell
from lorepath.core.model.clock import DAY
from lorepath.core.model.data import CallData, CommitData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.noise import noise_of_path
from lorepath.store import file_history, threads
from lorepath.store.graph import Graph

Basis = Literal["hash", "subject", "time", "squash", "edits", "delegation", "shell", "earlier edits"]

_MINUTE = 60_000
# A rebase or an amendment keeps the author's date, so a call is looked for near it. A squash is dated when it lands.
_CALL_BEFORE, _CALL_AFTER, _SQUASHED_WITHIN = DAY, DAY, 14 * DAY
_EDITED_WITHIN = 3 * DAY
# A call is dated when it is asked for, and may then wait for the person's leave and for the repository's hooks.
_RUNNING, _CLOCK_SKEW = 2 * _MINUTE, 5000
# A shorter subject, such as "fix tests", is believed only of a call made at about the commit's time.
_TELLING_SUBJECT, _ABOUT_THEN = 20, 30 * _MINUTE
# Of a commit's files, the share that a thread must have edited. Set on the replay's links.
_ENOUGH_EDITED = 0.25
_EARLIER_COMMITS = 200
# How long a subagent works, how soon a commit follows a command or is told of, and how long work on it may go on.
_DELEGATED_FOR, _SOON, _WENT_ON_FOR = 90 * _MINUTE, 5 * _MINUTE, DAY // 2
_DELEGATING_TOOLS = ("agent", "task", "spawn_agent", "wait_agent")
_CONFIDENCE: dict[Basis, float] = {
    "hash": 1.0,
    "subject": 0.95,
    "time": 0.85,
    "squash": 0.85,
    "edits": 0.8,
    "delegation": 0.6,
    "shell": 0.5,
    "earlier edits": 0.3,
}

_PROPOSING = {"gh": ("pr create", "pr edit"), "glab": ("mr create", "mr edit")}
_PULL_NUMBER = re.compile(r"\s*\([#!]\d+\)$")
_SQUASHED_SUBJECT = re.compile(r"^(?:\* | {4})(\S.*)$", re.MULTILINE)


class Maker(NamedTuple):
    """A thread that made a commit, or wrote what is in it."""

    thread: str
    basis: Basis
    confidence: float
    event: Stored
    """The call that committed, or else the last edit."""
    edits: tuple[Stored, ...] = ()
    """Its edits of the commit's files, since each was last committed."""


class Linker:
    """Links commits to threads within one read."""

    def __init__(self, graph: Graph, own_email: str | None = None) -> None:
        self._graph, self._own_email = graph, own_email
        self._days: dict[tuple[str, int], list[Stored]] = {}

    def makers(self, commit: Stored, files: Sequence[Stored]) -> list[Maker]:
        """The surest first. `files` are the artifacts that the commit changed."""
        at = commit.node.occurred_at or 0
        callers = self._callers(commit, at)
        since = at - _SQUASHED_WITHIN if any(each.basis == "squash" for each in callers) else at - _EDITED_WITHIN
        editors = {each.thread: each for each in self._editors(commit, files, since, at)}
        found: dict[str, Maker] = {}
        for caller in callers:
            edits = editors[caller.thread].edits if caller.thread in editors else ()
            found.setdefault(caller.thread, caller._replace(edits=edits))
        enough = _CONFIDENCE["edits"] * _ENOUGH_EDITED
        found |= {key: each for key, each in editors.items() if key not in found and each.confidence >= enough}
        return list(found.values()) or list(islice(self._bystanders(commit, files, at), 1))

    def _bystanders(self, commit: Stored, files: Sequence[Stored], at: int) -> Iterator[Maker]:
        """Threads whose work on the commit is not on record, the likeliest first. A colleague's commit has none."""
        data, short = CommitData.of(commit), (commit.node.ref or "")[:7]
        if data.merge or "[bot]" in data.email or (self._own_email or data.email).lower() != data.email.lower():
            return
        paths = [each.node.text for each in files]
        calls = self._during(Kind.TOOL_CALL, commit, at - _DELEGATED_FOR, at)
        turns = self._during(Kind.TURN, commit, at - _DELEGATED_FOR, at + _SOON)
        delegating = [each for each in reversed(calls) if CallData.of(each).tool.lower() in _DELEGATING_TOOLS]
        for call in delegating:
            said = [each for each in turns if each.node.thread == call.node.thread and _time(each) > _time(call)]
            # A subagent in the background lets its parent talk on, and is known by the parent's report.
            if all(_time(each) > at for each in said) or any(short in each.node.text for each in said):
                yield _maker(call, "delegation")
        for call in reversed(calls):
            if at - _time(call) <= _SOON and _writes(call, paths):
                yield _maker(call, "shell")
        by_path = dict(zip(paths, files, strict=True))
        edits = self._during(Kind.EDIT, commit, at - _WENT_ON_FOR, at)
        # One piece of work can be committed in parts, or finished by hand.
        own = [each for each in edits if each.node.thread == edits[-1].node.thread and any(_among(each, by_path))]
        if 2 * len({path for each in own for path in _among(each, by_path)}) >= len(paths) > 0:
            yield _maker(own[-1], "earlier edits")

    def _during(self, kind: str, commit: Stored, start: int, end: int) -> list[Stored]:
        found = threads.events_between(self._graph, kind, start, end)
        return sorted((each for each in found if self._is_beside(each, commit)), key=_time)

    def _callers(self, commit: Stored, at: int) -> list[Maker]:
        subject, _, body = commit.node.text.partition("\n")
        calls = self._calls(commit, at - _CALL_BEFORE, at + _CALL_AFTER)
        calls.sort(key=lambda each: abs((each.node.occurred_at or 0) - at))
        found = [_maker(call, basis) for call in calls if (basis := _basis(call, commit, at))]
        found.sort(key=lambda each: -each.confidence)
        if found and found[0].basis != "time":
            return found[:1]
        if not (_PULL_NUMBER.search(subject) or _SQUASHED_SUBJECT.search(body)):
            return found[:1]
        subjects = {_plain(each) for each in (_PULL_NUMBER.sub("", subject), *_SQUASHED_SUBJECT.findall(body))}
        subjects = {each for each in subjects if len(each) >= _TELLING_SUBJECT}
        by_thread = defaultdict(list)
        for call in self._calls(commit, at - _SQUASHED_WITHIN, at + _CLOCK_SKEW):
            if any(_states(call, each) for each in subjects):
                by_thread[call.node.thread].append(call)
        squashed = [_maker(each[-1], "squash") for each in sorted(by_thread.values(), key=len, reverse=True)]
        return squashed or found[:1]

    def _calls(self, commit: Stored, start: int, end: int) -> list[Stored]:
        return [each for each in self._events(Kind.TOOL_CALL, start, end) if self._is_beside(each, commit)]

    def _editors(self, commit: Stored, files: Sequence[Stored], start: int, at: int) -> list[Maker]:
        """By the share of the commit's files that each thread edited since they were last committed."""
        telling = [each for each in files if noise_of_path(each.node.text) not in ("lock file", "generated")] or files
        by_path = {each.node.text: each for each in telling}
        edited: dict[str, dict[str, list[Stored]]] = defaultdict(lambda: defaultdict(list))
        since: dict[str, int] = {}
        for edit in self._events(Kind.EDIT, start, at + _CLOCK_SKEW):
            if edit.node.occurred_at is None or not self._is_beside(edit, commit):
                continue
            for path in _among(edit, by_path):
                if path not in since:
                    since[path] = self._last_committed(by_path[path], at)
                if edit.node.occurred_at > since[path]:
                    edited[edit.node.thread or ""][path].append(edit)
        found = []
        for thread, paths in edited.items():
            edits = sorted({each.id: each for own in paths.values() for each in own}.values(), key=_time)
            confidence = round(_CONFIDENCE["edits"] * len(paths) / len(by_path), 2)
            found.append(Maker(thread, "edits", confidence, edits[-1], tuple(edits)))
        return sorted(found, key=lambda each: (-each.confidence, -_time(each.event), each.thread))

    def _last_committed(self, file: Stored, before: int) -> int:
        times = map(_time, file_history.commits_changing(self._graph, [file.id], _EARLIER_COMMITS))
        # Commits made in one go share out the same edits.
        return max((each for each in times if each < before - _RUNNING), default=0)

    def _events(self, kind: str, start: int, end: int) -> Iterator[Stored]:
        """Edits, or the calls that commit. Those without a time are always among them."""
        for day in (-1, *range(max(start, 0) // DAY, end // DAY + 1)):
            if (kind, day) not in self._days:
                found = threads.events_between(self._graph, kind, day * DAY, (day + 1) * DAY, or_undated=day < 0)
                self._days[kind, day] = [each for each in found if kind == Kind.EDIT or _records_work(each)]
            yield from (each for each in self._days[kind, day] if day < 0 or start <= _time(each) <= end)

    def _is_beside(self, event: Stored, commit: Stored) -> bool:
        """Merged projects share a name, and any two others may well share a path or a subject."""
        names = self._graph.view.project_names
        return names.get(event.scope, event.scope) == names.get(commit.scope, commit.scope)


def _records_work(call: Stored) -> bool:
    data = CallData.of(call)
    ran = data.status not in ("refused", "cancelled")
    return bool(data.commits or (ran and _runs(data.command, shell.COMMITTING | _PROPOSING)))


def _runs(command: str, programs: dict[str, tuple[str, ...]]) -> bool:
    return any(shell.runs(command, program, *subcommands) for program, subcommands in programs.items())


def _basis(call: Stored, commit: Stored, at: int) -> Basis | None:
    data, subject = CallData.of(call), _plain(commit.node.text.partition("\n")[0])
    if any((commit.node.ref or "").startswith(each) for each in data.commits):
        return "hash"
    if not _runs(data.command, shell.COMMITTING):
        return None
    waited = at - _time(call)
    if _states(call, subject) and (len(subject) >= _TELLING_SUBJECT or abs(waited) <= _ABOUT_THEN):
        return "subject"
    # With its message in a file or left to git, only the clock tells.
    unstated = data.commits or not shell.commit_subject(data.command)
    is_merge = CommitData.of(commit).merge == shell.runs(data.command, "git", "merge")
    return "time" if unstated and is_merge and data.status != "failed" and -_CLOCK_SKEW <= waited <= _RUNNING else None


def _states(call: Stored, subject: str) -> bool:
    """Whether a command has the whole subject as a line or an argument, and not as a part of a longer one."""
    command = CallData.of(call).command.replace("\\n", "\n")
    if not subject or subject not in _plain(command):
        return False
    quoted = r"[\\\s\"'`]*".join(map(re.escape, subject.replace(" ", "")))
    return re.search(rf"(?:^|[\"'`]|-[a-z]*m )\s*{quoted}[\\`]*\s*(?:$|[\"'&;])", command, re.MULTILINE) is not None


def _writes(call: Stored, paths: Sequence[str]) -> bool:
    """Whether a command looks like a change to one of the files, which leaves no edit behind."""
    command = CallData.of(call).command
    return any(each in command for each in paths) and (
        shell.edits_files(command)
        or shell.runs(command, "git", "add", "mv", "rm", "apply")
        or not shell.parse(command).programs.isdisjoint({"mv", "rm", "cp", "tee"})
    )


def _plain(text: str) -> str:
    """Without the marks that a shell's quoting adds or takes away."""
    return " ".join(re.sub(r"[\\\"'`]", "", text).split())


def _among(edit: Stored, paths: dict[str, Stored]) -> Iterator[str]:
    """A thread that began in a subfolder, or edited in another worktree, has other starts to the same paths."""
    for written in CallData.of(edit).paths:
        if written in paths:
            yield written
        elif len(alike := [each for each in paths if each.endswith(f"/{written}")]) == 1:
            yield alike[0]
        elif written.startswith(("/", "../")) or written[1:2] == ":" or "worktrees/" in written:
            yield from sorted((each for each in paths if written.endswith(f"/{each}")), key=len)[-1:]


def _maker(call: Stored, basis: Basis) -> Maker:
    return Maker(call.node.thread or "", basis, _CONFIDENCE[basis], call)


def _time(stored: Stored) -> int:
    return stored.node.occurred_at or 0
