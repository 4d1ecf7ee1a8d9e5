"""Tool calls and their results as events, in the same shape for every vendor."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from lorepath.text.frame import without_own_output
from lorepath.text.redaction import redact

COMMAND_CHARS = 600
FAILURE_CHARS = 400
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?)")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_COMMAND_KEYS = ("command", "cmd", "pattern", "query", "url", "description")
_PATH_KEYS = (
    *("file_path", "filePath", "notebook_path", "absolute_path", "target_file", "targetFile"),
    *("relativeWorkspacePath", "path", "dir_path", "paths"),
)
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
      |(?:npm|pnpm|yarn|bun)[ ](?:run[ ])?test|(?:make|just)[ ](?:test|check))\b""",
    re.VERBOSE,
)
# A test run piped into `tail` exits 0 whatever happened, so the output decides as well.
_TESTS_FAILED = re.compile(r"\b[1-9]\d* (?:failed|failing|errors?)\b|^(?:--- )?FAIL(?:ED)?\b", re.MULTILINE)
_TESTS_COUNTED = re.compile(r"\b\d+ (?:passed|failed|passing|failing)\b|^(?:ok|OK|PASS|FAIL)\b")


class Call(NamedTuple):
    """What is kept of a tool call."""

    name: str
    command: str
    paths: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join(part for part in (f"{self.name}:", self.command, *self.paths) if part).rstrip(":")

    @property
    def data(self) -> dict[str, Any]:
        return {"tool": self.name, "paths": list(self.paths)} if self.paths else {"tool": self.name}

    @property
    def edits(self) -> bool:
        return bool(self.paths) and (_plain(self.name) in _EDITORS or self.command == "apply_patch")

    @property
    def runs_tests(self) -> bool:
        return _plain(self.name) in _SHELLS and _TEST_RUN.search(self.command) is not None

    @property
    def is_own(self) -> bool:
        """Whether it calls Lorepath, whose answers must never be read back in."""
        return "lorepath" in self.name.lower() or re.search(r"\blorepath [a-z]", self.command) is not None


class Outcome(NamedTuple):
    """The kind, text and data of the event that a result becomes."""

    kind: str
    text: str
    data: dict[str, Any]


def clip(text: str, limit: int) -> str:
    """The start and the end of a text, without terminal escapes.

    It is redacted first, because a cut through a secret leaves a part that no rule recognises.
    """
    text = _ESCAPE.sub("", text).strip()
    if len(text) <= limit:
        return text
    text = redact(text)
    return (
        text if len(text) <= limit else f"{text[: limit * 2 // 3].rstrip()} … {text[-limit // 3 :].lstrip()}"
    )


def describe(name: str, arguments: object, cwd: str | None = None) -> Call:
    """A call from its tool's name and arguments. Paths under `cwd` become relative to it."""
    fields = arguments if isinstance(arguments, Mapping) else {"command": arguments}
    command = next((text for key in _COMMAND_KEYS if (text := _command_text(fields.get(key)))), "")
    paths = [path for key in _PATH_KEYS for path in _strings(fields.get(key))]
    for text in (command, *_strings(fields.get("input")), *_strings(fields.get("patchText"))):
        if "*** Begin Patch" in text:
            paths += _PATCHED.findall(text)
            command = "apply_patch" if _plain(name) not in _EDITORS else ""
    relative = dict.fromkeys(relative_path(path.strip(), cwd) for path in paths)
    return Call(name, clip(command, COMMAND_CHARS), tuple(relative))


def outcome(call: Call, output: str, *, failed: bool) -> Outcome | None:
    """What is worth keeping of a result: an edit, a test run or a failure. The rest is bulk."""
    if call.is_own:
        return None
    output = without_own_output(output) if failed else output
    if call.runs_tests:
        tail = _ESCAPE.sub("", output[-4000:])
        passed = not failed and _TESTS_FAILED.search(tail) is None
        counts = [line.strip("= \t") for line in tail.splitlines() if _TESTS_COUNTED.search(line)]
        detail = clip(counts[-1] if counts else "" if passed else output, FAILURE_CHARS)
        text = f"Tests {'passed' if passed else 'failed'}: {clip(call.command, 160)}\n{detail}"
        return Outcome("validation", text.strip(), {"passed": passed})
    if failed:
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
            return path[len(root) :] or "."
    return path.removeprefix("./")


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
