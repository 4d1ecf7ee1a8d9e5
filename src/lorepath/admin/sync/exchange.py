"""One sync: apply the erasures that have come, take the changes in, derive, send what is new, and tidy the folder.

Each step commits with the note that it was done, and doing one twice changes nothing, so a sync may be killed anywhere.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lorepath.admin import forget, forget_arrived
from lorepath.admin.removal import scrub_if_due
from lorepath.admin.sync import forgotten_projects, incoming, joining, outgoing, projects, state
from lorepath.admin.sync.bundles import Bundle
from lorepath.admin.sync.derivation import derive, note_arrival
from lorepath.admin.sync.folder import SyncFolder
from lorepath.admin.sync.ledger import Ledger
from lorepath.admin.sync.listing import CHANGES, ERASURES, root_of
from lorepath.admin.sync.tidying import tidy
from lorepath.core.errors import BlueprintError, InputError, LimitError, LorepathError, StoreError
from lorepath.core.model.events import Erased
from lorepath.core.model.ids import make_id
from lorepath.store import catalog, versions
from lorepath.store.log import encode, last_seq
from lorepath.store.store import WAIT_SECONDS
from lorepath.store.writer import Writer
from lorepath.workspace.distill_state import sole_turn
from lorepath.workspace.workspace import Workspace

# A file holds the changes of so many events. Taking it in holds the write lock for a few tenths of a second.
_EVENTS_PER_FILE = 2000


class SyncResult(Struct, kw_only=True):
    """What one sync did."""

    folder: str
    sent: int = 0
    received: int = 0
    erased: int = 0
    """The number of items that were erased here because another machine forgot them."""
    problems: list[str] = []
    """What was left for next time. `status` and `doctor` show these until a sync has none."""
    notices: list[str] = []


def sync(workspace: Workspace, folder: Path | None, key: str | None) -> SyncResult:
    if workspace.store.shared:
        raise InputError(
            "A PostgreSQL store is not synced: every machine can open it as it is, and it may hold other people's "
            "memory. To copy from it or into it, use `lorepath export` and `lorepath import`."
        )
    with _turn():
        before = state.choice_of(workspace)
        try:
            choice = joining.join(workspace, folder, key)
            result = _Exchange(workspace, choice, is_new=choice.folder != before.folder).run()
        except (LorepathError, OSError) as error:
            cause = str(error)
            if isinstance(error, OSError):
                cause = f"{error.filename or 'The sync folder'} cannot be used: {error.strerror}."
            if (choice := state.choice_of(workspace)).folder and (folder is None or choice != before):
                state.save_choice(workspace, replace(choice, problems=(f"The last sync failed. {cause}",)))
            raise error if isinstance(error, LorepathError) else InputError(cause) from error.__cause__
        state.save_choice(workspace, replace(choice, problems=tuple(result.problems)))
    return result


def stop(workspace: Workspace) -> None:
    with _turn():
        state.save_choice(workspace, state.Choice(key_id=state.choice_of(workspace).key_id))


@contextmanager
def _turn() -> Iterator[None]:
    """Wait for any other sync of this user's to end."""
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        with sole_turn(state.FOLDER) as is_ours:
            if is_ours:
                yield
                return
        time.sleep(0.1)
    raise StoreError("Another sync is still running, perhaps an MCP server's. Try again when it has ended.")


