"""Fake secrets made from a seed, the statements that hold them, and the wrappings that transcripts put them in."""

import json
import re
from base64 import b64encode
from random import Random
from string import ascii_letters, ascii_uppercase, digits

_ALPHABETS = {
    "a": ascii_letters + digits,
    "b": ascii_letters + digits + "+/",
    "d": digits,
    "h": digits + "abcdef",
    "l": ascii_letters,
    "u": ascii_uppercase + digits,
    "w": ascii_letters + digits + "_-",
}


def _each(prefixes, rest):
    return [prefix + rest for prefix in prefixes.split()]


# `«a36»` stands for 36 random characters of alphabet `a`.
KEYS = [
    *_each("ghp_ gho_ ghu_ ghs_ ghr_ npm_ pnu_", "«a36»"),
    *_each("sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", "«a24»"),
    *_each("glpat- gldt- glffct- glft- glimt- glagent- gloas- glrt- glsoat- glcbt-64_ GR1348941", "«w20»"),
    *_each("AKIA ASIA ABIA ACCA A3TX", "«u16»"),
    *_each("dop_v1_ doo_v1_ dor_v1_ sntryu_ s-s4t2ud- s-s4t2af-", "«h64»"),
    *_each("shpat_ shpca_ shppa_ shpss_ dapi SK key-", "«h32»"),
    *_each("glptt- pul- sgp_ sgp_local_ shippo_live_ shippo_test_ squ_ sqp_ sqa_ sbp_ rubygems_", "«h40»"),
    *_each("lorepath_key_", "«w43»="),
    *_each("hf_ api_org_", "«l34»"),
    *_each("gsk_ xai- pplx- r8_ whsec_ lin_api_ p8e- CLOJARS_ dp.pt. dp.st. dp.sa. ico- ntn_ rdme_", "«a43»"),
    *_each("sha256~ tk-us- fo1_ fio-u- HRKU-AA tfp_ AQVN duffel_test_ duffel_live_ sq0atp- sq0csp-", "«w43»"),
    *_each("pscale_tkn_ pscale_oauth_ pscale_pw_ AIza ya29. GOCSPX-", "«w35»"),
    *_each("hvs. hvb. hvr. ATATT3 pypi-AgE github_pat_ sk-proj- sk-ant-api03-", "«w93»"),
    *_each("sm_aat_ sm_pat_ sm_sat_ FLWSECK_TEST- FLWSECK-", "«a16»"),
    *_each("AKCp cmVmd EZAK EZTK EAAM EAAC", "«a59»"),
    *_each("ops_eyJ ABSK bedrock-api-key- glc_ eyJrIjoi fm1a_ fm1r_ fm2_", "«b110»=="),
    *_each("ZXlKaGJHY2lPaU ZXlKMGVYQWlPaU ZXlKcmFXUWlP", "«a90»"),
    *_each("sc_ ext_ scauth_ authress_", "«a9».«a4».acc_«h12».«b44»"),
    *_each("pat. sat.", "«w22».«a24».«a20»"),
    *_each("xoxb- xoxp- xoxe.xoxp-1- xapp-1-", "«d12»-«d12»-«a24»"),
    *_each("NRAK- NRII- API-", "«u27»"),
    *("glpat-«w27».01.«h9»", "SG.«w22».«w43»", "AGE-SECRET-KEY-1«u58»", "A3-«u6»-«u11»-«u5»-«u5»-«u5»"),
    *("glsa_«a32»_«h8»", "PMAK-«h24»-«h34»", "xkeysib-«h64»-«a16»", "dnkey-«a26»-«a52»", "EAAA«w60»", "LTAI«a20»"),
    *("4b1d«a38»", "sntrys_eyJ«b90»=_«b43»", "dt0c01.«u24».«u64»", "pat«a14».«h64»", "v1.0-«h24»-«h146»"),
    *("«a3»8Q~«w34»", "«a14».atlasv1.«a67»", "«d10»:AA«w33»", "«a6»_«a29»_mmk", "eyJ«w33».eyJ«w60».«w43»"),
]

