import pytest
from django.contrib.auth.models import User

from annotations.models import Annotator, Judgment
from projects.configuration import SETTINGS, change_settings
from projects.models import Project
from tests.building import add_judgment, add_query

API, PAGE = "/api/v1/projects/shop/", "/p/shop/settings/"


def form_as_shown(pages):
    context = pages.get(PAGE).context
    values = {field.name: field.value() for field in context["form"]} | {"expected": context["expected"]}
    return {name: value for name, value in values.items() if value is not False}


def test_home_lists_only_ones_own_projects(annotator, outsider, pages_as, django_assert_num_queries):
    Project.objects.create(slug="other", name="Somebody else's")
    pages = pages_as(annotator)
    with django_assert_num_queries(4):
        home = pages.get("/")
    assert [(one.slug, one.role) for one in home.context["projects"]] == [("shop", "annotator")]
    assert "New project" not in home.text
    assert "invitation link" in pages_as(outsider).get("/").text
    assert len(pages_as(User.objects.create_superuser("root")).get("/").context["projects"]) == 2


def test_only_admins_create_projects(admin, engineer, api_as, pages_as):
    assert api_as(engineer).post("/api/v1/projects/", {"slug": "films"}).status_code == 403
    assert pages_as(engineer).post("/new-project/", {"name": "Films", "asking": "grade"}).status_code == 403
    made = api_as(admin).post("/api/v1/projects/", {"slug": "films", "overlap": 2}).json()
    assert (made["name"], made["role"], made["overlap"], made["asking"]) == ("films", "admin", 2, "better")
    page = pages_as(admin).post("/new-project/", {"name": "Café search", "asking": "grade"})
    assert page.url == "/p/cafe-search/"


@pytest.mark.parametrize(
    ("slug", "words"),
    [
        ("my shop", "Try “my-shop”"),
        ("shop", "already"),
        ("SHOP", "already"),
        ("x" * 65, "1 to 64"),
        ("店", "a-z"),
    ],
)
def test_a_bad_short_name_gets_the_same_words_everywhere(admin, api_as, pages_as, slug, words):
    body = {"slug": slug, "name": "Any", "asking": "better"}
    assert words in api_as(admin).post("/api/v1/projects/", body).json()["error"]["fields"]["slug"][0]
    assert words in pages_as(admin).post("/new-project/", body).context["form"].errors["slug"][0]
    assert Project.objects.count() == 1


def test_an_annotator_sees_only_what_judging_needs(annotator, engineer, api_as):
    facts = {"slug", "name", "role", "simulated", "created_at"}
    judging = {"asking", "top_grade", "instructions", "instructions_version", "highlight_terms"}
    assert api_as(annotator).get(API).json().keys() == facts | judging
    assert api_as(annotator).get("/api/v1/projects/").json()["results"][0].keys() == facts | judging
    assert api_as(engineer).get(API).json().keys() >= set(SETTINGS)
    assert api_as(engineer).patch(API, {"overlap": 2}).status_code == 403


def test_every_setting_is_on_the_page():
    kept_by_the_server = {
        "id",
        "slug",
        "simulated",
        "unarchiving",
        "deleting",
        "created_at",
        "revision",
        "instructions_version",
    }
    assert {field.name for field in Project._meta.fields} - kept_by_the_server == set(SETTINGS)


def test_saving_the_page_untouched_changes_nothing(project, admin, pages_as):
    change_settings(project, {"instructions": "One.\nTwo.", "gold_share": 0.07, "test_share": 0.29})
    before, pages = Project.objects.values().get(), pages_as(admin)
    assert pages.post(PAGE, form_as_shown(pages) | {"instructions": "One.\r\nTwo."}).status_code == 302
    assert Project.objects.values().get() == before


def test_the_page_takes_shares_as_percentages(project, admin, pages_as):
    pages = pages_as(admin)
    assert "or equal to 50" in pages.post(PAGE, form_as_shown(pages) | {"gold_share": "60"}).text
    pages.post(PAGE, form_as_shown(pages) | {"gold_share": "12.5"})
    assert Project.objects.get().gold_share == 0.125


