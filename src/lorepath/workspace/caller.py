"""A `Caller` says who is asking, and from where. A feature that is handed one cannot open a read or a write."""

from collections.abc import Callable, Iterable
from pathlib import Path

from lorepath.core.errors import InputError
from lorepath.core.model.events import ProjectChanged
from lorepath.core.model.scopes import personal_scope, project_of, user_scope
from lorepath.core.secrets.redaction import redact
from lorepath.store import catalog
from lorepath.store.catalog import ClientIdentity, ProjectRow
from lorepath.store.store import Store
from lorepath.store.writer import Writer
from lorepath.workspace.journal import SessionJournal
from lorepath.workspace.machine_name import machine_name
from lorepath.workspace.projects import current_project
from lorepath.workspace.projects.current_project import CurrentProject
from lorepath.workspace.projects.folders import Folder, folder_at, repository_id
from lorepath.workspace.settings import Settings

AGENT_CHANNELS = ("mcp", "hook", "model")


class Caller:
    """One owner, in one folder and project, on one channel, with a clock."""

    def __init__(
        self, store: Store, settings: Settings, project: str | None, cwd: Path, channel: str, clock: Callable[[], int]
    ) -> None:
        if project is not None and not (project.strip() and project.isprintable()):
            raise InputError(f"{project!r} cannot be a project's name. Give a name that can be printed.")
        self.store, self.settings, self.owner, self.user = store, settings, settings.owner, user_scope(settings.owner)
        self.named_project, self.cwd, self.channel, self.now = project, cwd, channel, clock
        self.journal = SessionJournal(store.location)
        self.origin = "agent" if channel in AGENT_CHANNELS else "human"  # Who is writing through this channel.
        self.own_thread: str | None = None  # The conversation that the caller serves, where it has said.
        self._repository_id = repository_id(self.folder)

    @property
    def folder(self) -> Folder:
        return folder_at(self.cwd)

    @property
    def machine(self) -> str:
        """Return the host's name where the store is shared, since one path can then exist on many hosts."""
        return self.client.machine if self.store.shared else ""

    @property
    def client(self) -> ClientIdentity:
        return ClientIdentity(self.owner, machine_name(keep=self.store.shared), self.store.shared)

    @property
    def here(self) -> CurrentProject:
        with self.store.reading():
            if (self, "here") not in self.store.cache:
                self.store.cache[self, "here"] = self._locate(ask_git=False)
            here: CurrentProject = self.store.cache[self, "here"]
            return here

    @property
    def project(self) -> str:
        return self.here.project.key

    @property
    def personal(self) -> str:
        return personal_scope(self.project, self.owner)

    def root_of(self, scope: str) -> Path | None:
        """Return the folder against which a scope's paths are resolved, if it has one on this machine."""
        project = project_of(scope)
        return (
            self.here.root
            if project is None or project in self.here.family
            else self.store.ask(current_project.root_of, project)
        )

    def checkout_id(self, project: str, root: Path | str) -> str:
        return current_project.checkout_id(project, root, self.machine)

    def register(self, writer: Writer, project: ProjectRow, aliases: Iterable[str] = ()) -> None:
        """Store the project if it is new, with those of the aliases that it lacks."""
        wanted = [redact(alias) for alias in aliases]
        wanted += current_project.machine_aliases(writer, project.key, wanted, self.machine)
        claimants = catalog.claimants(writer, wanted)
        new = tuple(alias for alias in wanted if project.key not in claimants.get(alias, ()))
        if new or not catalog.has_project(writer, project.key):
            change = ProjectChanged(project.key, project.name, project.merged_into, project.excluded, new)
            writer.record(project.key, change)

    def _notice_new_repository(self) -> None:
        """Clear the cache if the folder holds another repository now, since a server can outlive its first."""
        if (mark := repository_id(self.folder)) != self._repository_id:
            self._repository_id = mark
            self.store.cache.clear()

    def _locate(self, *, ask_git: bool) -> CurrentProject:
        if self.named_project is None:
            return self.store.ask(current_project.by_folder, self.folder, ask_git=ask_git)
        return self.store.ask(current_project.by_name, self.folder, self.named_project)
