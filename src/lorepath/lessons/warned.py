"""Whether lessons help: the warnings that were given, and the mistakes that followed them."""

from msgspec import Struct

from lorepath.model.kinds import Kind
from lorepath.model.lessons import LessonData
from lorepath.store.graph import Graph
from lorepath.workspace import journal
from lorepath.workspace.workspace import Workspace


class Warnings(Struct, frozen=True, kw_only=True):
    """How often a session was told of a lesson, and how often it then made that mistake all the same."""

    given: int = 0
    at_tool_calls: int = 0  # Of those given. The rest were in a brief, or beside a prompt.
    repeated: int = 0


def warnings_given(workspace: Workspace, graph: Graph) -> Warnings:
    """From the hooks' recent notes. The call that drew a warning was already made, and is no repeat."""
    lessons = {each.id: LessonData.of(each) for each in graph.of_kind(Kind.LESSON)}
    notes = journal.injections(workspace.store.location, workspace.project) if lessons else []
    told = [(note, lessons[each]) for note in notes for each in note["items"] if each in lessons]
    threads = {each.node.ref: each.id for each in graph.of_kind(Kind.THREAD)} if told else {}
    return Warnings(
        given=len(told),
        at_tool_calls=sum("Tool" in note["event"] for note, _ in told),
        repeated=sum(data.failed_at.get(threads.get(note["session"], ""), 0) > note["time"] for note, data in told),
    )
