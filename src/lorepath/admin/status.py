"""`status`: what the store holds for this project."""

from datetime import datetime

from msgspec import Struct

from lorepath.admin.embeddings import Embedder, SemanticStatus
from lorepath.admin.sync import state as sync_state
from lorepath.admin.told_week import ToldWeek, Warnings, this_week
from lorepath.core.model.clock import to_datetime
from lorepath.core.model.kinds import Kind, memory_of
from lorepath.core.model.vocabulary import MEMORIES
from lorepath.store import catalog, schema
from lorepath.store.log import last_seq
from lorepath.workspace import distill_state, journal, told_log
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects import identity
from lorepath.workspace.workspace import Workspace


class Injection(Struct, frozen=True, kw_only=True):
    """What a hook put before an agent."""

    at: datetime
    event: str
    session: str
    items: tuple[str, ...]
    tokens: int


class Status(Struct, frozen=True, kw_only=True):
    """What a store holds for one project, and where."""

    store: str
    format: int
    bytes: int
    events: int
    """The number of events in the whole store. The fields below are about the project and the owner's own scope."""
    owner: str
    project: str
    root: str
    excluded: bool
    history: bool
    """True if `ingest` reads agent history for this project."""
    sources: tuple[str, ...]
    memories: dict[str, int]
    kinds: dict[str, int]
    blueprint: str
    blueprint_files: tuple[str, ...]
    paused: bool
    last_injected: Injection | None
    semantic: SemanticStatus = SemanticStatus()
    told: ToldWeek = ToldWeek()
    lessons: Warnings = Warnings()
    distill: distill_state.DistillStatus = distill_state.DistillStatus()
    sync: sync_state.SyncStatus = sync_state.SyncStatus()


def status(workspace: Workspace, all_projects: bool) -> Status:
    with workspace.read(all_projects=all_projects) as graph:
        here = workspace.here
        aliases = list(workspace.client.own(catalog.aliases(graph, here.family)))
        kinds = {kind: tally.nodes for kind, tally in graph.tallies().items() if tally.nodes and kind != Kind.ERASED}
        told, warnings, _ = this_week(workspace, graph)
        return Status(
            store=workspace.store.location,
            format=schema.format_of(graph),
            bytes=workspace.store.size(),
            events=last_seq(graph),
            owner=workspace.owner,
            project=graph.view.project_names.get(here.project.key, here.project.name),
            root=here.root.as_posix(),
            excluded=here.project.excluded,
            history=bool(identity.values(aliases, identity.HISTORY)),
            sources=tuple(identity.values(aliases, identity.SOURCE)),
            memories={each: sum(n for kind, n in kinds.items() if memory_of(kind) == each) for each in MEMORIES},
            kinds=kinds,
            blueprint=workspace.blueprint.id,
            blueprint_files=tuple(map(str, workspace.blueprints.layers.files)),
            paused=journal.is_paused(),
            distill=distill_state.status(workspace.now()),
            sync=sync_state.status(workspace),
            told=told,
            lessons=warnings,
            last_injected=_last_injection(workspace),
            semantic=Embedder(workspace).status(all_projects=all_projects),
        )


def _last_injection(caller: Caller) -> Injection | None:
    if not (last := told_log.latest(caller)):
        return None
    items = tuple(each.id for each in last.items)
    return Injection(at=to_datetime(last.time), event=last.event, session=last.session, items=items, tokens=last.tokens)
