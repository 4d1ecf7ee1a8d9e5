"""This module finds the reasons that commits and conversations state, each with the files that it is about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from lorepath.core.model.data import CommitData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored, time_of
from lorepath.core.model.noise import noise_of_commit
from lorepath.core.text.frame import without_own_output
from lorepath.core.text.passage_traits import explains
from lorepath.core.text.prose import questions
from lorepath.core.text.tokens import count_tokens
from lorepath.core.text.typed_text import typed_text
from lorepath.memories.changes.named_code import NamedCode, identifiers, words_in
from lorepath.memories.changes.stated_reasons import ARGUED, HINTED, STATED, WEAK, Statement, amends, statement_in
from lorepath.memories.conversation.exchanges import conclusions, edited, exchanges_in
from lorepath.memories.conversation.plans import pasted_plan
from lorepath.memories.files.roles import role_of
from lorepath.store.file_history import commits_changing

# With what a note says around its quotation, these fill the room that one note has.
_COMMIT_TOKENS, _TURN_TOKENS = 145, 165
_TRAILER = re.compile(
    r"^(?:[A-Z][a-z]+(?:-[A-Za-z]+)+: .*|\W*Generated with \[.*|This reverts commit .*|\(cherry picked .*"
    r"|(?:Fixes|Closes|Refs?|Resolves):? #?\S+|https?://\S+)$",
    re.MULTILINE,
)
_HOUSEKEEPING = re.compile(r"(?:docs?|tests?|style|wip)[(:]", re.IGNORECASE)
_DIAGNOSIS = re.compile(r"root cause|diagnosis|rationale|why\b", re.IGNORECASE)
_HEADING = re.compile(r"^## ", re.MULTILINE)
_PULL_NUMBER, _SQUASHED = re.compile(r".*\(#\d+\)\n"), re.compile(r"\n\n\* (?=.*\n\n)")
_BULK_FILES, _MOST_SQUASHED, _LATER_COMMITS = 20, 12, 20
# Work on so few source files is about them all, named or not, if each comes with no more than a test and a page.
_FEW_FILES, _FILES_FOR_EACH = 2, 3
_REQUEST_CHARS, _REQUESTS_OF_A_TOPIC = 1500, 3


@dataclass
class Reason:
    """A statement, with where it was made and what it is about."""

    ground: Stored
    statement: Statement
    quoted_from: str
    files: list[str]
    names: list[str]
    """The identifiers that it speaks of."""
    confidence: float = 0.0
    remark: str = ""
    """What became of it."""
    also_from: list[Stored] = field(default_factory=list)
    """The further grounds that the remark rests on."""
    earlier: "Reason | None" = None
    """An earlier statement on its subject, which is told with this one or not at all."""
    stands: bool = False
    """Whether all the lines that its commit wrote are still there."""
    is_followed: bool = False
    """Whether it is another reason's `earlier`."""

    @property
    def time(self) -> tuple[int, int]:
        return time_of(self.ground)


def day_of(ground: Stored) -> str:
    return datetime.fromtimestamp((ground.node.occurred_at or 0) / 1000, UTC).date().isoformat()


def later_commits(code: NamedCode, reason: Reason, paths: Sequence[str]) -> list[Stored]:
    """Return the latest of the commits that have changed these files since a reason was stated."""
    artifacts = {each for path in paths for each in code.checkout.ids_through_renames(path)}
    found = commits_changing(code.checkout.graph, sorted(artifacts), _LATER_COMMITS)
    return [each for each in found if time_of(each) > reason.time]


def body_of(commit: Stored) -> str:
    return _TRAILER.sub("", commit.node.text.partition("\n")[2]).strip()


def statement_of(commit: Stored) -> Statement | None:
    """Return what a commit's message says of why, unless a program wrote it or it is a bulk change."""
    node, data = commit.node, CommitData.of(commit)
    if data.files > _BULK_FILES or "[bot]" in f"{data.email}{node.speaker}":
        return None
    if not ("\n" in node.text or explains(node.text)) or noise_of_commit(node.text, merge=data.merge):
        return None
    if not body_of(commit):
        own = statement_in(node.text.partition("\n")[0], _COMMIT_TOKENS)
        return own if own and own.has_cause else None
    messages = _SQUASHED.split(node.text) if _PULL_NUMBER.match(node.text) else [node.text]
    found = []
    for subject, _, body in (each.partition("\n") for each in messages[:_MOST_SQUASHED]):
        # The subject often is the choice, for which the body gives the reason.
        own = statement_in(_TRAILER.sub("", body), _COMMIT_TOKENS - count_tokens(subject)) if body.strip() else None
        if own and own.strength > WEAK and (own.has_rule or own.has_cause or not _HOUSEKEEPING.match(subject)):
            found.append(own._replace(quote=f"{subject.rstrip('.')}. {own.quote}"))
    return max(found, key=lambda each: each.strength, default=None)


def may_give_a_reason(event: Stored) -> bool:
    """Return whether a commit or a turn is worth reading for its files."""
    if event.node.kind == Kind.COMMIT:
        return statement_of(event) is not None
    found = statement_in(event.node.text, _TURN_TOKENS)
    return found is not None and found.strength > WEAK


def in_commits(code: NamedCode, commits: Sequence[Stored]) -> Iterator[Reason]:
    stated = [(each, found, identifiers(found.quote)) for each in commits if (found := statement_of(each))]
    touched = code.checkout.changed_by([each for each, _, _ in stated])
    for (commit, statement, names), paths in zip(stated, touched, strict=True):
        if files := _among_changed(code, statement, names, paths, CommitData.of(commit).files):
            yield Reason(commit, statement, commit.node.speaker or "", files, names)


