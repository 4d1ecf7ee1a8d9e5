"""The commands `forget`, `gc`, `doctor`, `backup`, `export` and `import`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from lorepath.interfaces.cli import command, display
from lorepath.interfaces.cli.agents import installed_lines
from lorepath.interfaces.cli.command import Reply, with_memory
from lorepath.interfaces.cli.display import counted

if TYPE_CHECKING:
    from lorepath.admin.forget import ForgetReport
    from lorepath.admin.gc import GcReport
    from lorepath.api.memory import Memory


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--source", multiple=True, metavar="PATH", help="All that was read from a file or folder. Repeatable.")
@click.option("--thread", multiple=True, metavar="ID", help="A thread, with its subagents. Repeatable.")
@click.option("--whole-project", multiple=True, metavar="NAME", help="Everything in a project. Repeatable.")
@click.option("--dry-run", is_flag=True, help="Only list what would go.")
@command.all_projects
@with_memory
def forget(memory: Memory, ids: tuple[str, ...], whole_project: tuple[str, ...], **options: Any) -> Reply:
    """Erase something for good, with all that was derived from it."""
    if not (ids or whole_project or options["source"] or options["thread"]):
        raise click.UsageError("Say what to forget: an id, or --source, --thread or --whole-project.")
    report = memory.forget(ids, project=whole_project, **options)
    return Reply(report, lambda: _forgotten_lines(report))


def _forgotten_lines(report: ForgetReport) -> Iterator[str]:
    for item in report.items:
        name = display.fitted(item.title, 30) if item.title else display.brief(item.text, 50)
        yield f"{item.id}  {item.kind}  {name}".rstrip()
    kinds = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in report.kinds.items())
    yield f"{'Would erase' if report.dry_run else 'Erased'} {counted(report.erased, 'item')}{kinds and f' ({kinds})'}."
    also = "Would also erase" if report.dry_run else "Also erased"
    yield from (display.plain(f"{also} what was read from {each}") for each in report.other_files)
    yield from (
        display.plain(f"Left alone, though it has some of the same sentences: {each}") for each in report.still_in
    )
    if report.titles:
        yield f"{also} {counted(report.titles, 'thread title')} that repeated it."
    if report.files:
        yield f"{'Would take' if report.dry_run else 'Took'} {counted(report.files, 'file')} out of the file index."
    if report.lost_context:
        stay = "would stay" if report.dry_run else "stay"
        yield f"Your own words {stay}, without what they replied to: {', '.join(report.lost_context)}."
    deleted = "Would delete" if report.dry_run else "Deleted"
    yield from (display.plain(f"{deleted} the backup from an upgrade: {each}") for each in report.deleted_backups)
    held = "would still hold" if report.dry_run else "still holds"
    yield from (display.plain(f"This copy {held} the text: {each}") for each in report.backups)
    yield from map(display.plain, report.notices)


def removal_lines(report: GcReport) -> Iterator[str]:
    for why, counts in (("past retention", report.expired), ("over a limit", report.evicted)):
        for memory, count in counts.items():
            yield f"{'Would erase' if report.dry_run else 'Erased'} {counted(count, f'{memory} item')} {why}."
    if report.episodes or report.summaries:
        verb = "Would first keep" if report.dry_run else "First kept"
        yield f"{verb} {counted(report.episodes, 'episode')} and {counted(report.summaries, 'summary', 'summaries')}."
    if not (report.expired or report.evicted):
        yield "Nothing is to be erased."
    if report.needs_consent:
        yield f"The repository's blueprint would erase {report.needs_consent:,} more. Agree to that with --yes."
    yield from (f"Still over {each}: what remains is in documents, or made to last." for each in report.over_limit)


@click.command()
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@click.option("--yes", "-y", "consent", is_flag=True, help="Agree to what the repository's own blueprint would erase.")
@command.all_projects
@with_memory
def gc(memory: Memory, **options: bool) -> Reply:
    """Apply retention and limits, compacting first."""
    report = memory.gc(**options)
    return Reply(report, lambda: removal_lines(report))


@click.command()
@click.option("--rebuild", is_flag=True, help="Make the graph and the index anew from the log.")
@click.option("--redact", is_flag=True, help="Apply the present redaction rules to all stored text.")
@click.option("--clear-hook-log", is_flag=True, help="Dismiss the hook failures shown so far.")
@with_memory
def doctor(memory: Memory, **options: bool) -> Reply:
    """Check the store against its log, and the hooks in each agent."""
    report = memory.doctor(**options)
    verdict = "The store is healthy." if report.store_exists else "There is no store yet. The first write makes it."
    if not report.hosts:
        display.warn("No agent has Lorepath's hooks. `lorepath setup` adds them.")
    hosts = (line for each in report.hosts for line in installed_lines(each))
    lines = [*hosts, *report.repaired, *(report.problems or [verdict])]
    return Reply(
        report,
        lambda: map(display.plain, lines),
        failure="" if report.ok else f"Problems found: {len(report.problems)}.",
    )


@click.command()
@click.argument("file")
@with_memory
def backup(memory: Memory, file: str) -> Reply:
    """Copy the whole store to a new file, while others go on writing."""
    memory.backup(file)
    return Reply({"path": file}, lambda: [display.plain(f"Wrote {file}. Use it with --store.")])


@click.command()
@click.argument("file")
@click.option("--all-projects", is_flag=True, default=None, help="The whole store, even though a project is named.")
@with_memory
def export(memory: Memory, file: str, all_projects: bool | None) -> Reply:
    """Write the log as JSON Lines: all of it, or with --project that project and your own scope."""
    report = memory.export(file, all_projects=all_projects or None)
    withheld = f" Policy or retention kept back {report.skipped:,}." if report.skipped else ""
    return Reply(report, lambda: [display.plain(f"Wrote {counted(report.events, 'event')} to {file}.{withheld}")])


@click.command("import")
@click.argument("file")
@with_memory
def import_log(memory: Memory, file: str) -> Reply:
    """Add an export to the store, all of it or none."""
    report = memory.import_log(file)
    skipped = f" Left out {report.skipped:,} as known or forgotten." if report.skipped else ""
    erased = f" Erased {counted(report.erased, 'item')} that the other store had forgotten." if report.erased else ""
    return Reply(report, lambda: [f"Added {counted(report.events, 'event')}.{skipped}{erased}"])
