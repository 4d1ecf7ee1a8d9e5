"""This module writes recorded decisions and their confirmations as files in the repository, for `decision sync`."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lorepath.core.errors import InputError, ReadError
from lorepath.core.model.clock import day_of, to_datetime
from lorepath.core.model.data import Marks, ReasoningData
from lorepath.core.model.found_decisions import is_unclaimed
from lorepath.core.model.ids import make_id
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.records import CitedLines, DecisionRecord, Passage
from lorepath.memories.reasoning import record_export, why
from lorepath.memories.reasoning.record_folders import Export, RecordFolder
from lorepath.memories.reasoning.results import Decision
from lorepath.memories.staleness import confirmations
from lorepath.memories.staleness.causes import Staleness
from lorepath.memories.staleness.confirmations import Confirmation, key_of, read_confirmations
from lorepath.memories.staleness.record_evidence import quoted, stays_inside
from lorepath.readers import checkout_files, git_removals
from lorepath.readers.documents.adr import read_decision, write_madr
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller


class SyncReport(Struct, kw_only=True):
    """A report of what `decision sync` did. Paths are from the project's root."""

    added: list[str] = []
    updated: list[str] = []
    unchanged: list[str] = []
    edited: list[str] = []
    """Records that a person has changed, and that were left as they are."""
    confirmations: list[str] = []
    notices: list[str] = []
    """What was not written, and why."""


class Sync:
    """The files that would bring the repository up to date with the store. Nothing is written until `write`."""

    def __init__(self, caller: Caller, graph: Graph, folder: Path | None = None) -> None:
        self.report = SyncReport()
        self.confirmations: list[Confirmation] = []
        self.paths: dict[str, str] = {}
        """The file of each recorded decision, by its id."""
        self._caller, self._graph, self._root = caller, graph, caller.here.root
        self._folder = RecordFolder(self._root, folder)
        self._texts: dict[str, str] = {}
        self._staleness = Staleness(graph)
        self._shared: dict[str, bool] = {}
        self._beside: dict[str, list[Confirmation]] = {}
        own = (each for each in graph.of_kind(Kind.DECISION) if each.scope in caller.here.family)
        decisions = sorted((each for each in own if not is_unclaimed(each.node)), key=_oldest_first)
        self._plan_records([each for each in decisions if each.node.origin != "document"])
        for each in decisions:
            path = each.node.path or ""
            if each.node.origin == "document" and stays_inside(path) and checkout_files.is_file(self._root, path):
                export = self._folder.exports.get(key_of(each.node)) if ReasoningData.of(each).recorded_as else None
                self._plan_confirmations(each, path, export and _read(export))

    def write(self) -> SyncReport:
        """Write the planned files and return the report. Each file appears whole or not at all."""
        for path, text in self._texts.items():
            file = self._root / path
            if not file.parent.resolve().is_relative_to(self._root):
                raise InputError(f"{path} would be written through a link that leads out of the project.")
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(f".{make_id(path, os.getpid())}.tmp")
            try:
                with draft.open("xb") as stream:
                    stream.write(text.encode())
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
        if ignored := sorted(git_removals.ignored_among(self._root, self._texts)):
            self.report.notices.append(f"git ignores {ignored[0]}, so no one else will get it. Change .gitignore.")
        return self.report

    def _plan_records(self, recorded: list[Stored]) -> None:
        explained = why.explain(self._caller, self._graph, recorded)
        wanted = [pair for pair in zip(recorded, explained, strict=True) if self._is_for_everyone(*pair)]
        for stored, decision in wanted:
            export = self._folder.exports.get(stored.id)
            heading = DecisionRecord(title=decision.title or decision.choice, date=stored.node.occurred_at)
            self.paths[stored.id] = export.path if export else self._folder.name_for(heading)
        for stored, decision in wanted:
            path, export = self.paths[stored.id], self._folder.exports.get(stored.id)
            record = _read(export) if export else None
            if export and not (record and _is_as_written(export, record, stored)):
                self.report.edited.append(path)
            else:
                record = self._record(stored, decision, record)
                if (text := write_madr(record)) != (export and export.text):
                    self._texts[path] = text
                listed = self.report.updated if export else self.report.added
                (listed if path in self._texts else self.report.unchanged).append(path)
            self._plan_confirmations(stored, path, record)

    def _is_for_everyone(self, stored: Stored, decision: Decision) -> bool:
        """Return whether to sync a decision. A file cannot keep to a policy, so a labelled one is shared by hand."""
        own = (each for each in decision.parts() if each.kind != Kind.DECISION and each.memory == "reasoning")
        labels = sorted({label for each in (decision, *own) for label in each.labels})
        if labels and stored.id not in self._folder.exports:
            self.report.notices.append(
                f"{stored.id} is labelled {', '.join(labels)}, and was left out. `decision export` shares it anyway."
            )
            return False
        return not decision.abandoned

    def _record(self, stored: Stored, decision: Decision, before: DecisionRecord | None) -> DecisionRecord:
        folder = posixpath.dirname(self.paths[stored.id])

        def file_of(other: Item) -> str | None:
            path = self.paths.get(other.id) or (other.source.path if other.origin == "document" else None)
            return posixpath.relpath(f"/{path}", f"/{folder}") if path and stays_inside(path) else None

        record = record_export.as_record(self._graph, stored, decision, file_of, self._is_shared)
        asked = decision.question
        if asked and asked.namespace.thread and Marks.of(asked).decision != stored.id:
            record = replace(record, question=None)  # It is a transcript's, and was never promoted.
        record = replace(record, affects=tuple(filter(stays_inside, record.affects)))
        return record_export.stamped(_with_unstamped_fields(before, record) if before else record, stored)

    def _is_shared(self, path: str) -> bool:
        """Return whether git shares a file. If it does not, others can neither read nor check its lines."""
        if path not in self._shared:
            self._shared[path] = stays_inside(path) and not git_removals.ignored_among(self._root, [path])
            if not self._shared[path]:
                self.report.notices.append(f"The evidence in {path} was left out, since git does not share that file.")
        return self._shared[path]

    def _plan_confirmations(self, decision: Stored, path: str, record: DecisionRecord | None) -> None:
        """Plan a file for each stored confirmation that the repository lacks. The last carries all their changes."""
        held = record_export.held_by(self._graph, decision)
        claims = self._graph.linked((each.id for each in held), "in", "confirms")
        if not claims:
            return
        folder, key = posixpath.dirname(path), key_of(decision.node)
        if folder not in self._beside:
            self._beside[folder] = list(read_confirmations(self._root, folder, self.report.notices))
        there = [each for each in (*self._beside[folder], *self.confirmations) if each.decision == key]
        *earlier, last = (
            Confirmation(
                decision=key,
                title=decision.node.title or "",
                id=each.id,
                date=to_datetime(each.node.occurred_at or each.recorded_at),
                note=each.node.text,
            )
            for each in sorted({one.id: one for found in claims.values() for one in found}.values(), key=_oldest_first)
        )
        known = [
            *(record.cited if record else ()),
            *(one for each in there for one in (*each.evidence, *each.new_evidence)),
        ]
        recaptured, added = self._evidence_changes(decision, held, {one for each in known for one in each.fingerprints})
        full = replace(
            last,
            evidence=recaptured,
            new_evidence=added,
            waives=tuple(sorted(self._waived(decision, held, claims) - {one for each in there for one in each.waives})),
            review_by=None if (date := self._next_review(held, claims, there)) is None else to_datetime(date),
        )
        for each in (*earlier, full):
            if all(one.id != each.id for one in there) or (each is full and full != last):
                stem, text = posixpath.splitext(posixpath.basename(path))[0], each.as_text()
                name = posixpath.join(
                    folder, confirmations.FOLDER, f"{stem}.{day_of(each.time)}.{make_id(text)[:8]}.json"
                )
                if not checkout_files.exists(self._root, name):
                    self._texts[name] = text
                    self.confirmations.append(each)
                    self.report.confirmations.append(name)

    def _evidence_changes(
        self, decision: Stored, held: list[Stored], known: set[str]
    ) -> tuple[tuple[CitedLines, ...], tuple[CitedLines, ...]]:
        """Return the lines that were captured anew, and the evidence that the record does not have at all."""
        recaptured, added = list[CitedLines](), list[CitedLines]()
        for node in (each.node for each in held):
            lines = quoted(node)
            if lines and lines.fingerprints[0] not in known and not node.labels and self._is_shared(node.path or ""):
                is_an_addition = node.origin != "document" and (decision.node.origin == "document" or not node.within)
                if is_an_addition and known.isdisjoint(lines.fingerprints):
                    added.append(lines)
                elif len(lines.fingerprints) > 1:
                    recaptured.append(lines)
        return tuple(recaptured), tuple(added)

    def _waived(self, decision: Stored, held: list[Stored], claims: dict[str, list[Stored]]) -> set[str]:
        """Return the causes waived for the whole decision, since a file's waiver cannot hold for only a part."""
        standing = {each.shared for each in self._staleness.causes(held).get(decision.id, ())}
        signatures = (one for each in claims.get(decision.id, ()) for one in ReasoningData.of(each).waives)
        names = {each for each in signatures if each.startswith(confirmations.NAMES)}
        return names | ({one for each in held for one in self._staleness.waived[each.id]} - standing)

    def _next_review(
        self, held: list[Stored], claims: dict[str, list[Stored]], there: list[Confirmation]
    ) -> int | None:
        renewals = [each for found in claims.values() for each in found if ReasoningData.of(each).next_review]
        given = sorted((each.time, each.next_review) for each in there if each.next_review)
        if not renewals or (given and given[-1][0] >= max(each.node.occurred_at or 0 for each in renewals)):
            return None
        return min(filter(None, (self._staleness.review_date(each, claims.get(each.id, ())) for each in held)))


