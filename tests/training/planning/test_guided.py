import pytest
from django.utils import timezone

from annotations.models import Judgment, Question
from annotations.queue.progress import count_waiting
from projects.models import Job
from tests.building import add_query, graded_rows
from training.models import LoopState
from training.planning.guided import start_due_plans

GUIDED = Judgment.Reason.GUIDED


@pytest.fixture
def candidates(project, configure):
    configure(held_out_effort=0)
    for number, features, _ in graded_rows(queries=30):
        add_query(project, f"q{number}", 8, features=features, split="train" if number % 3 else "test")


@pytest.fixture
def tick(run_jobs):
    """One turn of a worker that has rested. Gives the number of plans made."""

    def turn():
        before = Job.objects.count()
        LoopState.objects.update(rests_until=timezone.now())
        start_due_plans()
        run_jobs()
        assert not Job.objects.exclude(status="done").values_list("error", flat=True)
        return Job.objects.count() - before

    return turn


@pytest.mark.parametrize("asking", ["better", "how_much", "grade"])
def test_the_queue_is_filled_for_training_queries_and_refilled_at_half(
    project, candidates, configure, judge, tick, asking
):
    configure(asking=asking)
    questions_a_screen = 2 if asking == "grade" else 1
    assert tick() == 1
    assert count_waiting(project, GUIDED) == 24 * questions_a_screen
    judge(5)
    assert tick() == 0
    judge(8)
    assert tick() == 1
    assert count_waiting(project, GUIDED) == 35 * questions_a_screen
    assert set(Judgment.objects.values_list("reason", flat=True)) == {GUIDED}
    assert not Question.objects.filter(query__split="test").exists()


def test_without_a_worker_the_plain_plan_takes_over(candidates, judge, tick):
    tick()
    judge(30)
    assert Judgment.objects.filter(reason=Judgment.Reason.PLANNED).count() == 6


@pytest.mark.parametrize("chosen", [{"planner": "plain"}, {"planner": "manual"}, {"held_out_effort": 1}])
def test_other_settings_get_no_guided_pairs(candidates, configure, tick, chosen):
    configure(**chosen)
    assert tick() == 0


def test_with_nothing_to_go_by_it_waits_for_an_import(project, tick):
    assert (tick(), tick()) == (1, 0)
    add_query(project, "bare", 5)
    project.note_change()
    assert (tick(), tick()) == (1, 0)
    assert not Question.objects.exists()


def test_a_small_project_can_be_finished(project, configure, judge, tick):
    for number, features, _ in graded_rows(queries=2, candidates=3):
        add_query(project, f"q{number}", 3, features=features)
    for _ in range(3):
        tick()
        judge(4)
    assert Judgment.objects.count() == Question.objects.count() == 6
