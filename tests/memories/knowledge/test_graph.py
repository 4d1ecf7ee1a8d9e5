import json
from xml.etree import ElementTree

import pytest

import lorepath


def triples(found):
    names = {each.id: each.title or each.text for each in found.nodes}
    return {(names[edge.source], edge.relation, names[edge.target]) for edge in found.edges}


def values(memory, **when):
    return {each.details["value"]: each.status for each in memory.graph.query(kinds="fact", **when).nodes}


@pytest.fixture
def graph(memory):
    for name in ("web", "billing", "ledger"):
        memory.graph.add("module", name, aliases=f"{name} service")
    memory.graph.link("web", "uses", "billing")
    memory.graph.link("Billing Service", "depends_on", "ledger")
    return memory.graph


def test_walks_go_by_depth_direction_edge_kind_and_time(graph, clock):
    uses, needs = ("web", "uses", "billing"), ("billing", "depends_on", "ledger")
    assert triples(graph.neighbors("web")) == {uses}
    assert triples(graph.neighbors("web", depth=2)) == triples(graph.query(kinds="module")) == {uses, needs}
    assert triples(graph.neighbors("billing", direction="out")) == {needs}
    assert triples(graph.neighbors("billing", relations="uses")) == triples(graph.query(relations="uses")) == {uses}
    clock.advance(10)
    graph.link("web", "uses", "ledger")
    assert triples(graph.query(relations="uses", since="2026-06-05")) == {("web", "uses", "ledger")}
    assert triples(graph.neighbors("web", as_of="2026-06-05")) == {uses}
    assert not graph.neighbors("web", depth=5, limit=3).truncated


def test_a_path_is_shortest_and_in_order(graph):
    assert [each.title for each in graph.path("ledger", "web").nodes] == ["ledger", "billing", "web"]
    assert graph.path("ledger", "web", direction="out").nodes == ()
    assert graph.path("web", "ledger", max_depth=1).truncated
    graph.link("web", "uses", "ledger")
    assert len(graph.path("web", "ledger").edges) == 1


def test_a_project_adds_its_own_words_under_a_prefix(graph):
    graph.add("shop:warehouse", "Leeds")
    graph.link("web", "shop:ships_from", "leeds")
    assert triples(graph.neighbors("web", kinds="shop:warehouse")) == {("web", "shop:ships_from", "Leeds")}
    with pytest.raises(lorepath.IntegrityError, match="prefix"):
        graph.link("web", "ships_from", "leeds")
    with pytest.raises(lorepath.IntegrityError, match="no-cycle"):
        graph.link("ledger", "depends_on", "billing")


def test_split_undoes_a_merge(graph):
    graph.add("module", "payments")
    before = graph.snapshot()
    for name in ("billing", "payments"):
        graph.merge("billing", "payments")
        assert triples(graph.neighbors("web", depth=2)) == {
            ("web", "uses", "payments"),
            ("payments", "depends_on", "ledger"),
        }
        assert graph.split(name) == 1
        assert graph.snapshot() == before
    with pytest.raises(lorepath.InputError, match="nothing to split"):
        graph.split("billing")


def test_a_shared_name_lists_its_candidates_and_joins_nothing(graph):
    other = graph.add("api", "billing")
    with pytest.raises(lorepath.NotFoundError, match=other):
        graph.neighbors("billing")
    assert graph.neighbors(other).edges == ()


def test_a_stated_name_comes_before_a_documents(repo, memory, graph):
    repo.write("docs/billing.md", "# Billing\n\nHow invoices are made.\n")
    memory.ingest()
    assert graph.neighbors("billing").nodes[0].kind == "module"


def test_the_newer_fact_wins_whichever_arrives_first(memory):
    memory.graph.fact("staging", "region", "us", at="2026-03-01")
    memory.graph.fact("Staging", "Region", "eu", at="2026-01-01")
    assert values(memory) == {"us": "active"}
    assert values(memory, as_of="2026-02-01") == {"eu": "active"}
    memory.graph.fact("staging", "region", "us", at="2026-05-01")
    memory.graph.fact("staging", "region", "asia", at="2026-04-01")
    assert values(memory) == {"us": "active"}


def test_the_more_confident_fact_wins_and_the_loser_stays_visible(memory):
    rule = {"on_conflict": "higher_confidence_wins"}
    memory.graph.fact("staging", "region", "eu", confidence=0.9, at="2026-01-01", **rule)
    memory.graph.fact("staging", "region", "us", confidence=0.5, at="2026-03-01", **rule)
    assert values(memory) == {"eu": "active"}
    assert values(memory, as_of="2026-04-01") == {"eu": "active", "us": "outranked"}


def test_both_facts_can_be_kept_and_flagged_until_one_is_stated_again(memory):
    for region in ("eu", "us"):
        memory.graph.fact("staging", "region", region, on_conflict="keep_both")
    assert values(memory) == {"eu": "disputed", "us": "disputed"}
    memory.graph.fact("staging", "region", "eu")
    assert values(memory) == {"eu": "active"}


def test_rows_are_imported_once_with_their_source_or_not_at_all(repo, memory):
    rows = [{"source": "a", "relation": "uses", "target": "b", "confidence": 0.5}, {"name": "a", "kind": "api"}]
    repo.write("rows.json", json.dumps(rows))
    memory.graph.import_rows("rows.json")
    before = memory.graph.snapshot()
    assert [(edge.provenance.path, edge.confidence) for edge in before.edges] == [("rows.json", 0.5)]
    memory.graph.import_rows("rows.json")
    with pytest.raises(lorepath.InputError, match="nothing was imported"):
        memory.graph.import_rows([{"name": "c"}, {"source": "a", "relation": "likes", "target": "c"}])
    assert memory.graph.snapshot() == before


def test_snapshots_are_compared(graph, cli):
    cli("graph", "snapshot", "old.json")
    graph.add("module", "web", text="The shop front", aliases="web service")
    graph.link("web", "uses", graph.add("api", "search"))
    found = cli.json("graph", "diff", "old.json")
    assert [[each["title"] for each in found[key]] for key in ("added", "changed", "removed")] == [
        ["search"],
        ["web"],
        [],
    ]
    assert len(found["added_edges"]) == 1
    assert cli.json("graph", "check") == {"ok": True, "problems": []}


@pytest.mark.parametrize(
    "name",
    ['"] --> x["', "<script>&amp;]]>", "a\nclick n1 href", "%%{init: {}}%%", "\x00\x1b\uffff`x`", "direction TB"],
)
def test_hostile_text_stays_text_in_mermaid_and_graphml(memory, name):
    found = memory.graph.neighbors(memory.graph.add("entity", name, labels=name))
    _, line = found.to_mermaid().split("\n")
    label = line.partition('["')[2].removesuffix('"]')
    assert not set(label) & set('"<>[]{}%`&\x00\x1b')
    assert "direction " not in label
    assert len(ElementTree.fromstring(found.to_graphml()).findall(".//{*}node")) == 1
