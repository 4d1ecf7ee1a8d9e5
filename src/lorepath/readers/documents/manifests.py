"""This module reads a package's name, description and declared dependencies from its manifest.

Nothing is run, resolved or fetched. A field of the wrong type is passed over, and a file whose syntax is
broken raises `ReadError`.
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import replace

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Dependency, Manifest
from lorepath.readers import jsonl
from lorepath.readers.documents.maven import read_pom
from lorepath.readers.json_fields import as_dict, as_list, as_text

_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*+\])?+\s*+((?:[<>=!~@(;].*)?)", re.DOTALL)
_DISTRIBUTIONS = (".whl", ".zip", ".tar.gz")
_EGG = re.compile(r"[#&]egg=([\w.-]+)")
_NPM_GROUPS = {
    "dependencies": None,
    "devDependencies": "dev",
    "peerDependencies": "peer",
    "optionalDependencies": "optional",
}
_COMPOSER_GROUPS = {"require": None, "require-dev": "dev"}
_CARGO_GROUPS = {"dependencies": None, "dev-dependencies": "dev", "build-dependencies": "build"}
_GEM = re.compile(r"""gem[ \t(]++["']([^"']++)["']((?:\s*+,\s*+["'][^"']*+["'])*+)(.*)""")
_GEM_GROUP = re.compile(r"""\bgroups?(?::|\s*+=>)\s*+(?:%[iw])?[\[(]?\s*+[:"']?(\w+)""")
_RUBY_GROUP = re.compile(r"""group[ \t(]++[:"'](\w+)""")
_RUBY_BLOCK = re.compile(r"^(?:if|unless|case|begin|def|while)\b|\bdo(?:\s*+\|[^|]*+\|)?$")
_HEADER = re.compile(r"""\[++([^\]]*+)\]++\s*+(?:#.*)?$|["']?([\w.-]++)["']?\s*+[=:]\s*+(?:\[|\{\s*+$)""")
_AMONG_DEPENDENCIES = re.compile(r'^require|^.*ependenc|(?:ependencies|require|require-dev)"\s*:')
_NAME_IN_LINE = re.compile(r"""(?:^|["'.])([\w@][\w@/.-]*+)""")


def is_manifest(path: str) -> bool:
    return _reader_for(path) is not None


def read_manifest(path: str, text: str) -> Manifest:
    """Return what a manifest declares. Raise `ReadError`, with the cause, if it is malformed or is no manifest."""
    reader = _reader_for(path)
    if reader is None:
        raise ReadError("it is not a package manifest of a known kind")
    manifest = reader(text)
    if reader is _requirements and (group := _requirements_group(path)):
        grouped = tuple(replace(each, group=group) for each in manifest.dependencies)
        return replace(manifest, dependencies=grouped)
    return manifest


def _reader_for(path: str) -> Callable[[str], Manifest] | None:
    folder, _, name = path.lower().rpartition("/")
    if name.endswith(".txt") and (
        name.startswith("requirements")
        or name.endswith(("-requirements.txt", "_requirements.txt"))
        or folder.rpartition("/")[2] == "requirements"
    ):
        return _requirements
    return _READERS.get(name)


# Python


def _pyproject(text: str) -> Manifest:
    document = _toml(text)
    project, poetry = as_dict(document.get("project")), as_dict(document.get("tool"), "poetry")
    lists = [
        (None, project.get("dependencies")),
        *as_dict(project, "optional-dependencies").items(),
        *as_dict(document, "dependency-groups").items(),
        ("dev", as_dict(document, "tool", "uv").get("dev-dependencies")),
    ]
    found = [
        dependency
        for group, entries in lists
        for entry in as_list(entries)
        if (dependency := _requirement(as_text(entry), group))
    ]
    found += _table(poetry.get("dependencies"), None)
    found += _table(poetry.get("dev-dependencies"), "dev")
    for group, table in as_dict(poetry, "group").items():
        found += _table(as_dict(table, "dependencies"), None if group == "main" else group)
    return _manifest("python", poetry | project, [each for each in found if each.name != "python"], text)


def _requirement(text: str, group: str | None = None, line: int | None = None) -> Dependency | None:
    match = _REQUIREMENT.fullmatch(text.strip())
    if match is None or match[1].endswith(_DISTRIBUTIONS):
        return None
    constraint = match[2].partition(";")[0].strip().strip("()")
    return Dependency(name=match[1], constraint=constraint or None, group=group, line=line)


def _requirements(text: str) -> Manifest:
    found = []
    for number, line in _continued_lines(text):
        entry = re.split(r"(?:^|\s)(?:#|--(?!editable))", line, maxsplit=1)[0]
        if dependency := _requirement(entry, line=number):
            found.append(dependency)
        elif egg := _EGG.search(entry):
            found.append(Dependency(name=egg[1], line=number))
    return Manifest(ecosystem="python", name=None, dependencies=tuple(found))


def _continued_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the lines, joined at a closing backslash, each with the number of its first."""
    pieces: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        pieces.append(line.rstrip().removesuffix("\\"))
        if not line.rstrip().endswith("\\") or line.lstrip().startswith("#"):
            yield number - len(pieces) + 1, "".join(pieces)
            pieces = []


def _requirements_group(path: str) -> str | None:
    group = PurePosixPath(path.lower()).stem.replace("requirements", "").strip("-_.")
    return None if group in ("", "base", "common", "main", "prod", "production") else group


# Other ecosystems


def _npm(text: str) -> Manifest:
    document = _json(text)
    return _manifest("npm", document, _tables(document, _NPM_GROUPS), text)


def _composer(text: str) -> Manifest:
    document = _json(text)
    # A name without a vendor is PHP itself or one of its extensions.
    packages = [each for each in _tables(document, _COMPOSER_GROUPS) if "/" in each.name]
    return _manifest("composer", document, packages, text)


def _cargo(text: str) -> Manifest:
    document = _toml(text)
    scopes = [document, document.get("workspace"), *as_dict(document, "target").values()]
    found = [each for scope in scopes for each in _tables(as_dict(scope), _CARGO_GROUPS)]
    return _manifest("cargo", as_dict(document, "package"), found, text)


def _go(text: str) -> Manifest:
    name, block, found = None, "", []
    for number, line in enumerate(text.split("\n"), 1):
        code, _, comment = line.partition("//")
        words = [word.strip('"`') for word in code.replace("(", " ( ").split()]
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
            continue
        match [block, *words] if block else words:
            case ["module", path]:
                name = path
            case ["require", path, version]:
                group = "indirect" if comment.strip().startswith("indirect") else None
                found.append(Dependency(name=path, constraint=version, group=group, line=number))
            case ["require", _, *_]:
                raise ReadError(f"the requirement on line {number} is not a module and a version")
    if block:
        raise ReadError("a block is opened with '(' and never closed")
    return Manifest(ecosystem="go", name=name, dependencies=tuple(found))


def _gemfile(text: str) -> Manifest:
    found = []
    groups: list[str | None] = [None]  # One for each open block, so that `end` closes the right one.
    for number, raw in enumerate(text.split("\n"), 1):
        line = re.split(r"#(?!\{)", raw, maxsplit=1)[0].strip()
        if gem := _GEM.match(line):
            inline = _GEM_GROUP.search(gem[3])
            constraint = ", ".join(re.findall(r"""["']([^"']*)["']""", gem[2])) or None
            group = inline[1] if inline else groups[-1]
            found.append(Dependency(name=gem[1], constraint=constraint, group=group, line=number))
        elif _RUBY_BLOCK.search(line) and not line.endswith(" end"):
            named = _RUBY_GROUP.match(line)
            groups.append(named[1] if named else groups[-1])
        elif line == "end" and len(groups) > 1:
            groups.pop()
    return Manifest(ecosystem="rubygems", name=None, dependencies=tuple(found))


_READERS: dict[str, Callable[[str], Manifest]] = {
    "pyproject.toml": _pyproject,
    "package.json": _npm,
    "composer.json": _composer,
    "cargo.toml": _cargo,
    "go.mod": _go,
    "gemfile": _gemfile,
    "pom.xml": read_pom,
}
MANIFEST_ENDINGS = (*_READERS, ".txt")
"""Every manifest's name ends in one of these, in lower case."""


# TOML and JSON


def _toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ReadError("it is nested too deeply") from None
    except ValueError as error:
        # The parser's message can quote a key, so only its position is kept.
        place = re.search(r" \(at [\w ,]+\)$", str(error))
        raise ReadError(f"it is not valid TOML{place[0] if place else ''}") from error


def _json(text: str) -> dict[str, Any]:
    try:
        document = jsonl.parse(text)
    except json.JSONDecodeError as error:
        raise ReadError(f"it is not valid JSON (at line {error.lineno}, column {error.colno})") from error
    except ValueError as error:
        raise ReadError("it is nested too deeply, or holds a number that is too long") from error
    if not isinstance(document, dict):
        raise ReadError("it is not a JSON object")
    return document


def _tables(document: dict[str, Any], groups: dict[str, str | None]) -> list[Dependency]:
    return [each for key, group in groups.items() for each in _table(document.get(key), group)]


def _table(table: object, group: str | None) -> Iterator[Dependency]:
    """Yield the dependencies of a table that maps a name to a version, or to details that may give one."""
    for name, value in as_dict(table).items():
        optional = "optional" if as_dict(value).get("optional") is True else None
        constraint = as_text(value) or as_text(value, "version") or None
        if name:
            yield Dependency(name=name, constraint=constraint, group=group or optional)


def _manifest(ecosystem: str, about: dict[str, Any], found: list[Dependency], text: str) -> Manifest:
    lines = _lines_by_name(text)
    located = [
        replace(each, line=lines.get((each.name, each.group)) or lines.get((each.name, None)))
        for each in dict.fromkeys(found)
    ]
    return Manifest(
        ecosystem=ecosystem,
        name=as_text(about, "name") or None,
        description=as_text(about, "description").strip() or None,
        dependencies=tuple(located),
    )


def _lines_by_name(text: str) -> dict[tuple[str, str | None], int]:
    """Return the line at which each dependency is first named, in its group and in any. Parsers keep no lines."""
    lines: dict[tuple[str, str | None], int] = {}
    table = key = ""
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        if header := _HEADER.match(line):
            table, key = (header[1], "") if header[1] else (table, header[2])
        if line.startswith("#") or not _AMONG_DEPENDENCIES.search(f"{key[:200]} {table[:200]}\n{line}"):
            continue
        scope = set(re.findall("[a-z0-9]+", f"{key[:40]} {table[:60]}")) - {"dependencies", "project", "tool"}
        names = [table.rpartition(".")[2]] if header and header[1] else _NAME_IN_LINE.findall(line)
        for name in names:
            for group in (None, key, *scope):
                lines.setdefault((name, group), number)
                lines.setdefault((name.partition(".")[0], group), number)  # As in `serde.workspace = true`.
    return lines
