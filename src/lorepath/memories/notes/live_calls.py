"""A running agent's calls: each as lessons see it, and the cues by which a hook knows that one is worth a look."""

from collections.abc import Iterable
from pathlib import Path

from lorepath.core.model.lessons import ACTIVE, TENTATIVE, LessonData, Trigger
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import NoteData
from lorepath.core.shell import edits_files
from lorepath.core.text.error_lines import shows_failure
from lorepath.memories.notes import cues
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.cue_matches import literal_parts, with_earlier_steps
from lorepath.readers.transcripts import tools


def live_call(tool: str, arguments: object, cwd: Path, root: Path, output: str | None, failed: bool | None) -> Call:
    """Read as it will be from the transcript. `failed` is None where the host does not say."""
    read = tools.describe(tool, arguments, root.as_posix(), folder=cwd.as_posix())
    call = Call(tool, read.data.get("command", ""), read.data["cwd"], root.as_posix(), read.paths)
    call.edits = read.edits or (call.is_shell and edits_files(call.command))
    if output is not None:
        # A status that is not told is as good as one that a semicolon has hidden.
        failed = call.is_shell and shows_failure(f"{call.command};", output) if failed is None else failed
        result = tools.outcome(read, output, failed=failed)
        call.status, call.error = read.data["status"], result.data.get("error_lines", "") if result else ""
    return call


def cues_of(lessons: Iterable[Stored], notes: Iterable[NoteData]) -> dict[str, list[list[int]]]:
    """For the calls that may draw a warning `before` they run, and for those that may `after`."""
    found: dict[str, list[list[int]]] = {"before": [], "after": []}
    for lesson in (each for each in lessons if each.node.status in (ACTIVE, TENTATIVE)):
        data = LessonData.of(lesson)
        form = _cue(data.trigger)
        if data.certain and lesson.node.status == ACTIVE:
            found["before"].append(form)
        if not data.signatures:
            found["after"].append(form)
        elif data.certain:
            found["after"] += [sorted({*form, *cues.cue([each])}) for each in data.signatures]
        else:
            found["after"] += [cues.cue([data.trigger.program, each]) for each in data.signatures]
    for note in notes:
        commands = [each for command in note.cues.commands for each in with_earlier_steps(command)]
        found["before"] += [cues.cue([each]) for each in (*commands, *note.conditions.unless_ran)]
        for parts in map(literal_parts, note.cues.files):
            editors = tools.EDITORS if note.conditions.on_edit else [""]
            found["before"] += [cues.cue(parts, filter(None, [each])) for each in editors]
        found["after"] += [cues.cue([each]) for each in note.cues.errors]
    return found


def _cue(trigger: Trigger) -> list[int]:
    flags = [each for each in trigger.words if len(each) == 2 and each[0] == "-"]
    texts = [trigger.program, trigger.path.rstrip("/").rpartition("/")[2], *(set(trigger.words) - set(flags))]
    return cues.cue(texts, filter(None, (*flags, trigger.unquoted, cues.DOUBLED * trigger.doubles_folder)))
