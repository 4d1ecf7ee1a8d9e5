"""Packages in the store: saving one, and reading it back as the present reader may see it."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lorepath.core.model.data import DigestData, Marks
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node, Stored
from lorepath.core.model.packages import ContextPackage, RetrievalRecipe, SavedEntry, SavedPackage, Withheld
from lorepath.core.model.status_labels import marks_of
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.items import to_items
from lorepath.recall import renderer
from lorepath.recall.compiler import Compiled, assemble
from lorepath.store.graph import Graph
from lorepath.store.rows import load, rows_where
from lorepath.store.writer import Writer
from lorepath.workspace.checkout_state import checkout_stamp
from lorepath.workspace.workspace import Workspace


class Change(Struct, frozen=True):
    """Something that a package shows and that is no longer so."""

    id: str
    what: str


_GONE, _EDITED = "it is gone, or withheld", "it was edited"
_ID = re.compile(r"\b[0-9a-f]{12,}\b")


def reading(workspace: Workspace, recipe: RetrievalRecipe, action: str = "read") -> AbstractContextManager[Graph]:
    """Open the graph that holds a package's sources. A package about the past is judged by the past."""
    return workspace.read(all_projects=recipe.all_projects, as_of=recipe.as_of, known_at=recipe.known_at, action=action)


def save(workspace: Workspace, compiled: Compiled, supersedes: str | None = None) -> None:
    package, snapshot = compiled.package, checkout_stamp(workspace.here.root)
    with workspace.write() as writer:
        entries = _entries(workspace, writer, compiled)
        content = SavedPackage(
            recipe=package.recipe,
            namespace=package.namespace,
            entries=tuple(entries),
            omitted=package.omitted,
            snapshot=snapshot,
            unmatched=package.unmatched,
        )
        links = [Link("cites", each) for entry in entries for each in entry.sources]
        if earlier := writer.current([package.id]).get(package.id):
            links += [link for link in earlier.links if link.relation == "supersedes"]
            _reinstate(workspace, writer, package.id)
        if supersedes and supersedes != package.id:
            links.append(Link("supersedes", supersedes))
        node = Node(
            id=package.id,
            kind=Kind.PACKAGE,
            origin="tool",
            occurred_at=writer.now,
            task=package.recipe.task,
            links=tuple(dict.fromkeys(links)),
            data={"content": msgspec.to_builtins(content)},
        )
        writer.put(workspace.project, [node], changed_at=writer.now)


def _entries(workspace: Workspace, writer: Writer, compiled: Compiled) -> list[SavedEntry]:
    """Return the entries to save, less whatever was forgotten since compiling, which must not be stored again."""
    items = compiled.package.items
    quoted = [_quoted_by(item) for item in items]
    cited = {each for ids in (*compiled.sources, *quoted) for each in ids}
    shown = writer.current(cited)
    with reading(workspace, compiled.package.recipe) as graph:
        shown |= {each.id: each.node for each in graph.get(cited).values()}
    entries = []
    for item, text, own, named in zip(items, compiled.rendered, compiled.sources, quoted, strict=True):
        ids = [*own, *(each for each in named if each in shown)]
        if all(each in shown and shown[each].kind != Kind.ERASED for each in ids):
            sources = {each: shown[each].revision for each in ids}
            bare = replace(item, quote=None, details=_marks(item))
            entries.append(SavedEntry(item=bare, rendered=text, sources=sources))
    return entries


def _quoted_by(item: Item) -> list[str]:
    """Return the other nodes whose words an entry shows: its neighbours, and whatever made it stale."""
    marks = Marks.of(item)
    return [*marks.quotes, *_ID.findall(marks.cause or "")]


def _reinstate(workspace: Workspace, writer: Writer, package_id: str) -> None:
    """A package that comes out the same as an old one is that one again, and nothing stands in its place."""
    with workspace.read(governed=False) as graph:
        newer = graph.linked([package_id], "in", "supersedes").get(package_id, [])
    for each in newer:
        links = tuple(link for link in each.node.links if link != Link("supersedes", package_id))
        writer.put(each.scope, [replace(each.node, links=links)], changed_at=writer.now)


def _marks(item: Item) -> dict[str, object]:
    """Return the details that an item's heading shows. The rest would be text kept twice."""
    return {key: item.details[key] for key in ("superseded_by", "folder", "globs") if key in item.details}


def content_of(stored: Stored) -> SavedPackage:
    return msgspec.convert(DigestData.of(stored).content, SavedPackage)


