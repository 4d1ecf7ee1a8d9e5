"""This module finds the turns that made an agent drop one program for another. Once is enough for a proposal.

Programs keep their names in every language, so what the agent then did shows what was meant, and no word has to.
"""

import re
from collections.abc import Iterable, Iterator

from lorepath.core.model.nodes import Stored
from lorepath.core.shell import Step
from lorepath.memories.persona.preference_conflicts import sounds_lasting
from lorepath.memories.persona.recurrence import Group, Saying
from lorepath.memories.persona.requests import Request, terms_of
from lorepath.memories.persona.turn_context import steps_after, steps_before
from lorepath.store.graph import Graph

# A longer turn is a task, in which programs are named for many reasons.
_BRIEF_CHARS = 120
_STRENGTH = 1.8
_NAME = re.compile(r"[a-z][\w-]*", re.ASCII)


def replaced_programs(graph: Graph, turns: Iterable[Stored]) -> Iterator[Group]:
    """Yield a group for each turn that names the program just run, and the one that then did its job instead."""
    for place, turn in enumerate(each for each in turns if len(each.node.text) <= _BRIEF_CHARS):
        text = turn.node.text.strip()
        names = set(_NAME.findall(text.lower()))
        dropped = [each for each in steps_before(graph, turn) if each.program in names] if len(names) > 1 else []
        later = steps_after(graph, turn) if dropped else []
        dropped = [old for old in dropped if all(each.program != old.program for each in later)]
        pairs = ((old, new) for old in dropped for new in later if new.program in names and _is_one_job(old, new))
        # What is worded as a choice is offered as a correction already.
        if (pair := next(pairs, None)) and not sounds_lasting(text):
            saying = Saying(Request(text, text, terms_of(text), forbids=False), turn, place, 1)
            core = (pair[0].program, ">", pair[1].program)
            yield Group(core, frozenset(saying.request.terms), [saying], _STRENGTH)


def _is_one_job(old: Step, new: Step) -> bool:
    """Return whether the new step runs the old program, or has one of its subcommands or plain operands."""
    own, other = ({word for word in each.words[each.start + 1 :] if _NAME.fullmatch(word)} for each in (old, new))
    return old.program in other or bool(own & other)
