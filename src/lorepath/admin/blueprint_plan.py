"""What a blueprint would mean for this store, and for the runtime around it. Nothing here changes anything."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from lorepath.admin.gc import GcReport
from lorepath.core.model.vocabulary import MEMORIES
from lorepath.workspace.blueprint.fields import LIMITS, PROFILES, Blueprint, Policy
from lorepath.workspace.limits import Usage

MANIFEST_VERSION = 1
# For a memory that is still empty. Measured on real transcripts and documents.
_USUAL_PAYLOAD_BYTES = 700
# The tables and the index take about this much again for each byte of payload.
_FILE_BYTES_PER_PAYLOAD_BYTE = 2.2
_CHANNELS = ("*", "cli", "api", "mcp", "hook", "model", "ui")
_AT_MOST = {
    "p50_read_ms": "p95_read_ms",
    "p50_write_ms": "p95_write_ms",
    "max_nodes": "max_events",
    "stale_after": "retention",
}

_COMPOSE = {
    "services": {
        "store": {
            "image": "postgres:17",
            "restart": "unless-stopped",
            "environment": {
                "POSTGRES_DB": "lorepath",
                "POSTGRES_USER": "lorepath",
                "POSTGRES_PASSWORD": "${LOREPATH_DB_PASSWORD:?set LOREPATH_DB_PASSWORD}",
            },
            "ports": ["${LOREPATH_DB_BIND:-127.0.0.1}:5432:5432"],
            "volumes": ["store:/var/lib/postgresql/data"],
            "healthcheck": {"test": ["CMD", "pg_isready", "-U", "lorepath"], "interval": "10s"},
        }
    },
    "volumes": {"store": {}},
}


class Plan(Struct, frozen=True, kw_only=True):
    """What a blueprint would mean for this store."""

    usage: tuple[Usage, ...]
    estimated_bytes: dict[str, int | None]
    """For each memory, its share of the file when it is at its limit; None where it has none."""
    would_remove: GcReport
    contradictions: tuple[str, ...]


def estimates(blueprint: Blueprint, usage: list[Usage]) -> dict[str, int | None]:
    used = {(each.memory, each.limit): each.used for each in usage}
    found: dict[str, int | None] = {}
    for memory in PROFILES:
        profile, events = blueprint.profile(memory), used[memory, "max_events"]
        each = used[memory, "max_bytes"] / events if events else _USUAL_PAYLOAD_BYTES
        bounds = [count * each for count in (profile.max_nodes, profile.max_events, profile.max_packages) if count]
        if profile.max_bytes:
            bounds.append(profile.max_bytes)
        payload = min(bounds, default=None)
        found[memory] = None if payload is None else int(payload * _FILE_BYTES_PER_PAYLOAD_BYTE)
    return found


def contradictions(blueprint: Blueprint, usage: list[Usage], owner: str) -> Iterator[str]:
    for memory in blueprint.profiles:
        yield from (f"{memory}: {each}" for each in _in_profile(blueprint, memory))
    for each in usage:
        if each.excess:
            yield f"{each.memory}: {each.limit} is {each.maximum:,}, and {each.used:,} are stored already."
    yield from _in_policy(blueprint.policy, owner)


def _in_policy(policy: Policy, owner: str) -> Iterator[str]:
    if policy.default_action == "deny" and not any(rule.effect == "allow" for rule in policy.rules):
        yield "policy: the default is to deny and no rule allows, so nothing can be read."
    if policy.external_pdp == "required" and not policy.pdp_endpoint:
        yield "policy: a policy service is required and there is no pdp_endpoint, so nothing can be read."
    if policy.external_pdp == "none" and policy.pdp_endpoint:
        yield "policy: external_pdp is none, so pdp_endpoint is never called."
    denials = {(rule.subject, rule.action, rule.label) for rule in policy.rules if rule.effect == "deny"}
    for number, rule in enumerate(policy.rules, 1):
        if rule.effect == "allow" and (rule.subject, rule.action, rule.label) in denials:
            yield f"policy: rule {number} allows what another denies, and the denial wins."
        for subject in rule.subject:
            if subject.rpartition("/")[2].casefold() not in (*_CHANNELS, owner.casefold()):
                yield f"policy: rule {number} names '{subject}', which is neither a channel nor this owner."


def _in_profile(blueprint: Blueprint, memory: str) -> Iterator[str]:
    profile, budget = blueprint.profile(memory), blueprint.outputs.context_packages.max_tokens
    for smaller, larger in _AT_MOST.items():
        low, high = getattr(profile, smaller), getattr(profile, larger)
        if low and high and low > high:
            yield f"{smaller} is more than {larger}, so it can never be reached."
    room = [each for each in (profile.max_events, profile.max_nodes) if each]
    if memory == "conversation" and room and profile.hot_window_turns > min(room):
        yield "the hot window is longer than the memory may be."
    if (profile.activation_max_tokens or 0) > budget:
        yield f"activation_max_tokens is more than a whole package's {budget:,}."
    if memory == "reasoning" and profile.compaction.max_tokens_per_decision > budget:
        yield f"a decision's summary may be larger than a whole package's {budget:,} tokens."
    if profile.on_limit != "refuse" and not profile.is_limited:
        yield f"on_limit is {profile.on_limit}, but there is no limit."


def manifest(blueprint: Blueprint, written: dict[str, Any], runtime: str) -> dict[str, Any]:
    """Return the manifest of a runtime. `written` is the blueprint in its normalised form."""
    external = runtime == "external"
    engine = "postgres" if external else "sqlite"
    return {
        "manifest_version": MANIFEST_VERSION,
        "id": blueprint.id,
        "intent": blueprint.intent,
        "runtime": runtime,
        "services": list(_services(blueprint.policy, engine)),
        "adapters": {
            name: {"store": engine, "embedding": blueprint.profile(name).embedding_adapter} for name in MEMORIES
        },
        "limits": {name: _limits(profile) for name, profile in written["profiles"].items()} | written["outputs"],
        "jobs": list(_jobs(blueprint)),
        "compose": _COMPOSE if external else None,
    }


def _services(policy: Policy, engine: str) -> Iterator[dict[str, Any]]:
    address = {"address_from": "LOREPATH_STORE"} if engine == "postgres" else {}
    yield {"name": "store", "kind": engine, **address}
    yield {"name": "mcp", "kind": "stdio", "command": ["lorepath", "mcp"]}
    if policy.endpoint:
        yield {"name": "policy", "kind": "authzen", "endpoint": policy.endpoint}


def _limits(profile: dict[str, Any]) -> dict[str, Any]:
    kept = (*LIMITS, "on_limit", "retention", "activation_max_tokens")
    return {key: value for key, value in profile.items() if key in kept or key.endswith("_ms")}


def _jobs(blueprint: Blueprint) -> Iterator[dict[str, Any]]:
    profiles = blueprint.profiles.values()
    yield {"name": "doctor", "command": ["lorepath", "doctor"], "when": "weekly"}
    if any(each.retention or each.is_limited for each in profiles):
        yield {"name": "gc", "command": ["lorepath", "gc"], "when": "daily"}
    if any(each.refresh != "manual" for each in profiles):
        yield {"name": "refresh", "command": ["lorepath", "ingest"], "when": "on_snapshot_change"}
