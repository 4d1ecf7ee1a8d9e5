"""`memory.blueprints`: write, check, explain and measure a blueprint. Without a file, the one in force is meant."""

import os
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec import Struct

from lorepath.admin import blueprint_plan
from lorepath.admin.blueprint_plan import Plan
from lorepath.admin.gc import collect
from lorepath.api import blueprint_latency
from lorepath.api.blueprint_latency import MeasureReport
from lorepath.api.group import Group
from lorepath.core.arguments import one_of
from lorepath.core.errors import BlueprintError, InputError
from lorepath.core.model.scopes import project_of
from lorepath.store import log
from lorepath.store.store import WAIT_SECONDS
from lorepath.workspace import limits
from lorepath.workspace.blueprint import layers, output, trust
from lorepath.workspace.blueprint.fields import PROFILES, Blueprint
from lorepath.workspace.blueprint.layers import FILE_NAME
from lorepath.workspace.blueprint.output import Explanation
from lorepath.workspace.blueprint.parser import Problem, require_valid
from lorepath.workspace.workspace import Workspace, open_workspace

File = str | os.PathLike[str] | None
# A limit taken from the store leaves this much room to grow.
_HEADROOM, _SMALLEST_LIMIT = 4, 10_000
# The copy is measured whole, and a store at its limit must still take the writes that are timed.
_NO_BOUNDS = dict.fromkeys(("max_nodes", "max_edges", "max_events", "max_bytes", "retention"), "none")
_UNBOUNDED: dict[str, Any] = {
    "profiles": {name: {**_NO_BOUNDS, "adapter": "auto", "store": "embedded"} for name in PROFILES},
    "policy": {"default_action": "read", "external_pdp": "none"},
}
_UNBOUNDED["profiles"]["package"]["max_packages"] = "none"


class Validation(Struct, frozen=True, kw_only=True):
    """The result of checking a blueprint's file, with each problem that was found."""

    ok: bool
    path: str
    problems: tuple[Problem, ...]


