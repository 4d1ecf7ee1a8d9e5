"""The text of a lesson. Its parts come from transcripts, so each is clipped to a line and cannot end its quotation."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from lorepath.core.model.lessons import LessonData
from lorepath.core.secrets.redaction import redact
from lorepath.core.shell import GAP, Step
from lorepath.memories.notes.mistakes import NAMED, Mistake
from lorepath.memories.notes.repairs import quoted_words
from lorepath.memories.notes.triggers import DOUBLED, PATH, UNQUOTED, doubled_path, unquoted_words

_ERROR_CHARS, _FORM_CHARS = 130, 110
_PLACE = re.compile(r"^\S+\.\w+(?:(?::\d+)+|\([\d,]+\)):? ")
_LONG_PATH = re.compile(r"((?:[^\s/]*/){2})(?:[^\s/]+/){3,}")
_IN_JSON = re.compile(r'[{[].*?"message": ?"((?:[^"\\]|\\.)+)"')
_HOME = re.compile(r"/(?:Users|home)/[^/\s]+/")
_ONE_OFF = re.compile(r"(?:/private)?/var/folders/\S+(?=/)|\b[0-9a-f]{16,}\b")


def failing_form(mistake: Mistake) -> str:
    """Return what all the failed steps had in common, with a gap for the rest."""
    if mistake.blamed[0] == "program":
        return clipped(f"{mistake.program} {GAP}")
    step, traits = mistake.slips[-1].step, mistake.traits
    keep = {*traits, *(word for each, word in unquoted_words(step).items() if UNQUOTED + each in traits)}
    keep.update(each for each in step.options if len(each) < 6 and any(f"-{letter}" in traits for letter in each[1:]))
    folder = next((each.removeprefix(PATH) for each in traits if each.startswith(PATH)), "")
    forms = {step.head: _form([each.step for each in reversed(mistake.slips)], keep, folder, DOUBLED in traits)}
    forms |= {each.head: _form([each], each.head, "") for each in mistake.companions}
    heads = dict.fromkeys(each.step.head for each in mistake.slips[-1].failure.attempts)
    return clipped(" && ".join(forms[each] for each in heads if each in forms))


def working_form(mistake: Mistake) -> str:
    """Return what the repairs had in common, without what only their sessions' work put there."""
    (slip, repair), steps = mistake.repairs[-1], [each.step for _, each in reversed(mistake.repairs)]
    old, step = slip.step, repair.step
    if repair.remedy == "without":
        return clipped(repair.gist.removeprefix(PATH))
    shared = set.intersection(*({*each.words, *each.options} for each in steps))
    # What is added behind another runner has not been judged, and is not what the sessions agree on.
    is_judged = step.head == old.head or repair.remedy == "first" or mistake.blamed[0]
    new = step.options - old.options if is_judged else set()
    keep = {*(step.head if repair.remedy == "first" else set(step.head) - set(old.head[1:])), *mistake.traits, *new, ""}
    keep.update(
        (old.program, "--"), (flag for flag, word in pairwise(step.words) if word == repair.gist and flag[:1] == "-")
    )
    keep.update(
        word for flag, word in pairwise(step.words) if flag in new and flag[:1] == "-" and word not in old.words
    )
    keep.update(word for word in step.words if word.partition("=")[0] in new or word == repair.gist)
    keep.update(step.operands if repair.remedy == "first" else step.package)
    keep = {each for each in keep & shared if len(each.split()) <= 1} | quoted_words(old, step)
    folder = repair.gist.split()[-1] if repair.remedy == "first" and step.paths else ""
    is_fed = repair.remedy == "instead" and not old.piped and all(each.piped for each in steps)
    return clipped(f"{GAP} | " * is_fed + _form(steps, keep, folder))


