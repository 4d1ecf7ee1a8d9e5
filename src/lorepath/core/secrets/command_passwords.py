"""Passwords that a command is given by a short flag, by position or on standard input.

Such a flag means a port or a path to other programs, so the rules go by program. The text is seldom a whole script, and
may be prose or a log, so only the words that follow a program's name are read.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from lorepath.core.secrets.assigned_secrets import is_placeholder
from lorepath.core.secrets.escapes import GUTTER
from lorepath.core.text.english import STOP_WORDS

_Span = tuple[int, int]

# A word ends at an escape, since the text is read again with its escapes taken off.
_BARE = r"""(?:[^\s'"`|;&<>()\\\x1b，。、；）]|\\[^\snrtux"'\\/]){1,256}+"""
_WORD = rf"""(?:\$?'[^'\n]{{0,256}}+'|"(?:[^"\\\n]|\\.){{0,256}}+"|{_BARE})"""
_GAP = rf"""(?:[ \t]*+\\\r?\n{GUTTER}|[ \t]++|["']?,[ ]?(?=["']))"""
_ARGUMENT = rf"""(?:(?:-\w|/\w+:|[\w.@-]{{1,64}}+[=:%/])(?=["'])|(?=\S)){_WORD}"""
_SKIPPED = rf"(?:{_GAP}{_ARGUMENT}){{0,24}}?"
_OPTIONS = rf"(?:{_GAP}-(?:C[ ]\d++|[\w-]++))*+"
_OPERAND = rf"{_GAP}(?!-){_WORD}"
_PASSWORD = rf"(?P<password>{_WORD})"


def _flag(names: str, subcommand: str = "") -> str:
    """Return the pattern for a flag's value, which may be glued to a flag of one letter."""
    before = rf"{_SKIPPED}{_GAP}[\"']?(?:{subcommand})(?![\w-])" if subcommand else ""
    return rf"{before}{_SKIPPED}{_GAP}[\"']?(?:{names})(?:{_GAP}|=|(?<=[ ]-\w)){_PASSWORD}"


def _after_user(names: str, sign: str) -> str:
    """Return the pattern for a flag whose value is a user's name, a sign and a password."""
    return rf"{_SKIPPED}{_GAP}(?:{names})(?:{_GAP}|=)?[\"']?[\w.@/\\-]{{1,128}}+{sign}{_PASSWORD}"


def _position(before: str, operands: int) -> str:
    """Return the pattern for the word that comes so many operands after a subcommand or a flag."""
    return rf"{_SKIPPED}{_GAP}(?:{before}){_OPTIONS}(?:{_OPERAND}){{{operands}}}{_GAP}{_PASSWORD}"


class _Client(NamedTuple):
    """Some programs, and where they take a password."""

    needles: str
    """The words to look for first, of which one is in each program's name."""
    program: str
    arguments: str
    needs_a_flag: bool = True


