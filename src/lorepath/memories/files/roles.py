"""The part that a file plays in its project, as far as its path tells."""

import re
from collections.abc import Container
from typing import Literal, NamedTuple

from lorepath.core.model.noise import noise_of_path

Role = Literal["code", "test", "page", "sample", "other", "noise"]
"""A `sample` is a fixture or an example, `other` is settings and data, and `noise` is never named."""

_CODE_EXTENSIONS = """
asm astro bash bat c cc cjs clj cljs cpp cs css cts cu cxx dart el elm erl ex exs f90 fs fx gd gleam glsl go graphql
groovy h hh hlsl hpp hs html java jl js jsx kt kts less lisp lua m mjs ml mli mm mts nim nix php pl pm proto ps1 py pyi
pyx r rb rkt rs sass scala scm scss sh sol sql sv svelte swift tf ts tsx v vb vim vue wgsl zig zsh
"""
_CODE = frozenset(_CODE_EXTENSIONS.split())
# Files of these extensions are tested by each other.
_FAMILIES = ("js jsx mjs cjs ts tsx mts cts vue svelte", "c h cc cpp cxx hh hpp", "java kt scala groovy", "ex exs")
_LANGUAGE_OF = {extension: family for family in _FAMILIES for extension in family.split()}
_PAGES = frozenset({"md", "markdown", "mdx", "mdown", "mdc", "rst", "adoc"})
_TEST_FOLDER = re.compile(r"(?:^|[/._-])(?:tests?|__tests__|e2e|specs?)/", re.IGNORECASE)
_TEST_MARK = re.compile(r"^tests?_|[._-](?:tests?|spec)$|(?<=[a-z0-9])(?:Tests?|Spec)$")


class Subject(NamedTuple):
    """What a file and its test have in common: the name `retry` and Python, for `retry.py` and `test_retry.py`."""

    name: str
    language: str


def role_of(path: str, others: Container[str] = ()) -> Role:
    """Return the file's role. `others` are the project's other paths, among which a translation has its original."""
    if noise := noise_of_path(path, others):
        return "sample" if noise in ("fixture", "example") else "noise"
    stem, extension = _parts(path)
    if extension in _CODE:
        return "test" if _TEST_MARK.search(stem) or _TEST_FOLDER.search(path) else "code"
    return "page" if extension in _PAGES else "other"


def subject_of(path: str) -> Subject:
    stem, extension = _parts(path)
    return Subject(_TEST_MARK.sub("", stem).casefold(), _LANGUAGE_OF.get(extension, extension))


def _parts(path: str) -> tuple[str, str]:
    stem, dot, extension = path.rpartition("/")[2].rpartition(".")
    return (stem, extension.lower()) if dot else (extension, "")
