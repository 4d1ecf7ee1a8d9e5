"""Claude Code sessions, written step by step, in the working folder."""

from pathlib import Path

from tests.surroundings import write_lines


def at(time, day=2):
    return f"2026-03-{day:02}T{time}:00Z"


class Session:
    def __init__(self, name, day=2):
        self.name, self.day, self.records, self.parent = name, day, [], None

    def _add(self, time, role, content, **fields):
        own = f"{self.name}-{len(self.records)}"
        place = {"uuid": own, "parentUuid": self.parent, "sessionId": self.name, "cwd": str(Path.cwd())}
        message = {"role": role, "content": content}
        self.records.append({"type": role, "timestamp": at(time, self.day), "message": message, **place, **fields})
        self.parent = own
        return self

    def ask(self, time, text):
        return self._add(time, "user", text)

    def say(self, time, text):
        return self._add(time, "assistant", [{"type": "text", "text": text}])

    def call(self, time, tool, given, result="", *, error=False, **fields):
        call = f"call-{self.name}-{len(self.records)}"
        self._add(time, "assistant", [{"type": "tool_use", "id": call, "name": tool, "input": given}])
        outcome = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": error}
        return self._add(time, "user", [outcome], **fields)

    def run(self, time, command, result=""):
        return self.call(time, "Bash", {"command": command}, result)

    def edit(self, time, path):
        return self.call(time, "Edit", {"file_path": str(Path.cwd() / path), "old_string": "a", "new_string": "b"})

    def refuse(self, time, command, reason):
        words = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file "
        words += "edit, the new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
        return self.call(time, "Bash", {"command": command}, words + reason, error=True)

    def approve(self, time, plan):
        return self.call(time, "ExitPlanMode", {"plan": plan}, "User has approved your plan. You can now start coding.")

    def save(self):
        return write_lines(Path.home() / ".claude/projects/shop" / f"{self.name}.jsonl", self.records)


def ingest(memory, *sessions):
    for each in sessions:
        each.save()
    memory.ingest(history=True)
