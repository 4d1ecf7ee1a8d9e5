"""Lorepath: a local-first memory for coding agents.

    with lorepath.open() as memory:
        memory.ingest()
        print(memory.recall("add retries to the HTTP client").text)

The names below are the public interface. They load on first use, which keeps `import lorepath` instant.
"""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False  # Every hook runs this file, and cannot wait for `typing`.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from lorepath.blueprint.values import Blueprint as Blueprint
    from lorepath.blueprint.writing import Explanation as Explanation
    from lorepath.conversation.live import MergeResult as MergeResult
    from lorepath.conversation.threads import Fact as Fact
    from lorepath.conversation.threads import Thread as Thread
    from lorepath.conversation.threads import ThreadTree as ThreadTree
    from lorepath.errors import BlueprintError as BlueprintError
    from lorepath.errors import InputError as InputError
    from lorepath.errors import IntegrityError as IntegrityError
    from lorepath.errors import LimitError as LimitError
    from lorepath.errors import LorepathError as LorepathError
    from lorepath.errors import ModelError as ModelError
    from lorepath.errors import NotFoundError as NotFoundError
    from lorepath.errors import PolicyError as PolicyError
    from lorepath.errors import StoreError as StoreError
    from lorepath.ingest.preview import HistoryPreview as HistoryPreview
    from lorepath.ingest.survey import AgentSource as AgentSource
    from lorepath.knowledge.subgraph import GraphDiff as GraphDiff
    from lorepath.knowledge.subgraph import Subgraph as Subgraph
    from lorepath.llm.deciding import Answer as Answer
    from lorepath.memory import Memory as Memory
    from lorepath.model.files import RelevantFile as RelevantFile
    from lorepath.model.items import Item as Item
    from lorepath.model.items import MemoryNamespace as MemoryNamespace
    from lorepath.model.items import Source as Source
    from lorepath.model.packages import ContextActivation as ContextActivation
    from lorepath.model.packages import ContextPackage as ContextPackage
    from lorepath.model.packages import ContextPackageItem as ContextPackageItem
    from lorepath.model.packages import RetrievalRecipe as RetrievalRecipe
    from lorepath.model.packages import Withheld as Withheld
    from lorepath.model.reports import DistillBatch as DistillBatch
    from lorepath.model.reports import DistillReport as DistillReport
    from lorepath.model.reports import IngestError as IngestError
    from lorepath.model.reports import IngestReport as IngestReport
    from lorepath.packages.lifecycle import PackageDiff as PackageDiff
    from lorepath.packages.lifecycle import PackageSummary as PackageSummary
    from lorepath.packages.saved import Change as Change
    from lorepath.persona.observations import PersonaOverview as PersonaOverview
    from lorepath.persona.pack import PersonaPack as PersonaPack
    from lorepath.persona.portrait import PortraitLine as PortraitLine
    from lorepath.persona.waiting import Proposal as Proposal
    from lorepath.reasoning.answers import Affected as Affected
    from lorepath.reasoning.answers import Decision as Decision
    from lorepath.reasoning.answers import Impact as Impact
    from lorepath.reasoning.answers import Why as Why
    from lorepath.reasoning.syncing import SyncReport as SyncReport
    from lorepath.retention.forgetting import ForgetReport as ForgetReport
    from lorepath.retention.gc import GcReport as GcReport
    from lorepath.upkeep.blueprints import Validation as Validation
    from lorepath.upkeep.checking import CheckReport as CheckReport
    from lorepath.upkeep.doctor import DoctorReport as DoctorReport
    from lorepath.upkeep.embeddings import SemanticStatus as SemanticStatus
    from lorepath.upkeep.export_format import TransferReport as TransferReport
    from lorepath.upkeep.measuring import MeasureReport as MeasureReport
    from lorepath.upkeep.planning import Plan as Plan
    from lorepath.upkeep.projects import Project as Project
    from lorepath.upkeep.status import Status as Status
    from lorepath.workspace.limits import Usage as Usage

__version__ = "0.1.0"

# Each module, with the names that it gives.
_EXPORTS = {
    "blueprint.values": "Blueprint",
    "blueprint.writing": "Explanation",
    "conversation.live": "MergeResult",
    "conversation.threads": "Fact Thread ThreadTree",
    "errors": "BlueprintError InputError IntegrityError LimitError LorepathError ModelError NotFoundError PolicyError"
    " StoreError",
    "ingest.preview": "HistoryPreview",
    "ingest.survey": "AgentSource",
    "knowledge.subgraph": "GraphDiff Subgraph",
    "llm.deciding": "Answer",
    "memory": "Memory",
    "model.files": "RelevantFile",
    "model.items": "Item MemoryNamespace Source",
    "model.packages": "ContextActivation ContextPackage ContextPackageItem RetrievalRecipe Withheld",
    "model.reports": "DistillBatch DistillReport IngestError IngestReport",
    "packages.lifecycle": "PackageDiff PackageSummary",
    "packages.saved": "Change",
    "persona.observations": "PersonaOverview",
    "persona.pack": "PersonaPack",
    "persona.portrait": "PortraitLine",
    "persona.waiting": "Proposal",
    "reasoning.answers": "Affected Decision Impact Why",
    "reasoning.syncing": "SyncReport",
    "retention.forgetting": "ForgetReport",
    "retention.gc": "GcReport",
    "upkeep.blueprints": "Validation",
    "upkeep.checking": "CheckReport",
    "upkeep.doctor": "DoctorReport",
    "upkeep.embeddings": "SemanticStatus",
    "upkeep.export_format": "TransferReport",
    "upkeep.measuring": "MeasureReport",
    "upkeep.planning": "Plan",
    "upkeep.projects": "Project",
    "upkeep.status": "Status",
    "workspace.limits": "Usage",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted([*_MODULE_OF, "open"])


def open(
    store: str | os.PathLike[str] | None = None,
    project: str | None = None,
    *,
    blueprint: str | os.PathLike[str] | None = None,
    cwd: str | os.PathLike[str] | None = None,
    channel: str = "api",
    clock: Callable[[], float] = time.time,
    wait_seconds: float = 120.0,
) -> Memory:
    """Open a memory: by default the user's own store, for the project around the working folder.

    `cwd` stands in for that folder, `blueprint` names a file, and `channel` is who the caller is to a policy.
    `clock` gives epoch seconds, and `wait_seconds` is how long to wait for a store that is busy.
    """
    from lorepath.memory import Memory

    memory = Memory(
        store, project=project, blueprint=blueprint, cwd=cwd, channel=channel, clock=clock, wait_seconds=wait_seconds
    )
    try:
        memory._store.size()  # What is there may not be a store that this version can read.
    except BaseException:
        memory.close()
        raise
    return memory


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    from importlib import import_module

    if name not in _MODULE_OF:
        raise AttributeError(f"module 'lorepath' has no attribute {name!r}")
    return getattr(import_module(f"lorepath.{_MODULE_OF[name]}"), name)
