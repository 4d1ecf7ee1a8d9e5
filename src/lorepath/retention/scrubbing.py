"""Clearing erased text out of free pages, the journal and the backups that migrations made.

That cannot happen inside the transaction that erases, so the transaction leaves a note. If the process dies
in between, the next `forget`, `gc`, `import` or `doctor` finds the note and finishes the job.
"""

from lorepath.errors import StoreError
from lorepath.store.database import Transaction
from lorepath.store.schema import UNSCRUBBED, drop_meta, get_meta, note_unscrubbed
from lorepath.store.store import Store, migration_backups


def ask_for_scrub(tx: Transaction) -> None:
    note_unscrubbed(tx)
    for backup in migration_backups(tx):
        drop_meta(tx, f"backup:{backup}")  # It is about to go, so nobody is to be told that it holds the text.


def scrub_if_due(store: Store) -> bool:
    note = store.ask(get_meta, UNSCRUBBED)
    if not note:
        return False
    store.scrub()
    for backup in migration_backups(store):
        try:
            backup.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"{backup} still holds erased text, and cannot be deleted: {error.strerror}.") from error
    with store.writing() as log:
        if get_meta(log, UNSCRUBBED) == note:  # Otherwise another process has erased something since.
            drop_meta(log, UNSCRUBBED)
    return True
