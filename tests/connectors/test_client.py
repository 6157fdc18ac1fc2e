import gzip
import threading
import time

import pytest

from connectors import client as client_module
from connectors.client import Client, ServerFailure
from connectors.servers import ENGINE_KINDS, Server, allowed_server, allowed_servers
from projects.errors import Refusal
from projects.models import Project
from tests.connectors.stand_in import Reply, stand_in

SHOP = Project(slug="shop")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(client_module, "FIRST_PAUSE_SECONDS", 0.001)


def client_of(server, path="", **options):
    return Client(Server("shop", "http", server.address + path, **options))


def test_a_project_gets_only_the_servers_that_the_admin_allows_it(settings):
    settings.SERVERS = {
        "open": "Solr http://127.0.0.1:1/solr/ key=SOLR_LOGIN auth=basic concurrency=2 timeout=5",
        "theirs": "solr http://127.0.0.1:1 projects=hr,legal",
        "judge": "chat http://127.0.0.1:1/v1",
    }
    expected = Server("open", "solr", "http://127.0.0.1:1/solr", "SOLR_LOGIN", "basic", 2, 5)
    assert allowed_servers(SHOP, ENGINE_KINDS) == [expected]
    for name in ("theirs", "judge", "http://127.0.0.1:1"):
        with pytest.raises(Refusal, match="It may use: open"):
            allowed_server(SHOP, name, ENGINE_KINDS)


@pytest.mark.parametrize(
    "line",
    ["http://127.0.0.1", "solr http://me:sk-1@127.0.0.1", "solr http://127.0.0.1 key=sk-1", "solr sk-1"],
)
def test_a_wrong_line_is_named_and_not_quoted(settings, line):
    settings.SERVERS = {"shop": line}
    with pytest.raises(Refusal, match="TIEBREAK_SERVER_SHOP") as refusal:
        allowed_servers(SHOP, ENGINE_KINDS)
    assert "sk-1" not in str(refusal.value)


@pytest.mark.parametrize(
    ("auth", "header", "value"),
    [
        ("bearer", "Authorization", "Bearer me:secret"),
        ("basic", "Authorization", "Basic bWU6c2VjcmV0"),
        ("header:X-Key", "X-Key", "me:secret"),
    ],
)
@pytest.mark.parametrize("status", [200, 403])
def test_the_key_is_sent_and_never_comes_back(monkeypatch, auth, header, value, status):
    monkeypatch.setenv("SHOP_KEY", "me:secret\n")
    with stand_in(lambda request: Reply({"message": request.headers[header]}, status)) as server:
        try:
            said = client_of(server, key_variable="SHOP_KEY", auth=auth).request("GET")["message"]
        except ServerFailure as failure:
            said = str(failure)
    assert server.requests[0].headers[header] == value
    assert said.endswith("[key]")


def test_requests_stay_under_the_address():
    with stand_in(lambda request: Reply({}, 302, {"Location": "/elsewhere"})) as server:
        client = client_of(server, "/search")
        for path in ("/../admin", "/%2e%2e/admin", "/a/..;/admin", "-admin"):
            with pytest.raises(Refusal, match="stay under"):
                client.request("GET", path)
        with pytest.raises(ServerFailure, match="redirects are not followed"):
            client.request("GET", "?q=../x")
    assert [request.path for request in server.requests] == ["/search?q=../x"]


def test_only_what_may_pass_is_repeated():
    replies = [Reply({}, 429), Reply({}, 503), {"fine": 1}, Reply({"error": {"msg": "no field"}}, 400)]
    with stand_in(lambda request: replies.pop(0)) as server:
        assert client_of(server).request("POST", body={"a": 1}) == {"fine": 1}
        with pytest.raises(ServerFailure, match=r"answered 400\. no field"):
            client_of(server).request("GET")
    assert len(server.requests) == 4


def test_a_reply_that_trickles_is_cut_short_or_is_too_large_fails(monkeypatch):
    def trickle():
        while True:
            yield b" "
            time.sleep(0.01)

    monkeypatch.setattr(client_module, "MAX_REPLY_BYTES", 2**20)
    replies = {
        "did not answer": Reply(trickle()),
        "broke": Reply(iter([b"{}"]), headers={"Content-Length": 10}),
        "more than 1 MB": Reply(gzip.compress(b" " * 2**21), headers={"Content-Encoding": "gzip"}),
        "other than JSON": Reply(b"<html>"),
    }
    for message, reply in replies.items():
        with stand_in(lambda request, reply=reply: reply) as server:
            timeout = 0.2 if message == "did not answer" else 30
            client = Client(Server("shop", "http", server.address), attempts=1, timeout=timeout)
            with pytest.raises(ServerFailure, match=message):
                client.request("GET")


def test_requests_run_side_by_side_up_to_the_limit():
    together, running, seen = threading.Barrier(3, timeout=20), [], []

    def answer(request):
        running.append(request)
        together.wait()
        seen.append(len(running))
        running.pop()
        return Reply(request.json, 400 if request.json == 4 else 200)

    with stand_in(answer) as server:
        client = client_of(server, concurrency=3)
        outcomes = dict(client.each(lambda number: client.request("POST", body=number), range(9)))
    assert isinstance(outcomes.pop(4), ServerFailure)
    assert list(outcomes.items()) == [(number, number) for number in (0, 1, 2, 3, 5, 6, 7, 8)]
    assert max(seen) == 3
