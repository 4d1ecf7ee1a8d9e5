"""Notes of the files, and the generating commands, that nearly always go with a change to a file."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lorepath.core.model.clock import day_of
from lorepath.core.model.data import CommitData
from lorepath.core.model.nodes import Node
from lorepath.core.model.noise import noise_of_path
from lorepath.core.model.notes import Conditions, Cues, NoteData
from lorepath.core.model.provenance import artifact
from lorepath.memories.files.precedents import is_work
from lorepath.memories.files.relevant_files import usually_with
from lorepath.memories.files.roles import role_of
from lorepath.memories.notes.counted_notes import Sessions, counted_note, edited, working_steps
from lorepath.readers import checkout_files
from lorepath.search import tuning
from lorepath.store import file_history
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

_RECENT_COMMITS, _RECENT_CHANGES = 400, 12
# A companion is in this share of a file's recent changes, and in at least this many.
_SHARE, _TIMES = 0.75, 4
# With this share and this many, it is told at the edit.
_STRONG_SHARE, _STRONG_TIMES = 0.85, 5
# A file or a command that is in more than this share of all the other work goes with everything.
_WITH_EVERYTHING = 0.15
_DAYS, _NARROW = 3, 6
_MOST_NAMED, _MOST_NOTES = 3, 60


class Change(NamedTuple):
    """The files of one commit, or those that one session edited."""

    source: Node
    paths: Sequence[str]


class Companions(NamedTuple):
    """The files that were all in `together`, of a file's `total` latest commits or sessions."""

    paths: Sequence[str]
    together: Sequence[Change]
    total: int
    noun: str


def notes_of(caller: Caller, graph: Graph, project: str, sessions: Sessions) -> list[Node]:
    """Return a note for each file that has companions, the best confirmed first."""
    if (root := caller.root_of(project)) is None:
        return []
    edits = [
        Change(next(each for each in reversed(calls) if each.edits).nodes[0], paths)
        for calls in sessions.calls.values()
        if (paths := edited(calls))
    ]
    edits.sort(key=lambda each: (-(each.source.occurred_at or 0), each.source.id))
    commits = list(_commits(graph, project))
    present = {path for each in (*commits, *edits) for path in each.paths}
    present = {each for each in present if checkout_files.is_file(root, each)}
    # A file's commits know of more than its sessions do, so the sessions count only where the commits are few.
    often = Counter(path for each in commits for path in each.paths)
    found = {path: each for path, each in _companions(edits, present, "sessions") if often[path] < _TIMES}
    found |= _companions(commits, present, "commits")
    best = sorted(found, key=lambda path: (-(len(found[path].together) ** 2) / found[path].total, path))
    by_hand = {path for each in edits for path in each.paths}
    return [_note(project, path, found[path], sessions, by_hand) for path in best[:_MOST_NOTES]]


def _commits(graph: Graph, project: str) -> Iterator[Change]:
    commits = [each for each in file_history.latest_commits(graph, [project], _RECENT_COMMITS) if is_work(each)]
    narrow = [each.node for each in commits if CommitData.of(each).files <= tuning.COMPANION_WIDEST_COMMIT]
    ids = [[link.target for link in each.links if link.relation == "affects"] for each in narrow]
    files = graph.get(each for own in ids for each in own)
    for commit, own in zip(narrow, ids, strict=True):
        yield Change(commit, [files[each].node.text for each in own if each in files])


def _companions(changes: Sequence[Change], present: set[str], noun: str) -> Iterator[tuple[str, Companions]]:
    of_file: dict[str, list[Change]] = defaultdict(list)
    for change in (each for each in changes if len(each.paths) <= tuning.COMPANION_WIDEST_COMMIT):
        for path in present.intersection(change.paths):
            of_file[path].append(change)
    for path, own in of_file.items():
        if len(own) < _TIMES or role_of(path) in ("noise", "test"):
            continue
        recent = own[:_RECENT_CHANGES]
        usual = [
            other
            for other in usually_with(path, [each.paths for each in recent], _SHARE, _TIMES)
            if other in present and _is_worth_naming(other)
            if sum(path not in each.paths for each in of_file[other]) <= _WITH_EVERYTHING * (len(changes) - len(own))
        ]
        usual = [other for other in usual if _is_a_tie(other, recent, of_file[other])]
        if usual:
            together = [each for each in recent if usual[0] in each.paths]
            named = [other for other in usual if all(other in each.paths for each in together)]
            yield path, Companions(named[:_MOST_NAMED], together, len(recent), noun)


def _is_a_tie(other: str, changes: Sequence[Change], others_changes: Sequence[Change]) -> bool:
    """Return whether a file is tied to these changes, and was not just part of the same few pieces of work.

    Code is in many a wide change, so it must be in narrow ones too, and must not mostly change for other reasons.
    """
    together = [each for each in changes if other in each.paths]
    if len({day_of(each.source.occurred_at) for each in together}) < _DAYS:
        return False
    since = [each for each in others_changes if (each.source.occurred_at or 0) >= (changes[-1].source.occurred_at or 0)]
    narrow = sum(len(each.paths) <= _NARROW for each in together)
    return role_of(other) != "code" or (2 * narrow >= len(together) and 2 * len(together) >= len(since))


def _is_worth_naming(path: str) -> bool:
    """A tool keeps a lock file in step by itself, and any agent looks after the tests of what it changes."""
    return noise_of_path(path) not in ("lock file", "vendored") and role_of(path) != "test"


def _note(project: str, path: str, found: Companions, sessions: Sessions, by_hand: set[str]) -> Node:
    times, others = len(found.together), tuple(found.paths)
    among = f"commits to {path}, bulk ones aside" if found.noun == "commits" else f"sessions that edited {path}"
    text = f"Of the last {found.total} {among}, {times} also changed {', '.join(others)}."
    grounds = [found.together[0].source]
    grounds += [artifact(project, each) for each in (path, *others) if found.noun == "commits"]
    runs = ""
    if by_hand.isdisjoint(others) and (generator := _generator(path, sessions)):
        runs, source = generator
        text += f" After editing it, agents ran `{runs}`."
        grounds.append(source)
    is_strong = times >= max(_STRONG_TIMES, _STRONG_SHARE * found.total)
    data = NoteData(
        cues=Cues(files=(path,) * is_strong, commands=("git commit",)),
        conditions=Conditions(on_edit=True, changed=(path,), unless_changed=others),
        made_by="companion",
        sessions=times,
        names=(path, *others),
        runs=runs,
    )
    return counted_note(project, [path], text, data, grounds)


def _generator(path: str, sessions: Sessions) -> tuple[str, Node] | None:
    """Return the command that sessions ran after editing the file and seldom otherwise, with its latest call."""
    after, elsewhere = [], []
    for calls in sessions.calls.values():
        if (at := next((at for at, each in enumerate(calls) if each.edits and path in each.paths), None)) is None:
            elsewhere += [calls] if edited(calls) else []
        else:
            steps = working_steps(each for each in calls[at:] if each.surely_worked)
            after.append({step.head: (step, call) for step, call in steps if step.folder == "."})
    for head, count in Counter(head for each in after for head in each).most_common():
        named = (calls for calls in elsewhere if any(" ".join(head) in each.command for each in calls))
        if count >= max(2, _SHARE * len(after)) and sum(1 for _ in named) <= _WITH_EVERYTHING * len(elsewhere):
            step, call = max((each[head] for each in after if head in each), key=lambda pair: pair[1].time)
            if command := sessions.offered(step, call):
                return command, call.nodes[0]
    return None
