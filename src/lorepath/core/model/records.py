"""What readers yield. A record says what a source holds, and knows nothing of projects or the store.

Text in a record is not yet redacted. Lines count from 1, spans include both ends, and times are
milliseconds (see `model.clock`), or None when the source gives none.
"""

from typing import Any, Literal

from msgspec import Struct

Origin = Literal["human", "agent", "tool", "document"]


class Skip(Struct, frozen=True):
    """Part of a source that could not be read. The reason never quotes the source's text."""

    reason: str
    line: int | None = None
    quiet: bool = False
    """Whether nothing is lost by the skip, so that it is counted and draws no warning."""


# Conversations

ORIGINAL, VERBATIM, RETOLD, WORDS_ONLY = range(4)
"""How faithful a copy of a session a file is, from the best to the worst."""

SAME_TIME, SAME_WORDS = "time", "words"
"""The values of `copied` in an event's data. The event was taken over from another thread under a key of its own, and
has the time of its original, or perhaps only the words."""

UNNAMED_PROVIDER = "unnamed"
"""The provider at an address of the user's own, which a transcript does not give."""


class ThreadRecord(Struct, frozen=True, kw_only=True):
    """A conversation. It comes before its events, and again whenever more of it becomes known.

    A field left None keeps the value that it had.
    """

    key: str
    """The thread's key, unique across vendors and independent of the file's place: `claude:<session id>`."""
    ref: str | None = None
    """The vendor's own id for the conversation."""
    title: str | None = None
    cwd: str | None = None
    """The folder that the thread started in. The first record of a thread decides its project."""
    remote: str | None = None
    branch: str | None = None
    """The git branch that it started on, which helps to place a worktree that has been removed."""
    parent: str | None = None
    """For a subagent, the key of the thread that started it."""
    head: str | None = None
    """The key of the live path's last event, given after that event, where file order does not tell."""
    general: bool = False
    """Whether the thread is from a general chat product, and so belongs to no project unless the user names one."""
    errand: bool = False
    """Whether the host ran the thread for its own ends, as to review an approval. It has no events and is not kept."""
    speaker: str | None = None
    """The person whose session it was, if that is not the owner."""
    copy: int = ORIGINAL
    """How much another program lost in copying the thread of this key. The store keeps the best that it meets."""
    form: Literal["", "full", "brief"] = ""
    """Which form this is of a session that its host writes more than once. A brief one lacks the tools' results.

    The whole thread follows, as one path, and then this record again with its `head`.
    """
    former_key: str | None = None
    """The key under which an earlier release stored a `form` of the thread apart."""
    providers: tuple[str, ...] = ()
    """Who ran its model, by the host's own names or as `UNNAMED_PROVIDER`. They are added to those that it had."""


class EventRecord(Struct, frozen=True, kw_only=True):
    """One step of a conversation. docs/formats.md lists each kind with its `data`.

    Events form a tree in which only a real divergence gives a parent two children. The last one read is
    the end of the live path.
    """

    thread: str
    key: str
    """The event's key, unique across vendors and the same in every file that repeats the record."""
    parent: str | None
    """The key of the event before it on its path, or None at a root."""
    kind: str
    origin: Origin
    text: str = ""
    ref: str | None = None
    line: int | None = None
    occurred_at: int | None = None
    speaker: str | None = None
    data: dict[str, Any] = {}
    inherited: bool = False
    """Whether this is a copy of another thread's event, as in a fork. The original replaces it once that is read."""


class Checkpoint(Struct, frozen=True):
    """A place from which a later read may start, since all before it has been yielded.

    `state` is stored as it is: it holds ids and counts, never the source's text.
    """

    offset: int
    line: int
    state: bytes = b""


TranscriptRecord = ThreadRecord | EventRecord | Checkpoint | Skip


# Documents


class Section(Struct, frozen=True, kw_only=True):
    """The text under one heading, up to the next heading of any level. A long one comes in parts."""

    key: str
    """The section's key, unique in its document and made from the headings, so that it outlives edits to the text."""
    headings: tuple[str, ...]
    text: str
    start_line: int
    end_line: int
    links: tuple[str, ...] = ()
    """Relative link targets, as written but unquoted, with any `#anchor`."""
    wiki_links: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """Code spans that look like a file's or a folder's path."""


class Term(Struct, frozen=True, kw_only=True):
    """An entry of a glossary."""

    name: str
    definition: str
    aliases: tuple[str, ...] = ()
    start_line: int
    end_line: int


