"""The cues of a note that came without any: the files, commands, errors and identifiers that its text names."""

import os
import re
from pathlib import Path

from lorepath.core.model.notes import Cues
from lorepath.core.shell import Step, is_inside, steps_of
from lorepath.core.text import error_lines
from lorepath.core.text.analysis import plain_words
from lorepath.memories.notes.cue_matches import Situation
from lorepath.memories.notes.lesson_lookup import purpose_of
from lorepath.readers import checkout_files
from lorepath.readers.documents.markup import inline

# Four sorts of this many are as many cues as a written note may have.
_MOST_OF_A_SORT, _LONGEST = 10, 120
# Two words with a hyphen would be matched by the same two in any sentence.
_IDENTIFIER = re.compile(r"[\w.-]*(?:[a-z][A-Z]|[^\W_]_[^\W_]|\w-\w+-\w)[\w.-]*")
_COMMAND = re.compile(r"(?:\w+=\S* )*[a-z./][\w./-]* [^=]")


def cues_named_in(text: str, root: Path) -> Cues:
    """Return the cues. A path must be a file under the root. All else must be written as code, since prose is noisy."""
    spans = [each for each in inline.code_spans(text) if len(each) <= _LONGEST and plain_words(each)]
    paths = (each.rstrip(".)").removeprefix(f"{root.as_posix()}/") for each in Situation(prompt=text).named_files)
    files = [each for each in sorted(paths) if is_inside(each) and checkout_files.is_file(root, each)]
    files += [each for each in inline.paths(text) if "/" not in each and each not in map(os.path.basename, files)]
    errors = [each for each in spans if len(each.split()) > 2 and error_lines.weight(each) == 1]
    steps = (step for each in spans if _COMMAND.match(each) and each not in errors for step in steps_of(each, ".", ""))
    commands = [_command_cue(step) for step in steps if step.program != "cd" and not step.only_looks]
    words = [name for each in spans if _IDENTIFIER.fullmatch(name := each.removesuffix("()")) and name[0] != "-"]
    sorts = (
        files,
        filter(plain_words, commands),
        errors,
        (each for each in words if not any(inline.paths(f"`{each}`"))),
    )
    found = [inline.unique(each)[:_MOST_OF_A_SORT] for each in sorts]
    return Cues(files=found[0], commands=found[1], errors=found[2], words=found[3])


def _command_cue(step: Step) -> str:
    """Return a step's program and subcommands. A bare name is in too many commands, unless it is a known check's."""
    return " ".join(step.head if step.head[1:] or purpose_of(step) else step.words[step.start : step.start + 2])
