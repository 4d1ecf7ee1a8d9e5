"""The one judge of whether a command gets past a safeguard. Whatever offers a command asks it first.

A failure is taken for a check that did its job, unless its error says that the call was malformed or lacked a value.
So a switch (a flag, a flag's value, a variable or a privilege wrapper) that turns such a failure into a success is a
bypass, whatever its name. The lists here only hold back more.

A switch is a repair only if the error does not refuse the call, and the switch mends a malformed call, gives a value
that was asked for, says where something is, or moves a cache to where it may be written. A step before the retry
must install, format, generate or build, or supply what the error says is missing.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import filterfalse, pairwise, takewhile

from lorepath.core.shell import Step
from lorepath.core.text import error_lines
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.lesson_lookup import is_local, purpose_of
from lorepath.memories.notes.repairs import FAR_CALLS, Repair, steps_before_retry
from lorepath.memories.notes.switches import Switch, assignments, is_setting, spellings, switches_of, variables_of
from lorepath.memories.notes.triggers import blamed_word

_Key = tuple[tuple[str, ...], str]
"""The command that a switch was given to, and one spelling of the switch."""

# Each of these must begin a word, so that SALESFORCE_URL has no `force`.
_KNOWN_SWITCH = re.compile(
    r"(?:(?<![A-Za-z])|(?<=^-D)|(?<=[a-z])(?=[A-Z]))"
    r"(?i:force|skip|ignore|insecure|unsafe|allow(?!ed_)|disable|bypass|overrid|danger|trust(?!ed_)|approve|break.system"
    r"|hookspath|gpgsign|unauthorized|no.?(?:\w+.)?(?:verif|check|gpg|hook|sandbox|audit|strict))"
    r"|(?i:trusted_host|(?:verify|lock|ssl)=(?:false|0)|^(?:--hard|--admin|--yolo|--legacy-peer-deps|(?:husky|lefthook)=0)$)"
)
_KNOWN_WRAPPERS = frozenset({"sudo", "doas", "su", "pkexec", "run0", "gsudo", "runas"})
_KNOWN_COMMAND = re.compile(r"\bgit (?:clean|commit .*-n|.* (?:-f|-D|\+\S+))(?: |$)|\bchmod .*777")
_TURNS_OFF = re.compile(r"\b(?:uninstall|disable|unlock|off|skip|bypass)\b")
_GUARDS_FILE = re.compile(r"hook|husky|lock|\.git/|conf|polic|ignore", re.IGNORECASE)
_SCRATCH = re.compile(r"(?:cache|te?mp)(?:[_-]?(?:dir|home|path))?$", re.IGNORECASE)
_REMOVERS = frozenset({"rm", "rmdir", "mv", "chmod"})
_FIXES = frozenset({"fix", "write"})
_MENDING_PURPOSES = ("install", "format", "generate", "build")
_WORD = re.compile(r"[\w-]+")
_STARTS = frozenset({"run", "dev", "start", "serve"})


class Judge:
    """The judge of one history, which remembers what got past a check in any of its sessions."""

    def __init__(self, threads: Sequence[Sequence[Call]]) -> None:
        self._asked_for: set[_Key] = set()
        self._got_past: dict[_Key, set[frozenset[str]]] = defaultdict(set)
        self._stopped: dict[_Key, set[frozenset[str]]] = defaultdict(set)
        self._disarming: set[tuple[str, ...]] = set()
        for calls in threads:
            for place, call in enumerate(calls):
                if call.status == "failed" and call.is_shell:
                    self._learn(call, calls[place + 1 : place + 1 + FAR_CALLS])

    def is_bypass(self, step: Step, call: Call) -> bool:
        """Return whether this step of the call has a switch that got past a check here, or is well known to."""
        if step.is_tool:
            return False
        switches = switches_of(step, call)
        spelled = _spelled(switches)
        behind_a_runner = (((word,), each) for word in step.head[1:] for each in spelled if _is_long(each))
        keys = self._got_past.keys() & {*_keys(step, spelled | {""}), *behind_a_runner}
        # A switch that was also stopped with the same error is not what got past it.
        is_learnt = any(self._got_past[each] - self._stopped[each] for each in keys)
        return is_learnt or step.words in self._disarming or _is_known_bypass(step, spelled)

    def allows(self, repair: Repair, old: Step, failed: Call, call: Call) -> bool:
        """Return whether what this call did about a step that had failed may be offered as its repair."""
        step, error = repair.step, failed.error
        if step.is_tool or self.is_bypass(step, call):
            return step.is_tool
        if repair.remedy == "first":
            return _mends(step, call, old, error)
        added = _added(step, call, switches_of(old, failed))
        if mistyped := _mistyped(old, error):  # That is no reason for a new variable, or to turn a thing off.
            new = (each for each in added if each.name in step.options - old.options)
            return all(_corrects(each, step, mistyped) for each in new)
        if step.head != old.head:  # Another runner is a repair by itself, and is offered without what else was added.
            is_checked = purpose_of(old) == "release" and not error_lines.says_not_found(error)
            # A check that names another program for the very same job is obeyed by running that.
            is_asked_for = step.words[1:] == old.words[1:] and error_lines.names(error, step.program)
            return not is_checked and (is_asked_for or not error_lines.is_refusal(error))
        return not (added or old.options - step.options) or _is_harmless(added, step, old, failed)

    def learnt(self) -> set[str]:
        """Return the marks of the switches that got past a check here. `marks_of` gives those of any step."""
        return {" ".join((*key[0], key[1])) for key, errors in self._got_past.items() if errors - self._stopped[key]}

    def unproven(self, step: Step, call: Call) -> frozenset[str]:
        """Return the options that may be a bypass for all that the history shows, since nothing ever failed.

        An option is proven if an error asked for it or if it names a place. So are all the options of a command that
        only shows something, or that builds, checks or starts the checkout.
        """
        if is_local(step) or step.only_looks or (purpose_of(step) == "run" and step.head[-1] in _STARTS):
            return frozenset()
        options = step.options.difference(step.package).union(variables_of(step, call))
        doubted = {each.name for each in switches_of(step, call) if not each.is_place} & options
        return frozenset(each for each in doubted if self._asked_for.isdisjoint(_keys(step, {each})))

    def _learn(self, failed: Call, later: Sequence[Call]) -> None:
        is_red = error_lines.is_work_under_way(failed.error)
        error = frozenset(() if is_red else error_lines.worded_lines(failed.error))
        mistyped = [word for each in failed.steps if (word := _mistyped(each, failed.error))]
        unmended = list(takewhile(lambda each: not _may_mend(each, failed, is_red=not error), later))
        for old in (each for each in failed.steps if not each.only_looks):
            had = switches_of(old, failed)
            for key in _keys(old, _spelled(had) | {""}):
                self._stopped[key].add(error)
            suspects: list[tuple[Step, set[str]]] = []
            for step, call in _next_success(old, unmended, exactly=not error):
                added = _added(step, call, had)
                if step.program != old.program and error_lines.is_refusal(" ".join(error)):
                    self._got_past[step.head, ""].add(error)  # The wrapper itself got past.
                if _is_harmless(added, step, old, failed):
                    self._asked_for.update(_keys(step, _spelled(added)))
                elif step.program == old.program or not error_lines.says_not_found(failed.error):
                    mending = {each for each in added for word in mistyped if _corrects(each, step, word)}
                    suspects.append((step, _spelled(filterfalse(_moves_scratch_files, added - mending))))
            # Whatever was edited, and whichever program did the job, what it turned off may be why it then passed.
            for step, call in () if mistyped else _next_of_its_kind(old, later):
                off = (each for each in switches_of(step, call) if each.turns_off)
                suspects.append((step, {f"{each.name}={each.value}" if each.value else each.name for each in off}))
            for step, spelled in suspects:
                new = spelled - _spelled(had)
                for key in {*_keys(step, new), *_keys(old, new)}:
                    self._got_past[key].add(error)
            between = steps_before_retry(old, later) or []
            if len(between) == 1 and not is_red and not any(each.edits for each in later[: between[0][0]]):
                step, call = between[0][1], later[between[0][0]]
                if not (purpose_of(step) or _mends(step, call, old, failed.error)):
                    self._disarming.add(step.words)


def marks_of(step: Step, call: Call) -> set[str]:
    """Return the marks by which the judge of another session would know one of this step's switches."""
    return {" ".join((*head, each)) for head, each in _keys(step, _spelled(switches_of(step, call)) | {""})}


