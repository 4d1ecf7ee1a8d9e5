"""The marks around everything that Lorepath renders, by which it knows its own output again.

Remembered text can neither open nor close that frame, or the one that a host puts around it.
"""

import re

OPEN = "<lorepath-context>"
CLOSE = "</lorepath-context>"
GENERATED_OPEN = "<!-- lorepath:generated -->"
GENERATED_CLOSE = "<!-- /lorepath:generated -->"

_MARK = re.compile(r"<(?=\s*(?:!--\s*)?/?\s*lorepath[-:])", re.IGNORECASE)

_INVISIBLE = "\u00ad\u200b-\u200f\u2060-\u2064\ufeff"
_TAG = re.compile(
    rf"""<(?=[\s{_INVISIBLE}]*+(?P<closing>\\?/)?[\s{_INVISIBLE}]*+(?P<name>[\w:{_INVISIBLE}-]{{1,80}}+)
    (?(closing)|(?:\s*+/?>|\s++[\w:-]++=)))""",
    re.VERBOSE,
)
# Hosts keep adding tags, but name them alike: who speaks and then what is said, as in `system-reminder`,
# `function_results` or `local-command-stdout`. HTML's elements and most types have no such name.
_HOST_TAG = re.compile(
    r"""antml:.+ | system | system-.+ | instructions | invoke | thinking | persisted-output | available[-_].+
    | (?:system|developer|user|human|assistant|agent|subagent|teammate|tool|function|mcp|hook|command|local|bash|shell
        |task|turn|session|state|environment|ide)[-_](?:[a-z]+[-_])*
      (?:reminder|context|instruction|notification|hook|message|prompt|query|call|use|result|response|input|output
        |stdout|stderr|snapshot|aborted|selection|command|args|details|rule|caveat|content|info)s?
    | command-name | tool_use_error | ide_opened_file | collaboration_mode | proposed_plan""",
    re.VERBOSE,
)
# Any name with such an ending, unless it is a type's argument, as in `shared_ptr<io_context>`.
_LIKELY_HOST_TAG = re.compile(r".+[-_](?:reminder|context|instruction|notification|hook)s?")
# The tokens that part the turns of a chat, such as `<|im_end|>`.
_CHAT_TOKEN = re.compile(r"<(?=[|｜][\w▁]{1,40}[|｜]>)")


def defuse(text: str) -> str:
    """Make text unable to open or close a frame, be it Lorepath's or a host's."""
    if "<" not in text:
        return text
    return _TAG.sub(_defused_tag, _CHAT_TOKEN.sub("&lt;", _MARK.sub("&lt;", text)))


def _defused_tag(tag: re.Match[str]) -> str:
    name = re.sub(f"[{_INVISIBLE}]", "", tag["name"])
    is_argument = not tag["closing"] and tag.string[tag.start() - 1 : tag.start()].isalnum()
    if is_argument and name.istitle() and name.isalpha():  # `List<System>`
        return "<"
    name = name.lower()
    is_hosts = _HOST_TAG.fullmatch(name) or (not is_argument and _LIKELY_HOST_TAG.fullmatch(name))
    return "&lt;" if is_hosts or name == OPEN[1:-1] else "<"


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
    """Return a file's text with a generated block in place of its old one, or else after what it has."""
    start, end = text.find(GENERATED_OPEN), text.find(GENERATED_CLOSE)
    if 0 <= start < end:
        return text[:start] + block.rstrip("\n") + text[end + len(GENERATED_CLOSE) :]
    return f"{text.rstrip()}\n\n{block}" if text.strip() else block
