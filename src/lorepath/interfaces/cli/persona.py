"""The `persona` commands, and `decide`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lorepath.core.model.vocabulary import FACETS
from lorepath.interfaces.cli import command, display
from lorepath.interfaces.cli.command import COUNT, Reply, TextCommand, created, with_memory
from lorepath.interfaces.cli.distill import failure_of, outcome_lines

if TYPE_CHECKING:
    from lorepath.api.memory import Memory
    from lorepath.core.model.reports import DistillReport
    from lorepath.llm.decide import Answer
    from lorepath.memories.persona.portrait import PortraitLine
    from lorepath.memories.persona.review_queue import Proposal

_FACET = click.option("--facet", type=click.Choice(FACETS), help="The facet.")
_MODEL = command.options(
    click.option("--model", help="The model's name. [env: LOREPATH_MODEL]"),
    click.option("--base-url", help="An OpenAI-compatible endpoint. [env: LOREPATH_MODEL_URL]"),
)
_SKIPS_SHOWN, _COUNTS_SHOWN, _QUOTES_SHOWN = 50, 7, 3
_EMPTY = "Nothing was found. Rules come from files such as AGENTS.md, and corrections from `lorepath ingest --history`."


@click.group()
def persona() -> None:
    """See and shape what is known of how you want things done."""


@persona.command(cls=TextCommand)
@click.argument("query")
@command.terms
@click.option("-k", type=COUNT, default=10, show_default=True, help="How many hits.")
@command.options(_FACET, command.all_projects)
@with_memory
def search(memory: Memory, query: str, **options: Any) -> Reply:
    """Search rules, corrections and habits."""
    hits = memory.persona.search(query, **options)
    return Reply({"hits": hits}, lambda: display.items_lines(hits, query), _EMPTY)


@persona.command()
@command.all_projects
@with_memory
def directives(memory: Memory, all_projects: bool) -> Reply:
    """List the written rules and approved preferences."""
    hits = memory.persona.directives(all_projects=all_projects)
    return Reply({"hits": hits}, lambda: display.items_lines(hits), _EMPTY)


@persona.command()
@command.all_projects
@with_memory
def overview(memory: Memory, all_projects: bool) -> Reply:
    """Show a short portrait of how you work, in your own words."""
    found = memory.persona.overview(all_projects=all_projects)

    def lines() -> Iterator[str]:
        for facet, traits in found.portrait.items():
            yield facet.replace("_", " ").capitalize()
            yield from (line for each in traits for line in _portrait_lines(each))
            yield ""
        yield f"{found.observations:,} observations, {found.awaiting_review:,} awaiting `lorepath persona review`."
        for name, counts in (("facet", found.facets), ("tier", found.tiers), ("source", found.sources)):
            if listed := ", ".join(f"{key} {count:,}" for key, count in islice(counts.items(), _COUNTS_SHOWN) if count):
                more = f", and {len(counts) - _COUNTS_SHOWN:,} more" if len(counts) > _COUNTS_SHOWN else ""
                yield from map(display.dim, display.wrapped(f"By {name}: {listed}{more}.", "  ", first=""))

    return Reply(found, lines)


def _portrait_lines(line: PortraitLine) -> Iterator[str]:
    said = f'"{line.text}"' if line.quote == line.text else f'{line.text} "{line.quote}"'
    yield from display.wrapped(f"{said} ({line.basis})", "    ", first="  - ")


@persona.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--max-tokens", type=COUNT, default=2000, show_default=True, help="The budget.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["persona", "agents", "lines"]),
    help="`lines` is only what you approved and no rule file says yet. [default: by the file's name, else persona]",
)
@with_memory
def pack(memory: Memory, file: Path | None, max_tokens: int, form: str | None) -> Reply:
    """Write a PERSONA.md or AGENTS.md. In an existing file, only Lorepath's own block is replaced."""
    packed = memory.persona.pack(file, max_tokens=max_tokens, form=form)
    if not packed.text:
        empty = "Nothing fits. Raise --max-tokens." if "budget" in packed.omitted else "There is nothing to add."
        unknown = "Nothing is approved yet. Try `lorepath persona review`." if form == "lines" else _EMPTY
        return Reply(packed, tuple, empty if packed.omitted else unknown)
    written = f"Wrote {len(packed.items):,} observations, {packed.tokens:,} tokens, to {file}."
    return Reply(packed, lambda: [display.plain(written) if file else packed.text])


