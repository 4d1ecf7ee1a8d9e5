"""Writes an agent's sessions, one a day, as Claude Code does."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). STOP what you are doing and wait for the user to tell you how to proceed."
)


def ok(command, output="", cwd=""):
    return "Bash", {"command": command}, output, False, cwd


def bad(command, error, cwd=""):
    return "Bash", {"command": command}, f"Exit code 1\n{error}", True, cwd


def refused(command):
    return "Bash", {"command": command}, REFUSED, True, ""


def tool(name, error="", **arguments):
    return name, arguments, error or "Done.", bool(error), ""


def edit(path="src/cart.py"):
    return tool("Edit", file_path=path, old_string="a", new_string="b")


def no_stat(number=7):
    return bad(f"gh pr diff {number} --stat", "unknown flag: --stat"), ok(f"gh pr diff {number} --name-only")


class Agent:
    def __init__(self, memory, folder=None, name="s"):
        self.memory, self.folder, self.name, self.count = memory, folder or Path.cwd(), name, 0

    def write(self, *steps, start=None):
        """A step is a call, or something that the person says."""
        self.count += 1
        name = f"{self.name}{self.count}"
        start = start or datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=self.count)
        messages = [("user", "Carry on with the shop.", "")]
        for number, step in enumerate(steps):
            if isinstance(step, str):
                messages += [("assistant", [{"type": "text", "text": "That is done."}], ""), ("user", step, "")]
                continue
            (used, arguments, output, failed, cwd), call = step, f"{name}-call-{number}"
            result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
            messages += [("assistant", [{"type": "tool_use", "id": call, "name": used, "input": arguments}], cwd)]
            messages += [("user", [result], cwd)]
        records = [
            {"type": role, "message": {"role": role, "content": content}, "cwd": str(self.folder / cwd)}
            | {"sessionId": name, "uuid": f"{name}-{line}", "parentUuid": f"{name}-{line - 1}" if line else None}
            | {"timestamp": (start + timedelta(seconds=line)).isoformat()}
            for line, (role, content, cwd) in enumerate(messages)
        ]
        path = Path.home() / ".claude/projects/shop" / f"{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(each) + "\n" for each in records))
        return path

    def session(self, *steps, times=1, start=None):
        paths = [self.write(*steps, start=start) for _ in range(times)]
        self.memory.ingest(paths)
        return paths[-1]

    @property
    def lessons(self):
        return [each.text for each in self.memory.lessons]

    @property
    def statuses(self):
        return [(each.status, each.details.get("lapsed")) for each in self.memory.lessons.list(everything=True)]

    def brief(self, **options):
        brief = self.memory.sessions.start("next", source="clear", **options)
        return [each.text for each in brief.items if each.kind == "lesson"]
