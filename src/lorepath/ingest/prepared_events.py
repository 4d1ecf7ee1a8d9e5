"""An event made ready to store: all the work on its text that needs neither its project nor the store."""

from msgspec import Struct
from msgspec.structs import replace

from lorepath.core.model.nodes import Node
from lorepath.core.model.records import EventRecord
from lorepath.core.secrets.redaction import redact_values
from lorepath.core.text.cleanup import cleaned, cleaned_name, cleaned_ref, without_its_middle
from lorepath.store.index_entries import Counted, counted_passages

# More than any model's reply, and few enough that a hook can index the densest of pasted logs in its time.
MOST_CHARS = 1_000_000


class Prepared(Struct, array_like=True, gc=False):
    """A reader's event, redacted, with the terms of its passages."""

    record: EventRecord
    passages: list[Counted]


def prepare(record: EventRecord) -> Prepared:
    text = record.text and without_its_middle(cleaned(record.text), MOST_CHARS)
    data = record.data and redact_values(record.data)
    speaker = record.speaker and cleaned_name(record.speaker)
    return Prepared(
        replace(record, text=text, data=data, speaker=speaker, ref=cleaned_ref(record.ref)),
        counted_passages(Node(id="", kind=record.kind, origin=record.origin, text=text, data=data)),
    )
