"""A home and a project of their own, in which one real host and Lorepath are run as a user would run them."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from lorepath.core.text.frame import CLOSE, OPEN
from tests.real_hosts.model import ScriptedModel
from tests.real_hosts.programs import PROGRAMS
from tests.surroundings import write

_SECONDS = 180


class Machine:
    """Nothing of the test's own environment reaches it, so neither do the keys or agents of whoever runs the test."""

    def __init__(self, host, folder):
        self.host, self.program, self.model = host, PROGRAMS[host], ScriptedModel()
        self.home, self.project, self.store = folder / "home", folder / "shop", folder / "memory.db"
        tools = folder / "bin"
        for each in (self.home, self.project, tools):
            each.mkdir()
        (tools / "node").symlink_to(shutil.which("node"))
        (tools / "lorepath").symlink_to(Path(sys.executable).with_name("lorepath"))
        self._variables = self.program.variables(self.model.url) | {
            "HOME": str(self.home),
            "PATH": f"{tools}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "LOREPATH_STORE": str(self.store),
        }
        for name, text in self.program.files(self.model.url).items():
            write(self.home / name, text)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.model.shutdown()
        self.model.server_close()

    def run(self, *words, check=True):
        how = {"cwd": self.project, "env": self._variables, "stdin": subprocess.DEVNULL, "timeout": _SECONDS}
        done = subprocess.run(words, capture_output=True, text=True, **how)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def commit(self, files):
        for name, text in files.items():
            write(self.project / name, text).chmod(0o755 if text.startswith("#!") else 0o644)
        self.run("git", "init")
        self.run("git", "add", ".")
        self.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Open the shop")

    def lorepath(self, *words):
        return json.loads(self.run("lorepath", *words, "--json", check=words[0] != "doctor").stdout)

    def add_note(self, text, **cues):
        self.python(f"import lorepath; lorepath.open().notes.add({text!r}, **{cues!r})")

    def python(self, program):
        return self.run(sys.executable, "-c", program)

    def put_host_on_the_path(self):
        (self.home.parent / "bin" / self.host).symlink_to(self._program_file)

    def run_host(self, *words):
        return self.run(self._program_file, *words)

    @property
    def _program_file(self):
        return Path(os.environ["TEST_HOSTS"], "node_modules/.bin", self.host).absolute()

    def session(self, prompt, *calls, resume=False, task="", subagent_calls=()):
        """The requests that the model got while it made these calls. The last has the whole conversation."""
        self.model.expect(prompt, calls, task, subagent_calls)
        self.run_host(*self.program.arguments, *self.program.resume * resume, *self.program.before_prompt, prompt)
        assert len(self.model.requests) == len(calls) + 1
        return self.model.requests

    def processes(self):
        """Those that were given this machine's store, as the installed server and hooks are."""
        listed = subprocess.run(["ps", "-eww", "-o", "pid=,args="], capture_output=True, text=True, check=True)
        return [line for line in listed.stdout.splitlines() if str(self.store) in line]


def packages_in(request):
    """What Lorepath's words became: each text from its opening mark to the closing one, or to where it was cut."""
    framed = re.compile(f"{OPEN}\n.*?(?:{CLOSE}|\\Z)", re.DOTALL)
    # Gemini CLI escapes the angle brackets of a hook's context.
    return [package for text in _texts(request) for package in framed.findall(html.unescape(text))]


def problems_in(report):
    """Those of `doctor`, less one that a busy machine brings about: hosts leave a session's end only about a second."""
    return [each for each in report["problems"] if not re.match("The SessionEnd hook .* passed its deadline", each)]


def _texts(value):
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):  # Codex's scripts print a tool's result as JSON.
            value = json.loads(value)
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
