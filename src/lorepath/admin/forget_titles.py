"""The titles of threads, forks, subagents and episodes that repeat what is being forgotten."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.model.data import ThreadData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.store import erasure, forgotten_titles
from lorepath.store.database import Transaction
from lorepath.store.forgotten_titles import thread_key, title_key, words_of
from lorepath.store.rows import Row, load


class Titles(NamedTuple):
    """The threads and episodes that stay but lose their titles."""

    threads: list[Stored]
    episodes: list[Stored]
    """The episodes, each as it will read without its title."""
    marks: set[str]


def titles_repeating(tx: Transaction, going: Sequence[Row]) -> Titles:
    events = [row for row in going if row.thread and row.kind != Kind.ERASED]
    ids = {row.id for row in going}
    titled = load(tx, erasure.rows_in_scopes(tx, {row.scope for row in events}, forgotten_titles.TITLED))
    threads = [each for each in titled if each.node.kind == Kind.THREAD and each.id not in ids]
    if not threads:
        return Titles([], [], set())
    family = _with_offshoots(tx, {row.thread or "" for row in events}, threads) - ids
    words = words_of(text for each in erasure.loaded(tx, events) for text in (each.node.text, each.node.title))
    losing = forgotten_titles.sharing(tx, family, words)
    lost = {each.node.title for each in (*losing, *(one for one in titled if one.id in ids))} - {None}
    # A fork that has said nothing of its own is tied to its original by the title alone.
    silent = {each.id for each in threads} - family
    silent -= erasure.threads_with_events(tx, silent)
    copied = [words_of([title]) for title in lost]
    losing += [
        each
        for each in threads
        if each.id in silent and any(own and own <= words_of([each.node.title]) for own in copied)
    ]
    family |= {each.id for each in losing}
    episodes = [each for each in titled if each.node.kind == Kind.EPISODE and each.node.thread in family]
    stale = {each.id for each in episodes if not words.isdisjoint(words_of([each.node.title]))} - ids
    return Titles(
        losing,
        [replace(each, node=replace(each.node, title=None)) for each in episodes if each.id in stale],
        {*map(thread_key, family), *(title_key(each.scope, each.node.title or "") for each in losing)},
    )


def _with_offshoots(tx: Transaction, found: set[str], threads: Sequence[Stored]) -> set[str]:
    """Return these threads with their forks and subagents."""
    origins = erasure.forks(tx, {each.scope for each in threads})
    origins |= {(each.id, ThreadData.of(each).parent_thread or "") for each in threads}
    while more := {thread for thread, origin in origins if origin in found} - found:
        found = found | more
    return found
