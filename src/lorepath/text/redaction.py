"""Secrets out, everything else untouched. Time is linear in the text's length.

Each rule names literals of which one must occur before its pattern is tried, so most text is passed
after a few substring searches.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from lorepath.text.assigned_secrets import NAMES, assigned_secrets, is_placeholder

VERSION = 1

_MARK = "[REDACTED:"
_MOST_PASSES = 4


class _Rule(NamedTuple):
    kind: str
    needles: tuple[str, ...]
    pattern: str
    """Its last group that matched is the secret; without groups, the whole match is."""
    is_secret: Callable[[str], bool] = bool
    any_case: bool = False
    """Needles and pattern are matched against the text in lower case."""


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _is_random(value: str) -> bool:
    """Random keys have digits or both cases, which `sk-learn-compatible-estimator` does not."""
    return _has_digit(value) or not (value.islower() or value.isupper())


def _is_token(value: str) -> bool:
    """Neither `Bearer authentication` nor `Bearer YOUR_PERSONAL_ACCESS_TOKEN`."""
    return _has_digit(value) or (len(value) >= 20 and not value.isupper())


def _is_literal(value: str) -> bool:
    return not is_placeholder(value)


def _is_password_option(value: str) -> bool:
    """In `mysql -pVALUE`, but not in `docker run --name mysql -p3306:3306`."""
    return _is_literal(value) and not re.fullmatch(r"[\d.]+:[\d:]+", value)


def _has_body(block: str) -> bool:
    """Code that handles keys has the first line alone."""
    return block.count("-----") > 2 or not block.endswith("-----")


def _key(prefix: str, rest: str, *needles: str, is_secret: Callable[[str], bool] = bool) -> _Rule:
    # The look-behind follows the prefix so that the engine can skip ahead to the literal.
    literal = re.escape(prefix)
    return _Rule("key", needles or (prefix,), rf"{literal}(?<![A-Za-z0-9]{literal}){rest}", is_secret)


_PLAIN_PREFIXES = ("hf_", "npm_", "gsk_", "xai-", "pplx-", "r8_", "whsec_", "dop_v1_", "shpat_", "lin_api_")

_RULES = (
    _Rule(
        "private-key",
        ("PRIVATE KEY",),
        # The body is matched by its alphabet, so a key whose end was cut off goes too.
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:\s|\\[nr]|[\"'>#+,]){0,200}+"
        r"(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+))*+"
        r"(?:[\sA-Za-z0-9+/=\\\"'>#,]{0,200}+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?",
        _has_body,
    ),
    _Rule("jwt", ("eyJ",), r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]*[\w-]"),
    _key("sk-", r"[\w-]{20,}+", is_secret=_is_random),
    _Rule("key", ("k_live_", "k_test_"), r"\b[sr]k_(?:live|test)_\w{10,}+"),
    _key("gh", r"[pousr]_[A-Za-z0-9]{20,}+", "ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
    _key("github_pat_", r"\w{20,}+"),
    _key("glpat-", r"[\w-]{16,}+"),
    _key("AKIA", r"[A-Z0-9]{16}\b"),
    _key("ASIA", r"[A-Z0-9]{16}\b"),
    _key("AIza", r"[\w-]{30,}+"),
    _key("ya29.", r"[\w-]{20,}+"),
    _key("GOCSPX-", r"[\w-]{20,}+"),
    _key("xox", r"[a-z]-[\w-]{10,}+"),
    _key("xapp-", r"\d-[\w-]{10,}+"),
    _key("SG.", r"[\w-]{16,}+\.[\w-]{16,}+"),
    _key("pypi-", r"AgE[\w-]{30,}+"),
    _key("AGE-SECRET-KEY-", r"[A-Z0-9]{40,}+"),
    *(_key(prefix, r"[A-Za-z0-9]{24,}+[\w-]*+") for prefix in _PLAIN_PREFIXES),
    _Rule(
        "key",
        ("hooks.slack.com", "/api/webhooks/"),
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,}+)",
    ),
    _Rule("token", ("bearer ",), r"bearer +([\w.~+/-]{8,}+=*)", _is_token, any_case=True),
    _Rule(
        "token",
        ("authorization",),
        r"authorization\W{1,6}(?:basic|token) +([\w.~+/-]{8,}+=*)",
        _is_token,
        any_case=True,
    ),
    _Rule("password", ("://",), r"://[^\s/:@\"'<>\[]{0,256}+:(?!\d+[/?])([^\s/\"'<>]{1,256})@(?=[\w\[])", _is_literal),
    # A password in base64 may hold a slash. A port and a path before an `@` are not one.
    _Rule("password", ("://",), r"://[\w.-]{0,64}+:(?!\d+/|/)([A-Za-z0-9+/=]{3,256}+)@(?=\w)", _is_random),
    _Rule("token", ("://",), r"://([\w-]{20,256}+)(?::(?:x-oauth-basic)?)?@", _is_random),
    _Rule(
        "token",
        ("sig=", "signature="),
        r"[?&](?:sig|x-amz-signature|x-goog-signature)=([\w%+/=-]{16,}+)",
        any_case=True,
    ),
    _Rule("token", ('"auth"', "_auth="), r"""(?:"auth": ?"|\b_auth=)([A-Za-z0-9+/]{16,}+=*)""", _is_random),
    _Rule("password", ("curl ",), r" (?:-u|--user) ['\"]?[^\s:'\"$]{1,64}+:([^\s'\"$]{3,256}+)", _is_literal),
    _Rule(
        "password",
        ("mysql", "mariadb"),
        r"(?:mysql|mariadb)[^\n|;&]{0,120}? -p['\"]?([^\s'\"]{3,256}+)",
        _is_password_option,
    ),
    _Rule("password", ("machine ",), r"machine \S{1,256}+\s++login \S{1,256}+\s++password (\S{1,256}+)", _is_literal),
    _Rule("password", ("</password>",), r"<password>([^<\n]{1,256}+)</password>", _is_literal, any_case=True),
)
_BY_NEEDLE = tuple((needle, rule) for rule in _RULES for needle in rule.needles)

