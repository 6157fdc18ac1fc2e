from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.models import Judgment
from annotations.queue.queueing import queue_pairs
from evaluation.duels.following import stamp_of
from projects.jobs.kinds import periodic_checks
from projects.models import Project
from tests.building import add_judgment, add_query


def add_idle_project(number):
    """It has pairs waiting, an open duel, and too few new judgments to retrain."""
    project = Project.objects.create(slug=f"idle-{number}", retrain_after_judgments=9, retrain_every_hours=9)
    a, b, c = add_query(project, "q", 3)
    add_judgment(project, a, b, 1)
    queue_pairs(project, [(a.query_id, a.pk, c.pk)], Judgment.Reason.GUIDED)
    project.duels.create(depth=10, margin=0.1, labels_stamp=stamp_of(project))


def queries_of_a_second_round():
    for _ in range(2):
        with CaptureQueriesContext(connection) as asked:
            for check in periodic_checks():
                check()
    return len(asked)


def test_idle_projects_cost_the_scheduler_no_queries_of_their_own(db):
    add_idle_project(0)
    with_one = queries_of_a_second_round()
    for number in range(1, 4):
        add_idle_project(number)
    assert queries_of_a_second_round() == with_one
