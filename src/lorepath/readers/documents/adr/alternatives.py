"""This module works out which of a record's options were rejected, and why.

The chosen option is never among them: where a list must include it and it cannot be told which it is,
only the options that the record itself marks as rejected are given.
"""

import re
from dataclasses import dataclass

from lorepath.core.model.records import Passage
from lorepath.core.text.prose import clip, share, words
from lorepath.readers.documents.adr.options import CONS, DESCRIPTION, MAX_COMPARED, ORDINAL, PROS, VERDICT, Option
from lorepath.readers.documents.adr.plain_text import BECAUSE, first_sentence, plain_sentences
from lorepath.readers.documents.adr.tree import Node, prose, walk
from lorepath.readers.documents.markup.inline import plain

MAX_ALTERNATIVE = 300
MAX_REASON = 500
# The share of an option's words that the decision must repeat, where it does not quote the option.
_ENOUGH_SHARED = 0.5

_MARKED_CHOSEN = re.compile(
    r"[(\[](?:the )?(?:chosen|selected|accepted|preferred|recommended|proposed|adopted|winner"
    r"|this (?:adr|decision|proposal))\b"
    r"[^()\[\]]{0,20}[)\]]|^(?:chosen|selected|accepted)(?:[.:!,]|$)"
    r"|[-–—:✅⭐] ?(?:chosen|selected|accepted)$"
    r"|^[✅✔]|[✅✔]\W?$",
    re.IGNORECASE,
)
_MARKED_REJECTED = re.compile(r"\s?[(\[](?:rejected|discarded|not (?:chosen|selected|recommended))[)\]]", re.IGNORECASE)
_TURNED_DOWN = re.compile(
    r"\b(?:rejected|discarded|discounted|dismissed|ruled out|decided against|not (?:chosen|selected))\b",
    re.IGNORECASE,
)
_PICKS = re.compile(
    r"\b(?:cho(?:se|sen|ose)|select(?:ed)?|go(?:ing)? (?:with|for)|went with|adopt|picked"
    r"|decided (?:on|for|to))\b",
    re.I,
)
_CONTRAST = re.compile(
    r"\b(?:instead of|rather than|over|because|since|not|from|replac\w+|in place of|avoid|but)\b", re.I
)
_BAD, _GOOD = (
    "bad|mauvaise?|négatif|schlecht|mal[oa]|ruim|坏|不好|悪い",
    "good|bon(?:ne)?|bien|positif|gut|buen[oa]|bo[ma]|好|良い",
)
_SINCE = rf"(?: ?[,:] |[，、：])(?:(?:{BECAUSE})(?::? |(?<![a-z])))?"
_AGAINST = re.compile(rf"(?:{_BAD}){_SINCE}|bad because |[❌👎➖✗]\W*|\(-\) |[-−] ", re.IGNORECASE)
_FOR = re.compile(rf"(?:{_GOOD}){_SINCE}|[✅👍➕✓]\W*|\(?\+\)? ", re.IGNORECASE)
_IN_FAVOUR = re.compile(rf"(?:{_GOOD}|neutral|neutre|pro) ?[,:，、]|[✅👍➕✓+]|\(\+\)|<?https?://\S+$", re.IGNORECASE)
_EXAMPLES = re.compile(r"(?:.* )?examples?")
_OBJECTION = re.compile(r"\b(?:but|however|unfortunately|the (?:problem|downside|drawback))\b", re.IGNORECASE)
_FAULT = re.compile(
    r"\b(?:too|not|no|cannot|\w+n['’]t|lacks?|requires?|needs?|would|adds|expensive|costly|slow\w*"
    r"|hard\w*|complex"
    r"|overkill|poor\w*|heavy|however)\b|(?<=.{9})\bbut\b",
    re.IGNORECASE,
)
_PLACES = ("first", "second", "third", "fourth", "fifth")
_BY_PLACE = re.compile(rf"\b({'|'.join(_PLACES)}|final|last) (?:option|alternative|approach)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Verdict:
    """A verdict is what a record says of its decision, from which the chosen option can be told."""

    title: str
    choice: str
    quotes_option: bool
    discussion: list[Node]


def chosen_options(options: list[Option], verdict: Verdict) -> list[Option]:
    """Return the options that the record chose. There is usually one, but a decision may combine several."""
    if marked := [option for option in options if _is_marked_chosen(option)]:
        return marked
    candidates = [option for option in options if not _is_marked_rejected(option)]
    statement = plain(verdict.choice)
    if verdict.quotes_option and (exact := [each for each in candidates if _is_called(each, statement)]):
        return exact
    opening = [first_sentence(node.value) for node in verdict.discussion[:1]]
    picking = [each for node in verdict.discussion for each in plain_sentences(node.text) if _PICKS.search(each)]
    claims = [statement] if verdict.quotes_option else [_claim(each) for each in picking[:3] + opening]
    for claim in claims:
        if referred := _referred_to(claim, candidates, len(options)):
            return referred
    for claim in (*claims, _claim(verdict.title)):
        if best := _best_match(claim, candidates, quoted=verdict.quotes_option):
            return best
    return []


def rejected_options(options: list[Option], chosen: list[Option], verdict: Verdict) -> list[Passage]:
    lost = [
        option
        for option in options
        if option not in chosen[:MAX_COMPARED] and not _is_marked_chosen(option)
        if chosen or not option.among_all or _is_marked_rejected(option)
    ]
    return [
        Passage(
            text=clip(_text(option), MAX_ALTERNATIVE),
            reason=clip(_reason(option, options, verdict if place < MAX_COMPARED else None), MAX_REASON) or None,
            start_line=option.start,
            end_line=option.end,
        )
        for place, option in enumerate(lost)
    ]


def merits(option: Option, options: list[Option], verdict: Verdict) -> str:
    """Return what speaks for an option, as the record says it under the option or else in its decision."""
    nodes = list(walk(option.details))
    in_favour = _joined([text for node in nodes for text in _arguments(node, PROS, _FOR)])
    if in_favour or any(_arguments(node, CONS, _AGAINST) for node in nodes):
        return in_favour
    return _remarks(option.details) or ("" if verdict.quotes_option else _discussed(option, options, verdict))


def _is_called(option: Option, statement: str) -> bool:
    names = (option.name, option.name + option.remark)
    return statement.strip(" .").casefold() in (name.strip(" .").casefold() for name in names)


def _claim(sentence: str) -> str:
    """Return what a sentence argues for, without what it argues against."""
    sentence = re.sub(r"\b(?:replace|from) .*? (?:with|by|to) ", "", sentence, flags=re.IGNORECASE)
    return "" if _TURNED_DOWN.search(sentence) else _CONTRAST.split(sentence)[0]


def _verdicts(option: Option) -> list[Node]:
    return [node for node in walk(option.details) if node.label and VERDICT.fullmatch(node.name)]


def _is_marked_chosen(option: Option) -> bool:
    rulings = [plain(node.value or node.label.partition(": ")[2]) for node in _verdicts(option)]
    return any(_MARKED_CHOSEN.search(text) for text in (option.name, _remark(option)[:40], *rulings))


def _is_marked_rejected(option: Option) -> bool:
    rulings = [node.text[:80] for node in _verdicts(option)]
    return bool(_MARKED_REJECTED.search(option.name)) or any(map(_TURNED_DOWN.search, [option.remark, *rulings]))


def _referred_to(text: str, options: list[Option], count: int) -> list[Option]:
    """Return the options that a text calls `option 2` or `the second option`."""
    ordinals = {match["ordinal"].lower() for match in re.finditer(ORDINAL, text)}
    ordinals |= set(re.findall(r"[Oo]ptions (\d) and", text) + re.findall(r"[Oo]ptions? \d and (\d)", text))
    for place in map(str.lower, _BY_PLACE.findall(text)):
        ordinals.add(str(_PLACES.index(place) + 1 if place in _PLACES else count))
    return [option for option in options if option.ordinal in ordinals]


def _best_match(claim: str, options: list[Option], *, quoted: bool) -> list[Option]:
    def score(option: Option) -> tuple[float, float]:
        name = re.sub(r" \([^()]*\)", "", option.name)
        said, saying = share(name, claim), share(claim, f"{option.name} {option.remark}")
        return max(said, saying if quoted else 0.0), said + saying

    def qualifies(option: Option) -> bool:
        # A list of alternatives is presumed to leave the choice out, unless the decision repeats it.
        return score(option)[0] >= (_ENOUGH_SHARED if option.among_all else 1.0)

    ranked = sorted(filter(qualifies, options), key=score, reverse=True)
    if not ranked:
        return []
    best = ranked[0]
    # `A and B` chooses both, but `A with B` does not also choose `A`.
    also = [each for each in ranked[1:] if share(each.name, claim) == 1 and not words(each.name) <= words(best.name)]
    return [best, *also, *(each for each in ranked[1:] if score(each) == score(best))]


def _text(option: Option) -> str:
    text = option.name + option.remark if _describes(option) else option.name
    return _MARKED_REJECTED.sub("", text).removesuffix(".")


def _remark(option: Option) -> str:
    return option.remark.lstrip(" :;.,–—-")


def _describes(option: Option) -> bool:
    """Return whether an option's remark goes on describing it, rather than saying why it lost."""
    if _TURNED_DOWN.search(option.remark):
        return False
    return bool(option.details) or (option.among_all and not _FAULT.search(option.remark))


def _reason(option: Option, options: list[Option], verdict: Verdict | None) -> str:
    """Return why an option lost: the record's ruling, else its arguments against, else what the decision says."""
    rulings = [_said(node) for node in _verdicts(option)]
    ruling = next((text for text in rulings if len(words(text)) > 1), "")
    against = _joined([text for node in walk(option.details) for text in _arguments(node, CONS, _AGAINST)])
    discussed = _discussed(option, options, verdict) if verdict else ""
    remark = "" if _describes(option) else _remark(option)
    return ruling or against or _from_objection(remark) or discussed or _remarks(option.details)


def _said(node: Node) -> str:
    return _joined([plain(node.value), *(plain(each.text) for each in prose(node.children))])


def _arguments(node: Node, label: re.Pattern[str], opening: re.Pattern[str]) -> list[str]:
    """Return one side's arguments, whether they stand under a label or each open with a mark."""
    if node.label and label.fullmatch(node.name):
        return [_said(node)]
    match = opening.match(text := plain(node.text)) if node.kind == "item" else None
    return [text[match.end() :]] if match else []


def _discussed(option: Option, options: list[Option], verdict: Verdict) -> str:
    """Return what the decision's own text says of an option, by its number or by its name."""
    for node in verdict.discussion[:MAX_COMPARED]:
        said = plain_sentences(node.text)
        for index, sentence in enumerate(said[:MAX_COMPARED]):
            if _referred_to(sentence, [option], len(options)):
                others = _referred_to(" ".join(said), options, len(options))
                return " ".join(said[index:]) if others == [option] else sentence
            if share(option.name, sentence) == 1 and not sentence.lower().startswith("chosen option"):
                return sentence
    return ""


def _remarks(details: list[Node]) -> str:
    """Return what is said under an option without its merits, from the first objection if there is one."""
    neutral = (PROS, DESCRIPTION, _EXAMPLES)
    kept = [node for node in details if not any(kind.fullmatch(node.name) for kind in neutral)]
    texts = [plain(node.value) for node in prose(kept) if not _IN_FAVOUR.match(node.text)]
    return _from_objection(_joined(texts))


def _from_objection(text: str) -> str:
    said = plain_sentences(text)
    at = next((index for index, sentence in enumerate(said) if _OBJECTION.search(sentence)), 0)
    return " ".join(said[at:])


def _joined(texts: list[str]) -> str:
    unique = list(dict.fromkeys(filter(None, texts)))
    ended = [text + (" " if text.endswith((".", ":", "!", "?", ";")) else "; ") for text in unique[:-1]]
    return "".join(ended + unique[-1:])
