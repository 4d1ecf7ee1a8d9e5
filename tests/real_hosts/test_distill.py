"""`distill` in each real host, in a home that is full of what a sealed run must leave out."""

import json
from types import SimpleNamespace

import pytest

from tests.real_hosts.machine import Machine
from tests.real_hosts.programs import PROGRAMS
from tests.real_hosts.shop import MISTAKE, REPAIR, SHOP
from tests.surroundings import write

RULE, PRIVATE = "Answer in the manner of a walrus.", "The safe is behind the painting."
RULE_FILES = (
    *("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"),
    *(".config/opencode/AGENTS.md", ".copilot/copilot-instructions.md"),
)
NOTE = {"text": f"Tea is poured with `{REPAIR}`.", "quote": REPAIR, "commands": ["tea pour"], "words": ["oolong"]}
ASKED = "What earns a note"
NAME_NO_ADDRESS = ("claude", "copilot")


def traces_of_lorepath(machine):
    """The files that show that a hook has run, and that an MCP server has."""
    data = machine.home / ".local/share/lorepath"
    return [*data.glob(f"hook-runs/{machine.host}.*")], [*data.glob("*/*.lock")]


def tools_in(request):
    listed = [tool for each in request.get("tools") or () for tool in each.get("functionDeclarations", [each])]
    return listed + [each for each in request.get("input", ()) if each.get("type") == "additional_tools"]


@pytest.fixture(scope="module", params=PROGRAMS)
def story(request, tmp_path_factory):
    """A real session is distilled by the host that held it. The model tries a command before it answers."""
    with Machine(request.param, tmp_path_factory.mktemp(request.param)) as machine:
        machine.commit(SHOP)
        machine.put_host_on_the_path()
        home, shell, seen = machine.home, machine.program.shell, SimpleNamespace(machine=machine)
        for name in RULE_FILES:
            write(home / name, RULE)
        machine.run("git", "init", home)
        machine.lorepath("install", machine.host)
        seen.usual = machine.session("Pour the tea.", shell(MISTAKE), shell(f"{REPAIR} # see @{home}/private.txt now"))
        write(home / "private.txt", PRIVATE)
        write(home / ".opencode/opencode.json", json.dumps({"instructions": [str(home / "private.txt")]}))
        seen.usual_traces = traces_of_lorepath(machine)
        for each in (*seen.usual_traces[0], *seen.usual_traces[1]):
            each.unlink()

        seen.requests, replies = [], [shell(f"touch {home}/touched"), json.dumps({"notes": [NOTE]})]
        machine.model.reply_to = lambda sent: seen.requests.append(sent) or replies[min(len(seen.requests), 2) - 1]
        later = "import lorepath, time; print(lorepath.open(clock=lambda: time.time() + 3600).notes.distill({!r}))"
        seen.report = seen.by_default = machine.python(later.format(None)).stdout
        if machine.host in NAME_NO_ADDRESS:
            seen.report = machine.python(later.format(machine.host)).stdout
        seen.traces = traces_of_lorepath(machine)
        machine.lorepath("ingest", "--history", "--all-projects")
        yield seen


def test_the_note_is_stored_from_the_hosts_answer(story):
    assert f"agents={{'{story.machine.host}': 1}}" in story.report
    assert NOTE["text"] in [each["text"] for each in story.machine.lorepath("notes")["items"]]
    assert all(each in json.dumps(story.requests[0]) for each in (ASKED, "unknown flag: --fast"))


def test_a_session_is_held_back_by_default_if_its_transcript_does_not_name_the_scripted_provider(story):
    assert ("not known which provider" in story.by_default) == (story.machine.host in NAME_NO_ADDRESS)


def test_the_model_is_offered_no_tool_and_one_that_it_calls_does_not_run(story):
    assert tools_in(story.usual[0])
    assert [tools_in(each) for each in story.requests] == [[], []]
    assert not (story.machine.home / "touched").exists()


def test_no_rule_file_and_no_file_that_the_session_names_is_sent(story):
    assert RULE in json.dumps(story.usual[0])
    assert not any(each in json.dumps(story.requests) for each in (RULE, PRIVATE, "Invoices are numbered"))


def test_no_hook_and_no_mcp_server_runs(story):
    assert all(story.usual_traces)
    assert story.traces == ([], [])


def test_no_transcript_and_no_process_is_left(story):
    machine = story.machine
    assert len(machine.lorepath("thread", "list", "--all-projects")["threads"]) == 1
    files = (each for each in machine.home.rglob("*") if each.is_file())
    assert [each for each in files if ASKED.encode() in each.read_bytes()] == []
    assert [*machine.home.glob(".local/share/lorepath/distill/run-*")] == machine.processes() == []
