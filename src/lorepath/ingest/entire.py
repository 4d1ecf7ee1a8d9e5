"""The stage of an ingest that stores Entire's checkpoints. A changed session is unpacked for its agent's reader."""

import re
import tempfile
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.core.model.ids import make_id
from lorepath.ingest.project_router import Router
from lorepath.ingest.run import Cursor, Run
from lorepath.ingest.speakers import VERSION, Speakers
from lorepath.ingest.transcript_cursors import Transcript
from lorepath.ingest.transcripts import Transcripts
from lorepath.readers import entire
from lorepath.readers.registry import readers

# How many of Entire's transcripts lie in a temporary folder at a time.
_UNPACKED = 40
_PLAIN_NAME = re.compile(r"[\w-]{1,100}")
NOT_IN_CLONE = "this clone lacks all or the end of the session; fetch Entire's checkpoints without a filter"


def read_checkpoints(run: Run, router: Router) -> bool:
    """Read the sessions that have changed, and return whether the repository has checkpoints to read."""
    root, place = run.here.root, f"entire:{run.project}"
    if run.excluded or not (root / ".git").exists() or not (tips := entire.tips(root)):
        return False
    speakers = Speakers(run, root)
    terms = make_id(VERSION, *(each.version for each in readers()), *sorted(speakers.own_addresses))
    if run.is_fresh(run.cursor(place), stamp := make_id(terms, *tips)):
        run.report.files_unchanged += 1
        return True
    skips_before = len(run.report.skipped)
    try:
        sessions = {cursor_place(run, each): each for each in entire.sessions(root, tips)}
        stamps = {key: make_id(terms, *each.blobs) for key, each in sessions.items()}
        due = [key for key in sessions if not run.is_fresh(run.cursor(key), stamps[key]) and sessions[key].blobs]
        for each in (each for each in sessions.values() if not each.is_latest):
            run.skip(_cited(each), NOT_IN_CLONE)
        for start in range(0, len(due), _UNPACKED):
            keys = due[start : start + _UNPACKED]
            _read(run, router, [sessions[key] for key in keys], speakers)
            if run.behind.transcripts:  # Its time ran out, and the next run carries on.
                return True
            with run.batch() as writer:
                run.save(writer, {key: Cursor(stamp=stamps[key]) for key in keys})
    except ReadError as error:
        run.skip(tips[0].partition(" ")[0], error)
        return True
    with run.batch() as writer:
        run.save(writer, {place: Cursor(stamp=stamp, skips=len(run.report.skipped) - skips_before)})
    return True


def cursor_place(run: Run, session: entire.Session) -> str:
    return f"entire:{run.project}:{make_id(session.id)}"


def _read(run: Run, router: Router, sessions: list[entire.Session], speakers: Speakers) -> None:
    with tempfile.TemporaryDirectory(prefix="lorepath-") as folder:
        files = []
        for number, session in enumerate(sessions):
            # Some formats are known by their file's name, and some sessions by nothing else.
            name = session.id if _PLAIN_NAME.fullmatch(session.id) else "full"
            path = Path(folder, str(number), f"{name}.jsonl")
            path.parent.mkdir()
            with path.open("w", encoding="utf-8", newline="") as stream:
                stream.writelines(entire.transcript(run.here.root, session))
            speaker = speakers.name_of(session.author)
            files.append(Transcript(path, _cited(session), required=True, speaker=speaker, kept_in=str(run.here.root)))
        Transcripts(run, router).read(files)


def _cited(session: entire.Session) -> str:
    return f"{session.ref.removeprefix('refs/').removeprefix('heads/')}!/{session.path}"
