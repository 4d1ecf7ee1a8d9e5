"""The look at a file of cues by which a tool hook passes over most calls without opening the store."""

import posixpath
import random
import unicodedata
from collections import Counter
from pathlib import Path

import pytest

import lorepath
from lorepath.core.model.notes import Conditions, Cues, NoteData
from lorepath.hosts.dialect import usual_event
from lorepath.interfaces.hooks import handler
from lorepath.interfaces.hooks.tool_calls import indexed, matches_any
from lorepath.memories.notes.cue_matches import Situation, matches
from lorepath.memories.notes.live_calls import EDIT_CUES, live_call, needless_after, note_cues
from lorepath.readers.transcripts.tools import EDITORS
from lorepath.workspace import hook_runs
from tests.interfaces.hooks.host import Session, in_process

ROOT = "/srv/shop"
WORDS = (
    *("cart", "Cart_total", "db-seed", "v2", "__init__", "g++", "C#", "[slug]", "Straße", "İzmir", "ﬁle", "Łódź"),
    *(
        "café",
        "cafe\u0301s",
        "naïve_x",
        "订单",
        "注文する",
        "order订单2",
        "ราคา",
        "कीमत",
        "Йогурт",
        "ΟΔΟΣ",
        "한글",
        "ＡＢ",
    ),
)
COMMANDS = (
    *("cat {}", "head -5 '{}' | wc", 'grep -n x "{}"', "sed -i.bak s/a/b/ {}", "sed -Ei '' s/a/b/ {}", "cat >out {}"),
    *("perl -pi -e s/a/b/ {}", "tee >log {}", """python -c 'open("f").write("")' {}""", "cat <<EOF >f {}\nx\nEOF"),
    *("""python -c 'f.write_text("")' {}""", "cd . && apply_patch {}", "cat > {}"),
)


def cues_of(note):
    lists = {}
    for cue in (*EDIT_CUES, *note_cues(note.cues, note.conditions.on_edit), *needless_after(note.conditions)):
        lists.setdefault(cue.when, []).append([0, *cue.hashes])
    return indexed(lists)


def respelt(rng, text):
    forms = (str, str.upper, str.casefold, lambda each: each.replace("_", " ").replace("-", "_"))
    return unicodedata.normalize(rng.choice(["NFC", "NFD", "NFKC"]), rng.choice(forms)(text))


def patch(path):
    return "*** Begin Patch\n*** Add File: big.txt\n" + "+filler\n" * 2600 + f"*** Update File: {path}\n*** End Patch"


def on_a_file(rng):
    """Return a note on a file, and a call that may be about it: its tool, arguments, folder and output."""
    folder, name = rng.sample(WORDS, 2)
    path = f"src/{folder}/{name}.py"
    globs = [path, f"{name}.py", f"src/{folder}", f"src/{folder}/", f"**/{name}.*", f"src/*/{name[:2]}*.py"]
    globs += [f"src/{{{folder},lib}}/*.py", f"src/{folder}/?{name[1:]}.[pq]y"]
    note = NoteData(cues=Cues(files=(rng.choice(globs),)), conditions=Conditions(on_edit=rng.random() < 0.6))
    cwd = rng.choice([ROOT, f"{ROOT}/src", f"{ROOT}/src/{folder}"])
    named = rng.choice([f"{ROOT}/{path}", posixpath.relpath(f"{ROOT}/{path}", cwd)])
    editor, command = rng.choice(sorted(EDITORS)), rng.choice(COMMANDS)
    calls = [
        (rng.choice(["Read", "view", "read_file"]), {rng.choice(["file_path", "filePath", "path"]): named}),
        (rng.choice([editor.title(), f"{editor[:3]}_{editor[3:]}"]), {"target_file": named, "content": "x"}),
        ("edit", {"paths": ["other.txt", named]}),
        ("Bash", {"command": command.format(named)}),
        ("shell", {"command": ["bash", "-lc", command.format(named)]}),
        ("exec_command", {"cmd": command.format(f"{name}.py"), "workdir": f"{ROOT}/src/{folder}"}),
        rng.choice([("apply_patch", {"command": patch(named)}), ("Bash", {"command": f"x <<E\n{patch(named)}\nE"})]),
        rng.choice([("apply_patch", patch(named)), ("patch", {"patchText": patch(named)})]),
    ]
    return note, *rng.choice(calls), cwd, ""


