"""`gc`: apply retention and limits. What is about to go is first compacted into episodes and summaries."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from lorepath.blueprint.values import Blueprint
from lorepath.conversation import episodes
from lorepath.model.ids import make_id
from lorepath.model.nodes import ABANDONED, Link, Node
from lorepath.model.retention import is_lasting
from lorepath.model.scopes import project_of
from lorepath.model.vocabulary import memory_of
from lorepath.reasoning import why
from lorepath.reasoning.summaries import summarize
from lorepath.store import erasure, threads
from lorepath.store.graph import Graph
from lorepath.store.rows import Row
from lorepath.store.schema import set_meta
from lorepath.store.writer import Writer
from lorepath.upkeep.removal import remove
from lorepath.workspace import limits
from lorepath.workspace.expiry import cited, expiry_of
from lorepath.workspace.workspace import Workspace

_NODES_PER_TRANSACTION = 20_000


class GcReport(Struct, kw_only=True):
    dry_run: bool
    expired: dict[str, int] = {}
    evicted: dict[str, int] = {}
    """By memory: past their retention, and over a limit."""
    episodes: int = 0
    summaries: int = 0
    needs_consent: int = 0
    """Items that only the repository's blueprint would remove. They stay until the user agrees."""
    over_limit: list[str] = []
    """Limits that are still passed, by what retention cannot reach."""


class _Doomed:
    """What one blueprint would remove from one project."""

    def __init__(
        self, workspace: Workspace, graph: Graph, keys: Sequence[str | None], blueprint: Blueprint, by_age: bool
    ) -> None:
        scopes = [scope for scope in graph.view.scopes if project_of(scope) in keys]
        expiry = expiry_of(graph.db, dict.fromkeys(scopes, blueprint), workspace.now()) if by_age else None
        excesses = [
            each for each in limits.usage(blueprint, graph.tallies(keys)) if each.excess and each.on_limit != "warn"
        ]
        memories = {memory for _, memory in expiry.cutoffs} if expiry else set()
        kinds = [
            kind for kind in graph.tallies(keys) if memory_of(kind) in memories | {each.memory for each in excesses}
        ]
        revisions: dict[str, list[Row]] = {}
        for row in erasure.rows_in_scopes(graph.db, scopes, kinds):
            revisions.setdefault(row.id, []).append(row)
        self.expired = {key: rows for key, rows in revisions.items() if expiry and all(map(expiry.covers, rows))}
        self.evicted: dict[str, list[Row]] = {}
        self.over_limit: list[str] = []
        kept = {each for scope in scopes for each in cited(graph.db, scope, blueprint)} if excesses else set()
        for usage in excesses:
            self._evict(usage, revisions, kept, spare_newest=not by_age)

    def _evict(self, usage: limits.Usage, revisions: dict[str, list[Row]], kept: set[str], spare_newest: bool) -> None:
        own = {key: rows for key, rows in revisions.items() if memory_of(rows[0].kind) == usage.memory}
        excess = usage.excess - sum(
            _weight(own[key], usage.limit) for key in own.keys() & {*self.expired, *self.evicted}
        )
        # A decision goes with its parts, or not at all.
        families: dict[str, list[str]] = {}
        for key, rows in own.items():
            row = rows[-1]
            protected = not kept.isdisjoint((row.id, row.thread if row.step is not None else None))
            if not (protected or is_lasting(row.kind, row.origin) or key in self.expired or key in self.evicted):
                families.setdefault(row.whole or key, []).append(key)
        oldest_first = sorted(families.values(), key=lambda keys: max(_age(own[key][-1]) for key in keys))
        for keys in oldest_first[: -1 if spare_newest else None]:
            if excess > 0:
                self.evicted |= {key: own[key] for key in keys}
                excess -= sum(_weight(own[key], usage.limit) for key in keys)
        if excess > 0:
            self.over_limit.append(f"{usage.memory} {usage.limit}")

    @property
    def rows(self) -> list[Row]:
        return [rows[-1] for rows in (*self.expired.values(), *self.evicted.values())]


def _age(row: Row) -> tuple[int, int]:
    return row.recorded_at if row.occurred_at is None else row.occurred_at, row.born


def _weight(rows: Iterable[Row], limit: str) -> int:
    if limit in ("max_events", "max_bytes"):
        return sum(row.bytes if limit == "max_bytes" else 1 for row in rows)
    return sum(row.edges if limit == "max_edges" else 1 for row in rows if row.ended_at is None)


