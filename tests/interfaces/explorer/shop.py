"""The history of a made-up shop, which the browser tests and the screenshot in the docs share."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import lorepath
from tests.surroundings import Clock, Repository, chat, write_lines

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
LONG_PATH = "src/shop/payments/providers/bank_transfer/reconciliation_of_unmatched_statements.py"
PROPOSALS = (
    "Run the whole test suite before each commit.",
    "Keep commit subjects under sixty characters.",
    "Ask before adding a dependency.",
    "Write amounts of money as whole cents.",
    "Answer briefly, and lead with the result.",
    "Name branches after their ticket.",
)
_RECORD = """# 1. Keep all shop data in one SQLite file

Status: accepted

## Context

Two people run the shop, and neither wants to look after a database server.

## Decision

We will keep orders, stock and jobs in one SQLite file, which `src/store.py` opens.

## Consequences

A backup is a copy of one file.

## When to think again

Once a second machine has to take orders.
"""


def _call(tool, output="", *, failed=False, **arguments):
    return tool, arguments, output, failed


def _session(folder, root, name, day, *steps):
    """As Claude Code writes one. A step is a call, or a prompt with its answer."""
    messages = []
    for number, step in enumerate(steps):
        if len(step) == 2:
            messages += [("user", step[0]), ("assistant", [{"type": "text", "text": step[1]}])]
            continue
        (tool, arguments, output, failed), call = step, f"{name}-call-{number}"
        messages.append(("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}]))
        messages.append(("user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}]))
    start = datetime(2026, 5, day, 9, tzinfo=UTC)
    records = (
        {"type": role, "message": {"role": role, "content": content}, "cwd": str(root), "sessionId": name}
        | {"uuid": f"{name}-{line}", "parentUuid": f"{name}-{line - 1}" if line else None}
        | {"timestamp": (start + timedelta(minutes=line)).isoformat()}
        for line, (role, content) in enumerate(messages)
    )
    return write_lines(folder / f"{name}.jsonl", records)


def _sessions(folder, root, commit):
    stat = (
        _call("Bash", "Exit code 1\nunknown flag: --stat", failed=True, command="gh pr diff 7 --stat"),
        _call("Bash", "src/queue.py", command="gh pr diff 7 --name-only"),
    )
    suite = (
        _call("Bash", "Exit code 127\nbash: python: command not found", failed=True, command="python -m pytest"),
        _call("Bash", "31 passed", command="python3 -m pytest"),
    )
    edit = _call("Edit", "Done.", file_path=str(root / "src/queue.py"), old_string="a", new_string="b")
    committed = _call("Bash", f"[main {commit[:7]}] Send order emails from a queue", command="git commit -a")
    report = "\n".join(f"Line {number} of the stock report." for number in range(1, 31))
    return [
        _session(folder, root, "emails-session", 20, ("Checkout waits for the mail server. Make it stop.",
                 "I will move order emails to a queue."), *stat, edit, *suite, committed),
        _session(folder, root, "refunds-session", 24, ("Review the refunds pull request",
                 f"It retries in `src/queue.py`, as {commit[:7]} set out."), *stat, *suite),
        _session(folder, root, "stock-session", 28, ("Summarise last week's stock levels", report), *stat),
    ]  # fmt: skip


def _odd_threads(folder):
    """Two branches that arrive interleaved, after the live path has gone on; and a thread of two pages."""

    def said(name, parent):
        return {"id": name, "parent": parent, "content": name}

    branches = [said("Speed up exports.", None), said("How?", "Speed up exports.")]
    branches += [said("Use threads.", "How?"), said("Use a cache.", "How?"), said("They lock.", "Use threads.")]
    branches += [said("It goes stale.", "Use a cache."), said("Use a queue.", "How?"), said("Done.", "Use a queue.")]
    branches += [said("Add locks.", "They lock."), said("Thanks.", "Done.")]
    counting = (f"Message {number}" if number % 20 == 0 else {"role": "assistant", "content": f"Message {number}"}
                for number in range(305))  # fmt: skip
    return [
        chat(folder / "exports.jsonl", *branches, thread="exports", day="2026-05-10"),
        chat(folder / "counting.jsonl", *counting, thread="counting", day="2026-05-02"),
    ]


def _repository(root):
    repo = Repository(root)
    files = {"src/store.py": "PATH = 'shop.db'\n", "docs/decisions/0001-one-file.md": _RECORD, LONG_PATH: "\n"}
    files |= {"README.md": "# Shop\n\n## Staging\n\nStaging is rebuilt on Mondays.\n", "src/old_deploy.py": "\n"}
    files |= {"AGENTS.md": "- Deploy with `src/old_deploy.py`.\n- Format with ruff.\n"}
    repo.commit("Start the shop", files | {f"stock/item_{number:02}.csv": "" for number in range(55)})
    (root / "src/old_deploy.py").unlink()
    message = "Send order emails from a queue\n\nCheckout no longer waits for the mail server."
    queue = {"src/queue.py": "WORKERS = 1\nPOLL_SECONDS = 5\n"}
    # One name with two addresses is two people, and stands for neither.
    return repo, repo.commit(message, queue, date="2026-05-20T09:14:00Z", author="Developer <laptop@example.com>")


def build(folder: Path, *, with_oddities: bool = True) -> SimpleNamespace:
    """Writes the repository, its sessions and their store into a folder. Returns where they are, and a few ids."""
    root, store = folder / "shop", folder / "memory.db"
    repo, commit = _repository(root)
    with lorepath.open(store, cwd=root, clock=Clock()) as memory:
        memory.ingest([root, *_sessions(folder, root, commit), *(_odd_threads(folder) if with_oddities else ())])
        old = memory.decisions.record("Send order emails inside the request")
        queue = memory.decisions.record(
            "Queue background jobs in a SQLite table",
            because="One worker keeps up, and a job commits together with its order.",
            rejected=[("Redis with a task runner", "It is one more server to look after.")],
            evidence="src/queue.py:1-2",
            affects=["src/queue.py", LONG_PATH],
            supersedes=old,
        )
        package = memory.recall("queue background jobs", save=True).id
        repo.commit(
            "Run four workers", {"src/queue.py": "WORKERS = 4\nPOLL_SECONDS = 1\n"}, date="2026-05-29T10:00:00Z"
        )
        memory.ingest()
        for text in reversed(PROPOSALS):
            memory.persona.propose(text)
        helper = memory.threads.start("helper", title="Find the slow query", parent="stock-session")
        memory.threads.append(helper, "The walrus index is missing.", role="agent", at="2026-05-28T09:30:00Z")
        memory.remember("I read changes on a small screen.", user=True)
    return SimpleNamespace(root=root, store=store, commit=commit, queue=queue, old=old, package=package)
