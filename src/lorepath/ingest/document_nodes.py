"""The conversion of a document to nodes. It is parsed outside any transaction, then tied to what the store holds."""

import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.errors import ReadError
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.provenance import Provenance
from lorepath.core.model.records import DecisionLink, Document
from lorepath.core.secrets.redaction import redact
from lorepath.core.text.frame import without_own_output
from lorepath.ingest.run import Run
from lorepath.ingest.trees import Tree
from lorepath.memories.knowledge.documents import Resolver, document_nodes, listed
from lorepath.memories.knowledge.repository import manifest_nodes, ownership_nodes
from lorepath.memories.persona.directives import directive_nodes
from lorepath.memories.reasoning.records import RecordContext, decision_id, record_nodes
from lorepath.memories.staleness.citations import Checkout
from lorepath.readers.documents import adr, codeowners, manifests, markdown, rules
from lorepath.readers.documents.long_markdown import Chapter, LongDocument
from lorepath.readers.documents.markup.conversion import as_markdown
from lorepath.readers.git_contents import committed_texts
from lorepath.store import erasure, tombstones
from lorepath.store.integrity import cycles_closed_by
from lorepath.store.rows import Row, load
from lorepath.store.writer import Writer


class Extraction(NamedTuple):
    """A parsed document, ready to become nodes within a write."""

    nodes: Callable[[Writer], list[Node]]
    imports: tuple[str, ...] = ()
    """The paths that a rule file imports, as the file writes them."""
    unresolved: bool = False
    """True if the document links to a record that is not there yet, and so must be read again."""


def extract(tree: Tree, name: str, role: str, origin: Provenance) -> Extraction:
    """Read, redact and parse one document. Raises `ReadError`."""
    text = without_own_output(tree.text(name))
    if not text.strip():
        return Extraction(lambda writer: [])
    parse = partial(_parse, tree, name, role, origin)
    safe = _redacted(role, text)
    found = parse(safe)

    def committed(writer: Writer) -> Iterator[Node]:
        for old in committed_texts(tree.root, name):
            for form in {_redacted(role, plain := without_own_output(old)), plain}:
                with suppress(ReadError):
                    yield from parse(form).nodes(writer)

    def nodes(writer: Writer) -> list[Node]:
        read = found.nodes(writer)
        if tombstones.salts(writer):
            reopen(writer, origin, read, committed(writer))
        if safe == text or role == "codeowners":
            return read
        return _less_forgotten(origin.project, found, partial(parse, text), writer)

    return found._replace(nodes=nodes)


def _redacted(role: str, text: str) -> str:
    """Redact a document, unless it is a manifest, whose syntax could break. Its values are redacted when stored."""
    return text if role == "manifest" else redact(text)


def _parse(tree: Tree, name: str, role: str, origin: Provenance, text: str) -> Extraction:
    if role == "manifest":
        manifest = manifests.read_manifest(name, text)
        return Extraction(lambda writer: manifest_nodes(origin, manifest))
    if role == "codeowners":
        entries = codeowners.read_codeowners(text)
        return Extraction(lambda writer: ownership_nodes(origin, entries))
    return (_rules if role == "rules" else _markdown)(tree, name, text, origin)


class ByChapter:
    """A long document whose chapters become nodes a few at a time."""

    def __init__(self, tree: Tree, name: str, origin: Provenance, text: str) -> None:
        safe = redact(text)
        self.document = LongDocument(as_markdown(name, safe))
        self._origin = _labelled(origin, self.document.front_matter)
        self._resolve = partial(_cited, tree, name)
        self._unredacted = None if safe == text else cache(lambda: LongDocument(as_markdown(name, text)))

    def extract(self, chapters: Sequence[Chapter]) -> Extraction:
        found = self._extract(self.document, chapters)
        if (unredacted := self._unredacted) is None:
            return found
        starts = {each.start_line for each in chapters}

        def plain() -> Extraction:
            return self._extract(unredacted(), [each for each in unredacted().chapters if each.start_line in starts])

        return Extraction(partial(_less_forgotten, self._origin.project, found, plain))

    def _extract(self, document: LongDocument, chapters: Sequence[Chapter]) -> Extraction:
        nodes = document_nodes(self._origin, document.read(chapters), self._resolve)
        return Extraction(lambda writer: nodes)


def by_chapter(tree: Tree, name: str, origin: Provenance) -> ByChapter | None:
    """Open a long document to be read by chapter, or raise `ReadError`.

    Returns None for a decision record or a log of them, which must be read whole.
    """
    found = ByChapter(tree, name, origin, without_own_output(tree.text(name)))
    opening = found.document.opening
    return None if not opening.strip() or adr.read_log(name, opening) or adr.read_decision(name, opening) else found


