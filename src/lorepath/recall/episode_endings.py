"""How the earlier episode that a prompt matches ended: its closing statement or a commit's reason, and amendments.

The prompt may match the episode's question, its steps or its end. Only the end is given.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.model.data import CallData, CommitData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind, kind_of
from lorepath.core.model.nodes import Stored, time_of
from lorepath.core.model.noise import noise_of_commit
from lorepath.core.text import conclusion_wording as wording
from lorepath.core.text import prompts, prose
from lorepath.core.text.analysis import terms
from lorepath.core.text.excerpts import ELLIPSIS, excerpt
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.conversation import closing_statements, later_words, short_forms
from lorepath.memories.items import to_items
from lorepath.recall import quotation_checks, renderer
from lorepath.recall.selection import Candidate, Request
from lorepath.recall.subject import Subject
from lorepath.search import tuning
from lorepath.search.ranker import Hit, Ranking
from lorepath.store.graph import Graph

# This many passages of talk, and as many of commits, are read from this score, and so many of each are followed up.
_READ, _LEAST_SCORE, _FOLLOWED = 24, 0.05, 4
# An episode is judged by its ending and this many passages, lest a long one match by chance. A talk gets twice that.
_PASSAGES = 3
# Later words are looked for in the threads of so many turns that match a statement, and in so many threads at most.
_LATER_TURNS, _LATER_THREADS = 48, 6
# A statement is given whole up to the first number of tokens, and is otherwise cut to the second.
_WHOLE_TOKENS, _PART_TOKENS = 220, 130
# An item's statements share the first number of tokens, and a turn that follows a passage is cut to the second.
_ITEM_TOKENS, _LATER_TOKENS = 500, 60
_READ_CHARS = 6000
# This many identifiers are taken from the opening of what was pasted. A long log names all sorts of things.
_PASTED_NAMES, _EXAMPLE_CHARS = 6, 1500
_LISTS_CHANGES = re.compile(r"^\s*[-*] ", re.MULTILINE)


class Ending(NamedTuple):
    """The end of one episode, and how well the episode matches."""

    statements: list[Stored]
    """The closing turn or the commit, and then what amended it."""
    committed: Stored | None
    """The call that committed the work."""
    evidence: float
    coverage: float
    """The share of the query that the episode's own request has."""
    is_short: bool
    """Whether it is a commit or a talk, which has too few words to match by chance as a long piece of work may."""
    texts: tuple[str, ...]
    """What its evidence was found in."""

    @property
    def time(self) -> int:
        return self.statements[-1].node.occurred_at or 0


def candidates(
    request: Request, prompt: str, is_news: Callable[[Stored], bool], *, carries_on: bool
) -> list[Candidate]:
    """Return how the one or two episodes ended that are clearly about the same thing as the prompt.

    A prompt that `carries_on` with the session's own work is like much earlier work, so only a far closer match counts.
    """
    graph, in_prompt = request.graph, set(terms(prompt[: 10 * _READ_CHARS]))
    asks = request.form == "question" and len(prose.sentences(prompt[:_READ_CHARS], casual=True)) == 1
    text = request.text if asks else _with_names(request.text, prompt)
    same = text == request.text
    subject = Subject(graph, request.ranking if same else _ranking(request, text), text)
    needed = (
        subject.needed
        * (tuning.EVIDENCE_FOR_A_QUESTION if asks else 1)
        * (tuning.EVIDENCE_WHEN_CARRYING_ON if carries_on else 1)
    )
    least = needed if carries_on else tuning.EVIDENCE if asks else tuning.ENOUGH_ALONE * needed
    if sum(subject.weights.values()) < least:
        return []

    def is_answer(ending: Ending) -> bool:
        return (
            asks and not carries_on and ending.coverage >= tuning.ANSWER_COVERAGE and ending.evidence >= tuning.EVIDENCE
        )

    endings = (each for each in _endings(graph, subject, least) if not _is_repeated(each.statements[0], in_prompt))
    best_first = sorted(endings, key=lambda each: (-each.evidence, -each.time))
    found = [each for each in best_first if is_answer(each) or each.evidence >= needed]
    if not (found or asks or carries_on):
        found = (
            best_first[:1] if _stands_out(best_first, needed) else _matching_together(request, best_first[:2], subject)
        )
    offered: list[Candidate] = []
    said: set[str] = set()
    for ending in islice((each for each in found if _is_beside(each, found[0])), 2):
        if ending.statements[0].id in said or not is_news(ending.statements[0]):
            continue
        statements = _with_amendments(request, ending, subject, is_news)
        if not said.isdisjoint(each.id for each in statements) or not is_news(statements[0]):
            continue
        if not (shown := quotation_checks.quotable(request, _fitted(statements, subject.weights))):
            continue
        said.update(each.id for each in statements)
        share = ending.evidence / needed
        rank = (
            min(tuning.ENDING_RANK + tuning.ENDING_RANK_GAIN * math.log2(share), tuning.STRONGEST_NOTE)
            if share >= 1
            else tuning.RANK_ALONE
        )
        rank = tuning.ANSWER if is_answer(ending) else rank
        offered.append(_candidate(_item(graph, shown, ending.committed), rank))
    return offered


