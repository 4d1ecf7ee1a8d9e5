"""Seeded damage: to a JSON value's structure, to the lines of a text, and to bytes."""

import json
import re

ODD_TEXTS = (
    *("", " ", "\0", "\r", "\t", "\ud800", "\ufeff", "\u2028", "\u202e", "\x1b[2J", "İß", "²", "٣", "😀"),
    *("..", "/", "../../x", "C:\\", "~", "file://[", "http://[", "%00", "-1", "1e999", "9" * 5000, "x" * 20_000),
    *("0000-00-00", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-02-30"),
)
ODD_VALUES = (
    *ODD_TEXTS,
    *(None, True, False, 0, -1, 0.5, 2**63, -(2**63) - 1, 10**30, 1e308, float("nan"), float("inf")),
    *([], {}, [[]], [None], [{}], {"type": []}, {"text": {}}),
)
SYNTAX = (
    *("#", "## ", "- ", "1. ", "> ", "|", "|-|", "```", "---\n", "===\n", "*", "_", "`", "[", "](", "[[", "]]", ")"),
    *("<", "<!--", "<a ", "&#0;", "&#xD800;", "\\", "\\ud800", "\\U99999999", "@", "{", "}", '"', "'", ":", ",", "="),
    *("&a ", "*a ", "<<: ", "? ", "!!binary ", "!!set ", "!!int ", "%YAML 9.9\n", "  ", "\n", "password="),
)
# Each is a value in both TOML and YAML, so that the file still parses and the damage reaches what reads it.
LITERALS = ("[]", "{}", "[[]]", "[{}]", '""', '[""]', "0", "-1", "true", "nan", "inf", "1e999", "9" * 30, "2026-03-02")
_ASSIGNMENT = re.compile(r"(?<= = ).+|(?<=: ).+")
_REPEATS = (1, 1, 1, 1, 1, 2, 3, 40, 1500)


def damaged_value(value, random):
    """A copy with a few parts lost, repeated, exchanged or replaced."""
    root = json.loads(json.dumps(value))
    for _ in range(random.choice((1, 1, 2, 4, 12))):
        if not (places := list(_places(root))):
            break
        holder, key = random.choice(places)
        other, other_key = random.choice(places)
        borrowed, chance = json.loads(json.dumps(other[other_key])), random.random()
        if chance < 0.15:
            del holder[key]
        elif chance < 0.3 and isinstance(holder, list):
            holder.insert(key, borrowed)
        elif chance < 0.45:
            holder[key] = borrowed
        elif chance < 0.65 and isinstance(holder[key], str):
            holder[key] = damaged_text(holder[key], random)
        else:
            holder[key] = json.loads(json.dumps(random.choice(ODD_VALUES)))
    return root


def damaged_text(text, random):
    if random.random() < 0.3 and (values := list(_ASSIGNMENT.finditer(text))):
        start, end = random.choice(values).span()
        return text[:start] + random.choice(LITERALS) + text[end:]
    lines = text.splitlines(keepends=True) or [""]
    for _ in range(random.choice((1, 1, 2, 4, 8))):
        at, chance = random.randrange(len(lines)), random.random()
        line = lines[at]
        cut = random.randint(0, len(line))
        if chance < 0.15:
            lines[at] = line[:cut]
        elif chance < 0.3:
            lines.insert(at, random.choice(lines))
        elif chance < 0.65:
            lines[at] = line[:cut] + random.choice(SYNTAX) * random.choice(_REPEATS) + line[cut:]
        elif chance < 0.8:
            lines[at] = line[:cut] + random.choice(ODD_TEXTS) + line[cut:]
        else:
            words = line.rstrip("\n").split(" ")
            words[random.randrange(len(words))] = random.choice(ODD_TEXTS + SYNTAX)
            lines[at] = " ".join(words) + "\n"
    return "".join(lines)


def damaged_bytes(data, random):
    data = bytearray(data)
    for _ in range(random.choice((1, 2, 8))):
        at = random.randint(0, len(data))
        data[at : at + random.choice((0, 1, 1, 1, 1, 16, len(data)))] = random.randbytes(random.choice((0, 1, 1, 1, 4)))
    return bytes(data)


def _places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])