def changes(graph: Graph, content: SavedPackage) -> list[Change]:
    now = _as_they_are(graph, content.entries)
    current = graph.get(each for entry in content.entries for each in entry.sources)
    found = [Change(each.id, each.reason) for each in content.erased]
    for entry in content.entries:
        item = entry.item
        if any(each not in current for each in entry.sources):
            found.append(Change(item.id, _GONE))
        elif any(current[each].node.revision != revision for each, revision in entry.sources.items()):
            found.append(Change(item.id, _EDITED))
        elif item.id in now and _standing(now[item.id]) != _standing(item):
            found.append(Change(item.id, f"it is now {', '.join(marks_of(now[item.id])) or 'in force'}"))
    return found


def opened(
    graph: Graph,
    stored: Stored,
    *,
    policy: bool = True,
    freshness: bool = False,
    only: Sequence[str] | None = None,
) -> ContextPackage:
    """Return the package less what has expired and, with `policy`, less what is denied.

    With `freshness`, what has been edited or retired goes too, and what has gone stale is marked.
    """
    content = content_of(stored)
    entries = [each for each in content.entries if only is None or each.item.id in only]
    refusals = _refusals(graph, entries, policy)
    if freshness:
        outdated = {each.id: each.what for each in changes(graph, content) if each.what in (_GONE, _EDITED)}
        refusals = outdated | refusals
        now = _as_they_are(graph, entries)
        entries = [_marked_anew(each, now.get(each.item.id), content.recipe) for each in entries]
    refused = [each.item for each in entries if each.item.id in refusals]
    withheld = [*content.erased, *(Withheld(each.id, each.memory, refusals[each.id]) for each in refused)]
    kept = [each for each in entries if each.item.id not in refusals]
    omitted = Counter(content.omitted) + Counter(withheld=len(withheld))
    text = _text(kept, omitted, content.unmatched)
    # New marks and the note of what was withheld take room, and the budget still holds.
    altered = text != _text(content.entries, content.omitted, content.unmatched)
    while altered and kept and count_tokens(text) > content.recipe.max_tokens:
        kept.pop()
        omitted["budget"] += 1
        text = _text(kept, omitted, content.unmatched)
    items = tuple(each.item for each in kept)
    package = assemble(
        stored.id, text, count_tokens(text), items, dict(sorted(omitted.items())), content.recipe, content.namespace
    )
    return replace(package, withheld=tuple(withheld), unmatched=content.unmatched)


def _text(entries: Sequence[SavedEntry], omitted: dict[str, int], unmatched: Sequence[str]) -> str:
    sections: dict[str, list[str]] = {}
    for each in entries:
        sections.setdefault(each.item.section, []).append(each.rendered)
    return renderer.document(sections, omitted, unmatched) if entries else ""


def _refusals(graph: Graph, entries: Sequence[SavedEntry], policy: bool) -> dict[str, str]:
    """Return the entries that are refused, judging both the revisions that are shown and the present ones."""
    view = graph.view
    shown = {pair for entry in entries for pair in entry.sources.items()}
    rows = rows_where(graph, "id", {node_id for node_id, _ in shown})
    rows = [row for row in rows if row.ended_at is None or (row.id, row.revision) in shown]
    reasons = {row.id: "it has expired" for row in rows if view.expiry and view.expiry.covers(row)}
    if policy and view.gate:
        nodes = load(graph, [row for row in rows if row.scope in view.scopes])
        reasons |= {each.id: why for each, why in zip(nodes, view.gate.refusals(nodes), strict=True) if why}
    reasons |= {row.id: "it belongs to someone else" for row in rows if row.scope not in view.scopes}
    return {entry.item.id: reasons[each] for entry in entries for each in entry.sources if each in reasons}


def _as_they_are(graph: Graph, entries: Sequence[SavedEntry]) -> dict[str, Item]:
    nodes = list(graph.get(each.item.id for each in entries).values())
    return {each.id: each for each in to_items(graph, nodes)}


def _standing(item: Item) -> tuple[object, ...]:
    return item.status, item.stale, item.abandoned


def _marked_anew(entry: SavedEntry, now: Item | None, recipe: RetrievalRecipe) -> SavedEntry:
    if now is None or _standing(now) == _standing(entry.item):
        return entry
    details = {key: value for key, value in entry.item.details.items() if key != "superseded_by"}
    details |= {key: now.details[key] for key in ("superseded_by", "cause") if key in now.details}
    item = replace(entry.item, status=now.status, stale=now.stale, abandoned=now.abandoned, details=details)
    return replace(entry, item=item, rendered=renderer.entry(item, item.text, with_project=recipe.all_projects))
