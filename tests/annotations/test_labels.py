from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from annotations.counting import Purpose
from annotations.index import load_index
from annotations.labels import labels_stamp, load_labels
from annotations.models import Annotator, Candidate, Import, Judgment, Pool, Ruling
from tests.building import add_judgment, add_query


@pytest.fixture
def abc(project):
    return add_query(project, "q", 3)


def votes_of(project, **options):
    return load_labels(load_index(project), **options).votes


def test_the_latest_answer_counts_whichever_way_round_it_was_shown(project, abc):
    a, b, _ = abc
    add_judgment(project, b, a, 0.5, by="one")
    add_judgment(project, a, b, 1, by="one", given_at=timezone.now() - timedelta(minutes=1))
    assert votes_of(project).value.tolist() == [0.5]


def test_votes_that_name_nobody_each_count(project, abc):
    for _ in range(2):
        add_judgment(project, *abc[:2], 1)
    assert len(votes_of(project)) == 2


@pytest.mark.parametrize("kind", [Judgment.Kind.UNDO, Judgment.Kind.CANNOT_JUDGE])
def test_taking_an_answer_back_leaves_no_vote(project, abc, kind):
    add_judgment(project, *abc[:2], 1, by="one")
    add_judgment(project, abc[0], None, 2, by="one")
    add_judgment(project, *abc[:2], None, by="one", kind=kind)
    votes = votes_of(project)
    assert (len(votes.preferences), votes.grades.value.tolist()) == (0, [2])


def test_gold_excluded_hidden_and_retired_answers_do_not_count(project, abc):
    a, b, c = abc
    add_judgment(project, a, b, 1, by="gold", reason=Judgment.Reason.GOLD)
    add_judgment(project, a, b, 1, by="excluded")
    add_judgment(project, a, b, 1, source=Import.objects.create(project=project))
    add_judgment(project, a, c, 1)
    Annotator.objects.filter(name="excluded").update(excluded=True)
    Candidate.objects.filter(pk=c.pk).update(retired=True)
    assert (len(votes_of(project)), len(votes_of(project, with_excluded=True))) == (0, 1)


def test_a_ruling_replaces_the_votes_and_weighs_as_much(project, abc):
    a, b, c = abc
    for name in ("one", "two"):
        add_judgment(project, b, a, 1, by=name)
    add_judgment(project, a, c, 0, by="one")
    Ruling.objects.create(project=project, query=a.query, left=a, right=b, value=1)
    labels = load_labels(load_index(project))
    ruled = labels.ruled()
    assert len(labels.votes) == 3
    assert np.column_stack([ruled.left, ruled.right, ruled.value, ruled.weight]).tolist() == [
        [0, 2, 0, 1],
        [0, 1, 1, 2],
    ]


def test_the_stamp_follows_judgments_and_other_changes(project, abc):
    stamps = [labels_stamp(project)]
    add_judgment(project, *abc[:2], 1)
    stamps.append(labels_stamp(project))
    project.note_change()
    assert len({*stamps, labels_stamp(project)}) == 3


def test_rows_follow_ids_and_not_the_order_of_arrival(project):
    add_query(project, "b", {"y": None, "x": None}, split="test", twin_key="same")
    add_query(project, "a", {"z": None}, twin_key="same")
    add_query(project, "empty", 0)
    index = load_index(project)
    assert (index.query_ids, index.doc_ids, index.offsets.tolist()) == (
        ["a", "b"],
        ["z", "x", "y"],
        [0, 1, 3],
    )
    assert index.leaked.tolist() == [False, True]


def test_a_duels_answers_count_for_relevance_only_inside_a_pool(project):
    a, b, outside = add_query(project, "q", 3, split="test")
    Annotator.objects.create(project=project, name="judge", is_model=True)
    answers = [(a, b, "one"), (a, None, "one"), (a, outside, "one"), (outside, None, "one"), (a, b, "judge")]
    pks = [
        add_judgment(project, left, right, 1, by, reason=Judgment.Reason.DUEL).pk
        for left, right, by in answers
    ]

    def counting():
        return sorted(load_labels(load_index(project)).votes.counting_for(Purpose.RELEVANCE).pk)

    assert counting() == []
    Pool.objects.create(project=project, query=a.query, candidate_ids=[a.pk, b.pk])
    assert counting() == pks[:2]
