"""Typed views of a node's `data`, which is stored as it was given: `CallData.of(node).command`.

Whatever an older version or another program stored is upgraded here, on read, and reading never fails.
docs/formats.md says what the keys of events mean.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Protocol, Self

import msgspec
from msgspec import Struct

from lorepath.core.model.items import Item

INTERNAL: tuple[str, ...] = ("repeats", "hash", "fingerprint", "waives", "position", "content", "sent", "also_in")
INTERNAL += ("conditions", "names", "runs")
INTERNAL += ("trigger", "signatures", "marks", "failed_at", "machine", "said", "strength", "vouched", "paused")
INTERNAL += ("error_lines", "parsed")
INTERNAL += ("copied", "holds_copies", "shared_until")
"""The keys that are left out of an item's `details`."""

_RESULT_HEAD = re.compile(r"\A(?:Tests \w+: [^\n]*\n?|(?:\S+ failed: )+)(?:Exit code \d+\n?)?")


class _HasData(Protocol):
    """A node, stored or not, or a reader's record."""

    @property
    def data(self) -> dict[str, Any]: ...


class Data(Struct, frozen=True):
    """The keys that a node of any kind may have."""

    reason: str | None = None
    repeats: bool = False  # Its text is also in another node, which is the one that is searched.
    counted: bool = False  # It is worked out afresh from all that is stored, and is no one's statement.
    aside: bool = False  # An event that lies beside its thread's path.
    copied: str = ""  # An event that a fork or an import took over: `SAME_TIME` or `SAME_WORDS`.

    @classmethod
    def of(cls, holder: _HasData | Item) -> Self:
        """A node's data, or an item's details, in this shape. A key that is missing or unusable has its default."""
        stored = holder.details if isinstance(holder, Item) else holder.data
        try:
            return msgspec.convert(stored, cls)
        except (ValueError, msgspec.ValidationError):
            return cls(**dict(_upgraded(stored, cls)))


def _upgraded(stored: dict[str, Any], shape: type[Data]) -> Iterator[tuple[str, Any]]:
    """Each value as it is, or else as a flag, as text, or as a list of texts or of options."""
    for field in msgspec.structs.fields(shape):
        if not (value := stored.get(field.encode_name)) and (value is None or field.type is not bool):
            continue
        listed = value if isinstance(value, list | tuple) else [value]
        options = [each if isinstance(each, dict) else {"text": each} for each in listed]
        options = [{key: str(text) for key, text in each.items() if text} for each in options]
        for form in (bool(value),) if field.type is bool else (value, str(value), list(map(str, listed)), options):
            with suppress(ValueError, msgspec.ValidationError):
                yield field.name, msgspec.convert(form, field.type, strict=False)
                break


class ThreadData(Data, frozen=True):
    """Where a thread came from."""

    vendor: str | None = None
    parent_thread: str | None = None
    sent: bool = False  # The user named its project.
    copy: int = 0  # As `ThreadRecord.copy`: above 0, it was read from another program's copy.
    also_in: tuple[str, ...] = ()  # The other names that its file has had.
    vouched: bool = False  # Its file lies in a project, and there was evidence that it is the owner's.
    paused: bool = False  # Part of it was said while capture was stopped.
    providers: tuple[str, ...] = ()  # As `ThreadRecord.providers`.
    holds_copies: bool = False  # It has `copied` events, whose originals have not been read.
    shared_until: tuple[str, ...] = ()  # The last `copied` event that was left out, and the original of that.


class TurnData(Data, frozen=True):
    """How a message came to be sent."""

    mid_turn: bool = False
    stock: bool = False
    scripted: bool = False
    for_speaker: bool = False  # Its speaker is the person whose agent wrote it.


class CallData(Data, frozen=True):
    """A tool call, or what came of it: an edit, a test run, a failure or a refusal."""

    tool: str = ""
    call_id: str = ""
    command: str = ""
    paths: tuple[str, ...] = ()
    cwd: str = ""
    root: str = ""  # The project's root as the thread knew it, if the thread was placed by its work.
    status: str = ""
    commits: tuple[str, ...] = ()
    call: str = ""
    passed: bool = True
    failed: bool = False
    exit_status: int | None = None
    inferred: bool = False
    line_marks: tuple[str, ...] = ()  # Checksums of its output's first and last lines. Their text is not kept.
    error_lines: str = ""  # What a failed call printed, without the heading that the event's text has.

    @classmethod
    def of_event(cls, node: _HasData, text: str, *, is_call: bool) -> Self:
        """Return an event's data, with the fields that an older reader or a program gave only in its text."""
        data = cls.of(node)
        if is_call and not (data.tool and (data.command or data.paths)):
            tool, _, rest = text.partition(": ")
            command = data.command or ("" if data.paths else rest)
            return msgspec.structs.replace(data, tool=data.tool or tool, command=command)
        if (data.failed or not data.passed) and "error_lines" not in node.data:
            return msgspec.structs.replace(data, error_lines=_RESULT_HEAD.sub("", text))
        return data


