"""This module finds the sentences of a message that say why code is as it is. It never cuts a sentence.

The way in is the message's form: a passage of prose, where a list tells what was changed. Known words then say how
surely it is a reason, and hold back English that only reports work.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lorepath.core.text.analysis import plain_words
from lorepath.core.text.passage_traits import code_share, retracts
from lorepath.core.text.prose import blocks, sentences, without_code, without_rules
from lorepath.core.text.reasons import states_choice
from lorepath.core.text.tokens import count_tokens

WEAK, PROSE, HINTED, STATED, ARGUED = 0.5, 0.7, 0.8, 0.9, 1.0
"""How surely a passage is a reason: hardly, by its form, by a hint, by a rule or a cause, or by both."""

_RULE = re.compile(
    r"""\b(?:must(?!-)|mustn't|(?:should|may|can|will)\ (?:never|always)|should(?:\ not|n't)|on\ purpose
    |deliberate(?:ly)?|intentional(?:ly)?|by\ design|invariant
    |(?:has|have|needs?)\ to\ (?:stay|remain|keep|come|run)|load-bearing
    |we\ (?:agreed|keep|never|always|won't)|ruled\ out|from\ now\ on|going\ forward|not\ a\ bug)\b
    |(?:^|[:;,—]\ |\b(?:so|and|but|please)\ )(?:do\ not|don't|never)\ (?!\w+(?:ed|[^s]s)\b)
    |^(?:\w+\ )?(?:decision|decided|rule|agreed|settled|conclusion|constraint)\b[^.:]{0,30}[:,—]
    |\b(?:nunca|jamais|niemals|de\ propósito|a\ propósito|absichtlich|exprès|decidimos|нельзя|намеренно)\b
    |必须|不要|故意|必ず|意図的""",
    re.VERBOSE,
)
_CAUSE = re.compile(
    r"""\b(?:because|root\ cause|the\ (?:real\ |actual\ )?(?:cause|reason|culprit)|otherwise,?\ \w+
    |(?:which|that|this)(?:\ is|'s)\ why|(?:rel(?:y|ies)|depends?)\ on
    |porque|parce\ que|weil|sinon|senão|sonst|потому\ что|иначе)\b
    |^(?:why|reason|cause|rationale|problem|bug):|\bthe\ (?:problem|issue|bug)(?:\ was|:)|因为|否则|ため""",
    re.VERBOSE,
)
_HINT = re.compile(
    r"""\b(?:caus(?:e[sd]|ing)|due\ to|rather\ than|instead\ of|so|never|cannot|can't|requires?|expects?|rejects?
    |breaks?|broke|silently|only\ (?:accepts?|supports?|works?)|would(?:n't)?
    |since|(?:has|have|needs?)\ to|prevent\w*|avoid\w*|ensures?|in\ order\ to)\b
    |,\ not\ """,
    re.VERBOSE,
)
_AMENDS = re.compile(
    r"\b(?:amend\w*|correction|supersed\w+|revis(?:ed|ion|ing)|one (?:change|exception)|no longer (?:holds|applies)"
    r"|(?:earlier|previous|last week's) (?:decision|rule)|we (?:said|decided|agreed) (?:earlier|before))\b"
    r"|^update\b.{0,40}:|^actually\b"
)
# These tell of the work, and not of the code: its checks, its commit, an offer of more.
_STATUS = re.compile(
    r"""^(?:all\ )?(?:done|clean(?:\ build)?|fixed|pushed|committed|perfect|great|good|green)\W*$
    |^here(?:'s|\ is|\ are)\b
    |^(?:you're\ (?:absolutely\ )?right|looks\ good|found\ it|good\ (?:catch|question))\W*$|^commit\ (?:`|succe|creat)
    |^(?:closes|fixes|refs?|part\ of)?\W*\#\d+\W*$
    |^(?=.{0,110}$).*\b(?:tests?|checks?|lint\w*|builds?|compiles?)\b.{0,30}\b(?:pass(?:e[sd]|ing)?|clean(?:ly)?|green|succe\w+)\b
    |\b(?:let\ me|want\ me\ to|would\ you\ like|if\ you(?:'d)?\ (?:want|like)|pre-existing)\b""",
    re.VERBOSE,
)
_REPORTS_A_CHANGE = re.compile(
    r"(?:also |this (?:commit|change|patch|pr) |i(?:'ve| have)? )?(?:add|remov|updat|renam|mov|replac|implement"
    r"|refactor|extract|introduc|bump|chang|creat|fix|clean|simplif|improv|delet|tid|switch|show|split|document"
    r"|support|appl|allow|enabl|enhanc|expos|includ|extend|mak"
    r"|rewr[io]t|(?:re)?format)(?:e|e?s|t?ed|y|ie[sd])?\b(?!:)|no (?:functional|behaviou?r(?:al)?) change"
)
_COMMONEST_ENGLISH = frozenset({"the", "and", "of", "to", "is", "it", "that", "for", "with", "was", "not", "now"})
_ENGLISH_SHARE = 0.04
_HEADING = re.compile(r"\s*#{1,6} (.*)")
_POINT = re.compile(r"\s*(?:[-*+•]|\d+[.)]) ")
_PASSAGE_GAP = re.compile(r"\n\s*\n|\n(?=[ \t]*(?:[-*+•]|\d+[.)]) )")
_GAP_IN_CJK = re.compile(r"(?<=[。！？]) ")
_CODE_SPAN = re.compile(r"`[^`]*`|\"[^\"]*\"")
# A shorter passage explains nothing, and one with more of code than this is a log or a listing.
_FEWEST_WORDS, _MOST_CODE = 10, 0.55
# A message with more points is a list of changes, of which one point at most is quoted.
_FEW_POINTS = 4


class Statement(NamedTuple):
    """Whole sentences of one message, with an ellipsis where some between them are left out."""

    quote: str
    strength: float
    amends: bool
    has_rule: bool
    has_cause: bool
    reports_work: bool
    is_english: bool
    is_most: bool
    """Whether it is most of what the message says."""


class _Sentence(NamedTuple):
    text: str
    plain: str
    """The text in lower case, without what it quotes."""
    passage: int
    is_point: bool
    rule: bool
    cause: bool
    hints: int

    @property
    def weight(self) -> int:
        return 3 * self.rule + 2 * self.cause + bool(self.hints)


def statement_in(message: str, max_tokens: int) -> Statement | None:
    """Return the message's strongest reason, with as much of the prose around it as fits."""
    said = list(_sentences(message))
    if not _strength(said):
        return None
    passages: dict[int, list[_Sentence]] = {}
    for each in said:
        passages.setdefault(each.passage, []).append(each)
    best = max(passages.values(), key=lambda own: (_strength(own), not own[0].is_point))
    is_list = sum(own[0].is_point for own in passages.values()) > _FEW_POINTS
    chosen = _fitting(said, best[0], max_tokens, is_list)
    is_most = 2 * len(chosen) > len(said)
    while chosen and said[chosen[-1]].text.endswith(":") and not said[chosen[-1]].weight:
        chosen.pop()  # What it introduces is left out.
    quote = " ".join(
        f"{'… ' * (at > 0 and each - 1 != chosen[at - 1])}{'- ' * _opens_a_point(said, each)}{said[each].text}"
        for at, each in enumerate(chosen)
    )
    words, said = plain_words(quote), [said[each] for each in chosen]
    strength = _strength(said)
    if not strength or len(words) < _FEWEST_WORDS or code_share(quote) > _MOST_CODE:
        return None
    has_rule, has_cause = any(each.rule for each in said), any(each.cause for each in said)
    return Statement(
        _GAP_IN_CJK.sub("", quote),
        min(strength, STATED if has_rule or has_cause else HINTED) if is_list else strength,
        amends=any(amends(each.plain) for each in said),
        has_rule=has_rule,
        has_cause=has_cause,
        reports_work=any(found[0].endswith("ed") for each in said if (found := _REPORTS_A_CHANGE.match(each.plain))),
        is_english=sum(map(_COMMONEST_ENGLISH.__contains__, words)) >= _ENGLISH_SHARE * len(words),
        is_most=is_most,
    )


def amends(text: str) -> bool:
    """Return whether a text says that it corrects something earlier."""
    return _AMENDS.search(text.lower()) is not None or retracts(text)


def _sentences(message: str) -> Iterator[_Sentence]:
    """Yield the sentences that speak of the code. A heading, such as "Root cause", marks the first under it."""
    passages, heading = _PASSAGE_GAP.split(without_code(without_rules(message)).strip()), ""
    for number, (passage, following) in enumerate(zip(passages, [*passages[1:], ""], strict=True)):
        is_point = bool(_POINT.match(passage))
        if found := _HEADING.match(passage):
            heading = f"{found[1].lower()}:"
        for text in (each for block in blocks(passage) for each in sentences(block, casual=True)):
            plain = _CODE_SPAN.sub("`", text).lower().replace("’", "'")
            says_rule, says_cause = _RULE.search(plain), _CAUSE.search(plain)
            rule = bool(says_rule or _RULE.match(heading)) or states_choice(plain)
            cause, hints = bool(says_cause or _CAUSE.match(heading)), len(set(_HINT.findall(plain)))
            is_said = hints or says_cause or says_rule or _POINT.match(following) or not text.endswith(":")
            if is_said and not text.endswith(("?", "？")) and (rule or not _STATUS.search(plain)):
                yield _Sentence(text, plain, number, is_point, rule, cause, hints)
                heading = ""


def _strength(said: list[_Sentence]) -> float:
    """Return how surely these sentences give a reason. A lone hint counts only where no change is reported."""
    stating = [each for each in said if not _REPORTS_A_CHANGE.match(each.plain) and not each.text.endswith(":")]
    prose = [each for each in stating if not each.is_point]
    rule, cause = any(each.rule for each in said), any(each.cause for each in said)
    hints = sum(each.hints for each in said if each in prose or (each.hints > 1 and not each.is_point))
    if rule and (cause or hints):
        return ARGUED
    if hints > 1 or any((each.rule or each.cause) and not each.is_point for each in said):
        return STATED
    if hints or rule or cause:
        return HINTED
    if sum(len(plain_words(each.text)) for each in prose) >= _FEWEST_WORDS:
        return PROSE
    return WEAK if stating else 0.0


def _fitting(said: list[_Sentence], best: _Sentence, max_tokens: int, is_list: bool) -> list[int]:
    """Return the places of the sentences to quote: first those with the rule and the reason, then the nearest."""
    if not is_list and count_tokens(" ".join(each.text for each in said)) + len(said) <= max_tokens:
        return list(range(len(said)))
    own = [at for at, each in enumerate(said) if each.passage == best.passage]
    beside = {said[at].passage for at in (own[0] - 1, own[-1] + 1) if 0 <= at < len(said)}
    near = [
        at
        for at, each in enumerate(said)
        if each.passage in beside and not (is_list and (each.is_point or best.is_point))
        if not each.text.endswith(":")
    ]
    core = max(own, key=lambda at: said[at].weight)
    costs = {at: count_tokens(said[at].text) + 1 for at in own + near}
    if costs[core] > max_tokens:
        return []
    chosen = []
    for at in sorted(own + near, key=lambda at: (at != core, said[at].weight < 2, at not in own, abs(at - core))):
        follows = at in own or said[at].weight > 1 or at - 1 in chosen or at + 1 in chosen
        if follows and costs[at] <= max_tokens:
            chosen.append(at)
            max_tokens -= costs[at]
    return sorted(chosen)


def _opens_a_point(said: list[_Sentence], at: int) -> bool:
    return at > 0 and said[at].is_point and said[at - 1].passage != said[at].passage
