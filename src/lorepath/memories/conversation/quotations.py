"""The look-up of a quotation in a thread, as a model or a person would copy it: the same words, loosely typed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lorepath.core.errors import InputError
from lorepath.core.model.data import CallData, ThreadData
from lorepath.core.model.kinds import RESULT, Kind, has_trait
from lorepath.core.model.nodes import ABANDONED, Node, Stored
from lorepath.core.text.cleanup import cleaned
from lorepath.core.text.frame import without_own_output
from lorepath.memories.conversation import thread_lookup
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

_PLAIN = str.maketrans(
    {"…": "...", **dict.fromkeys("‘’", "'"), **dict.fromkeys("‐‑–—", "-"), **dict.fromkeys('*_`~\\"“”„«»', "")}
)
# Quotation marks around a word, and what opens a heading, a list's item, a block quotation or a table's cell.
_MARKS = re.compile(r"(?<!\w)'|'(?!\w)|^(?:#+|[-+•>|])$")
_ITEM_NUMBER = re.compile(r"^[ \t]*\d\d?\. ", re.MULTILINE)
_ELLIPSIS = re.compile(r"\[?(?:\.{3,}|…)\]?")
_LEAVES_A_NOTE = re.compile(r"\blorepath (?:notes|remember)\b")
_REDACTED, _STOPS = "[redacted", ".,;:"
# The start of a quotation tells which output it is from only if it has this many words.
_FEWEST_WORDS = 8


class Quotation(NamedTuple):
    """The event that holds a quotation, and the words to keep of it."""

    event: Node
    text: str


def find(caller: Caller, graph: Graph, reference: str, quote: str) -> Quotation:
    """Return the first event of a thread or of its subagents that holds the quotation, on a live path if any does."""
    if not any(map(str.isalnum, quote)):
        raise InputError("A note from a thread needs a quotation. Give the words there that it rests on.")
    thread, quote = thread_lookup.find(caller, graph, reference).id, cleaned(quote).strip()
    events = [each.node for each in _events(graph, thread)]
    if found := first_holding(events, quote):
        return found
    # Only some lines of a call's output are stored. If they have the greater part of the quotation, that part is kept.
    results, words = [each for each in events if has_trait(each.kind, RESULT)], quote.split()
    found = None
    for length in range(max(_FEWEST_WORDS, len(words) // 2 + 1), len(words)):
        if not (longer := first_holding([found.event] if found else results, " ".join((*words[:length], "…")))):
            break
        found = longer
    if found is None:
        raise InputError(
            f"No turn or call of thread {thread} holds the quotation. Give its words as they stand there: "
            f"see `lorepath thread show {thread}`."
        )
    return found


def first_holding(events: Sequence[Node], quote: str) -> Quotation | None:
    """Return the first of these events that holds the quotation."""
    parts = [words for each in _ELLIPSIS.split(quote) if (words := _words(each)[0])]
    readings = [[_words(quote)[0]], parts]  # Three dots may be the text's own, as in `go test ./...`.
    longest = sorted({word.replace("'", "").rstrip(_STOPS) for part in parts for word in part}, key=len)[-3:]
    for event in events:
        # A quotation may leave out a list's numbers. Any other number is one of its words.
        for text in dict.fromkeys(form for each in _texts(event) for form in (each, _ITEM_NUMBER.sub("", each))):
            plain = text.translate(_PLAIN).casefold().replace("'", "")
            if _REDACTED in plain or any(word in plain for word in longest):
                words, written = _words(text)
                if spans := next(filter(None, (_spans(each, words) for each in readings)), None):
                    # The quotation may spell out a secret that only its surroundings gave away.
                    is_redacted = any(_REDACTED in word for span in spans for word in words[span])
                    own = " … ".join(" ".join(written[span]) for span in spans)
                    return Quotation(event, own if is_redacted else quote)
    return None


def _events(graph: Graph, thread: str) -> list[Stored]:
    family, everything = [thread], graph.of_kind(Kind.THREAD)
    for parent in family:
        family += [each.id for each in everything if ThreadData.of(each).parent_thread == parent and each.id != thread]
    events = [*thread_lookup.inherited(graph, thread), *(one for each in family for one in threads.events(graph, each))]
    return sorted(events, key=lambda each: (each.step == ABANDONED, each.node.occurred_at or 0))


def _texts(event: Node) -> Iterator[str]:
    """Yield what an event says. A call to Lorepath says nothing, since it may only pass this quotation on."""
    call = CallData.of_event(event, event.text, is_call=event.kind == Kind.TOOL_CALL)
    if not ("lorepath" in call.tool.lower() or _LEAVES_A_NOTE.search(call.command)):
        yield without_own_output(event.text)
        if call.command not in event.text:
            yield without_own_output(call.command)


def _words(text: str) -> tuple[list[str], list[str]]:
    """Return the text's words without their marks and case, and the same words as they are written."""
    pairs = [(plain, each) for each in text.split() if (plain := _MARKS.sub("", each.translate(_PLAIN).casefold()))]
    return [plain for plain, _ in pairs], [written for _, written in pairs]


def _spans(parts: Sequence[Sequence[str]], words: Sequence[str]) -> list[slice]:
    """Return where each part stands among the words, or nothing unless all of them do, in order."""
    spans: list[slice] = []
    for part in parts:
        starts = range(spans[-1].stop if spans else 0, len(words) - len(part) + 1)
        start = next((each for each in starts if _stands_at(part, words, each)), None)
        if start is None:
            return []
        spans.append(slice(start, start + len(part)))
    return spans


def _stands_at(part: Sequence[str], words: Sequence[str], start: int) -> bool:
    """Return whether the part starts at this word. A redacted word stands for any, beside one that is really there."""
    is_met = False
    for place, wanted in enumerate(part):
        word, is_last = words[start + place], place == len(part) - 1
        cut = wanted.rstrip(_STOPS) if is_last else wanted  # A quotation may end on a stop of its own.
        if wanted == word or (cut and cut in word and _is_cut_from(cut, word, place == 0, is_last)):
            is_met = True
        elif _REDACTED not in word:
            return False
    return is_met


def _is_cut_from(wanted: str, word: str, is_first: bool, is_last: bool) -> bool:
    """Return whether a quotation starts or ends at punctuation within the word. `safe` is not cut from `unsafe`."""
    before, after = r"(?<![\w'])" if is_first else "^", r"(?![\w'])" if is_last else "$"
    return re.search(before + re.escape(wanted) + after, word) is not None
