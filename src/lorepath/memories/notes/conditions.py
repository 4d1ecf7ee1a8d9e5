"""The state of an agent's work that a note can depend on: its uncommitted files, and what it has run."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.core.model.notes import Conditions
from lorepath.memories.notes.cue_matches import Match, Situation, takes_in
from lorepath.readers import git


class Work:
    """The checkout as one moment finds it. Git is asked only if a cue that came up depends on it."""

    def __init__(self, root: Path, situation: Situation, ran_at: Mapping[str, int]) -> None:
        """`ran_at` has, by a note's id, the last time that the agent ran one of its `unless_ran` commands."""
        self._root, self._situation, self._ran_at = root, situation, ran_at

    def meets(self, note: str, conditions: Conditions) -> bool:
        """Return whether all of a note's conditions hold."""
        if conditions.changed and not self._has_changed(conditions.changed):
            return False
        if conditions.unless_changed and self._has_changed(conditions.unless_changed):
            return False
        if any(map(self._situation.runs, conditions.unless_ran)):
            return False
        return note not in self._ran_at or self._ran_at[note] < self._last_change

    def is_due(self, match: Match) -> bool:
        """Return whether it is time for a match. A look at a clean checkout comes before no commit."""
        return not match.is_early or bool(self._changed)

    def _has_changed(self, globs: Sequence[str]) -> bool:
        return any(takes_in(glob, path) for glob in globs for path in self._changed)

    @cached_property
    def _changed(self) -> set[str]:
        call = self._situation.call
        changed = set(self._situation.files if call and call.edits else ())
        with suppress(ReadError):
            changed |= git.uncommitted(self._root)
        return changed

    @cached_property
    def _last_change(self) -> int:
        times = [0]
        for path in self._changed:
            with suppress(OSError):
                times.append(os.stat(self._root / path).st_mtime_ns // 1_000_000)
        return max(times)
