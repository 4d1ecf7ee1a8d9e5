"""The lines of an error: how one is known again, which of them say why a call failed, and what kind of error it is.

The words listed here only choose among the lines of a known failure, or hold something back.
"""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator

from lorepath.core.shell import SHELLS

LINE_CHARS = 240
# Errors come at the start or the end. This many characters of each are looked at.
_END_CHARS = 16_000
_UNUSUAL_LINES, _OUTER_LINES = 8, 3

SIGNED = re.compile(r"(?:\S*/)?([A-Za-z(][\w.()-]*) ?:(?:\w+:)?(?:\d+:| \w+ \d+ ?:)? (?!warning)(.+)")
"""This matches `program: complaint`, as Unix tools and shells write it."""

_REFUSED = r"(?:illegal|invalid|unknown|unrecogni[sz]ed|unexpected)"
_CAUSE = (
    r"no such file|not found|permission denied|not permitted|could not|cannot|can't|unable to"
    rf"|{_REFUSED} (?:\w+ )?(?:option|flag|argument|\w*command)|(?:syntax|parse) error"
)
_NAMES_CAUSE = re.compile(_CAUSE, re.IGNORECASE)
# A compiler or a linter begins a finding with its place. Any other label there may be a warning's, in some language.
_AT_A_PLACE = re.compile(
    r"[^\s:]+(?::\d+){,2}(?: ?:| -) (?:fatal )?error(?: [A-Z]+\d+)? ?: |[^\s:]+\.\w+:\d+:\d+: (?!\w+ ?: )"
)
# A label of severity begins the line, or follows the name of its program.
_LABEL = re.compile(
    r"\W{0,3}(?:(?i:fatal(?: error)?|panic|error)(?: ?\[\w+\]| [A-Z]+\d+)?: |[\w.]+(?:Error|Exception): |ERR_"
    r"|[a-z]+ (?:error |ERROR |ERR!)|\S+: \*{3} )"
)
_FAILED_TEST = re.compile(r"\s*(?:--- FAIL|FAIL(?:ED)?\b|\(fail\)|E {3})")
# A cross marks a failed test, and also a linter's finding.
_MARKED = re.compile(rf"{_FAILED_TEST.pattern}|\s*[×✗✖] ")
_MENTIONS = re.compile(rf"\b(?:errors?|failed|{_CAUSE})\b", re.IGNORECASE)

