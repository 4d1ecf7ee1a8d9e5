"""What has been counted in each thread, kept so that it need not be read again. It is no part of the log."""

from collections.abc import Iterable, Mapping, Sequence

from lorepath.store.database import Transaction, placeholders, query_in
from lorepath.store.schema import set_meta


def extents(tx: Transaction, threads: Iterable[str], kinds: Sequence[str]) -> dict[str, tuple[int, int]]:
    """Return the number of each thread's revisions of these kinds, and the last one's place in the log."""
    sql = f"SELECT thread, count(*), max(seq) FROM nodes WHERE kind IN ({placeholders(kinds)}) AND thread IN ({{}})"
    return {thread: (count, seq) for thread, count, seq in query_in(tx, f"{sql} GROUP BY thread", threads, *kinds)}


def keep(tx: Transaction, thread: str, owner: str, stamp: str, counts: str) -> None:
    set_meta(tx, _name(thread, owner), f"{stamp} {counts}")


def kept(tx: Transaction, owner: str, stamps: Mapping[str, str]) -> dict[str, str]:
    """Return the counts of the threads that still have the stamps with which they were kept."""
    threads = {_name(each, owner): each for each in stamps}
    rows = query_in(tx, "SELECT name, value FROM meta WHERE name IN ({})", threads)
    found = ((threads[name], *value.split(" ", 1)) for name, value in rows)
    return {thread: counts for thread, stamp, counts in found if stamps[thread] == stamp}


def drop(tx: Transaction, threads: set[str]) -> None:
    names = tx.db.query("SELECT name FROM meta WHERE name LIKE ?", (_name("%", "%"),)) if threads else []
    tx.db.execute_many("DELETE FROM meta WHERE name = ?", [row for row in names if row[0].split(":")[1] in threads])


def drop_all(tx: Transaction) -> None:
    tx.db.execute("DELETE FROM meta WHERE name LIKE ?", (_name("%", "%"),))


def _name(thread: str, owner: str) -> str:
    return f"counts:{thread}:{owner}"