_compiled = cache(re.compile)


def redact(text: str) -> str:
    """The text with each secret replaced by `[REDACTED:kind]`. Redacting twice changes nothing more."""
    # Taking one secret out can bare another that it was glued to.
    for _ in range(_MOST_PASSES):
        spans = [span for span in _secrets(text) if not _is_marked(text, span[0])]
        if not spans:
            break
        text = _replaced(text, spans)
    return text


# Keys, tool names and paths come up again and again.
_redact_short = lru_cache(maxsize=4096)(redact)


def redact_values(value: Any) -> Any:
    """`redact` over every string of a JSON value, and over a value whose key names a secret."""
    if isinstance(value, str):
        return _redact_short(value) if len(value) < 100 else redact(value)
    if isinstance(value, dict):
        return {_redact_short(str(key)): _under_key(str(key), child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [redact_values(child) for child in value]
    return value


def _under_key(key: str, value: Any) -> Any:
    if isinstance(value, str) and key.lower().endswith(NAMES):
        assignment = f'{key}="{value}"'
        if redact(assignment) != assignment:
            return f"{_MARK}secret]"
    return redact_values(value)


def _secrets(text: str) -> Iterator[tuple[int, int, str]]:
    # Of all letters only the dotted capital I would shift the offsets.
    lower = (text if text.isascii() else text.replace("İ", "i")).lower()
    for rule in [rule for needle, rule in _BY_NEEDLE if needle in (lower if rule.any_case else text)]:
        for match in _compiled(rule.pattern).finditer(lower if rule.any_case else text):
            start, end = match.span(match.lastindex or 0)
            if rule.is_secret(text[start:end]):
                yield start, end, rule.kind
    for start, end in assigned_secrets(text, lower):
        yield start, end, "secret"


def _is_marked(text: str, start: int) -> bool:
    """Whether this is the start of a mark, or the kind in one, which follows a colon as a password does."""
    return text.startswith(_MARK, start) or text.endswith(_MARK, 0, start)


def _replaced(text: str, spans: list[tuple[int, int, str]]) -> str:
    parts, position = [], 0
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            parts += [text[position:start], f"{_MARK}{kind}]"]
        # Line breaks stay, so that line numbers after a private key remain true.
        parts.append("\n" * text.count("\n", max(start, position), end))
        position = max(position, end)
    return "".join(parts) + text[position:]