def _form(steps: Sequence[Step], keep: Collection[str], folder: str, doubles: bool = False) -> str:
    """Return the first step's program and the words to keep. A path in the folder is shown as far as all share it."""
    step = steps[0]

    def shown() -> Iterator[str]:
        for place, (written, word) in enumerate(zip(step.written, step.words, strict=True)):
            name, path = word.partition("=")[0], step.path_of(word)
            is_shared = all(word in each.words for each in steps)
            if place == step.start:
                yield step.program
            elif name[:1] == "-" and not is_shared and any(each.startswith(f"{name}=") for each in step.words[:place]):
                yield GAP  # One session gave this option twice.
            elif word in keep and (is_shared or not re.search(r"[=*?[]", word)):
                yield written.removeprefix("//")
            elif word in keep and not word.startswith("-") and not re.match(r"\w+=", word):
                yield re.sub(r"[\w/.@:-]+", GAP, written)  # Only the signs of a pattern are the same each time.
            elif word in keep and "*" in word:
                yield re.sub(r"\*[^'\"]+", f"*{GAP}", written)
            elif name and (name in keep or word in keep):
                yield written if is_shared else f"{name}={GAP}"
            elif doubles and word == doubled_path(step):
                is_usual = all(each.folder == step.folder for each in steps)
                yield word if is_shared else f"{step.folder}/{GAP}" if is_usual else GAP
            elif folder and word in step.operands and f"{path}/".startswith(f"{folder}/"):
                yield folder if path == folder else f"{folder}/{GAP}"
            elif place > step.start:
                yield GAP

    return step.joined(shown())


def error_line(line: str) -> str:
    line = found[1] if (found := _IN_JSON.match(line)) else line
    line = re.sub(r"([^\w\s=])\1{3,}", "", _PLACE.sub("", redact(line)))  # A rule may be drawn across the screen.
    line = _ONE_OFF.sub(GAP, _HOME.sub("~/", line)).replace('"', "'")
    return clipped(_LONG_PATH.sub(rf"\1{GAP}/", line) if len(line) > _ERROR_CHARS else line, _ERROR_CHARS)


def told(data: LessonData) -> str:
    """Return the sentences that say what failed, with which error, and what worked if the sessions agree on that."""
    times = "once" if data.failures == 1 else f"in {data.sessions} session{'s' * (data.sessions > 1)}"
    times += f" of {data.projects} projects" * (data.projects > 1)
    times += f", only in {data.only_in}" if data.only_in else " on this machine" * (data.about == "machine")
    error = f'"{data.error}"' if data.projects == 1 else data.error  # No project's error is quoted in another.
    failed = f"failed {times}{', last with' * data.error_varies}: {error}"
    failed = failed if data.error else f"seems to have failed {times}, with its exit status hidden"
    return f"{_subject(data)} {failed}." + f" What worked: {_remedy(data)}." * bool(data.remedy)


def attributed(text: str, speaker: str) -> str:
    """Return the text with the name of whoever's sessions it rests on, unless those are the user's."""
    return f"Not from the user's own sessions ({clipped(speaker)}): {text}" if speaker else text


def as_rule(data: LessonData) -> str:
    """Return a line for a rule file. It leaves out the error, whose text a stranger may have written."""
    # A form that has always failed so far may only have met one state of the work, unless the cause is known.
    is_known = data.error and (data.remedy or data.fault in (*NAMED, "folder"))
    fails = "fails" if data.certain and is_known else "can fail"
    repair = f" What works: {_remedy(data)}." * bool(data.remedy)
    place = f"In {data.only_in}, " if data.only_in else "On this machine, " * (data.about == "machine")
    return f"- {place}{_subject(data)} {fails}.{repair}"


def _subject(data: LessonData) -> str:
    if data.in_worktrees:
        return f"`{data.failing}`, mostly in a worktree,"
    if data.trigger.doubles_folder:
        folder = f"{data.failed_in}/" if data.failed_in else "the folder that its path begins with"
        return f"`{data.failing}`, run with the shell still in {folder},"
    return f"`{data.failing}`" + f", run in {data.failed_in}/," * (data.failed_in not in ("", "."))


def _remedy(data: LessonData) -> str:
    if data.trigger.unquoted and "'" in data.working.replace('"', "'"):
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
