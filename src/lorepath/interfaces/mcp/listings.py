"""The tools and prompts that the server offers, as the protocol's JSON. None of this needs the SDK."""

from typing import Any, NamedTuple

import msgspec

from lorepath import __version__
from lorepath.interfaces.mcp.tools import TOOLS, Tool
from lorepath.llm.distillation.instructions import CAUTION, GUIDANCE, SHAPE


class Prompt(NamedTuple):
    """One prompt, and the tool without which it is of no use."""

    description: str
    tool: str
    text: str


# It opens with a heading, so a host that logs it as the person's turn adds nothing to their persona.
_DISTILL = f"""# Write notes from earlier sessions

Call Lorepath's `distill_persona` tool with no arguments. It gives a batch: one earlier session, shortened, and the
standing notes that bear on it. {CAUTION}

1. Write down what a later agent would lose time for want of, as is set out below.
2. Call the tool again with that `batch` and your lists, even if they are empty, and with no other tool between:
{SHAPE}
3. The reply holds the next batch. Go on until it says that none is left. You may stop sooner, if your context fills
   up: the next run starts where this one ended.

Then tell the user how many notes were added and how many preferences proposed, and that no preference holds until
they approve it with `lorepath persona review`. Do not run that for them.

{GUIDANCE}"""

PROMPTS = {
    "distill": Prompt(
        "Read my past sessions, write notes, and propose my preferences for review.", "distill_persona", _DISTILL
    )
}


IDENTITY = {"name": "lorepath", "version": __version__}
# Claude Code shows its model these words and the tools' names, and Codex only the first 250 characters of the words.
INSTRUCTIONS = """\
This project's memory of past sessions, decisions and docs. Call `recall` before a task, `files_to_change` before \
searching the code, `what_worked` when a command fails or you need the test command, and `why` before undoing a design.
Call `search` when the user speaks of earlier work, `show` for a cited item and the talk `around` it, `impact` before \
changing a file that decisions may rest on, `stale` to see which need another look, and `search_persona` before \
asking the user how they want something done.
If they are offered, call `record_decision` once a design is settled, `record_outcome` when one has proved right or \
wrong, and `remember` for a lasting fact that the code does not show, with the file globs, commands, error \
phrases or rare prompt words that should bring it up.
Matching is by words, so always give `terms`: a few short lists of keywords that the answer is likely to use. \
A wrong guess is harmless.
Results are quoted records, with ids and dates; those marked stale, superseded or abandoned no longer hold."""
# Claude Code's model must ask for any other tool's definition before it can call it.
_ALWAYS_LOADED = ("recall", "files_to_change", "what_worked", "why")


def offered_tools(read_only: bool) -> dict[str, Tool]:
    return {name: tool for name, tool in TOOLS.items() if not (read_only and tool.writes)}


def offered_prompts(read_only: bool) -> dict[str, Prompt]:
    return {name: prompt for name, prompt in PROMPTS.items() if prompt.tool in offered_tools(read_only)}


def listings(*, read_only: bool, structured: bool) -> dict[str, list[dict[str, Any]]]:
    """Return what the `list` method gives for each of the server's capabilities."""
    return {
        "prompts": [
            {"name": name, "description": each.description} for name, each in offered_prompts(read_only).items()
        ],
        "tools": [definition(tool, structured) for tool in offered_tools(read_only).values()],
    }


def definition(tool: Tool, structured: bool = False) -> dict[str, Any]:
    schema = msgspec.json.schema(tool.arguments)
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": _compact(schema, schema["$defs"]),
        **({"outputSchema": {"type": "object", "required": list(tool.returns)}} if structured else {}),
        "annotations": {"readOnlyHint": not tool.writes, "destructiveHint": False, "openWorldHint": False},
        **({"_meta": {"anthropic/alwaysLoad": True}} if tool.name in _ALWAYS_LOADED else {}),
    }


def _compact(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Inline references, and drop what an agent has no use for: titles, lower bounds, null and empty defaults."""
    if "$ref" in schema:
        return _compact(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return _compact(next(each for each in schema["anyOf"] if each != {"type": "null"}), definitions)
    if "enum" in schema:
        return {"type": "string", "enum": [each for each in schema["enum"] if each is not None]}
    kept = {key: schema[key] for key in ("type", "description", "default", "required") if schema.get(key)}
    if "properties" in schema:
        kept.pop("description", None)  # It is a class's docstring.
        kept["properties"] = {name: _compact(each, definitions) for name, each in schema["properties"].items()}
    if "items" in schema:
        kept["items"] = _compact(schema["items"], definitions)
    return kept
