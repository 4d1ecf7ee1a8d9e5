"""The pairing of one session's exchanges in two forms that share no ids, and may word or lack some differently."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node

Exchange = list[Node]
"""A prompt and what followed it."""

# What a pair is worth. Any two prompts in the same place may be one, and a stub is likelier to be what is missing.
_SAME_PLACE, _STUB, _SAME_WORK, _SAME_PROMPT = 1, 2, 4, 8


class _Piece(NamedTuple):
    """An exchange, with what it is compared by."""

    events: Exchange
    prompt: str | None
    """None for a stub, which does not say what it was, and so may stand for any prompt."""
    work: set[str]


def paired(old: Sequence[Node], new: Sequence[Node]) -> list[tuple[Exchange, Exchange]]:
    """Return the exchanges of both paths in order, each with the other's or with none.

    The first pair is what came before any prompt. A stub stays with the exchange before it, and takes along the new
    exchange that it may stand for.
    """
    known = {each.id: each for each in new}
    (before_old, *olds), (before_new, *news) = _pieces(old, known), _pieces(new, known)
    pairs = [(before_old.events, before_new.events)]
    for one, other in _aligned(olds, news):
        pairs.append((one.events if one else [], other.events if other else []))
        while one and one.prompt is None and len(pairs) > 1:
            (stored, read), (more_stored, more_read) = pairs[-2:]
            pairs[-2:] = [(stored + more_stored, read + more_read)]
            if stored:
                break
    return pairs


def is_prompt(event: Node) -> bool:
    return event.kind == Kind.TURN and event.origin == "human"


def words_of(event: Node) -> str:
    """Return what an event says in any form. The forms have different names for a tool."""
    return event.text.partition(": ")[2] if event.kind == Kind.TOOL_CALL else event.text


def _pieces(path: Sequence[Node], known: Mapping[str, Node]) -> Iterator[_Piece]:
    """Split a path before each prompt, and before each stub that is not one of the `known` events."""
    seen = [known.get(each.id, each) if each.kind == Kind.ERASED else each for each in path]
    starts = [
        at for at, each in enumerate(seen) if is_prompt(each) or (each.kind == Kind.ERASED and each.id not in known)
    ]
    for start, end in pairwise((0, *starts, len(path))):
        prompt = seen[start].text if start < end and is_prompt(seen[start]) else None
        said = (words_of(each) for each in seen[start + 1 : end] if each.kind in (Kind.TURN, Kind.TOOL_CALL))
        yield _Piece(list(path[start:end]), prompt, {*filter(None, said), *(each.id for each in path[start:end])})


def _aligned(old: list[_Piece], new: list[_Piece]) -> Iterator[tuple[_Piece | None, _Piece | None]]:
    """Yield the alignment that is worth the most. Among equals, pairs come as early as they can."""

    def worth(row: int, column: int) -> int:
        one, other = old[row], new[column]
        work = 0 if one.work.isdisjoint(other.work) else _SAME_WORK
        if one.prompt is not None:
            return work + (_SAME_PROMPT if one.prompt == other.prompt else _SAME_PLACE)
        is_of_the_one_before = column and not work and not one.work.isdisjoint(new[column - 1].work)
        return -1 if is_of_the_one_before else work + _STUB

    alike = min(len(old), len(new))
    first = next((at for at in range(alike) if worth(at, at) < _SAME_PROMPT + _SAME_WORK), alike)
    yield from zip(old[:first], new[:first], strict=True)
    best = [[0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for row in reversed(range(first, len(old))):
        for column in reversed(range(first, len(new))):
            together = worth(row, column) + best[row + 1][column + 1]
            best[row][column] = max(together, best[row + 1][column], best[row][column + 1])
    row = column = first
    while row < len(old) or column < len(new):
        has_both = row < len(old) and column < len(new)
        together = has_both and best[row][column] == worth(row, column) + best[row + 1][column + 1]
        takes_old = together or (row < len(old) and best[row][column] == best[row + 1][column])
        takes_new = together or not takes_old
        yield old[row] if takes_old else None, new[column] if takes_new else None
        row, column = row + takes_old, column + takes_new
