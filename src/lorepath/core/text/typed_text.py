"""What a person typed into a prompt, apart from what they pasted or a program put there. Each line is verbatim."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lorepath.core.text.frame import without_own_output
from lorepath.core.text.prompts import is_pasted, typed_part
from lorepath.core.text.prose import sentences

# A paste, another agent's message or a host's note. Hosts' tags have two words, as no HTML tag has.
_MARKED = re.compile(
    r"""(?:^[ ]*+|(?=<pasted)|(?=<\w+-message\b))<([a-z]++(?:[-_][a-z]++)++)[^<>]*+>.*?(?:</\1\b[^<>]*>|\Z)
    |(```|~~~|\"\"\").*?(?:\2|\Z)|\[Pasted[ ]text[^\]\n]{0,40}\]""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
# People type prose and plain lists. A line like these begins a plan, a review, a mail, or a program's output.
_PASTE_BEGINS = re.compile(
    r"""\#{1,6}[ ]|-{3,}$|(?:[-*][ ]|\d+\.[ ])?\*\*\S|\|.*\|$|[⏺●⎿]|(?:From|Subject):[ ]|Dear[ ]\w|diff[ ]--git
    |Traceback|[$❯➜][ ]|[\w.-]{1,40}@\S{1,60}[ ].{0,60}[$%][ ]|\w{0,40}(?:[Ee]rror|Exception)(?:\[\w+\])?:[ ]
    |\W{0,2}(?:time=)?\d{2,4}[:/-]\d\d[:/-]\d\d""",
    re.VERBOSE,
)
_REPORTS = re.compile(r"\b(?:wrote|writes|says|replied|reads)\s?:")
_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.):]) +")
_LINE_END = re.compile(r"\n(?:\n|(?![a-z]))")
# Hardly anyone types more than this at once, so a longer prompt is read only as far as its first paragraph.
_TYPED_CHARS = 2500
_END_CHARS, _FIRST_LINES = 10_000, 100


@lru_cache(maxsize=2)  # Each deriver asks about the same prompt.
def typed_text(prompt: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(_typed_lines(prompt))).strip()


def typed_sentences(prompt: str) -> list[str]:
    """Return the typed sentences, without a list's marks. An aside in brackets stays with the sentence before it.

    A line in lower case may carry on a wrapped sentence.
    """
    lines = (
        line[found.end() :] if (found := _ITEM.match(line)) else line for line in _LINE_END.split(typed_text(prompt))
    )
    whole: list[str] = []
    for sentence in (each for line in lines for each in sentences(line, casual=True)):
        whole.append(f"{whole.pop()} {sentence}" if whole and sentence.startswith(("(", "（")) else sentence)
    return whole


def _typed_lines(prompt: str) -> Iterator[str]:
    """Yield the lines that the person typed.

    A paste that nothing marks is taken to run to the end, but for a question in a last paragraph of its own.
    """
    prompt = without_own_output(prompt)
    if len(prompt) > 2 * _END_CHARS:
        prompt = f"{prompt[:_END_CHARS]}\n{prompt[-_END_CHARS:]}"
    text = typed_part(_MARKED.sub("\0", prompt)).strip()
    # What introduces a marked paste introduces nothing else.
    lines = [line.rstrip() for line in text.replace("\0", "\n\0\n").splitlines()]
    for number, line in enumerate(lines[:_FIRST_LINES]):
        following = next((each for each in lines[number + 1 : number + 4] if each), "")
        if _PASTE_BEGINS.match(line.lstrip()) or (not line and len(text) > _TYPED_CHARS):
            break
        if line == "\0" or line.lstrip().startswith(">") or (len(lines) > 1 and is_pasted(line[:_TYPED_CHARS])):
            continue
        reported = _REPORTS.search(line, 0, _TYPED_CHARS)
        yield line[: reported.end() if reported else _TYPED_CHARS]
        is_typed_list = _ITEM.match(following) and not reported
        if (reported or line.endswith((":", "："))) and following != "\0" and not is_typed_list:
            break
    else:
        return
    if number + 2 < len(lines) and not lines[-2] and lines[-1].endswith(("?", "？")):
        yield from ("", lines[-1][:_TYPED_CHARS])
