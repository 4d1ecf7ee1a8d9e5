"""What a session did about a failed step: each thing that may have been its repair. Sessions then vote on these."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from lorepath.core.shell import Step, is_inside
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.triggers import PATH, doubled_path, traits_of, unquoted_words

# In the six replayed histories nine repairs in ten came within 3 calls. The retry that confirms one may come later.
NEAR_CALLS, FAR_CALLS = 6, 20
_MOST_CANDIDATES = 3
QUOTED = "quoted"
# These are done all the time, whatever has failed.
_ROUTINE = re.compile(r"(?:\w+ )?git (?:add|commit|push|stash|checkout|switch|branch)\b|cd$|kill$")
_CHECKS = re.compile(r"(?:test|lint|check|tsc|vet|jest|mypy|clippy)s?(?: |$)")
_FIXES = frozenset({"--fix", "--write"})


class Repair(Struct, omit_defaults=True):
    """A step that worked after a failure, or that the person refused."""

    remedy: str
    """It ran `instead` of the failed step, `first`, in another `folder`, or `without` one of its words."""
    gist: str
    """What stays the same when another session finds this repair."""
    step: Step
    distance: int
    """How many calls it took."""
    is_loose: bool = False
    """It has another operand, or is another command that came next or had the same operands."""
    call: str = ""
    is_opposed: bool = False
    """The person refused it, or objected straight after it."""
    marks: Sequence[str] = ()


def repairs_for(old: Step, failed: Call, later: Sequence[Call]) -> Iterator[Repair]:
    """Yield the steps that did the same job in another way, and those that came before the same step worked."""
    between = steps_before_retry(old, later)
    found = list(_replacements(old, later[:NEAR_CALLS]))
    is_replaced = any(not each.is_loose for each in found)
    own, near = (
        {each.head for each in failed.steps} - {old.head},
        {each.distance for each in found if not each.is_loose},
    )
    found = [each for each in found if not each.is_loose or (each.step.head not in own and each.distance not in near)]
    yield from [each for each in found if between is None or not each.is_loose][:_MOST_CANDIDATES]
    if is_replaced or old.only_looks or any(each.edits for each in later[: retry_of(old, later)]):
        return  # After an edit, nothing else can be said to be why the step worked.
    for place, step in (between or [])[:_MOST_CANDIDATES]:
        is_aimed = len(step.head) == 1 or step.head == old.head
        folders = sorted({"/".join(each.split("/")[:2]) for each in step.paths}) if is_aimed else []
        names = [each.partition("=")[0] for each in step.operands if "=" in each]
        yield Repair("first", " ".join((*step.head, *(names or folders[:1]))), step, place + 1)


def retry_of(old: Step, later: Sequence[Call]) -> int | None:
    """Return the place of the first call in which the same step worked."""
    worked = (place for place, call in enumerate(later) if call.status == "ok" and old.program in call.text)
    return next((place for place in worked if any(_is_retry(old, each) for each in later[place].steps)), None)


def retried(old: Step, call: Call) -> Step:
    """Return the step of a retry that is the same as the old one."""
    return next(each for each in call.steps if _is_retry(old, each))


def steps_before_retry(old: Step, later: Sequence[Call]) -> list[tuple[int, Step]] | None:
    """Return the steps that may be why the same step then worked, with their calls' places, or None if it did not."""
    if old.is_tool or (end := retry_of(old, later)) is None:
        return None
    found = []
    for place, call in enumerate(later[: end + 1]):
        for step in call.steps if call.status in ("ok", "refused") and not call.edits else ():
            if _is_retry(old, step):
                break
            if _prepares(step, old):
                found.append((place, step))
    return found


def _is_retry(old: Step, step: Step) -> bool:
    """Return whether the steps are the same, but for a free text such as a commit's message."""
    own, other = ([word for word in each.written if len(word.split()) == 1] for each in (old, step))
    return own == other and step.folder == old.folder and (old.words == step.words or old.head[-1] == "commit")


def _prepares(step: Step, old: Step) -> bool:
    head, is_inline = " ".join(step.head), len(step.head) == 1 and not step.options.isdisjoint({"-c", "-e"})
    is_idle = step.only_looks or step.piped or is_inline or _ROUTINE.match(head) or _CHECKS.search(head)
    is_again = step.head == old.head and (step.head[-1] != "build" or step.paths <= old.paths)
    return bool(step.options & _FIXES - old.options) or not (is_idle or is_again)


