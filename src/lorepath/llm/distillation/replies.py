"""A model's reply about one session, taken in: each note, confirmation and observation is checked, then stored."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lorepath.core.arguments import many
from lorepath.core.errors import InputError, ModelError
from lorepath.core.model.nodes import Link, Node, Stored
from lorepath.core.model.notes import Cues, NoteData
from lorepath.core.model.reports import DistillReport
from lorepath.core.text.excerpts import one_line, printable
from lorepath.llm.distillation.grounds import Grounds
from lorepath.llm.distillation.instructions import MOST_CONFIRMATIONS, MOST_NOTES
from lorepath.llm.distillation.proposals import Proposals
from lorepath.llm.distillation.request import Request
from lorepath.llm.distillation.sessions import place_of
from lorepath.llm.endpoint import json_in
from lorepath.memories.changes.conclusions import bypass_in
from lorepath.memories.notes import written_notes
from lorepath.memories.notes.bypasses import Judge
from lorepath.memories.notes.calls import recent_calls
from lorepath.memories.notes.written_cues import cues_as_texts
from lorepath.memories.staleness.note_status import joined_cues
from lorepath.store import catalog
from lorepath.workspace.workspace import Workspace

# Twice what is asked for. A longer note would take a fifth of an agent's allowance.
_LONGEST_TEXT, _LONGEST_QUOTE = 440, 360
_Texts = str | list[str] | None


class Reply(Struct, frozen=True):
    """A reply's three lists. Their entries are still unchecked, so that a bad one costs only itself."""

    notes: list[Any] = []
    confirms: list[Any] = []
    observations: list[Any] = []


class _Claim(Struct, frozen=True):
    """A note, or the confirmation of the standing note `id`."""

    quote: str
    text: str = ""
    id: str = ""
    replaces: _Texts = None
    files: _Texts = None
    commands: _Texts = None
    errors: _Texts = None
    words: _Texts = None
    always: bool | None = None

    @property
    def cues(self) -> Cues:
        files, commands, errors, words = (
            tuple(many(each or ())) for each in (self.files, self.commands, self.errors, self.words)
        )
        return Cues(files, commands, errors, words, bool(self.always))


class Outcome(NamedTuple):
    """What became of one note. `detail` is the stored note's id, or why it was dropped."""

    fate: Literal["added", "replaced", "confirmed", "dropped"]
    text: str
    detail: str


def parsed(text: str) -> Reply:
    """Return the reply in a model's text, or raise if it has none."""
    fields = json_in(text)
    given = {name: fields[name] or [] for name in Reply.__struct_fields__ if name in fields}
    if not given or not all(isinstance(each, list) for each in given.values()):
        raise ModelError("The model's answer was not the JSON that was asked for.")
    return Reply(**given)


def take_in(
    workspace: Workspace, request: Request, reply: Reply, proposals: Proposals, report: DistillReport, place: str = ""
) -> None:
    """Store what passes the checks, count it, and mark the unit as read. Taking a reply in twice adds nothing."""
    for fate, text, detail in take_notes(workspace, request, reply) if request.lines else ():
        setattr(report, fate, getattr(report, fate) + 1)
        if fate == "dropped":
            report.drops.append(f"{text!r} was dropped: {detail.rstrip('.')}.")
    last = request.events[-1].node
    with workspace.write() as writer:
        proposals.add(writer, reply.observations, request.own_words)
        catalog.save_cursors(writer, [(place or place_of(last.thread or ""), workspace.personal, last.id.encode())])


def take_notes(workspace: Workspace, request: Request, reply: Reply) -> list[Outcome]:
    """Store the reply's notes and confirmations that pass the checks, and return what became of each."""

    @cache
    def judge() -> Judge:
        with workspace.read(governed=False) as graph:
            return Judge(recent_calls(graph, workspace.here.family).own)

    intake = _Intake(workspace, request, Grounds(request, workspace.here.root), judge)
    outcomes = []
    for claims, most, take in (
        (reply.notes, MOST_NOTES, intake.note),
        (reply.confirms, MOST_CONFIRMATIONS, intake.confirmation),
    ):
        for place, given in enumerate(claims):
            try:
                if place >= most:
                    raise InputError(f"a session gives at most {most}")
                outcomes.append(take(msgspec.convert(given, _Claim, strict=False)))
            except (InputError, msgspec.ValidationError) as error:
                text = given.get("text") or given.get("id") if isinstance(given, dict) else given
                outcomes.append(Outcome("dropped", printable(one_line(str(text))), printable(str(error))))
    return outcomes


