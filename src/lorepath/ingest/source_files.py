"""The stage of an ingest that indexes the words of a checkout's tracked files. Only changed files are opened."""

import os
import stat
from collections import Counter
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.core.model.ids import make_id
from lorepath.core.model.noise import looks_generated, original_of
from lorepath.core.model.provenance import source_key
from lorepath.core.secrets.redaction import redact
from lorepath.core.text import analysis
from lorepath.ingest import documents
from lorepath.ingest.run import Run, shown
from lorepath.ingest.trees import Tree
from lorepath.memories.files import roles, words
from lorepath.readers import checkout_files, folder_files, git
from lorepath.store import file_words, forgotten_files, tombstones
from lorepath.store.database import Transaction
from lorepath.store.file_words import BLOCK_FILES, MAX_BYTES, Counted, FileWords, ListedFile
from lorepath.workspace.projects.identity import CHECKOUT

VERSION = 2
"""Raise this version when a file would get another role or other terms."""

_FILES_FOR_A_TICK = 50


def index_source_files(run: Run, tree: Tree) -> None:
    """Index the changed files a block at a time, so that an interrupted run is finished by the next."""
    try:
        names = dict.fromkeys(name for name in _tracked(tree) if name not in run.exclusions(tree.root))
    except ReadError:
        return  # Reading the commits has said why.
    stamps = {name: stamp for name in names if (stamp := _stamp(tree, name, names))}
    with run.store.reading() as tx:
        listed = {file.path: file.stamp for file in FileWords(tx, tree.checkout).files}
        stamps, has_marks = _not_forgotten(tx, run, stamps), bool(tombstones.salts(tx))
        checkouts = file_words.checkouts_of(tx, run.here.family) if has_marks else {}
        known = {file.path for each in checkouts for file in FileWords(tx, each).files}
    due = [name for name, stamp in stamps.items() if run.reread or listed.get(name) != stamp]
    gone = listed.keys() - stamps.keys()
    for start in range(0, len(due) or bool(gone), BLOCK_FILES):
        counted, marks = {}, set[str]()
        for done, name in enumerate(due[start : start + BLOCK_FILES], start):
            if done % _FILES_FOR_A_TICK == 0:
                run.progress("Source files", done, len(due))
            role = roles.role_of(name, names)
            has_no_words = role == "noise" or name.endswith(".svg")  # A drawing's coordinates are text, but no words.
            text = left = "" if has_no_words else _text_of(tree, name)
            if text and has_marks:
                left = run.store.ask(
                    forgotten_files.less_forgotten, run.here.family, name, text, is_new=name not in known
                )
            if left != text and not documents.role_of(name):
                run.report.forgotten += 1
                marks |= forgotten_files.path_keys(tree.scope, name)
            if text and left is None:
                gone.add(name)
            else:
                counted[name] = _count(name, stamps[name], role, left)
        with run.batch() as writer:
            run.register(writer, CHECKOUT + shown(tree.root))
            if fresh := marks - tombstones.marked_keys(writer, marks):
                writer.mark_forgotten(fresh)
            kept = [counted[name] for name in _not_forgotten(writer, run, {each: stamps[each] for each in counted})]
            FileWords(writer, tree.checkout).update(tree.scope, kept, gone)
    run.report.files_indexed += len(due)


def drop_vanished(run: Run, roots: list[Path]) -> None:
    """Drop the indexes of checkouts that are gone, since each removed worktree would leave one behind."""
    vanished = [root for root in roots if not os.path.lexists(root) and os.path.isdir(root.parent)]
    ids = {run.workspace.checkout_id(key, root) for key in run.here.family for root in vanished}
    with run.store.reading() as tx:
        ids &= file_words.checkouts_of(tx, run.here.family).keys()
    if ids:
        with run.batch() as writer:
            file_words.drop(writer, ids)


def _tracked(tree: Tree) -> list[str]:
    """Return the tracked files. Outside git nothing says which are the project's, so code and tests are taken."""
    if (tree.root / ".git").exists():
        names = git.tracked(tree.root)
    else:
        found = (each for each in folder_files.files_under(tree.root) if isinstance(each, str))
        names = [each for each in found if roles.role_of(each) in ("code", "test")]
    return [name for name in names if shown(name) == name]


def _not_forgotten(tx: Transaction, run: Run, stamps: dict[str, str]) -> dict[str, str]:
    if not tombstones.salts(tx):
        return stamps
    keys = {
        source_key(project, name) + ending: name
        for name, stamp in stamps.items()
        for project in run.here.family
        for ending in ("", stamp)
    }
    forgotten = {keys[key] for key in tombstones.barred(tx, keys)}
    return {name: stamp for name, stamp in stamps.items() if name not in forgotten}


def _stamp(tree: Tree, name: str, names: dict[str, None]) -> str | None:
    """Return a file's stamp, or None for a link, a submodule, a missing file or a name that holds a secret.

    The stamp covers a page's original, whose arrival makes the page a translation.
    """
    try:
        status = os.lstat(f"{tree.root}/{name}")
        is_file = stat.S_ISREG(status.st_mode)
        facts: tuple[object, ...] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    except OSError:
        is_file, facts = checkout_files.is_file(tree.root, name), (checkout_files.blob_of(tree.root, name),)
    stamp = make_id(*facts, original_of(name, names), VERSION, analysis.VERSION)
    return stamp if is_file and redact(name) == name else None


def _count(name: str, stamp: str, role: roles.Role, text: str | None) -> Counted:
    if role == "noise" or text is None or looks_generated(text):
        return ListedFile(name, stamp, "noise", 0), {}
    # A document's words are in the search index, where each passage has its labels and can be forgotten.
    is_document = documents.role_of(name) in ("markdown", "rules")
    counts = Counter[str]() if is_document else words.text_terms(redact(text))
    return ListedFile(name, stamp, role, counts.total()), {**counts, **words.path_terms(name)}


def _text_of(tree: Tree, name: str) -> str | None:
    """Return a file's text, or None if it is binary or reached through a link. Too large or unreadable, it is empty."""
    try:
        if tree.target(name) != name:
            return None
        if checkout_files.is_left_out(tree.root, name):
            data = checkout_files.left_out_bytes(tree.root, name)
        else:
            with open(tree.root / name, "rb") as stream:
                data = stream.read(MAX_BYTES + 1)
    except (OSError, ReadError):
        return ""
    return None if b"\0" in data else "" if len(data) > MAX_BYTES else data.decode("utf-8", "replace")
