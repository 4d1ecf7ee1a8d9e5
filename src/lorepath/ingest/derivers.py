"""The derivers. Raise one's version when the same nodes would give other results, and `ingest` backfills.

A deriver only returns nodes, each with an id that is the same every time and `derived_from` links to its grounds.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from lorepath.core.model import found_decisions
from lorepath.core.model.data import Data, ReasoningData, ThreadData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.notes import NoteData
from lorepath.store import file_history
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace

_DECISION_AND_PARTS = (Kind.DECISION, Kind.QUESTION, Kind.ALTERNATIVE)
_CALLS = (Kind.TOOL_CALL, Kind.OBSERVATION, Kind.VALIDATION, Kind.REJECTION, Kind.CORRECTION)
# A hook looks for recurring requests again only after so many sessions: in their project, and across all.
_SESSIONS_BETWEEN_COUNTS, _SESSIONS_BETWEEN_COUNTS_IN_ALL = 2, 10


class EventDeriver(NamedTuple):
    """What follows from one event of a person's and from those before it. It runs as the event is stored."""

    name: str
    version: int
    derive: Callable[[Node, Sequence[Node]], Iterable[Node]]
    makes: tuple[str, ...]  # In a thread, all the nodes of these kinds are its own.
    personal: bool = False  # It hears only the owner, and what it makes is theirs.


class ProjectDeriver(NamedTuple):
    """What follows from a whole project, given by its key. It runs after a read that changed what it `reads`."""

    name: str
    version: int
    derive: Callable[[Workspace, Graph, str], Iterable[Node]]
    makes: tuple[str, ...]  # In the project, the nodes of these kinds are its own, if it `owns` them.
    reads: tuple[str, ...] = ()
    personal: bool = False  # What it makes is the owner's.
    owns: Callable[[Node], bool] = lambda node: True
    on_hooks: bool = False  # Its work is bounded, however large the project, so a hook can wait for it.
    # Whether a project's nodes since an event of the log are worth a hook's wait. If not, `ingest` gets to them.
    is_urgent: Callable[[Graph, str, int], bool] = lambda graph, project, seq: True
    hurries: bool = False  # On a hook it does only part of its work, so the next `ingest` runs it again.
    everywhere: bool = False  # What it makes is the owner's, in all of their projects.
    # It brings the running counts that `derive` reads up to date, and is called first.
    keep_counts: Callable[[Workspace, str], None] = lambda workspace, project: None


def _corrections(event: Node, before: Sequence[Node]) -> Iterable[Node]:
    from lorepath.memories.conversation.corrections import correction_of

    return correction_of(event, before)


def _decisions(event: Node, before: Sequence[Node]) -> Iterable[Node]:
    from lorepath.memories.conversation.implicit_decisions import decision_of

    return decision_of(event, before)


