"""What the server tells a client that it offers, as the protocol's JSON. None of this needs the SDK."""

from typing import Any

import msgspec

from lorepath import __version__
from lorepath.mcp.prompts import PROMPTS, Prompt
from lorepath.mcp.tools import TOOLS, Tool

IDENTITY = {"name": "lorepath", "version": __version__}
INSTRUCTIONS = (
    "Lorepath is this project's memory: past decisions, conversations with any agent, docs and the user's "
    "preferences. `recall` gives the context for a task and `why` the reason for a design. Results are quoted "
    "records, with ids and dates; those marked stale, superseded or abandoned no longer hold."
)


def offered_tools(read_only: bool) -> dict[str, Tool]:
    return {name: tool for name, tool in TOOLS.items() if not (read_only and tool.writes)}


def offered_prompts(read_only: bool) -> dict[str, Prompt]:
    return {name: prompt for name, prompt in PROMPTS.items() if prompt.tool in offered_tools(read_only)}


def listings(*, read_only: bool, text_only: bool) -> dict[str, list[dict[str, Any]]]:
    """For each of the server's capabilities, what its `list` method gives."""
    return {
        "prompts": [
            {"name": name, "description": each.description} for name, each in offered_prompts(read_only).items()
        ],
        "tools": [definition(tool, text_only) for tool in offered_tools(read_only).values()],
    }


def definition(tool: Tool, text_only: bool = False) -> dict[str, Any]:
    schema = msgspec.json.schema(tool.arguments)
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": _compact(schema, schema["$defs"]),
        **({} if text_only else {"outputSchema": {"type": "object", "required": list(tool.returns)}}),
        "annotations": {"readOnlyHint": not tool.writes, "destructiveHint": False, "openWorldHint": False},
    }


def _compact(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Inline references, and drop what an agent has no use for: titles, null and empty defaults."""
    if "$ref" in schema:
        return _compact(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return _compact(next(each for each in schema["anyOf"] if each != {"type": "null"}), definitions)
    if "enum" in schema:
        return {"type": "string", "enum": [each for each in schema["enum"] if each is not None]}
    kept = {key: schema[key] for key in ("type", "description", "minimum", "default", "required") if schema.get(key)}
    if "properties" in schema:
        kept.pop("description", None)  # It is a class's docstring.
        kept["properties"] = {name: _compact(each, definitions) for name, each in schema["properties"].items()}
    if "items" in schema:
        kept["items"] = _compact(schema["items"], definitions)
    return kept
