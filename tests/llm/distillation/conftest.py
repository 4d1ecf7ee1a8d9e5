import pytest

from lorepath.api.group import workspace_of
from lorepath.llm.distillation import replies, sessions
from lorepath.llm.distillation.request import request_for
from tests.llm.distillation.programs import Programs
from tests.memories.notes.agents import Agent


class Reader:
    """It stands where the model does, for the latest session."""

    def __init__(self, memory):
        self.workspace = workspace_of(memory)

    def request(self, place=-1):
        with self.workspace.read(action="send") as graph:
            session = sessions.sessions_of(self.workspace, graph)[place]
            return request_for(self.workspace, graph, sessions.events_after(graph, session))

    def reply(self, *notes, confirms=(), place=-1):
        return replies.take_notes(self.workspace, self.request(place), replies.Reply([*notes], [*confirms]))


@pytest.fixture
def agent(memory, repo):
    repo.commit("Start", {"src/cart.py": "raise SystemExit('the cart is sealed')\n", "docs/run.md": "make serve\n"})
    return Agent(memory)


@pytest.fixture
def reader(memory):
    return Reader(memory)


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    return Programs(tmp_path / "bin", monkeypatch)


@pytest.fixture
def three(agent):
    """Three finished sessions of Claude Code."""
    agent.memory.ingest([agent.write(f"Weigh crate {number}.") for number in (1, 2, 3)])
