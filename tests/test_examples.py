import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
README_NOTE = (EXAMPLES.parent / "README.md").read_text("utf-8").split("```")[1].removeprefix("text\n")


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("agent_loop.py", "Add a discount to the invoice totals.\nI will keep the totals in cents."),
        ("first_lesson.py", "What worked: `uv run pytest tests`."),
        ("first_note.py", README_NOTE),
        ("pydantic_ai_agent.py", "Floats lose pennies."),
    ],
)
def test_an_example_runs_and_uses_what_it_remembered(name, wanted):
    assert (
        wanted in subprocess.run([sys.executable, EXAMPLES / name], capture_output=True, text=True, check=True).stdout
    )
