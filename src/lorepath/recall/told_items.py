"""A hook's answer in the form that the log of what was told keeps: which words of which revisions, by position."""

import re
from bisect import bisect

from lorepath.core.model.data import Marks
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.text.excerpts import ELLIPSIS
from lorepath.recall.compiler import Compiled
from lorepath.recall.moments import Moment
from lorepath.store.graph import Graph
from lorepath.workspace.told_log import Telling, ToldItem, mark_of, quotable

_TOKEN = re.compile(r"\w+|\W")
# The only words that the log holds: the labels that Lorepath itself puts around what it quotes.
_LABELS = frozenset(
    _TOKEN.findall(
        "Chose Because Context Rejected Assumes Outcome Affects Superseded Supersedes Amended Depends Committed Later "
        "accepted proposed succeeded failed as by on in is now more reply to their words the user agent tool said"
    )
)


def telling_of(graph: Graph, moment: Moment, compiled: Compiled, time: int) -> Telling:
    """Return the record of a hook's answer."""
    items = compiled.package.items
    sources = [_sources(graph, *each) for each in zip(items, compiled.sources, strict=True)]
    found = graph.get(each for own in sources for each in own)
    call, prompt = moment.situation.call, moment.situation.prompt
    return Telling(
        time=time,
        session=moment.session,
        agent=moment.agent,
        host=moment.host,
        event=moment.occasion.event,
        step=mark_of(call.command, *call.paths) if call else mark_of(prompt) if prompt else None,
        tokens=compiled.package.tokens,
        items=[
            _told_item(item, [found[each] for each in own if each in found])
            for item, own in zip(items, sources, strict=True)
        ],
    )


def _sources(graph: Graph, item: Item, shown: list[str]) -> list[str]:
    """Return the ids of the nodes whose words an item may show, its own first."""
    affected = graph.edges([item.id], "out", ["affects"]) if item.kind == Kind.DECISION else ()
    return [*dict.fromkeys((*shown, *Marks.of(item).quotes, *(edge.target for edge in affected)))]


def _told_item(item: Item, sources: list[Stored]) -> ToldItem:
    pieces = _pieces(item.text, quotable(each.node for each in sources))
    return ToldItem(item.id, item.kind, [(each.id, each.seq) for each in sources], pieces)


def _pieces(text: str, whole: str) -> list[str | tuple[int, int]]:
    """Return a text as its longest spans in `whole`. Other words are left out, unless they are labels."""
    if (found := whole.find(text)) >= 0:
        return [(found, found + len(text))]
    edges = [*(each.start() for each in _TOKEN.finditer(text)), len(text)]
    pieces: list[str | tuple[int, int]] = []
    first = 0
    while first + 1 < len(edges):
        start, token = edges[first], text[edges[first] : edges[first + 1]]
        is_own = token in _LABELS or token in (ELLIPSIS, "—") or (token.isascii() and not re.match(r"\w", token))
        count = bisect(edges, False, first + 1, key=lambda end: text[start:end] not in whole) - first - 1
        if count > is_own:
            found = whole.index(span := text[start : edges[first + count]])
            pieces.append((found, found + len(span)))
        else:
            before = pieces.pop() if pieces and isinstance(pieces[-1], str) else ""
            pieces.append(f"{before}{token if is_own else ELLIPSIS}")
        first += max(count, 1)
    return pieces