ASSIGNMENTS = [
    'const apiSecret: string = "«a24»";',
    "private readonly authToken?: string | undefined = '«a24»';",
    'const API_KEY: &\'static str = "«a24»";',
    'val dbPassword: String? = "«l12»"',
    'password: Optional[str] = "«l12»"',
    'client_secret: Annotated[str, Hidden] = "«a24»"',
    'var apiSecret string = "«a24»"',
    'static const char api_key[] = "«a24»";',
    'public string Password { get; set; } = "«l12»";',
    'Dim password As String = "«l12»"',
    'SECRET_KEY = b"«a24»"',
    'password = """«l12»"""',
    "const token = `«a24»`;",
    'password = "«a9»\\"«a9»"',
    'token ||= "«a24»"',
    "API_TOKEN ?= «a24»",
    "'password' => '«a12»',",
    'config["api_key"] = "«a24»"',
    '{"client_secret": "«a24»", "port": 80}',
    "passphrase = '«l9» «l9»'",
    "password: str = «a12»",
    "deploy --apikey «d12»",
    "DB_PASS=«a12»",
    "export WAREHOUSE_KEY=«h32»",
    "db_password: «l12»",
    "AccountName=shop;AccountKey=«b86»==;Suffix=core",
    "**Password:** `«a12»`",
    "deploy --token «a24» --yes",
    "deploy --client-secret «h32» --yes",
    'const signingKey = "«h32»";',
    'auth: { user: "shop", pass: "«h32»" }',
    'credentials = "«h32»"',
    "API_KEY_2=«h32»",
    "GITEA_TOKEN_PROD=«h40»",
    'const apiSecret =\n  "«h64»";',
    "client_secret: >-\n  «h64»",
    'secret := []byte("«h32»")',
    'api_key: SecretStr = SecretStr("«h32»")',
    'const secret = process.env.JWT_SECRET || "«h32»";',
    'os.getenv("DB_PASSWORD", "«h32»")',
    "define('DB_PASSWORD', '«h32»');",
    'headers.set("x-api-key", "«h32»")',
    'source.setPassword("«h32»");',
    '#define API_TOKEN "«h32»"',
    "ENV API_TOKEN «h32»",
    "aws configure set aws_secret_access_key «h40»",
    "requirepass «h32»",
    "run ${DB_PASSWORD:-«h32»}",
    "<apiKey>«h32»</apiKey>",
    '<add key="ClearTextPassword" value="«h32»" />',
    "- name: DB_PASSWORD\n  value: «h32»",
    '{"name": "API_TOKEN", "value": "«h32»"}',
    "CREATE ROLE shop PASSWORD '«h32»';",
]

CREDENTIALS = [
    "postgres://shop:«a16»@db.example.com/shop",
    "smtps://ada@example.com:«a16»@mail.example.com:465",
    "smtps://ada+shop%40example.com:«a8»@«a8»@mail.example.com",
    "https://ada@example.com:«l9»/«a9»@git.example.com/shop.git",
    "postgres://shop:«a16»@${HOST}/shop",
    "redis://:«a9»/«a9»@cache.example.com",
    "https://«a32»@example.com/shop.git",
    "shop:«a16»@tcp(db:3306)/shop",
    "jdbc:oracle:thin:shop/«a16»@db:1521/shop",
    "https://example.com/file?sv=1&sig=«a43»",
    "https://hooks.slack.com/services/T01/B01/«a24»",
    "https://hooks.slack.com/triggers/T01/«a40»",
    "https://discord.com/api/webhooks/«d18»/«w68»",
    "https://shop.webhook.office.com/webhookb2/«h8»@«h8»/IncomingWebhook/«h32»",
    "Cookie: _gitlab_session=«h32»",
    "Authorization: Bearer «a32»",
    '{"Authorization": "Basic «a32»"}',
    "curl -H 'Authorization: «h32»' https://example.com",
    "curl -u ada@example.com:«a16» https://example.com",
    'curl --user="shop:«a16»" https://example.com',
    "mysql -u root -p«a16» shop",
    "CREATE USER shop IDENTIFIED BY '«l12»';",
    "machine example.com login shop password «a16»",
    "machine example.com\n  login shop\n  password «a16»",
    "<password>«l12»</password>",
    '{"auth": "«a32»"}',
    "_auth=«a32»",
]


