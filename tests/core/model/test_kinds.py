import msgspec
import pytest

import lorepath
from lorepath.api.group import workspace_of
from lorepath.core.model.data import CallData, Data, EventData, Option, TurnData
from lorepath.core.model.kinds import ADD, KINDS, kind_of, kinds_with
from lorepath.core.model.nodes import Node
from tests.readers.transcripts.test_claude_code import WORK
from tests.surroundings import write_lines

ODD = [None, True, 0, 7, 1.5, "", "x", [], [1, None], ["a", {"b": 2}], {}, {"text": [1]}, 1 << 62]


def node(**data):
    return Node(id="0" * 14, kind="turn", origin="human", data=data)


def test_data_of_the_declared_types_is_read_as_it_is():
    call = CallData.of(node(tool="Bash", paths=["a.py"], exit_status=2, mine={"any": 1}))
    assert call == CallData(tool="Bash", paths=("a.py",), exit_status=2)


def test_odd_types_are_upgraded_and_spare_their_neighbours():
    call = CallData.of(node(tool=5, paths="a.py", failed="yes", passed=0, exit_status="2", cwd=None, command="ls"))
    assert call == CallData(tool="5", paths=("a.py",), failed=True, passed=False, exit_status=2, command="ls")
    assert CallData.of(node(exit_status="killed")).exit_status is None
    assert TurnData.of(node(stock=1, scripted=[])) == TurnData(stock=True)
    options = EventData.of(node(options=["red", {"text": 2, "description": None}])).options
    assert options == (Option("red"), Option("2"))


@pytest.mark.parametrize("shape", Data.__subclasses__())
def test_any_value_under_any_key_reads_as_the_declared_type(shape):
    for field in msgspec.structs.fields(shape):
        for value in ODD:
            read = getattr(shape.of(node(**{field.encode_name: value})), field.name)
            assert msgspec.convert(msgspec.to_builtins(read), field.type) == read


def test_a_programs_own_data_is_kept_as_given_and_breaks_no_read(memory):
    keys = {name for shape in Data.__subclasses__() for name in shape.__struct_encode_fields__}
    data = dict.fromkeys(keys - {"paths", "options", "aside", "repeats"}, 7) | {"mine": {"a": [1]}}
    ids = [
        memory.threads.append("t", "No, use tabs.", kind=kind, data=data) for kind in kinds_with(ADD, "conversation")
    ]
    assert memory.show(ids[0]).details.items() >= {"tool": 7, "form": 7, "mine": {"a": [1]}}.items()
    assert ids[0] in {each.id for each in memory.search("tabs", k=50)}
    assert memory.threads.facts("t")[0].key == "tests"
    assert "tabs" in memory.threads.compact("t").text


def test_a_projects_own_kind_is_plain_knowledge():
    kind = kind_of("shop:cold_store")
    assert (kind.memory, kind.label, kind.retention, kind.flags) == ("knowledge", "shop:cold store", "raw", 0)


def test_what_lorepath_writes_has_the_keys_and_types_that_its_kind_declares(store, repo):
    repo.commit(files={"web/AGENTS.md": "- Use pnpm.\n", "http.py": "TIMEOUT = 5\n"})
    with lorepath.open(store, project="shop") as memory:
        memory.ingest([".", write_lines("log.jsonl", WORK)])
        memory.decisions.confirm(
            memory.decisions.record("Time out", because="Speed", assume="Fast", evidence="http.py:1")
        )
        memory.graph.fact("shop", "port", "80")
        memory.threads.assert_fact("live", "port", "80")
        memory.threads.compact("s1")
        memory.packages.activate(memory.recall("pnpm", save=True).id, thread="s1")
        with workspace_of(memory).read() as graph:
            nodes = [each.node for each in graph.of_kind(*KINDS) if each.data]
    assert len({each.kind for each in nodes}) >= 18
    for each in nodes:
        assert each.data.keys() <= set(KINDS[each.kind].data.__struct_encode_fields__), each.kind
        msgspec.convert(each.data, KINDS[each.kind].data)