def on_a_command(rng):
    first, second = rng.sample(WORDS, 2)
    cue, ran = rng.choice([(f"{first} {second}",) * 2] * 4 + [("git push", "git commit"), ("git commit", "git diff")])
    note = NoteData(cues=Cues(commands=(cue,))) if rng.random() < 0.7 else unless_ran(cue)
    program, rest = respelt(rng, ran).split(" ", 1)
    forms = ["{} {}", "A=1 {} -x \\\n {} | tail", '"{}" --to={}', "ls; ./{}.sh {}", f"{{}} {rest[:1]}'{rest[1:]}'"]
    tool, key = rng.choice([("Bash", "command"), ("run_shell_command", "command"), ("exec_command", "cmd")])
    return note, tool, {key: rng.choice(forms).format(program, rest), "description": "Run it"}, ROOT, ""


def unless_ran(command):
    return NoteData(conditions=Conditions(unless_ran=(command,)))


def on_an_error(rng):
    phrase = rng.choice([" ", "", ": "]).join(rng.sample(WORDS, 2))
    output = rng.choice(["error: {}.", "错误{}了", "✗ {}\n\x1b[0m", "Error: '{}'"]).format(respelt(rng, phrase))
    call = rng.choice([("Bash", {"command": "make | tail"}), ("WebFetch", {"url": "shop.test"})])
    return NoteData(cues=Cues(errors=(phrase,))), *call, ROOT, output


@pytest.mark.parametrize("case", [on_a_file, on_a_command, on_an_error])
def test_no_call_that_brings_a_note_up_is_passed_over_and_most_others_are(case):
    rng, seen, other = random.Random(28), Counter(), NoteData()
    for _ in range(600):
        own, tool, arguments, cwd, output = case(rng)
        before, failed = not output and rng.random() < 0.5, rng.choice([True, False, None])
        call = live_call(tool, arguments, Path(cwd), Path(ROOT), None if before else output, failed)
        situation = Situation(call=call, error=output if call.status == "failed" else "")
        event = usual_event({"tool_name": tool, "tool_input": arguments})._replace(output=output, failed=failed)
        for note in (own, other):
            brings_up = any(matches(note, situation)) or any(map(situation.runs, note.conditions.unless_ran))
            is_looked_at = matches_any(cues_of(note), event, cwd, 1, before=before)
            assert is_looked_at or not brings_up, (note, tool, cwd, str(arguments)[-200:], output)
            seen[brings_up, is_looked_at] += 1
        other = own
    assert seen[True, True] > 200
    assert seen[False, False] > 2 * seen[False, True]


@pytest.fixture
def looks(monkeypatch):
    """The occasions on which a hook has opened the store."""
    found, memory = [], handler.Process.memory
    monkeypatch.setattr(
        handler.Process, "memory", lambda self, *given: found.append(given[0].name) or memory(self, *given)
    )
    return found


@pytest.fixture
def session(repo, memory, store):
    repo.commit(files={"src/cart.py": "total = 0\n", "src/till.py": "pass\n"})
    memory.ingest()
    return Session(store, "s")


def read(session, path):
    return session.fire("PreToolUse", tool_name="Read", tool_input={"file_path": path})


