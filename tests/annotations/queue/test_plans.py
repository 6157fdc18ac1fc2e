from itertools import combinations

import pytest
from django.db import connection

from annotations.models import Judgment, Queue
from annotations.queue import plain_plan
from annotations.queue.queueing import queue_pairs
from tests.building import add_query


@pytest.mark.parametrize("database", ["postgresql"])
@pytest.mark.parametrize("analysed", [False, True])
def test_a_prepared_statement_checks_only_the_pairs_that_it_hands_out(project, judge, database, analysed):
    candidates = add_query(project, "q", 100)
    pairs = [(a.query_id, a.pk, b.pk) for a, b in combinations(candidates, 2)]
    queue_pairs(project, pairs, Judgment.Reason.REQUESTED)

    with connection.cursor() as cursor:

        def lookups():
            cursor.execute("SELECT sum(seq_scan + coalesce(idx_scan, 0)) FROM pg_stat_xact_user_tables")
            return cursor.fetchone()[0]

        if analysed:
            cursor.execute("ANALYZE")
        cursor.execute("SET LOCAL plan_cache_mode = force_generic_plan")
        before = lookups()
        for _ in range(5):
            judge.finish(1)
        assert 0 < lookups() - before < 1000


def test_a_batch_of_the_plain_plan_ends_early_on_long_lists_and_the_next_goes_on(project, monkeypatch):
    monkeypatch.setattr(plain_plan, "CANDIDATES_A_BATCH", 50)
    for name, size in {"a": 30, "b": 30, "c": 200, "d": 0, "e": 30}.items():
        add_query(project, name, size)
    names, queue = dict(project.queries.values_list("pk", "query_id")), Queue(project=project)
    batches = [plain_plan.plan_plain(project, queue) for _ in range(3)]
    assert ["".join(names[pair[0]] for pair in batch) for batch in batches] == [
        "a" * 10 + "b" * 10,
        "c" * 10,
        "e" * 10,
    ]


def test_a_pool_is_not_settled_while_its_answers_are_awaited(project, judge):
    add_query(project, "q", 5, split="test")
    assert len(judge.take(20)) == 10


def test_a_streak_ends_when_the_settings_close_its_lane(project, judge, configure):
    add_query(project, "q", 10)
    judge.finish(2)
    configure(planner="manual")
    assert judge.take() == []
