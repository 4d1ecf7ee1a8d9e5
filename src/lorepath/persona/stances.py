"""When two observations conflict, and which of them wins: the higher tier, then the newer."""

import re
from collections.abc import Sequence

from lorepath.model.items import Item
from lorepath.text.analysis import query_terms
from lorepath.text.topics import is_aversion

# Within each family, choosing one is choosing against the others.
RIVALS = (
    ("npm", "pnpm", "yarn", "bun"),
    ("pip", "uv", "poetry", "pipenv", "conda"),
    ("pytest", "unittest"),
    ("jest", "vitest", "mocha"),
    ("webpack", "vite", "esbuild"),
    ("black", "ruff"),
    ("mypy", "pyright"),
    ("tabs", "spaces"),
)
TOOLS = frozenset(name for family in RIVALS[:-1] for name in family) - {"black"} | frozenset(
    {"cargo", "docker", "eslint", "gh", "gradle", "kubectl", "mvn", "playwright", "prettier", "terraform", "tox"}
)
_FAMILY = {name: family for family in RIVALS for name in family}
_CLAUSE = re.compile(r"[.;!?\n](?:\s|$)|,|\(|\bbut\b|(?=\b(?:instead of|rather than|not|never|avoid|over|no)\b)")
_AGAINST = re.compile(r"\s*(?:instead of|rather than|not|never|avoid|over|no)\b|.*(?:n't|\bstop\b)")
_CHOOSING = re.compile(r"\b(?:use|using|prefer|switch to|always|only|indent with)\b")
_NEGATIONS = frozenset(query_terms("never avoid always stop dont don't"))
_ALIKE = 0.75
# Conflicts are sought among short statements; a long rule says too many things to lose as a whole.
_SHORT_CHARS = 240


def stance(text: str) -> dict[str, bool]:
    """The tools that a text is for, and those that it is against."""
    found: dict[str, bool] = {}
    for clause in _CLAUSE.split(text.lower().replace("’", "'")):
        against = _AGAINST.match(clause) is not None
        for word in re.findall(r"[a-z]+", clause):
            if word in _FAMILY or word in TOOLS:
                found.setdefault(word, not against)
    return found


def likeness(one: set[str], other: set[str]) -> float:
    return len(one & other) / len(one | other) if one and other else 0.0


def gist(text: str) -> set[str]:
    return set(query_terms(text)) - _NEGATIONS


def precedence(item: Item) -> tuple[str, float]:
    """Lower wins."""
    return item.tier or "T3", -item.occurred_at.timestamp() if item.occurred_at else 0.0


def overridden(items: Sequence[Item]) -> dict[str, str]:
    """For each observation that loses a conflict, the id of the winner."""
    losers: dict[str, str] = {}
    by_word: dict[str, list[tuple[Item, dict[str, bool], set[str]]]] = {}
    for item in sorted((each for each in items if len(each.text) <= _SHORT_CHARS), key=precedence):
        chooses = item.tier in ("T2", "T3") or is_aversion(item.text) or _CHOOSING.search(item.text.lower())
        views, words = stance(item.text) if chooses else {}, gist(item.text)
        keys = {*(_FAMILY.get(name, (name,))[0] for name in views), *sorted(words)[:2]}
        earlier = (each for key in sorted(keys) for each in by_word.get(key, ())[:50])
        winner = next((each[0] for each in earlier if _beats(*each, item, views, words)), None)
        if winner:
            losers[item.id] = winner.id
        for key in () if winner else keys:
            by_word.setdefault(key, []).append((item, views, words))
    return losers


def _beats(
    winner: Item, its_views: dict[str, bool], its_words: set[str], item: Item, views: dict[str, bool], words: set[str]
) -> bool:
    reach = [(each.details.get("folder"), each.details.get("globs")) for each in (winner, item)]
    same_file = winner.kind == item.kind == "directive" and winner.source.path == item.source.path
    if precedence(winner) == precedence(item) or reach[0] != reach[1] or same_file:
        return False
    if any(views.get(name) is (not liked) for name, liked in its_views.items()):
        return True
    chosen, own = ({name for name, liked in each.items() if liked} for each in (its_views, views))
    if chosen.isdisjoint(own) and any(own.intersection(_FAMILY.get(name, ())) for name in chosen):
        return True
    return is_aversion(winner.text) != is_aversion(item.text) and likeness(its_words, words) >= _ALIKE
