"""`memory.notes`: what a later agent should know, and what brings it up."""

from collections.abc import Sequence

from lorepath.api.group import Group, writes
from lorepath.core.arguments import many
from lorepath.core.model.notes import Cues
from lorepath.memories.conversation import thread_lookup
from lorepath.memories.notes import written_notes

Texts = str | Sequence[str]


class Notes(Group):
    """Short notes, each with the cues that bring it up while an agent works."""

    @writes
    def add(
        self,
        text: str,
        quote: str | None = None,
        thread: str | None = None,
        files: Texts = (),
        commands: Texts = (),
        errors: Texts = (),
        words: Texts = (),
        always: bool = False,
    ) -> str:
        """Store a note and return its id.

        With `thread`, the note is a model's. It is dated by the turn or call that holds `quote`, and refused if
        none does.
        """
        cues = Cues(tuple(many(files)), tuple(many(commands)), tuple(many(errors)), tuple(many(words)), always)
        with self._workspace.read() as graph:
            found = thread and thread_lookup.find(self._workspace, graph, thread).id
        return written_notes.add(self._workspace, text, cues, quote, found)
