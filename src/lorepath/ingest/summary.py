"""The summary of what a project holds after an ingest, with a first question that it can answer."""

import re
from itertools import islice

from lorepath.core.model.data import Marks, ReasoningData, ThreadData
from lorepath.core.model.found_decisions import ANSWER, is_found, is_offered
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.reports import Holdings
from lorepath.ingest.run import Run
from lorepath.memories.files.checkout import Checkout
from lorepath.memories.files.precedents import is_work
from lorepath.memories.items import to_items
from lorepath.store import file_history, threads

# Only such words are kept, so that a repository's text is safe to paste into a shell between quotes.
_PLAIN_WORD = re.compile(r"\w+(?:[-./]\w+)*")
_LABEL = re.compile(r"^(?:\w+(?:\([^)]*\))?!?|(?i:ADR)[- ]?\d+): |^\d+\. |\(#\d+\)")
_NEEDS_ITS_CONTEXT = re.compile(r"(?:it|this|that|they|these)\b", re.IGNORECASE)
_WORDS = range(3, 9)
_COMMITS_TRIED, _DECISIONS_TRIED = 20, 5


def summarize_project(run: Run) -> Holdings:
    with run.workspace.read() as graph:
        counts = {kind: tally.nodes for kind, tally in graph.tallies().items()}
        checkout = Checkout(run.workspace, graph)
        places = {place for key in (*graph.view.checkouts, run.project) for place in run.places(f"document:{key}:")}
        return Holdings(
            sessions=sum(not ThreadData.of(each).parent_thread for each in threads.listed(graph)),
            commits=counts.get(Kind.COMMIT, 0),
            documents=sum(each.reader in ("markdown", "rules") for each in map(run.cursor, places) if each),
            decisions=sum(is_offered(each.node) for each in graph.of_kind(Kind.DECISION)),
            rules=counts.get(Kind.DIRECTIVE, 0),
            source_files=sum(each.role in ("code", "test") for each in checkout.index.files),
            try_next=_first_question(checkout) if any(counts.values()) else None,
        )


def _first_question(checkout: Checkout) -> str:
    """Return a command to try: why the latest decision was taken, or else where a recent code change would go."""
    graph = checkout.graph
    decisions = sorted(graph.of_kind(Kind.DECISION), key=lambda each: (is_found(each.node), each.recency))
    items = to_items(graph, list(islice(filter(_has_a_title_to_ask_by, decisions), _DECISIONS_TRIED)))
    holding = (each for each in items if each.status == "accepted" and not (each.stale or Marks.of(each).later_changes))
    titles = [("why", each.title or "") for each in holding]
    latest = list(filter(is_work, file_history.latest_commits(graph, checkout.projects, _COMMITS_TRIED)))
    changes = zip(latest, checkout.changed_by(latest), strict=True)
    commits = (each for each, paths in changes if any(checkout.file(path).role == "code" for path in paths))
    for command, text in (*titles, *(("files", each.node.text.partition("\n")[0]) for each in commits)):
        if words := _words_of(text):
            return f'lorepath {command} "{words}"'
    return "lorepath recall --thread latest" if graph.of_kind(Kind.THREAD) else "lorepath recall"


def _has_a_title_to_ask_by(decision: Stored) -> bool:
    """Return whether a decision's title says what was chosen. A found one must also answer "why"."""
    node, data = decision.node, ReasoningData.of(decision)
    answers = not data.found or (is_offered(node) and data.reason is not None and data.made_by != ANSWER)
    words = _words_of(node.title or "")
    return answers and node.status == "accepted" and bool(words) and not _NEEDS_ITS_CONTEXT.match(words)


def _words_of(title: str) -> str:
    words = _PLAIN_WORD.findall(_LABEL.sub("", title))
    return " ".join(words) if len(words) in _WORDS else ""