class Option(Struct, frozen=True):
    """One of the answers that a question offered."""

    text: str = ""
    description: str | None = None


class EventData(Data, frozen=True):
    """The events that steer a thread: plans, answers, transitions, assertions and activations."""

    form: str = "plan"
    task: str | None = None
    question: str = ""
    options: tuple[Option, ...] = ()
    change: str | None = None
    key: str | None = None
    package: str = ""
    items: tuple[str, ...] = ()


class ReasoningData(Data, frozen=True):
    """A decision or a part of one. Times are milliseconds."""

    position: int = 0  # Its place among the parts that were recorded together.
    number: int | None = None
    reversibility: str | None = None
    made_by: str = ""
    found: bool = False  # It is a quotation that nobody recorded or promoted, and `made_by` says of what.
    slight: bool = False  # It was found, and only steers a session.
    paths: tuple[str, ...] = ()  # The files that a found decision names.
    note: str | None = None
    review_by: int | None = None
    next_review: int | None = None
    waives: tuple[str, ...] = ()  # The signatures of the causes of staleness that a confirmation sets aside.
    hash: str = ""
    fingerprint: tuple[dict[str, Any], ...] = ()  # For evidence, each version of the cited lines.
    whole_file: bool = False
    presumed: bool = False  # Evidence that was taken as it is now, because the clone lacks the history.
    recorded_as: str = ""  # For a decision read from an export, its id in the store that it was recorded in.


class KnowledgeData(Data, frozen=True):
    """A stated fact, an entity that a document declares, or a file that was exported from a decision."""

    attribute: str | None = None
    value: str | None = None
    restated_at: int | None = None
    type: str | None = None
    export_of: str | None = None


class CommitData(Data, frozen=True):
    """A commit. `unknown` names what the clone lacked the objects to tell."""

    email: str = ""
    files: int = 0
    merge: bool = False
    unknown: str | None = None


class Overwritten(Struct, frozen=True, array_like=True):
    """The lines of one earlier commit that a commit removed or rewrote. Words and lines are kept as short hashes."""

    commit: str  # The id of the earlier commit.
    lines: int
    deleted: int  # So many of them went with their files.
    path: str  # The file that lost the most.
    sample: tuple[int, ...]  # A few of the lines that it lost, by which a checkout is known to have them still.
    terms: tuple[int, ...]  # The commonest terms of the lines.
    restored: bool = False  # It is the other way round: the earlier commit had removed them, and they are back.


class RemovalData(Data, frozen=True):
    """What one commit took away."""

    version: int = 0
    removed: int = 0
    written: int = 0  # The number of lines that it wrote itself.
    is_prose: bool = False  # All of those are in documents.
    overwritten: tuple[Overwritten, ...] = ()
    last_in: dict[str, tuple[int, ...]] = {}  # By file, hashes of the names that left the project with it.


class PersonaData(Data, frozen=True):
    """A rule with the paths that it governs, a correction with what it replied to, or something counted."""

    topics: tuple[str, ...] = ()
    lead: str = ""
    folder: str = ""
    globs: tuple[str, ...] = ()
    detected: str = ""
    corrected: str = ""
    count: int = 1
    total: int = msgspec.field(default=1, name="of")
    model: str = ""
    seen_in: tuple[str, ...] = ()
    said: tuple[str, ...] = ()  # A request in the person's words, once for each session.
    marks: tuple[str, ...] = ()  # Hashes by which it is known again in other words.
    strength: float = 0.0  # How lasting it looks.
    projects: int = 1

    @property
    def reach(self) -> str:
        """The folder and the globs that a rule is limited to, as words. Empty if it holds everywhere."""
        return " ".join(filter(None, (self.folder, *self.globs)))


class DigestData(Data, frozen=True):
    """What an episode or a saved package was made of."""

    events: int = 0
    cites: dict[str, tuple[str, ...]] = {}
    content: dict[str, Any] = {}


class LaterChange(Struct, frozen=True):
    """A later commit that took away something that an item is about."""

    id: str
    commit: str
    subject: str
    did: str  # What git shows that it did, such as "removed `rusqlite`".
    name: str = ""  # The name in the item's text that it removed, if that is what it did.


class Marks(Data, frozen=True):
    """What a read adds to an item's details. None of it is stored."""

    decision: str | None = None  # The one that it is a part or a summary of.
    superseded_by: tuple[str, ...] = ()
    overridden_by: str | None = None
    cause: str | None = None  # Why it is stale.
    is_last_thread: bool = False
    later_changes: tuple[LaterChange, ...] = ()
    word_match: bool = False  # It shares words with the path that was asked about, and nothing more.
    aliases: tuple[str, ...] = ()
    quotes: tuple[str, ...] = ()  # The ids of the other nodes whose words it shows.
