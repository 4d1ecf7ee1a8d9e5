"""This module finds the requests that are worth proposing though they were made only once.

What the agent then did shows what was meant, so no word has to: it dropped one program for another, or it wrote the
request into a rule file.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from lorepath.core.model.data import CallData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.shell import Step
from lorepath.core.text.typed_text import typed_text
from lorepath.memories.persona.preference_conflicts import sounds_lasting
from lorepath.memories.persona.recurrence import Group, Saying
from lorepath.memories.persona.requests import QUOTE_CHARS, VERBS, Core, Request, terms_of, verbatim
from lorepath.memories.persona.turn_context import edited_after, steps_after, steps_before
from lorepath.readers.documents.rules import is_rule_file
from lorepath.store.graph import Graph

# A longer turn is a task, in which programs are named for many reasons.
_BRIEF_CHARS = 120
_STRENGTH = 1.8
_NAME = re.compile(r"[a-z][\w-]*", re.ASCII)
# With fewer terms than this, a turn names the rule file and not the rule.
_RULE_TERMS = 3
_RECENT_EDITS = 5000


def written_as_rules(graph: Graph, project: str, turns: Sequence[Stored]) -> Iterator[Group]:
    """Yield a group for each turn that the agent answered by editing rule files, and no other file."""
    edits = islice(chain.from_iterable(graph.pages_of_kind(Kind.EDIT, scope=project)), _RECENT_EDITS)
    threads = {each.node.thread for each in edits if any(map(is_rule_file, CallData.of(each).paths))}
    for place, turn in enumerate(each for each in turns if each.node.thread in threads):
        text = turn.node.text.strip()
        # A longer turn, or one with a paste, is a task.
        is_whole = len(text) <= QUOTE_CHARS and typed_text(text).split() == text.split()
        if is_whole and len(set(terms_of(text)) - VERBS) >= _RULE_TERMS:
            paths = edited_after(graph, turn)
            if paths and all(map(is_rule_file, paths)):
                yield _once(verbatim(text), text, turn, place)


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
            yield _once((pair[0].program, ">", pair[1].program), text, turn, place)


def _once(core: Core, text: str, turn: Stored, place: int) -> Group:
    saying = Saying(Request(text, text, terms_of(text), forbids=False), turn, place, 1)
    return Group(core, frozenset(saying.request.terms), [saying], _STRENGTH)


def _is_one_job(old: Step, new: Step) -> bool:
    """Return whether the new step runs the old program, or has one of its subcommands or plain operands."""
    own, other = ({word for word in each.words[each.start + 1 :] if _NAME.fullmatch(word)} for each in (old, new))
    return old.program in other or bool(own & other)
