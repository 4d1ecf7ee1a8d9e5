"""Secrets out, everything else untouched. Time is linear in the text's length.

Each rule names literals of which one must occur before its pattern is tried, so most text is passed
after a few substring searches.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

VERSION = 1

_MARK = "[REDACTED:"


class _Rule(NamedTuple):
    kind: str
    needles: tuple[str, ...]
    pattern: str
    """Its last group that matched is the secret; without groups, the whole match is."""
    is_secret: Callable[[re.Match[str]], bool] | None = None
    any_case: bool = False
    """Needles and pattern are matched against the text in lower case."""


def _mixed(match: re.Match[str]) -> bool:
    """Random keys have digits or both cases, which `sk-learn-compatible-estimator` does not."""
    value = match[match.lastindex or 0]
    return any(map(str.isdigit, value)) or not (value.islower() or value.isupper())


def _key(prefix: str, rest: str, *needles: str) -> _Rule:
    # The look-behind follows the prefix so that the engine can skip ahead to the literal.
    literal = re.escape(prefix)
    pattern = rf"{literal}(?<![A-Za-z0-9]{literal}){rest}"
    return _Rule("key", needles or (prefix,), pattern, _mixed if prefix == "sk-" else None)


_PLACEHOLDER = re.compile(
    r"""\$[{(].*|\$[A-Za-z_]+\w?|\$[A-Z_\d]+|%\w+%|%[(s].*|\{.*|<.*|\[REDACTED.*|[*x.•…_-]+|your[-_ ].*""",
    re.DOTALL,
)
_NOT_A_VALUE = re.compile(
    r"none|null|nil|true|false|undefined|str|string|bytes|int|bool|any|required|optional|await|new|yes|no"
    r"|write|read|inherit|(?:self|this|os|process|settings|config|env|args|request|var|secrets)\..*",
    re.IGNORECASE,
)
_SECRET_NAMES = (
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "_pass",
    "secret",
    "token",
    "apikey",
    "_key",
    "-key",
    "secretkey",
    "accesskey",
    "accountkey",
    "privatekey",
)
_KEY_OWNERS = ("api", "secret", "access", "private", "signing", "encryption", "auth", "master", "license")


def _assigned_secret(match: re.Match[str], original: str) -> bool:
    """Whether the right side of `name = value` is a literal secret rather than code or prose."""
    name, sign = match["name"], match["sign"]
    group = match.lastindex or 0
    value = original[match.start(group) : match.end(group)]
    before = match.string[max(0, match.start() - 40) : match.start()]
    if name in ("_key", "-key") and not before.endswith(_KEY_OWNERS):
        return False
    if _PLACEHOLDER.fullmatch(value) or (name == "pwd" and re.match(r"[/~]|\w:\\", value)):
        return False
    is_password = "pass" in name or name == "pwd"
    has_digit = any(map(str.isdigit, value))
    if match.lastgroup != "bare":
        return is_password or (" " not in value and len(value) >= (6 if has_digit or name != "token" else 16))
    if _NOT_A_VALUE.fullmatch(value) or re.match(r"[A-Za-z_][\w.:]*[(\[<]|[(\[]", value):
        return False
    if re.fullmatch(r"[&*]?[A-Za-z_][A-Za-z_.]*", value):
        return _word_is_secret(match, original, value, is_password)
    if re.fullmatch(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+", value) and sign.strip() != sign and len(value) < 40:
        return False
    return len(value) >= (3 if is_password else 8)


def _word_is_secret(match: re.Match[str], original: str, value: str, is_password: bool) -> bool:
    """A value of letters alone is a secret in `PASSWORD=swordfish`, and code in `f(password=given)`."""
    sign, after = match["sign"], original[match.end() : match.end() + 1]
    if "." in value or re.search(r"pass|pwd|secret|token|key", value, re.IGNORECASE):
        shouted = original[match.start("name") : match.end("name")].isupper()
        return sign.strip() == sign != ":" and after not in (",", ")") and _is_literal(value, shouted)
    if not is_password and len(value) < 12:
        return False
    if sign == "=" or not sign.strip():
        return after not in (",", ")")
    return sign.strip(" \t\"'") == ":" and after in ("", "\n") and not value.istitle()


def _is_literal(value: str, shouted: bool) -> bool:
    return "." not in value and (shouted or ("_" not in value and value.lower() not in _SECRET_NAMES))


_VALUE = r"""(?:\\?"(?P<double>(?:[^"\\\n]|\\[^"\n]){1,4096}+)\\?"|'(?P<single>[^'\n]{1,4096}+)'
    |["']?(?P<bare>[^\s"'`,;&)=>}][^\s"'`,;&)]*+))"""
_ASSIGNMENTS = tuple(
    _Rule(
        "secret",
        (name,),
        rf"""(?x)(?P<name>{name})(?:_base)?(?P<sign>\\?["']?\]?[ \t]{{0,40}}
        (?::[ ]?str[ ]?=|:=|=>|=|:)[ \t]{{0,40}}|(?<=--{name})[ ](?!-)){_VALUE}""",
        any_case=True,
    )
    for name in _SECRET_NAMES
)

_RULES = (
    _Rule(
        "private-key",
        ("PRIVATE KEY",),
        # The body is matched by its alphabet, so a key whose end was cut off goes too.
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:\s|\\[nr]|[\"'>#+,]){0,200}+"
        r"(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+))*+"
        r"(?:[\sA-Za-z0-9+/=\\\"'>#,]{0,200}+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?",
        lambda match: match[0].count("-----") > 2 or not match[0].endswith("-----"),
    ),
    _Rule("jwt", ("eyJ",), r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]*[\w-]"),
    _key("sk-", r"[\w-]{20,}+"),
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
    *(
        _key(prefix, r"[A-Za-z0-9]{24,}+[\w-]*+")
        for prefix in (
            "hf_",
            "npm_",
            "gsk_",
            "xai-",
            "pplx-",
            "r8_",
            "whsec_",
            "dop_v1_",
            "shpat_",
            "lin_api_",
        )
    ),
    _Rule(
        "key",
        ("hooks.slack.com", "/api/webhooks/"),
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,}+)",
    ),
    _Rule("token", ("bearer ",), r"bearer +([\w.~+/-]{8,}+=*)", any_case=True),
    _Rule("token", ("authorization",), r"authorization\W{1,6}(?:basic|token) +([\w.~+/-]{8,}+=*)", any_case=True),
    _Rule(
        "password",
        ("://",),
        r"://[^\s/:@\"'<>]{0,256}+:(?!\d+[/?])([^\s/\"'<>]{1,256})@(?=[\w\[])",
        lambda match: not _PLACEHOLDER.fullmatch(match[1]),
    ),
    _Rule("token", ("://",), r"://([\w-]{20,256}+)(?::(?:x-oauth-basic)?)?@", _mixed),
    _Rule("password", ("curl ",), r" (?:-u|--user) ['\"]?[^\s:'\"$]{1,64}+:([^\s'\"$]{3,256}+)"),
    *_ASSIGNMENTS,
)

_compiled = cache(re.compile)


def redact(text: str) -> str:
    """The text with each secret replaced by `[REDACTED:kind]`. Redacting twice changes nothing more."""
    lower = _lower(text)
    spans = [
        span
        for rule, needle in _NEEDLES
        if needle in (lower if rule.any_case else text)
        for span in _secrets(rule, text, lower)
    ]
    if not spans:
        return text
    parts, position = [], 0
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            # Line breaks stay, so that line numbers after a private key remain true.
            parts += [text[position:start], f"{_MARK}{kind}]", "\n" * text.count("\n", start, end)]
        position = max(position, end)
    return "".join(parts) + text[position:]


def redact_values(value: Any) -> Any:
    """`redact` over every string of a JSON value, and over a value whose key names a secret."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {redact(str(key)): _under_key(str(key), child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [redact_values(child) for child in value]
    return value


def _under_key(key: str, value: Any) -> Any:
    if isinstance(value, str) and key.lower().endswith(_SECRET_NAMES):
        assignment = f'{key}="{value}"'
        if redact(assignment) != assignment:
            return f"{_MARK}secret]"
    return redact_values(value)


_NEEDLES = tuple((rule, needle) for rule in _RULES for needle in rule.needles)


def _lower(text: str) -> str:
    """Lower case with every offset unchanged; only the dotted capital I would shift them."""
    return (text if text.isascii() else text.replace("İ", "i")).lower()


def _secrets(rule: _Rule, text: str, lower: str) -> list[tuple[int, int, str]]:
    spans = []
    for match in _compiled(rule.pattern).finditer(lower if rule.any_case else text):
        start, end = match.span(match.lastindex or 0)
        if rule.kind == "secret":
            secret = _assigned_secret(match, text)
        elif rule.any_case:
            value = text[start:end]
            secret = any(map(str.isdigit, value)) or (len(value) >= 20 and not value.isupper())
        else:
            secret = rule.is_secret is None or rule.is_secret(match)
        if secret and not text.startswith(_MARK, start):
            spans.append((start, end, rule.kind))
    return spans
