"""Tool calls and their results as events, in the same shape for every vendor."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from lorepath.core import shell
from lorepath.core.model.kinds import Kind
from lorepath.core.secrets.redaction import redact
from lorepath.core.text.error_lines import marks_in, outer_lines, telling_lines
from lorepath.core.text.frame import without_own_output
from lorepath.core.text.hidden_failures import shows_failure
from lorepath.readers.transcripts import counted_tests

COMMAND_CHARS = 600
SCRIPT_CHARS = 2000
FAILURE_CHARS = 400
TELLING_CHARS = 600
_TEST_COMMAND_CHARS = 160
_TAIL_CHARS = 4000
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?)")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_COMMAND_KEYS = ("command", "cmd", "pattern", "query", "url", "description")
# Tools whose object has a name that would mean something else to another tool.
_OWN_COMMAND_KEYS = {"skill": ("skill",), "sendmessage": ("to", "recipient")}
_FOLDER_KEYS = ("workdir", "cwd", "working_directory", "dir_path", "directory")
_PATH_KEYS = frozenset(
    {"file_path", "filePath", "notebook_path", "absolute_path", "target_file", "targetFile"}
    | {"relativeWorkspacePath", "path", "dir_path", "paths", "filepath"}
)
_PATCH_KEYS = ("input", "patchText")
# Claude Code keeps a worktree inside the project. A file edited there is the project's file.
_WORKTREES = ".claude/worktrees/"
EDITORS = frozenset(
    {"edit", "multiedit", "write", "notebookedit", "applypatch", "patch", "writefile", "replace"}
    | {"editfile", "editfilev2", "searchreplace", "strreplace", "deletefile", "createfile"}
    | {"create", "editor", "insert", "writetofile", "replaceinfile", "applydiff", "searchandreplace", "insertcontent"}
    | {"createnewfile", "editexistingfile", "singlefindandreplace", "replacestringinfile", "inserteditintofile"}
)
_SHELLS = frozenset(
    {"bash", "powershell", "shell", "shellcommand", "execcommand", "localshell", "runshellcommand"}
    | {"runterminalcmd", "runterminalcommandv2", "exec"}
    | {"execute", "executecommand", "runcommands", "runterminalcommand", "runinterminal"}
)
# Git's own summary, or a line of `git log --oneline` after a quiet commit.
_COMMITTED = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] |^([0-9a-f]{7,40}) (.{8,})", re.MULTILINE)
_EXIT_LINE = re.compile(r"\A(?:\S+ failed: )*(?:Exit code \d+\n?)?")
# Event keys depend on this pattern, as on those of `counted_tests`, so it does not follow the shell parser.
_OWN_COMMAND = re.compile(r"\blorepath (?:[a-z]|--)")
# A test run piped into `tail` exits 0 whatever happened, so the output decides as well.
_TESTS_FAILED = re.compile(r"\b[1-9]\d{0,6} (?:fail(?:ed|ing|ures?)?|errors?)\b")
_TESTS_COUNTED = re.compile(r"\d (?:pass|fail)(?:ed|ing)?\b")
# Code under test logs such lines as "attempt 2 failed", where the number is a name and no count.
_NUMBERED = re.compile(r"(?<=[A-Za-z] )#?\d+ fail")
_VERDICTS = {True: ("ok", "OK", "PASS"), False: ("--- FAIL", "FAIL\t", "FAIL ", "FAILED")}


class Call(NamedTuple):
    """The part of a tool call that is kept."""

    name: str
    command: str
    paths: tuple[str, ...]
    data: dict[str, Any]
    """The data of the call's event. The result adds to the data, so a reader holds the event back until then."""

    def settle(self, status: Literal["ok", "failed", "refused", "cancelled"]) -> None:
        self.data["status"] = status

    @property
    def text(self) -> str:
        details = " ".join((self.command, *self.paths)).strip()
        return f"{self.name}: {details}" if details else self.name

    @property
    def reference(self) -> dict[str, Any]:
        """Return the data by which a result names this call."""
        return {"call_id": self.data["call_id"]} if "call_id" in self.data else {}

    @property
    def is_shell(self) -> bool:
        return is_shell(self.name)

    @property
    def edits(self) -> bool:
        return bool(self.paths) and (plain_name(self.name) in EDITORS or self.command == "apply_patch")

    @property
    def runs_tests(self) -> bool:
        return self.is_shell and shell.runs_tests(self.data.get("command", ""))

    @property
    def is_counted(self) -> bool:
        """Say whether the call's result takes a key even when the call succeeds."""
        return self.is_shell and not self.is_own and counted_tests.is_counted(self.command)

    @property
    def is_own(self) -> bool:
        """Say whether the call is to Lorepath, whose answers must never be read back in."""
        return "lorepath" in self.name.lower() or (
            "lorepath " in self.command and _OWN_COMMAND.search(self.command) is not None
        )


