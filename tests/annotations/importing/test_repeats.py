from datetime import timedelta
from random import Random
from uuid import uuid4

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from annotations.importing.starting import import_files
from annotations.models import Import, Judgment
from tests.annotations.importing.samples import counts

URL = "/api/v1/projects/shop/imports/"


def vote(choice, right="b", **more):
    return {"query": "q", "left": "a", "right": right, "choice": choice, **more}


@pytest.fixture
def post(api_as, engineer, run_jobs):
    api = api_as(engineer)

    def post(*rows, **options):
        response = api.post(URL, {"rows": rows, **options})
        run_jobs()
        return Import.objects.get(pk=response.json()["id"])

    return post


@pytest.fixture
def upload(project):
    def upload(*rows, name="votes.csv"):
        lines = [",".join(rows[0]), *(",".join(row.values()) for row in rows)]
        return import_files(project, [ContentFile("\n".join(lines), name=name)])

    return upload


@pytest.fixture(params=["requests", "one file rewritten", "a file each"])
def send(request, post, upload):
    if request.param == "a file each":
        return lambda *rows: upload(*rows, name=f"{uuid4()}.csv")
    return post if request.param == "requests" else upload


@pytest.fixture
def values(view):
    return lambda: [value for *_, value in view().votes]


@pytest.mark.parametrize("rights", ["b", "bc"])
def test_an_annotator_may_change_their_mind_back(send, values, rights):
    for choice, value in ("left", 1), ("right", 0), ("left", 1):
        rows = [vote(choice, right, annotator="w") for right in rights]
        send(*rows)
        assert values() == [value] * len(rights)
        assert counts(send(*rows)) == {}


def test_an_old_file_does_not_undo_a_correction_and_says_so(upload, values):
    first = vote("left", annotator="w"), vote("left", "c", annotator="w")
    upload(*first)
    upload(vote("right", annotator="w"), name="fix.csv")
    for name in "votes.csv", "copy.csv":
        assert "corrected since stay so: 1" in upload(*first, name=name).summary["notes"][0]
        assert values() == [0, 1]


def test_lone_anonymous_votes_each_count(post, values):
    for choice in ["left"] * 5 + ["right"]:
        post(vote(choice))
    assert values() == [0, 1, 1, 1, 1, 1]
    post(vote("left"), vote("left"))
    assert len(values()) == 8


def test_a_file_of_one_vote_is_known_by_its_name(upload, values):
    for name in "1.csv", "2.csv", "1.csv", "2.csv":
        upload(vote("left"), name=name)
    assert values() == [1, 1]


def test_a_request_sent_twice_is_harmless(post, values, settings):
    key = str(uuid4())
    assert post(vote("left"), key=key) == post(vote("left"), key=key)
    for _ in range(2):
        post(vote("right"), vote("right"))
    assert values() == [0, 0, 1] and not list(settings.MEDIA_ROOT.glob("imports/*"))


def test_votes_under_a_new_key_all_count(post, values):
    for _ in range(2):
        key = str(uuid4())
        assert post(vote("left"), vote("left"), key=key, dry_run=True).status == "previewed"
        post(vote("left"), vote("left"), key=key)
    assert len(values()) == 4


@pytest.mark.parametrize("sizes", [(10, 20, 30, 40), (2, 3, 4, 4, 40)])
def test_a_growing_log_counts_each_vote_once(send, ingest, values, sizes, monkeypatch):
    monkeypatch.setattr("formats.records.BATCH_ROWS", 15)
    ingest("query,left,right,choice\nr,a,b,tie\n")
    log = [vote("left")] * 20 + [vote("right")] * 20
    for size in sizes:
        send(*Random(size).sample(log[:size], size))
    assert values() == [0] * 20 + [1] * 20 + [0.5]


def test_a_log_grows_apart_from_the_files_that_came_with_it(ingest, values):
    log = "query,left,right,choice\nq,a,b,left\nq,a,b,right\n"
    ingest("query,left,right,choice\nq,a,c,tie\n", log)
    assert counts(ingest(log + "q,a,b,left\n")) == {"judgments": 1}


def test_a_growing_log_of_named_answers_stores_each_once(upload, values):
    log = [vote(choice, annotator="w") for choice in ("left", "right", "left", "tie", "left")]
    for size, value in (2, 0), (3, 1), (5, 1):
        upload(*log[:size])
        assert (values(), Judgment.objects.count()) == ([value], size)


def test_one_table_twice_in_an_import_counts_once(ingest, values):
    twice = ingest(*["query,left,right,choice\nq,a,b,left\nq,a,b,right\n"] * 2)
    assert values() == [0, 1] and "count once" in twice.summary["notes"][0]


def test_files_of_one_vote_each_count_also_in_one_import(ingest, values):
    for _ in range(2):
        ingest(*["query,left,right,choice\nq,a,b,left\n"] * 3)
    assert values() == [1, 1, 1]


def ahead(choice, **by):
    return vote(choice, annotator="w", given_at=(timezone.now() + timedelta(**by)).isoformat())


@pytest.mark.parametrize("hours", [2, 400_000])
@pytest.mark.parametrize("timed", [True, False])
def test_a_time_in_the_future_does_not_outrank_a_correction(upload, values, hours, timed):
    early = ahead("left", hours=hours)
    assert "in the future" in upload(early).summary["notes"][0]
    upload(ahead("right") if timed else vote("right", annotator="w"))
    assert values() == [0]
    assert counts(upload(early, {**early, "right": "c"}))["judgments"] == 1 and values() == [0, 1]


def test_a_fast_clock_still_orders_its_own_answers(upload, values, small_batches):
    upload(ahead("left", minutes=9), ahead("tie", minutes=7), ahead("right", minutes=8))
    assert values() == [1]
    upload(ahead("right", minutes=6))
    assert values() == [1]
    upload(ahead("tie", minutes=10))
    assert values() == [0.5]


def test_an_absurd_time_gives_way_to_a_later_row(upload, values):
    upload(ahead("left", days=9000), ahead("right", days=-1))
    assert values() == [0]
