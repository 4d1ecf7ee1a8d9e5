"""ZIP and tar archives, unpacked one member at a time into a private temporary folder.

No link is made or followed, and no member's name decides where anything is written. An archive that would
expand past the limit is refused before its first member is yielded.
"""

import bz2
import gzip
import lzma
import re
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Skip
from lorepath.readers import limits
from lorepath.readers.decoding import cause_of
from lorepath.readers.reader import Probe

MAX_MEMBERS = 500_000
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, ValueError, OverflowError, NotImplementedError, RecursionError),
)
"""What the standard library raises on a damaged archive."""

_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_LARGEST_READ = 16 * limits.MEGABYTE
_PORTABLE_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)\b)[\w .+@-]{1,120}", re.IGNORECASE | re.ASCII)
_CONVERSATIONS = re.compile(r"conversations(?:-\d+)?\.json")
_EXPORT_COMPANIONS = frozenset({"chat.html", "user.json", "users.json", "export_manifest.json"})
# Office documents, e-books and Java libraries are ZIP files, but not collections of sources.
_PACKAGE_MARKS = frozenset({"[Content_Types].xml", "mimetype", "META-INF/MANIFEST.MF"})


class _Member(NamedTuple):
    """One file of an archive, or the reason that it is left out."""

    name: str
    open: Callable[[], IO[bytes] | None]
    problem: str | None


def is_archive(probe: Probe) -> bool:
    """Return whether the file is an archive to unpack.

    A ChatGPT or Claude.ai download is not: `transcripts.exports` reads it without unpacking its uploads.
    """
    if probe.head.startswith(ZIP_MAGIC):
        with suppress(ReadError), opened_zip(probe.path) as archive:
            return not export_parts(archive) and _PACKAGE_MARKS.isdisjoint(archive.namelist())
        return True  # So that `members` says what is wrong with it.
    with suppress(*DAMAGE), _decompressed(probe.path) as stream:
        return stream.read(tarfile.BLOCKSIZE)[257:263] in (b"ustar\0", b"ustar ")
    return False


def members(path: Path) -> Iterator[tuple[str, Path] | Skip]:
    """Yield each regular member's relative name, and a file that holds it until the next is asked for.

    Raises `ReadError` when the archive cannot be opened or is too large.
    """
    try:
        is_zip = _head(path).startswith(ZIP_MAGIC)
    except OSError as error:
        raise ReadError(cause_of(error)) from error
    for member in _zip_members(path) if is_zip else _tar_members(path):
        if isinstance(member, Skip):
            yield member
        elif not _is_finder_litter(member.name):
            yield from _unpacked(member)


@contextmanager
def opened_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        archive = zipfile.ZipFile(path)
    except DAMAGE as error:
        raise ReadError("the ZIP file is damaged or incomplete") from error
    with archive:
        yield archive


