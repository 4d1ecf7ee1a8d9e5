"""What `setup` does with a memory: the first reading of every history, and a few things that came of it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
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
from lorepath.ingest.sources import keep_reading_history
from lorepath.workspace.workspace import Workspace

_THINGS = 3
# One of a thousand commits adds about ten seconds. Hooks read any other, once an agent works in it.
OTHER_REPOSITORIES = 3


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
    """Read the current project and its sessions, every other project's sessions, and the busiest repositories."""
    own = workspace_of(memory)
    if is_in_a_project(memory):
        report = _read(own, "This project", progress)
        report.include(_read(own, "All projects", progress, all_projects=True, folder=False))
    else:
        # Any other folder would become a project, and take the sessions that began below it.
        with _opened_at(own, Path.home()) as home:
            report = _read(
                workspace_of(home), "All projects", progress, all_projects=True, folder=False, remember=False
            )
    roots = filter(None, map(own.root_of, _sessions(own)))
    others = (_read_repository(own, each, progress) for each in roots if each != own.here.root)
    for other in islice(filter(None, others), OTHER_REPOSITORIES):
        report.include(other)
    keep_reading_history(own, _sessions(own))
    return report


def _read_repository(own: Workspace, root: Path, progress: Progress) -> IngestReport | None:
    """Read another project's documents and commits, or return None if its folder is not one to read."""
    with _opened_at(own, root) as there:
        is_wanted = is_in_a_project(there) and not workspace_of(there).here.project.excluded
        return _read(workspace_of(there), root.name, progress) if is_wanted else None


def _opened_at(own: Workspace, folder: Path) -> Memory:
    return Memory(own.store.address, blueprint=own.blueprints.given, cwd=folder, channel=own.channel)


def _sessions(workspace: Workspace) -> dict[str, int]:
    """Return the number of sessions by each project's key, the most first."""
    with workspace.read(all_projects=True) as graph:
        threads = (each for each in graph.of_kind(Kind.THREAD) if not ThreadData.of(each).parent_thread)
        return dict(Counter(each.scope for each in threads).most_common())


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
    """Return the sessions that are stored, and up to three things that they or the commits show."""
    own, counts = workspace_of(memory), Counter[str]()
    with own.read(all_projects=True) as graph:
        names = graph.view.project_names
    for key, count in _sessions(own).items():
        counts[names.get(key, "")] += count
    sessions, current = dict(counts.most_common()), memory.status().project
    project = current if is_in_a_project(memory) else next(filter(None, sessions), None)
    there = memory if project in (current, None) else memory.in_project(project)
    items = list(islice(_best_first(there), _THINGS)) if project else []
    return Learned(sessions=sessions, project=project, items=items)


def _best_first(memory: Memory) -> Iterator[Item]:
    """Yield the best item of each sort before the second of any. Sorts that were counted several times lead."""
    lessons = _most_often(each for each in memory.lessons if LessonData.of(each).remedy)
    notes = _most_often(memory.notes)
    # One is enough, since the next is often the same pair of files the other way round.
    companions = [each for each in notes if NoteData.of(each).made_by == "companion"][:1]
    reasons = [each for each in notes if NoteData.of(each).made_by == "reason"]
    commands = _most_often(each for each in memory.how() if GAP not in each.details["command"])
    commands.sort(key=lambda each: (_times(each) == 1, each.details.get("purpose") != "test"))
    # A found decision's title is a guess, and a recorded one's is its author's.
    recorded = (each for each in memory.decisions.list(status="accepted") if not ReasoningData.of(each).found)
    sorts = (lessons, companions, _most_often(recorded), commands, reasons, _most_often(memory.persona.directives()))
    counted_first = sorted(filter(None, sorts), key=lambda sort: _times(sort[0]) == 1)
    return filter(None, chain.from_iterable(zip_longest(*counted_first)))


def _most_often(items: Iterable[Item]) -> list[Item]:
    """Return those of the items that still hold, the best borne out first."""
    return sorted(
        (each for each in items if not (each.stale or Marks.of(each).later_changes)), key=_times, reverse=True
    )


def _times(item: Item) -> int:
    return int(item.details.get("sessions", 1))
