"""The real web server, with clients that take their time."""

import http.client
import json
import uuid
from contextlib import ExitStack

import httpx
import psutil
import pytest

from tests.harness import Site, wait_for
from tests.slow_clients import paused_download, stalled_upload

pytestmark = pytest.mark.slow
DOCUMENTS, TEXT = 200, "oak desk " * 10_000


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), TIEBREAK_WEB_PROCESSES="1") as site:
        rows = [f"{number // 10},desk {number // 10},d{number},{TEXT}{number}" for number in range(DOCUMENTS)]
        (site.folder / "shop.csv").write_text("\n".join(["query_id,query,doc_id,text", *rows]))
        site.run("ingest", "shop", "shop.csv")
        site.key = site.token("engineer", "shop", "engineer")
        site.serve("--no-worker")
        yield site
        assert "Traceback" not in site.log.read_text()


@pytest.fixture
def api(server):
    with server.api("shop", server.key) as client:
        yield client


def web_processes(server):
    return psutil.Process(server.processes[0].pid).children(recursive=True)


def response_of(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    return response


def test_judging_goes_on_beside_stalled_uploads_and_paused_downloads(server, api):
    def memory():
        return sum(process.memory_info().rss for process in web_processes(server))

    def open_files():
        return sum(process.num_fds() for process in web_processes(server))

    whole = api.get("exports/candidates/").content
    imports, memory_before, files_before = api.get("imports/").json(), memory(), open_files()
    with ExitStack() as stack:
        for sent in [100, 100_000] * 25:
            stack.enter_context(stalled_upload(server, "shop", server.key, sent=sent))
        clients = [stack.enter_context(paused_download(server, "shop", server.key)) for _ in range(12)]
        downloads = [stack.enter_context(response_of(client)) for client in clients]

        (assignment,) = api.post("assignments/", json={"count": 1}).json()["assignments"]
        answer = {"assignment": assignment["id"], "choice": "left", "key": str(uuid.uuid4())}
        assert api.post("judgments/", json=answer).status_code == 201
        assert api.get(f"{server.url}/healthz").is_success and api.get("queue/").is_success
        assert downloads[-1].read() == whole and len(whole) > DOCUMENTS * len(TEXT)
        assert memory() - memory_before < len(downloads) * len(whole) * 0.75

    # Each thread keeps its database connection.
    wait_for(lambda: open_files() < files_before + 20, "the temporary files to close")
    assert api.get("imports/").json() == imports


@pytest.mark.parametrize("padding", [0, 300_000])
def test_a_chunked_body_is_read(api, padding):
    chunks = iter([b'{"count":', b" " * padding + b" ", b"2}"])
    response = api.post("assignments/", content=chunks, headers={"Content-Type": "application/json"})
    assert response.request.headers["Transfer-Encoding"] == "chunked"
    assert len(response.json()["assignments"]) == 2


def test_a_large_upload_arrives_whole_and_once(server, api):
    content, before = b"query_id,doc_id\n" + b"q,d\n" * 500_000, len(api.get("imports/").json()["results"])
    assert api.post("imports/", files={"file": ("more.csv", content)}).is_success
    stored = [path.read_bytes() for path in (server.folder / "data/files").rglob("*") if path.is_file()]
    assert stored.count(content) == 1 and len(api.get("imports/").json()["results"]) == before + 1


def test_what_will_be_refused_is_refused_before_it_has_been_sent(server):
    large = stalled_upload(server, "shop", "unknown", sent=600_000)
    with large as client, response_of(client) as response:
        assert response.status == 401
    with stalled_upload(server, "shop", server.key, sent=0, declared=2**40) as client:
        assert json.load(response_of(client))["error"]["code"] == "too_large"


def test_a_client_that_sends_everything_first_gets_its_refusal(api):
    content = bytes(40_000_000)
    outsider = {"Authorization": "Token unknown"}
    assert api.post("imports/", files={"file": content}, headers=outsider, timeout=20).status_code == 401
    assert api.post("rank/", content=iter([content]), timeout=20).status_code in (413, 415)
    assert api.post("rank/", content=content, timeout=20).status_code == 413
    assert api.get("queue/", timeout=20).is_success


def test_files_and_addresses_are_served_as_they_are(server, api):
    url = f"{server.url}/static/rest_framework/css/bootstrap.min.css"
    whole = httpx.get(url, trust_env=False)
    assert len(whole.content) == int(whole.headers["Content-Length"]) > 100_000
    assert api.get(url, headers={"Range": "bytes=5-14"}).content == whole.content[5:15]
    assert api.head(url).headers["Content-Length"] == whole.headers["Content-Length"]
    assert api.get(url, headers={"If-None-Match": whole.headers["ETag"]}).status_code == 304
    assert "“größe”" in api.get("exports/candidates/", params={"format": "größe"}).text
    assert api.get("queue/", headers={"Cookie": "other=größe".encode()}).is_success
    assert api.get(f"{server.url}/größe/").status_code == 404
