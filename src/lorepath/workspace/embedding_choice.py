"""This module picks which memories use embeddings: by the environment, else `lorepath semantic`, else blueprint."""

import os
from typing import Literal

from lorepath.core.arguments import one_of
from lorepath.core.errors import ModelError
from lorepath.core.model.vocabulary import MEMORIES
from lorepath.store import schema, vectors
from lorepath.workspace.blueprints_in_force import BlueprintsInForce
from lorepath.workspace.caller import Caller


def adapter_override(caller: Caller) -> tuple[Literal["environment", "command", "blueprint"], str]:
    """Return who decides, and the adapter that they name for all memories. A blueprint names one for each."""
    if adapter := os.environ.get("LOREPATH_EMBEDDINGS", "").lower():
        return "environment", one_of("value of LOREPATH_EMBEDDINGS", adapter, ("minilm", "optional", "none"))
    adapter = caller.store.ask(schema.get_meta, _setting_key(caller))
    return "command" if adapter else "blueprint", adapter


def choose(caller: Caller, adapter: str) -> None:
    with caller.store.writing() as log:
        schema.set_meta(log, _setting_key(caller), adapter)
        vectors.restamp(log)


def memories_with(blueprints: BlueprintsInForce, *adapters: str) -> frozenset[str]:
    for_all, blueprint = adapter_override(blueprints.caller)[1], blueprints.layers.project
    return frozenset(each for each in MEMORIES if (for_all or blueprint.profile(each).embedding_adapter) in adapters)


def failed(blueprints: BlueprintsInForce, error: ModelError) -> None:
    """Raise the error or mention it, as the blueprint says."""
    memories = memories_with(blueprints, "minilm", "optional")
    if any(blueprints.layers.project.profile(each).fallback.on_embedding_error == "fail" for each in memories):
        raise error
    blueprints.warn(f"{error} Ranking by words alone.")


def _setting_key(caller: Caller) -> str:
    """Return the setting's key. The model is on one machine, so each client of a shared store has its own."""
    return caller.client.key("semantic") if caller.store.shared else "semantic"
