"""The words of a request that nothing remembered speaks of."""

import re
from collections.abc import Iterable

from lorepath.packages.request import Request
from lorepath.text.analysis import query_terms, terms

_NAMED = 5
_READ_CHARS = 4000
# "nil-safe" and "wording/naming" are two words each, where a path or an identifier is one.
_BETWEEN_WORDS = re.compile(r"\s+|(?<=[^\W\d_])[-/](?=[^\W\d_][\w-]*(?![\w-]*[./]\w))")
_AROUND_A_WORD = ".,:;!?()[]{}<>\"'`*“”‘’？。"


def unmatched_words(request: Request, given: Iterable[str], *, answered: bool) -> tuple[str, ...]:
    """Return the rarest few words that nothing remembered has, as the request spells and orders them.

    If the request is not `answered`, words that are in none of the `given` texts count as well.
    """
    weights, unknown = request.ranking.weights, set(request.ranking.unknown_terms)
    shown = {term for text in given for term in terms(text)}
    rarity: dict[str, float] = {}
    for written in _BETWEEN_WORDS.split(request.text[:_READ_CHARS]):
        word = written.strip(_AROUND_A_WORD).removesuffix("'s")
        parts = query_terms(word, or_stop_words=False)
        whole = {term for term, weight in parts.items() if weight == 1} & request.terms & weights.keys()
        if whole and not shown.issuperset(parts) and (whole <= unknown or not (answered or whole & shown)):
            rarity[word] = max(weights[term] for term in whole)
    rarest = sorted(rarity, key=lambda word: -rarity[word])[:_NAMED]
    return tuple(word for word in rarity if word in rarest)
