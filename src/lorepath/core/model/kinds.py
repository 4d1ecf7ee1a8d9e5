"""The table of the kinds of node.

Other code consults it and lists no kinds. docs/reference/vocabulary.md is made from it.
"""

from functools import partial
from typing import Any, Literal, NamedTuple

from lorepath.core.model import data
from lorepath.core.model.data import CallData, CommitData, Data, DigestData, RemovalData, ThreadData, TurnData
from lorepath.core.model.notes import NoteData

# Actions: what a caller may do with a node of the kind.
ADD = 1 << 0  # Write it by its kind, with `graph add`, `decision add` or `thread append`.
CLOSE = 1 << 1  # Settle it. It is `open` until then.
CONFIRM = 1 << 2  # Say that it still holds. These are the kinds that can go stale.
REVIEW = 1 << 3  # Approve or reject it.
ACCEPT = 1 << 4  # Accept or reject it, while it is only proposed or found.
DISMISS = 1 << 5  # Have it never offered again.
# Traits: how Lorepath treats a node of the kind.
EVENT = 1 << 6  # A step on its thread's path.
STATE = 1 << 7  # It changes what holds on that path.
TRAFFIC = 1 << 8  # Commands, file lists and output, which are found by their exact words.
RESULT = 1 << 9  # It repeats its call, and is forgotten with it.
GATHERED = 1 << 10  # A package shows many as one item, and cites the last.
BELIEF = 1 << 11  # Something held to be so, on grounds.
UNSEARCHED = 1 << 12  # Reached through the graph alone.
BOOKKEEPING = 1 << 13  # Lorepath's own, so no report counts it.
REMADE = 1 << 14  # Made again, under the same id, from whatever remains when a part is forgotten.
STAND_IN = 1 << 15  # It can be another name for a thing of any kind.
RULE = 1 << 16  # It binds, where the rest of the persona is evidence.
LONG = 1 << 17  # Its text can be long, and is matched and shown in passages.
MESSAGE = 1 << 18  # What was sent into the conversation as text.
STOPS = 1 << 19  # A person halted the agent.
CONSENTS = 1 << 20  # A person chose what the agent is to do.
OBJECTS = 1 << 21  # A person's text in it is an objection, whatever its wording.
FACT_CHANGE = 1 << 22  # It sets or clears a named fact on its path.
DELIVERY = 1 << 23  # It says which package the agent holds.
QUOTES_A_TURN = 1 << 24  # It keeps a person's words after their turn has expired.
DIGEST = 1 << 25  # Its text is put together from other nodes' texts.


class KindRow(NamedTuple):
    """One kind of node, and how Lorepath treats it."""

    name: str
    meaning: str
    flags: int = 0  # Its actions and traits.
    retention: Literal["raw", "lasting"] = "raw"  # Retention and limits take only what is raw.
    weight: float = 1.0  # What its score is multiplied by.
    shown_as: str = ""
    role: str = "user"  # Who writes an event, unless the caller says.
    data: type[Data] = data.KnowledgeData
    memory: str = "knowledge"
    section: str = "Docs and notes"  # The section of a package that shows it.

    @property
    def label(self) -> str:
        """Return the name under which the kind is shown to a reader."""
        return self.shown_as or self.name.replace("_", " ")

    def has(self, flags: int) -> bool:
        """Return whether the kind has any of these actions or traits."""
        return bool(self.flags & flags)


KINDS: dict[str, KindRow] = {}


def _declare(name: str, *columns: Any, **named: Any) -> str:
    KINDS[name] = KindRow(name, *columns, **named)
    return name


_reasoning = partial(_declare, memory="reasoning", data=data.ReasoningData, section="Decisions")
_talk = partial(_declare, memory="conversation", data=data.EventData, section="Said before")
_tool = partial(_talk, data=CallData, role="tool")
_persona = partial(_declare, memory="persona", data=data.PersonaData, section="Rules and preferences")
_STEP = EVENT | ADD