def test_a_note_that_is_added_in_mid_session_reaches_it_at_the_cost_of_one_look(session, store, looks):
    session.start()
    assert read(session, "src/cart.py") == ""
    with lorepath.open(store) as elsewhere:
        elsewhere.remember("Totals are kept in cents.", files="src/cart.py")
    assert [read(session, "src/till.py") for _ in range(3)] == [""] * 3
    assert looks == ["start", "before a tool"]
    assert "cents" in read(session, "src/cart.py")
    assert (read(session, "src/cart.py"), len(looks)) == ("", 3)


def test_a_path_is_taken_from_the_agents_folder_and_changing_folders_costs_one_look(session, memory, store, looks):
    memory.notes.add("Totals are kept in cents.", files="src/cart.py")
    inside = Session(store, "s", cwd=Path("src").absolute())
    assert [read(each, "README.md") for each in (session, inside) * 3] == [""] * 6
    assert len(looks) == 2
    assert "cents" in read(inside, "cart.py")


def test_a_note_for_edits_sends_no_read_to_the_store():
    lists = cues_of(NoteData(cues=Cues(files=("src/cart.py",)), conditions=Conditions(on_edit=True)))
    commands = ("sed -n 1,9p src/cart.py", "cat src/cart.py", "sed -i s/a/b/ src/cart.py")
    events = [usual_event({"tool_name": "Bash", "tool_input": {"command": each}}) for each in commands]
    assert [matches_any(lists, each, ROOT, 1, before=True) for each in events] == [False, False, True]


@pytest.mark.parametrize(
    ("host", "events"), [("claude", ["PreToolUse", "PostToolUse"]), ("gemini", ["AfterTool"])], ids=["both", "after"]
)
def test_each_call_counts_once_though_it_is_passed_over_or_two_hooks_get_it(session, memory, host, events):
    memory.notes.add("The seed takes an hour.", commands="make seed")
    for command in ("ls", "ls", "make seed", "ls", "make seed"):
        for event in events:
            given = session.event(event, tool_name="Bash", tool_input={"command": command})
            for via in ([], ["--via", "plugin"]):
                in_process([*session.arguments, "--host", host, *via], given)
    assert hook_runs.steps_of("s", "") == 5


def test_notes_that_wait_for_the_allowance_come_at_the_same_call_and_send_fewer_others_to_the_store(
    session, memory, looks
):
    rng, things = random.Random(28), ["ledger", "invoice", "coupon", "basket", "parcel", "refund", "wallet", "tariff"]
    kinds = [{"files": "src/*.py"}, {"files": "src/cart.py"}, {"commands": "make seed"}, {"errors": "disk full"}]
    for number in range(40):
        text = " ".join(f"{each}{rng.randrange(99)}" for each in rng.choices(things, k=rng.randrange(4, 20)))
        memory.notes.add(text, **kinds[number % 4] | (rng.choice(kinds) if number < 4 else {}))
    commands, spoke = ["cat src/cart.py", "sed -i s/a/b/ src/till.py", "make seed", "make"], 0
    for command in rng.choices(commands, k=80):
        call, tool = {"command": command}, {"tool_name": "Bash", "tool_input": {"command": command}}
        hooked = [session.fire("PreToolUse", **tool)]
        direct = [memory.sessions.before_tool("direct", "Bash", call)]
        if command == "make":
            hooked.append(session.fire("PostToolUseFailure", **tool, error="disk full"))
            direct.append(memory.sessions.after_tool("direct", "Bash", call, "disk full", failed=True))
        assert hooked == [each.text if each.items else "" for each in direct]
        spoke += sum(map(bool, hooked))
    assert 3 < spoke <= len(looks) < 80  # Each of the 80 calls has a cue, before it or after.


def test_a_note_that_has_lapsed_sends_no_call_to_the_store(session, memory, looks):
    memory.notes.add("Totals are kept in cents.", files="src/cart.py")
    Path("src/cart.py").unlink()
    assert ([read(session, "src/cart.py") for _ in range(3)], len(looks)) == ([""] * 3, 1)
