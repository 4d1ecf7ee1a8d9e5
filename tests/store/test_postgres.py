"""What only a server has: an address with a password, roles, settings, and a blueprint that names it."""

import json
import subprocess
import sys
import traceback
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

import pytest
from click.testing import CliRunner

import lorepath
from lorepath.core.errors import StoreError
from lorepath.interfaces.cli.root import root
from lorepath.store import schema
from lorepath.store.store import Store, connect
from tests.admin.stocked import blueprint_text, own_blueprint
from tests.cluster import PASSWORD, free_port, run_sql
from tests.surroundings import Cli, write


@pytest.fixture
def engine():
    return "postgres"


@pytest.mark.parametrize(
    "written",
    [
        "postgresql://lorepath:quokka@{server}/postgres",
        "postgres://lorepath:quokka%40wombat@{closed}/postgres",
        "postgresql://{server}/postgres?user=lorepath&password=quokka",
        "postgresql://{closed}/postgres?password=quokka@wombat",
        "postgresql://{closed}?password=quokka@wombat",
        "postgresql://{closed}/postgres?password=quokka&wombat",
        "postgresql://{closed}/postgres&password=quokka",
        "postgresql://lorepath:quokka@wombat@{closed}/postgres",
        "postgresql://lorepath:quokka/wombat@{closed}/postgres",
        "postgresql://lorepath:quokka?wombat#:@{closed}/postgres",
        "postgresql://lorepath:quokka%wombat@{closed}/postgres",
        "postgresql://lorepath:quokka%ff@{closed}/postgres",
        "postgresql://127.0.0.1:quokka/postgres",
        "postgresql:/lorepath:quokka@{closed}/postgres",
        "postgresql+psycopg://lorepath:quokka@{closed}/postgres",
        "lorepath:quokka@{closed}/postgres",
        "host=127.0.0.1 password=quokka",
    ],
)
def test_an_address_that_fails_is_explained_without_its_password(written, cluster):
    address = written.format(server=f"127.0.0.1:{cluster.port}", closed=f"127.0.0.1:{free_port()}")
    with pytest.raises(StoreError) as caught, lorepath.open(address) as memory:
        memory.remember("A note.")
    said = "".join(traceback.format_exception(caught.value))
    for command in (["status"], ["status", "--json"], ["doctor"], ["doctor", "--json"]):
        said += Cli(address)(*command, code=1).output
    assert "quokka" not in said and "wombat" not in said
    assert not list(Path.cwd().iterdir())


@pytest.mark.parametrize("command", ["export", "import", "backup"])
def test_an_address_given_in_place_of_a_file_is_not_printed(command, cli, store):
    cli("remember", "A note.")
    said = cli(command, store, code=1).output
    assert "--store" in said and PASSWORD not in said


def test_a_password_of_odd_characters_works_in_either_place(cluster, store):
    cluster.administer("CREATE ROLE odd LOGIN SUPERUSER PASSWORD 'quokka@/?&= %:é'")
    password, place = quote("quokka@/?&= %:é", safe=""), store.partition("@")[2]
    for address in (f"postgresql://odd:{password}@{place}", f"postgresql://{place}?user=odd&password={password}"):
        Cli(address)("remember", "A note.")
        assert Cli(address).json("status")["store"] == f"postgresql://odd@{place}"


def test_a_hook_leaves_no_password_in_the_home_folder(store, cli, home):
    cli("remember", "A note.")
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "one"})
    for address in (store, store.replace(PASSWORD, f"not-{PASSWORD}")):
        command = [sys.executable, "-m", "lorepath", "hook", "--store", address]
        done = subprocess.run(command, input=event, capture_output=True, text=True, check=True)
        assert PASSWORD not in done.stdout + done.stderr
    assert "can read all of it" in cli("install", "claude").output
    said = cli("doctor", code=1).output
    assert "password authentication failed" in said and PASSWORD not in said
    assert not [path for path in home.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]


def test_a_write_whose_statement_failed_is_not_acknowledged(store):
    with (
        closing(Store(connect(store))) as opened,
        pytest.raises(StoreError, match="none of it was stored"),
        opened.writing() as log,
        suppress(StoreError),
    ):
        log.db.execute("SELECT * FROM nowhere")


def test_a_servers_defaults_do_not_weaken_a_write(cluster, store):
    name = store.rpartition("/")[2]
    cluster.administer(f"ALTER DATABASE {name} SET synchronous_commit = off")
    cluster.administer(f"ALTER DATABASE {name} SET default_transaction_isolation = 'repeatable read'")
    with closing(Store(connect(store))) as opened, opened.writing() as log:
        settings = "SELECT current_setting('synchronous_commit'), current_setting('transaction_isolation')"
        assert log.db.query(settings) == [("on", "read committed")]


def test_a_role_that_cannot_clear_the_disk_says_so(cluster, store, cli):
    note = cli.json("remember", "A quokka.")["id"]
    cluster.administer(f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'")
    guest = Cli(store.replace("//lorepath:", "//guest:"))
    assert "the role that made the store" in guest("search", "quokka", code=1).output
    run_sql(store, "GRANT USAGE ON SCHEMA lorepath TO guest; GRANT ALL ON ALL TABLES IN SCHEMA lorepath TO guest")
    assert "the role that owns the tables" in guest("forget", note, code=1).output
    assert cli.json("search", "quokka")["hits"] == []
    cli("gc")
    with closing(Store(connect(store))) as opened, opened.reading() as tx:
        assert schema.get_meta(tx, "unscrubbed") == ""


def test_history_and_forget_say_who_can_read_and_what_erasure_reaches(cli, tmp_path):
    for each, is_said in ((cli, True), (Cli(tmp_path / "memory.db"), False)):
        note = each.json("remember", "A quokka.")["id"]
        for said in (each("ingest", "--history").output, each("forget", note).output):
            assert ("can read all of it" in said, "replicas or backups" in said) == (is_said, is_said)


def test_the_users_blueprint_takes_its_address_from_their_settings(store, home):
    def run(*arguments, **environ):
        return CliRunner().invoke(root, arguments, env=environ, catch_exceptions=False)

    own_blueprint(home, knowledge="adapter: postgres")
    for refused in (run("remember", "A heron."), run("search", "heron")):
        assert refused.exit_code == 1 and "LOREPATH_STORE or config.toml" in refused.output
    assert run("remember", "A heron.", LOREPATH_STORE=store).exit_code == 0
    write(home / ".config/lorepath/config.toml", f'store = "{store}"\n')
    assert "A heron." in run("search", "heron").output


def test_only_the_users_blueprint_can_insist_on_an_engine(cli, home, repo, caplog):
    repo.write("lorepath.yaml", blueprint_text(reasoning="store: local-sqlite-graph"))
    said = cli("remember", "A heron.").output + caplog.text
    assert "names sqlite, which is refused: you chose postgres" in said
    own_blueprint(home, reasoning="store: local-sqlite-graph")
    assert "store: embedded" in cli("remember", "An otter.", code=1).output
    own_blueprint(home, reasoning="store: local-sqlite-graph", knowledge="store: postgres")
    assert "all memories share one store" in cli("remember", "An otter.", code=1).output
