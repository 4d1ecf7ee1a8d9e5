"""The log of what hooks told agents: a small file for each session, beside the store.

It holds ids, counts and positions in stored texts, and none of their words. What is forgotten is thus gone here too.
"""

import os
import re
from binascii import crc32
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import msgspec
from msgspec import Struct

from lorepath.core.model.clock import day_of
from lorepath.core.model.ids import make_id
from lorepath.core.model.nodes import Node, Stored
from lorepath.workspace import journal
from lorepath.workspace.caller import Caller
from lorepath.workspace.user_folders import data_folder

_FOLDER = "told"
# A step is stored redacted and clipped, so only its first words are sure to be those that the hook saw.
_WORDS_IN_A_MARK = 10


class ToldItem(Struct, frozen=True):
    """One item of a hook's answer."""

    id: str
    kind: str
    sources: list[tuple[str, int]]
    """The id and the `seq` of each revision whose words it may have, its own first."""
    pieces: list[str | tuple[int, int]]
    """Its text, as spans of what is `quotable` in those, between which are punctuation and Lorepath's own labels."""


class Telling(Struct, frozen=True, kw_only=True):
    """One answer of a hook."""

    time: int
    session: str
    agent: str
    """A subagent's id, or nothing for the session's own agent."""
    host: str
    event: str
    step: int | None
    """The `mark_of` the prompt or the call that drew the answer."""
    tokens: int
    items: list[ToldItem]


def quotable(nodes: Iterable[Node]) -> str:
    """Return all of these nodes that a package can quote. The log's spans count on this staying as it is."""
    fields: list[object] = []
    for node in nodes:
        fields += node.text, node.quote, node.title, node.speaker, node.ref, node.id, day_of(node.occurred_at)
        for _, value in sorted(node.data.items()):
            fields += value if isinstance(value, list | tuple) else [value]
    return "\0".join(each for each in fields if isinstance(each, str))


def words_of(item: ToldItem, revisions: Mapping[int, Stored]) -> str | None:
    """Return an item's text as it was told, or None unless all of its sources are among these revisions."""
    if not item.sources or any(seq not in revisions for _, seq in item.sources):
        return None
    whole = quotable(revisions[seq].node for _, seq in item.sources)
    return "".join(each if isinstance(each, str) else whole[each[0] : each[1]] for each in item.pieces)


def mark_of(*texts: str) -> int:
    """Return a hash of a prompt, or of a call's command and paths. Its sixteen bits are too few to tell words from."""
    words = re.findall(r"\w+", " ".join(texts)[:1000])[:_WORDS_IN_A_MARK]
    return crc32(" ".join(words).encode(errors="replace")) & 0xFFFF


def note(caller: Caller, telling: Telling) -> None:
    journal.append(_name(caller, caller.project, telling.session), msgspec.to_builtins(telling))


def of_sessions(caller: Caller, sessions: Iterable[str]) -> list[Telling]:
    """Return all that these sessions and their subagents were told in this project, the oldest first."""
    return _read(_name(caller, project, each) for each in set(sessions) for project in caller.here.family)


def since(caller: Caller, time: int) -> list[Telling]:
    """Return all that was told in this project from a time on, the oldest first."""
    return [each for each in _read(name for changed, name in _files(caller) if changed >= time) if each.time >= time]


def latest(caller: Caller) -> Telling | None:
    return next((told[-1] for _, name in sorted(_files(caller), reverse=True) if (told := _read([name]))), None)


def last_change(caller: Caller) -> int:
    """Return when the log last grew, without reading it."""
    return max((changed for changed, _ in _files(caller)), default=0)


def forget(store: str, sessions: Iterable[str]) -> None:
    """Delete the record of what these sessions were told, in any project of a store."""
    names = {_file_name(store, each) for each in sessions}
    for path in data_folder().glob(f"{_FOLDER}/*/*") if names else ():
        if path.name in names:
            path.unlink(missing_ok=True)


def _folder(caller: Caller, project: str) -> str:
    return f"{_FOLDER}/{make_id(caller.store.location, project)}"


def _name(caller: Caller, project: str, session: str) -> str:
    return f"{_folder(caller, project)}/{_file_name(caller.store.location, session)}"


def _file_name(store: str, session: str) -> str:
    return f"{make_id(store, session)}.jsonl"


def _files(caller: Caller) -> Iterator[tuple[int, str]]:
    """Yield when each of the project's files last changed, and its name."""
    for folder in (_folder(caller, project) for project in caller.here.family):
        with suppress(OSError), os.scandir(data_folder() / folder) as files:
            yield from ((each.stat().st_mtime_ns // 1_000_000, f"{folder}/{each.name}") for each in files)


def _read(names: Iterable[str]) -> list[Telling]:
    found = []
    for entry in (each for name in names for each in journal.entries(name)):
        with suppress(msgspec.ValidationError):
            found.append(msgspec.convert(entry, Telling))
    return sorted(found, key=lambda each: each.time)
