"""Which lessons hold for this caller now: on this machine, in this checkout, and unless they were dismissed."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from lorepath.core.model.data import ThreadData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import ACTIVE, DISMISSED, LAPSED, TENTATIVE, LessonData
from lorepath.core.model.nodes import Stored
from lorepath.core.model.scopes import project_of
from lorepath.core.shell import GAP
from lorepath.memories.notes.triggers import steps_in
from lorepath.memories.staleness.missing_scripts import is_gone
from lorepath.memories.staleness.note_status import dismissed_marks
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

__all__ = ["dismissed_marks", "is_gone", "is_stated", "lessons_here", "likeliest", "machine_of"]

SCRIPT_GONE = "its repair names a script that is gone"
# A session in which a mistake was made counts half as much after this many more. On the six replayed histories any
# value from 20 up warns of the same repeats, since few projects have more lessons than the brief has room for.
_HALF_LIFE_SESSIONS = 40
# Below this a lesson is left out of the brief: two sessions long ago, or one that is not among the last three.
_LEAST_LIKELIHOOD, _FRESH_SESSIONS = 0.5, 3
# A lesson that cannot say what works counts by how often its form fails, and at least by this share.
_WITHOUT_A_REPAIR = 0.3
_WARNS = re.compile(r"\b(?:fail|not\b|no\b|never|avoid|instead|rather|without|first|before)|n't\b", re.IGNORECASE)


def machine_of(caller: Caller) -> str:
    """A laptop's name can change with its network, so a local store tells machines apart by their system alone."""
    name = caller.machine or os.environ.get("LOREPATH_MACHINE") or sys.platform
    return make_id(caller.owner, name)


def lessons_here(
    caller: Caller, graph: Graph, narrow: Callable[[list[Stored]], list[Stored]] = list, *, others: bool = False
) -> list[Stored]:
    """With the status that they have here, the costliest first. The user's gives way to the project's own.

    Judging one looks at the disk, so `narrow` is given them both before that and after. Those from other people's
    sessions are left out, unless `others` asks for them.
    """
    if not (found := graph.of_kind(Kind.LESSON)):
        return []
    machine, dismissed = machine_of(caller), dismissed_marks(graph)
    found = [each for each in found if LessonData.of(each).machine in ("", machine)]
    found = [each for each in found if others or not each.node.speaker]
    own = {LessonData.of(each).marks[:1] for each in found if project_of(each.scope) and not each.node.speaker}
    found = [each for each in found if project_of(each.scope) or LessonData.of(each).marks[:1] not in own]
    judged = (_judged(caller, each, dismissed) for each in narrow(found))
    return narrow(sorted(judged, key=lambda each: (bool(each.node.speaker), -LessonData.of(each).cost, each.recency)))


def _judged(caller: Caller, lesson: Stored, dismissed: set[str]) -> Stored:
    data, node = LessonData.of(lesson), lesson.node
    if not dismissed.isdisjoint(data.marks):
        return replace(lesson, node=replace(node, status=DISMISSED))
    root = caller.root_of(lesson.scope)
    steps = steps_in(data.working, data.worked_in) if data.remedy != "without" else []
    if root and node.status in (ACTIVE, TENTATIVE) and any(is_gone(each, root) for each in steps):
        return replace(lesson, node=replace(node, status=LAPSED, data=node.data | {"lapsed": SCRIPT_GONE}))
    return lesson


def likeliest(graph: Graph, lessons: Iterable[Stored]) -> list[Stored]:
    """The active ones that are likely to recur, the likeliest first: by their sessions, the recent counting more."""
    active = [each for each in lessons if each.node.status == ACTIVE]
    sessions = [each for each in graph.of_kind(Kind.THREAD) if not ThreadData.of(each).parent_thread] if active else []
    ends = threads.last_times(graph, (each.id for each in sessions))

    def likelihood(lesson: Stored) -> float:
        failed_at = LessonData.of(lesson).failed_at
        ages = [sum(end > time and key != own for key, (end, _) in ends.items()) for own, time in failed_at.items()]
        if len(ages) == 1 and ages[0] >= _FRESH_SESSIONS:
            return 0
        return sum(0.5 ** (age / _HALF_LIFE_SESSIONS) for age in ages) + (0 in ages)  # The last session counts twice.

    def worth(rating: float, data: LessonData) -> float:
        return rating * (1 if data.working else max(data.failure_rate, _WITHOUT_A_REPAIR))

    likely = [(rating, each) for each in active if (rating := likelihood(each)) >= _LEAST_LIKELIHOOD]
    likely.sort(key=lambda each: (-worth(each[0], LessonData.of(each[1])), each[1].recency))
    first: dict[
        object, Stored
    ] = {}  # A call that fails in two ways is told once, if it always fails or has one repair.
    for _, lesson in likely:
        data = LessonData.of(lesson)
        first.setdefault(data.trigger if data.certain else (data.failing, data.working), lesson)
    return list(first.values())


def is_stated(lesson: Stored, rules: Sequence[str]) -> bool:
    """Whether one rule names both the failing and the working form, and warns. A list of commands does not."""
    data = LessonData.of(lesson)
    trigger = data.trigger
    forms = [data.failing, *([data.working] if data.remedy in ("instead", "first") else [])]
    words = {word for form in forms for word in form.split() if GAP not in word}
    if trigger.words and data.remedy == "instead":  # It need not repeat what the example happened to run.
        novel = [each for each in data.working.split() if each not in data.failing.split() and each != GAP]
        words = {trigger.program, *trigger.words, *(each for each in novel if each[0] == "-")}
    if data.remedy == "folder":
        words = {"root" if data.worked_in == "." else data.worked_in, *([] if trigger.doubles_folder else words)}
        words |= {data.failed_in}
    patterns = [re.compile(rf"(?<![\w-]){re.escape(each)}(?![\w-]|:\w)") for each in words if each]
    parts = (part for rule in rules for part in (rule.splitlines() if "```" in rule else [rule]))
    return any(all(each.search(part) for each in patterns) and _WARNS.search(part) for part in parts)
