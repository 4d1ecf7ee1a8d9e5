"""Speed, each figure beside its baseline from the same run. Name parts to run only those."""

import argparse
import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import cycle
from pathlib import Path

import lorepath
from bench import inputs
from bench.home import throwaway_home
from bench.report import table
from lorepath.admin.synthetic_store import Synthetic
from lorepath.api.blueprint_latency import timed
from lorepath.core.model.ids import make_id

LOREPATH = str(Path(sys.executable).with_name("lorepath"))
QUERIES = 200
SPARED = "SQLite FTS5, spared the stop words"


def p95(run: Callable[[str], object], inputs: list[str]) -> float:
    each = cycle(inputs)
    return statistics.quantiles(timed(lambda: run(next(each)), len(inputs)), n=20)[-1]


def process(command: list[str], work: Path, stdin: str = "") -> tuple[float, float]:
    """Seconds and peak megabytes of a whole process."""
    started = time.perf_counter()
    child = subprocess.Popen(
        command, cwd=work, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    child.stdin.write(stdin.encode())
    child.stdin.close()
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def filled(work: Path, store: str, items: int) -> tuple[lorepath.Memory, list[str]]:
    prose, chat = inputs.Prose(), work / f"chat-{items}.jsonl"
    queries = [prose.query() for _ in range(QUERIES)]
    if not chat.exists():
        inputs.write_chat(chat, prose, items)
    memory = lorepath.open(store, cwd=work)
    memory.ingest([chat])
    return memory, queries


def other_engines(texts: list[str], queries: list[str]) -> dict[str, float]:
    import bm25s
    import Stemmer
    import tantivy

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5(text, tokenize=porter)")
        db.executemany("INSERT INTO t VALUES (?)", ((each,) for each in texts))
        sql = "SELECT text FROM t WHERE t MATCH ? ORDER BY bm25(t) LIMIT 10"
        times = {"SQLite FTS5": p95(lambda query: db.execute(sql, (" OR ".join(query.split()),)).fetchall(), queries)}
        spared = list(map(inputs.without_stop_words, queries))
        times[SPARED] = p95(lambda query: db.execute(sql, (" OR ".join(query.split()),)).fetchall(), spared)
    index = tantivy.Index(tantivy.SchemaBuilder().add_text_field("text", stored=True, tokenizer_name="en_stem").build())
    writer = index.writer()
    for each in texts:
        writer.add_document(tantivy.Document(text=each))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()
    times["Tantivy"] = p95(
        lambda query: [searcher.doc(at) for _, at in searcher.search(index.parse_query(query, ["text"]), 10).hits],
        queries,
    )
    quiet, retriever = {"stemmer": Stemmer.Stemmer("english"), "show_progress": False}, bm25s.BM25()
    retriever.index(bm25s.tokenize(texts, **quiet), show_progress=False)
    times["bm25s"] = p95(
        lambda query: retriever.retrieve(bm25s.tokenize(query, **quiet), k=10, show_progress=False), queries
    )
    return times


def search(work: Path, items: int) -> None:
    memory, queries = filled(work, str(work / f"search-{items}.db"), items)
    # Warm means that the process has served other queries, not that it has seen these.
    prose = inputs.Prose(seed=1)
    warming, fresh = ([prose.query() for _ in range(count)] for count in (1000, QUERIES))
    for query in warming:
        memory.search(query)
    own = {"Lorepath `search`": p95(memory.search, queries), "Lorepath `recall`": p95(memory.recall, fresh)}
    texts = [json.loads(line)["content"] for line in (work / f"chat-{items}.jsonl").read_text("utf-8").splitlines()]
    # At ten times the size, FTS5 takes seconds for each query.
    times = other_engines(texts, queries[: QUERIES if items <= 1_000_000 else 40]) | own
    floor = own["Lorepath `search`"]
    rows = [
        (name, f"{ms:.2f}", *(f"{times[each] / ms:.1f}×" for each in ("SQLite FTS5", SPARED)), f"{ms / floor:.1f}×")
        for name, ms in times.items()
    ]
    columns = ("", "p95, ms", "Faster than FTS5", "Faster than FTS5 spared", "Beside `search`")
    table(f"Warm search, {items:,} items", columns, rows)


def remember(work: Path, items: int) -> None:
    """The items are notes' own memory here, so that each write extends the index that is large."""
    medians = {}
    for size in (1000, items):
        with lorepath.open(work / f"notes-{size}.db", cwd=work) as memory:
            made_up = Synthetic()
            made_up.fill(memory._workspace, "knowledge", size)
            medians[size] = statistics.median(
                timed(lambda memory=memory, made_up=made_up: memory.remember(made_up.text(14)), 200)
            )
    table(
        "One `remember`",
        ("Items", "Median, ms", "Ratio"),
        [(f"{size:,}", f"{ms:.2f}", f"{ms / medians[1000]:.2f}×") for size, ms in medians.items()],
    )


def graphs(work: Path, items: int) -> None:
    with lorepath.open(work / "graphs.db", cwd=work) as memory:
        made_up = Synthetic()
        for name, size in (("reasoning", items // 5), ("knowledge", items), ("conversation", items * 4)):
            made_up.fill(memory._workspace, name, size)

        def sample(kind: str, size: int) -> list[str]:
            return [make_id(kind, made_up.random.randrange(size)) for _ in range(QUERIES)]

        rows = [
            (
                f"`why` by id, {items // 5:,} reasoning nodes",
                p95(memory.decisions.why, sample("decision", items // 25)),
                50,
            ),
            (
                f"Two hops, {items:,} knowledge nodes",
                p95(lambda node: memory.graph.neighbors(node, depth=2), sample("module", items)),
                150,
            ),
            (
                f"Hot window of a 100,000-event thread, {items * 4:,} events",
                p95(memory.threads.window, sample("thread", 1)),
                20,
            ),
        ]
    table(
        "Graph reads",
        ("", "p95, ms", "The reference blueprint allows"),
        [(name, f"{ms:.2f}", limit) for name, ms, limit in rows],
    )


def _write_for(store: str, work: Path, seconds: float) -> int:
    with lorepath.open(store, project="writes", cwd=work) as memory:
        end, written, made_up = time.perf_counter() + seconds, 0, Synthetic(os.getpid())
        while time.perf_counter() < end:
            memory.remember(made_up.text(14))
            written += 1
    return written


def postgres(work: Path, items: int) -> None:
    from tests.cluster import Cluster

    cluster, rows = Cluster(durable=True), []
    try:
        for name, store in (("SQLite", str(work / f"search-{items}.db")), ("PostgreSQL", cluster.new_database())):
            memory, queries = filled(work, store, items)
            took = p95(memory.search, queries)
            memory.close()
            with ProcessPoolExecutor(8) as pool:
                written = sum(pool.map(_write_for, [store] * 8, [work] * 8, [5.0] * 8))
            rows.append((name, f"{took:.2f}", f"{written / 5:.0f}"))
    finally:
        cluster.remove()
    table(f"Engines, {items:,} items", ("", "Warm `search` p95, ms", "Writes a second, eight clients"), rows)


PARTS = {each.__name__: each for each in (search, remember, graphs, postgres)}


@throwaway_home()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="times the usual 250,000 items")
    parser.add_argument("--work", type=Path, help="a folder in which to keep inputs and stores between runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = (given.work or Path(folder)).resolve()
        work.mkdir(exist_ok=True)
        for name in given.parts or PARTS:
            PARTS[name](work, int(given.scale * 250_000))


if __name__ == "__main__":
    main()
