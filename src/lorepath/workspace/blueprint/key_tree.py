"""This module arranges the fields that `fields.py` declares as the tree of keys that a blueprint's file has."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, get_args

import msgspec

from lorepath.workspace.blueprint.fields import PROFILES, Blueprint, Field, Profile


class MappingList(NamedTuple):
    """A field whose value is a list of mappings, such as `policy.rules`."""

    fields: "Shape"
    meaning: str


Shape = Mapping[str, "Field | MappingList | Shape"]


def _shape_of(struct: Any, profile: str = "*") -> Shape:
    """Return a struct's tree of keys, with only the fields that have an effect in the profile."""
    shape: dict[str, Field | MappingList | Shape] = {}
    for each in msgspec.structs.fields(struct):
        match get_args(each.type):
            case _ if isinstance(field := each.default_factory, Field):
                if profile == "*" or profile in field.only:
                    shape[each.encode_name] = field
            case (listed, str() as meaning):
                shape[each.encode_name] = MappingList(_shape_of(get_args(listed)[0]), meaning)
            case (_, of_each_profile):
                shape[each.encode_name] = {"*": _shape_of(of_each_profile)}
            case _ if inner := _shape_of(each.type, profile):
                shape[each.encode_name] = inner
    return shape


def leaves(shape: Shape, prefix: str = "") -> Iterator[tuple[str, Field | MappingList]]:
    for key, part in shape.items():
        if isinstance(part, Field | MappingList):
            yield prefix + key, part
        else:
            yield from leaves(part, f"{prefix}{key}.")


# In this tree one profile stands for all, as the reference shows it.
GENERIC = _shape_of(Blueprint)
BLUEPRINT: Shape = {**GENERIC, "profiles": {name: _shape_of(Profile, name) for name in PROFILES}}
