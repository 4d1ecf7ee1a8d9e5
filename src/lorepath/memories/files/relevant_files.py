"""The files that a task is likely to change: a weighted sum of text, path, precedent and recent activity."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lorepath.core.arguments import at_least_one
from lorepath.core.model.data import CommitData
from lorepath.core.model.items import RelevantFile
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.text.analysis import terms
from lorepath.core.text.excerpts import one_line
from lorepath.memories.files import precedents
from lorepath.memories.files.checkout import Checkout
from lorepath.memories.files.precedents import Vote, is_work
from lorepath.memories.files.roles import subject_of
from lorepath.memories.files.words import WordMatches
from lorepath.memories.items import to_items
from lorepath.search import tuning
from lorepath.search.ranker import Ranking
from lorepath.store import file_history
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace

_TESTS, _OTHERS = 2, 3
_TESTS_TRIED = 5


def commits_of(checkout: Checkout, path: str) -> list[Stored]:
    """Return the latest commits that changed the file under any of its names, the newest first."""
    found = file_history.commits_changing(checkout.graph, checkout.ids_through_renames(path), tuning.COMPANION_COMMITS)
    return list(filter(is_work, found))


def companions(checkout: Checkout, path: str, commits: Sequence[Stored]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the file's tests, and the other files that usually change with it."""
    narrow = [each for each in commits if CommitData.of(each).files <= tuning.COMPANION_WIDEST_COMMIT]
    usual = usually_with(path, checkout.changed_by(narrow), tuning.COMPANION_SHARE, tuning.COMPANION_TIMES)
    tests = [*_test_named_after(checkout, path), *(each for each in usual if checkout.file(each).role == "test")]
    return tuple(dict.fromkeys(tests))[:_TESTS], tuple(each for each in usual if each not in tests)[:_OTHERS]


def usually_with(path: str, changes: Sequence[Sequence[str]], share: float, times: int) -> list[str]:
    """Return the other files that are in this share of a file's changes and this many, the commonest first."""
    together = Counter(other for paths in changes for other in paths if other != path)
    return [other for other, count in together.most_common() if count >= max(times, share * len(changes))]


def _test_named_after(checkout: Checkout, path: str) -> list[str]:
    """Return the nearest test with the file's name, unless it is nearer to a namesake, as with `index.ts`."""
    if checkout.file(path).role != "code":
        return []
    subject = subject_of(path)
    likely = (each for each in checkout.index.files if subject.name in each.path.casefold())
    namesakes = [each for each in likely if subject_of(each.path) == subject]
    rivals = [each.path for each in namesakes if each.role == "code"]
    tests = sorted((each.path for each in namesakes if each.role == "test"), key=partial(_distance, path))
    own = (
        each for each in tests[:_TESTS_TRIED] if all(_distance(path, each) <= _distance(one, each) for one in rivals)
    )
    return list(checkout.present_names(own).values())[:1]


def _distance(one: str, other: str) -> int:
    """Count the folders that only one of the paths has."""
    return len(set(one.split("/")[:-1]) ^ set(other.split("/")[:-1]))


_CHECKED_AT_ONCE = 32
_FILE_NAME = re.compile(r"(?<![\w-])[\w-]+(?:\.\w+)+")
_BECAUSE, _WORDS_SHOWN, _QUOTED_CHARS = 3, 3, 72
_ROLE_WORDS = {"test": "test spec e2e", "page": "doc readme document", "sample": "example fixture sample"}


class Signals(NamedTuple):
    """The evidence for each file, by position in `words.files`, before it is weighted."""

    words: WordMatches
    votes: dict[str, list[Vote]]
    text: NDArray[np.float64]
    path: NDArray[np.float64]
    precedent: NDArray[np.float64]
    activity: NDArray[np.float64]


def relevant_files(
    workspace: Workspace, graph: Graph, query: str, k: int = 5, *, ranking: Ranking | None = None, at_least: float = 0.0
) -> list[RelevantFile]:
    """Return the best `k` files of the caller's checkout that have a confidence of `at_least`.

    A `ranking` of the same query over the same graph saves making one.
    """
    k = at_least_one("k", k)
    checkout = Checkout(workspace, graph)
    if at_least > 0.5 and not _might_reach(checkout, query, at_least):
        return []
    signals = signals_for(checkout, ranking or Ranking(graph, query, now=workspace.now()), query)
    evidence = (
        tuning.FILE_TEXT * signals.text + tuning.FILE_PATH * signals.path + tuning.FILE_PRECEDENT * signals.precedent
    )
    asked, files = signals.words.asked, signals.words.files
    wanted = (role for role, words in _ROLE_WORDS.items() if not asked.keys().isdisjoint(terms(words)))
    roles = tuning.FILE_ROLES | {role: tuning.FILE_ROLES_ASKED_FOR[role] for role in wanted}
    scores = evidence + tuning.FILE_ACTIVITY * signals.activity + np.array([roles.get(file.role, 0) for file in files])
    confidence = _confidence(scores, signals.words)
    relevant = np.flatnonzero(
        (evidence >= tuning.FILE_RELEVANT) & (confidence >= at_least) & signals.words.could_be_meant()
    )
    negated = (-scores).round(6).tolist()
    ranked = sorted((negated[at], files[at].path, at) for at in relevant.tolist())
    return [
        _with_reasons(checkout, signals, at, float(scores[at]), float(evidence[at]), float(confidence[at]))
        for at in islice(_still_present(checkout, ranked), k)
    ]


