"""`memory.notes`: what a later agent should know, and what brings it up."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from lorepath.api.group import Group, writes
from lorepath.core.arguments import many
from lorepath.core.model.kinds import Kind
from lorepath.core.model.notes import Cues, NoteData
from lorepath.core.model.reports import DistillReport, Progress
from lorepath.memories.conversation import quotations
from lorepath.memories.items import to_items
from lorepath.memories.notes import dismissals, note_lookup, written_notes
from lorepath.memories.notes.note_lookup import Note
from lorepath.memories.staleness.note_status import with_present_cues
from lorepath.workspace.distill_state import DistillStatus

if TYPE_CHECKING:
    from lorepath.admin.share_notes import ShareReport

Texts = str | Sequence[str]
_Notes = list[Note]


def cues_of(files: Texts, commands: Texts, errors: Texts, words: Texts, always: bool) -> Cues:
    """Return the cues that these arguments give, each of which may be one text or several."""
    return Cues(tuple(many(files)), tuple(many(commands)), tuple(many(errors)), tuple(many(words)), always)


class Notes(Group):
    """Short notes, each with the cues that bring it up while an agent works. Calling it is the same as `list`."""

    def __call__(self, query: str = "", *, everything: bool = False) -> _Notes:
        return self.list(query, everything=everything)

    def __iter__(self) -> Iterator[Note]:
        return iter(self.list())

    def list(self, query: str = "", *, everything: bool = False) -> _Notes:
        """Return the notes that hold, or the best for a few words, a file, a command or a pasted error.

        Without a query the written notes come before the derived, and the newest first. `everything` adds the
        lapsed, the dismissed and the replaced, each with its `cause`.
        """
        with self._workspace.read() as graph:
            found = sorted(graph.of_kind(Kind.NOTE), key=lambda each: (bool(NoteData.of(each).made_by), each.recency))
            if query.strip():
                cued = note_lookup.by_cue(self._workspace, with_present_cues(graph, found), query)
                found = [*{each.id: each for each in (*cued, *note_lookup.by_words(found, query))}.values()]
            items = sorted(to_items(graph, found), key=lambda each: not note_lookup.holds(each))
        return [note_lookup.as_note(each) for each in items if everything or note_lookup.holds(each)]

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
        """Store a note and return its id. One without a cue is found by searching, and never comes unasked.

        With `thread`, a thread's id or the vendor's, the note is a model's. It is dated by the turn or call that
        holds `quote`, and refused if none does. A note replaces an earlier one that says nearly the same under a
        shared cue.
        """
        cues = cues_of(files, commands, errors, words, always)
        if thread is None:
            return written_notes.add(self._workspace, text, cues, quote=quote)
        with self._workspace.read() as graph:
            found = quotations.find(self._workspace, graph, thread, quote or "")
        return written_notes.add(self._workspace, text, cues, quote=found.text, event=found.event)

    @writes
    def reword(self, id: str, text: str) -> str:
        """Replace a note with one in other words that has the same cues and quotation, and return the new id."""
        return written_notes.reword(self._workspace, id, text)

    def share(self, ids: Texts = (), *, quotes: bool = False, dry_run: bool = False) -> "ShareReport":
        """Write these notes and lessons into the repository's `.lorepath/notes.txt`, for everyone who has a clone.

        Without ids it takes the project's written notes, and those lessons that have a repair and are not about this
        machine. Home folders are left out, and so are quotations without `quotes`. `dry_run` only returns the lines.
        """
        from lorepath.admin.share_notes import share

        return share(self._workspace, many(ids), quotes=quotes, dry_run=dry_run)

    @writes
    def distill(
        self,
        agent: str | None = None,
        *,
        sessions: int | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> DistillReport:
        """Have a model write notes and propose preferences from the finished sessions that none has read.

        Each session goes to the agent that held it, unless `agent` names one for all, or is `"endpoint"`. With
        `sessions`, only the latest so many are read. It resumes where it stopped.
        """
        from lorepath.llm.distillation.plans import distill

        return distill(self._workspace, agent, sessions, dry_run, progress)

    def distill_terms(self, agent: str | None = None, *, daily_sessions: int | None = None) -> str:
        """Return what the user agrees to by `distill_on`: what is sent, to whom, and whose quota that spends."""
        from lorepath.llm.distillation.consent import terms

        return terms(self._workspace, agent, daily_sessions)

    def distill_on(self, agent: str | None = None, *, daily_sessions: int | None = None) -> DistillStatus:
        """Have every running MCP server distill its project's sessions as they end. Ask the user first."""
        from lorepath.llm.distillation.consent import switch

        return switch(self._workspace, True, agent, daily_sessions)

    def distill_off(self) -> DistillStatus:
        """Stop distilling in the background."""
        from lorepath.llm.distillation.consent import switch

        return switch(self._workspace, False, None, None)

    @writes
    def dismiss(self, id: str) -> str:
        """Stop offering a note, or a lesson that was told as one, and return its whole id."""
        return dismissals.dismiss(self._workspace, id, Kind.NOTE, Kind.LESSON)

    @writes
    def restore(self, id: str) -> str:
        """Undo `dismiss`, and return the whole id."""
        return dismissals.restore(self._workspace, id, Kind.NOTE, Kind.LESSON)
