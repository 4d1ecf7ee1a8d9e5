"""The nodes of a repository's shared notes. They are the project's, hold in one checkout, and are not trusted."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain

from msgspec.structs import replace

from lorepath.core.errors import InputError, ReadError
from lorepath.core.model.clock import to_millis
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import LAPSED
from lorepath.core.model.nodes import Link, Node
from lorepath.core.model.notes import Cues, NoteData
from lorepath.core.model.provenance import Provenance
from lorepath.core.text import globs
from lorepath.core.text.cleanup import cleaned
from lorepath.core.text.excerpts import one_line
from lorepath.ingest.document_nodes import Extraction
from lorepath.ingest.run import Run
from lorepath.ingest.trees import Tree
from lorepath.memories.changes.conclusions import bypass_in
from lorepath.memories.notes import written_cues
from lorepath.memories.notes.bypasses import Judge
from lorepath.memories.notes.project_calls import judge_of
from lorepath.memories.notes.written_notes import CONFIDENCE, stored_form, within_bounds
from lorepath.memories.staleness.mentions import named_by_note
from lorepath.memories.staleness.record_evidence import stays_inside
from lorepath.memories.staleness.removals import Removals
from lorepath.readers import checkout_files, git
from lorepath.readers.documents.shared_notes import SharedNote, read_notes
from lorepath.readers.git_contents import patches
from lorepath.store import tombstones
from lorepath.store.writer import Writer
from lorepath.workspace.caller import Caller

_LONGEST_NAME = 60
_MOST_COMMITS = 100_000


def extract_notes(run: Run, tree: Tree, name: str, origin: Provenance) -> Extraction:
    """Read the file, and report each line that is left out. Raises `ReadError`."""
    if not tree.checkout:
        raise ReadError("it holds the notes of another project")
    file = read_notes(tree.text(name))
    faults, nodes = dict(file.faults), dict[str, Node]()
    for line, note in file.notes.items():
        try:
            node = replace(_node(origin, checked(run.workspace, note)), start_line=line, end_line=line)
        except InputError as error:
            faults[line] = str(error).rstrip(".")
            continue
        first = nodes.setdefault(node.id, node)
        if first.revision != node.revision:  # The line was copied by hand, with another's `ref`.
            nodes.setdefault(own := make_id(node.id, node.revision), replace(node, id=own))
    for line, fault in sorted(faults.items()):
        run.skip(tree.cite(name), fault, line)
    found = [*_without_bypasses(run, tree, _with_names(tree, list(nodes.values())))]
    found = [*_in_place_of_originals(run, found, _withdrawn(tree, name, origin, nodes))]
    return Extraction(partial(_not_forgotten, found))


def _not_forgotten(nodes: list[Node], writer: Writer) -> list[Node]:
    """Leave out each note whose original was forgotten here, though the file still has it."""
    forgotten = tombstones.barred(writer, filter(None, (NoteData.of(each).original for each in nodes)))
    kept = [each for each in nodes if NoteData.of(each).original not in forgotten]
    writer.changes["forgotten"] += len(nodes) - len(kept)
    return kept


def checked(caller: Caller, note: SharedNote) -> SharedNote:
    """Return a shared note within the bounds of a written one, or raise `InputError`."""
    held = note.conditions
    paths = (*note.cues.files, *held.changed, *held.unless_changed)
    written_cues.checked(caller, Cues(commands=held.unless_ran, words=tuple(f"file {each}" for each in paths)))
    cues = replace(written_cues.checked(caller, replace(note.cues, files=())), files=_globs(note.cues.files))
    held = replace(held, changed=_globs(held.changed), unless_changed=_globs(held.unless_changed))
    text, quote = within_bounds("text", note.text), within_bounds("quotation", note.quote)
    return replace(note, text=text, quote=quote, cues=cues, conditions=held)


def _globs(written: Iterable[str]) -> tuple[str, ...]:
    """Return globs that count from the project's root, wherever the reader is."""
    found = tuple(cleaned(each).replace("\\", "/").removeprefix("./").removeprefix("/") for each in written)
    if bad := [each for each in found if not (each and stays_inside(each) and globs.is_usable(each))]:
        raise InputError(f"{bad[0]!r} is not a glob for the project's files. Write it like src/api/ or src/**/*.py.")
    return found


def _node(origin: Provenance, note: SharedNote) -> Node:
    data = NoteData(cues=note.cues, conditions=note.conditions, original=note.ref)
    return origin.node(
        origin.id_of("note", note.ref or note.text),
        Kind.NOTE,
        text=note.text,
        quote=note.quote or None,
        speaker=one_line(note.author, _LONGEST_NAME) or None,
        confidence=CONFIDENCE,
        keywords=written_cues.cues_as_texts(note.cues),
        data=stored_form(data),
        occurred_at=to_millis(note.day) or origin.occurred_at,
    )


def _changed(node: Node, **data: object) -> Node:
    return replace(node, data=stored_form(replace(NoteData.of(node), **data)))


def _with_names(tree: Tree, nodes: list[Node]) -> Iterator[Node]:
    """Yield each note with the files by whose loss it lapses: those that it names, and that git has or had."""
    named = [[each.name for each in named_by_note(node) if each.kind == "file"] for node in nodes]
    paths = set(filter(stays_inside, chain(*named)))
    real = {each for each in paths if checkout_files.exists(tree.root, each)}
    removals = Removals(tree.root)
    real |= {each for each in removals.of_files(paths - real) if not removals.has_ending(each)}
    for node, own in zip(nodes, named, strict=True):
        yield _changed(node, names=tuple(dict.fromkeys(each for each in own if each in real)))


def _without_bypasses(run: Run, tree: Tree, nodes: Iterable[Node]) -> Iterator[Node]:
    """Yield the notes, without the cues of any that has a way past a safeguard. Only whoever asks finds that."""

    @cache
    def judge() -> Judge:
        with run.workspace.read() as graph:
            return judge_of(graph, tree.scope)

    for node in nodes:
        told = "\n".join(filter(None, (node.text, node.quote, node.speaker)))
        yield _changed(node, cues=Cues()) if bypass_in(told, judge) else node


def _withdrawn(tree: Tree, name: str, origin: Provenance, present: dict[str, Node]) -> list[Node]:
    """Return the notes that this branch's commits had and that the file has no more."""
    changes = patches(tree.root, git.latest_changing(tree.root, name, _MOST_COMMITS), [name]).values()
    lines = [line for patch in changes for line in patch.added.get(name, ()) if line.startswith("- ")]
    earlier = {each.ref: each for each in read_notes("\n".join(reversed(lines))).notes.values() if each.ref}
    gone = (node for each in earlier.values() if (node := _node(origin, each)).id not in present)
    return [_changed(replace(each, status=LAPSED), lapsed=f"its line was deleted from {name}") for each in gone]


def _in_place_of_originals(run: Run, present: list[Node], withdrawn: list[Node]) -> Iterator[Node]:
    """Yield the notes, each replacing the written note that it was made from, so that its author hears what all hear.

    A repository can name no other node so. Such a note's id is random, and known only once its author has shared it.
    """
    with run.workspace.read() as graph:
        stored = graph.get(NoteData.of(each).original for each in (*present, *withdrawn))
    notes = (each for each in stored.values() if each.node.kind == Kind.NOTE and each.node.origin != "document")
    written = {each.id for each in notes if not NoteData.of(each).made_by}
    for node in (*present, *withdrawn):
        if (original := NoteData.of(node).original) in written:
            yield replace(node, links=(Link("supersedes", original), Link("derived_from", original)))
        elif node.status != LAPSED:
            yield node
