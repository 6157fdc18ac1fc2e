import json

import pytest
from django.core.management import CommandError, call_command

from annotations.models import Field, Judgment
from connectors.models import Judge, JudgeRun
from tests.connectors.judges.chat_models import completion

API = "/api/v1/projects/shop/judges/"
NEW = {"name": "gpt", "server": "llm", "model": "mock"}


def test_by_api(lists, model, engineer, api_as, run_jobs):
    api = api_as(engineer)
    assert [api.post(API, NEW).status_code for _ in range(2)] == [201, 200]
    assert api.post(API, {**NEW, "model": "other"}).status_code == 409
    assert "may not use" in api.post(API, {**NEW, "server": "elsewhere"}).text
    url = f"{API}{api.get(API).json()['results'][0]['id']}/"
    assert api.get(url + "estimate/?count=3").json()["requests"] == 6 and not model.requests
    assert len({api.post(url + "runs/", {"trial": True}).json()["id"] for _ in range(2)}) == 1
    assert api.post(url + "runs/", {}).status_code == 409
    run_jobs()
    (trial,) = api.get(url + "runs/").json()["results"]
    assert (trial["status"], trial["paid"]) == ("done", {"replies": 20, "tokens": 2000})
    assert trial["replies"][0]["reason"] == "It fits better."
    assert api.get(url + "replies/").json()["count"] == 20

    job = api.post(url + "runs/", {}).json()["job"]
    api.post(f"/api/v1/projects/shop/jobs/{job}/cancel/")
    assert api.get(url + "runs/").json()["results"][0]["status"] == "cancelled"


def test_by_page(lists, model, engineer, pages_as, run_jobs):
    model.answer = lambda request: completion(("<b>First</b> is best.", "A"))
    pages = pages_as(engineer)
    page = pages.post("/p/shop/judges/", NEW, follow=True)
    url = page.redirect_chain[0][0]
    assert "A run sends 60 requests" in page.text
    assert "Trying it" in pages.post(url, {"trial": "true"}, follow=True).text
    run_jobs()
    text = pages.post(url, {"count": 12, "duel": "", "estimate": "true"}, follow=True).text
    assert "&lt;b&gt;First" in text and text.count("The order changed its answer") == 10
    assert "A run sends 4 requests" in text
    pages.post(url, {"count": 12})
    run_jobs()
    assert (Judgment.objects.count(), JudgeRun.objects.filter(status="done").count()) == (24, 2)
    Field.objects.update(shown=False)
    assert "shows no text" in pages.get(url).text


def test_by_command(lists, model, capsys):
    def printed(*arguments):
        call_command("judge", "shop", "gpt", *arguments)
        return capsys.readouterr().out

    with pytest.raises(CommandError, match="Add it with --server and --model"):
        printed()
    assert "sends 20 requests" in printed("--server", "llm", "--model", "mock", "--task", "grades")
    assert printed("--try").count("On its merit.") == 10
    assert json.loads(printed("--run", "--json"))["paid"]["replies"] == 10
    assert "costs nothing" in printed()
    with pytest.raises(CommandError, match="Choose another name"):
        printed("--model", "other")
    assert Judge.objects.count() == 1
