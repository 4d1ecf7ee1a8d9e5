"""Distillation with no endpoint: the person's own agent reads their turns in batches, and hands back what it saw.

A cursor holds the last turn that was answered for, and commits with the answer, so any later session carries on.
"""

from collections.abc import Sequence

from lorepath.core.errors import InputError
from lorepath.core.model.ids import make_id
from lorepath.core.model.nodes import Stored
from lorepath.core.model.reports import DistillBatch, DistillReport
from lorepath.llm.distill_units import batches, own_texts
from lorepath.llm.proposals import Proposals
from lorepath.store import catalog
from lorepath.workspace.workspace import Workspace

_READER = "your agent"


def next_batch(workspace: Workspace, answered: int | None, observations: Sequence[object]) -> DistillBatch:
    """Take in what was observed in the batch `answered`, if any, and give the first that is still unread."""
    place = f"distilled:{make_id(workspace.personal, _READER)}"
    read_until = int(workspace.store.ask(catalog.cursors, [workspace.personal]).get(place, b"0"))
    unread = [each for each in own_texts(workspace) if each.seq > read_until]
    report = DistillReport(dry_run=False)
    if answered:
        sources = _batch_named(answered, unread)
        proposals = Proposals(workspace, _READER, report)
        with workspace.write() as writer:
            proposals.add(writer, observations, sources)
            catalog.save_cursors(writer, [(place, workspace.personal, str(sources[-1].seq).encode())])
        unread = unread[len(sources) :]
    elif observations:
        raise InputError("Observations need the `batch` that they were seen in.")
    turns = next(batches(unread))
    return DistillBatch(
        batch=turns[-1].seq if turns else None,
        sessions=_by_session(turns),
        remaining=len(unread) - len(turns),
        proposed=report.proposed,
        folded=report.folded,
        dropped=report.dropped,
    )


def _batch_named(name: int, unread: Sequence[Stored]) -> Sequence[Stored]:
    """Return a batch's turns. A batch is named by its last turn, so the name holds while the person goes on typing."""
    turns = next(batches(unread))
    names = [each.seq for each in turns]
    if name not in names:
        raise InputError(f"Batch {name} is not the one that is due. Ask again, with no arguments, for that one.")
    return turns[: names.index(name) + 1]


def _by_session(turns: Sequence[Stored]) -> tuple[tuple[str, ...], ...]:
    sessions: dict[str | None, list[str]] = {}
    for each in turns:
        sessions.setdefault(each.node.thread, []).append(each.node.text)
    return tuple(map(tuple, sessions.values()))