# A fault that passes, a wait that ran out, a conflict, or a refusal by a guard, which no lesson may teach a way round.
_NO_MISTAKE = re.compile(
    r"timed? ?out (?:after|waiting)|timed out|TimeoutError|deadline exceeded|could not resolve host|\bECONN|ETIMEDOUT"
    r"|EAI_AGAIN|\bENOTFOUND|connection (?:reset|refused|closed)|temporar(?:il)?y|rate limit|network is|stream error"
    r"|(?:HTTP|status(?: code)?|error):? (?:429|5\d\d)\b|TLS handshake|index\.lock|CONFLICT \(|could not apply"
    r"|\(fetch first\)|\(non-fast-forward\)"
    r"|permission (?:for this action|to use)|denied by|blocked by|rejected by (?:the )?user|tool call errored"
    r"|error connecting|InputValidationError|\ABlocked: ",
    re.IGNORECASE,
)
_WORK_UNDER_WAY = re.compile(
    rf"^{_FAILED_TEST.pattern}|AssertionError|\bexpect\(|\b[1-9]\d* (?:fail|failed|failing)\b"
    r"|error (?:TS|CS)\d|error\[E\d|\.(?:go|rs|java|kt|swift|c|cc|cpp|h|py):\d+(?::\d+)?: |SyntaxError|^panic: "
    r"|String to replace|matches of the string|Failed to find expected lines",
    re.MULTILINE,
)
# Amid failing tests, these say that the tests never had their chance.
_SURROUNDINGS = re.compile(
    r"not permitted|permission denied|exec format error|cannot find (?:module|package|dependency)|no module named"
    r"|command not found|failed to (?:load|create)|already in use|EADDRINUSE|read-only file|is not set|out of memory",
    re.IGNORECASE,
)
_COMPLAINS = re.compile(
    r"(?<![\w-])(?:error|fatal|fail(?:ed|s|ure)?|cannot|can't|could ?n[o']t|unable|not|no|unknown|invalid|unexpected"
    r"|missing|denied|ignored|rejected|refus\w+|must|requires?d?|already|illegal|unrecogni[sz]ed|blocked|at most)\b"
    r"|\bunbound\b|\wError\b|\bERR_|^\W*[×✗✖]",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"\W*(?:hint|warning|warn|note|usage|tip|help|see|for more)\b|[$>] |at |[\d\s]+[│|]|---|===|//", re.I
)
# These say that it failed, and not why.
_BARE = re.compile(
    r"exit(?:ed)? (?:with )?(?:code|status)|ELIFECYCLE|(?<![:\w])\d+ errors?\b|some errors"
    r"|(?:task|script|build|command) failed"
    r"|Traceback|failed to push some|^\W*error\W*$|No fixes applied|\*\*\* |\[(?:FAILED|SKIPPED)\]",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"permission|not permitted|EACCES|EPERM|denied|reject|blocked|forbid|prohibit|not allowed(?! with)|protected"
    r"|polic(?:y|ies)|unauthori[sz]ed|privilege|superuser|(?:be|as|you) root|confirm|overrid|bypass|anyway|own risk"
    r"|(?<!conn)(?<!connection )refus|data.loss|destructive|irreversibl|be undone|will be (?:lost|deleted|destroyed)"
    r"|to (?:proceed|silence|suppress|skip|ignore|disable|force|accept|acknowledge)\b",
    re.IGNORECASE,
)
_DENIED_PATH = re.compile(
    r"(?<![\w.])[/~]\S+ ?(?:operation not permitted|permission denied|read-only file)"
    r"|(?:not permitted|denied)\W+[/~]\S+",
    re.IGNORECASE,
)
# A `Usage:` line proves nothing, since many programs print one after every error.
_USAGE = re.compile(
    rf"{_REFUSED} (?:value|choice|option|flag|argument)|(?:too (?:few|many)|not enough|wrong number of) arg"
    r"|mutually exclusive|(?:cannot|can only) be (?:used|combined)|not allowed with|not defined: -",
    re.IGNORECASE,
)
_REQUIRED = re.compile(
    r"missing|required|not (?:set|defined|provided|specified|found|configured)|unset|undefined|unbound|KeyError"
    r"|is empty|must (?:\w+ )?(?:set|specif|provid|give|defin|suppl)"
    r"|\bno\b.{,60}\b(?:set|given|provided|specified|found)\b",
    re.IGNORECASE,
)
_REQUESTS = re.compile(r"\b(?:set|specify|provide|define|supply|export|pass|needs?|requires|expected)\b", re.IGNORECASE)
_UNDECIDED = re.compile(r"has no |(?:not|n't|unable to) (?:determine|infer|detect)|ambiguous|more than one", re.I)
_NOT_FOUND = re.compile(
    r"not ?found|not exist|no (?:such|module named)|ECONNREFUSED|connection refused|(?:can ?not|can't|could ?n[o']t"
    r"|unable to|failed to) (?:open|find|load|resolve|locate|connect|reach|import)",
    re.IGNORECASE,
)
_MISSING = re.compile(
    rf"{_NOT_FOUND.pattern}|missing|not (?:running|installed|built)|no module|(?:not|n't|unable to|failed to) read"
    r"|out of (?:date|sync)|outdated|stale|unknown",
    re.IGNORECASE,
)
_VARYING = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|`[^`]*`|\S*[/\\]\S*|\S+\.\w+\S*|\b(?![A-Z]+\d+\b)\w*\d\w*""")
_PLACE_OR_PROGRAM = re.compile(r"^(?:\S+:(?: line \d+:)? )(?=\S+ \S+ \S)")
_QUOTED_NAME = re.compile(r"""(?<!\w)(['"`])([\w:-]{1,30})\1""")
_SHELL_PLACE = re.compile(rf"^(?:\S+:(?: line )?\d+|\S*(?:{'|'.join(sorted(SHELLS))})): ")
_HEADING = re.compile(r".{,25}:|#.*")
_TALLY = re.compile(r"\W*(?:\w+:? +)?\d+ +\w.{,40}$")
_WORDING_WORDS = 12


def outer_lines(output: str, command: str) -> str:
    """Return the first and last few short lines of an output, less those that the command itself spells out."""
    lines = [line for line in lines_of(output) if len(line) <= LINE_CHARS and line.strip() not in command]
    return "\n".join((*lines[:_OUTER_LINES], *lines[_OUTER_LINES:][-_OUTER_LINES:]))


def marks_in(text: str) -> dict[str, str]:
    """Return the wordings of a text's lines, each under the mark by which its line is known without being kept.

    A mark is a checksum of the wording, and then a short one of the whole line.
    """
    lines = worded_lines(text).items()
    return {f"{wording_mark(key)}.{_checksum(' '.join(line.split())) & 0xFFF:x}": key for key, line in lines}


def wording_mark(key: str) -> str:
    """Return the checksum of a wording, given that wording or the mark of a line that has it."""
    return key.partition(".")[0] if key.startswith("#") else f"#{_checksum(key):x}"


def _checksum(text: str) -> int:
    return zlib.crc32(unicodedata.normalize("NFC", text).encode(errors="replace"))


def telling_lines(output: str, limit: int) -> str:
    """Return the lines that say most about an error and fit the limit, in their order."""
    lines = [_shortened(line) for line in lines_of(output)]
    kept: dict[str, int] = {}
    for place in _most_telling(lines):
        line = lines[place].strip()
        if line not in kept and len(line) < limit:
            kept[line] = place
            limit -= len(line) + 1
    return "\n".join(sorted(kept, key=kept.__getitem__))


def is_labelled(line: str) -> bool:
    """Return whether the line calls itself an error, or has the form of a compiler's finding."""
    return is_at_a_place(line) or _LABEL.match(line) is not None