def _matching_together(request: Request, best: Sequence[Ending], subject: Subject) -> list[Ending]:
    """Return the best ending if it and its amendment, each of which has a part of the matter, are a match together."""
    evidence = subject.evidence_in(*(text for each in best for text in each.texts))
    if len(best) < 2 or evidence < subject.needed or not all(each.is_short for each in best):
        return []
    is_one = best[1].statements[0] in _with_amendments(request, best[0], subject, lambda _: False)
    return [best[0]._replace(evidence=evidence)] if is_one else []


def checked_passage(request: Request, passage: Candidate, is_news: Callable[[Stored], bool]) -> Iterator[Candidate]:
    """Yield a passage of a turn or a commit with what became of it, or nothing if it may not be told unasked."""
    graph, weights = request.graph, request.ranking.weights
    stored = graph.one(passage.item.id)
    if stored is None or stored.node.kind not in (Kind.TURN, Kind.COMMIT):
        yield passage
        return
    body = passage.body or partial(excerpt, stored.node.text, weights)
    text = body(int(tuning.NOTE_TOKENS * passage.size), count_tokens)
    later = _later_words(graph, [stored], text, _ranking(request, text), is_news)
    said = [(each, excerpt(each.node.text, weights, _LATER_TOKENS, count_tokens)) for each in later]
    shown = [(stored, body(_ITEM_TOKENS - _LATER_TOKENS * len(said), count_tokens) if said else text), *said]
    if not (shown := quotation_checks.quotable(request, shown)):
        return
    item = _item(graph, shown, None)
    whole = passage._replace(item=item, body=partial(excerpt, item.text, {}), size=_size_of(item))
    yield passage if item.text == text else whole


def _is_beside(ending: Ending, best: Ending) -> bool:
    return ending.evidence >= best.evidence * (
        tuning.LATER_RIVAL_ENDING if ending.time > best.time else tuning.RIVAL_ENDING
    )


def _stands_out(best_first: Sequence[Ending], needed: float) -> bool:
    """Tell whether the best ending is nearly a match, and far better than any that chance has brought up beside it."""
    best, rival, *_ = (*(each.evidence for each in best_first), 0, 0)
    return (
        best >= max(tuning.ENOUGH_ALONE * needed, tuning.STANDS_OUT * rival, tuning.LEAST_EVIDENCE)
        and best_first[0].is_short
    )


def _with_names(request: str, prompt: str) -> str:
    """Return the request with the identifiers of what was pasted beside it, as in a trace or an example."""
    names = (
        each for each in dict.fromkeys(later_words.IDENTIFIER.findall(prompt[:_EXAMPLE_CHARS])) if each not in request
    )
    return " ".join((request, *islice(names, _PASTED_NAMES)))


def _ranking(request: Request, text: str) -> Ranking:
    return Ranking(request.graph, text, request.memories, tuning.FOR_PACKAGES)


def _endings(graph: Graph, subject: Subject, least: float) -> Iterator[Ending]:
    """Yield the endings of the threads and commits that match best, less those far short of the `least` evidence."""
    ranking = subject.ranking
    talk = ranking.of_kind(Kind.TURN) & (ranking.corpus.passage <= tuning.UNASKED["task"].deepest)
    for among, ending_of in ((talk, _of_thread), (ranking.of_kind(Kind.COMMIT), _of_commit)):
        groups: dict[str, list[Hit]] = {}
        for hit in ranking.passages(_READ, among=among, at_least=_LEAST_SCORE):
            if hit.matches_itself and (hit.stored.step or 0) >= 0:
                groups.setdefault(hit.stored.node.thread or hit.stored.id, []).append(hit)
        for hits in list(groups.values())[:_FOLLOWED]:
            if subject.evidence_in(*(each.text for each in hits)) >= tuning.ENDING_WORTH_READING * least:
                yield from ending_of(graph, subject, hits)


