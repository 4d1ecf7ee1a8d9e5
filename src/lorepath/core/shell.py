"""The parser of shell commands: their steps, and what can be told of them without running anything."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import chain, groupby, pairwise
from typing import TYPE_CHECKING

from lorepath.core import powershell

if TYPE_CHECKING:
    from tree_sitter import Language, Node

GAP = "…"
"""This mark stands for the arguments that differ from one use to the next."""

# The grammar misreads what follows the opening of a here-document on its line, so they are taken out beforehand.
_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-? ?['"\\]?(\w++)['"]?([^\n]*+)(?:\n.*?(?:(?<=\n)[ \t]*\1\b|\Z)|\Z)""", re.DOTALL
)
# The grammar's scanner is written in C, and is not given characters beyond ASCII or a here-document to keep.
_NOT_ASCII = re.compile(r"[^\t\n\r -~]")
# Recovery from a syntax error can take quadratic time. Readers keep half as much of a command.
_MOST_CHARS = 4000
_SUBSTITUTIONS = frozenset({"command_substitution", "process_substitution"})
_WORDS = _SUBSTITUTIONS | {"string", "expansion", "arithmetic_expansion", "array"}
_BREAKS = frozenset({"&&", "||", ";", ";;", "|", "|&", "&", "(", ")", "\n"})
_REDIRECTS = frozenset({"<", ">", ">>", "&>", "&>>", "<&", ">&", ">|"})
_KEYWORDS = frozenset({"if", "then", "else", "elif", "do", "while", "until", "!", "{", "}", "done", "fi", "env"})
_LEAD = re.compile(r"\w+=.*|time|g?timeout|sudo|nohup|\d+[smh]?", re.DOTALL)
_NAME = re.compile(r"[a-z][a-z0-9]*(?:[:_-][a-z][a-z0-9]*)*")
_PLAIN_VALUE = re.compile(r"\w{0,12}")
_SCRIPT = re.compile(r"[\w./-]+\.(?:sh|py|[cm]?[jt]s|rb|ps1)")
_INTERPRETER = re.compile(r"(?:python[\d.]*|py|node|bash|sh|zsh|ruby|tsx|pwsh|powershell)(?:\.exe)?")
_WORKTREE = re.compile(r"^\.(?:\w+/)?worktrees/[^/]+/?")
# Options that come before a subcommand and take a value.
_PLACING = frozenset({"-C", "-c", "--filter", "-F", "--prefix", "--cwd", "--dir", "--directory", "--workspace"})
_ONE_SUBCOMMAND = frozenset({"git", "go", "cargo", "make", "just", "dotnet", "pip", "pip3", "brew"})
COMMITTING = {"git": ("commit", "merge", "revert"), "jj": ("commit", "describe"), "gt": ("create", "modify")}
_SUBCOMMANDS = 3
_LOOKING = re.compile(
    r"(?:cat|ls|ll|tree|head|tail|less|nl|wc|[ef]?grep|rg|ag|find|fd|sed|awk|cut|tr|sort|uniq|jq|od|xxd|diff|cmp|file"
    r"|stat|du|df|echo|printf|pwd|which|type|command|test|\[+|true|false|sleep|date|ps|lsof|xargs|tee|for|read|set|exit"
    r"|strings|column|basename|dirname|readlink|whoami|printenv|pgrep|comm|case|wait)$"
    rf"|{powershell.LOOKS}$"
    r"|(?:\w+ )?git (?:status|log|diff|show|blame|grep|ls-\w+|rev-\w+|describe|check-ignore|shortlog|reflog|remote)\b"
    r"|(?:\w+ )?gh (?:api|search|\w+ (?:view|list|diff|checks|status|watch))\b"
)
_TAKES_FILES = frozenset({"rm", "mv", "cp", "mkdir", "rmdir", "touch", "chmod", "ln", "cd", "kill", "curl", "pytest"})
SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_SHOWS_TEXT = re.compile(
    r"(?:\S*/)?(?:(?:cat|bat|less|head|tail|nl|sed|awk|jq|[eufz]?grep|rg|ag|diff|strings|curl|journalctl|find)\b"
    r"|git (?:-C \S+ |--\S+ )*(?:log|show|diff|grep|blame)\b|gh (?:api|\w+ (?:view|diff|list))\b|.*\slogs\b)"
    rf"|{powershell.SHOWS_TEXT}\b"
)
_INERT = frozenset({"cd", "echo", "printf", "ls", "pwd", "wc", "true", "set", "export", "for"}) | powershell.INERT
_TEST_RUN = re.compile(
    r"""(?:(?:npx|bunx|(?:uv|poetry|pipenv|pdm|hatch)[ ]run(?:[ ]--?\S+){0,6}
        |(?:bundle|pnpm)[ ]exec|\S*py(?:thon[\d.]*)?(?:\.exe)?[ ]-m)[ ]){0,3}
    (?:[\w.~-]*/){0,12}
    (?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|playwright[ ]test|node[ ]--test
      |(?:go|cargo|swift|dotnet|deno|mix|zig[ ]build|mvnw?|gradlew?|rake|bazel)[ ](?:test|nextest)
      |(?:npm|pnpm|yarn|bun)[ ](?:run[ ])?test|(?:make|just)[ ](?:test|check))\b(?![./=])""",
    re.VERBOSE,
)
_TEST_WORDS = re.compile(r"test|[tn]ox|jest|mocha|rspec|phpunit|(?:make|just) +check")
_ONLY_LISTS = re.compile(r" --(?:collect-only|co|markers|fixtures|help|version|list|listTests|no-run)(?![\w-])")
_EDIT_WORDS = re.compile("|".join(("(?:sed|perl) -|(?:cat|tee) >|apply_patch", *powershell.WRITERS)))


