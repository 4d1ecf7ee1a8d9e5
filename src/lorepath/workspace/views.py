"""This module builds a read's view: its scopes and checkouts, then what the blueprints hide of them."""

import dataclasses
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from lorepath.core.model.scopes import personal_scope, project_of
from lorepath.store import catalog
from lorepath.store.database import Transaction
from lorepath.store.view import Embeddings, Gate, View
from lorepath.workspace import embedding_choice
from lorepath.workspace.blueprint.layers import Layers
from lorepath.workspace.blueprints_in_force import BlueprintsInForce
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects import current_project, identity

_MINUTE = 60_000
_CACHED_VIEWS = 12


class ReadOptions(NamedTuple):
    """The options that a read asks for."""

    all_projects: bool
    as_of: int | None
    known_at: int | None
    action: str
    governed: bool


def view_for(tx: Transaction, blueprints: BlueprintsInForce, options: ReadOptions) -> tuple[View, dict[Any, Any]]:
    """Return a view and a cache for what is derived under it. Both are kept until the store or a blueprint changes."""
    layers, cache = blueprints.layers, blueprints.caller.store.cache
    key = (blueprints, layers, options, _minute(blueprints.caller, layers, options))
    if key in cache:
        return cache[key][0], cache[key][1]
    view, derived = _view(tx, blueprints, options), dict[Any, Any]()
    if options.governed:
        view = _governed(tx, blueprints, view, options.action)
    # An outside service may change its mind at any moment, so its answers serve one read only.
    if not layers.own.policy.endpoint:
        if len(cache) > _CACHED_VIEWS:
            cache.clear()
        cache[key] = view, derived
    return view, derived


def _minute(caller: Caller, layers: Layers, options: ReadOptions) -> int | None:
    """Return the minute if a view depends on the time or on other projects' blueprints, so that it is rebuilt."""
    ageing = any(each.retention or each.stale_after for each in layers.project.profiles.values())
    return caller.now() // _MINUTE if ageing or options.all_projects else None


def _view(tx: Transaction, blueprints: BlueprintsInForce, options: ReadOptions) -> View:
    projects, here, caller = catalog.projects(tx), blueprints.caller.here, blueprints.caller
    families = [here.family]
    if options.all_projects:
        heads = [each for each in projects.values() if not each.merged_into and each.key != here.family[0]]
        families += [identity.family_of(projects, each) for each in heads]
    keys = [key for family in families for key in family]
    preferred = (here.root, caller.folder.main)
    checkouts = [current_project.checkout_seen(tx, family, preferred, caller.machine) for family in families]
    semantic = embedding_choice.memories_with(blueprints, "minilm", "optional")
    scopes = frozenset((caller.user, *keys, *(personal_scope(key, caller.owner) for key in keys)))
    return View(
        scopes=scopes,
        roots={scope: caller.root_of(scope) for scope in scopes},
        clock=caller.now,
        is_hurried=caller.channel == "hook",
        checkouts=frozenset(("", *checkouts)),
        project_names={key: identity.head_of(projects, each).name for key, each in projects.items()},
        embeddings=Embeddings(semantic, partial(embedding_choice.failed, blueprints)) if semantic else None,
        languages=caller.settings.languages,
        as_of=options.as_of,
        known_at=options.known_at,
    )


def _governed(tx: Transaction, blueprints: BlueprintsInForce, view: View, action: str) -> View:
    layers = {project: blueprints.layers_of(project) for project in {None, *map(project_of, view.scopes)}}
    if not any(each.files for each in layers.values()):
        return view
    from lorepath.workspace.expiry import expiry_of

    blueprints.require_engine()
    now, profiles = blueprints.caller.now(), blueprints.layers.project.profiles
    return dataclasses.replace(
        view,
        gate=_gate(blueprints, view, layers, action),
        expiry=expiry_of(tx, {scope: layers[project_of(scope)].deleting for scope in view.scopes}, now),
        stale_before={name: now - each.stale_after for name, each in profiles.items() if each.stale_after},
    )


def _gate(blueprints: BlueprintsInForce, view: View, layers: Mapping[str | None, Layers], action: str) -> Gate | None:
    from lorepath.workspace import policy

    if not any(map(policy.is_needed, layers.values())):
        return None
    return policy.Gate(
        policy.requests_for(blueprints.caller.owner, blueprints.caller.channel, action),
        layers_of=lambda project: layers.get(project) or blueprints.layers_of(project),
        name_of=lambda project: view.project_names.get(project or ""),
        observe=blueprints.observe,
        store=blueprints.caller.store,
    )