def _pem(label, body, dashes="-----", space=""):
    return f"{dashes}{space}BEGIN {label}{space}{dashes}\n{body}\n{dashes}{space}END {label}{space}{dashes}"


_LINES = "«b64»\n" * 6 + "«b10»=="
_RSA = _pem("RSA PRIVATE KEY", _LINES)
PRIVATE_KEYS = [
    _RSA,
    _pem("PRIVATE KEY", "«b64»"),
    _pem("OPENSSH PRIVATE KEY", "«b70»\n" * 4 + "«b30»=="),
    _pem("RSA PRIVATE KEY", f"Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,«u32»\n\n{_LINES}"),
    _pem("PGP PRIVATE KEY BLOCK", f"Version: 2\n\n{_LINES}\n=«b4»"),
    _pem("SSH2 ENCRYPTED PRIVATE KEY", f'Comment: "shop"\n{_LINES}', "----", " "),
    "\n".join(_RSA.split("\n")[:4]),
    "\n".join(_RSA.split("\n")[4:]),
    _RSA.replace("\n", " "),
    "tls: |\n    " + _RSA.replace("\n", "\n    "),
    "# " + _RSA.replace("\n", "\n# "),
    'pem = "' + _RSA.replace("\n", '\\n" +\n  "') + '";',
    json.dumps({"type": "service_account", "pem": _RSA}, indent=2, ensure_ascii=False),
    f"Private-Lines: 7\n{_LINES}",
    "tls: " + b64encode(_RSA[:30].encode()).decode() + "«b200»",
]

FORMS = {"keys": KEYS, "assignments": ASSIGNMENTS, "credentials": CREDENTIALS, "private keys": PRIVATE_KEYS}


def _before_each_line(gutter):
    return lambda text: "\n".join(gutter.format(n) + line for n, line in enumerate(text.split("\n"), 8))


def _escaped(text):
    return json.dumps({"output": text})


def _escaped_for_html(text):
    """As Go and PHP write JSON."""
    return re.sub("[<>&']", lambda match: f"\\u{ord(match[0]):04x}", _escaped(text)).replace("/", "\\/")


_cat, _arrow, _removed = map(_before_each_line, ("{:6}\t", "{:6}→", "-"))
WRAPPINGS = {
    "plain": str,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "JSON": _escaped,
    "JSON twice": lambda text: _escaped(_escaped(text)),
    "JSON three times": lambda text: _escaped(_escaped(_escaped(text))),
    "JSON for HTML": _escaped_for_html,
    "repr": repr,
    "cat -n": _cat,
    "arrow": _arrow,
    "grep -n": _before_each_line("{}:"),
    "grep -r": _before_each_line("deploy/production/settings.txt:"),
    "grep -rn": _before_each_line("deploy/production/settings.txt:{}:"),
    "grep -C": _before_each_line("deploy/production/settings.txt-{}-"),
    "diff added": _before_each_line("+"),
    "diff removed": _removed,
    "diff in colour": lambda text: "\n".join(f"\x1b[32m+\x1b[m\x1b[32m{line}\x1b[m" for line in text.split("\n")),
    "quoted": _before_each_line("> "),
    "numbered diff": lambda text: _cat(_removed(text)),
    "cat -n in JSON": lambda text: _escaped(_cat(text)),
    "arrow in JSON twice": lambda text: _escaped(_escaped(_arrow(text))),
    "diff in JSON": lambda text: _escaped(_removed(text)),
    "JSON under cat -n": lambda text: _cat(_escaped(text)),
}


def planted(form, seed):
    """The form with its blanks filled, and what they were filled with."""
    random, values = Random(f"{form}{seed}"), []

    def fill(blank):
        values.append("".join(random.choices(_ALPHABETS[blank[1]], k=int(blank[2]))))
        return values[-1]

    return re.sub(r"«(\w)(\d+)»", fill, form), values


def amid_lines(text):
    return f"first line\n{text}\nlast line"


def leaks(values, text):
    """Whether eight characters in a row of any value are left."""
    text = text.replace("\\/", "/")
    return any(value[at : at + 8] in text for value in values for at in range(len(value) - 7))
