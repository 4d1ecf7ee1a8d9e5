"""Cursor's transcripts in plain text, which the hook of an earlier release stored as documents."""

from pathlib import Path

from lorepath.core.model.nodes import Node
from lorepath.core.model.provenance import Provenance
from lorepath.core.model.records import EventRecord
from lorepath.ingest.prepared_events import prepare
from lorepath.ingest.run import Cursor, Run
from lorepath.ingest.trees import Tree
from lorepath.store import tombstones


def misread_transcripts(run: Run) -> list[Path]:
    """Return those that are still there. The document of any other is all that is left of its session."""
    places = (each for each in run.places("document:") if each.endswith(".txt") and "/agent-transcripts/" in each)
    return list(filter(Path.is_file, (run.here.root / each.split(":", 2)[2] for each in places)))


def bar_forgotten_lines(run: Run, tree: Tree, path: Path) -> None:
    """Keep out the transcript's messages on the lines that were forgotten while it was a document."""
    from lorepath.ingest.document_nodes import extract
    from lorepath.readers.transcripts.cursor import transcript

    file = path.relative_to(tree.root).as_posix()
    name = (run.cursor(tree.place(file)) or Cursor()).name
    origin = Provenance(project=tree.scope, name=name, path=tree.cite(file), checkout=tree.checkout, occurred_at=None)
    document = extract(tree, file, "markdown", origin)
    events = [prepare(each).record for each in transcript.read(path) if isinstance(each, EventRecord)]
    lines = [each.line or 0 for each in events]
    with run.batch() as writer:
        parts = [each for each in document.nodes(writer) if each.text and each.start_line]
        kept = {(each.id, each.text) for each in tombstones.not_forgotten(writer, tree.scope, parts)}
        keys: set[str] = set()
        for part in (each for each in parts if (each.id, each.text) not in kept):
            first = max((line for line in lines if line <= (part.start_line or 0)), default=0)
            for each in (one for one in events if first <= (one.line or 0) <= (part.end_line or 0)):
                said = Node(
                    id="", kind=each.kind, origin=each.origin, text=each.text, start_line=each.line, source=name
                )
                keys |= tombstones.wording_keys(said, [tree.scope])
        if keys:
            writer.mark_forgotten(keys)
