"""A whole ingest: what hooks have left unread, then the sources, then their vectors."""

import math
import os
from collections.abc import Sequence
from typing import TypedDict, Unpack

from lorepath.admin.embeddings import after_ingest
from lorepath.api.capture import HookCapture
from lorepath.core.model.reports import IngestReport, Progress
from lorepath.ingest.pipeline import ingest
from lorepath.workspace.workspace import Workspace


class Options(TypedDict, total=False):
    """The switches of the pipeline's `ingest`."""

    history: bool
    all_projects: bool
    strict: bool
    reread: bool
    remember: bool
    folder: bool


def read_sources(
    workspace: Workspace,
    paths: Sequence[str | os.PathLike[str]] = (),
    *,
    exclude: Sequence[str] = (),
    progress: Progress | None = None,
    embed_seconds: float | None = None,
    **options: Unpack[Options],
) -> IngestReport:
    """Read these paths, or with none the project and every source given before."""
    left_by_hooks = HookCapture(workspace).catch_up(math.inf)
    report = ingest(workspace, paths, exclude=exclude, progress=progress, **options)
    report.include(left_by_hooks)
    report.notices += after_ingest(workspace, embed_seconds, options.get("all_projects", False), progress)
    return report