class Outcome(NamedTuple):
    """The kind, text and data of the event that a result becomes."""

    kind: str
    text: str
    data: dict[str, Any]
    counted: bool = True


def is_shell(tool: str) -> bool:
    """Return whether this is any vendor's name for the tool that runs commands."""
    return plain_name(tool) in _SHELLS


def plain_name(tool: str) -> str:
    return tool.lower().replace("_", "").replace("-", "")


def clip(text: str, limit: int) -> str:
    """Return the start and the end of a text, without terminal escapes.

    The text is redacted first, because a cut through a secret leaves a part that no rule recognises.
    """
    text = _without_escapes(text).strip()
    if len(text) <= limit:
        return text
    text = redact(text)
    return text if len(text) <= limit else f"{text[: limit * 2 // 3].rstrip()} … {text[-limit // 3 :].lstrip()}"


def describe(name: str, arguments: object, cwd: str | None = None, *, call_id: str = "", folder: str = "") -> Call:
    """Return the call of a tool with these arguments. Paths under the thread's `cwd` become relative to it.

    `folder` is where the agent was at the time, for a vendor that tells.
    """
    fields = arguments if isinstance(arguments, Mapping) else {"command": arguments}
    command = ""
    paths: list[str] = []
    patches: list[str] = []
    for key in (*_COMMAND_KEYS, *_OWN_COMMAND_KEYS.get(plain_name(name), ())):
        if key in fields and (command := _command_text(fields[key])):
            break
    for key, value in fields.items():
        if key in _PATH_KEYS:
            paths += _strings(value)
        elif key in _PATCH_KEYS:
            patches += _strings(value)
    for text in (command, *patches):
        if "*** Begin Patch" in text:
            paths += _PATCHED.findall(text)
            command = "apply_patch" if plain_name(name) not in EDITORS else ""
    relative = {relative_path(path.strip(), cwd): None for path in paths}
    command, folder = without_own_output(command), folder or cwd or ""
    if is_shell(name):
        named = next((each for key in _FOLDER_KEYS if key in fields for each in _strings(fields[key])), "")
        folder = _within(folder, named)
    script = clip(shell.without_bulk(command), SCRIPT_CHARS)
    data = {"tool": name, "call_id": call_id, "command": script, "paths": list(relative), "cwd": folder}
    return Call(name, clip(command, COMMAND_CHARS), tuple(relative), {key: each for key, each in data.items() if each})


def outcome(call: Call, output: str, *, failed: bool, exit_status: object = None) -> Outcome | None:
    """Settle a call, and return what is worth keeping of its result: an edit, a test run or a failure."""
    call.settle("failed" if failed else "ok")
    if call.is_own:
        return None
    inferred = False
    in_shell = call.is_shell
    if failed or in_shell:
        output = _without_escapes(without_own_output(output))
    if in_shell and not call.edits:
        script = call.data.get("command", "")
        inferred = not failed and shows_failure(script, output)
        if marks := marks_in(redact(outer_lines(_EXIT_LINE.sub("", output), script))):
            call.data["line_marks"] = list(marks)
        if commits := _commits(script, output):
            call.data["commits"] = commits
    details = call.reference | ({"exit_status": exit_status} if type(exit_status) is int and exit_status else {})
    if call.runs_tests:
        validation = _validation(call, output, details, failed=failed, inferred=inferred)
        return validation._replace(counted=failed or call.is_counted)
    if failed or inferred:
        call.settle("failed")
        text = _error_text(re.sub(r"</?tool_use_error>", "", output))
        data = {"tool": call.name, "failed": True, "error_lines": _EXIT_LINE.sub("", text)} | details
        data |= {"inferred": True} if inferred else {}
        return Outcome(Kind.OBSERVATION, f"{call.name} failed: {text or call.command}", data, failed or call.is_counted)
    return edit_by(call)


def edit_by(call: Call) -> Outcome | None:
    return Outcome(Kind.EDIT, "Edited " + ", ".join(call.paths), {"paths": list(call.paths)}) if call.edits else None


