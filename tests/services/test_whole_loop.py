import json
import uuid
from collections import Counter

from tests.building import graded_rows
from tests.harness import wait_for


def test_answers_train_a_ranker_that_chooses_the_next_questions(site):
    """Import, plan, judge, retrain, promote and rank, through the API and the worker that `serve` starts."""
    rows, truth = [], {}
    for number, features, grades in graded_rows(queries=60):
        for place, (values, grade) in enumerate(zip(features.tolist(), grades.tolist(), strict=True)):
            truth[f"d{number}-{place}"] = grade
            split, named = (
                "train" if number % 4 else "test",
                {f"f{n}": value for n, value in enumerate(values)},
            )
            rows.append({"query_id": f"q{number}", "doc_id": f"d{number}-{place}", "split": split, **named})
    site.python("from projects.creation import create_project; create_project('shop')")
    admin, annotator = (site.api("shop", site.token(role, "shop", role)) for role in ("admin", "annotator"))
    site.serve()

    admin.patch("", json={"overlap_share": 0, "held_out_effort": 0, "auto_promote": True}).raise_for_status()
    admin.post("imports/", json={"rows": rows}).raise_for_status()

    def judge(screens, *, patient=True):
        for _ in range(screens // 5):
            # Someone who outran the worker would be given pairs of the plain plan.
            wait_for(lambda: not patient or admin.get("queue/").json()["waiting"] >= 5, "planned pairs")
            answers = []
            for one in annotator.post("assignments/", json={"count": 5}).json()["assignments"]:
                left, right = (truth[one[side]["doc_id"]] for side in ("left", "right"))
                choice = "tie" if left == right else "left" if left > right else "right"
                answers.append({"assignment": one["id"], "key": str(uuid.uuid4()), "choice": choice})
            annotator.post("judgments/", json=answers).raise_for_status()

    def rank():
        return admin.post("rank/", json={"query_id": "q0"}).json()

    judge(30)
    admin.post("runs/", json={"kind": "ranknet"}).raise_for_status()
    wait_for(lambda: rank().get("model") == 1, "the first model")
    admin.patch("", json={"retrain_after_judgments": 30}).raise_for_status()
    judge(30)
    wait_for(lambda: rank()["model"] >= 2, "a model that was trained and promoted unasked")
    admin.patch("", json={"held_out_effort": 1}).raise_for_status()
    judge(30, patient=False)

    export = admin.get("exports/judgments/", params={"format": "jsonl"}).text
    reasons = [(one["split"], one["reason"]) for one in map(json.loads, export.splitlines())]
    assert Counter(reasons) == {("train", "guided"): 60, ("test", "held_out"): 30}
    report = json.loads(site.run("report", "shop", "--json").stdout)
    assert report["queries"] >= 2 and report["ndcg"] > report["chance"]
    ranked = [truth[result["doc_id"]] for result in rank()["results"]]
    assert ranked[0] == max(ranked) and ranked[-1] == min(ranked)