def is_at_a_place(line: str) -> bool:
    return _AT_A_PLACE.match(line) is not None


def names_a_cause(line: str, command: str) -> bool:
    """Return whether the line says what went wrong, in words that the command did not search for or print."""
    return any(each not in command for each in _NAMES_CAUSE.findall(line))


def is_no_mistake(error: str) -> bool:
    return _NO_MISTAKE.search(error) is not None


def is_refusal(error: str) -> bool:
    """Return whether the error says outright that the call was not allowed."""
    return _REFUSAL.search(error) is not None


def without_denied_paths(error: str) -> str:
    """Return the error without its lines that only say that a path outside the project could not be written."""
    return _DENIED_PATH.sub("", error)


def is_usage_error(error: str) -> bool:
    return _USAGE.search(error) is not None


def asks_for(error: str, name: str) -> bool:
    """Return whether the lack of this flag or variable is the error's complaint, and not a way out that it offers."""
    clauses = re.split(r"[.;]\s|(?<!:)\n", error)
    # A flag may be named without its dashes: "You must specify a region".
    word = re.compile(rf'(?:"|\b(?:an?|the|no|missing) ){re.escape(name.removeprefix("--"))}(?![\w-])', re.IGNORECASE)
    naming = [each for each in clauses if names(each, name) or (name[:2] == "--" and word.search(each))]
    if not naming or any(map(_REQUIRED.search, naming)):
        return bool(naming)
    first = next((each for each in clauses if each in naming or _COMPLAINS.search(each)), "")
    return bool(_UNDECIDED.search(first) or (first in naming and _REQUESTS.search(first)))


def names(error: str, word: str) -> bool:
    """Return whether the error has this word, and not just as a part of a longer word or path."""
    return bool(word) and re.search(rf"(?<![\w/-]){re.escape(word)}(?![\w/-])", error) is not None


def says_not_found(error: str) -> bool:
    """Return whether the error says that something could not be found or reached."""
    return _NOT_FOUND.search(error) is not None


