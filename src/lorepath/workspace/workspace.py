"""A store as seen by one owner, from one project, through one channel. Every feature works through it."""

import copy
import dataclasses
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from lorepath.blueprint.layers import Layers
from lorepath.blueprint.values import Blueprint
from lorepath.errors import BlueprintError, InputError, LimitError, ModelError
from lorepath.model.clock import Moment, moment
from lorepath.model.events import ProjectChanged
from lorepath.model.ids import make_id
from lorepath.model.scopes import personal_scope, project_of, user_scope
from lorepath.model.vocabulary import MEMORIES
from lorepath.store import catalog
from lorepath.store.catalog import ProjectRow
from lorepath.store.database import Database
from lorepath.store.graph import Graph
from lorepath.store.store import Store
from lorepath.store.view import Embeddings, View
from lorepath.store.writer import Writer
from lorepath.text.arguments import one_of
from lorepath.text.redaction import redact
from lorepath.workspace import identity, limits, telemetry
from lorepath.workspace.folders import Folder, folder_at
from lorepath.workspace.governance import Governance
from lorepath.workspace.identity import CHECKOUT, Traits
from lorepath.workspace.settings import Settings

_MINUTE = 60_000
_CACHED_VIEWS = 12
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
        blueprint: Path | None = None,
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
        self.governance = Governance(blueprint, self.warn)
        self.make_room: Callable[[], object] = lambda: None
        """Called after a write that passed a limit whose answer is to evict."""
        self._warned: set[str] = set()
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

    @property
    def layers(self) -> Layers:
        return self.governance.layers(self.here.root, current=True)

    def _require_engine(self, blueprint: Blueprint) -> None:
        actual = "postgres" if self.store.db.shared else "sqlite"
        for name, profile in blueprint.profiles.items():
            if profile.engine not in (None, actual):
                remedy = (
                    "Give its address with --store, LOREPATH_STORE or config.toml"
                    if actual == "sqlite"
                    else "Write `store: embedded`, which fits any"
                )
                raise BlueprintError(
                    f"The blueprint's {name} profile names {profile.engine}, but the store is {actual}. {remedy}."
                )

    @property
    def blueprint(self) -> Blueprint:
        return self.layers.project

    def under(self, blueprint: Path) -> "Workspace":
        """The same, were it governed by another blueprint."""
        other = copy.copy(self)
        other.governance = Governance(blueprint, self.warn)
        return other

    def layers_of(self, project: str | None) -> Layers:
        """A repository's blueprint governs its own project, and neither another nor the user's own scope."""
        if project is None:
            return self.layers.users_alone
        if project in self.here.family:
            return self.layers
        return self.governance.layers(self.root_of(project), current=False).with_policy_of(self.layers)

    def embedding_memories(self, *adapters: str) -> frozenset[str]:
        """The memories whose embedding adapter is one of these. The environment speaks for all of them."""
        for_all = os.environ.get("LOREPATH_EMBEDDINGS", "").lower()
        if for_all:
            one_of("value of LOREPATH_EMBEDDINGS", for_all, ("minilm", "optional", "none"))
        blueprint = self.blueprint
        return frozenset(
            each for each in MEMORIES if (for_all or blueprint.profile(each).embedding_adapter) in adapters
        )

    def embedding_failed(self, error: ModelError) -> None:
        memories = self.embedding_memories("minilm", "optional")
        if any(self.blueprint.profile(each).fallback.on_embedding_error == "fail" for each in memories):
            raise error
        self.warn(f"{error} Ranking by words alone.")

    def warn(self, message: str) -> None:
        """Say something once."""
        if message not in self._warned:
            self._warned.add(message)
            telemetry.warn(message)

    def observe(self, event: str, memories: Iterable[str], *, warning: str | None = None, **fields: object) -> None:
        if warning:
            self.warn(warning)
        blueprint = self.blueprint
        if wanted := sorted(each for each in memories if event in blueprint.profile(each).observability):
            telemetry.emit(event, {"memories": wanted, "channel": self.channel, **fields})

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
        self,
        *,
        all_projects: bool = False,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
        action: str = "read",
        governed: bool = True,
    ) -> Iterator[Graph]:
        """One snapshot. Only upkeep, which shows no text, reads it ungoverned by policy and retention."""
        times = [None if each is None else moment(each, end_of_day=True) for each in (as_of, known_at)]
        started = time.perf_counter()
        with self.store.reading() as db:
            layers, cache = self.layers, self.store.cache
            key = (self, layers, all_projects, *times, action, governed, self._minute(layers, all_projects))
            view, derived = cache.get(key) or (self._view(db, all_projects, *times), {})
            if key not in cache and governed:
                view = self._governed(db, view, action)
            # An outside service may change its mind at any moment, so its answers serve one read only.
            if not layers.own.policy.pdp_endpoint:
                if key not in cache and len(cache) > _CACHED_VIEWS:
                    cache.clear()
                cache[key] = view, derived
            graph = Graph(db, view, derived, self.store.lasting_cache)
            yield graph
            self.observe("read", graph.memories_read, action=action, ms=_since(started))

    @contextmanager
    def write(self, *, register: bool = True) -> Iterator[Writer]:
        """One transaction. The current project is registered in it, unless the write is not about it."""
        started = time.perf_counter()
        with self.store.writing() as log:
            self._require_engine(self.layers.own)
            writer = Writer(log, self.owner, self.channel, self.now(), self._retentions)
            if register:
                here = self.here
                self.register(writer, here.project, here.traits.aliases if here.traits else ())
            yield writer
            crowded = self._check_limits(writer)
        if writer.grown:
            self.observe(
                "write", {memory for _, memory in writer.grown}, changes=dict(+writer.changes), ms=_since(started)
            )
        if crowded:
            self.make_room()

    def _check_limits(self, writer: Writer) -> bool:
        """Refuse the write, warn of it, or say that room must be made."""
        crowded = False
        for project in {project_of(scope) for scope, _ in writer.grown}:
            layers = self.layers_of(project)
            if not limits.has_limits(layers.project):
                continue
            own = project is None or project in self.here.family
            with self.read(all_projects=not own, governed=False) as graph:
                tallies = graph.tallies(self.here.family if project and own else [project])
            grown = {memory for scope, memory in writer.grown if project_of(scope) == project}
            for usage in (
                each for each in limits.usage(layers.project, tallies) if each.excess and each.memory in grown
            ):
                self.observe("limit", [usage.memory], limit=usage.limit, used=usage.used, maximum=usage.maximum)
                deleting = layers.deleting.profile(usage.memory)
                if usage.on_limit == "warn":
                    self.warn(f"The blueprint's {usage.memory} {usage.limit} of {usage.maximum:,} has been passed.")
                elif deleting.on_limit == "evict_oldest" and getattr(deleting, usage.limit) == usage.maximum:
                    crowded = True
                else:
                    raise LimitError(
                        f"The blueprint's {usage}, so it was not written. "
                        "Raise the limit, or make room with `lorepath forget` or `lorepath gc`."
                    )
        return crowded

    def _retentions(self, scope: str) -> dict[str, int]:
        profiles = self.layers_of(project_of(scope)).project.profiles
        return {name: each.retention for name, each in profiles.items() if each.retention}

    def _minute(self, layers: Layers, all_projects: bool) -> int | None:
        """Where a view depends on the time, it is worked out again each minute."""
        ageing = any(each.retention or each.stale_after for each in layers.project.profiles.values())
        return self.now() // _MINUTE if ageing or all_projects else None

    def _governed(self, db: Database, view: View, action: str) -> View:
        layers = {project: self.layers_of(project) for project in {None, *map(project_of, view.scopes)}}
        if not any(each.files for each in layers.values()):
            return view
        self._require_engine(self.layers.own)
        from lorepath.policy.gate import Gate, Request, is_needed
        from lorepath.workspace.expiry import expiry_of

        now = self.now()
        request = Request(self.owner, "model" if action == "send" else self.channel, action)
        gate = Gate(
            request,
            lambda key: layers.get(key) or self.layers_of(key),
            lambda key: view.project_names.get(key or ""),
            self.observe,
        )
        return dataclasses.replace(
            view,
            gate=gate if any(map(is_needed, layers.values())) else None,
            expiry=expiry_of(db, {scope: layers[project_of(scope)].project for scope in view.scopes}, now),
            stale_before={
                name: now - each.stale_after for name, each in self.blueprint.profiles.items() if each.stale_after
            },
        )

    def identify_afresh(self) -> None:
        """Ask git which project this is, and note any new remote or first commit. Reads go by folder alone."""
        with self.store.reading() as db:
            here = self._locate(db, ask_git=True)
            claimants = catalog.claimants(db, map(redact, here.traits.aliases)) if here.traits else {}
        known = sum(here.project.key in keys for keys in claimants.values())
        if here.traits and known < len(here.traits.aliases):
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
        semantic = self.embedding_memories("minilm", "optional")
        return View(
            scopes=frozenset((self.user, *keys, *(personal_scope(key, self.owner) for key in keys))),
            checkouts=frozenset(("", *(self._checkout_seen(db, family) for family in families))),
            project_names=_names(projects),
            embeddings=Embeddings(semantic, self.embedding_failed) if semantic else None,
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


def _since(started: float) -> float:
    return round((time.perf_counter() - started) * 1000, 3)