class _Intake(NamedTuple):
    """The checks and the storing of one reply's claims. A claim that fails raises `InputError` with the reason."""

    workspace: Workspace
    request: Request
    grounds: Grounds
    judge: Callable[[], Judge]

    def note(self, claim: _Claim) -> Outcome:
        text = " ".join(claim.text.split())
        if len(text) > _LONGEST_TEXT:
            raise InputError(f"it has more than {_LONGEST_TEXT} characters")
        event, quote = self._quotation(claim, text)
        names = (each.strip("[] ") for each in many(claim.replaces or ()))
        earlier = [self._standing(each) for each in names if each in self.request.standing]
        if any((each.node.occurred_at or 0) > (event.occurred_at or 0) for each in earlier):
            raise InputError("the note that it would replace is from a later session")
        sources = []
        if self.grounds.objection(text):
            if objection := self.grounds.objection(text, [each.node.text for each in earlier]):
                raise InputError(objection)
            sources += [each.node for each in earlier]
        cues = self._cues(claim, event, earlier)
        if cues == Cues():
            raise InputError("none of its cues is in the session or the checkout")
        sources += self.grounds.sources("\n".join((text, *cues_as_texts(cues))), event, earlier)
        stored = self._stored(text, cues, quote, event, sources, earlier)
        return Outcome("replaced" if earlier else "added", text, stored)

    def confirmation(self, claim: _Claim) -> Outcome:
        known = self._standing(claim.id)
        event, quote = self._quotation(claim, "")
        text, further = known.node.text, self._cues(claim, event, [])
        sources = [known.node, *self.grounds.sources("\n".join(cues_as_texts(further)), event, [])]
        cues = joined_cues(NoteData.of(known).cues, further)
        return Outcome("confirmed", text, self._stored(text, cues, quote, event, sources))

    def _standing(self, name: str) -> Stored:
        if (known := self.request.standing.get(name.strip("[] "))) is None:
            raise InputError(f"{one_line(name, 20)!r} is not among the standing notes")
        if known.node.origin == "human":
            raise InputError(f"{known.id} is the person's own note")
        return known

    def _quotation(self, claim: _Claim, text: str) -> tuple[Node, str]:
        if len(claim.quote) > _LONGEST_QUOTE:
            raise InputError(f"its quotation has more than {_LONGEST_QUOTE} characters")
        event, quote = self.grounds.quotation(claim.quote)
        for part, words in (("it", text), ("its quotation", quote)):
            if bypass := bypass_in(words, self.judge):
                raise InputError(f"{part} has `{bypass}`, which is a way past a safeguard")
        return event, quote

    def _cues(self, claim: _Claim, event: Node, earlier: Sequence[Stored]) -> Cues:
        """Return the claim's cues that the session bears out, or that a note which it follows had already."""
        given, kept = claim.cues, self.grounds.borne_out(claim.cues)
        had = [NoteData.of(each).cues for each in earlier]
        lists = {
            name: (
                *getattr(kept, name),
                *(cue for cue in getattr(given, name) if any(cue in getattr(each, name) for each in had)),
            )
            for name in ("files", "commands", "errors", "words")
        }
        return Cues(**lists, always=given.always and (event.origin == "human" or any(each.always for each in had)))

    def _stored(
        self, text: str, cues: Cues, quote: str, event: Node, sources: Sequence[Node], replaced: Sequence[Stored] = ()
    ) -> str:
        """Store a note that is forgotten with each of its sources, and has their labels."""
        workspace = self.workspace
        links = [Link("supersedes", each.id) for each in replaced]
        links += dict.fromkeys(Link("derived_from", each.id) for each in sources)
        labels = sorted({label for each in sources for label in each.labels})
        cues = replace(cues, files=tuple(f"{workspace.here.root}/{each}" for each in cues.files))
        with workspace.read(governed=False) as graph:
            wanted = {event.id, *(each.target for each in links)}
            if len(graph.get(wanted)) < len(wanted):
                raise InputError("what it rests on was forgotten while the model read")
        return written_notes.add(workspace, text, cues, quote=quote, event=event, labels=labels, links=links)
