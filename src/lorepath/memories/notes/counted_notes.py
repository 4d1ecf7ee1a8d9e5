"""What the notes that come of counting share: the sessions' calls and edits, kinds of file, and the node itself."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node, drawn_from
from lorepath.core.model.notes import NoteData
from lorepath.core.model.scopes import project_of
from lorepath.core.shell import GAP, Step, is_inside
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.project_calls import judge_of, own_calls
from lorepath.memories.notes.written_notes import stored_form
from lorepath.store import threads
from lorepath.store.graph import Graph

MOST_GROUNDS = 8
# A note that one session bears out has a confidence of 0.85, and one that five do has 0.95.
_DOUBT = 0.3
# A kind of file that is in no more of the occasions than this was there by chance.
_USUAL_KIND = 1 / 3
_EXTENSION = re.compile(r"(?<=[^/])\.[A-Za-z]\w*$")
# Such operands are the files, numbers and texts of one occasion, and the options that come with them are too.
_OF_THE_MOMENT = re.compile(r"\w\.\w|[\d\s$]|^[/~]")


class Sessions:
    """The calls of a project's recent sessions, without other people's and without abandoned branches."""

    def __init__(self, graph: Graph, project: str) -> None:
        self._judge = partial(judge_of, graph, project)
        self.calls: dict[str, list[Call]] = defaultdict(list)
        """This holds each session's calls with its subagents', in the order of time."""
        for calls in own_calls(graph, project):
            abandoned = {each.id for each in threads.abandoned_events(graph, calls[0].nodes[0].thread or "")}
            self.calls[calls[0].session] += (each for each in calls if each.nodes[0].id not in abandoned)
        for calls in self.calls.values():
            calls.sort(key=lambda each: each.time)

    def offered(self, step: Step, call: Call) -> str:
        """Return the step as a note may offer it, or nothing if it may be a way round a check."""
        if self._judge().is_bypass(step, call) or not is_inside(step.folder):
            return ""
        if any(_OF_THE_MOMENT.search(each) for each in step.operands if each not in step.package):
            return " ".join(each for each in step.form(keep=step.package, options=()).split() if each != GAP)
        proven = step.options - self._judge().unproven(step, call)
        return step.form(keep=(*step.package, *step.operands), options=proven)


def edited(calls: Iterable[Call]) -> list[str]:
    """Return the project's files that the calls changed, in the order of their first edits."""
    paths = (path for each in calls if each.edits and each.status != "failed" for path in each.paths)
    return list(filter(is_inside, dict.fromkeys(paths)))


def working_steps(calls: Iterable[Call]) -> Iterator[tuple[Step, Call]]:
    """Yield the steps that run something, as opposed to looking, editing, moving about or using git."""
    for call in (each for each in calls if each.is_shell and not each.edits and each.objection is None):
        for step in call.steps:
            is_plumbing = step.program in ("cd", "export") or not {"git", "gh"}.isdisjoint(step.head)
            if not (step.only_looks or step.piped or is_plumbing or "=" in step.program):
                yield step, call


def kind_of_file(path: str) -> str:
    """Return a glob for the files with this one's extension, or with its name if it has none."""
    return f"*{found[0]}" if (found := _EXTENSION.search(path)) else posixpath.basename(path)


def usual_kinds(occasions: Sequence[Collection[str]]) -> tuple[str, ...]:
    """Return globs for the kinds of file that these occasions usually had, the commonest first."""
    counts = Counter(kind for paths in occasions for kind in sorted(set(map(kind_of_file, paths))))
    least = _USUAL_KIND * sum(map(bool, occasions))
    return tuple(kind for kind, count in counts.most_common() if count > least)


def counted_note(
    scope: str, key: Sequence[str], text: str, data: NoteData, grounds: Sequence[Node], quote: str | None = None
) -> Node:
    """Return a note that `key` identifies whatever its count. It is dated and cited by the first of its grounds."""
    # A dismissal travels by this mark, which leaves the owner out, since a person's login differs between machines.
    mark = make_id(project_of(scope), data.made_by, *key)
    note = Node(
        id=make_id(scope, data.made_by, *key),
        kind=Kind.NOTE,
        origin="tool",
        text=text,
        quote=quote,
        confidence=round(1 - _DOUBT / (1 + data.sessions), 2),
        labels=tuple(sorted({label for each in grounds for label in each.labels})),
        links=tuple(Link("derived_from", each) for each in sorted({each.id for each in grounds} - {grounds[0].id})),
        data=stored_form(replace(data, marks=(mark,))),
    )
    return drawn_from(grounds[0], note)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
