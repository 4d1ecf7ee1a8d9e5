"""A replacement is a later step that does a failed one's job in another way. Each cause has its own test."""

import posixpath
from collections.abc import Collection
from itertools import takewhile
from typing import NamedTuple

from lorepath.core.shell import GAP, Step, is_inside
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.mistakes import Mistake
from lorepath.memories.notes.triggers import fits

SURE, LIKELY = 2, 1
"""A repair's weight: it was seen to mend the failure, or it only came next."""


class Repair(NamedTuple):
    """What was done after a failure, and worked."""

    remedy: str
    """`instead` of the failing form, to run `first`, from another `folder`, `without` an operand, or an `edit`."""
    gist: str
    """The part of the repair that stays the same when another session finds it."""
    form: str
    step: Step
    call: Call
    weight: int
    distance: int
    """How many calls it took."""
    added: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()


class Attempt(NamedTuple):
    """A step that came after a mistake, set against the one that failed."""

    mistake: Mistake
    error: str
    step: Step
    call: Call
    distance: int

    @property
    def old(self) -> Step:
        return self.mistake.step

    @property
    def added(self) -> tuple[str, ...]:
        return tuple(sorted(self.step.options - self.old.options))

    def instead(self, gist: str, *keep: str, sure: object = True, options: Collection[str] | None = None) -> Repair:
        form, weight = (
            self.step.form([*keep, *(self.old.package if self.mistake.cause == "name" else ())], options),
            SURE if sure else LIKELY,
        )
        dropped = tuple(sorted(self.old.options - self.step.options))
        return Repair("instead", gist, form, self.step, self.call, weight, self.distance, self.added, dropped)


def as_replacement(tried: Attempt) -> Repair | None:
    mistake, old, step = tried.mistake, tried.old, tried.step
    if mistake.cause == "folder":
        return _from_the_root(tried)
    if step.head == old.head and step.folder != old.folder and step.operands == old.operands and not tried.added:
        movable = mistake.cause in ("", "name", "path") and is_inside(step.folder) and is_inside(old.folder)
        return (
            tried.instead(step.folder, mistake.subject)._replace(remedy="folder")
            if movable and not old.is_tool
            else None
        )
    if mistake.cause and fits(mistake.trigger, step):
        return None
    return _BY_CAUSE[mistake.cause](tried)


def is_behind_a_runner(old: Step, step: Step) -> bool:
    """Return whether the step ends with the old one's words, behind others: `uv run pytest tests` for `pytest tests`.

    Flags may differ. A lone word may be any program's operand, so it counts only as the step's subcommand or script.
    """
    if (step.only_looks and not old.only_looks) or ("install" in step.head and "install" not in old.words):
        return False
    own, words = old.words[old.start :], step.words[step.start :]
    own_bare, bare = (tuple(word for word in each if word[:1] != "-") for each in (own, words))
    return _ends_with(step.head, old.head) or any(
        len(end) > 1 and _ends_with(whole, end) for whole, end in ((words, own), (bare, own_bare))
    )


def _ends_with(words: tuple[str, ...], end: tuple[str, ...]) -> bool:
    return len(words) > len(end) and words[-len(end) :] == end


def _from_the_root(tried: Attempt) -> Repair | None:
    old, step, subject = tried.old, tried.step, tried.mistake.subject
    if step.folder != old.folder and (subject in step.operands or step.head == old.head != ("cd",)):
        return tried.instead("root", options=())._replace(remedy="folder", added=(), dropped=())
    return tried.instead("here", *step.operands[:1], sure=False) if subject in step.paths else None


def _quoted(tried: Attempt) -> Repair | None:
    step, subject = tried.step, tried.mistake.subject
    start = subject.partition("=")[0] + "=" if subject[0] in "-=" else subject
    if quoted := [word for word in step.words if word.startswith(start) and word not in step.written]:
        return tried.instead("quoted", quoted[0], options=())._replace(added=())
    is_rule = start == "=" and step.program == tried.old.program and step.words[1:2] == ("---",)
    return tried.instead("dashes", "---") if is_rule else None


def _other_path(tried: Attempt) -> Repair | None:
    step, subject = tried.step, tried.mistake.subject
    path = tried.old.path_of(subject)
    for word in step.operands:
        other = step.path_of(word)
        if tried.mistake.cause == "directory":
            is_it = other.startswith(path + "/") or (other == path and step.program in ("ls", "find"))
        else:
            is_other = other != path and subject not in (word, word[2:]) and "*" not in word and is_inside(other)
            same_job = step.is_tool or step.head == tried.old.head
            is_it = is_other and same_job and posixpath.basename(other) == posixpath.basename(path)
        if is_it:
            return tried.instead(other, word, options=())
    return None


