import json
import shutil

import pytest

import lorepath
from lorepath.api.group import workspace_of
from lorepath.ingest import pipeline
from tests.ingest.planted import chatgpt_export, claude_session, codex_session, texts
from tests.surroundings import Repository, chat, write


def history(home, here, there):
    claude_session(home / ".claude/projects/a/s1.jsonl", here / "src", "Walrus here.")
    claude_session(home / ".claude/projects/b/s2.jsonl", there, "Walrus there.", session="s2")
    claude_session(home / ".claude/projects/c/s3.jsonl", None, "Walrus nowhere.", session="s3")
    codex_session(home / ".codex/sessions/2026/rollout-1.jsonl", here, "Walrus by Codex.")


def homes(memory):
    return {
        hit.text: hit.namespace.project for hit in memory.search("walrus", all_projects=True) if "Walrus" in hit.text
    }


def test_history_is_read_only_when_asked_for_and_only_this_project_s(memory, repo, home, tmp_path):
    history(home, repo.root, tmp_path / "blog")
    assert memory.ingest().added == 0
    memory.ingest(history=True)
    assert homes(memory) == {"Walrus here.": "shop", "Walrus by Codex.": "shop"}
    claude_session(home / ".claude/projects/a/s4.jsonl", repo.root, "Walrus later.", session="s4")
    assert memory.ingest().projects == {"shop": 1}


def test_all_projects_sends_each_thread_to_its_own_and_says_so(cli, repo, home, tmp_path):
    history(home, repo.root, tmp_path / "blog")
    cli("ingest", "--history")
    assert cli.json("ingest", "--history", "--all-projects")["projects"] == {"blog": 1, "unassigned": 1}
    claude_session(home / ".claude/projects/b/s4.jsonl", tmp_path / "blog", "More.", session="s4")
    assert "blog  +1" in cli("ingest").stdout


def test_options_that_find_nothing_say_so(cli):
    assert "without --history" in cli("ingest", "--all-projects").stderr
    assert "No agent history" in cli("ingest", "--history").stderr


def test_the_user_s_own_rules_are_seen_from_every_project(memory, store, home, tmp_path):
    write(home / ".claude/CLAUDE.md", "Walrus one.\n\n@~/.claude/style.md\n")
    write(home / ".claude/style.md", "Walrus two.\n")
    codex = write(home / ".codex/AGENTS.md", "Walrus three.\n")
    write(home / ".copilot/copilot-instructions.md", "Walrus four.\n")
    report = memory.ingest(history=True)
    assert (report.projects, report.skipped) == ({"(user)": 4}, [])
    codex.unlink()
    memory.ingest()
    with lorepath.open(store, project="blog") as other:
        assert homes(other) == {"Walrus one.": None, "Walrus two.": None, "Walrus four.": None}


@pytest.mark.parametrize("name", [".gemini/GEMINI.md", ".config/opencode/AGENTS.md"])
def test_another_host_s_rules_for_every_project_are_the_user_s(memory, home, name):
    write(home / name, "Walrus five.\n")
    memory.ingest(history=True)
    assert [(each.text, each.namespace.project) for each in memory.persona.directives()] == [("Walrus five.", None)]


def test_a_home_folder_s_hidden_history_is_not_read_as_files(memory, home, tmp_path):
    history(home, tmp_path / "shop", tmp_path / "blog")
    assert memory.ingest(home).added == 0


def test_a_named_transcript_goes_by_its_own_folder_and_an_export_to_unassigned(memory, tmp_path):
    claude_session(tmp_path / "in/s.jsonl", "C:\\code\\blog", "Walrus there.")
    chat(tmp_path / "in/chat.jsonl", "Walrus plain.")
    write(tmp_path / "in/conversations.json", json.dumps(chatgpt_export("Walrus exported.")))
    memory.ingest(tmp_path / "in")
    assert homes(memory) == {"Walrus there.": "blog", "Walrus plain.": "shop", "Walrus exported.": "unassigned"}


def test_an_explicit_project_overrides_all_that(cli, home, tmp_path):
    history(home, tmp_path / "shop", tmp_path / "blog")
    export = write(tmp_path / "conversations.json", json.dumps(chatgpt_export("Walrus exported.")))
    assert cli.json("ingest", export, "--history", "--all-projects", "--project", "zoo")["projects"] == {"zoo": 6}


def test_a_thread_from_another_machine_is_placed_by_its_remote(memory, repo, tmp_path):
    repo.git("remote", "add", "origin", "git@example.com:team/shop.git")
    path = codex_session(tmp_path / "r.jsonl", "/elsewhere/code", "Walrus.", remote="https://example.com/team/shop")
    assert list(memory.ingest(path).projects) == ["shop"]


def test_an_excluded_project_s_threads_wait_until_it_is_captured_again(memory, store, tmp_path):
    blog = Repository(tmp_path / "blog")
    with lorepath.open(store, cwd=blog.root) as other:
        other.projects.exclude()
    assert memory.ingest(claude_session(tmp_path / "s.jsonl", blog.root, "Walrus.")).added == 0
    memory.projects.exclude("blog", excluded=False)
    assert memory.ingest().projects == {"blog": 1}


def test_a_grown_file_adds_its_tail_and_a_cleaned_one_stays_remembered(memory, tmp_path):
    path = chat(tmp_path / "chat.jsonl", "Walrus one.")
    memory.ingest(path)
    chat(path, "Walrus one.", "Walrus two.")
    assert memory.ingest().added == 1
    path.unlink()
    report = memory.ingest()
    assert (report.removed, report.skipped, len(texts(memory, "walrus"))) == (0, [], 2)
    assert memory.projects.list()[0].sources == ()


def test_a_source_whose_disk_was_away_is_read_when_it_returns(memory, tmp_path):
    path = chat(tmp_path / "disk/chat.jsonl", "Walrus one.")
    memory.ingest(path)
    shutil.rmtree(path.parent)
    memory.ingest()
    chat(path, "Walrus one.", "Walrus two.")
    assert memory.ingest().added == 1


def test_a_project_s_data_files_are_not_taken_for_transcripts(memory):
    chat("fixtures/chat.jsonl", "Walrus.")
    assert memory.ingest().added == 0
    assert memory.ingest("fixtures").added == 1


def test_catching_up_reads_a_tail_and_changed_documents_and_remembers_nothing(memory, tmp_path):
    path = tmp_path / "s.jsonl"
    assert pipeline.catch_up(workspace_of(memory), [path]).skipped == []
    claude_session(path, tmp_path / "shop", "Walrus one.")
    write("notes.md", "Walrus noted.")
    assert pipeline.catch_up(workspace_of(memory), [path], documents=False).added == 1
    claude_session(path, tmp_path / "shop", "Walrus one.", "Walrus two.")
    assert pipeline.catch_up(workspace_of(memory), [path]).added == 2
    pipeline.ingest(workspace_of(memory), [path], remember=False)
    assert memory.projects.list()[0].sources == ()


def test_real_transcripts_are_read_once(memory, corpus):
    files = sorted((corpus / "transcripts").rglob("*.jsonl"))
    assert memory.ingest(files).added > 1000
    report = memory.ingest(files)
    assert (report.added, report.updated, report.removed) == (0, 0, 0)