def _oldest_first(stored: Stored) -> tuple[int, int]:
    return stored.node.occurred_at or 0, stored.seq


def _read(export: Export) -> DecisionRecord | None:
    with suppress(ReadError):
        return read_decision(export.path, export.text)
    return None


def _is_as_written(export: Export, record: DecisionRecord, decision: Stored) -> bool:
    """Return whether an export is unedited. The stamp shows edits to what is read, and rewriting shows the rest."""
    return record_export.stamped(record, decision) == record and write_madr(record) == export.text


def _with_unstamped_fields(before: DecisionRecord, record: DecisionRecord) -> DecisionRecord:
    """Return the record with the file's unstamped fields, so that a confirmation or a shifted line changes no file."""

    def first_written(lines: CitedLines) -> Iterator[CitedLines]:
        yield from (each for each in before.cited if set(each.fingerprints) & set(lines.fingerprints))
        yield lines

    kept = {each.citation: next(first_written(each)) for each in record.cited}
    places = [kept[each.text].citation if each.text in kept else each.text for each in record.evidence]
    order = dict.fromkeys((*(each.text for each in before.evidence if each.text in places), *places))
    cited = {each.citation: each for each in kept.values()}
    return replace(
        record,
        date=before.date,
        confidence=before.confidence,
        reversibility=before.reversibility,
        evidence=tuple(Passage(text=each, start_line=1, end_line=1) for each in order),
        cited=tuple(cited[each] for each in order if each in cited),
        links=tuple(dict.fromkeys((*before.links, *record.links))),
    )
