"""The options that English prose turns down, in a decision record, a commit, a design note or a plan.

A wrong option is worse than a missed one, so each pattern is a set phrase. The phrases come in groups, and a caller
tries a group only where its text is known to be of that sort.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lorepath.core.text.prose import words
from lorepath.core.text.reasons import reason_clause, states_choice

Phrases = tuple[re.Pattern[str], ...]

_MAX_WORDS = 16
# An option runs to the end of its clause.
_CLAUSE = (
    r"(?P<option>.{1,200}?)(?=[,;:]\s|\s[(–-]|\s?—|\)|[.!?:]?$"
    r"|\s(?:because|since|as (?:it|its|we|they|this|that|there)|so|which|but|due to|in order to|when|where"
    r"|to (?:avoid|prevent|keep)|any ?more|any longer|for|and (?:instead|use|will|we|then)|in favou?r of"
    r"|in (?:all|our))\b)"
)
_UP_TO_BUT = r"(?P<option>.{2,200}?)[,;]? (?:but|however)\b"
_WE = r"\b(?:we|I)(?:'ve| have| had| also| initially| briefly| first| originally)* "
_WE_WILL = r"(?:^|\bwe(?:'ll| will| shall| should| are going to|(?: have)? decided to) )"
_WEIGHED = rf"{_WE}(?:considered|evaluated|tried|looked (?:at|into)|explored) (?:the use of )?"


def _phrases(*sources: str) -> Phrases:
    return tuple(re.compile(source, re.IGNORECASE) for source in sources)


# These two groups mean a choice in any text.
_VERDICTS = _phrases(
    rf"{_WE}(?:considered|evaluated) (?:the use of )?{_UP_TO_BUT}",
    rf"{_WE}(?:rejected|ruled out|decided against|dismissed|decided not to) {_CLAUSE}",
    r"^(?P<option>[^,;:]{2,80}?) (?:was|were) (?:also )?(?:(?:considered|evaluated),? (?:but|and rejected)|ruled out"
    r"|(?:rejected|dismissed) (?:in favou?r|because|as|since|due to))\b",
)
_CONTRASTS = _phrases(
    rf"\b(?:instead of|rather than|in place of|as opposed to|in preference to) {_CLAUSE}",
    rf"(?:^|{_WE})(?:chose|prefer) .{{1,60}}? over {_CLAUSE}",
)

REJECTIONS = _phrases(rf"{_WEIGHED}{_UP_TO_BUT}") + _VERDICTS
"""Phrases for a text that is known to be about a decision, such as "we tried Y, but"."""

CHOICES = _CONTRASTS + _phrases(
    rf"\b(?:cho(?:se|ose|sen)|prefer(?:red)?|selected|picked|favou?r(?:ed)?) .{{1,60}}? over {_CLAUSE}",
    rf"(?:{_WE_WILL}|\bwe will .{{1,60}} and )(?:avoid|stop using|no longer use) {_CLAUSE}",
    rf"\bwe (?:won't|will not|shall not|do not|don't) (?:use|adopt) {_CLAUSE}",
    rf"{_WE_WILL}replace (?P<option>.{{2,80}}?) (?:with|by) ",
    rf"{_WE_WILL}(?:(?:switch|migrate)(?: \S+){{0,4}}?|move away) from (?P<option>.{{2,80}}?) to ",
    r"(?:^|\bthat )(?P<option>(?:(?!that ).){2,60}?) (?:should|must|will) be avoided\b",
)
"""Phrases for a text that is known to state a decision, such as "X instead of Y" and "replace Y with X"."""

OFFERS = REJECTIONS + _phrases(
    r"\b(?:alternative|option|approach|possibility)(?: \w+)? "
    r"(?:(?:is|was) (?:to |(?=an? |\w+ing ))|would (?:be|have been) (?:to )?)"
    r"(?P<option>.{2,300}?)(?=,? (?:but|which|however)\b|\.?$)",
    r"^(?:alternatively,? )?(?:we|one) could(?: also| have)? (?P<option>.{2,300}?)"
    r"(?=,? (?:but|which|however)\b|\.?$)",
    rf"{_WEIGHED}{_CLAUSE}",
    r"^(?P<option>.{2,120}?) (?:could (?:also )?(?:be|have been) used"
    r"|(?:was|were) (?:also )?(?:rejected|considered))\b",
)
"""Phrases for a text under a heading that announces alternatives, such as "another option is to Y"."""

_EITHER = re.compile(
    r"\bwhether (?:to |we (?:should )?)(?P<first>.{2,150}?),? or (?:to )?(?P<second>(?!not\b).{2,150}?)\.?$",
    re.IGNORECASE,
)
_OVER = re.compile(r".{3,80}?(?<! is)(?<! are) (?:over|\(?not) (?P<option>[^,;:()]{2,60})\)?")
# These point to an option without naming it.
_VAGUE = re.compile(
    r"(?:it|this|that|these|those|them|they|both|all|each|one|any|other|others|several|many|some|various"
    r"|two|three|not(?! \w+ )|just|doing so|(?:being|having)(?! \S+ \S)|the (?:\w+ )?"
    r"(?:option|alternative|approach|idea|proposal|former|latter|other|following|request)s?"
    r"|(?:option|alternative) \w)\b",
    re.IGNORECASE,
)
# "It sent X instead of Y" describes a fault, and no one chose X.
_DESCRIBES_A_FAULT = re.compile(
    r"\b(?:was|were|had|did|previously|used to|wrongly|incorrectly|accidentally|mistakenly|bug|would|could"
    r"|caus(?:ed|es|ing)|kept|sent|got|took|ran|fell|wrote|threw|showed|left|made)\b"
    r"|^(?:The|A|An|It|This|That|When|If|`\S+|[a-z]\S*"
    r"|\w+[A-Z_.]\S*) (?:\S+ ){0,5}?(?<!is )(?<!are )(?<!now )[a-z]{2,}[^e\W]ed\b"
)
_INSIDE_A_REASON = re.compile(r"\b(?:because|since)\b[^,;]*$", re.IGNORECASE)
_CODE = re.compile(r"`[^`]*`|(?<=\w)\([^()]*\)")
_OBJECTS = re.compile(r"\b(?:because|since|as (?:it|they)|due to|but|however|which would)\b", re.IGNORECASE)
_EXPLAINS = re.compile(r"(?:However|But|Unfortunately|This|That|It|The reason)\b")


class RejectedOption(NamedTuple):
    """An option that lost, with the reason if the text gives one."""

    text: str
    reason: str | None


def rejected_in(sentence: str) -> RejectedOption | None:
    """Return the option that a sentence turns down, where the sentence may be about anything."""
    if rejected := next(rejected_among([sentence], _VERDICTS), None):
        return rejected
    match = _match(sentence, _CONTRASTS)
    if not match:
        return None
    before = sentence[: match.start()]
    if _INSIDE_A_REASON.search(before) or (describes_a_fault(before) and not states_choice(sentence)):
        return None
    return RejectedOption(_option(sentence, match), None)  # A reason here is the choice's own.


def describes_a_fault(sentence: str) -> bool:
    return _DESCRIBES_A_FAULT.search(sentence) is not None


def weighs_options(sentence: str) -> bool:
    """Return whether a sentence turns an option down. "X, so that it shows Y instead of Z" only compares outcomes."""
    option, reason = rejected_in(sentence), reason_clause(sentence)
    return option is not None and (option.reason is not None or option.text not in reason)


def rejected_among(sentences: Sequence[str], phrases: Phrases) -> Iterator[RejectedOption]:
    """Yield the options that a paragraph's sentences turn down in these phrases."""
    for at, sentence in enumerate(sentences):
        if match := _match(sentence, phrases):
            reason = _reason(sentence[match.end("option") :], sentences[at + 1 : at + 3])
            yield RejectedOption(_option(sentence, match), reason or None)