@persona.command()
@click.option("--approve", metavar="ID", help="Approve this one, without being asked.")
@click.option("--reject", metavar="ID", help="Reject this one, for good.")
@click.option("--text", help="With --approve: your own wording.")
@click.option(
    "--everywhere/--here",
    default=None,
    help="With --approve: for all your projects, or only this one. [default: all, if it was said in several]",
)
@click.option("--in-passing", is_flag=True, help="Also offer the corrections that only concern their task.")
@with_memory
def review(
    memory: Memory, approve: str | None, reject: str | None, text: str | None, everywhere: bool | None, in_passing: bool
) -> Reply:
    """Turn what you keep asking for into standing preferences, or reject it."""
    if (approve and reject) or ((text or everywhere is not None) and not approve):
        raise click.UsageError("Give --approve, with any --text and --everywhere or --here, or --reject.")
    if approve is not None:
        return created(memory.persona.approve(approve, text=text, everywhere=everywhere))
    if reject is not None:
        return created(memory.persona.reject(reject))
    waiting = memory.persona.review(in_passing=in_passing)
    if waiting and sys.stdin.isatty() and not click.get_current_context().params["as_json"]:
        settled = _ask_about(memory, waiting)
        return Reply({}, lambda: [f"Settled {settled} of {len(waiting)}."])
    return Reply({"items": waiting}, lambda: _waiting_lines(waiting), "Nothing awaits review.")


def _waiting_lines(waiting: list[Proposal]) -> Iterator[str]:
    for proposal in waiting:
        yield from (*_proposal_lines(proposal), "")
    if waiting:
        yield "Settle one with --approve ID or --reject ID."


def _proposal_lines(proposal: Proposal) -> Iterator[str]:
    """Yield a proposal's lines. They hold its whole text, because that is what an approval makes a rule."""
    from lorepath.core.model.data import PersonaData
    from lorepath.memories.persona.portrait import how_often

    data = PersonaData.of(proposal)
    yield from display.wrapped(f"{proposal.id}  {display.facts_of(proposal)}", "  ", first="")
    if place := display.place_of(proposal):
        yield f"  {display.dim(place)}"
    yield from display.wrapped(proposal.text, "  │ ")
    if data.model:
        yield from display.wrapped(f'Derived by {data.model} from: "{proposal.quote}"', "  ")
    if data.corrected:
        yield "  " + display.dim(f"in reply to: {display.brief(data.corrected, display.width() - 16)}")
    if proposal.occurrences > 1:
        others = [each for each in dict.fromkeys(proposal.quotes[1:]) if each != proposal.text][:_QUOTES_SHOWN]
        yield f"  {how_often(proposal).capitalize()}{', such as:' if others else '.'}"
        yield from (display.dim(f'    "{display.brief(each, display.width() - 6)}"') for each in others)


def _ask_about(memory: Memory, waiting: list[Proposal]) -> int:
    """Ask the person about each proposal in turn, and return how many were settled."""
    settled = 0
    for number, proposal in enumerate(waiting, 1):
        click.echo("\n".join(("", display.dim(f"{number} of {len(waiting)}"), *_proposal_lines(proposal))))
        is_shared = proposal.projects > 1
        reach = "[a]pprove for all projects or only [h]ere" if is_shared else "[a]pprove here or [e]verywhere"
        answer = _choose(f"{reach}, re[w]ord, [r]eject, [s]kip, [q]uit", "aehwrsq", default="s")
        if answer == "q":
            break
        if answer == "r":
            memory.persona.reject(proposal.id)
        elif answer == "w":
            wording = click.prompt("Your wording (Enter keeps it)", default="", show_default=False)
            reach = _choose("Only [h]ere, or [e]verywhere", "he", default="e" if is_shared else "h")
            memory.persona.approve(proposal.id, text=wording, everywhere=reach == "e")
        elif answer != "s":
            memory.persona.approve(proposal.id, everywhere=None if answer == "a" else answer == "e")
        settled += answer != "s"
    return settled


