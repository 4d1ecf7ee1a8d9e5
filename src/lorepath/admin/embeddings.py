"""The making of the vectors that search by meaning lacks.

The model runs after a write has committed and never inside one. Each small batch commits, so any run can be cut short.
"""

import os
import random
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Literal

import numpy as np
from msgspec import Struct

from lorepath.core.errors import LorepathError, ModelError
from lorepath.core.model.kinds import Kind, memory_of
from lorepath.core.model.reports import Progress
from lorepath.core.model.vocabulary import MEMORIES
from lorepath.search import embedding_model
from lorepath.search.corpus import corpus_of
from lorepath.search.semantic import STORED, texts_of, worth_embedding
from lorepath.store import index_upgrade, schema, vectors
from lorepath.store.rows import load, rows_where
from lorepath.workspace import embedding_choice
from lorepath.workspace.workspace import Workspace

# The nodes in a batch. On the replay's histories that is about a second of one core.
_BATCH = 16
_WORKERS = min(os.cpu_count() or 1, 8)
_SLICE_SECONDS = 3.0
_AFTER_CONCLUSIONS = {Kind.TURN: 2, Kind.COMMIT: 2, Kind.PLAN: 3, Kind.SECTION: 4, Kind.TRANSITION: 5}


class SemanticStatus(Struct, frozen=True, kw_only=True):
    """The state of search by meaning: whether it is on, and how far embedding has come."""

    on: bool = False
    set_by: Literal["environment", "command", "blueprint"] = "blueprint"
    embedded: int = 0
    waiting: int = 0
    """Items that are found by their words alone until they are embedded."""
    model_present: bool = False


class Embedder:
    """The maker of one workspace's missing vectors."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def status(self, *, all_projects: bool = False) -> SemanticStatus:
        """Return whether search by meaning is on, and how many items are embedded or waiting."""
        set_by = embedding_choice.adapter_override(self._workspace)[0]
        if not (memories := embedding_choice.memories_with(self._workspace.blueprints, "minilm", "optional")):
            return SemanticStatus(set_by=set_by)
        total, waiting = self._backlog(memories, all_projects)
        counts = {"embedded": total - len(waiting), "waiting": len(waiting)}
        return SemanticStatus(on=True, set_by=set_by, model_present=embedding_model.is_present(), **counts)

    def embed(
        self, *, seconds: float | None = None, all_projects: bool = False, progress: Progress | None = None
    ) -> int:
        """Embed what is waiting, the most useful first, for about so long at most. Returns how many items remain."""
        if not (memories := embedding_choice.memories_with(self._workspace.blueprints, "minilm")):
            return 0
        model = embedding_model.load(download=True)
        index_upgrade.reindex_if_due(self._workspace.store, progress)
        waiting, done = self._backlog(memories, all_projects)[1], 0
        started = time.monotonic()
        with ThreadPoolExecutor(_WORKERS) as pool:
            while done < len(waiting) and (seconds is None or time.monotonic() - started < seconds):
                self._embed_batch(model, waiting[done : done + _BATCH], pool)
                done = min(done + _BATCH, len(waiting))
                if progress:
                    progress("Vectors", done, len(waiting))
        return len(waiting) - done

    @contextmanager
    def in_background(self, pause: float) -> Iterator[None]:
        """Keep embedding on one core while the block runs, looking for more every `pause` seconds or so."""
        stop = threading.Event()
        worker = threading.Thread(target=self._keep_up, args=(stop, pause), daemon=True)
        worker.start()
        try:
            yield
        finally:
            stop.set()
            worker.join()

    def _keep_up(self, stop: threading.Event, pause: float) -> None:
        """Embed until stopped, one process at a time: each starts after a pause in which no other saved a vector."""
        seen = None
        while True:
            # A busy store or a missing model is for a command to report. Here it only puts the work off.
            with suppress(LorepathError, OSError):
                if self._stamp() == seen:
                    self._work_alone(stop)
                seen = self._stamp()
            if stop.wait(pause * random.uniform(0.5, 1.5)):
                return

    def _work_alone(self, stop: threading.Event) -> None:
        memories, stamp = embedding_choice.memories_with(self._workspace.blueprints, "minilm"), self._stamp()
        if not memories or index_upgrade.is_due(self._workspace.store):
            return
        waiting = self._backlog(memories, all_projects=False)[1]
        with ThreadPoolExecutor(1) as pool:
            for start in range(0, len(waiting), _BATCH):
                before, after = self._embed_batch(
                    embedding_model.load(download=False), waiting[start : start + _BATCH], pool
                )
                if before != stamp or stop.is_set():
                    return
                stamp = after

    def _stamp(self) -> str:
        return self._workspace.store.ask(vectors.stamp)

    def _backlog(self, memories: frozenset[str], all_projects: bool) -> tuple[int, list[int]]:
        """Return how many nodes are worth embedding, and those that still wait, in the order in which to take them."""
        with self._workspace.read(all_projects=all_projects, governed=False) as graph:
            corpus = corpus_of(graph, MEMORIES)
            seqs = np.unique(corpus.column("seq", np.flatnonzero(worth_embedding(corpus, memories)))).tolist()
            return len(seqs), [each.seq for each in sorted(vectors.lacking(graph, seqs), key=_urgency)]

    def _embed_batch(self, model: embedding_model.MiniLM, seqs: list[int], pool: ThreadPoolExecutor) -> tuple[str, str]:
        """Embed and save a batch, and return the store's stamp before and after saving."""
        store = self._workspace.store
        while True:
            with store.reading() as tx:
                epoch = schema.get_meta(tx, "epoch")
                nodes = load(tx, rows_where(tx, "seq", [each.seq for each in vectors.lacking(tx, seqs)]))
            made = pool.map(model.embed, [texts_of(each.node) for each in nodes])
            rows = [(each.seq, matrix.astype(STORED).tobytes()) for each, matrix in zip(nodes, made, strict=True)]
            with store.writing() as log:
                # Text that was redacted meanwhile must not live on in a vector.
                if schema.get_meta(log, "epoch") == epoch:
                    before = vectors.stamp(log)
                    vectors.save(log, rows)
                    return before, vectors.stamp(log)


