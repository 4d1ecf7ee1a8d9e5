import pytest

from lorepath.core.text.duplicates import Repeats

RULE = "Run the database migrations before starting the web server in staging."
REPORT = (
    "The invoice export stalled because the ledger lock was held during the upload, which takes 40 seconds on a slow "
    "link. Releasing the lock first lets the nightly billing job finish, and the customer portal stays responsive."
)


@pytest.mark.parametrize(
    ("first", "second", "new"),
    [
        (RULE, RULE.upper(), False),
        (f"Deploys. {RULE} Then wait.", RULE, False),
        (REPORT, f"To sum up: {REPORT.replace('Releasing', 'Dropping')}", False),
        (RULE, f"Do not {RULE.lower()}", True),
        (RULE, RULE.replace("staging", "production"), True),
        (REPORT, REPORT.replace("40", "90"), True),
        (REPORT, REPORT.replace("was held", "was not held"), True),
        ("Use httpx in tests only.", "Use httpx.", True),
    ],
)
def test_a_text_is_new_unless_it_says_the_same(first, second, new):
    said = Repeats()
    said.add(first)
    assert said.is_new(second) == new