def export_parts(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Return the conversation files of a chat product's download, and none for any other ZIP file."""
    files = [each for each in archive.infolist() if _is_file(each) and not _is_finder_litter(each.filename)]
    paths = [PurePosixPath(each.filename.replace("\\", "/")) for each in files]
    parts = {path: each for path, each in zip(paths, files, strict=True) if _CONVERSATIONS.fullmatch(path.name)}
    folder = next(iter(parts), PurePosixPath()).parent
    accompanied = any(path.name in _EXPORT_COMPANIONS and path.parent == folder for path in paths)
    if len(parts) == len(files) or (accompanied and all(path.is_relative_to(folder) for path in paths)):
        return [parts[path] for path in sorted(parts)]
    return []


def zip_problem(member: zipfile.ZipInfo) -> str | None:
    """Return why the member cannot be read, or None. A readable member never yields more than its declared size."""
    if stat.S_IFMT(member.external_attr >> 16) == stat.S_IFLNK:
        return "it is a link"
    if member.flag_bits & 1:
        return "it is encrypted"
    # zipfile expands each block of the other methods in memory, whatever its size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "it is compressed with a method other than Deflate"
    return None


def refuse_excess(size: int, count: int) -> None:
    if size > limits.MAX_EXPANDED_BYTES:
        raise ReadError(f"it expands past the limit of {limits.MAX_EXPANDED_BYTES // limits.MEGABYTE} MB")
    if count > MAX_MEMBERS:
        raise ReadError(f"it has more members than the limit of {MAX_MEMBERS:,}")


def _unpacked(member: _Member) -> Iterator[tuple[str, Path] | Skip]:
    name = PurePosixPath(member.name.replace("\\", "/"))
    label = repr(member.name[:200])
    if name.is_absolute() or ".." in name.parts or not name.name or re.match("[A-Za-z]:", str(name)):
        yield Skip(f"member {label} was left out: its path leads outside the archive")
        return
    if member.problem:
        yield Skip(f"member {label} was left out: {member.problem}")
        return
    with tempfile.TemporaryDirectory(prefix="lorepath-") as folder:
        # The name is kept where it can be, because a Cursor transcript has no other id.
        file = Path(folder, name.name if _PORTABLE_NAME.fullmatch(name.name) else "member")
        try:
            source = member.open()
            assert source is not None  # Only a member that is not a regular file has no content.
            with source, file.open("xb") as target:
                shutil.copyfileobj(source, target, limits.MEGABYTE)
        except DAMAGE as error:
            cause = cause_of(error) if isinstance(error, OSError) and error.errno else "it is damaged"
            yield Skip(f"member {label} was left out: {cause}")
        else:
            yield str(name), file


def _zip_members(path: Path) -> Iterator[_Member]:
    with opened_zip(path) as archive:
        files = [each for each in archive.infolist() if _is_file(each)]
        refuse_excess(sum(each.file_size for each in files), len(files))
        for each in files:
            yield _Member(each.filename, partial(archive.open, each), zip_problem(each))


class _TarStream:
    """A guard between a file and tarfile, which trusts a header's sizes and takes damage for the end."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable
        self.at_end_mark = False

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LARGEST_READ:
            raise tarfile.ReadError("a header is too large")
        data = self._stream.read(size)
        self.at_end_mark = data == bytes(tarfile.BLOCKSIZE)
        return data


def _tar_members(path: Path) -> Iterator[_Member | Skip]:
    # A tar file has no index, so its headers are gone through once before anything is unpacked.
    size = count = 0
    with suppress(*DAMAGE):
        for count, (_, each) in enumerate(_tar_entries(path), 1):
            size += each.size + each.offset_data - each.offset
            refuse_excess(size, count)
    try:
        for archive, each in _tar_entries(path):
            if not each.isdir():
                problem = None if each.isreg() else "it is a link or a special file"
                yield _Member(each.name, partial(archive.extractfile, each), problem)
    except DAMAGE as error:
        if not count:
            raise ReadError("the tar file is damaged or incomplete") from error
        yield Skip("the rest of the tar file is damaged or missing")


def _tar_entries(path: Path) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    with _decompressed(path) as raw:
        stream: Any = _TarStream(raw)
        with tarfile.open(fileobj=stream, mode="r:", encoding="utf-8", errors="replace") as archive:
            for each in archive:
                if each.size < 0:
                    raise tarfile.ReadError("a size is negative")
                yield archive, each
        if not stream.at_end_mark:
            raise tarfile.ReadError("the end mark is missing")


def _decompressed(path: Path) -> IO[bytes]:
    head = _head(path)
    opener = next((opener for magic, opener in _COMPRESSIONS.items() if head.startswith(magic)), open)
    stream: IO[bytes] = opener(path, "rb")
    return stream


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _is_file(member: zipfile.ZipInfo) -> bool:
    return not member.filename.endswith(("/", "\\"))


def _is_finder_litter(name: str) -> bool:
    base = name.rpartition("/")[2]
    return name.startswith("__MACOSX/") or base.startswith("._") or base == ".DS_Store"
