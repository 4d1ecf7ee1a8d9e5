"""This module decides which of two contradicting observations wins: the higher tier, then the newer."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.core.model.data import PersonaData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.memories.persona.preference_conflicts import RIVALS, Stance, stance_of, with_rivals

# A long rule says too many things to lose as a whole.
_SHORT_CHARS = 240
# Each observation is compared with this many of the strongest that share a key with it, so the work stays linear.
_COMPARED = 20


def precedence(item: Item) -> tuple[str, float]:
    """Return the key by which observations compete. The lower key wins."""
    return item.tier or "T3", -item.occurred_at.timestamp() if item.occurred_at else 0.0


def overridden(items: Sequence[Item]) -> dict[str, str]:
    """Return the winner's id for each observation that loses a conflict. Proposals neither win nor lose."""
    contenders = [each for each in items if each.tier and each.status == "active" and len(each.text) <= _SHORT_CHARS]
    losers: dict[str, str] = {}
    standing: dict[str, list[tuple[Item, Stance]]] = defaultdict(list)
    for item in sorted(contenders, key=lambda each: (precedence(each), each.id)):
        stance = stance_of(item.text)
        keys = _keys(stance)
        stronger = (each for key in keys for each in standing[key][:_COMPARED])
        winner = next((other for other, its in stronger if its.contradicts(stance) and _can_beat(other, item)), None)
        if winner:
            losers[item.id] = winner.id
            continue
        for key in keys:
            standing[key].append((item, stance))
    return losers


def marked(items: Sequence[Item], losers: dict[str, str]) -> list[Item]:
    """Return the items, with `overridden_by` among the details of each loser."""
    return [
        replace(each, details={**each.details, "overridden_by": losers[each.id]}) if each.id in losers else each
        for each in items
    ]


def contested_words(items: Sequence[Item]) -> list[str]:
    """Return the tools that these items take a side on, and their rivals: the words that find the other side."""
    stances = [stance_of(each.text) for each in items if len(each.text) <= _SHORT_CHARS]
    return with_rivals(name for each in stances for name in each.chosen | each.refused)


def _keys(stance: Stance) -> list[str]:
    """Return a stance's index keys. Two stances that contradict each other nearly always share one."""
    families = {"/".join(RIVALS.get(name, (name,))) for name in stance.chosen | stance.refused}
    return sorted({*families, *sorted(stance.words)[:2]})


def _can_beat(winner: Item, loser: Item) -> bool:
    """Return whether `winner` outranks `loser` where both apply. One file is taken to agree with itself."""
    projects = {winner.namespace.project, loser.namespace.project} - {None}
    same_reach = PersonaData.of(winner).reach == PersonaData.of(loser).reach
    same_file = winner.kind == loser.kind == Kind.DIRECTIVE and winner.source.path == loser.source.path
    return len(projects) <= 1 and same_reach and not same_file and precedence(winner) < precedence(loser)
