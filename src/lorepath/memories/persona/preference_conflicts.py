"""This module judges, by words alone, what a short statement stands for and whether two agree or conflict."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from lorepath.core.text import tone
from lorepath.core.text.analysis import query_terms
from lorepath.core.text.facets import is_aversion
from lorepath.core.text.typed_text import typed_sentences
from lorepath.memories.persona.requests import requests_in

# Within each family, choosing one is choosing against the others.
_FAMILIES = (
    ("npm", "pnpm", "yarn", "bun"),
    ("pip", "uv", "poetry", "pipenv", "conda"),
    ("pytest", "unittest"),
    ("jest", "vitest", "mocha"),
    ("webpack", "vite", "esbuild"),
    ("black", "ruff"),
    ("mypy", "pyright"),
    ("tabs", "spaces"),
)
RIVALS = {name: family for family in _FAMILIES for name in family}
_UNRIVALLED = "cargo docker eslint gh gradle kubectl mvn playwright prettier terraform tox"
_EVERYDAY_WORDS = {"black", "tabs", "spaces"}
TOOLS = frozenset({*RIVALS, *_UNRIVALLED.split()} - _EVERYDAY_WORDS)

_NAME = rf"(?:{'|'.join(sorted({*RIVALS, *TOOLS}))})(?![\w/-]|\.\w)"
_NAMED = re.compile(rf"(?<![\w./-]){_NAME}")
_CHOSEN = re.compile(rf"\b(?:use|prefer|switch to|stick (?:to|with)|(?:indent|works|done) with) (?:only )?({_NAME})")
_REFUSED = re.compile(
    rf"""(?:\b(?:instead[ ]of|rather[ ]than|not|never|avoid|over|no|stop)|n't)[ ]
    (?:(?:use|using|run|running|indent[ ]with)[ ])?
    (?P<names>{_NAME}(?:(?:,[ ]|,?[ ]n?or[ ]|/){_NAME})*)
    (?P<outright>(?=[ ]*(?:$|[^\w\s]|\n|(?:here|directly|install|anymore|again|please|in[ ]this|for[ ]this)\b)))?""",
    re.VERBOSE,
)
_BRIEF_CHARS = 80
_WEIGHING_WORDS = frozenset(query_terms("never avoid always stop dont don't must please instead prefer use"))
# The shares of their terms that two statements have in common when they are one, or each other's denial.
_SAME, _OPPOSITE = 0.6, 0.75
# A statement with no more than this many terms besides the tools that it names is only about those.
_BARE_CHOICE_TERMS = 2


class Stance(NamedTuple):
    """The things that a short statement is for and against."""

    words: frozenset[str]
    """The statement's terms, less those that only say how strongly, or which way."""
    averse: bool
    chosen: frozenset[str]
    refused: frozenset[str]
    """Tools refused outright. "Don't use pytest mocks" says nothing against pytest."""

    def agrees_with(self, other: "Stance") -> bool:
        """Return whether the two stances are one preference, said twice."""
        if self._disputes_a_tool(other):
            return False
        if self.chosen and self.chosen == other.chosen:
            return (self._is_bare and other._is_bare) or self._likeness(other) >= _SAME
        return self.averse == other.averse and self._likeness(other) >= _SAME

    def contradicts(self, other: "Stance") -> bool:
        if self._disputes_a_tool(other):
            return True
        if self.averse == other.averse or self.chosen & other.chosen:
            return False
        denial, claim = (self, other) if self.averse else (other, self)
        # A denial with words of its own may be denying those: "Log errors, avoid print" agrees with "Log errors".
        return denial.words <= claim.words and self._likeness(other) >= _OPPOSITE

    @property
    def _is_bare(self) -> bool:
        return len(self.words) - len(self.chosen | self.refused) <= _BARE_CHOICE_TERMS

    def _likeness(self, other: "Stance") -> float:
        return len(self.words & other.words) / max(len(self.words | other.words), 1)

    def _disputes_a_tool(self, other: "Stance") -> bool:
        if self.chosen & other.refused or self.refused & other.chosen:
            return True
        rivals = {rival for name in self.chosen for rival in RIVALS.get(name, ())}
        return self.chosen.isdisjoint(other.chosen) and not rivals.isdisjoint(other.chosen)


def stance_of(text: str) -> Stance:
    plain = _plain(text)
    refusals = [each for each in _REFUSED.finditer(plain) if each["outright"] is not None]
    return Stance(
        words=frozenset(query_terms(text)) - _WEIGHING_WORDS,
        averse=is_aversion(text),
        chosen=frozenset(_CHOSEN.findall(_REFUSED.sub(" ", plain))),
        refused=frozenset(name for each in refusals for name in re.findall(_NAME, each["names"])),
    )


def sounds_lasting(text: str) -> bool:
    """Return whether a correction states a rule, chooses a tool or briefly forbids something."""
    plain = _plain(text)
    if _CHOSEN.search(plain) or any(each["names"] not in _EVERYDAY_WORDS for each in _REFUSED.finditer(plain)):
        return True
    if any(tone.states_a_rule(tone.without_quotations(each)) for each in typed_sentences(text)):
        return True
    if len(text) > _BRIEF_CHARS or tone.is_of_the_moment(plain):
        return False
    return any(tone.opens_with_a_ban(each.clause.lower()) for each in requests_in(text) if each.forbids)


def with_rivals(names: Iterable[str]) -> list[str]:
    return sorted({rival for name in names for rival in RIVALS.get(name, (name,))})


def tools_named(text: str) -> set[str]:
    """Return the tools that a text names, other than to speak against them."""
    return set(_NAMED.findall(_REFUSED.sub(" ", _plain(text)))) & TOOLS


def _plain(text: str) -> str:
    return re.sub(r"[`*]", "", text.lower().replace("’", "'"))
