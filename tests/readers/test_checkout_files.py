"""What git keeps off the disk, outside a sparse checkout or in an empty submodule, is not deleted."""

import shutil

import pytest

import lorepath
from tests.surroundings import Repository

FARES = "def fare(distance):\n    cents = distance * 45\n    return round(cents)\n"
RECORD = "# 1. Round fares once\n\n## Status\n\nAccepted\n\n## Decision\n\nRound in `pay/fares.py` alone.\n"


@pytest.fixture
def shop(repo, cli):
    files = {
        "pay/fares.py": FARES,
        "pay/README.md": "# Pay\n\nThe walrus audits the fares.\n",
        "web/page.py": "x = 1\n",
    }
    repo.commit(
        "Open the shop", files | {"docs/adr/0001-round.md": RECORD, "AGENTS.md": "- Never edit `pay/fares.py`.\n"}
    )
    cli("ingest")
    cli("decision", "record", "Fares are whole cents", "--evidence", "pay/fares.py:2-3")
    cli("notes", "add", "The sums in fares.py are in cents.", "--file", "pay/fares.py")
    return repo


def answers(cli):
    asked = (["check"], ["search", "walrus"], ["files", "distance cents"], ["why", "pay/fares.py:2"], ["notes", "list"])
    return [cli(*each).stdout for each in asked]


def test_a_sparse_checkout_gets_the_answers_of_a_whole_one(shop, cli):
    whole = answers(cli)
    assert "walrus" in whole[1] and "pay/fares.py" in whole[2] and "in cents" in whole[4]
    shop.git("sparse-checkout", "set", "--no-cone", "/web/")
    assert not (shop.root / "pay").exists()
    assert cli.json("ingest")["removed"] == 0
    assert answers(cli) == whole


def test_what_is_changed_or_deleted_outside_a_sparse_checkout_still_counts(shop, cli):
    shop.git("checkout", "-q", "-b", "later")
    shop.git("rm", "-q", "pay/README.md")
    shop.commit("Raise the fares", {"pay/fares.py": FARES.replace("45", "50")})
    shop.git("checkout", "-q", "main")
    shop.git("sparse-checkout", "set", "--sparse-index", "web")
    shop.git("merge", "-q", "later")
    cli("ingest")
    assert "has changed" in cli("check", code=1).stdout
    assert "audits" not in cli("search", "walrus").stdout


def test_a_partial_clone_says_what_it_could_not_check(shop, cli, tmp_path, monkeypatch):
    cli("decision", "sync")
    shop.commit("Record the decision")
    shop.git("config", "uploadpack.allowFilter", "true")
    shop.git("clone", "--filter=blob:none", "--sparse", shop.root.as_uri(), tmp_path / "copy")
    Repository(tmp_path / "copy", init=False).git("sparse-checkout", "set", "docs")
    monkeypatch.chdir(tmp_path / "copy")
    assert "left them out: pay/README.md, pay/fares.py." in " ".join(cli.json("check")["notices"])


def test_a_submodule_that_is_not_checked_out_has_lost_nothing(repo, cli, store, tmp_path):
    Repository(tmp_path / "lib").commit("Start", {"fares.py": FARES, "guide.md": "# Guide\n\nAsk the walrus.\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", tmp_path / "lib", "lib")
    repo.commit("Add the library")
    cli("ingest", ".", "lib/guide.md")
    cli("decision", "record", "Fares are whole cents", "--evidence", "lib/fares.py:2-3")
    repo.git("submodule", "deinit", "-q", "lib")
    cli("ingest")
    assert "lib/fares.py" in " ".join(cli.json("check")["notices"])
    with lorepath.open(store) as memory:
        assert [each.source.path for each in memory.search("walrus")] == ["lib/guide.md"]
    repo.git("rm", "-q", "lib")
    shutil.rmtree(repo.root / "lib", ignore_errors=True)
    assert "vanished" in cli("check", code=1).stdout
