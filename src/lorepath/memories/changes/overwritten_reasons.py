"""This module checks a commit's reason against its lines: where they stand now, or which commit overwrote them."""

from collections.abc import Iterator, Sequence

from lorepath.core.model.nodes import Stored
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.passage_traits import explains
from lorepath.memories.changes.named_code import NamedCode
from lorepath.memories.changes.reason_grounds import Reason, body_of, day_of, later_commits, statement_of
from lorepath.memories.changes.stated_reasons import STATED
from lorepath.readers.git_contents import patches

# A shorter line, such as a closing bracket, is in every file.
_TELLING_CHARS = 8
# Each line of so small a change bears its reason. A larger one is overwritten once half of it is gone.
_SMALL_CHANGE = 6
_MOST_FUNCTIONS, _SUBJECT_CHARS = 2, 50
# Rewriting much code is the usual course of work, and lines that no commit removed may be on another branch.
_DOUBT = 0.7


def checked(code: NamedCode, reasons: Sequence[Reason]) -> Iterator[Reason]:
    """Yield each commit's reason with what became of it, unless a commit with a reason of its own replaced it."""
    paths = {path for each in reasons for path in each.files}
    written = patches(code.root, {each.ground.node.ref or "" for each in reasons}, paths)
    texts = {path: _bare(code.text_of(path)) for path in paths}
    lost: list[tuple[Reason, set[str], int, list[Stored]]] = []
    for reason in reasons:
        patch = written.get(reason.ground.node.ref or "")
        added = {path: patch.added.get(path, []) for path in reason.files} if patch else {}
        lines = {(path, bare) for path in added for bare in map(_bare, added[path]) if len(bare) >= _TELLING_CHARS}
        gone = {line for path, line in lines if line not in texts[path]}
        reason.stands = bool(lines) and not gone
        functions = [name for path in added for name in code.enclosing(path, added[path])]
        reason.names += functions * (len(functions) <= _MOST_FUNCTIONS)
        if gone and (len(lines) <= _SMALL_CHANGE or 2 * len(gone) >= len(lines)):
            lost.append((reason, gone, len(lines), later_commits(code, reason, reason.files)))
        else:
            yield reason
    commits = {each.node.ref or "" for *_, later in lost for each in later}
    removed = {
        commit: {_bare(line) for lines in patch.removed.values() for line in lines}
        for commit, patch in patches(code.root, commits, {path for each, *_ in lost for path in each.files}).items()
    }
    for reason, gone, total, later in lost:
        counts = [(len(gone & removed.get(each.node.ref or "", set())), each) for each in later]
        count, commit = max(counts, key=lambda pair: pair[0], default=(0, reason.ground))
        if count and (own := statement_of(commit)) and own.strength >= STATED:
            continue
        if count:
            reason.remark, reason.also_from = _remark(commit, count == total), [commit]
        if not count or total > 2 * _SMALL_CHANGE:
            reason.confidence *= _DOUBT
        yield reason


def _remark(commit: Stored, whole: bool) -> str:
    subject = commit.node.text.partition("\n")[0]
    named = f'{(commit.node.ref or "")[:7]} "{one_line(subject, _SUBJECT_CHARS)}"'
    silence = "" if body_of(commit) or explains(subject) else ", giving no reason"
    lines = "those lines" if whole else "some of those lines"
    return f"On {day_of(commit)}, {named} overwrote {lines}{silence}."


def _bare(code: str) -> str:
    """Return code without what a formatter changes."""
    return "".join(code.split()).replace("'", '"').replace(",", "").replace(";", "")