class _Exchange:
    """One sync of one store with one folder."""

    def __init__(self, workspace: Workspace, choice: state.Choice, *, is_new: bool) -> None:
        self._workspace, self._store, self._choice = workspace, workspace.store, choice
        machine = state.machine_id(workspace, choice.key_id)
        self._folder = SyncFolder(root_of(choice.folder, choice.key_id), joining.key_of(choice), machine)
        self._result = SyncResult(folder=choice.folder)
        self._began_at, progress = self._store.ask(last_seq), self._store.ask(state.progress_of)
        if progress.key_id != choice.key_id or (is_new and progress.files.keys().isdisjoint(self._folder.files)):
            progress = state.Progress(choice.key_id, joined=self._began_at, changed=progress.changed)
        if is_new and not self._folder.files:
            self._result.notices.append(
                "No other machine's files are in this folder yet. Once it has been carried to one, run `lorepath sync "
                "FOLDER` there. That asks for the key, which `lorepath sync --show-key` prints here, or takes "
                f"{joining.KEY_VARIABLE}."
            )
        self._progress, self._ledger = progress, Ledger(workspace, self._folder, progress, self._result.problems)

    def run(self) -> SyncResult:
        self._folder.delete_leftovers()
        self._apply_erasures()
        self._release()
        self._receive()
        derive(self._workspace, self._progress, self._began_at)
        self._send()
        self._result.notices += tidy(self._workspace, self._ledger)
        self._ledger.close()
        self._result.problems += joining.rival_keys(self._choice)
        return self._result

    def _apply_erasures(self) -> None:
        workspace, arrived = self._workspace, dict(self._ledger.unread(ERASURES))
        if erasures := [each for bundle in arrived.values() for each in bundle.erasures]:
            # Once the marks are stored, nothing that they bar can be, so the search can do without the write lock.
            with self._store.writing() as log:  # Not `workspace.write`: no limit may stand in the way of forgetting.
                writer = Writer(log, workspace.owner, versions.received_channel(), workspace.now())
                for bundle in arrived.values():
                    projects.ProjectMap(writer, writer.owner, bundle.projects).register(writer)
                for each in erasures:
                    writer.record("", each)
            barred = self._store.ask(forget_arrived.find_barred, erasures, log.seq)
            with self._store.writing() as log, workspace.read(all_projects=True, governed=False) as graph:
                writer = Writer(log, workspace.owner, workspace.channel, workspace.now())
                self._result.erased = forget_arrived.forget_barred(writer, graph, barred)
            for name, bundle in arrived.items():
                self._forget_projects(bundle)
                self._ledger.note_read(name, bundle)
            self._ledger.save()
        scrub_if_due(self._store)

    def _forget_projects(self, bundle: Bundle) -> None:
        places = self._store.ask(projects.ProjectMap, self._workspace.owner, bundle.projects)
        for theirs, at in bundle.forgotten_projects.items():
            if self._store.ask(forgotten_projects.is_due, key := places.scope(theirs), at):
                request = forget.Request((), (), (), [key], all_projects=True, until=at)
                self._result.erased += forget.forget(self._workspace, request, dry_run=False).erased
                with self._store.writing() as log:
                    forgotten_projects.note(log, [key], forgotten_projects.Forgotten(at))

    def _release(self) -> None:
        """Have what was held back of a project looked at again, either way, if the rules for it have changed."""
        progress = self._progress
        for key in [key for key, rules in progress.held.items() if rules != self._rules_of(key)]:
            del progress.held[key]
            progress.released.add(key)
            progress.files = {name: span for name, span in progress.files.items() if span or name.endswith(ERASURES)}

    def _receive(self) -> None:
        for name, bundle in self._ledger.unread(CHANGES):
            try:
                with self._workspace.write(register=False) as writer:
                    arrival = incoming.Arrival(self._workspace, incoming.unsent(writer), bundle)
                    arrival.take()
                    note_arrival(self._progress, arrival.counts, arrival.judged)
                    self._ledger.save()
            except (LimitError, BlueprintError) as error:
                self._ledger.leave(name, str(error).removesuffix("."))
                continue
            self._result.received += arrival.counts.total()
            self._hold(arrival.held)
            self._ledger.note_read(name, bundle, is_clean=arrival.is_clean)
            self._ledger.save()

    def _send(self) -> None:
        progress = self._progress
        for name, (after, last) in self._ledger.lost():
            self._send_span(after, last, kinds=[name.rpartition(".")[2]])
            del progress.files[name]
        if progress.released:
            self._send_span(0, progress.sent, only=progress.released, kinds=[CHANGES])
            progress.released = set()
        last = self._store.ask(last_seq)
        self._send_span(progress.sent, last)
        progress.sent = last
        if not any(map(self._folder.is_own, self._folder.files)):  # This tells the others of the key and the machine.
            self._ledger.write(Bundle(), None)

    def _send_span(
        self, after: int, last: int, only: Collection[str] | None = None, kinds: Sequence[str] = (ERASURES, CHANGES)
    ) -> None:
        """Write the files for a span of the log, in all projects or `only` in some."""
        joined = self._progress.joined
        if ERASURES in kinds:
            bundle = self._store.ask(outgoing.erasures_in, versions.Span(after, last, joined))
            if bundle.erasures:
                self._ledger.write(replace(bundle, erasures=[*bundle.erasures, *self._spared(bundle)]), (after, last))
                self._result.sent += len(bundle.erasures)
        for start in range(after, last, _EVENTS_PER_FILE) if CHANGES in kinds else ():
            span = versions.Span(start, min(start + _EVENTS_PER_FILE, last), joined)
            with self._workspace.read(all_projects=True, action="export") as graph:
                bundle, held = outgoing.changes_in(self._workspace, graph, span, only)
            self._hold(held)
            if only is None and start == self._progress.sent:
                self._progress.sent = span.last
            if bundle.changes or bundle.projects:
                self._ledger.write(bundle, (span.after, span.last))
                self._result.sent += sum(not each.node.implied for each in bundle.changes)

    def _spared(self, bundle: Bundle) -> list[Erased]:
        """Mark what this store has kept in spite of a bundle's erasures, and return those marks, which go with them."""
        if not (keys := self._store.ask(forget_arrived.spared_keys, bundle.erasures, self._store.ask(last_seq))):
            return []
        with self._store.writing() as log:
            writer = Writer(log, self._workspace.owner, versions.received_channel(), self._workspace.now())
            return [writer.mark_forgotten(keys)]

    def _hold(self, keys: set[str]) -> None:
        for key in sorted(keys - self._progress.held.keys()):
            self._progress.held[key] = self._rules_of(key)
            row = self._store.ask(catalog.projects).get(key)
            self._result.notices.append(
                f"Not all of {f'the project {row.name}' if row else 'your own scope'} is synced: it is excluded or "
                "kept local, or a blueprint holds some of it back."
            )

    def _rules_of(self, key: str) -> str:
        """Return a hash of all that decides what is held back of a project."""
        row = self._store.ask(catalog.projects).get(key)
        layers = self._workspace.blueprints.layers_of(key or None)
        blueprints = encode((layers.project, layers.repository_policy))
        return make_id(row and row.excluded, key in self._store.ask(projects.staying), blueprints)
