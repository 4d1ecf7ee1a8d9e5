"""Secrets that a person hands over under a label, in their own language and with its punctuation."""

import re
from collections.abc import Iterator
from functools import cache

from lorepath.core.secrets.assigned_secrets import is_code, is_placeholder, looks_generated
from lorepath.core.secrets.escapes import GUTTER, runs_past_its_end

PASSWORD_LABELS = (
    *("senha", "palavra-passe", "contraseña", "contrasena", "mot de passe", "passwort", "kennwort", "wachtwoord"),
    *(
        "parola",
        "hasło",
        "heslo",
        "lösenord",
        "salasana",
        "şifre",
        "mật khẩu",
        "kata sandi",
        "пароль",
        "पासवर्ड",
        "รหัสผ่าน",
    ),
    *("密码", "密碼", "口令", "パスワード", "パスフレーズ", "暗証番号", "비밀번호", "패스워드", "비번", "كلمة المرور"),
)
"""The words for a password in other languages than English, in lower case."""
_ENGLISH = ("password", "passwd", "passphrase", "pwd")
# These have other meanings too, so only a value that looks like a secret counts.
_VAGUE = (
    *("clave", "chave", "mdp", "schlüssel", "jeton", "токен", "ключ", "секрет", "пароля"),
    *("密钥", "密鑰", "秘钥", "令牌", "トークン", "シークレット", "キー", "암호", "토큰", "api 키"),
)
_VAGUE_ENGLISH = ("token", "secret", "key", "pass", "pw")
_LABELS = (*PASSWORD_LABELS, *_ENGLISH, *_VAGUE)
_ASCII_LABELS = tuple(label for label in _LABELS if label.isascii())
_ALL_LABELS = (*_LABELS, *_VAGUE_ENGLISH)
_ENDS_OF_OTHER_WORDS = ("senha", "clave", "mdp", "pw", "key", "pass")

# An arrow or a dash is no reason to look for every label.
_OTHER_LETTERS = r"[\u00c0-\u1fff\u3000-\ud7af\uff00-\uffef]"
_SPACE = r"[ \t\u00a0\u202f\u3000]{0,40}+"
_CLOSING = r"""(?:\*\*|[`"'」』】»”\]])?"""
_SIGN = rf"{_CLOSING}{_SPACE}(?P<sign>[:：=＝])(?:\*\*)?{_SPACE}"
# What a value cannot hold: spaces, quotation marks, and the scripts that go on after it without a space.
_RUN = r"""(?:[^\s"'`«»“”‘’\x1b\u0e00-\u0eff\u3000-\ud7af\uff00-\uffef]|[０-９Ａ-Ｚａ-ｚ])"""
_VALUE = (
    rf"""(?:["'`«“‘「『【](?P<quoted>[^\s"'`»”’」』】]{{1,256}}+)["'`»”’」』】]|(?:\*\*)?(?P<bare>{_RUN}{{1,256}}+))"""
)
_DIRECT = rf"{_SIGN}{_VALUE}"
_IS = r"is|é|es|est|ist|lautet|это|[—–-]"
# After a few words that say which password it is, after a verb, or on the next line. After a label in another
# script, nothing need stand between. Three Latin letters can stand in any id.
_INDIRECT = rf"""(?:
    (?:[ ](?:for|of|d[aeou]s?|para|pour|für|von|от|для|к|на)(?:[ ][^\s:：]{{1,30}}+){{1,5}}?
      |[ ]?[(（][^\n)）]{{1,30}}[)）]|(?P<any_words>(?:[ ][^\W\d]{{2,20}}+){{1,2}}?))??
    (?:{_SIGN}(?:\r?\n{GUTTER})?|[ ](?:{_IS}):?[ ])
  | {_SPACE}(?:[就都]?是|(?:改|设置?|重置)?[为為成]|[はが는은]、?){_SPACE}[:：]?{_SPACE}
  | (?<![\x00-\x7f]){_SPACE}
){_VALUE}"""
_NO_SECRET = (
    r"(?i)\d{1,3}[-~–+]\w*|[~.]*/.*|\w+://.*|(?:sha|aes|argon|base|utf|pbkdf|rsa|oauth)-?\d.*|[\w/-]+\.[a-z]{2,4}"
)
_CLAUSE_END = r"[ \t]*+(?:[\r\n，。；、]|\Z)"

_compiled = cache(re.compile)


def labelled_secrets(text: str, lower: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each labelled secret. `lower` is the text in lower case, with the same offsets."""
    is_plain = text.isascii() or not _compiled(_OTHER_LETTERS).search(text)
    for label in filter(lower.__contains__, _ASCII_LABELS if is_plain else _ALL_LABELS):
        end = 0
        while (start := lower.find(label, end)) >= 0:
            end = start + len(label)
            is_part = label in _ENDS_OF_OTHER_WORDS and _compiled("[a-z]").fullmatch(text, max(0, start - 1), start)
            if not (is_part and text[start].islower()) and (span := _secret_after(label, text, end)):
                yield span


def _secret_after(label: str, text: str, position: int) -> tuple[int, int] | None:
    direct = _compiled(_DIRECT).match(text, position)
    if direct and direct["sign"].isascii() and label in _ENGLISH + _VAGUE_ENGLISH:
        return None  # That is an assignment, which has rules of its own.
    if not direct and label in _VAGUE_ENGLISH:
        return None
    match = direct or _compiled(_INDIRECT, re.VERBOSE).match(text, position)
    if not match:
        return None
    start, end = match.span(match.lastgroup or 0)
    if match["bare"]:
        if runs_past_its_end(text, start, end):
            return None
        end = start + len(match["bare"].rstrip(".,;:)").removesuffix("**"))
    value = text[start:end]
    if len(value) < 4 or is_placeholder(value) or _compiled(_NO_SECRET).fullmatch(value):
        return None
    if match["bare"] and is_code(value):
        return None
    has_digit, has_both_cases = any(map(str.isdigit, value)), value not in (value.lower(), value.upper())
    if label in _VAGUE or label in _VAGUE_ENGLISH:
        is_secret = has_digit and len(value) >= 8 and (has_both_cases or looks_generated(value))
    elif not direct and match["any_words"]:  # They may make it another thing's label, as in `password hash:`.
        is_secret = has_digit and has_both_cases and len(value) >= 8
    elif not direct:
        is_secret = has_digit and len(value) >= 6 and (len(value) >= 8 or not label.isascii() or not value.isdigit())
    else:
        is_secret = has_digit or _word_is_secret(value, match)
    return (start, end) if is_secret else None


def _word_is_secret(value: str, match: re.Match[str]) -> bool:
    """Return whether a word is a password: it is if nothing else follows the label, but not if it opens a sentence."""
    if not value.isascii() or value.lower().endswith(_LABELS) or (value.istitle() and value.isalpha()):
        return False
    stands_alone = match["sign"] != "=" and _compiled(_CLAUSE_END).match(match.string, match.end("bare"))
    return bool(match["quoted"] or looks_generated(value) or _compiled("[!@#%^&*].").search(value) or stands_alone)