_REGISTRIES = "docker|podman|nerdctl|buildah|skopeo|oras|crane|regctl|helm|az|oc|cf|fly|jf|finch"
_REDIS = "(?:redis|valkey|keydb)-(?:cli|benchmark)"
_CLIENTS = (
    # The options of sshpass end where the command that it runs begins.
    _Client("sshpass", "sshpass", rf"(?:{_GAP}(?:-v|-P{_GAP}?{_WORD}))*+{_GAP}[\"']?-p{_GAP}?{_PASSWORD}"),
    _Client("login", _REGISTRIES, _flag("-p", "login")),
    _Client("redis- valkey- keydb-", _REDIS, _flag("-a|--pass")),
    _Client("redis- valkey- keydb-", _REDIS, _position("(?i:auth)", 0), needs_a_flag=False),
    _Client("redis- valkey- keydb-", _REDIS, _position("AUTH", 1), needs_a_flag=False),
    _Client("mysql mariadb", r"(?:mysql|mariadb)[\w-]{0,20}+", rf"{_SKIPPED}{_GAP}-p(?=[\"']){_PASSWORD}"),
    _Client("mongo", "mongo(?:sh|dump|restore|export|import|stat|top|files)?", _flag("-p")),
    _Client("cqlsh cypher-shell beeline couchbase-cli", "cqlsh|cypher-shell|beeline|couchbase-cli", _flag("-p")),
    _Client("rabbitmqadmin rdesktop ncftp psexec", r"rabbitmqadmin|rdesktop|ncftp\w*|psexec", _flag("-p")),
    _Client("useradd usermod", "useradd|usermod", _flag("-p")),
    _Client("twine", "twine", _flag("-p", "upload")),
    _Client("influx", "influx", _flag("-password|-p(?![a-z])")),
    _Client("sqlcmd bcp osql isql tsql", "sqlcmd|bcp|[oit]sql", _flag("-P")),
    _Client("mosquitto_ ipmitool zip", "mosquitto_(?:pub|sub|rr)|ipmitool|zip|unzip", _flag("-P")),
    _Client("ldap", "ldap(?:search|add|modify|delete|whoami|passwd|compare|modrdn)", _flag("-w")),
    _Client("ldappasswd slappasswd", "s?ldappasswd|slappasswd", _flag("-s")),
    _Client("plink pscp psftp", "plink|pscp|psftp", _flag("-pw")),
    _Client("ssh-keygen", "ssh-keygen", _flag("-N")),
    _Client("ssh-keygen", "ssh-keygen", _flag("-P")),
    _Client("snmp", "snmp(?:bulk)?(?:walk|get|set)", _flag("-A")),
    _Client("snmp", "snmp(?:bulk)?(?:walk|get|set)", _flag("-X")),
    _Client("-password", "security", _flag("-w", r"add-\w+-password")),
    _Client("-keychain", "security", _flag("-p", r"\w+-keychain")),
    _Client("security", "security", _flag("-P", "import")),
    _Client("signtool", "signtool", _flag("/p")),
    _Client("openssl", "openssl", _flag("-k(?![a-z])")),
    _Client("nuget", "nuget", _flag("-k", "push")),
    _Client("7z rar", "7z[arz]?|rar|unrar", rf"{_SKIPPED}{_GAP}-h?p{_PASSWORD}"),
    _Client("freerdp", r"\w*freerdp\d?", rf"{_SKIPPED}{_GAP}/p:{_PASSWORD}"),
    _Client("smb rpcclient", "smbclient|smbcacls|smbget|rpcclient", _after_user("-U|--user", "%")),
    _Client("lftp", "lftp", _after_user("-u", ",")),
    _Client("--auth -a", "https?|xh", _after_user("-a|--auth", ":")),
    _Client("curl etcdctl", "curl|etcdctl", _after_user("-U|--(?:proxy-)?user", ":")),
    _Client("cf", "cf", rf"{_GAP}auth{_OPERAND}{_GAP}{_PASSWORD}", needs_a_flag=False),
    _Client(
        "sqlplus expdp impdp rman",
        "sqlplus|expdp|impdp|rman",
        rf"{_SKIPPED}{_GAP}[\"']?\w++/(?P<password>[^\s@'\"\\]++)",
        needs_a_flag=False,
    ),
    _Client("_passwd htpasswd", "htpasswd|mosquitto_passwd", _position(r"-(?![a-zA-Z]*n)[a-zA-Z]*b[a-zA-Z]*", 2)),
    _Client("htpasswd", "htpasswd", _position(r"-(?=[a-zA-Z]*n)[a-zA-Z]*b[a-zA-Z]*", 1)),
    _Client(
        "rabbitmqctl", "rabbitmqctl", _position("add_user|change_password|authenticate_user", 1), needs_a_flag=False
    ),
    _Client(
        "mysqladmin -admin nmcli",
        "mysqladmin|mariadb-admin|nmcli",
        _position(r"password|wifi-sec\.psk", 0),
        needs_a_flag=False,
    ),
    _Client("neo4j-admin", "neo4j-admin", _position("set-initial-password", 0), needs_a_flag=False),
    _Client("openssl", "openssl", _position("passwd(?![^\n]{0,40}-(?:salt|in))", 0), needs_a_flag=False),
    _Client("alias", "mc", _position(f"alias{_GAP}set", 3), needs_a_flag=False),
    _Client("wpa_passphrase", "wpa_passphrase", rf"{_OPERAND}{_GAP}{_PASSWORD}", needs_a_flag=False),
    _Client("net", "net", rf"{_GAP}(?:user{_OPERAND}|use(?:[ ]\w:)?[ ]\\\S++){_GAP}{_PASSWORD}(?={_GAP}/)"),
    _Client(
        "SecureString", "ConvertTo-SecureString", rf"(?:{_GAP}-\w++)*+{_GAP}(?=[\"']){_PASSWORD}", needs_a_flag=False
    ),
)
# These flags and variables mean a password to whatever program takes them.
_FLAGS = (
    ("pass", rf"-(?<![\w-]-)(?:(?:src|dest)?(?:store|key)pass|-pass){_GAP}{_PASSWORD}"),
    ("pass:", rf"-pass(?:in|out|word)?{_GAP}[\"']?pass:{_PASSWORD}"),
    ("SSHPASS=", f"SSHPASS={_PASSWORD}"),
    ("REDISCLI_AUTH=", f"REDISCLI_AUTH={_PASSWORD}"),
    ("--requirepass", f"--requirepass{_GAP}{_PASSWORD}"),
    ("--password-stdin", rf"(?m)^{GUTTER}(?=[\"']){_PASSWORD}[ ]?\|[^\n|;&]{{1,200}}--password-stdin"),  # PowerShell
    ("creds", rf"-creds(?:{_GAP}|=)[\"']?[\w.@-]{{1,128}}+:{_PASSWORD}"),
)
# Beside a user's name, `-p` gives a password to most programs that no row names, if the value looks like one.
_BESIDE_A_USER = rf" -[uU]{_GAP}{_WORD}(?:{_GAP}-\w{_GAP}{_WORD}){{0,3}}?{_GAP}-[pP]{_GAP}{_PASSWORD}"
_MIXED_CHARACTERS = r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z!@#%^*])[^/:=]{8,}"