def test_new_instructions_raise_the_version_and_keep_the_old_text(admin, api_as):
    api = api_as(admin)
    versions = [api.patch(API, {"instructions": text}).json()["instructions_version"] for text in "AAB"]
    assert versions == [2, 2, 3]
    earlier = api.get(f"{API}instructions/").json()["results"]
    assert [(old["version"], old["text"], old["replaced_by"]) for old in earlier] == [
        (2, "A", "admin"),
        (1, "", "admin"),
    ]


def test_a_change_does_not_undo_one_made_meanwhile(project):
    Project.objects.get().note_change()
    change_settings(project, {"overlap": 5})
    assert Project.objects.values_list("revision", "overlap").get() == (1, 5)


@pytest.mark.parametrize(
    "change",
    [
        {"test_share": "NaN"},
        {"test_share": "Infinity"},
        {"overlap": 0},
        {"overlap": 2**62},
        {"asking": "guess"},
        {"name": "a\0b"},
        {"name": " "},
        {"instructions": "x" * 20_001},
        {"overlapp": 2},
    ],
    ids=lambda change: str(change)[:24],
)
def test_a_bad_setting_is_named_and_nothing_is_saved(admin, api_as, change):
    before = Project.objects.values().get()
    refused = api_as(admin).patch(API, {"lease_minutes": 3, **change})
    assert (refused.status_code, list(refused.json()["error"]["fields"])) == (400, list(change))
    assert Project.objects.values().get() == before


def test_a_page_opened_earlier_saves_only_what_was_changed_on_it(project, admin, pages_as, api_as):
    pages = pages_as(admin)
    form = form_as_shown(pages) | {"name": "Store"}
    api_as(admin).patch(API, {"overlap": 5, "instructions": "Newer.", "highlight_terms": False})
    assert [pages.post(PAGE, form).status_code for _ in range(2)] == [302, 302]
    project.refresh_from_db()
    assert (project.name, project.overlap, project.instructions) == ("Store", 5, "Newer.")
    assert (project.highlight_terms, project.instructions_version) == (False, 2)


def test_two_changes_to_one_setting_are_shown_before_one_replaces_the_other(project, admin, pages_as, api_as):
    pages = pages_as(admin)
    form = form_as_shown(pages) | {"name": "Store", "overlap": 2}
    api_as(admin).patch(API, {"overlap": 5, "lease_minutes": 30})
    refused = pages.post(PAGE, form)
    assert "it became “5”" in refused.text
    assert Project.objects.values_list("name", "overlap").get() == ("Shop", 5)
    pages.post(PAGE, form | {"expected": refused.context["expected"]})
    assert Project.objects.values_list("name", "overlap", "lease_minutes").get() == ("Store", 2, 30)


def test_a_program_can_say_which_settings_it_read(project, admin, api_as):
    api = api_as(admin)
    read = api.get(API).json()
    api.patch(API, {"overlap": 5})
    assert api.patch(API, {**read, "name": "Store", "expected": read}).json()["overlap"] == 5
    refused = api.patch(API, {"overlap": 2, "expected": read})
    assert (refused.status_code, api.get(API).json()["overlap"]) == (409, 5)


def test_grades_on_two_scales_are_not_mixed(project, admin, pages_as, api_as):
    add_judgment(project, add_query(project, "q", 2)[0], None, 3, "grader")
    Judgment.objects.update(source=None)
    pages, api = pages_as(admin), api_as(admin)
    assert "have graded from 0 to 3" in pages.post(PAGE, form_as_shown(pages) | {"top_grade": 9}).text
    assert api.patch(API, {"top_grade": 9}).status_code == 400
    Annotator.objects.update(excluded=True)
    assert api.patch(API, {"top_grade": 9}).json()["top_grade"] == 9
