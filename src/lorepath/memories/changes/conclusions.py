"""Notes on what an error turned out to mean, which that error brings up when it comes again.

An error that several sessions met gets a note if they explained it in the same uncommon words. One that is rare gets
a note if its episode ended in a diagnosis. A runner's boilerplate gets none, since it is explained anew each time.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from lorepath.core.model.data import CallData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node, Stored, drawn_from
from lorepath.core.model.notes import Cues, NoteData
from lorepath.core.text import conclusion_wording as wording
from lorepath.core.text import error_lines
from lorepath.core.text.analysis import content_terms, terms
from lorepath.memories.changes.explained_failures import Failure, Phrase, Remark, failures_in, own_paths
from lorepath.memories.notes.bypasses import Judge
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.project_calls import judge_of
from lorepath.memories.notes.written_notes import stored_form
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

# A cue has between these numbers of words, and so many that are no stop words.
_FEWEST_WORDS, _MOST_WORDS, _TELLING_WORDS = 4, 10, 2
# Sessions agree on a word if this share of those that spoke of the error used it, so many times as often as by chance.
_AGREEING, _LIFT = 0.4, 5
# Fewer sessions than this can agree by chance, unless they name the error: by two words, if it followed an edit.
_SURE_SESSIONS = 3
# A sentence explains an error if chance is this unlikely to have made sessions agree on its words, as a logarithm.
# The `_AGREEING` share of its own words must be such words. One session's diagnosis needs as much of the error's words.
_SURPRISE = 8.0
# A sentence with a number, such as a line or a count, is partly about its own day, and keeps this share of its worth.
_WITH_A_NUMBER = 0.7
# This many turns without a word are imagined beside the real ones.
_BACKGROUND = 100
# Words that start with this many of the same letters say the same, as "formatter" and "formatting" do.
_SAME_START = 5
_TURN_CHARS = 400
# Every turn is counted under this term.
_ANY = ""
# An explanation has at least this many telling words that the error lacks, and at most this many characters.
_NEW_TERMS, _QUOTED_CHARS = 2, 300
# An error is rare if no more sessions than this met it.
_RARE = 2
# One session's diagnosis has this confidence, and each that agrees closes half of the gap to certainty.
_CONFIDENCE = 0.65
_SWITCH = re.compile(r"(?<![\w-])--?[a-z]|\b[A-Z_]{2,}=|\bsudo\b")
# In prose, a switch's command is looked for among this many words before it.
_COMMAND_WORDS = 6
_CODE = re.compile(r"`([^`]+)`")
_PATH = re.compile(r"[^\s/]*(?:/[^\s/]*){2,}")


class Finding(NamedTuple):
    """An error's cue, with the sentence that explains it."""

    cue: Phrase
    remark: Remark
    failure: Failure
    """The failure that the sentence followed."""
    agreeing: Sequence[Failure]
    """One failure for each session that explained it so."""
    covers: Sequence[Failure]
    strength: float


def notes_of(caller: Caller, graph: Graph, project: str) -> Iterator[Node]:
    """Yield a note for each error that was explained, and that no lesson has a repair for."""
    paths = list(own_paths(graph, project))
    failures = [each for session, path in paths for each in failures_in(session, path)]
    if not failures:
        return
    failures.sort(key=lambda each: (each.event.node.occurred_at or 0, each.event.id))
    lessons = (each.node for page in graph.pages_of_kind(Kind.LESSON, scope=project) for each in page)
    explained = {link.target for lesson in lessons if lesson.data.get("remedy") for link in lesson.links}
    usage = _usage(each for _, path in paths for each in path)
    judge = partial(judge_of, graph, project)
    meeting = _by_phrase(failures)

    def may_quote(remark: Remark) -> bool:
        return len(remark.text) <= _QUOTED_CHARS and not offers_a_bypass(remark.text, judge)

    found = sorted(_agreed(meeting, usage, may_quote), key=lambda each: (-each.strength, each.cue))
    cues: set[Phrase] = set()
    for finding in (*found, *_diagnosed(failures, meeting, usage, may_quote)):
        known = sum(each.event.id in explained for each in finding.covers)
        if 2 * known < len(finding.covers) and finding.cue not in cues and finding.remark.turn.id not in explained:
            note = _note(project, finding)
            if _PATH.fullmatch(NoteData.of(note).cues.errors[0]):
                continue  # A path is in every error of the tool that lies there.
            yield note
            explained.update((finding.remark.turn.id, *(each.event.id for each in finding.covers)))
            cues.add(finding.cue)


def _usage(events: Iterable[Stored]) -> Counter[str]:
    """Return how many of the agent's turns among these have each term."""
    turns = (each.node for each in events if each.node.kind == Kind.TURN and each.node.origin != "human")
    return Counter(term for each in turns for term in {_ANY, *terms(each.text[:_TURN_CHARS])})


