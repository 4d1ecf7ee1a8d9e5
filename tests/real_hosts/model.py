"""A scripted model on loopback. It speaks the four protocols that the hosts use, and keeps what it was sent."""

import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

REPLY = "That is done."
SUMMARY = "The tea has been looked at."
_ASKS_FOR_A_SUMMARY = re.compile(
    "create a detailed summary|CONTEXT CHECKPOINT COMPACTION|anchored summary"
    "|(?:generate the updated|Critically evaluate the) <state_snapshot>"
)


class Call(NamedTuple):
    """A tool call for the model to make. Arguments that are text go to a tool that takes a script."""

    tool: str
    arguments: dict | str
    namespace: str = ""
    tokens: int = 1
    """The size of the context that the model reports with this call. A large one makes a host compact."""


class ScriptedModel(ThreadingHTTPServer):
    """It makes the calls of its `script`, one for each request of the conversation, and then ends the turn.

    A request that has the `task` and not the `prompt` is a subagent's, which has a script and requests of its own.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.numbers = itertools.count(1)
        self.expect("", ())
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def expect(self, prompt, script, task="", subagent_script=()):
        self._prompt, self._script, self._task, self._subagent_script = prompt, [*script], task, [*subagent_script]
        self.requests, self.subagent_requests, self.summaries = [], [], 0

    def reply_to(self, request):
        """Return a call or a text. A request without tools is a host's errand, such as making up a title."""
        text = json.dumps(request)
        if _ASKS_FOR_A_SUMMARY.search(text):
            self.summaries += 1
            return SUMMARY
        if not (request.get("tools") or "additional_tools" in json.dumps(request.get("input"))):
            return REPLY
        is_subagents = self._task and self._task in text and self._prompt not in text
        (self.subagent_requests if is_subagents else self.requests).append(request)
        script = self._subagent_script if is_subagents else self._script
        return script.pop(0) if script else REPLY


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        protocol = _PROTOCOLS.get(self.path.partition("?")[0].replace(":", "/").rpartition("/")[2])
        if protocol is None:
            self.send_error(404)
            return
        reply = self.server.reply_to(request)
        call, text = (reply, "") if isinstance(reply, Call) else (None, reply)
        events = protocol(call, text, f"call_{next(self.server.numbers)}", call.tokens if call else 1)
        self.send_response(200)
        if self.path.endswith(":generateContent"):
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(next(events)).encode())
            return
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *message):
        pass


def _anthropic_messages(call, text, number, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if call:
        block = {"type": "tool_use", "id": number, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _openai_responses(call, text, number, tokens):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    if call and isinstance(call.arguments, str):
        item = {"type": "custom_tool_call", "call_id": number, "name": call.tool, "input": call.arguments}
    elif call:
        item = {"type": "function_call", "call_id": number, "name": call.tool, "arguments": json.dumps(call.arguments)}
        item |= {"namespace": call.namespace} if call.namespace else {}
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def _openai_chat(call, text, number, tokens):
    delta = {"role": "assistant", "content": text}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        delta = {
            "role": "assistant",
            "tool_calls": [{"index": 0, "id": number, "type": "function", "function": function}],
        }
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    yield chunk | {"choices": [{"index": 0, "delta": delta}]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    yield chunk | {"choices": [end], "usage": usage}


def _gemini(call, text, number, tokens):
    part = {"functionCall": {"name": call.tool, "args": call.arguments}} if call else {"text": text}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 1, "totalTokenCount": tokens + 1}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


# By the last word of the address.
_PROTOCOLS = {
    "messages": _anthropic_messages,
    "responses": _openai_responses,
    "completions": _openai_chat,
    "streamGenerateContent": _gemini,
    "generateContent": _gemini,
}
