"""The tools. Each takes checked arguments, calls `Memory`, and gives what the CLI's `--json` gives."""

import math
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from lorepath.api.memory import Memory
from lorepath.core.model.items import ItemWithTurns
from lorepath.core.model.kinds import Kind
from lorepath.interfaces.mcp.results import MAX_TOKENS, conversation, explained, fits, listed_files, quoted, to_read
from lorepath.recall import renderer

MAX_HITS = 25
DIRECTIVES_PAGE = 50

Count = Annotated[int, Meta(ge=1)]
# A host always loads `recall`, so its definition alone spends tokens on explaining `terms`.
_TERMS = (
    "Always give 2-4 guesses at the answer's wording, a few keywords each: synonyms, identifiers, error text, "
    "the project's other languages."
)
Facet = Literal["directives", "communication", "coding_style", "stack", "workflow", "environment", "anti_preferences"]


class Result(NamedTuple):
    """What a tool gives back."""

    value: object
    text: str | None = None
    """What the agent reads, where that is better than the JSON."""


class Tool(NamedTuple):
    """One tool: how it is offered, and the function behind it."""

    name: str
    description: str
    arguments: type[Struct]
    call: Callable[[Memory, Any], Result]
    returns: tuple[str, ...]
    writes: bool


TOOLS: dict[str, Tool] = {}
_Call = Callable[[Memory, Any], Result]


def _tool(arguments: type[Struct], *returns: str, writes: bool = False) -> Callable[[_Call], _Call]:
    def register(call: _Call) -> _Call:
        description = " ".join((call.__doc__ or "").split())
        TOOLS[call.__name__] = Tool(call.__name__, description, arguments, call, returns, writes)
        return call

    return register


class _Arguments(Struct, forbid_unknown_fields=True):
    """A tool's arguments, checked. This base has none."""


class _RecallArguments(_Arguments):
    """The arguments of `recall`."""

    query: str = ""
    terms: Annotated[tuple[str, ...], Meta(description=_TERMS)] = ()
    thread: Annotated[str, Meta(description="Id to resume, or latest")] = ""
    max_tokens: Count | None = None


@_tool(_RecallArguments, "id", "text", "tokens", "items")
def recall(memory: Memory, given: _RecallArguments) -> Result:
    """Get rules, decisions, past talk and docs. Call before a task or answer."""
    thread, budget = given.thread or None, min(given.max_tokens, MAX_TOKENS) if given.max_tokens else None
    package = memory.recall(given.query, terms=given.terms, thread=thread, max_tokens=budget)
    while not fits(package.text):  # The blueprint's own budget may be larger.
        budget = MAX_TOKENS if package.tokens > MAX_TOKENS else min(budget or MAX_TOKENS, package.tokens) * 3 // 4
        package = memory.recall(given.query, terms=given.terms, thread=thread, max_tokens=budget)
    return Result(package, package.text or renderer.unknown(package.unmatched) or "Nothing remembered bears on this.")


class _SearchArguments(_Arguments):
    """The arguments of `search`."""

    query: str
    terms: tuple[str, ...] = ()
    k: Count = 10
    memory: Literal["reasoning", "conversation", "knowledge", "persona"] | None = None


@_tool(_SearchArguments, "hits")
def search(memory: Memory, given: _SearchArguments) -> Result:
    """Search talk, docs and commits. Add terms as in recall."""
    hits = memory.search(given.query, min(given.k, MAX_HITS), terms=given.terms, memory=given.memory)
    return Result({"hits": hits}, quoted(hits, " ".join((given.query, *given.terms))))


class _FilesArguments(_Arguments):
    """The arguments of `files_to_change`."""

    query: str
    k: Count = 5


@_tool(_FilesArguments, "files")
def files_to_change(memory: Memory, given: _FilesArguments) -> Result:
    """Find a task's files and tests before searching code."""
    found = memory.files(given.query, min(given.k, MAX_HITS))
    return Result({"files": found}, listed_files(found))


class _ShowArguments(_Arguments):
    """The arguments of `show`."""

    id: str
    around: Annotated[int, Meta(description="Turns on each side")] = 0


