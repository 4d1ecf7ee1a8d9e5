"""A running agent's calls: each as notes and lessons see it, and the cues by which a hook knows one worth a look."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from lorepath.core import powershell
from lorepath.core.model.lessons import ACTIVE, TENTATIVE, LessonData, Trigger
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import Conditions, Cues
from lorepath.core.shell import edits_files
from lorepath.core.text.hidden_failures import shows_failure
from lorepath.memories.notes import cues
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.cue_matches import (
    Match,
    command_strength,
    error_strength,
    file_strength,
    literal_parts,
    with_earlier_steps,
)
from lorepath.memories.notes.cues import AFTER, BEFORE, CALL, EDITS, SHELL
from lorepath.readers.transcripts import tools

# Every call that edits has one of these: by its tool, as a patch, or as a command that `edits_files` accepts.
_SIGNS_OF_AN_EDIT = (
    *(cues.cue([], [cues.tool_mark(each)]) for each in sorted(tools.EDITORS)),
    *(cues.cue([program], [cues.IN_PLACE]) for program in ("sed", "perl")),
    *(cues.cue([program], [cues.REDIRECTED]) for program in ("cat", "tee")),
    *(cues.cue([words]) for words in ("apply_patch", "Begin Patch", *powershell.WRITERS)),
    cues.cue(["write"], [SHELL]),
)


class Cue(NamedTuple):
    """The hashes that a call must have, and the list in which a hook looks for them."""

    when: str
    hashes: tuple[int, ...]
    match: Match = Match(0.0, "", "")
    """How a call that has the hashes would match a note."""


EDIT_CUES = [Cue(EDITS, each) for each in _SIGNS_OF_AN_EDIT]


def live_call(tool: str, arguments: object, cwd: Path, root: Path, output: str | None, failed: bool | None) -> Call:
    """Return a call as it will be read from the transcript. `failed` is None where the host does not say."""
    read = tools.describe(tool, arguments, folder=cwd.as_posix())
    folder = read.data["cwd"]
    whole = (each if each[1:2] == ":" or each[:1] == "~" else posixpath.join(folder, each) for each in read.paths)
    paths = tuple(tools.relative_path(posixpath.normpath(each), root.as_posix()) for each in whole)
    call = Call(tool, read.data.get("command", ""), folder, root.as_posix(), paths)
    call.edits = read.edits or (call.is_shell and edits_files(call.command))
    if output is not None:
        # A status that is not told is as good as one that a semicolon has hidden.
        failed = call.is_shell and shows_failure(f"{call.command};", output) if failed is None else failed
        result = tools.outcome(read, output, failed=failed)
        call.status, call.error = read.data["status"], result.data.get("error_lines", "") if result else ""
        call.line_marks = tuple(read.data.get("line_marks", ()))
    return call


def lesson_cues(lesson: Stored) -> Iterator[Cue]:
    """Yield the cues of the calls that may have a lesson's failing form, or may have met its error."""
    if lesson.node.status not in (ACTIVE, TENTATIVE):
        return
    data = LessonData.of(lesson)
    form = _form(data.trigger)
    if data.certain and lesson.node.status == ACTIVE:
        yield Cue(BEFORE, form)
    is_quoted = data.error and data.signatures
    yield Cue(AFTER, cues.cue([data.trigger.program, data.signatures[0]]) if is_quoted else form)


@lru_cache(maxsize=4096)
def note_cues(own: Cues, on_edit: bool) -> list[Cue]:
    """Return the cues of the calls that may bring a note up."""
    found = [Cue(AFTER, cues.cue([each]), Match(error_strength(each), each, "")) for each in own.errors]
    for command in own.commands:
        match = Match(command_strength(command), command, "")
        found += [Cue(CALL, cues.cue([each], [SHELL]), match) for each in with_earlier_steps(command)]
    for glob, edits in product(own.files, [True] if on_edit else [False, True]):
        hashes = cues.cue(literal_parts(cues.plain(glob)), [EDITS] * edits)
        found.append(Cue(CALL, hashes, Match(file_strength(glob, edits), glob, "", is_loose=True)))
    return list(dict.fromkeys(found))


def needless_after(conditions: Conditions) -> list[Cue]:
    """Return the cues of the commands that make a note needless, since each run of one has to be noted."""
    return [Cue(CALL, cues.cue([each], [SHELL])) for each in conditions.unless_ran]


def _form(trigger: Trigger) -> tuple[int, ...]:
    flags = [each for each in trigger.words if len(each) == 2 and each[0] == "-"]
    texts = [trigger.program, trigger.path.rstrip("/").rpartition("/")[2], *(set(trigger.words) - set(flags))]
    return cues.cue(texts, filter(None, (*flags, trigger.unquoted, cues.DOUBLED * trigger.doubles_folder)))