def rejected_in_title(title: str) -> RejectedOption | None:
    """Return Y from a decision's title of the form "X over Y" or "X, not Y"."""
    match = _OVER.fullmatch(title)
    return RejectedOption(match["option"], None) if match else None


def other_of_two(sentence: str, choice: str) -> RejectedOption | None:
    """Return the side of "whether to X or Y" that has nothing in common with the choice."""
    match = _EITHER.search(sentence)
    if not match:
        return None
    first, second = words(match["first"]), words(match["second"])
    for_first, for_second = bool((first - second) & words(choice)), bool((second - first) & words(choice))
    return RejectedOption(match["second" if for_first else "first"], None) if for_first != for_second else None


def _match(sentence: str, phrases: Phrases) -> re.Match[str] | None:
    # Code and a call's brackets belong to the option, whatever punctuation and words they hold.
    masked = _CODE.sub(lambda code: "x" * len(code[0]), sentence).replace("’", "'")
    match = next(filter(None, (each.search(masked) for each in phrases)), None)
    option = _option(sentence, match) if match else ""
    is_too_long = len(option.split()) > _MAX_WORDS and phrases is not OFFERS  # An offer may be a whole proposal.
    return match if words(option) and not _VAGUE.match(option) and not is_too_long else None


def _option(sentence: str, match: re.Match[str]) -> str:
    return sentence[match.start("option") : match.end("option")].strip(" ,")


def _reason(rest: str, following: Sequence[str]) -> str:
    if match := _OBJECTS.search(rest):
        return re.sub(r"^(?:because(?! of)|since|as|but|however),? ", "", rest[match.start() :])
    return " ".join(following) if following and _EXPLAINS.match(following[0]) else ""
