"""A file with 50,000 edges. Work is counted in nodes read, so that the tests need no clock."""

import pytest

import lorepath
from lorepath.api.group import workspace_of
from lorepath.core.model.ids import make_id
from lorepath.core.model.nodes import Link, Node
from lorepath.core.model.provenance import artifact
from lorepath.store.graph import Graph


@pytest.fixture
def hub(memory):
    workspace = workspace_of(memory)  # No public call writes this many at once.
    with workspace.write() as writer:
        file = artifact(workspace.project, "core.py")
        links = (Link("affects", file.id),)
        decisions = [Node(id=make_id(each), kind="decision", origin="tool", links=links) for each in range(50_000)]
        writer.put(workspace.project, [file, *decisions])
    return decisions


def test_a_hub_gives_bounded_answers_that_say_they_were_cut(memory, hub, cli, monkeypatch):
    read, admit = [], Graph.admit
    monkeypatch.setattr(Graph, "admit", lambda graph, rows: read.extend(found := admit(graph, rows)) or found)
    around = memory.graph.neighbors("core.py", depth=2)
    assert (len(around.nodes), around.truncated) == (100, True)
    assert "was cut" in around.to_mermaid()
    assert "was cut" in around.to_graphml()
    assert memory.graph.query(relations="affects").truncated
    path = memory.graph.path(hub[0].id, hub[-1].id)
    assert [each.kind for each in path.nodes] == ["decision", "artifact", "decision"]
    for command in ("why", "impact"):
        assert cli.json(command, "core.py")["truncated"]
        assert "was cut" in cli(command, "core.py").stderr
    assert len(read) < 15_000
    with pytest.raises(lorepath.InputError):
        memory.graph.neighbors("core.py", limit=0)