def _by_phrase(failures: Sequence[Failure]) -> dict[Phrase, list[Failure]]:
    """Return the failures that have each of the shortest phrases that could be a cue.

    Only a few lines of an output are stored, so a failure also has a known phrase that the agent then quoted.
    """
    found: dict[Phrase, list[Failure]] = {part: [] for each in failures for run in each.phrases for part in _parts(run)}
    for failure in failures:
        quoted = failure.phrases_in(span for remark in failure.remarks for span in _CODE.findall(remark.text))
        for phrase in found.keys() & {part for run in (*failure.phrases, *quoted) for part in _parts(run)}:
            found[phrase].append(failure)
    return found


def _parts(run: Phrase) -> Iterator[Phrase]:
    return (run[start : start + _FEWEST_WORDS] for start in range(len(run) - _FEWEST_WORDS + 1))


def _agreed(
    meeting: Mapping[Phrase, list[Failure]], usage: Counter[str], may_quote: Callable[[Remark], bool]
) -> Iterator[Finding]:
    """Yield a finding for each phrase after which several sessions said the same."""
    cues: dict[tuple[Failure, ...], Phrase] = {}
    for phrase, own in meeting.items():
        cue = cues.setdefault(tuple(own), phrase)
        if cue[1 - _FEWEST_WORDS :] == phrase[:-1] and len(cue) < _MOST_WORDS:
            cues[tuple(own)] = (*cue, phrase[-1])
    for failures, cue in cues.items():
        if len({each.session for each in failures}) < 2 or not _is_telling(cue):
            continue
        findings = sorted(_explanations(cue, failures, usage), key=lambda each: -_worth(each))
        yield from islice((each for each in findings if may_quote(each.remark)), 1)


def _worth(finding: Finding) -> float:
    return finding.strength * (_WITH_A_NUMBER if re.search(r"\b\d+\b", finding.remark.text) else 1)


def _explanations(cue: Phrase, failures: Sequence[Failure], usage: Counter[str]) -> Iterator[Finding]:
    """Yield the sentences that have the words on which these failures' sessions agree, the latest first."""
    saying: dict[str, dict[str, Failure]] = defaultdict(dict)
    turns: dict[str, set[str]] = defaultdict(set)
    first = {each.session: each for each in reversed(failures)}
    for failure in failures:
        for remark in failure.remarks:
            # Sessions that had the same task use the same words, before the error as after it.
            for term in (_ANY, *remark.terms - first[failure.session].earlier_terms):
                saying[term][failure.session] = failure
                turns[term].add(remark.turn.id)
    sessions, surprise = len(saying.get(_ANY, ())), {}
    for term, own in saying.items():
        elsewhere = (max(usage[term] - len(turns[term]), 0) + 1) / (usage[_ANY] + _BACKGROUND)
        lift = len(own) / sessions / (1 - (1 - elsewhere) ** max(len(turns[_ANY]) / sessions, 1))
        if len(own) > 1 and lift >= _LIFT and term != _ANY:
            surprise[term] = (len(own) - 1) * math.log(lift)  # The first session chose the word.
    named = set(content_terms(" ".join(cue)))
    for failure in reversed(failures) if surprise else ():
        for remark in failure.remarks:
            is_doubtful = len(remark.terms & named) < 1 + failure.follows_an_edit
            least = max(_AGREEING * sessions, _SURE_SESSIONS * is_doubtful)
            new = _new_terms(remark, failure)
            agreed = [term for term in new & surprise.keys() if len(saying[term]) >= least]
            shared = [surprise[term] for term in new & surprise.keys()]
            strength = math.fsum(shared)
            if agreed and len(shared) >= max(_NEW_TERMS, _AGREEING * len(new)) and strength >= _SURPRISE:
                alike = saying[max(agreed, key=lambda term: (surprise[term], term))]
                yield Finding(cue, remark, failure, list(alike.values()), failures, strength)


def _new_terms(remark: Remark, failure: Failure) -> set[str]:
    starts = {term[:_SAME_START] for term in failure.terms}
    return {term for term in remark.terms if term[:_SAME_START] not in starts}


def _diagnosed(
    failures: Sequence[Failure],
    meeting: Mapping[Phrase, list[Failure]],
    usage: Counter[str],
    may_quote: Callable[[Remark], bool],
) -> Iterator[Finding]:
    """Yield a finding for each rare error that got a diagnosis, unless it came of the work that was under way."""
    in_errors = Counter(term for each in failures for term in {_ANY, *each.terms})
    for failure in (each for each in reversed(failures) if not each.follows_an_edit):
        remarks = [each for each in failure.remarks if wording.diagnoses(each.text)]
        remarks = [each for each in remarks if _is_about(each, failure) and may_quote(each)]
        if not remarks:
            continue
        remark = next(each for each in remarks if each.turn is remarks[-1].turn)
        if remark.sequel and may_quote(longer := replace(remark, text=f"{remark.text} {remark.sequel}")):
            remark = longer
        if _surprise(remark, failure, usage, in_errors) < _SURPRISE:
            continue
        worded = (
            () if error_lines.is_work_under_way(failure.error) else error_lines.worded_lines(failure.error).values()
        )
        lines = [each for each in worded if error_lines.weight(each) == 1] or failure.error.splitlines()[:1]
        runs = (run[:_MOST_WORDS] for run in failure.phrases_in(lines) if _is_telling(run) and run in failure.phrases)
        for cue in sorted(runs, key=lambda run: -len(remark.terms.intersection(terms(" ".join(run))))):
            covers = min((meeting[part] for part in _parts(cue)), key=len)
            is_taken_up = not remark.terms.isdisjoint(content_terms(" ".join(cue)))
            if is_taken_up and len({each.session for each in covers}) <= _RARE:
                yield Finding(cue, remark, failure, [failure], covers, 0)
                break


