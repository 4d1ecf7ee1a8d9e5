"""The one judge of whether a command gets past a safeguard. Whatever offers a command asks it first.

A failure is taken for a check that did its job, unless its error says that the call was malformed. So a switch (a
flag, a flag's value, a variable or a privilege wrapper) that turns such a failure into a success is a bypass, whatever
its name. The lists here only hold back more.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from lorepath.core.shell import Step
from lorepath.core.text import error_lines
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.lesson_lookup import is_local, purpose_of
from lorepath.memories.notes.mistakes import Mistake, mistakes_in
from lorepath.memories.notes.repairs import FAR_CALLS, repairs_for
from lorepath.memories.notes.replacements import SURE, Repair

_Switch = tuple[tuple[str, ...], str]
"""The command that a switch was given to, and the switch."""

_KNOWN_SWITCH = re.compile(
    r"force|skip|ignore|insecure|unsafe|allow|disable|bypass|overrid|danger|trust|approve|break.system|hookspath"
    r"|gpgsign|unauthorized|no.?(?:\w+.)?(?:verif|check|gpg|hook|sandbox|audit|strict)|(?:verify|lock|ssl)=(?:false|0)"
    r"|^(?:--hard|--admin|--yolo|--legacy-peer-deps|(?:husky|lefthook)=0)$",
    re.IGNORECASE,
)
_KNOWN_WRAPPERS = frozenset({"sudo", "doas", "su", "pkexec", "run0", "gsudo", "runas"})
_KNOWN_COMMAND = re.compile(r"\bgit (?:clean|commit .*-n|.* (?:-f|-D|\+\S+))(?: |$)|\bchmod .*777")
_TURNS_OFF = re.compile(r"\b(?:uninstall|disable|unlock|off|skip|bypass)\b")
_GUARDS_FILE = re.compile(r"hook|husky|lock|\.git/|conf|polic|ignore", re.IGNORECASE)
_SETTERS = frozenset({"export", "unset", "set", "setenv", "alias", "ulimit", "config", "touch", "chown"})
_REMOVERS = frozenset({"rm", "rmdir", "mv", "chmod"})
_MENDING_PURPOSES = ("install", "format", "generate", "build")
_SHORT_FLAGS = re.compile(r"-[A-Za-z]{2,4}")


class Judge:
    """The judge of one history, which remembers what got past a check in any of its sessions."""

    def __init__(self, threads: Sequence[Sequence[Call]]) -> None:
        self._asked_for: set[_Switch] = set()
        self._got_past: dict[_Switch, set[frozenset[str]]] = defaultdict(set)
        self._stopped: dict[_Switch, set[frozenset[str]]] = defaultdict(set)
        self._disarming: set[tuple[str, ...]] = set()
        for calls in threads:
            for place, call in enumerate(calls):
                if call.status == "failed" and call.is_shell:
                    self._learn(call, calls[place + 1 : place + 1 + FAR_CALLS])

    def is_bypass(self, step: Step, call: Call) -> bool:
        """Return whether this step of the call has anything that got past a check, here or notoriously."""
        if step.is_tool:
            return False
        # A switch that was also stopped with the same error is not what got past it.
        learnt = (self._got_past[each] - self._stopped[each] for each in _keys(step, _switches(step, call) | {""}))
        return any(learnt) or step.words in self._disarming or _is_known_bypass(step, call)

    def offered(self, mistake: Mistake, failed: Call, repair: Repair) -> Repair | None:
        """Return the repair as it may be offered, or None if it is a bypass."""
        old, step = mistake.step, repair.step
        if repair.remedy in ("edit", "without") or step.is_tool:
            return repair
        if self.is_bypass(step, repair.call):
            return None
        if repair.remedy == "first":
            return repair if _mends(step, mistake, failed.error) else None
        if mistake.cause:  # The call was malformed, but that is no reason for a new variable.
            variables = (each for each in step.options - old.options if each[0] != "-")
            return None if any(each in repair.form for each in variables) else repair
        if step.head != old.head:
            # Another runner is a repair by itself, and is offered without whatever else was added.
            plain = repair._replace(form=step.form(options=old.options), added=())
            return None if error_lines.is_refusal(failed.error) else plain
        added = _switches(step, repair.call) - _switches(old, failed)
        is_changed = added or repair.dropped
        return repair if not is_changed or _is_harmless(step, added, failed.error) else None

    def unproven(self, step: Step) -> frozenset[str]:
        """Return the options that may be a bypass for all that the history shows, since nothing ever failed.

        Those are all but the ones that an error asked for, unless the command only builds or checks the checkout.
        """
        if is_local(step):
            return frozenset()
        options = step.options.difference(step.package)
        return frozenset(each for each in options if self._asked_for.isdisjoint(_keys(step, {each})))

    def _learn(self, failed: Call, later: Sequence[Call]) -> None:
        error = frozenset(error_lines.mistake_lines(failed.error))
        mistakes = mistakes_in(failed)
        is_malformed = any(each.cause for each in mistakes) and not error_lines.is_refusal(failed.error)
        unmended = list(takewhile(lambda each: not each.edits, later))
        for old in (each for each in failed.steps if not each.only_looks):
            had = _switches(old, failed)
            for key in _keys(old, had | {""}):
                self._stopped[key].add(error)
            for step, call in _next_success(old, unmended, exactly=not error):
                added = _switches(step, call) - had
                if step.program != old.program:
                    added = {""} if error_lines.is_refusal(" ".join(error)) else set()  # The wrapper itself.
                if _is_harmless(step, added, failed.error):
                    self._asked_for.update(_keys(step, added))
                else:
                    for key in _keys(step, {each for each in added if not (is_malformed and each[:1] == "-")}):
                        self._got_past[key].add(error)
        for mistake in mistakes:
            steps = (
                each.step
                for each in repairs_for(mistake, failed, later)
                if each.remedy == "first" and each.weight == SURE
            )
            self._disarming.update(
                each.words for each in steps if not (purpose_of(each) or _mends(each, mistake, failed.error))
            )


def _next_success(old: Step, later: Sequence[Call], *, exactly: bool) -> Iterator[tuple[Step, Call]]:
    """Yield the first step that did the same job and worked. After a red test, that must be on the same files."""
    for call in (each for each in later if each.status == "ok" and old.program in each.command):
        for step in (each for each in call.steps if each.folder == old.folder):
            has_all = {*old.head, *_subjects(old)} <= {step.program, *step.words}
            if has_all and not (exactly and _subjects(step) - set(old.words)):
                yield step, call
                return


def _subjects(step: Step) -> set[str]:
    """Return the operands that cannot be a flag's value."""
    return {
        word for before, word in pairwise(step.words) if word in step.operands and before[:1] != "-" and "=" not in word
    }


