import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from annotations.models import Seat

API = "/api/v1/projects/shop/"


class Judge:
    """An annotator at the API."""

    def __init__(self, user, client):
        self.user, self.client = user, client

    def ask(self, count=1, **more):
        response = self.client.post(f"{API}assignments/", {"count": count, **more})
        assert response.status_code == 200, response.content
        return response.json()

    def take(self, count=1, **more):
        return self.ask(count, **more)["assignments"]

    def post(self, body):
        return self.client.post(f"{API}judgments/", body)

    def answer(self, assignment, choice="left", **more):
        body = {"assignment": assignment["id"], "key": str(uuid.uuid4()), **more}
        response = self.post(body if "grades" in more else {**body, "choice": choice})
        assert response.status_code == 201, response.content

    def prefer(self, assignment, doc_id):
        self.answer(assignment, "left" if assignment["left"]["doc_id"] == doc_id else "right")

    def finish(self, most=1000):
        """Answers until nothing is left, and gives the assignments in order."""
        done = []
        while len(done) < most and (assignments := self.take(min(20, most - len(done)))):
            bodies = [
                {"assignment": one["id"], "key": str(uuid.uuid4()), **_any_answer(one)} for one in assignments
            ]
            assert self.post(bodies).status_code == 201
            done += assignments
        return done

    def walk_away(self):
        Seat.objects.filter(annotator__user=self.user).update(
            lease_ends_at=timezone.now() - timedelta(seconds=1)
        )


def _any_answer(assignment):
    return (
        {"grades": dict.fromkeys(assignment["to_grade"], 1)} if assignment["to_grade"] else {"choice": "tie"}
    )


@pytest.fixture
def people(configure, add_member, api_as):
    users = [add_member(f"annotator{number}", "annotator") for number in range(5)]
    return [Judge(user, api_as(user)) for user in users]


@pytest.fixture
def judge(people):
    return people[0]
