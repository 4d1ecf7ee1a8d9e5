"""`how` lists the commands that have worked in a project, without what differed from one use to the next."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.model.items import Item
from lorepath.core.model.lessons import ACTIVE, LessonData
from lorepath.core.shell import GAP, Step, is_inside
from lorepath.memories.items import to_items
from lorepath.memories.notes import active
from lorepath.memories.notes.active import lessons_here
from lorepath.memories.notes.bypasses import Judge
from lorepath.memories.notes.calls import Call, recent_calls
from lorepath.memories.notes.lesson_lookup import PURPOSES, is_local, means, purpose_of
from lorepath.memories.notes.lesson_text import attributed, clipped
from lorepath.memories.notes.switches import exports_before, variables_of
from lorepath.memories.notes.triggers import fits
from lorepath.readers import checkout_files
from lorepath.workspace.workspace import Workspace

_CHORES = re.compile(r"(?:cd|rm|mv|cp|mkdir|rmdir|touch|chmod|ln|kill|pkill|export|source|open|curl)$|.*[$(){}=]")
_PLACES = ("--filter", "-F", "--prefix", "--workspace")
_FOR_EACH_PURPOSE, _COMMAND_CHARS = 2, 200
# Once some command has been used in this many sessions, one that was used in only one is not the usual way.
_SETTLED_SESSIONS = 5
# The start of a path is shown if this share of the uses had it. The number of a pull request seldom reaches that.
_SHARED_PATH = 0.8
_PLAIN = re.compile(r"[\w@:=./-]+")


class _Use(NamedTuple):
    """One time that a command ran and did not fail."""

    step: Step
    call: Call
    speaker: str
    """The name of the person whose session it was, which is empty for the user."""
    unproven: frozenset[str]
    """The options and variables that are not to be shown."""
    variables: frozenset[str]
    """The variables of this use that the query names."""


def how(workspace: Workspace, query: str, k: int) -> list[Item]:
    """Return the commands that fit the query, the most used first, or without one the usual ones for each purpose."""
    words = [each for each in query.lower().split() if each not in ("how", "to", "do", "i", "the", "a", "we")]
    with workspace.read() as graph:
        lessons = (LessonData.of(each) for each in lessons_here(workspace, graph) if each.node.status == ACTIVE)
        failing = [each.trigger for each in lessons if each.certain]
        own, others = recent_calls(graph, workspace.here.family)
        judge = Judge([*own, *chain.from_iterable(others.values())])
        known: dict[tuple[str, ...], list[_Use]] = {}
        for speaker, threads in {"": own, **others}.items():
            known = _uses(threads, speaker, judge, words) | known
        groups = sorted(
            known.values(), key=lambda uses: (bool(uses[0].speaker), -_sessions(uses), -len(uses), -uses[-1].call.time)
        )
        root = workspace.here.root
        groups = [each for each in groups if not any(fits(trigger, each[-1].step) for trigger in failing)]
        groups = [each for each in groups if checkout_files.exists(root, each[-1].step.folder)]
        groups = [_usual(each) for each in _wanted(groups, words) if not active.is_gone(each[-1].step, root)][:k]
        latest = graph.get(each[-1].call.nodes[0].id for each in groups)
        items = to_items(graph, [latest[each[-1].call.nodes[0].id] for each in groups])
    return [_described(item, uses) for item, uses in zip(items, groups, strict=True)]


def _uses(
    threads: Sequence[Sequence[Call]], speaker: str, judge: Judge, words: Sequence[str]
) -> dict[tuple[str, ...], list[_Use]]:
    """Return each command's uses, in order, but for those that got past a safeguard.

    A use that had a variable which the query names counts even if nothing shows how it ended.
    """
    groups: dict[tuple[str, ...], list[_Use]] = defaultdict(list)
    ran = (each for calls in threads for each in calls if each.is_shell and each.status in ("ok", ""))
    for call in sorted(ran, key=lambda each: each.time):
        for step in (each for each in call.steps if not each.piped):
            named = frozenset(each for each in variables_of(step, call) if each.lower() in words)
            is_trivial = (
                len(step.head) == 1 and step.program != "curl" and (step.only_looks or _CHORES.match(step.program))
            )
            is_asked_for = not is_trivial and (named or (step.head[:2] == tuple(words[:2]) and is_inside(step.folder)))
            is_listed = (call.surely_worked or named) and (is_asked_for or not _is_chore(step))
            if is_listed and not judge.is_bypass(step, call):
                unproven = judge.unproven(step, call)
                use = _Use(step, call, speaker, unproven, named - unproven)
                groups[step.folder, *step.head, *_places(step)] += [use] if use.variables or call.surely_worked else []
    return {key: _best_of(uses) for key, uses in groups.items() if uses}


def _best_of(uses: list[_Use]) -> list[_Use]:
    """Return the uses that had the variables asked for, if any did, and of those the ones that surely worked."""
    uses = [each for each in uses if each.variables] or uses
    return [each for each in uses if each.call.surely_worked] or uses


def _is_chore(step: Step) -> bool:
    """Return whether the step is no way of doing the project's work, and so is listed only if it is asked for."""
    is_inline = len(step.head) == 1 and (not step.words[1:] or not step.options.isdisjoint({"-c", "-e"}))
    lists = step.program == "git" and not step.options.isdisjoint({"-l", "--list", "--sort"})
    is_here = is_inside(step.folder) and is_inside(step.program.removeprefix("//"))
    return (
        bool(step.only_looks or lists or _CHORES.match(step.program) or (is_inline and step.program != "make"))
        or not is_here
    )


