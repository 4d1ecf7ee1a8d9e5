import pytest

import lorepath
from lorepath.api.group import workspace_of
from lorepath.memories.files.relevant_files import relevant_files
from tests.surroundings import Repository, write
from tests.workspace.blueprint.deployment import own_blueprint

SHOP = {
    "src/client.py": "def send(request):\n    return with_backoff(request, maxRetries=3)\n",
    "src/cart.py": "def total(lines):\n    return sum(line.price for line in lines)\n",
    "src/mail.py": "def deliver(letter):\n    smtp.post(letter)\n",
    "tests/test_cart.py": "def test_total():\n    assert total([Line(price=2)]) == 2\n",
}


@pytest.fixture
def shop(repo):
    repo.commit("Start", SHOP)
    return repo


def paths(memory, query, k=5):
    return [each.path for each in memory.files(query, k)]


@pytest.mark.both_engines
def test_a_file_is_found_by_its_identifiers_or_its_path(memory, shop):
    memory.ingest()
    (client,) = memory.files("raise the max retries")
    assert (client.path, client.reason) == ("src/client.py", "it mentions max, retries")
    assert [each.text for each in client.because] == ["Start"]
    (mail,) = memory.files("mail is late")
    assert (mail.path, mail.reason) == ("src/mail.py", "its path has mail")


def test_nothing_is_named_when_nothing_bears_on_the_query(memory, shop):
    assert memory.files("cart") == []
    memory.ingest()
    assert memory.files("bake sourdough bread") == memory.files("") == []
    with pytest.raises(lorepath.InputError):
        memory.files("cart", k=0)


def test_a_similar_commit_leads_to_its_file_under_its_present_name(memory, shop):
    commit = shop.commit("Stop rounding vouchers twice", {"src/cart.py": SHOP["src/cart.py"] + "# Once.\n"})
    for old, new in (("src/cart.py", "src/basket.py"), ("src/basket.py", "src/order.py")):
        shop.git("mv", old, new)
        shop.commit("Rename")
    memory.ingest()
    (found,) = memory.files("vouchers are rounded wrongly")
    assert found.path == "src/order.py"
    assert found.reason == f'changed in {commit[:7]} "Stop rounding vouchers twice"'
    assert [each.source.ref for each in found.because] == [commit]


def test_a_file_that_is_gone_is_not_named_even_before_the_next_ingest(memory, shop):
    shop.commit("Queue the mail", {"src/mail.py": "queue = []\n"})
    memory.ingest()
    assert paths(memory, "mail queue") == ["src/mail.py"]
    (shop.root / "src/mail.py").unlink()
    assert paths(memory, "mail queue") == []


def test_a_similar_session_leads_to_what_it_edited_inside_the_project(memory, shop, tmp_path):
    outside = write(tmp_path / "elsewhere.py", "x = 1\n")
    memory.ingest()
    asked = memory.threads.append("t1", "Customers get duplicate newsletters.", role="user")
    edited = ["src/mail.py", str(outside), "../elsewhere.py", ".git/config"]
    memory.threads.append("t1", "Edited", kind="edit", data={"paths": edited})
    (found,) = memory.files("duplicate newsletters")
    assert (found.path, [each.id for each in found.because]) == ("src/mail.py", [asked])


def test_of_two_equal_matches_the_busier_comes_first(memory, repo):
    repo.commit("Start", {"a.py": "ledger = 1\n", "b.py": "ledger = 1\n"})
    repo.commit("Tidy", {"b.py": "ledger = 2\n"})
    memory.ingest()
    assert paths(memory, "ledger") == ["b.py", "a.py"]


def test_tests_and_pages_come_after_code_unless_they_are_asked_for(memory, shop):
    shop.commit("Explain", {"docs/cart.md": "# Cart\n\nThe total is the sum of each price.\n"})
    shop.commit("Tidy", {"src/cart.py": SHOP["src/cart.py"] + "\n"})
    memory.ingest()
    assert paths(memory, "cart total")[0] == "src/cart.py"
    assert paths(memory, "test the cart total")[0] == "tests/test_cart.py"
    assert paths(memory, "docs for the cart total")[0] == "docs/cart.md"


def test_a_file_comes_with_its_test_and_with_what_usually_changes_with_it(memory, shop):
    for number in range(3):
        both = ("src/cart.py", "src/prices.sql", "tests/checkout_flow.py", "CHANGELOG.md")
        once = ("src/once.py",) if number == 0 else ()
        shop.commit(f"Step {number}", dict.fromkeys((*both, *once), f"step = {number}\n"))
    memory.ingest()
    cart = memory.files("cart")[0]
    assert cart.tests == ("tests/test_cart.py", "tests/checkout_flow.py")
    assert cart.changes_with == ("src/prices.sql",)


def test_a_test_is_not_given_to_a_namesake_in_another_folder_or_language(memory, repo):
    sources = ("cart/index.tsx", "mail/index.ts", "site/index.html")
    repo.commit("Start", dict.fromkeys(sources, "walrus\n") | {"cart/__tests__/index.test.ts": "x\n"})
    memory.ingest()
    tests = {each.path: each.tests for each in memory.files("walrus")}
    assert tests == dict.fromkeys(sources, ()) | {"cart/index.tsx": ("cart/__tests__/index.test.ts",)}