_READS_A_PASSWORD = r"""
    --(?:password|passphrase|token)-(?:stdin|fd[ =]0)|--with-token|--passwd-on-stdin|-pass(?:in)?[ ]stdin
  | (?<![\w/.-])(?:
        sudo(?:[ ]-\w++)*?[ ](?:-[a-zA-Z]*S|--stdin)|htpasswd[ ]-\w*i|secrets?[ ](?:create|set|put)
      | (?:docker|podman|vault|npm|oc|az)[ ]login
    )
  | (?:^|[|;&]|sudo|exec[ ]-i[ ]\S++)[ ]*+(?:\S*bin/)?(?:(?:ch|smb|vnc|k)?passwd|kinit|cryptsetup|sshpass|su)(?![\w./-])
"""
_PRINTED = rf"(?:;[ ]?echo)?{_GAP}({_WORD})"
_PIPED = (
    rf"(echo|printf){_OPTIONS}((?:{_PRINTED}){{1,6}}+)(?:;?[ ]?[)}}])?(?:{_GAP})?"
    rf"\|(?:{_GAP})?(?P<command>(?:[^\n|;&\\]|\\\r?\n){{1,300}}+)"
)
_HERE_STRING = rf"<<<[ ]*+{_PASSWORD}"
_HERE_DOCUMENT = rf"""<<-?[ ]?["']?(\w++)["']?([^\n\\]{{0,300}}+)((?:\n[^\n]{{1,300}}+){{1,8}}?)\n{GUTTER}\1\b"""
_NO_PASSWORD = r"-.*|[~.]*/.*|[\d.]+:[\d:]+(?:/\w+)?|\$.?|\[.*\]|(?i:flags?|options?|pass(?:word|wd)?|stdin)[.,:]?"

# Each starts with its sign, so that the search can skip to it.
_DASH_FLAG = re.compile(r"""-(?<=[ \t"']-)[\w-]""")
_SLASH_FLAG = re.compile(r"""/(?<=[ \t"']/)[^\s/]""")

_compiled = cache(re.compile)


def command_passwords(text: str) -> Iterator[_Span]:
    """Yield the span of each password that a command in the text is given."""
    for start, end in (*_in_arguments(text), *_on_standard_input(text)):
        value = text[start:end]
        is_word = value in STOP_WORDS or _compiled(_NO_PASSWORD).fullmatch(value)
        if len(value) >= 3 and not is_placeholder(value) and (not is_word or _is_quoted_and_mixed(text, start, end)):
            yield start, end


def _is_quoted_and_mixed(text: str, start: int, end: int) -> bool:
    return text[start - 1] in "'\"" and _compiled(_MIXED_CHARACTERS).fullmatch(text, start + 1, end) is not None


