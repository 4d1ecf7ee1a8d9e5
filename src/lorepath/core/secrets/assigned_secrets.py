"""Secrets that are known only by the name they are given, as in `password=…`, told apart from code."""

import re
from collections.abc import Iterator
from functools import cache

from lorepath.core.secrets.escapes import GUTTER, runs_past_its_end

_PASSWORD_NAMES = ("password", "passwd", "passphrase", "pwd", "_pass")
NAMES = (*_PASSWORD_NAMES, "secret", "token", "key", "pass", "credential", "credentials")
"""The endings of a secret's name, in lower case."""

_SECRET_KEYS = ("api", "secret", "access", "private", "signing", "encryption", "auth", "master", "license")
_OPEN_KEYS = ("public", "pub", "publishable", "cache", "primary", "partition", "idempotency", "gpg", "object")
_ALWAYS_SECRET_KEYS = ("api", "secret", "access", "account", "private")
"""The words that make `key` a secret even with no separator, as in `apiKey`."""
_VAGUE_NAMES = ("pass", "credential", "credentials")

_STEMS = {"pass": "(?:word|wd|phrase)?+", "pwd": "", "secret": "", "token": "", "key": "", "credential": "s?+"}
_SUFFIX = r"(?:[_-]?(?:\d{1,2}|base64|base|value|data|string|hex|b64|production|prod|live|staging|dev|test|old|new))"
_LONG = 256
_QUOTE = r"""(?:[bru@]|br|rb)?(?:\"\"\"|\'\'\'|["'`])"""
# `: string`, `: &'static str`, `: str | None`, Go's ` string`, C's `[]` and C#'s ` { get; }`.
_TYPE = r"""(?:
    [?!]?[ ]?:[ ]?&?(?:'static[ ])?[a-z_\[][\w.<>\[\]?!]{0,40}+(?:[ ]?[|,;][ ]?[\w.<>\[\]?]{1,40}+){0,3}+
  | [ ](?:string|\[\]byte|as[ ]string|\{[ ]get;[ a-z;]{0,20}\})
  | \[\w{0,20}\]
)"""
_SIGN = rf"""
    (?:\*\*|`|["']?\]?)
    (?::[ ]?str[ ]?=|{_TYPE}[ \t]{{0,40}}=(?=[ ]*+{_QUOTE})|[ \t]{{0,40}}(?::=|=>|(?:\?\?|\|\||\?)?=|:(?!:)))
    (?:\*\*(?=[ ]))?[ \t]{{0,40}}
"""
# A bare value runs on through `;` and `&`, unless another setting or a command starts there.
_VALUE = r"""(?:
    (?:[bru@]|br|rb)?(?:""|'')?
    (?:"(?P<double>(?:[^"\\\n]|\\.){1,4096}+)"|'(?P<single>(?:[^'\\\n]|\\.){1,4096}+)')
  | (?:["']|`(?=[^\s`]{1,256}+`))?
    (?P<bare>[^\s"'`,;&)=>}](?:[^\s"'`,;&)]|[;&](?=[^\s&;"'`,)])(?![\w .-]{1,40}+=))*+)
)"""
_ASSIGNMENT = rf"(?:_base)?(?P<sign>{_SIGN}|[ ](?!-)){_VALUE}"

# These tie a name to a value less surely, so the value must look random.
_NEXT_LINE = rf"[ \t\r]*+\n{GUTTER}"
_LOOSE_ASSIGNMENT = rf"""
    {_SUFFIX}?
    (?:
        # On the next line, in a YAML block, in a cast or straight after the sign.
        (?:["']?\]?{_TYPE}?[ \t]{{0,40}}(?::=|=|:)[ \t]{{0,40}})
        (?:{_NEXT_LINE}{_QUOTE}|[|>]-?{_NEXT_LINE}|(?:new[ ])?[\w.:\[\]]{{1,30}}+\({_QUOTE}|{_QUOTE}?)
        # As a default or an argument.
      | (?:["']?[\])]?[ ](?:\|\||\?\?|or)[ ]|["'],[ ]?(?:default=)?|\(|[ \t]{{1,40}}){_QUOTE}
        # As the shell's default, or in an XML element.
      | :-|>
        # In a field of its own, beside the name's.
      | ["']?,?(?:{_NEXT_LINE}|[ ])["']?value["']?[=:][ ]?{_QUOTE}?
      | (?P<space>[ \t]{{1,40}})
    )
    (?P<value>[\w+/=.~!@\#%^&*-]{{8,4096}}+)
"""