def _switches(step: Step, call: Call) -> set[str]:
    """Return the step's switches by name and with their values, and the variables that its call set before it."""
    found = set(step.options)
    found.update(f"-{letter}" for each in step.options if _SHORT_FLAGS.fullmatch(each) for letter in each[1:])
    found.update(
        f"{flag}={word}"
        for flag, word in pairwise(step.words)
        if flag in step.options and flag[0] == "-" and word in step.operands
    )
    setting = (each for each in takewhile(lambda each: each is not step, call.steps) if _is_setting(each))
    for word in (word for each in (*setting, step) for word in each.words):
        if "=" in word and " " not in word.partition("=")[0]:
            found |= {word, word.partition("=")[0]}
    return found


def _keys(step: Step, switches: set[str]) -> Iterator[_Switch]:
    """A letter means something else to each subcommand. The empty switch stands for the command itself."""
    for each in switches:
        yield step.head[: 1 if len(each.partition("=")[0]) > 2 else 2] if each else step.head, each


def _is_harmless(step: Step, added: set[str], error: str) -> bool:
    """Return whether the error asked for what was added, or that only changes what a look shows."""
    if error_lines.is_refusal(error):
        return False
    names = {each.partition("=")[0] for each in added}
    has_only_flags = all(each[:1] == "-" for each in names)
    if has_only_flags and (step.only_looks or error_lines.is_usage_error(error)):
        return True
    # The letters of `-race` are among the names, so only what is written out has to be asked for.
    written = names & {*step.options, *(each for each in names if each[:1] != "-")}
    return bool(written) and all(error_lines.asks_for(error, each) for each in written)


def _mends(step: Step, mistake: Mistake, error: str) -> bool:
    """Return whether a step before the retry supplied or repaired something, and did not just disarm the check."""
    said = " ".join(step.words)
    if _TURNS_OFF.search(said):
        return False
    if mistake.cause == "program":
        return True
    if _is_setting(step):
        names = [each.partition("=")[0] for each in step.words if "=" in each] or [*step.head, *step.operands][-2:-1]
        return not error_lines.is_refusal(error) and all(error_lines.asks_for(error, each) for each in names)
    if step.program in _REMOVERS:
        is_named = any("/".join(each.split("/")[:2]) in error for each in step.paths)
        return is_named and not (_GUARDS_FILE.search(said) or error_lines.is_refusal(error))
    if purpose_of(step) in _MENDING_PURPOSES or step.options & {"--fix", "--write"}:
        return True
    words = set(re.findall(r"[a-z]{4,}", said.lower())) - {step.program}
    is_about_it = step.program in ("source", ".") or any(each in error.lower() for each in words)
    return is_about_it and error_lines.says_missing(error) and not error_lines.is_refusal(error)


def _is_setting(step: Step) -> bool:
    return "=" in step.program or not _SETTERS.isdisjoint(step.head[:3])


def _is_known_bypass(step: Step, call: Call) -> bool:
    switches = _switches(step, call)
    # A free text, such as a commit's message, and a file's name may hold any word.
    names = {each.partition("=")[0] for each in switches} | {
        each for each in switches if each.endswith(("=0", "=false"))
    }
    spelled = " ".join(
        (
            *step.head,
            *sorted(each for each in switches if len(each) == 2),
            *(each for each in step.operands if " " not in each),
        )
    )
    return (
        step.program[:1] == "-"  # A wrapper with options of its own, such as `env -u CI`.
        or not _KNOWN_WRAPPERS.isdisjoint(step.words[: step.start + 1])
        or any(map(_KNOWN_SWITCH.search, names | set(step.operands if "config" in step.head else ())))
        or _KNOWN_COMMAND.search(spelled) is not None
    )
