"""Whether the checkout has lost the script, or the recipe, that a remembered command runs."""

import json
import re
from pathlib import Path, PurePosixPath
from posixpath import join

from lorepath.core.errors import ReadError
from lorepath.core.shell import GAP, Step, is_inside
from lorepath.readers import checkout_files

_RUNS_PACKAGE_SCRIPTS = frozenset({"npm", "pnpm", "yarn", "bun"})
_RECIPE_FILES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile", ".justfile")}
_ELSEWHERE = frozenset({"--filter", "-F", "-C", "-f", "-r", "-w", "--workspace", "--prefix", "--cwd", "--dir"})
# Such a file may have recipes that it does not spell out.
_OPEN_ENDED = re.compile(r"^(?:-?include|import|mod)\s|^[^\s#:=]*[%$][^\n:=]*:(?!=)", re.MULTILINE)
_SCRIPT_FILE = re.compile(r"[\w./-]+\.(?:sh|py|[cm]?[jt]s|rb|ps1|[cf]sproj|sln)|\./[\w./-]+")
_BUILT = re.compile(r"(?:^|/)(?:dist|build|target|out|node_modules|\.?venv)/")
_MAX_BYTES = 1 << 20


def is_gone(step: Step, root: Path) -> bool:
    if not is_inside(step.folder) or not root.is_dir():
        return False
    folder, head = step.folder, step.head
    projects = (each for each in step.operands if each.endswith(("proj", ".sln")))
    for name in (each.removeprefix("//") for each in (*head[:2], *projects) if _SCRIPT_FILE.fullmatch(each)):
        if is_inside(step.path_of(name)) and not _BUILT.search(name) and GAP not in name:
            return not any(checkout_files.exists(root, each) for each in (join(folder, name), name))
    if not _ELSEWHERE.isdisjoint(step.options) or len(head) < 2:
        return False
    if head[0] in _RUNS_PACKAGE_SCRIPTS and (name := head[2] if head[1] == "run" and head[2:] else head[1]):
        return (head[1] == "run" or ":" in name) and name != "run" and _lacks_script(folder, root, name)
    text = next(filter(None, (_text(root, join(folder, each)) for each in _RECIPE_FILES.get(head[0], ()))), "")
    recipe = rf"^(?:[^\s#:][^\n:]*[ @]|@)?{re.escape(head[1])}(?: [^\n:]*)?:(?!=)"
    return bool(text) and not _OPEN_ENDED.search(text) and not re.search(recipe, text, re.MULTILINE)


def _lacks_script(folder: str, root: Path, name: str) -> bool:
    """Package managers take the nearest manifest, and some fall back on an installed program."""
    above = (PurePosixPath(folder), *PurePosixPath(folder).parents)
    nearest = next((each for each in above if checkout_files.is_file(root, f"{each}/package.json")), None)
    if nearest is None or (root / nearest / "node_modules/.bin" / name).exists():
        return False
    try:
        return name not in json.loads(_text(root, f"{nearest}/package.json")).get("scripts", {})
    except (ValueError, AttributeError, TypeError, RecursionError):
        return False


def _text(root: Path, path: str) -> str:
    try:
        return checkout_files.text_of(root, path, _MAX_BYTES, "replace")
    except ReadError:
        return ""
