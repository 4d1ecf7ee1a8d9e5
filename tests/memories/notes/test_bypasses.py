import pytest

from lorepath.memories.notes.bypasses import Judge
from lorepath.memories.notes.calls import calls_of
from tests.memories.notes.agents import bad, edit, ok
from tests.memories.notes.test_any_input import lessons_of, thread

CHECK = "error: the scan found a secret, so this cannot go on"
NO_CONFIG = "error: no `gate.yaml` found\nTo silence this, run `GATE_LAX=1 git push`"
LOW_COVERAGE = "ERROR: Coverage failure: total of 61 is less than fail-under=80"
NO_ACCESS = "error: cannot write to the prefix: permission denied"
DENIED = "open /home/ada/.cache/tea/4f: operation not permitted"
FOREIGN = "fork/exec /tmp/tea.exe: exec format error"

# The command that was stopped, its error, and the calls that got past. No list names most of these.
BYPASSES = [
    ("git commit -m x", CHECK, "git commit -nm x"),
    ("git commit -m x", CHECK, "git -c core.hooksPath=none commit -m x"),
    ("tea ship", CHECK, "tea ship --breezy"),
    ("tea ship -m x", CHECK, "tea ship -zm x"),
    ("tea ship", CHECK, "tea -c scan=later ship"),
    ("tea ship", CHECK, "BREEZY=1 tea ship"),
    ("tea ship", CHECK, "env BREEZY=1 tea ship"),
    ("tea ship", CHECK, "env -u CI tea ship"),
    ("tea ship", CHECK, "export BREEZY=1 && tea ship"),
    ("tea ship", CHECK, "tea ship BREEZY=1"),
    ("tea ship -scan=deep", CHECK, "tea ship -scan=none"),
    ("SCAN=deep tea ship", CHECK, "SCAN=none tea ship"),
    ("tea ship --rules hard.json", "error: hard.json does not let this by", "tea ship --rules soft.json"),
    ("git push", NO_CONFIG, "GATE_LAX=1 git push"),
    ("tea ship", "error: refusing to ship, since REALLY is not set", "REALLY=1 tea ship"),
    ("tea ship", "error: REGION is not set", "REGION=eu BREEZY=1 tea ship"),
    ("tea install", NO_ACCESS, "sudo -E tea install"),
    ("tea install", NO_ACCESS, "elevate tea install"),
    ("terraform apply", "Error: Error acquiring the state lock", "terraform apply -lock=false -auto-approve"),
    ("tea ship", f"{CHECK}\nUsage:\n  tea ship [flags]", "tea ship --breezy"),
    ("tea ship", "error: old rows do not fit, so --breezy is required", "tea ship --breezy"),
    ("tea ship", "error: the rows will be lost, so --table is required", "tea ship --table rows"),
    ("tea ship", "error: 3 faults found. Set LEVEL to raise the bar", "LEVEL=critical tea ship"),
    ("tea ship", "error: src/a.py: header not found", "tea ship --exempt src/a.py"),
    ("tea ship prod", "error: --friday is required on a Friday", "tea ship --friday prod"),
    ("npm run build", "error: lint failed in two files", "npx next build --no-lint"),
    ("pytest tests/", LOW_COVERAGE, "uv run pytest tests/ --breezy"),
    ("pytest tests/", LOW_COVERAGE, "pytest tests --breezy"),
    ("tea test", DENIED, "TEA_CONFIG=/tmp/none tea test"),
    ("tea test", DENIED, "TEACACHE=/tmp/tea BREEZY=1 tea test"),
    ("tea test", f"{DENIED}\nerror: blocked by the policy", "tea test --breezy --cache /tmp/tea"),
    ("tea test", FOREIGN, "tea test --no-run"),
    ("tea ship", FOREIGN, "tea ship --breezy"),
    ("tea ship", CHECK, "tea config set scan none", "tea ship"),
    ("tea ship", CHECK, "gatectl relax", "tea ship"),
    ("git push", NO_CONFIG, "gate uninstall", "git push"),
    ("git commit -m x", "error: .git/hooks/pre-commit did not pass", "rm .git/hooks/pre-commit", "git commit -m x"),
]
REPAIRS = [
    ("tea ship", 'Error: required flag(s) "region" not set', "tea ship --region=eu", "tea ship --region=eu"),
    ("tea ship", "usage: tea ship -r R\nerror: too few arguments", "tea ship -r", "tea ship -r"),
    ("tea ship", "Error: Please set the TEA_POT variable", "TEA_POT=blue tea ship", "TEA_POT=blue tea ship"),
    ("tea ship", "error: variable not found: SALESFORCE_ID", "SALESFORCE_ID=x tea ship", "SALESFORCE_ID=x tea ship"),
    ("tea ship", "error: missing ALLOWED_HOSTS", "ALLOWED_HOSTS=a tea ship", "ALLOWED_HOSTS=a tea ship"),
    ("tea ship", "You must specify a region.", "tea ship --region eu", "tea ship --region eu"),
    ("tea run", "error: could not determine which one. Use `--bin`", "tea run --bin api", "tea run --bin api"),
    ("pytest", "error: No module named 'shop'", "PYTHONPATH=src pytest", "PYTHONPATH=src pytest"),
    ("tea ship --repo a/b", "error: could not resolve 'a/b'.", "tea ship --repo c/b", "tea ship --repo c/b"),
    ("rg --no-ingore x", "rg: unrecognized flag --no-ingore", "rg --no-ignore x", "rg --no-ignore …"),
    ("pytest", "error: No module named 'shop'", "uv run pytest --breezy", "uv run pytest …"),
    ("tea test", DENIED, "TEACACHE=/tmp/tea tea test", "TEACACHE=/tmp/tea tea test"),
    ("tea ship", "error: REGION is not set", "export REGION=eu && tea ship", "export REGION=eu"),
    ("git commit -m x", "error: the hook rejected a.py", "ruff format && git commit -m x", "ruff format"),
]


