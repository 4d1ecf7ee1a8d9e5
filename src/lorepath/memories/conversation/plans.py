"""This module reads a plan that a person took up as a decision: its context, choice, rejected options and files."""

import re
from collections.abc import Iterator

from lorepath.core.model.found_decisions import Finding
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.prose import blocks, markdown_sentences, split_point, without_code
from lorepath.core.text.reasons import reason_clause
from lorepath.core.text.rejected_options import CHOICES, rejected_among, rejected_in, weighs_options
from lorepath.memories.conversation.facts import title_of_plan
from lorepath.readers.documents.markup import inline

_PASTED = re.compile(r"\s*(?:please )?(?:implement|execute|carry out) (?:the following|this) plan[:.]?[ \t]*\n", re.I)
# What Claude Code adds after the plan.
_AFTERWORD = re.compile(r"\n+If you need specific details from before exiting plan mode.*", re.DOTALL)
_HEADING = re.compile(r"^(#{1,6}) +(?:\d+[.)] )?(.*)$", re.MULTILINE)
_ROLES = {
    "context": r"(?:the )?(?:context|background|problems?|motivation|goals?|objective)\b.*",
    "reason": r"(?:root causes?|rationale|why(?! not)|diagnosis)\b.*",
    "rejected": r"(?:.* )?(?:alternatives?|rejected|why not|not chosen)\b.*",
    "choice": r"(?:(?:the|proposed|recommended|chosen|key|design) )*(?:approach|decisions?|solution|fix(?! \d| [a-z`])"
    r"|design"
    r"|strategy)\b.*",
    "summary": r"summary|overview",
    "aside": r"(?:(?:critical|key) )?files?\b.*|(?:verif|test|validat|risk|note|out of scope|non-goal|open question).*",
}
_ROLE = re.compile("|".join(f"(?P<{role}>{pattern})" for role, pattern in _ROLES.items()), re.IGNORECASE)
_NAMES_A_PROBLEM = re.compile(r"(?:fix|bug|debug|investigate|address|resolve)\b", re.IGNORECASE)
_SAYS_ONLY_WHERE = re.compile(
    r"(?:\w+ ){0,2}files?(?: to \w+)?: `[^`]*`[^a-z]*(?:lines? [^a-z]*)?$|`[^`]*`\W*$|\W*(?:\w+ )?lines? [^a-z]*$"
    r"|(?:\S+ ){0,3}(?:one|single|two|three|four|\d)[- ](?:\w+ )?(?:files?|changes?|fixes|parts?|steps)\b",
    re.IGNORECASE,
)
_POINTER = re.compile(r"(?i)^(?:files?: )?`[^`]*[./][^`]*`(?: \([^()]*\))?(?: [—–-] | change: )")
_ONLY_LOOKS = re.compile(
    r"(?:code )?review(?::| (?:of |for )?(?:PR|pull request|#))|.*PR #\d+ review\b|assessment:", re.IGNORECASE
)
_TITLE_CHARS, _CHOICE_CHARS, _PART_CHARS, _OPTION_CHARS = 180, 700, 500, 140
_PATHS, _REJECTED = 30, 5
# An approach is argued for in its first sentences. Later ones explain its details.
_HEAD_SENTENCES, _REASON_WORDS = 3, 5


def pasted_plan(prompt: str) -> str | None:
    """Return the plan in a prompt that only tells the agent to carry it out."""
    opening = _PASTED.match(prompt)
    return (_AFTERWORD.sub("", prompt[opening.end() :]).strip() or None) if opening else None


