"""An event made ready to store: all the work on its text that needs neither its project nor the store."""

from msgspec import Struct
from msgspec.structs import replace

from lorepath.model.nodes import Node
from lorepath.model.records import EventRecord
from lorepath.store.searchable import Counted, counted_passages
from lorepath.text.cleaning import cleaned, cleaned_name, cleaned_ref
from lorepath.text.redaction import redact_values


class Prepared(Struct, array_like=True, gc=False):
    """A reader's event, redacted, with the terms of its passages."""

    record: EventRecord
    passages: list[Counted]


def prepare(record: EventRecord) -> Prepared:
    text, data = record.text and cleaned(record.text), record.data and redact_values(record.data)
    speaker = record.speaker and cleaned_name(record.speaker)
    return Prepared(
        replace(record, text=text, data=data, speaker=speaker, ref=cleaned_ref(record.ref)),
        counted_passages(Node(id="", kind=record.kind, origin=record.origin, text=text, data=data)),
    )