@dataclass(frozen=True)
class Step:
    """One simple command, or one call of a tool that is no shell."""

    written: tuple[str, ...]
    """The step's words with their quotes, and without redirections."""
    folder: str = "."
    """The folder that the step runs in, relative to the project's root if it lies inside."""
    piped: bool = False
    """Whether the step reads the output of the one before it."""
    is_tool: bool = False
    saves_to: tuple[str, ...] = ()
    """The files that the step's output or errors are redirected to."""

    @cached_property
    def words(self) -> tuple[str, ...]:
        bare = (each.replace('"', "").replace("'", "") for each in self.written)
        return tuple("export" if each == powershell.VARIABLE else each for each in bare)

    @cached_property
    def start(self) -> int:
        """The place of the program, after any variables and programs that only run another."""
        pairs = enumerate(pairwise((*self.words, "-")))
        leads = {place for place, (word, following) in pairs if word == "command" and following[:1] != "-"}
        return next((at for at, word in enumerate(self.words) if at not in leads and not _LEAD.fullmatch(word)), 0)

    @cached_property
    def program(self) -> str:
        word = self.words[self.start]
        return word.rpartition("/")[2] if "/bin/" in word and word.startswith("/") else word

    @cached_property
    def line(self) -> str:
        """The program and its arguments, without quotes."""
        return " ".join(self.words[self.start :])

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
        """The words that aim the step at one package of a workspace, whose scripts are its own: `--filter web`."""
        aim = self.words[self.start + 1 : self.start + 3]
        return aim if len(aim) == 2 and aim[0] in _PLACING and {"git", "exec"}.isdisjoint(self.head) else ()

    @cached_property
    def options(self) -> frozenset[str]:
        """The names of the step's flags, and of the variables and programs that stand before it."""
        lead = (each for each in self.words[: self.start] if not each[:1].isdigit())
        flags = (each for each in self.written[self.start :] if re.match(r"--?[A-Za-z]", each))
        return frozenset(each.partition("=")[0] for each in (*lead, *flags))

    @cached_property
    def operands(self) -> tuple[str, ...]:
        return tuple(each for each in self.words[self.start + 1 :] if each and each[0] != "-" and each not in self.head)

    @cached_property
    def paths(self) -> frozenset[str]:
        """The step's operands, read as paths from the project's root."""
        return frozenset(map(self.path_of, self.operands))

    @cached_property
    def only_looks(self) -> bool:
        """Whether the step changes nothing, so that it cannot be why a later step works."""
        asks = not self.options.isdisjoint({"--help", "--version"})
        sends = self.head[:2] == ("gh", "api") and not self.options.isdisjoint({"-X", "--method"})
        return self.is_tool or asks or (_LOOKING.match(" ".join(self.head)) is not None and not sends)

    @cached_property
    def shows_text(self) -> bool:
        """Whether the step prints a file or a log. Quoted arguments, such as a commit's message, do not count."""
        return _SHOWS_TEXT.match(" ".join(each for each in self.written[self.start :] if " " not in each)) is not None

    @property
    def makes_commit(self) -> bool:
        return any(self.runs(program, *subcommands) for program, subcommands in COMMITTING.items())

    def value_of(self, option: str) -> str:
        """Return the value of the first option whose name matches this pattern, without its outer quotes."""
        for word, following in zip(self.written, (*self.written[1:], ""), strict=True):
            if found := re.fullmatch(rf"(?:{option})(?:=|(?=['\"])|$)(.*)", word, re.DOTALL):
                value = found[1] or following
                return value[1:].removesuffix(value[0]) if value.startswith(("'", '"')) else value
        return ""

    def runs(self, program: str, *subcommands: str) -> bool:
        """Return whether the step runs one of a program's subcommands, even through another: `xargs git add`."""
        names = [posixpath.basename(each) for each in self.words]
        if program not in names or self.program in _INERT:
            return False
        rest = list(self.words[names.index(program) + 1 :])
        while rest and rest[0].startswith("-"):
            del rest[: 2 if rest[0] in _PLACING else 1]
        return any(rest[: len(words)] == words for words in map(str.split, subcommands))

    def path_of(self, word: str) -> str:
        return posixpath.normpath(word[2:] if word.startswith("//") else posixpath.join(self.folder, word))

    def has(self, word: str) -> bool:
        """Return whether the step has this word or option. `-oP` has `-P`."""
        if word in self.words or word in self.options:
            return True
        return re.fullmatch(r"-\w", word) is not None and any(
            re.fullmatch(r"-[A-Za-z]{2,4}", each) and word[1] in each for each in self.options
        )

    def form(self, keep: Collection[str] = (), options: Collection[str] | None = None) -> str:
        """Return the step's head, the words to keep and these options (by default all), with a gap for the rest."""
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

        return self.joined(shown())

    def joined(self, words: Iterable[str]) -> str:
        """Return a form of the step from its words, with one gap for several, and in the step's own shell."""
        form = " ".join(word for word, _ in groupby(words))
        return form.replace("export ", powershell.VARIABLE, 1) if self.written[0] == powershell.VARIABLE else form