@_tool(_ShowArguments, "id", "text")
def show(memory: Memory, given: _ShowArguments) -> Result:
    """Read an item or thread."""
    item = memory.show(given.id, around=given.around)
    if isinstance(item, ItemWithTurns):
        return Result(item, conversation(item))
    paths = item.details["paths"] if item.kind == Kind.COMMIT else ()
    shown = replace(item, text=f"{item.text}\n\nFiles: {', '.join(paths)}") if paths else item
    return Result(item, quoted([shown], tokens=MAX_TOKENS // 2))


class _WhyArguments(_Arguments):
    """The arguments of `why`."""

    query: Annotated[str, Meta(description="Words, id, commit or PATH:A-B")]
    terms: tuple[str, ...] = ()


@_tool(_WhyArguments, "decisions")
def why(memory: Memory, given: _WhyArguments) -> Result:
    """Why it was chosen, and if it still holds. Add terms as in recall."""
    answer = memory.decisions.why(given.query, terms=given.terms)
    return Result(answer, explained(answer, " ".join((given.query, *given.terms))))


@_tool(_Arguments, "items")
def stale(memory: Memory, given: _Arguments) -> Result:
    """List stale decisions."""
    items = memory.decisions.stale()
    return Result({"items": items, "truncated": False}, quoted(items, title="Stale"))


class _ImpactArguments(_Arguments):
    """The arguments of `impact`."""

    query: str


@_tool(_ImpactArguments, "items")
def impact(memory: Memory, given: _ImpactArguments) -> Result:
    """List decisions resting on a path or id."""
    found = memory.decisions.impact(given.query)
    title = "Depends on it; there are more than these" if found.truncated else "Depends on it"
    return Result({"items": list(found), "truncated": found.truncated}, quoted(list(found), title=title))


class _WhatWorkedArguments(_Arguments):
    """The arguments of `what_worked`."""

    query: str = ""


@_tool(_WhatWorkedArguments, "items")
def what_worked(memory: Memory, given: _WhatWorkedArguments) -> Result:
    """Get an error's fix, or the command to test, lint or build."""
    items = [*memory.lessons.list(given.query)[:MAX_HITS], *memory.how(given.query)]
    return Result({"items": items}, quoted(items, title="What worked"))


class _RememberArguments(_Arguments):
    """The arguments of `remember`."""

    text: str
    files: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    always: bool = False
    supersedes: str = ""


@_tool(_RememberArguments, "id", writes=True)
def remember(memory: Memory, given: _RememberArguments) -> Result:
    """Leave a short note, never a rule, with narrow cues that bring it up."""
    return Result({"id": memory.remember(**{name: getattr(given, name) for name in given.__struct_fields__})})


class _RejectedOption(_Arguments):
    """An option that a decision dropped."""

    option: str
    reason: str


class _RecordDecisionArguments(_Arguments):
    """The arguments of `record_decision`."""

    title: str
    because: str = ""
    question: str = ""
    rejected: tuple[_RejectedOption, ...] = ()
    assume: tuple[str, ...] = ()
    evidence: Annotated[tuple[str, ...], Meta(description="PATH:A-B")] = ()
    affects: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()


@_tool(_RecordDecisionArguments, "id", writes=True)
def record_decision(memory: Memory, given: _RecordDecisionArguments) -> Result:
    """Record a design decision."""
    fields = {name: getattr(given, name) for name in given.__struct_fields__}
    fields["rejected"] = [(each.option, each.reason) for each in given.rejected]
    return Result({"id": memory.decisions.record(**fields)})


class _RecordOutcomeArguments(_Arguments):
    """The arguments of `record_outcome`."""

    id: str
    text: str
    result: Literal["succeeded", "failed", "mixed"] | None = None
    invalidates: bool = False


@_tool(_RecordOutcomeArguments, "id", writes=True)
def record_outcome(memory: Memory, given: _RecordOutcomeArguments) -> Result:
    """Record a decision's outcome."""
    outcome = memory.decisions.outcome(given.id, given.text, result=given.result, invalidates=given.invalidates)
    return Result({"id": outcome})


class _SearchPersonaArguments(_Arguments):
    """The arguments of `search_persona`."""

    query: str
    terms: tuple[str, ...] = ()
    k: Count = 10
    facet: Facet | None = None


@_tool(_SearchPersonaArguments, "hits")
def search_persona(memory: Memory, given: _SearchPersonaArguments) -> Result:
    """Search user preferences. Lower tier wins."""
    hits = memory.persona.search(given.query, min(given.k, MAX_HITS), terms=given.terms, facet=given.facet)
    return Result({"hits": hits}, quoted(hits, " ".join((given.query, *given.terms))))


class _PageArguments(_Arguments):
    """The arguments of a tool that answers in pages."""

    page: Count = 1


@_tool(_PageArguments, "hits")
def list_directives(memory: Memory, given: _PageArguments) -> Result:
    """List the rules."""
    rules = memory.persona.directives()
    pages, start = math.ceil(len(rules) / DIRECTIVES_PAGE), (given.page - 1) * DIRECTIVES_PAGE
    hits = rules[start : start + DIRECTIVES_PAGE]
    paging = {"page": given.page, "pages": pages} if pages > 1 else {}
    return Result({"hits": hits, **paging}, quoted(hits, title=f"Rules, page {given.page} of {pages}", tokens=90))


@_tool(_Arguments, "facets", "tiers", "sources")
def persona_overview(memory: Memory, given: _Arguments) -> Result:
    """Describe the user."""
    return Result(memory.persona.overview())


class _DistillArguments(_Arguments):
    """The arguments of `distill_persona`."""

    batch: int | None = None
    observations: tuple[dict[str, str], ...] = ()
    notes: tuple[dict[str, Any], ...] = ()
    confirms: tuple[dict[str, Any], ...] = ()


@_tool(_DistillArguments, "batch", writes=True)
def distill_persona(memory: Memory, given: _DistillArguments) -> Result:
    """For the distill prompt only."""
    found = memory.persona.distill_batch(given.batch, given.observations, notes=given.notes, confirms=given.confirms)
    return Result(found, to_read(found))
