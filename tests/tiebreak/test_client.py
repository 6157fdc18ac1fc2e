import io
import socket
import subprocess
import sys

import pytest

from tests.connectors.stand_in import Reply, stand_in
from tiebreak import Client, TiebreakError, connection

AWAY = Reply({"error": {"code": "unavailable", "message": "The database does not answer."}}, 503)
DONE = {"status": "done"}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("tiebreak.client.SECONDS_BETWEEN_LOOKS", 0)
    monkeypatch.setattr(connection, "PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def answering(*replies):
    remaining = iter(replies)
    return stand_in(lambda request: next(remaining))


def client_of(server):
    return Client("shop", server.address, "tb_token")


def test_it_imports_no_django():
    script = "import sys, tiebreak; assert not {'django', 'polars', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_what_is_safe_is_sent_again():
    unscored = Reply({"error": {"code": "unscored", "message": "Later."}}, 409)
    with answering(AWAY, Reply(b"<html>", 502), unscored, {"results": []}) as server:
        assert client_of(server).rank(query_id="q") == {"results": []}
    assert [request.json for request in server.requests] == [{"query_id": "q"}] * 4


def test_a_run_that_may_have_arrived_is_not_sent_again():
    with answering(AWAY) as server, pytest.raises(TiebreakError, match="does not answer") as raised:
        client_of(server).train()
    assert (raised.value.code, raised.value.status, len(server.requests)) == ("unavailable", 503, 1)


def test_a_request_that_never_left_is_tried_again_and_then_given_up(monkeypatch):
    monkeypatch.setattr(connection.time, "sleep", (pauses := []).append)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(TiebreakError, match="No whole answer"):
            Client("shop", f"http://127.0.0.1:{not_listening.getsockname()[1]}", "tb_token").train()
    assert len(pauses) == 2


def test_a_report_is_waited_for_and_never_an_older_one():
    older = {"ndcg": 0.1, "freshness": {"current": False, "job": 8, "computed_at": "2020-01-01T00:00:00Z"}}
    newer = {"ndcg": 0.7, "freshness": {"current": True}}
    with answering(Reply({"job": 7}, 202), DONE, older, DONE, newer) as server:
        assert client_of(server).report().frame()["ndcg"].to_list() == [0.7]


def test_a_duel_is_waited_for():
    still_open = {"id": 3, "outcome": "open", "judgments": 5}
    with answering(still_open, still_open, {"outcome": "better"}) as server:
        assert client_of(server).duel("new", wait=True)["outcome"] == "better"


def test_a_download_that_breaks_off_replaces_nothing(tmp_path):
    (path := tmp_path / "qrels.txt").write_text("earlier")
    cut_short = Reply(iter([b"half"]), headers={"Content-Length": 99})
    with answering({"results": [], "next": None}, cut_short) as server, pytest.raises(TiebreakError):
        client_of(server).export("qrels", path)
    assert path.read_text() == "earlier"


def test_something_that_is_not_the_api_is_named_and_not_followed():
    moved = Reply(b"", 301, {"Location": "/elsewhere/"})
    with answering(moved) as server, pytest.raises(TiebreakError, match=r"301.*points to /elsewhere/"):
        client_of(server).export("qrels", io.BytesIO())


@pytest.mark.parametrize(("url", "token", "named"), [("", "tb_1", "URL"), ("http://127.0.0.1", "", "TOKEN")])
def test_a_missing_setting_is_named(url, token, named):
    with pytest.raises(TiebreakError, match=f"Set TIEBREAK_{named}"):
        Client("shop", url, token)
