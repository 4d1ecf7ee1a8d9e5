"""The commands `distill`, `distill on` and `distill off`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from lorepath.interfaces.cli import display
from lorepath.interfaces.cli.command import COUNT, ListsByDefault, Reply, with_memory

if TYPE_CHECKING:
    from lorepath.api.memory import Memory
    from lorepath.core.model.reports import DistillReport
    from lorepath.workspace.distill_state import DistillStatus

_WITH = click.option(
    "--with",
    "agent",
    metavar="AGENT",
    help="Send every session to claude, codex, copilot, gemini, opencode or endpoint. [default: the one that held it]",
)


class _RunsByDefault(ListsByDefault):
    """A command group that passes anything but the name of a subcommand to `run`."""

    default = "run"


@click.group(cls=_RunsByDefault)
def distill() -> None:
    """Have your own agent write notes from finished sessions.

    `distill` is short for `distill run`, and takes its options: --dry-run, --sessions N and --with AGENT.
    """


@distill.command()
@_WITH
@click.option("--sessions", type=COUNT, metavar="N", help="Only the latest N of those that are unread.")
@click.option("--dry-run", is_flag=True, help="Say how many sessions and tokens it would send, and send nothing.")
@with_memory
def run(memory: Memory, agent: str | None, sessions: int | None, dry_run: bool) -> Reply:
    """Read this project's finished sessions that no model has read yet.

    It spends the quota of the account that the agent is signed in to. Interrupt it whenever you like: the next run
    carries on from there.
    """
    try:
        with display.progress_bar() as bar:
            progress = bar or (None if dry_run else _plain_progress)
            report = memory.notes.distill(agent, sessions=sessions, dry_run=dry_run, progress=progress)
    except KeyboardInterrupt:
        display.warn("Interrupted. What was read is stored, and the next run carries on from there.")
        raise SystemExit(130) from None
    return Reply(report, lambda: map(display.plain, _lines(report)), failure=failure_of(report))


def _plain_progress(stage: str, done: int, total: int) -> None:
    if done < total:
        click.echo(f"{stage}: {done + 1} of {total}", err=True)


def _lines(report: DistillReport) -> Iterator[str]:
    count = f"{report.sessions:,} session{'' if report.sessions == 1 else 's'}"
    agents = ", ".join(f"{number:,} with {name}" for name, number in report.agents.items())
    if not report.units and not report.skipped:
        yield "There is no session here. Run `lorepath ingest --history` first."
    elif not (report.sessions or report.failed):
        yield f"No session is waiting to be read. {report.cached:,} of {report.units:,} have been."
    elif report.dry_run:
        yield f"It would read {count} ({agents}), and send about {report.estimated_tokens:,} tokens."
    elif report.sessions:
        yield f"Read {count} ({agents}), and sent about {report.estimated_tokens:,} tokens."
        yield from outcome_lines(report)
    yield from (f"Left out {number:,}: {reason}." for reason, number in report.skipped.items())
    if left := report.remaining - report.sessions * report.dry_run:
        stopped = f"Stopped at {report.stopped}. " if report.stopped else ""
        yield f"{stopped}{left:,} more to read. Run it again to carry on."


def outcome_lines(report: DistillReport) -> Iterator[str]:
    """Yield what came of the replies, and where to see it."""
    see = " See `lorepath notes`." if report.added or report.replaced else ""
    yield f"Notes: {report.added:,} added, {report.replaced:,} replaced, {report.confirmed:,} confirmed.{see}"
    see = " See `lorepath persona review`." if report.proposed else ""
    yield f"Preferences: {report.proposed:,} proposed, {report.folded:,} repeats folded.{see}"
    if report.dropped:
        yield f"Dropped {report.dropped:,} that failed the checks; --json says why."


def failure_of(report: DistillReport) -> str:
    causes = " ".join(report.errors[:3])
    return f"{report.failed} failed, and will be tried again next time. {causes}" if report.failed else ""


@distill.command()
@_WITH
@click.option("--daily", type=COUNT, metavar="N", help="At most N sessions in 24 hours. [default: as before, or 20]")
@click.option("--yes", is_flag=True, help="Agree to spend that quota, without being asked.")
@with_memory
def on(memory: Memory, agent: str | None, daily: int | None, yes: bool) -> Reply:
    """Have the MCP server do this in the background, in all your projects."""
    terms = memory.notes.distill_terms(agent, daily_sessions=daily)
    click.echo("\n".join(display.wrapped(terms, "")), err=True)
    if not yes and not _agrees():
        return Reply(memory.status().distill, list, failure="Nothing was changed. Answer yes, or give --yes.")
    found = memory.notes.distill_on(agent, daily_sessions=daily)
    return Reply(found, lambda: [f"Distilling is {status_text(found)}."])


def _agrees() -> bool:
    click.echo("Turn it on? [y/N] ", err=True, nl=False)  # On stdout it would spoil --json.
    return sys.stdin.readline().strip().lower() in ("y", "yes")


@distill.command()
@with_memory
def off(memory: Memory) -> Reply:
    """Stop doing it in the background. The notes are kept."""
    return Reply(memory.notes.distill_off(), lambda: ["Distilling is off."])


def status_text(found: DistillStatus) -> str:
    if not found.on:
        return "off; `lorepath distill` has your agent write notes"
    who = found.agent or "each session's agent"
    return f"on, with {who}; {found.sent_today} of {found.daily_sessions} sent in 24 hours"
