"""The SDK's server over the tools: bounded results, and errors that the agent can read."""

import json
from collections.abc import AsyncIterator, Callable, Iterator
from types import SimpleNamespace
from typing import Any

import anyio
import anyio.to_thread
import msgspec
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from lorepath.api.memory import Memory
from lorepath.core.errors import LorepathError, without_advice_to_widen
from lorepath.core.text.excerpts import printable
from lorepath.core.text.frame import defuse
from lorepath.interfaces.mcp import listings
from lorepath.interfaces.mcp.results import as_text, bounded
from lorepath.interfaces.mcp.tools import TOOLS, Tool

_MAX_ERROR_CHARS = 2000


def _call(memory: Memory, tool: Tool, arguments: dict[str, Any], structured: bool) -> types.CallToolResult:
    # Models often send null for what they mean to leave out, numbers as strings, and one wording bare.
    present = {key: value for key, value in arguments.items() if value is not None}
    if isinstance(present.get("terms"), str):
        present["terms"] = [present["terms"]]
    result = tool.call(memory, msgspec.convert(present, tool.arguments, strict=False))
    value = json.loads(msgspec.json.encode(result.value))
    text = types.TextContent(text=result.text or as_text(value))
    if not structured:
        return types.CallToolResult(content=[text])
    return types.CallToolResult(content=[text], structured_content=bounded(value))


def _failure(message: str) -> types.CallToolResult:
    text = defuse(printable(message[:_MAX_ERROR_CHARS]))
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def build(memory: Memory, *, read_only: bool = False, host: str | None = None, structured: bool = False) -> Server[Any]:
    """Build the server. `structured` is for programs: some agents would show their model that unbudgeted result."""
    offered = listings.offered_tools(read_only)
    listed = listings.listings(read_only=read_only, structured=structured)

    def answer(name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        if name not in offered:
            return _failure(f"There is no tool {name!r}{' in read-only mode' if name in TOOLS else ''}.")
        try:
            served = memory.for_session(host=host)
            served.sessions.serve(host)
            return _call(served, offered[name], arguments, structured)
        except LorepathError as error:
            return _failure(without_advice_to_widen(error))
        except (msgspec.ValidationError, OSError) as error:
            return _failure(str(error))

    async def list_tools(context: Any, parameters: Any) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": listed["tools"]})

    async def call_tool(context: Any, parameters: types.CallToolRequestParams) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(answer, parameters.name, parameters.arguments or {})

    async def list_prompts(context: Any, parameters: Any) -> types.ListPromptsResult:
        return types.ListPromptsResult.model_validate({"prompts": listed["prompts"]})

    async def get_prompt(context: Any, parameters: types.GetPromptRequestParams) -> types.GetPromptResult:
        if (prompt := listings.offered_prompts(read_only).get(parameters.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"There is no prompt {parameters.name!r}.")
        message = types.PromptMessage(role="user", content=types.TextContent(text=prompt.text))
        return types.GetPromptResult(description=prompt.description, messages=[message])

    return Server(
        listings.IDENTITY["name"],
        version=listings.IDENTITY["version"],
        instructions=listings.INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )


def run(server: Server[Any], lines: Iterator[str], send: Callable[[str], None]) -> None:
    """Run the server until the client's lines end."""

    async def incoming() -> AsyncIterator[str]:
        while line := await anyio.to_thread.run_sync(next, lines, ""):
            yield line

    async def main() -> None:
        stdin: Any = incoming()
        stdout: Any = SimpleNamespace(write=send, flush=lambda: None)
        async with stdio_server(stdin, anyio.wrap_file(stdout)) as (received, replies):
            await server.run(received, replies, server.create_initialization_options())

    anyio.run(main)
