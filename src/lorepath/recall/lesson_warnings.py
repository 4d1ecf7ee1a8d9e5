"""The lessons that a running agent is told: in its brief, before a call and after a failure."""

from collections.abc import Sequence
from functools import partial

from lorepath.core.model.kinds import Kind, kind_of
from lorepath.core.model.nodes import Stored
from lorepath.memories.items import to_items
from lorepath.memories.notes import lesson_lookup
from lorepath.memories.notes.active import is_stated, lessons_here, likeliest
from lorepath.memories.notes.calls import Call
from lorepath.recall.loaded_rules import host_loads
from lorepath.recall.selection import Candidate
from lorepath.search import tuning
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

LESSONS = kind_of(Kind.LESSON).section


def for_brief(caller: Caller, graph: Graph, host: str) -> list[Candidate]:
    """Return the few lessons most likely to recur, less those that a rule file which the host loads states already."""
    likely = likeliest(graph, lessons_here(caller, graph))
    rules = graph.of_kind(Kind.DIRECTIVE) if likely else []

    def is_known(lesson: Stored) -> bool:
        stating = to_items(graph, [each for each in rules if is_stated(lesson, [each.node.text])])
        return any(host_loads(each, host, caller.here.root) for each in stating)

    return _candidates(
        graph,
        [each for each in likely if not is_known(each)][: tuning.MOST_NOTES_AT_THE_START],
        "is likely to recur",
        tuning.LESSON_IN_A_BRIEF,
    )


def for_call(caller: Caller, graph: Graph, call: Call) -> list[Candidate]:
    """Return the lessons for a tool call, before it is made or once it has failed."""
    matching = partial(lesson_lookup.after_failure if call.status else lesson_lookup.before_call, call=call)
    reason = "has this error" if call.status else "is about this call"
    return _candidates(graph, lessons_here(caller, graph, matching), reason, tuning.LESSON_AT_A_CALL)


def _candidates(graph: Graph, lessons: Sequence[Stored], reason: str, rank: float) -> list[Candidate]:
    return [Candidate(item, LESSONS, reason, rank * 0.98**place) for place, item in enumerate(to_items(graph, lessons))]
