"""Observation lists that other tools write: `- <observation> ("<quote>") [tN]`, one a line."""

import re
from collections import Counter
from typing import NamedTuple

from lorepath.model.ids import make_id
from lorepath.model.nodes import Node
from lorepath.model.provenance import source_key
from lorepath.model.records import Skip
from lorepath.model.vocabulary import FACETS
from lorepath.text.frame import without_own_output
from lorepath.text.topics import facet_of

_KINDS = {"T0": "standing_preference", "T1": "correction", "T2": "habit", "T3": "inference"}
_BULLET = re.compile(r"\s*[-*+•–]\s+(.*\S)\s*")
_TIER = re.compile(r"\[\s*[tT](\d+)\s*\]$")
_OPENING, _CLOSING = re.compile(r"\(\s*[\"“„]"), re.compile(r"[\"”“]\s*\)$")


class Parsed(NamedTuple):
    nodes: list[Node]
    skips: list[Skip]


def parse_list(text: str, scope: str, path: str, occurred_at: int, facet: str | None) -> Parsed:
    """A heading, or else the file's name, sets the facet where it names one."""
    parsed, repeats = Parsed([], []), Counter[tuple[str, str | None]]()
    by_name = section = _facet_named(path.rpartition("/")[2].partition(".")[0])
    for number, line in enumerate(without_own_output(text).split("\n"), 1):
        bullet = _BULLET.fullmatch(line)
        if line.lstrip().startswith("#"):
            section = _facet_named(line.strip("# \t")) or by_name
        elif bullet is None:
            parsed.skips.extend([Skip("it does not start with '- '", number)] if line.strip() else [])
        else:
            observation, quote, tier = _split(bullet[1])
            if tier not in _KINDS or not observation:
                parsed.skips.append(
                    Skip("its tier is not t0 to t3" if observation else "it has no observation", number)
                )
                continue
            repeats[observation, quote] += 1
            node = Node(
                id=make_id(scope, "observation", observation, quote, repeats[observation, quote]),
                kind=_KINDS[tier],
                origin="human",
                text=observation,
                quote=quote,
                tier=tier,
                facet=facet or section or facet_of(observation),
                occurred_at=occurred_at,
                path=path,
                start_line=number,
                end_line=number,
                source=source_key(scope, path),
                data={"topics": ["directives"]} if tier == "T0" else {},
            )
            parsed.nodes.append(node)
    return parsed


def _facet_named(name: str) -> str | None:
    plain = re.sub(r"[\s-]+", "_", name.strip().lower())
    return plain if plain in FACETS else None


def _split(line: str) -> tuple[str, str | None, str]:
    tier = _TIER.search(line[-12:])
    line = line[: -len(tier[0])].rstrip() if tier else line
    opening, closing = _OPENING.search(line), _CLOSING.search(line[-8:])
    quote = None
    if opening and closing and opening.end() <= len(line) - len(closing[0]):
        line, quote = line[: opening.start()].rstrip(), line[opening.end() : -len(closing[0])] or None
    return line, quote, f"T{tier[1]}" if tier else "T3"
