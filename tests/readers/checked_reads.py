"""Reading a source as the pipeline does, checking on the way that its events form sound threads."""

import copy
import json
from collections import Counter
from contextlib import suppress

from hypothesis import strategies as st

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Checkpoint, EventRecord, Skip, ThreadRecord
from lorepath.readers.probe import probe


class Reading:
    def __init__(self, records):
        self.threads, self.events, self.skips, self.checkpoint = {}, {}, [], None
        for record in records:
            match record:
                case ThreadRecord():
                    self.threads[record.key] = record
                case EventRecord():
                    assert record.thread in self.threads
                    assert record.parent is None or record.parent in self.events
                    record.text.encode()
                    self.events[record.key] = record
                case Skip():
                    self.skips.append(record.reason)
                case Checkpoint():
                    self.checkpoint = record
        assert all(thread.head in self.events for thread in self.threads.values())

    @property
    def thread(self):
        (thread,) = self.threads.values()
        return thread

    @property
    def said(self):
        return [(event.kind, event.origin, event.text) for event in self.events.values()]

    @property
    def live(self):
        texts, key = [], self.thread.head
        while key:
            texts.append(self.events[key].text or self.events[key].kind)
            key = self.events[key].parent
        return texts[::-1]

    @property
    def branch_points(self):
        parents = Counter((e.thread, e.parent) for e in self.events.values() if e.kind != "instruction")
        return sum(count > 1 for count in parents.values())


def read(reader, path, since=None):
    assert reader.recognises(probe(path))
    return Reading(reader.read(path, since))


def read_damaged(reader, path):
    """Whatever the file holds, the result is sound threads or a `ReadError`."""
    with suppress(ReadError):
        assert reader.recognises(probe(path)) in (True, False)
        return Reading(reader.read(path, None))
    return Reading([])


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text, indent=2), encoding="utf-8")
    return path


def write_lines(path, records):
    return write(path, "".join(json.dumps(record) + "\n" for record in records))


def assert_instalments_agree(reader, path):
    data, whole = path.read_bytes(), read(reader, path)
    for size in range(0, len(data), 23):
        path.write_bytes(data[:size])
        assert read_damaged(reader, path).events | whole.events == whole.events


@st.composite
def mutated(draw, value):
    """A copy of a JSON value in which a few members are missing or are something else."""
    value = copy.deepcopy(value)
    places, pending = [], [value]
    while pending:
        holder = pending.pop()
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            if isinstance(holder[key], dict | list):
                pending.append(holder[key])
    junk = st.sampled_from([None, True, -1, 1e300, "", "x", "\ud83d", [], [[]], [None], {}, {"a": {}}, ...])
    for (holder, key), other in draw(st.lists(st.tuples(st.sampled_from(places), junk), min_size=1, max_size=8)):
        if other is not ...:
            holder[key] = other
        elif isinstance(holder, dict):
            holder.pop(key, None)
    return value