def finding_in(plan: str) -> Finding:
    sections = list(_sections(without_code(plan)))

    def text_of(*roles: str | None) -> str:
        return "\n\n".join(text for role, _, text in sections if role in roles)

    title, approach = title_of_plan(plan), text_of("choice")
    # An approach that is only a list of subsections states nothing.
    stated = (text for role, heading, text in sections if role == "choice" and _ROLE.fullmatch(heading.strip("*: ")))
    opening = _informative_sentences("\n\n".join(stated)) or (
        [] if approach else _informative_sentences(text_of("summary"))
    )
    head = opening[:_HEAD_SENTENCES]
    own_reason = [clause for each in head if len((clause := reason_clause(each)).split()) >= _REASON_WORDS]
    contrasted = [option for each in head if weighs_options(each) and (option := rejected_in(each))]
    mends = _NAMES_A_PROBLEM.match(title)
    # In a repair, a piece of code that gives way to another is the fault, and was no option.
    contrasted = [each for each in contrasted if not (mends and each.text.startswith("`"))]
    replaced = [] if mends else list(rejected_among([title], CHOICES))
    rejected = list(_rejected_options(sections)) or [*replaced, *contrasted][:1]
    stated_reasons = _informative_sentences(text_of("reason"))
    reasons = stated_reasons or own_reason[:1]
    choice = " ".join(opening) or title
    # Neither the cause of a fault nor what a step is for is a reason to take one way over another.
    is_argued = opening and (stated_reasons or any(not each.lower().startswith("so ") for each in own_reason))
    chooses = bool(rejected or (is_argued and not mends))
    if mends and opening:
        title = f"{title} — {opening[0].rstrip('.:')}"
    named = (
        text for role, heading, body in sections if role not in ("context", "rejected") for text in (heading, body)
    )
    paths = inline.unique(path for text in named for path in inline.paths(text))[:_PATHS]
    return Finding(
        title=one_line(title, _TITLE_CHARS),
        choice=one_line(choice, _CHOICE_CHARS),
        reason=one_line(" ".join(reasons), _PART_CHARS) or None,
        question=one_line(" ".join(blocks(text_of("context"))), _PART_CHARS),
        rejected=rejected[:_REJECTED],
        paths=[each for each in paths if not any(other.endswith(f"/{each}") for other in paths)],
        slight=bool(_ONLY_LOOKS.match(title)) or not chooses,
    )


def _sections(plan: str) -> Iterator[tuple[str | None, str, str]]:
    """Yield each section's role, heading and own text. A subsection inherits its role, and the title is no heading."""
    before, *rest = _HEADING.split(plan)
    yield None, "", before
    above: list[tuple[int, str | None]] = []
    for place, (marks, heading, text) in enumerate(zip(rest[::3], rest[1::3], rest[2::3], strict=True)):
        match = _ROLE.fullmatch(heading.strip("*: "))
        if place == 0 and not before.strip() and heading.strip("#*: \t").endswith(title_of_plan(plan)):
            yield None, "", text
            continue
        above = [each for each in above if each[0] < len(marks)]
        own, inherited = match.lastgroup if match else None, above[-1][1] if above else None
        # Under "Changes", "Fix the parser" is a step and "Problem" is that step's.
        role = own if not above or own == "rejected" else inherited or ("aside" if own == "aside" else None)
        above.append((len(marks), role))
        yield role, heading, text


def _informative_sentences(text: str) -> list[str]:
    return [_POINTER.sub("", each) for each in markdown_sentences(text) if not _SAYS_ONLY_WHERE.match(each)]


def _rejected_options(sections: list[tuple[str | None, str, str]]) -> Iterator[tuple[str, str | None]]:
    for heading, text in ((heading, text) for role, heading, text in sections if role == "rejected"):
        named = re.sub(r"(?i)^(?:why not |(?:rejected|alternative)[\w ]*: )", "", heading).rstrip("?")
        if named != heading or not _ROLE.fullmatch(heading):
            yield named, one_line(" ".join(blocks(text)), _PART_CHARS) or None
        else:
            for option, reason in map(split_point, blocks(text, bold=True)):
                if reason or not option.endswith(":"):
                    yield one_line(option, _OPTION_CHARS), one_line(reason, _PART_CHARS) or None
