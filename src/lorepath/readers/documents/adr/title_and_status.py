"""This module reads a record's title, number, status and date."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import PurePosixPath
from unicodedata import normalize

from lorepath.core.model.clock import to_millis
from lorepath.readers.documents.adr.sections import Parts, body, role_of
from lorepath.readers.documents.adr.tree import walk
from lorepath.readers.documents.markup.front_matter import strings
from lorepath.readers.documents.markup.inline import plain

# In the order of a record's life, so that of several entries in a history the last stage wins.
_STATUSES = {
    "proposed": r"propos(?:ed|al)|draft(?:ed)?|pending"
    r"|(?:(?:in|under|for) )?(?:review|discussion|consideration)"
    r"|open|on hold|deferred|postponed|wip|in[ -]progress|rfc|provisional|submitted|not yet \w+|vorgeschlagen"
    r"|awaiting \w+|to be (?:accepted|approved|decided)|propos[ée]e?|brouillon|en (?:attente|discussion)|entwurf"
    r"|propuest[oa]"
    r"|borrador|pend[i]?ente|propost[oa]|rascunho|предложено|제안|提议|草案|提案|下書き|検討中|レビュー中|承認待ち?"
    r"|待(?:批准|审批|审核|定)",
    # A language without spaces puts "not" and "still to come" right beside the word.
    "accepted": r"accepted|approved|adopted|agreed|decided|active|final|implemented|done|completed?(?=\W*$)"
    r"|ratified|amended|akzeptiert|angenommen|genehmigt|accept[ée]e?|(?:approuv|adopt|valid)ée?"
    r"|a(?:cept|prob|prov)ad[oa]"
    r"|aceit[oa]|accettat[oa]|принято|(?<![^\W\d])(?:已?(?:接受|采纳|批准|通过)|(?:承認|採用|採択)(?:済み?"
    r"|されました)?|승인됨?)(?![^\W\d])",
    "rejected": r"rejected|declined|withdrawn|abandoned|cancell?ed|not (?:accepted|approved|adopted)"
    r"|abgelehnt|verworfen|(?:rejet|refus|abandonn)ée?|re(?:chaz|jeit)ad[oa]|отклонено|已?拒绝|却下|不採用|不承認",
    "deprecated": r"deprecated|obsoleted?|retired|archived|outdated|reverted|veraltet|obsolète|dépréciée?|obsolet[oa]"
    r"|已?废弃|已?弃用|非推奨|廃止",
    "superseded": r"super[sc]ee?ded|replaced|obsoleted by|ersetzt|abgelöst|remplacée?|reemplazad[oa]"
    r"|s(?:ub|u)stitu[ií]d[oa]"
    r"|已?被?取代|置き?換え?済み?",
}
_STATUS = re.compile("|".join(rf"(?<![a-z])(?P<{name}>{pattern})(?![a-z])" for name, pattern in _STATUSES.items()))
_BEFORE_STATUS = re.compile(r"[\W\d_]*+(?:(?:x\]|partly|partially|status)[\W_]*+)*+")
# Any other word before "accepted" may be some language's "not" or "to be".
_AFFIRMS = re.compile(
    r"(?:[\W\d_]|x\]|(?:status|partly|partially|this|the|adr|decision|proposal|record|is|was|has|been|now|fully"
    r"|mostly|provisionally|conditionally|tentatively|formally|officially|currently)\b)*+"
)
_DENIES = re.compile(r"\s*\?|\W*(?:(?:no|non|nein|não|not yet|pas encore|noch nicht|false)\W*$|대기|안 )")
_BADGE = re.compile(r"badge/status-([a-z]+)", re.IGNORECASE)
_STRUCK_OUT = re.compile(r"~~[^~]*~~|<(?:s|del)>[^<]*</(?:s|del)>|^\[ \].*")

# `ADR-0007`, `adr007`, `ODH-ADR-Operator-0007`, `ADR #7`.
IDENTIFIER = r"(?<![A-Za-z])(?:[A-Z]{2,10}-)?(?i:m?adr)(?:-[A-Za-z]{1,12})?[ _#:-]{0,2}(?P<number>\d{1,5})(?!\d)"
_DATED_NAME = re.compile(r"(?:adr[_-]?)?((?:19|20)\d\d)[-_]?([01]\d)[-_]?([0-3]\d)(?!\d)", re.IGNORECASE)
_NUMBERED_NAME = re.compile(rf"{IDENTIFIER}|(?:[A-Za-z]{{1,8}}[-_]?)?(?P<bare>\d{{1,5}})(?![^-_. ])")
_TITLE_PREFIX = re.compile(
    rf"""\[?(?:
        (?:.{{1,30}}?\ [-–—]\ )?{IDENTIFIER}
        | (?:.{{1,30}}?\ [-–—]\ )?(?i:architectur(?:e|al)\ decision\ record|decision(?:\ record)?)
          (?:\ \#?(?P<named>\d{{1,5}})|(?=:|\ [-–—]\ ))
        | ADR(?:\ [A-Z]+-\d+|(?=[:\]]|\ [-–—]\ ))
        | (?:19|20)\d\d-?\d\d-?\d\d
        | \#?(?P<bare>0\d{{1,4}}\b|\d{{1,5}}(?=[.:)\]]\ |\ [-–—]\ ))
    )[\]\s.:)|–—-]*""",
    re.VERBOSE,
)
_NO_TITLE = re.compile(r"(?:.* - )?(?:architectur(?:e|al) decision records?|adr)(?: template)?|", re.IGNORECASE)

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_DATES = [
    re.compile(rf"(?<!\d){pattern}(?!\d)", re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d{1,2})[-/.月](?P<day>\d{1,2})",
        r"(?P<year>20\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)",
        rf"(?P<year>\d{{4}})[ -]{_MONTH}[ -]{_DAY}",
        rf"{_DAY}(?: of |[ ./-]+){_MONTH}[ ,/-]+(?P<year>\d{{4}})",
        rf"{_MONTH} {_DAY} ?,? ?(?P<year>\d{{4}})",
        r"(?P<day>\d{1,2})\.(?P<month>\d{1,2})\.(?P<year>\d{4})",
        # 03/04/2024 could be either, so these need a day that cannot be a month, or one that equals it.
        r"(?P<day>1[3-9]|[23]\d)[-/](?P<month>\d{1,2})[-/](?P<year>\d{4})",
        r"(?P<month>\d{1,2})[-/](?P<day>1[3-9]|[23]\d|(?P=month))[-/](?P<year>\d{4})",
    )
]
_MAX_FIELD = 400


def name_of(path: str) -> str:
    """Return the file's name without its ending, or its folder's name when a record has a folder to itself."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem.lower() in ("readme", "index") else file.stem


