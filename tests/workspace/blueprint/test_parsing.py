import json
import random

import jsonschema
import pytest
from ruamel.yaml import YAML

from lorepath.workspace.blueprint.output import PRESETS, json_schema, normalized, to_yaml
from lorepath.workspace.blueprint.parser import parse

DAY = 86_400_000
SAMPLE = """\
id: shop
profiles:
  identity: &small
    max_nodes: 2,000
    max_bytes: 1.5 MiB
  conversation:
    <<: *small
    store: local-event-log
    retention: 2 weeks
    p95_read_ms: 0.02s
policy:
  labels:
    - {paths: [private/, "*.key"], label: secret}
  rules:
    - {effect: deny, subject: mcp, label: secret}
"""


def valid(text):
    parsed = parse(text)
    assert parsed.problems == []
    return parsed.blueprint


def written(text):
    return to_yaml(normalized(valid(text)))


def test_units_anchors_and_the_other_spelling_of_persona_are_read():
    blueprint = valid(SAMPLE)
    conversation = blueprint.profile("conversation")
    assert blueprint.profile("persona").max_bytes == conversation.max_bytes == 1536 * 1024
    assert (conversation.max_nodes, conversation.retention, conversation.p95_read_ms) == (2000, 14 * DAY, 20)


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("retention", "6 months", 180 * DAY),
        ("retention", "6mo", 180 * DAY),
        ("retention", "6m", 360_000),
        ("retention", "1.1d", 95_040_000),
        ("retention", "project", None),
        ("max_nodes", "1.1k", 1100),
        ("max_nodes", "50_000", 50_000),
        ("max_nodes", "~", None),
    ],
)
def test_a_quantity_is_read_as_people_write_it(key, text, value):
    assert getattr(valid(f"profiles: {{knowledge: {{{key}: {text}}}}}").profile("knowledge"), key) == value


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("profiles: {knowledge: {retention: 6M}}", "'mo' for months"),
        ("profiles: {knowledge: {retention: 14}}", "with its unit"),
        ("profiles: {knowledge: {max_nodes: 50.000}}", "without a decimal point"),
        ("profiles: {knowledge: {max_nodes: -1}}", "above zero"),
        ("profiles: {knowledge: {hot_window_turns: 4}}", "belongs to conversation"),
        ("profiles: {knowledge: {compaction: {mode: none}}}", "belongs to reasoning or conversation"),
        ("profiles: {reasoning: {compaction: {mode: episode}}}", "decision-summary"),
        ("profiles: {persona: {}, identity: {}}", "Keep one"),
        ("profiles: {persona: {store: postgres}, knowledge: {adapter: sqlite}}", "same engine"),
        ("profiles: {conversation: {compaction: {max_tokens_per_episode: 20}}}", "at least 100"),
        ("retention: 14d", "Move it to profiles.*.retention"),
        ("policy: {rules: [{effect: deny, label: []}]}", "at least one"),
        ("policy: {rules: [{label: secret}]}", "Add it"),
        ("policy: {labels: [{paths: '# note', label: a}]}", ".gitignore"),
        ("policy: {labels: [{paths: 'docs\\private', label: a}]}", "forward slashes"),
        ("policy: {labels: [{paths: '*a*a*a*a*a*a*a*a*b', label: a}]}", "wildcards"),
        ("policy: {pdp_endpoint: 'https://me:pw@example.invalid'}", "without credentials"),
        ('id: "\\ud800"', "printed"),
        ("a: [", "Indent with spaces"),
    ],
)
def test_what_would_be_misread_or_ignored_is_refused_with_advice(text, advice):
    (problem,) = parse(text).problems
    assert advice in problem.suggestion


def test_every_error_is_reported_at_its_line():
    text = "id: a\nid: b\nprofiles:\n  reasoning:\n    max_node: 5\n    on_limit: warm\n"
    found = [(each.line, each.field, each.suggestion) for each in parse(text).problems]
    assert found == [
        (2, "id", "Keep one."),
        (5, "profiles.reasoning.max_node", "Did you mean 'max_nodes'?"),
        (6, "profiles.reasoning.on_limit", "Did you mean 'warn'?"),
    ]


@pytest.mark.parametrize("text", ["", "# nothing\nintent:\n", "profiles:\npolicy: ~\n", "policy:\n  rules: null\n"])
def test_emptiness_means_the_defaults(text):
    assert written(text) == written("id: default")


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(40)),
        "a0: &a0 {id: x}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)),
        "profiles: &loop {<<: *loop}",
        f"id: &long {'x' * 20_000}\nintent: [{'*long,' * 1000}]",
    ],
    ids=["lists", "merges", "loop", "long text"],
)
def test_an_alias_bomb_is_refused_without_being_expanded(text):
    (problem,) = parse(text).problems
    assert "aliases expand" in problem.message


def test_deep_nesting_is_refused():
    assert parse("a: " + "[" * 200).problems[0].message == "It is nested too deeply."


@pytest.mark.parametrize(
    "text",
    [
        SAMPLE,
        "",
        "intent: \U0001f469\u200d\U0001f52c",
        "id: 'null'\nintent: |\n  two\n  lines",
        *map(to_yaml, PRESETS.values()),
    ],
)
def test_normalizing_is_idempotent_and_fits_the_schema(text):
    once = written(text)
    assert written(once) == once
    for each in (text, once):
        jsonschema.Draft202012Validator(json_schema()).validate(YAML(typ="safe").load(each))


def test_damaged_text_gives_problems_or_a_blueprint_and_never_a_crash():
    chance = random.Random(6)
    pieces = [*":-[]{}&*!|>'\"#%@,?\t\n\\\0 ", "<<: ", "*small", "!!binary ", "---\n", "null", "9" * 40, "\\U7fffffff"]
    accepted = 0
    for _ in range(250):
        text = SAMPLE
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(pieces) + text[at + chance.choice((0, 1, 8)) :]
        parsed = parse(text)
        assert all(each.line >= 1 and each.suggestion for each in parsed.problems)
        if not parsed.problems:
            accepted += 1
            document = normalized(parsed.blueprint)
            assert normalized(valid(json.dumps(document))) == document
    assert accepted


def test_the_printed_schema_is_valid_and_refuses_an_unknown_key(cli):
    printed = json.loads(cli("blueprint", "schema").stdout)
    jsonschema.Draft202012Validator.check_schema(printed)
    assert not jsonschema.Draft202012Validator(printed).is_valid({"profiles": {"reasoning": {"max_node": 1}}})


def test_the_reference_blueprint_loads_as_written(corpus):
    path = corpus.parent / "reference-blueprint.yaml"
    if not path.exists():
        pytest.skip("the reference blueprint is not beside the real data")
    text = path.read_text()
    blueprint = valid(text)
    assert [each.engine for each in blueprint.profiles.values()] == ["sqlite"] * 3
    assert blueprint.profile("conversation").retention == 14 * DAY
    jsonschema.validate(YAML(typ="safe").load(text), json_schema())
