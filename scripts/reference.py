"""Write docs/reference/ from the code. tests/release/test_reference.py fails when a page is stale."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import click

import lorepath
from lorepath.core.model import vocabulary
from lorepath.core.model.kinds import KINDS, kinds_with
from lorepath.interfaces.cli.root import root
from lorepath.interfaces.mcp.listings import definition
from lorepath.interfaces.mcp.tools import TOOLS
from lorepath.workspace.blueprint import key_tree
from lorepath.workspace.blueprint.fields import PROFILES, Field

FOLDER = Path(__file__).parents[1] / "docs/reference"
_WIDTH = 100
_COMMON = ("store", "project", "blueprint", "as_json")


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(" ".join(str(each).split()).replace("|", "\\|") for each in cells) + " |"

    return "\n".join([line(heading), "|" + "---|" * len(heading), *map(line, rows)])


def code(names: Iterable[object]) -> str:
    return ", ".join(f"`{each}`" for each in names)


def commands(group: click.Group = root, words: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*words, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))


def _option_row(option: click.Option) -> tuple[str, str]:
    value = option.metavar or option.type.name.split()[0].upper()
    if isinstance(option.type, click.Choice):
        value = "|".join(option.type.choices)
    names = " / ".join([*option.opts, *option.secondary_opts])
    has_default = not option.is_flag and type(option.default) in (str, int, float) and option.default != ""
    default = f" Default: `{option.default}`." if has_default else ""
    return f"`{names}`" if option.is_flag else f"`{names} {value}`", f"{option.help}{default}"


def _argument(argument: click.Argument) -> str:
    name = argument.name.upper() + ("..." if argument.nargs == -1 else "")
    return name if argument.required else f"[{name}]"


def cli() -> Iterator[str]:
    yield "# Command line"
    yield "Exit 0 is success, 1 a failure and 2 a usage error. Every command takes these options after its name."
    status = dict(commands())["status",]
    yield table(("Option", "Meaning"), [_option_row(each) for each in status.params if each.name in _COMMON])
    for words, command in commands():
        arguments = [_argument(each) for each in command.params if isinstance(each, click.Argument)]
        yield f"{'#' * (len(words) + 1)} `{' '.join(['lorepath', *words, *arguments])}`"
        yield inspect.cleandoc(command.help or "").replace("\b\n", "")
        if options := [each for each in command.params if isinstance(each, click.Option) and each.name not in _COMMON]:
            yield table(("Option", "Meaning"), map(_option_row, options))


def _source(thing: Any) -> Any:
    """Signatures are read from the source, which spells them the same on every version of Python."""
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def _function(name: str, function: Callable[..., Any]) -> Iterator[str]:
    node = _source(function)
    node.args.args = [each for each in node.args.args if each.arg != "self"]
    parameters = re.split(r", (?=\*|\w+:)", ast.unparse(node.args).replace("=", " = "))
    signature = f"{name}({', '.join(parameters)}) -> {ast.unparse(node.returns)}"
    if len(signature) > _WIDTH:
        signature = "\n".join(
            [f"{name}(", *(f"    {each}," for each in parameters), f") -> {ast.unparse(node.returns)}"]
        )
    yield f"```text\n{signature}\n```"
    yield ast.get_docstring(node) or ""


def _methods(prefix: str, owner: type) -> Iterator[str]:
    for name, function in inspect.getmembers(owner, inspect.isfunction):
        if not name.startswith("_"):
            yield f"### `{prefix}.{name}`"
            yield from _function(name, function)


def _type(name: str, kind: type) -> Iterator[str]:
    node = _source(kind)
    bases = [each.__name__ for each in kind.__bases__ if each.__name__ in lorepath.__all__]
    yield f"### `{name}`" + (f", extending `{bases[0]}`" if bases else "")
    yield ast.get_docstring(node) or ""
    rows = []
    for statement, following in zip(node.body, [*node.body[1:], None], strict=True):
        if isinstance(statement, ast.AnnAssign):
            meaning = following.value.value if isinstance(following, ast.Expr) else ""
            rows.append((code([statement.target.id]), code([ast.unparse(statement.annotation)]), meaning))
    if rows:
        yield table(("Field", "Type", "Meaning"), rows)


def python() -> Iterator[str]:
    yield "# Python"
    yield "The names that `lorepath` exports. Its other modules are private."
    yield "## Opening"
    yield from _function("lorepath.open", lorepath.open)
    yield "`Memory` takes the same, and does not look at the store until it is first used."
    yield from _function("Memory", lorepath.Memory.__init__)
    yield "## `Memory`"
    yield inspect.getdoc(lorepath.Memory)
    yield from _methods("memory", lorepath.Memory)
    with lorepath.Memory(FOLDER / "never-written.db") as memory:
        for name, group in vars(lorepath.Memory).items():
            if isinstance(group, cached_property) and not group.attrname.startswith("_"):
                yield f"## `memory.{name}`"
                yield group.__doc__
                yield from _methods(f"memory.{name}", type(getattr(memory, name)))
    yield "## Types"
    for name in sorted(set(lorepath.__all__) - {"open", "Memory"}):
        yield from _type(name, getattr(lorepath, name))


def _shape(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return " or ".join(f"`{each}`" for each in schema["enum"])
    if "items" in schema:
        return f"list of {_shape(schema['items'])}"
    if "properties" in schema:
        return "{" + ", ".join(f"`{name}`: {_shape(each)}" for name, each in schema["properties"].items()) + "}"
    return schema["type"]


def mcp() -> Iterator[str]:
    yield "# MCP tools"
    yield "`lorepath mcp` serves these over stdio. With `--read-only`, those that write are left out."
    yield "Each gives a text. With `--structured`, it also returns the fields that are named here."
    for tool in TOOLS.values():
        schema = definition(tool)["inputSchema"]
        yield f"## `{tool.name}`"
        yield tool.description
        yield f"{'Writes' if tool.writes else 'Reads'}. Returns {code(tool.returns)}."
        rows = [
            (
                f"`{name}`",
                _shape(each),
                "required" if name in schema.get("required", ()) else each.get("default", ""),
                each.get("description", ""),
            )
            for name, each in schema.get("properties", {}).items()
        ]
        if rows:
            yield table(("Argument", "Type", "Default", "Meaning"), rows)


def words() -> Iterator[str]:
    yield "# Vocabulary"
    yield "A project adds its own kinds and relations under a prefix, such as `shop:warehouse`."
    for memory in (*vocabulary.MEMORIES, "package"):
        yield f"## Kinds: {memory}"
        yield table(("Kind", "Meaning"), [(f"`{kind}`", KINDS[kind].meaning) for kind in kinds_with(memory=memory)])
    yield "## Relations"
    yield "An end is a kind, a whole memory, or `any`."
    rows = [
        (
            f"`{name}`",
            rule.meaning,
            code(rule.sources.split()),
            code(rule.targets.split()),
            "no" if rule.acyclic else "yes",
        )
        for name, rule in vocabulary.RELATIONS.items()
    ]
    yield table(("Relation", "The source…", "From", "To", "Cycles"), rows)
    yield "## Values"
    tiers = ", ".join(f"`{tier}` ({weight})" for tier, weight in vocabulary.TIER_WEIGHTS.items())
    values = {
        "Decision status": code(vocabulary.DECISION_STATUSES),
        "Facet": code(vocabulary.FACETS),
        "Tier (weight)": tiers,
    }
    yield table(("Field", "Values"), values.items())


def _default(field: Field) -> str:
    if (value := field.default) in (None, ""):
        return ""
    return code(field.form.write(value) if field.form.several else [field.form.write(value)])


def blueprint() -> Iterator[str]:
    yield "# Blueprint fields"
    yield f"`*` is a profile: {code(PROFILES)}. [Blueprints](../blueprints.md) says how the files combine."
    leaves = dict(key_tree.leaves(key_tree.GENERIC))
    rows = []
    for path, field in leaves.items():
        if isinstance(field, Field):
            only = f" Only in {code(field.only)}." if field.only != PROFILES else ""
            rows.append((f"`{path}`", field.form.described, _default(field), field.effect, field.meaning + only))
    yield table(("Field", "Value", "Default", "Effect", "Meaning"), rows)
    for path, entries in leaves.items():
        if isinstance(entries, key_tree.MappingList):
            yield f"## `{path}`"
            yield f"{entries.meaning} It is a list of mappings."
            rows = [
                (f"`{name}`", each.form.described, "yes" if each.required else "no", each.meaning)
                for name, each in entries.fields.items()
            ]
            yield table(("Field", "Value", "Required", "Meaning"), rows)


PAGES = {"cli.md": cli, "python.md": python, "mcp.md": mcp, "vocabulary.md": words, "blueprint.md": blueprint}


def page(name: str) -> str:
    return "\n\n".join(["<!-- Generated by scripts/reference.py. -->", *filter(None, PAGES[name]())]) + "\n"


if __name__ == "__main__":
    for each in PAGES:
        (FOLDER / each).write_text(page(each), "utf-8")
