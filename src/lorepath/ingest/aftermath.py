"""What follows a read: counting habits anew, and squaring it with retention."""

from collections.abc import Iterable

from lorepath.ingest.run import Run
from lorepath.persona.habits import recount
from lorepath.store.schema import drop_meta, get_meta, set_meta
from lorepath.workspace.expiry import outgrown_notes
from lorepath.workspace.workspace import Workspace

_COUNTED_KINDS = ("turn", "command", "commit")


def lengthened_retentions(workspace: Workspace) -> list[str]:
    """The notes that `gc` left of a retention that is longer now, so that the sources hold more than is stored."""
    with workspace.store.reading() as db:
        return [name for key in workspace.here.family for name in outgrown_notes(db, key, workspace.blueprint)]


def conclude(run: Run, settled_notes: Iterable[str] = ()) -> None:
    gained = [key for key, count in run.gained.items() if key and count]
    for project in dict.fromkeys(gained if run.excluded else (*gained, run.project)):
        _recount_if_due(run.workspace, project, gained=project in gained)
    for name in settled_notes:
        with run.batch() as writer:
            drop_meta(writer.db, name)
    if run.report.expired:
        run.report.notices.append(
            f"{run.report.expired:,} of the items read have already expired under the blueprint's retention. They "
            "are not recalled, and `lorepath gc` will compact and erase them."
        )


def _recount_if_due(workspace: Workspace, project: str, *, gained: bool) -> None:
    """A run that was killed after its last batch leaves the next one nothing to read, but habits to count."""
    note = f"counted:{project}:{workspace.owner}"
    with workspace.read(all_projects=project not in workspace.here.family, governed=False) as graph:
        tallies = graph.tallies([project])
        size = sum(tallies[kind].nodes for kind in _COUNTED_KINDS if kind in tallies)
        changed = size != int(get_meta(graph.db, note, "0"))
    if gained or changed:
        recount(workspace, project)
    if changed:
        with workspace.store.writing() as log:
            set_meta(log.db, note, size)
