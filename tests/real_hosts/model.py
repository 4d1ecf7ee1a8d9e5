"""A scripted model on loopback. It speaks the four protocols that the hosts use, and keeps what it was sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

REPLY = "That is done."


class Call(NamedTuple):
    """A tool call for the model to make. Arguments that are text go to a tool that takes a script."""

    tool: str
    arguments: dict | str


class ScriptedModel(ThreadingHTTPServer):
    """It makes the calls of its `script`, one for each request of the conversation, and then ends the turn."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.calls_made = [], [], 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_call(self, request):
        """A request without tools is a host's errand, such as making up a title."""
        if not (request.get("tools") or "additional_tools" in json.dumps(request.get("input"))):
            return None
        self.requests.append(request)
        self.calls_made += 1
        return self.script.pop(0) if self.script else None


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        protocol = _PROTOCOLS.get(self.path.partition("?")[0].replace(":", "/").rpartition("/")[2])
        if protocol is None:
            self.send_error(404)
            return
        call = self.server.next_call(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol(call, f"call_{self.server.calls_made}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *message):
        pass


def _anthropic_messages(call, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": REPLY}
    if call:
        block = {"type": "tool_use", "id": number, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _openai_responses(call, number):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]}
    if call and isinstance(call.arguments, str):
        item = {"type": "custom_tool_call", "call_id": number, "name": call.tool, "input": call.arguments}
    elif call:
        item = {"type": "function_call", "call_id": number, "name": call.tool, "arguments": json.dumps(call.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def _openai_chat(call, number):
    delta = {"role": "assistant", "content": REPLY}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        delta = {
            "role": "assistant",
            "tool_calls": [{"index": 0, "id": number, "type": "function", "function": function}],
        }
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    yield chunk | {"choices": [{"index": 0, "delta": delta}]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    yield chunk | {"choices": [end], "usage": usage}


def _gemini(call, number):
    part = {"functionCall": {"name": call.tool, "args": call.arguments}} if call else {"text": REPLY}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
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
}
