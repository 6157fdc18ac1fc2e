import numpy as np
import pytest

from annotations.data.rankings import publish_ranking, write_scores
from annotations.index import load_index
from annotations.models import Judgment, Pool, Ranking
from annotations.queue import held_out_plan
from evaluation.held_out.reports import held_out_report
from projects.configuration import change_settings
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


def pool_sizes():
    return sorted(len(pool.candidate_ids) for pool in Pool.objects.all())


def test_a_pool_grows_connected_and_then_its_leaders_are_compared(project, judge):
    for name in "abcdef":
        add_query(project, name, 20, split="test")
    judge(6 * 60)
    pools = [asked(query=query) for query in project.queries.all()]
    for pairs in pools:
        assert [len(np.unique(pairs[:count])) for count in (6, 16, 30)] == [7, 13, 20]
    assert held_out_report(project)["counts"]["judged_candidates"] == 6 * 20
    # The better half takes 0.63 of the places, give or take 0.03 in one pool. Blind choice gives it 0.5.
    assert np.mean(np.concatenate([pairs[30:] for pairs in pools]) < "d010") > 0.56


@pytest.mark.parametrize(("asking", "first", "second"), [("better", 6, 10), ("grade", 4, 3)])
def test_every_query_gets_a_small_pool_before_any_goes_deeper(project, judge, asking, first, second):
    change_settings(project, {"asking": asking})
    for number in range(3):
        add_query(project, f"q{number}", 30, split="test")
    judge(3 * first)
    assert pool_sizes() == [7, 7, 7]
    judge(3 * second)
    assert pool_sizes() == [13, 13, 13]


def test_many_queries_do_not_put_off_deepening_for_ever(project, judge, monkeypatch):
    monkeypatch.setattr(held_out_plan, "MOST_SHALLOW_POOLS", 2)
    for number in range(5):
        add_query(project, f"q{number}", 30, split="test")
    judge(47)
    assert pool_sizes() == [7, 13, 20]


def test_a_query_with_nothing_relevant_is_searched_further_but_not_sorted(project, judge):
    add_query(project, "q", 10, split="test")
    judge(15, lambda *_: "neither")
    assert (len(asked()), len(np.unique(asked()))) == (9, 10)


def test_a_pair_that_nobody_could_judge_is_made_up_for(project, judge):
    add_query(project, "q", 7, split="test")
    choices = iter(["tie", "tie", "cant_judge"])
    judge(15, lambda *_: next(choices, "tie"))
    assert Judgment.objects.filter(kind=Judgment.Kind.PREFERENCE).count() == 6


def test_a_pool_of_the_first_version_goes_on_whole(project, judge):
    members = [candidate.pk for candidate in add_query(project, "q", 30, split="test")[:20]]
    Pool.objects.create(project=project, query=project.queries.get(), candidate_ids=members, passes=1)
    judge(30)
    assert (Pool.objects.get().candidate_ids, len(np.unique(asked()))) == (members, 20)


def test_a_long_list_is_pooled_from_the_imported_top_whatever_a_model_says(project, judge):
    candidates = add_query(project, "q", 400, split="test")
    add_ranking(project, "imported", -1)
    add_ranking(project, "model", 1)
    judge(17)
    places = np.searchsorted([candidate.pk for candidate in candidates], Pool.objects.get().candidate_ids)
    assert len(places) == 20
    assert np.sum(places < 100) >= 10
    assert np.sum(places >= 390) <= 2
