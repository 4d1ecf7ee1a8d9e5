"""Steps: the simple commands of a shell script, each with its words and the folder that it runs in. Nothing is run."""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

GAP = "…"
"""Stands for the arguments that differ from one use to the next."""

_HERE_DOCUMENT = re.compile(r"""<<-? ?['"]?(\w+)['"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)""", re.DOTALL)
_TOKEN = re.compile(
    r"""\#[^\n]* | (?P<redirect>[\d&]?(?:>>?|<+)(?:&[\d-]|[ ]*[^\s;&|()]*)) | (?P<break>&&|\|\||[;|&\n()])
    | (?P<word>(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\\.|\$\([^()]*+\)|[^\s;&|()<>])++)""",
    re.DOTALL | re.VERBOSE,
)
_KEYWORDS = frozenset({"if", "then", "else", "elif", "do", "while", "until", "!", "{", "}", "done", "fi", "env"})
_LEAD = re.compile(r"\w+=.*|time|g?timeout|sudo|nohup|\d+[smh]?", re.DOTALL)
_NAME = re.compile(r"[a-z][a-z0-9]*(?:[:_-][a-z][a-z0-9]*)*")
_PLAIN_VALUE = re.compile(r"\w{0,12}")
_SCRIPT = re.compile(r"[\w./-]+\.(?:sh|py|[cm]?[jt]s|rb|ps1)")
_INTERPRETER = re.compile(r"python[\d.]*|node|bash|sh|zsh|ruby|tsx|pwsh")
_WORKTREE = re.compile(r"^\.(?:\w+/)?worktrees/[^/]+/?")
# Options that come before a subcommand and take a value.
_PLACING = frozenset({"-C", "-c", "--filter", "-F", "--prefix", "--cwd", "--dir", "--directory", "--workspace"})
_ONE_SUBCOMMAND = frozenset({"git", "go", "cargo", "make", "just", "dotnet", "pip", "pip3", "brew"})
_SUBCOMMANDS = 3
_LOOKING = re.compile(
    r"(?:cat|ls|ll|tree|head|tail|less|nl|wc|[ef]?grep|rg|ag|find|fd|sed|awk|cut|tr|sort|uniq|jq|od|xxd|diff|cmp|file"
    r"|stat|du|df|echo|printf|pwd|which|type|command|test|\[+|true|false|sleep|date|ps|lsof|xargs|tee|for|read|set|exit"
    r"|strings|column|basename|dirname|readlink|whoami|printenv|pgrep|comm|case|wait)$"
    r"|(?:\w+ )?git (?:status|log|diff|show|blame|grep|ls-\w+|rev-\w+|describe|check-ignore|shortlog|reflog|remote)\b"
    r"|(?:\w+ )?gh (?:api|search|\w+ (?:view|list|diff|checks|status|watch))\b"
)
_TAKES_FILES = frozenset({"rm", "mv", "cp", "mkdir", "rmdir", "touch", "chmod", "ln", "cd", "kill", "curl", "pytest"})


