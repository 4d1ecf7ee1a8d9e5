"""The reader of the Markdown files in which Claude Code, Codex and Gemini CLI keep their own memories.

An entry is what can be told alone: a list item or a paragraph, or a file that describes itself as one memory.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby, islice
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

from lorepath.core.errors import ReadError
from lorepath.core.model.records import ThreadRecord
from lorepath.hosts import jsonc
from lorepath.hosts.home import Home
from lorepath.hosts.table import hosts
from lorepath.readers.decoding import read_text
from lorepath.readers.documents.markdown import Chapter, chapters_of
from lorepath.readers.documents.markup.blocks import Outline, parse, without_blobs
from lorepath.readers.documents.markup.front_matter import split_front_matter, strings
from lorepath.readers.git_program import output_or_none
from lorepath.readers.registry import reader_of
from lorepath.readers.transcripts import gemini

VERSION = "1"
_INDEX = "MEMORY.md"
_LONGEST_SLUG = 200  # A hash stands for the rest.
_BULLET = re.compile(r"\A\s*(?:[-*+]|\d+[.)])\s+")
_STARTS_WITH_A_POINTER = re.compile(r"\W*\[[^\]]*\]\((?:\./)?[^/)]+\.md\)")
_TASK, _CITED_TASK = re.compile(r"Task (\d+)"), re.compile(r" ?\[Task (\d+)\]")
_APPLIES_TO = re.compile(r"^\s*applies_to:\s*cwd=(.*?)\s*(?:;|$)", re.MULTILINE)
_SEVERAL = re.compile(r",|\s(?:and|or|plus)\s")
_ROLLOUT_FOLDER, _ROLLOUT_TIME = re.compile(r"\(cwd=(.+?), rollout_path="), re.compile(r"updated_at=([\w:.+-]+)")
_SESSION = re.compile(r"[\w-]{1,100}")
_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:[\\/]")


class Entry(NamedTuple):
    """One thing that a host has noted."""

    text: str
    title: str | None
    start_line: int
    end_line: int
    folders: tuple[str, ...] = ()
    """The working folders that it is about, where one file serves all projects."""
    times: tuple[int, ...] = ()
    """When the sessions that it was drawn from were last active, where the file says."""
    name: str = ""
    """The name of the file, if the entry is all of it."""
    session: str = ""
    """The host's id for the session that wrote the file, if the entry is all of it and the file says."""

    @property
    def wording(self) -> str:
        """The text, however its lines are wrapped."""
        return " ".join(self.text.split())


def memory_files(known: Collection[str]) -> Iterator[tuple[str, Path, list[Path]]]:
    """Yield each folder of memories, after its host's name and before its files. A `known` folder may have its own."""
    for name, host in hosts().items():
        if host.memories:
            found = {each for root in host.history(Home.current()) for each in root.glob(host.memories.files)}
            moved = filter(None, (_moved_to(name, each) for each in (None, *known)))
            files = sorted(found.union(*(each.glob("*.md") for each in moved)), key=lambda each: (each.parent, each))
            yield from ((name, folder, list(own)) for folder, own in groupby(files, lambda each: each.parent))


def _moved_to(name: str, checkout: str | None = None) -> Path | None:
    """Return the folder that the user's settings give the host's memories: for all projects, or for one checkout.

    Settings that may have come with a repository could name any folder, so only those that git does not track count.
    """
    host, local = hosts()[name], f"{hosts()[name].project_folder}/settings.local.json"
    if not (host.memories and host.memories.moved_by):
        return None
    home = Home.current(Path(checkout) if checkout else None)
    for file in home.in_project(local) if checkout else [home.folder_of(*host.folder) / "settings.json"]:
        with suppress(ReadError, OSError, ValueError, LookupError, TypeError):
            folder = jsonc.loads(read_text(file))[host.memories.moved_by]
            is_users = not checkout or output_or_none(Path(checkout), "ls-files", "--others", "--", local)
            if is_users and _ABSOLUTE.match(folder):
                return Path(os.path.expanduser(folder))
    return None


def folders_of(host: str, memories: Path, known: Collection[str]) -> tuple[str, ...] | None:
    """Return the working folders that a folder of memories is for, or None if each entry has its own.

    Several paths can have one slug, so the sessions beside the memories are believed before the `known` folders.
    """
    if _placed_by(host) == "task" or memories == _moved_to(host):
        return None
    if checkouts := sorted({each for each in known if memories == _moved_to(host, each)}):
        return tuple(checkouts)
    if _placed_by(host) == "marker":
        return tuple(filter(None, [gemini.root_of(memories.parent)]))
    slug, began_in = memories.parent.name[:_LONGEST_SLUG], set(_began_in(host, memories.parent.glob("*.jsonl")))
    found = {each for each in began_in if _slug(each) == slug} or {each for each in known if _slug(each) == slug}
    return tuple(sorted(found))


def _began_in(host: str, transcripts: Iterable[Path]) -> Iterator[str]:
    for path in transcripts:
        with suppress(ReadError, OSError):
            threads = (each for each in reader_of(hosts()[host]).read(path, None) if isinstance(each, ThreadRecord))
            yield from islice((each.cwd for each in threads if each.cwd), 1)


