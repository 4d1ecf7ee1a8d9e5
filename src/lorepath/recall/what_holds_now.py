"""What a package needs so that it never gives the past alone: the change since, and the latest word on its subject.

A change is a later commit that removed a name which the package shows, or rewrote the lines that came of one of its
best items. It comes first, and the items that it overtook are marked with it.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.model.clock import DAY
from lorepath.core.model.data import LaterChange, Marks
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.packages import RetrievalRecipe
from lorepath.core.text.analysis import terms
from lorepath.core.text.code_names import short_hash
from lorepath.core.text.excerpts import excerpt
from lorepath.core.text.tokens import TokenCounter, count_tokens
from lorepath.memories.conversation.short_forms import commit_message
from lorepath.memories.items import to_items
from lorepath.memories.staleness.later_changes import LaterChanges, Loss, with_changes
from lorepath.recall.latest_failures import LATEST, with_latest_failures_first
from lorepath.recall.passages import Passage
from lorepath.recall.selection import Body, Candidate, Request
from lorepath.search import tuning

CHANGES = "Changed since"

# So many of the best items, and of the best commits, are followed to what became of them.
_FOLLOWED, _FOLLOWED_COMMITS, _COMMITS_READ = 4, 2, 40
_MOST_CHANGES, _CHANGE_TOKENS, _SHOWN_TOKENS, _MESSAGE_TOKENS = 2, 90, 400, 2000
# The latest word comes at least so much later than the best match.
_MUCH_LATER = DAY // 24
_LAST_TIME = re.compile(r" ?\b(?:(?:the )?last time|most recently|lately)\b", re.IGNORECASE)
_ASKS_FOR_THE_LATEST = re.compile(rf"{_LAST_TIME.pattern}|\b(?:latest|most recent)\b", re.IGNORECASE)


class _Change(NamedTuple):
    """A later commit, with what it did to one item and how near that is to the query."""

    nearness: float
    commit: Stored
    item: str
    change: LaterChange
    loss: Loss | None = None


def timeless(recipe: RetrievalRecipe) -> RetrievalRecipe:
    """Return the recipe without a "last time", which says which answer is wanted and is in none."""
    return replace(recipe, query=LATEST.sub("", _LAST_TIME.sub("", recipe.query)).strip() or recipe.query)


def with_latest_word(request: Request, query: str, passages: Sequence[Passage]) -> list[Passage]:
    """Return the ranked passages with the latest on the subject moved up: to second place, or first if asked for."""
    if (failures := with_latest_failures_first(request, query, passages)) is not None:
        return failures
    dated = [each for each in passages if each.at_work and each.hit.matches_itself and (each.hit.stored.step or 0) >= 0]
    if not dated:
        return list(passages)
    best = dated[0]
    is_asked_for = _ASKS_FOR_THE_LATEST.search(query)
    fullest = max(each.hit.coverage for each in dated)
    least = (
        tuning.LATEST_COVERAGE * fullest
        if is_asked_for
        else max(tuning.RIVAL_CHANGE * fullest, tuning.LATEST_UNASKED_COVERAGE)
    )
    near = [each for each in dated if each.hit.coverage >= least and each.rank >= tuning.LATEST_RANK * best.rank]
    newest = max(map(_time, near), default=0)
    # Of the passages of one sitting, the best stands for all.
    latest = next((each for each in near if newest - _time(each) < _MUCH_LATER), best)
    if _time(latest) - _time(best) < _MUCH_LATER:
        return list(passages)
    rank = best.rank * (1.001 if is_asked_for else 0.999)
    moved = (each._replace(rank=max(rank, each.rank)) if each is latest else each for each in passages)
    return sorted(moved, key=lambda each: -each.rank)


def _time(passage: Passage) -> int:
    return passage.hit.stored.node.occurred_at or 0


def marked(request: Request, found: Sequence[Candidate]) -> list[Candidate]:
    """Return the candidates, each of the best marked with the commit that has since changed it on this subject."""
    is_of_work = any(each.item.kind in (Kind.TURN, Kind.COMMIT, Kind.SECTION) for each in found)
    return _marked(found, _changes(request, found, ())[0]) if is_of_work else list(found)


def with_changes_first(request: Request, found: Sequence[Candidate], talk: Sequence[Passage]) -> list[Candidate]:
    """Return the candidates marked, and before them the commits that have since changed what they are about."""
    changes, commits = _changes(request, found, talk)
    commits = commits if "knowledge" in request.memories else []
    own, top = {each.item.id: each for each in found}, max((each.rank for each in found), default=0)
    first = []
    for place, item in enumerate(to_items(request.graph, commits)):
        matched = own.get(item.id) or Candidate(item, CHANGES, "changed what the query is about", 0)
        body = partial(_message, item.text, request, matched.body if matched.rank else None)
        rank = max(matched.rank, top * (0.999 - place / 1e3))
        body_if_cut = body if matched.body or not matched.rank else None
        first.append(matched._replace(section=CHANGES, order=commits[place].recency, rank=rank, body=body_if_cut))
    ids = {each.item.id for each in first}
    return _marked([*first, *(each for each in found if each.item.id not in ids)], changes, ids)


def _message(text: str, request: Request, matched: Body | None, max_tokens: int, count: TokenCounter) -> str:
    """Return a commit's subject, and then the passages that `matched`, or else a little that bears on the query."""
    subject, _, body = commit_message(text, _MESSAGE_TOKENS, count).partition("\n")
    room = (max_tokens if matched else min(max_tokens, _CHANGE_TOKENS)) - count(subject)
    rest = matched or partial(excerpt, body.strip(), request.ranking.weights)
    body = rest(room, count).removeprefix(subject).strip() if room > 0 else ""
    return excerpt(f"{subject}\n{body}".strip(), {}, max_tokens, count)


