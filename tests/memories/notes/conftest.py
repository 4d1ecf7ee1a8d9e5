import pytest

from tests.memories.notes.agents import Agent


@pytest.fixture
def agent(memory):
    return Agent(memory)