@cache
def _patterns_by_needle(needs_a_flag: bool) -> dict[str, list[str]]:
    patterns: dict[str, list[str]] = {}
    for client in (each for each in _CLIENTS if each.needs_a_flag == needs_a_flag):
        for needle in client.needles.split():
            # Without a look-behind in front, the search can skip to a name's first letter.
            patterns.setdefault(needle, []).append(rf"(?:{client.program})(?:\.exe)?{client.arguments}")
    return patterns


def _patterns_for(text: str) -> list[str]:
    """Return the patterns worth trying. Few lines hold a flag, so only those are searched for most programs."""
    anywhere = _patterns_by_needle(False)
    patterns = [each for needle in anywhere if needle in text for each in anywhere[needle]]
    if _has_flag(text):
        flagged, by_flag = "\n".join(filter(_has_flag, text.split("\n"))), _patterns_by_needle(True)
        patterns += [each for needle in by_flag if needle in flagged for each in by_flag[needle]]
    return sorted(set(patterns))


def _has_flag(text: str) -> bool:
    """Return whether the text has a flag or a continued line. A bullet, a dash and `//` are neither."""
    return (
        bool(("-" in text and _DASH_FLAG.search(text)) or ("/" in text and _SLASH_FLAG.search(text))) or " \\" in text
    )


def _in_arguments(text: str) -> Iterator[_Span]:
    for pattern in _patterns_for(text):
        position = 0
        while match := _compiled(pattern).search(text, position):
            position = match.start() + 1
            if not _compiled(r"(?:[\w.]|--name )\Z").search(text, max(0, match.start() - 7), match.start()):
                yield _unquoted(text, *match.span("password"))
    if "-" not in text and "=" not in text:
        return
    for pattern in [pattern for needle, pattern in _FLAGS if needle in text]:
        for match in _compiled(pattern).finditer(text):
            yield _unquoted(text, *match.span("password"))
    for match in _compiled(_BESIDE_A_USER).finditer(text):
        if _compiled(_MIXED_CHARACTERS).fullmatch(text, *(span := _unquoted(text, *match.span("password")))):
            yield span


def _on_standard_input(text: str) -> Iterator[_Span]:
    for match in _compiled(_PIPED).finditer(text) if "echo" in text or "printf" in text else ():
        if _reads_a_password(match["command"]):
            words = [each.span(1) for each in _compiled(_PRINTED).finditer(text, *match.span(2))]
            has_format = match[1] == "printf" and len(words) > 1
            for word in words[has_format:]:
                yield from _input_lines(text, *_unquoted(text, *word), match["command"])
    if "<<" not in text:
        return
    for match in _compiled(_HERE_STRING).finditer(text):
        if _reads_a_password(command := _command_before(text, match.start())):
            yield from _input_lines(text, *_unquoted(text, *match.span("password")), command)
    for match in _compiled(_HERE_DOCUMENT).finditer(text):
        if _reads_a_password(command := _command_before(text, match.start()) + match[2]):
            # A line of several words is a command or a setting, and no password.
            for line in _compiled(rf"\n(?:[ \t]*+[+-]?|{GUTTER})(\S++)\r?(?=\n|\Z)").finditer(text, *match.span(3)):
                yield from _input_lines(text, *line.span(1), command)


def _reads_a_password(command: str) -> bool:
    return _compiled(_READS_A_PASSWORD, re.VERBOSE).search(command) is not None


def _command_before(text: str, end: int) -> str:
    line = text[max(0, end - 300) : end].replace("\\\n", " ")
    return str(_compiled(rf"(?:\n|\\n){GUTTER}|[|;&]").split(line)[-1])


def _input_lines(text: str, start: int, end: int, command: str) -> Iterator[_Span]:
    """Yield the lines of what is fed to a command, less the user's name where it takes one before a colon."""
    breaks = (each.span() for each in _compiled(r"\\+n").finditer(text, start, end))
    for (_, first), (last, _) in pairwise([(start, start), *breaks, (end, end)]):
        yield max(first, text.find(":", first, last) + 1) if "chpasswd" in command else first, last


def _unquoted(text: str, start: int, end: int) -> _Span:
    start += text.startswith("$'", start)
    return (start + 1, end - 1) if text[start] in "'\"" else (start, end)
