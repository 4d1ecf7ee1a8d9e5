"""This module finds the decisions that a commit message or a design note states. A bare description is none."""

import re
from collections.abc import Iterator

from lorepath.core.model.found_decisions import Finding
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.prose import blocks, markdown_sentences, split_point
from lorepath.core.text.reasons import gives_reason, reason_clause, states_choice
from lorepath.core.text.rejected_options import describes_a_fault, rejected_in, rejected_in_title, weighs_options
from lorepath.readers.documents.markup import inline

_TITLE_CHARS, _QUOTE_CHARS = 160, 500
_TRAILER = re.compile(r"^(?:[A-Z][a-z]+(?:-[A-Za-z]+)+: .*|\W*Generated with \[.*)$", re.MULTILINE)
_PREFIX = re.compile(r"(?:[\w./-]+(?:\([^()]*\))?!?: |\[[^\[\]]*\] )*")
_PULL_NUMBER = re.compile(r"\(#\d+\)$")
_HOUSEKEEPING = re.compile(r"(?:docs?|tests?|style|wip|revert|fixup|squash)\b", re.IGNORECASE)
# The first group takes one thing over another. With the rest, a commit may as well mend a fault.
_TAKES_A_SIDE = re.compile(
    r"(?:(?P<picks>use|switch|replace|prefer|migrate|adopt|store|pin)|drop|keep|disable|stop|default|require|never"
    r"|always|only|do not|don['’]t|skip|cap|limit|treat|defer|move)\b",
    re.IGNORECASE,
)
_SAYS_NO_CHOICE = re.compile(
    r"(?:fix\w*|address\w*|simplify|improve\w*|update\w*|clean\w*|refactor\w*|polish|tidy|apply|resolve|correct|harden"
    r"|various|misc\w*|more|review)\b|.*\b(?:review|feedback|findings|fixes|follow-?ups?|hygiene|nits)\b",
    re.IGNORECASE,
)
# A message with more points is a list of changes, and a contrast in one of them is a detail.
_FEW_POINTS = 4
# The reason for a whole commit comes early. Later ones explain details.
_OPENING_BLOCKS = 2
_ABOUT_A_TEST = re.compile(r"\b(?:tests?|asserts?|assertions?)\b", re.IGNORECASE)
_LIST_OF_DECISIONS = re.compile(
    r"\W*(?:[\d.]+ )?(?:(?:key|design|technical|architectur\w+|implementation|resolved|locked|major|important) )*"
    r"(?:decisions?|design choices)(?: made| taken| log| (?:and|&) (?:rationale|trade-?offs))?(?: \(.*\))?\W*",
    re.IGNORECASE,
)
_WHY_THIS_NOT_THAT = re.compile(
    r"\W*(?:[\d.]+ )?why (?!not\b)(?P<choice>.+?),? \(?(?:instead of|rather than|over|and not|not"
    r"|never) (?P<other>.+?)\)?\??",
    re.I,
)
_PLACEHOLDER = re.compile(r"^\W*\[[^\]]*\](?!\()|\{\{|\b(?:TBD|TODO)\b|\?$")
_DECISION_COLUMN = re.compile(r"(?:decision|choice|chosen)\b", re.IGNORECASE)
_REASON_COLUMN = re.compile(r"(?:rationale|reason\w*|why|justification)\b", re.IGNORECASE)


def in_commit(message: str) -> Finding | None:
    """Return a commit's decision, if it says what it chose over what, or its subject takes a side and its body why."""
    subject, _, body = _TRAILER.sub("", message).partition("\n")
    is_list = _is_list(body)
    if _PULL_NUMBER.search(subject):  # A squash opens with its first commit's subject.
        body = re.sub(r"\A\s*\* .*\n\n", "", body)
    said, bare = markdown_sentences(body), _PREFIX.sub("", subject, count=1)
    if not said or _HOUSEKEEPING.match(subject):
        return None
    opening = blocks(body)[:_OPENING_BLOCKS]
    reasons = [each for block in opening for each in markdown_sentences(block) if gives_reason(each)]
    stated = [each for each in said if states_choice(each)]
    # Elsewhere in a message, a contrast without a reason of its own only tells what changed.
    argued = [each for each in said if (option := rejected_in(each)) and (option.reason or gives_reason(each))]
    argued = [each for each in argued if weighs_options(each) and not is_list and not _ABOUT_A_TEST.search(each)]
    side = _TAKES_A_SIDE.match(bare) if reasons and not is_list and not _ABOUT_A_TEST.search(bare) else None
    takes_a_side = rejected_in(bare) or (side and (side["picks"] or not describes_a_fault(reasons[0])))
    if not (stated or argued or takes_a_side):
        return None
    choice = next(iter(stated or argued), subject)
    can_be_title = bool(stated or _TAKES_A_SIDE.match(choice))
    is_vague = not takes_a_side and (
        is_list or _SAYS_NO_CHOICE.match(bare) or (can_be_title and _SAYS_NO_CHOICE.match(subject))
    )
    if is_vague and not can_be_title:
        return None
    others = [each for each in reasons if each != choice]
    # The opening of a list tells of its first change, which need not be the subject's.
    reason = (choice != subject and reason_clause(choice)) or (choice if is_list else next(iter(others), opening[0]))
    return Finding(
        title=one_line(choice.rstrip(".") if is_vague else subject, _TITLE_CHARS),
        choice=one_line(choice, _QUOTE_CHARS),
        reason=one_line(reason, _QUOTE_CHARS) if reason != choice else None,
        rejected=[each for each in map(rejected_in, dict.fromkeys((bare, *stated, *argued))) if each],
    )