class Blueprints(Group):
    """The blueprint in force, and the checks of any other."""

    def load(self, file: File = None) -> Blueprint:
        """Return the blueprint in force, or the one that would be if this file were given."""
        return self._workspace_under(file).blueprint

    def init(
        self, file: File = None, *, preset: str = "personal", from_store: bool = False, force: bool = False
    ) -> str:
        """Write a new blueprint, by default `lorepath.yaml` in the project, and return its path."""
        workspace = self._workspace
        path = workspace.cwd / file if file else workspace.here.root / FILE_NAME
        if os.path.lexists(path) and not force:
            raise InputError(f"{path} exists already. Edit it, or replace it with --force.")
        document = {
            "id": f"{workspace.here.project.name}-memory",
            **output.PRESETS[one_of("preset", preset, output.PRESETS)],
        }
        if from_store:
            document["profiles"] = self._with_node_limits(document["profiles"])
        path.unlink(missing_ok=True)  # A repository may have put a link there, which must not be written through.
        path.write_text(
            "# `lorepath blueprint explain` says what each field does.\n" + output.to_yaml(document), "utf-8"
        )
        return str(path)

    def validate(self, file: File = None) -> Validation:
        """Check a file, by default the project's or else the user's, and list each problem with its line."""
        blueprint_loader, own = self._workspace.blueprints, self._workspace.folder.root / FILE_NAME
        candidates = (blueprint_loader.given, own if os.path.lexists(own) else None, blueprint_loader.user_file)
        path = self._workspace.cwd / file if file else next(filter(None, candidates))
        if not file and not os.path.lexists(path) and path != blueprint_loader.given:
            raise BlueprintError("There is no blueprint here. Name one, or write one with `lorepath blueprint init`.")
        parsed = layers.read(path)
        problems = list(parsed.problems)
        if own.exists() and path.samefile(own):
            advice = f"Move it to {blueprint_loader.user_file}."
            for name in trust.overreach(parsed.stated):
                problems.append(Problem(parsed.lines[name], name, trust.REFUSAL, advice))
        return Validation(ok=not problems, path=str(path), problems=tuple(sorted(problems, key=lambda each: each.line)))

    def normalize(self, file: File = None) -> dict[str, Any]:
        """Return every field with its value and unit. A named file is taken without the user's own beneath it."""
        return output.normalized(self._blueprint_and_stated(file)[0])

    def explain(self, file: File = None) -> list[Explanation]:
        """Return every field with its value and what that means."""
        return output.explanations(*self._blueprint_and_stated(file))

    def schema(self) -> dict[str, Any]:
        """Return the JSON Schema of a blueprint's file."""
        return output.json_schema()

    def usage(self) -> list[limits.Usage]:
        """Return how much of each limit the project uses."""
        return self._usage(self._workspace.blueprint)

    def plan(self, file: File = None) -> Plan:
        """Return the usage, size, removals and contradictions that a blueprint would mean here. Nothing is changed."""
        workspace = self._workspace_under(file)
        blueprint = self._blueprint_and_stated(file)[0]
        usage = self._usage(workspace.blueprint)
        return Plan(
            usage=tuple(usage),
            estimated_bytes=blueprint_plan.estimates(workspace.blueprint, usage),
            would_remove=collect(workspace, dry_run=True, consent=True, all_projects=False),
            contradictions=tuple(blueprint_plan.contradictions(blueprint, usage, workspace.owner)),
        )

    def manifest(self, file: File = None, *, runtime: str | None = None) -> dict[str, Any]:
        """Return what a runtime would have to provide. Nothing is started."""
        blueprint = self._blueprint_and_stated(file)[0]
        shared = self._workspace.store.shared or any(each.engine == "postgres" for each in blueprint.profiles.values())
        chosen = one_of("runtime", runtime or ("external" if shared else "local"), ("local", "external"))
        return blueprint_plan.manifest(blueprint, output.normalized(blueprint), chosen)

    def measure(self, file: File = None, *, synthetic: bool = False) -> MeasureReport:
        """Time a copy of the store against the latency targets.

        If the store is empty or `synthetic` is set, a made-up store at the stated maximum is timed instead.
        """
        blueprint = self._blueprint_and_stated(file)[0]
        if not any(blueprint_latency.targets(blueprint)):
            raise BlueprintError("The blueprint states no latency target. Add one, such as p95_read_ms, to a profile.")
        with self._workspace.store.reading() as tx:
            synthetic = synthetic or not log.last_seq(tx)
        with tempfile.TemporaryDirectory(prefix="lorepath-") as folder:
            store, neutral = Path(folder, "memory.db"), Path(folder, FILE_NAME)
            neutral.write_text(output.to_yaml(_UNBOUNDED), "utf-8")
            if not synthetic:
                self._workspace.store.backup(store)
            own = self._workspace
            workspace = open_workspace(
                str(store),
                own.settings,
                project=own.named_project,
                blueprint=neutral,
                cwd=own.cwd,
                channel="api",
                clock=own.now,
                wait_seconds=WAIT_SECONDS,
            )
            with closing(workspace.store):
                if synthetic:
                    blueprint_latency.populate(workspace, blueprint)
                return blueprint_latency.measure(workspace, blueprint, "synthetic" if synthetic else "copy")

    def _workspace_under(self, file: File) -> Workspace:
        return self._workspace.under(self._workspace.cwd / file) if file else self._workspace

    def _with_node_limits(self, profiles: dict[str, Any]) -> dict[str, Any]:
        """Return the profiles with a round limit on the nodes of each memory that holds any."""
        sized = {name: dict(each) for name, each in profiles.items()}
        for usage in self._usage(Blueprint()):
            if usage.limit == "max_nodes" and usage.used:
                roomy = usage.used * _HEADROOM
                two_figures = round(roomy, 2 - len(str(roomy)))
                sized.setdefault(usage.memory, {})["max_nodes"] = max(_SMALLEST_LIMIT, two_figures)
        return sized

    def _blueprint_and_stated(self, file: File) -> tuple[Blueprint, Any]:
        if file:
            parsed = require_valid(layers.read(self._workspace.cwd / file), os.fspath(file))
            return parsed.blueprint, parsed.stated
        return self._workspace.blueprints.layers.described()

    def _usage(self, blueprint: Blueprint) -> list[limits.Usage]:
        # Seen from the owner's own scope, what is personal belongs to no project.
        projects = {*self._workspace.here.family, project_of(self._workspace.personal)}
        with self._workspace.read(governed=False) as graph:
            return list(limits.usage(blueprint, graph.tallies(projects)))
