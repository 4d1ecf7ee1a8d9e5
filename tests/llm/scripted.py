"""An OpenAI-compatible server that answers from a script."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from lorepath.workspace.user_folders import config_folder
from tests.surroundings import write

# It looks like no vendor's key, so redaction alone would not hide it.
KEY = "plainopensesame"


class Response(NamedTuple):
    body: object
    status: int = 200
    retry_after: str | None = None


HANG = Response(None)


def says(content, **usage):
    text = content if isinstance(content, str) else json.dumps(content)
    return Response({"choices": [{"message": {"content": text}}], "usage": usage})


def is_cut(content, reason="length"):
    return Response({"choices": [{"message": {"content": content}, "finish_reason": reason}]})


def reasoning_model(response):
    """It refuses two parameters, one at a time, as OpenAI's do."""

    def answer(request):
        if "max_tokens" in request:
            return fails(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in request:
            return fails(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        return response

    return answer


def calls(name, arguments="{}"):
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}
    return Response({"choices": [{"message": {"content": None, "tool_calls": [call]}}]})


def fails(status, message=f"No luck with {KEY}", retry_after=None):
    return Response({"error": {"message": message}}, status, retry_after)


# Each with what the person is told, and how many requests one call makes.
FAILURES = {
    "time-out": (HANG, "did not answer within", 1),
    "401": (fails(401), "Check LOREPATH_API_KEY", 1),
    "402": (fails(402), "wants payment", 1),
    "402 for now": (fails(402, retry_after="0"), "wants payment", 3),
    "429": (fails(429, retry_after="0"), "limiting requests", 3),
    "429 for long": (fails(429, retry_after="Fri, 01 Jan 2100 00:00:00 GMT"), "limiting requests", 1),
    "500": (fails(500), "status 500", 3),
    "503 as a page": (Response(b"<html>Down</html>", 503), "status 503", 3),
    "error in a 200": (fails(200), "reported an error", 1),
    "502 in a 200": (Response({"error": {"code": "502", "message": KEY}}), "status 502", 3),
    "malformed JSON": (Response(b'{"choices": [{'), "malformed", 1),
    "cut off": (is_cut("Drop it unless"), "Raise max_reply_tokens", 1),
    "cut off before any text": (is_cut(None), "Raise max_reply_tokens", 1),
    "filtered": (is_cut("Drop it unless", "content_filter"), "content filter", 1),
    "still thinking": (says('<think>So {"answer": "Drop it", "observations": []}, unless'), "cut off", 1),
    "no choices": (Response({"choices": []}), "malformed", 1),
}


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.model = {"model": "scripted", "base_url": self.url}
        self.closed = threading.Event()
        self.script(fails(500))

    def script(self, *steps):
        """Each step is a response, or a function from the request to one. The last is repeated."""
        self.steps, self.requests, self.headers = list(steps), [], []

    def configure(self, **settings):
        settings = {"name": "scripted", "base_url": self.url} | settings
        lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
        write(config_folder() / "config.toml", "\n".join(["[model]", *lines]))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        server.headers.append(str(self.headers))
        step = server.steps.pop(0) if len(server.steps) > 1 else server.steps[0]
        if step is HANG:
            server.closed.wait()
            return
        response = step(request) if callable(step) else step
        self.send_response(response.status)
        self.send_header("Content-Type", "application/json")
        if response.retry_after:
            self.send_header("Retry-After", response.retry_after)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode())

    def log_message(self, *arguments):
        pass