def number_in(name: str) -> int | None:
    match = None if _DATED_NAME.match(name) else _NUMBERED_NAME.match(name)
    return int(match["number"] or match["bare"]) if match else None


def is_numbered(name: str) -> bool:
    return bool(_DATED_NAME.match(name) or _NUMBERED_NAME.match(name))


def stated_title(parts: Parts) -> str:
    candidates = [
        parts.title.text if parts.title else "",
        *strings(parts.front_matter.get("title")),
        *(plain(field.value) for field in parts.fields if field.name == "title"),
    ]
    return next((title for title in candidates if title and title.lower() != "title"), "")


def title_and_number(path: str, parts: Parts) -> tuple[str, int | None]:
    """Return a record's title and number. The file's number wins, since a heading is often copied from another."""
    name, stated = name_of(path), stated_title(parts)
    dated = _DATED_NAME.match(name)
    in_name = None if dated else _NUMBERED_NAME.match(name)
    in_title = _TITLE_PREFIX.match(stated)
    title = stated[in_title.end() :] if in_title else stated
    if quoted := re.fullmatch(r'["“]([^"“”]+)["”]', title):
        title = quoted[1]
    if _NO_TITLE.fullmatch(title):
        prefix = dated or in_name
        slug = " ".join(re.split(r"[-_ ]+", name[prefix.end() if prefix else 0 :])).strip()
        title = slug[:1].upper() + slug[1:] or stated or name
    numbers = (digits for match in (in_name, in_title) if match for digits in match.groups() if digits)
    return title, next(map(int, numbers), None)


def status_lines(parts: Parts) -> list[str]:
    """Return the lines that the record gives as its status, with their markup."""
    texts = strings(parts.front_matter.get("status"))
    texts += [field.value for field in parts.fields if role_of(field) == "status"]
    for part in parts.all("status")[:1]:
        texts += [node.text for node in walk(body(part))]
    return [line[:_MAX_FIELD] for text in texts for line in text.split("\n") if line.strip()]


def read_status(parts: Parts) -> str:
    lines = status_lines(parts)
    lines = lines or [word for node in parts.preamble for word in _BADGE.findall(node.text)]
    stages = list(_STATUSES)
    texts = [re.split("→|->", plain(_STRUCK_OUT.sub("", line)))[-1].casefold() for line in lines]
    texts = [normalize("NFC", each) for each in texts]
    # Further lines may discuss the status, so there only a line's first word counts.
    leading = [_STATUS.match(_BEFORE_STATUS.sub("", text, count=1)) for text in texts]
    found = leading if any(leading) else [_STATUS.search(text) for text in texts[:1]]
    named = [match.lastgroup for match in found if match and match.lastgroup and not _is_in_doubt(match)]
    return max(named, key=stages.index, default="unknown")


def _is_in_doubt(status: re.Match[str]) -> bool:
    before, after = status.string[: status.start()], status.string[status.end() :]
    return status.lastgroup == "accepted" and not (_AFFIRMS.fullmatch(before) and not _DENIES.match(after))


def read_date(path: str, parts: Parts) -> int | None:
    for text in _dated_texts(parts):
        if (millis := date_in(text[:_MAX_FIELD])) is not None:
            return millis
    dated = _DATED_NAME.match(name_of(path))
    return date_in("-".join(dated.groups())) if dated else None


def _dated_texts(parts: Parts) -> Iterator[str]:
    for key in ("date", "decided", "created"):
        yield from strings(parts.front_matter.get(key))
    yield from (field.value for field in parts.fields if role_of(field) == "date")
    yield from (node.text for part in parts.all("date") for node in body(part))
    # The date in `Superseded on …` is another decision's.
    yield from (line for line in status_lines(parts) if not re.search(r"\]\(|(?i:super|amend|deprec)", line))
    yield from (field.value for field in parts.fields if field.name in ("updated", "last updated"))
    logs = (node for node in walk([parts.root]) if node.kind == "heading" and node.name == "changelog")
    yield from (node.text for log in logs for node in log.children[:1])


def date_in(text: str) -> int | None:
    if re.match(r"\d{4}-\d\d-\d\dT", text) and (millis := to_millis(text)) is not None:
        return millis
    matches = [match for pattern in _DATES if (match := pattern.search(plain(text)))]
    if not matches:
        return None
    match = min(matches, key=re.Match.start)
    month = int(match["month"]) if match["month"].isdigit() else _MONTHS.index(match["month"].casefold()) + 1
    try:
        return to_millis(date(int(match["year"]), month, int(match["day"])))
    except ValueError:
        return None
