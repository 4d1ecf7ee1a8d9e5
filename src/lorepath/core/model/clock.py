"""Reading and converting times. Inside Lorepath a time is whole milliseconds since the epoch, in UTC."""

import re
from datetime import UTC, date, datetime, timedelta

from lorepath.core.errors import InputError

DAY = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_LATEST = 253_402_300_799_999  # The end of the year 9999, where `datetime` stops.
# As seconds this is the year 5138 and as milliseconds 1973, so it tells the two units apart.
_SECONDS_BELOW = 100_000_000_000

Moment = datetime | date | str


def to_millis(value: object) -> int | None:
    """Read ISO 8601, or epoch seconds, milliseconds or microseconds. No zone means UTC."""
    try:
        if isinstance(value, str):
            text = value.strip()
            if text[:9].isdigit() and re.fullmatch(r"\d{9,}(\.\d+)?", text):
                return to_millis(float(text))
            value = datetime.fromisoformat(text.upper().removesuffix(" UTC"))
        if isinstance(value, datetime):
            millis = ((value if value.tzinfo else value.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND
        elif isinstance(value, date):
            millis = (value - _EPOCH.date()).days * DAY
        elif isinstance(value, int | float) and not isinstance(value, bool):
            millis = int(value * 1000 if value < _SECONDS_BELOW else value)
            millis = millis // 1000 if millis > _LATEST else millis
        else:
            return None
    except (ValueError, OverflowError):
        return None
    return millis if -_SECONDS_BELOW * 100 < millis <= _LATEST else None


def moment(value: Moment, *, end_of_day: bool = False) -> int:
    """Read a time that a caller gave. With `end_of_day`, a bare date includes that whole day."""
    millis = to_millis(value)
    if millis is None:
        raise InputError(f"{value!r} is not a time. Write it as 2026-03-02 or 2026-03-02T10:15:00Z.")
    if isinstance(value, str):
        bare_date = re.fullmatch(r"\d{4}-?\d\d-?\d\d", value.strip()) is not None
    else:
        bare_date = not isinstance(value, datetime)
    return millis + DAY - 1 if end_of_day and bare_date else millis


def to_datetime(millis: int) -> datetime:
    return _EPOCH + millis * _MILLISECOND


def day_of(millis: int | None) -> str:
    return "undated" if millis is None else to_datetime(millis).date().isoformat()
