"""A blueprint as it is used. Durations are milliseconds, and None means that there is no limit."""

from msgspec import Struct

from lorepath.model.packages import DEFAULT_MAX_ITEMS, DEFAULT_MAX_TOKENS
from lorepath.model.vocabulary import MEMORIES

PROFILES = (*MEMORIES, "package")
EVENTS = ("read", "write", "limit", "retention", "policy")
LIMITS = ("max_nodes", "max_edges", "max_events", "max_packages", "max_bytes")


class Compaction(Struct, frozen=True, kw_only=True):
    mode: str = "auto"
    max_tokens_per_decision: int = 300
    max_tokens_per_episode: int = 600


class Fallback(Struct, frozen=True, kw_only=True):
    on_policy_error: str = "deny"
    on_embedding_error: str = "words"


class Profile(Struct, frozen=True, kw_only=True, rename={"import_": "import"}):
    store: str = "embedded"
    adapter: str = "auto"

    max_nodes: int | None = None
    max_edges: int | None = None
    max_events: int | None = None
    max_packages: int | None = None
    max_bytes: int | None = None
    on_limit: str = "refuse"

    p50_read_ms: float | None = None
    p95_read_ms: float | None = None
    p50_write_ms: float | None = None
    p95_write_ms: float | None = None
    p95_neighborhood_ms: float | None = None

    activation_max_tokens: int | None = None
    hot_window_turns: int = 40
    embedding_adapter: str = "none"
    stale_after: int | None = None
    refresh: str = "manual"

    retention: int | None = None
    deletion: str = "scrub"
    branch_policy: str = "preserve_decision_branches"
    compaction: Compaction = Compaction()

    merge_policy: str = "report"
    conflict_policy: str = "newer_wins"
    reauthorize_after: int | None = None
    observability: tuple[str, ...] = EVENTS
    fallback: Fallback = Fallback()
    export: str = "allow"
    import_: str = "allow"

    @property
    def is_limited(self) -> bool:
        return any(getattr(self, limit) is not None for limit in LIMITS)

    @property
    def engine(self) -> str | None:
        """The engine that it asks for. `embedded` is also what silence means, so it binds to none."""
        if self.adapter != "auto":
            return self.adapter
        return {"embedded": None, "postgres": "postgres"}.get(self.store, "sqlite")


class PathLabel(Struct, frozen=True, kw_only=True):
    paths: tuple[str, ...]
    label: str


class Rule(Struct, frozen=True, kw_only=True):
    effect: str
    subject: tuple[str, ...] = ("*",)
    action: tuple[str, ...] = ("read",)
    label: tuple[str, ...] = ("*",)


class Policy(Struct, frozen=True, kw_only=True):
    default_action: str = "read"
    labels: tuple[PathLabel, ...] = ()
    rules: tuple[Rule, ...] = ()
    activation_requires_recheck: bool = True
    external_pdp: str = "optional"
    pdp_endpoint: str | None = None
    pdp_timeout: int = 2000

    @property
    def endpoint(self) -> str | None:
        """The service that is asked, if any."""
        return None if self.external_pdp == "none" else self.pdp_endpoint

    @property
    def restricts(self) -> bool:
        return self.default_action == "deny" or any(rule.effect == "deny" for rule in self.rules)


class PackageLimits(Struct, frozen=True, kw_only=True):
    max_tokens: int = DEFAULT_MAX_TOKENS
    max_items: int = DEFAULT_MAX_ITEMS


class Outputs(Struct, frozen=True, kw_only=True):
    context_packages: PackageLimits = PackageLimits()


_DEFAULT_PROFILE = Profile()


class Blueprint(Struct, frozen=True, kw_only=True):
    """With nothing stated, everything works and nothing expires."""

    id: str = "default"
    intent: str = ""
    profiles: dict[str, Profile] = {}
    policy: Policy = Policy()
    outputs: Outputs = Outputs()

    def profile(self, name: str) -> Profile:
        return self.profiles.get(name, _DEFAULT_PROFILE)
