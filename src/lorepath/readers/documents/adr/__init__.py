"""This package reads architecture decision records in any common style, and writes them as MADR 4."""

from lorepath.readers.documents.adr.decision_log import Entry, is_log_name, read_log
from lorepath.readers.documents.adr.madr import write_madr
from lorepath.readers.documents.adr.record import read_decision

__all__ = ["Entry", "is_log_name", "read_decision", "read_log", "write_madr"]
