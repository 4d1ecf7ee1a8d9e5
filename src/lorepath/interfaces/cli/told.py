"""The lines of `status` on what agents were told this week."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lorepath.interfaces.cli import display
from lorepath.interfaces.cli.display import counted

if TYPE_CHECKING:
    from lorepath.admin.told_week import ToldWeek, Warnings

_LABEL_COLUMNS = 16


def status_rows(week: ToldWeek, lessons: Warnings) -> Iterator[tuple[str, str]]:
    from lorepath.core.model.kinds import kind_of

    if not week.times:
        yield "Told, 7 days", "nothing; `lorepath doctor` checks the hooks"
        return
    sessions = counted(week.sessions, "session")
    yield "Told, 7 days", f"{counted(week.times, 'time')} in {sessions}, {counted(week.tokens, 'token')}"
    for each in week.moments:
        yield "", f"{each.when}: {counted(each.times, 'time')}, {counted(each.tokens, 'token')}"
    kinds = ", ".join(f"{kind_of(kind).label} {count:,}" for kind, count in week.kinds.items())
    yield "Items told", kinds
    for place, often in enumerate(week.most_told):
        line = f"{often.times}x {often.id[:8]} {often.text}"
        yield "" if place else "Most often", display.brief(line, display.width() - _LABEL_COLUMNS)
    if lessons.given:
        yield "Lessons told", f"{lessons.given:,}, {lessons.at_tool_calls:,} of them at a tool call"
    if lessons.given > lessons.unread:
        yield "", f"The mistake was made anyway after {lessons.repeated:,} of them"
    if lessons.unread:
        yield "", f"What followed {lessons.unread:,} of them has not been read"
