"""The commands `semantic on`, `semantic off` and `semantic reset`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lorepath.interfaces.cli import command, display
from lorepath.interfaces.cli.command import Reply, with_memory

if TYPE_CHECKING:
    from lorepath.admin.embeddings import SemanticStatus
    from lorepath.api.memory import Memory


@click.group()
def semantic() -> None:
    """Find what is asked for in other words, with a local model."""


@semantic.command()
@click.option("--seconds", type=click.FloatRange(min=0), help="Embed for about this long, and leave the rest.")
@command.all_projects
@with_memory
def on(memory: Memory, seconds: float | None, all_projects: bool) -> Reply:
    """Turn it on for this store, and embed what is waiting.

    The first time, this downloads a model of 23 MB. Interrupt it whenever you like: the MCP server, each ingest
    and this command all carry on from there.
    """
    memory.semantic.turn_on()
    try:
        with display.progress_bar() as progress:
            memory.semantic.embed(seconds=seconds, all_projects=all_projects, progress=progress)
    except KeyboardInterrupt:
        display.warn("Interrupted. It stays on, and what was embedded is stored.")
        raise SystemExit(130) from None
    return _reply(memory, all_projects)


@semantic.command()
@with_memory
def off(memory: Memory) -> Reply:
    """Rank by words, whatever a blueprint says. Vectors are kept."""
    memory.semantic.turn_off()
    return _reply(memory)


@semantic.command()
@with_memory
def reset(memory: Memory) -> Reply:
    """Leave the choice to the blueprint again."""
    memory.semantic.reset()
    return _reply(memory)


def _reply(memory: Memory, all_projects: bool = False) -> Reply:
    found = memory.semantic.status(all_projects=all_projects)
    return Reply(found, lambda: [f"Semantic search is {status_text(found)}."])


def status_text(found: SemanticStatus) -> str:
    by_variable = found.set_by == "environment"
    if not found.on:
        return "off, by LOREPATH_EMBEDDINGS" if by_variable else "off; `lorepath semantic on` finds paraphrases too"
    state = {"environment": "on, by LOREPATH_EMBEDDINGS", "blueprint": "on, by the blueprint"}.get(found.set_by, "on")
    if not found.model_present:
        return f"{state}, without its model; run `lorepath semantic on`"
    if found.waiting:
        return f"{state}; {found.embedded:,} of {found.embedded + found.waiting:,} items embedded"
    return f"{state}, and complete"
