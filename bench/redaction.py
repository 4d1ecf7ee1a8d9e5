"""What redaction finds, what it takes by mistake, and how fast it is.

    python -m bench.redaction [--gitleaks gitleaks.toml] [--histories MANIFESTS GIT_FOLDER] [--alarms]

`--alarms` prints what was taken from the histories, which may include real secrets.
"""

import argparse
import json
import re
import subprocess
import time
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from re import _parser
from string import printable

from lorepath.core.secrets import redaction
from tests.core.secrets.planted_secrets import FORMS, WRAPPINGS, amid_lines, leaks, planted

SEEDS = range(100, 105)
"""Not those of the tests."""
_NAMED = re.compile(r".*?\{0,50\}\?.*?\\x60'\"\\s=\]\{0,5\}", re.DOTALL)
_ENDING = r"""(?:[\x60'"\s;]|\\[nr]|$)"""
_NOT_A_FORMAT = re.compile(r"client-id|api-id|access-id|pub(lic)?-|^(curl|generic|kubernetes|nuget|pkcs12|private-key)")
_CATEGORIES = {"CATEGORY_DIGIT": r"\d", "CATEGORY_WORD": r"\w", "CATEGORY_SPACE": " ", "CATEGORY_NOT_SPACE": r"\w"}


def recall(samples: Iterable[tuple[str, str, list[str]]]) -> str:
    """Each sample is a name, a text and the secrets in it. It is tried in every wrapping."""
    tried, missed = Counter[str](), Counter[str]()
    for name, text, values in samples:
        for wrap in WRAPPINGS.values():
            tried[name] += 1
            missed[name] += leaks(values, redaction.redact(wrap(amid_lines(text))))
    worst = ", ".join(f"{name[:40]!r} {count / tried[name]:.0%}" for name, count in (+missed).most_common(12))
    return f"{len(tried)} forms, {tried.total():,} tries, recall {1 - missed.total() / tried.total():.3f}  {worst}"


def gitleaks_samples(path: Path, *, named: bool) -> Iterator[tuple[str, str, list[str]]]:
    """Values drawn from gitleaks' own patterns. Where it needs the provider's name, they follow `NAME_TOKEN=`."""
    for rule in tomllib.loads(path.read_text())["rules"]:
        if _NOT_A_FORMAT.search(rule["id"]) or bool(_NAMED.match(rule["regex"])) != named:
            continue
        pattern = _NAMED.sub("", rule["regex"], 1) if named else rule["regex"]
        for old, new in ((_ENDING, ""), ("(?i)", ""), ("[[:alnum:]]", "[A-Za-z0-9]"), (r"\z", "$")):
            pattern = pattern.replace(old, new)
        for seed in SEEDS:
            drawn = _drawn(_parser.parse(pattern), Random(f"{rule['id']}{seed}"))
            value = "".join(part for part, _ in drawn)
            random_parts = "".join(part if is_random else " " for part, is_random in drawn).split()
            name = f"{rule['id'].split('-')[0].upper()}_TOKEN=" if named else ""
            yield rule["id"], name + value, random_parts or [value]


def _drawn(nodes: Iterable, random: Random) -> list[tuple[str, bool]]:
    """The characters of a text that fits a parsed pattern, and whether each was chosen at random."""
    drawn = []
    for operation, argument in nodes:
        match str(operation):
            case "LITERAL":
                drawn.append((chr(argument), False))
            case "ANY":
                drawn.append((".", False))
            case "IN":
                drawn.append((random.choice(_members(argument)), True))
            case "BRANCH":
                drawn += _drawn(random.choice(argument[1]), random)
            case "SUBPATTERN":
                drawn += _drawn(argument[3], random)
            case "MAX_REPEAT":
                least, most, repeated = argument
                for _ in range(random.randint(least, most) if most < 1000 else least + 11):
                    drawn += _drawn(repeated, random)
    return drawn


def _members(items: list) -> list[str]:
    if str(items[0][0]) == "NEGATE":
        return [" "]
    members = set()
    for kind, value in items:
        if str(kind) == "CATEGORY":
            members.update(re.findall(_CATEGORIES[str(value)], printable))
        else:
            members.update(map(chr, range(value[0], value[1] + 1) if str(kind) == "RANGE" else [value]))
    return sorted(members)


def history_texts(manifests: Path, git_folder: Path) -> set[str]:
    """Every distinct string in the histories' sessions, whether Lorepath would store it or not."""
    texts: set[str] = set()
    for manifest in sorted(manifests.glob("*+*.json")):
        git = ["git", "--git-dir", git_folder / manifest.stem / "repo", "cat-file", "blob"]
        for session in json.loads(manifest.read_text())["sessions"]:
            for line in subprocess.run([*git, session["blob"]], capture_output=True, check=True).stdout.splitlines():
                try:
                    texts.update(_strings(json.loads(line)))
                except ValueError:
                    continue
    return texts


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)


def alarms(texts: Iterable[str]) -> dict[str, str]:
    """Each distinct piece that is taken out, with what stood before it."""
    found: dict[str, str] = {}
    for text in sorted(texts):
        for start, end, _ in redaction._secrets(text):
            if not redaction._is_marked(text, start):
                found.setdefault(text[start:end], text[max(0, start - 40) : start])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gitleaks", type=Path)
    parser.add_argument("--histories", type=Path, nargs=2, metavar=("MANIFESTS", "GIT_FOLDER"))
    parser.add_argument("--alarms", action="store_true")
    options = parser.parse_args()
    for group, forms in FORMS.items():
        print(f"{group}: {recall((form, *planted(form, seed)) for form in forms for seed in SEEDS)}")
    if options.gitleaks:
        print(f"gitleaks, by form: {recall(gitleaks_samples(options.gitleaks, named=False))}")
        print(f"gitleaks, by name: {recall(gitleaks_samples(options.gitleaks, named=True))}")
    if options.histories:
        texts = history_texts(*options.histories)
        megabytes, began = sum(map(len, texts)) / 1e6, time.process_time()
        changed = [text for text in texts if redaction.redact(text) != text]
        speed, found = megabytes / (time.process_time() - began), alarms(changed)
        print(f"histories: {len(texts):,} texts, {megabytes:.0f} MB at {speed:.1f} MB/s of processor time")
        print(f"{len(changed):,} texts changed, {len(found):,} distinct pieces taken out")
        for piece, before in found.items() if options.alarms else ():
            print(f"{before!r:>50} {piece[:70]!r}")


if __name__ == "__main__":
    main()