def _confidence(scores: NDArray[np.float64], words: WordMatches) -> NDArray[np.float64]:
    fullness = min(sum(words.asked.values()) / tuning.FULL_QUERY_WORDS, 1)
    return np.asarray(1 / (1 + np.exp(tuning.ODDS_SLOPE * (tuning.EVEN_ODDS - scores * fullness))))


def _might_reach(checkout: Checkout, query: str, confidence: float) -> bool:
    """Tell whether any file could reach this confidence, without the look-up of history that is most of the work."""
    words = WordMatches(checkout.index, [], query)
    named = set(_FILE_NAME.findall(query))
    if named and any(file.path.rpartition("/")[2] in named for file in words.files):
        return True
    scores = tuning.FILE_TEXT * words.text + tuning.FILE_PATH * np.sqrt(words.path) + tuning.MOST_FROM_HISTORY
    return bool((_confidence(scores, words) >= confidence).any())


def signals_for(checkout: Checkout, ranking: Ranking, query: str) -> Signals:
    votes, passages = precedents.precedents(checkout, ranking), precedents.passages(checkout, ranking)
    activity = precedents.activity(checkout)
    unlisted = [checkout.file(path) for path in sorted({*votes, *passages, *activity}) if not checkout.is_listed(path)]
    words = WordMatches(checkout.index, unlisted, query)
    positions = {file.path: at for at, file in enumerate(words.files)}

    def spread(values: dict[str, float]) -> NDArray[np.float64]:
        array = np.zeros(len(positions))
        array[[positions[path] for path in values]] = list(values.values())
        return array

    precedent = spread({path: sum(vote.weight for vote in own) for path, own in votes.items()})
    text = np.maximum(words.text, spread({path: vote.weight for path, vote in passages.items()}))
    cited = {path: [*votes.get(path, ()), vote] for path, vote in passages.items()}
    # The roots let the first sign of each kind count for most.
    return Signals(words, votes | cited, text, np.sqrt(words.path), np.sqrt(precedent), np.sqrt(spread(activity)))


def _still_present(checkout: Checkout, ordered: Sequence[tuple[float, str, int]]) -> Iterator[int]:
    """Yield the files that exist and that policy allows. They are checked a few at a time, as they are needed."""
    for start in range(0, len(ordered), _CHECKED_AT_ONCE):
        chunk = ordered[start : start + _CHECKED_AT_ONCE]
        names = checkout.present_names(path for _, path, _ in chunk)
        yield from (at for _, path, at in chunk if names.get(path) == path)


def _with_reasons(
    checkout: Checkout, signals: Signals, at: int, score: float, evidence: float, confidence: float
) -> RelevantFile:
    path = signals.words.files[at].path
    votes = sorted(signals.votes.get(path, ()), key=lambda vote: (-vote.weight, vote.by.recency))
    cited = [
        vote.by
        for vote in votes
        if tuning.FILE_PRECEDENT * math.sqrt(vote.weight) >= tuning.VOTE_WORTH_CITING * evidence
    ]
    commits = commits_of(checkout, path)
    tests, others = companions(checkout, path, commits)
    return RelevantFile(
        path=path,
        score=round(score, 3),
        confidence=round(confidence, 3),
        reason=_reason(*signals.words.words_in(at), cited[:1] or [vote.by for vote in votes[:1]], is_weak=not cited),
        because=tuple(to_items(checkout.graph, cited[:_BECAUSE] or [vote.by for vote in votes[:1]] or commits[:1])),
        tests=tests,
        changes_with=others,
    )


def _reason(in_path: list[str], in_text: list[str], best: Sequence[Stored], *, is_weak: bool) -> str:
    lists = (("its path has", in_path), ("it mentions", in_text))
    parts = [f"{lead} {', '.join(words[:_WORDS_SHOWN])}" for lead, words in lists if words]
    if best and not (is_weak and parts):
        parts.append(_describe_precedent(best[0]))
    return "; ".join(parts) or "it has the query's words, joined into a name"


def _describe_precedent(stored: Stored) -> str:
    node = stored.node
    if node.kind == Kind.COMMIT:
        return f'changed in {(node.ref or "")[:7]} "{one_line(node.text.partition(chr(10))[0], _QUOTED_CHARS)}"'
    if node.thread:
        return f"edited in a session on this, at {node.id}"
    return f'see its "{one_line(node.title, _QUOTED_CHARS)}"' if node.title else "its text matches"
