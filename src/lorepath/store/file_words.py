"""The words of a checkout's source files, as salted hashes with counts. Neither text nor order is kept.

Files are held in blocks. A block has one row that lists its files, and a row of postings for each bucket of hashes,
so that a query reads one row a term and a block. The table is no part of the log: `ingest` makes it from the files.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from lorepath.store.database import Transaction, execute_in, query_in
from lorepath.store.schema import format_of, get_meta

BLOCK_FILES = 1024
MAX_BYTES = 1_000_000
"""The size of the largest file whose words are indexed. A larger one is found by its path and history alone."""
_BUCKET_SHIFT = 24
_FILE_LIST_BUCKET = -1
"""The bucket whose row lists a block's files."""
_FIRST_FORMAT = 2
_MAX_COUNT = 255
_POSTING = np.dtype([("term", "<u4"), ("file", "<u2"), ("count", "u1")])
_IN_BLOCK = "FROM file_words WHERE checkout = ? AND block = ?"


class ListedFile(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A source file as the index last saw it."""

    path: str
    stamp: str
    role: str
    length: int
    """The number of terms in the file's text."""


class Postings(NamedTuple):
    """The files that hold a word, and how often each does."""

    files: NDArray[np.intp]
    """Positions in `FileWords.files`."""
    counts: NDArray[np.float32]


Counted = tuple[ListedFile, Mapping[str, int]]
_decode = msgspec.msgpack.Decoder(list[ListedFile]).decode


class _Hashes(dict[str, int]):
    """A cache of words' hashes. Four bytes tell a project's words apart, and are far too few to hold one."""

    def __init__(self, tx: Transaction) -> None:
        self._salt = get_meta(tx, "salt").encode()[: blake2b.SALT_SIZE]

    def __missing__(self, term: str) -> int:
        self[term] = int.from_bytes(blake2b(term.encode("utf-8", "replace"), digest_size=4, salt=self._salt).digest())
        return self[term]


class FileWords:
    """One checkout's index, within one transaction."""

    def __init__(self, tx: Transaction, checkout: str) -> None:
        self._db, self._checkout = tx.db, checkout
        sql = "SELECT block, data FROM file_words WHERE checkout = ? AND bucket = ? ORDER BY block"
        rows = tx.db.query(sql, (checkout, _FILE_LIST_BUCKET)) if _table_exists(tx) else []
        self._blocks = {block: _decode(data) for block, data in rows}
        self.files = [file for files in self._blocks.values() for file in files]

    def postings(self, terms: Iterable[str]) -> dict[str, Postings]:
        """Return the postings of each term that any file has."""
        if not self.files:
            return {}
        hashes = _Hashes(self._db)
        wanted = {term: hashes[term] for term in terms}
        starts = dict(zip(self._blocks, np.cumsum([0, *map(len, self._blocks.values())]), strict=False))
        buckets: dict[int, list[tuple[int, NDArray[Any]]]] = {}
        sql = "SELECT bucket, block, data FROM file_words WHERE checkout = ? AND bucket IN ({})"
        numbers = {each >> _BUCKET_SHIFT for each in wanted.values()}
        for bucket, block, data in query_in(self._db, sql, numbers, self._checkout):
            buckets.setdefault(bucket, []).append((starts[block], np.frombuffer(data, _POSTING)))
        found = {}
        for term, code in wanted.items():
            parts = [(start, rows[rows["term"] == code]) for start, rows in buckets.get(code >> _BUCKET_SHIFT, ())]
            if any(len(rows) for _, rows in parts):
                files = np.concatenate([rows["file"].astype(np.intp) + start for start, rows in parts])
                found[term] = Postings(files, np.concatenate([rows["count"] for _, rows in parts]).astype(np.float32))
        return found

    def update(self, project: str, changed: Sequence[Counted] = (), gone: Collection[str] = ()) -> None:
        """Replace the words of the `changed` files, and drop the `gone` ones.

        Only their blocks are written. This object must not be used afterwards.
        """
        homes = {file.path: block for block, files in self._blocks.items() for file in files}
        leaving = {*gone, *(file.path for file, _ in changed)} & homes.keys()
        arrivals: dict[int, list[Counted]] = {homes[path]: [] for path in leaving}
        sizes = {block: sum(file.path not in gone for file in files) for block, files in self._blocks.items()}
        roomy = 0
        for each in changed:
            block = homes.get(each[0].path)
            if block is None:
                while sizes.get(roomy, 0) >= BLOCK_FILES:
                    roomy += 1
                block, sizes[roomy] = roomy, sizes.get(roomy, 0) + 1
            arrivals.setdefault(block, []).append(each)
        hashes = _Hashes(self._db)
        for block, added in arrivals.items():
            self._write(project, block, *self._revised(block, leaving, added, hashes))

    def _revised(
        self, block: int, leaving: set[str], added: list[Counted], hashes: _Hashes
    ) -> tuple[list[ListedFile], NDArray[Any]]:
        before = self._blocks.get(block, [])
        stays = np.array([file.path not in leaving for file in before], bool)
        rows = self._db.query(f"SELECT data {_IN_BLOCK} AND bucket <> ?", (self._checkout, block, _FILE_LIST_BUCKET))
        kept = np.frombuffer(b"".join(data for (data,) in rows), _POSTING)
        kept = kept[stays[kept["file"]]]
        kept["file"] = (np.cumsum(stays) - 1)[kept["file"]]
        files, parts = [file for file in before if file.path not in leaving], [kept]
        for file, counts in added:
            part = np.empty(len(counts), _POSTING)
            part["term"], part["file"] = list(map(hashes.__getitem__, counts)), len(files)
            part["count"] = np.minimum(list(counts.values()), _MAX_COUNT)
            files.append(file)
            parts.append(part)
        return files, np.concatenate(parts)

    def _write(self, project: str, block: int, files: list[ListedFile], postings: NDArray[Any]) -> None:
        postings = postings[np.argsort(postings["term"], kind="stable")]
        buckets, starts = np.unique(postings["term"] >> _BUCKET_SHIFT, return_index=True)
        rows = dict(zip(buckets.tolist(), (each.tobytes() for each in np.split(postings, starts[1:])), strict=False))
        if files:
            rows[_FILE_LIST_BUCKET] = msgspec.msgpack.encode(files)
        self._db.execute(f"DELETE {_IN_BLOCK}", (self._checkout, block))
        values = [(self._checkout, bucket, block, project, data) for bucket, data in rows.items()]
        self._db.execute_many("INSERT INTO file_words VALUES (?, ?, ?, ?, ?)", values)


def checkouts_of(tx: Transaction, projects: Iterable[str]) -> dict[str, str]:
    """Return the checkouts that have an index, each with its project."""
    sql = "SELECT DISTINCT checkout, project FROM file_words WHERE bucket = ? AND project IN ({})"
    return dict(sorted(query_in(tx, sql, projects, _FILE_LIST_BUCKET))) if _table_exists(tx) else {}


def drop(tx: Transaction, checkouts: Iterable[str]) -> None:
    execute_in(tx, "DELETE FROM file_words WHERE checkout IN ({})", checkouts)


def _table_exists(tx: Transaction) -> bool:
    return format_of(tx) >= _FIRST_FORMAT
