"""What the tests put around Lorepath: a clock, real git repositories, the command line and chat files."""

import json
import os
import subprocess
from datetime import datetime
from pathlib import Path

from click.testing import CliRunner

from lorepath.interfaces.cli.root import root
from tests.cluster import table_bytes


class Clock:
    def __init__(self, start="2026-06-01T12:00:00Z"):
        self.set(start)

    def set(self, time):
        self.now = datetime.fromisoformat(time).timestamp()

    def advance(self, days):
        self.now += days * 86400

    def __call__(self):
        self.now += 1
        return self.now


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def write_lines(path, records):
    return write(path, "".join(json.dumps(each) + "\n" for each in records))


def chat(path, *messages, thread="t1", day="2026-05-30"):
    """A plain chat file in which user and assistant take turns. A dict overrides a message's fields."""
    records = []
    for number, message in enumerate(messages):
        usual = {"thread": thread, "id": f"m{number + 1}", "role": ("user", "assistant")[number % 2]}
        usual["timestamp"] = f"{day}T10:{number // 60 % 60:02}:{number % 60:02}Z"
        records.append(usual | (message if isinstance(message, dict) else {"content": message}))
    return write_lines(path, records)


def stored_bytes(store):
    """Everything on disk that belongs to a store: the file, its WAL and any backup beside it."""
    if isinstance(store, str):
        return table_bytes(store)
    return b"".join(each.read_bytes() for each in sorted(store.parent.glob(store.name + "*")))


class Repository:
    def __init__(self, root, *, init=True):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        is_new = init and not (self.root / ".git").exists()
        if init:
            self.git("init", "-q", "-b", "main")
        if is_new:  # This saves two processes in most tests.
            with (self.root / ".git/config").open("a") as config:
                config.write("[user]\n\tname = Developer\n\temail = developer@example.com\n")
        else:
            self.git("config", "user.name", "Developer")
            self.git("config", "user.email", "developer@example.com")

    def git(self, *arguments, date="2026-03-02T10:15:00Z"):
        environ = os.environ | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        command = ["git", "-C", self.root, "-c", "maintenance.auto=false", *arguments]
        return subprocess.run(command, env=environ, check=True, capture_output=True, text=True).stdout.strip()

    def write(self, name, text):
        return write(self.root / name, text)

    def commit(self, message="Change things", files=None, *, date="2026-03-02T10:15:00Z", author=None):
        for name, text in (files or {}).items():
            self.write(name, text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, *(["--author", author] if author else []), date=date)
        return self.git("rev-parse", "HEAD")


class Cli:
    def __init__(self, store):
        self.store = store

    def __call__(self, *arguments, code=0, stdin=None):
        """Run a command in this process, check its exit code, and give click's result."""
        words = [str(each) for each in arguments]
        environ = {"LOREPATH_STORE": str(self.store)}
        result = CliRunner().invoke(root, words, input=stdin, env=environ, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)
