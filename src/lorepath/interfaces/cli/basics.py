"""The commands `ingest`, `recall`, `files`, `search`, `remember`, `show` and `status`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from lorepath.interfaces.cli import command, display, distill, sync, told
from lorepath.interfaces.cli.command import COUNT, Reply, TextCommand, created, with_memory
from lorepath.interfaces.cli.semantic import status_text

if TYPE_CHECKING:
    from lorepath.admin.status import Status
    from lorepath.api.memory import Memory
    from lorepath.core.model.items import Item, RelevantFile
    from lorepath.core.model.reports import Holdings, IngestReport

_MEMORY = click.option(
    "--memory",
    "memories",
    multiple=True,
    type=click.Choice(["reasoning", "conversation", "knowledge", "persona"]),
    help="Only this memory. Repeatable.",
)
_WARNINGS_SHOWN = 50


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--history", is_flag=True, help="Also read this project's agent history and your own rule files.")
@click.option("--all-projects", is_flag=True, help="With --history, read every project's threads.")
@click.option("--strict", is_flag=True, help="Fail if anything is skipped.")
@click.option("--reread", is_flag=True, help="Read unchanged sources again, to correct what an older reader stored.")
@click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Leave out these paths from now on, written as in .gitignore. '!PATTERN' takes one back. Repeatable.",
)
@with_memory
def ingest(memory: Memory, paths: tuple[str, ...], **options: Any) -> Reply:
    """Read docs, rules, ADRs, git and transcripts.

    Give it files, folders or archives. Without any, it catches up on this project and on whatever you have
    given it in the past.
    """
    report, failure = ingest_with_progress(memory, paths, **options)
    return Reply(report, lambda: summary_of(report, with_history=options["history"]), failure=failure)


def ingest_with_progress(memory: Memory, paths: tuple[str, ...] = (), **options: Any) -> tuple[IngestReport, str]:
    from lorepath.core.model.reports import IngestError

    failure = ""
    try:
        with display.progress_bar() as progress:
            report = memory.ingest(paths, progress=progress, **options)
    except IngestError as error:
        report, failure = error.report, str(error)
    except KeyboardInterrupt:
        display.warn("Interrupted. What was read is stored, and the next run carries on from there.")
        raise SystemExit(130) from None
    for skipped in report.skipped[:_WARNINGS_SHOWN]:
        display.warn(f"Skipped {skipped}")
    if len(report.skipped) > _WARNINGS_SHOWN:
        display.warn(f"Skipped {len(report.skipped) - _WARNINGS_SHOWN} more{command.json_has_them()}.")
    for notice in report.notices:
        display.warn(notice)
    return report, failure


def summary_of(report: IngestReport, *, with_history: bool = True) -> Iterator[str]:
    yield f"Added {report.added:,}, updated {report.updated:,}, removed {report.removed:,}."
    counts = {
        "read": report.files_read,
        "unchanged": report.files_unchanged,
        "of other kinds": report.files_ignored,
        "excluded": report.files_excluded,
        "warnings": len(report.skipped),
    }
    sources = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    yield f"Sources: {sources or 'none found'}."
    if report.records_ignored:
        yield f"Passed over {report.records_ignored:,} of the transcripts' records, which hold no conversation."
    if report.forgotten:
        yield f"Kept out {report.forgotten:,} that had been forgotten."
    yield from (f"  {line}" for line in display.table([(name, f"+{n:,}") for name, n in report.projects.items() if n]))
    yield from _holdings_lines(report.holdings, with_history)


def _holdings_lines(holdings: Holdings, with_history: bool) -> Iterator[str]:
    names = ("sessions", "commits", "documents", "decisions", "rules", "source_files")
    counts = {name.replace("_", " "): getattr(holdings, name) for name in names}
    if held := [f"{count:,} {name[:-1] if count == 1 else name}" for name, count in counts.items() if count]:
        yield from ("", *display.wrapped(f"This project now has {', '.join(held)}."))
        if not (holdings.sessions or with_history):
            yield "It has no agent sessions yet; `lorepath ingest --history` looks for them."
    if holdings.try_next:
        yield f"Try: {display.plain(holdings.try_next)}"


@click.command(cls=TextCommand)
@click.argument("query", default="")
@command.terms
@click.option("--max-tokens", type=COUNT, help="The budget for the whole text. [default: 6000]")
@click.option("--max-items", type=COUNT, help="The most items. [default: 40]")
@click.option("--thread", metavar="ID", help="Resume this thread, or `latest`.")
@click.option("--task", metavar="ID", help="Include what was remembered for this task.")
@click.option("--decision", metavar="ID_OR_WORDS", help="Give this decision's path.")
@click.option("--around", metavar="NODE", help="Give the neighbourhood of an id, a path or a name.")
@click.option("--save", is_flag=True, help="Keep the package, to activate or refresh it later.")
@click.option("--sync", is_flag=True, help="Ingest first.")
@click.option("--explain", is_flag=True, help="Say on stderr why each item is there, or was withheld.")
@_MEMORY
@command.view
@with_memory
def recall(memory: Memory, query: str, memories: tuple[str, ...], sync: bool, explain: bool, **options: Any) -> Reply:
    """Compile a cited context package within a token budget."""
    if sync:
        ingest_with_progress(memory)
    package = memory.recall(query, memory=memories, explain=explain, **options)
    for item in package.items if explain else ():
        display.warn(f"{item.id}  {item.tokens:4} tokens  {item.reason}")
    for each in package.withheld:
        display.warn(f"{each.id}  withheld: {each.reason}")
    if options["save"]:
        display.warn(f"Saved as package {package.id}.")
    if package.text:
        return Reply(package, lambda: [package.text])
    from lorepath.recall import renderer

    unknown = renderer.unknown(package.unmatched)
    too_small = "Nothing fits in so few tokens. Raise --max-tokens."
    return Reply(package, list, too_small if package.omitted.get("budget") else unknown + _what_to_try(memory))


@click.command(cls=TextCommand)
@click.argument("query")
@click.option("-k", type=COUNT, default=5, show_default=True, help="How many files.")
@with_memory
def files(memory: Memory, query: str, k: int) -> Reply:
    """Name the files that a task is likely to change, and why."""
    found = memory.files(query, k)
    nothing = "No file bears on that. Try the code's own words, or run `lorepath ingest` to read the files."
    return Reply({"files": found}, lambda: (line for each in found for line in _file_lines(each)), nothing)


def _file_lines(file: RelevantFile) -> Iterator[str]:
    yield click.style(display.on_one_line(file.path), bold=True)
    yield from display.wrapped(file.reason, "  ")
    for name, paths in (("tests", file.tests), ("changes with", file.changes_with)):
        if paths:
            yield from map(display.dim, display.wrapped(f"{name}: {', '.join(paths)}", "    ", first="  "))
    yield ""


@click.command(cls=TextCommand)
@click.argument("query")
@command.terms
@click.option("-k", type=COUNT, default=10, show_default=True, help="How many hits.")
@click.option("--explain", is_flag=True, help="Show the parts of each score.")
@_MEMORY
@command.view
@with_memory
def search(memory: Memory, query: str, memories: tuple[str, ...], **options: Any) -> Reply:
    """Find the best matches in all four memories.

    Words in double quotes must stand exactly so: lorepath search '"retry budget" client'.
    """
    hits = memory.search(query, memory=memories, **options)
    value: dict[str, object] = {"hits": hits}
    same = {name: options[name] for name in ("terms", "all_projects")}
    if options["explain"]:
        value["withheld"] = withheld = memory.withheld(query, options["k"], **same)
        for each in withheld:
            display.warn(f"{each.id}  withheld: {each.reason}")
    if not (hits or options["explain"]) and memory.withheld(query, 1, **same):
        return Reply(value, list, "A blueprint's policy withholds what matches. Add --explain to see which rule.")
    words = " ".join((query, *options["terms"]))
    return Reply(value, lambda: display.items_lines(hits, words), "" if hits else _what_to_try(memory))


def _what_to_try(memory: Memory) -> str:
    everywhere = click.get_current_context().params["all_projects"]
    status = memory.status(all_projects=everywhere)
    if expired := sum(memory.gc(dry_run=True, all_projects=everywhere).expired.values()):
        return f"Nothing matches. The retention in your blueprint hides {expired:,} of the stored items."
    if any(status.memories.values()):
        return f"Nothing matches well enough. Try other words{'' if everywhere else ', or --all-projects'}."
    whose = "any project" if everywhere else f"'{status.project}'"
    return f"Nothing is remembered for {whose} yet. Run `lorepath ingest --history`."


@click.command(cls=TextCommand)
@click.argument("text")
@click.option("--user", is_flag=True, help="For all your projects, not only this one.")
@click.option("--supersedes", metavar="ID", help="What this corrects.")
@click.option("--task", metavar="ID", help="The task that it belongs to.")
@command.labels
@command.cues
@with_memory
def remember(memory: Memory, text: str, **options: Any) -> Reply:
    """Store a fact or, with any cue, a note.

    A note is told to an agent when one of its cues comes up. Each cue can be given several times. With `-` as the
    text, it is read from stdin.
    """
    return created(memory.remember(sys.stdin.read() if text == "-" else text, **options))


@click.command()
@click.argument("id")
@click.option("--around", type=click.IntRange(min=0), metavar="N", help="Also show the N turns on each side.")
@command.view
@with_memory
def show(memory: Memory, id: str, **options: Any) -> Reply:
    """Show one item whole. Any unique start of its id, or of a commit's hash, will do."""
    from lorepath.core.model.items import ItemWithTurns
    from lorepath.core.model.kinds import Kind
    from lorepath.interfaces.cli.trees import decision_tree
    from lorepath.memories.reasoning.results import Decision

    item = memory.show(id, **options)
    if isinstance(item, ItemWithTurns):
        turns = (*item.before, item, *item.after)
        return Reply(item, lambda: (line for each in turns for line in display.item_lines(each, whole=True)))
    if isinstance(item, Decision):
        tree = decision_tree(item, whole=True)
        return Reply(item, lambda: display.tree_lines(tree))
    if item.kind == Kind.NOTE:
        return Reply(item, lambda: (*display.item_lines(item, whole=True), *display.note_lines(item)))
    return Reply(item, lambda: (*display.item_lines(item, whole=True), *_changed_lines(item)))


