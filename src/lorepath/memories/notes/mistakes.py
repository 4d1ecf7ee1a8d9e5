"""A mistake is a form of call that fails in the same way in several sessions. Its repair is what they agree on.

Every line of every error is tried with every form of the calls that printed it, and the pairs that explain most are
taken first. No error and no program has to be known: word lists only weigh a line, or hold a mistake back.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from lorepath.core.shell import Step
from lorepath.core.text import error_lines
from lorepath.memories.notes.call_counts import Attempt, Failure
from lorepath.memories.notes.call_history import History, Success
from lorepath.memories.notes.lesson_lookup import purpose_of
from lorepath.memories.notes.repairs import QUOTED, Repair
from lorepath.memories.notes.triggers import DOUBLED, FOLDER, PATH, UNQUOTED, blamed_word, doubled_path, traits_of

NAMED = ("option", "name", "program")
"""These are the faults of a word that the program or the shell does not know."""

# A repair that fewer of a mistake's sessions found is a coincidence. A doubtful one needs the second share.
_LEAST_SHARE, _CLEAR_SHARE = 0.25, 0.6
# A refusal may have been about something else, if the person then let the same repair run in this many sessions.
_SESSIONS_OVER_A_REFUSAL = 3
_SWITCH = re.compile(r"(?<![^\s`'\"(\[])(?:--?[A-Za-z][\w-]*|[A-Z][A-Z_]+(?==))")
_FORBIDS = r"(?:n't|\bnot|\bnever|\bno|\bstop|\bavoid)\b[^.,;\n]{0,30}?(?<![\w-])"
# These are meant to fail while the work is under way.
_CHECKS_THE_CODE = ("test", "typecheck", "build")


class Slip(NamedTuple):
    """One time that a mistake was made: the failed call, and the step of it that is taken to have failed."""

    failure: Failure
    attempt: Attempt
    traits: frozenset[str]

    @property
    def step(self) -> Step:
        return self.attempt.step


@dataclass
class Mistake:
    """The failures of one form of call that printed one line."""

    history: History
    program: str
    wording: str
    slips: list[Slip]
    trait: str
    """What these have and the program's other failures with this line lack, if there are any."""

    @cached_property
    def sessions(self) -> int:
        return _sessions(self.slips)

    @cached_property
    def common(self) -> frozenset[str]:
        """The traits that all the failed steps have."""
        return frozenset.intersection(*(each.traits for each in self.slips))

    @cached_property
    def head(self) -> tuple[str, ...]:
        """The subcommands that all the failed steps have."""
        heads = [each.step.head for each in self.slips]
        end = sum(len({each[: place + 1] for each in heads}) == 1 for place in range(len(heads[0])))
        return heads[0][1:end] if self.program == heads[0][0] else ()

    @cached_property
    def line(self) -> str:
        return self.slips[-1].failure.lines[self.wording]

    @cached_property
    def blamed(self) -> tuple[str, str]:
        """The sort of trait, and the trait, that the line repeats."""
        fault, trait = ("folder", DOUBLED) if DOUBLED in self.common else blamed_word(self.slips[-1].step, self.line)
        return (fault, trait) if trait in self.common or trait == self.program else ("", "")

    @cached_property
    def usual_lines(self) -> list[str]:
        """The wordings that most of its sessions saw."""
        pairs = {(each.failure.session, key) for each in self.slips for key in each.failure.lines}
        seen = Counter(key for _, key in pairs)
        return sorted(key for key, count in seen.items() if 2 * count > self.sessions)

    @cached_property
    def likeness(self) -> float:
        """How far each error has the usual lines and no others. A runner's last line joins errors that differ."""
        usual, errors = set(self.usual_lines), (each.failure.lines.keys() for each in self.slips)
        return fmean(len(usual & each) / len(usual | each) for each in errors)

    @cached_property
    def traits(self) -> tuple[str, ...]:
        """The failing form: what the failed steps share, as far as it sets them apart from those that worked."""
        fault, blamed = self.blamed
        if fault == "program":
            return ()
        step = self.slips[-1].step
        own = [*(each for each in step.package if each in self.common), *self.head]
        own += [blamed] if blamed else sorted(self.common & step.options)
        own += [self.trait] * bool(self.trait)
        own = own or [each for each in step.operands if each in self.common and error_lines.names(self.line, each)]
        rest = sorted(self.common.difference(own), key=lambda each: (-len(each), each))
        rest = [each for each in rest if not (each.startswith(PATH) and any(one.startswith(PATH) for one in own))]
        if self.repairs and self.repairs[0][1].remedy == "folder" and fault != "folder":
            own += [each for each in rest if each.startswith(FOLDER)]
        elif rest and (self.sessions > 1 or step.is_tool):
            apart = min(rest, key=lambda each: self._sessions_worked([*own, each]))
            is_named = step.is_tool and not apart.startswith(FOLDER)
            own += [apart] * (is_named or 2 * self._sessions_worked([*own, apart]) < self._sessions_worked(own))
        return tuple(dict.fromkeys(own))

    @cached_property
    def without(self) -> tuple[str, ...]:
        """The trait by which the repair differs, if it has the failing form otherwise."""
        step = self.repairs[-1][1].step if self.repairs else None
        if step is None or step.program != self.program or not traits_of(step).issuperset(self.traits):
            return ()
        new = sorted({*step.options, *step.head[1:]}.difference(*(each.traits for each in self.slips)))
        return tuple(new[:1])

    @cached_property
    def successes(self) -> list[Success]:
        return self.history.successes(self.program, self.traits, self.without)

    @cached_property
    def true_successes(self) -> list[Success]:
        """The successes, less those behind a pipe if this error would have gone unnoticed there."""
        if any(each.failure.is_readable for each in self.slips):
            return self.successes
        return [each._replace(time=each.surely) for each in self.successes if each.surely]

    @cached_property
    def reliability(self) -> float:
        return self._share_failed(self.true_successes)

    @cached_property
    def only_vendor(self) -> str:
        """The agent that met every failure, if the form has worked for another. Its sandbox may be the cause."""
        vendors = self.history.vendors
        failed = {vendors.get(each.failure.session, "") for each in self.slips}
        worked = {vendors.get(each.session, "") for each in self.true_successes}
        return failed.pop() if len(failed) == 1 and worked - failed else ""

    @cached_property
    def is_certain(self) -> bool:
        """Whether the form itself is at fault, whatever the state of the work."""
        return self._share_failed(self.successes) > 2 / 3 and not self._mostly(lambda each: each.attempt.retry)

    @cached_property
    def repairs(self) -> list[tuple[Slip, Repair]]:
        """Each time that the agreed repair worked, the latest last, or nothing if the sessions agree on none."""
        votes: dict[tuple[str, str], list[tuple[Slip, Repair]]] = defaultdict(list)
        for slip in self.slips:
            for repair in slip.attempt.repairs:
                if self.history.bypasses.isdisjoint(repair.marks) and self._may_answer(slip, repair):
                    votes[repair.remedy, repair.gist].append((slip, repair))
        offered = [kept for each in votes.values() if (kept := _unopposed(each, self.history.objections))]
        if not offered:
            return []
        best = min(reversed(offered), key=lambda uses: (-_voters(uses), fmean(each.distance for _, each in uses)))
        slip, repair = best[-1]
        if self.sessions == 1:  # It agrees with itself only if little else was tried.
            return best if len(slip.attempt.repairs) == 1 or not repair.is_loose else []
        does_less = repair.remedy == "without" and repair.gist.startswith(PATH)  # Part of the job is left undone.
        least = _LEAST_SHARE if self._is_one_failure and not does_less else _CLEAR_SHARE
        return best if _voters(best) >= max(2, least * self.sessions) else []

    @cached_property
    def edits(self) -> list[Slip]:
        """The times that the same step worked after an edit, if that is what most sessions did."""
        found = [each for each in self.slips if each.attempt.was_edited]
        return found if 2 * _sessions(found) > self.sessions else []

    @cached_property
    def companions(self) -> list[Step]:
        """The other steps that every failed call had, if nothing shows that it was not one of them that failed."""
        if self.blamed[0] or (self.repairs and self.repairs[0][1].remedy in ("instead", "without")):
            return []
        heads = set.intersection(*({each.step.head for each in slip.failure.attempts} for slip in self.slips))
        steps = {each.step.head: each.step for each in _suspects(self.slips[-1].failure) if not each.step.only_looks}
        return [each for head, each in steps.items() if head in heads - {self.slips[-1].step.head}]

    @cached_property
    def is_lesson(self) -> bool:
        step = self.slips[-1].step
        if any(self.history.harmless_in(self.wording, each.failure) >= self.sessions for each in self.slips):
            return False  # Its line says nothing of this mistake, though other failures print it more often still.
        if all(each.failure.is_suspected for each in self.slips) and _voters(self.repairs) < 2:
            return False  # Words alone prove nothing. Some call must have failed, or sessions must answer them alike.
        offered = {each for each in _SWITCH.findall(self.line) if not step.has(each)}
        if offered.difference(*(each.step.options for _, each in self.repairs)):
            return False  # It may be a way past a check, and is at best a line of the program's help.
        if step.is_tool:  # A host's complaint about its own tools does not depend on what they were asked for.
            is_particular = "__" in self.program or any(not each.startswith(FOLDER) for each in self.traits)
            return is_particular and self.is_certain and (self.sessions > 1 or bool(self.repairs and self.blamed[0]))
        weights = {error_lines.weight(line) for each in self.slips for line in each.failure.lines.values()}
        if error_lines.weight(self.line) < 1 in weights and _voters(self.repairs) < max(2, self.sessions / 2):
            return False  # Another line says more, and it differs from one failure to the next.
        if self.repairs:
            is_alone = sum(not each.step.only_looks for each in self.slips[-1].failure.attempts) == 1
            is_sure = self.blamed[0] not in ("", "path") or (not step.only_looks and (is_alone or bool(self.blamed[0])))
            return self.sessions > 1 or (is_sure and bool(self.line))
        if not (self.line or self.is_certain):
            return False  # With no error to quote and no repair, it has nothing to say of a form that often works.
        if self.sessions == 1 or self._mostly(lambda each: each.failure.is_red) or error_lines.weight(self.line) < 0.5:
            return False
        if self._share_only_a_frame:
            return False
        if self.edits:
            return purpose_of(step) not in _CHECKS_THE_CODE and not step.only_looks
        if step.only_looks and (UNQUOTED + "*" in self.common or not (self.traits[len(self.head) :] or self.blamed[0])):
            return False  # A search found nothing, or a report had bad news.
        is_vague = (
            (step.head[1:] or self.program == "cd") and not (self.traits or self.blamed[0]) and self.reliability < 0.5
        )
        # Different subcommands are different calls, though they name the same folder.
        is_about_a_path = blamed_word(step, self.line)[0] == "path" or any(
            each.startswith(PATH) for each in self.traits
        )
        is_vague = is_vague or bool(is_about_a_path and step.head[1:] and not self.head)
        if is_vague or self._mostly(lambda each: each.attempt.is_passing):
            return False
        is_common = self.sessions > 2 and bool(step.head[1:] or not step.only_looks)
        is_usual = (step.only_looks and not step.head[1:]) or purpose_of(step) in _CHECKS_THE_CODE
        is_named = self.blamed[0] not in ("", "path") and self.is_certain
        # A long output has much that varies around the lines of its error.
        is_one_failure = self.likeness > (0.3 if is_common and len(self.usual_lines) > 2 else 0.5)
        return is_named or (is_one_failure and (is_common or self.reliability >= 0.5 or not is_usual))

    @cached_property
    def rank(self) -> tuple[object, ...]:
        """How well it explains its failures. An early line and the last step that acts count a little more."""
        failure, attempt, _ = self.slips[-1]
        worth = self.sessions * self.likeness**2 * (1 + self.reliability) * error_lines.weight(self.line)
        worth *= (1 + bool(self.blamed[0])) * (1 + _voters(self.repairs) / self.sessions)
        place = failure.attempts.index(attempt)
        is_last = all(each.step.only_looks for each in failure.attempts[place + 1 :]) and not attempt.step.only_looks
        worth *= 0.5 if attempt.step.head[1:] and not (self.head or self.blamed[0]) else 1  # It is of any subcommand.
        worth *= 1 if is_last or self.blamed[0] else 0.7
        worth *= (len(self.slips) / self.history.printed[self.wording]) ** 0.5  # Boilerplate is printed for others too.
        worth /= 1 + 0.05 * fmean(list(each.failure.lines).index(self.wording) for each in self.slips)
        return -round(worth, 6), -place, self.program, self.traits

    def narrowed(self) -> "Mistake":
        """Return the mistake. If its line joins errors that differ, only those that its repair mended are kept."""
        mended = {id(slip.failure) for slip, _ in self.repairs}
        if not mended or self._is_one_failure or self.blamed[0]:
            return self
        return replace(self, slips=[each for each in self.slips if id(each.failure) in mended])

    @property
    def _share_only_a_frame(self) -> bool:
        """Whether each error has a line of its own between the same first line and this, its last."""
        seen = Counter(key for each in self.slips for key in each.failure.lines)

        def is_framed(slip: Slip) -> bool:
            lines = list(slip.failure.lines)
            return lines[-1] == self.wording and seen[lines[0]] > 1 and any(seen[each] == 1 for each in lines)

        return not self.blamed[0] and self._mostly(is_framed)

    @property
    def _is_one_failure(self) -> bool:
        return self.likeness > 0.5 and not error_lines.is_bare(self.line)

    def _share_failed(self, successes: Iterable[Success]) -> float:
        """Return the share of failures among this form's uses up to the last one, counted by session."""
        first, last = self.slips[0].failure.time if self.blamed[0] else 0, self.slips[-1].failure
        worked = {each.session for each in successes if first <= each.time < last.time or each.session == last.session}
        return self.sessions / (self.sessions + len(worked))

    def _mostly(self, holds: Callable[[Slip], object]) -> bool:
        return 2 * _sessions(filter(holds, self.slips)) > self.sessions

    def _sessions_worked(self, traits: Collection[str]) -> int:
        return len({each.session for each in self.history.successes(self.program, traits)})

    def _may_answer(self, slip: Slip, repair: Repair) -> bool:
        """Return whether a step can be the repair: it drops what the line blames, and leaves a red test as it is."""
        fault, blamed = self.blamed
        step, old, drops = repair.step, slip.step, blamed not in traits_of(repair.step)
        if repair.remedy == "first":
            return fault in ("", "program", "path")
        if slip.failure.is_red:
            return False
        if repair.is_loose and self.sessions == 1:
            is_corrected = fault == "path" and drops and step.head == old.head and not step.is_tool
            return step.folder == old.folder and (fault in NAMED or is_corrected)
        if repair.is_loose:  # Another command is only called for where this one cannot work.
            never_works = 2 * self._sessions_worked(self.head) < self.sessions and self._is_one_failure
            return fault in NAMED or (fault == "path" and drops) or never_works
        if fault in ("quoting", "folder"):
            return repair.gist == QUOTED or repair.remedy == "folder"
        if repair.gist.startswith(PATH) and self.sessions == 1:
            return blamed == repair.gist
        return drops or step.head != old.head or repair.remedy == "folder"


