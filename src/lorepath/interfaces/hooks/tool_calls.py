"""The hook's part before and after a tool call. Most calls end here, with a look at a small file of cues."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress

from lorepath.hosts.dialect import Event
from lorepath.memories.notes import cues
from lorepath.workspace.hook_runs import open_private, session_file

_ARGUMENT_CHARS = 20_000
_BULK = frozenset({"content", "old_string", "new_string", "edits", "prompt", "description", "message", "todos"})


class Watch:
    """The cues of the lessons that one session, in one folder, has yet to be warned of."""

    def __init__(self, session: str, cwd: str) -> None:
        self._path = session_file(f"{session} {cwd}", "cues")

    def may_bear(self, call: Event, *, before: bool) -> bool:
        """Return whether a call matches a lesson's cues. It is also True when the cues have not been noted yet."""
        try:
            with open(self._path, "rb") as stream:
                wanted = json.load(stream)["before" if before else "after"]
            if not wanted:
                return False
            fields = call.arguments if isinstance(call.arguments, dict) else {"command": call.arguments}
            values = (
                " ".join(map(str, v)) if isinstance(v, list) else str(v) for k, v in fields.items() if k not in _BULK
            )
            found = cues.of_call(" ".join((call.tool, *values))[:_ARGUMENT_CHARS], call.cwd)
            found.update(cues.cue([call.output]))
            return any(map(found.issuperset, wanted))
        except (OSError, ValueError, LookupError, TypeError):
            return True

    def note(self, wanted: Mapping[str, Sequence[Sequence[int]]]) -> None:
        """Write the cues. Another hook that reads the file half written is only sent on to the store."""
        with suppress(OSError), open_private(self._path, "w") as stream:
            json.dump(wanted, stream)
