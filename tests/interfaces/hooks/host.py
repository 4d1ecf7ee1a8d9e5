"""Plays Claude Code's part: it writes a session's transcript, and runs `lorepath hook` on its events."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from lorepath.interfaces.hooks import handler

HOOK = [sys.executable, "-m", "lorepath", "hook"]


def in_subprocess(arguments, stdin):
    done = subprocess.run([*HOOK, *arguments], input=stdin, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def in_process(arguments, stdin):
    with mock.patch.object(handler, "within", lambda seconds, work: work()):  # A busy machine misses deadlines.
        return handler.answer(arguments, stdin, os.getcwd(), os.environ)


class Session:
    def __init__(self, store, name, *, cwd=None, run=in_process):
        self.name, self.cwd, self.run = name, str(cwd or Path.cwd()), run
        self.arguments = ["--store", str(store)]
        self.transcript = Path.home() / ".claude/projects/shop" / f"{name}.jsonl"
        self.lines, self.last = 0, None

    def write(self, role, content):
        self._append({"type": role, "message": {"role": role, "content": content}})

    def event(self, name, **fields):
        usual = {"session_id": self.name, "transcript_path": str(self.transcript), "cwd": self.cwd}
        return json.dumps(usual | {"hook_event_name": name} | fields).encode()

    def fire(self, name, **fields):
        """The context that the hook gives, which the host also saves in the transcript."""
        output = self.run(self.arguments, self.event(name, **fields))
        if not output:
            return ""
        answer = json.loads(output)
        context = answer["hookSpecificOutput"]["additionalContext"]
        assert answer == {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}
        self._append({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [context]}})
        self.write("user", context)
        return context

    def start(self, source="startup"):
        return self.fire("SessionStart", source=source)

    def turn(self, prompt, reply="Done."):
        context = self.fire("UserPromptSubmit", prompt=prompt)
        self.write("user", prompt)
        self.write("assistant", [{"type": "text", "text": reply}])
        assert self.fire("Stop") == ""
        return context

    def use_tool(self, name, arguments, result):
        call = f"call-{self.name}-{self.lines}"
        self.write("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        self.write("user", [{"type": "tool_result", "tool_use_id": call, "content": result}])

    def _append(self, record):
        self.lines += 1
        own, now = f"{self.name}-{self.lines}", datetime.now(UTC).isoformat()
        usual = {"uuid": own, "parentUuid": self.last, "sessionId": self.name, "cwd": self.cwd, "timestamp": now}
        self.last = own
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a") as stream:
            stream.write(json.dumps(usual | record) + "\n")