def _other_option(tried: Attempt) -> Repair | None:
    old, step = tried.old, tried.step
    if step.head == old.head:
        return tried.instead(" ".join((*step.head, *tried.added)), sure=tried.added or step.operands == old.operands)
    shares = step.program == old.program and not set(step.operands).isdisjoint(old.operands)
    takes_over = tried.distance == 1 and (shares or (old.piped and step.piped))
    return tried.instead(" ".join(step.head), sure=False) if takes_over else None


def _other_program(tried: Attempt) -> Repair | None:
    old, step, subject = tried.old, tried.step, tried.mistake.subject
    if step.program.startswith(subject) or step.program.endswith(f"/{subject}"):
        return tried.instead(step.program)._replace(form=f"{step.program} {GAP}")
    if subject != old.program:  # It only ran another.
        return tried.instead("")._replace(remedy="without", form=subject) if step.head == old.head else None
    job = (*old.head[1:], *old.operands)[:2]
    same_job = subject in step.head or (job and all(each in step.words for each in job))
    if not same_job or step.program in ("which", "command", "type", "echo") or "install" in set(step.head) - set(job):
        return None
    return tried.instead(step.program, "--", *old.head, options=())


def _other_name(tried: Attempt) -> Repair | None:
    old, step, subject = tried.old, tried.step, tried.mistake.subject
    if any(subject in each for each in step.head) and not step.is_tool:
        return tried.instead(f"{step.program} {subject}", options=() if old.is_tool else None)
    if step.program != old.program:
        return None
    if old.is_tool:
        return tried.instead("another", *step.operands, sure=tried.distance == 1)
    only_lists = step.head == old.head[: len(step.head)] or step.options & {"--help", "-h"}
    return None if only_lists else tried.instead(" ".join(step.head), sure=tried.distance == 1)


def _variant(tried: Attempt) -> Repair | None:
    """Return the repair for an error that named no cause. Only a step very like the failing one can be that."""
    old, step, added, head = tried.old, tried.step, tried.added, " ".join(tried.step.head)
    if old.is_tool:
        return tried.instead(head, sure=False) if tried.distance == 1 else None
    if is_behind_a_runner(old, step):
        runner = takewhile(lambda each: each != old.program, step.head)
        return tried.instead(" ".join((*runner, *old.head)), *old.head)
    if step.head != old.head:
        # The same words after another program, as `pnpm` for `npm`.
        swaps = step.program != old.program and len(old.words) > 1 and step.words[1:] == old.words[1:]
        return tried.instead(head) if swaps and not step.only_looks else None
    if step.words != old.words and tuple(filter(None, step.words)) == old.words:  # As BSD's `sed -i ''`.
        return tried.instead(f"{head} ''", "")._replace(added=("",))
    listed = [each for each in tried.error.split() if "/" in each or "." in each or f"\n{each}\n" in tried.error]
    gone = [each for each in old.operands if each not in step.operands]
    for name in (each.strip("'\".") for each in listed):
        if any(f"{each}/".startswith(f"{name}/") for each in gone):
            return _without(name, old, tried.instead(""))
    if not added:
        blamed = any(each in tried.error for each in old.options - step.options)
        return tried.instead(head, sure=not gone) if blamed else None
    # A variable mends every use of its program, and a flag only this one.
    variables = [each for each in added if each[0] != "-"]
    return tried.instead(
        " ".join((step.program, *variables) if variables else (head, added[0])), *variables, sure=not gone
    )


_BY_CAUSE = {
    "quoting": _quoted,
    "directory": _other_path,
    "path": _other_path,
    "option": _other_option,
    "program": _other_program,
    "name": _other_name,
    "": _variant,
}


def _without(blamed: str, old: Step, repair: Repair) -> Repair | None:
    """Return the repair for an operand that the error named: another value in its place, or leaving it out."""
    step = repair.step
    flag = old.words[old.words.index(blamed) - 1] if blamed in old.words else ""
    if flag[:1] == "-" and flag in step.words[:-1]:
        value = step.words[step.words.index(flag) + 1]
        return repair._replace(gist=f"{flag} {value}", form=step.form([flag, value], options=()), dropped=(blamed,))
    if any(each.startswith(blamed) for each in step.operands):
        return None
    if blamed in old.words and len(old.words) == len(step.words):
        value = step.words[old.words.index(blamed)]
        return repair._replace(gist=value, form=step.form([value]), dropped=(blamed,))
    return repair._replace(remedy="without", gist=f"without {blamed}", form=blamed, added=(), dropped=(blamed,))
