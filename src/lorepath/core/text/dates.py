"""The dates and ranges that a question names, such as "on 3 May 2023", "since March" or "last week"."""

import re
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from lorepath.core.text.english import MONTHS

# These are ordinary words too, so they are months only beside a number or after a preposition.
_AMBIGUOUS = ("may", "march", "mar", "dec", "sep")
_RELATIVE_DAYS = {"week": 7, "month": 31, "year": 365}


class Period(NamedTuple):
    """A span of time that a question names."""

    first: date
    last: date


@cache
def _mention() -> re.Pattern[str]:
    month = "|".join(("sept", *(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS)))
    day = r"(?:st|nd|rd|th)?"
    return re.compile(
        rf"""\b(?:(?P<cue>in|on|of|during|since|after|before|until|between|from|and|to)\ (?:the\ )?)?(?:
            (?P<iso>(?:19|20)\d\d-\d\d(?:-\d\d)?)
          | (?:(?P<day>\d\d?){day}\ (?:of\ )?)?(?P<month>{month})\b(?:\ (?P<later_day>\d\d?){day}\b)?
            (?:,?\ ?(?P<year>(?:19|20)\d\d))?
          | (?P<bare_year>(?:19|20)\d\d)
          | (?P<relative>yesterday|today|(?:last|past|this)\ (?:week|month|year)|\d{{1,3}}\ days\ ago))\b""",
        re.VERBOSE,
    )


def might_name_a_date(question: str) -> bool:
    """Return whether a question may name a date. This quick look spares most questions the compiling of the pattern."""
    marks = ("19", "20", "day", "week", "month", "year", *(name[:3] for name in MONTHS))
    return any(word.startswith(marks) or word.endswith("day") for word in question.lower().split())


def periods_in(question: str, years: range, today: date | None) -> tuple[list[Period], str]:
    """Return the periods in a question, and the words that named them.

    A month without a year stands for that month in each of `years`.
    """
    periods: list[Period] = []
    words, opened = [], list[Period]()
    for match in _mention().finditer(question.lower()):
        found, cue = _periods_of(match, years, today), match["cue"]
        if not found:
            continue
        words.append(match[0])
        if opened and cue in ("and", "to", "until"):
            periods = periods[: -len(opened)]
            found = [
                Period(max(starts), end.last)
                for end in found
                if (starts := [e.first for e in opened if e.first <= end.last])
            ]
        elif cue in ("since", "after"):
            found = [Period(found[-1].first if cue == "since" else found[-1].last, date.max)]
        elif cue in ("before", "until"):
            found = [Period(date.min, found[-1].first if cue == "before" else found[-1].last)]
        opened = found if cue in ("between", "from") else []
        periods += found
    return periods, " ".join(words)


def _periods_of(match: re.Match[str], years: range, today: date | None) -> list[Period]:
    if match["relative"]:
        return [_relative(match["relative"], today)] if today else []
    if match["iso"]:
        year, month, *day = map(int, match["iso"].split("-"))
        return _period(year, month, day[0] if day else 0)
    if match["bare_year"]:
        return _period(int(match["bare_year"]), 0, 0) if match["cue"] else []
    day_given = int(match["day"] or match["later_day"] or 0)
    if match["month"] in _AMBIGUOUS and not (day_given or match["year"] or match["cue"] not in (None, "and", "to")):
        return []
    month = [name[:3] for name in MONTHS].index(match["month"][:3]) + 1
    return [
        each for year in ([int(match["year"])] if match["year"] else years) for each in _period(year, month, day_given)
    ]


def _period(year: int, month: int, day: int) -> list[Period]:
    try:
        first = date(year, month or 1, day or 1)
    except ValueError:
        return []
    if day or not month:
        return [Period(first, first if day else date(year, 12, 31))]
    return [Period(first, (first + timedelta(32)).replace(day=1) - timedelta(1))]


def _relative(words: str, today: date) -> Period:
    first, *rest = words.split()
    if first in ("last", "past", "this"):
        return Period(today - timedelta(_RELATIVE_DAYS[rest[0]] * (2 if first == "last" else 1)), today)
    day = today - timedelta(int(first) if rest else first == "yesterday")
    return Period(day, day)
