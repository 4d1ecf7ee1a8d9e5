"""Moving a stored thread to another project, without its transcript and with the ids that it has."""

from msgspec.structs import replace

from lorepath.core.model.data import Data
from lorepath.core.model.events import Event, Payload, Retired, Switched
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.provenance import source_key
from lorepath.core.model.scopes import project_of
from lorepath.store import erasure, threads, versions
from lorepath.store.rows import load, rows_where
from lorepath.store.tombstones import grounds_of
from lorepath.store.writer import Writer

_CHANNEL = "cli"


def move_thread(writer: Writer, thread: str, old: str, new: str) -> None:
    """Move every revision of a thread's events and of what arose in it.

    Nothing of it stays in the old project's past.
    """
    writer.log.flush()
    ids = _with_what_arose(writer, thread)
    rows = [row for row in rows_where(writer, "id", ids) if project_of(row.scope) == old]
    stored, head = load(writer, rows), threads.head_of(writer, thread)
    ends = {end for each in stored for link in each.node.links for end in (link.source, link.target)}
    names = {
        key: replace(node, id=make_id(new, node.kind, node.text), links=())
        for key, node in writer.current(ends).items()
        if node.implied
    }
    events, last = [], {row.id: row.seq for row in rows}
    received = versions.received_channels(writer, (row.seq for row in rows))
    for row, each in zip(rows, stored, strict=True):
        steps: list[tuple[int | None, int, Payload]] = [
            (row.valid_from, row.recorded_at, _rehomed(each.node, old, new, names))
        ]
        if row.ended_at is not None and last[row.id] == row.seq:
            steps.append((row.valid_to, row.ended_at, Retired(row.id, row.checkout)))
        channel = received.get(row.seq, _CHANNEL)
        events += [Event(0, new + row.scope.removeprefix(old), each.owner, channel, *step) for step in steps]
    erasure.erase(writer, last)
    writer.put(new, names.values())
    writer.log.append(events)
    for node in writer.current([thread]).values():  # A newer version of the thread tells other machines of the move.
        writer.record(new, node)
    writer.log.flush()
    if head and threads.head_of(writer, thread) != head:
        writer.record(new, Switched(thread, head))


def _with_what_arose(writer: Writer, thread: str) -> set[str]:
    """Return the ids of the thread's nodes and of all that rests on them alone, but for what each project counts."""
    own = {row.id for row in rows_where(writer, "thread", [thread])}
    rows = rows_where(writer, "id", erasure.with_derived(writer, own))
    drawn = [each.node for each in load(writer, [row for row in rows if row.id not in own or row.kind == Kind.NOTE])]
    drawn = [each for each in drawn if each.kind not in (Kind.LESSON, Kind.REQUEST) and not Data.of(each).counted]
    while more := {each.id for each in drawn if own.issuperset(grounds_of(each))} - own:
        own |= more
    return own | {make_id(each.id, "dismissal") for each in drawn if each.id in own and each.kind == Kind.NOTE}


def _rehomed(node: Node, old: str, new: str, names: dict[str, Node]) -> Node:
    """Return the node with the new project's keys for its file and for the things that it names."""

    def renamed(end: str) -> str:
        return names[end].id if end in names else end

    links = tuple(replace(link, source=renamed(link.source), target=renamed(link.target)) for link in node.links)
    is_from_file = node.path and node.source == source_key(old, node.path)
    return replace(node, links=links, source=source_key(new, node.path or "") if is_from_file else node.source)
