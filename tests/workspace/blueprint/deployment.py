"""A project whose blueprints a test writes, and a scripted policy service on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lorepath.workspace.user_folders import config_folder
from tests.surroundings import write


def nested(fields):
    """From dotted names to mappings."""
    document = {}
    for name, value in fields.items():
        *holders, key = name.split(".")
        place = document
        for holder in holders:
            place = place.setdefault(holder, {})
        place[key] = value
    return document


def own_blueprint(fields):
    return write(config_folder() / "lorepath.yaml", json.dumps(nested(fields)))


def repository_blueprint(fields, folder="."):
    return write(f"{folder}/lorepath.yaml", json.dumps(nested(fields)))


def texts(items):
    return sorted(each.text for each in items)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        service.calls.append({"path": self.path, "authorization": self.headers["Authorization"], **request})
        if service.stopped.wait(service.delay):
            return
        # As Cerbos does, it judges all the resources that share a type and an id by the first of them.
        resources, first = [each["resource"] for each in request["evaluations"]], {}
        answers = [
            {"decision": service.allows(first.setdefault((each["type"], each["id"]), each))} for each in resources
        ]
        self.send_response(service.status)
        self.send_header("Location", f"{service.url}/elsewhere")
        self.end_headers()
        try:
            self.wfile.write(service.body or json.dumps({"evaluations": answers}).encode())
        except OSError:
            service.calls[-1]["abandoned"] = True

    def log_message(self, *arguments):
        pass


class _Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls, self.stopped = [], threading.Event()
        self.status, self.body, self.delay = 200, None, 0
        self.allows = lambda resource: "secret" not in resource["properties"]["labels"]

    def handle_error(self, request, address):
        """A client that has stopped waiting is expected."""


@contextmanager
def policy_service():
    with _Service() as service:
        threading.Thread(target=service.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield service
        finally:
            service.stopped.set()
            service.shutdown()