def mistakes_in(history: History) -> Iterator[Mistake]:
    """Yield the mistakes that are worth a lesson. One that mostly has the failures of a better one is left out."""
    taken: set[int] = set()
    for mistake in sorted((each for each in _candidates(history) if each.is_lesson), key=lambda each: each.rank):
        free = [each for each in mistake.slips if id(each.failure) not in taken]
        if 2 * len(free) > len(mistake.slips):
            taken.update(id(each.failure) for each in mistake.slips)
            yield mistake.narrowed()


def _candidates(history: History) -> Iterator[Mistake]:
    """Yield, for each line and program, all its failures, and those that share any one trait."""
    groups: dict[tuple[str, str, str], list[Slip]] = defaultdict(list)
    for failure in history.failures:
        for attempt in _suspects(failure):
            slip, step = Slip(failure, attempt, traits_of(attempt.step)), attempt.step
            for key, line in failure.lines.items():
                fault, word = blamed_word(step, line)
                groups[word if fault == "program" else step.program, key, word * (fault != "path")].append(slip)
    for (program, key, _), slips in groups.items():
        usual = Counter(trait for each in slips for trait in each.traits)
        slips.sort(key=lambda each: (each.failure.time, sum(map(usual.__getitem__, each.traits))))
        seen = set()
        for trait in ("", *sorted(usual.keys() - {FOLDER + "."}, key=lambda each: (-len(each), each))):
            # Of a call's several steps with this program, the one most like the other calls' stands for it.
            own = list({id(each.failure): each for each in slips if not trait or trait in each.traits}.values())
            ids = tuple(id(each.attempt) for each in own)
            if ids not in seen and (_sessions(own) > 1 or (not trait and any(each.attempt.repairs for each in own))):
                seen.add(ids)
                yield Mistake(history, program, key, own, trait)


