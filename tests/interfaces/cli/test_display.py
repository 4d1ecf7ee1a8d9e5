import io
import re
import shlex
import sys

from lorepath.interfaces.cli import display
from tests.surroundings import chat

TITLE = "Keep every amount in whole cents, in the ledger and the cart and each export, so that sums never drift"


def test_a_pipe_gets_titles_whole(memory, cli):
    decision = memory.decisions.record(TITLE)
    for command in (["decision", "list"], ["forget", "--dry-run", decision], ["graph", "neighbors", decision]):
        assert TITLE in " ".join(cli(*command).stdout.split()), command


def test_the_summary_says_what_there_is_and_a_command_that_works(repo, cli, tmp_path):
    files = {"README.md": "# Shop\n\nIt sells.\n", "AGENTS.md": "- Use cents.\n- Run tests.\n", "cart.py": "x = 1\n"}
    repo.commit("fix(cart): round `$(vouchers)` once (#12)", files)
    repo.commit("Say what it sells", {"README.md": "# Shop\n\nIt sells hats.\n"})
    repo.commit("v1.0.0")
    first = " ".join(cli("ingest").stdout.split())
    assert "now has 3 commits, 2 documents, 2 rules, 1 source file. It has no agent sessions yet" in first
    assert first.endswith('Try: lorepath files "round vouchers once"')
    assert "ingest --history" not in cli("ingest", "--history").stdout
    assert "cart.py" in cli(*shlex.split(first.partition("Try: lorepath ")[2])).stdout
    cli("decision", "record", "Keep amounts in cents")
    second = " ".join(cli("ingest", chat(tmp_path / "chat.jsonl", "Hello there", "Hi")).stdout.split())
    assert "now has 1 session, 3 commits, 2 documents, 1 decision, 2 rules, 1 source file. Try:" in second
    assert second.endswith('lorepath why "Keep amounts in cents"')


def test_a_stage_without_a_total_shows_a_count_and_no_share(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with display.progress_bar() as advance:
        advance("Documents", 1, 4)
        advance("Commits", 3000, 0)
    last = re.findall(r"Commits.*", terminal.getvalue())[-1]
    assert "3,000" in last
    assert "%" not in last