def _among_changed(code: NamedCode, said: Statement, names: list[str], paths: list[str], count: int) -> list[str]:
    """Return the changed files that a statement names, or else all of them, if they are few and most of the work."""
    changed = code.sources(paths)
    named = code.files_named(said.quote, names, changed) if changed and count > 1 else []
    return named or changed * (len(changed) <= _FEW_FILES and count <= _FILES_FOR_EACH * len(changed))


def in_thread(code: NamedCode, events: Sequence[Stored]) -> Iterator[Reason]:
    """Yield the reasons on a thread's live path: in closing statements, the person's words and a plan's opening."""
    exchanges = exchanges_in([each for each in events if not each.node.speaker])
    closing = {each.id for exchange in exchanges for each in conclusions(exchange)}
    requests: list[str] = []
    last = None
    for place, exchange in enumerate(exchanges):
        edits = edited(exchange)
        edits_again = place > 0 and not set(edits).isdisjoint(edited(exchanges[place - 1]))
        requests = [*requests[-_REQUESTS_OF_A_TOPIC + 1 :], exchange[0].node.text[:_REQUEST_CHARS]]
        for event, said, speaker in _statements(exchange, closing, bool(edits), place > 0, edits_again):
            names = identifiers(said.quote)
            if edits:
                files = _among_changed(code, said, names, edits, len(edits))
            elif not (files := code.files_named(said.quote, names)) and last and said.amends:
                files, names = last.files, [*last.names]
            elif not files and (said.has_rule or not said.is_english):
                files, names = _asked_about(code, said, requests)
            # Settings and assets are often edited or named in passing, above all in a report of work.
            if not (said.has_rule or said.amends) or (edits and speaker != "user"):
                named = said.quote if said.has_cause or said.has_rule else ""
                files = [each for each in files if role_of(each) != "other" or each.rpartition("/")[2] in named]
            if not (edits or said.has_rule or said.amends):  # It told how the code stood before those edits.
                afterwards = edited([each for later in exchanges[place + 1 :] for each in later]) if files else []
                files = [each for each in files if each not in afterwards]
            if files and not event.node.inherited:
                last = Reason(event, said, speaker, files, names)
                yield last


def _asked_about(code: NamedCode, said: Statement, requests: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the files and the names of a function that goes by a plain word, or that only the question names."""
    own = set(words_in(said.quote))
    for request in map(typed_text, reversed(requests)):
        names = [*identifiers(request), *(each for each in words_in(request) if each in own)]
        if files := code.files_named(request, list(dict.fromkeys(names))):
            return files, names
    return [], []


def _statements(
    exchange: Sequence[Stored], closing: set[str], edits: bool, in_discussion: bool, edits_again: bool
) -> Iterator[tuple[Stored, Statement, str]]:
    """Yield an exchange's statements, each with its event and with whose word it is."""
    request = exchange[0]
    plan = pasted_plan(request.node.text)
    if plan and edits and (found := _diagnosis_in(plan)):
        yield request, found, "plan"
    typed = "" if plan else typed_text(request.node.text)
    told = statement_in(typed, _TURN_TOKENS)
    # When a person tells something, and the agent answers with words alone, it is restating a ruling.
    only_words = all(each.node.kind == Kind.TURN for each in exchange)
    settles = bool(typed and (in_discussion or told)) and only_words and not questions(typed)
    answers, concluded = [each for each in exchange if each.id in closing], []
    for turn in answers:
        if found := statement_in(without_own_output(turn.node.text), _TURN_TOKENS):
            found = found._replace(amends=found.amends or (not edits and amends(typed)))
            rules = settles and found.is_most and not found.reports_work
            if strength := max(_strength_in_a_chat(found, edits), HINTED * rules):
                concluded.append((turn, found._replace(strength=strength, has_rule=found.has_rule or rules), "agent"))
    # Most of what a person says must be so is a request, which the edits then meet.
    if told and told.has_rule and (told.has_cause or (told.strength == ARGUED and not edits)):
        yield request, told._replace(strength=STATED), "user"
    elif told and told.strength > WEAK and answers and not concluded:
        # Where the agent only acknowledges a ruling, or takes its own edit back, the person's words are all there is.
        acknowledged = settles and all(len(each.node.text) < len(typed) for each in answers)
        if acknowledged or (edits_again and told.amends and told.is_most):
            yield request, told._replace(strength=min(max(told.strength, HINTED), STATED)), "user"
    yield from concluded


def _diagnosis_in(plan: str) -> Statement | None:
    """Return the cause that a plan names in its opening or under a heading for that. Its steps are no reasons."""
    title, *sections = _HEADING.split(plan)
    found = statement_in("\n\n## ".join([title, *sections[:1], *filter(_DIAGNOSIS.match, sections[1:])]), _TURN_TOKENS)
    return found._replace(strength=min(found.strength, STATED)) if found and found.has_cause else None


def _strength_in_a_chat(said: Statement, edits: bool) -> float:
    """Return how surely an agent's words are a reason. It writes prose about everything, so less than in a commit."""
    if edits or (said.reports_work and not said.amends):
        return said.strength if said.has_rule or said.has_cause else HINTED * (said.strength >= STATED)
    # A line out of a long answer, such as a review or a survey, settles nothing.
    if said.strength == ARGUED or (said.is_most and (said.strength >= HINTED or not said.is_english)):
        return said.strength
    return WEAK if said.amends else 0.0
