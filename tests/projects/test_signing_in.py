import pytest
from axes.models import AccessAttempt
from django.conf import settings
from django.test import Client
from rest_framework.test import APIClient

from projects.models import ApiToken
from tests.conftest import PASSWORD

NEW = "another long password"


def sign_in(name, password=PASSWORD, **extra):
    return Client().post("/sign-in/", {"username": name, "password": password}, **extra)


def ask_for_token(name, password=PASSWORD):
    return APIClient().post("/api/v1/tokens/", {"username": name, "password": password})


def test_signing_in_and_out(client, annotator):
    assert client.get("/").url == "/sign-in/?next=/"
    assert client.post("/sign-in/", {"username": "annotator", "password": PASSWORD}).url == "/"
    assert "Shop" in client.get("/").text
    assert client.post("/sign-out/").url == "/sign-in/"
    assert client.get("/").status_code == 302


def test_a_lock_out_spares_a_colleague_at_the_same_address(annotator, engineer):
    for _ in range(settings.AXES_FAILURE_LIMIT):
        sign_in("annotator", "wrong")
    locked = sign_in("annotator")
    assert locked.status_code == 429
    assert "paused for 10 minutes" in locked.text
    assert sign_in("engineer").status_code == 302
    assert sign_in("annotator").status_code == 429
    assert sign_in("annotator", REMOTE_ADDR="192.0.2.7").status_code == 302


def test_a_password_gets_a_token_that_is_stored_hashed(engineer):
    secret = ask_for_token("engineer").json()["token"]
    api = APIClient(headers={"Authorization": f"Token {secret}"})
    listed = api.get("/api/v1/tokens/")
    assert listed.json()["count"] == 1
    assert secret not in listed.text + str(ApiToken.objects.values().get())
    assert api.post("/api/v1/tokens/", {"name": "nightly"}).json()["name"] == "nightly"
    assert api.delete(f"/api/v1/tokens/{listed.json()['results'][0]['id']}/").status_code == 204
    assert api.get("/api/v1/tokens/").status_code == 401


@pytest.mark.parametrize("body", [{}, {"username": "engineer"}, {"username": "engineer", "password": "no"}])
def test_there_is_no_token_without_the_password(engineer, body):
    assert APIClient().post("/api/v1/tokens/", body).status_code == 401
    assert not ApiToken.objects.exists()


def test_tokens_and_the_sign_in_page_share_one_lock_out(engineer, annotator):
    for _ in range(settings.AXES_FAILURE_LIMIT):
        ask_for_token("engineer", "wrong")
    locked = ask_for_token("engineer")
    assert (locked.status_code, locked.json()["error"]["code"]) == (429, "throttled")
    assert sign_in("engineer").status_code == 429
    assert ask_for_token("annotator").status_code == 201


def test_a_right_password_clears_earlier_typos(engineer):
    for _ in range(2):
        for _ in range(settings.AXES_FAILURE_LIMIT - 1):
            ask_for_token("engineer", "wrong")
        assert ask_for_token("engineer").status_code == 201


def test_nobody_revokes_the_token_of_another(admin, engineer, api_as, pages_as):
    token, _ = ApiToken.issue(engineer, "theirs")
    assert api_as(admin).delete(f"/api/v1/tokens/{token.pk}/").status_code == 404
    assert pages_as(admin).post(f"/account/tokens/{token.pk}/revoke/").status_code == 404


def test_changing_a_password_signs_out_other_browsers(annotator, pages_as):
    here, elsewhere = pages_as(annotator), pages_as(annotator)
    form = {"current_password": PASSWORD, "new_password": NEW, "again": NEW}
    assert "not your current" in here.post("/account/", form | {"current_password": "wrong"}).text
    assert NEW not in str(AccessAttempt.objects.values().get())
    assert "differ" in here.post("/account/", form | {"again": "typo"}).text
    assert (
        "too common" in here.post("/account/", form | {"new_password": "password", "again": "password"}).text
    )
    assert here.post("/account/", form).status_code == 302
    assert (here.get("/").status_code, elsewhere.get("/").status_code) == (200, 302)
    assert sign_in("annotator", NEW).status_code == 302


def test_the_api_changes_a_password_by_the_same_rules(engineer, api_as):
    def change(current, new):
        return api_as(engineer).post("/api/v1/password/", {"current_password": current, "new_password": new})

    assert list(change("wrong", NEW).json()["error"]["fields"]) == ["current_password"]
    assert list(change(PASSWORD, "12345678").json()["error"]["fields"]) == ["new_password"]
    assert change(PASSWORD, NEW).status_code == 204
    assert ask_for_token("engineer", NEW).status_code == 201
