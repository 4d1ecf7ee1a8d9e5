"""The two derivers: a project's lessons from its calls, and the user's from those that several projects share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import ACTIVE, DISMISSED, LAPSED, LessonData
from lorepath.core.model.nodes import Link, Node, Stored
from lorepath.core.model.scopes import project_of
from lorepath.memories.notes import call_counts, lesson_text
from lorepath.memories.notes.active import dismissed_marks, machine_of
from lorepath.memories.notes.call_counts import Counts
from lorepath.memories.notes.call_history import History
from lorepath.memories.notes.calls import calls_since
from lorepath.memories.notes.general_forms import general_form
from lorepath.memories.notes.lesson_nodes import WORKS_NOW, lessons_from, stored
from lorepath.memories.notes.printed_lines import outputs_of
from lorepath.memories.notes.repairs import FAR_CALLS
from lorepath.memories.notes.triggers import asked_by, fitting
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace


def of_project(workspace: Workspace, graph: Graph, project: str) -> Iterator[Node]:
    """On a shared store everyone's calls count, but only one's own say anything about one's machine."""
    known = {each.id: each for page in graph.pages_of_kind(Kind.LESSON, scope=project) for each in page}
    threads: dict[str, list[Counts]] = defaultdict(list)
    for counts in call_counts.of_project(workspace, graph, project):
        threads[counts.speaker].append(counts)
    users = threads.pop("", [])
    own = [each for each in users if each.owner == workspace.owner]
    common = _lessons(graph, project, users)
    personal = common if len(own) == len(users) else _lessons(graph, project, own)
    nodes = [each for each in common if not _is_of_a_machine(each)]
    nodes += [_on_its_machine(workspace, each, known) for each in personal if _is_of_a_machine(each)]
    met = {LessonData.of(each).marks[0] for each in nodes}
    for speaker, theirs in sorted(threads.items()):
        lessons = (each for each in _lessons(graph, project, theirs) if not _is_of_a_machine(each))
        nodes += [_attributed(each, speaker) for each in lessons if LessonData.of(each).marks[0] not in met]
    dismissed = dismissed_marks(graph)
    ended = [each.node for each in known.values() if not dismissed.isdisjoint(LessonData.of(each).marks)]
    yield from (_with_dismissal(each, ended, dismissed) for each in nodes)
    yield from (each.node for each in known.values() if each.owner != workspace.owner and _is_of_a_machine(each.node))


def of_user(workspace: Workspace, graph: Graph, project: str) -> Iterator[Node]:
    """Yield the lessons about a tool that the owner's own sessions taught in two projects, reduced to names."""
    with workspace.read(all_projects=True) as everywhere:
        lessons, dismissed = everywhere.of_kind(Kind.LESSON), dismissed_marks(everywhere)
        sessions = {each.id for each in everywhere.of_kind(Kind.THREAD) if each.owner == workspace.owner}
    known = {each.id: each.node for each in lessons if project_of(each.scope) is None}
    shared: dict[tuple[str, str], list[Stored]] = defaultdict(list)
    for each in lessons:
        data = LessonData.of(each)
        is_own = not each.node.speaker and sessions.issuperset(data.failed_at)
        if each.id not in known and is_own and each.node.status == ACTIVE and general_form(data):
            shared[data.marks[0], data.machine].append(each)
    nodes = [_gathered(workspace, group) for group in shared.values() if len(group) > 1]
    counts = call_counts.of_project(workspace, graph, project) if nodes else []
    here = History([each for each in counts if not each.speaker])
    for node in nodes:
        data, was = LessonData.of(node), known.get(node.id)
        had_lapsed = was and was.status == LAPSED and was.occurred_at == node.occurred_at
        worked = here.successes(data.trigger.program, asked_by(data.trigger)) if data.certain else []
        if not dismissed.isdisjoint(data.marks):
            yield replace(node, status=DISMISSED)
        elif had_lapsed or any(each.surely > (node.occurred_at or 0) for each in worked):
            yield replace(node, status=LAPSED, data=stored(replace(data, lapsed=WORKS_NOW)))
        else:
            yield node


