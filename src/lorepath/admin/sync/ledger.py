"""Reading and writing the sync folder's files, with a store's record of which ones it has dealt with."""

from collections.abc import Iterator

from msgspec.structs import replace

from lorepath.admin.sync import state
from lorepath.admin.sync.bundles import Bundle
from lorepath.admin.sync.folder import SyncFolder
from lorepath.core.errors import ReadError
from lorepath.store.log import last_seq
from lorepath.workspace.caller import Caller

_FILES_NAMED = 5


class Ledger:
    """A folder, with one store's progress through it. A file that cannot be read is left for next time."""

    def __init__(self, caller: Caller, folder: SyncFolder, progress: state.Progress, problems: list[str]) -> None:
        self._caller, self.folder, self.progress, self._problems = caller, folder, progress, problems
        self._left: dict[str, str] = {}

    def read(self, name: str) -> Bundle | None:
        try:
            return self.folder.read(name)
        except ReadError as error:
            self.leave(name, str(error))
            return None

    def leave(self, name: str, cause: str) -> None:
        self._left[name] = cause

    def unread(self, kind: str) -> Iterator[tuple[str, Bundle]]:
        """Yield the files of one kind that hold something which this store has not read."""
        for name in [each for each in self.folder.files if each.endswith(kind) and each not in self.progress.files]:
            if not (bundle := self.read(name)):
                continue
            if bundle.replaces and self.progress.files.keys() >= set(bundle.replaces):
                # It may have been made before its writer learned of an erasure, so `tidy` looks at it.
                self.note_read(name, bundle, is_clean=False)
            else:
                yield name, bundle

    def note_read(self, name: str, bundle: Bundle, *, is_clean: bool = True) -> None:
        progress, machine = self.progress, name.partition("/")[0]
        progress.files |= dict.fromkeys((name, *(each for each in bundle.replaces if each in progress.files)))
        heard = state.Heard(bundle.written_at, bundle.machine)
        progress.heard[machine] = max(progress.heard.get(machine, heard), heard)
        if not is_clean:
            progress.unclean.setdefault(name, self._caller.now())

    def write(self, bundle: Bundle, span: tuple[int, int] | None) -> None:
        """Write a file, and note the span of this log from which it can be made again, if there is one."""
        bundle = replace(bundle, machine=self._caller.client.machine, written_at=self._caller.now())
        name = self.folder.write(bundle, span[0] if span else self._caller.store.ask(last_seq))
        self.note_read(name, bundle)
        self.progress.files[name] = span
        self.save()

    def lost(self) -> list[tuple[str, tuple[int, int]]]:
        """Return the files that were made from this log, and have left the folder with nothing in their place."""
        present = set(self.folder.files)
        return [(name, span) for name, span in self.progress.files.items() if span and name not in present]

    def save(self) -> None:
        store = self._caller.store
        if self.progress != store.ask(state.progress_of):
            with store.writing() as log:
                state.save_progress(log, self.progress)

    def close(self) -> None:
        """Drop the notes of files that are gone, and say which files were left."""
        progress, present = self.progress, set(self.folder.files)
        progress.files = {name: span for name, span in progress.files.items() if name in present}
        progress.unclean = {name: since for name, since in progress.unclean.items() if name in present}
        self.save()
        left = [f"{self.folder.root / name} was left for next time: {cause}." for name, cause in self._left.items()]
        self._problems += left[:_FILES_NAMED]
        if len(left) > _FILES_NAMED:
            self._problems.append(f"So were {len(left) - _FILES_NAMED:,} more files.")
