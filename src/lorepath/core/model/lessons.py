"""What a `lesson` node holds besides its text."""

from msgspec import Struct, field

from lorepath.core.model.data import Data

ACTIVE, TENTATIVE, LAPSED, DISMISSED = "active", "tentative", "lapsed", "dismissed"
"""A lesson's statuses. A tentative one is offered only to whoever meets its error."""


class Trigger(Struct, frozen=True, omit_defaults=True):
    """The calls that a lesson is about. A step must meet every field that is set."""

    program: str = ""
    words: tuple[str, ...] = ()
    without: tuple[str, ...] = ()  # It has none of these.
    unquoted: str = ""  # What the shell would expand in one of its words: `--include=*`, `[`, `?`, or `=` at the start.
    path: str = ""  # It names this path, or one under it.
    reads: bool = False  # Only the marks of older dismissals have this.
    folder: str = ""
    doubles_folder: bool = False  # It names a path that begins with the folder which it runs in.


class LessonData(Data, frozen=True):
    """A mistake and its repair. Times are milliseconds."""

    failing: str = ""
    error: str = ""  # Empty if only a checksum of it is known.
    error_varies: bool = False  # The failures printed that line with other paths or numbers.
    working: str = ""
    remedy: str = ""  # `instead`, `first`, `folder`, `without` or `edit`. Empty if the sessions agree on none.
    fault: str = ""  # What the error named, if anything: `option`, `name`, `program`, `quoting`, `path` and so on.
    failed_in: str = ""  # The folder, where that was the mistake.
    in_worktrees: bool = False  # Most failures were outside the main checkout, which may be why a step was missing.
    worked_in: str = ""  # The folder in which the working form ran.
    sessions: int = 1
    failures: int = 1
    cost: int = 1  # The calls that failed, and those between each and its repair.
    about: str = "project"  # Or `tool` or `machine`.
    machine: str = ""  # A hash of its name.
    only_in: str = ""  # The agent whose sessions had all the failures, if the same has worked in another's.
    projects: int = 1
    lapsed: str = ""  # Why.
    cites: tuple[str, ...] = ()  # The call and the result that it shows, then the repair.
    trigger: Trigger = Trigger()
    certain: bool = False  # The failing form fails whatever the state of the work, so it is warned of beforehand.
    failure_rate: float = 1  # The share of the sessions that used the failing form in which it failed so.
    signatures: tuple[str, ...] = ()  # The wording or mark of its telling line, then of the other usual ones.
    marks: tuple[str, ...] = ()  # Hashes by which it is known in another project, and to a dismissal.
    failed_at: dict[str, int] = field(default_factory=dict)  # By session, the last time.
