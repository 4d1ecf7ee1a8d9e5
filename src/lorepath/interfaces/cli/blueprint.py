"""The `blueprint` commands."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from lorepath.interfaces.cli import display
from lorepath.interfaces.cli.admin import removal_lines
from lorepath.interfaces.cli.command import Reply, with_memory

if TYPE_CHECKING:
    from lorepath.api.memory import Memory

_FILE = click.argument("file", required=False)


@click.group()
def blueprint() -> None:
    """Write, check and measure a blueprint. Without a FILE, the one in force is meant."""


@blueprint.command()
@_FILE
@click.option(
    "--preset", type=click.Choice(["personal", "team", "strict"]), default="personal", help="[default: personal]"
)
@click.option("--from-store", is_flag=True, help="Set the limits from the store's present size.")
@click.option("--force", is_flag=True, help="Replace an existing file.")
@with_memory
def init(memory: Memory, file: str | None, **options: Any) -> Reply:
    """Write a new blueprint, by default lorepath.yaml."""
    path = memory.blueprints.init(file, **options)
    return Reply({"path": path}, lambda: [display.plain(f"Wrote {path}.")])


@blueprint.command()
@_FILE
@with_memory
def validate(memory: Memory, file: str | None) -> Reply:
    """Report every error, with its line and a suggestion."""
    found = memory.blueprints.validate(file)
    lines = [f"{found.path}:{each}" for each in found.problems] or [f"{found.path} is valid."]
    if click.get_current_context().params["as_json"]:
        display.warn("\n".join(lines))
    return Reply(
        found, lambda: map(display.plain, lines), failure="" if found.ok else f"Errors found: {len(found.problems)}."
    )


@blueprint.command()
@_FILE
@with_memory
def normalize(memory: Memory, file: str | None) -> Reply:
    """Print it with every default and unit filled in."""
    from lorepath.workspace.blueprint.output import to_yaml

    document = memory.blueprints.normalize(file)
    return Reply(document, lambda: [to_yaml(document)])


@blueprint.command()
@_FILE
@click.option("--all", "everything", is_flag=True, help="Also the fields that are left at their defaults.")
@with_memory
def explain(memory: Memory, file: str | None, everything: bool) -> Reply:
    """Show each field's effect, marked as enforced or measured."""
    fields = [each for each in memory.blueprints.explain(file) if everything or each.stated]

    def lines() -> Iterator[str]:
        for each in fields:
            value = each.value if isinstance(each.value, str) else json.dumps(each.value)
            yield f"{click.style(each.field, bold=True)}: {display.brief(value)}"
            yield from display.wrapped(f"{each.effect.capitalize()}. {each.meaning}", "  ")

    return Reply(
        {"fields": fields},
        lines,
        "No field is stated: everything works and nothing expires. See the defaults with --all.",
    )


@blueprint.command()
@_FILE
@with_memory
def plan(memory: Memory, file: str | None) -> Reply:
    """Estimate size, show what it would remove, and flag contradictions."""
    found = memory.blueprints.plan(file)

    def lines() -> Iterator[str]:
        rows = [
            (each.memory, each.limit, f"{each.used:,}", f"{each.maximum:,}") for each in found.usage if each.maximum
        ]
        yield from display.table(rows, ("memory", "limit", "used", "of")) if rows else ["It sets no limit."]
        yield from (
            f"At its limit, {name} would take about {display.size(size)}."
            for name, size in found.estimated_bytes.items()
            if size
        )
        yield from removal_lines(found.would_remove)
        yield from (display.plain(f"Contradiction in {each}") for each in found.contradictions)

    return Reply(found, lines)


@blueprint.command()
@_FILE
@click.option("--runtime", type=click.Choice(["local", "external"]), help="[default: by the store that it names]")
@click.option("--compose", is_flag=True, help="Print only the external runtime's Compose file.")
@with_memory
def manifest(memory: Memory, file: str | None, runtime: str | None, compose: bool) -> Reply:
    """Describe its runtime as versioned JSON. Nothing is started."""
    from lorepath.workspace.blueprint.output import to_yaml

    found = memory.blueprints.manifest(file, runtime="external" if compose else runtime)
    if compose:
        return Reply(found["compose"], lambda: [to_yaml(found["compose"])])
    return Reply(found, lambda: [json.dumps(found, indent=2)])


@blueprint.command()
@_FILE
@click.option("--synthetic", is_flag=True, help="Use a made-up store at the stated maximum, not a copy of yours.")
@with_memory
def measure(memory: Memory, file: str | None, synthetic: bool) -> Reply:
    """Time real reads and writes, and exit 1 on a missed target."""
    report = memory.blueprints.measure(file, synthetic=synthetic)
    rows = [
        (
            each.memory,
            each.operation,
            f"{each.nodes:,}",
            each.field[:3],
            f"{each.measured_ms:.2f}",
            f"{each.target_ms:g}",
            "met" if each.met else "MISSED",
        )
        for each in report.measurements
    ]
    missed = ", ".join(f"{each.memory}.{each.field}" for each in report.measurements if not each.met)
    heading = ("memory", "operation", "nodes", "", "ms", "target", report.store)
    return Reply(report, lambda: display.table(rows, heading), failure=missed and f"Missed: {missed}.")


@blueprint.command()
@with_memory
def schema(memory: Memory) -> Reply:
    """Print the JSON Schema, for an editor."""
    found = memory.blueprints.schema()
    return Reply(found, lambda: [json.dumps(found, indent=2)])
