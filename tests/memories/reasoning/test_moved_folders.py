import pytest

from lorepath.readers import git


def code(name):
    return "".join(f"{name}_{number} = {number}\n" for number in range(30))


def titles(items):
    return [each.title for each in items]


def move(repo, *pairs):
    for old, new in pairs:
        (repo.root / new).parent.mkdir(parents=True, exist_ok=True)
        repo.git("mv", old, new)
    return repo.commit("Tidy up")


@pytest.fixture
def shop(repo):
    names = ("src/pay/card.py", "src/pay/cash.py", "src/pay/tax/vat.py", "src/main.py", "lib/log.py")
    repo.commit(files={name: code(name) for name in names})
    return repo


def test_decisions_follow_their_folder_through_every_move(shop, memory):
    memory.decisions.record("Whole cents", affects="src/pay", evidence="src/pay/card.py:2-5")
    memory.decisions.record("Round last", affects="src/pay/tax/")
    move(shop, ("src/pay", "src/billing"))
    move(shop, ("src/billing", "services/money"))
    shop.commit(files={"services/money/refund.py": ""})
    memory.ingest()
    (cents,) = memory.decisions.why("services/money/refund.py").decisions
    assert (cents.title, cents.affects, cents.stale) == ("Whole cents", ("services/money",), False)
    assert titles(memory.decisions.why("services/money/tax/vat.py").decisions) == ["Round last", "Whole cents"]
    assert sorted(titles(memory.decisions.impact("services"))) == ["Round last", "Whole cents"]
    assert [each.cause for each in memory.decisions.impact("services/money/cash.py")] == ["it affects services/money"]
    assert "Whole cents" in memory.recall("Edit services/money/refund.py").text
    assert memory.decisions.stale() == memory.decisions.impact("src/main.py") == []
    shop.write("services/money/refund.py", "edited")
    assert titles(memory.decisions.impact(changed="HEAD")) == ["Whole cents"]
    shop.write("services/money/card.py", code("src/pay/card.py").replace("= 3\n", "= 0\n"))
    assert titles(memory.decisions.stale()) == ["Whole cents"]


def test_a_checkout_from_before_the_move_keeps_the_old_name(shop, memory):
    memory.decisions.record("Whole cents", affects="src/pay")
    move(shop, ("src/pay", "src/billing"))
    memory.ingest()
    shop.git("switch", "--detach", "HEAD~")
    assert memory.decisions.why("src/pay/card.py").decisions[0].affects == ("src/pay",)


@pytest.mark.parametrize(
    ("pairs", "folders"),
    [
        ([("lib", "vendor/old/lib")], {"lib": "vendor/old/lib"}),
        ([("src", "app")], {"src": "app", "src/pay": "app/pay", "src/pay/tax": "app/pay/tax"}),
        ([("lib/log.py", "tools/logging.py")], {"lib": "tools"}),
        ([("src/pay/cash.py", "lib/cash.py"), ("src/pay", "pay")], {"src/pay": "pay", "src/pay/tax": "pay/tax"}),
        ([("src/pay/card.py", "cards/card.py")], {}),
        ([("lib/log.py", "src/log.py")], {}),
        ([("src/pay/card.py", "a/card.py"), ("src/pay/cash.py", "b/cash.py"), ("src/pay/tax/vat.py", "vat.py")], {}),
    ],
    ids=["deeper", "with subfolders", "files renamed", "most of it", "one file", "into an old folder", "scattered"],
)
def test_a_folder_has_moved_when_most_of_it_went_to_one_new_folder(shop, pairs, folders):
    *_, last = git.commits(shop.root, move(shop, *pairs))
    assert dict(last.moved_folders) == folders
    assert all(path.endswith(".py") for path in last.paths)
