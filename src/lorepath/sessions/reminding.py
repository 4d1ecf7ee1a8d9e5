"""The brief's line that proposals await the person's review. It comes at most once a week, whatever the project."""

from lorepath.store.graph import Graph
from lorepath.workspace import journal
from lorepath.workspace.workspace import Workspace

_WEEK = 7 * 86_400_000
_REMEDY = "`lorepath persona review`"


def reminder(workspace: Workspace, graph: Graph) -> str:
    """It only counts them: what nobody has approved is not to steer an agent."""
    last = journal.last_reminder(workspace.store.location)
    if last is not None and workspace.now() - last < _WEEK:
        return ""
    from lorepath.persona.waiting import clusters  # Most sessions have no use for it.

    count = len(clusters(graph))
    waiting = "1 proposed preference is" if count == 1 else f"{count} proposed preferences are"
    return f"The user has yet to hear that {waiting} waiting for their own {_REMEDY}.\n" if count else ""


def note_if_given(workspace: Workspace, brief: str) -> None:
    if any(_REMEDY in line and not line.startswith((">", "[")) for line in brief.splitlines()):
        journal.note_reminder(workspace.store.location, workspace.now())
