"""This module writes a blueprint out: as normalised YAML, in plain words, as a JSON Schema, and from presets."""

import io
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct
from ruamel.yaml import YAML

from lorepath.workspace.blueprint.fields import PROFILES, Blueprint, Field
from lorepath.workspace.blueprint.key_tree import BLUEPRINT, MappingList, Shape, leaves

PRESETS: dict[str, dict[str, Any]] = {
    "personal": {
        "intent": "Keep everything, and warn when the memory grows large.",
        "profiles": {
            "reasoning": {"max_nodes": 50_000, "on_limit": "warn", "p95_read_ms": 50},
            "conversation": {"max_events": 2_000_000, "on_limit": "warn", "p95_read_ms": 20},
            "knowledge": {"max_nodes": 250_000, "on_limit": "warn", "refresh": "on_snapshot_change"},
        },
    },
    "team": {
        "intent": "Keep decisions for good and raw conversation for a quarter.",
        "profiles": {
            "reasoning": {"max_nodes": 50_000, "p95_read_ms": 50},
            "conversation": {"retention": "90d", "p95_read_ms": 20},
            "knowledge": {"max_nodes": 250_000, "refresh": "on_snapshot_change", "p95_neighborhood_ms": 150},
            "package": {"max_packages": 1000, "on_limit": "evict_oldest"},
        },
    },
    "strict": {
        "intent": "Keep little, and keep confidential text from agents and models.",
        "profiles": {
            "conversation": {"retention": "14d", "export": "deny"},
            "package": {"retention": "7d", "reauthorize_after": "1d"},
        },
        "policy": {
            "labels": [{"paths": ["confidential/", "*.private.md"], "label": "confidential"}],
            "rules": [{"effect": "deny", "subject": ["mcp", "hook", "model"], "label": "confidential"}],
        },
    },
}


class Explanation(Struct, frozen=True, kw_only=True):
    """One field with its value and meaning, as `blueprint explain` shows it."""

    field: str
    value: Any
    stated: bool
    """Whether a file states the value, which is False for a default."""
    effect: str
    meaning: str


def to_yaml(document: Mapping[str, Any]) -> str:
    yaml, stream = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(document, stream)
    return stream.getvalue()


def normalized(blueprint: Blueprint) -> dict[str, Any]:
    """Return every field, with its default where it had no value, and with its unit."""
    whole = msgspec.structs.replace(blueprint, profiles={name: blueprint.profile(name) for name in PROFILES})
    return _written(msgspec.to_builtins(whole), BLUEPRINT)


def _written(values: Mapping[str, Any], shape: Shape) -> dict[str, Any]:
    written: dict[str, Any] = {}
    for key, part in shape.items():
        if isinstance(part, Field):
            written[key] = part.form.write(values[key])
        elif isinstance(part, MappingList):
            written[key] = [_written(each, part.fields) for each in values[key]]
        else:
            written[key] = _written(values[key], part)
    return written


def explanations(blueprint: Blueprint, stated: Mapping[str, Any]) -> list[Explanation]:
    document = normalized(blueprint)
    found = []
    for path, part in leaves(BLUEPRINT):
        *holders, key = path.split(".")
        value, given = document, stated
        for holder in holders:
            value, given = value[holder], given.get(holder, {})
        effect = part.effect if isinstance(part, Field) else "enforced"
        found.append(
            Explanation(field=path, value=value[key], stated=key in given, effect=effect, meaning=part.meaning)
        )
    return found


def json_schema() -> dict[str, Any]:
    schema = _schema_of(BLUEPRINT)
    profiles = schema["properties"]["profiles"]["properties"]
    profiles["identity"] = {"$ref": "#/properties/profiles/properties/persona"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Lorepath blueprint", **schema}


def _schema_of(shape: Shape) -> dict[str, Any]:
    properties = {}
    for key, part in shape.items():
        if isinstance(part, Field):
            properties[key] = {"description": part.meaning, **part.form.schema}
        elif isinstance(part, MappingList):
            properties[key] = {"description": part.meaning, "type": "array", "items": _schema_of(part.fields)}
        else:
            properties[key] = _schema_of(part)
    required = [key for key, part in shape.items() if isinstance(part, Field) and part.required]
    schema = {"type": ["object", "null"], "properties": properties, "additionalProperties": False}
    return {**schema, "required": required} if required else schema
