"""These small files say when each hook last ran, how far an agent has come, and which of two hooks answers an event.

A hook uses them for every tool call, so this imports only what is quick to load. Nothing here ever fails.
"""

import os
import time
from binascii import crc32
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import IO

from lorepath.workspace.user_folders import in_data_folder

# Longer than any hook's time-out, since a host may run an event's hooks one after another.
_SAME_EVENT_SECONDS = 60


def session_file(session: str, suffix: str) -> str:
    """Return the path of a session's file, which is dropped with the journal's other files of old sessions."""
    return in_data_folder("sessions", f"{_digest(session)}.{suffix}")


def open_private(path: str, mode: str) -> IO[str]:
    """Open a file one folder down in the data folder, so that only its owner may read it."""
    for folder in () if os.path.isdir(os.path.dirname(path)) else (in_data_folder(), os.path.dirname(path)):
        os.makedirs(folder, 0o700, exist_ok=True)
    return open(path, mode, encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600))


def count_step(session: str, agent: str) -> None:
    """Count one more of an agent's prompts and calls, as one byte of a file."""
    with suppress(OSError), open_private(session_file(f"{session} {agent}", "steps"), "a") as stream:
        stream.write(".")


def steps_of(session: str, agent: str) -> int:
    with suppress(OSError):
        return os.path.getsize(session_file(f"{session} {agent}", "steps"))
    return 0


def forget_steps(session: str, agent: str) -> None:
    with suppress(OSError):
        os.unlink(session_file(f"{session} {agent}", "steps"))


def first_folder(session: str, folder: str, *, anew: bool) -> str:
    """Return the folder in which a session began. If none has been noted, or it begins `anew`, that is this one."""
    path = session_file(session, "folder")
    with suppress(OSError, ValueError), open(path, "rb") as stream:
        if not anew and (noted := stream.read()):
            return os.fsdecode(bytes.fromhex(noted.decode()))
    with suppress(OSError), open_private(path, "w") as noting:
        noting.write(os.fsencode(folder).hex())
    return folder


def note_end(session: str) -> None:
    """Note that a session has ended, as the time of a file."""
    with suppress(OSError), open_private(session_file(session, "end"), "w") as stream:
        stream.write(".")


def ended_at(session: str) -> int:
    """Return when a session last ended, in milliseconds, or 0 if no hook has said so."""
    with suppress(OSError):
        return int(os.path.getmtime(session_file(session, "end")) * 1000)
    return 0


def note_rule_file(session: str, path: str) -> None:
    """Note that the host has loaded a rule file into a session."""
    with suppress(OSError, ValueError), open_private(session_file(session, "rules"), "a") as stream:
        stream.write(f"{os.path.realpath(path)}\n")


def rule_files(session: str) -> set[str]:
    with suppress(OSError, ValueError), open(session_file(session, "rules"), encoding="utf-8") as stream:
        return set(stream.read().splitlines())
    return set()


def note_write() -> None:
    """Note that a store has changed, so that running sessions look for new notes at their next call."""
    with suppress(OSError), open(in_data_folder("hook-runs", "write"), "wb") as stream:
        stream.write(os.urandom(8))


def last_write() -> str:
    """Return a token that changes with each `note_write`."""
    with suppress(OSError), open(in_data_folder("hook-runs", "write"), "rb") as stream:
        return stream.read().hex()
    return ""


def has_gained(transcript: str, mark: bytes) -> bool:
    """Return whether these bytes are in what a transcript has gained since the last look. The first finds none."""
    place, gained = session_file(transcript, "seen"), b""
    with suppress(OSError), open(transcript, "rb") as stream:
        stream.seek(0, os.SEEK_END)
        with suppress(OSError, ValueError), open(place, "rb") as seen:
            stream.seek(int(seen.read()))
            gained = stream.read()
        with open_private(place, "w") as noted:
            noted.write(str(stream.tell()))
    return mark in gained


def note_run(host: str, event: str) -> None:
    with suppress(OSError):
        open_private(_run_file(host, event), "w").close()


def last_run(host: str, event: str) -> int | None:
    """Return when a hook last ran, in milliseconds since the epoch, or None if it has not."""
    with suppress(OSError):
        return os.stat(_run_file(host, event)).st_mtime_ns // 1_000_000
    return None


def forget_runs(host: str, events: Iterable[str]) -> None:
    for event in events:
        with suppress(OSError):
            os.unlink(_run_file(host, event))


def is_first(session: str, event: str, hook: str) -> bool:
    """Return whether this hook is to answer, which it is not if another was given the same event first.

    Each hook signs the session's file, and appending puts the signatures in one order. An event may really come
    twice, so the one that answers is the first to have signed for it that often.
    """
    event, hook, now = _digest(event), _digest(hook), int(time.time())
    with suppress(OSError, ValueError), open_private(session_file(session, "events"), "a+") as stream:
        stream.write(f"{now} {event} {hook}\n")
        stream.seek(0)
        lines = (line.split() for line in stream if event in line)
        signers = [signer for when, _, signer in lines if now - int(when) < _SAME_EVENT_SECONDS]
        earlier = Counter(signers[: len(signers) - 1 - signers[::-1].index(hook)])
        return earlier[hook] == max(earlier.values(), default=0)
    return True


def _run_file(host: str, event: str) -> str:
    return in_data_folder("hook-runs", f"{host}.{event}")


def _digest(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):08x}"
