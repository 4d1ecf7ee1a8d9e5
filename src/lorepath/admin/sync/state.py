"""What is remembered about syncing: the user's choice and keys in their data folder, and progress in the store.

Progress commits with the work that it notes. A copy or a restored backup of the store therefore knows exactly which
files it has yet to read, and which of its events it has yet to send.
"""

import os
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from lorepath.admin.atomic_write import atomic_write
from lorepath.admin.sync.listing import files_under, root_of
from lorepath.core.model.clock import DAY, to_datetime
from lorepath.core.model.ids import make_id
from lorepath.store.database import Transaction
from lorepath.store.log import last_seq
from lorepath.store.schema import get_meta, set_meta
from lorepath.workspace.caller import Caller
from lorepath.workspace.user_folders import data_folder

FOLDER = "sync"
GRACE = 7 * DAY
"""A machine has this long to take forgotten text out of its own files. After that, any other does it."""
_META = "sync"


class Choice(Struct, frozen=True):
    """The folder that the user chose for one store, and how the last sync went. No blueprint or store can set it."""

    folder: str = ""
    """This is empty once syncing has been stopped."""
    key_id: str = ""
    problems: tuple[str, ...] = ()


class Heard(NamedTuple):
    """The time of a machine's latest file, and the name that it then had."""

    at: int
    name: str


class Progress(Struct):
    """How far a store has got with the files of one key."""

    key_id: str = ""
    joined: int = 0
    """The last event when syncing began. Up to it, what came from another folder's machines is sent too."""
    sent: int = 0
    files: dict[str, tuple[int, int] | None] = {}
    """The files that have been read or written. One made from this log has its span, so that it can be made again."""
    heard: dict[str, Heard] = {}
    held: dict[str, str] = {}
    """The projects of which something was held back, either way, each with a hash of the rules that did so."""
    released: set[str] = set()
    """The projects whose rules have changed since, and that are still to be sent again."""
    changed: dict[str, bool] = {}
    """The projects that have received something in a sync that has yet to end, and whether any of it is a verdict."""
    underived: dict[str, int] = {}
    """How many items each project has received since a sync last ran its derivers."""
    cleaned: int = 0
    redactor: int = 0
    """The last event, and the version of the redaction rules, that the folder's files were checked against."""
    unclean: dict[str, int] = {}
    """The files that may hold forgotten text, each with the time at which that became so."""
    waiting: set[str] = set()
    """Those among them that do hold some, and that their own machine is given time to replace."""


class Machine(Struct, frozen=True, kw_only=True):
    """One of the machines that write to the sync folder."""

    id: str
    name: str
    last_heard: datetime
    """When it wrote the latest of its files that this store has read. With nothing new, a machine writes none."""
    is_this: bool


class SyncStatus(Struct, frozen=True, kw_only=True):
    """Where the store is synced, with which machines, and what went wrong last time."""

    folder: str | None = None
    machines: tuple[Machine, ...] = ()
    problems: tuple[str, ...] = ()


def progress_of(tx: Transaction) -> Progress:
    return msgspec.json.decode(get_meta(tx, _META, "{}"), type=Progress)


def save_progress(tx: Transaction, progress: Progress) -> None:
    set_meta(tx, _META, msgspec.json.encode(progress).decode())


def choice_of(caller: Caller) -> Choice:
    try:
        return msgspec.json.decode(_choice_file(caller).read_bytes(), type=Choice)
    except FileNotFoundError:
        return Choice()
    except msgspec.DecodeError:
        return Choice(problems=("The sync settings are damaged. Run `lorepath sync FOLDER` again.",))


def save_choice(caller: Caller, choice: Choice) -> None:
    if choice != choice_of(caller):
        write_private(_choice_file(caller), msgspec.json.encode(choice))


def _choice_file(caller: Caller) -> Path:
    """Return the file of a store's choice. It is named after the store's salt, which stays when the store moves."""
    return data_folder() / FOLDER / f"{make_id(caller.store.ask(get_meta, 'salt'))}.json"


def key_file(key_id: str) -> Path:
    return data_folder() / FOLDER / f"{key_id}.key"


def write_private(path: Path, content: bytes) -> None:
    for folder in (data_folder(), path.parent):
        os.makedirs(folder, 0o700, exist_ok=True)
    with atomic_write(path) as stream:
        stream.write(content)


def machine_id(caller: Caller, key_id: str) -> str:
    """Return the name under which this store writes. No copy of a key's file has the same number and change time."""
    status = key_file(key_id).stat()
    return make_id(os.path.realpath(caller.store.location), status.st_ino, status.st_ctime_ns)


def has_work(caller: Caller) -> bool:
    """Return whether a sync may have something to do. This reads no file of the folder."""
    if not (choice := choice_of(caller)).folder:
        return False
    progress = caller.store.ask(progress_of)
    is_overdue = any(caller.now() - since >= GRACE for since in progress.unclean.values())
    if choice.problems or is_overdue or progress.sent != caller.store.ask(last_seq):
        return True
    return files_under(root_of(choice.folder, choice.key_id)) != sorted(progress.files)


def status(caller: Caller) -> SyncStatus:
    choice = choice_of(caller)
    if not choice.folder:
        return SyncStatus(problems=choice.problems)
    own = machine_id(caller, choice.key_id) if key_file(choice.key_id).exists() else ""
    heard = sorted(caller.store.ask(progress_of).heard.items(), key=lambda each: (each[0] != own, -each[1].at))
    machines = (Machine(id=key, name=name, last_heard=to_datetime(at), is_this=key == own) for key, (at, name) in heard)
    return SyncStatus(folder=choice.folder, machines=tuple(machines), problems=choice.problems)
