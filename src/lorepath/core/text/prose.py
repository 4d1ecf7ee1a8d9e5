"""Splitting prose into paragraphs, sentences and words. `sentence_starts` decides where a sentence ends.

Every pattern here is bounded or possessive, so the time taken is linear in the length of the text. The index's
passages end where sentences do, so `passages.py` says what to raise after a change to that.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

SENTENCE_CHARS = 600
"""The length to which a sentence is cut before patterns run on it, which bounds what they can cost."""
_MOST_CHARS = 20_000

_ITEM = r"(?:[-*+•]|\d{1,3}[.)])[ \t]"
# A code span is matched only so that the marks inside it are passed over.
_POSSIBLE_END = re.compile(
    rf"""(?=[`.!?。！？\n])(?:
        (?P<code>`{{3,}}+|``[^\n]{{1,200}}?``|`(?:[^`\n]|\n(?!\n)){{1,200}}+`)
      | (?P<marks>[.!?]++)(?P<closers>[*_"'”’)\]]{{0,3}}+)(?P<gap>\s*+)
      | [。！？]++(?:[」』）”]|\*\*(?=\s))*+\s*+
      | \n[ \t\r]*+(?:\n\s*+|(?={_ITEM}))
    )""",
    re.VERBOSE,
)
_BLOCK_STARTS = re.compile(rf"\n[ \t\r]*+(?:\n|{_ITEM})")
# Something always follows these, so their full stop ends no sentence.
_LEADS_ON = re.compile(r"(?<![\w./-])(?:(?i:e\.?g|i\.?e|vs|cf|viz|approx|incl|a\.k\.a|w\.r\.t)|Mrs?|Ms|Dr|Prof|Fig)\Z")
_LIST_NUMBER = re.compile(r"(?:\A|\n|[.!?:|] )[ \t*#>/]*\d{1,2}\Z")
_LOOK_BACK = 12

_FENCED = re.compile(r"^[ \t]*+```.*?(?:^[ \t]*+```[ \t]*+$|\Z)", re.DOTALL | re.MULTILINE)
_BLOCK_GAP = re.compile(r"\n\s*\n|\n(?=[ \t]*+(?:[-*+] |\d++[.)] |[#|>]))")
_MARKER = re.compile(r"^\s*+(?:[-*+>]|\d++[.)])\s+")
_LEAD = r"\*\*(?P<bold>[^*]+)(?:(?<=[:.])\*\*|\*\*(?! ?[a-z(,]))|(?P<plain>.{3,160}?)(?: [-–—]{1,2} |: )"
_FILLERS = frozenset(
    re.findall(
        r"\w+",
        """a adopt an and approach are as at be by choose chose chosen decide decided for from go going has
        have in is it its of on option or our shall should solution that the this to use used using we will
        with""",
    )
)


def sentence_starts(text: str, *, casual: bool = False) -> Iterator[int]:
    """Yield the offset of each sentence after the first. A paragraph and a list's item each start a sentence.

    In edited prose, a full stop before a word in lower case is taken to be an abbreviation's. In `casual` text, such
    as a prompt, it ends the sentence.
    """
    for found in _POSSIBLE_END.finditer(text):
        if found.end() < len(text) and not found["code"] and (not found["marks"] or _is_end(found, casual)):
            yield found.end()


def _is_end(found: re.Match[str], casual: bool) -> bool:
    text, at, following = found.string, found.start(), found.string[found.end()]
    if not found["gap"]:  # The mark is inside a name or a number, unless someone typed "no..use the other".
        return casual and found[0] == ".." and text[at - 1 : at].isalnum() and following.isalpha()
    if "\n" in found["gap"] and _BLOCK_STARTS.search(text, at, found.end() + _LOOK_BACK // 2):
        return True
    since = max(0, at - _LOOK_BACK)
    if found["marks"] == "." and (_LEADS_ON.search(text, since, at) or _LIST_NUMBER.search(text, since, at)):
        return False
    if found["closers"]:  # A quotation or an aside may end while its sentence goes on.
        return following.isupper() or following in "`*"
    return casual or not following.islower()


def sentences(text: str, *, casual: bool = False) -> list[str]:
    """Return the sentences of a text, each as it was written."""
    cuts = pairwise([0, *sentence_starts(text, casual=casual), len(text)])
    return [sentence for start, end in cuts if (sentence := text[start:end].strip())]


def ends_sentence(text: str) -> bool:
    """Return whether the text stops at the end of a sentence."""
    followed = f"{text.rstrip()[-2 * _LOOK_BACK :]} A"
    return len(followed) - 1 in sentence_starts(followed)


def questions(text: str) -> list[str]:
    """Return the sentences that end in a question mark."""
    return [each for each in sentences(text, casual=True) if each.rstrip("!*_\"'”’)」").endswith(("?", "？"))]


def clip(text: str, limit: int) -> str:
    """Return at most `limit` characters of the text, ending with a sentence if that keeps a fair part."""
    text = text.strip()
    if len(text) <= limit:
        return text
    for start in reversed(list(sentence_starts(text[:limit]))):
        kept = text[:start].rstrip()
        if len(kept) > limit // 3 and not kept.endswith(":"):
            return kept
    return (text[: limit - 1].rpartition(" ")[0] or text[: limit - 1]).rstrip(" ,;:\n") + "…"


def without_code(markdown: str) -> str:
    """Return the opening of a Markdown text without its fenced code."""
    return _FENCED.sub("", markdown[:_MOST_CHARS])


def without_rules(text: str) -> str:
    """Return a text with an empty line for each rule that is drawn in box characters, with or without a label."""
    return re.sub(r"(?m)^[^\n─━═]{0,20}[─━═]{8,}\W{0,2}$", "", text)


def blocks(markdown: str, *, bold: bool = False) -> list[str]:
    """Return each paragraph and point on one line, without code, headings and tables. `bold` keeps those marks."""
    found = _BLOCK_GAP.split(re.sub(r"(?m)^#{1,6} .*", "", without_code(markdown)))
    lines = (" ".join(_MARKER.sub("", each).replace("**", "**" * bold).split()) for each in found)
    return [each for each in lines if each.strip("-=") and not each.startswith("|")]


def markdown_sentences(markdown: str) -> list[str]:
    """Return the sentences of a Markdown text's paragraphs and points, each on one line."""
    return [each[:SENTENCE_CHARS] for block in blocks(markdown) for each in sentences(block)]


def split_point(point: str) -> tuple[str, str]:
    """Return a point's lead, which is in bold or before a dash or a colon, and the rest of the point."""
    match = re.match(_LEAD, point)
    lead, rest = (match["bold"] or match["plain"], point[match.end() :]) if match else (point, "")
    return lead.replace("**", "").strip(": " if rest else " "), rest.replace("**", "").lstrip(" :–—-")


@lru_cache(maxsize=256)
def words(text: str) -> frozenset[str]:
    """Return the words that tell one option from another, without their commonest endings."""
    found = re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+[+#]*", text[:SENTENCE_CHARS].casefold())
    return frozenset(re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word) for word in found if word not in _FILLERS)


def share(part: str, whole: str) -> float:
    """Return how much of `part` is said in `whole`, from 0 to 1."""
    return len(words(part) & words(whole)) / len(words(part)) if words(part) else 0.0
