"""Failures that are the same mistake vote here on its repair, and the result is a lesson's content."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lorepath.core.model.lessons import Trigger
from lorepath.core.text import error_lines
from lorepath.memories.notes.bypasses import Judge
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.mistakes import Mistake, mistakes_in
from lorepath.memories.notes.repairs import repair_elsewhere, repairs_for
from lorepath.memories.notes.replacements import SURE, Repair

# A repair that few of a mistake's sessions found is a coincidence. Set on the six replayed histories.
_LEAST_SHARE = 0.25
# A host's tools complain of stale reads and ill-formed arguments in up to 14% of the sessions of every history, and
# say themselves what to do. Only well above that is it this project's trouble.
_PROTOCOL_SESSIONS, _PROTOCOL_SHARE = 4, 0.3
# A refusal may have been about something else, if the person then let the same repair run in this many sessions.
_SESSIONS_OVER_A_REFUSAL = 3
# A correction this many calls after a repair can still be about it, if it names it.
_OBJECTION_CALLS = 12
_FORBIDS = r"(?:n't|\bnot|\bnever|\bno|\bstop|\bavoid)\b[^.,;\n]{0,30}?(?<![\w-])"


class Slip(NamedTuple):
    """One time that a mistake was made."""

    call: Call
    mistake: Mistake
    repairs: list[Repair]
    objections: list[str]
    """What the person said against anything that followed."""


class Finding(NamedTuple):
    """A mistake, each time that it was made, and the repair to offer."""

    slips: list[Slip]
    repairs: list[tuple[Slip, Repair]]
    """Each time that the repair worked, the latest last."""
    signatures: tuple[str, ...]

    @property
    def cause(self) -> str:
        return self.slips[0].mistake.cause

    @property
    def sessions(self) -> int:
        return _sessions(self.slips)

    @property
    def example(self) -> tuple[Slip, Repair]:
        """The latest of the times that the repair took its usual form."""
        usual = Counter(repair.form for _, repair in self.repairs)
        return max(reversed(self.repairs), key=lambda each: (usual[each[1].form], each[1].weight))


def findings_in(threads: Sequence[Sequence[Call]]) -> list[Finding]:
    judge = Judge(threads)
    slips = sorted((each for calls in threads for each in _slips(calls, judge)), key=lambda each: each.call.time)
    said = [call.objection for calls in threads for call in calls if call.objection]
    named: dict[Trigger, list[Slip]] = defaultdict(list)
    for slip in slips:
        if slip.mistake.cause:
            named[slip.mistake.trigger].append(slip)
    found = [
        Finding(group, repairs, tuple(dict.fromkeys(key for each in group for key in each.mistake.lines)))
        for group in named.values()
        if (repairs := _best_repair(group, said) or _repair_elsewhere(group, threads, judge))
    ]
    found += _by_error([each for each in slips if not each.mistake.cause], said)
    recurring = max(_PROTOCOL_SESSIONS, _PROTOCOL_SHARE * len({calls[0].session for calls in threads}))
    return [
        each for each in found if each.cause or not each.slips[0].mistake.step.is_tool or each.sessions >= recurring
    ]


def _slips(calls: Sequence[Call], judge: Judge) -> Iterator[Slip]:
    for place, call in enumerate(calls):
        for mistake in mistakes_in(call):
            later = calls[place + 1 : place + 1 + 2 * _OBJECTION_CALLS]
            objections = [each.objection for each in later[:_OBJECTION_CALLS] if each.objection]
            offered = (judge.offered(mistake, call, each) for each in repairs_for(mistake, call, later))
            yield Slip(call, mistake, [each for each in offered if each], objections)


def _by_error(slips: list[Slip], said: Sequence[str]) -> Iterator[Finding]:
    """Yield the findings for errors that name no cause. The same line from the same program is the same mistake."""
    groups: dict[tuple[str, str], list[Slip]] = defaultdict(list)
    for slip in slips:
        for key in slip.mistake.lines:
            groups[slip.mistake.step.program, key].append(slip)
    by_repair: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for (_, key), group in groups.items():
        repairs = _best_repair(group, said)
        # An edit follows most failures, so it is a lesson only of a line that says what to edit.
        if repairs and not (repairs[0][1].remedy == "edit" and error_lines.is_bare(group[0].mistake.lines[key])):
            by_repair[repairs[0][1].remedy, repairs[0][1].gist].append(Finding(group, repairs, (key,)))
    merged = [each for parts in by_repair.values() for each in _merged(parts)]
    taken: set[int] = set()
    for finding in sorted(merged, key=lambda each: (-_weight(each.repairs), each.signatures)):
        if sum(id(slip) not in taken for slip, _ in finding.repairs) * 2 > len(finding.repairs):
            taken.update(map(id, finding.slips))
            yield finding


def _merged(parts: Sequence[Finding]) -> Iterator[Finding]:
    """Yield one finding for all that the same repair mends, since a failure has several lines and a cause several."""
    rest = sorted(parts, key=lambda each: (-each.sessions, each.signatures))
    while rest:
        first, own = rest[0], set(map(id, rest[0].slips))
        joins = [each.signatures == first.signatures or _is_alike(each, first) for each in rest]
        alike = [each for each, joined in zip(rest, joins, strict=True) if joined or own >= set(map(id, each.slips))]
        rest = [each for each in rest if not any(each is other for other in alike)]
        slips = {id(slip): slip for each in alike for slip in each.slips}
        repairs = {id(slip): (slip, repair) for each in alike for slip, repair in each.repairs}
        yield Finding(
            sorted(slips.values(), key=lambda each: each.call.time),
            sorted(repairs.values(), key=lambda each: each[0].call.time),
            tuple(dict.fromkeys(each.signatures[0] for each in alike)),
        )


def _is_alike(one: Finding, other: Finding) -> bool:
    if one.repairs[0][1].remedy == "edit":
        return not set(map(id, one.slips)).isdisjoint(map(id, other.slips))
    (slip, repair), step = one.example, other.example[0].mistake.step
    if step.is_tool:
        return False
    return repair.remedy == "instead" or (
        (one.sessions > 1 or repair.weight == SURE) and slip.mistake.step.head == step.head
    )


def _best_repair(slips: Sequence[Slip], said: Sequence[str]) -> list[tuple[Slip, Repair]]:
    votes: dict[tuple[str, str], list[tuple[Slip, Repair]]] = defaultdict(list)
    for slip in slips:
        for repair in slip.repairs:
            votes[repair.remedy, repair.gist].append((slip, repair))
    offered = [kept for each in votes.values() if (kept := _unopposed(each, said))]
    best = max(offered, key=lambda each: (_weight(each), each[-1][0].call.time), default=[])
    is_common = slips[0].mistake.cause or _sessions(slip for slip, _ in best) >= _LEAST_SHARE * _sessions(slips)
    return best if _weight(best) >= SURE and is_common else []


def _repair_elsewhere(
    slips: Sequence[Slip], threads: Sequence[Sequence[Call]], judge: Judge
) -> list[tuple[Slip, Repair]]:
    """Return a repair from any session for a mistake that recurs, and from which the agent always just moved on."""
    if _sessions(slips) < 2 or any(each.call.objection is not None for slip in slips for each in slip.repairs):
        return []
    last = slips[-1]
    repair = repair_elsewhere(last.mistake, last.call, (call for calls in reversed(threads) for call in calls))
    return [(last, repair)] if repair and judge.offered(last.mistake, last.call, repair) else []


def _unopposed(uses: list[tuple[Slip, Repair]], said: Sequence[str]) -> list[tuple[Slip, Repair]]:
    """Return the times that a repair worked, or none if the person has refused it or spoken against it."""
    for slip, repair in uses:
        novel = [each for each in (*repair.step.head, *repair.added) if not slip.mistake.step.has(each)]
        whole = " ".join((*repair.step.head, *repair.added))
        if _forbids(slip.objections, novel) or (novel and _forbids(said, [whole])):
            return []
    opposed = [slip.call.time for slip, repair in uses if repair.call.objection is not None]
    kept = [
        (slip, repair) for slip, repair in uses if repair.call.objection is None and repair.call.status != "refused"
    ]
    since = _sessions(slip for slip, _ in kept if slip.call.time > max(opposed, default=0))
    return [] if opposed and since < _SESSIONS_OVER_A_REFUSAL else kept


def _forbids(texts: Iterable[str], words: Sequence[str]) -> bool:
    named = [(text, word) for text in texts for word in words if word in text]
    return any(re.search(rf"{_FORBIDS}{re.escape(word)}(?![\w-])", text, re.IGNORECASE) for text, word in named)


def _weight(uses: Iterable[tuple[Slip, Repair]]) -> int:
    """Return the sum of the votes for a repair. Each session has one."""
    return sum({slip.call.session: each.weight for slip, each in sorted(uses, key=lambda use: use[1].weight)}.values())


def _sessions(slips: Iterable[Slip]) -> int:
    return len({each.call.session for each in slips})
