"""The commands `check` and `decision sync`, which keep decisions in the repository for a team and its CI."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from lorepath.core.errors import InputError
from lorepath.interfaces.cli import display
from lorepath.interfaces.cli.command import Reply, with_memory
from lorepath.interfaces.cli.trees import affected_tree

if TYPE_CHECKING:
    from lorepath.admin.check import CheckReport
    from lorepath.api.memory import Memory
    from lorepath.memories.reasoning.results import Affected

_IN_A_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_A_PROPERTY = _IN_A_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def _workflow_command(level: str, message: str, **properties: object) -> str:
    """Return a line that GitHub Actions shows as an annotation."""
    from lorepath.core.text.excerpts import printable

    given = (f"{name}={printable(str(value)).translate(_IN_A_PROPERTY)}" for name, value in properties.items() if value)
    return f"::{level} {','.join(given)}::{printable(message).translate(_IN_A_MESSAGE)}"


def _annotation(item: Affected) -> str:
    """Return an annotation on the cited lines that were edited, where a pull request shows it, or else on the item."""
    from lorepath.core.model.kinds import Kind

    edited = (each.source for each in item.through if f"{each.source.location} has changed" in item.cause)
    place = next(edited, item.source)
    is_decision = item.kind == Kind.DECISION
    name = f'"{display.brief(item.title or item.text if is_decision else item.text, 120)}"'
    message = f"{name} ({', '.join(filter(None, (item.source.path, item.id)))}) is stale: {item.cause}."
    title = "Stale decision" if is_decision else "Stale note" if item.kind == Kind.NOTE else "Stale rule"
    return _workflow_command(
        "error", message, file=place.path, line=place.start_line, endLine=place.end_line, title=title
    )


def _check_lines(report: CheckReport, form: str) -> Iterator[str]:
    if form == "github":
        yield from (_workflow_command("warning", each, title="Lorepath") for each in report.notices)
        yield from map(_annotation, report.items)
    else:
        for item in report.items:
            yield from (*display.tree_lines(affected_tree(item)), "")
    if report.ok and (report.decisions or report.rules or report.notes):
        notes = f" Notes checked: {report.notes}." if report.notes else ""
        yield f"Nothing is stale. Decisions checked: {report.decisions}. Rules checked: {report.rules}.{notes}"


@click.command()
@click.option("--since", metavar="REV", help="Only what has gone stale through the changes since REV.")
@click.option(
    "--format", "form", type=click.Choice(["text", "github"]), default="text", help="github writes annotations."
)
@with_memory
def check(memory: Memory, since: str | None, form: str) -> Reply:
    """Exit 1 if a decision, a rule or a shared note is stale, as for a CI job.

    It reads the repository's files, needs no `ingest`, and writes nothing.
    """
    from lorepath.core.model.kinds import Kind

    try:
        report = memory.check(since=since)
    except InputError as error:  # Exit 1 would read as a verdict.
        raise click.UsageError(display.plain(error)) from error
    for notice in report.notices:
        display.warn(notice)
    failure = (
        f"{len(report.items)} stale. Mend the text or supersede the decision. If it still holds, run "
        "`lorepath decision confirm ID` and `lorepath decision sync`, and commit."
    )
    if all(each.kind == Kind.NOTE for each in report.items):
        failure = f"{len(report.items)} stale. Mend the note's line or delete it, and commit."
    empty = "There are no decisions or rules to check. `lorepath decision sync` puts recorded ones in the repository."
    return Reply(report, lambda: _check_lines(report, form), empty, "" if report.ok else failure)


@click.command()
@click.argument("folder", required=False)
@with_memory
def sync(memory: Memory, folder: str | None) -> Reply:
    """Write recorded decisions and confirmations into the repository.

    New records go to FOLDER, or else beside those that the repository has. A file that was edited is left alone.
    """
    report = memory.decisions.sync(folder)
    for notice in report.notices:
        display.warn(notice)
    rows = {"Wrote": report.added + report.confirmations, "Updated": report.updated, "Left as edited:": report.edited}
    lines = [display.plain(f"{verb} {path}") for verb, paths in rows.items() for path in paths]
    empty = "Everything is in the repository already."
    none = "There is nothing to write. Add a decision with `lorepath decision record`."
    return Reply(report, lambda: lines, empty if report.unchanged else none)
