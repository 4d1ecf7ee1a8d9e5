"""Lorepath in a plain agent loop: recall before each answer, and keep both turns after it.

Run it with `python examples/agent_loop.py`. It needs no key, and keeps its store in a temporary folder.
"""

import tempfile
from pathlib import Path

import lorepath


def model(context: str, prompt: str) -> str:
    """Stands in for a call to a language model."""
    return "I will keep the totals in cents." if "cents" in context + prompt else "I will keep the totals as floats."


def answer(memory: lorepath.Memory, thread: str, prompt: str) -> str:
    package = memory.recall(prompt, max_tokens=800)
    reply = model(package.text, prompt)
    memory.threads.append(thread, prompt, role="user")
    memory.threads.append(thread, reply, role="assistant")
    return reply


with tempfile.TemporaryDirectory() as folder, lorepath.open(Path(folder, "memory.db"), project="shop") as memory:
    for thread, prompt in [
        ("monday", "Add totals to the invoices."),
        ("monday", "No, never use floats for invoice totals. Use integer cents."),
        ("tuesday", "Add a discount to the invoice totals."),
    ]:
        print(f"{thread}> {prompt}\n{answer(memory, thread, prompt)}\n")
