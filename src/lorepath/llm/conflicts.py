"""The pieces of evidence that say opposite things, in pairs, so that an answer can show both with their dates."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from lorepath.model.data import Marks
from lorepath.model.items import Item
from lorepath.persona.overrides import precedence
from lorepath.persona.requests import forbids_what_is_asked
from lorepath.text import frame
from lorepath.text.excerpts import one_line

_SHORT_CHARS, _SHOWN_CHARS = 240, 80
_MOST = 3


def conflicts_in(items: Sequence[Item]) -> list[tuple[Item, Item]]:
    """In each pair the first prevails: it has the higher tier, or is the newer, or has superseded the other."""
    by_loser: dict[str, tuple[Item, Item]] = {}
    for winner, loser in _pairs(items):
        by_loser.setdefault(loser.id, (winner, loser))
    return list(by_loser.values())[:_MOST]


def _pairs(items: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
    for item in items:
        marks = Marks.of(item)
        yield from ((each, item) for each in items if each.id in (marks.overridden_by, *marks.superseded_by))
    personal = sorted((each for each in items if each.tier and len(each.text) <= _SHORT_CHARS), key=precedence)
    for first, second in combinations(personal, 2):
        if forbids_what_is_asked(first.text, second.text) or forbids_what_is_asked(second.text, first.text):
            yield first, second


def sentence_on(winner: Item, loser: Item) -> str:
    verb = "replaced" if not winner.tier else "outranks" if winner.tier != loser.tier else "is newer than"
    return frame.defuse(f"Conflict: {_named(winner)} {verb} {_named(loser)}.")


def _named(item: Item) -> str:
    facts = ", ".join(filter(None, (item.tier, item.occurred_at.date().isoformat() if item.occurred_at else "undated")))
    return f'[{item.id}] "{one_line(item.text if item.tier else item.title or item.text, _SHOWN_CHARS)}" ({facts})'