_PLACEHOLDER = re.compile(
    r"\$[{(].*|\$[A-Za-z_]+\w?|\$[A-Z_\d]+|%\w+%|%\(.*|%[sr]\b.*|\{.*|<.*|\[REDACTED.*"
    r"|[\w-]{0,6}\.\.\.|\w{0,6}[_-]x{4,}|[*x.•…_-]+|your[-_ ].*",
    re.DOTALL,
)
_KEYWORD = re.compile(
    r"none|null|nil|true|false|undefined|str|string|bytes|int|bool|any|required|optional|await|new|yes|no"
    r"|write|read|inherit|(?:self|this|os|process|settings|config|env|args|request|var|secrets)\..*",
    re.IGNORECASE,
)
_CALL_OR_INDEX = re.compile(r"[A-Za-z_][\w.:]*(?:[(\[<]|!\[|!\(|\?\.\[)|[(\[]")
_WORD = re.compile(r"[&*]?[A-Za-z_][A-Za-z_.]*")
_ATTRIBUTE = re.compile(r"[A-Za-z_]\w*(?:[?!]?\.[A-Za-z_]\w*)+\}*")
_OTHER_CODE = re.compile(
    r"(?:!!)?[A-Za-z]\w*(?:Token|Secret|Password|Key|Seed|Array)\}*|(?:pass|password|token|secret)\}+"
)
_JOINED = re.compile(r" ?\+ ?[A-Za-z_][A-Za-z_.]*(?:\(\)?| ?\+ ?| ?\).*)")
_NUMBER = re.compile(r"-?[\d_]+(?:\.\d+)?(?:e-?\d+)?")
_FOLDER = re.compile(r"[/~]|\w:\\")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9+/=]{16,}")
_NAMES_A_SECRET = re.compile(r"pass|pwd|secret|token|key", re.IGNORECASE)
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HEX_OR_MIXED = re.compile(r"[0-9a-fA-F]{16}|(?:\d++[A-Za-z]++){2}\d")
_SETS_WITH_A_SPACE = re.compile(r"(?:\b(?:env|setenv|configure set|config set) |require)[\w./:-]*\Z")
_OPTION = re.compile(r"--[a-z-]*\Z")
_FILE = re.compile(r"[\w./~-]+\.[a-z]{2,4}")
_IS_A_NAME = re.compile(r"pass(?:word|wd|phrase)|pwd|secret|token|(?:api|secret|access|account|private)key", re.I)
_LINE_END = re.compile(r"[ \t]*+(?:#|\r|\n|\Z)")


def is_placeholder(value: str) -> bool:
    return _PLACEHOLDER.fullmatch(value) is not None


def is_code(value: str) -> bool:
    """Return whether an unquoted value is a keyword, a type, a call or an attribute."""
    is_attribute = _ATTRIBUTE.fullmatch(value) and not any(map(str.isdigit, value))
    return bool(_KEYWORD.fullmatch(value) or _CALL_OR_INDEX.match(value) or is_attribute)


def looks_generated(value: str) -> bool:
    """Return whether letters, digits and cases alternate as in a generated value, and not as in a word or a name."""
    syllables = _SYLLABLE.findall(value)
    # Random letters and digits change kind every 2 characters, and names in camel case every 4 or 5.
    is_choppy = len(syllables) >= 4 and sum(map(len, syllables)) < 2.8 * len(syllables)
    return is_choppy or _HEX_OR_MIXED.search(value[:200]) is not None


