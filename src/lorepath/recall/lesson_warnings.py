"""The lessons that a running agent is told: in its brief, before a call and after a failure."""

from collections.abc import Collection, Sequence

from lorepath.core.model.kinds import Kind, kind_of
from lorepath.core.model.nodes import Stored
from lorepath.memories.items import to_items
from lorepath.memories.notes import lesson_lookup
from lorepath.memories.notes.active import is_stated, lessons_here, likeliest
from lorepath.memories.notes.calls import Call
from lorepath.recall.prompt_context import host_loads
from lorepath.recall.selection import Candidate, Selection
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

LESSONS = kind_of(Kind.LESSON).section
_IN_A_BRIEF = 6


def for_brief(caller: Caller, graph: Graph, host: str) -> list[Candidate]:
    """Return the few lessons most likely to recur, less those that a rule file which the host loads states already."""
    likely = likeliest(graph, lessons_here(caller, graph))
    rules = graph.of_kind(Kind.DIRECTIVE) if likely else []

    def is_known(lesson: Stored) -> bool:
        stating = to_items(graph, [each for each in rules if is_stated(lesson, [each.node.text])])
        return any(host_loads(each, host, caller.here.root) for each in stating)

    return _candidates(graph, [each for each in likely if not is_known(each)][:_IN_A_BRIEF], "is likely to recur")


def for_call(caller: Caller, graph: Graph, call: Call, warned: Collection[str]) -> Selection:
    """Select the lessons for a tool call, before it is made or once it has failed."""
    lessons = [each for each in lessons_here(caller, graph) if each.id not in warned]
    if call.status:
        found = _candidates(graph, lesson_lookup.after_failure(lessons, call), "has this error")
    else:
        found = _candidates(graph, lesson_lookup.before_call(lessons, call), "is about this call")
    return Selection({LESSONS: 1.0}, found)


def _candidates(graph: Graph, lessons: Sequence[Stored], reason: str) -> list[Candidate]:
    items = enumerate(to_items(graph, lessons))
    return [Candidate(item, LESSONS, reason, 0.98**place, order=place, size=2, unique=True) for place, item in items]
