"""What a `note` node holds besides its text and its quotation."""

from msgspec import Struct

from lorepath.core.model.data import Data

SHARED_NOTES = ".lorepath/notes.txt"
"""The file, from a project's root, in which its team keeps notes."""


class Cues(Struct, frozen=True, omit_defaults=True):
    """What brings a note up. Any one cue is enough."""

    files: tuple[str, ...] = ()
    """Globs, as in `.gitignore`, for the files that are read, edited or named in a prompt."""
    commands: tuple[str, ...] = ()
    """Words that one step of a command has, in this order."""
    errors: tuple[str, ...] = ()
    """Phrases in the output of a failed call, or pasted into a prompt."""
    words: tuple[str, ...] = ()
    """Phrases in a prompt, in any form of their words."""
    always: bool = False
    """Whether the start of any session brings it up."""


class Conditions(Struct, frozen=True, omit_defaults=True):
    """What must also hold when a cue comes up. Only derived notes have any."""

    on_edit: bool = False
    """Its files bring it up when they are edited, and not when they are read or named."""
    changed: tuple[str, ...] = ()
    """Globs, one of which an uncommitted file must match."""
    unless_changed: tuple[str, ...] = ()
    """Globs that no uncommitted file may match."""
    unless_ran: tuple[str, ...] = ()
    """Commands, none of which the agent may have run since the last change to an uncommitted file."""


class NoteData(Data, frozen=True):
    """A note's cues and grounds."""

    cues: Cues = Cues()
    conditions: Conditions = Conditions()
    made_by: str = ""  # The sort of derived note, such as `companion`. It is empty for one that was written.
    host: str = ""  # The host from whose own memory it was read. `made_by` then says so in words.
    quoted_from: str = ""  # Who said or wrote the quotation: `user`, `agent`, or a name.
    sessions: int = 1  # How many sessions or commits bear it out.
    names: tuple[str, ...] = ()  # The files that it speaks of. It lapses when one is gone under all of its names.
    runs: str = ""  # The command that it offers. It lapses when that command's script is gone.
    marks: tuple[str, ...] = ()  # Hashes by which a dismissal knows it, whatever its wording.
    original: str = ""  # For a note from the repository, the id of what its author made it from.
    lapsed: str = ""  # Why it has lapsed.

    @property
    def is_derived(self) -> bool:
        """Whether Lorepath worked the note out from other stored items."""
        return bool(self.made_by) and not self.host