@dataclass(frozen=True)
class Step:
    """One simple command, or one call of a tool that is no shell."""

    written: tuple[str, ...]
    """Its words with their quotes, and without redirections."""
    folder: str = "."
    """Relative to the project's root, where it lies inside."""
    piped: bool = False
    """Whether it reads the output of the step before it."""
    is_tool: bool = False

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(each.replace('"', "").replace("'", "") for each in self.written)

    @cached_property
    def start(self) -> int:
        """The place of the program, after any variables and programs that only run another."""
        return next((place for place, word in enumerate(self.words) if not _LEAD.fullmatch(word)), 0)

    @cached_property
    def program(self) -> str:
        word = self.words[self.start]
        return word.rpartition("/")[2] if "/bin/" in word and word.startswith("/") else word

    @cached_property
    def head(self) -> tuple[str, ...]:
        """The program and its subcommands or script: `gh pr diff`, `python -m pytest`."""
        program, rest = self.program, list(self.words[self.start + 1 :])
        if self.is_tool or program in _TAKES_FILES or _LOOKING.match(program):
            return (program,)
        if _INTERPRETER.fullmatch(posixpath.basename(program)):
            return (program, *(rest[:2] if rest[:1] == ["-m"] else filter(_SCRIPT.fullmatch, rest[:1])))
        head = [program]
        while rest and len(head) <= _SUBCOMMANDS:
            if rest[0] in _PLACING and len(head) == 1:
                del rest[:2]
            elif _NAME.fullmatch(rest[0]):
                head.append(rest.pop(0))
                if head[-2] in _ONE_SUBCOMMAND:
                    break
            else:
                break
        return tuple(head)

    @cached_property
    def package(self) -> tuple[str, ...]:
        """The words that aim it at one package of a workspace, whose scripts are its own: `--filter web`."""
        aim = self.words[self.start + 1 : self.start + 3]
        return aim if len(aim) == 2 and aim[0] in _PLACING and {"git", "exec"}.isdisjoint(self.head) else ()

    @cached_property
    def options(self) -> frozenset[str]:
        """The names of its flags, and of the variables and programs that stand before it."""
        lead = (each for each in self.words[: self.start] if not each[:1].isdigit())
        flags = (each for each in self.written[self.start :] if re.match(r"--?[A-Za-z]", each))
        return frozenset(each.partition("=")[0] for each in (*lead, *flags))

    @cached_property
    def operands(self) -> tuple[str, ...]:
        return tuple(each for each in self.words[self.start + 1 :] if each and each[0] != "-" and each not in self.head)

    @cached_property
    def paths(self) -> frozenset[str]:
        """Its operands, were they paths, from the project's root."""
        return frozenset(map(self.path_of, self.operands))

    @cached_property
    def only_looks(self) -> bool:
        """Whether it changes nothing, so that it cannot be why a later step works."""
        asks = not self.options.isdisjoint({"--help", "--version"})
        return self.is_tool or asks or _LOOKING.match(" ".join(self.head)) is not None

    def path_of(self, word: str) -> str:
        return posixpath.normpath(word[2:] if word.startswith("//") else posixpath.join(self.folder, word))

    def has(self, word: str) -> bool:
        """Whether it has this word or option. `-oP` has `-P`."""
        if word in self.words or word in self.options:
            return True
        return re.fullmatch(r"-\w", word) is not None and any(
            re.fullmatch(r"-[A-Za-z]{2,4}", each) and word[1] in each for each in self.options
        )

    def form(self, keep: Collection[str] = (), options: Collection[str] | None = None) -> str:
        """Its head, the words to keep and these options, by default all, with a gap for any other arguments."""
        wanted = self.options if options is None else options

        def shown() -> Iterator[str]:
            for place, (written, word) in enumerate(zip(self.written, self.words, strict=True)):
                name, _, value = word.partition("=")
                if place == self.start:
                    yield self.program
                elif "-C" in (word, self.words[place - 1]) and self.program == "git":
                    continue
                elif word in keep or name in keep or word in self.head:
                    yield written.removeprefix("//")
                elif name in wanted:
                    yield written if _PLAIN_VALUE.fullmatch(value) else f"{name}={GAP}"
                elif place > self.start:
                    yield GAP

        return " ".join(word for word, _ in groupby(shown()))


def steps_of(command: str, cwd: str, root: str) -> list[Step]:
    """A `cd` is followed. A word that is an absolute path under the root begins with `//` in place of the root."""
    steps, words, piped, outer = [], list[str](), False, []
    for token in _TOKEN.finditer(_HERE_DOCUMENT.sub(r"\2", command).replace("\\\n", " ") + "\n"):
        if word := token["word"]:
            if words or word not in _KEYWORDS:
                words.append(word)
        elif mark := token["break"]:
            if words:
                step = Step(tuple(_rooted(each, root) for each in words), folder_in(root, cwd), piped)
                if step.words[0] == "cd" and len(words) > 1:
                    named = words[1].strip("\"'")
                    cwd = named if named[:1] in "~$" else posixpath.normpath(posixpath.join(cwd, named))
                steps.append(step)
            if mark == "(":
                outer.append(cwd)
            elif mark == ")" and outer:
                cwd = outer.pop()
            words, piped = [], mark == "|"
    return steps


def folder_in(root: str, cwd: str) -> str:
    """The folder from the root, or from that of a worktree inside it. One that lies outside stays as it is."""
    if cwd != root and not cwd.startswith(root + "/"):
        return cwd or "."
    return _WORKTREE.sub("", cwd[len(root) + 1 :]) or "."


def is_inside(path: str) -> bool:
    return not (path.startswith(("/", "~", "$", "..")) or path[1:2] == ":")


def _rooted(word: str, root: str) -> str:
    bare = word.strip("\"'")
    return f"//{folder_in(root, bare)}" if root and (bare == root or bare.startswith(root + "/")) else word
