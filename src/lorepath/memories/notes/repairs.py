"""A repair is what the calls after a mistake did about it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from lorepath.core.shell import GAP, Step, is_inside
from lorepath.core.text import error_lines
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.mistakes import Mistake, mistakes_in
from lorepath.memories.notes.replacements import LIKELY, SURE, Attempt, Repair, as_replacement, is_behind_a_runner

# In the six replayed histories nine repairs in ten came within 3 calls. The retry that confirms one may come later.
_NEAR_CALLS, FAR_CALLS = 8, 20
# Of more steps than this between a failure and a success, none can be said to be the reason.
_MOST_STEPS_BETWEEN = 2

_CHECKS = re.compile(r"(?:test|lint|check|tsc|vet|jest|mypy|clippy)s?(?: |$)")
_ROUTINE = re.compile(r"(?:\w+ )?git (?:add|commit|push|stash|checkout|switch|branch)\b|cd$|kill$")


def repairs_for(mistake: Mistake, failed: Call, later: Sequence[Call]) -> list[Repair]:
    """Return the repairs that worked or that the person refused. The judge of bypasses has yet to see them."""
    if mistake.cause == "program":  # A search for it by trial succeeds whether or not it is found.
        later = [each for each in later if "||" not in each.command]
    return [*_replacement(mistake, failed, later[:_NEAR_CALLS]), *_preparation(mistake, failed, later[:FAR_CALLS])]


def repair_elsewhere(mistake: Mistake, failed: Call, calls: Iterable[Call]) -> Repair | None:
    """Return a repair that worked at any time, which is enough if the error all but spells out the right form."""
    word = mistake.subject.partition("=")[0] or "==" if mistake.cause == "quoting" else mistake.step.head[-1]
    if mistake.cause in ("quoting", "folder"):
        for call in (each for each in calls if word in each.command and each.status == "ok" and each.is_shell):
            for step in (each for each in call.steps if each.head == mistake.step.head):
                repair = as_replacement(Attempt(mistake, failed.error, step, call, 1))
                if repair and (repair.gist == "quoted" or (repair.gist == "root" and step.folder == ".")):
                    return repair
    return None


def _replacement(mistake: Mistake, failed: Call, later: Sequence[Call]) -> Iterator[Repair]:
    """Yield the first step that did the same job in another way."""
    for distance, call in enumerate(later, 1):
        is_again = mistake.step.program in (each.program for each in call.steps) and failed.edits
        if call.edits and not (mistake.cause or mistake.step.is_tool or is_again):
            return
        if call.status not in ("ok", "refused") and not (mistake.cause and _got_further(mistake, call)):
            continue
        for step in call.steps:
            if not mistake.cause and _is_retry(mistake.step, step) and not step.is_tool:
                return
            if repair := as_replacement(Attempt(mistake, failed.error, step, call, distance)):
                yield repair
                if call.status != "refused" and repair.weight == SURE:
                    return


def _got_further(mistake: Mistake, call: Call) -> bool:
    """Return whether the call met a red test or a linter's complaint, which shows that its command was right."""
    checks = call.status == "failed" and any(_CHECKS.search(" ".join(each.head)) for each in call.steps)
    repeats = not error_lines.signatures(call.error).isdisjoint(mistake.lines)
    return checks and bool(call.error) and not repeats and not any(each.cause for each in mistakes_in(call))


def _is_retry(old: Step, step: Step) -> bool:
    same = step.head == old.head and step.options == old.options and step.folder == old.folder
    same = same and ("" in step.words) == ("" in old.words)
    return same and (step.operands == old.operands or old.head[-1] == "commit")


def _preparation(mistake: Mistake, failed: Call, later: Sequence[Call]) -> Iterator[Repair]:
    """Yield the steps between the failure and the same command's success, or else the step after the failure."""
    old = mistake.step
    if mistake.cause not in ("", "program") or old.is_tool:
        return
    between: list[Repair] = []
    edit, is_done = None, False
    for distance, call in enumerate(later, 1):
        edit = edit or (call if call.edits else None)
        for step in call.steps:
            if _is_retry(old, step):
                if call.status == "ok":
                    yield from _confirmed(mistake, failed, between, edit, distance)
                    return
                if call.status == "failed" and not call.steps[0].only_looks:
                    between = [each for each in between if each.call is call or _names(failed.error, each.step)]
            elif is_behind_a_runner(old, step):
                if call.status == "ok":  # The job is done, and not by the same command.
                    return
            elif step.line == old.line and step.options > old.options:
                is_done = is_done or call.status == "ok"  # Nothing after this can have been for its sake.
            elif is_done:
                continue
            elif call.status in ("ok", "refused") and _prepares(step, old) and not _installs(step, mistake):
                between.append(_first(step, call, failed.error, distance))
    yield from (each for each in between[:1] if (each.distance <= 2 and not edit) or _names(failed.error, each.step))


def _confirmed(
    mistake: Mistake, failed: Call, between: list[Repair], edit: Call | None, distance: int
) -> Iterator[Repair]:
    gists = {each.gist: each for each in between}
    for each in gists.values():
        if _names(failed.error, each.step) or (not edit and len(gists) == 1):
            yield each._replace(weight=SURE)
        elif not edit and len(gists) <= _MOST_STEPS_BETWEEN:
            yield each
    # What a commit hook rejects again and again is worth knowing before the files are written.
    if edit and not between and mistake.step.head[-1] in ("commit", "push"):
        yield Repair("edit", "edit", "", mistake.step, edit, LIKELY, distance)


def _prepares(step: Step, old: Step) -> bool:
    head, is_inline = " ".join(step.head), len(step.head) == 1 and not step.options.isdisjoint({"-c", "-e"})
    if step.options & {"--fix", "--write"}:
        return True
    if step.only_looks or step.piped or is_inline or _ROUTINE.match(head) or _CHECKS.search(head):
        return False
    return step.head != old.head or (set(step.operands) != set(old.operands) and step.head[-1] == "build")


def _installs(step: Step, mistake: Mistake) -> bool:
    """Return whether the step installs the missing program, which will then not be missed again."""
    return mistake.cause == "program" and "install" in step.head and any(mistake.subject in each for each in step.words)


def _first(step: Step, call: Call, error: str, distance: int) -> Repair:
    if step.program == "rm" and step.operands:
        # What is left over has a new name each time, in the same folder.
        path = step.path_of(step.operands[0])
        folder = "/".join(path.split("/")[:2])
        form = " ".join(("rm", *sorted(step.options), folder if folder == path else f"{folder}/{GAP}"))
        return Repair("first", f"rm {folder}", form, step, call, LIKELY, distance)
    if step.program == "export":
        names = [each.partition("=")[0] for each in step.operands]
        return Repair("first", " ".join(("export", *names)), step.form(names), step, call, LIKELY, distance)
    keep = [each for each in step.operands if re.fullmatch(r"[\w@/.-]+", each) and is_inside(step.path_of(each))][:2]
    files = [step.path_of(each) for each in keep if "." in each]
    return Repair("first", " ".join((*step.head[:3], *files)), step.form(keep), step, call, LIKELY, distance)


def _names(error: str, step: Step) -> bool:
    """Return whether the error speaks of the folder that the step works on."""
    return step.program == "rm" and any(
        "/" in each and "/".join(each.split("/")[:2]) in error for each in step.paths if is_inside(each)
    )
