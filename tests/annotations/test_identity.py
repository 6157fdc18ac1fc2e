from uuid import uuid4

import pytest
from django.core.files.base import ContentFile

from annotations.data.judgment_rows import COLUMNS, all_judgments
from annotations.importing.starting import import_files, start_import
from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Annotator, Judgment
from projects.web.tables import write_table

API, PAGE = "/api/v1/projects/shop/", "/p/shop/review/annotators/"
HEADER = "query,left,right,annotator,choice\n"


@pytest.fixture
def ingest(project):
    return lambda content: import_files(project, [ContentFile(content, name=f"{uuid4()}.csv")])


@pytest.fixture
def answer(api_as, annotator, engineer):
    """The member who is called `annotator` calls a and b a tie."""

    def answer():
        api_as(engineer).post(f"{API}pairs/", {"pairs": [{"query_id": "q", "left": "a", "right": "b"}]})
        api = api_as(annotator)
        (assignment,) = api.post(f"{API}assignments/", {"count": 1}).json()["assignments"]
        sent = {"assignment": assignment["id"], "choice": "tie", "key": str(uuid4())}
        assert api.post(f"{API}judgments/", sent).status_code < 300

    return answer


@pytest.fixture
def counted(project):
    def counted():
        votes, names = (
            load_labels(load_index(project)).votes,
            dict(Annotator.objects.values_list("pk", "name")),
        )
        return sorted(zip(map(names.get, votes.annotator.tolist()), votes.value.tolist(), strict=True))

    return counted


def test_an_invitee_takes_neither_the_answers_nor_the_exclusion_of_a_namesake(ingest, answer, counted):
    ingest(HEADER + "q,a,b,annotator,left\n")
    Annotator.objects.update(excluded=True)
    answer()
    assert counted() == [("annotator (member)", 0.5)]
    assert Annotator.objects.get(name="annotator").user is None


def test_a_file_does_not_speak_for_a_member_of_the_same_name(ingest, answer, counted, project):
    ingest("query,doc_id\nq,a\nq,b\n")
    answer()
    ingest(b"".join(write_table(COLUMNS, all_judgments(project, None), "csv")))
    assert Judgment.objects.count() == Annotator.objects.count() == 1
    for choice in "right", "left":
        ingest(HEADER + f"q,a,b,annotator,{choice}\n")
    assert counted() == [("annotator", 0.5), ("annotator (imported)", 1)]


def test_an_admin_links_the_two_and_parts_them(ingest, answer, counted, api_as, admin, engineer, run_jobs):
    ingest(HEADER + "q,a,b,A. N.,left\n")
    answer()
    url = f"{API}annotators/{Annotator.objects.get(name='A. N.').pk}/link/"
    assert api_as(engineer).post(url, {"member": "annotator"}).status_code == 403
    assert api_as(admin).post(url, {"member": "nobody"}).status_code == 400
    linked = api_as(admin).post(url, {"member": "annotator"}).json()
    run_jobs()
    assert (linked["member"], linked["imported_name"]) == ("annotator", "A. N.")
    assert counted() == [("annotator", 0.5)]
    ingest(HEADER + "q,a,b,A. N.,left\nq,a,c,A. N.,left\n")
    assert counted() == [("annotator", 0.5), ("annotator", 1)]
    url = f"{API}annotators/{linked['id']}/link/"
    assert [api_as(admin).delete(url).status_code for _ in range(2)] == [200, 409]
    assert counted() == [("A. N.", 1), ("A. N.", 1), ("annotator", 0.5)]


def test_the_page_links_once_however_often_it_is_clicked(
    ingest, pages_as, admin, annotator, api_as, run_jobs
):
    ingest(HEADER + "q,a,b,annotator,left\n")
    pages = pages_as(admin)
    assert "Link a member" in pages.get(PAGE).text
    for _ in range(2):
        shown = pages.post(f"{PAGE}link/", {"imported": "annotator", "member": "annotator"}, follow=True)
        assert "are now those of annotator" in shown.text and "Unlink" in shown.text
    run_jobs()
    member = Annotator.objects.get()
    assert (member.name, member.user) == ("annotator", annotator)
    assert api_as(annotator).post(f"{API}assignments/", {}).json()["assignments"] == []
    for _ in range(2):
        assert pages.post(f"{PAGE}{member.pk}/unlink/").status_code == 302
    assert Judgment.objects.get().annotator.name == "annotator (imported)"


def test_a_link_waits_for_an_import(ingest, project, api_as, admin, annotator):
    ingest(HEADER + "q,a,b,w,left\n")
    start_import(project, [ContentFile(HEADER + "q,a,c,w,left\n", name="more")])
    response = api_as(admin).post(
        f"{API}annotators/{Annotator.objects.get().pk}/link/", {"member": "annotator"}
    )
    assert response.status_code == 409
