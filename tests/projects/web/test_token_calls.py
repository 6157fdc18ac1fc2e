from rest_framework.test import APIClient


def test_a_call_with_a_token_is_checked_like_any_other(project, engineer, api_as):
    api, url = api_as(engineer), f"/api/v1/projects/{project.slug}/queue/"
    assert api.get(url).headers["X-Content-Type-Options"] == "nosniff"
    assert api.get(url, headers={"Host": "elsewhere.example"}).status_code == 400
    assert api.get(url.rstrip("/")).headers["Location"] == url
    assert api.get(f"{url}nothing/").json()["error"]["code"] == "not_found"
    assert api.get("/api/v1/projects/nothing/queue/").status_code == 404


def test_a_wrong_token_does_not_fall_back_on_a_sign_in(project, engineer):
    client, url = APIClient(), f"/api/v1/projects/{project.slug}/queue/"
    client.force_login(engineer, backend="django.contrib.auth.backends.ModelBackend")
    assert client.get(url).status_code == 200
    assert client.get(url, headers={"Authorization": "Token wrong"}).status_code == 401


def test_a_token_and_its_project_are_found_by_one_statement(
    project, outsider, api_as, django_assert_num_queries
):
    api = api_as(outsider)
    with django_assert_num_queries(1):
        assert api.get(f"/api/v1/projects/{project.slug}/queue/").status_code == 404
