"""Running the derivers over what a sync has brought.

They read a whole project, and a sync is to cost only what is new. So a few more sessions in a large project are left to
the next hook or `ingest`, which run the derivers in any case.
"""

from collections.abc import Mapping
from contextlib import suppress

from lorepath.admin.sync.incoming import unsent
from lorepath.admin.sync.state import Progress
from lorepath.core.errors import BlueprintError
from lorepath.core.model.kinds import Kind
from lorepath.ingest import copied_turns, deriver_loop
from lorepath.ingest.derivers import DERIVERS, ProjectDeriver
from lorepath.store import catalog
from lorepath.store.duplicates import retire_duplicates, retire_sessions_read_twice
from lorepath.store.schema import drop_meta
from lorepath.workspace.projects import identity
from lorepath.workspace.workspace import Workspace

# A project is large from this many threads on, and is then derived again once it has grown by this share.
_MANY_THREADS, _GROWTH = 200, 0.05


def note_arrival(progress: Progress, counts: Mapping[str, int], judged: set[str]) -> None:
    for key in {*counts, *judged}:
        progress.changed[key] = progress.changed.get(key, False) or key in judged
        progress.underived[key] = progress.underived.get(key, 0) + counts.get(key, 0)


def derive(workspace: Workspace, progress: Progress, began_at: int) -> None:
    known = workspace.store.ask(catalog.projects)
    if progress.changed:
        with workspace.write(register=False) as writer:
            retire_sessions_read_twice(unsent(writer))
    is_judged_everywhere = progress.changed.get("", False)
    for key in (each for each in known if is_judged_everywhere or each in progress.changed):
        family = identity.family_of(known, known[key])
        if len(family) > 1:
            with workspace.write(register=False) as writer:
                retire_duplicates(unsent(writer), family[0])
        if is_judged_everywhere or progress.changed[key] or _is_due(workspace, key, progress.underived.get(key, 0)):
            _derive_project(workspace, key, family, began_at)
            progress.underived.pop(key, None)
    progress.changed = {}


def _derive_project(workspace: Workspace, key: str, family: list[str], began_at: int) -> None:
    if forks := workspace.store.ask(copied_turns.holding_copies, key):  # Their originals may have come.
        with workspace.write(register=False) as writer:
            copied_turns.give_way(writer, key, forks)
    with suppress(BlueprintError):  # Every read of that project reports it.
        deriver_loop.catch_up(workspace, key, began_at, lambda *_: None, backfill=True)
    if not identity.values(workspace.store.ask(catalog.aliases, family), identity.CHECKOUT):
        with workspace.store.writing() as log:  # The derivers will find more once the project's files have been read.
            for deriver in (each for each in DERIVERS if isinstance(each, ProjectDeriver)):
                drop_meta(log, deriver_loop.note_of(deriver, key, workspace.owner))


def _is_due(workspace: Workspace, project: str, received: int) -> bool:
    with workspace.read(all_projects=True, governed=False) as graph:
        counts = {kind: tally.nodes for kind, tally in graph.tallies([project]).items()}
    return received > 0 and (counts.get(Kind.THREAD, 0) < _MANY_THREADS or received >= _GROWTH * sum(counts.values()))
