"""This deriver works out what each commit took away: lines that earlier commits wrote, and names that left with it.

To restore lines undoes a removal, and counts too. A name is an identifier, a file or a dependency.
Only hashes of names and lines are stored, so no secret is.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from lorepath.core.errors import ReadError
from lorepath.core.model.data import CommitData, Overwritten, RemovalData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node, Stored
from lorepath.core.model.noise import noise_of_path
from lorepath.core.text.analysis import content_terms
from lorepath.core.text.code_names import compound_names, short_hash, telling_lines, without_comments
from lorepath.memories.files.roles import role_of
from lorepath.memories.knowledge.repository import commit_id
from lorepath.memories.staleness.later_changes import name_id, removal_id
from lorepath.readers import checkout_files, git
from lorepath.readers.documents.manifests import is_manifest
from lorepath.readers.git_contents import Patch, each_patch, latest_commits, patches
from lorepath.store.graph import Graph

# So many of the last commits are read. A hook takes only a few that are new, and so does the short way by their files.
_COMMITS, _FEW_COMMITS = 1000, 30
# A hook would not finish a wider commit, and would begin it again each time, so that is left to `ingest`.
_MOST_FILES_AT_A_HOOK = 200
# A change of more lines to one file is data or a program's output.
_MOST_LINES = 5000
# In a larger checkout than this, no name is said to be gone.
_MOST_SEARCHED_CHARS = 60_000_000
_FEWEST_RESTORED = 3
_MOST_OVERWRITTEN, _MOST_NAMES, _SAMPLE, _TERMS, _LINES_FOR_TERMS = 12, 300, 3, 40, 400
# The first word of a manifest's line is a dependency if a version follows it.
_DEPENDENCY = re.compile(r"""\s*(?:gem |require )?["']?([@\w][\w@./-]{3,})["']?(?:\[.*?\])?\W+(?:version\W+|v)?\d""")
_ONLY_WORDS = re.sub(rb"\W", b" ", bytes(range(256)))

_role_of = cache(role_of)
_Lost = defaultdict[tuple[str, bool], list[tuple[str, str, str]]]
"""By an earlier commit, and by whether they were restored or removed, the lines: their file, bare form and text."""


def removal_nodes(graph: Graph, project: str, version: int) -> Iterator[Node]:
    """Yield a node for each of the checkout's last commits that has none of this version."""
    root = graph.view.roots[project]
    if root is None or Kind.COMMIT not in graph.tallies([project]):
        return
    history = latest_commits(root, _COMMITS)
    ids = {each: commit_id(project, each) for each in history}
    derived = graph.get(map(removal_id, ids.values()))
    done = {key for key, each in derived.items() if each.data.get("version") == version}
    stored = graph.get(key for key in ids.values() if removal_id(key) not in done)
    # Git compares the first commit of a shallow clone with nothing, as if it had written every line.
    new = [each for each in history if ids[each] in stored and not CommitData.of(stored[ids[each]]).unknown]
    if graph.view.is_hurried:
        new = [each for each in new if CommitData.of(stored[ids[each]]).files <= _MOST_FILES_AT_A_HOOK][-_FEW_COMMITS:]
    paths: set[str] = set()
    if len(new) <= _FEW_COMMITS:
        changed = patches(root, new).values()
        paths = {path for each in changed for path in (*each.removed, *each.added, *each.renamed.values())}
        paths = {each for each in paths if _is_own(each)} | {path for each in changed for path in each.renamed}
        history = latest_commits(root, _COMMITS, paths) if paths else []
    authors, found = _Authors(), dict.fromkeys(new, RemovalData())
    leaving: dict[str, tuple[str, str]] = {}
    for commit, patch in each_patch(root, history, paths):
        counts, lost = authors.apply(commit, patch)
        if commit in found:
            # A line or two that come back are everyday ones, such as an import.
            known = (key for key in lost if key[0] in ids and (not key[1] or len(lost[key]) >= _FEWEST_RESTORED))
            most = sorted(known, key=lambda key: (-len(lost[key]), key))[:_MOST_OVERWRITTEN]
            overwritten = (_overwritten(ids[key[0]], lost[key], patch, restored=key[1]) for key in most)
            found[commit] = replace(counts, overwritten=tuple(overwritten))
            leaving |= {name: (commit, path) for name, path in _names_removed(patch)}
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted(_absent(root, leaving)):
        names[leaving[name][0]][name] = leaving[name][1]
    for commit, data in found.items():
        own = dict(list(names[commit].items())[:_MOST_NAMES])
        yield _node(stored[ids[commit]], replace(data, version=version), own)


class _Authors:
    """The commit that wrote or removed each line of each file. A line that is moved or reformatted keeps its author."""

    def __init__(self) -> None:
        self._files: dict[str, dict[str, str]] = defaultdict(dict)
        self._removers: dict[tuple[str, str], str] = {}

    def apply(self, commit: str, patch: Patch) -> tuple[RemovalData, _Lost]:
        """Take in the next commit. Return its own counts, and the lines of others that it removed or restored."""
        files, lost = self._files, _Lost(list)
        files |= {new: files.pop(old, {}) for new, old in patch.renamed.items()}
        removed, added = _telling(patch.removed), _telling(patch.added)
        gone = [(files[path].pop(bare, None), path, bare) for path in removed for bare in removed[path]]
        moved = {bare: author for author, _, bare in gone}
        written, is_prose = 0, all(_role_of(path) == "page" for path in added)
        for path, lines in added.items():
            # A document that came with code tells of it, and may well go while the code stays.
            author = commit if is_prose or _role_of(path) != "page" else ""
            for bare in lines:
                written += bool(author) and bare not in moved
                if (remover := self._removers.pop((path, bare), None)) and bare not in moved:
                    lost[remover, True].append((path, bare, lines[bare]))
                # No one is known to have written a line that its file has twice.
                files[path][bare] = "" if bare in files[path] else moved.get(bare, author) or ""
        kept = {bare for lines in added.values() for bare in lines}
        gone = [each for each in gone if each[2] not in kept]
        for earlier, path, bare in gone:
            self._removers[path, bare] = commit
            if earlier:
                lost[earlier, False].append((path, bare, removed[path][bare]))
        return RemovalData(written=written, removed=len(gone), is_prose=is_prose), lost


def _is_own(path: str) -> bool:
    """Return whether a file is the project's own work. Entire commits its records of sessions beside that."""
    return _role_of(path) not in ("noise", "sample") and not path.startswith(".entire/")


def _telling(changed: Mapping[str, list[str]]) -> dict[str, dict[str, str]]:
    return {path: telling_lines(lines) for path, lines in changed.items() if _is_own(path) and len(lines) < _MOST_LINES}


def _overwritten(commit: str, lines: list[tuple[str, str, str]], patch: Patch, *, restored: bool) -> Overwritten:
    by_file = Counter(path for path, _, _ in lines)
    path = by_file.most_common(1)[0][0]
    sample = sorted((bare for own, bare, _ in lines if own == path), key=len)[-_SAMPLE:]
    counts = Counter(content_terms("\n".join(text[:200] for _, _, text in lines[:_LINES_FOR_TERMS])))
    terms = tuple(short_hash(term) for term, _ in counts.most_common(_TERMS))
    deleted = sum(by_file[each] for each in patch.deleted)
    return Overwritten(commit, len(lines), deleted, path, tuple(map(short_hash, sample)), terms, restored)


def _names_removed(patch: Patch) -> Iterator[tuple[str, str]]:
    """Yield each name that a commit may have removed from the project, with its file."""
    for path, lines in patch.removed.items():
        if is_manifest(path) and _is_own(path):
            yield from ((match[1], path) for each in lines if (match := _DEPENDENCY.match(each)))
        elif _role_of(path) == "code" and len(lines) < _MOST_LINES:
            yield from ((name, path) for name in compound_names(without_comments(lines)))
    for path in filter(_is_own, patch.deleted):
        yield from ((name, path) for name in (path, path.rpartition("/")[2]) if "." in name)


def _absent(root: Path, names: Mapping[str, tuple[str, str]]) -> Collection[str]:
    """Return the names that the checkout no longer has. To be left in a document or a comment is to be gone."""
    try:
        tracked = git.tracked(root) if names else []
    except ReadError:
        return ()
    files = {name for name, (_, path) in names.items() if f"/{path}".endswith(f"/{name}")}
    absent = files - {name for path in tracked for name in (path, path.rpartition("/")[2])}
    words = {name.encode() for name in names.keys() - files if name.isidentifier()}
    packages, room = {name for name in names.keys() - files if not name.isidentifier()}, _MOST_SEARCHED_CHARS
    for path in tracked:
        if not (words or packages) or _role_of(path) == "page" or not _is_searched(path):
            continue
        text = ""
        with suppress(OSError, ReadError):
            text = checkout_files.text_of(root, path, errors="replace")
        if (room := room - len(text)) < 0 or (not text and checkout_files.is_unreadable(root, path)):
            return absent
        if not words.isdisjoint(_words(text)):
            words -= set(_words(without_comments(text.split("\n"))))
        if is_manifest(path):
            packages = {each for each in packages if each not in text}
    return absent | packages | {each.decode() for each in words}


def _is_searched(path: str) -> bool:
    """Return whether a name in this file is still in use. Generated code counts, and a lock file does not."""
    return _is_own(path) or noise_of_path(path) in ("generated", "example")


def _words(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_ONLY_WORDS).split()


def _node(commit: Stored, data: RemovalData, names: dict[str, str]) -> Node:
    last_in = defaultdict(list)
    for name, path in names.items():
        last_in[path].append(short_hash(name))
    removed = dict.fromkeys((*(each.commit for each in data.overwritten), *(name_id(commit.scope, n) for n in names)))
    fields = msgspec.json.decode(msgspec.json.encode(data)) | {"last_in": dict(last_in)}
    return Node(
        id=removal_id(commit.id),
        kind=Kind.REMOVAL,
        origin="tool",
        source=make_id(commit.scope, "removals"),
        occurred_at=commit.node.occurred_at,
        links=(Link("derived_from", commit.id), *(Link("removes", each) for each in removed)),
        data={key: value for key, value in fields.items() if value},
    )