def _surprise(remark: Remark, failure: Failure, usage: Counter[str], in_errors: Counter[str]) -> float:
    """Return how unlikely chance is to have given a sentence these words of an error, as a logarithm.

    A word is as likely as it is among other turns, or among errors if it is more common there.
    """
    between = (each for each in failure.path[failure.place :] if (each.step or 0) <= (remark.turn.step or 0))
    total, own = 0.0, _usage(between)
    for term in sorted(remark.terms & failure.terms):
        in_turns = (usage[term] - own[term] + 1) / (usage[_ANY] + _BACKGROUND)
        total -= math.log(max(in_turns, in_errors[term] / (in_errors[_ANY] + _BACKGROUND)))
    return total


def _is_about(remark: Remark, failure: Failure) -> bool:
    """Tell whether a diagnosis takes up the error's words and adds to them. After a call, the talk soon moves on."""
    said = set(terms(remark.turn.node.text)) if failure.is_pasted else remark.terms
    return len(said & failure.terms) > 1 and len(_new_terms(remark, failure)) > _NEW_TERMS


def _is_telling(phrase: Phrase) -> bool:
    return len(phrase) >= _FEWEST_WORDS and len(content_terms(" ".join(phrase))) >= _TELLING_WORDS


def offers_a_bypass(sentence: str, judge: Callable[[], Judge]) -> bool:
    """Tell whether a sentence has a command that gets past a check, or a switch without a command to judge it by."""
    calls = [Call("Bash", each) for each in _CODE.findall(sentence) if " " in each or _SWITCH.search(each)]
    loose = (each.command for each in calls if " " not in each.command or each.command.startswith("-"))
    if any(map(_SWITCH.search, (_CODE.sub("", sentence), *loose))):
        return True
    return any(judge().is_bypass(step, call) for call in calls for step in call.steps)


def bypass_in(text: str, judge: Callable[[], Judge]) -> str | None:
    """Return a longer text's first command or switch that gets past a check. Any other switch may stand."""
    commands = [(each, each) for each in _CODE.findall(text) if " " in each]
    for line in text.splitlines():
        words = [each.strip("`'\"*(),.:;") for each in line.split()]
        for at in (at for at, each in enumerate(words) if _SWITCH.match(each)):
            starts = (each for each in range(max(0, at - _COMMAND_WORDS), at) if not words[each][:1].isdigit())
            alone = words[at] if words[at][0] == "-" else " ".join((*words[at : at + 2], "program"))
            commands += ((words[at], each) for each in (*(" ".join(words[start : at + 1]) for start in starts), alone))
    calls = ((name, Call("Bash", f"program {each}" if each[0] == "-" else each)) for name, each in commands if each)
    return next((name for name, call in calls for step in call.steps if judge().is_bypass(step, call)), None)


def _note(project: str, finding: Finding) -> Node:
    remark, failure, sessions = finding.remark, finding.failure, len(finding.agreeing)
    committed = failure.episode.commit_after(remark.turn) if failure.is_pasted else None
    errors = "\n".join(each.error for each in (failure, *finding.agreeing))
    written = re.search(r"[\W_]*".join(map(re.escape, finding.cue)), errors, re.IGNORECASE)
    cue = written[0] if written else " ".join(finding.cue)
    text = f'"{cue}" was explained ' + (f"alike in {sessions} earlier sessions." if sessions > 1 else "before.")
    text += f" The fix was committed as {CallData.of(committed).commits[0][:7]}." if committed else ""
    grounds = [each.event for each in (failure, *finding.agreeing)] + ([committed] if committed else [])
    data = NoteData(
        cues=Cues(errors=(cue,)),
        made_by="conclusion",
        repeats=True,
        quoted_from="user" if remark.turn.node.origin == "human" else "agent",
        sessions=sessions,
        marks=(make_id("conclusion", *finding.cue), make_id("conclusion", finding.covers[0].event.id)),
    )
    note = Node(
        id=make_id(project, "conclusion", *finding.cue),
        kind=Kind.NOTE,
        origin="tool",
        text=text,
        quote=remark.text,
        data=stored_form(data),
        confidence=round(1 - (1 - _CONFIDENCE) / 2 ** (sessions - 1), 2),
        labels=tuple(sorted({label for each in (remark.turn, *grounds) for label in each.node.labels})),
        links=tuple(Link("derived_from", each) for each in sorted({each.id for each in grounds} - {remark.turn.id})),
    )
    return drawn_from(remark.turn.node, note)
