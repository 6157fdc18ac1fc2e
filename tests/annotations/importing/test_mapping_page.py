"""What the user can say of a file on its preview page."""

import pytest
from django.core.files.base import ContentFile

from annotations.models import Import

VOTES = "Suche,left,right,Frage,choice\n{0},a,b,fit,left\n{0},a,b,price,right\n"


@pytest.fixture
def preview(project, engineer, pages_as, run_jobs):
    """Uploads files. What it gives sends the page's form, with the controls of some labels changed."""
    browser = pages_as(engineer)

    def upload(**contents):
        files = [ContentFile(content, name=name) for name, content in contents.items()]
        address = browser.post(f"/p/{project.slug}/data/upload/", {"file": files, "split": ""}).url

        def send(changes, **pressed):
            run_jobs()
            form = browser.get(address).context["form"]
            sent = {control.name: control.value() for control in form if control.value() is not None}
            for label, value in changes.items():
                labelled = (c for c in form if label in (c.label, c.field.widget.attrs.get("aria-label")))
                sent[next(labelled).name] = value
            response = browser.post(address, sent | pressed)
            run_jobs()
            return response

        return send

    return upload


def test_what_is_said_of_one_file_holds_for_others_with_its_headers(preview, view):
    send = preview(monday=VOTES.format("desk"), tuesday=VOTES.format("rug"))
    keep = {"Keep only rows whose column": "Frage"}
    assert "Say which value" in send(keep).text
    send({"Take Suche as": "query", **keep, "Has the value": "Price"}, **{"import": ""})
    assert view().votes == [("desk", "a", "b", 0), ("rug", "a", "b", 0)]


def test_a_file_that_cannot_be_opened_can_still_be_told_how(preview, view):
    send = preview(titles="doc_id,title\n1,Стол\n".encode("cp1251"))
    send({"Encoding": "utf-8"})
    assert "not utf-8 text" in Import.objects.get().summary["error"]
    send({"Encoding": "cp1251"})
    assert Import.objects.get().tables[0]["first_rows"] == [["doc_id", "title"], ["1", "Стол"]]


def test_another_header_row_drops_what_was_said_of_the_old_columns(preview):
    send = preview(found="Suche,Nummer\nquery,doc_id\ndesk,a\n")
    send({"Row of the header": 1})
    send({"Take Suche as": "query"})
    send({"Row of the header": 2})
    assert Import.objects.get().summary["counts"]["candidates"] == 1