def _is_list(body: str) -> bool:
    points, squashed = re.findall(r"(?m)^\s*(?:[-*]|\d+[.)]) ", body), re.findall(r"(?m)^\* \w+[(:]", body)
    return len(points) > _FEW_POINTS or len(squashed) > 1


def in_note(heading: str, text: str) -> Iterator[Finding]:
    """Yield a note's decisions: reasoned points and rows under "Decisions", "Why X instead of Y", "we chose" lines."""
    if match := _WHY_THIS_NOT_THAT.fullmatch(heading):
        if body := blocks(text):
            title = re.sub(r"(?i)^.*?why ", "", heading).rstrip("?")
            title = title[0].upper() + title[1:]
            yield Finding(
                title,
                title,
                one_line(" ".join(body), _QUOTE_CHARS),
                rejected=[(match["other"], None)],
                paths=_paths(text),
            )
    elif _LIST_OF_DECISIONS.fullmatch(heading):
        yield from _rows(text)
        yield from filter(None, map(_point, blocks(text, bold=True)))
    elif re.search(r"(?i)chose|decided|opted|settled on|went with|picked", text):
        for block in blocks(text):
            said = markdown_sentences(block)
            for at, sentence in enumerate(said):
                if (
                    states_choice(sentence)
                    and sentence[0] not in "\"“'"
                    and (gives_reason(sentence) or rejected_in(sentence))
                ):
                    yield _finding(
                        sentence, sentence, reason_clause(sentence) or " ".join(said[at + 1 : at + 2]), block
                    )
                    break


def _point(point: str) -> Finding | None:
    lead, rest = split_point(point)
    whole = point.replace("**", "")
    said = markdown_sentences(whole)
    if not said or _PLACEHOLDER.search(lead) or whole.endswith(":"):
        return None
    if not (any(gives_reason(each) or rejected_in(each) for each in said) or (rest and rejected_in_title(lead))):
        return None
    # A short lead only names the topic.
    stands_alone = rest and (len(lead.split()) > 4 or rejected_in_title(lead) or rejected_in(lead))
    reason = rest if stands_alone else reason_clause(said[0]) or " ".join(said[1:])
    return _finding(lead if stands_alone else said[0], lead if stands_alone else said[0], reason, whole)


def _rows(text: str) -> Iterator[Finding]:
    header: list[str] = []
    for line in text.splitlines():
        cells = [each.strip().replace("**", "") for each in re.split(r"(?<!\\)\|", line.strip().strip("|"))]
        if not line.lstrip().startswith("|"):
            header = []
        elif not header:
            header = cells
        elif len(cells) == len(header) and cells[0].strip("-: "):
            row = list(zip(header, cells, strict=True))
            choice = ": ".join(cell for name, cell in row if _DECISION_COLUMN.match(name) and cell)
            reason = next((cell for name, cell in row if _REASON_COLUMN.match(name)), "")
            if choice and reason and not _PLACEHOLDER.search(choice):
                yield _finding(choice, choice, reason, choice)


def _finding(title: str, choice: str, reason: str, whole: str) -> Finding:
    over = rejected_in_title(choice.rstrip(".")) if len(choice) < _TITLE_CHARS / 2 else None
    rejected = [each for each in map(rejected_in, markdown_sentences(whole)) if each]
    return Finding(
        title=one_line(title.rstrip("."), _TITLE_CHARS),
        choice=one_line(choice, _QUOTE_CHARS),
        reason=one_line(reason, _QUOTE_CHARS) or None,
        rejected=rejected or ([over] if over else []),
        paths=_paths(whole),
    )


def _paths(text: str) -> tuple[str, ...]:
    return inline.unique(inline.paths(text))
