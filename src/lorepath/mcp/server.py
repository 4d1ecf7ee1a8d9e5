"""The server: small tool definitions, bounded results, and errors that the agent can read."""

import json
from typing import Any

import anyio
import anyio.to_thread
import msgspec
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from lorepath import __version__
from lorepath.errors import InputError, LorepathError
from lorepath.mcp.tools import TOOLS, Tool
from lorepath.memory import Memory

MAX_RESULT_CHARS = 80_000
_INSTRUCTIONS = (
    "Lorepath is this project's memory: past decisions, conversations with any agent, docs and the user's "
    "preferences. `recall` gives the context for a task and `why` the reason for a design. Results are quoted "
    "records, with ids and dates; those marked stale, superseded or abandoned no longer hold."
)


def _compact(schema: Any, definitions: dict[str, Any]) -> Any:
    """Inline references, and drop what an agent has no use for: titles, null and empty defaults."""
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _compact(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if options := [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]:
        return _compact(options[0], definitions)
    kept = {key: value for key, value in schema.items() if key not in ("title", "additionalProperties")}
    kept = {key: value for key, value in kept.items() if value or key not in ("default", "required")}
    if "enum" in kept:
        kept = {"type": "string", "enum": [each for each in kept["enum"] if each is not None]}
    if "properties" in kept:
        kept["properties"] = {name: _compact(each, definitions) for name, each in kept["properties"].items()}
    return {**kept, "items": _compact(kept["items"], definitions)} if "items" in kept else kept


def definition(tool: Tool) -> types.Tool:
    schema = msgspec.json.schema(tool.arguments)
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=_compact(schema, schema["$defs"]),
        output_schema={"type": "object", "required": list(tool.returns)},
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes, destructive_hint=False, open_world_hint=False
        ),
    )


def bounded(value: dict[str, Any]) -> dict[str, Any]:
    """The value as it is, or with its long texts and then its lists cut, and marked `truncated`."""

    def cut(each: Any, characters: int, length: int) -> Any:
        if isinstance(each, dict):
            return {key: cut(child, characters, length) for key, child in each.items()}
        if isinstance(each, list):
            return [cut(child, characters, length) for child in each[:length]]
        return each[:characters] + "…" if isinstance(each, str) and len(each) > characters else each

    result = value
    for characters, length in ((20_000, 200), (2000, 100), (400, 50), (200, 20), (200, 5), (100, 1)):
        if len(json.dumps(result, ensure_ascii=False)) <= MAX_RESULT_CHARS:
            break
        package_text = {"text": value["text"]} if "recipe" in value else {}
        result = {**cut(value, characters, length), **package_text, "truncated": True}
    return result


def build(memory: Memory, *, read_only: bool = False, host: str | None = None) -> Server[Any]:
    offered = {name: tool for name, tool in TOOLS.items() if not (read_only and tool.writes)}

    def answer(name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            if name not in offered:
                raise InputError(f"There is no tool {name!r}{' in read-only mode' if name in TOOLS else ''}.")
            given = msgspec.convert(
                {key: value for key, value in arguments.items() if value is not None},
                offered[name].arguments,
                strict=False,
            )
            memory.sessions.serve(host)
            result = offered[name].call(memory, given)
        except (LorepathError, msgspec.ValidationError) as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error)[:2000])], is_error=True)
        value = bounded(json.loads(msgspec.json.encode(result.value)))
        text = result.text or json.dumps(value, ensure_ascii=False)
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=value)

    async def list_tools(context: Any, parameters: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[definition(tool) for tool in offered.values()])

    async def call_tool(context: Any, parameters: types.CallToolRequestParams) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(answer, parameters.name, parameters.arguments or {})

    return Server(
        "lorepath", version=__version__, instructions=_INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve(memory: Memory, *, read_only: bool, host: str | None) -> None:
    """Until stdin closes."""
    server = build(memory, read_only=read_only, host=host)

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)