def after_ingest(
    workspace: Workspace, seconds: float | None, all_projects: bool, progress: Progress | None
) -> list[str]:
    """Embed for as long as this caller can be kept waiting. Returns what to tell them."""
    set_by = embedding_choice.adapter_override(workspace)[0]
    if seconds is None and not _expects_everything(workspace.channel, set_by):
        seconds = 0 if workspace.channel == "hook" else _SLICE_SECONDS
    try:
        everywhere = all_projects or set_by == "environment"
        left = Embedder(workspace).embed(seconds=seconds, all_projects=everywhere, progress=progress)
    except ModelError as error:
        embedding_choice.failed(workspace.blueprints, error)
        return []
    how = "`lorepath semantic on` embeds them now; otherwise the MCP server and each ingest carry on"
    return [f"Items found by their words alone for now: {left:,}. {how}."] if left else []


def _expects_everything(channel: str, set_by: str) -> bool:
    """Return whether the caller expects all to be embedded when `ingest` returns.

    A program queries at once, and so does a script that asked for embeddings itself.
    """
    return channel not in ("cli", "mcp", "hook") or (
        channel == "cli" and set_by != "command" and not sys.stderr.isatty()
    )


def _urgency(node: vectors.Lacking) -> tuple[int, int]:
    """Return a node's sort key for embedding, the latest first within a rank.

    The ranks are: decisions and rules; conclusions and facts; prompts and commits; plans; documents.
    """
    if memory_of(node.kind) in ("reasoning", "persona"):
        return 0, -node.seq
    return 1 if (node.kind, node.origin) == (Kind.TURN, "agent") else _AFTER_CONCLUSIONS.get(node.kind, 1), -node.seq