class Document(Struct, frozen=True, kw_only=True):
    """A Markdown file, cut into sections."""

    title: str | None
    front_matter: dict[str, Any]
    """Plain JSON values, with lower-case keys at the top."""
    sections: tuple[Section, ...]
    terms: tuple[Term, ...] = ()


class Rule(Struct, frozen=True, kw_only=True):
    """One instruction of a rule file, verbatim."""

    headings: tuple[str, ...]
    lead: str | None = None
    """The sentence, parent bullet or table header without which the rule cannot be understood."""
    text: str
    start_line: int
    end_line: int


class RuleFile(Struct, frozen=True, kw_only=True):
    """A file of instructions for agents, and the paths that it governs."""

    rules: tuple[Rule, ...]
    folder: str = ""
    """The folder that the file governs, from the project's root; empty for the whole project."""
    globs: tuple[str, ...] = ()
    """The files that its front matter limits it to."""
    imports: tuple[str, ...] = ()
    """The targets of the file's `@path` imports, as written."""
    labels: tuple[str, ...] = ()


class Passage(Struct, frozen=True, kw_only=True):
    """A part of a decision record: an option with its reason, a consequence, an assumption."""

    text: str
    reason: str | None = None
    start_line: int
    end_line: int


class DecisionLink(Struct, frozen=True, kw_only=True):
    """A link to another record, by the path as written or, failing that, by its number."""

    relation: Literal["supersedes", "superseded_by", "amends", "amended_by", "depends_on"]
    path: str | None = None
    number: int | None = None


class CitedLines(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Evidence as it was when it was cited, by which any clone can tell whether it has changed."""

    citation: str
    fingerprints: tuple[str, ...]
    """The fingerprints of the cited lines, the latest version first."""
    commit: str | None = None
    excerpt: tuple[str, ...] = ()


class DecisionRecord(Struct, frozen=True, kw_only=True):
    """A decision as its file states it, such as an ADR."""

    title: str
    number: int | None = None
    status: str = "unknown"
    date: int | None = None
    question: Passage | None = None
    """The context or problem statement."""
    choice: Passage | None = None
    """What was decided, with the reason where one is given."""
    alternatives: tuple[Passage, ...] = ()
    consequences: tuple[Passage, ...] = ()
    assumptions: tuple[Passage, ...] = ()
    open_questions: tuple[Passage, ...] = ()
    evidence: tuple[Passage, ...] = ()
    """The evidence, in which each text is a citation: `path` or `path:A-B`."""
    cited: tuple[CitedLines, ...] = ()
    contradictions: tuple[Passage, ...] = ()
    invalidations: tuple[Passage, ...] = ()
    review_by: int | None = None
    affects: tuple[str, ...] = ()
    links: tuple[DecisionLink, ...] = ()
    confidence: float | None = None
    reversibility: str | None = None
    recorded_id: str | None = None
    """The id of the decision that Lorepath wrote this file from."""


class Manifest(Struct, frozen=True, kw_only=True):
    """A package as its manifest describes it."""

    ecosystem: str
    name: str | None
    description: str | None = None
    dependencies: tuple["Dependency", ...] = ()


class Dependency(Struct, frozen=True, kw_only=True):
    """A package that a manifest requires."""

    name: str
    constraint: str | None = None
    group: str | None = None
    """`dev`, an extra's name and the like; None for a dependency that is always needed."""
    line: int | None = None


class Ownership(Struct, frozen=True, kw_only=True):
    """A line of a CODEOWNERS file."""

    pattern: str
    owners: tuple[str, ...]
    line: int


# Git


Unknown = Literal["renames", "paths", "parents"]
"""What a clone lacks the objects to tell about a commit: its edited renames; or any of its files, for want of
trees or, at a shallow clone's boundary, of its parents."""


class Commit(Struct, frozen=True, kw_only=True):
    """One git commit, with the files that it changed."""

    hash: str
    author: str
    email: str
    """Author and email are as `.mailmap` resolves them."""
    aliases: tuple[str, ...] = ()
    """The name and email as they were committed, where those differ."""
    occurred_at: int
    message: str
    merge: bool = False
    paths: tuple[str, ...] = ()
    renames: tuple[tuple[str, str], ...] = ()
    """The old and the new path of each renamed file."""
    reverts: tuple[str, ...] = ()
    moved_folders: tuple[tuple[str, str], ...] = ()
    unknown: Unknown | None = None
