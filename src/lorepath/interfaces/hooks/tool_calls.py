"""The hook's part before and after a tool call. Most calls end here, with a look at a small file of cues."""

import json
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from lorepath.hosts.dialect import Event, Fields
from lorepath.memories.notes import cues
from lorepath.workspace import hook_runs

# Neither notes nor lessons read these arguments, which hold a file's text or a message.
_BULK = frozenset(
    {"content", "contents", "file_text", "new_source", "edits", "instruction", "prompt", "message", "todos"}
    | {"old_string", "new_string", "oldString", "newString", "old_str", "new_str"}
)

Lists = Mapping[str, Sequence[list[int]]]
Index = Mapping[str, Mapping[str, str]]
"""Each list's cues as text, under their rarest hash, so that a hook reads the numbers of only a few."""


class Watch:
    """The cues of the notes and lessons that one agent has yet to be told."""

    def __init__(self, agent: str, cwd: str) -> None:
        self._path, self._cwd = hook_runs.session_file(agent, "cues"), cwd

    def may_bear(self, call: Event, steps: int, *, before: bool) -> bool:
        """Return whether a call matches a cue, or the cues are not known for this folder or since the last write."""
        if call.interrupted:
            return False
        noted = self._noted()
        if self._cwd not in noted.get("folders", ()) or noted["written"] != hook_runs.last_write():
            return True
        return matches_any(noted["lists"], call, os.path.realpath(self._cwd), steps, before=before)

    def note(self, current: Callable[[], Lists]) -> None:
        """Write the cues. Another hook that reads the file half written is only sent on to the store."""
        written, lists, noted = hook_runs.last_write(), indexed(current()), self._noted()
        # Another folder may be in another project, so it stays listed only while the cues are the same.
        folders = {self._cwd, *(noted["folders"] if noted.get("lists") == lists else ())}
        with suppress(OSError), hook_runs.open_private(self._path, "w") as stream:
            stream.write(json.dumps({"written": written, "folders": sorted(folders), "lists": lists}))

    def drop(self) -> None:
        with suppress(OSError):
            os.unlink(self._path)

    def _noted(self) -> dict[str, Any]:
        with suppress(OSError, ValueError), open(self._path, "rb") as stream:
            return dict(json.load(stream))
        return {}


def indexed(lists: Lists) -> Index:
    uses = Counter(each for listed in lists.values() for cue in listed for each in cue[1:])
    index: dict[str, dict[str, str]] = {name: {} for name in lists}
    for name, listed in lists.items():
        for cue in listed:
            key = str(min(cue[1:], key=uses.__getitem__, default=""))
            index[name][key] = f"{index[name].get(key, '')}{' '.join(map(str, cue))},"
    return index


def matches_any(lists: Index, call: Event, cwd: str, steps: int, *, before: bool) -> bool:
    """Return whether a call has all the hashes of a cue that is of use after so many steps."""
    fields = call.arguments if isinstance(call.arguments, dict) else {"command": call.arguments}
    is_shell = "command" in fields or "cmd" in fields
    found = cues.of_call(call.tool, _text_of(fields), cwd, is_shell=is_shell)

    def has(name: str) -> bool:
        listed = lists.get(name, {})
        near = "".join(listed[key] for key in listed.keys() & {"", *map(str, found)}).split(",")[:-1]
        numbers = (list(map(int, each.split())) for each in near)
        return any(found.issuperset(cue[1:]) and cue[:1] <= [steps] for cue in numbers)

    if has(cues.EDITS):
        found.update(cues.cue([], [cues.EDITS]))
    if has(cues.CALL) or (before and has(cues.BEFORE)):
        return True
    if before or not lists.get(cues.AFTER):
        return False
    # Only a shell can fail without its host knowing.
    found.update(cues.of_text(call.output) if is_shell or call.failed else ())
    return has(cues.AFTER)


def _text_of(fields: Fields) -> str:
    unread = _BULK | {"description"} if fields.get("command") else _BULK
    values = (value if isinstance(value, list) else [value] for key, value in fields.items() if key not in unread)
    return " ".join(_without_hunks(each) for value in values for each in value if isinstance(each, str))


def _without_hunks(text: str) -> str:
    """Return a patch's own lines, which name its files. Any other text stays whole."""
    if "*** Begin Patch" not in text:
        return text
    return "\n".join(line for line in text.split("\n") if "*** " in line)