def assigned_secrets(text: str, lower: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each assigned secret. `lower` is the text in lower case, with the same offsets."""
    for stem in _STEMS:
        if stem in lower:
            position = 0
            while name := _name_pattern(stem).search(lower, position):
                span, end = _assigned_to(name, text)
                if span:
                    yield span
                # A short value may hold another assignment. Going back into each long one would take quadratic time.
                position = end if span or end > name.end() + _LONG else name.end()


def _assigned_to(name: re.Match[str], text: str) -> tuple[tuple[int, int] | None, int]:
    """Return the span of the secret after a name, if there is one, and how far the text was read."""
    plain = _compiled(_ASSIGNMENT).match(name.string, name.end())
    if plain and (assignment := _Assignment(name, plain, text)).is_secret():
        return assignment.span, plain.end()
    loose = _compiled(_LOOSE_ASSIGNMENT).match(name.string, name.end())
    if loose and _is_loosely_assigned(name, loose, text):
        return loose.span("value"), loose.end()
    return None, (plain or loose or name).end()


@cache
def _name_pattern(stem: str) -> re.Pattern[str]:
    """Return the pattern for names that end in the stem. Its look-ahead skips a name that goes on after the stem."""
    return re.compile(rf"{stem}{_STEMS[stem]}(?={_SUFFIX}?(?![\w./-]))")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE)


def _text_before(name: re.Match[str]) -> str:
    return name.string[max(0, name.start() - 60) : name.start()]


def _is_loosely_assigned(name: re.Match[str], match: re.Match[str], text: str) -> bool:
    value, before = text[match.start("value") : match.end()], _text_before(name)
    if text.startswith(("(", "[", ":"), match.end()):
        return False
    if match["space"] and not _SETS_WITH_A_SPACE.search(before):
        return False
    if name[0] == "key" and not before.rstrip("_-.").endswith((*_SECRET_KEYS, "account", "client", "subscription")):
        return False
    if name[0] == "pass" and before.endswith(("by", "com", "--- ")):  # The last is Go's test report.
        return False
    is_long_enough = name[0].startswith("pass") or len(value) >= 16
    is_attribute = _ATTRIBUTE.fullmatch(value) and text[match.start("value") - 1] not in "\"'"
    return is_long_enough and looks_generated(value) and not is_attribute and not _FILE.fullmatch(value)


class _Assignment:
    """A name and the value that a text gives it."""

    def __init__(self, name: re.Match[str], match: re.Match[str], text: str) -> None:
        self.span = match.span(match.lastindex or 0)
        self._text = text
        self._text_before = _text_before(name)
        self._name = "_pass" if name[0] == "pass" and self._text_before.endswith("_") else name[0]
        self._sign = match["sign"]
        self._value = text[self.span[0] : self.span[1]]
        self._is_quoted = match.lastgroup != "bare"
        self._is_password = self._name in _PASSWORD_NAMES
        self._is_upper_case = text[name.start() : name.end()].isupper()

    def is_secret(self) -> bool:
        value, before = self._value, self._text_before
        if self._name in _VAGUE_NAMES or (self._sign == " " and not _OPTION.search(before)):
            return False
        if is_placeholder(value) or (self._name == "pwd" and _FOLDER.match(value)):
            return False
        if _JOINED.fullmatch(value):  # What stands between two strings, as in `"password=" + given + "&"`.
            return False
        if not self._is_quoted and runs_past_its_end(self._text, *self.span):
            return False
        if self._name == "key" and not before.endswith(_ALWAYS_SECRET_KEYS):
            if not before.endswith(("_", "-")):
                return False
            if not before[:-1].endswith(_SECRET_KEYS):
                # Most keys index something. `STRIPE_KEY=` with a random value does not.
                return self._is_upper_case and not before[:-1].endswith(_OPEN_KEYS) and bool(_RANDOM.fullmatch(value))
        if (
            self._sign == " " and before.endswith("-") and not before.endswith("--")
        ):  # Prose may follow `--client-secret`.
            return looks_generated(value)
        return self._quoted_is_secret() if self._is_quoted else self._bare_is_secret()

    def _quoted_is_secret(self) -> bool:
        # Parsers have tokens too, and those are words.
        may_be_syntax = self._name == "token" and not any(map(str.isdigit, self._value))
        return self._is_password or (" " not in self._value and len(self._value) >= (16 if may_be_syntax else 6))

    def _bare_is_secret(self) -> bool:
        value = self._value
        if _KEYWORD.fullmatch(value) or _CALL_OR_INDEX.match(value):
            return False
        if _WORD.fullmatch(value) and not (len(value) >= 12 and looks_generated(value)):
            return self._word_is_secret()
        is_variable = _ATTRIBUTE.fullmatch(value) or _OTHER_CODE.fullmatch(value)
        if is_variable and self._sign.strip() != self._sign and len(value) < 40:
            return False
        if self._is_password:
            return len(value) >= 3
        is_quantity = _NUMBER.fullmatch(value) and (self._name == "token" or "." in value) and len(value) < 16
        return len(value) >= 8 and not is_quantity

    def _word_is_secret(self) -> bool:
        """Return whether a bare word is a secret, as in `PASSWORD=swordfish`, or code, as in `f(password=given)`."""
        value, sign, end = self._value, self._sign, self.span[1]
        is_argument = self._text.startswith((",", ")"), end)
        if "." in value:
            return False
        if _NAMES_A_SECRET.search(value):
            may_be_variable = not self._is_upper_case and ("_" in value or _IS_A_NAME.fullmatch(value) is not None)
            return sign.strip() == sign != ":" and not is_argument and not may_be_variable
        if not self._is_password and len(value) < 12:
            return False
        if sign == "=" or not sign.strip():
            return not is_argument
        return sign.strip(" \t\"'") == ":" and bool(_LINE_END.match(self._text, end)) and not value.istitle()
