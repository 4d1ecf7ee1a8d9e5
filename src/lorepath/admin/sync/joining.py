"""Choosing the folder and the key for a sync. A key is made only for a folder that is new, and none is ever deleted."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from lorepath.admin.sync import state
from lorepath.admin.sync.folder import cipher_of, new_key
from lorepath.admin.sync.listing import key_ids_in, root_of
from lorepath.admin.sync.state import Choice, key_file
from lorepath.core.errors import InputError
from lorepath.core.model.ids import make_id
from lorepath.workspace.caller import Caller
from lorepath.workspace.user_folders import data_folder

KEY_VARIABLE = "LOREPATH_SYNC_KEY"
_NOT_SYNCED = "This store is not synced. Run `lorepath sync FOLDER`, with a folder that your other machines share."
_HOW_TO_JOIN = f"Run `lorepath sync --show-key` there, and `lorepath sync FOLDER` here with that in {KEY_VARIABLE}."


class KeyNeededError(InputError):
    """The folder is encrypted with a key that this machine lacks."""


def join(caller: Caller, folder: Path | None, key: str | None) -> Choice:
    """Return the folder and the key to sync with, and remember them. Without a `folder`, it is the one before."""
    before = state.choice_of(caller)
    place = os.path.abspath(folder) if folder else before.folder
    if not place:
        raise InputError(_NOT_SYNCED)
    if place != before.folder:
        _prepare(caller, place)
    elif not os.path.isdir(place):
        raise InputError(f"The sync folder {place} is not there. Mount it, or give its new path to `lorepath sync`.")
    present = key_ids_in(place)
    if place == before.folder and not present and caller.store.ask(state.progress_of).files:
        raise InputError(
            f"The sync folder {place} has lost all of its files. If it is not mounted, mount it. To fill it again, "
            "run `lorepath sync --stop`, and then `lorepath sync FOLDER`."
        )
    key_id = _key_id_for(place, present, before.key_id, (key or os.environ.get(KEY_VARIABLE, "")).strip())
    if place == before.folder and key_id != before.key_id and key_file(before.key_id).exists():
        abandoned = root_of(place, before.key_id)  # All that it holds is about to be sent under the other key.
        shutil.rmtree(abandoned / state.machine_id(caller, before.key_id), ignore_errors=True)
        with suppress(OSError):
            abandoned.rmdir()
    if folder:
        with caller.store.writing():  # A store has no salt, which names its choice, until it is first written.
            pass
    state.save_choice(caller, choice := Choice(place, key_id, before.problems))
    return choice


def _prepare(caller: Caller, place: str) -> None:
    for own, what in ((data_folder(), "the key"), (Path(caller.store.location), "the store itself")):
        if own.resolve().is_relative_to(Path(place).resolve()):
            raise InputError(f"{place} holds {what}, which must not be carried. Name a new folder inside it.")
    try:
        Path(place).mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"{place} cannot be the sync folder: {error.strerror}. Is its drive mounted?") from error


def _key_id_for(place: str, present: list[str], before: str, given: str) -> str:
    if given:
        try:
            cipher_of(given)
        except ValueError:
            raise InputError("That is not a sync key. `lorepath sync --show-key` prints one.") from None
        if present and make_id(given) not in present:
            raise InputError(f"That is not the key of {place}, which another machine has. {_HOW_TO_JOIN}")
        return _kept(given)
    usable = [each for each in (before, *present) if each and key_file(each).exists()]
    if known := next((each for each in usable if each in present or not present), None):
        return known
    if present:
        raise KeyNeededError(f"{place} is encrypted with a key that another machine has. {_HOW_TO_JOIN}")
    return _kept(new_key())


def _kept(key: str) -> str:
    if not key_file(key_id := make_id(key)).exists():
        state.write_private(key_file(key_id), key.encode())
    return key_id


def key_of(choice: Choice) -> str:
    if not choice.key_id:
        raise InputError(_NOT_SYNCED)
    key = key_file(choice.key_id).read_text("ascii", "replace").strip()
    if make_id(key) != choice.key_id:
        raise InputError(f"{key_file(choice.key_id)} is damaged. Delete it, and get the key from another machine.")
    return key


def rival_keys(choice: Choice) -> list[str]:
    """Return a message if two machines each made a key for the folder. Both name the same one as the one to keep."""
    if len(present := key_ids_in(choice.folder)) < 2:
        return []
    cause = f"Another machine began to sync in {choice.folder} with a key of its own, so nothing is shared with it yet."
    from_here = f"Run `lorepath sync --show-key` here, and `lorepath sync` there with that in {KEY_VARIABLE}."
    return [f"{cause} {from_here if choice.key_id == present[0] else _HOW_TO_JOIN}"]
