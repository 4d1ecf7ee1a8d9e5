"""A store as seen by one owner, from one project, through one channel. Every feature works through it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from lorepath.errors import InputError
from lorepath.model.clock import Moment, moment
from lorepath.model.events import ProjectChanged
from lorepath.model.ids import make_id
from lorepath.model.scopes import personal_scope, project_of, user_scope
from lorepath.store import catalog
from lorepath.store.catalog import ProjectRow
from lorepath.store.database import Database
from lorepath.store.graph import Graph
from lorepath.store.store import Store
from lorepath.store.view import View
from lorepath.store.writer import Writer
from lorepath.text.redaction import redact
from lorepath.workspace import identity
from lorepath.workspace.folders import Folder, folder_at
from lorepath.workspace.identity import CHECKOUT, Traits
from lorepath.workspace.settings import Settings

AGENT_CHANNELS = ("mcp", "hook", "model")


class Here(NamedTuple):
    """The current project. Its row is only a proposal until something is written."""

    project: ProjectRow
    family: list[str]
    root: Path
    """The checkout against which paths are resolved and staleness is worked out."""
    traits: Traits | None
    """None when the project was named rather than found."""


class Workspace:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        *,
        project: str | None,
        cwd: Path,
        channel: str,
        clock: Callable[[], int],
    ) -> None:
        if project is not None and not (project.strip() and project.isprintable()):
            raise InputError(f"{project!r} cannot be a project's name. Give a name that can be printed.")
        self.store = store
        self.settings = settings
        self.owner = settings.owner
        self.named_project = project
        self.cwd = cwd
        self.channel = channel
        self.now = clock
        self.own_thread: str | None = None
        """The conversation that the caller serves, where it has said."""

    @property
    def origin(self) -> str:
        """Who is writing through this channel."""
        return "agent" if self.channel in AGENT_CHANNELS else "human"

    @property
    def folder(self) -> Folder:
        return folder_at(self.cwd)

    @property
    def here(self) -> Here:
        with self.store.reading() as db:
            if (self, "here") not in self.store.cache:
                self.store.cache[self, "here"] = self._locate(db, ask_git=False)
            here: Here = self.store.cache[self, "here"]
            return here

    @property
    def project(self) -> str:
        return self.here.project.key

    @property
    def personal(self) -> str:
        return personal_scope(self.project, self.owner)

    @property
    def user(self) -> str:
        return user_scope(self.owner)

    def root_of(self, scope: str) -> Path | None:
        """The folder against which a scope's paths are resolved, if it has one on this machine."""
        project = project_of(scope)
        if project is None or project in self.here.family:
            return self.here.root
        with self.store.reading() as db:
            aliases = [alias for _, alias in catalog.aliases_of(db, [project])]
        roots = (*identity.values(aliases, identity.FOLDER), *identity.values(aliases, CHECKOUT))
        return next((Path(each) for each in reversed(roots) if os.path.isdir(each)), None)

    def checkout_id(self, project: str, root: Path | str) -> str:
        return make_id(project, Path(root).as_posix())[:10]

    @contextmanager
    def read(
        self, *, all_projects: bool = False, as_of: Moment | None = None, known_at: Moment | None = None
    ) -> Iterator[Graph]:
        times = [None if each is None else moment(each, end_of_day=True) for each in (as_of, known_at)]
        with self.store.reading() as db:
            key = (self, "view", all_projects, *times)
            if key not in self.store.cache:
                self.store.cache[key] = self._view(db, all_projects, *times)
            yield Graph(db, self.store.cache[key], self.store.cache, self.store.lasting_cache)

    @contextmanager
    def write(self, *, register: bool = True) -> Iterator[Writer]:
        """One transaction. The current project is registered in it, unless the write is not about it."""
        with self.store.writing() as log:
            writer = Writer(log, self.owner, self.channel, self.now())
            if register:
                here = self.here
                self.register(writer, here.project, here.traits.aliases if here.traits else ())
            yield writer

    def identify_afresh(self) -> None:
        """Ask git which project this is, and note any new remote or first commit. Reads go by folder alone."""
        with self.store.reading() as db:
            here = self._locate(db, ask_git=True)
        if here.traits:
            with self.write(register=False) as writer:
                projects = catalog.projects(writer.db)
                found = identity.find(writer.db, projects, here.traits)
                self.register(writer, found or identity.propose(projects, here.traits), here.traits.aliases)

    def register(self, writer: Writer, project: ProjectRow, aliases: Iterable[str] = ()) -> None:
        """Store the project if it is new, with those of the aliases that it lacks."""
        wanted = [redact(alias) for alias in aliases]
        claimants = catalog.claimants(writer.db, wanted)
        new = tuple(alias for alias in wanted if project.key not in claimants.get(alias, ()))
        if new or not catalog.has_project(writer.db, project.key):
            change = ProjectChanged(project.key, project.name, project.merged_into, project.excluded, new)
            writer.record(project.key, change)

    def _locate(self, db: Database, *, ask_git: bool) -> Here:
        projects, folder = catalog.projects(db), self.folder
        if self.named_project is None:
            traits = identity.traits_of(folder, ask_git=ask_git)
            if not ask_git and not catalog.claimants(db, traits.aliases):
                traits = identity.traits_of(folder, ask_git=True)
            project = identity.find(db, projects, traits) or identity.propose(projects, traits)
            return Here(project, identity.family_of(projects, project), folder.root, traits)
        found = identity.named(projects, self.named_project)
        project = identity.head_of(projects, found) if found else identity.propose_named(projects, self.named_project)
        family = identity.family_of(projects, project)
        aliases = [alias for _, alias in catalog.aliases_of(db, family)]
        checkouts = identity.values(aliases, CHECKOUT)
        own = {folder.root.as_posix(), folder.main.as_posix()}
        if own.intersection((*checkouts, *identity.values(aliases, identity.FOLDER))):
            return Here(project, family, folder.root, None)
        elsewhere = next((Path(each) for each in reversed(checkouts) if os.path.isdir(each)), folder.root)
        return Here(project, family, elsewhere, None)

    def _view(self, db: Database, all_projects: bool, as_of: int | None, known_at: int | None) -> View:
        projects, here = catalog.projects(db), self.here
        families = [here.family]
        if all_projects:
            heads = [each for each in projects.values() if not each.merged_into and each.key != here.family[0]]
            families += [identity.family_of(projects, each) for each in heads]
        keys = [key for family in families for key in family]
        return View(
            scopes=frozenset((self.user, *keys, *(personal_scope(key, self.owner) for key in keys))),
            checkouts=frozenset(("", *(self._checkout_seen(db, family) for family in families))),
            project_names=_names(projects),
            as_of=as_of,
            known_at=known_at,
        )

    def _checkout_seen(self, db: Database, family: list[str]) -> str:
        """The caller's own checkout if it has been read, else its main worktree, else the newest."""
        read = {
            alias.removeprefix(CHECKOUT): key
            for key, alias in catalog.aliases_of(db, family)
            if alias.startswith(CHECKOUT)
        }
        preferred = (self.here.root.as_posix(), self.folder.main.as_posix())
        existing = (root for root in reversed(read) if os.path.isdir(root))
        root = next((each for each in preferred if each in read), None) or next(existing, None)
        root = root or next(reversed(read), None)
        return self.checkout_id(read[root], root) if root else ""


def _names(projects: Mapping[str, ProjectRow]) -> dict[str, str]:
    return {key: identity.head_of(projects, project).name for key, project in projects.items()}