@dataclass(frozen=True)
class Script:
    """A parsed shell command."""

    parts: tuple[Step | str, ...]
    """The command's steps, and the operators and line breaks between them."""
    inner: tuple[Step, ...]
    """The steps inside the command's substitutions."""

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Every step that the command runs, with those of substitutions and of `bash -c`."""
        own = [each for each in self.parts if isinstance(each, Step)]
        given = (
            each.written[-1] for each in own if each.program in SHELLS and each.words[-2:-1] in (("-c",), ("-lc",))
        )
        return (*own, *self.inner, *(step for each in given if each[0] in "'\"" for step in parse(each[1:-1]).steps))

    @cached_property
    def programs(self) -> frozenset[str]:
        """The names of the command's programs, with those that `xargs` runs."""
        passed = (word for each in self.steps if each.program == "xargs" for word in each.operands[:1])
        return frozenset(map(posixpath.basename, (*(each.program for each in self.steps), *passed)))

    @property
    def masks_status(self) -> bool:
        """Whether a part of the command can fail while the whole exits with 0, as before a pipe or a semicolon."""
        return any(each.line != "cat" for each in self.inner) or bool(self.masking_operators())

    def masking_operators(self, start: int = 0) -> set[str]:
        """Return the operators, from this place among the parts on, that do not pass a failing status along."""
        return {each for each in self.parts[start:] if isinstance(each, str)} - {"&&", "(", ")"}

    @property
    def only_works(self) -> bool:
        """Whether the command runs something and shows no file or log, so that any error in its output is its own."""
        own_files = {name for each in self.steps for name in each.saves_to} - {"/dev/null"}
        shown = [" ".join((each.line, *each.saves_to)) for each in self._sources if each.shows_text]
        return len(shown) < len(self._sources) and all(any(name in each for name in own_files) for each in shown)

    @property
    def shows_files(self) -> bool:
        """Whether the command can print a file's lines as they are. Git's own views indent or mark them."""
        shown = (each for each in self._sources if each.shows_text)
        return any(each.program not in ("git", "gh") or re.search(r" show \S+:", each.line) for each in shown)

    @cached_property
    def _sources(self) -> list[Step]:
        """The steps that output begins with. A `cat` without a file only passes on a here-document."""
        first = (each for each in self.steps if not each.piped and each.program not in _INERT)
        return [each for each in first if "=" not in each.program and not (each.line == "cat" and each in self.inner)]


