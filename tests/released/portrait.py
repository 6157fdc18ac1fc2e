"""What a user can see of a project. It is asked of a release once, and of today's code by every test run."""

import json
import uuid

import httpx
from django.core.wsgi import get_wsgi_application

from projects.jobs.runner import run_job
from projects.models import Job

NEW_CANDIDATES = [
    {"doc_id": "rug", "fields": {"title": "Wool rug"}, "features": {"clicks": 1}},
    {"doc_id": "desk", "fields": {"title": "Solid maple desk"}, "features": {"clicks": 30}},
]


class Api:
    """One person's API calls to a project, answered in this process so that no worker acts in between."""

    def __init__(self, slug, token):
        self.client = httpx.Client(
            transport=httpx.WSGITransport(get_wsgi_application()),
            base_url=f"http://localhost/api/v1/projects/{slug}/",
            headers={"Authorization": f"Token {token}"},
        )

    def call(self, method, path, **options):
        response = self.client.request(method, path, **options)
        assert response.is_success, f"{method} {path}: {response.text}"
        return response

    def get(self, path):
        return self.call("GET", path).json()

    def post(self, path, **body):
        return self.call("POST", path, json=body).json()

    def patch(self, path, **body):
        return self.call("PATCH", path, json=body).json()

    def listed(self, path, *keys):
        rows = self.get(f"{path}?page_size=1000")["results"]
        return sorted(([row[key] for key in keys] for row in rows), key=str)

    def exported(self, name, **params):
        text = self.call("GET", f"exports/{name}/", params={"format": "jsonl", **params}).text
        return [json.loads(line) for line in text.splitlines()]

    def take(self, count):
        return self.post("assignments/", count=count)["assignments"]

    def answer(self, assignment, **answer):
        return self.post("judgments/", assignment=assignment["id"], key=str(uuid.uuid4()), **answer)


def run_jobs():
    while job := Job.objects.filter(status="queued").order_by("pk").first():
        assert run_job(job.pk), f"{job.kind} could not be claimed"
        job.refresh_from_db()
        assert job.status == "done", f"{job.kind}: {job.error}"


def without_ids(rows):
    """An archive's rows get new ids."""
    return [{key: value for key, value in row.items() if key != "id"} for row in rows]


def portrait(admin):
    settings, models = admin.get(""), admin.listed("models/", "number", "kind", "promoted")
    counted = admin.exported("judgments", counted="true")
    imported = [name for name, kind in admin.listed("rankings/", "name", "kind") if kind == "imported"]
    return {
        "settings": {key: settings[key] for key in ("asking", "instructions", "overlap", "held_out_effort")},
        "members": admin.listed("members/", "username", "role"),
        "queries": admin.exported("queries"),
        "candidates": admin.exported("candidates"),
        "fields": admin.listed("fields/", "name", "type", "shown", "feature"),
        "imports": [one for one in admin.listed("imports/", "name", "status") if one[1] != "staging"],
        "judgments": without_ids(admin.exported("judgments")),
        "people's answers that count": [
            [row["query_id"], row["annotator"], row["given_at"]]
            for row in counted
            if row["annotator_kind"] == "person"
        ],
        "annotators": admin.listed("annotators/", "name", "excluded", "is_model"),
        "gold": admin.listed("gold/", "query_id", "left", "right", "value", "created_by"),
        "rulings": admin.listed("rulings/", "query_id", "left", "right", "value", "created_by"),
        "queue": admin.get("queue/"),
        "imported rankings": {name: _order(admin, name) for name in imported},
        "models": models,
        "scores": {str(number): _scores(admin, number) for number, *_ in models},
    }


def _order(admin, ranking):
    lines = admin.call("GET", "exports/run/", params={"ranking": ranking}).text.splitlines()
    return [" ".join(line.split()[:4]) for line in lines]


def _scores(admin, model):
    asked = [{"query_id": query_id} for query_id in ("q00", "q01", "q07")]
    asked.append({"query": "maple desk", "candidates": NEW_CANDIDATES})
    ranked = [admin.post("rank/", model=model, **one)["results"] for one in asked]
    return [{result["doc_id"]: result["score"] for result in results} for results in ranked]
