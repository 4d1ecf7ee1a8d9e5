"""This module finds the files that a statement is about, by the paths and the identifiers that it names."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.memories.files.checkout import Checkout
from lorepath.memories.files.roles import role_of
from lorepath.readers import checkout_files, git
from lorepath.store.file_words import MAX_BYTES

_PATH = re.compile(r"[\w@./-]*\w\.[A-Za-z]\w*|\b[A-Z][a-z]+file\b", re.ASCII)
_WORD = re.compile(r"[A-Za-z_]\w{3,}", re.ASCII)
_COMPOUND = re.compile(r"[a-z0-9][A-Z][a-z]|_")
_LIKE_A_BRAND = re.compile(r"[A-Z][A-Za-z0-9]+")
_AS_CODE = re.compile(r"`[^`]+`|\w+\(|\w+\.\w+", re.ASCII)
# In most languages a definition is a few keywords or types, then the name, then its parameters, value or body.
_DEFINITION = re.compile(
    r"""^(?![ \t]*+(?:return|await|if|elif|else|for|while|with|switch|case|new|raise|throw|assert|yield|defer|go)\b)
    (?:(?:[ \t]*+(?:[A-Za-z][\w<>\[\]*&:,?]*+[ ]|\([^()\n]*+\)[ ]){1,5}?[*&]?)|(?=\w)
      |[ \t]++(?=\w+\([^()\n]*\)[^()\n]*\{$))
    (?P<name>[A-Za-z_]\w*+)(?:[ ]?[(<{:]|[ ]=|[ ](?:struct|interface|extends)\b)(?![^()\n]*\)[ ]\w+\()""",
    re.VERBOSE | re.MULTILINE | re.ASCII,
)
# A name that more files have is the project's vocabulary, and points to none of them.
_MOST_HOLDERS, _MOST_HOLDERS_OF_A_WORD, _FEW_HOLDERS = 12, 5, 2
_MOST_FILES = 3
# A hook can wait for so much code to be searched. Beyond it, a file is found by its path or its edits alone.
_MOST_SEARCHED_FILES, _MOST_SEARCHED_CHARS = 3000, 12_000_000
_ONLY_WORDS = re.sub(rb"\W", b" ", bytes(range(256)))
# What a file scores for being named, for defining a name, and for being one of few that have it.
_NAMED, _DEFINES, _HOLDS = 4, 2, 1


def identifiers(text: str) -> list[str]:
    """Return the words of a text that are written as code: compound, in a code span, or called."""
    marked = set(_WORD.findall(" ".join(_AS_CODE.findall(_PATH.sub(_unless_a_file, text)))))
    return [each for each in words_in(text) if each in marked or is_compound(each)]


def words_in(text: str) -> list[str]:
    return list(dict.fromkeys(_WORD.findall(_PATH.sub(_unless_a_file, text))))


def names_a_file(text: str) -> bool:
    return _PATH.search(text) is not None


def is_compound(word: str) -> bool:
    return _COMPOUND.search(word) is not None


def _definitions(code: str) -> list[re.Match[str]]:
    """Return where functions and top-level names are defined. A local variable is no subject for a note."""
    return [each for each in _DEFINITION.finditer(code) if each[0].endswith("(") or not each[0][0].isspace()]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _unless_a_file(path: re.Match[str]) -> str:
    return " " if "/" in path[0] or len(path[0].rpartition(".")[2]) < 4 else path[0]


class NamedCode:
    """The checkout's source files. They are read when first needed, since hooks keep no index of their words."""

    def __init__(self, root: Path, checkout: Checkout) -> None:
        self.root, self.checkout = root, checkout
        self._texts: dict[str, str] = {}
        self._definitions: dict[str, set[str]] = {}

    def sources(self, paths: Iterable[str]) -> list[str]:
        """Return the present names of the code and settings among these files, or failing those of the tests."""
        roles = {each: self.checkout.file(each).role for each in self.checkout.present_names(paths).values()}
        own = [path for path, role in roles.items() if role in ("code", "other")]
        return own or [path for path, role in roles.items() if role == "test"]

    def text_of(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = ""
            with suppress(OSError, ReadError):
                self._texts[path] = checkout_files.text_of(self.root, path, MAX_BYTES, "replace")
        return self._texts[path]

    def defines(self, path: str, name: str) -> bool:
        if name not in self.text_of(path):
            return False
        if path not in self._definitions:
            self._definitions[path] = {each["name"] for each in _definitions(self.text_of(path))}
        return name in self._definitions[path]

    def enclosing(self, path: str, lines: Iterable[str]) -> list[str]:
        """Return the names of the functions in which these lines stand."""
        text = self.text_of(path)
        starts = [at for line in lines if text.count(f"{line}\n") == 1 and (at := text.find(f"{line}\n")) >= 0]
        defined = _definitions(text)
        last = (next((each["name"] for each in reversed(defined) if each.start() <= at), "") for at in starts)
        return list(dict.fromkeys(filter(None, last)))

    def spans(self, path: str, names: Collection[str]) -> list[tuple[int, int]]:
        """Return the first and last line of each definition of these names, or failing that the lines that use them."""
        text = self.text_of(path)
        lines, spans = text.split("\n"), []
        for each in (each for each in _definitions(text) if each["name"] in names):
            first = last = text.count("\n", 0, each.start())
            for at in (at for at in range(first + 1, len(lines)) if lines[at].strip()):
                # A body is indented further than its first line, apart from its brackets.
                if _indent(lines[at]) <= _indent(lines[first]) and lines[at].lstrip()[0] not in "{})]":
                    break
                last = at
            spans.append((first + 1, last + 1))
        compound = set(filter(is_compound, names))
        return spans or [(at, at) for at, line in enumerate(lines, 1) if compound.intersection(_WORD.findall(line))]

    def holders(self, name: str) -> list[str]:
        """Return the files of code that have a name, or none if so many do that it points to none of them."""
        found = [path for path, words in self._words.items() if name.encode() in words]
        return found if len(found) <= (_MOST_HOLDERS if is_compound(name) else _MOST_HOLDERS_OF_A_WORD) else []

    def files_named(self, text: str, names: Sequence[str], changed: Collection[str] = ()) -> list[str]:
        """Return the few files that a text's paths and these names point to: among the `changed`, if there are any."""
        scores: Counter[str] = Counter()
        for path in self.sources(each for name in _PATH.findall(text) for each in self._paths(name, changed)):
            scores[path] = _NAMED
        for name in names:
            holders = [each for each in self.holders(name) if not changed or each in changed]
            defining = [each for each in holders if self.defines(each, name)]
            if 0 < len(defining) <= _FEW_HOLDERS:
                scores.update(dict.fromkeys(defining, _DEFINES))
            elif len(holders) <= _FEW_HOLDERS and is_compound(name) and not _LIKE_A_BRAND.fullmatch(name):
                scores.update(dict.fromkeys(holders, _HOLDS))
        best = min(max(scores.values(), default=0), _NAMED)
        return [path for path, score in scores.most_common(_MOST_FILES) if 2 * score >= best]

    def _paths(self, name: str, changed: Collection[str]) -> list[str]:
        """Return the one file that a path, or the end of a path, can mean."""
        known = changed or self._by_name.get(name.rpartition("/")[2], ())
        found = [each for each in known if f"/{each}".endswith(f"/{name}") or name.endswith(f"/{each}")]
        return found if len(found) == 1 else [name] * (not changed)

    @cached_property
    def _listed(self) -> list[str]:
        try:
            return git.tracked(self.root)
        except ReadError:  # Outside git, only `ingest` has listed the files.
            return [each.path for each in self.checkout.index.files]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._listed:
            found[path.rpartition("/")[2]].append(path)
        return found

    @cached_property
    def _words(self) -> dict[str, set[bytes]]:
        code = islice((each for each in self._listed if role_of(each) == "code"), _MOST_SEARCHED_FILES)
        found, room = {}, _MOST_SEARCHED_CHARS
        for path in self.checkout.present_names(code).values():
            if (room := room - len(self.text_of(path))) < 0:
                break
            found[path] = set(self.text_of(path).encode().translate(_ONLY_WORDS).split())
        return found
