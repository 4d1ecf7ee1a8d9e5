"""`doctor`: check the file, the index and the graph against the log, and mend what can be mended."""

from msgspec import Struct

from lorepath.errors import LorepathError
from lorepath.model.clock import DAY, to_datetime
from lorepath.store import audit, log
from lorepath.store.writer import redacted
from lorepath.workspace import journal
from lorepath.workspace.workspace import Workspace

_FAILURES_SHOWN = 5
_FAILURES_MATTER_FOR = 7 * DAY


class DoctorReport(Struct, frozen=True, kw_only=True):
    ok: bool
    problems: tuple[str, ...]
    repaired: tuple[str, ...] = ()


def doctor(workspace: Workspace, *, rebuild: bool, redact: bool, clear_hook_log: bool) -> DoctorReport:
    repaired, problems = [], []
    if clear_hook_log:
        journal.clear_failures()
        repaired.append("Cleared the log of hook failures.")
    try:
        if (rebuild or redact) and workspace.store.db.exists():
            repaired += _repair(workspace, redact)
        with workspace.store.reading() as db:
            problems += [f"The file is damaged: {each}. Restore a backup." for each in db.problems()]
            problems += [
                f"The {part} and the log disagree. Run `lorepath doctor --rebuild`." for part in audit.differences(db)
            ]
        problems += workspace.layers.refused
    except LorepathError as error:
        problems.append(str(error))
    recent = [each for each in journal.failures() if each["time"] > workspace.now() - _FAILURES_MATTER_FOR]
    for each in recent[-_FAILURES_SHOWN:]:
        when = to_datetime(each["time"]).strftime("%Y-%m-%d %H:%M")
        problems.append(f"The {each.get('event')} hook failed at {when} UTC: {each.get('cause')}")
    return DoctorReport(ok=not problems, problems=tuple(problems), repaired=tuple(repaired))


def _repair(workspace: Workspace, redact: bool) -> list[str]:
    with workspace.store.writing() as writing:
        changed = audit.rewrite(writing.db, redacted) if redact else 0
        log.replay(writing.db, writing.db)
    if changed:
        with workspace.store.exclusive() as db:
            db.scrub()
    done = ["Rebuilt the graph and the index from the log."]
    return [f"Redacted {changed:,} stored items.", *done] if redact else done
