"""Replacing the secrets in a text and leaving all else untouched, in time linear in the text's length.

Each rule names literals of which one must occur before its pattern is tried, so most text is passed
after a few substring searches. Escaped text is searched again with each layer of escapes taken off.
"""

import re
from binascii import a2b_base64
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from lorepath.core.secrets.assigned_secrets import NAMES, assigned_secrets, is_placeholder
from lorepath.core.secrets.command_passwords import command_passwords
from lorepath.core.secrets.escapes import GUTTER, runs_past_its_end, unwrapped
from lorepath.core.secrets.labelled_secrets import PASSWORD_LABELS, labelled_secrets
from lorepath.core.secrets.private_keys import private_keys
from lorepath.core.secrets.provider_keys import provider_keys

VERSION = 3
"""The rules' version. Raise it when they find more, so that `doctor` looks through what older ones let in."""

_MARK = "[REDACTED:"
_MOST_PASSES = 4
_MOST_LAYERS = 4
_ONE_WORD = re.compile(r"[\w./-]*+", re.ASCII)


class _Rule(NamedTuple):
    """One kind of secret, and how it is found."""

    kind: str
    needles: tuple[str, ...]
    pattern: str
    """The pattern, whose last matched group is the secret. Without groups, the whole match is."""
    is_secret: Callable[[str], bool] = bool
    any_case: bool = False
    """Whether the needles and the pattern are matched against the text in lower case."""


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _is_random(value: str) -> bool:
    """Return whether the value has digits or both cases, as a key does and `sk-learn-compatible-estimator` does not."""
    return _has_digit(value) or not (value.islower() or value.isupper())


def _is_token(value: str) -> bool:
    """Return whether the value is a token, unlike those of `Bearer authentication` and `Bearer YOUR_ACCESS_TOKEN`."""
    return _has_digit(value) or (len(value) >= 20 and not value.isupper())


def _is_literal(value: str) -> bool:
    return not is_placeholder(value)


def _is_password_option(value: str) -> bool:
    """Return whether the value is a password, as in `mysql -pVALUE` but not `docker run --name mysql -p3306:3306`."""
    return _is_literal(value) and not re.fullmatch(r"[\d.]+:[\d:]+", value)


def _encodes_a_private_key(value: str) -> bool:
    return b"PRIVATE KEY" in a2b_base64(value[:64])


_NETRC_GAP = rf"(?:[ \t\r]*+\n{GUTTER}|\s++)"

_RULES = (
    # A PEM file in base64, as Kubernetes keeps one.
    _Rule("private-key", ("LS0tLS1CRUdJTi",), r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}+=*", _encodes_a_private_key),
    # A first part that stands alone is matched too, and then refused, so that it is read only once.
    _Rule("jwt", ("eyJ",), r"eyJ(?<![A-Za-z0-9]eyJ)[\w-]{8,}+(?:\.[\w-]{8,}+\.[\w.-]*[\w-])?", lambda jwt: "." in jwt),
    # Keys whose mark is in the middle or at the end: Azure, Terraform, Telegram and MaxMind.
    _Rule("key", ("Q~",), r"(?<![\w~.])[\w~.]{3}\dQ~[\w~.-]{31,}+"),
    _Rule("key", (".atlasv1.",), r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}+"),
    _Rule("key", (":AA",), r"(?<!\d)\d{5,16}+:AA[\w-]{33}(?![\w+/=-])"),
    _Rule("key", ("_mmk",), r"[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk\b"),
    _Rule(
        "key",
        ("hooks.slack.com", "/api/webhooks/", "/webhookb2/"),
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks|office\.com/webhookb2)"
        r"/([\w/@+-]{20,}+)",
    ),
    _Rule("token", ("_gitlab_session=",), r"_gitlab_session=([a-z0-9]{32,}+)"),
    _Rule("token", ("bearer ",), r"bearer +([\w.~+/-]{8,}+=*)", _is_token, any_case=True),
    _Rule(
        "token",
        ("authorization",),
        r"authorization\W{1,6}(?:basic|token|api-?key|api-token|bot) +([\w.~+/-]{8,}+=*)",
        _is_token,
        any_case=True,
    ),
    _Rule(
        "token", ("authorization",), r"authorization[\"']?: ?[\"']?([\w+/-]{20,}+=*)(?! \w)", _has_digit, any_case=True
    ),
    # The user may be an e-mail address. A port is not a password.
    _Rule(
        "password",
        ("://",),
        r"://[^\s/:\"'<>\[?#]{0,256}+:(?!\d+[/?])([^\s/\"'<>]{1,256})@(?=[\w\[${])",
        _is_literal,
    ),
    # A password in base64 may hold a slash. A port and a path before an `@` are not one.
    _Rule("password", ("://",), r"://[\w.%+@-]{0,256}+:(?!\d+/|/)([A-Za-z0-9+/=]{3,256}+)@(?=\w)", _is_random),
    # Go's MySQL driver and Oracle's have no `://`.
    _Rule("password", ("@tcp(",), r"(?<=\w):([^\s:\"'`]{3,256})@tcp\(", _is_literal),
    _Rule("password", ("jdbc:oracle:",), r"jdbc:oracle:\w++:[\w$#]{1,128}+/([^\s@\"']{3,256}+)@", _is_literal),
    _Rule("token", ("://",), r"://([\w-]{20,256}+)(?::(?:x-oauth-basic)?)?@", _is_random),
    _Rule(
        "token",
        ("sig=", "signature="),
        r"[?&](?:sig|x-amz-signature|x-goog-signature)=([\w%+/=-]{16,}+)",
        any_case=True,
    ),
    _Rule("token", ('"auth"', "_auth="), r"""(?:"auth": ?"|\b_auth=)([A-Za-z0-9+/]{16,}+=*)""", _is_random),
    _Rule("password", ("curl ",), r" (?:-u|--user)[ =]?['\"]?[^\s:'\"$]{0,256}+:([^\s'\"$]{3,256}+)", _is_literal),
    _Rule(
        "password",
        ("mysql", "mariadb"),
        r"(?:mysql|mariadb)[^\n|;&]{0,120}? -p['\"]?([^\s'\"]{3,256}+)",
        _is_password_option,
    ),
    _Rule(
        "password",
        ("machine ",),
        rf"machine \S{{1,256}}+{_NETRC_GAP}login \S{{1,256}}+{_NETRC_GAP}password ([^\s\"]{{1,256}}+)",
        _is_literal,
    ),
    _Rule("password", ("</password>",), r"<password>([^<\n]{1,256}+)</password>", _is_literal, any_case=True),
    _Rule("password", ("identified by '",), r"identified by '([^'\n]{1,256}+)'", _is_literal, any_case=True),
)
_BY_NEEDLE = tuple((needle, rule) for rule in _RULES for needle in rule.needles)

