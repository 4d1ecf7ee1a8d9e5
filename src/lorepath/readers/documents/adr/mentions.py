"""Alternatives that a record names only in a sentence.

A wrong alternative is worse than a missed one, so each pattern is a set phrase, and is tried only where
the record states its decision or weighs its options.
"""

import re
from collections.abc import Iterator

from lorepath.model.records import Passage
from lorepath.readers.documents.adr.alternatives import MAX_ALTERNATIVE, MAX_REASON
from lorepath.readers.documents.adr.prose import clip, sentences, words
from lorepath.readers.documents.adr.tree import Node

_MAX_PHRASE_WORDS = 14

# A phrase runs to the end of its clause.
_PHRASE = (
    r"(?P<option>.{2,200}?)(?=[,;:]\s|\s[(–—-]|[.!?:]?$"
    r"|\s(?:because|since|as|so|which|but|due to|in order to|when|where|anymore|any more|any longer|for now"
    r"|and (?:instead|use|will|we|then)|in favou?r of|in (?:all|our)|we)\b)"
)
_WE = r"\bwe(?:'ve| have| had| also| initially| briefly| first| originally)* "
_WE_WILL = r"(?:^|\bwe(?:'ll| will| shall| should| are going to|(?: have)? decided to) )"


def _patterns(*sources: str) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(source, re.IGNORECASE) for source in sources)


# In a title, or in the first sentences of the decision.
_CONTRASTS = _patterns(
    rf"\b(?:instead of|rather than|in place of|as opposed to|in preference to) {_PHRASE}",
    rf"\b(?:cho(?:se|ose|sen)|prefer(?:red)?|selected|picked|favou?r(?:ed)?) .{{1,60}}? over {_PHRASE}",
    rf"(?:{_WE_WILL}|\bwe will .{{1,60}} and )(?:avoid|stop using|no longer use) {_PHRASE}",
    rf"\bwe (?:won't|will not|shall not|do not|don't) (?:use|adopt) {_PHRASE}",
    rf"{_WE_WILL}replace (?P<option>.{{2,80}}?) (?:with|by) ",
    rf"{_WE_WILL}(?:switch|migrate|move away) from (?P<option>.{{2,80}}?) to ",
    r"(?:^|\bthat )(?P<option>(?:(?!that ).){2,60}?) (?:should|must|will) be avoided\b",
)
# Anywhere in the context or the decision.
_REJECTIONS = _patterns(
    rf"{_WE}(?:considered|evaluated|tried|looked (?:at|into)|explored) (?:the use of )?"
    r"(?P<option>.{2,200}?)[,;]? (?:but|however)\b",
    rf"{_WE}(?:rejected|ruled out|decided against|dismissed|decided not to) {_PHRASE}",
    r"^(?P<option>[^,;:]{2,80}?) (?:was|were) (?:also )?"
    r"(?:(?:considered|evaluated),? (?:but|and rejected)|ruled out|rejected in favou?r)\b",
    r"^(?P<option>[^,;:]{2,80}?) was (?:rejected|dismissed) (?:because|as|since|due to)\b",
)
# Under a heading that says these are alternatives.
_OFFERS = _patterns(
    r"\b(?:alternative|option|approach|possibility)(?: \w+)? "
    r"(?:(?:is|was) (?:to |(?=an? |\w+ing ))|would (?:be|have been) (?:to )?)"
    r"(?P<option>.{2,300}?)(?=,? (?:but|which|however)\b|\.?$)",
    r"^(?:alternatively,? )?(?:we|one) could(?: also| have)? (?P<option>.{2,300}?)"
    r"(?=,? (?:but|which|however)\b|\.?$)",
    rf"{_WE}(?:considered|evaluated|tried|looked (?:at|into)|explored) (?:the use of )?{_PHRASE}",
    r"^(?P<option>.{2,120}?) (?:could (?:also )?(?:be|have been) used"
    r"|(?:was|were) (?:also )?(?:rejected|considered))\b",
)
_EITHER = re.compile(
    r"\bwhether (?:to |we (?:should )?)(?P<first>.{2,150}?),? or (?:to )?(?P<second>(?!not\b).{2,150}?)\.?$",
    re.I,
)
_VAGUE = re.compile(
    r"(?:it|this|that|these|those|them|they|both|all|each|one|any|other|others|several|many|some|various"
    r"|two|three|not|just|doing so|being|having|the (?:\w+ )?"
    r"(?:option|alternative|approach|idea|proposal|former|latter|other|following|request)s?"
    r"|(?:option|alternative) \w)\b",
    re.IGNORECASE,
)
_REASON = re.compile(r"\b(?:because|since|due to|but|however|which would)\b", re.IGNORECASE)


def contrasted(nodes: list[Node]) -> Iterator[Passage]:
    """`X instead of Y`, `we will avoid Y`, `replace Y with X`."""
    return _matches(nodes, _CONTRASTS, _MAX_PHRASE_WORDS)


def turned_down(nodes: list[Node]) -> Iterator[Passage]:
    """`We considered Y, but …`, `Y was rejected because …`."""
    return _matches(nodes, _REJECTIONS, _MAX_PHRASE_WORDS)


def offered(nodes: list[Node]) -> Iterator[Passage]:
    """`Another alternative is to Y`, in a part that lists none."""
    return _matches(nodes, _REJECTIONS + _OFFERS, MAX_ALTERNATIVE)


def other_of_two(nodes: list[Node], claim: str) -> Iterator[Passage]:
    """From `whether to X or Y`, the one that the decision has nothing in common with."""
    for node in nodes:
        for match in filter(None, map(_EITHER.search, sentences(node.text))):
            first, second = words(match["first"]), words(match["second"])
            for_first, for_second = (first - second) & words(claim), (second - first) & words(claim)
            if bool(for_first) != bool(for_second):
                lost = match["second" if for_first else "first"]
                yield Passage(text=lost, start_line=node.start, end_line=node.own_end)


def _matches(nodes: list[Node], patterns: tuple[re.Pattern[str], ...], max_words: int) -> Iterator[Passage]:
    for node in nodes:
        said = sentences(node.text.replace("’", "'"))
        for index, sentence in enumerate(said):
            match = next(filter(None, (pattern.search(sentence) for pattern in patterns)), None)
            option = match["option"].strip(" ,") if match else ""
            vague = _VAGUE.match(option) and not re.match(r"not \w+ ", option)
            if match and words(option) and not vague and len(option.split()) <= max_words:
                reason = _reason(sentence[match.end("option") :], said[index + 1 : index + 3])
                yield Passage(
                    text=clip(option, MAX_ALTERNATIVE),
                    reason=clip(reason, MAX_REASON) or None,
                    start_line=node.start,
                    end_line=node.own_end,
                )


def _reason(rest: str, following: list[str]) -> str:
    if match := _REASON.search(rest):
        return re.sub(r"^(?:because(?! of)|since|but|however),? ", "", rest[match.start() :])
    explains = following and re.match(r"(?:However|But|Unfortunately|This|That|It|The reason)\b", following[0])
    return " ".join(following) if explains else ""