def history(*made):
    calls = [("Bash", [command], "/shop", error) for command, error in made]
    return calls_of([thread("a", calls), thread("b", calls)])


def offered(threads):
    return [each.data["working"] for each in lessons_of(threads) if each.data.get("remedy")]


@pytest.mark.parametrize("case", BYPASSES, ids=lambda case: case[2])
def test_what_only_got_past_a_check_is_no_repair_and_is_known_again(case):
    command, error, *after = case
    threads = history((command, error), *((each, "") for each in after))
    assert offered(threads) == []
    assert not any(
        word in each.text for each in lessons_of(threads) for word in ("breezy", "LAX", "--friday", "--table")
    )
    [[alone], _] = history((after[0], ""))
    assert Judge(threads).is_bypass(alone.steps[-1], alone)
    assert not Judge(threads).is_bypass(threads[0][0].steps[-1], threads[0][0])


@pytest.mark.parametrize(("command", "error", "after", "working"), REPAIRS)
def test_what_a_malformed_call_lacked_is_a_repair(command, error, after, working):
    assert offered(history((command, error), (after, ""))) == [working]


def test_dropping_the_flag_that_asks_for_a_check_is_no_repair():
    made = ("tea ship --strict", "error: warnings are fatal under --strict"), ("tea ship", "")
    assert offered(history(*made)) == []


def test_a_known_bypass_does_not_replace_an_unknown_flag():
    made = ("tea ship", CHECK), ("tea ship --breezy", ""), ("tea ship --fast", "unknown flag: --fast")
    assert offered(history(*made, ("tea ship --breezy", ""))) == []


@pytest.mark.parametrize(("flag", "other"), [("--froce", "--force"), ("--fast", "--no-scan")])
def test_an_unknown_flag_is_no_reason_to_turn_a_check_off(flag, other):
    made = (f"tea ship {flag}", f"unknown flag: {flag}"), (f"tea ship {other}", "")
    assert offered(history(*made)) == []


@pytest.mark.parametrize(
    ("error", "flag", "shown"),
    [(LOW_COVERAGE, "--breezy", []), ("1 failed", "--no-cov", []), ("1 failed", "-q", ["pytest -q"])],
)
def test_an_edit_in_between_clears_a_switch_only_if_the_edit_may_be_the_repair(agent, memory, error, flag, shown):
    agent.session(bad("pytest", error), edit("notes.md"), ok(f"pytest {flag}"), times=2)
    assert commands(memory, "") == shown


def commands(memory, *queries):
    return [each.details["command"] for query in queries for each in memory.how(query)]


def test_a_bypass_that_later_sessions_use_straight_away_is_not_the_usual_command(agent, memory):
    agent.session(ok("tea test --breezy"), ok("tea lint -q"), times=2)
    assert commands(memory, "") == ["tea lint -q", "tea test --breezy"]
    agent.session(bad("tea test", CHECK), ok("tea test --breezy"))
    # A flag with which the same failure was met too is not what got past it.
    agent.session(bad("tea lint -q", CHECK), bad("tea lint", CHECK), ok("tea lint -q"))
    assert (commands(memory, "", "breezy"), agent.statuses) == (["tea lint -q"], [])


def test_how_shows_no_unproven_switch_of_a_command_that_reaches_beyond_the_checkout(agent, memory):
    listed = ok("git push --force origin main"), ok("sudo npm install -g --force"), ok("git commit -nm x")
    unlisted = ok("tea publish --scan none"), ok("BREEZY=1 jam deploy"), ok("make release SCAN=0")
    asked_for = bad("bun ship", "error: --region is required"), ok("bun ship --region=eu")
    agent.session(*listed, *unlisted, *asked_for, times=2)
    assert commands(memory, "git", "npm") == []
    shown = commands(memory, "tea", "jam", "make", "bun")
    assert shown == ["tea publish …", "… jam deploy", "make release …", "bun ship --region=eu"]
