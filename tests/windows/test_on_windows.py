"""A user's first day on Windows, with `lorepath.exe` in a process of its own and the system's code page."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import anyio
import pytest
from mcp import Client, StdioServerParameters

from lorepath.hosts.command_line import installed_words
from tests.interfaces.hooks.host import Session
from tests.surroundings import Repository, stored_bytes, write

LOREPATH = str(Path(sys.executable).with_name("lorepath.exe"))
DECISION = "# Keep prices in 円\r\n\r\nStatus: accepted\r\n\r\n## Decision\r\n\r\nWe keep prices in 円, for Zoë.\r\n"
ASKED, SAID = "When is the café's 水族館 aquarium drained?", "The café's 水族館 aquarium is drained on Mondays."


def lorepath(*words, stdin=b""):
    done = subprocess.run([LOREPATH, *map(str, words)], input=stdin, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.decode()


def hits(*words):
    return json.loads(lorepath("search", *words, "--json"))["hits"]


@contextmanager
def running(*words):
    with subprocess.Popen([LOREPATH, *words], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A repository with CRLF in its files, and a transcript with CRLF and raw UTF-8, both read in."""
    shop = Repository(tmp_path / "Zoë's 店 [1]")
    monkeypatch.chdir(shop.root)
    shop.commit("Round the cart's total", {"docs/adr/0001-prices.md": DECISION, "src/cart.py": "total = 0\r\n"})
    session = Session("", "earlier")
    session.write("user", "Why is the naïve 合計 wrong?")
    session.use_tool("Edit", {"file_path": str(shop.root / "src/cart.py"), "old_string": "a", "new_string": "b"}, "ok")
    session.write("assistant", [{"type": "text", "text": "The naïve 合計 counted the zebra voucher twice."}])
    lines = (json.dumps(json.loads(each), ensure_ascii=False) for each in session.transcript.read_text().splitlines())
    session.transcript.write_bytes("".join(f"{each}\r\n" for each in lines).encode())
    lorepath("ingest", "--history")
    return shop


def test_a_repository_and_a_transcript_are_read_once_and_recalled(shop):
    assert "We keep prices in 円, for Zoë." in lorepath("recall", "which currency are prices kept in")
    assert "The naïve 合計 counted the zebra voucher twice." in lorepath("recall", "why was the naïve 合計 wrong")
    assert hits("prices")[0]["source"]["path"] == "docs/adr/0001-prices.md"
    assert "Round the cart's total" in lorepath("why", r"src\cart.py:1")
    os.chdir(str(shop.root / "src").upper())
    assert json.loads(lorepath("ingest", "--json"))["added"] == 0
    assert len(json.loads(lorepath("project", "list", "--json"))["projects"]) == 1
    lorepath("check")
    lorepath("doctor")


def test_a_git_that_came_with_the_repository_is_not_run(shop):
    shop.commit("Count the okapis", {"src/cart.py": "total = 1\r\n"})
    for name in ("git.exe", "git.bat"):
        write(shop.root / name, "exit 1")
    lorepath("ingest")
    assert "Count the okapis" in lorepath("why", r"src\cart.py:1")


def test_the_installed_hook_answers_and_captures(shop, home):
    lorepath("remember", SAID)
    lorepath("install", "claude", "--no-backfill")
    command = json.loads((home / ".claude/settings.json").read_bytes())["hooks"]["Stop"][0]["hooks"][0]["command"]
    program, *words = installed_words(command)
    assert "\\" not in command and Path(program) == Path(LOREPATH)

    def through_powershells_pipe(arguments, stdin):
        raw = json.dumps(json.loads(stdin), ensure_ascii=False)
        return lorepath(*words, stdin=f"{raw}\r\n".encode("utf-8-sig"))

    session = Session("", "first", run=through_powershells_pipe)
    assert SAID in session.turn(ASKED, "The heron is fed at dawn.")
    assert "The heron is fed at dawn." in [each["text"] for each in hits("heron")]
    lorepath("uninstall", "claude")
    assert not (home / ".claude/settings.json").exists()


def test_doctor_starts_the_program_that_opencodes_plugin_names(tmp_path):
    lorepath("install", "opencode", "--no-backfill", "--store", tmp_path / "Zoë's $tore.db")
    assert json.loads(lorepath("doctor", "--json"))["hosts"][0]["commands"] == {LOREPATH: True}


def test_the_server_answers_while_another_process_forgets_and_backs_up(shop, home, tmp_path):
    async def ask():
        async with Client(StdioServerParameters(command=LOREPATH, args=["mcp"], env=dict(os.environ))) as client:
            before = await client.call_tool("search", {"query": "naïve 合計"})
            lorepath("forget", "--thread", "earlier")
            lorepath("backup", tmp_path / "copy.db")
            return [each.content[0].text for each in (before, await client.call_tool("search", {"query": "naïve"}))]

    assert ["合計 counted the zebra" in each for each in anyio.run(ask)] == [True, False]
    (store,) = (home / "AppData/Local/lorepath").glob("*.db")
    assert b"zebra" not in stored_bytes(store) + stored_bytes(tmp_path / "copy.db")
    assert hits("prices", "--store", tmp_path / "copy.db")


def test_the_explorer_serves_its_page_and_a_search(shop):
    with running("ui", "--no-open") as process:
        address = process.stdout.readline().decode().strip()
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
        assert b"<title>" in browser.open(address).read()
        root = address.partition("?")[0].partition("#")[0]
        assert "円" in str(json.load(browser.open(f"{root}api/search?q=prices")))


def test_only_paths_are_expanded_and_a_pipe_keeps_its_text(home):
    for name in ("docs/heron.md", "docs/otter.md"):
        write(name, f"# Notes\n\nThis is {name}, about a bird.\n")
    store = ("--store", r"~\birds.db")
    lorepath("remember", "Keep $PATH and %PATH% short.", *store)
    lorepath("ingest", r"docs\*.md", *store)
    assert [each["text"] for each in hits("short", *store)] == ["Keep $PATH and %PATH% short."]
    assert (len(hits("bird", *store)), (home / "birds.db").exists()) == (2, True)
    assert "\r" not in lorepath("status", *store)


def test_a_store_on_a_network_share_opens(tmp_path):
    """The share is the drive's own, which `scripts/windows_setup` gives Wine too."""
    store = rf"\\localhost\{tmp_path.drive[0]}${str(tmp_path)[2:]}\my store.db"
    lorepath("remember", SAID, "--store", store)
    assert [each["text"] for each in hits("aquarium", "--store", store)] == [SAID]
    assert (tmp_path / "my store.db").exists()