@lru_cache(maxsize=2048)
def parse(command: str) -> Script:
    """Parse any text as a Bash command. What is not valid Bash gives the words and operators that can be made out."""
    from tree_sitter import Parser

    text = _HERE_DOCUMENT.sub(r"\2", command).replace("\\\n", " ").strip()[:_MOST_CHARS]
    text = powershell.respelled(text)
    # One byte stands for each character, so the tree's offsets hold for the text. A parser serves only one thread.
    tree = Parser(_bash()).parse(_NOT_ASCII.sub("_", text).replace("<<", "< ").encode() + b"\n")
    pending, inner = [tree.root_node], list[Step]()
    parts = _parts(pending.pop().children, text, pending)
    while pending:
        node = pending.pop()
        if node.type in _SUBSTITUTIONS:
            inner += (each for each in _parts(node.children[1:-1], text, pending) if isinstance(each, Step))
        else:
            pending += node.named_children
    return Script(tuple(parts), tuple(inner))


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _tokens(nodes: list["Node"], text: str, nested: list["Node"]) -> list[tuple[str, str]]:
    """Return the kind and the text of each word and operator. Words that may hold commands are added to `nested`.

    The leaves are read in order, because they are right even where a syntax error has bent the tree above them.
    """
    tokens: list[tuple[str, str]] = []
    stack, end = nodes[::-1], nodes[0].start_byte if nodes else 0
    while stack:
        node = stack.pop()
        kind = node.type
        if node.child_count and kind not in _WORDS:
            stack += reversed(node.children)
            continue
        gap, written, end = text[end : node.start_byte], text[node.start_byte : node.end_byte], node.end_byte
        tokens += (("word", each) for each in gap.split())  # The scanner skips a lone dash before a redirection.
        if "\n" in gap or written.startswith("\n"):
            tokens.append(("\n", "\n"))
        if kind in _WORDS:
            nested.append(node)
        if not written.strip() or kind in ("comment", "file_descriptor"):
            continue
        if kind in _BREAKS or kind in _REDIRECTS:
            tokens.append((kind, written))
        elif tokens and tokens[-1][0] == "word" and not gap:
            tokens[-1] = ("word", tokens[-1][1] + written)
        else:
            tokens.append(("word", written.lstrip("\n")))
    return tokens


def _parts(nodes: list["Node"], text: str, nested: list["Node"]) -> list[Step | str]:
    parts: list[Step | str] = []
    words, files, before = list[str](), list[str](), ""
    for kind, written in (*_tokens(nodes, text, nested), (";", "")):
        if kind in _BREAKS:
            if words:
                parts.append(Step(tuple(words), piped=parts[-1:] in (["|"], ["|&"]), saves_to=tuple(files)))
            if written and (words or kind != "\n"):
                parts.append(kind)
            words, files = [], []
        elif kind == "word" and before in _REDIRECTS:
            files += [written.strip("\"'")] if ">" in before and before != ">&" else []
        elif kind == "word" and (words or written not in _KEYWORDS):
            words.append(written)
        before = kind
    return parts


