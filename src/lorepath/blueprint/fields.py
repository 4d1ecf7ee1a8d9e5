"""Every field of a blueprint, once. Parsing, the schema, `explain` and the reference all follow this table."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from lorepath.blueprint.forms import (
    ADDRESS,
    COUNT,
    DELAY,
    EPISODE_SIZE,
    LATENCY,
    LIFETIME,
    LIMIT,
    NAME,
    PATTERN,
    SIZE,
    SPAN,
    TEXT,
    TRUTH,
    Form,
    choice,
    several,
)
from lorepath.blueprint.values import EVENTS, PROFILES
from lorepath.model.vocabulary import MEMORIES


class Field(NamedTuple):
    form: Form
    meaning: str
    effect: Literal["enforced", "measured", "descriptive"] = "enforced"
    only: tuple[str, ...] = PROFILES
    """The profiles in which it has an effect. In any other it is refused."""
    required: bool = False


class Entries(NamedTuple):
    """A list of mappings."""

    fields: Mapping[str, Field]
    meaning: str


Shape = Mapping[str, "Field | Entries | Shape"]

ACTIONS = ("read", "activate", "export", "send")
_ALLOW_OR_DENY = choice("allow", "deny")
_CONVERSATION, _KNOWLEDGE, _PACKAGE = ("conversation",), ("knowledge",), ("package",)


def _target(what: str, only: tuple[str, ...] = PROFILES) -> Field:
    return Field(LATENCY, f"The target for {what}, which `blueprint measure` checks.", "measured", only)


_PROFILE: Shape = {
    "store": Field(
        choice("embedded", "local-sqlite-graph", "local-event-log", "local-property-graph", "postgres"),
        "The kind of store. Each `local-` name is the one embedded SQLite file, and refuses any other engine.",
    ),
    "adapter": Field(
        choice("auto", "sqlite", "postgres", postgresql="postgres"),
        "The engine. A store on another one is refused. For `postgres`, the address comes from your settings.",
    ),
    "max_nodes": Field(LIMIT, "The most current nodes that a project may hold, counting names and other bookkeeping."),
    "max_edges": Field(LIMIT, "The most current edges."),
    "max_events": Field(LIMIT, "The most stored revisions, current or past."),
    "max_packages": Field(LIMIT, "The most saved packages.", only=_PACKAGE),
    "max_bytes": Field(SIZE, "The most stored payload, not counting the index."),
    "on_limit": Field(
        choice("refuse", "warn", "evict_oldest", reject="refuse", evict="evict_oldest"),
        "What a write past a limit does: fail and change nothing, go ahead with a warning, or expire the oldest.",
    ),
    "p50_read_ms": _target("the median read"),
    "p95_read_ms": _target("19 reads in 20"),
    "p50_write_ms": _target("the median write"),
    "p95_write_ms": _target("19 writes in 20"),
    "p95_neighborhood_ms": _target("19 two-hop neighbourhoods in 20", _KNOWLEDGE),
    "activation_max_tokens": Field(
        LIMIT, "The most tokens that this memory may put in a package; for `package`, the largest to activate."
    ),
    "hot_window_turns": Field(COUNT, "How many of a thread's last turns are its hot window.", only=_CONVERSATION),
    "embedding_adapter": Field(
        choice("none", "optional", "minilm", off="none"),
        "`minilm` builds vectors at ingest and ranks with them; `optional` uses them if they have been built.",
        only=MEMORIES,
    ),
    "stale_after": Field(DELAY, "Anything older is marked stale."),
    "refresh": Field(
        choice("manual", "on_snapshot_change"),
        "With `on_snapshot_change`, activation and hooks ingest first when the repository has moved.",
    ),
    "retention": Field(
        LIFETIME, "Raw items older than this are never read, and `gc` erases them. `project` means `forever`."
    ),
    "deletion": Field(
        choice("scrub", "lazy"),
        "Whether `gc` rewrites the file so that no expired byte is left, or only frees it. `forget` always scrubs.",
    ),
    "branch_policy": Field(
        choice("preserve_decision_branches", "expire_all"),
        "Whether a branch that a decision cites outlives retention, or only the cited events do.",
        only=_CONVERSATION,
    ),
    "compaction": {
        "mode": Field(
            choice("auto", "decision-summary", "episode", "none"),
            "What is kept of what expires: a summary of each decision, an episode of each thread, or nothing.",
            only=("reasoning", "conversation"),
        ),
        "max_tokens_per_decision": Field(COUNT, "The size of a decision's summary.", only=("reasoning",)),
        "max_tokens_per_episode": Field(EPISODE_SIZE, "The size of an episode.", only=_CONVERSATION),
    },
    "merge_policy": Field(
        choice("report", "ours", "theirs"),
        "Whether conflicting facts stop `thread merge`, or one side is taken. They are reported either way.",
        only=_CONVERSATION,
    ),
    "conflict_policy": Field(
        choice("newer_wins", "higher_confidence_wins", "keep_both"),
        "What happens when a fact conflicts with an earlier one.",
        only=_KNOWLEDGE,
    ),
    "reauthorize_after": Field(DELAY, "An activation lapses after this, and must be made again.", only=_PACKAGE),
    "observability": Field(several(choice(*EVENTS)), "The events that go to the `lorepath.events` logger."),
    "fallback": {
        "on_policy_error": Field(
            choice("deny", "local_rules"),
            "What happens when the policy service fails. Only your own blueprint may choose `local_rules`.",
        ),
        "on_embedding_error": Field(
            choice("words", "fail"), "Whether a missing model means ranking by words, or an error.", only=MEMORIES
        ),
    },
    "export": Field(_ALLOW_OR_DENY, "Whether `export` includes this memory."),
    "import": Field(_ALLOW_OR_DENY, "Whether `import` accepts a file that holds this memory."),
}

_POLICY: Shape = {
    "default_action": Field(choice("read", "deny", allow="read"), "What holds when no rule matches."),
    "labels": Entries(
        {
            "paths": Field(several(PATTERN), "Patterns, as in .gitignore.", required=True),
            "label": Field(NAME, "The label that text from there carries.", required=True),
        },
        "Labels for text by the path that it came from.",
    ),
    "rules": Entries(
        {
            "effect": Field(_ALLOW_OR_DENY, "A matching `deny` wins over any `allow`.", required=True),
            "subject": Field(several(NAME), "A channel (cli, api, mcp, hook, model, ui), an owner, or owner/channel."),
            "action": Field(several(choice(*ACTIONS)), "`read` covers the other three."),
            "label": Field(several(NAME), "Any of these labels. `*` is everything, labelled or not."),
        },
        "Who may do what with labelled text.",
    ),
    "activation_requires_recheck": Field(
        TRUTH, "Whether activation checks each item's policy and freshness again. Forgotten text is always gone."
    ),
    "external_pdp": Field(
        choice("optional", "required", "none", off="none"),
        "Whether an AuthZEN service is asked too: if one is set, always (denying all without one), or never.",
    ),
    "pdp_endpoint": Field(ADDRESS, "The service's address. Only your own blueprint may set it."),
    "pdp_timeout": Field(SPAN, "How long to wait for each batch of decisions. Likewise yours alone."),
}


def _narrowed(shape: Shape, profile: str) -> Shape:
    """The fields that have an effect in one profile."""
    kept: dict[str, Field | Entries | Shape] = {}
    for key, part in shape.items():
        if isinstance(part, Field):
            if profile in part.only:
                kept[key] = part
        elif inner := (part if isinstance(part, Entries) else _narrowed(part, profile)):
            kept[key] = inner
    return kept


BLUEPRINT: Shape = {
    "id": Field(TEXT, "Its name, which `status` and the manifest show.", "descriptive"),
    "intent": Field(TEXT, "What it is for, which the manifest carries.", "descriptive"),
    "profiles": {name: _narrowed(_PROFILE, name) for name in PROFILES},
    "policy": _POLICY,
    "outputs": {
        "context_packages": {
            "max_tokens": Field(COUNT, "A package's budget. When stated, it is also the most that may be asked for."),
            "max_items": Field(COUNT, "A package's number of items, likewise."),
        }
    },
}

# The same table with one profile standing for all, as the reference shows it.
GENERIC: Shape = {**BLUEPRINT, "profiles": {"*": _PROFILE}}


def leaves(shape: Shape, prefix: str = "") -> Iterator[tuple[str, Field | Entries]]:
    for key, part in shape.items():
        if isinstance(part, Field | Entries):
            yield prefix + key, part
        else:
            yield from leaves(part, f"{prefix}{key}.")
