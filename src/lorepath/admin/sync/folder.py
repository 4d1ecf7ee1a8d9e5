"""The sync folder. It holds `lorepath-KEY/MACHINE/FILE`, all three names being hashes, counts or random.

A file is written once under a new name and never changed, so no carrier meets a conflict. It is a Fernet token, which
is one line of ASCII that a change of line endings cannot harm.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
import zstandard
from cryptography.fernet import Fernet, InvalidToken

from lorepath.admin.atomic_write import atomic_write
from lorepath.admin.sync.bundles import VERSION, Bundle
from lorepath.admin.sync.listing import CHANGES, ERASURES, STEM, files_under
from lorepath.core.errors import ReadError

# Redaction knows a key by this, wherever an agent's session has printed or typed it.
_KEY_PREFIX = "lorepath_key_"


def new_key() -> str:
    return _KEY_PREFIX + Fernet.generate_key().decode()


def cipher_of(key: str) -> Fernet:
    """Return a key's cipher, or raise `ValueError` if it is no key."""
    return Fernet(key.partition(_KEY_PREFIX)[2])


class _Versioned(msgspec.Struct):
    """The one field that a bundle of every version has."""

    version: int


class SyncFolder:
    """The files of one key, as one machine reads and writes them. A file's name includes its machine's folder."""

    def __init__(self, root: Path, key: str, machine: str) -> None:
        self.root, self.machine = root, machine
        self.files = files_under(root)
        self._cipher = cipher_of(key)

    def is_own(self, name: str) -> bool:
        return name.startswith(f"{self.machine}/")

    def size_of(self, name: str) -> int:
        """Return a file's size, or 0 if only a placeholder is here."""
        return (self.root / name).stat().st_size if (self.root / name).exists() else 0

    def read(self, name: str) -> Bundle:
        """Return a file's bundle, or raise `ReadError`."""
        try:
            content = zstandard.decompress(self._cipher.decrypt((self.root / name).read_bytes().strip()))
            if msgspec.json.decode(content, type=_Versioned).version > VERSION:
                raise ReadError("it is from a newer Lorepath; upgrade to read it")
            return msgspec.json.decode(content, type=Bundle)
        except FileNotFoundError as error:
            raise ReadError("the carrier has not brought it yet") from error
        except OSError as error:
            raise ReadError(f"it cannot be read: {error.strerror}") from error
        except (InvalidToken, zstandard.ZstdError, msgspec.DecodeError) as error:
            raise ReadError(
                "it is damaged, or not wholly carried yet. If it stays so, delete it, and its machine sends it again"
            ) from error

    def write(self, bundle: Bundle, position: int) -> str:
        """Write a new file and return its name. Readers take a machine's files in the order of their `position`."""
        name = f"{self.machine}/{position:010}-{os.urandom(6).hex()}.{ERASURES if bundle.erasures else CHANGES}"
        for folder in (self.root, self.root / self.machine):  # The user's own folder is never made again.
            folder.mkdir(exist_ok=True)
        with atomic_write(self.root / name) as stream:
            stream.write(self._cipher.encrypt(zstandard.compress(msgspec.json.encode(bundle))))
        with suppress(OSError):  # The carrier, or the owner on another machine, may be another user to the system.
            (self.root / name).chmod(self.root.stat().st_mode & 0o666)
        self.files.append(name)
        return name

    def delete(self, name: str) -> None:
        """Delete a file, with the copies that a carrier has made beside it, since they hold the same text."""
        path = self.root / name
        for each in list(path.parent.glob(f"*{path.stem}*")):
            each.unlink(missing_ok=True)
        self.files.remove(name)

    def delete_leftovers(self) -> None:
        """Delete what this machine was writing when it was killed, and late copies of the files that it has deleted."""
        present = {Path(name).stem for name in self.files}
        for path in list((self.root / self.machine).glob("*")):
            if (stem := STEM.search(path.name)) and stem[0] not in present:
                path.unlink(missing_ok=True)
