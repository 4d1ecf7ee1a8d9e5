"""What long work reports: progress while it runs, and a summary after."""

from collections.abc import Callable

from msgspec import Struct

from lorepath.core.errors import LorepathError

Progress = Callable[[str, int, int], None]
"""A callback that takes the stage, how much of it is done, and how much there is (0 when that is unknown)."""


class Skipped(Struct, frozen=True):
    """A file or a line that could not be read, and why."""

    path: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.reason}"


class Holdings(Struct, frozen=True, kw_only=True):
    """What a project has in all, whenever it was read."""

    sessions: int = 0
    commits: int = 0
    documents: int = 0
    decisions: int = 0
    rules: int = 0
    source_files: int = 0
    try_next: str | None = None
    """A command that will have something to show."""


class IngestReport(Struct, kw_only=True):
    """What one ingest read, stored and left out."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    skipped: list[Skipped] = []
    files_read: int = 0
    files_unchanged: int = 0
    files_ignored: int = 0
    """Files in a folder that are neither documents nor transcripts, such as source code."""
    files_excluded: int = 0
    """Files that `.lorepathignore` or `exclude` kept out."""
    files_indexed: int = 0
    """Tracked files that were new to the index of `files`, or had changed."""
    records_ignored: int = 0
    """A transcript's records of a type that is not known, which hold no conversation."""
    forgotten: int = 0
    """Items that were kept out because they had been forgotten."""
    expired: int = 0
    """Items that were past their retention when they were read."""
    projects: dict[str, int] = {}
    """How many items each project gained."""
    notices: list[str] = []
    holdings: Holdings = Holdings()
    unfinished: bool = False
    """Whether some of a hook's reading is still to do. Any later hook or ingest goes on with it."""

    def include(self, other: "IngestReport") -> None:
        """Add to this report what another run stored and skipped."""
        for name in ("added", "updated", "removed", "files_read", "records_ignored", "forgotten", "expired"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for name, count in other.projects.items():
            self.projects[name] = self.projects.get(name, 0) + count
        self.skipped += [each for each in other.skipped if each not in self.skipped]
        self.notices += [each for each in other.notices if each not in self.notices]
        self.unfinished |= other.unfinished


class IngestError(LorepathError):
    """Nothing could be read, or something was skipped under `strict`. What was read is stored."""

    def __init__(self, message: str, report: IngestReport) -> None:
        super().__init__(message)
        self.report = report


class DistillBatch(Struct, frozen=True, kw_only=True):
    """One session for the person's own agent to read, and what came of its answer to the batch before."""

    batch: int | None
    """The number to answer with. None when every session has been read."""
    sessions: tuple[tuple[str, ...], ...]
    """What the person typed in it."""
    remaining: int
    """The sessions that come after it."""
    proposed: int = 0
    folded: int = 0
    dropped: int = 0
    text: str = ""
    """Its short form, after the standing notes that bear on it."""
    added: int = 0
    replaced: int = 0
    confirmed: int = 0


class DistillReport(Struct, kw_only=True):
    """What one distillation read, noted, proposed and cost."""

    dry_run: bool
    units: int = 0
    """The number of units of work: sessions, and for `persona distill` also batches of commits."""
    cached: int = 0
    done: int = 0
    failed: int = 0
    remaining: int = 0
    proposed: int = 0
    folded: int = 0
    """Observations that repeated a known one."""
    dropped: int = 0
    """Notes and observations that failed the checks. `drops` says why."""
    calls: int = 0
    tokens: int = 0
    cost: float = 0.0
    estimated_tokens: int = 0
    """The tokens that were sent, or that a dry run would send, by Lorepath's own count."""
    stopped: str | None = None
    errors: list[str] = []
    sessions: int = 0
    """The sessions that were read, or that a dry run would have read."""
    agents: dict[str, int] = {}
    """Their number by the agent that read them."""
    skipped: dict[str, int] = {}
    """The number of sessions that could not be sent, by the reason. They are no part of `remaining`."""
    added: int = 0
    replaced: int = 0
    """New notes that took the place of standing ones."""
    confirmed: int = 0
    drops: list[str] = []
