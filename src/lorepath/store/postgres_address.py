"""A PostgreSQL address, taken apart before use, so that no message ever has to quote it.

libpq cuts a password that is not escaped into pieces, and then looks them up as a host or prints them as a port.
"""

import re

from psycopg import Error
from psycopg.conninfo import conninfo_to_dict

from lorepath.core.errors import StoreError

_UNREADABLE = (
    "The database's address cannot be read, and is not shown because it may hold a password. Write it as "
    "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any @ / ? & = % or space in the user or password "
    "percent-encoded, or give the password in PGPASSWORD."
)


def parse(address: str) -> dict[str, str]:
    """Return the connection's parameters, by libpq's names."""
    if _is_ambiguous(address):
        raise StoreError(_UNREADABLE)
    try:
        parameters = {name: str(value) for name, value in conninfo_to_dict(address).items()}
    except (Error, UnicodeError):
        raise StoreError(_UNREADABLE) from None
    if not re.fullmatch(r"[\d,]*", parameters.get("port", "")) or "password=" in location(parameters):
        raise StoreError(_UNREADABLE)
    return parameters


def location(parameters: dict[str, str]) -> str:
    """Return the address without its password and options."""
    user, host, port, database = (parameters.get(name, "") for name in ("user", "host", "port", "dbname"))
    login = f"{user}@" if user else ""
    host = f"[{host}]" if ":" in host else host
    server = f"{host}:{port}" if port else host
    return f"postgresql://{login}{server}/{database}"


def _is_ambiguous(address: str) -> bool:
    """Return whether the last @ could be anything but the end of the user and password."""
    credentials = address.partition("://")[2].rpartition("@")[0]
    return bool(re.search(r"[@/]|\?\w+=", credentials))