def test_noise_is_never_named(memory, repo):
    noise = ("vendor/x/tariff.go", "tariff.pb.go", "CHANGELOG.md", "docs/fr/tariff.md", "uv.lock")
    files = dict.fromkeys((*noise, "tariff.go", "docs/tariff.md"), "tariff\n")
    files |= {"rates.go": "// Code generated by x. DO NOT EDIT.\ntariff\n", "tariff.png": b"\x89PNG\0tariff"}
    repo.commit("Add a tariff", files)
    repo.commit("chore: bump tariff to v2.0.1", {"version.go": "2\n"})
    memory.ingest()
    assert paths(memory, "tariff", k=20) == ["tariff.go", "docs/tariff.md"]


def test_a_package_can_ask_for_only_the_confident(memory, shop):
    memory.ingest()
    best, second = memory.files("cart total price")
    assert 0 < second.confidence < best.confidence < 1
    with workspace_of(memory).read() as graph:
        between = (best.confidence + second.confidence) / 2
        assert relevant_files(workspace_of(memory), graph, "cart total price", at_least=between) == [best]


def test_one_word_gives_less_confidence_than_a_sentence_that_scores_no_higher(memory, shop):
    memory.ingest()
    word, sentence = memory.files("cart")[0], memory.files("sum the price of lines wrongly")[0]
    assert word.score > sentence.score
    assert word.confidence < sentence.confidence


def test_policy_withholds_a_file_and_its_place_goes_to_the_next(memory, repo):
    for number in range(2):
        labelled = f"---\nlabels: [secret]\n---\n# Payroll\n\nPayroll {number}.\n"
        files = {"private/payroll.py": f"payroll = {number}\n", "payroll.md": labelled}
        repo.commit(f"Step {number}", files | {"staff.py": f"payroll = {number}\n"})
    memory.ingest()
    assert paths(memory, "payroll") == ["private/payroll.py", "payroll.md", "staff.py"]
    labels = [{"paths": ["private/"], "label": "secret"}]
    own_blueprint({"policy.labels": labels, "policy.rules": [{"effect": "deny", "label": "secret"}]})
    (found,) = memory.files("payroll", k=1)
    assert (found.path, found.changes_with) == ("staff.py", ())
    assert "private/payroll.py" not in memory.show(repo.git("rev-parse", "HEAD")).details["paths"]


def test_each_checkout_has_its_own_words(memory, shop, store, tmp_path):
    shop.git("worktree", "add", "-q", "-b", "side", tmp_path / "side")
    Repository(tmp_path / "side", init=False).commit("Change", {"src/mail.py": "pigeon = 1\n"})
    memory.ingest()
    with lorepath.open(store, cwd=tmp_path / "side") as side:
        side.ingest()
        assert (paths(side, "pigeon"), paths(side, "smtp")) == (["src/mail.py"], [])
    assert (paths(memory, "pigeon"), paths(memory, "smtp")) == ([], ["src/mail.py"])


def test_the_command_lists_files_with_their_reasons(memory, shop, cli):
    memory.ingest()
    assert cli("files", "cart price", "-k", "1").stdout == (
        "src/cart.py\n  its path has cart; it mentions price\n  tests: tests/test_cart.py\n"
    )
    (file,) = cli.json("files", "smtp")["files"]
    assert (file["path"], file["because"][0]["kind"]) == ("src/mail.py", "commit")
    assert cli.json("files", "sourdough") == {"files": []}
    assert "lorepath ingest" in cli("files", "sourdough").stderr


@pytest.mark.parametrize("digits", [6, 7, 12, 40])
def test_a_commit_is_shown_by_its_hash_with_its_files(memory, shop, cli, digits):
    commit = shop.commit("Round once", {"src/cart.py": "x = 1\n", "src/mail.py": "y = 1\n"})
    memory.ingest()
    assert memory.show(commit[:digits].upper()).details["paths"] == ["src/cart.py", "src/mail.py"]
    assert cli("show", commit[:digits]).stdout.endswith("Round once\n\nFiles:\n  src/cart.py\n  src/mail.py\n")
    with pytest.raises(lorepath.NotFoundError):
        memory.show(commit[: digits - 1] + ("0" if commit[digits - 1] != "0" else "1"))


def test_a_request_about_process_names_no_file_and_a_reason_has_only_telling_words(memory, shop):
    text = "# This lets one create a PR for a branch, merge main, and see conflicts in the ledger.\n"
    shop.commit("Add helpers", {"src/helper.py": text, "src/push.py": "def push(): ...\n"})
    memory.ingest()
    for request in ("lets create a PR for this branch", "commit and push", "merge main into the branch, fix conflicts"):
        assert paths(memory, request) == []
    assert paths(memory, "push") == ["src/push.py"]
    assert memory.files("lets see the ledger conflicts")[0].reason == "it mentions ledger, conflicts"
    assert paths(memory, "mend vouchers.py") == []
    assert memory.files("mend mail.py")[0].reason == "its path has mail"
