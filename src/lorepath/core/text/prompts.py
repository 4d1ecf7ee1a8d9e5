"""What a prompt asks, apart from what was pasted into it or put there by a program, and whether it asks anything."""

import re
from functools import cache
from typing import Literal

from lorepath.core.text.analysis import query_terms, stem
from lorepath.core.text.english import CHAT_WORDS, FRAMING_WORDS
from lorepath.core.text.passage_traits import code_share
from lorepath.core.text.prose import questions

# Hosts wrap notifications, other agents' messages and command output in tags of two words, as no HTML tag is.
_HOST_BLOCK = re.compile(r"<((?!pasted)[a-z]++(?:[-_][a-z]++)++)[^<>]*+>.*?(?:</\1>|\Z)", re.DOTALL)
_OPENS_WITH_TAG = re.compile(r"\s*<[a-z]+[-_][a-z]")
_HOST_OPENINGS = (
    *("[Request interrupted", "This session is being continued from", "Caveat: The messages below"),
    *("Stop hook feedback:", "Base directory for this skill:", "Another Claude session sent a message"),
)
_PASTED_BLOCK = re.compile(r"```.*?(?:```|\Z)|<(pasted[-_]\w+)[^<>]*>.*?</\1[^<>]*>", re.DOTALL)
_LOG_LINE = re.compile(
    r"\s{4}|\t|\s*(?:\W{0,2}\d[\d:./T-]{6}|\[|[>$❯+|#]|at \S+ ?\(|File \"|Traceback|npm "
    r"|(?:[A-Z]{3,8}|\w*(?:Error|Exception))[:\]]"
    r"|(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|PASS|FAIL|ok)\s+\S*[./:])|.{0,30}\b(?:TRACE|DEBUG|INFO|WARN)\b"
)
_SHORTEST_PASTE, _CODE_LINE = 3, 0.5
_ASKS = re.compile(r"\W*(?:why|what|when|where|which|who|how|did|does|do (?:we|i)|is|are|was|were)\b", re.IGNORECASE)
_POLITE_REQUEST = re.compile(
    r"\W*(?:\w+\W+)?(?:can|could|would|will) (?:you|we)\b(?! (?:tell|explain|remind))", re.IGNORECASE
)
_ASKS_FOR_A_PLACE = re.compile(r"\W*(?:where|(?:which|what) (?:file|module|function|class))", re.IGNORECASE)
_HOW_TO = re.compile(r"\W*how (?:to|(?:do|can|should) (?:i|we|you))\b", re.IGNORECASE)
_ASKS_FOR_A_RULE = re.compile(r"\W*(?:\w+ ){0,2}(?:how to|(?:do|can|may|must|should) (?:i|we))\b", re.IGNORECASE)
_ORDER = re.compile(
    r"\W*(?:\w+(?:\(.*\))?!?:|(?:please|let'?s|add|fix|make|remove|delete|drop|update|change|rename|move|implement"
    r"|refactor|write|create|support|use|replace|handle|allow|improve|migrate|upgrade|extract|split) )",
    re.IGNORECASE,
)
_TOPIC_WORDS = 6
_LONG_CHARS, _READ_CHARS = 400, 50_000
_TELLING_IN_A_QUESTION = 3


def typed_part(prompt: str) -> str:
    """Return the prompt without what its host wrote. Nothing is left of a notification or another agent's message."""
    if prompt.lstrip().startswith(_HOST_OPENINGS):
        return ""
    return _HOST_BLOCK.sub("", prompt).strip() if _OPENS_WITH_TAG.match(prompt) else prompt


def request_in(prompt: str) -> str:
    """Return the words to search for: those around a pasted log or block of code, if they say enough by themselves."""
    if len(prompt) > _READ_CHARS:
        prompt = f"{prompt[: _READ_CHARS // 2]}\n{prompt[-_READ_CHARS // 2 :]}"
    lines = [line for line in _PASTED_BLOCK.sub("", prompt).splitlines() if line.strip()]
    prose = [line for line in lines if not is_pasted(line)]
    own = "\n".join(prose if len(lines) - len(prose) >= _SHORTEST_PASTE else lines)
    # Output can read like prose. A question of some substance at either end of a long text is what is asked.
    ends = dict.fromkeys((lines[0], lines[-1])) if len(own) > _LONG_CHARS and len(lines) > _SHORTEST_PASTE else ()
    asked = " ".join(each for line in ends for each in questions(line[-_LONG_CHARS:]))
    if len(subject_terms(asked)) >= _TELLING_IN_A_QUESTION:
        return asked
    return own if len(subject_terms(own)) >= 2 else prompt


def form_of(request: str) -> Literal["question", "topic", "task"]:
    """Return whether a request wants an answer or work. A topic (a few bare words, or "where is …") may want either."""
    if len(request) > _LONG_CHARS or _POLITE_REQUEST.match(request):
        return "task"
    if request.rstrip().endswith(("?", "？")) or _ASKS.match(request):
        return "topic" if _ASKS_FOR_A_PLACE.match(request) else "question"
    return "topic" if len(request.split()) <= _TOPIC_WORDS and not _ORDER.match(request) else "task"


def asks_how_to(request: str) -> bool:
    return _HOW_TO.match(request) is not None


def subject_terms(text: str) -> list[str]:
    """Return the text's terms that could name a subject. A go-ahead, thanks or "commit and push" has none."""
    if text.strip().startswith("/"):  # The name of a slash command is the host's word.
        text = text.strip().partition(" ")[2]
    weights = query_terms(text, or_stop_words=False)
    return [term for term in weights if term not in _empty_terms() and not (term.isdigit() and len(term) < 3)]


def is_vague(request: str) -> bool:
    """Return whether a request names no subject. A stray word among steering ones, such as a typo, is no subject."""
    telling = len(subject_terms(request))
    return telling == 0 or (telling == 1 and len(query_terms(request)) > 2)


def asks_how_things_are_done(request: str) -> bool:
    """Return whether a rule could answer the request, such as "may I push to main?", whose words are small talk."""
    return _ASKS_FOR_A_RULE.match(request) is not None and len(query_terms(request, or_stop_words=False)) > 1


def is_pasted(line: str) -> bool:
    return not line.rstrip().endswith(("?", "？")) and bool(_LOG_LINE.match(line) or code_share(line) > _CODE_LINE)


@cache
def _empty_terms() -> frozenset[str]:
    return frozenset(map(stem, CHAT_WORDS | FRAMING_WORDS))
