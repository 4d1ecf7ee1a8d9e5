"""The text of a lesson. Its parts come from transcripts, so each is clipped to a line and cannot end its quotation."""

import re
from collections import Counter
from itertools import pairwise

from lorepath.core.model.lessons import LessonData
from lorepath.core.secrets.redaction import redact
from lorepath.core.shell import GAP
from lorepath.core.text import error_lines
from lorepath.memories.notes.repair_votes import Finding, Slip

_ERROR_CHARS, _FORM_CHARS = 130, 110
_HEADING = re.compile(r".{,25}:")
_PLACE = re.compile(r"^\S+\.\w+(?::\d+)+:? ")
_HOME = re.compile(r"/(?:Users|home)/[^/\s]+/")
_ONE_OFF = re.compile(r"(?:/private)?/var/folders/\S+(?=/)|\b[0-9a-f]{16,}\b")


def failing_form(finding: Finding) -> str:
    """Return what the failing calls had in common. With one example, that is its head and options."""
    slip, repair = finding.example
    step, subject = slip.mistake.step, slip.mistake.subject
    if finding.cause == "program" or len(_common_head(finding)) < len(step.head):
        named = finding.cause in ("option", "quoting", "folder", "directory", "path")
        if not named and not any(each in step.operands for each in repair.dropped):
            return clipped(f"{subject if finding.cause == 'program' else ' '.join(_common_head(finding))} {GAP}")
    if finding.cause:
        return clipped(
            step.form(
                [subject, *(step.package if finding.cause == "name" else ())],
                [each for each in step.options if subject == f"-{each[-1]}"],
            )
        )
    if repair.remedy == "without":
        is_folder = repair.form not in step.operands
        return clipped(f"{' '.join(step.head)} {repair.form}{f'/{GAP}' * is_folder}")
    dropped = [each for each in step.operands if each in repair.dropped]
    return clipped(step.form(dropped, {*_common_options(finding), *repair.gist.split()[:1]}))


def working_form(finding: Finding) -> str:
    """Return the form that worked, with what it changed and without what only its example happened to have."""
    repair = finding.example[1]
    if finding.cause or repair.remedy != "instead" or not repair.added or repair.gist.startswith("-"):
        return clipped(repair.form)
    variables = [each for each in repair.added if each[:1] != "-"]
    values = (word for flag, word in pairwise(repair.step.words) if flag in repair.added and flag[:1] == "-")
    constant = [word for word in values if all(word in each.step.operands for _, each in finding.repairs)]
    form = repair.step.form([*variables, *constant], {*_common_options(finding), *repair.added})
    if len(head := _common_head(finding)) < len(repair.step.head) and variables:
        form = f"{form.partition(' '.join(head) + ' ')[0]}{' '.join(head)} {GAP}"
    return clipped(form)


def _common_head(finding: Finding) -> tuple[str, ...]:
    """Return as much of the example's head as all the failures share, or as half do if the repair runs first."""
    slip, repair = finding.example
    own, subject = slip.mistake.step.head, slip.mistake.subject
    needed = len(finding.slips) / 2 if repair.remedy == "first" else len(finding.slips)
    shared = (
        end
        for end in range(len(own), 0, -1)
        if sum(each.mistake.step.head[:end] == own[:end] for each in finding.slips) >= needed
    )
    return own[: max(next(shared, len(own)), own.index(subject) + 1 if subject in own else 0)]


def _common_options(finding: Finding) -> frozenset[str]:
    return frozenset.intersection(*(each.mistake.step.options for each in finding.slips))


def error_line(finding: Finding) -> str:
    """Return the line to quote: one that says why, that the repair answers, and that most sessions saw."""
    example, repair = finding.example
    seen = Counter(key for _, key in {(each.call.session, key) for each in finding.slips for key in each.mistake.lines})
    named = [each.split("/")[0] for each in repair.gist.split() if "/" in each and not finding.cause]

    def worth(choice: tuple[Slip, str, str]) -> tuple[object, ...]:
        slip, key, line = choice
        answered = any(each in line.replace(slip.call.root, "") for each in named)
        fits = slip is example and finding.cause in ("folder", "quoting")
        return (
            fits,
            not (error_lines.is_bare(line) or _HEADING.fullmatch(line)),
            answered,
            seen[key],
            slip is example,
            slip.call.time,
        )

    slip, _, line = max(((slip, *each) for slip in finding.slips for each in slip.mistake.lines.items()), key=worth)
    if root := slip.call.root:
        line = re.sub(rf"{re.escape(root)}(?:/\.(?:\w+/)?worktrees/[^/]+)?(/?)", lambda at: "" if at[1] else ".", line)
    return clipped(_ONE_OFF.sub(GAP, _HOME.sub("~/", _PLACE.sub("", redact(line)))).replace('"', "'"), _ERROR_CHARS)


def told(data: LessonData) -> str:
    """Return the sentences that say what failed, with which error, and what worked."""
    times = "once" if data.failures == 1 else f"in {data.sessions} session{'s' * (data.sessions > 1)}"
    times += f" of {data.projects} projects" * (data.projects > 1) + " on this machine" * (data.about == "machine")
    error = f'"{data.error}"' if data.projects == 1 else data.error  # No project's error is quoted in another.
    return f"{_subject(data)} failed {times}: {error}. What worked: {_remedy(data)}."


def attributed(text: str, speaker: str) -> str:
    """Return the text with the name of whoever's sessions it rests on, unless those are the user's."""
    return f"Not from the user's own sessions ({clipped(speaker)}): {text}" if speaker else text


def as_rule(data: LessonData) -> str:
    """Return a line for a rule file. It leaves out the error, whose text a stranger may have written."""
    fails = "fails" if data.certain else "can fail"
    return f"- {'On this machine, ' * (data.about == 'machine')}{_subject(data)} {fails}. What works: {_remedy(data)}."


def _subject(data: LessonData) -> str:
    if data.in_worktrees:
        return f"`{data.failing}`, mostly in a worktree,"
    return f"`{data.failing}`" + (f", run with the shell still in {data.failed_in}/," if data.failed_in else "")


def _remedy(data: LessonData) -> str:
    if data.trigger.unquoted and data.working[-1:] != "-":
        return f"quoting it, as in `{data.working}`"
    folder = "the project's root" if data.worked_in in ("", ".") else f"{data.worked_in}/"
    place = f" in {folder}" if data.about == "project" and data.worked_in not in ("", ".") else ""
    return {
        "first": f"`{data.working}`{place}, then the same again",
        "folder": f"the same from {folder}",
        "without": f"leaving out `{data.working}`",
        "edit": "mending that in the files, then the same again",
    }.get(data.remedy, f"`{data.working}`{place}")


def clipped(text: str, limit: int = _FORM_CHARS) -> str:
    """Return the text as one short line. It is redacted first, since no rule recognises a secret that was cut."""
    text = " ".join("".join(each if each.isprintable() else " " for each in redact(text)).split())
    text = re.sub(r"'{3,}", "''", text.replace("`", "'"))
    return text if len(text) <= limit else f"{text[: limit * 2 // 3].rstrip()} {GAP} {text[-limit // 3 :].lstrip()}"
