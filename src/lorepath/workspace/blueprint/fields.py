"""This module declares each blueprint field once: its type, default, form, meaning, and what a repository may do.

Parsing, layering, the schema, `explain` and the reference all follow from this. Durations are milliseconds, and None
means that there is no limit.
"""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import NODEFAULT, Struct, field

from lorepath.core.model.packages import DEFAULT_MAX_ITEMS, DEFAULT_MAX_TOKENS
from lorepath.core.model.vocabulary import MEMORIES
from lorepath.workspace.blueprint import value_forms
from lorepath.workspace.blueprint.value_forms import COUNT, DELAY, LIMIT, NAME, choice, several

PROFILES = (*MEMORIES, "package")
EVENTS = ("read", "write", "limit", "retention", "policy")
LIMITS = ("max_nodes", "max_edges", "max_events", "max_packages", "max_bytes")
_ALLOW_OR_DENY = choice("allow", "deny")
_CONVERSATION, _KNOWLEDGE, _PACKAGE = ("conversation",), ("knowledge",), ("package",)
_PDP_TIMEOUT = 2000

Merge = Callable[[Any, Any], Any]


def _users_value(own: Any, theirs: Any) -> Any:
    return own


def _lower(own: int, theirs: int | None) -> int:
    return own if theirs is None else min(own, theirs)


def _strictest(value: object) -> Merge:
    return lambda own, theirs: own if own == value else theirs


class Field(NamedTuple):
    """The declaration of one field."""

    default: Any
    """The default value, or `NODEFAULT` for a field that must be given."""
    form: value_forms.Form
    meaning: str
    merge: Merge = lambda own, theirs: theirs
    """The function that picks the value where the user's blueprint and a repository's both state one."""
    reserved: Callable[[Any], bool] = lambda value: False
    """Whether a value is one that only the user's own blueprint may give."""
    only: tuple[str, ...] = PROFILES
    """The profiles in which it has an effect. In any other it is refused."""
    effect: Literal["enforced", "measured", "descriptive"] = "enforced"

    @property
    def required(self) -> bool:
        return self.default is NODEFAULT

    def __call__(self) -> Any:
        if self.required:
            raise TypeError(f"A required field is missing: {self.meaning}")
        return self.default


def _field(*declared: Any, **more: Any) -> Any:
    """Declare a field. msgspec keeps only a field's default, so the declaration stands in as the default's factory."""
    factory: Any = Field(*declared, **more)
    return field(default_factory=factory)


def _target(what: str, only: tuple[str, ...] = PROFILES) -> Any:
    return _field(
        None,
        value_forms.LATENCY,
        f"The target for {what}, which `blueprint measure` checks.",
        only=only,
        effect="measured",
    )


class Compaction(Struct, frozen=True, kw_only=True):
    """The settings for what a memory keeps in place of the items that expire."""

    mode: str = _field(
        "auto",
        choice("auto", "decision-summary", "episode", "none"),
        "What is kept of what expires: a summary of each decision, an episode of each thread, or nothing.",
        _users_value,
        only=("reasoning", "conversation"),
    )
    max_tokens_per_decision: int = _field(300, COUNT, "The size of a decision's summary.", only=("reasoning",))
    max_tokens_per_episode: int = _field(600, value_forms.EPISODE_SIZE, "The size of an episode.", only=_CONVERSATION)


class Fallback(Struct, frozen=True, kw_only=True):
    """The settings for what a read does when something that it depends on fails."""

    on_policy_error: str = _field(
        "deny",
        choice("deny", "local_rules"),
        "What happens when the policy service fails. Only your own blueprint may choose `local_rules`.",
        _users_value,
        lambda value: value == "local_rules",
    )
    on_embedding_error: str = _field(
        "words",
        choice("words", "fail"),
        "Whether a missing model means ranking by words, or an error.",
        _strictest("fail"),
        only=MEMORIES,
    )


