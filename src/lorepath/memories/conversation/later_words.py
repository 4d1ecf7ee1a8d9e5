"""This module finds what the person said after a statement, and which may have reversed it.

A turn is found by its place, by the files that it led to edits of and by the rare terms that it shares. No wording
tells a reversal from a refinement in every language, so it may as well be one that agrees.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored, time_of
from lorepath.core.text import conclusion_wording as wording
from lorepath.core.text.analysis import terms
from lorepath.core.text.prompts import subject_terms
from lorepath.core.text.typed_text import typed_text
from lorepath.memories.conversation.closing_statements import without_questions
from lorepath.memories.conversation.exchanges import edited, exchange_of, exchanges_in
from lorepath.memories.conversation.plans import pasted_plan
from lorepath.search import tuning
from lorepath.search.corpus import corpus_of
from lorepath.store import threads
from lorepath.store.graph import Graph

# A request, and even a plan, gives its subject in its opening.
_READ_CHARS = 800
# A turn is on a subject if it shares two rare terms, and this share of its own terms.
_ON_THE_SUBJECT = 1 / 3
# If it led to an edit of the statement's files, one will do, and this many for each root of its terms' number.
_SHARED_PER_ROOT = 0.5
# A remark has up to this many terms, and so has an answer that only acknowledges it.
_REMARK_TERMS = 15
PATH = re.compile(r"(?<![\w./-])[\w./-]*\w\.[A-Za-z]\w{0,7}\b")
"""This matches what may be a file's name or path."""
IDENTIFIER = re.compile(r"\b[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z]|(?<=[a-z])[A-Z])\w*")


class LaterWords:
    """The conversations that follow statements, each read when it is first needed."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._read: dict[str, list[list[Stored]]] = {}

    def after(
        self, statement: Stored, text: str, has_its_file: Callable[[list[str]], bool], others: Iterable[str]
    ) -> list[Stored]:
        """Return the turns of a statement's thread and of the `others` without which its text is not told, in order."""
        own, rare, found = statement.node.thread, self._rare_terms(text), []
        for thread in filter(None, {own, *others}):
            is_next = thread == own
            for exchange, work in self._since(statement, thread):
                request, edits = exchange[0], has_its_file(edited(work, anywhere=True))
                words = words_of(request)[:_READ_CHARS]
                # A question reverses nothing. One that had the files changed was an order.
                told = words if edits else without_questions(words)
                replies = is_next and (edits or wording.objects(told) or self._is_a_remark(told, exchange, rare))
                if replies or _shares(told, rare, edits=edits):
                    found.append(request)
                elif edits and work[-1].node.kind == Kind.TURN and _shares(work[-1].node.text, rare, edits=False):
                    found += [request, work[-1]]
                is_next = is_next and not _terms(told)
        return sorted(found, key=time_of)

    def _since(self, statement: Stored, thread: str) -> Iterator[tuple[list[Stored], list[Stored]]]:
        """Yield each later exchange that is no go-ahead, with its work and that of the go-aheads that follow it."""
        if thread not in self._read:
            kinds = (Kind.TURN, Kind.COMMAND, Kind.EDIT)
            self._read[thread] = exchanges_in(threads.live_events(self._graph, thread, kinds))
        order = (lambda each: (each.step or 0, 0)) if thread == statement.node.thread else time_of
        later = [each for each in self._read[thread] if order(each[0]) > order(statement)]
        starts = [place for place, each in enumerate(later) if not _is_a_go_ahead(each[0].node.text[:_READ_CHARS])]
        for start, end in zip(starts, [*starts[1:], len(later)], strict=False):
            yield later[start], [event for each in later[start:end] for event in each]

    def _is_a_remark(self, told: str, exchange: list[Stored], rare: set[str]) -> bool:
        """Tell whether a few words led to no work, and to an answer that acknowledges them or keeps to the subject."""
        request, answer = exchange[0], " ".join(each.node.text for each in exchange[1:])
        first, last = request.step or 0, exchange[-1].step or 0
        return (
            1 < len(_terms(told)) <= _REMARK_TERMS
            and (len(_terms(answer)) <= _REMARK_TERMS or _shares(answer, rare, edits=True))
            and not threads.live_events(
                self._graph, request.node.thread or "", (Kind.TOOL_CALL, Kind.EDIT), first=first, last=last
            )
        )

    def _rare_terms(self, text: str) -> set[str]:
        """Return a text's identifiers, and those of its terms and numbers that few threads have."""
        corpus, own = corpus_of(self._graph, ("conversation",)), _terms(text) | _numbers(text)
        # A term is rare if no more threads have it than the root of their number.
        most = math.sqrt(corpus.group_count + tuning.BACKGROUND)
        postings = corpus.postings(self._graph, sorted(own))
        common = {term for term, (places, _) in postings.items() if len(np.unique(corpus.group[places])) > most}
        return (own - common) | {term for name in IDENTIFIER.findall(PATH.sub(" ", text)) for term in terms(name)[-1:]}


def line(day: str, speaker: str, words: str) -> str:
    """Return the sentence in which later words are told."""
    who = f"the {speaker}" if speaker in ("user", "agent") else speaker
    return f'Later, on {day}, {who} said: "{" ".join(words.split())}"'


def words_of(request: Stored) -> str:
    """Return what a request says: the plan that it hands over, or else what the person typed."""
    return pasted_plan(request.node.text) or typed_text(request.node.text) or request.node.text


def changed_files(graph: Graph, statement: Stored) -> set[str]:
    """Return the files that a commit changed, or that were edited in a turn's exchange before it."""
    if statement.node.kind == Kind.COMMIT:
        return {each.node.text for each in graph.linked([statement.id], "out", "affects").get(statement.id, [])}
    work = exchange.work if (exchange := exchange_of(graph, statement)) else []
    return set(edited([each for each in work if (each.step or 0) < (statement.step or 0)], anywhere=True))


def _is_a_go_ahead(words: str) -> bool:
    return not (subject_terms(words) or wording.objects(words) or wording.amends(words))


def _shares(text: str, rare: set[str], *, edits: bool) -> bool:
    own = _terms(text)
    needed = max(1, int(_SHARED_PER_ROOT * math.sqrt(len(own)))) if edits else max(2, _ON_THE_SUBJECT * len(own))
    return len((own | _numbers(text)) & rare) >= needed


def _terms(text: str) -> set[str]:
    """Return a text's telling terms. A path says where work is done, and not on what."""
    return set(subject_terms(PATH.sub(" ", text[: 4 * _READ_CHARS])))


def _numbers(text: str) -> set[str]:
    """Return a text's numbers, but no single digits, which any list has."""
    return set(re.findall(r"\b\d{2,}\b", text[:_READ_CHARS]))
