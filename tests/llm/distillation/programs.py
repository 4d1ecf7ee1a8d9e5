"""Scripted programs that stand where the agents would, on a PATH that has no real one."""

import json
import os
import shutil
from pathlib import Path

from tests.surroundings import write

_SCRIPT = """#!/bin/sh
cd '{folder}'
echo $$ > pid
cat >> {name}.sent
printf '\\0' >> {name}.sent
. ./answer
"""


class Programs:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        folder.mkdir()
        for each in ("git", "cat", "sleep"):
            (folder / each).symlink_to(shutil.which(each))
        monkeypatch.setenv("PATH", str(folder))
        self.install("claude")
        self.reply()

    def install(self, name):
        write(self.folder / name, _SCRIPT.format(folder=self.folder, name=name)).chmod(0o755)

    def reply(self, *notes, **more):
        write(self.folder / "reply", json.dumps({"notes": notes, **more}))
        self.do("cat reply")

    def do(self, commands):
        write(self.folder / "answer", commands)

    def sent(self, name="claude"):
        file = self.folder / f"{name}.sent"
        return file.read_text().split("\0")[:-1] if file.exists() else []

    @property
    def is_running(self):
        try:
            pid = int((self.folder / "pid").read_text())
            os.kill(pid, 0)
            return not (stat := Path(f"/proc/{pid}/stat")).exists() or ") Z " not in stat.read_text()
        except (OSError, ValueError):
            return False