def folders_of_session(host: str, session: str) -> tuple[str, ...]:
    """Return the working folder of the session that wrote a memory, while its transcript is there."""
    roots = hosts()[host].history(Home.current()) if _SESSION.fullmatch(session) else ()
    return tuple(_began_in(host, (each for root in roots for each in root.glob(f"*/{session}.jsonl"))))


def _placed_by(host: str) -> str:
    return memories.placed_by if (memories := hosts()[host].memories) else ""


def _slug(folder: str) -> str:
    """Return a path as Claude Code spells it, with a dash for each UTF-16 unit that is no ASCII letter or digit."""
    return re.sub(r"[^A-Za-z0-9]", lambda each: "--" if each[0] > "\uffff" else "-", folder)[:_LONGEST_SLUG]


def read_entries(host: str, path: Path) -> list[Entry]:
    """Return the entries of one of the host's files, or raise `ReadError`."""
    front_matter, body = split_front_matter(without_blobs(read_text(path)))
    outline = parse(body, html=False)
    chapters = chapters_of(outline.blocks)
    if _placed_by(host) == "task":
        return list(_task_entries(outline, chapters))
    entries = [each for chapter in chapters for each in _entries(outline, chapter)]
    if path.name == _INDEX:
        others = {each.name for each in path.parent.glob("*.md")} - {_INDEX}
        return [each for each in entries if not _points(each, others)]
    if not (described := strings(front_matter.get("description")) or strings(front_matter.get("name"))):
        return entries
    # A fact, its reason and how to apply it belong together, and the file's name outlasts their wording.
    span = (entries[0].start_line, entries[-1].end_line) if entries else (1, 1)
    text, metadata = outline.text(*span).strip() if entries else described[0], front_matter.get("metadata")
    session = front_matter.get("originsessionid") or (isinstance(metadata, dict) and metadata.get("originSessionId"))
    return [Entry(text, described[0], *span, name=path.name, session="".join(strings(session)))]


def _entries(outline: Outline, chapter: Chapter) -> Iterator[Entry]:
    """Yield a chapter's items and paragraphs. Code, and whatever a colon introduces, stays with the text before it."""
    spans: list[tuple[int, int]] = []
    for block in (each for each in chapter.body if each.kind != "rule"):
        is_introduced = spans and outline.text(*spans[-1]).rstrip("*_ \n").endswith(":")
        if spans and (is_introduced or block.kind == "code"):
            spans.append((spans.pop()[0], block.end))
        else:
            spans += [(each.start, each.end) for each in (block.children if block.kind == "list" else [block])]
    for span in spans:
        if text := _BULLET.sub("", dedent(outline.text(*span))).strip():
            yield Entry(text, chapter.headings[-1] if chapter.headings else None, *span)


def _points(entry: Entry, files: Collection[str]) -> bool:
    """Return whether an entry of the index only stands for another file, which may have been deleted."""
    names = (each.rstrip(".") for each in re.findall(r"[\w.-]+", entry.text))
    return bool(_STARTS_WITH_A_POINTER.match(entry.text)) or any(each in files for each in names)


def _task_entries(outline: Outline, chapters: list[Chapter]) -> Iterator[Entry]:
    """Yield what each task group has learned. Its tasks only list sessions and keywords, and so place and date that."""
    title, applies_to, tasks = None, list[str](), dict[str, str]()
    for chapter in (each for each in chapters if each.heading and each.headings):
        text = outline.text(chapter.body[0].start, chapter.body[-1].end) if chapter.body else ""
        if chapter.heading and chapter.heading.level == 1:
            title, tasks = chapter.headings[-1].removeprefix("Task Group:").strip(), {}
            applies_to = [each for value in _APPLIES_TO.findall(text) for each in _folders_in(value)]
        elif task := next(filter(None, map(_TASK.match, chapter.headings)), None):
            tasks[task[1]] = f"{tasks.get(task[1], '')}\n{text}"
        else:
            for entry in _entries(outline, chapter):
                cited = [tasks[each] for each in _CITED_TASK.findall(entry.text) if each in tasks]
                rollouts, said = "\n".join(cited or tasks.values()), _CITED_TASK.sub("", entry.text)
                began_in = list(map(_plain_folder, _ROLLOUT_FOLDER.findall(rollouts)))
                folders = tuple(dict.fromkeys(applies_to if len(applies_to) == 1 else began_in or applies_to))
                yield entry._replace(text=said, title=title, folders=folders, times=tuple(_times(rollouts)))


def _folders_in(value: str) -> list[str]:
    """Return the folders in a model's words, such as `/srv/a and cwd=/srv/b plus their docs`."""
    parts = [value] if os.path.isdir(value) else _SEVERAL.split(value)
    return list(filter(_ABSOLUTE.match, map(_plain_folder, parts)))


def _plain_folder(written: str) -> str:
    return written.strip().removeprefix("cwd=").strip("`\"'").removeprefix("\\\\?\\")


def _times(rollouts: str) -> Iterator[int]:
    for each in _ROLLOUT_TIME.findall(rollouts):
        with suppress(ValueError, OverflowError):
            yield int(datetime.fromisoformat(each).timestamp() * 1000)