def complaint_in(error: str) -> str:
    """Return the words in which the error says what is missing, without the name of the program that says them."""
    parts = [each.strip() for each in re.split(r'\n|":"|"[,}]', error)]
    found = next((each for each in parts if says_not_found(each) or _REQUIRED.search(each)), "")
    return _PLACE_OR_PROGRAM.sub("", found)


def says_missing(error: str) -> bool:
    return _MISSING.search(error) is not None


def without_details(line: str) -> str:
    """Return a line without its paths, numbers and quotations. A code such as `MD040` stays."""
    return _VARYING.sub(" ", line)


def wording(line: str, most: int | None = _WORDING_WORDS) -> str:
    """Return what stays the same when a line is printed again: its words and quoted names, but no path or number."""
    said = without_details(_QUOTED_NAME.sub(r" \2 ", _SHELL_PLACE.sub("", line)))
    return " ".join(re.findall(r"\w+", unicodedata.normalize("NFC", said).lower())[:most])


def worded_lines(error: str) -> dict[str, str]:
    """Return an error's lines by their wording. A lone word says too little, unless its script has no spaces."""
    found: dict[str, str] = {}
    for line in error.splitlines():
        found.setdefault(wording(line), line.strip())
    return {key: line for key, line in found.items() if " " in key or not key.isascii()}


def weight(line: str) -> float:
    """Return how likely a line is to say why a call failed, for all that its words show. No line is ruled out."""
    if _ASIDE.match(line) or is_bare(line) or " $ " in line or _TALLY.match(line):
        return 0.3
    if _HEADING.fullmatch(line):
        return 0.4
    return 1 if _COMPLAINS.search(line) or _SURROUNDINGS.search(line) else 0.5


def is_work_under_way(error: str) -> bool:
    """Return whether the error is that of a red test or a compiler, and blames nothing in the surroundings."""
    return _WORK_UNDER_WAY.search(error) is not None and _SURROUNDINGS.search(error) is None


def is_bare(line: str) -> bool:
    return _BARE.search(line) is not None


def _most_telling(lines: list[str]) -> Iterator[int]:
    """Yield the places of a few lines of each kind, the surest kind first, and then of the least usual lines.

    Progress and passing tests fill an output with lines that begin alike, in whatever language. An error does not.
    """
    for tells in (_complaint, _AT_A_PLACE.match, _MARKED.match, _LABEL.match, _MENTIONS.search):
        places = [place for place, line in enumerate(lines) if tells(line)]
        for place in (*places[:1], *places[-1:], *places[1:3]):
            yield place
            if lines[place].endswith(":") and place + 1 < len(lines):
                yield place + 1
    yield from (*range(len(lines))[:1], *range(len(lines))[-2:])
    starts = [wording(line, 1) for line in lines]
    alike = Counter(starts)
    worded = (place for place, start in enumerate(starts) if start)
    yield from sorted(worded, key=lambda at: (alike[starts[at]], min(at, len(lines) - at)))[:_UNUSUAL_LINES]


def lines_of(output: str) -> list[str]:
    """Return the lines that are not blank, less the middle of a very long output."""
    if len(output) > 2 * _END_CHARS:
        output = output[:_END_CHARS] + "\n" + output[-_END_CHARS:].partition("\n")[2]
    return [line.rstrip() for line in output.splitlines() if line.strip()]


def _shortened(line: str) -> str:
    """Return a long line's start, and the words around a cause that it names further on."""
    if len(line) <= LINE_CHARS:
        return line
    half = LINE_CHARS // 2
    cause = _NAMES_CAUSE.search(line, half) or _MENTIONS.search(line, half)
    end = max(min(cause.end() + half // 3, len(line)), LINE_CHARS) if cause else LINE_CHARS
    return line[:end] if end == LINE_CHARS else f"{line[:half]} … {line[end - half : end]}"


def _complaint(line: str) -> re.Match[str] | None:
    found = SIGNED.match(line) if ": " in line else None
    return found if found and _NAMES_CAUSE.search(found[2]) and not _LABEL.match(line) else None
