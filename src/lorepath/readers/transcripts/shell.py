"""A rough reading of a shell command: which programs it runs, and whether its exit status can be believed."""

import re
from typing import NamedTuple

_SHELLS = frozenset(
    {"bash", "powershell", "shell", "shellcommand", "execcommand", "localshell", "runshellcommand"}
    | {"runterminalcmd", "runterminalcommandv2", "exec"}
    | {"execute", "executecommand", "runcommands", "runterminalcommand", "runinterminal"}
)
HERE_DOCUMENT = re.compile(r"""<<-? ?['"]?(\w+).*?(?:\n\1\b|\Z)""", re.DOTALL)
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*+"|'[^']*+'|\\.|(?<!\S)#[^\n]*""", re.DOTALL)
_SEPARATOR = re.compile(r"&&|\|\||[;\n]|\$\(")
# What may stand before a program's name: a keyword, a variable, or a program that runs another.
_LEAD = re.compile(
    r"(?:[\s({!]++|(?:\w++=\S*+|if|then|else|do|time|sudo|env|xargs(?: -\S++)*+|timeout \S++)(?:\s|$))*+"
)
_SAVED_TO = re.compile(r"> ?([\w./~$-]{3,})")
_SHOWS_TEXT = re.compile(
    r"(?:\S*/)?(?:(?:cat|bat|less|head|tail|nl|sed|awk|jq|[eufz]?grep|rg|ag|diff|strings|curl|journalctl|find)\b"
    r"|git (?:-C \S+ |--\S+ )*(?:log|show|diff|grep|blame)\b|gh (?:api|\w+ (?:view|diff|list))\b|.*\slogs\b)"
)
_INERT = frozenset({"", "cd", "echo", "printf", "ls", "pwd", "wc", "true", "set", "export", "for", "done", "fi"})


class Script(NamedTuple):
    """What can be told of a shell command without running it."""

    programs: frozenset[str]
    masks_status: bool
    """Whether a part of it can fail while the whole exits with 0, as before a pipe or a semicolon."""
    only_works: bool
    """Whether it runs something and shows no file or log, so that any error in its output is its own."""
    shows_files: bool
    """Whether it can print a file's lines as they are. Git's own views indent or mark them."""


def is_shell(tool: str) -> bool:
    """Whether this is any vendor's name for the tool that runs commands."""
    return plain_name(tool) in _SHELLS


def plain_name(tool: str) -> str:
    return tool.lower().replace("_", "").replace("-", "")


def read_script(command: str) -> Script:
    bare = _QUOTED.sub(" ", HERE_DOCUMENT.sub("", command)).strip()
    pipelines = [[_without_lead(stage) for stage in each.split("|")] for each in _SEPARATOR.split(bare)]
    own_files = [name for name in _SAVED_TO.findall(bare) if name != "/dev/null"]
    sources = [stages[0] for stages in pipelines if _program(stages[0]) not in _INERT]
    shown = [each for each in sources if _SHOWS_TEXT.match(each)]
    return Script(
        programs=frozenset(_program(stage) for stages in pipelines for stage in stages),
        masks_status=re.search(r"[|;]|\$\(|(?<!&&)\n", bare) is not None,
        only_works=len(shown) < len(sources) and all(any(name in each for name in own_files) for each in shown),
        shows_files=any(_program(each) not in ("git", "gh") or re.search(r" show \S+:", each) for each in shown),
    )


def without_bulk(command: str) -> str:
    """The command with each here-document cut to its first line, which for a commit is the subject."""

    def shortened(document: re.Match[str]) -> str:
        lines = [line for line in document[0].split("\n") if line.strip()]
        is_closed = lines[-1] == document[1]  # Otherwise it may be a shift, as in `1 << 20`.
        return "\n".join([*lines[:2], "…", lines[-1]]) if is_closed and len(lines) > 3 else document[0]

    return HERE_DOCUMENT.sub(shortened, command)


def _without_lead(stage: str) -> str:
    return _LEAD.sub("", stage, count=1)


def _program(stage: str) -> str:
    return "".join(stage.split(maxsplit=1)[:1]).rpartition("/")[2]
