"""Make a store and an export for tests/release/ from an invented project.

Those files stand for what users have on disk, so the release itself writes them, and they are not made again.
Run it as `scripts/isolated RELEASE/.venv/bin/python scripts/format_fixture.py tests/release/format-N`.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path

import lorepath
from lorepath.workspace.projects.current_project import checkout_id

_NEUTRAL_FOLDER = "/srv"
_START = 1_780_000_000
_FILES = {
    "AGENTS.md": "# Rules\n\n- Keep amounts in whole cents.\n- Run the tests before each commit.\n",
    "README.md": "# Shop\n\n## Deploys\n\nDeploys go out on weekdays before noon.\n",
    "src/http.py": "TIMEOUT = 5\n",
    "docs/adr/0001-cron.md": "# Run jobs from cron\n\nStatus: superseded by [0002](0002-queue.md)\n\n"
    "## Decision\n\nCron starts the jobs each minute.\n",
    "docs/adr/0002-queue.md": "# Run jobs from a queue\n\nStatus: accepted\n\n## Considered Options\n\n* A queue\n"
    '* A polling loop\n\n## Decision Outcome\n\nChosen option: "A queue", because jobs survive a restart.\n',
}
FORGOTTEN = {
    "docs/office.md": "# Office\n\n## Access\n\nThe quokka key is under the mat by the door.\n",
    "docs/vault.md": "# Vault\n\nThe narwhal code is on the back of the clock.\n",
}
"""The first is forgotten by its section's id, and the second as a source."""
_TALK = (
    "Please round the invoice totals.",
    "I rounded them with floats.",
    "No, never use floats for money.",
    "They are integers now.",
    "Mail them to the ocelot office.",
)


def _clock() -> Callable[[], int]:
    return count(_START).__next__


def make_repository(root: Path) -> None:
    for name, text in (_FILES | FORGOTTEN).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    lines = [
        {
            "thread": "totals",
            "id": f"m{n}",
            "role": ("user", "assistant")[n % 2],
            "content": text,
            "timestamp": _START + n,
        }
        for n, text in enumerate(_TALK)
    ]
    (root / "talk.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-03-02T10:15:00Z")
    git = ["git", "-C", root, "-c", "user.name=Developer", "-c", "user.email=developer@example.com"]
    for arguments in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-q", "-m", "Start the shop"]):
        subprocess.run([*git, *arguments], env=os.environ | dates, check=True)


def _fill(memory: lorepath.Memory, root: Path) -> None:
    memory.ingest()
    memory.ingest([root / "talk.jsonl"])
    old = memory.remember("Staging is rebuilt every Friday.")
    memory.remember("Staging is rebuilt every Monday.", supersedes=old)
    memory.remember("The laptop has two screens.", user=True)
    memory.forget(memory.remember("The spare key is under the mat."))
    memory.forget([memory.search(word)[0].id for word in ("quokka", "ocelot")])
    memory.forget(source="docs/vault.md")
    memory.decisions.record(
        "Time out after five seconds",
        because="Checkout must stay responsive.",
        rejected=[("No timeout", "Requests hang.")],
        evidence=["src/http.py:1"],
    )
    memory.packages.activate(memory.recall("staging", save=True).id, task="release")


def _without_local_paths(export: Path, work: Path) -> None:
    """Cursors go, since they describe files on the machine that read them."""
    text = export.read_text().replace(str(work), _NEUTRAL_FOLDER)
    project = json.loads(text.splitlines()[1])["scope"]
    was, now = (checkout_id(project, Path(folder, "shop"), "") for folder in (work, _NEUTRAL_FOLDER))
    lines = [json.loads(line) for line in text.replace(was, now).splitlines()]
    kept = [each for each in lines if "place" not in each]
    kept[-1]["count"] -= len(lines) - len(kept)
    export.write_text("".join(json.dumps(each, separators=(",", ":")) + "\n" for each in kept))


def main() -> None:
    os.environ["LOREPATH_OWNER"] = "owner"
    target = Path(sys.argv[1]).resolve()
    target.mkdir(exist_ok=True)
    store, export = target / "store.db", target / "export.jsonl"
    store.unlink(missing_ok=True)
    export.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder).resolve()
        make_repository(work / "shop")
        with lorepath.open(work / "first.db", cwd=work / "shop", clock=_clock()) as memory:
            _fill(memory, work / "shop")
            memory.export(export)
        _without_local_paths(export, work)
        with lorepath.open(work / "second.db", project="shop", cwd=work, clock=_clock()) as memory:
            memory.import_log(export)
            memory.backup(store)
        for each in (store, export):
            if work.name.encode() in each.read_bytes():
                raise SystemExit(f"{each} holds a path of this machine.")


if __name__ == "__main__":
    main()