def _of_thread(graph: Graph, subject: Subject, hits: Sequence[Hit]) -> Iterator[Ending]:
    for episode in closing_statements.episodes_of(graph, (each.stored for each in hits[:_PASSAGES])):
        within = {each.id for each in episode.events}
        if not (closing := episode.closing()):
            continue
        own = [each for each in hits if each.stored.id in within and episode.leads_to(each.stored, closing[0])]
        shown, is_talk = " ".join(_shown(each, subject.weights) for each in closing), episode.is_mostly_talk()
        texts = (shown, *(each.text for each in own[: _PASSAGES * (1 + is_talk)]))
        evidence = subject.evidence_in(*texts)
        if is_talk:
            evidence *= 1 if wording.concludes(shown) or closing[0].node.origin == "human" else tuning.ENDING_REPLY
        elif not (wording.diagnoses(shown) or wording.recalls_a_choice(shown)):
            evidence *= tuning.ENDING_REPORT
        asked = (each.coverage for each in own if each.stored.id == episode.events[0].id and each.passage <= 1)
        yield Ending(closing, episode.commit_after(closing[0]), evidence, max(asked, default=0), is_talk, texts)


def _of_commit(graph: Graph, subject: Subject, hits: Sequence[Hit]) -> Iterator[Ending]:
    commit, data = hits[0].stored, CommitData.of(hits[0].stored)
    shown = _shown(commit, subject.weights)
    if noise_of_commit(commit.node.text, merge=data.merge) or not ("\n" in shown or wording.concludes(shown)):
        return
    changed = graph.linked([commit.id], "out", "affects").get(commit.id, []) if data.files <= _PASSAGES else []
    texts = (shown, *(each.node.text for each in changed))
    evidence = subject.evidence_in(*texts)
    undone = graph.linked([commit.id], "in", "invalidates").get(commit.id, [])
    if not wording.concludes(shown):
        evidence *= tuning.ENDING_REPORT if _LISTS_CHANGES.search(commit.node.text) else tuning.ENDING_REPLY
    yield Ending([commit, *undone], None, evidence, 0, is_short=True, texts=texts)


def _with_amendments(
    request: Request, ending: Ending, asked: Subject, is_news: Callable[[Stored], bool]
) -> list[Stored]:
    """Return an ending's statements, after those of an episode that it amends and before those of one amending it."""
    graph, text = request.graph, _shown(ending.statements[0], asked.weights)
    subject = Subject(graph, _ranking(request, text), text)
    known = {each.id for each in ending.statements}
    related = [
        each
        for each in _endings(graph, subject, subject.needed)
        if each.evidence >= subject.needed and known.isdisjoint(one.id for one in each.statements)
    ]

    def amends(other: Ending) -> bool:
        is_talk = other.is_short and other.statements[0].node.kind == Kind.TURN
        said = " ".join(_shown(each, subject.weights) for each in other.statements)
        return wording.amends(said) or (is_talk and other.evidence >= tuning.SAME_MATTER * subject.needed)

    related.sort(key=lambda each: each.time)
    # An amendment may be to one part of a rule, and needs the rest. A diagnosis that was overturned is not needed.
    rules = (each for each in related if each.time < ending.time and wording.settles(each.statements[0].node.text))
    earlier = list(rules)[-1:] if wording.amends(text) else []
    later = [each for each in related if each.time > ending.time and amends(each)][-1:]
    first, *rest = (one for each in (*earlier, ending, *later) for one in each.statements)
    rest += _later_words(graph, ending.statements, text, subject.ranking, is_news)
    rest.sort(key=time_of)
    return list({each.id: each for each in (first, *rest)}.values())