def _choose(question: str, letters: str, default: str) -> str:
    choice = click.Choice(letters, case_sensitive=False)
    return str(click.prompt(question, default=default, type=choice, show_choices=False))


@persona.command("import")
@click.argument("files", nargs=-1, required=True)
@click.option("--user", is_flag=True, help="For all your projects, not only this one.")
@_FACET
@with_memory
def import_lists(memory: Memory, files: tuple[str, ...], **options: Any) -> Reply:
    """Read lists whose lines are `- observation ("quote") [t1]`."""
    reports = [memory.persona.import_list(each, **options) for each in files]
    skipped = [each for report in reports for each in report.skipped]
    for each in skipped[:_SKIPS_SHOWN]:
        display.warn(f"Skipped {each}")
    if len(skipped) > _SKIPS_SHOWN:
        display.warn(f"Skipped {len(skipped) - _SKIPS_SHOWN:,} more{command.json_has_them()}.")
    added, updated = sum(each.added for each in reports), sum(each.updated for each in reports)
    return Reply(
        {"added": added, "updated": updated, "skipped": skipped},
        lambda: [f"Added {added:,}, updated {updated:,}, skipped {len(skipped):,}."],
    )


@persona.command()
@_MODEL
@click.option("--max-calls", type=click.IntRange(min=0), help="Stop before making more calls than this.")
@click.option("--max-tokens", type=click.IntRange(min=0), help="Stop before using more tokens than this.")
@click.option("--max-cost", type=click.FloatRange(min=0), help="Stop before spending more than this.")
@click.option("--concurrency", type=COUNT, default=4, show_default=True, help="Calls at a time.")
@click.option("--dry-run", is_flag=True, help="Say what would be sent, and send nothing.")
@with_memory
def distill(memory: Memory, **options: Any) -> Reply:
    """Have the endpoint read your sessions and commits, for preferences and notes."""
    report = memory.persona.distill(**options)
    if options["max_cost"] is not None and report.done and not report.cost:
        display.warn("No cost was reported, so --max-cost had no effect. Set the prices under [model] in config.toml.")
    return Reply(report, lambda: _distilled(report), failure=failure_of(report))


def _distilled(report: DistillReport) -> Iterator[str]:
    yield f"{report.units} units: {report.cached} done before, {report.done} now, {report.remaining} left."
    if report.dry_run:
        yield f"It would make {report.remaining} calls, and send about {report.estimated_tokens:,} tokens."
        return
    yield from outcome_lines(report)
    yield f"Spent {report.calls} calls, {report.tokens:,} tokens and {report.cost:.4f} in cost."
    if report.stopped:
        yield f"Stopped at {report.stopped}. Run it again to carry on."


@click.command(cls=TextCommand)
@click.argument("question")
@command.terms
@_MODEL
@click.option("--no-model", is_flag=True, help="Give only the evidence, even if a model is configured.")
@click.option("--record", is_flag=True, help="Save the answer as a proposed decision.")
@with_memory
def decide(memory: Memory, question: str, no_model: bool, **options: Any) -> Reply:
    """Answer a question as you would, with the evidence."""
    answer = memory.decide(question, use_model=not no_model, **options)
    if answer.notice:
        display.warn(answer.notice)
    if options["record"] and not answer.recorded:
        display.warn("There was no answer to record.")
    return Reply(answer, lambda: _answer_lines(answer, question))


def _answer_lines(answer: Answer, question: str) -> Iterator[str]:
    paragraphs = answer.answer.split("\n")
    # After its first line, the evidence mode's text only lists the citations.
    for paragraph in paragraphs if answer.mode == "model" or not answer.citations else paragraphs[:1]:
        yield from display.wrapped(paragraph) or [""]
    for conflict in answer.conflicts:
        yield from ("", *display.wrapped(conflict))
    yield from ("", *display.items_lines(answer.citations, question))
    if answer.invented:
        yield display.plain(f"The model cited what it was never shown: {', '.join(answer.invented)}.")
    if answer.extrapolated:
        yield "This goes beyond the evidence."
    if answer.recorded:
        yield f"Recorded as proposed decision {answer.recorded}."