def _habits(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
    from lorepath.memories.persona.habits import habit_nodes

    return habit_nodes(workspace, graph, project)


def _episodes(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
    from lorepath.memories.conversation.episodes import rebuild_episode  # A hook has no use for it.

    return (rebuild_episode(graph, each) for page in graph.pages_of_kind(Kind.EPISODE, scope=project) for each in page)


def _lessons(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
    from lorepath.memories.notes.derivers import of_project  # Most hooks find nothing new to derive from.

    return of_project(workspace, graph, project)


def _call_counts(workspace: Workspace, project: str) -> None:
    from lorepath.memories.notes.call_counts import keep_up

    keep_up(workspace, project)


def _users_lessons(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
    from lorepath.memories.notes.derivers import of_user

    return of_user(workspace, graph, project)


def _moves_lessons(graph: Graph, project: str, seq: int) -> bool:
    from lorepath.memories.notes.derivers import is_moved

    return is_moved(graph, project, seq)


def _requests(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
    from lorepath.memories.persona.recurring_requests import of_project  # Most hooks have no use for it.

    return of_project(workspace, graph, project)


def _users_requests(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
    from lorepath.memories.persona.recurring_requests import of_user

    return of_user(workspace)


def _reasons(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
    from lorepath.memories.changes.file_reasons import notes_of

    return notes_of(workspace, graph, project, next(each.version for each in DERIVERS if each.derive is _reasons))


def _has_new_reasons(graph: Graph, project: str, seq: int) -> bool:
    from lorepath.memories.changes.file_reasons import has_news

    return _after_sessions(1)(graph, project, seq) or has_news(graph, project, seq)


def _conclusions(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
    from lorepath.memories.changes.conclusions import notes_of

    return notes_of(workspace, graph, project)


def _counted_notes(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
    from lorepath.memories.changes import companions
    from lorepath.memories.notes import checks, counted_notes

    sessions = counted_notes.Sessions(graph, project)
    return *checks.notes_of(graph, project, sessions), *companions.notes_of(workspace, graph, project, sessions)


def _follow_ups(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
    from lorepath.memories.changes.follow_ups import notes_of

    return notes_of(workspace, graph, project)


def _moves_follow_ups(graph: Graph, project: str, seq: int) -> bool:
    return any(each.seq > seq for each in graph.of_kind(Kind.VERDICT)) or _after_sessions(1)(graph, project, seq)


def _recipes(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
    from lorepath.memories.notes.recipes import notes_of

    return notes_of(workspace, graph, project)


def _removals(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
    from lorepath.memories.changes.removed_code import removal_nodes

    return removal_nodes(graph, project, next(each.version for each in DERIVERS if each.derive is _removals))


def _has_new_commits(graph: Graph, project: str, seq: int) -> bool:
    return any(each.seq > seq for each in file_history.latest_commits(graph, [project], 1))


def _notes(
    name: str, version: int, derive: Callable[[Workspace, Graph, str], Iterable[Node]], *sorts: str
) -> ProjectDeriver:
    """Return the row of a deriver of these sorts of note. A hook runs it once for each new session."""
    return ProjectDeriver(
        name,
        version,
        derive,
        makes=(Kind.NOTE,),
        reads=(*_CALLS, Kind.TURN, Kind.COMMIT),
        owns=lambda node: NoteData.of(node).made_by in sorts,
        on_hooks=True,
        is_urgent=_after_sessions(1),
    )


def _after_sessions(count: int) -> Callable[[Graph, str, int], bool]:
    def is_urgent(graph: Graph, project: str, seq: int) -> bool:
        threads = (each for page in graph.pages_of_kind(Kind.THREAD, scope=project) for each in page)
        return sum(each.seq > seq and not ThreadData.of(each).parent_thread for each in threads) >= count

    return is_urgent


def _found(how: str, *reads: str) -> ProjectDeriver:
    def derive(workspace: Workspace, graph: Graph, project: str) -> Iterable[Node]:
        from lorepath.memories.changes import found_decisions  # A hook has no use for it.

        return found_decisions.FINDERS[how](graph, project)

    def owns(node: Node) -> bool:
        return ReasoningData.of(node).made_by == how

    return ProjectDeriver(f"decisions from a {how}", 3, derive, _DECISION_AND_PARTS, reads, owns=owns)


_of_calls = partial(ProjectDeriver, makes=(Kind.LESSON,), on_hooks=True, is_urgent=_moves_lessons)
_of_turns = partial(
    ProjectDeriver,
    makes=(Kind.REQUEST,),
    reads=(Kind.TURN, Kind.COMMAND, Kind.REJECTION, Kind.USER_CORRECTION, Kind.ANSWER, Kind.VERDICT),
    on_hooks=True,
)
DERIVERS: tuple[EventDeriver | ProjectDeriver, ...] = (
    EventDeriver("corrections", 8, _corrections, (Kind.CORRECTION,), personal=True),
    EventDeriver("decisions in passing", 5, _decisions, _DECISION_AND_PARTS),
    # Each commit is read once, and its node stays.
    ProjectDeriver(
        "removed code",
        2,
        _removals,
        makes=(),
        reads=(Kind.COMMIT,),
        on_hooks=True,
        hurries=True,
        is_urgent=_has_new_commits,
    ),
    _found(found_decisions.PASTED_PLAN, Kind.TURN, Kind.APPROVAL),
    _found(found_decisions.COMMIT, Kind.COMMIT),
    _found(found_decisions.NOTE, Kind.SECTION),
    ProjectDeriver("episodes", 1, _episodes, (Kind.EPISODE,)),
    ProjectDeriver(
        "habits",
        2,
        _habits,
        makes=(Kind.HABIT, Kind.INFERENCE),
        reads=(Kind.TURN, Kind.COMMAND, Kind.COMMIT, Kind.TOOL_CALL, Kind.REJECTION),
        personal=True,
        owns=lambda node: Data.of(node).counted,
        on_hooks=True,
    ),
    _of_turns("recurring requests", 5, _requests, personal=True, is_urgent=_after_sessions(_SESSIONS_BETWEEN_COUNTS)),
    _of_turns(
        "the user's recurring requests",
        3,
        _users_requests,
        everywhere=True,
        is_urgent=_after_sessions(_SESSIONS_BETWEEN_COUNTS_IN_ALL),
    ),
    _of_calls("lessons", 13, _lessons, reads=(*_CALLS, Kind.THREAD, Kind.DISMISSAL), keep_counts=_call_counts),
    _of_calls("the user's lessons", 5, _users_lessons, reads=(*_CALLS, Kind.LESSON), everywhere=True),
    _notes("reasons for files", 8, _reasons, "reason")._replace(is_urgent=_has_new_reasons),
    _notes("conclusions", 5, _conclusions, "conclusion"),
    _notes("checks and companions", 3, _counted_notes, "check", "companion"),
    _notes("follow-ups", 3, _follow_ups, "follow-up")._replace(
        reads=(Kind.TOOL_CALL, Kind.TURN, Kind.COMMAND, Kind.VERDICT), personal=True, is_urgent=_moves_follow_ups
    ),
    _notes("recipes", 1, _recipes, "recipe"),
)
