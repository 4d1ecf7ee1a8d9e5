"""What this machine sends: the changes in a span of its log, less what stays here or is derived again everywhere."""

from collections.abc import Collection

from lorepath.admin.export import withheld_among
from lorepath.admin.export_format import stub_for
from lorepath.admin.sync import forgotten_projects, projects
from lorepath.admin.sync.bundles import Bundle, Change, Head, under_name
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.model.scopes import project_of
from lorepath.ingest.derivers import DERIVERS, ProjectDeriver
from lorepath.store import catalog, threads, versions
from lorepath.store.database import Transaction
from lorepath.store.graph import Graph
from lorepath.store.rows import load, rows_where
from lorepath.store.tombstones import ends_of, grounds_of
from lorepath.store.versions import Span, Version
from lorepath.workspace.workspace import Workspace


def _travels(node: Node) -> bool:
    """Return whether a node is sent for its own sake. Each machine reads its own documents, and derives for itself."""
    if node.implied or node.kind == Kind.PACKAGE or (node.origin == "document" and node.source):
        return False
    if node.reviewed or node.kind == Kind.EPISODE:  # A deriver only rewords an episode, which outlives its events.
        return True
    return not any(
        isinstance(each, ProjectDeriver) and node.kind in each.makes and each.owns(node) for each in DERIVERS
    )


def erasures_in(tx: Transaction, span: Span) -> Bundle:
    """Return a span's erasures, with every project, since a mark may bar the same words in a merged one."""
    if not (erasures := versions.forgettings(tx, span)):
        return Bundle()
    return Bundle(
        erasures=erasures,
        projects=projects.described(tx, catalog.projects(tx).keys() - projects.staying(tx)),
        forgotten_projects={
            key: each.at for key, each in forgotten_projects.noted(tx).items() if span.after < each.seq <= span.last
        },
    )


def changes_in(workspace: Workspace, graph: Graph, span: Span, only: Collection[str] | None) -> tuple[Bundle, set[str]]:
    """Return a span's changes, in all projects or `only` in some, and the projects of which something was held back.

    The owner's own scope counts as the project with the empty key.
    """
    histories = versions.histories(graph, versions.changed_nodes(graph, span))
    known = sorted((each for history in histories.values() for each in history), key=lambda each: each.seq)
    known = [each for each in known if only is None or _project(each.row.scope) in only]
    pairs = [pair for pair in zip(known, load(graph, [v.row for v in known]), strict=True) if _travels(pair[1].node)]
    staying = projects.staying(graph)
    # A node's later revision can withhold an earlier one.
    withheld = withheld_among(workspace, graph, [each for _, each in pairs if project_of(each.scope) not in staying])
    withheld |= {each.id for _, each in pairs if each.node.kind == Kind.REQUEST and _quotes(graph, each.node, staying)}
    changes, held = [], set[str]()
    for version, stored in (pair for pair in pairs if span.holds(pair[0])):
        node: Node | None = stored.node
        if (project := _project(stored.scope)) in staying or stored.id in withheld:
            held.add(project)
            node = None if project in staying or stored.node.thread in withheld else stub_for(stored.node)
        if node:
            changes.append(_change(workspace, stored, node, version))
    names = [_change(workspace, each, each.node, None) for each in _named_by(graph, [each.node for each in changes])]
    touched = {_project(each.scope) for each in (*names, *changes)} - staying
    # A project of which nothing else is sent is news only as a merge.
    merged = {key for key, each in catalog.projects(graph).items() if each.merged_into} - staying
    touched |= merged & versions.changed_projects(graph, span)
    heads = {thread: head_of(graph, thread) for thread in {e.node.thread for e in changes if e.node.thread}}
    return Bundle(
        projects=projects.described(graph, touched),
        changes=[*(each for each in names if _project(each.scope) not in staying), *changes],
        heads={thread: head for thread, head in heads.items() if head},
    ), held


def head_of(tx: Transaction, thread: str) -> Head | None:
    if not (leaf := threads.leaf_of(tx, thread)):
        return None
    events = [row for row in rows_where(tx, "thread", [thread], current=True) if row.step is not None]
    return Head(max(row.occurred_at or 0 for row in events), len(events), leaf)


def _quotes(tx: Transaction, node: Node, keys: set[str]) -> bool:
    """Return whether a node has words from one of these projects, as a request made in several of them does."""
    return any(project_of(row.scope) in keys for row in rows_where(tx, "id", grounds_of(node)))


def _project(scope: str) -> str:
    return project_of(scope) or ""


def _change(workspace: Workspace, stored: Stored, node: Node, version: Version | None) -> Change:
    scope, owner = (
        under_name(stored.scope, workspace.owner, ""),
        "" if stored.owner == workspace.owner else stored.owner,
    )
    if version is None:
        return Change(node, scope, owner, 0, None, None)
    retired_at = (version.row.valid_to or 0) if version.is_retired else None
    return Change(node, scope, owner, version.stamp, version.row.valid_from, retired_at)


def _named_by(tx: Transaction, nodes: list[Node]) -> list[Stored]:
    """Return the implied nodes that these lead to, such as files and authors."""
    found: dict[str, Stored] = {}
    while ends := ends_of(nodes) - found.keys():
        rows = [row for row in rows_where(tx, "id", ends, current=True) if not (row.source or row.checkout)]
        named = [each for each in load(tx, rows) if each.node.implied]
        found |= {each.id: each for each in named}
        nodes = [each.node for each in named]
    return list(found.values())
