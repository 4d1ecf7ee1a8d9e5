import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorepath.text.redaction import redact, redact_values
from tests.ingest.planted import BODY, SECRETS, TRACE

HARMLESS = [
    "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b.",
    "session 123e4567-e89b-42d3-a456-426614174000",
    'cache_key = "3f786850e387550fdab836ed7e6dc881de23001b"',
    "CACHE_KEY=3f786850e387550fdab836ed7e6dc881de23001b",
    'SORT_KEY = "created_at"',
    "connect(user=user, password=password)",
    "connect(password=given, timeout=3)",
    "password = getpass.getpass()",
    "self.password = password",
    "token = self.next_token",
    'token = "identifier"',
    "def login(password: str, token: Optional[str] = None):",
    "if password == other:",
    'api_key = os.environ["API_KEY"]',
    "password: ${{ secrets.DB_PASSWORD }}",
    "export API_KEY=$API_KEY",
    "API_KEY=<your key>",
    "id-token: write",
    '"input_cost_per_token": 0.000003,',
    "max_token=10000000",
    "PWD=/srv/shop",
    "Use Bearer authentication with a sk-learn-compatible-estimator.",
    "https://example.com:8080/users/a@example.com",
    "git@example.com:shop/shop.git",
    "postgres://shop:${PASSWORD}@db/shop",
    "docker run --name mysql -p3306:3306 mysql",
    "Set `password=` in the file, then `run` it.",
    'if line == "-----BEGIN RSA PRIVATE' + ' KEY-----":',
]


@pytest.mark.parametrize("kind", SECRETS)
def test_a_secret_goes_and_its_surroundings_stay(kind):
    redacted = redact(f"Before İ it\n{SECRETS[kind]}\n\nand after it.")
    assert TRACE.lower() not in redacted.lower()
    assert redacted.startswith("Before İ it\n")
    assert redacted.endswith("\n\nand after it.")
    assert redacted.count("\n") == SECRETS[kind].count("\n") + 3
    assert redact(redacted) == redacted


@pytest.mark.parametrize("text", HARMLESS)
def test_hashes_ids_placeholders_and_code_survive(text):
    assert redact(text) == text


def test_the_settings_after_a_password_survive():
    assert redact(f"Password={TRACE};Initial Catalog=shop") == "Password=[REDACTED:secret];Initial Catalog=shop"
    assert redact(f"/login?password={TRACE}&next=1") == "/login?password=[REDACTED:secret]&next=1"


def test_a_value_is_redacted_by_its_key_at_any_depth():
    value = {"env": [{"DB_PASSWORD": "two words", "sort_key": "name"}], "count": 3, "note": SECRETS["github"]}
    expected = {"env": [{"DB_PASSWORD": "[REDACTED:secret]", "sort_key": "name"}], "count": 3, "note": "[REDACTED:key]"}
    assert redact_values(value) == expected


_PIECES = [*SECRETS.values(), *"\"'`:=@/ \n;&,)", "password", "token", "://", "curl -u ", "bearer ", "word", BODY]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(_PIECES), max_size=8).map("".join))
def test_redacting_twice_changes_nothing_and_lines_keep_their_numbers(text):
    redacted = redact(text)
    assert redact(redacted) == redacted
    assert redacted.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "unit",
    ["password=", 'password="', "token:a;", "://a:", "eyJ", "sk-", "mysql ", "machine ", "-----BEGIN PRIVATE KEY"],
)
def test_a_secret_is_found_after_a_long_hostile_line(unit):
    assert TRACE not in redact(unit * (200_000 // len(unit)) + "\n" + SECRETS["github"])
