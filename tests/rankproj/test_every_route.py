"""Walks every route, by every method, as everyone. A new route is for engineers until it is named here."""

from copy import deepcopy

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client

from projects.models import Membership, Project, Role
from tests.building import add_judgment
from tests.routes import addresses_in, routes
from tests.training.shop import add_shop, train

RANKS = ["anonymous", "outsider", "annotator", "engineer", "admin", "superuser"]
# The least that each route asks for: to read and to write, or one rank for both.
NEEDED = {
    "anonymous": "sign-in sign-out invitation set-password health readiness schema api-docs",
    "outsider": "home account revoke-token chart api-tokens api-token api-password",
    "annotator": "project desk api-assignments api-own-answers",
    "admin": """settings team member withdraw-invitation review unanimous rulings gold retired comments
        exclusions exclude-annotator find-pair review-pair archive api-archive api-members api-member
        api-password-link api-invitations api-invitation api-disputes api-rulings api-ruling api-gold
        api-one-gold fields link-annotator unlink-annotator install-model api-install-model
        delete-project erase-annotator erase-member api-erasures""",
    "superuser": "unarchive unarchiving api-unarchive api-unarchiving api-unarchiving-cancel",
    "annotator admin": "api-project",
    "engineer annotator": "api-judgments",
    "engineer admin": "api-field api-annotator-standing api-annotator-link",
    "outsider admin": "api-projects",
    "admin admin": "new-project",
}


def needed(name, method):
    ranks = next((ranks for ranks, names in NEEDED.items() if name in names.split()), "engineer").split()
    return ranks[0] if method == "get" else ranks[-1]


@pytest.fixture
def project(project):
    add_shop(project)
    for query in project.queries.all():
        left, right = query.candidates.order_by("pk")[:2]
        for name, vote in [("one", 1), ("two", 1), ("three", 0)]:
            add_judgment(project, left, right, vote, by=name)
    train(project)
    project.refresh_from_db()
    return project


@pytest.fixture
def address(project, admin, engineer):
    return addresses_in(project, admin, engineer)


def ask(client, method, url):
    """An empty request, whose effects are undone."""
    cookies = deepcopy(client.cookies)
    with transaction.atomic():
        as_json = {"data": {}, "content_type": "application/json"} if url.startswith("/api/") else {}
        response = getattr(client, method)(url, **({} if method == "get" else as_json))
        if response.streaming:
            b"".join(response.streaming_content)
        transaction.set_rollback(True)
    client.cookies = cookies
    return response


def is_turned_away(response):
    sent_to_sign_in = response.status_code == 302 and "/sign-in/?next=" in response.url
    return sent_to_sign_in or response.status_code in (401, 403)


def test_each_route_lets_in_those_with_the_right_and_nobody_else(address, annotator, outsider, pages_as):
    User.objects.create_superuser("superuser")
    assert {name for names in NEEDED.values() for name in names.split()} <= {r.name for r in routes()}
    wrong = []
    for rank in RANKS:
        signed_in = Client() if rank == "anonymous" else pages_as(User.objects.get(username=rank))
        for route in routes():
            for method in route.methods:
                response = ask(signed_in, method, address(route))
                status = response.status_code
                if status == 405:
                    continue
                if rank == "outsider" and "slug" in route.arguments:
                    right = status == 404
                elif RANKS.index(rank) < RANKS.index(needed(route.name, method)):
                    right = is_turned_away(response)
                else:
                    exists = status != 404 or route.name.endswith(
                        ("token", "unarchiving", "unarchiving-cancel", "archive", "chart")
                    )
                    right = exists and status < 500 and not is_turned_away(response)
                if not right:
                    wrong.append(f"{rank} {method} {route.name}: {status}")
    assert not wrong, "\n".join(wrong)


def test_the_ids_of_another_project_lead_nowhere(address, outsider, pages_as):
    other = Project.objects.create(slug="other", name="Other")
    Membership.objects.create(project=other, user=outsider, role=Role.ADMIN)
    client = pages_as(outsider)
    reached = [
        f"{method} {route.name}: {status}"
        for route in routes()
        if "slug" in route.arguments and {"pk", "number", "left"} & set(route.arguments)
        for method in route.methods
        if (status := ask(client, method, address(route, "other")).status_code) not in (404, 405)
    ]
    assert reached == []
