from datetime import UTC, datetime

import pytest

from annotations.models import Import, Judgment
from tests.building import add_judgment, add_query

URL = "/api/v1/projects/shop/judgments/"


@pytest.fixture
def pair(project):
    return add_query(project, "q", 2)


@pytest.fixture
def read(api_as, engineer):
    client = api_as(engineer)

    def follow(cursor=0):
        """The ids up to the feed's end for now, and the cursor to keep."""
        ids, url = [], f"{URL}?cursor={cursor}&page_size=2"
        while url:
            page = client.get(url).json()
            ids += [judgment["id"] for judgment in page["results"]]
            url = page["next"]
        return ids, page["cursor"]

    return follow


def test_following_the_cursor_gives_each_judgment_once(project, pair, read):
    assert read() == ([], 0)
    first = [add_judgment(project, *pair, 1).pk for _ in range(5)]
    ids, cursor = read()
    assert ids == first
    assert read(cursor) == ([], cursor)
    later = add_judgment(project, *pair, 0, by="annotator").pk
    assert read(cursor)[0] == [later]


@pytest.mark.parametrize("outcome", ["published", "failed"])
def test_the_cursor_waits_at_an_import_that_is_under_way(project, pair, read, outcome):
    before = add_judgment(project, *pair, 1).pk
    source = Import.objects.create(project=project)
    staged = [add_judgment(project, *pair, 1, source=source).pk for _ in range(3)]
    after = add_judgment(project, *pair, 0).pk
    ids, cursor = read()
    assert ids == [before]

    Import.objects.filter(pk=source.pk).update(status=outcome)
    assert read(cursor)[0] == ([*staged, after] if outcome == "published" else [after])


def test_a_row_says_what_was_answered(project, pair, api_as, engineer):
    add_judgment(project, *pair, 0.25, by="annotator", steps=5, active_ms=1500, reason=Judgment.Reason.GUIDED)
    add_judgment(project, pair[1], None, 2)
    preference, grade = api_as(engineer).get(URL).json()["results"]
    expected = {"left": "d000", "right": "d001", "doc_id": None, "choice": "right_slightly", "seconds": 1.5}
    assert preference.items() >= {**expected, "reason": "guided", "annotator": "annotator"}.items()
    assert grade.items() >= {"left": None, "doc_id": "d001", "grade": 2, "probability": None}.items()


@pytest.mark.parametrize("microseconds", [0, 120_000, 7])
def test_a_time_has_one_form_on_either_database(project, pair, api_as, engineer, microseconds):
    add_judgment(project, *pair, 1, given_at=datetime(2024, 1, 31, 9, 30, 0, microseconds, UTC))
    (row,) = api_as(engineer).get(URL).json()["results"]
    assert row["given_at"] == f"2024-01-31T09:30:00.{microseconds:06}Z"


@pytest.mark.parametrize(
    "asked", ["cursor=x", "cursor=-1", f"cursor={2**63}", "page_size=0", "page_size=1001"]
)
def test_a_bad_cursor_is_refused(api_as, engineer, asked):
    assert api_as(engineer).get(f"{URL}?{asked}").status_code == 400


def test_annotators_cannot_read_each_others_answers(api_as, annotator):
    assert api_as(annotator).get(URL).status_code == 403


def test_the_edition_changes_only_when_sent_rows_do(project, pair, api_as, engineer):
    def edition():
        return api_as(engineer).get(URL).json()["edition"]

    editions = [edition()]
    source = Import.objects.create(project=project, status="published", summary={"counts": {"judgments": 1}})
    add_judgment(project, *pair, 1, by="someone", source=source)
    assert edition() == editions[0]
    for rows, change in (
        (Import.objects.filter(pk=source.pk), {"summary": {"counts": {"revived_answers": 1}}}),
        (Import.objects.filter(pk=source.pk), {"status": "withdrawn"}),
        (project.annotators, {"user": engineer, "imported_name": "someone"}),
    ):
        rows.update(**change)
        editions.append(edition())
    assert len(set(editions)) == 4
