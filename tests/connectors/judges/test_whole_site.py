"""A judge in real processes: killed, given a key to lose, and talking to a real model server."""

import json
import threading
import zipfile

from tests.connectors.judges.chat_models import completion, truthful
from tests.connectors.judges.real_model import model_server
from tests.connectors.stand_in import Reply, stand_in
from tests.harness import skip_if_missing, wait_for

KEY = "sk-a-very-secret-key"
JUDGE = ("judge", "shop", "llm", "--server", "llm", "--model", "small")


def ingest(site, queries):
    rows = [f"q{query},oak table,d{n},Table of grade {n}" for query in range(queries) for n in range(2)]
    (file := site.folder / "candidates.csv").write_text("\n".join(["query_id,query,doc_id,title", *rows]))
    site.run("ingest", "shop", file, "--split", "train")


def test_a_killed_run_pays_again_only_for_what_was_under_way_and_leaks_no_key(site):
    hanging, replied = threading.Event(), []

    def answer(request):
        if len(replied) == 3:
            replied.append(None)
            return Reply({"error": f"The key {KEY} may not do that."}, 403)
        if len(replied) == 12 and not hanging.is_set():
            hanging.wait(120)
        replied.append(request)
        return completion((f"My key is {KEY}.", "A")) if len(replied) == 1 else truthful(request)

    with stand_in(answer) as model:
        site.env |= {"TIEBREAK_SERVER_LLM": f"chat {model.address} key=LLM_KEY concurrency=1", "LLM_KEY": KEY}
        ingest(site, 10)
        process = site.start(*JUDGE, "--run")
        count = "from connectors.models import JudgeReply; print(JudgeReply.objects.count())"
        wait_for(lambda: len(model.requests) == 13 and site.python(count) == "11\n", "the first replies")
        process.kill()
        process.wait()
        hanging.set()
        second = site.run(*JUDGE, "--run", "--json")
        assert json.loads(second.stdout)["paid"]["replies"] == 9
        # Besides the twenty: the one that was refused, and the one that hung.
        assert len(model.requests) == 22
        model.answer = lambda request: Reply({"error": f"The key {KEY} may not do that."}, 403)
        failed = site.run("judge", "shop", "other", *JUDGE[3:], "--try", check=False)
    assert "The key [key] may not" in failed.stderr
    site.run("export", "shop", "archive", "--output", "shop.zip")
    with zipfile.ZipFile(site.folder / "shop.zip") as archive:
        archived = b"".join(map(archive.read, archive.namelist()))
    assert b"My key is [key]" in archived
    files = [path.read_bytes() for path in site.folder.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in one for one in [archived, second.stderr.encode(), *files])


def test_a_real_model_server_gives_answers_that_are_understood(site):
    with skip_if_missing(), model_server(site.folder, KEY) as address:
        site.env |= {"TIEBREAK_SERVER_LLM": f"chat {address} key=LLM_KEY timeout=300", "LLM_KEY": KEY}
        ingest(site, 1)
        trial = json.loads(site.run(*JUDGE, "--try", "--json").stdout)
    assert trial["status"] == "done" and len(trial["replies"]) == 2
    for reply in trial["replies"]:
        assert reply["reason"] and not reply["reason"].startswith("Not understood")
        assert reply["tokens"] > 100