def is_moved(graph: Graph, project: str, seq: int) -> bool:
    """Whether what was stored since this event holds a mistake, what may mend one, or the end of a lesson."""
    calls = calls_since(graph, project, seq, FAR_CALLS)
    if any(each.objection is not None or each.error for each in calls):
        return True
    if any(each.answers for _, each in outputs_of(calls)):
        return True
    lessons = (LessonData.of(each) for each in graph.of_kind(Kind.LESSON) if each.node.status == ACTIVE)
    return any(fitting(each.trigger, call) for each in lessons if each.certain for call in calls if call.surely_worked)


def _lessons(graph: Graph, project: str, threads: Sequence[Counts]) -> list[Node]:
    """Return the lessons of these threads, each at its latest failure. What this reader may not see does not count."""
    failures = [each for counts in threads for each in counts.failures]
    repairs = (repair.call for each in failures for attempt in each.attempts for repair in attempt.repairs)
    seen = graph.get([*(node for each in failures for node in each.nodes), *repairs])
    for attempt in (attempt for each in failures for attempt in each.attempts):
        attempt.repairs = [each for each in attempt.repairs if each.call in seen]
    for counts in threads:
        counts.failures = [each for each in counts.failures if seen.keys() >= set(each.nodes)]
    found = []
    for lesson in lessons_from(project, threads):
        grounds = [seen[each.target].node for each in lesson.links if each.target in seen]
        labels = tuple(sorted({label for each in grounds for label in each.labels}))
        # The error of a call behind a pipe is cited where it was stored, which may be an earlier session.
        latest = max(reversed(grounds[-2:]), key=lambda each: each.occurred_at or 0)
        source = {name: getattr(latest, name) for name in ("occurred_at", "path", "start_line", "end_line", "ref")}
        found.append(replace(lesson, labels=labels, **source))
    return found


def _with_dismissal(lesson: Node, ended: Sequence[Node], dismissed: set[str]) -> Node:
    """Return the lesson as dismissed if it was, or if it takes the place of one that was, with mostly its grounds."""
    marks, own = list(LessonData.of(lesson).marks), set(lesson.links)
    for other in (each for each in ended if 2 * len(own.intersection(each.links)) > min(len(own), len(each.links))):
        marks += (each for each in LessonData.of(other).marks if each in dismissed and each not in marks)
    return (
        lesson
        if dismissed.isdisjoint(marks)
        else replace(lesson, status=DISMISSED, data=lesson.data | {"marks": marks})
    )


def _is_of_a_machine(lesson: Node) -> bool:
    return LessonData.of(lesson).about == "machine"


def _attributed(lesson: Node, speaker: str) -> Node:
    return replace(
        lesson, id=make_id(lesson.id, "of", speaker), speaker=speaker, text=lesson_text.attributed(lesson.text, speaker)
    )


def _on_its_machine(workspace: Workspace, lesson: Node, known: dict[str, Stored]) -> Node:
    """Return the lesson as one about the machine that read its latest failure."""
    own_id = make_id(lesson.id, workspace.owner)
    was = known.get(own_id)
    unchanged = was and was.node.occurred_at == lesson.occurred_at
    machine = LessonData.of(was).machine if was and unchanged else machine_of(workspace)
    return replace(lesson, id=own_id, data=lesson.data | {"machine": machine})


def _gathered(workspace: Workspace, lessons: list[Stored]) -> Node:
    latest, parts = min(lessons, key=lambda each: each.recency), [LessonData.of(each) for each in lessons]
    general = general_form(LessonData.of(latest))
    assert general
    data = replace(
        general,
        sessions=sum(each.sessions for each in parts),
        failures=sum(each.failures for each in parts),
        cost=sum(each.cost for each in parts),
        projects=len(parts),
        failed_at={session: time for each in parts for session, time in each.failed_at.items()},
    )
    return Node(
        id=make_id(workspace.user, "lesson", data.marks[0], data.machine),
        kind=Kind.LESSON,
        origin="tool",
        text=lesson_text.told(data),
        confidence=round(1 - 0.5**data.sessions, 2),
        labels=tuple(sorted({label for each in lessons for label in each.node.labels})),
        links=tuple(Link("derived_from", each) for each in sorted(each.id for each in lessons)),
        data=stored(data),
        occurred_at=latest.node.occurred_at,
    )
