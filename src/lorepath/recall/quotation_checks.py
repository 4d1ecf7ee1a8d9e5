"""What stands in the way of quoting a turn or a commit unasked: a bypass, a dismissal or a file that is gone."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import DISMISSED
from lorepath.core.model.nodes import Stored
from lorepath.core.model.provenance import artifact
from lorepath.core.model.scopes import project_of
from lorepath.core.text.excerpts import ELLIPSIS
from lorepath.core.text.prose import sentences
from lorepath.memories.changes.conclusions import bypass_in
from lorepath.memories.changes.file_reasons import MADE_BY
from lorepath.memories.conversation import later_words
from lorepath.memories.notes.active_notes import judged
from lorepath.memories.notes.bypasses import Judge
from lorepath.memories.notes.calls import KINDS, calls_of
from lorepath.readers import checkout_files
from lorepath.recall.selection import Request
from lorepath.search import tuning
from lorepath.store import threads, tombstones
from lorepath.store.graph import Graph

_NAMED_FILES, _STEPS = 3, 300


def quotable(request: Request, shown: Sequence[tuple[Stored, str]]) -> list[tuple[Stored, str]]:
    """Return the statements' words less any sentence with a bypass, or nothing if one of them has to be withheld."""
    graph = request.graph
    if any(_was_turned_down(graph, each) for each, _ in shown):
        return []
    if request.form == "question" and _asks_for_a_bypass(request.text):
        return list(shown)
    kept = [(each, _without_bypasses(graph, each, text)) for each, text in shown]
    is_whole = all(
        len(left) >= tuning.LEFT_WITHOUT_A_BYPASS * len(text) for (_, left), (_, text) in zip(kept, shown, strict=True)
    )
    return kept if is_whole else []


def _was_turned_down(graph: Graph, statement: Stored) -> bool:
    """Tell whether a note that quotes a statement was dismissed or forgotten."""
    derived = graph.linked([statement.id], "in", "derived_from").get(statement.id, [])
    notes = [each for each in derived if each.node.kind == Kind.NOTE and each.node.links[0].target == statement.id]
    is_dismissed = any(each.node.status == DISMISSED for each in judged(graph, notes))
    return is_dismissed or bool(tombstones.barred(graph, [make_id(statement.id, MADE_BY)]))


def _asks_for_a_bypass(question: str) -> bool:
    """Tell whether a question has a word such as "skip" or "force", by which a switch is known to be a bypass."""
    return any(bypass_in(f"--{word}", lambda: Judge([])) for word in re.findall("[a-z]+", question.lower()))


def _without_bypasses(graph: Graph, statement: Stored, text: str) -> str:
    judge = cache(lambda: _judge(graph, statement))
    lines = text.split("\n")
    for number, line in enumerate(lines):
        said = sentences(line, casual=True)
        kept = [ELLIPSIS if bypass_in(each, judge) else each for each in said]
        lines[number] = line if kept == said else " ".join(kept)
    return "\n".join(lines)


def _judge(graph: Graph, statement: Stored) -> Judge:
    """Return the judge of the calls that led up to a statement. A prompt cannot wait for a whole history to be read."""
    thread, step = statement.node.thread, statement.step or 0
    if not thread:
        return Judge([])
    events = threads.live_events(graph, thread, KINDS, first=max(0, step - _STEPS), last=step)
    return Judge(calls_of([(thread, [each.node for each in events])]))


def missing_files(graph: Graph, statement: Stored, shown: str) -> Iterator[str]:
    """Yield a remark on the files that are gone: those that these words name, or all that the work had changed."""
    root, project = graph.view.roots[statement.scope], project_of(statement.scope)
    if root is None or project is None or not root.is_dir():
        return
    named, changed = set(later_words.PATH.findall(shown)), later_words.changed_files(graph, statement)
    absent = (path for path in named | changed if not checkout_files.exists(root, path))
    known = graph.get(artifact(project, path).id for path in absent)
    renamed = graph.linked(known, "out", "renamed_to")
    gone = {each.node.text for each in known.values() if each.id not in renamed}
    if not changed <= gone:
        gone = {path for path in gone if path in named or path.rpartition("/")[2] in named}
    if gone:
        yield f"(Not in the checkout now: {', '.join(sorted(gone)[:_NAMED_FILES])}.)"
