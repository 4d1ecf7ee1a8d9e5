"""This module sums up how the person works in a few lines for each facet, each with their own words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.vocabulary import FACETS
from lorepath.core.text.duplicates import Repeats
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.facets import facet_of
from lorepath.memories.persona.overrides import overridden
from lorepath.memories.persona.requests import verbatim
from lorepath.memories.persona.review_queue import Proposal

_LINES_A_FACET, _LINE_CHARS = 6, 240


class PortraitLine(Struct, frozen=True, kw_only=True):
    """One statement about the person."""

    id: str
    text: str
    quote: str
    """The person's own words, which may be the text itself."""
    basis: str
    """The reason to believe the line, such as "approved" or "said in 9 sessions, not yet reviewed"."""


def portrait(observations: Sequence[Item], waiting: Sequence[Proposal]) -> dict[str, tuple[PortraitLine, ...]]:
    """Return lines by facet: what is settled, then unreviewed, then counted. A project's rules are left out."""
    by_facet: dict[str, list[PortraitLine]] = defaultdict(list)
    repeats = Repeats()
    for item, basis in _by_weight(observations, waiting):
        facet = facet_of(item.text) if item.kind == Kind.DIRECTIVE or not item.facet else item.facet
        if len(by_facet[facet]) < _LINES_A_FACET and repeats.is_new(item.text):
            text, quote = (one_line(each, _LINE_CHARS) for each in (item.text, item.quote or item.text))
            by_facet[facet].append(PortraitLine(id=item.id, text=text, quote=quote, basis=basis))
    return {facet: tuple(by_facet[facet]) for facet in FACETS if by_facet[facet]}


def _by_weight(observations: Sequence[Item], waiting: Sequence[Proposal]) -> Iterator[tuple[Item, str]]:
    own = [each for each in observations if each.status == "active" and not is_the_projects(each)]
    losers = overridden([*own, *(each for each in waiting if each.kind == Kind.CORRECTION)])
    own = [each for each in own if each.id not in losers]
    yield from ((each, "approved") for each in own if each.kind == Kind.STANDING_PREFERENCE)
    yield from ((each, "your own rule") for each in own if each.kind == Kind.DIRECTIVE)
    yield from (
        (each, f"{how_often(each)}, not yet reviewed") for each in waiting if each.quotes and each.id not in losers
    )
    yield from ((each, "counted") for each in own if each.kind == Kind.HABIT and each.quote)


def how_often(proposal: Proposal) -> str:
    """Return how often a proposal came up. It was "said" that often only if its wording was always the same."""
    count = proposal.occurrences
    times = "once" if count == 1 else f"in {count} sessions" if proposal.kind == Kind.REQUEST else f"{count} times"
    is_verbatim = count == 1 or len(set(map(verbatim, proposal.quotes))) < 2
    said = f"{'said' if is_verbatim else 'similar words'} {times}"
    return f"{said}, across {proposal.projects} projects" if proposal.projects > 1 else said


def is_the_projects(item: Item) -> bool:
    return item.kind == Kind.DIRECTIVE and item.origin == "document" and item.namespace.project is not None