def _suspects(failure: Failure) -> list[Attempt]:
    """Return the steps that may have failed: those that the error speaks of, if any, and otherwise all."""
    lines = failure.lines.values()

    def is_named(step: Step) -> bool:
        speaks = re.compile(rf"(?:\S+:)?{re.escape(step.program)}:")
        return any(speaks.match(each) or blamed_word(step, each)[0] not in ("", "path") for each in lines)

    return (
        [each for each in failure.attempts if is_named(each.step)]
        or [each for each in failure.attempts if doubled_path(each.step)]
        or [each for each in failure.attempts if each.step.program != "cd"]
    )


def _unopposed(uses: list[tuple[Slip, Repair]], said: Sequence[str]) -> list[tuple[Slip, Repair]]:
    """Return the times that a repair worked, or none if the person has refused it or spoken against it."""
    for slip, repair in uses:
        added = sorted(repair.step.options - slip.step.options)
        novel = [each for each in (*repair.step.head, *added) if not slip.step.has(each)]
        whole = [" ".join((*repair.step.head, *added))] if novel else []
        if _forbids(slip.failure.objections, novel) or _forbids(said, whole):
            return []
    opposed = [slip.failure.time for slip, repair in uses if repair.is_opposed]
    kept = [(slip, repair) for slip, repair in uses if not repair.is_opposed]
    since = _sessions(slip for slip, _ in kept if slip.failure.time > max(opposed, default=0))
    return [] if opposed and since < _SESSIONS_OVER_A_REFUSAL else kept


def _forbids(texts: Iterable[str], words: Sequence[str]) -> bool:
    named = [(text, word) for text in texts for word in words if word in text]
    return any(re.search(rf"{_FORBIDS}{re.escape(word)}(?![\w-])", text, re.IGNORECASE) for text, word in named)


def _voters(uses: Iterable[tuple[Slip, Repair]]) -> int:
    return _sessions(slip for slip, _ in uses)


def _sessions(slips: Iterable[Slip]) -> int:
    return len({each.failure.session for each in slips})
