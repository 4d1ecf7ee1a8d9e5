"""What the person said on a statement's subject afterwards, which may have reversed it.

A turn is found by its place, by the files that it led to edits of and by the words that it shares. Its wording plays
no part, so it may as well be one that agrees.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from lorepath.core.model.data import CallData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.text import prompts
from lorepath.core.text.analysis import terms
from lorepath.memories.conversation import exchanges
from lorepath.memories.conversation.closing_statements import TYPED_CHARS, without_questions
from lorepath.store import threads
from lorepath.store.graph import Graph

# A thread is read for this many steps after a statement, and so many exchanges of later threads are.
_STEPS, _EXCHANGES = 300, 6
# A turn is on a subject if it shares two words, and the first share of its own. If it led to another edit of the same
# file, one word and the second share will do.
_ON_THE_SUBJECT, _WITH_AN_EDIT = 1 / 3, 1 / 10
# A reply of up to this many words that leads to no work is a remark on what was just said.
_REMARK_WORDS = 15
PATH = re.compile(r"(?<![\w./-])[\w./-]*\w\.[A-Za-z]\w{0,7}\b")
"""This matches what may be a file's name or path."""


def words_of(text: str) -> set[str]:
    """Return a text's telling words and its numbers. A path says where work is done, and not on what."""
    text = PATH.sub(" ", text[: 2 * TYPED_CHARS])
    return {*prompts.subject_terms(text), *filter(str.isdigit, terms(text))}


def changed_files(graph: Graph, statement: Stored) -> set[str]:
    """Return the files that a commit changed, or that were edited in a turn's exchange before it."""
    if statement.node.kind == Kind.COMMIT:
        return {each.node.text for each in graph.linked([statement.id], "out", "affects").get(statement.id, [])}
    exchange = exchanges.exchange_of(graph, statement)
    return _edited(each for each in exchange.work if (each.step or 0) < (statement.step or 0)) if exchange else set()


def after(graph: Graph, statements: Sequence[Stored], telling: set[str], matching: Iterable[Stored]) -> list[Stored]:
    """Return the turns without which these statements are not to be given, in order.

    The `telling` words are their uncommon ones, and `matching` are turns of any thread that have some, the best first.
    """
    changed = {path for each in statements for path in changed_files(graph, each)}
    files = changed.union(*(PATH.findall(each.node.text) for each in statements))
    first, last = statements[0], statements[-1]
    own = list(_in_its_thread(graph, last, telling, changed, files))
    later = (each for each in matching if each.node.thread != last.node.thread and _time(each) > _time(first))
    near = (each for each in later if _shares(each, telling, edits=True))
    found = [said for each in islice(near, _EXCHANGES) if (said := _in_a_later_thread(graph, each, telling, files))]
    elsewhere = (*found[0], *max(found, key=lambda each: _time(each[0]))) if found else ()
    return sorted({each.id: each for each in (*own[:1], *own[-1:], *elsewhere)}.values(), key=_time)


def _in_its_thread(
    graph: Graph, statement: Stored, telling: set[str], changed: set[str], files: set[str]
) -> Iterator[Stored]:
    """Yield the person's reply to a statement, unless it turns to something else, and their returns to its subject."""
    if not statement.node.thread or (step := statement.step) is None:
        return
    kinds = (Kind.TURN, Kind.TOOL_CALL, Kind.EDIT)
    events = threads.live_events(graph, statement.node.thread, kinds, first=step + 1, last=step + _STEPS)
    starts = [place for place, each in enumerate(events) if exchanges.is_request(each)]
    is_reply, words = True, words_of(statement.node.text)
    for start, end in zip(starts, [*starts[1:], len(events)], strict=False):
        request, work = events[start], events[start + 1 : end]
        edits, said = _edits_any(work, files), words_of(without_questions(request.node.text))
        only_words = all(each.node.kind == Kind.TURN for each in work)
        is_remark = only_words and 1 < len(said) <= _REMARK_WORDS
        replies = (
            is_remark or _edits_any(work, files if len(said) > 1 else changed) or _shares(request, words, edits=False)
        )
        if len(request.node.text) <= TYPED_CHARS and (replies if is_reply else _shares(request, telling, edits=edits)):
            yield request
        is_reply = is_reply and not exchanges.has_subject(request)


def _in_a_later_thread(graph: Graph, turn: Stored, telling: set[str], files: set[str]) -> list[Stored]:
    """Return a request that is on the subject, or one that led to an edit with the closing words that are."""
    exchange = exchanges.exchange_of(graph, turn)
    if exchange is None:
        return []
    request, edits = exchange.request, _edits_any(exchange.work, files)
    typed = [request] if len(request.node.text) <= TYPED_CHARS else []
    if typed and _shares(request, telling, edits=edits):
        return typed
    results = exchanges.conclusions(exchange.work)[-1:] if edits else []
    return [*typed, *results] if any(_shares(each, telling, edits=False) for each in results) else []


def _shares(turn: Stored, telling: set[str], *, edits: bool) -> bool:
    own = words_of(turn.node.text if edits else without_questions(turn.node.text))
    return len(own & telling) >= (max(1, _WITH_AN_EDIT * len(own)) if edits else max(2, _ON_THE_SUBJECT * len(own)))


def _edited(events: Iterable[Stored]) -> set[str]:
    return {path for each in events if each.node.kind == Kind.EDIT for path in CallData.of(each).paths}


def _edits_any(events: Iterable[Stored], files: set[str]) -> bool:
    return any(path in files or path.rpartition("/")[2] in files for path in _edited(events))


def _time(event: Stored) -> tuple[int, int]:
    return event.node.occurred_at or 0, event.seq
