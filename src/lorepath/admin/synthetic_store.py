"""A made-up store of any size, with natural word frequencies, for measuring. The same seed gives the same store."""

import random
from collections.abc import Iterator
from itertools import accumulate, count, islice, product

from msgspec.structs import replace

from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node
from lorepath.workspace.workspace import Workspace

_VOCABULARY = 40_000
_BATCH = 10_000
_PARTS = (
    (Kind.QUESTION, "answers"),
    (Kind.ASSUMPTION, "assumes"),
    (Kind.ALTERNATIVE, "rejects"),
    (Kind.ALTERNATIVE, "rejects"),
)
_EVENTS_IN_FIRST_THREAD, _EVENTS_PER_THREAD = 100_000, 200
_EXCHANGE = (
    (Kind.TURN, "human"),
    *[(Kind.TOOL_CALL, "agent")] * 3,
    (Kind.TURN, "agent"),
    *[(Kind.TOOL_CALL, "agent")] * 3,
)
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]


class Synthetic:
    """A maker of made-up text and nodes."""

    def __init__(self, seed: int = 0) -> None:
        self.random = random.Random(seed)
        self._words = ["".join(each) for each in islice(product(_SYLLABLES, repeat=3), _VOCABULARY)]
        random.Random(0).shuffle(self._words)
        # Zipf's law, less the hundred commonest words, which a query would drop.
        self._weights = list(accumulate(1 / (rank + 100) for rank in range(_VOCABULARY)))

    def text(self, words: int) -> str:
        return " ".join(self.random.choices(self._words, cum_weights=self._weights, k=words))

    def fill(self, workspace: Workspace, memory: str, size: int) -> None:
        """Add so many nodes of one memory, whatever limits the blueprint sets."""
        makers = {"reasoning": self._decisions, "knowledge": self._modules, "persona": self._rules}
        nodes = islice(makers[memory]() if memory in makers else self._threads(), size)
        now = workspace.now()
        while batch := list(islice(nodes, _BATCH)):
            with workspace.write() as writer:
                writer.put(workspace.project, [replace(each, occurred_at=now) for each in batch])
                writer.grown.clear()

    def _decisions(self) -> Iterator[Node]:
        """Yield decisions of five nodes each. One decision in three depends on an earlier one."""
        for number in count():
            own, links = make_id("decision", number), list[Link]()
            for kind, relation in _PARTS:
                links.append(Link(relation, make_id(own, len(links))))
                yield Node(id=links[-1].target, kind=kind, origin="human", text=self.text(10), within=own)
            if number % 3 == 2:
                links.append(Link("depends_on", make_id("decision", self.random.randrange(number))))
            yield Node(
                id=own,
                kind=Kind.DECISION,
                origin="human",
                title=self.text(5),
                text=self.text(20),
                status="accepted",
                links=tuple(links),
                data={"reason": self.text(15)},
            )

    def _modules(self) -> Iterator[Node]:
        """Yield modules that each use up to two earlier ones, favouring the oldest, so that a few become hubs."""
        for number in count():
            used = {int(number * self.random.random() ** 2) for _ in range(2)} if number else set()
            links = tuple(Link("uses", make_id("module", each)) for each in sorted(used))
            yield Node(id=make_id("module", number), kind=Kind.MODULE, origin="tool", text=self.text(14), links=links)

    def _rules(self) -> Iterator[Node]:
        for number in count():
            yield Node(
                id=make_id("rule", number),
                kind=Kind.DIRECTIVE,
                origin="document",
                text=self.text(14),
                tier="T0",
                facet="directives",
            )

    def _threads(self) -> Iterator[Node]:
        """Yield one long thread, then ordinary ones. One event in four is a turn."""
        for number in count():
            thread, parent = make_id("thread", number), None
            yield Node(id=thread, kind=Kind.THREAD, origin="tool", thread=thread)
            for step in range(_EVENTS_PER_THREAD if number else _EVENTS_IN_FIRST_THREAD):
                kind, origin = _EXCHANGE[step % len(_EXCHANGE)]
                own = make_id(thread, step)
                yield Node(
                    id=own,
                    kind=kind,
                    origin=origin,
                    text=self.text(14 if kind == Kind.TURN else 4),
                    thread=thread,
                    parent=parent,
                )
                parent = own
