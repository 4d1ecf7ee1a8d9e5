"""Retiring the second copy of a thread or a commit, when it is sent elsewhere or two projects become one."""

from collections import defaultdict

from lorepath.core.model.data import ThreadData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.store import catalog, erasure, threads, versions
from lorepath.store.rows import load, rows_where
from lorepath.store.writer import Writer


def retire_thread(writer: Writer, thread: str) -> None:
    """Retire what was read from a thread's file. What a person added to it, approved or accepted stays."""
    rows = [row for row in rows_where(writer, "thread", [thread], current=True) if row.source]
    derived = load(writer, [row for row in rows if row.step is None])
    reviewed = {each.id for each in derived if each.node.reviewed}
    writer.retire([row for row in rows if reviewed.isdisjoint((row.id, row.whole))])


def retire_duplicates(writer: Writer, head: str) -> None:
    """Keep one copy of each thread and commit that merged projects share: the longest, and among equals the head's."""
    writer.log.flush()
    db = writer.db
    family = [key for key, each in catalog.projects(db).items() if head in (key, each.merged_into)]
    rows = [row for row in erasure.rows_in_scopes(db, family, (Kind.THREAD, Kind.COMMIT)) if row.ended_at is None]
    copies = defaultdict(list)
    for each in erasure.loaded(db, rows):
        if each.node.source and each.node.ref:
            copies[_identity(each.node)].append(each)
    for group in (each for each in copies.values() if len({one.scope for one in each}) > 1):
        length = {each.id: len(rows_where(db, "thread", [each.id], current=True)) for each in group}
        kept = max(group, key=lambda each: (length[each.id], each.scope == head))
        for each in (one for one in group if one.scope != kept.scope):
            if each.node.thread:
                retire_thread(writer, each.id)
            else:
                writer.retire_ids([each.id])


def retire_sessions_read_twice(writer: Writer) -> None:
    """Keep one copy of each session that two machines first put in different projects, unless the user sent it to one.

    Every machine keeps the same one: the longest, and among equals that with the highest id.
    """
    writer.log.flush()
    begun = defaultdict(list)
    for row in erasure.rows_in_scopes(writer, erasure.all_scopes(writer), [Kind.THREAD]):
        if row.ended_at is None and row.source and row.occurred_at:
            begun[row.occurred_at].append(row)
    copies = defaultdict(list)
    for each in load(writer, [row for own in begun.values() if len({r.id for r in own}) > 1 for row in own]):
        if each.node.ref and not ThreadData.of(each).sent:
            copies[_identity(each.node)].append(each)
    for group in (each for each in copies.values() if versions.from_other_machines(writer, (one.id for one in each))):
        length = {each.id: sum(threads.event_counts(writer, [each.id])[each.id].values()) for each in group}
        kept = max(group, key=lambda each: (length[each.id], each.id))
        for each in (one for one in group if one.id != kept.id):
            retire_thread(writer, each.id)


def _identity(node: Node) -> tuple[object, ...]:
    return node.kind, node.ref, node.path if node.occurred_at is None else node.occurred_at
