"""The commands that a Codex rollout reports as events, apart from the calls that ran them.

Recent versions call tools from a script, whose result holds only what it chose to print. How each of its commands
ended is in an event of its own, which comes after the script's result if the command was still running by then.
"""

from typing import Any, NamedTuple

from lorepath.readers.json_fields import as_text
from lorepath.readers.transcripts.session_files import local_path
from lorepath.readers.transcripts.steps import Step, called, resulted
from lorepath.readers.transcripts.tools import Call, describe, outcome

SCRIPT = "exec"
"""The name of the tool that runs a script."""


class Execution(NamedTuple):
    """A command that has ended."""

    id: str
    command: str
    folder: str
    output: str
    failed: bool
    exit_status: object

    def call(self, cwd: str | None, call_id: str = "") -> Call:
        return describe(SCRIPT, {"command": self.command}, cwd, call_id=call_id or self.id, folder=self.folder)

    def result(self, call: Call) -> list[Step]:
        """Settle the command's call, and return its result, which uses up no key."""
        found = outcome(call, self.output, failed=self.failed, exit_status=self.exit_status)
        return [step._replace(counted=False) for step in resulted(found)]

    def steps(self, cwd: str | None) -> list[Step]:
        """Return the command as a call of its own, with its result."""
        call = self.call(cwd)
        return [called(call)._replace(counted=False), *self.result(call)]


def execution_in(fields: dict[str, Any], folder: str) -> Execution | None:
    """Return the execution that an item or an event reports, unless it was declined or was the person's own."""
    code, status = fields.get("exit_code"), fields.get("status")
    has_ended = status in ("completed", "failed") or (status is None and code is not None)
    if not has_ended or fields.get("source") == "user_shell":
        return None
    command = fields.get("command")
    words = [as_text(each) for each in command] if isinstance(command, list) else [as_text(command)]
    return Execution(
        as_text(fields, "id") or as_text(fields, "call_id"),
        words[-1] if len(words) > 2 and words[-2].lower() in ("-c", "-lc", "-command", "/c") else " ".join(words),
        local_path(as_text(fields, "cwd")) or folder,
        as_text(fields, "aggregated_output") or as_text(fields, "stdout") + as_text(fields, "stderr"),
        status == "failed" or code not in (0, "0", None),
        code,
    )
