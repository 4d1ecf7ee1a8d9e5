"""Whether `distill` runs in the background, what it has spent and how it last went.

All of it is in the user's own data folder. No blueprint, store or project has a say in it.
"""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import takewhile

from msgspec import Struct

from lorepath.core.model.clock import DAY, to_datetime
from lorepath.workspace import journal
from lorepath.workspace.hook_runs import open_private
from lorepath.workspace.user_folders import in_data_folder

DAILY_SESSIONS = 20
FOLDER = "distill"
_FIRST_WAIT, _LONGEST_WAIT, _FAILURES_MATTER_FOR = DAY // 96, DAY // 4, 7 * DAY
_MOST_BAD_REPLIES = 3


class DistillFailure(Struct, frozen=True, kw_only=True):
    """The latest failure of an agent, or of the endpoint, that has not answered well since."""

    agent: str
    at: datetime
    cause: str
    retry_at: datetime
    """The background waits until then. Each failure in a row doubles the wait."""


class DistillStatus(Struct, frozen=True, kw_only=True):
    """Whether sessions are distilled in the background, by whom, and what stands in the way."""

    on: bool = False
    since: datetime | None = None
    agent: str | None = None
    """The one that reads every session. With None, each goes to the agent that held it."""
    daily_sessions: int = DAILY_SESSIONS
    sent_today: int = 0
    """How many the background has sent in the last 24 hours, in all projects."""
    failures: tuple[DistillFailure, ...] = ()
    given_up: int = 0
    """How many sessions the background no longer tries, because each reply to them was malformed."""

    @property
    def problems(self) -> list[str]:
        found = [
            f"Distilling with {each.agent} failed at {each.at:%Y-%m-%d %H:%M} UTC, and nothing was lost. {each.cause} "
            + (f"It is tried again after {each.retry_at:%H:%M} UTC." if self.on else "Run `lorepath distill` again.")
            for each in self.failures
        ]
        if self.given_up and self.on:
            found.append(
                f"Sessions that keep getting a malformed reply: {self.given_up}. `lorepath distill` tries again."
            )
        return found


def status(now: int) -> DistillStatus:
    switch = next(reversed(journal.entries(journal.DISTILL_SWITCH)), {})
    results = [each for each in _results() if each["time"] > now - _FAILURES_MATTER_FOR]
    failures = []
    for agent in sorted({each["agent"] for each in results}):
        own = [each for each in reversed(results) if each["agent"] == agent]
        if in_a_row := len(list(takewhile(lambda each: each["cause"], own))):
            time, wait = own[0]["time"], min(_FIRST_WAIT << (in_a_row - 1), _LONGEST_WAIT)
            failures.append(
                DistillFailure(
                    agent=agent, at=to_datetime(time), cause=own[0]["cause"], retry_at=to_datetime(time + wait)
                )
            )
    return DistillStatus(
        on=switch.get("on") is True,
        since=to_datetime(switch["time"]) if switch else None,
        agent=switch.get("agent"),
        daily_sessions=switch.get("daily", DAILY_SESSIONS),
        sent_today=sum(each["time"] > now - DAY for each in journal.entries(journal.DISTILL_SENT)),
        failures=tuple(failures),
        given_up=len(given_up()),
    )


def switch(now: int, on: bool, agent: str | None = None, daily: int = DAILY_SESSIONS) -> bool:
    """Turn the background on or off, which also clears its failures. Return whether that was saved."""
    entry = {"time": now, "on": on, "agent": agent, "daily": daily}
    journal.append(journal.DISTILL_SWITCH, entry)
    journal.append(journal.DISTILL_RESULTS, {"time": now})
    return journal.entries(journal.DISTILL_SWITCH)[-1:] == [entry]


def note_sent(now: int) -> bool:
    """Count a session against the daily cap before it is sent. Return whether that was saved."""
    entry = {"time": now, "mark": os.urandom(4).hex()}
    journal.append(journal.DISTILL_SENT, entry)
    return entry in journal.entries(journal.DISTILL_SENT)


def note_result(now: int, agent: str, place: str, cause: str = "", *, is_bad_reply: bool = False) -> None:
    entry = {"time": now, "agent": agent, "place": place, "cause": cause[:400], "bad_reply": is_bad_reply}
    journal.append(journal.DISTILL_RESULTS, entry)


def failure_counts(*, bad_replies: bool = False) -> Counter[str]:
    """Return how often each unit has failed since it was last read."""
    counts = Counter[str]()
    for each in _results():
        counts[each["place"]] = counts[each["place"]] + (each["bad_reply"] or not bad_replies) if each["cause"] else 0
    return counts


def given_up() -> set[str]:
    return {place for place, count in failure_counts(bad_replies=True).items() if count >= _MOST_BAD_REPLIES}


def _results() -> list[journal.Entry]:
    """Return the results since the switch was last used."""
    return [*takewhile(lambda each: "agent" in each, reversed(journal.entries(journal.DISTILL_RESULTS)))][::-1]


@contextmanager
def sole_turn(folder: str = FOLDER) -> Iterator[bool]:
    """Yield whether no other run holds this folder's lock, and if so keep any other out. The system frees the lock."""
    with open_private(in_data_folder(folder, "lock"), "a") as file:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except OSError:
            is_ours = False
        yield is_ours
