import json
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from lorepath.interfaces.explorer.queries import Queries
from lorepath.interfaces.explorer.routes import READS
from lorepath.interfaces.mcp.results import quoted
from lorepath.workspace.user_folders import config_folder
from tests.surroundings import write


def ask(explorer, path, body=None, **headers):
    """As the page would ask. A header given as None is left out."""
    usual = {"Cookie": f"{explorer.cookie}={explorer.token}", "Origin": f"http://127.0.0.1:{explorer.server_port}"}
    sent = {name: value for name, value in (usual | headers).items() if value is not None}
    with closing(HTTPConnection(*explorer.server_address)) as connection:
        connection.request("GET" if body is None else "POST", path, body, sent)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_the_cli_mcp_and_explorer_mark_a_stale_decision_alike_in_every_view(explorer, memory, repo, cli):
    repo.commit(files={"http.py": "TIMEOUT = 5\n"})
    decision = memory.decisions.record("Time out early", evidence="http.py:1", obligations="Tell the time out to ops")
    repo.write("http.py", "TIMEOUT = 9\n")
    mark = "STALE (the cited http.py:1 has changed)"
    for items in (memory.search("time out"), memory.graph.query(kinds="decision").nodes, memory.decisions.open()):
        assert mark in quoted(items)
    assert mark in " ".join(cli("search", "time out").stdout.split())
    assert "decision, accepted, stale" in memory.graph.neighbors(decision).to_mermaid()
    views = {"search?q=time+out": "items", f"neighbourhood?node={decision}": "centre", "decisions": "items"}
    for path, key in views.items():
        given = json.loads(ask(explorer, f"/api/{path}")[1])[key]
        (shown,) = [each for each in (given if isinstance(given, list) else [given]) if each["id"] == decision]
        assert shown["marks"] == ["accepted", "STALE"]


def test_each_run_listens_on_loopback_with_its_own_token(explorer):
    command = [sys.executable, "-m", "lorepath", "ui", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as ui:
        try:
            address = urlsplit(json.loads(ui.stdout.readline())["url"])
        finally:
            ui.terminate()
    assert address.hostname == explorer.server_address[0] == "127.0.0.1"
    assert address.query.startswith("token=")
    assert explorer.token not in address.query


@pytest.mark.parametrize("path", ["/", "/app.js", "/api/status"])
def test_every_request_needs_the_token_and_the_right_host_and_origin(explorer, path):
    assert ask(explorer, f"{path}?token={explorer.token}", Cookie=None)[0] == 200
    assert ask(explorer, path, Cookie=None)[0] == 401
    assert ask(explorer, f"{path}?token=%C3%A9", Cookie=None)[0] == 401
    assert ask(explorer, path, Host=f"example.com:{explorer.server_port}")[0] == 403
    assert ask(explorer, path, Origin="http://127.0.0.1:1")[0] == 403


def test_a_write_needs_a_post_from_the_page_itself(explorer, memory):
    fact = memory.remember("Staging is rebuilt on Mondays.")
    body = json.dumps({"id": fact})
    assert ask(explorer, f"/api/forget?id={fact}")[0] == 404
    assert [ask(explorer, "/api/forget", body, Origin=each)[0] for each in (None, "null")] == [403, 403]
    assert memory.search("staging")
    assert ask(explorer, "/api/forget", body)[0] == 200
    assert not memory.search("staging")


def test_bad_requests_get_a_message(explorer):
    assert {ask(explorer, "/api/approve", body)[0] for body in ("", "[]", "{}", '{"id": 1}', b"\xff")} == {400}
    assert ask(explorer, "/../server.py")[0] == 404
    for path in READS:
        for query in (
            "",
            "id=%00&node=%00&q=%22&offset=-1&memory=x&facet=x&kind=x&tokens=0&path=%00&show=x&agent=%00",
            "q=%00&path=:0-0&id=x&at=x&offset=999",
        ):
            assert ask(explorer, f"{path}?{query}")[0] in (200, 400, 404), path


@pytest.mark.both_engines
def test_every_page_gets_its_answer_on_either_engine(explorer, remembered, shop):
    def answer(path):
        status, body = ask(explorer, f"/api/{path}")
        assert status == 200, (path, body)
        return json.loads(body)

    totals = {"conversations": 5, "conversations?q=walrus": 1, "transcript?id=counting": 305, "decisions": 3}
    totals |= {"decisions?show=stale": 2, "lessons?q=--stat": 1, "packages": 1, "catalogue?kind=artifact&q=stock": 55}
    assert {path: answer(path)["total"] for path in totals} == totals
    assert answer("file?path=src/queue.py")["conversations"]["total"] == 1
    assert answer(f"dossier?id={shop.commit}")["change"]["threads"][0]["ref"] == "emails-session"
    assert answer(f"neighbourhood?node={shop.queue}")["centre"]["offers"] == ["confirm", "forget"]
    assert answer(f"named?q={shop.commit[:7]}")["items"][0]["source"]["ref"] == shop.commit
    assert shop.queue in answer("trial?q=queue+background+jobs")["package"]["text"]
    assert answer("projects")["current"] == "shop"
    assert answer("status?project=~")["kinds"] == {"fact": 1}
    assert ask(explorer, "/api/status?project=nowhere")[0] == 404
    remembered.in_project(None).remember("I work mornings.", user=True)
    assert [each.name for each in remembered.projects.list()] == ["shop"]


def test_a_write_is_refused_once_its_item_is_confirmed_replaced_or_gone(explorer, remembered, shop):
    seen, fact = str(Queries(remembered).version().log + 1), remembered.remember("Staging is rebuilt on Mondays.")
    remembered.decisions.confirm(shop.queue)
    remembered.decisions.record("Send no emails", supersedes=shop.old)
    remembered.forget(fact)
    for route, item in (("confirm", shop.queue), ("forget", shop.old), ("forget", fact)):
        assert ask(explorer, f"/api/{route}", json.dumps({"id": item, "seen": seen}))[0] == 409
    assert remembered.show(shop.old)


def test_a_trial_shows_what_the_agents_channel_may_read_and_policy_follows_into_other_projects(explorer, memory):
    memory.remember("The payroll export runs on Fridays.", labels="private")
    memory.remember("The payroll format is CSV.")
    policy = "id: shop\npolicy:\n  rules:\n    - effect: deny\n      label: private\n      subject: [{}]\n"
    write(config_folder() / "lorepath.yaml", policy.format("mcp, hook"))
    trial = json.loads(ask(explorer, "/api/trial?q=payroll+export+format")[1])
    assert "CSV" in trial["package"]["text"]
    assert "Fridays" not in json.dumps(trial)
    assert "Fridays" in ask(explorer, "/api/search?q=payroll&project=shop")[1]

    write(config_folder() / "lorepath.yaml", policy.format("ui"))
    for path in ("trial?q=payroll+export+Fridays", "search?q=payroll&project=shop"):
        assert "runs on" not in ask(explorer, f"/api/{path}")[1]
