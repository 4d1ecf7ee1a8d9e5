"""Taking another machine's changes in. Of a node's versions the highest in rank stands, in whatever order they come."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.admin.arrival_filter import ArrivalFilter
from lorepath.admin.redact import Redactor
from lorepath.admin.sync.bundles import Bundle, Change, without_unnamed
from lorepath.admin.sync.outgoing import head_of
from lorepath.admin.sync.projects import ProjectMap
from lorepath.core.model.data import CommitData
from lorepath.core.model.events import Event, Payload, Retired, Switched
from lorepath.core.model.kinds import Kind
from lorepath.core.model.scopes import project_of
from lorepath.store import catalog, forgotten_titles, threads, tombstones, versions
from lorepath.store.database import Transaction
from lorepath.store.rows import load, rows_where
from lorepath.store.thread_moves import move_thread
from lorepath.store.writer import Writer
from lorepath.workspace.workspace import Workspace


def _rank(change: Change) -> tuple[object, ...]:
    """Return what orders a node's versions.

    An approval comes first, since nothing undoes one, then any other verdict, then the later stamp. Versions that
    two machines only read have the same stamp, and the one that says more is kept.
    """
    node = change.node
    is_whole = not (node.inherited or (node.kind == Kind.COMMIT and CommitData.of(node).unknown))
    said = len(node.text) + len(node.title or "") + len(node.data)
    return (
        *(node.kind != Kind.ERASED, node.reviewed and node.status == "approved", node.reviewed),
        *(change.stamp, change.retired_at is not None, is_whole, said, node.revision, node.thread or ""),
    )


def cleaned(tx: Transaction, changes: Sequence[Change], places: ProjectMap) -> list[Change]:
    """Return the changes without what this store has forgotten, and without the secrets that its rules find."""
    redactor, scopes = Redactor(), [places.scope(each.scope) for each in changes]
    for change in changes:
        redactor.learn(change.node)
    nodes = [redactor.node(each.node) for each in changes]
    left = ArrivalFilter(tx).each(list(zip(scopes, nodes, strict=True)))
    titles = [forgotten_titles.title_key(scope, node.title or "") for scope, node in zip(scopes, nodes, strict=True)]
    lost = tombstones.marked_keys(tx, titles)
    return without_unnamed(
        replace(change, node=replace(node, title=None) if title in lost else node)
        for change, node, title in zip(changes, left, titles, strict=True)
        if node
    )


def unsent(writer: Writer) -> Writer:
    """Return a writer whose events are not sent on, because every machine makes them for itself."""
    own = Writer(writer.log, writer.owner, versions.received_channel(), writer.now)
    own.grown = writer.grown
    return own


class Arrival:
    """The taking in of one bundle of changes, within one transaction."""

    def __init__(self, workspace: Workspace, writer: Writer, bundle: Bundle) -> None:
        self._workspace, self._writer, self._bundle = workspace, writer, bundle
        self.counts: Counter[str] = Counter()
        """The items taken in, by project. The owner's own scope has the empty key, here and below."""
        self.judged: set[str] = set()
        """The projects that have had a verdict, or lost a thread, which changes at once what should be derived."""
        self.held: set[str] = set()
        """The projects of which something was refused, because they are excluded or a blueprint denies it."""
        self.is_clean = True
        """Whether the bundle was free of forgotten text and of secrets."""

    def take(self) -> None:
        writer, bundle = self._writer, self._bundle
        places = ProjectMap(writer, writer.owner, bundle.projects)
        places.register(writer)
        self.counts.update(dict.fromkeys(map(places.scope, bundle.projects), 0))
        changes = cleaned(writer, bundle.changes, places)
        self.is_clean = changes == list(bundle.changes)
        changes = self._allowed([replace(each, scope=places.scope(each.scope)) for each in changes])
        heads = {thread: head_of(writer, thread) for thread in bundle.heads}
        # A thread's own node says which project it is in, so it goes first.
        self._store([each for each in changes if each.node.kind == Kind.THREAD])
        self._store(self._in_their_threads([each for each in changes if each.node.kind != Kind.THREAD]))
        for row in rows_where(writer, "id", bundle.heads, current=True):
            leaf = max(filter(None, (heads[row.id], bundle.heads[row.id]))).leaf
            if threads.leaf_of(writer, row.id) != leaf and threads.place_of(writer, leaf):
                writer.record(row.scope, Switched(row.id, leaf))

    def _allowed(self, changes: list[Change]) -> list[Change]:
        excluded = {key for key, each in catalog.projects(self._writer).items() if each.excluded}
        refused = {
            (scope, memory)
            for scope, memory in {(each.scope, each.node.memory) for each in changes}
            if project_of(scope) in excluded
            or self._workspace.blueprints.layers_of(project_of(scope)).project.profile(memory).import_ == "deny"
        }
        self.held = {project_of(scope) or "" for scope, _ in refused}
        return without_unnamed(each for each in changes if (each.scope, each.node.memory) not in refused)

    def _in_their_threads(self, changes: list[Change]) -> list[Change]:
        """Return the changes with what arose in a thread in the project that the thread is in now."""
        rows = rows_where(self._writer, "id", {each.node.thread for each in changes if each.node.thread})
        homes = {row.id: project_of(row.scope) for row in rows}

        def moved(change: Change) -> Change:
            old, new = project_of(change.scope), homes.get(change.node.thread or "")
            return replace(change, scope=new + change.scope.removeprefix(old)) if old and new else change

        return list(map(moved, changes))

    def _store(self, changes: list[Change]) -> None:
        writer, events = self._writer, list[Event]()
        last = [each[-1] for each in versions.histories(writer, {each.node.id for each in changes}).values() if each]
        standing = {
            stored.id: Change(stored.node, stored.scope, "", version.stamp, None, 0 if version.is_retired else None)
            for version, stored in zip(last, load(writer, [each.row for each in last]), strict=True)
        }
        for change in changes:
            node, before = change.node, standing.get(change.node.id)
            if before and (node.implied or _rank(change) <= _rank(before)):
                continue
            if before and node.kind == Kind.THREAD and before.scope != change.scope:
                writer.log.append(events)
                events = []
                move_thread(writer, node.id, before.scope, change.scope)
                self.judged.add(before.scope)
            steps: list[tuple[int | None, Payload]] = [(change.valid_from, node)]
            if change.retired_at is not None:
                is_stored = before and before.node.revision == node.revision
                steps = [*([] if is_stored else steps), (change.retired_at, Retired(node.id))]
            channel = versions.received_channel(change.stamp)
            owner = change.owner or writer.owner
            events += [Event(0, change.scope, owner, channel, at, writer.now, payload) for at, payload in steps]
            standing[node.id] = change
            self.counts[project := project_of(change.scope) or ""] += not node.implied
            if node.reviewed or node.kind == Kind.DISMISSAL:
                self.judged.add(project)
            writer.grown.add((change.scope, node.memory))
        writer.log.append(events)
        writer.log.flush()
