"""The marks around everything that Lorepath renders, by which it knows its own output again."""

import re

OPEN = "<lorepath-context>"
CLOSE = "</lorepath-context>"
GENERATED_OPEN = "<!-- lorepath:generated -->"
GENERATED_CLOSE = "<!-- /lorepath:generated -->"

_MARK = re.compile(r"<(?=\s*(?:!--\s*)?/?\s*lorepath[-:])", re.IGNORECASE)


def defuse(text: str) -> str:
    """Make text unable to open or close a frame."""
    return _MARK.sub("&lt;", text)


def without_own_output(text: str) -> str:
    """Blank every framed block, keeping the line numbers of what is left."""
    if "lorepath" not in text:
        return text
    for opening, closing in ((OPEN + "\n", "\n" + CLOSE), (GENERATED_OPEN + "\n", "\n" + GENERATED_CLOSE)):
        kept, position = [], 0
        while (start := text.find(opening, position)) >= 0 and (end := text.find(closing, start)) >= 0:
            end += len(closing)
            kept += [text[position:start], "\n" * text.count("\n", start, end)]
            position = end
        text = "".join(kept) + text[position:]
    return text


def with_generated(text: str, block: str) -> str:
    """A file's text with a generated block in place of its old one, or else after what it has."""
    start, end = text.find(GENERATED_OPEN), text.find(GENERATED_CLOSE)
    if 0 <= start < end:
        return text[:start] + block.rstrip("\n") + text[end + len(GENERATED_CLOSE) :]
    return f"{text.rstrip()}\n\n{block}" if text.strip() else block
