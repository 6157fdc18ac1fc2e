import shutil

import pytest
from django.contrib.auth.models import User
from django.test import Client
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from rest_framework.test import APIClient

from projects.jobs.runner import run_job
from projects.models import ApiToken, Job, Membership, Project
from tests import harness
from tests.harness import skip_if_missing

pytest_plugins = ["tests.databases", "tests.pacing", "tests.real_engines", "tests.seeding"]

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")

PASSWORD = "a long test password"


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


@pytest.fixture
def project(db):
    return Project.objects.create(slug="shop", name="Shop")


@pytest.fixture
def configure(project):
    """Changes settings, starting from a project that asks each pair once."""

    def change(**settings):
        Project.objects.filter(pk=project.pk).update(**settings)
        project.refresh_from_db()

    change(overlap_share=0)
    return change


@pytest.fixture
def add_member(project):
    def add(name, role):
        user = User.objects.create_user(name, password=PASSWORD)
        Membership.objects.create(project=project, user=user, role=role)
        return user

    return add


@pytest.fixture
def admin(add_member):
    return add_member("admin", "admin")


@pytest.fixture
def engineer(add_member):
    return add_member("engineer", "engineer")


@pytest.fixture
def annotator(add_member):
    return add_member("annotator", "annotator")


@pytest.fixture
def outsider(db):
    return User.objects.create_user("outsider", password=PASSWORD)


@pytest.fixture
def api_as():
    """An API client with a real token."""

    def client(user):
        return APIClient(headers={"Authorization": f"Token {ApiToken.issue(user, 'tests')[1]}"})

    return client


@pytest.fixture
def pages_as():
    def client(user):
        signed_in = Client()
        signed_in.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return signed_in

    return client


@pytest.fixture
def run_jobs():
    """Runs queued jobs, and those that they queue, as a worker would."""

    def run():
        while job := Job.objects.filter(status=Job.Status.QUEUED).order_by("pk").first():
            assert run_job(job.pk), f"{job.kind} could not be claimed"

    return run


@pytest.fixture
def redis():
    with skip_if_missing(), harness.Redis() as server:
        yield server


@pytest.fixture
def new_site(tmp_path):
    """An installation whose data folder does not exist yet."""
    with harness.Site(tmp_path / "site") as installation:
        yield installation


@pytest.fixture
def migrate_site(migrated_database):
    """Gives an installation its tables by a copy, which takes a hundredth of the time of migrating."""

    def migrate(site, kind="sqlite"):
        url = migrated_database(kind)
        if kind == "postgresql":
            site.env["DATABASE_URL"] = url
        else:
            (folder := site.folder / "data").mkdir(mode=0o700)
            shutil.move(url.removeprefix("sqlite:///"), folder / "tiebreak.sqlite3")
        return site

    return migrate


@pytest.fixture
def site(new_site, migrate_site):
    return migrate_site(new_site)


@pytest.fixture(params=["sqlite", "postgresql"])
def site_on_each_database(request, site, migrate_site):
    return migrate_site(site, "postgresql") if request.param == "postgresql" else site
