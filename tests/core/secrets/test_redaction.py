import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorepath.core.secrets import provider_keys, redaction
from lorepath.core.secrets.redaction import redact, redact_values
from tests.core.secrets.planted_secrets import FORMS, KEYS, WRAPPINGS, amid_lines, leaks, planted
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
    'first = "-----BEGIN PRIVATE' + ' KEY-----"\nlast = "-----END PRIVATE' + ' KEY-----"',
    "interface Login {\n  password: string;\n  privateKey: Uint8Array;\n}",
    "class Login:\n    password: str\n    token: str | None = None",
    "const apiSecret: string = readSecret();",
    "auth := BasicAuth{Username: user, Password: password}",
    "auth := TokenAuth{Token: raw.BearerToken}",
    'line := "password=" + given + "&"',
    "let key = SecretKey::parse_slice(bytes);",
    'let token = format!("{}", id);',
    "refreshToken = body?.refreshToken",
    "--- PASS: TestA2BIsNoOp (0.00s)",
    'getenv("API_TOKEN", "defaultValueForTests")',
    'setPassword("confirmation")',
    "Both callers pass `s.cfg.DryRun` on.",
    "token_file: /run/secrets/a1b2c3d4e5f6a7b8",
    "The key 3f786850e387550fdab836ed7e6dc881de23001b was rotated.",
    "export GH_TOKEN=gh" + "p_" + "x" * 36,
    "https://ada@example.com:8443/inbox?from=bob@example.com",
    "ssh://git@example.com:shop/shop.git@v2",
]


@pytest.mark.parametrize("kind", SECRETS)
def test_a_secret_goes_and_its_surroundings_stay(kind):
    redacted = redact(f"Before İ it\n{SECRETS[kind]}\n\nand after it.")
    assert TRACE.lower() not in redacted.lower()
    assert redacted.startswith("Before İ it\n")
    assert redacted.endswith("\n\nand after it.")
    assert redacted.count("\n") == SECRETS[kind].count("\n") + 3
    assert redact(redacted) == redacted


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("group", FORMS)
def test_every_form_is_found_in_every_wrapping(group, wrapping):
    for form in FORMS[group]:
        text, values = planted(form, 0)
        wrapped = WRAPPINGS[wrapping](amid_lines(text))
        redacted = redact(wrapped)
        assert leaks(values, wrapped)
        assert not leaks(values, redacted), form
        assert "first line" in redacted, form
        assert "last line" in redacted, form
        assert redacted.count("\n") == wrapped.count("\n"), form
        assert redact(redacted) == redacted, form


def test_every_rule_has_a_form_that_tries_it():
    texts = [planted(form, 0)[0] for forms in FORMS.values() for form in forms]
    for rule in redaction._RULES:
        assert any(re.search(rule.pattern, text.lower() if rule.any_case else text) for text in texts), rule
    assert [prefix for prefix in provider_keys._REST_AFTER if not any(key.startswith(prefix) for key in KEYS)] == []


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_hashes_ids_placeholders_and_code_survive(wrapping):
    for text in HARMLESS:
        wrapped = WRAPPINGS[wrapping](amid_lines(text))
        assert redact(wrapped) == wrapped


@pytest.mark.parametrize(
    "form", [form for group in ("keys", "assignments", "credentials") for form in FORMS[group]][::7]
)
def test_redacted_json_is_still_json_and_says_the_same(form):
    text = amid_lines(planted(form, 0)[0])
    assert json.loads(redact(json.dumps(text))) == redact(text)


@pytest.mark.parametrize("before", ["key%3D", "a%20", "\x1b[1;31m", "\\u001b[0m", "\\t", "\\u003e"])
def test_a_key_is_found_straight_after_an_escape(before):
    assert redact(before + SECRETS["github"]) == before + "[REDACTED:key]"


def test_a_backslash_outside_a_string_is_part_of_the_password():
    assert redact(f"PASSWORD=a1\\n{TRACE}") == "PASSWORD=[REDACTED:secret]"


def test_the_settings_after_a_password_survive():
    assert redact(f"Password={TRACE};Initial Catalog=shop") == "Password=[REDACTED:secret];Initial Catalog=shop"
    assert redact(f"/login?password={TRACE}&next=1") == "/login?password=[REDACTED:secret]&next=1"


def test_a_value_is_redacted_by_its_key_at_any_depth():
    value = {"env": [{"DB_PASSWORD": "two words", "sort_key": "name"}], "count": 3, "note": SECRETS["github"]}
    expected = {"env": [{"DB_PASSWORD": "[REDACTED:secret]", "sort_key": "name"}], "count": 3, "note": "[REDACTED:key]"}
    assert redact_values(value) == expected


_PIECES = [*SECRETS.values(), *"\"'`:=@/ \n;&,)", "password", "token", "://", "curl -u ", "bearer ", "word", BODY]
_PIECES += ["\\n", '\\"', "\\", "%3D", "\x1b[0m", ": string = "]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(_PIECES), max_size=8).map("".join))
def test_redacting_twice_changes_nothing_and_lines_keep_their_numbers(text):
    redacted = redact(text)
    assert redact(redacted) == redacted
    assert redacted.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "unit",
    [
        "password=",
        'password="',
        "token:a;",
        "://a:",
        "eyJ",
        "sk-",
        "mysql ",
        "machine ",
        "-----BEGIN PRIVATE KEY",
        "-----END PRIVATE" + " KEY-----\n",
        "-----BEGIN PRIVATE" + " KEY-----\n1:",
        "\\",
        "%20",
        "-eyJ",
        "key:",
        "secret(",
        "a:@tcp(",
    ],
)
def test_a_secret_is_found_after_a_long_hostile_line(unit):
    assert TRACE not in redact(unit * (200_000 // len(unit)) + "\n" + SECRETS["github"])