def _labelled(origin: Provenance, matter: Mapping[str, object]) -> Provenance:
    return replace(origin, labels=tuple(listed(matter.get("labels") or matter.get("label"))))


def _cited(tree: Tree, beside: str, written: str) -> str | None:
    found = tree.resolve(written, beside)
    return found and tree.cite(found)


def _less_forgotten(scope: str, found: Extraction, unredacted: Callable[[], Extraction], writer: Writer) -> list[Node]:
    """Return the document's nodes, less those whose unredacted text was forgotten.

    Text with a secret that older rules had missed has the tombstone of how it read then, secret and all.
    """
    nodes = found.nodes(writer)
    plain = unredacted().nodes(writer) if tombstones.salts(writer) else []
    allowed = {each.id for each in tombstones.not_forgotten(writer, scope, plain)}
    barred = {_place_of(each) for each in plain if each.id not in allowed}
    writer.changes["forgotten"] += sum(_place_of(each) in barred and bool(each.start_line) for each in nodes)
    return [each for each in nodes if _place_of(each) not in barred]


def _place_of(node: Node) -> tuple[object, ...]:
    """Return a key for a node that redaction cannot change. A rule's id comes from its words, so its line is used."""
    return (node.kind, node.start_line) if node.kind == Kind.DIRECTIVE else (node.id,)


def _rules(tree: Tree, name: str, text: str, origin: Provenance) -> Extraction:
    file = rules.read_rules(name, text)
    if not rules.is_rule_file(name) or tree.trusted:
        file = replace(file, folder="")
    labelled = replace(origin, labels=file.labels)

    def nodes(writer: Writer) -> list[Node]:
        rows = writer.rows_from(origin.source, origin.checkout) or writer.rows_from(origin.source)
        return directive_nodes(labelled, file, [each.node for each in load(writer, rows)])

    return Extraction(nodes, file.imports)


def _markdown(tree: Tree, name: str, text: str, origin: Provenance) -> Extraction:
    text = as_markdown(name, text)
    document = markdown.read_document(text)
    origin, resolve = _labelled(origin, document.front_matter), partial(_cited, tree, name)
    record = adr.read_decision(name, text)
    entries = adr.read_log(name, text) if record is None or adr.is_log_name(name) else []
    if len(entries) > 1 or (entries and record is None):
        return _decision_log(tree, name, origin, document, entries, resolve)
    if record is None:
        return Extraction(lambda writer: document_nodes(origin, document, resolve))

    def linked_file(link: DecisionLink) -> str | None:
        path = (link.path or "").partition("#")[0]
        # Links into a published site keep the file's name, under another folder or suffix.
        guesses = (path, posixpath.basename(path), posixpath.splitext(posixpath.basename(path))[0] + ".md")
        found = next(filter(None, (tree.resolve(each, name) for each in guesses if path)), None)
        found = found or (None if link.number is None else tree.numbered(link.number, name))
        return found if found and _is_record(tree, found) else None

    targets = {link: linked_file(link) for link in record.links}
    naming = origin.name.removesuffix(name)

    def decision_at(link: DecisionLink) -> str | None:
        return (target := targets[link]) and decision_id(origin.project, naming + target)

    dated = origin if record.date is None else replace(origin, occurred_at=record.date)
    checkout = Checkout(tree.root)
    return Extraction(
        lambda writer: record_nodes(
            dated, record, document, RecordContext(resolve, decision_at, checkout, writer.current)
        ),
        unresolved=None in targets.values(),
    )


def _decision_log(
    tree: Tree, name: str, origin: Provenance, document: Document, entries: list[adr.Entry], resolve: Resolver
) -> Extraction:
    """Extract a log of decisions.

    Each entry is read as if it had a file to itself. What lies between them stays the document's.
    """
    numbered = {each.record.number: f"{origin.name}#{each.key}" for each in reversed(entries)}
    checkout = Checkout(tree.root)

    def decision_at(link: DecisionLink) -> str | None:
        if link.number is not None and link.number in numbered:
            return decision_id(origin.project, numbered[link.number])
        file = link.path and tree.resolve(link.path, name)
        return (
            decision_id(origin.project, origin.name.removesuffix(name) + file)
            if file and _is_record(tree, file)
            else None
        )

    def nodes(writer: Writer) -> list[Node]:
        found, rest = [], set(document.sections)
        for key, start, end, record in entries:
            sections = tuple(each for each in document.sections if start <= each.start_line <= end)
            rest.difference_update(sections)
            # A version that knew no logs stored an entry as plain sections, and those may have been forgotten.
            if tombstones.barred(writer, (origin.id_of("section", each.key) for each in sections)):
                continue
            own = replace(origin, name=f"{origin.name}#{key}", occurred_at=record.date or origin.occurred_at)
            around = RecordContext(resolve, decision_at, checkout, writer.current)
            *parts, decision = record_nodes(own, record, replace(document, sections=sections), around)
            made = (*parts, replace(decision, start_line=start, end_line=end))
            found += [replace(each, source=origin.source) if each.source == own.source else each for each in made]
        others = replace(document, sections=tuple(each for each in document.sections if each in rest), terms=())
        return [*document_nodes(origin, others, resolve), *found]

    return Extraction(nodes)