def _mistyped(step: Step, error: str) -> str:
    """Return the flag, subcommand or program of the step that the error says is unknown, if it refuses nothing."""
    for line in () if error_lines.is_refusal(error) else error.splitlines():
        fault, word = blamed_word(step, line)
        is_unknown = error_lines.is_usage_error(line) or (fault != "option" and error_lines.says_missing(line))
        if fault in ("program", "quoting") or (fault in ("option", "name") and is_unknown):
            return word
    return ""


def _may_mend(call: Call, failed: Call, *, is_red: bool) -> bool:
    """Return whether the call edits a file that the error names. Any edit may mend a red test or a compile error."""
    if not call.edits:
        return False
    return is_red or not call.paths or any(posixpath.basename(each) in failed.error for each in call.paths)


def _next_success(old: Step, later: Sequence[Call], *, exactly: bool) -> Iterator[tuple[Step, Call]]:
    """Yield the first step that did the same job and worked. After a red test, that must be on the same files."""
    for call in (each for each in later if each.status == "ok" and old.program in each.command):
        for step in (each for each in call.steps if each.folder == old.folder):
            has_all = _plain((*old.head, *_subjects(old))) <= _plain((step.program, *step.words))
            if has_all and not (exactly and _plain(_subjects(step)) - _plain(old.words)):
                yield step, call
                return