_compiled = cache(re.compile)


def redact(text: str) -> str:
    """Return the text with each secret replaced by `[REDACTED:kind]`. Redacting twice changes nothing more."""
    # Taking one secret out can bare another that it was glued to.
    for _ in range(_MOST_PASSES):
        spans = list(_secrets(text))
        if not spans:
            break
        text = _replaced(text, spans)
    return text


def secrets_in(text: str) -> list[str]:
    """Return the pieces of the text that `redact` takes out."""
    return [text[start:end] for start, end, _ in _secrets(text)]


# Keys, tool names and paths come up again and again.
_redact_short = lru_cache(maxsize=4096)(redact)


def redact_values(value: Any) -> Any:
    """Return a JSON value with every string redacted, and with any secret whose key names it as one replaced."""
    if isinstance(value, str):
        return _redact_short(value) if len(value) < 100 else redact(value)
    if isinstance(value, dict):
        return {_redact_short(str(key)): _redact_under_key(str(key), child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [redact_values(child) for child in value]
    return value


def _redact_under_key(key: str, value: Any) -> Any:
    if isinstance(value, str) and key.lower().endswith(NAMES + PASSWORD_LABELS):
        assignment = f'{key}="{value}"'
        if redact(assignment) != assignment:
            return f"{_MARK}secret]"
    return redact_values(value)


def _secrets(text: str, layers: int = _MOST_LAYERS) -> Iterator[tuple[int, int, str]]:
    yield from (span for span in _secrets_as_written(text) if not _is_marked(text, span[0]))
    if layers and (inner := unwrapped(text)):
        for start, end, kind in _secrets(inner.text, layers - 1):
            yield inner.original(start), inner.original(end), kind


def _secrets_as_written(text: str) -> Iterator[tuple[int, int, str]]:
    for start, end in private_keys(text):
        yield start, end, "private-key"
    for start, end in provider_keys(text):
        yield start, end, "key"
    # Of all letters only the dotted capital I would shift the offsets.
    lower = (text if text.isascii() else text.replace("İ", "i")).lower()
    for rule in [rule for needle, rule in _BY_NEEDLE if needle in (lower if rule.any_case else text)]:
        for match in _compiled(rule.pattern).finditer(lower if rule.any_case else text):
            start, end = match.span(match.lastindex or 0)
            if rule.is_secret(text[start:end]) and not runs_past_its_end(text, start, end):
                yield start, end, rule.kind
    if _ONE_WORD.fullmatch(text):  # A third of all texts are ids and paths, in which nothing can be given a value.
        return
    for start, end in command_passwords(text):
        yield start, end, "password"
    for start, end in (*assigned_secrets(text, lower), *labelled_secrets(text, lower)):
        yield start, end, "secret"


def _is_marked(text: str, start: int) -> bool:
    """Return whether a redaction mark starts here, or the kind in one, which follows a colon as a password does."""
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
