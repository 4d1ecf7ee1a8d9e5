"""What follows a read: counting habits anew, and squaring it with retention."""

from collections.abc import Iterable

from lorepath.ingest.run import Run
from lorepath.persona.habits import recount
from lorepath.store.schema import drop_meta, meta_under
from lorepath.workspace.workspace import Workspace


def lengthened_retentions(workspace: Workspace) -> list[str]:
    """The notes that `gc` left of a retention that is longer now, so that the sources hold more than is stored."""
    prefix = f"expired:{workspace.project}:"
    with workspace.store.reading() as db:
        applied = meta_under(db, prefix)
    now = {memory: workspace.blueprint.profile(memory).retention for memory in applied}
    return [prefix + memory for memory, then in applied.items() if (now[memory] or 1 << 62) > int(then)]


def conclude(run: Run, settled_notes: Iterable[str] = ()) -> None:
    for project in (key for key, count in run.gained.items() if key and count):
        recount(run.workspace, project)
    for name in settled_notes:
        with run.batch() as writer:
            drop_meta(writer.db, name)
    if run.report.expired:
        run.report.notices.append(
            f"{run.report.expired:,} of the items read have already expired under the blueprint's retention. They "
            "are not recalled, and `lorepath gc` will compact and erase them."
        )
