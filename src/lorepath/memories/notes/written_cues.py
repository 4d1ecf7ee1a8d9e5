"""The cues that a person or an agent gives, checked and put into the form in which they are stored."""

import os
from collections.abc import Sequence
from pathlib import Path

from lorepath.core.errors import InputError
from lorepath.core.model.notes import Cues
from lorepath.core.text import globs
from lorepath.core.text.analysis import plain_words
from lorepath.core.text.cleanup import cleaned
from lorepath.readers import checkout_files
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects.folders import project_path

# A cue must come up whole, which a longer one hardly does, and every hook looks through all of them.
_LONGEST_CUE, _MOST_CUES = 300, 40


def checked(caller: Caller, cues: Cues) -> Cues:
    """Return the cues redacted, each once, and with their files named from the project's root."""
    if len(given := cues_as_texts(cues)) > _MOST_CUES:
        raise InputError(f"A note takes at most {_MOST_CUES} cues, not {len(given)}. A glob can name many files.")
    for each in given:
        if not isinstance(each, str) or not each.strip():
            raise InputError(f"{each!r} cannot be a cue. Give some text, or leave it out.")
        if len(each) > _LONGEST_CUE:
            raise InputError(f"A cue has at most {_LONGEST_CUE} characters, not {len(each):,}. Give its telling part.")
    files = dict.fromkeys(cleaned(_from_root(caller, each.strip())) for each in cues.files)
    return Cues(tuple(files), _phrases(cues.commands), _phrases(cues.errors), _phrases(cues.words), bool(cues.always))


def cues_as_texts(cues: Cues) -> tuple[str, ...]:
    """Return the files, commands, errors and words together."""
    return (*cues.files, *cues.commands, *cues.errors, *cues.words)


def _phrases(given: Sequence[str]) -> tuple[str, ...]:
    phrases = tuple(dict.fromkeys(" ".join(cleaned(each).split()) for each in given))
    if wordless := [each for each in phrases if not plain_words(each)]:
        raise InputError(f"The cue {wordless[0]!r} could never come up, since it has no word.")
    return phrases


def _from_root(caller: Caller, glob: str) -> str:
    """Return a glob from the root. It counts from the working folder, unless only the root has its first name."""
    root, cwd = caller.here.root, Path(os.path.realpath(caller.cwd))
    if not glob.isprintable():
        raise _malformed(glob)
    given = Path(os.path.expanduser(glob.replace("\\", "/")))
    if given.is_absolute() and given.parts[1:] and not os.path.lexists(given.anchor + given.parts[1]):
        rest = given.relative_to(given.anchor)  # As in `.gitignore`, a first slash can stand for the root.
        given = root / rest if os.path.lexists(root / rest.parts[0]) else given
    first = given.parts[0] if given.parts else ""
    is_from_root = not cwd.is_relative_to(root) or (os.path.lexists(root / first) and not os.path.lexists(cwd / first))
    path = project_path(str((root if is_from_root else cwd) / given), root, cwd)
    if os.path.isabs(path):
        raise InputError(f"{glob} is outside the project, at {root}. Only the project's files bring a note up.")
    if path == ".":
        raise InputError(f"{glob} is the whole project. Name some of its files, or have the note come up always.")
    is_paired = path.count("[") == path.count("]") and path.count("{") == path.count("}")
    if not (checkout_files.exists(root, path) or (is_paired and globs.is_usable(path) and not glob.startswith("!"))):
        raise _malformed(glob)
    return f"{path}/" if glob.endswith("/") or checkout_files.is_folder(root, path) else path


def _malformed(glob: str) -> InputError:
    return InputError(f"{glob!r} is not a usable glob. Write it like src/api/, src/**/*.py or *.{{js,ts}}.")
