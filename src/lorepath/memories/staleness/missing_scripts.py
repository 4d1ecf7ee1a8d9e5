"""Whether the checkout has lost the script, or the recipe, that a remembered command runs."""

import json
import re
from pathlib import Path

from lorepath.core.shell import GAP, Step, is_inside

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
    folder, head = root / step.folder, step.head
    projects = (each for each in step.operands if each.endswith(("proj", ".sln")))
    for name in (each.removeprefix("//") for each in (*head[:2], *projects) if _SCRIPT_FILE.fullmatch(each)):
        if is_inside(step.path_of(name)) and not _BUILT.search(name) and GAP not in name:
            return not ((folder / name).exists() or (root / name).exists())
    if not _ELSEWHERE.isdisjoint(step.options) or len(head) < 2:
        return False
    if head[0] in _RUNS_PACKAGE_SCRIPTS and (name := head[2] if head[1] == "run" and head[2:] else head[1]):
        return (head[1] == "run" or ":" in name) and name != "run" and _lacks_script(folder, root, name)
    text = next(filter(None, (_text(folder / each) for each in _RECIPE_FILES.get(head[0], ()))), "")
    recipe = rf"^(?:[^\s#:][^\n:]*[ @]|@)?{re.escape(head[1])}(?: [^\n:]*)?:(?!=)"
    return bool(text) and not _OPEN_ENDED.search(text) and not re.search(recipe, text, re.MULTILINE)


def _lacks_script(folder: Path, root: Path, name: str) -> bool:
    """Package managers take the nearest manifest, and some fall back on an installed program."""
    above = (each for each in (folder, *folder.parents) if each.is_relative_to(root))
    nearest = next((each for each in above if (each / "package.json").is_file()), None)
    if nearest is None or (nearest / "node_modules/.bin" / name).exists():
        return False
    try:
        return name not in json.loads(_text(nearest / "package.json")).get("scripts", {})
    except (ValueError, AttributeError, TypeError, RecursionError):
        return False


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace") if path.is_file() and path.stat().st_size < _MAX_BYTES else ""
    except OSError:
        return ""
