"""What a model claims to have observed, checked against its source and folded into what is known."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.core.arguments import storable
from lorepath.core.model.data import PersonaData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import RULE, Kind, kinds_with
from lorepath.core.model.nodes import Node, Stored, drawn_from
from lorepath.core.model.reports import DistillReport
from lorepath.core.text.facets import facet_of
from lorepath.llm.distillation.instructions import TOPICS
from lorepath.memories.persona.preference_conflicts import stance_of
from lorepath.store.writer import Writer
from lorepath.workspace.workspace import Workspace

_SHORTEST_QUOTE = 4


class Proposals:
    """The proposals of one distillation, each checked against its source."""

    def __init__(self, workspace: Workspace, model: str, report: DistillReport) -> None:
        self._workspace, self._model, self._report = workspace, model, report
        with workspace.read(governed=False) as graph:
            known = graph.of_kind(*kinds_with(RULE), Kind.HABIT, Kind.INFERENCE)
        self._stances = {each.id: stance_of(each.node.text) for each in known}

    def add(self, writer: Writer, claims: Sequence[object], sources: Sequence[Stored]) -> None:
        # The sources may have been forgotten while the model was reading them.
        present = writer.current(each.id for each in sources)
        texts = [each.node for each in sources if each.id in present]
        for claim in claims:
            if proposal := self._verified(claim, texts):
                self._fold_in(writer, proposal)
            else:
                self._report.dropped += 1
                self._report.drops.append("An observation was dropped: its quotation is not in what the person typed.")

    def _verified(self, claim: object, sources: Sequence[Node]) -> Node | None:
        match claim:
            case {"observation": str(text), "quote": str(quote), **rest} if text.strip():
                found = _quoted(quote, sources)
            case _:
                return None
        if found is None:
            return None
        source, verbatim = found
        text, facet = storable(text.strip()), rest.get("facet")
        proposal = Node(
            id=make_id(source.id, "distilled", text),
            kind=Kind.INFERENCE,
            origin="agent",
            text=text,
            quote=verbatim,
            status="proposed",
            tier="T3",
            facet=facet if facet in TOPICS else facet_of(text),
            confidence=0.5,
            labels=source.labels,
            data={"model": self._model, "count": 1, "seen_in": [source.id]},
        )
        return drawn_from(source, proposal)

    def _fold_in(self, writer: Writer, proposal: Node) -> None:
        """Store a proposal if it is new. If it repeats one that still awaits review, count that one once more."""
        stance = stance_of(proposal.text)
        alike = [each for each, known in self._stances.items() if each == proposal.id or known.agrees_with(stance)]
        # Read afresh, because the person may have reviewed or forgotten them since the run began.
        earlier = list(writer.current(alike).values())
        if not earlier:
            self._report.proposed += len(writer.put(self._workspace.personal, [proposal]))
            self._stances[proposal.id] = stance
            return
        self._report.folded += 1
        if waiting := next((one for one in earlier if one.status == "proposed" and PersonaData.of(one).seen_in), None):
            seen_in = list(dict.fromkeys([*PersonaData.of(waiting).seen_in, *PersonaData.of(proposal).seen_in]))
            counted = replace(waiting, data={**waiting.data, "count": len(seen_in), "seen_in": seen_in})
            writer.put(self._workspace.personal, [counted])


def _quoted(quote: str, sources: Sequence[Node]) -> tuple[Node, str] | None:
    """Return the source that holds the quote, and its own spelling of it: models run wrapped lines together."""
    if len(quote.strip()) < _SHORTEST_QUOTE:
        return None
    pattern = re.compile(r"\s+".join(map(re.escape, quote.split())))
    return next(((source, found[0]) for source in sources if (found := pattern.search(source.text))), None)