def _replacements(old: Step, later: Sequence[Call]) -> Iterator[Repair]:
    for distance, call in enumerate(later, 1):
        if call.edits and not old.only_looks:
            return
        is_fed = bool(old.operands) and {word for each in call.steps for word in each.words}.issuperset(old.operands)
        for step in call.steps:
            if _is_retry(old, step) and call.status == "ok":
                return
            if (
                call.status in ("ok", "refused")
                and "||" not in call.command
                and (change := _change(old, step, distance, is_fed))
            ):
                if change[0] == "without" and any(change[1] in traits_of(each) for each in call.steps):
                    return  # What it left out went into another step.
                is_loose = change[1] in step.operands if step.head == old.head else not _is_wrapped(old, step)
                yield Repair(*change, step, distance, is_loose)
                if call.status == "ok" and not is_loose:
                    return


def _change(old: Step, step: Step, distance: int, is_fed: bool) -> tuple[str, str] | None:
    """Return the remedy and the gist of a step that does the old one's job, or None if it does another.

    A step `is_fed` if its call has the old one's operands, which may then reach it through a pipe.
    """
    if step.folder != old.folder and step.head == old.head and is_inside(step.folder) and not old.is_tool:
        doubled = doubled_path(old)
        is_same = doubled in step.words if doubled else step.words == old.words
        return ("folder", step.folder) if is_same else None
    added = sorted(step.options - old.options)
    if step.head == old.head:
        return _changed_words(old, step, added) if step.piped <= old.piped or is_fed else None
    if step.only_looks > old.only_looks:
        return None  # A look at what went wrong does not do the job.
    own, other = _names(old), _names(step)
    is_next = distance == 1 and (step.program == old.program or (old.piped and step.piped))
    is_alike = 2 * len(own & other) >= len(own) > 0 and (old.is_tool or step.only_looks == old.only_looks)
    asks = (
        step.head == old.head[: len(step.head)] or "--help" in step.options or "install" in {*step.head} - {*old.head}
    )
    if _is_wrapped(old, step) or (not asks and (is_next or is_alike or step.program.startswith(old.program))):
        return "instead", " ".join(each for each in step.head if each not in old.head)
    return None


def _changed_words(old: Step, step: Step, added: Sequence[str]) -> tuple[str, str] | None:
    if (unquoted_words(old).keys() - unquoted_words(step).keys()) and quoted_words(old, step):
        return "instead", QUOTED
    if added or ("" in step.words and "" not in old.words):
        return "instead", added[0] if added else "''"
    lost = traits_of(old) - traits_of(step)
    new = [each for each in step.operands if each not in old.operands and len(each.split()) == 1]
    if (flags := sorted(old.options - step.options)) and not new:
        return "without", flags[0]
    if new and len(old.words) == len(step.words):
        return ("instead", new[0]) if len(new) == 1 else None
    paths = [each for each in lost if each.startswith(PATH)]
    return ("without", min(paths, key=lambda each: (len(each), each))) if paths and not new else None


def quoted_words(old: Step, step: Step) -> set[str]:
    """Return the words that the step has in quotes, where the old one let the shell expand them or their like."""
    starts = {each.partition("=")[0] for each in unquoted_words(old).values()}
    return {each for each in step.words if each not in step.written and each.partition("=")[0] in starts}


def _names(step: Step) -> set[str]:
    """Return the words that tell a step's job: all but its program and flags."""
    words = (*step.head[1:], *(posixpath.basename(each) for each in step.operands))
    return {each for each in words if each and not each.isdigit()}


def _is_wrapped(old: Step, step: Step) -> bool:
    """Return whether one step is the other behind a runner, as `uv run pytest tests` is. Their flags may differ.

    A lone word may be any program's operand, so it counts only as a subcommand or a script.
    """
    if step.only_looks > old.only_looks or ("install" in step.head and "install" not in old.words):
        return False
    bare = ([word for word in each.words[each.start :] if word[:1] != "-"] for each in (old, step))
    for short, long in (sorted(each, key=len) for each in ([*bare], [[*old.head], [*step.head]])):
        if len(long) > len(short) and long[-len(short) :] == short and (len(short) > 1 or long == [*step.head]):
            return True
    return False
