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

    from lorepath.admin.blueprint_plan import Plan as Plan
    from lorepath.admin.check import CheckReport as CheckReport
    from lorepath.admin.doctor import DoctorReport as DoctorReport
    from lorepath.admin.embeddings import SemanticStatus as SemanticStatus
    from lorepath.admin.export_format import TransferReport as TransferReport
    from lorepath.admin.forget import ForgetReport as ForgetReport
    from lorepath.admin.gc import GcReport as GcReport
    from lorepath.admin.share_notes import ShareReport as ShareReport
    from lorepath.admin.status import Status as Status
    from lorepath.admin.sync.exchange import SyncResult as SyncResult
    from lorepath.admin.sync.state import SyncStatus as SyncStatus
    from lorepath.api.blueprint_latency import MeasureReport as MeasureReport
    from lorepath.api.blueprints import Validation as Validation
    from lorepath.api.memory import Memory as Memory
    from lorepath.api.packages import PackageDiff as PackageDiff
    from lorepath.api.packages import PackageSummary as PackageSummary
    from lorepath.api.projects import Project as Project
    from lorepath.api.threads import Fact as Fact
    from lorepath.api.threads import Thread as Thread
    from lorepath.api.threads import ThreadTree as ThreadTree
    from lorepath.core.errors import BlueprintError as BlueprintError
    from lorepath.core.errors import InputError as InputError
    from lorepath.core.errors import IntegrityError as IntegrityError
    from lorepath.core.errors import LimitError as LimitError
    from lorepath.core.errors import LorepathError as LorepathError
    from lorepath.core.errors import ModelError as ModelError
    from lorepath.core.errors import NotFoundError as NotFoundError
    from lorepath.core.errors import PolicyError as PolicyError
    from lorepath.core.errors import StoreError as StoreError
    from lorepath.core.model.items import Item as Item
    from lorepath.core.model.items import ItemWithTurns as ItemWithTurns
    from lorepath.core.model.items import MemoryNamespace as MemoryNamespace
    from lorepath.core.model.items import RelevantFile as RelevantFile
    from lorepath.core.model.items import Source as Source
    from lorepath.core.model.packages import ContextActivation as ContextActivation
    from lorepath.core.model.packages import ContextPackage as ContextPackage
    from lorepath.core.model.packages import ContextPackageItem as ContextPackageItem
    from lorepath.core.model.packages import RetrievalRecipe as RetrievalRecipe
    from lorepath.core.model.packages import Withheld as Withheld
    from lorepath.core.model.reports import DistillBatch as DistillBatch
    from lorepath.core.model.reports import DistillReport as DistillReport
    from lorepath.core.model.reports import IngestError as IngestError
    from lorepath.core.model.reports import IngestReport as IngestReport
    from lorepath.ingest.agent_sources import AgentSource as AgentSource
    from lorepath.ingest.agent_sources import HistoryPreview as HistoryPreview
    from lorepath.llm.decide import Answer as Answer
    from lorepath.memories.conversation.live_thread import MergeResult as MergeResult
    from lorepath.memories.knowledge.subgraph import GraphDiff as GraphDiff
    from lorepath.memories.knowledge.subgraph import Subgraph as Subgraph
    from lorepath.memories.notes.note_lookup import Note as Note
    from lorepath.memories.persona.observations import PersonaOverview as PersonaOverview
    from lorepath.memories.persona.pack import PersonaPack as PersonaPack
    from lorepath.memories.persona.portrait import PortraitLine as PortraitLine
    from lorepath.memories.persona.review_queue import Proposal as Proposal
    from lorepath.memories.reasoning.decision_sync import SyncReport as SyncReport
    from lorepath.memories.reasoning.results import Affected as Affected
    from lorepath.memories.reasoning.results import Decision as Decision
    from lorepath.memories.reasoning.results import Impact as Impact
    from lorepath.memories.reasoning.results import Why as Why
    from lorepath.recall.saved_packages import Change as Change
    from lorepath.workspace.blueprint.fields import Blueprint as Blueprint
    from lorepath.workspace.blueprint.output import Explanation as Explanation
    from lorepath.workspace.distill_state import DistillStatus as DistillStatus
    from lorepath.workspace.limits import Usage as Usage

__version__ = "0.2.0"

# Each module, with the names that it gives.
_EXPORTS = {
    "admin.blueprint_plan": "Plan",
    "admin.check": "CheckReport",
    "admin.doctor": "DoctorReport",
    "admin.embeddings": "SemanticStatus",
    "admin.export_format": "TransferReport",
    "admin.forget": "ForgetReport",
    "admin.gc": "GcReport",
    "admin.share_notes": "ShareReport",
    "admin.status": "Status",
    "admin.sync.exchange": "SyncResult",
    "admin.sync.state": "SyncStatus",
    "api.blueprint_latency": "MeasureReport",
    "api.blueprints": "Validation",
    "api.memory": "Memory",
    "api.packages": "PackageDiff PackageSummary",
    "api.projects": "Project",
    "api.threads": "Fact Thread ThreadTree",
    "core.errors": "BlueprintError InputError IntegrityError LimitError LorepathError ModelError NotFoundError"
    " PolicyError StoreError",
    "core.model.items": "Item ItemWithTurns MemoryNamespace RelevantFile Source",
    "core.model.packages": "ContextActivation ContextPackage ContextPackageItem RetrievalRecipe Withheld",
    "core.model.reports": "DistillBatch DistillReport IngestError IngestReport",
    "ingest.agent_sources": "AgentSource HistoryPreview",
    "llm.decide": "Answer",
    "memories.conversation.live_thread": "MergeResult",
    "memories.knowledge.subgraph": "GraphDiff Subgraph",
    "memories.notes.note_lookup": "Note",
    "memories.persona.observations": "PersonaOverview",
    "memories.persona.pack": "PersonaPack",
    "memories.persona.portrait": "PortraitLine",
    "memories.persona.review_queue": "Proposal",
    "memories.reasoning.decision_sync": "SyncReport",
    "memories.reasoning.results": "Affected Decision Impact Why",
    "recall.saved_packages": "Change",
    "workspace.blueprint.fields": "Blueprint",
    "workspace.blueprint.output": "Explanation",
    "workspace.distill_state": "DistillStatus",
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
    from lorepath.api.memory import Memory

    memory = Memory(
        store, project=project, blueprint=blueprint, cwd=cwd, channel=channel, clock=clock, wait_seconds=wait_seconds
    )
    try:
        memory._workspace.store.size()  # What is there may not be a store that this version can read.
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
