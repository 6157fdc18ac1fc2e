import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tests.building import add_graded_queries

API = "/api/v1/projects/shop/"


@pytest.fixture
def api(project, engineer, api_as):
    add_graded_queries(project, queries=12)
    return api_as(engineer)


@pytest.fixture
def train(api, run_jobs):
    def finished_run(**options):
        started = api.post(f"{API}runs/", {"kind": "ranknet", **options}, format="json")
        assert (started.status_code, started.json()["status"], started.json()["model"]) == (
            202,
            "queued",
            None,
        )
        run_jobs()
        return api.get(f"{API}runs/{started.json()['id']}/").json()

    return finished_run


def command(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output, stderr=StringIO())
    return output.getvalue()


def test_from_a_run_to_its_model_and_pair_set(api, train):
    run = train(seed=7)
    model = api.get(f"{API}models/{run['model']}/").json()
    assert (run["status"], run["progress"], run["error"]) == ("done", 1, "")
    assert (model["number"], model["promoted"], model["options"]["seed"]) == (1, True, 7)
    assert len(model["tried"]) == 2
    assert sum(row["share"] for row in model["importances"]) == pytest.approx(1)
    assert api.get(f"{API}pair-sets/{run['pair_set']}/").json()["summary"]["queries"] == 8


def test_a_declined_model_can_still_be_promoted_and_the_promoted_one_cannot_be_declined(api, train):
    train(), train(seed=1)
    assert [api.post(f"{API}models/2/decline/").json()["declined"] for _ in range(2)] == [True, True]
    assert not api.post(f"{API}models/2/promote/").json()["declined"]
    assert api.post(f"{API}models/2/decline/").status_code == 409


def test_each_roll_back_undoes_one_promotion_and_all_is_logged(api, train):
    for seed in range(3):
        train(seed=seed)
    for number in (2, 3, 3):
        assert api.post(f"{API}models/{number}/promote/", {"reason": "Better."}, format="json").json()[
            "promoted"
        ]
    assert [api.post(f"{API}models/roll-back/").json()["number"] for _ in range(2)] == [2, 1]
    assert api.post(f"{API}models/roll-back/").status_code == 409
    assert [model["promoted"] for model in api.get(f"{API}models/").json()["results"]] == [False, False, True]
    log = [
        (entry["action"], entry["model"], entry["user"])
        for entry in api.get(f"{API}promotions/").json()["results"]
    ]
    assert log == [
        *[("roll_back", number, "engineer") for number in (1, 2)],
        *[("promote", number, "engineer") for number in (3, 2)],
        ("promote", 1, None),
    ]


def test_cancelling(api):
    run = api.post(f"{API}runs/").json()
    assert run["options"]["kind"] == "auto"
    assert api.post(f"{API}runs/{run['id']}/cancel/").json()["status"] == "cancelled"


@pytest.mark.parametrize(
    "body",
    [
        {"kind": "forest"},
        {"model": "ranknet"},
        {"seed": -1},
        {"seed": 10**18},
        {"margin": "nan"},
        {"pairs_per_query": 0},
        {"for_export": True, "scaling": "query"},
        ["ranknet"],
    ],
)
def test_bad_options_are_refused(project, engineer, api_as, body):
    assert api_as(engineer).post(f"{API}runs/", body, format="json").status_code == 400
    assert not project.runs.exists()


def test_what_is_not_there_is_404(api):
    for path in ("runs/9/", "models/9/", "pair-sets/9/", f"models/{10**30}/"):
        assert api.get(API + path).status_code == 404


def test_lists_take_the_same_queries_however_long(api, train, django_assert_max_num_queries):
    for seed in range(4):
        train(seed=seed)
    for path in ("runs/", "models/", "promotions/"):
        with django_assert_max_num_queries(6):
            assert api.get(API + path).status_code == 200


def test_train_and_report_print_the_same_report(api):
    trained = json.loads(command("train", "shop", "--model", "hinge", "--margin", "0.5", "--json"))
    assert trained.keys() >= {"k", "ndcg", "ndcg_ci", "queries", "per_query", "baselines"}
    assert json.loads(command("report", "shop", "--json")) == trained
    assert "Model 2" in command("train", "shop", "--model", "pointwise")
    assert "Model 2" in command("report", "shop")
    assert "NDCG@3" in command("report", "shop", "--model", "1", "-k", "3")


def test_commands_fail_with_one_message(project):
    with pytest.raises(CommandError, match="no candidates yet"):
        command("train", "shop")
    with pytest.raises(CommandError, match="no model"):
        command("report", "shop")


def test_a_roll_back_that_says_what_it_expects_is_safe_to_send_twice(api, train):
    for number in (1, 2, 3):
        train(seed=number)
        api.post(f"{API}models/{number}/promote/")
    asked = {"expected": {"promoted": 3, "previous": 2}}
    assert [api.post(f"{API}models/roll-back/", asked).json()["number"] for _ in range(2)] == [2, 2]
    for path in ("roll-back", "1/promote"):
        refused = api.post(f"{API}models/{path}/", {"expected": {"promoted": 3}})
        assert (refused.status_code, refused.json()["error"]["code"]) == (409, "outdated")
