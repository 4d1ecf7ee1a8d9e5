"""The commands `why`, `stale`, `impact` and `decision`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lorepath.interfaces.cli import check_and_sync, command, display
from lorepath.interfaces.cli.command import COUNT, Reply, TextCommand, created, with_memory
from lorepath.interfaces.cli.trees import affected_tree, change_tree, decision_tree

if TYPE_CHECKING:
    from lorepath.api.memory import Memory
    from lorepath.memories.reasoning.results import Affected, Why

__all__ = ["decision", "decision_tree", "impact", "stale", "why"]

_FORMAT = click.option(
    "--format", "form", type=click.Choice(["tree", "mermaid"]), default="tree", help="How to draw it."
)
_NOTE = click.option("--note", help="Why.")
_REVIEW = click.option("--review-by", metavar="DATE", help="After this date it counts as stale.")


def _why_lines(answer: Why, query: str, form: str) -> Iterator[str]:
    if form == "mermaid":
        yield answer.to_mermaid()
        return
    for change in answer.changes:
        yield from (*display.tree_lines(change_tree(change)), "")
    if answer.more_changes:
        yield f"Left out: {answer.more_changes} more. Name lines, or raise -k.\n"
    yield from (f"{display.plain(each)}\n" for each in answer.notes)
    for each in answer.beside_changes():
        yield from (*display.tree_lines(decision_tree(each, beside_changes=bool(answer.changes))), "")
    if answer.changes:
        yield from display.items_lines(answer.word_matches(), query)
    elif answer.leads:
        verdict = "clearly answers" if answer.decisions else "is recorded for"
        yield f"No decision {verdict} this. The closest turns and commit messages:\n"
        yield from display.items_lines(answer.leads, query)


@click.command(cls=TextCommand)
@click.argument("query", metavar="WORDS|ID|COMMIT|PATH[:A-B]")
@command.terms
@click.option("-k", type=COUNT, help="How many to give. [default: 3 changes; 3 decisions by words, 100 for a path]")
@_FORMAT
@command.view
@with_memory
def why(memory: Memory, query: str, form: str, **options: Any) -> Reply:
    """Say why something was chosen or written, and what was rejected."""
    answer = memory.decisions.why(query, **options)
    if answer.truncated:
        display.warn(f"The answer was cut at {len(answer.decisions)} decisions. Raise -k for more.")
    empty = "Nothing remembered explains this. Try other words, or add it with `lorepath decision record`."
    return Reply(answer, lambda: _why_lines(answer, query, form), empty)


def _affected(items: Sequence[Affected], form: str, empty: str, failure: str = "", truncated: bool = False) -> Reply:
    def lines() -> Iterator[str]:
        from lorepath.memories.reasoning.results import affected_mermaid

        if form == "mermaid":
            yield affected_mermaid(items, truncated=truncated)
            return
        for item in items:
            yield from (*display.tree_lines(affected_tree(item)), "")

    if truncated:
        display.warn("The answer was cut at its limit. Narrow the question, or raise --limit.")
    return Reply({"items": list(items), "truncated": truncated}, lines, empty, failure if items or truncated else "")


@click.command()
@click.option("--fail", is_flag=True, help="Exit 1 if anything is stale.")
@_FORMAT
@command.all_projects
@with_memory
def stale(memory: Memory, fail: bool, form: str, all_projects: bool) -> Reply:
    """List decisions whose grounds changed, and rules that name what is gone."""
    items = memory.decisions.stale(all_projects=all_projects)
    failure = f"{len(items)} stale. Check each, then supersede it or run `lorepath decision confirm ID`."
    is_failure = fail and not all(each.details.get("found") for each in items)
    return _affected(items, form, "Nothing is stale.", failure if is_failure else "")


@click.command()
@click.argument("target", metavar="[PATH_OR_ID]", required=False)
@click.option(
    "--changed",
    metavar="[REV]",
    is_flag=False,
    flag_value="HEAD",
    help="Take the git diff since REV, by default HEAD.",
)
@click.option("--fail", is_flag=True, help="Exit 1 if anything is affected. For a CI job, use `check`.")
@click.option("--limit", type=COUNT, default=200, show_default=True, help="The most items to give.")
@_FORMAT
@with_memory
def impact(memory: Memory, target: str | None, changed: str | None, fail: bool, limit: int, form: str) -> Reply:
    """List what depends on a file, an item or the present changes."""
    if (target is None) == (changed is None):
        raise click.UsageError("Give either a path or id, or --changed.")
    items = memory.decisions.impact(target, changed=changed, limit=limit)
    failure = f"{len(items)} affected; review them." if fail else ""
    return _affected(items, form, "Nothing recorded depends on this.", failure, items.truncated)


@click.group()
def decision() -> None:
    """Record decisions, and follow them up."""


decision.add_command(check_and_sync.sync)


@decision.command(cls=TextCommand)
@click.argument("title")
@click.option("--question", help="What needed deciding.")
@click.option("--choice", help="What was chosen, if the title does not say it.")
@click.option("--because", help="The reason.")
@click.option("--rejected", nargs=2, multiple=True, metavar="OPTION REASON", help="A dropped option. Repeatable.")
@click.option("--assume", multiple=True, help="An assumption. Repeatable.")
@click.option(
    "--evidence", multiple=True, metavar="PATH[:A-B]|ID", help="Lines or an item that it rests on. Repeatable."
)
@click.option("--tradeoff", "tradeoffs", multiple=True, help="A consequence accepted. Repeatable.")
@click.option("--obligation", "obligations", multiple=True, help="Something left to do. Repeatable.")
@click.option("--affects", multiple=True, metavar="PATH", help="A file or folder that it governs. Repeatable.")
@click.option("--depends-on", multiple=True, metavar="ID", help="Reasoning that it needs. Repeatable.")
@click.option("--supersedes", multiple=True, metavar="ID", help="A decision that it replaces. Repeatable.")
@click.option("--answers", metavar="ID", help="An open question that it settles.")
@click.option("--status", type=click.Choice(["accepted", "proposed"]), default="accepted", help="[default: accepted]")
@click.option("--reversibility", type=click.Choice(["easy", "costly", "irreversible"]), help="How hard it is to undo.")
@_REVIEW
@command.confidence
@command.labels
@with_memory
def record(memory: Memory, title: str, **options: Any) -> Reply:
    """Record a whole decision."""
    return created(memory.decisions.record(title, **options))


@decision.command("list")
@click.option("--status", help="Only those with this status.")
@command.as_of
@command.all_projects
@with_memory
def list_decisions(memory: Memory, **options: Any) -> Reply:
    """List decisions, the newest first, and found ones after the records."""
    from lorepath.core.model.status_labels import marks_of
    from lorepath.recall.renderer import date_of

    found = memory.decisions.list(**options)
    rows = [
        (
            each.id,
            date_of(each),
            " ".join(marks_of(each, brief=True)).replace("status unknown", "unknown"),
            display.fitted(each.title or "", 41),
        )
        for each in found
    ]
    return Reply(
        {"decisions": found},
        lambda: display.table(rows),
        "There are no decisions. Add one with `lorepath decision record`.",
    )


@decision.command()
@click.argument("kind")
@click.argument("text")
@click.option("--to", metavar="ID", help="The decision, question or belief that it belongs to.")
@click.option("--contradicts", multiple=True, metavar="ID", help="What it speaks against. Repeatable.")
@click.option("--reason", help="For an alternative: why it was dropped.")
@click.option("--cite", is_flag=True, help="For evidence: the text is PATH[:A-B].")
@_REVIEW
@with_memory
def add(memory: Memory, kind: str, text: str, **options: Any) -> Reply:
    """Add one piece of reasoning.

    KIND is question, hypothesis, claim, assumption, evidence, alternative, tradeoff, action or obligation.
    """
    return created(memory.decisions.add(kind, text, **options))


@decision.command()
@click.argument("id")
@_NOTE
@with_memory
def accept(memory: Memory, id: str, note: str | None) -> Reply:
    """Accept a proposed decision."""
    return created(memory.decisions.accept(id, note=note))


@decision.command()
@click.argument("id")
@_NOTE
@with_memory
def reject(memory: Memory, id: str, note: str | None) -> Reply:
    """Reject a decision."""
    return created(memory.decisions.reject(id, note=note))


@decision.command()
@click.argument("id")
@click.option("--evidence", multiple=True, metavar="PATH[:A-B]|ID", help="New lines or an item to rest on. Repeatable.")
@_REVIEW
@_NOTE
@with_memory
def confirm(memory: Memory, id: str, **options: Any) -> Reply:
    """Say that a stale decision or assumption still holds."""
    return created(memory.decisions.confirm(id, **options))


@decision.command()
@click.argument("id")
@click.argument("text")
@click.option("--result", type=click.Choice(["succeeded", "failed", "mixed"]), help="How it went.")
@click.option(
    "--invalidates",
    metavar="[ID]",
    multiple=True,
    is_flag=False,
    flag_value="",
    help="What it shows to be wrong; by default this decision.",
)
@with_memory
def outcome(memory: Memory, id: str, text: str, result: str | None, invalidates: tuple[str, ...]) -> Reply:
    """Record what came of a decision or an action."""
    return created(memory.decisions.outcome(id, text, result=result, invalidates=[each or id for each in invalidates]))


@decision.command()
@click.argument("id")
@click.option("--max-tokens", type=COUNT, help="[default: 300]")
@with_memory
def summary(memory: Memory, id: str, max_tokens: int | None) -> Reply:
    """Compact a decision into a stored summary."""
    item = memory.decisions.summary(id, max_tokens=max_tokens)
    return Reply(item, lambda: [display.plain(item.text)])


@decision.command()
@click.argument("id")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@with_memory
def export(memory: Memory, id: str, file: Path | None) -> Reply:
    """Write a decision out as a MADR file."""
    text = memory.decisions.madr(id)
    if file is None:
        return Reply({"text": text}, lambda: [display.plain(text)])
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("x", encoding="utf-8") as stream:
        stream.write(text)
    return Reply({"text": text, "path": str(file)}, lambda: [display.plain(f"Wrote {file}.")])


@decision.command()
@_FORMAT
@command.all_projects
@with_memory
def invalidated(memory: Memory, form: str, all_projects: bool) -> Reply:
    """List the reasoning that an outcome or a revert proved wrong."""
    return _affected(
        memory.decisions.invalidated(all_projects=all_projects), form, "No outcome has invalidated anything."
    )


@decision.command("open")
@command.all_projects
@with_memory
def list_open(memory: Memory, all_projects: bool) -> Reply:
    """List unresolved questions and obligations."""
    items = memory.decisions.open(all_projects=all_projects)
    return Reply({"items": items}, lambda: display.items_lines(items), "Nothing is open.")


@decision.command()
@click.argument("id")
@_NOTE
@with_memory
def close(memory: Memory, id: str, note: str | None) -> Reply:
    """Settle an open question or obligation."""
    return created(memory.decisions.close(id, note=note))
