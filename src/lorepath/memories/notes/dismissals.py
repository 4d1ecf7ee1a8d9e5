"""Dismissing a note or a lesson, and taking that back."""

from msgspec.structs import replace

from lorepath.core.errors import InputError
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import ACTIVE, DISMISSED, LessonData
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.model.scopes import project_of
from lorepath.memories.notes import derivers
from lorepath.memories.staleness.note_status import marks_of
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace


def dismiss(workspace: Workspace, prefix: str, *kinds: str) -> str:
    """Have a note or a lesson offered no more, however it is derived again, and return its whole id."""
    with workspace.write() as writer, workspace.read() as graph:
        found = graph.resolve(prefix, *kinds)
        if found.node.origin == "human" and workspace.origin == "agent":
            raise InputError(f"{found.id} is the user's own note, which only the user can dismiss.")
        if not any(each.node.origin == "human" for each in _dismissals_of(graph, found)):
            # The dismissal holds no text and cites nothing, so that it outlasts the grounds.
            data = {"marks": list(marks_of(found))}
            nodes = [Node(id=make_id(found.id, "dismissal"), kind=Kind.DISMISSAL, origin=workspace.origin, data=data)]
            nodes += [replace(found.node, status=DISMISSED)] if found.node.kind == Kind.LESSON else []
            writer.put(found.scope, nodes, changed_at=writer.now)
    return found.id


def restore(workspace: Workspace, prefix: str, *kinds: str) -> str:
    """Take back every dismissal of a note or a lesson, and return its whole id."""
    with workspace.write() as writer:
        with workspace.read() as graph:
            found = graph.resolve(prefix, *kinds)
        # The user's own lesson is dismissed by a dismissal in any of their projects.
        with workspace.read(all_projects=project_of(found.scope) is None, governed=False) as graph:
            dismissals = _dismissals_of(graph, found)
        if workspace.origin == "agent" and any(each.node.origin == "human" for each in dismissals):
            raise InputError(f"The user dismissed {found.id}, and only the user can restore it.")
        writer.retire_ids(each.id for each in dismissals)
        if found.node.status == DISMISSED:
            with workspace.read() as graph:
                status = _derived_status(workspace, graph, found)
            writer.put(found.scope, [replace(found.node, status=status)], changed_at=writer.now)
    return found.id


def _dismissals_of(graph: Graph, stored: Stored) -> list[Stored]:
    marks = set(marks_of(stored))
    return [each for each in graph.of_kind(Kind.DISMISSAL) if not marks.isdisjoint(LessonData.of(each).marks)]


def _derived_status(workspace: Workspace, graph: Graph, lesson: Stored) -> str:
    """Return the status that a lesson's grounds give it now, since they may have grown while it was dismissed."""
    derive = derivers.of_project if project_of(lesson.scope) else derivers.of_user
    return next((each.status for each in derive(workspace, graph, workspace.project) if each.id == lesson.id), ACTIVE)
