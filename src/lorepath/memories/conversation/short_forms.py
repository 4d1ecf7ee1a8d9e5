"""This module shortens what is said in a thread. It only leaves things out, and marks a cut with an ellipsis."""

import re

from lorepath.core.text.excerpts import ELLIPSIS, excerpt, one_line
from lorepath.core.text.prose import without_rules
from lorepath.core.text.tokens import TokenCounter

_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,400}\)")
_FENCED = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_BACKGROUND = re.compile(r"#+ *(?:context|background|problem|motivation)\b", re.IGNORECASE)
_POINT = re.compile(r"(?:[-*]|\d+[.)]) ")
_HARD_WRAP = re.compile(r"(?<=\S)\n[ \t]*(?![-*] |\d+[.)] |[#|>])(?=\S)")
_TRAILER = re.compile(r"^(?:[A-Z][a-z]+(?:-[A-Za-z]+)+: .*|\W*Generated with \[.*)$", re.MULTILINE)
_BARE_NUMBER = re.compile(rf"\n *\d+\. {ELLIPSIS}\Z")
_LINE_WIDTHS = (400, 280, 200, 140)
_OUTLINE_WIDTH = 120
# Far more than any budget shows of one message, and a bound on the work spent on a pasted log.
_MOST_CHARS = 20_000


def tidy(text: str) -> str:
    """Remove blank lines, rules, bold marks and the targets of links, which cost tokens and say little."""
    lines = (line.removesuffix("\\").rstrip() for line in _LINK.sub(r"\1", without_rules(text)).splitlines())
    return "\n".join(re.sub(r"\*\*(\w[^*]*)\*\*", r"\1", line) for line in lines if line.strip("-| \t"))


def without_code(text: str) -> str:
    """Return the text tidied, with an ellipsis for each block of code or output."""
    return _FENCED.sub(ELLIPSIS, tidy(text[:_MOST_CHARS]))


def opening(text: str, max_tokens: int, count: TokenCounter) -> str:
    """Return the start of a person's message, which is where their own words are."""
    if len(text) <= _MOST_CHARS and count(text) <= max_tokens:
        return text
    lines = (line.rstrip().removesuffix("\\") for line in text[:_MOST_CHARS].splitlines())
    return _start("\n".join(filter(None, lines)), max_tokens, count)


def report(text: str, max_tokens: int, count: TokenCounter) -> str:
    """Shorten an agent's message to every point in brief if that fits, or else to its start and its last line."""
    if len(text) <= _MOST_CHARS and count(text) <= max_tokens:
        return text
    whole = tidy(text[:_MOST_CHARS])
    if count(whole) <= max_tokens and len(text) <= _MOST_CHARS:
        return whole
    lines = without_code(text).splitlines()
    for width in _LINE_WIDTHS if len(lines) > 1 else ():
        brief = "\n".join(line if len(line) <= width else one_line(line, width) for line in lines)
        if count(brief) <= max_tokens and ELLIPSIS in brief:
            return brief
    # The last line often holds a question to the person, or the next step.
    closing = f"\n{lines[-1]}" if len(lines) > 2 and len(text) <= _MOST_CHARS else ""
    if not closing or count(closing) > max_tokens / 3 or lines[-1] == ELLIPSIS:
        return _start(whole, max_tokens, count)
    return _start("\n".join(lines[:-1]), max_tokens - count(closing), count) + closing


def commit_message(text: str, max_tokens: int, count: TokenCounter) -> str:
    """Return a commit's subject and the start of its body, without trailers."""
    subject, _, body = _TRAILER.sub("", text[:_MOST_CHARS]).partition("\n")
    return _start(tidy(f"{subject}\n{_unwrapped(body)}"), max_tokens, count)


def outline(plan: str, max_tokens: int, count: TokenCounter) -> str:
    """Return a plan's headings and points, without the background with which most plans start."""
    if len(plan) <= _MOST_CHARS and count(plan) <= max_tokens:
        return plan
    kept: list[str] = []
    in_background = False
    for line in tidy(_unwrapped(_FENCED.sub("", plan[:_MOST_CHARS]))).splitlines():
        is_heading = line.startswith("#")
        if is_heading:
            in_background = bool(kept and _BACKGROUND.match(line))
        follows_heading = not kept or kept[-1].startswith("#")
        if not in_background and (is_heading or _POINT.match(line) or (follows_heading and line[-1] != ":")):
            kept.append(one_line(line, _OUTLINE_WIDTH))
    return _start("\n".join([*kept, ELLIPSIS]) if len(kept) > 2 else plan, max_tokens, count)


def _unwrapped(text: str) -> str:
    """Put each paragraph and point on one line. A heading stays apart from what follows it."""
    return _HARD_WRAP.sub(" ", re.sub(r"(?m)^#.*", "\\g<0>\n", text))


def _start(text: str, max_tokens: int, count: TokenCounter) -> str:
    return _BARE_NUMBER.sub(f" {ELLIPSIS}", excerpt(text, {}, max_tokens, count))