class Kind:
    """The name of each kind, as it is stored: `node.kind == Kind.DECISION`. Declaring one adds its row."""

    QUESTION = _reasoning("question", "Something that needs deciding.", ADD | CLOSE)
    HYPOTHESIS = _reasoning("hypothesis", "A possible answer that has not been tested.", ADD | CONFIRM | BELIEF)
    CLAIM = _reasoning("claim", "A statement held to be true.", ADD | CONFIRM | BELIEF)
    ASSUMPTION = _reasoning(
        "assumption", "Something taken for granted, which may stop being true.", ADD | CONFIRM | BELIEF
    )
    EVIDENCE = _reasoning(
        "evidence", "An excerpt or an observation that supports or contradicts.", ADD | CONFIRM, "lasting"
    )
    DECISION = _reasoning("decision", "A choice, with its reason and status.", ACCEPT | CONFIRM | BELIEF)
    ALTERNATIVE = _reasoning("alternative", "An option that was dropped, with the reason.", ADD)
    TRADEOFF = _reasoning("tradeoff", "A consequence accepted with a decision.", ADD)
    ACTION = _reasoning("action", "What was done to carry out a decision.", ADD)
    OUTCOME = _reasoning("outcome", "What came of it.")
    OBLIGATION = _reasoning("obligation", "Something that still has to be done.", ADD | CLOSE)
    SUMMARY = _reasoning("summary", "A decision's subgraph within a token limit.", REMADE | DIGEST, "lasting")
    PASSAGE = _reasoning("passage", "A section of a decision record.", shown_as="part of a decision")
    THREAD = _talk("thread", "One conversation.", UNSEARCHED | BOOKKEEPING | DIGEST, "lasting", data=ThreadData)
    TURN = _talk("turn", "What a person or an agent said.", _STEP | LONG | MESSAGE, data=TurnData)
    COMMAND = _talk(
        "command", "A slash command or shell escape that a person typed.", _STEP | LONG | MESSAGE, data=TurnData
    )
    ATTACHMENT = _talk("attachment", "A file or a long paste that came with a message.", EVENT | LONG, weight=0.7)
    # Tool traffic repeats the words of the work around it, and says little by itself.
    TOOL_CALL = _tool("tool_call", "A tool's name, command and paths.", _STEP | TRAFFIC, weight=0.45, role="agent")
    EDIT = _tool("edit", "Files that a call changed.", _STEP | TRAFFIC | STATE | GATHERED | RESULT, weight=0.7)
    VALIDATION = _tool("validation", "A test run.", _STEP | TRAFFIC | STATE | RESULT, weight=0.5)
    OBSERVATION = _tool("observation", "A clip of a result.", _STEP | TRAFFIC | RESULT, weight=0.55)
    PLAN = _talk("plan", "A plan or a to-do list.", _STEP | STATE | GATHERED | LONG, role="agent")
    APPROVAL = _talk("approval", "A person accepted the latest plan.", _STEP | STATE | CONSENTS)
    ANSWER = _talk("answer", "A person's answer to a multiple-choice question.", _STEP | CONSENTS)
    INTERRUPTION = _talk("interruption", "A person stopped the agent.", _STEP | STOPS)
    REJECTION = _talk(
        "rejection", "A person refused a tool call.", _STEP | STATE | RESULT | STOPS | OBJECTS, data=CallData
    )
    USER_CORRECTION = _talk("user_correction", "A correction that a program reported as such.", _STEP | OBJECTS)
    TRANSITION = _talk(
        "transition", "A compaction, rollback, branch, switch or merge.", _STEP | LONG, weight=0.7, role="tool"
    )
    DECIDED = _talk("decided", "A decision was recorded at this point.", _STEP | UNSEARCHED, role="agent")
    ASSERTION = _talk("assertion", "A fact was asserted on this path.", EVENT | STATE | FACT_CHANGE)
    RETRACTION = _talk("retraction", "A fact was retracted on this path.", EVENT | STATE | FACT_CHANGE)
    ACTIVATION = _talk("activation", "A package was given to the agent.", EVENT | UNSEARCHED | DELIVERY)
    DEACTIVATION = _talk("deactivation", "A package was withdrawn.", EVENT | UNSEARCHED | DELIVERY)
    EPISODE = _talk("episode", "A stretch of path, compacted.", REMADE | LONG | DIGEST, "lasting", data=DigestData)
    LESSON = _talk(
        "lesson",
        "A way of doing something that failed, with the way that then worked.",
        DISMISS | REMADE,
        section="Lessons",
    )
    NOTE = _talk(
        "note",
        "A sentence or two that a later agent should know, with its quotation and its cues.",
        DISMISS | REMADE,
        data=NoteData,
        section="Notes",
    )
    DISMISSAL = _talk(
        "dismissal",
        "A person's word that a lesson or a note is not to be offered.",
        UNSEARCHED | BOOKKEEPING,
        "lasting",
    )
    ERASED = _talk("erased", "The place of an event that was forgotten or has expired.", EVENT | BOOKKEEPING, "lasting")
    ENTITY = _declare("entity", "Anything with a name.", ADD, "lasting")
    CONCEPT = _declare("concept", "An idea or a term.", ADD | STAND_IN, "lasting")
    ARTIFACT = _declare("artifact", "A file or a folder.", ADD | STAND_IN, "lasting", shown_as="file")
    MODULE = _declare("module", "A package or a dependency.", ADD | STAND_IN, "lasting")
    CAPABILITY = _declare("capability", "Something that the system can do.", ADD, "lasting")
    PERSON = _declare("person", "An author or an owner.", ADD, "lasting")
    ROLE = _declare("role", "A team or a function.", ADD, "lasting")
    CONTRACT = _declare("contract", "A promise between parts.", ADD, "lasting")
    API = _declare("api", "An interface that others call.", ADD, "lasting")
    POLICY = _declare("policy", "A rule of the organisation.", ADD)
    PREFERENCE = _declare("preference", "A documented preference of the project.", ADD)
    FACT = _declare("fact", "A statement, or one attribute of an entity.", ADD | LONG)
    SECTION = _declare("section", "The text under one heading of a document.", LONG, shown_as="doc")
    COMMIT = _declare("commit", "A commit's message.", LONG, data=CommitData)
    REMOVAL = _declare(
        "removal",
        "The names and the lines that a commit took away.",
        UNSEARCHED | BOOKKEEPING,
        data=RemovalData,
    )
    LINK = _declare("link", "A statement that consists of edges alone.", UNSEARCHED | BOOKKEEPING, "lasting")
    DIRECTIVE = _persona("directive", "A written rule, verbatim.", RULE, "lasting", shown_as="rule")
    CORRECTION = _persona("correction", "A person's words when they corrected an agent.", REVIEW | QUOTES_A_TURN)
    STANDING_PREFERENCE = _persona(
        "standing_preference",
        "A preference that the person stated or approved.",
        RULE | QUOTES_A_TURN,
        "lasting",
        shown_as="preference",
    )
    REQUEST = _persona(
        "request",
        "What the person asked for in several sessions, with their words.",
        REVIEW,
        shown_as="repeated request",
    )
    VERDICT = _persona("verdict", "A person's word that a request is settled.", UNSEARCHED | BOOKKEEPING, "lasting")
    HABIT = _persona("habit", "Something counted in the person's prompts or commits.")
    INFERENCE = _persona("inference", "An observation that was imported, proposed or inferred.", REVIEW)
    # Saved packages live in the graph too, outside the four memories that search covers.
    PACKAGE = _declare(
        "package", "A saved context package.", UNSEARCHED | REMADE | DIGEST, data=DigestData, memory="package"
    )


def kind_of(name: str) -> KindRow:
    """Return the row for a kind. A project's own kind, such as `shop:warehouse`, is plain knowledge."""
    return KINDS.get(name) or KindRow(name, "")


def kinds_with(flags: int = 0, memory: str | None = None) -> tuple[str, ...]:
    """Return the names of the kinds that have any of these flags (all kinds if none), in one memory or in any."""
    return tuple(row.name for row in KINDS.values() if memory in (None, row.memory) and (row.has(flags) or not flags))


def has_trait(kind: str, flags: int) -> bool:
    return kind_of(kind).has(flags)


def memory_of(kind: str) -> str:
    return kind_of(kind).memory


def is_lasting(kind: str, origin: str) -> bool:
    """Return whether retention spares a node of this kind and origin. A document's nodes last as long as its text."""
    return origin == "document" or kind_of(kind).retention == "lasting"


EVENT_KINDS = kinds_with(EVENT)