class Profile(Struct, frozen=True, kw_only=True, rename={"import_": "import"}):
    """The settings of one memory, or of saved packages."""

    store: str = _field(
        "embedded",
        choice("embedded", "local-sqlite-graph", "local-event-log", "local-property-graph", "postgres"),
        "The kind of store. Each `local-` name is the one embedded SQLite file, and refuses any other engine.",
        _users_value,
        lambda value: value == "postgres",
    )
    adapter: str = _field(
        "auto",
        choice("auto", "sqlite", "postgres", postgresql="postgres"),
        "The engine. A store on another one is refused. For `postgres`, the address comes from your settings.",
        _users_value,
        lambda value: value == "postgres",
    )

    max_nodes: int | None = _field(
        None, LIMIT, "The most current nodes that a project may hold, counting names and other bookkeeping.", _lower
    )
    max_edges: int | None = _field(None, LIMIT, "The most current edges.", _lower)
    max_events: int | None = _field(None, LIMIT, "The most stored revisions, current or past.", _lower)
    max_packages: int | None = _field(None, LIMIT, "The most saved packages.", _lower, only=_PACKAGE)
    max_bytes: int | None = _field(None, value_forms.SIZE, "The most stored payload, not counting the index.", _lower)
    on_limit: str = _field(
        "refuse",
        choice("refuse", "warn", "evict_oldest", reject="refuse", evict="evict_oldest"),
        "What a write past a limit does: fail and change nothing, go ahead with a warning, or expire the oldest.",
        _users_value,
    )

    p50_read_ms: float | None = _target("the median read")
    p95_read_ms: float | None = _target("19 reads in 20")
    p50_write_ms: float | None = _target("the median write")
    p95_write_ms: float | None = _target("19 writes in 20")
    p95_neighborhood_ms: float | None = _target("19 two-hop neighbourhoods in 20", _KNOWLEDGE)

    activation_max_tokens: int | None = _field(
        None,
        LIMIT,
        "The most tokens that this memory may put in a package; for `package`, the largest to activate.",
        _lower,
    )
    hot_window_turns: int = _field(
        40, COUNT, "How many of a thread's last turns are its hot window.", only=_CONVERSATION
    )
    embedding_adapter: str = _field(
        "none",
        choice("none", "optional", "minilm", off="none"),
        "`minilm` builds vectors at ingest and ranks with them; `optional` uses them if they have been built.",
        _users_value,
        only=MEMORIES,
    )
    stale_after: int | None = _field(None, DELAY, "Anything older is marked stale.", _lower)
    refresh: str = _field(
        "manual",
        choice("manual", "on_snapshot_change"),
        "With `on_snapshot_change`, activation and hooks ingest first when the repository has moved.",
        _strictest("on_snapshot_change"),
    )

    retention: int | None = _field(
        None,
        value_forms.LIFETIME,
        "Raw items older than this are never read, and `gc` erases them. `project` means `forever`.",
        _lower,
    )
    deletion: str = _field(
        "scrub",
        choice("scrub", "lazy"),
        "Whether `gc` rewrites the file so that no expired byte is left, or only frees it. `forget` always scrubs.",
        _strictest("scrub"),
    )
    branch_policy: str = _field(
        "preserve_decision_branches",
        choice("preserve_decision_branches", "expire_all"),
        "Whether a branch that a decision cites outlives retention, or only the cited events do.",
        _users_value,
        only=_CONVERSATION,
    )
    compaction: Compaction = Compaction()

    merge_policy: str = _field(
        "report",
        choice("report", "ours", "theirs"),
        "Whether conflicting facts stop `thread merge`, or one side is taken. They are reported either way.",
        only=_CONVERSATION,
    )
    conflict_policy: str = _field(
        "newer_wins",
        choice("newer_wins", "higher_confidence_wins", "keep_both"),
        "What happens when a fact conflicts with an earlier one.",
        only=_KNOWLEDGE,
    )
    reauthorize_after: int | None = _field(
        None, DELAY, "An activation lapses after this, and must be made again.", _lower, only=_PACKAGE
    )
    observability: tuple[str, ...] = _field(
        EVENTS, several(choice(*EVENTS)), "The events that go to the `lorepath.events` logger.", _users_value
    )
    fallback: Fallback = Fallback()
    export: str = _field("allow", _ALLOW_OR_DENY, "Whether `export` includes this memory.", _strictest("deny"))
    import_: str = _field(
        "allow", _ALLOW_OR_DENY, "Whether `import` accepts a file that holds this memory.", _strictest("deny")
    )

    @property
    def is_limited(self) -> bool:
        return any(getattr(self, limit) is not None for limit in LIMITS)

    @property
    def engine(self) -> str | None:
        """Return the engine that the profile asks for. `embedded` is also the default, so it binds to none."""
        if self.adapter != "auto":
            return self.adapter
        return {"embedded": None, "postgres": "postgres"}.get(self.store, "sqlite")