def steps_of(command: str, cwd: str, root: str) -> list[Step]:
    """Return a command's steps, each with its folder. In an absolute path under the root, `//` replaces the root."""
    steps, outer = [], []
    for part in parse(command).parts:
        if isinstance(part, Step):
            written, saves_to = (tuple(_rooted(each, root) for each in own) for own in (part.written, part.saves_to))
            steps.append(Step(written, folder_in(root, cwd), part.piped, saves_to=saves_to))
            if part.written[0] == "cd" and len(part.written) > 1:
                named = part.written[1].strip("\"'")
                folder = "" if named[1:2] == ":" else cwd
                cwd = named if named[:1] in "~$" else posixpath.normpath(posixpath.join(folder, named))
        elif part == "(":
            outer.append(cwd)
        elif part == ")" and outer:
            cwd = outer.pop()
    return steps


def runs(command: str, program: str, *subcommands: str) -> bool:
    """Return whether a command runs one of a program's subcommands. Most are ruled out before they are parsed."""
    named = program in command and any(each in command for each in subcommands)
    return named and any(each.runs(program, *subcommands) for each in parse(command).steps)


def runs_tests(command: str) -> bool:
    """Return whether a command runs tests, and does not only list them."""
    steps = parse(command).steps if _TEST_WORDS.search(command) else ()
    return any(map(_is_test_run, steps))


def hides_test_status(command: str) -> bool:
    """Return whether the command can exit with 0 though its tests fail, as it does if they are piped."""
    script = parse(command)
    runs = (place for place, each in enumerate(script.parts) if isinstance(each, Step) and _is_test_run(each))
    return bool(script.masking_operators(next(runs, 0)))


def _is_test_run(step: Step) -> bool:
    return _TEST_RUN.match(step.line) is not None and not _ONLY_LISTS.search(step.line)


def edits_files(command: str) -> bool:
    """Return whether a command writes into a file, as an editing tool would."""
    if ".write(" in command or ".write_text(" in command:  # A program in another language is only searched.
        return True
    return _EDIT_WORDS.search(command) is not None and any(
        each.program in ("apply_patch", *powershell.WRITERS)
        or (each.program in ("cat", "tee") and bool(set(each.saves_to) - {"/dev/null"}))
        or (not {"sed", "perl"}.isdisjoint(each.words) and any(re.match(r"-\w*i", flag) for flag in each.options))
        for each in parse(command).steps
    )


def commit_subject(command: str) -> str:
    """Return the first line of the message that a command gives to a commit, or "" if it spells none out."""
    for step in (each for each in parse(command).steps if each.makes_commit):
        message = step.value_of("-[a-z]*m|--message")
        if message.startswith("$(cat") or step.value_of("-[a-z]*F|--file"):
            documents = [each for each in _HERE_DOCUMENT.finditer(command) if "\n" in each[0]]
            after = (each for each in documents if each.start() > command.find(step.head[-1]))
            message = next(chain(after, documents))[0].partition("\n")[2] if documents else ""
        if message.strip() and not message.startswith("$"):
            return message.strip().partition("\n")[0].replace('\\"', '"')
    return ""


def without_bulk(command: str) -> str:
    """Return the command with each here-document cut to its first line, which for a commit is the subject."""

    def shortened(document: re.Match[str]) -> str:
        lines = [line for line in document[0].split("\n") if line.strip()]
        is_closed = lines[-1] == document[1]  # Otherwise it may be a shift, as in `1 << 20`.
        return "\n".join([*lines[:2], "…", lines[-1]]) if is_closed and len(lines) > 3 else document[0]

    return _HERE_DOCUMENT.sub(shortened, command)


def folder_in(root: str, cwd: str) -> str:
    """Return the folder relative to the root, or to a worktree inside it. One that lies outside stays as it is."""
    if cwd != root and not cwd.startswith(root + "/"):
        return cwd or "."
    return _WORKTREE.sub("", cwd[len(root) + 1 :]) or "."


def is_inside(path: str) -> bool:
    return not (path.startswith(("/", "~", "$", "..")) or path[1:2] == ":")


def _rooted(word: str, root: str) -> str:
    bare = word.strip("\"'")
    return f"//{folder_in(root, bare)}" if root and (bare == root or bare.startswith(root + "/")) else word
