"""Lorepath in pydantic-ai: a package in the instructions, and `why` as a tool.

Run it with `python examples/pydantic_ai_agent.py` after `pip install pydantic-ai-slim`. The test model needs no key:
it calls each tool and answers with the results. Put a real model's name in its place.
"""

import tempfile
from pathlib import Path

from pydantic_ai import Agent, RunContext
from pydantic_ai.models.test import TestModel

import lorepath

agent = Agent(TestModel(), deps_type=lorepath.Memory)


@agent.instructions
def remembered(context: RunContext[lorepath.Memory]) -> str:
    return context.deps.recall(str(context.prompt), max_tokens=800).text


@agent.tool
def why(context: RunContext[lorepath.Memory], query: str) -> list[str]:
    """Learn why something was chosen, and whether that still holds."""
    return [f"{each.title} ({each.status}): {each.reason}" for each in context.deps.decisions.why(query).decisions]


with tempfile.TemporaryDirectory() as folder, lorepath.open(Path(folder, "memory.db"), project="shop") as memory:
    memory.decisions.record("Keep invoice totals in integer cents", because="Floats lose pennies.")
    prompt = "Add a discount to the invoice totals."
    result = agent.run_sync(prompt, deps=memory)
    memory.threads.append("discounts", prompt, role="user")
    memory.threads.append("discounts", result.output, role="assistant")
    print(f"The model was told:\n{result.all_messages()[0].instructions}\n\nIt answered:\n{result.output}")
