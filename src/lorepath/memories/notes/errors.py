"""Error lines: which of them can tell of a mistake, and what stays the same when one is made again."""

import re

# A fault that passes, a wait that ran out, a conflict, or a refusal by a guard, which no lesson may teach a way round.
_NO_MISTAKE = re.compile(
    r"timed? ?out (?:after|waiting)|timed out|TimeoutError|deadline exceeded|could not resolve host|\bECONN|ETIMEDOUT"
    r"|EAI_AGAIN|\bENOTFOUND|connection (?:reset|refused|closed)|temporar(?:il)?y|rate limit|network is|stream error"
    r"|(?:HTTP|status(?: code)?|error):? (?:429|5\d\d)\b|TLS handshake|index\.lock|CONFLICT \(|could not apply"
    r"|\(fetch first\)|\(non-fast-forward\)"
    r"|permission (?:for this action|to use)|denied by|blocked by|rejected by (?:the )?user|tool call errored",
    re.IGNORECASE,
)
_WORK_UNDER_WAY = re.compile(
    r"^\s*(?:--- FAIL|FAIL(?:ED)?\b|\(fail\)|E {3})|AssertionError|\bexpect\(|\b[1-9]\d* (?:fail|failed|failing)\b"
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
    r"|\wError\b|\bERR_|^\W*[×✗✖]",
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
    r"permission|not permitted|EACCES|EPERM|denied|refus|reject|blocked|forbid|prohibit|not allowed(?! with)|protected"
    r"|polic(?:y|ies)|unauthori[sz]ed|privilege|superuser|(?:be|as|you) root|confirm|overrid|bypass|anyway|own risk",
    re.IGNORECASE,
)
_USAGE = re.compile(
    r"^\W*usage:|(?:invalid|illegal|unknown|unrecogni[sz]ed|unexpected) (?:value|choice|option|flag|argument)"
    r"|mutually exclusive|(?:cannot|can only) be (?:used|combined)|not allowed with",
    re.IGNORECASE | re.MULTILINE,
)
_REQUIRED = re.compile(
    r"missing|required|not (?:set|defined|provided|specified)|unset|undefined|unbound|KeyError"
    r"|must (?:be )?(?:set|specif|provid|give)",
    re.IGNORECASE,
)
_MISSING = re.compile(
    r"missing|not (?:found|exist|running|installed|built)|no (?:such|module)|(?:can ?not|could ?n[o']t|unable to|failed"
    r" to) (?:open|find|load|read|resolve|locate|connect)|out of (?:date|sync)|outdated|stale|unknown",
    re.IGNORECASE,
)
_VARYING = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|`[^`]*`|\S*[/\\]\S*|\S+\.\w+\S*|\b(?![A-Z]+\d+\b)\w*\d\w*""")
_SPEAKER = re.compile(r"^(?:[\w()-]*: *(?:line +)?)+")
_SIGNATURE_WORDS = 9
_LEAST_WORDS = 2


def is_no_mistake(error: str) -> bool:
    return _NO_MISTAKE.search(error) is not None


def is_refusal(error: str) -> bool:
    """Return whether the error says outright that the call was not allowed."""
    return _REFUSAL.search(error) is not None


def is_usage_error(error: str) -> bool:
    return _USAGE.search(error) is not None


def asks_for(error: str, name: str) -> bool:
    """Return whether the error says that this flag or variable is required, and does not just mention it."""
    named = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])" + (rf'|"{re.escape(name[2:])}"' * (name[:2] == "--")))
    clauses = re.split(r"[.;]\s|(?<!:)\n", error)
    return any(named.search(each) and _REQUIRED.search(each) for each in clauses)


def says_missing(error: str) -> bool:
    return _MISSING.search(error) is not None


def telling(error: str) -> dict[str, str]:
    """The lines that may tell of a mistake, by signature. A red test or a compile error has none."""
    lines = [each.strip() for each in error.splitlines()]
    tells = _SURROUNDINGS if _WORK_UNDER_WAY.search(error) else _COMPLAINS
    found: dict[str, str] = {}
    for line in lines:
        if (tells.search(line) or _SURROUNDINGS.search(line)) and not _ASIDE.match(line):
            found.setdefault(signature(line), line)
    return {key: line for key, line in found.items() if len(key.split()) >= _LEAST_WORDS}


def signature(line: str) -> str:
    """Its words, without paths, numbers and quotations. A code such as `MD040` stays."""
    said = _SPEAKER.sub("", _VARYING.sub(" ", line).strip())
    return " ".join(re.findall(r"\w+", said.lower())[:_SIGNATURE_WORDS])


def signatures(text: str) -> set[str]:
    return set(map(signature, text.splitlines()))


def is_bare(line: str) -> bool:
    return _BARE.search(line) is not None
