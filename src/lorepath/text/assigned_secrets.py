"""Secrets that are known only by the name they are given, as in `password=…`, told apart from code."""

import re
from collections.abc import Iterator
from functools import cache

_PASSWORD_NAMES = ("password", "passwd", "passphrase", "pwd", "_pass")
_KEY_ENDINGS = ("_key", "-key")
NAMES = (
    *_PASSWORD_NAMES,
    *_KEY_ENDINGS,
    *("secret", "token", "apikey", "secretkey", "accesskey", "accountkey", "privatekey"),
)
"""How a secret's name ends, in lower case."""

_SECRET_KEYS = ("api", "secret", "access", "private", "signing", "encryption", "auth", "master", "license")
_OPEN_KEYS = ("public", "pub", "publishable", "cache", "primary", "partition", "idempotency", "gpg", "object")

_SIGN = r"""(?:\*\*|`|\\?["']?\]?)[ \t]{0,40}(?::[ ]?str[ ]?=|:=|=>|=|:)(?:\*\*(?=[ ]))?[ \t]{0,40}"""
# A bare value runs on through `;` and `&`, unless another setting or a command starts there.
_VALUE = r"""(?:
    \\?"(?P<double>(?:[^"\\\n]|\\[^"\n]){1,4096}+)\\?"
  | '(?P<single>[^'\n]{1,4096}+)'
  | (?:["']|`(?=[^\s`]{1,256}+`))?
    (?P<bare>[^\s"'`,;&)=>}](?:[^\s"'`,;&)]|[;&](?=[^\s&;"'`,)])(?![\w .-]{1,40}+=))*+)
)"""

_PLACEHOLDER = re.compile(
    r"\$[{(].*|\$[A-Za-z_]+\w?|\$[A-Z_\d]+|%\w+%|%\(.*|%[sr]\b.*|\{.*|<.*|\[REDACTED.*|[*x.•…_-]+|your[-_ ].*",
    re.DOTALL,
)
_KEYWORD = re.compile(
    r"none|null|nil|true|false|undefined|str|string|bytes|int|bool|any|required|optional|await|new|yes|no"
    r"|write|read|inherit|(?:self|this|os|process|settings|config|env|args|request|var|secrets)\..*",
    re.IGNORECASE,
)
_CALL_OR_INDEX = re.compile(r"[A-Za-z_][\w.:]*[(\[<]|[(\[]")
_WORD = re.compile(r"[&*]?[A-Za-z_][A-Za-z_.]*")
_ATTRIBUTE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+")
_NUMBER = re.compile(r"-?[\d_]+(?:\.\d+)?(?:e-?\d+)?")
_FOLDER = re.compile(r"[/~]|\w:\\")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9+/=]{16,}")
_NAMES_A_SECRET = re.compile(r"pass|pwd|secret|token|key", re.IGNORECASE)
_LINE_END = re.compile(r"[ \t]*+(?:#|\r|\n|\Z)")


def is_placeholder(value: str) -> bool:
    return _PLACEHOLDER.fullmatch(value) is not None


def assigned_secrets(text: str, lower: str) -> Iterator[tuple[int, int]]:
    """The span of each such secret. `lower` is the text in lower case, with the same offsets."""
    for name in NAMES:
        if name in lower:
            for match in _pattern(name).finditer(lower):
                assignment = _Assignment(match, text)
                if assignment.is_secret():
                    yield assignment.span


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?P<name>{name})(?:_base)?(?P<sign>{_SIGN}|(?<=--{name})[ ](?!-)){_VALUE}", re.VERBOSE)


class _Assignment:
    def __init__(self, match: re.Match[str], text: str) -> None:
        self.span = match.span(match.lastindex or 0)
        self._text = text
        self._name = match["name"]
        self._sign = match["sign"]
        self._value = text[self.span[0] : self.span[1]]
        self._before = match.string[max(0, match.start() - 40) : match.start()]
        self._is_quoted = match.lastgroup != "bare"
        self._is_password = self._name in _PASSWORD_NAMES
        self._is_shouted = text[match.start() : match.end("name")].isupper()

    def is_secret(self) -> bool:
        value = self._value
        if is_placeholder(value) or (self._name == "pwd" and _FOLDER.match(value)):
            return False
        if self._name in _KEY_ENDINGS and not self._before.endswith(_SECRET_KEYS):
            # Most keys index something. `STRIPE_KEY=` with a random value does not.
            return self._is_shouted and not self._before.endswith(_OPEN_KEYS) and bool(_RANDOM.fullmatch(value))
        return self._quoted_is_secret() if self._is_quoted else self._bare_is_secret()

    def _quoted_is_secret(self) -> bool:
        # Parsers have tokens too, and those are words.
        may_be_syntax = self._name == "token" and not any(map(str.isdigit, self._value))
        return self._is_password or (" " not in self._value and len(self._value) >= (16 if may_be_syntax else 6))

    def _bare_is_secret(self) -> bool:
        value = self._value
        if _KEYWORD.fullmatch(value) or _CALL_OR_INDEX.match(value):
            return False
        if _WORD.fullmatch(value):
            return self._word_is_secret()
        if _ATTRIBUTE.fullmatch(value) and self._sign.strip() != self._sign and len(value) < 40:
            return False
        if self._is_password:
            return len(value) >= 3
        is_quantity = _NUMBER.fullmatch(value) and (self._name == "token" or "." in value) and len(value) < 16
        return len(value) >= 8 and not is_quantity

    def _word_is_secret(self) -> bool:
        """A value of letters alone is a secret in `PASSWORD=swordfish`, and code in `f(password=given)`."""
        value, sign, end = self._value, self._sign, self.span[1]
        is_argument = self._text.startswith((",", ")"), end)
        if "." in value:
            return False
        if _NAMES_A_SECRET.search(value):
            may_be_variable = not self._is_shouted and ("_" in value or value.lower() in NAMES)
            return sign.strip() == sign != ":" and not is_argument and not may_be_variable
        if not self._is_password and len(value) < 12:
            return False
        if sign == "=" or not sign.strip():
            return not is_argument
        return sign.strip(" \t\"'") == ":" and bool(_LINE_END.match(self._text, end)) and not value.istitle()
