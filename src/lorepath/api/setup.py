"""What `setup` does with a memory: the first reading of every history, and a few things that came of it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import Unpack

from msgspec import Struct

from lorepath.api.capture import may_read_folder
from lorepath.api.group import make_room, workspace_of
from lorepath.api.ingest import Options, read_sources
from lorepath.api.memory import Memory
from lorepath.core.model.data import Marks, ReasoningData, ThreadData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import LessonData
from lorepath.core.model.notes import NoteData
from lorepath.core.model.reports import IngestError, IngestReport, Progress
from lorepath.core.shell import GAP
from lorepath.workspace.workspace import Workspace

_THINGS = 3


class Learned(Struct, frozen=True, kw_only=True):
    """What the store holds once the histories have been read."""

    sessions: dict[str, int]
    """The number of sessions of each project that has any, the most first."""
    project: str | None
    """The project that `items` are about: the current one or, outside any, the one with most sessions."""
    items: list[Item]


def is_in_a_project(memory: Memory) -> bool:
    """Return whether the working folder is one to read: a repository, unless that is the whole home folder."""
    workspace = workspace_of(memory)
    return workspace.folder.is_repository and may_read_folder(workspace)


def read_histories(memory: Memory, progress: Progress) -> IngestReport:
    """Read the current project and its sessions, and then every other project's sessions."""
    own = workspace_of(memory)
    if is_in_a_project(memory):
        report = _read(own, "This project", progress)
        report.include(_read(own, "All projects", progress, all_projects=True, folder=False))
        return report
    # Any other folder would become a project, and take the sessions that began below it.
    with Memory(own.store.address, blueprint=own.blueprints.given, cwd=Path.home(), channel=own.channel) as home:
        return _read(workspace_of(home), "All projects", progress, all_projects=True, folder=False, remember=False)


def _read(workspace: Workspace, name: str, progress: Progress, **options: Unpack[Options]) -> IngestReport:
    def named(stage: str, done: int, total: int) -> None:
        progress(f"{name}: {stage.lower()}", done, total)

    try:
        return read_sources(workspace, progress=named, **options | Options(history=True))
    except IngestError as error:  # Its report has the cause, and the rest can still be read.
        return error.report
    finally:
        make_room(workspace)


def learned(memory: Memory) -> Learned:
    """Return the sessions that are stored, and up to three things that they or the commits show, of different sorts."""
    with workspace_of(memory).read(all_projects=True) as graph:
        threads = (each for each in graph.of_kind(Kind.THREAD) if not ThreadData.of(each).parent_thread)
        sessions = dict(Counter(graph.view.project_names.get(each.scope, "") for each in threads).most_common())
    current = memory.status().project
    project = current if current in sessions or is_in_a_project(memory) else next(filter(None, sessions), None)
    there = memory if project in (current, None) else memory.in_project(project)
    items: dict[str, Item] = {}
    for each in _best_first(there) if project else ():
        items[each.id] = each
        if len(items) == _THINGS:
            break
    return Learned(sessions=sessions, project=project, items=list(items.values()))


def _best_first(memory: Memory) -> Iterator[Item]:
    """Yield what was counted several times, a sort at a time, and then what a short history has to show."""
    lessons = _most_often(each for each in memory.lessons if LessonData.of(each).remedy)
    companions = _most_often(each for each in memory.notes if NoteData.of(each).made_by == "companion")
    commands = _most_often(each for each in memory.how() if GAP not in each.details["command"])
    commands.sort(key=lambda each: each.details.get("purpose") != "test")
    repeated = ([each for each in sort if _times(each) > 1] for sort in (lessons, companions, commands))
    yield from _in_turn(*repeated)
    # A found decision's title is a guess, and a recorded one's is its author's.
    decisions = _most_often(
        each for each in memory.decisions.list(status="accepted") if not ReasoningData.of(each).found
    )
    reasons = _most_often(each for each in memory.notes if NoteData.of(each).made_by == "reason")
    yield from _in_turn(lessons, decisions, commands, reasons, _most_often(memory.persona.directives()))


def _most_often(items: Iterable[Item]) -> list[Item]:
    """Return those of the items that still hold, the best borne out first."""
    return sorted(
        (each for each in items if not (each.stale or Marks.of(each).later_changes)), key=_times, reverse=True
    )


def _in_turn(*sorts: list[Item]) -> Iterator[Item]:
    return filter(None, chain.from_iterable(zip_longest(*sorts)))


def _times(item: Item) -> int:
    return int(item.details.get("sessions", 1))