def _marked(found: Sequence[Candidate], changes: Sequence[_Change], given: Collection[str] = ()) -> list[Candidate]:
    """Mark each candidate with its nearest change. A commit that is `given` itself needs no subject in a mark."""
    nearest = {each.item: (each.change,) for each in reversed(changes)}

    def marked_item(item: Item) -> Item:
        own = dict.fromkeys((*nearest.get(item.id, ()), *Marks.of(item).later_changes))
        return with_changes(item, (replace(each, subject="") if each.id in given else each for each in own))

    return [each._replace(item=marked_item(each.item)) for each in found]


def _changes(
    request: Request, found: Sequence[Candidate], talk: Sequence[Passage]
) -> tuple[list[_Change], list[Stored]]:
    """Return the changes to what the best candidates show, the nearest to the query first, and the nearest commits."""
    graph, ranking = request.graph, request.ranking
    if not (found and ranking.weights) or not LaterChanges(graph).has_any:
        return [], []
    best = [each for each in sorted(found, key=lambda one: -one.rank) if each.item.kind != Kind.ARTIFACT]
    nodes = graph.get(each.item.id for place, each in enumerate(best) if each.body or place < _FOLLOWED)
    hits = ranking.top(_COMMITS_READ, among=ranking.of_kind(Kind.COMMIT))
    followed = [nodes[each.item.id] for each in best[:_FOLLOWED] if each.item.id in nodes]
    # A question may be about a choice that no item shows. A task's words only happen to be in such a commit.
    unseen = 0 if request.unasked or request.form == "task" else _FOLLOWED_COMMITS
    since = (followed[0].node.occurred_at or 0) if followed else 0
    followed += [each.stored for each in hits[:unseen] if each.coverage >= tuning.NEAR_CHANGE]
    shown = [
        (nodes[each.item.id], each.body(_SHOWN_TOKENS, count_tokens) if each.body else each.item.text)
        for each in best
        if each.item.id in nodes and each.item.kind != Kind.DECISION
    ]
    shown += [(each, f"{each.node.title} {each.node.text}") for each in followed if each.node.kind == Kind.DECISION]
    told, later = {each.stored.id: each.coverage for each in hits}, LaterChanges(graph)
    for hit in (each.hit for each in talk if each.hit.coverage >= tuning.LATEST_UNASKED_COVERAGE):
        # A terse message may say nothing of what its session talked about.
        if commit := later.commit_of(hit.stored):
            told[commit.id] = max(told.get(commit.id, 0), hit.coverage)
    changes = [*_of_lines(request, followed, told), *_of_names(request, shown, told)]
    # What befell a commit that is not shown matters only if it is news to the best item.
    changes = [each for each in changes if each.item in nodes or (each.commit.node.occurred_at or 0) > since]
    changes.sort(key=lambda each: (-each.nearness, each.commit.recency, each.item))
    # Most work rewrites a few earlier lines, so only the nearest that does is told of. A removed name always is.
    first: dict[str, Stored] = {}
    kept, least = [], tuning.NEAR_CHANGE
    for each in changes:
        has_room = each.commit.id in first or (each.nearness >= least and len(first) < _MOST_CHANGES)
        if each.loss is None or (has_room and later.shows_here(each.loss)):
            kept.append(each)
            if has_room:
                first[each.commit.id], least = each.commit, max(least, tuning.RIVAL_CHANGE * each.nearness)
    return kept, list(first.values())


def _of_lines(request: Request, statements: Sequence[Stored], told: Mapping[str, float]) -> Iterator[_Change]:
    later, weights = LaterChanges(request.graph), request.ranking.weights
    for statement in statements:
        if not (commit := later.commit_of(statement)):
            continue
        for loss in later.losses(commit):
            by, lines = loss
            lost = sum(weight for term, weight in weights.items() if short_hash(term) in lines.terms)
            nearness = told.get(by.id, 0) + lost / sum(weights.values())
            is_later = (by.node.occurred_at or 0) > (statement.node.occurred_at or 0)
            if is_later and nearness >= tuning.NEAR_CHANGE:
                yield _Change(nearness, by, statement.id, loss.as_change(commit), loss)


def _of_names(request: Request, shown: Sequence[tuple[Stored, str]], told: Mapping[str, float]) -> Iterator[_Change]:
    """Yield the removals of the names that are shown. That of a name which the query has is as near as can be."""
    weights = request.ranking.weights
    for item, changes in LaterChanges(request.graph).names_in(shown).items():
        for change in changes:
            share = sum(weights.get(term, 0) for term in set(terms(change.name))) / sum(weights.values())
            is_asked = change.name.casefold() in request.text.casefold()
            if commit := request.graph.one(change.id):
                yield _Change(told.get(change.id, 0) + share + is_asked, commit, item, change)
