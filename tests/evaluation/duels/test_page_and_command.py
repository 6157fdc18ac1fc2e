import json
import time

import pytest
from django.core.management import CommandError, call_command

from evaluation.models import Duel
from tests.connectors.stand_in import stand_in
from tests.evaluation.duels.arena import API, answer, fight


def test_the_page_starts_stops_and_explains_a_duel(runs, api, judge, admin, pages_as):
    pages = pages_as(admin)
    form = pages.get("/p/shop/duels/").context
    assert (form["challengers"][0].name, form["rivals"][0].name) == ("new", "old")
    address = pages.post("/p/shop/duels/", {"ranking": "new", "against": "old", "depth": 10}).url
    assert "too early to say" in pages.get(address).text
    assert "Start again" in pages.post(f"{address}stop/", follow=True).text
    pages.post(f"{address}resume/")

    duel = fight(api, judge, api.get(f"{API}duels/").json()["results"][0])
    page = pages.get(address)
    assert "“new” is better than “old”." in page.text
    assert "Make it the current ranking" in page.text
    winner, loser = page.context["sides"][0][1][0].pairs[0]
    assert winner > loser
    assert [tag["tag"] for tag in duel["tags"]] == ["plain"]
    pairs = api.get(f"{API}duels/{duel['id']}/pairs/").json()["pairs"]
    assert sum(pair["result"] for pair in pairs) / len(pairs) == pytest.approx(duel["lead"])
    assert all(pair["ranking_doc_id"] > pair["against_doc_id"] for pair in pairs if pair["result"] > 0)


def test_the_command_starts_waits_and_gates(runs, judge, capsys, monkeypatch):
    call_command("duel", "shop", "old", "--against", "new", "--json", "--fail-if", "worse")
    assert json.loads(capsys.readouterr().out)["outcome"] == "open"
    monkeypatch.setattr(time, "sleep", lambda seconds: answer(judge, 20))
    with pytest.raises(CommandError, match="“worse”"):
        call_command("duel", "shop", "old", "--against", "new", "--wait", "--fail-if", "worse,exhausted")
    assert "“old” is worse than “new”." in capsys.readouterr().out
    assert Duel.objects.count() == 1


def test_a_remote_wait_is_never_long_silent(capsys, monkeypatch):
    still_open = {"id": 3, "outcome": "open", "judgments": 5}
    replies = iter([still_open] * 3 + [{"outcome": "better"}])
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setattr("evaluation.management.commands.duel.MOST_SILENT_LOOKS", 2)
    with stand_in(lambda request: next(replies)) as server:
        monkeypatch.setenv("TIEBREAK_URL", server.address)
        monkeypatch.setenv("TIEBREAK_TOKEN", "tb_test")
        call_command("duel", "shop", "new", "--wait", "--json", "--fail-if", "open")
    assert capsys.readouterr().err == "Waiting for annotators: 5 judgments so far.\n" * 2


def test_the_command_stops_a_duel_and_starts_none_to_do_so(runs):
    with pytest.raises(CommandError, match="no open duel"):
        call_command("duel", "shop", "new", "--stop")
    call_command("duel", "shop", "new", "--depth", "3")
    call_command("duel", "shop", "new", "--stop")
    assert Duel.objects.get().stopped == "asked"
