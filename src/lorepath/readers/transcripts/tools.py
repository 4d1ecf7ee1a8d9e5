"""Tool calls and their results as events, in the same shape for every vendor."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from lorepath.text.frame import without_own_output
from lorepath.text.redaction import redact

COMMAND_CHARS = 600
FAILURE_CHARS = 400
_TEST_COMMAND_CHARS = 160
_TAIL_CHARS = 4000
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?)")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_COMMAND_KEYS = ("command", "cmd", "pattern", "query", "url", "description")
_PATH_KEYS = frozenset(
    {"file_path", "filePath", "notebook_path", "absolute_path", "target_file", "targetFile"}
    | {"relativeWorkspacePath", "path", "dir_path", "paths"}
)
_PATCH_KEYS = ("input", "patchText")
# Claude Code keeps a worktree inside the project. A file edited there is the project's file.
_WORKTREES = ".claude/worktrees/"
_EDITORS = frozenset(
    {"edit", "multiedit", "write", "notebookedit", "applypatch", "patch", "writefile", "replace"}
    | {"editfile", "editfilev2", "searchreplace", "strreplace", "deletefile", "createfile"}
)
_SHELLS = frozenset(
    {"bash", "powershell", "shell", "shellcommand", "execcommand", "localshell", "runshellcommand"}
    | {"runterminalcmd", "runterminalcommandv2", "exec"}
)
_TEST_RUN = re.compile(
    r"""(?:^|[;&|(\n])[ \t]*(?:\w+=\S*[ \t]+){0,8}
    (?:(?:time|timeout[ ]\S+|npx|bunx|(?:uv|poetry|pipenv|pdm|hatch)[ ]run(?:[ ]--?\S+){0,6}
        |(?:bundle|pnpm)[ ]exec|\S*python[\d.]*[ ]-m)[ ]+){0,3}
    (?:[\w.~-]*/){0,12}
    (?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|playwright[ ]test|node[ ]--test
      |(?:go|cargo|swift|dotnet|deno|mix|zig[ ]build|mvnw?|gradlew?|rake|bazel)[ ](?:test|nextest)
      |(?:npm|pnpm|yarn|bun)[ ](?:run[ ])?test|(?:make|just)[ ](?:test|check))\b(?![./=])""",
    re.VERBOSE,
)
_TEST_WORDS = ("test", "tox", "nox", "jest", "mocha", "rspec", "phpunit", "check")
_HERE_DOCUMENT = re.compile(r"""<<-? ?['"]?(\w+).*?(?:\n\1\b|\Z)""", re.DOTALL)
_OWN_COMMAND = re.compile(r"\blorepath (?:[a-z]|--)")
_ONLY_LISTS = re.compile(r" --(?:collect-only|co|markers|fixtures|help|version|list|listTests|no-run)(?![\w-])")
# A test run piped into `tail` exits 0 whatever happened, so the output decides as well.
_TESTS_FAILED = re.compile(r"\b[1-9]\d{0,6} (?:failed|failing|errors?)\b")
_TESTS_COUNTED = re.compile(r"\d (?:passed|failed|passing|failing)\b")
_VERDICTS = {True: ("ok", "OK", "PASS"), False: ("--- FAIL", "FAIL\t", "FAIL ", "FAILED")}


class Call(NamedTuple):
    """What is kept of a tool call."""

    name: str
    command: str
    paths: tuple[str, ...]

    @property
    def text(self) -> str:
        details = " ".join((self.command, *self.paths)).strip()
        return f"{self.name}: {details}" if details else self.name

    @property
    def data(self) -> dict[str, Any]:
        return {"tool": self.name, "paths": list(self.paths)} if self.paths else {"tool": self.name}

    @property
    def edits(self) -> bool:
        return bool(self.paths) and (_plain(self.name) in _EDITORS or self.command == "apply_patch")

    @property
    def runs_tests(self) -> bool:
        if _plain(self.name) not in _SHELLS or not any(word in self.command for word in _TEST_WORDS):
            return False
        command = _HERE_DOCUMENT.sub("", self.command)
        return _TEST_RUN.search(command) is not None and _ONLY_LISTS.search(command) is None

    @property
    def is_own(self) -> bool:
        """Whether it calls Lorepath, whose answers must never be read back in."""
        return "lorepath" in self.name.lower() or (
            "lorepath " in self.command and _OWN_COMMAND.search(self.command) is not None
        )


class Outcome(NamedTuple):
    """The kind, text and data of the event that a result becomes."""

    kind: str
    text: str
    data: dict[str, Any]


def clip(text: str, limit: int) -> str:
    """The start and the end of a text, without terminal escapes.

    It is redacted first, because a cut through a secret leaves a part that no rule recognises.
    """
    text = _without_escapes(text).strip()
    if len(text) <= limit:
        return text
    text = redact(text)
    return text if len(text) <= limit else f"{text[: limit * 2 // 3].rstrip()} … {text[-limit // 3 :].lstrip()}"


def describe(name: str, arguments: object, cwd: str | None = None) -> Call:
    """A call from its tool's name and arguments. Paths under `cwd` become relative to it."""
    fields = arguments if isinstance(arguments, Mapping) else {"command": arguments}
    command = ""
    paths: list[str] = []
    patches: list[str] = []
    for key in _COMMAND_KEYS:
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
            command = "apply_patch" if _plain(name) not in _EDITORS else ""
    relative = {relative_path(path.strip(), cwd): None for path in paths}
    return Call(name, clip(without_own_output(command), COMMAND_CHARS), tuple(relative))


def outcome(call: Call, output: str, *, failed: bool) -> Outcome | None:
    """What is worth keeping of a result: an edit, a test run or a failure. The rest is bulk."""
    if call.is_own:
        return None
    if call.runs_tests:
        return _validation(call, without_own_output(output), failed=failed)
    if failed:
        output = without_own_output(output)
        text = clip(re.sub(r"</?tool_use_error>", "", output), FAILURE_CHARS) or call.command
        return Outcome("observation", f"{call.name} failed: {text}", {"tool": call.name, "failed": True})
    if call.edits:
        return Outcome("edit", "Edited " + ", ".join(call.paths), {"paths": list(call.paths)})
    return None


def todo_list(items: Iterable[tuple[str, str]]) -> Outcome:
    """A whole to-do list, from pairs of text and status, as a `plan` event."""
    marks = {"completed": "x", "done": "x", "in_progress": "~", "cancelled": "-", "deleted": "-"}
    text = "\n".join(f"[{marks.get(status, ' ')}] {' '.join(text.split())}" for text, status in items)
    return Outcome("plan", text, {"form": "todos"})


def relative_path(path: str, cwd: str | None) -> str:
    """With forward slashes, and relative to `cwd` when it lies inside. Windows paths work anywhere."""
    path = path.replace("\\", "/")
    if cwd:
        root = cwd.replace("\\", "/").rstrip("/") + "/"
        windows = root[1:2] == ":"
        if path.lower().startswith(root.lower()) if windows else path.startswith(root):
            path = path[len(root) :]
            return (path.removeprefix(_WORKTREES).partition("/")[2] if path.startswith(_WORKTREES) else path) or "."
    return path.removeprefix("./")


def _validation(call: Call, output: str, *, failed: bool) -> Outcome:
    lines = [line.strip("= \t") for line in _without_escapes(output[-_TAIL_CHARS:]).splitlines()]
    if len(output) > _TAIL_CHARS:
        del lines[:1]  # The cut may have gone through a secret.
    summary = next((line for line in reversed(lines) if _TESTS_COUNTED.search(line)), "")
    passed = not failed and not any(_shows_failure(line) for line in lines)
    summary = summary or next((line for line in reversed(lines) if line.startswith(_VERDICTS[passed])), "")
    detail = clip(summary or ("" if passed else output), FAILURE_CHARS)
    text = f"Tests {'passed' if passed else 'failed'}: {clip(call.command, _TEST_COMMAND_CHARS)}\n{detail}"
    return Outcome("validation", text.strip(), {"passed": passed})


def _shows_failure(line: str) -> bool:
    if line == "FAIL" or line.startswith(_VERDICTS[False]):
        return True
    return (" fail" in line or " error" in line) and _TESTS_FAILED.search(line) is not None


def _without_escapes(text: str) -> str:
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _strings(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, str) and each.strip()]


def _command_text(value: object) -> str:
    words = _strings(value)
    if len(words) == 3 and words[1] in ("-c", "-lc", "-Command"):
        return words[2]
    return " ".join(words)
