"""The commands `setup`, which takes a new user from an install to the first things learned, and `uninstall`."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lorepath.hosts.table import hosts
from lorepath.interfaces.cli import agents, command, display
from lorepath.interfaces.cli.command import Reply, with_memory

if TYPE_CHECKING:
    from lorepath.admin.install import HostPlans
    from lorepath.api.memory import Memory
    from lorepath.api.setup import Learned
    from lorepath.core.model.items import Item
    from lorepath.core.model.reports import IngestReport, Progress

_NOT_AGREED = "Nothing was changed. Answer yes, or give --yes."
_THIRTY_DAYS = (
    "Claude Code and Gemini CLI delete their transcripts after 30 days, so older ones are already gone. "
    "What Lorepath has read, it keeps."
)


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, and turn on nothing that costs money.")
@click.option("--dry-run", is_flag=True, help="Only show the changes, line by line.")
@with_memory
def setup(memory: Memory, yes: bool, dry_run: bool) -> Reply:
    """Install into the agents on this machine, and read their histories.

    It is safe to run again, and `lorepath uninstall --all --erase` removes it all.
    """
    from lorepath.admin import install
    from lorepath.api.group import workspace_of
    from lorepath.api.setup import is_in_a_project, learned, read_histories

    if workspace_of(memory).named_project:  # It would take every project's sessions for its own.
        raise click.UsageError("`setup` is for all projects. Leave out --project, and unset LOREPATH_PROJECT.")
    plans = install.plan_all(install.present_hosts(), agents.passed_on(), install=True)
    value: dict[str, Any] = _value_of(plans)
    _say(*_plan_lines(plans, memory.status().store, is_in_a_project(memory)))
    if dry_run:
        return _only_shown(plans)
    if not (yes or _agrees("Go ahead?", default=True)):
        return Reply(value, list, failure=_NOT_AGREED)
    _say(*_installed_lines(install.apply_all(plans)))
    try:
        if not (yes or memory.status().distill.on) and any(hosts()[each].sealed for each in plans.changes):
            _offer_distilling(memory)
        with display.progress_bar() as bar:
            report = read_histories(memory, bar or _stages())
        found = learned(memory)
    except KeyboardInterrupt:
        _say("", "Interrupted. What was done is kept, and `lorepath setup` carries on from there.")
        raise SystemExit(130) from None
    distill = memory.status().distill
    value |= {"applied": True, "backfill": report, "learned": found, "distill": distill}
    lines = [*_next_steps(distill.on), "", *_reading_lines(report, found), "", *_learned_lines(found)]
    return Reply(value, lambda: _fitted(*lines), failure=_failure_of(plans))


@click.command()
@click.argument("host", type=click.Choice(agents.INSTALLABLE), required=False)
@click.option("--all", "everywhere", is_flag=True, help="Remove it from every agent, and turn distilling off.")
@click.option("--erase", is_flag=True, help="With --all, also delete the data folder and all that is remembered in it.")
@agents.yes_or_dry_run
@with_memory
def uninstall(memory: Memory, host: str | None, everywhere: bool, erase: bool, yes: bool, dry_run: bool) -> Reply:
    """Remove Lorepath from an agent, or from all. What is remembered stays, unless you erase it."""
    if bool(host) == everywhere:
        raise click.UsageError(f"Give either --all or one of {', '.join(agents.INSTALLABLE)}.")
    if erase and host:
        raise click.UsageError("All agents share one memory, so --erase needs --all.")
    if host is None:
        return _undo(memory, erase=erase, yes=yes, dry_run=dry_run)
    value, lines = agents.change_settings(host, install=False, yes=yes, dry_run=dry_run)
    return Reply(value, lambda: lines)


def _undo(memory: Memory, *, erase: bool, yes: bool, dry_run: bool) -> Reply:
    """Remove Lorepath from every agent, stop distilling, and erase the store or say where it stays."""
    from lorepath.admin import install
    from lorepath.api.group import workspace_of
    from lorepath.workspace import hook_runs, user_folders

    plans = install.plan_all(hosts(), (), install=False)
    store, data = workspace_of(memory).store, user_folders.data_folder()
    is_ours = data.is_dir() and not data.is_symlink()  # A link may lead to a folder that holds other things too.
    has_store, is_in_data = store.exists(), is_ours and Path(store.location).is_relative_to(data)
    erase = erase and is_ours
    if any(plans.changes.values()):
        _say("Lorepath will be taken out of:", *_file_lines(plans))
    if erase:
        _say(f"{data} will be deleted for good, with all that is remembered there.")
    if dry_run:
        return _only_shown(plans)
    must_ask = erase or (any(plans.changes.values()) and command.is_interactive())
    if must_ask and not (yes or _agrees("Go ahead?", default=not erase)):
        return Reply(_value_of(plans), list, failure=_NOT_AGREED)
    changed = install.apply_all(plans)
    for host in changed:
        hook_runs.forget_runs(host, hosts()[host].hooks.events)
    lines = [f"Removed. Restart {_titles(changed)} for that to take effect."] if changed else []
    lines += ["Lorepath is in no agent's settings."] * (not changed and not plans.problems)
    # An agent that still has the hooks would only fill the folder again.
    if is_erased := erase and not plans.problems:
        memory.close()
        shutil.rmtree(data)
        lines += [f"Deleted {data}."]
    elif data.exists():
        memory.notes.distill_off()
    if has_store and not (is_erased and is_in_data):
        how = "run `lorepath uninstall --all --erase`" if is_in_data else "delete that yourself"
        lines += [f"What it remembers stays in {store.location}. To erase it, {how}."]
    value = _value_of(plans) | {"applied": True, "erased": is_erased, "store": store.location}
    return Reply(value, lambda: _fitted(*lines), failure=_failure_of(plans))


def _value_of(plans: HostPlans) -> dict[str, Any]:
    changes = {
        host: [{"path": str(each.path), "diff": each.diff} for each in own] for host, own in plans.changes.items()
    }
    return {"applied": False, "changes": changes, "problems": plans.problems}


def _only_shown(plans: HostPlans) -> Reply:
    diffs = [display.plain(each.diff) for changes in plans.changes.values() for each in changes]
    return Reply(_value_of(plans), lambda: [*diffs, "Nothing was written."], failure=_failure_of(plans))


def _failure_of(plans: HostPlans) -> str:
    problems = (f"- {hosts()[host].title}: {problem}" for host, problem in plans.problems.items())
    return "\n".join(_fitted("Not every agent could be changed.", *problems)) if plans.problems else ""


def _titles(names: Iterable[str]) -> str:
    return " and ".join(", ".join(hosts()[each].title for each in names).rsplit(", ", 1))


def _file_lines(plans: HostPlans) -> Iterator[str]:
    changing = ((host, changes) for host, changes in plans.changes.items() if changes)
    yield from (f"- {hosts()[host].title}: {', '.join(str(each.path) for each in own)}" for host, own in changing)


def _fitted(*paragraphs: str) -> Iterator[str]:
    """Yield the paragraphs wrapped, with the home folder as `~`. One that starts with `- ` hangs under its dash."""
    for each in paragraphs:
        indent = "  " if each.startswith("- ") else ""
        yield from display.wrapped(each.replace(str(Path.home() / "x")[:-1], "~/"), indent, first="") or [""]


def _say(*paragraphs: str) -> None:
    for line in _fitted(*paragraphs):
        click.echo(line, err=True)


def _agrees(question: str, *, default: bool) -> bool:
    """Return the answer to a question. The end of the input is a no, whatever the default."""
    while True:
        click.echo(f"{question} [{'Y/n' if default else 'y/N'}] ", err=True, nl=False)
        line = sys.stdin.readline()
        if not (line and command.is_interactive()):
            click.echo(err=True)
        if (answer := line.strip().lower()) in ("", "y", "yes", "n", "no"):
            return answer.startswith("y") if answer else default and bool(line)


def _plan_lines(plans: HostPlans, store: str, is_in_a_project: bool) -> Iterator[str]:
    from lorepath.api.setup import OTHER_REPOSITORIES

    if any(plans.changes.values()):
        yield from ("Lorepath will add its MCP server and its hooks to:", *_file_lines(plans))
    if done := [host for host, changes in plans.changes.items() if not changes]:
        yield f"Lorepath is installed already in {_titles(done)}."
    yield from (f"{hosts()[host].title} is left out, since its settings cannot be used." for host in plans.problems)
    if not (plans.changes or plans.problems):
        known = _titles(name for name, each in hosts().items() if each.settings)
        yield f"No agent was found to install into. Lorepath works with {known}; run this again once you have one."
    busiest = f"the {OTHER_REPOSITORIES} busiest"
    which = f"this one and {busiest} others" if is_in_a_project else busiest
    what = f"your agents' past sessions in every project, and the docs and commits of {which}"
    yield from ("", f"It will read {what}, into {store}.", "")


def _offer_distilling(memory: Memory) -> None:
    _say(f"Your own agent can also distill notes from its sessions. {memory.notes.distill_terms()}")
    if _agrees("Turn distilling on?", default=False):
        memory.notes.distill_on()
    _say("")


def _stages() -> Progress:
    """Return a progress callback for a pipe or a log, which names each stage once."""
    tell = cache(display.warn)
    return lambda stage, done, total: tell(f"{stage.partition(':')[0]}: reading")


def _installed_lines(changed: list[str]) -> Iterator[str]:
    if changed:
        yield f"Installed. Restart {_titles(changed)} for that to take effect."
        yield from filter(None, (hosts()[each].after_install for each in changed))
        yield ""


def _next_steps(is_distilling: bool) -> Iterator[str]:
    if not is_distilling:
        yield "Distilling is off; `lorepath distill on` has your agent write notes too."
    yield "To remove it all again, run `lorepath uninstall --all --erase`."


def _reading_lines(report: IngestReport, found: Learned) -> Iterator[str]:
    yield from report.notices
    if report.skipped:
        yield f"Skipped {len(report.skipped):,}, the first being {report.skipped[0]}."
    total, projects = sum(found.sessions.values()), len(found.sessions)
    counts = f"{display.counted(total, 'session')} of {display.counted(projects, 'project')}"
    yield (f"Lorepath has read {counts}. " if total else "") + _THIRTY_DAYS


def _told(item: Item) -> str:
    from lorepath.core.model.kinds import Kind

    if item.kind in (Kind.DECISION, Kind.DIRECTIVE):
        what = f"It was decided: {item.title or item.text}" if item.kind == Kind.DECISION else f"A rule: {item.text}"
        return display.brief(what, 200) + f" ({item.source.path})" * bool(item.source.path)
    return display.brief(item.text, 300)


def _learned_lines(found: Learned) -> Iterator[str]:
    if found.items:
        yield f"What it has learned in {found.project}:"
        yield from (f"- {_told(each)}" for each in found.items)
    else:
        yield "There is too little history to have learned anything yet. It learns as your agents work."
