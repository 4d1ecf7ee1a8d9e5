"""The log and its projections, on every engine."""

import itertools
from contextlib import closing, contextmanager

import numpy as np
import pytest

from lorepath.core.model.ids import make_id
from lorepath.core.model.nodes import Link, Node
from lorepath.store import audit, edge_pages, erasure, index, log
from lorepath.store.graph import Graph
from lorepath.store.store import Store, connect
from lorepath.store.view import View
from lorepath.store.writer import Writer
from tests.surroundings import stored_bytes

pytestmark = pytest.mark.both_engines

SCOPE = "shop"


@pytest.fixture
def opened(store):
    with closing(Store(connect(store))) as each:
        yield each


def fact(name, text=None, **fields):
    return Node(id=make_id(name), kind="fact", origin="human", text=text or str(name), **fields)


def put(store, *nodes, now=1000):
    with store.writing() as writing:
        Writer(writing, "owner", "api", now).put(SCOPE, nodes)


def erase(store, *names):
    ids = {make_id(name) for name in names}
    with store.writing() as writing:
        writer = Writer(writing, "owner", "api", 5000)
        erasure.record(writer, len(erasure.erase(writer, ids)), ids)


@contextmanager
def graph_of(store, **times):
    with store.reading() as tx:
        yield Graph(
            tx, View(scopes=frozenset({SCOPE}), checkouts=frozenset({""}), roots={}, clock=int, **times), {}, {}
        )


def texts(store, **times):
    with graph_of(store, **times) as graph:
        return sorted(each.node.text for each in graph.of_kind("fact"))


def test_sequence_numbers_have_no_gaps_and_are_never_reused(opened):
    put(opened, fact("heron"), fact("otter"))
    put(opened, fact("otter"))
    with pytest.raises(KeyboardInterrupt), opened.writing():
        put(opened, fact("bison"))
        raise KeyboardInterrupt
    erase(opened, "otter")
    put(opened, fact("finch"))
    with graph_of(opened) as graph:
        assert graph.db.query("SELECT seq FROM events ORDER BY seq") == [(1,), (2,), (3,), (4,)]
        assert {each.node.text: each.seq for each in graph.of_kind("fact")} == {"heron": 1, "finch": 4}


def test_when_something_held_is_kept_apart_from_when_it_was_learned(opened):
    put(opened, fact("day", "Monday", occurred_at=100), now=1000)
    put(opened, fact("day", "Friday", occurred_at=200), now=2000)
    assert texts(opened) == ["Friday"]
    assert [texts(opened, as_of=time) for time in (99, 100, 199, 200)] == [[], ["Monday"], ["Monday"], ["Friday"]]
    assert [texts(opened, known_at=time) for time in (999, 1999, 2000)] == [[], ["Monday"], ["Friday"]]
    assert texts(opened, as_of=300, known_at=1500) == ["Monday"]


def test_replay_mends_the_projections_and_does_not_disturb_a_reader(opened, store):
    put(opened, fact("heron"), fact("otter", links=(Link("mentions", make_id("heron")),)))
    with opened.writing() as writing:
        writing.db.execute("DROP TABLE edges")
        writing.db.execute("UPDATE tallies SET nodes = 99")
    with closing(Store(connect(store))) as reader, reader.reading():
        with opened.writing() as writing:
            log.replay(writing.db, writing.db)
        assert texts(reader) == ["heron", "otter"]
    with opened.reading() as tx:
        assert audit.differences(tx) == []


def test_a_revision_that_returns_is_stored_once_and_passes_the_audit(opened):
    for text in ("Monday", "Friday", "Monday"):
        put(opened, fact("day", text, source="calendar"))
    assert texts(opened) == ["Monday"]
    with opened.reading() as tx:
        assert sum(b"Monday" in payload for (payload,) in tx.db.query("SELECT payload FROM events")) == 1
        assert audit.differences(tx) == []


def test_erasure_reaches_the_past_the_disk_and_a_later_write(opened, store):
    put(opened, fact("secret", "quokka", occurred_at=100), fact("heron"))
    put(opened, fact("secret", "quokka again", occurred_at=200), now=2000)
    assert b"quokka" in stored_bytes(store)
    erase(opened, "secret")
    opened.scrub()
    put(opened, fact("secret", "quokka"))
    assert b"quokka" not in stored_bytes(store)
    assert texts(opened) == texts(opened, as_of=150) == texts(opened, known_at=1500) == ["heron"]
    with opened.reading() as tx:
        assert (audit.differences(tx), audit.missing_events(tx)) == ([], 0)


def test_the_index_is_exact_across_its_blocks(opened):
    total = index.POSTING_BLOCK + 3
    nodes = [fact(number, "heron heron" if number % 2 else "heron") for number in range(total)]
    cuts = (0, index.DOC_BLOCK - 1, index.DOC_BLOCK, index.POSTING_BLOCK - 1, total)
    for start, end in itertools.pairwise(cuts):
        put(opened, *nodes[start:end])
    gone = {0, index.DOC_BLOCK, index.POSTING_BLOCK - 1, index.POSTING_BLOCK}
    erase(opened, *gone)
    with opened.reading() as tx:
        (shard,) = index.shards_of(tx, [SCOPE])
        docs, counts = index.read_postings(tx, shard, ["heron"])["heron"]
        columns = np.frombuffer(b"".join(data for _, data in index.read_columns(tx, shard)), index.DOC)
    kept = [number for number in range(total) if number not in gone]
    assert (docs.tolist(), counts.tolist()) == (kept, [1 + number % 2 for number in kept])
    assert columns["id"][docs].tolist() == [int(nodes[number].id, 16) for number in kept]
    assert set(np.flatnonzero(columns["flags"] & index.ERASED).tolist()) == gone


def test_paging_gives_each_edge_and_node_once(opened):
    hub = fact("hub")
    links = [(Link("mentions", hub.id), Link("depends_on", source=hub.id)) for _ in range(1100)]
    spokes = [fact(number, links=each) for number, each in enumerate(links)]
    put(opened, hub, *spokes)
    expected = sorted(each.id for each in spokes)
    with graph_of(opened) as graph:
        assert sorted(edge.source for edge in graph.walk_edges(hub.id, "in")) == expected
        assert sorted(edge.target for edge in graph.walk_edges(hub.id, "out", ["depends_on"])) == expected
        paged = edge_pages.neighbours(graph, [hub.id], "in", edge_pages.EdgeFilter(kinds=["fact"]))
        assert sorted(each.id for _, each in paged) == expected
        assert len(graph.edges(expected, "out")) == len(spokes)
        assert edge_pages.degree(graph, [hub.id], "in", at_most=50) == 50
        assert len(graph.of_kind("fact")) == len(spokes) + 1
