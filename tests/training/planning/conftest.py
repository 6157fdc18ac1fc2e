import uuid

import pytest

from projects.jobs.inline import running_jobs_here
from training.runs.starting import start_run
from training.runs.versions import versions_of


@pytest.fixture
def judge(configure, annotator, api_as):
    """Answers up to `count` screens, one at a time. `choose` takes the two ids; by default the lower wins."""
    client = api_as(annotator)

    def answer(count, choose=lambda left, right: "left" if left < right else "right"):
        for _ in range(count):
            handed = client.post("/api/v1/projects/shop/assignments/", {"count": 1}).json()["assignments"]
            for one in handed:
                given = (
                    {"choice": choose(one["left"]["doc_id"], one["right"]["doc_id"])}
                    if not one["to_grade"]
                    else {}
                )
                given = given or {
                    "grades": {side: int(one[side]["doc_id"] < "d003") for side in one["to_grade"]}
                }
                body = {"assignment": one["id"], "key": str(uuid.uuid4()), **given}
                assert client.post("/api/v1/projects/shop/judgments/", body).status_code == 201

    return answer


@pytest.fixture
def train(project):
    def run(**options):
        with running_jobs_here():
            start_run(project, {"kind": "ranknet", **options})
        return versions_of(project).first()

    return run
