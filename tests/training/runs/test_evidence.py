import numpy as np
import pytest

from annotations.data.rankings import load_scores
from annotations.index import load_index
from annotations.models import Annotator
from projects.errors import Refusal
from tests.building import graded_rows
from tests.training.shop import import_rows, train
from training.runs.pair_sets import load_dataset
from training.runs.versions import find_model, load_ranker, promoted_model
from training.serving.candidates import Sent
from training.serving.exports import export_model
from training.serving.ranking import rank
from training.serving.served import load_model

pytestmark = pytest.mark.slow

ROWS = list(graded_rows(queries=45))


def add_candidates(project, seen=("f1", "f2")):
    """The imported order is the true one. Every third query is held out."""
    rows = []
    for number, values, grades in ROWS:
        ranks = np.argsort(np.argsort(-grades - values[:, 3] / 100)) + 1
        for row, own in enumerate(values.tolist()):
            features = {name: own[int(name[1]) - 1] for name in seen}
            ids = {"query_id": f"q{number}", "split": "train" if number % 3 else "test", "doc_id": f"d{row}"}
            rows.append({**ids, "rank": int(ranks[row]), **features})
    import_rows(project, rows)


def add_grades(project, by, kind="human", queries=range(45), flipped=False):
    who = {"annotator": by, "annotator_kind": kind}
    rows = [
        {"query_id": f"q{n}", "doc_id": f"d{row}", "grade": 2 - grade if flipped else grade, **who}
        for n in queries
        for row, grade in enumerate(ROWS[n][2].tolist())
    ]
    import_rows(project, rows)


def shares(version):
    return {one["name"]: one["share"] for one in version.evidence}


def test_a_model_starts_from_the_current_ranking_and_says_so(project, engineer, pages_as, api_as):
    add_candidates(project)
    add_grades(project, "ann", queries=range(9))
    version = train(project)
    assert shares(version)["imported rank"] > 0.2
    assert "send the feature <code>rank</code>" in pages_as(engineer).get(f"/p/{project.slug}/models/1/").text
    described = api_as(engineer).get(f"/api/v1/projects/{project.slug}/models/1/").json()["evidence"]
    assert [(one["kind"], one["feature"]) for one in described[:2]] == [("people", None), ("ranking", "rank")]


def test_rank_gives_evaluations_scores_and_never_takes_row_order_for_a_rank(project):
    add_candidates(project)
    add_grades(project, "ann", queries=range(9))
    model = load_model(train(project))
    index = load_index(project, query_pks=[project.queries.get(query_id="q0").pk])
    stored = {one["doc_id"]: one["score"] for one in rank(project, model, query_id="q0")["results"]}
    assert [stored[doc_id] for doc_id in index.doc_ids] == load_scores(model.version.ranking, index).tolist()

    sent = [Sent("poor", {"f1": -2, "f2": 2}), Sent("good", {"f1": 2, "f2": -2})]
    found = rank(project, model, candidates=sent)
    assert found == rank(project, model, candidates=sent[::-1])
    assert [one["doc_id"] for one in found["results"]] == ["good", "poor"]
    assert "rank" in found["missing_features"]


@pytest.mark.parametrize("kind", ["ranknet", "lambdamart"])
def test_a_model_for_export_starts_from_the_ranking_too(project, kind):
    add_candidates(project)
    add_grades(project, "ann", queries=range(9))
    version = train(project, kind, for_export=True)
    assert shares(version)["imported rank"] > 0
    assert export_model(version, "solr").content


def test_people_decide_how_much_each_judge_counts(project):
    add_candidates(project, seen=("f1", "f2", "f3"))
    add_grades(project, "fair", "model")
    add_grades(project, "reversed", "model", flipped=True)
    alone = train(project)
    assert shares(alone) == {"People": 0, "fair": 0.5, "reversed": 0.5, "imported rank": 0}

    add_grades(project, "ann", queries=range(9))
    checked = train(project)
    assert shares(checked)["reversed"] == 0 < shares(checked)["fair"]
    assert checked.pair_set.summary["answers"] == 6 * 8

    Annotator.objects.filter(name="reversed").update(excluded=True)
    assert "reversed" not in shares(train(project))
    assert [source.name for source in load_dataset(checked.pair_set).sources] == ["fair", "reversed"]


def test_weak_evidence_about_held_out_queries_never_trains(project):
    add_candidates(project)
    add_grades(project, "ann", queries=range(9))
    add_grades(project, "judge", "model", queries=[n for n in range(45) if n % 3])
    before = train(project)
    add_grades(project, "judge", "model", queries=range(0, 45, 3), flipped=True)
    add_grades(project, "another judge", "model", queries=range(0, 45, 3))
    assert load_ranker(train(project)).to_json() == load_ranker(before).to_json()


def test_a_model_clearly_worse_than_the_current_ranking_is_not_promoted(project):
    add_candidates(project, seen=("f3",))
    add_grades(project, "ann")
    blind = train(project, for_export=True)
    assert promoted_model(project) is None
    assert blind.challenge.verdict.startswith("Clearly worse than the current ranking")
    with pytest.raises(Refusal, match="No model is promoted"):
        find_model(project)
    assert train(project) == promoted_model(project)


def test_a_model_that_is_the_current_ranking_is_no_starting_point(project):
    add_candidates(project)
    add_grades(project, "judge", "model")
    add_grades(project, "ann")
    train(project)
    project.current_ranking, project.auto_promote = "Model 1", True
    project.save()
    second = train(project)
    assert second.pair_set.summary["current_ranking"] == "imported rank"
    assert second.challenge.verdict.startswith("Not clearly worse than model 1")
