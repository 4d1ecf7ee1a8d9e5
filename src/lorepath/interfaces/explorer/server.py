"""The explorer's loopback server. Every request needs this run's token, and the right Host and Origin."""

import hmac
import json
import secrets
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import msgspec

from lorepath.api.memory import Memory
from lorepath.core.errors import ChangedError, LorepathError, NotFoundError, without_advice_to_widen
from lorepath.interfaces.explorer.queries import Queries
from lorepath.interfaces.explorer.routes import READS, WRITES, Route

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {f"/{each.relative_to(_STATIC).as_posix()}": each for each in _STATIC.rglob("*") if each.suffix in _TYPES}
_FILES["/"] = _FILES["/index.html"]
_STATUSES = {NotFoundError: HTTPStatus.NOT_FOUND, ChangedError: HTTPStatus.CONFLICT}
_OWN_SCOPE = "~"
_MAX_BODY_BYTES = 64_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Explorer(ThreadingHTTPServer):
    """The explorer's HTTP server."""

    request_queue_size = 64  # A browser asks for all of the page's modules at once.

    def __init__(self, memory: Memory, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.memory = memory
        self._visited: dict[str, Memory] = {}
        self.token = secrets.token_urlsafe(24)
        self.hosts = {f"{name}:{self.server_port}" for name in ("127.0.0.1", "localhost")}
        # Cookies are shared between ports, so each run's has its own name.
        self.cookie = f"lorepath-{self.server_port}"
        self.url = f"http://127.0.0.1:{self.server_port}/?token={self.token}"

    def memory_of(self, project: str | None) -> Memory:
        """Return a project's memory, by default the one that was opened. Each tab may name its own."""
        if not project:
            return self.memory
        if project not in self._visited:
            self._visited[project] = self.memory.in_project(None if project == _OWN_SCOPE else project)
        return self._visited[project]

    def server_bind(self) -> None:
        """Bind the socket without the base class's look-up of its own name, which can take seconds."""
        TCPServer.server_bind(self)
        self.server_name, self.server_port = "127.0.0.1", self.socket.getsockname()[1]

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A browser drops requests as it moves on.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    """One request to the explorer."""

    server: Explorer
    timeout = 30

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        if not self._admitted(query.pop("token", None), needs_origin=False):
            return
        if file := _FILES.get(address.path):
            self._send(HTTPStatus.OK, file.read_bytes(), _TYPES[file.suffix])
        else:
            self._answer(READS.get(address.path), query)

    def do_POST(self) -> None:
        if not self._admitted(None, needs_origin=True):
            return
        try:
            length = int(self.headers.get("Content-Length", ""))
            body = self.rfile.read(length) if 0 <= length <= _MAX_BODY_BYTES else b""
            arguments = msgspec.json.decode(body, type=dict[str, str])
        except (ValueError, msgspec.DecodeError):
            self._fail(HTTPStatus.BAD_REQUEST, "The body is not a short JSON object of strings.")
        else:
            self._answer(WRITES.get(self.path), arguments)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, because requests hold queries and the token."""

    def _admitted(self, token: str | None, *, needs_origin: bool) -> bool:
        server, origin = self.server, self.headers["Origin"]
        cookies = dict(each.strip().partition("=")[::2] for each in self.headers.get("Cookie", "").split(";"))
        given = token or cookies.get(server.cookie) or ""
        if self.headers["Host"] not in server.hosts:
            self._fail(HTTPStatus.FORBIDDEN, "This host name is not Lorepath's.")
        elif (origin or needs_origin) and origin not in {f"http://{each}" for each in server.hosts}:
            self._fail(HTTPStatus.FORBIDDEN, "This request came from another site.")
        elif not hmac.compare_digest(given.encode("utf-8", "replace"), server.token.encode()):
            self._fail(
                HTTPStatus.UNAUTHORIZED, "Open the address that `lorepath ui` printed; it holds this run's token."
            )
        else:
            return True
        return False

    def _answer(self, route: Route | None, arguments: dict[str, str]) -> None:
        try:
            if route is None:
                raise NotFoundError("There is no such page.")
            memory = self.server.memory_of(arguments.get("project"))
            body = msgspec.json.encode(Queries(memory).annotated(route(memory, arguments)))
        except LorepathError as error:
            self._fail(_STATUSES.get(type(error), HTTPStatus.BAD_REQUEST), without_advice_to_widen(error))
        except Exception:
            self._fail(HTTPStatus.INTERNAL_SERVER_ERROR, "Lorepath failed. Its terminal shows why.")
            raise
        else:
            self._send(HTTPStatus.OK, body, "application/json")

    def _fail(self, status: HTTPStatus, message: str) -> None:
        if self.path.startswith("/api/"):
            self._send(status, json.dumps({"error": message}).encode(), "application/json")
        else:
            self._send(status, message.encode(), "text/plain")

    def _send(self, status: HTTPStatus, body: bytes, kind: str) -> None:
        self.send_response(status)
        headers = {**_HEADERS, "Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        if status == HTTPStatus.OK:
            headers["Set-Cookie"] = f"{self.server.cookie}={self.server.token}; HttpOnly; SameSite=Strict; Path=/"
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