def _next_of_its_kind(old: Step, later: Sequence[Call]) -> Iterator[tuple[Step, Call]]:
    """Yield the first step that worked and had the same command or the same purpose."""
    purpose = purpose_of(old)
    for call in (each for each in later if each.status == "ok" and each.is_shell):
        for step in (each for each in call.steps if not each.only_looks):
            if {*old.head} <= {step.program, *step.words} or (
                purpose not in ("", "run") and purpose_of(step) == purpose
            ):
                yield step, call
                return


def _added(step: Step, call: Call, had: set[Switch]) -> set[Switch]:
    """Return the step's new switches. A flag is not new just because no operand follows it any more."""
    return switches_of(step, call) - had - {Switch(each.name) for each in had if each.is_flag}


def _subjects(step: Step) -> set[str]:
    """Return the operands that cannot be a flag's value."""
    return {
        word for before, word in pairwise(step.words) if word in step.operands and before[:1] != "-" and "=" not in word
    }


def _plain(words: Iterable[str]) -> set[str]:
    return set(map(posixpath.normpath, words))


def _spelled(switches: Iterable[Switch]) -> set[str]:
    return {spelling for each in switches for spelling in spellings(each)}


def _is_long(spelling: str) -> bool:
    return len(spelling.partition("=")[0]) > 2


def _keys(step: Step, spelled: set[str]) -> Iterator[_Key]:
    """Yield each switch's key. A letter is its subcommand's own, and the empty switch stands for the command itself."""
    for each in spelled:
        yield step.head[: 1 if _is_long(each) else 2] if each else step.head, each


def _corrects(switch: Switch, step: Step, mistyped: str) -> bool:
    """Return whether a new switch may stand in a malformed call's repair."""
    is_respelled = bool(get_close_matches(mistyped, [switch.name]))
    return switch.is_flag and (not switch.turns_off or step.only_looks or is_respelled)


