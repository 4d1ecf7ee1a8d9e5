"""The persona as one Markdown file within a token budget. It is framed, so ingesting it adds nothing."""

from collections.abc import Sequence

from msgspec import Struct

from lorepath.model.items import Item
from lorepath.model.vocabulary import FACETS
from lorepath.persona.stances import overridden, precedence
from lorepath.text import frame
from lorepath.text.excerpts import one_line, printable
from lorepath.text.tokens import count_tokens

DEFAULT_TOKENS = 2000
FORMS = ("persona", "agents")
_STRENGTHS = {"T0": "rule", "T1": "correction", "T2": "habit", "T3": "inferred"}
_OPENINGS = {
    "persona": "# Persona\n\nHow this person works. A lower tier (T0 to T3) wins a conflict, then the newer line.",
    "agents": "# Working agreements\n\nFollow the rules. The rest is evidence of what is preferred; T0 outranks T3.",
}


class PersonaPack(Struct, frozen=True, kw_only=True):
    text: str
    tokens: int
    items: tuple[Item, ...]
    omitted: dict[str, int]
    """By reason: `budget`, `duplicate`, or `overridden` by a stronger or newer observation."""


def pack(observations: Sequence[Item], form: str, max_tokens: int) -> PersonaPack:
    losers = overridden(observations)
    ordered = sorted((each for each in observations if each.id not in losers), key=_order)
    distinct = list(
        {(_section(each), " ".join(_said(each).casefold().split())): each for each in reversed(ordered)}.values()
    )
    distinct.sort(key=_order)
    omitted = {"duplicate": len(ordered) - len(distinct), "overridden": len(losers)}
    chosen: list[Item] = []
    room = max_tokens - count_tokens(_document(form, [], len(distinct)))
    sections: set[str] = set()
    for item in distinct:
        cost = count_tokens(_line(item) + "\n") + (0 if _section(item) in sections else 8)
        if cost <= room:
            chosen.append(item)
            sections.add(_section(item))
            room -= cost
        elif room < 12:
            break
    while (
        tokens := count_tokens(text := _document(form, chosen, len(distinct) - len(chosen)))
    ) > max_tokens and chosen:
        chosen.pop()
    if not chosen:
        text, tokens = "", 0
    omitted["budget"] = len(distinct) - len(chosen)
    return PersonaPack(
        text=text, tokens=tokens, items=tuple(chosen), omitted={why: n for why, n in omitted.items() if n}
    )


def _order(item: Item) -> tuple[object, ...]:
    """The person's own rules, the project's, those for part of it, and then the evidence by strength."""
    if item.kind != "directive":
        return *precedence(item)[:1], 0, precedence(item)[1], item.id
    local = bool(item.details.get("folder") or item.details.get("globs"))
    return "T0", 1 + (item.namespace.project is not None) + local, item.source.path or "", item.source.start_line or 0


def _section(item: Item) -> str:
    return "Rules" if item.tier == "T0" else (item.facet or "workflow").replace("_", " ").capitalize()


def _said(item: Item) -> str:
    if item.kind == "correction" and item.quote == item.text:
        return f'Said: "{one_line(item.text, 300)}"'
    return "\n".join(filter(None, (item.details.get("lead"), item.text.strip())))


def _line(item: Item) -> str:
    strength = f"{item.tier} {_STRENGTHS[item.tier or 'T3']}"
    if item.kind == "directive" and item.namespace.project:
        strength = "T0 project rule"
    reach = " ".join([*filter(None, [item.details.get("folder")]), *item.details.get("globs", ())])
    date = item.occurred_at.date().isoformat() if item.occurred_at else None
    place = item.source.location or (item.source.ref or item.id)[:14]
    note = one_line(", ".join(filter(None, (strength, reach and f"only for {reach}", date, place))), 600)
    first, *rest = _said(item).removeprefix("- ").removeprefix("* ").split("\n")
    # After a code fence the note needs a line of its own.
    text = "\n  ".join([f"({note})", first, *rest]) if rest else f"{first} ({note})"
    return frame.defuse(printable(f"- {text}"))


def _document(form: str, items: Sequence[Item], left_out: int) -> str:
    names = ["Rules", *(facet.replace("_", " ").capitalize() for facet in FACETS)]
    parts = [_OPENINGS[form]]
    for name in names:
        if lines := [_line(each) for each in items if _section(each) == name]:
            parts.append("\n".join([f"## {name}\n", *lines]))
    parts += [f"{left_out} more did not fit."] if left_out else []
    return f"{frame.GENERATED_OPEN}\n" + "\n\n".join(parts) + f"\n{frame.GENERATED_CLOSE}\n"