def _changed_lines(item: Item) -> Iterator[str]:
    from lorepath.core.model.data import CommitData
    from lorepath.core.model.kinds import Kind

    if item.kind == Kind.COMMIT and (count := CommitData.of(item).files):
        paths = item.details["paths"]
        yield "Files:"
        yield from (f"  {display.on_one_line(each)}" for each in paths)
        if count > len(paths):
            yield f"  {count - len(paths):,} not listed"


@click.command()
@command.all_projects
@with_memory
def status(memory: Memory, all_projects: bool) -> Reply:
    """Say what is remembered for this project, and where."""
    from lorepath.api.group import workspace_of

    found, is_shared = memory.status(all_projects=all_projects), workspace_of(memory).store.shared
    return Reply(found, lambda: display.table(list(_status_rows(found, is_shared))))


def _status_rows(found: Status, is_shared: bool) -> Iterator[tuple[str, str]]:

    yield "Store", f"{found.store} ({display.size(found.bytes) if found.bytes else 'not created yet'})"
    yield "Project", f"{found.project}, at {found.root}" + (" (excluded)" if found.excluded else "")
    yield "Owner", found.owner
    yield "History", "read at each ingest" if found.history else "not read; add it with `lorepath ingest --history`"
    yield "Blueprint", f"{found.blueprint} ({', '.join(found.blueprint_files) or 'no file'})"
    yield "Capture", "paused; `lorepath resume` turns it on" if found.paused else "on"
    yield "Semantic", status_text(found.semantic)
    yield "Distill", distill.status_text(found.distill)
    yield from (("", each) for each in found.distill.problems)
    if not is_shared:  # Every machine can open a shared store.
        yield from sync.status_rows(found.sync)
    yield from told.status_rows(found.told, found.lessons)
    if last := found.last_injected:
        yield "Last injected", f"{last.at:%Y-%m-%d %H:%M} UTC, at {last.event}, {last.tokens} tokens"
        yield from (("", " ".join(last.items[start : start + 4])) for start in range(0, len(last.items), 4))
    from lorepath.core.model.kinds import memory_of

    for name, count in found.memories.items():
        kinds = sorted(((n, kind) for kind, n in found.kinds.items() if memory_of(kind) == name), reverse=True)
        detail = ", ".join(f"{kind} {n:,}" for n, kind in kinds[:3])
        yield name.title(), f"{count:,}" + (f" ({detail})" if detail else "")
    yield from (("Source", each) for each in found.sources)