def collect(workspace: Workspace, *, dry_run: bool, consent: bool, all_projects: bool, by_age: bool = True) -> GcReport:
    """Without `by_age` it only makes room, as a write past an evicting limit asks for."""
    report = GcReport(dry_run=dry_run)
    with workspace.read(all_projects=all_projects, governed=False) as graph:
        others = {project_of(scope) for scope in graph.view.scopes} - {None, *workspace.here.family}
    groups: list[Sequence[str | None]] = [
        workspace.here.family,
        [None],
        *([each] for each in sorted(filter(None, others))),
    ]
    scrub = by_age
    for keys in groups:
        layers = workspace.layers_of(keys[0])
        blueprint = layers.project if consent else layers.deleting
        with workspace.read(all_projects=all_projects, governed=False) as graph:
            doomed = _Doomed(workspace, graph, keys, blueprint, by_age)
            if by_age and blueprint != layers.project:
                report.needs_consent += len(_Doomed(workspace, graph, keys, layers.project, by_age).rows) - len(
                    doomed.rows
                )
        for counts, found in ((report.expired, doomed.expired), (report.evicted, doomed.evicted)):
            for memory, count in Counter(memory_of(rows[0].kind) for rows in found.values()).items():
                counts[memory] = counts.get(memory, 0) + count
        report.over_limit += doomed.over_limit
        _apply(workspace, doomed.rows, blueprint, report, all_projects)
        touched = {memory_of(row.kind) for row in doomed.rows}
        scrub &= not touched or any(blueprint.profile(each).deletion == "scrub" for each in touched)
        if touched and not dry_run:
            workspace.observe("retention", touched, expired=len(doomed.expired), evicted=len(doomed.evicted))
    if scrub and not dry_run and workspace.store.db.exists():
        with workspace.store.exclusive() as db:
            db.scrub()
    return report


def _apply(workspace: Workspace, rows: list[Row], blueprint: Blueprint, report: GcReport, all_projects: bool) -> None:
    """A thread or a decision is compacted and erased in one transaction, so an interruption loses nothing."""
    units: dict[str, list[Row]] = {}
    for row in rows:
        units.setdefault((row.thread if row.step is not None else row.whole) or row.id, []).append(row)
    pending = sorted(units.items())
    if report.dry_run:
        report.episodes += sum(
            _compacts(blueprint, "conversation") and any((row.step or 0) >= 0 and row.step is not None for row in unit)
            for _, unit in pending
        )
        report.summaries += sum(_compacts(blueprint, "reasoning") and row.kind == "decision" for row in rows)
        return
    while pending:
        with workspace.store.writing() as log, workspace.read(all_projects=all_projects, governed=False) as graph:
            # Not `workspace.write`: making room must not itself be refused for lack of room.
            writer, ids = Writer(log, workspace.owner, workspace.channel, workspace.now()), set[str]()
            while pending and len(ids) < _NODES_PER_TRANSACTION:
                key, unit = pending.pop()
                ids.update(row.id for row in unit)
                kept = _episode(graph, key, unit, blueprint) or _summary(workspace, graph, key, unit, blueprint)
                for node in writer.put(unit[0].scope, [kept] if kept else []):
                    report.episodes += node.kind == "episode"
                    report.summaries += node.kind == "summary"
                _note_retention(writer, unit[0], blueprint)
            remove(writer, ids, "it has expired")


def _compacts(blueprint: Blueprint, memory: str) -> bool:
    return blueprint.profile(memory).compaction.mode != "none"


def _episode(graph: Graph, thread: str, unit: list[Row], blueprint: Blueprint) -> Node | None:
    steps = [row.step for row in unit if row.step is not None and row.step != ABANDONED]
    stored = graph.one(thread) if steps and _compacts(blueprint, "conversation") else None
    if stored is None:
        return None
    covered = episodes.covered_until(graph, thread)
    # Eviction takes a few events at a time. Compacting to the end gives one episode, not one for each write.
    stretch = threads.live_events(graph, thread, first=covered + 1) if max(steps) > covered else []
    limit = blueprint.profile("conversation").compaction.max_tokens_per_episode
    return episodes.episode_of(graph, stored, stretch, limit) if stretch else None


def _summary(workspace: Workspace, graph: Graph, key: str, unit: list[Row], blueprint: Blueprint) -> Node | None:
    going = any(row.id == key and row.kind == "decision" for row in unit)
    stored = graph.one(key) if going and _compacts(blueprint, "reasoning") else None
    if stored is None:
        return None
    node, decision = stored.node, why.explain(workspace, graph, [stored])[0]
    return Node(
        id=make_id(node.id, "summary"),
        kind="summary",
        origin="tool",
        title=node.title,
        text=summarize(decision, blueprint.profile("reasoning").compaction.max_tokens_per_decision, heading=False),
        status=decision.status,
        labels=tuple(sorted({*node.labels, *(label for part in decision.parts() for label in part.labels)})),
        occurred_at=node.occurred_at,
        path=node.path,
        start_line=node.start_line,
        end_line=node.end_line,
        links=(Link("derived_from", node.id),),
    )


def _note_retention(writer: Writer, row: Row, blueprint: Blueprint) -> None:
    """So that `ingest` can tell when retention has become longer, and read the sources again."""
    memory = memory_of(row.kind)
    if row.source and (retention := blueprint.profile(memory).retention):
        set_meta(writer.db, f"expired:{project_of(row.scope)}:{memory}", retention)