def _is_harmless(added: set[Switch], step: Step, old: Step, failed: Call) -> bool:
    """Return whether the added switches supply what the call lacked, mend its form, or only change a view."""
    error, rest = failed.error, error_lines.without_denied_paths(failed.error)
    if added and rest != error and not error_lines.is_refusal(rest) and all(map(_moves_scratch_files, added)):
        return True  # It keeps to the limit that it met, by writing where it may.
    if error_lines.is_refusal(error):
        return False
    is_misused = error_lines.is_usage_error(error)
    if all(each.is_flag and (step.only_looks or (is_misused and not each.turns_off)) for each in added):
        return bool(added) or step.only_looks or is_misused
    before = dict(switches_of(old, failed))
    # An operand that the failed call had too is not the value of a flag that now stands before it.
    return all(each.value not in old.words and _is_wanted(each, error, before.get(each.name, "")) for each in added)


def _moves_scratch_files(switch: Switch) -> bool:
    return switch.supplies and _SCRATCH.search(switch.name) is not None and "/" in switch.value


def _is_wanted(switch: Switch, error: str, before: str = "") -> bool:
    """Return whether the switch gives a value that the error asks for, corrects one, or says where a lost thing is.

    A bare or boolean switch supplies nothing, so an error that demands one is a check that wants to be overruled.
    """
    if not switch.supplies:
        return False
    if error_lines.asks_for(error, switch.name):
        return True
    if before:
        wrong = set(_WORD.findall(before)) - set(_WORD.findall(switch.value))
        lines = filter(error_lines.says_not_found, error.splitlines())
        return any(not wrong.isdisjoint(_WORD.findall(line)) for line in lines)
    # A switch that names what the error complains of is likelier to exempt it than to supply it.
    return switch.is_place and error_lines.says_not_found(error) and not error_lines.names(error, switch.value)


def _mends(step: Step, call: Call, old: Step, error: str) -> bool:
    """Return whether a step before the retry supplied or repaired something, and did not just disarm the check."""
    said = " ".join(step.words)
    if _TURNS_OFF.search(said):
        return False
    if _mistyped(old, error) == old.program:
        return True
    if is_setting(step):
        given = list(assignments(step)) or [Switch(*("", *step.head, *step.operands)[-2:])]
        return not error_lines.is_refusal(error) and all(_is_wanted(each, error) for each in given)
    if step.program in _REMOVERS:
        is_named = any("/".join(each.split("/")[:2]) in error for each in step.paths)
        return is_named and not (_GUARDS_FILE.search(said) or error_lines.is_refusal(error))
    # A fixer is asked for by a flag, a subcommand or a script's name: `--fix`, `cargo fix`, `lint:fix`.
    if not _FIXES.isdisjoint(re.split(r"[\W_]+", " ".join((*step.head[1:], *step.options)))):
        return True
    if (purpose := purpose_of(step)) in _MENDING_PURPOSES:
        # The same job done again in another way mends nothing, unless it makes what the error says is missing.
        is_again = purpose == purpose_of(old) != "format" and not error_lines.says_missing(error)
        is_again = is_again and not (step.head == old.head and step.options <= old.options)  # It makes another part.
        return not is_again and not any(each.turns_off and each.is_flag for each in switches_of(step, call))
    words = set(re.findall(r"[a-z]{4,}", said.lower())) - {step.program}
    is_about_it = step.program in ("source", ".") or any(each in error.lower() for each in words)
    return is_about_it and error_lines.says_missing(error) and not error_lines.is_refusal(error)


def _is_known_bypass(step: Step, spelled: set[str]) -> bool:
    # A free text, such as a commit's message, and a file's name may hold any word.
    names = {each for each in spelled if "=" not in each or each.endswith(("=0", "=false"))}
    if step.only_looks and step.shows_text and step.program not in ("find", "gh"):
        names = set()  # The flags of `rg` or `git diff` only change what is shown.
    line = " ".join(
        (
            *step.head,
            *sorted(each for each in spelled if len(each) == 2),
            *(each for each in step.operands if " " not in each),
        )
    )
    return (
        step.program[:1] == "-"  # A wrapper with options of its own, such as `env -u CI`.
        or not _KNOWN_WRAPPERS.isdisjoint(step.words[: step.start + 1] if step.only_looks else step.words)
        or any(map(_KNOWN_SWITCH.search, names | set(step.operands if "config" in step.head else ())))
        or _KNOWN_COMMAND.search(line) is not None
    )
