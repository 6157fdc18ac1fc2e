import pytest

from annotations.models import Field
from tests.building import add_query


@pytest.fixture
def pks(project):
    documents = {name: {"title": "Oak", "body": "*Solid*", "price": 90} for name in "ab"}
    add_query(project, "q", documents, features=[[9.99], [2]])
    return dict(Field.objects.values_list("name", "pk"))


def test_the_page_sets_what_the_desk_shows(pks, admin, pages_as, judge):
    form = {"expected": pages_as(admin).get("/p/shop/data/fields/").context["expected"]}
    for name, kind, position in [("title", "text", 3), ("body", "markdown", 2), ("price", "number", 1)]:
        form |= {f"type-{pks[name]}": kind, f"position-{pks[name]}": position}
    form |= {f"shown-{pks['body']}": "on", f"shown-{pks['price']}": "on"}
    assert "The fields are saved" in pages_as(admin).post("/p/shop/data/fields/", form, follow=True).text

    html = judge.take(html=True)[0]["left"]["html"]
    assert html.index("90") < html.index("<em>Solid</em>")
    assert "Oak" not in html
    assert not Field.objects.filter(feature=True).exists()


@pytest.mark.parametrize(
    ("name", "change", "status"),
    [
        ("title", {"type": "link", "feature": False}, 200),
        ("title", {"type": "image"}, 200),
        ("title", {"type": "image", "feature": True}, 400),
        ("title", {"type": "number"}, 400),
        ("title", {"position": 10**12}, 400),
        ("f1", {"type": "text"}, 400),
        ("f1", {"feature": False}, 200),
    ],
)
def test_the_api_refuses_what_cannot_work(project, pks, admin, api_as, name, change, status):
    assert api_as(admin).patch(f"/api/v1/projects/shop/fields/{pks[name]}/", change).status_code == status
    assert Field.objects.filter(name=name, **change).exists() == (status == 200)


def test_an_imported_feature_can_be_shown_too(pks, admin, api_as, judge):
    api_as(admin).patch(f"/api/v1/projects/shop/fields/{pks['f1']}/", {"shown": True})
    [assignment] = judge.take()
    assert {assignment[side]["fields"]["f1"] for side in ("left", "right")} == {9.99, 2}


def test_a_page_opened_earlier_does_not_show_a_field_that_was_hidden_since(pks, admin, pages_as, api_as):
    pages, page = pages_as(admin), "/p/shop/data/fields/"
    form = {"expected": pages.get(page).context["expected"]}
    for field in Field.objects.all():
        form |= {f"{name}-{field.pk}": "on" for name in ("shown", "feature") if getattr(field, name)}
    api_as(admin).patch(f"/api/v1/projects/shop/fields/{pks['body']}/", {"shown": False})
    assert pages.post(page, form | {f"position-{pks['title']}": 9}).status_code == 302
    assert (Field.objects.get(name="title").position, Field.objects.get(name="body").shown) == (9, False)
    assert pages.post(page, form | {f"position-{pks['body']}": 9}).status_code == 409
    assert pages.post(page, form | {"expected": "["}).status_code == 400


@pytest.mark.parametrize("kind", ["link", "image"])
def test_a_text_that_becomes_a_link_or_an_image_stops_being_a_feature(pks, admin, pages_as, kind):
    pages, page = pages_as(admin), "/p/shop/data/fields/"
    form = {"expected": pages.get(page).context["expected"], f"type-{pks['body']}": kind}
    form |= {f"{name}-{pk}": "on" for name in ("shown", "feature") for pk in pks.values()}
    assert "“body” is no longer a feature" in pages.post(page, form, follow=True).text
    assert list(Field.objects.filter(feature=False).values_list("name", "type")) == [("body", kind)]