def todo_list(items: Iterable[tuple[str, str]]) -> Outcome:
    """Return a whole to-do list, from pairs of text and status, as a `plan` event."""
    marks = {"completed": "x", "done": "x", "in_progress": "~", "cancelled": "-", "deleted": "-"}
    text = "\n".join(f"[{marks.get(status, ' ')}] {' '.join(text.split())}" for text, status in items)
    return Outcome(Kind.PLAN, text, {"form": "todos"})


def relative_path(path: str, cwd: str | None) -> str:
    """Return a path with forward slashes, relative to `cwd` when it lies inside. Windows paths work anywhere."""
    path = path.replace("\\", "/")
    if cwd:
        root = cwd.replace("\\", "/").rstrip("/") + "/"
        windows = root[1:2] == ":"
        if path.lower().startswith(root.lower()) if windows else path.startswith(root):
            path = path[len(root) :]
            return (path.removeprefix(_WORKTREES).partition("/")[2] if path.startswith(_WORKTREES) else path) or "."
    return path.removeprefix("./")


def _within(folder: str, named: str) -> str:
    """Return the folder that a call names, which may be relative to the one that the agent is in."""
    folder, named = folder.replace("\\", "/"), named.replace("\\", "/")
    return posixpath.normpath(named if named[1:2] == ":" else posixpath.join(folder, named)) if named else folder


def _commits(command: str, output: str) -> list[str]:
    found = _COMMITTED.findall(output) if shell.runs(command, "git", "commit", "revert", "cherry-pick") else []
    made = [summary for summary, _, _ in found if summary]
    return made or [listed for _, listed, subject in found if subject.strip() in command][:1]


def _error_text(output: str) -> str:
    if len(output := output.strip()) <= FAILURE_CHARS:
        return output
    # A line of a secret, taken from the lines around it, is recognised by no rule.
    return telling_lines(redact(output), TELLING_CHARS)


def _validation(call: Call, output: str, details: dict[str, Any], *, failed: bool, inferred: bool) -> Outcome:
    lines = [line.strip("= \t") for line in output[-_TAIL_CHARS:].splitlines()]
    if len(output) > _TAIL_CHARS:
        del lines[:1]  # The cut may have gone through a secret.
    # A runner sums up after whatever the tested code has logged.
    end = max((place for place, line in enumerate(lines) if _sums_up(line)), default=0)
    lines[:end] = [line for line in lines[:end] if not _NUMBERED.search(line) or " pass" in line]
    summary = next((line for line in reversed(lines) if _TESTS_COUNTED.search(line)), "")
    passed = not failed and not any(_shows_failure(line) for line in lines)
    summary = summary or next((line for line in reversed(lines) if line.startswith(_VERDICTS[passed])), "")
    # With a good verdict, an error in the output is that of another part of the command.
    passed = passed and (bool(summary) or not inferred)
    detail = clip(summary, FAILURE_CHARS)
    exited_badly, failed = failed, inferred or not passed
    if failed:
        call.settle("failed")
        told = (line for line in _error_text(output).splitlines() if line.strip("= \t") != detail)
        detail = "\n".join(filter(None, (detail, *told)))
        details = details | {"error_lines": _EXIT_LINE.sub("", detail)} | ({} if exited_badly else {"inferred": True})
    command = clip(call.command, _TEST_COMMAND_CHARS)
    if passed and shell.hides_test_status(call.data.get("command", "")):
        # A good count may be one of several, and a pipe may have cut the bad one off.
        return Outcome(Kind.VALIDATION, f"Tests ran: {command}\n{detail}".strip(), {"failed": failed} | details)
    text = f"Tests {'passed' if passed else 'failed'}: {command}\n{detail}"
    return Outcome(Kind.VALIDATION, text.strip(), {"passed": passed, "failed": failed} | details)


def _sums_up(line: str) -> bool:
    return line.startswith(_VERDICTS[True]) or (" pass" in line and _TESTS_COUNTED.search(line) is not None)


def _shows_failure(line: str) -> bool:
    if line == "FAIL" or line.startswith(_VERDICTS[False]):
        return True
    return (" fail" in line or " error" in line) and _TESTS_FAILED.search(line) is not None


def _without_escapes(text: str) -> str:
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def _strings(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, str) and each.strip()]


def _command_text(value: object) -> str:
    words = _strings(value)
    if len(words) == 3 and words[1] in ("-c", "-lc", "-Command"):
        return words[2]
    return " ".join(words)
