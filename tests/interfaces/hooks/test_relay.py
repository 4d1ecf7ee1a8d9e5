"""Hooks that are answered by a real `lorepath mcp`, and what they do when it is not well."""

import json
import os
import signal
import socket
import stat
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import lorepath
from lorepath.interfaces.hooks import relay
from lorepath.workspace import journal
from tests.interfaces.hooks.host import HOOK, Session, in_subprocess
from tests.surroundings import write

pytestmark = pytest.mark.skipif(not relay.HAS_SOCKETS, reason="there are no Unix sockets here")
NOTE, ASKED = "The staging database is rebuilt every Monday.", "When is the staging database rebuilt?"


def until(holds):
    for _ in range(3000):
        if holds():
            return
        time.sleep(0.02)
    raise AssertionError("It never came to hold.")


def relayed(arguments, stdin):
    """Only the server can have given this."""
    printed = relay.ask_server(arguments, stdin)
    assert printed is not None
    return printed


def is_served(store):
    return relay.ask_server(["--store", str(store)], Session(store, "probe").event("UserPromptSubmit")) is not None


def socket_of(store):
    return Path(relay.socket_path(relay.identity(str(store))))


@pytest.fixture
def serve(store, monkeypatch, tmp_path_factory):
    """Starts a server. A socket's path may be only about a hundred bytes long."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("d")))
    monkeypatch.setattr(relay, "_GREETING_SECONDS", 20)  # A busy machine is slow to greet.
    monkeypatch.setattr(relay, "_RECEIPT_SECONDS", 20)
    with lorepath.open(store) as memory:
        memory.remember(NOTE)
    started = []

    def start(**variables):
        command = [sys.executable, "-m", "lorepath", "mcp", "--store", str(store)]
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | variables))
        until(lambda: is_served(store))
        return started[-1]

    yield start
    for each in started:
        each.kill()
        each.communicate()


def test_a_whole_session_is_served_as_it_would_be_alone_and_the_socket_is_private(store, serve):
    server = serve(CLAUDE_CODE_SESSION_ID="one")
    first = Session(store, "one", run=relayed)
    alone = Session(store, "alone").fire("UserPromptSubmit", prompt=ASKED)
    assert NOTE in alone
    assert first.turn(ASKED, "The invoices table is skipped.") == alone
    assert first.fire("UserPromptSubmit", prompt=ASKED) == ""
    assert "invoices table" in first.start("compact")
    assert [stat.S_IMODE(each.stat().st_mode) for each in (socket_of(store), socket_of(store).parent)] == [0o600, 0o700]

    event = Session(store, "light").event("UserPromptSubmit", prompt=f"{ASKED}\n```\n{'log line ' * 2_000_000}\n```")
    assert NOTE in relayed(first.arguments, event)
    command = [HOOK[0], "-X", "importtime", *HOOK[1:], *first.arguments]
    event = Session(store, "small").event("UserPromptSubmit", prompt=ASKED)
    ran = subprocess.run(command, input=event, capture_output=True)
    assert NOTE in ran.stdout.decode()
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.decode().splitlines()}
    assert "lorepath.interfaces.hooks.relay" in loaded
    assert not loaded & {"json", "typing", "socket", "lorepath.interfaces.hooks.handler"}

    assert relayed(first.arguments, b"{") == ""
    assert [each["cause"] for each in journal.failures()] == ["What it got on stdin was not JSON."]
    server.communicate()
    assert (server.returncode, socket_of(store).exists()) == (0, False)


def test_a_server_answers_only_for_its_own_store_version_and_settings(store, serve, home, monkeypatch):
    serve()
    assert not is_served(store.with_name("other.db"))
    for name, value in (("LOREPATH_OWNER", "someone-else"), ("LOREPATH_PROJECT", "another")):
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            assert not is_served(store)
    was = socket_of(store)
    with monkeypatch.context() as patch:
        patch.setattr(relay, "__version__", "99.0")
        assert not is_served(store)
        patch.setattr(relay, "socket_path", lambda identity: str(was))  # Two identities may have one hash.
        assert not is_served(store)

    for each in store.parent.glob(f"{store.name}*"):
        each.unlink()
    with lorepath.open(store) as memory:
        memory.remember(NOTE.replace("Monday", "Friday"))
    assert "Friday" in Session(store, "s", run=relayed).fire("UserPromptSubmit", prompt=ASKED)

    write(home / ".config/lorepath/config.toml", 'owner = "someone-else"')
    assert not is_served(store)
    until(lambda: not was.exists())


def test_a_hook_gets_by_when_a_server_hangs_or_is_killed_and_a_second_server_takes_over(store, serve):
    first, _ = serve(), serve()
    first.send_signal(signal.SIGSTOP)
    assert NOTE in Session(store, "hung", run=in_subprocess).fire("UserPromptSubmit", prompt=ASKED)
    first.kill()
    first.wait()
    until(lambda: is_served(store))
    assert NOTE in Session(store, "next", run=relayed).fire("UserPromptSubmit", prompt=ASKED)


def test_a_socket_that_nobody_listens_on_is_passed_over(store, serve):
    socket_of(store).parent.mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(socket_of(store)))
    assert NOTE in Session(store, "s", run=in_subprocess).fire("UserPromptSubmit", prompt=ASKED)


@pytest.mark.parametrize(("dies", "printed"), [(True, None), (False, "{}")])
def test_a_server_that_fails_in_the_middle_leaves_the_work_to_the_hook_or_silence(store, serve, dies, printed):
    socket_of(store).parent.mkdir(parents=True)
    done = threading.Event()

    def fail(listener):
        with listener.accept()[0] as connection:
            connection.sendall(relay.identity(str(store)) + relay.END)
            connection.makefile("rb").read()
            connection.sendall(b'Stop 0.01 {}\0{"half of an')
            done.wait(0 if dies else 60)

    with socket.create_server(str(socket_of(store)), family=socket.AF_UNIX) as listener:
        threading.Thread(target=fail, args=(listener,)).start()
        assert relay.ask_server(["--store", str(store)], b"{}") == printed
        done.set()
    assert [each["event"] for each in journal.failures()] == ([] if dies else ["Stop"])


def test_the_server_reads_what_a_hook_left_unread(store, serve):
    session = Session(store, "s")
    session.write("user", "Rename the ledger module.")
    with lorepath.open(store) as memory, lorepath.open(store, wait_seconds=0, channel="hook") as hook:
        with memory._workspace.write(), pytest.raises(lorepath.StoreError):
            hook.sessions.capture(str(session.transcript))
        assert not memory.search("ledger")
        serve()
        until(lambda: memory.search("ledger"))


def test_the_sockets_name_stays_when_the_host_name_changes(store, monkeypatch):
    before, (system, _, *rest) = socket_of(store), os.uname()
    monkeypatch.setattr(os, "uname", lambda: os.uname_result((system, "guest-wifi-17", *rest)))
    assert socket_of(store) == before


def test_without_unix_sockets_the_hook_does_the_work(store, serve, monkeypatch):
    monkeypatch.setattr(relay, "HAS_SOCKETS", False)
    assert relay.ask_server(["--store", str(store)], json.dumps({}).encode()) is None
