import html
import re

import pytest

from tests.building import add_graded_queries
from tests.forms import OpenPage, browser_of
from tests.training.shop import train
from training.runs.promotion import promote
from training.runs.versions import find_model, promoted_model

TRAINING = "/p/shop/training/"


@pytest.fixture
def pages(engineer, pages_as):
    return pages_as(engineer)


def test_retrain_shows_progress_and_ends_on_the_model(project, pages, run_jobs):
    add_graded_queries(project, queries=12)
    assert "There is no model yet" in pages.get(TRAINING).text
    run_page = pages.post(TRAINING, {"kind": "ranknet", "seed": ""}).url
    assert "data-job" in pages.get(run_page).text
    assert "is under way" in pages.get(TRAINING).text
    run_jobs()
    model = pages.get(run_page, follow=True)
    assert model.redirect_chain == [("/p/shop/models/1/", 302)]
    for words in ("Best single feature", "What was tried", "a penalty of", "Code version"):
        assert words in model.text
    assert "Spread of targets" in pages.get(f"/p/shop/pair-sets/{project.pair_sets.get().pk}/").text


def test_a_late_second_click_on_retrain_makes_no_second_model(project, engineer, run_jobs):
    add_graded_queries(project, queries=12)
    page = OpenPage(browser_of(engineer), TRAINING)
    first = page.send({"kind": "pointwise"})
    run_jobs()
    assert (page.send({"kind": "pointwise"}).url, project.runs.count()) == (first.url, 1)


def test_a_failed_run_shows_its_reason(pages, run_jobs):
    run_page = pages.post(TRAINING, {"kind": "auto"}).url
    run_jobs()
    assert "no candidates yet" in pages.get(run_page).text
    assert "Failed" in pages.get(TRAINING).text


def test_options_that_clash_come_back_on_the_form(project, pages):
    response = pages.post(TRAINING, {"for_export": "on", "scaling": "query"})
    assert response.status_code == 400
    assert "cannot standardise within a query" in response.text
    assert not project.runs.exists()


def test_promoting_and_rolling_back(project, pages, run_jobs, django_assert_max_num_queries):
    add_graded_queries(project, queries=12)
    for kind in ("ranknet", "hinge", "listnet", "pointwise"):
        pages.post(TRAINING, {"kind": kind})
        run_jobs()
    assert "Roll back to model 1" in pages.post("/p/shop/models/3/promote/", follow=True).text
    assert promoted_model(project).number == 3
    pages.post(f"{TRAINING}roll-back/", follow=True)
    assert promoted_model(project).number == 1
    with django_assert_max_num_queries(18):
        assert "Rolled back to" in pages.get(TRAINING).text


def test_a_double_click_or_an_old_page_never_serves_another_model_than_it_names(project, pages):
    def click(path, form):
        status = pages.post(path, form).status_code
        return status, promoted_model(project).number

    def form_as_shown():
        return {
            "expected": html.unescape(re.search('name="expected" value="(.*?)"', pages.get(TRAINING).text)[1])
        }

    add_graded_queries(project)
    for seed in range(3):
        train(project, seed=seed)
    roll_back, at_first = f"{TRAINING}roll-back/", form_as_shown()
    assert [click("/p/shop/models/2/promote/", at_first) for _ in range(2)] == [(302, 2)] * 2
    assert click("/p/shop/models/3/promote/", at_first) == (409, 2)
    assert click("/p/shop/models/3/promote/", form_as_shown()) == (302, 3)
    back_to_second = form_as_shown()
    assert [click(roll_back, back_to_second) for _ in range(2)] == [(302, 2)] * 2
    promote(find_model(project, 1))
    assert click(roll_back, back_to_second) == (409, 1)
    # The same model serves as when the page was drawn, but another came before it.
    promote(find_model(project, 3))
    assert click(roll_back, back_to_second) == (409, 3)
