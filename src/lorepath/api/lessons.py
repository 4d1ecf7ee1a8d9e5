"""`memory.lessons`: what has failed in this project, and what then worked."""

from collections.abc import Iterator

from lorepath.api.group import Group, writes
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import ACTIVE, TENTATIVE, LessonData
from lorepath.memories.items import to_items
from lorepath.memories.notes import dismissals, lesson_lookup, lesson_text
from lorepath.memories.notes.active import is_stated, lessons_here

_Items = list[Item]
_Lines = list[str]


class Lessons(Group):
    """Mistakes that were made in this project, each with its repair. Calling it is the same as `list`."""

    def __call__(self, query: str = "", *, everything: bool = False) -> _Items:
        return self.list(query, everything=everything)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.list())

    def list(self, query: str = "", *, everything: bool = False) -> _Items:
        """Return the active lessons, the costliest first, or the best matches for an error or a few words.

        `everything` adds the tentative, the lapsed and the dismissed.
        """
        statuses = (ACTIVE, TENTATIVE) if query.strip() else (ACTIVE,)
        with self._workspace.read() as graph:
            here = lessons_here(self._workspace, graph, others=True)
            found = [each for each in here if everything or each.node.status in statuses]
            return to_items(graph, lesson_lookup.for_text(found, query) if query.strip() else found)

    def as_rules(self, query: str = "") -> _Lines:
        """Return lines for AGENTS.md, for the active lessons that no rule file states yet. Nothing is written."""
        with self._workspace.read() as graph:
            rules = [each.node.text for each in graph.of_kind(Kind.DIRECTIVE)]
            found = [each for each in lessons_here(self._workspace, graph) if each.node.status == ACTIVE]
        found = lesson_lookup.for_text(found, query) if query.strip() else found
        return [lesson_text.as_rule(LessonData.of(each)) for each in found if not is_stated(each, rules)]

    @writes
    def dismiss(self, id: str) -> str:
        """Stop offering this lesson, however often the mistake is made, and return its whole id."""
        return dismissals.dismiss(self._workspace, id, Kind.LESSON)

    @writes
    def restore(self, id: str) -> str:
        """Undo `dismiss`, and return the lesson's whole id."""
        return dismissals.restore(self._workspace, id, Kind.LESSON)
