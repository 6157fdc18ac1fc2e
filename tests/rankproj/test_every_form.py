"""Walks every template and every address that takes a form, so that no new one can be forgotten."""

import re
from copy import deepcopy
from urllib.parse import parse_qs, urlsplit

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from tests.building import add_judgment
from tests.forms import SITE, OpenPage, browser_of
from tests.routes import addresses_in, routes
from tests.training.shop import add_shop, train

TEMPLATES = {path: path.read_text() for path in (settings.BASE_DIR / "templates").rglob("*.html")}


def test_every_form_has_the_token_and_the_script_that_make_it_safe_to_repeat():
    forms = [
        (path.name, form)
        for path, text in TEMPLATES.items()
        for form in re.findall(r"<form[^>]+method=.?post.*?</form>", text, re.DOTALL | re.IGNORECASE)
    ]
    assert len(forms) > 30
    assert [name for name, form in forms if "{% csrf_token %}" not in form] == []
    assert [name for name, form in forms if re.search(r"action=\"{% url 'api-", form)] == []
    whole_pages = {path.name: text for path, text in TEMPLATES.items() if "<html" in text}
    assert [name for name, text in whole_pages.items() if "projects/forms.js" not in text] == []


@pytest.fixture
def addresses(project, admin, engineer):
    add_shop(project)
    for query in project.queries.all():
        add_judgment(project, *query.candidates.order_by("pk")[:2], 1, by="one")
    train(project)
    project.refresh_from_db()
    found = map(addresses_in(project, admin, engineer), routes())
    return [one for one in found if not one.startswith("/api/")]


@pytest.mark.slow
def test_every_form_is_acted_on_once_and_leads_back_to_its_page_after_a_sign_out(addresses):
    page = OpenPage(browser := browser_of(User.objects.create_superuser("root")), "/account/")
    signed_in, repeated = deepcopy(browser.cookies), []
    without_session = deepcopy(signed_in)
    del without_session[settings.SESSION_COOKIE_NAME]

    def send(address, cookies):
        browser.cookies = deepcopy(cookies)
        return page.send(to=address)

    for address in addresses:
        with transaction.atomic():
            first = send(address, signed_in)
            assert first.status_code < 500, address
            if first.streaming:
                # Left unread, its cursor would be closed during some later test, and abort that transaction.
                first.getvalue()
            elif first.status_code < 400:
                with CaptureQueriesContext(connection) as queries:
                    second = send(address, signed_in)
                assert ["formreceipt" in query["sql"] for query in queries] == [True], address
                assert (second.content, second.headers) == (first.content, first.headers), address
                repeated.append(resolve(address).url_name)
            if getattr(resolve(address).func, "login_required", True):
                for cookies in (without_session, type(signed_in)()):
                    asked = urlsplit(send(address, cookies).url)
                    assert (asked.path, parse_qs(asked.query)["next"]) == ("/sign-in/", [f"{SITE}/account/"])
            transaction.set_rollback(True)
    assert {"promote", "delete-engine", "model-judges", "retrieve", "duels", "delete-project"} <= set(
        repeated
    )