def _later_words(
    graph: Graph, statements: Sequence[Stored], text: str, ranking: Ranking, is_news: Callable[[Stored], bool]
) -> list[Stored]:
    """Return the first and the last of what the person went on to say of the statements' subject."""
    files = {path for each in statements for path in later_words.changed_files(graph, each)}
    files.update(*(later_words.PATH.findall(each.node.text) for each in statements))
    hits = ranking.passages(_LATER_TURNS, among=ranking.of_kind(Kind.TURN) & (ranking.corpus.passage <= 1))
    later = (each.stored for each in hits if each.matches_itself and time_of(each.stored) > time_of(statements[0]))
    found = later_words.LaterWords(graph).after(
        statements[-1],
        text,
        lambda paths: any(path in files or path.rpartition("/")[2] in files for path in paths),
        list(dict.fromkeys(each.node.thread or "" for each in later if is_news(each)))[:_LATER_THREADS],
    )
    return found[:2] + found[2:][-2:]


def _is_repeated(statement: Stored, in_prompt: Collection[str]) -> bool:
    own = prompts.subject_terms(statement.node.text[:_READ_CHARS])
    return sum(term in in_prompt for term in own) >= tuning.REPEATS_THE_PROMPT * len(own)


def _shown(statement: Stored, weights: Mapping[str, float]) -> str:
    """Return a statement whole or, of a long one, the paragraphs that conclude and are about the subject."""
    node = statement.node
    text = node.text[:_READ_CHARS]
    if node.kind == Kind.COMMIT:
        text = short_forms.commit_message(text, _READ_CHARS, count_tokens)
    if count_tokens(whole := short_forms.tidy(text)) <= _WHOLE_TOKENS:
        return whole
    blocks = prose.blocks(text.replace("\n", "\n\n", node.kind == Kind.COMMIT))

    def worth(block: str) -> float:
        matched = math.fsum(weights[term] for term in weights.keys() & terms(block))
        return (1 + matched) * (1 if wording.concludes(block) else tuning.ENDING_REPORT)

    kept: dict[int, str] = {}
    room = _PART_TOKENS
    for place in sorted(range(len(blocks)), key=lambda each: -worth(blocks[each])):
        block = blocks[place] if kept else excerpt(blocks[place], weights, _WHOLE_TOKENS, count_tokens)
        if kept and (count_tokens(block) > room or worth(block) < 1):
            break
        kept[place], room = block, room - count_tokens(block)
    lines = [f"{ELLIPSIS} " * (place > 0 and place - 1 not in kept) + kept[place] for place in sorted(kept)]
    return "\n".join(lines) + f" {ELLIPSIS}" * (len(blocks) - 1 not in kept)


def _fitted(statements: Sequence[Stored], weights: Mapping[str, float]) -> list[tuple[Stored, str]]:
    """Return each statement with the words of it that are shown, which together fit in one item."""
    shown = [(each, _shown(each, weights)) for each in statements]
    if sum(count_tokens(text) for _, text in shown) > _ITEM_TOKENS:
        shown = [(each, excerpt(text, weights, _ITEM_TOKENS // len(shown), count_tokens)) for each, text in shown]
    return shown


def _candidate(item: Item, rank: float) -> Candidate:
    reason, body = "is how an earlier episode on this subject ended", partial(excerpt, item.text, {})
    return Candidate(item, kind_of(item.kind).section, reason, rank, body=body, size=_size_of(item))


def _size_of(item: Item) -> float:
    """Return a size that holds an item whole, since a cut could take away what amends the rest."""
    return count_tokens(item.text) / tuning.NOTE_TOKENS + 1


def _item(graph: Graph, shown: Sequence[tuple[Stored, str]], committed: Stored | None) -> Item:
    """Return one item for a statement and its amendments, so that it is never given without them."""
    (statement, text), *amendments = shown
    first, *later = to_items(graph, [each for each, _ in shown])
    lines = [text, *quotation_checks.missing_files(graph, statement, text)]
    if committed and committed.node.thread == statement.node.thread:
        lines.append(f"(Committed as {CallData.of(committed).commits[0][:7]}.)")
    for item, (_, said) in zip(later, amendments, strict=True):
        lines.append(later_words.line(renderer.date_of(item), renderer.role_of(item), said))
    quoted = [*(each for each, _ in amendments), *filter(None, [committed])]
    return replace(
        first,
        text="\n".join(lines),
        labels=tuple(sorted({*first.labels, *(label for each in quoted for label in each.node.labels)})),
        details=first.details | {"quotes": sorted(each.id for each in quoted)},
    )
