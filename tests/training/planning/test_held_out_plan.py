import numpy as np

from annotations.data.rankings import publish_ranking, write_scores
from annotations.index import load_index
from annotations.models import Judgment, Pool, Ranking
from tests.building import add_query, source_of


def add_ranking(project, kind, direction):
    index = load_index(project)
    ranking = Ranking.objects.create(project=project, source=source_of(project), name=kind, kind=kind)
    write_scores(ranking, index, direction * np.arange(len(index), dtype=float))
    publish_ranking(ranking)


def asked(**filters):
    return np.array(
        Judgment.objects.filter(**filters).order_by("pk").values_list("left__doc_id", "right__doc_id")
    )


def test_a_pool_is_connected_and_then_its_leaders_are_compared(project, judge):
    add_query(project, "q", 20, split="test")
    judge(60)
    assert len(np.unique(asked()[:20])) == 20
    assert np.mean(asked()[20:] < "d010") > 0.55


def test_every_query_gets_its_first_passes_before_any_goes_deeper(project, judge):
    for number in range(3):
        add_query(project, f"q{number}", 10, split="test")
    judge(45)
    assert [len(asked(query__query_id=f"q{number}")) for number in range(3)] == [15, 15, 15]


def test_a_query_with_nothing_relevant_gets_no_second_pass(project, judge):
    add_query(project, "q", 10, split="test")
    judge(15, lambda *_: "neither")
    assert len(asked()) == 10


def test_a_long_list_is_pooled_from_the_imported_top_whatever_a_model_says(project, judge):
    candidates = add_query(project, "q", 400, split="test")
    add_ranking(project, "imported", -1)
    add_ranking(project, "model", 1)
    judge(1)
    places = np.searchsorted([candidate.pk for candidate in candidates], Pool.objects.get().candidate_ids)
    assert len(places) == 20
    assert np.sum(places < 100) >= 10
    assert np.sum(places >= 390) <= 2
