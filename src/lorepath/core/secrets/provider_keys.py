"""Keys that are known by the prefix that their provider gives them.

The formats are those that gitleaks' rule set records, and a few more. Lengths are lower bounds, since providers
lengthen their keys and a copy may be cut short.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from string import ascii_letters, digits

_PLAIN = "[A-Za-z0-9]"
_BASE64 = "[A-Za-z0-9+/]"

# Prefixes, and a pattern for what follows each of them.
_FORMATS = (
    ("sk- github_pat_ AIza ya29. GOCSPX- GR1348941 sq0atp- sq0csp-", r"[\w-]{20,}+"),
    ("lorepath_key_", r"[\w-]{30,}+=?"),
    ("ghp_ gho_ ghu_ ghs_ ghr_", rf"{_PLAIN}{{20,}}+"),
    ("sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", r"\w{10,}+"),
    (
        "glpat- glcbt- gldt- glffct- glft- glimt- glagent- gloas- glptt- glrt- glsoat-",
        r"[\w-]{16,}+(?:(?:\.\d\d)?\.[a-z0-9]{9}\b)?",
    ),
    ("AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}\b"),
    ("A3T", r"[A-Z0-9]{17}\b"),
    ("A3-", r"[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}\b"),
    ("xox", r"(?:e\.xox)?[a-z]-[\w-]{10,}+"),
    ("xapp-", r"\d-[\w-]{10,}+"),
    ("SG.", r"[\w-]{16,}+\.[\w-]{16,}+"),
    ("pypi-AgE AGE-SECRET-KEY- HRKU- sha256~ tk-us- fo1_ fio-u- dnkey- tfp_ AQVN ATATT3", r"[\w=-]{30,}+"),
    ("duffel_test_ duffel_live_ pscale_tkn_ pscale_oauth_ pscale_pw_ hvs. hvb. hvr.", r"[\w=.-]{23,}[\w=-]"),
    (
        "hf_ api_org_ npm_ gsk_ xai- pplx- r8_ whsec_ dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ lin_api_ "
        "p8e- CLOJARS_ dp.pt. dp.st. dp.sa. glsa_ ico- s-s4t2ud- s-s4t2af- ntn_ PMAK- pnu_ pul- rdme_ rubygems_ "
        "xkeysib- sntryu_ shippo_live_ shippo_test_ squ_ sqp_ sqa_ NRAK- sbp_",
        rf"{_PLAIN}{{24,}}+[\w-]*+",
    ),
    ("sm_aat_ sm_pat_ sm_sat_ FLWSECK_TEST- FLWSECK- NRII-", rf"{_PLAIN}{{12,}}+[\w-]*+"),
    # These turn up in any long run of base64, so its signs must not stand around them.
    ("AKCp cmVmd EZAK EZTK EAAM EAAC", rf"(?<![\w+/][+/]....){_PLAIN}{{50,}}+(?![+/=])"),
    ("EAAA", r"(?<![\w+/][+/]....)[\w-]{60}(?![\w+/=-])"),
    ("LTAI", rf"{_PLAIN}{{20}}\b"),
    ("API-", r"[A-Z0-9]{26,}+\b"),
    ("4b1d", rf"{_PLAIN}{{38}}\b"),
    ("dapi SK key-", r"[0-9a-fA-F]{32}(?:-\d)?\b"),
    ("sgp_", r"(?:\w{5,16}_)?[0-9a-fA-F]{40}"),
    ("ops_eyJ ABSK bedrock-api-key- glc_ eyJrIjoi fm1a_ fm1r_ fm2_", rf"{_BASE64}{{32,}}+=*"),
    ("sntrys_", r"[\w+/=]{60,}+"),
    ("ZXlKaGJHY2lPaU ZXlKMGVYQWlPaU ZXlKcmFXUWlP", r"[\w+/-]{40,}+=*"),  # A JSON web token, encoded once more.
    ("dt0c01.", rf"{_PLAIN}{{24}}\.{_PLAIN}{{24,}}+"),
    ("pat", rf"{_PLAIN}{{14}}\.[0-9a-f]{{64}}"),
    ("pat. sat.", rf"[\w-]{{22}}\.{_PLAIN}{{24}}\.{_PLAIN}{{20}}"),
    ("v1.0-", r"[0-9a-f]{24}-[0-9a-f]{100,}+"),
    ("sc_ ext_ scauth_ authress_", rf"{_PLAIN}{{5,30}}+\.{_PLAIN}{{4,6}}+\.acc[_-][\w-]{{10,32}}+\.[\w+/=-]{{30,}}+"),
)
_REST_AFTER = {prefix: rest for prefixes, rest in _FORMATS for prefix in prefixes.split()}

_SHORTEST = 15
_KEY_BYTES = (ascii_letters + digits + "_-.~+/=").encode()
_BLANK_THE_REST = bytes(byte if byte in _KEY_BYTES else ord(" ") for byte in range(256))


def provider_keys(text: str) -> Iterator[tuple[int, int]]:
    if len(text) < _SHORTEST:
        return
    # One pass over the long words names the prefixes worth looking for, however many formats there are.
    words = text.encode(errors="replace").translate(_BLANK_THE_REST).split()
    long_words = b" ".join([word for word in words if len(word) >= _SHORTEST])
    if not long_words:
        return
    for found in set(_prefixes().findall(b" " + long_words)):
        for pattern in _patterns(found.decode()):
            yield from (match.span() for match in pattern.finditer(text) if _is_random(match[1]))


def _is_random(rest: str) -> bool:
    """Return whether a key's body looks random, as those of `sk-learn-compatible-estimator` and `ghp_xxxx…` do not."""
    if rest.isalpha():
        return len(set(rest)) > 3
    return any(map(str.isdigit, rest)) or not (rest.islower() or rest.isupper())


@cache
def _prefixes() -> re.Pattern[bytes]:
    """Return a pattern for the longest prefix that fits. Prefixes are grouped by first letter, so few are tried."""
    ordered = sorted(_REST_AFTER, reverse=True)
    groups = [
        f"{first}(?:{'|'.join(re.escape(prefix[1:]) for prefix in alike)})"
        for first, alike in groupby(ordered, lambda prefix: prefix[0])
    ]
    return re.compile(f"[^A-Za-z0-9](?=({'|'.join(groups)}))".encode())


@cache
def _patterns(found: str) -> list[re.Pattern[str]]:
    # The look-behind follows the prefix so that the engine can skip ahead to the literal.
    literals = {re.escape(prefix): rest for prefix, rest in _REST_AFTER.items() if found.startswith(prefix)}
    return [re.compile(rf"{each}(?<![A-Za-z0-9]{each})({rest})", re.ASCII) for each, rest in literals.items()]
