import signal
from random import Random

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from evaluation.held_out.reports import held_out_report
from projects.models import Project
from rankproj.demo import add_demo
from rankproj.demo.crowd import rounds_of_votes
from rankproj.demo.shop import make_catalogue, make_searches

ADD = "from rankproj.demo import add_demo; add_demo()"
# As the second import is about to be published.
DIE_HALF_WAY = """
import os, signal
from projects.jobs import RunningJob
from training.models import ModelVersion
publishing = RunningJob.publishing
def die_or_publish(job, **how):
    if job.row.kind == "import_demo" and ModelVersion.objects.exists():
        os.kill(os.getpid(), signal.SIGKILL)
    return publishing(job, **how)
RunningJob.publishing = die_or_publish
"""
DESCRIBE = """
from annotations.models import Judgment
from projects.models import Project
from training.runs.versions import promoted_model
project = Project.objects.get()
imported = Judgment.objects.visible(project).exclude(source=None)
print(project.slug, imported.count(), promoted_model(project).number)
"""


def test_a_killed_demo_is_finished_by_the_next_start_and_then_costs_nothing(site):
    site.run("migrate")
    killed = site.run("shell", "--no-imports", "-c", DIE_HALF_WAY + ADD, check=False)
    assert killed.returncode == -signal.SIGKILL
    assert site.python(ADD + DESCRIBE).split() == ["demo", str(votes_generated()), "4"]
    loaded = site.python(f"{ADD}; import sys; print(*sys.modules)").split()
    assert not {"rankproj.demo.building", "polars", "scipy"} & set(loaded)


def votes_generated():
    random = Random(0)
    searches = make_searches(random, make_catalogue(random))
    return sum(map(len, rounds_of_votes(random, searches, timezone.now())))


@pytest.mark.django_db(transaction=True)
def test_a_visitor_finds_a_trained_project_with_pairs_to_judge(api_as):
    add_demo()
    project, api = Project.objects.get(), api_as(User.objects.create_superuser("admin"))
    assert project.simulated
    assert project.queries.count() == 200
    assert all(name.startswith("Simulated ") for name in project.annotators.values_list("name", flat=True))

    report = held_out_report(project)
    assert {one["name"]: one["outcome"] for one in report["baselines"]}["imported rank"] == "better"

    finished, begun = api.get("/api/v1/projects/demo/duels/").json()["results"][::-1]
    assert (finished["against"], finished["outcome"]) == ("imported rank", "better")
    assert (begun["against"], begun["outcome"], begun["judgments"] >= 100) == ("Model 3", "open", True)

    assignments = api.post("/api/v1/projects/demo/assignments/", {"count": 5}).json()["assignments"]
    assert len(assignments) == 5
    # Queries name prices, so nobody could judge without seeing them.
    assert list(assignments[0]["left"]["fields"]) == ["title", "description", "price"]


def test_a_real_project_called_demo_is_left_alone(db, capsys):
    Project.objects.create(slug="demo", name="Mine")
    add_demo()
    assert "not added" in capsys.readouterr().err
    assert not Project.objects.get().queries.exists()