def _wanted(groups: list[list[_Use]], words: list[str]) -> Iterator[list[_Use]]:
    if not words:
        is_young = all(_sessions(each) < _SETTLED_SESSIONS for each in groups)
        for purpose in PURPOSES:
            found = [each for each in groups if purpose_of(each[0].step) == purpose][:_FOR_EACH_PURPOSE]
            yield from (each for each in found if _sessions(each) > 1 or (each is found[0] and is_young))
        return
    if len(words) > 1 and words[0] == "run":
        words = words[1:]
    for uses in groups:
        purpose, said = purpose_of(uses[0].step), f"{_command(uses)} {uses[0].step.folder}".lower()
        if all(means(word, purpose) or word in said for word in words):
            yield uses


def _usual(uses: list[_Use]) -> list[_Use]:
    """Return the uses of the command's one usual form, if a quarter of its sessions had that, and otherwise all."""
    forms: dict[tuple[str, ...], list[_Use]] = defaultdict(list)
    for use in uses:
        forms[use.step.words].append(use)
    same = max(forms.values(), key=_sessions)
    return same if _sessions(same) >= max(2, _sessions(uses) / 4) else uses


def _command(uses: Sequence[_Use]) -> str:
    """Return the words that most uses had, with gaps for the rest. An argument must have come up in two sessions."""
    counts = Counter(word for use in uses for word in {*use.step.words, *use.step.options})
    sessions = Counter(word for word, _ in {(word, use.call.session) for use in uses for word in use.step.words})
    usual = {word for word, count in counts.items() if count * 2 > len(uses) and _PLAIN.fullmatch(word)}
    latest = max(reversed(uses), key=lambda use: len(usual & {*use.step.words, *use.step.options}))
    example, hidden = latest.step, latest.unproven
    keep = [*_places(example), *(each for each in usual if sessions[each] > 1 or each in (".", "./..."))]
    if hidden or (any("=" in each for each in example.operands) and not is_local(example)):
        keep = list(example.package)  # Any other word may be a hidden flag's value, or a variable.
    shown = usual - hidden
    keep += [each.name for each in variables_of(example, latest.call).values() if each.is_place and each.name in shown]
    keep += latest.variables
    path, start = _usual_path(example, uses) if example.only_looks or example.program == "curl" else ("", "")
    form = example.form([*keep, path] if start else keep, shown & example.options).replace(path, start)
    form = exports_before(example, latest.call, latest.variables) + form
    has_gap = sum(GAP in use.step.form(keep, shown & use.step.options) for use in uses) * 2 > len(uses)
    lead = f"{GAP} " * any(each[0] != "-" for each in hidden & usual)
    return clipped(lead + (form if has_gap else form.replace(f" {GAP}", "")), _COMMAND_CHARS)


def _usual_path(example: Step, uses: Sequence[_Use]) -> tuple[str, str]:
    """Return the example's first path or address, and as much of its start as most of the uses share."""
    path = next((each for each in example.operands if "/" in each and " " not in each), "")
    parts, having = path.split("/"), [use for use in uses if any("/" in each for each in use.step.operands)]
    for start in ("/".join(parts[:end]) for end in range(len(parts), 1, -1)):
        sharing = sum(any(f"{each}/".startswith(f"{start}/") for each in use.step.operands) for use in uses)
        if sharing >= _SHARED_PATH * len(having) and start[-1] != "/":
            return path, start if start == path else f"{start}/{GAP}"
    return "", ""


def _places(step: Step) -> list[str]:
    """Return the packages of a workspace that the step is run for."""
    return [value for name, value in pairwise(step.words) if name in _PLACES and step.program != "git"]


def _sessions(uses: Sequence[_Use]) -> int:
    return len({each.call.session for each in uses})


def _described(item: Item, uses: Sequence[_Use]) -> Item:
    """Return the item of the latest use, with a text that describes all the uses."""
    command, folder, sessions = _command(uses), uses[-1].step.folder, _sessions(uses)
    times = "once" if len(uses) == 1 else f"{len(uses)} times in {sessions} session{'s' * (sessions > 1)}"
    place = "the project's root" if folder == "." else f"{folder}/"
    details: dict[str, object] = {"command": command, "cwd": folder, "count": len(uses), "sessions": sessions}
    details |= {"purpose": purpose_of(uses[-1].step) or None}
    verb = "worked" if all(each.call.shows_success_of(each.step) for each in uses) else "was run"
    text = attributed(f"`{command}` {verb} {times}, from {place}.", uses[-1].speaker)
    return replace(item, text=text, speaker=uses[-1].speaker or None, abandoned=False, details=details)
