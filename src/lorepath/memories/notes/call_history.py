"""The counts of a project's threads, put together: every failure with its telling lines, and what has worked."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.memories.notes.call_counts import Counts, Failure
from lorepath.memories.notes.printed_lines import PrintedLines


class Success(NamedTuple):
    """When a form of call last worked in a session, and when it last did beyond doubt."""

    session: str
    time: int
    surely: int
    traits: Sequence[str]


class History:
    """The failures and successes of several threads."""

    def __init__(self, threads: Sequence[Counts]) -> None:
        # A fork replays its parent's calls, which count for the thread that ends first.
        ordered = sorted(threads, key=lambda each: (len(each.failures), each.session), reverse=True)
        failures = {each.identity: each for counts in ordered for each in counts.failures}
        self.failures = list(_with_lines(sorted(failures.values(), key=lambda each: (each.time, each.nodes))))
        self._lines = PrintedLines((each.session, each.outputs) for each in threads)
        self._failed_in: dict[str, set[str]] = defaultdict(set)
        self._harmless: dict[tuple[str, frozenset[str]], int] = {}
        for failure in self.failures:
            for key in failure.lines:
                self._failed_in[key].add(failure.session)
        self.failures = list(map(self._without_boilerplate, self.failures))
        shell = [each.has_run for each in self.failures if not any(one.step.is_tool for one in each.attempts)]
        if 2 * sum(shell) > len(shell):  # Some hosts never tell an exit status.
            self.failures = [each for each in self.failures if each.has_run]
        self.objections = [each for counts in threads for each in counts.objections]
        self.bypasses = {each for counts in threads for each in counts.bypasses}
        self.printed = Counter(key for each in self.failures for key in each.lines)
        self.vendors = {each.session: each.vendor for each in threads}
        self._threads = threads
        self._worked: dict[str, tuple[list[Success], defaultdict[str, set[int]]]] = {}

    def harmless_in(self, wording: str, failure: Failure) -> int:
        """Return in how many sessions a failure's programs printed one of its lines, and worked."""
        key = wording, frozenset(each.step.program for each in failure.attempts)
        if key not in self._harmless:
            self._harmless[key] = self._lines.sessions_worked(*key, self._failed_in[wording])
        return self._harmless[key]

    def _without_boilerplate(self, failure: Failure) -> Failure:
        usual = {key for key in failure.lines if self.harmless_in(key, failure) >= len(self._failed_in[key])}
        return replace(failure, lines={key: line for key, line in failure.lines.items() if key not in usual})

    def successes(self, program: str, traits: Collection[str], without: Iterable[str] = ()) -> list[Success]:
        """Return the times that a step of this program worked with all of these traits."""
        if program not in self._worked:
            self._worked[program] = found, index = list[Success](), defaultdict[str, set[int]](set)
            for counts in self._threads:
                for own, times in counts.worked.get(program, {}).items():
                    success = Success(counts.session, *times, own.split("\n"))
                    for trait in ("", *success.traits):
                        index[trait].add(len(found))
                    found.append(success)
        found, index = self._worked[program]
        places = set.intersection(*sorted((index[each] for each in traits or [""]), key=len))
        return [found[each] for each in places.difference(*(index[each] for each in without))]


def _with_lines(failures: Sequence[Failure]) -> Iterator[Failure]:
    """Yield the failures. One that a pipe hid takes its text from the latest that showed most of it, if any did."""
    shown: dict[str, list[Failure]] = defaultdict(list)
    for each in reversed(failures):
        for mark in each.wordings:
            shown[mark].append(each)
    for each in failures:
        if near := [one for mark in each.lines for one in shown.get(mark, ())]:
            same = Counter(near).most_common(1)[0][0]
            wordings = {mark: key for mark, key in same.wordings.items() if mark in each.lines}
            lines = {key: same.lines[key] for key in wordings.values()}
            yield replace(each, lines=lines, wordings=wordings, nodes=[each.nodes[0], same.nodes[-1]])
        else:
            yield each