def _is_record(tree: Tree, name: str) -> bool:
    try:
        return tree.target(name) is not None and adr.read_decision(name, as_markdown(name, tree.text(name))) is not None
    except (OSError, ReadError):
        return False


def store_document(
    run: Run, writer: Writer, origin: Provenance, nodes: list[Node], outdated_times: Collection[int]
) -> None:
    """Store a document's nodes, and retire those that it no longer has.

    `outdated_times` are file times that served as dates until the commit that the file now has.
    """
    everywhere, said = writer.rows_from(origin.source), {node.id for node in nodes}
    gone = [row for row in everywhere if row.checkout == origin.checkout and row.id not in said]
    nodes = [_without_cycles(run, node) for node in nodes]
    writer.retire(gone, at=origin.occurred_at)
    store_nodes(run, writer, origin, nodes, everywhere, outdated_times)


def store_nodes(
    run: Run,
    writer: Writer,
    origin: Provenance,
    nodes: list[Node],
    everywhere: list[Row],
    outdated_times: Collection[int],
) -> None:
    """Store some of a document's nodes. `everywhere` has their present rows from this document, in any checkout."""
    here = {row.id: row for row in everywhere if row.checkout == origin.checkout}
    nodes = [_dated(node, here.get(node.id), origin, outdated_times) for node in nodes]
    written = writer.put(origin.project, nodes, changed_at=origin.occurred_at)
    if lines := sorted({node.start_line or 1 for node in writer.abridged}):
        places = ", ".join(f"{origin.path}:{line}" for line in lines)
        run.report.notices.append(f"Forgotten text still stands in {places}. Only the rest was read.")
        writer.changes["forgotten"] += len(lines)
        writer.abridged.clear()
    # What another checkout already says, as after a clone or a move, is not new to the project.
    elsewhere = {(row.id, row.revision) for row in everywhere if row.id not in here and row.kind != Kind.LINK}
    repeated = sum((node.id, node.revision) in elsewhere for node in written) if elsewhere else 0
    writer.changes["added"] -= repeated
    writer.added[origin.project] -= repeated


def _dated(node: Node, stored: Row | None, origin: Provenance, outdated_times: Collection[int]) -> Node:
    """Return the node with the date of its own last change, however often the rest of the file has changed since."""
    if stored is None or node.occurred_at != origin.occurred_at or stored.occurred_at in outdated_times:
        return node
    return replace(node, occurred_at=stored.occurred_at) if stored.revision == Writer.revision_of(node) else node


def _without_cycles(run: Run, node: Node) -> Node:
    if node.kind != Kind.DECISION:
        return node
    with run.workspace.read() as graph:
        looping = [link for link in node.links if any(cycles_closed_by(graph, [replace(node, links=(link,))]))]
    for link in looping:
        run.skip(node.path or "", f"its '{link.relation}' link would close a cycle, and was left out")
    return replace(node, links=tuple(link for link in node.links if link not in looping))


def reopen(writer: Writer, origin: Provenance, nodes: Sequence[Node], committed: Iterable[Node]) -> None:
    """Open each place whose forgotten text is among the `committed` nodes, and has been wholly replaced."""
    scope, own = origin.project, [each for each in nodes if each.origin == "document"]
    closed = tombstones.barred(writer, (origin.source, *(each.id for each in own)))
    if not closed:
        return
    earlier = [each for each in committed if each.origin == "document"]
    marked = tombstones.marked_keys(writer, (key for each in earlier for key in tombstones.wording_keys(each, [scope])))
    forgotten = [each for each in earlier if marked & tombstones.wording_keys(each, [scope])]
    keys = {key for each in forgotten for key in tombstones.text_keys(each, scope, near=True)}
    keys -= erasure.documents_holding(writer, {scope}, keys, ()).keys()
    # What is only edited stays closed, since a revision that was never committed may have been forgotten too.
    edited = {each.id for each in own if tombstones.keys_met_in(each, [scope], keys.intersection)}
    if (closed & {each.id for each in forgotten}) - edited or (forgotten and origin.source in closed and not edited):
        whole = (origin.source, *(each.id for each in own if not each.text))
        keys.update(tombstones.reopened_key(each) for each in whole if each in closed and not edited)
        writer.mark_forgotten(keys.difference(map(tombstones.reopened_key, edited)))
