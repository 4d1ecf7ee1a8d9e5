"""This module finds the questions that agents keep asking, and to which the person gives the same answer each time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lorepath.core.model.nodes import Stored
from lorepath.core.text import prompts
from lorepath.core.text.analysis import plain_words
from lorepath.core.text.stop_words import language_of
from lorepath.memories.persona.recurrence import PLAIN_TERMS, Group, Saying, one_a_session
from lorepath.memories.persona.requests import QUOTE_CHARS, VERBS, Request, terms_of
from lorepath.memories.persona.turn_context import question_before
from lorepath.store.graph import Graph

_SESSIONS = 3
# Two questions that share this much of their terms are one.
_SAME_QUESTION = 0.6
_ANSWER_CHARS, _COMPARED = 80, 200


def repeated_answers(graph: Graph, turns: Iterable[Stored]) -> Iterator[Group]:
    """Yield a group for each answer that was given to one question in three sessions, and mostly given to it."""
    questions: list[tuple[frozenset[str], list[Saying]]] = []
    for place, turn in enumerate(each for each in turns if len(each.node.text) <= _ANSWER_CHARS):
        question = question_before(graph, turn)
        terms = frozenset(terms_of(question)) - VERBS
        if terms and len(question) <= QUOTE_CHARS and _has_a_subject(question, terms):
            latest = questions[-_COMPARED:]
            alike = (one for own, one in latest if len(own & terms) >= _SAME_QUESTION * len(own | terms))
            if (sayings := next(alike, None)) is None:
                questions.append((terms, sayings := []))
            answer = turn.node.text.strip()
            # With no list to tell "yes" from "no", every word of an answer counts.
            request = Request(question, answer, tuple(sorted(set(plain_words(answer)))), forbids=False)
            sayings.append(Saying(request, turn, place, 1))
    for terms, sayings in questions:
        by_answer = defaultdict(list)
        for each in sayings:
            by_answer[each.request.terms].append(each)
        answer_terms, same = max(by_answer.items(), key=lambda each: len(each[1]))
        if len(kept := one_a_session(same)) >= _SESSIONS and 3 * len(same) >= 2 * len(sayings):
            yield Group((*sorted(terms), "?", *answer_terms), terms, kept, len(kept), question=kept[0].request.clause)


def _has_a_subject(question: str, terms: frozenset[str]) -> bool:
    """Return whether a question is more than "Shall I go on?". Outside English, only its length shows that."""
    is_long = sum(len(each.encode()) > 2 for each in terms) >= PLAIN_TERMS
    return (is_long or language_of(question) == "en") and not prompts.is_vague(question)
