"""Architecture decision records: any common style in, MADR 4 out."""

from lorepath.readers.documents.adr.log import Entry, is_log_name, read_log
from lorepath.readers.documents.adr.madr import write_madr
from lorepath.readers.documents.adr.record import read_decision

__all__ = ["Entry", "is_log_name", "read_decision", "read_log", "write_madr"]