class PathLabel(Struct, frozen=True, kw_only=True):
    """A label that text carries because of the path that it came from."""

    paths: tuple[str, ...] = _field(NODEFAULT, several(value_forms.PATTERN), "Patterns, as in .gitignore.")
    label: str = _field(NODEFAULT, NAME, "The label that text from there carries.")


class Rule(Struct, frozen=True, kw_only=True):
    """One rule of a policy: it allows or denies some subjects an action on labelled text."""

    effect: str = _field(NODEFAULT, _ALLOW_OR_DENY, "A matching `deny` wins over any `allow`.")
    subject: tuple[str, ...] = _field(
        ("*",), several(NAME), "A channel (cli, api, mcp, hook, model, ui), an owner, or owner/channel."
    )
    action: tuple[str, ...] = _field(
        ("read",), several(choice("read", "activate", "export", "send")), "`read` covers the other three."
    )
    label: tuple[str, ...] = _field(("*",), several(NAME), "Any of these labels. `*` is everything, labelled or not.")


class Policy(Struct, frozen=True, kw_only=True):
    """A blueprint's statement of who may see what."""

    default_action: str = _field(
        "read", choice("read", "deny", allow="read"), "What holds when no rule matches.", _strictest("deny")
    )
    labels: Annotated[tuple[PathLabel, ...], "Labels for text by the path that it came from."] = ()
    rules: Annotated[tuple[Rule, ...], "Who may do what with labelled text."] = ()
    activation_requires_recheck: bool = _field(
        True,
        value_forms.TRUTH,
        "Whether activation checks each item's policy and freshness again. Forgotten text is always gone.",
        _strictest(True),
        lambda value: value is False,
    )
    external_pdp: str = _field(
        "optional",
        choice("optional", "required", "none", off="none"),
        "Whether an AuthZEN service is asked too: if one is set, always (denying all without one), or never.",
        _strictest("required"),
        lambda value: value == "none",
    )
    pdp_endpoint: str | None = _field(
        None, value_forms.ADDRESS, "The service's address. Only your own blueprint may set it.", _users_value, bool
    )
    pdp_timeout: int = _field(
        _PDP_TIMEOUT,
        value_forms.SPAN,
        "How long to wait for each batch of decisions. Likewise yours alone.",
        _users_value,
        lambda value: value != _PDP_TIMEOUT,
    )

    @property
    def endpoint(self) -> str | None:
        """Return the service that is asked, if any."""
        return None if self.external_pdp == "none" else self.pdp_endpoint

    @property
    def restricts(self) -> bool:
        return self.default_action == "deny" or any(rule.effect == "deny" for rule in self.rules)


class PackageLimits(Struct, frozen=True, kw_only=True):
    """The size of a context package."""

    max_tokens: int = _field(
        DEFAULT_MAX_TOKENS, COUNT, "A package's budget. When stated, it is also the most that may be asked for.", _lower
    )
    max_items: int = _field(DEFAULT_MAX_ITEMS, COUNT, "A package's number of items, likewise.", _lower)


class Outputs(Struct, frozen=True, kw_only=True):
    """The limits on what Lorepath gives out."""

    context_packages: PackageLimits = PackageLimits()


_DEFAULT_PROFILE = Profile()


class Blueprint(Struct, frozen=True, kw_only=True):
    """The limits, retention and policy in force. With nothing stated, everything works and nothing expires."""

    id: str = _field(
        "default", value_forms.TEXT, "Its name, which `status` and the manifest show.", effect="descriptive"
    )
    intent: str = _field("", value_forms.TEXT, "What it is for, which the manifest carries.", effect="descriptive")
    profiles: dict[str, Profile] = {}
    policy: Policy = Policy()
    outputs: Outputs = Outputs()

    def profile(self, name: str) -> Profile:
        return self.profiles.get(name, _DEFAULT_PROFILE)
