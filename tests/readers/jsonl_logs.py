"""Writes JSON Lines transcripts for tests, and reads them as the ingest pipeline does."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from hypothesis import strategies as st

from lorepath.core.model.records import Checkpoint, EventRecord, Skip, ThreadRecord

JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text"]), inner),
    max_leaves=4,
)
CUTS = st.lists(st.floats(0, 1), max_size=10)


@dataclass
class Log:
    """What a store would hold after reading: the later record of each key wins."""

    by_key: dict = field(default_factory=dict)
    threads: dict = field(default_factory=dict)
    heads: dict = field(default_factory=dict)
    skips: list = field(default_factory=list)
    checkpoint: Checkpoint | None = None

    def read(self, reader, path):
        for record in reader.read(path, self.checkpoint):
            msgspec.json.encode(record)
            if isinstance(record, EventRecord):
                assert record.thread in self.threads
                self.by_key[record.key], self.heads[record.thread] = record, record.key
            elif isinstance(record, ThreadRecord):
                known = {name: value for name, value in msgspec.structs.asdict(record).items() if value}
                self.threads.setdefault(record.key, {}).update(known)
            elif isinstance(record, Skip):
                self.skips.append(record)
            else:
                self.checkpoint = record
        return self

    @property
    def events(self):
        return list(self.by_key.values())

    @property
    def story(self):
        return [(event.kind, event.origin, event.text) for event in self.events]

    @property
    def branch_points(self):
        return sum(count > 1 for count in Counter((e.thread, e.parent) for e in self.events).values())

    @property
    def live_path(self):
        """The texts on the way to the last event read."""
        key, texts = self.events[-1].key, []
        while key in self.by_key:
            texts.insert(0, self.by_key[key].text)
            key = self.by_key[key].parent
        return texts

    def of_kind(self, kind):
        return [event for event in self.events if event.kind == kind]


def as_bytes(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def write(records, name="log.jsonl"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(records))
    return path


def read(reader, records, name="log.jsonl"):
    return Log().read(reader, write(records, name))


def assert_instalments_agree(reader, data, cuts):
    path, log = Path("growing.jsonl"), Log()
    for cut in [*sorted(cuts), 1]:
        path.write_bytes(data[: int(cut * len(data))])
        log.read(reader, path)
    whole = Log().read(reader, path)
    assert (log.by_key, log.threads, log.heads) == (whole.by_key, whole.threads, whole.heads)


@st.composite
def damaged(draw, records):
    """The records as bytes, with some fields lost or replaced and a line of garbage among them."""
    records = json.loads(json.dumps(records))
    places, unvisited = [], list(records)
    while unvisited:
        node = unvisited.pop()
        for key in node if isinstance(node, dict) else range(len(node)):
            places.append((node, key))
            unvisited += [node[key]] if isinstance(node[key], dict | list) else []
    random = draw(st.randoms(use_true_random=True))
    junk = draw(st.lists(JUNK, min_size=3, max_size=6))
    for node, key in random.sample(places, len(places) // 12):
        if isinstance(node, dict) and random.random() < 0.3:
            del node[key]
        else:
            node[key] = random.choice(junk)
    lines = as_bytes(records).splitlines(keepends=True)
    lines.insert(random.randrange(len(lines)), draw(st.binary(max_size=20)))
    return b"".join(lines)
