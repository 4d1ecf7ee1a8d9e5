"""Write the made-up history that the manual's examples use: a small repository, and four sessions of Claude Code.

`python examples/shop.py FOLDER` makes FOLDER a home with the checkout in `shop`. Try it with `HOME=FOLDER lorepath …`.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

PAYMENTS = """\
from shop.http import post


def charge(order):
    return post("/charges", order, retries=3)
"""
FILES = {
    "README.md": "# Shop\n\nA small web shop. The card gateway takes the payments.\n",
    "AGENTS.md": "# Dependencies\n\n- Write small helpers by hand rather than add a dependency.\n",
    "shop/payments.py": PAYMENTS,
    "shop/cart.py": "def total(lines):\n    return sum(line.cents for line in lines)\n",
    "shop/invoices.py": "def number(order):\n    return f'INV-{order.id}'\n",
    "shop/stock.py": "def is_low(item):\n    return item.count < 0\n",
    "tests/test_payments.py": "from shop.payments import charge\n",
}
REASON = "`charge` must never be retried, because a second POST bills the card again."
SESSIONS = [
    # The day, the request, the edit (file, old text, new text) and the commit's message.
    (2, "The cart total ignores quantities.", ("cart", "line.cents", "line.cents * line.count"), "Count quantities"),
    (3, "Pad the invoice numbers to six digits.", ("invoices", "order.id", "order.id:06"), "Pad invoice numbers"),
    (
        5,
        "A customer was billed twice for one order. Find out why.",
        ("payments", "retries=3", "retries=0"),
        f"Stop retrying charges\n\n{REASON}",
    ),
    (9, "Warn when fewer than five items are in stock.", ("stock", "< 0", "< 5"), "Warn of low stock"),
]


def git(shop: Path, day: int, *arguments: str) -> str:
    when = f"2026-03-{day:02}T10:00:30Z"
    environ = {
        "PATH": os.environ["PATH"],
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_DATE": when,
        "GIT_COMMITTER_DATE": when,
    }
    return subprocess.run(["git", *arguments], cwd=shop, env=environ, check=True, capture_output=True, text=True).stdout


def work(shop: Path, day: int, request: str, edit: tuple[str, str, str], message: str) -> list[tuple[str, object]]:
    """Make one session's change, and return its messages. Each session first runs the tests in the wrong way."""
    name, old, new = edit
    file = shop / f"shop/{name}.py"
    file.write_text(file.read_text().replace(old, new))
    committed = git(shop, day, "commit", "-am", message)
    calls = [
        ("Edit", {"file_path": str(file), "old_string": old, "new_string": new}, "The file has been updated."),
        ("Bash", {"command": "pytest tests"}, "Exit code 4\nModuleNotFoundError: No module named 'shop'"),
        ("Bash", {"command": "uv run pytest tests"}, "12 passed in 0.4s"),
        ("Bash", {"command": f"git commit -am '{message}'"}, committed),
    ]
    messages: list[tuple[str, object]] = [("user", request)]
    for number, (tool, given, output) in enumerate(calls):
        call, failed = f"{day}-call-{number}", output.startswith("Exit code")
        messages += [
            ("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": given}]),
            ("user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}]),
        ]
    messages.append(("assistant", f"That is fixed in shop/{name}.py, and the tests pass."))
    if name != "payments":
        messages.append(("user", "Always show me the diff before you commit."))
    return messages


def write_history(home: Path) -> Path:
    """Write the checkout and the transcripts under `home`, and return the checkout."""
    shop = home.resolve() / "shop"
    for path, text in FILES.items():
        (shop / path).parent.mkdir(parents=True, exist_ok=True)
        (shop / path).write_text(text)
    git(shop, 1, "init", "-b", "main")
    git(shop, 1, "config", "user.name", "Ada")
    git(shop, 1, "config", "user.email", "ada@example.com")
    git(shop, 1, "add", ".")
    git(shop, 1, "commit", "-m", "Start the shop")
    transcripts = home / ".claude/projects" / re.sub(r"\W", "-", str(shop))
    transcripts.mkdir(parents=True)
    for day, *session in SESSIONS:
        date = f"2026-03-{day:02}"
        records = (
            {"type": role, "message": {"role": role, "content": content}, "sessionId": date, "cwd": str(shop)}
            | {"uuid": f"{date}-{line}", "parentUuid": f"{date}-{line - 1}" if line else None}
            | {"timestamp": f"{date}T10:00:{line * 4:02}Z"}
            for line, (role, content) in enumerate(work(shop, day, *session))
        )
        (transcripts / f"{date}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    return shop


if __name__ == "__main__":
    print(write_history(Path(sys.argv[1])))
