import io
import json
import uuid
import zipfile

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.db import models

from annotations.data.changes import note_candidates_changed
from annotations.importing.staging import TABLES as IMPORTED_TABLES
from annotations.importing.staging import clear_rows, newest_pk
from annotations.models import Gold, Import, Judgment, Query, Ruling
from annotations.models.queue import Pool, Question
from evaluation.duels.report import judged_pairs
from evaluation.duels.starting import start_duel
from evaluation.held_out.reports import held_out_report
from projects.configuration import change_settings
from projects.jobs.runner import run_job
from projects.models import Job, Project
from rankproj.archives import unpacking
from rankproj.archives.jobs import delete_failed_projects
from rankproj.archives.starting import FAILURE_KEPT_FOR, start_unarchiving
from rankproj.archives.tables import CARRIED, LEFT_OUT, PROJECT
from rankproj.exports.catalogue import open_export
from tests.building import add_graded_queries, add_judgment, add_query, annotator_named
from tests.evaluation.duels.arena import add_run
from tests.training.shop import import_rows
from training.models import Challenge
from training.runs.starting import start_run
from training.runs.teachers import why_outdated

# Each has been looked at, and holds names but no primary key. Any other needs a rewrite in its `Table`.
HOLD_NO_IDS = {
    "annotations.import": {"mapping", "summary", "tables"},
    "annotations.query": {"tags"},
    "annotations.document": {"content"},
    "annotations.featureblock": {"values", "exact"},
    "annotations.clickblock": {"searches", "rows"},
    "annotations.ranking": {"judge_shares"},
    "annotations.scoreblock": {"scores"},
    "annotations.shapingqueries": {"fingerprints"},
    "evaluation.duel": {"twin_groups", "results", "unjudgeable"},
    "connectors.judgerun": {"options", "digests"},
    "connectors.judgereply": {"doc_ids", "answer"},
    "connectors.engine": {"shown_fields", "features"},
    "training.snapshot": {"search", "features"},
    "training.pairset": {"options", "summary", "feature_names", "feature_state", "features", "arrays"},
    "training.run": {"options"},
    "training.modelversion": {"file", "details", "baselines"},
}


def test_every_model_is_carried_or_deliberately_left_out():
    ours = {"rankproj", "connectors", "training", "evaluation", "annotations", "projects"}
    every = {model for model in apps.get_models(include_auto_created=True) if model._meta.app_label in ours}
    assert every == {table.model for table in CARRIED} | set(LEFT_OUT) - {User}


def test_every_column_that_could_hide_an_id_has_been_looked_at():
    opaque = models.JSONField | models.BinaryField | models.FileField
    for table in CARRIED:
        columns = {name for name, field in table.fields.items() if isinstance(field, opaque)}
        assert columns - set(table.rewrites) == HOLD_NO_IDS.get(table.name, set()), table.name


@pytest.fixture
def small(project, admin, annotator):
    a, b = add_query(project, "q", {"a": {"title": "Oak"}, "b": {"title": "Pine"}}, features=[[1], [2]])
    add_judgment(project, a, b, 1, by="annotator")
    return a, b


@pytest.fixture
def lived_in(project, small, admin, annotator, api_as, run_jobs):
    """A project with rows in every table that an archive carries."""
    queries = add_graded_queries(project, queries=12)
    a, b, c = queries[1][:3]
    Ruling.objects.create(project=project, query_id=a.query_id, left=a, value=2, created_by=admin)
    Gold.objects.create(project=project, query_id=a.query_id, left=b, right=c, value=1, created_by=admin)
    for instructions in ("Pick one.", "Pick the better one."):
        change_settings(project, {"instructions": instructions, "held_out_effort": 0.5}, by=admin)
    project.refresh_from_db()
    client = api_as(annotator)
    for assignment in client.post("/api/v1/projects/shop/assignments/", {"count": 20}).json()["assignments"][
        :9
    ]:
        answer = {"assignment": assignment["id"], "choice": "left", "key": uuid.uuid4(), "comment": "ü\n"}
        assert client.post("/api/v1/projects/shop/judgments/", answer).status_code == 201
    import_rows(project, [{"search_id": "s", "query": "desk", "doc_id": "a", "position": 1, "clicked": 1}])
    note_candidates_changed(project, query=a.query_id)
    start_run(project, {"kind": "ranknet"}, admin)
    run_jobs()
    Challenge.objects.get_or_create(model=project.model_versions.get(), defaults={"promoted": True})
    add_run(project, "engine", noise=5)
    start_duel(project, "Model 1", "engine")
    project.engines.create(name="live", server="live", search="q={{query}}", features=[["a", "{{search}}"]])
    searched = project.rankings.get(name="engine")
    searched.failed_searches.create(query=a.query, reason="It timed out.")
    project.snapshots.create(source=a.source, ranking=searched, engine="live", search={}, top=9, features={})
    judge = project.judges.create(annotator=annotator_named(project, "llm", is_model=True), task="pairs")
    judge.annotator.audit_items.create(left=a, right=b)
    judge.replies.create(run=judge.runs.create(), query=a.query, doc_ids=["a", "b"], answer=1, tokens=90)


@pytest.fixture
def archived(tmp_path):
    def archive(slug="shop"):
        call_command("export", slug, "archive", "--output", path := tmp_path / f"{slug}.zip")
        return path

    return archive


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as old:
        members = {member: old.read(member) for member in old.namelist()}
    with zipfile.ZipFile(path, "w") as new:
        for member, content in members.items():
            new.writestr(member, change(content) if member == name else content)
    return path


def portrait(project):
    """Every row, with each id replaced by its row's place in its table, and each file by its content."""
    places = {table.model: list(table.rows_of(project).values_list("pk", flat=True)) for table in CARRIED}

    def shown(table, row, field):
        value, target = (
            field.value_from_object(row),
            field.related_model or (field.primary_key and table.model),
        )
        if isinstance(field, models.FileField):
            return value.read()
        return places[target].index(value) if value and target in places else value

    skipped = {PROJECT.name: {"slug"}}
    return {
        table.name: [
            {
                n: shown(table, row, f)
                for n, f in table.fields.items()
                if n not in skipped.get(table.name, table.rewrites)
            }
            for row in table.rows_of(project)
        ]
        for table in CARRIED
    }


def row_counts():
    return {table.name: table.model._default_manager.count() for table in CARRIED} | {
        "users": User.objects.count()
    }


def test_a_project_arrives_with_nothing_lost(project, lived_in, archived, admin, annotator, api_as, run_jobs):
    call_command("unarchive", archived(), "--project", "copy", stdout=io.StringIO())
    copy, before = Project.objects.get(slug="copy"), portrait(project)
    assert all(before.values()), [name for name, rows in before.items() if not rows]
    assert portrait(copy) == before

    for name in ("candidates", "letor", "run"):
        assert list(open_export(copy, name, {}).chunks) == list(open_export(project, name, {}).chunks)
    for pool in Pool.objects.filter(project=copy):
        assert set(pool.candidate_ids) <= set(pool.query.candidates.values_list("pk", flat=True))
    assert judged_pairs(copy.duels.get()) == judged_pairs(project.duels.get()) != []
    assert not start_duel(copy, "Model 1", "engine")[1]
    assert why_outdated(copy.model_versions.get()) == ""
    assert held_out_report(copy)["ndcg"] == held_out_report(project)["ndcg"]
    ranked = [
        api_as(admin).post(f"/api/v1/projects/{slug}/rank/", {"query_id": "q000"})
        for slug in ("shop", "copy")
    ]
    assert ranked[0].json()["results"] == ranked[1].json()["results"]

    client = api_as(annotator)
    held = client.post("/api/v1/projects/copy/assignments/", {"count": 20}).json()["assignments"]
    answers = [{"assignment": one["id"], "choice": "tie", "key": uuid.uuid4()} for one in held]
    assert client.post("/api/v1/projects/copy/judgments/", answers).status_code == 201
    assert not Question.objects.filter(project=copy).exclude(query__project=copy).exists()
    start_run(copy, {"kind": "ranknet"})
    run_jobs()
    assert copy.model_versions.count() == 2


def test_a_namesake_is_not_let_in_and_strangers_get_accounts_with_no_password(small, archived):
    path = archived()
    Project.objects.update(slug="old")
    User.objects.filter(username="annotator").delete()
    User.objects.filter(username="admin").delete()
    User.objects.create_user("Admin")
    call_command("unarchive", path, stdout=(printed := io.StringIO()))
    members = Project.objects.get(slug="shop").memberships.all()
    assert {(one.user.username, one.role) for one in members} == {
        ("admin-2", "admin"),
        ("annotator", "annotator"),
    }
    assert not any(one.user.has_usable_password() for one in members)
    assert "“admin-2”" in printed.getvalue()
    assert b"md5$" not in zipfile.ZipFile(path).read("manifest.json")


def test_an_import_that_was_under_way_arrives_as_failed_and_can_be_cleared(project, small, archived):
    marks = {model.__name__: newest_pk(model) for model in IMPORTED_TABLES}
    source = Import.objects.create(project=project, ledger={"marks": marks}, files=[{"stored": "models/x"}])
    Query.objects.update(source=source)  # Adopted, as from a withdrawn import.
    add_judgment(project, *small, 0, source=source)
    call_command("unarchive", archived(), "--project", "copy", stdout=io.StringIO())
    arrived = Import.objects.get(project__slug="copy", status="failed", files=[])
    clear_rows(arrived)
    assert Judgment.objects.filter(project=arrived.project).count() == 1
    assert arrived.project.queries.count() == 1


@pytest.mark.parametrize(
    ("member", "change", "words"),
    [
        ("manifest.json", lambda old: b"{}", "not a project archive"),
        ("manifest.json", lambda old: json.dumps(json.loads(old) | {"version": 3}), "newer version"),
        ("manifest.json", lambda old: old.replace(b'"training":"0', b'"training":"9'), "newer version"),
        ("manifest.json", lambda old: old.replace(b'"twin_key"', b'"novelty"'), "damaged"),
        ("manifest.json", lambda old: old.replace(b'"annotator","first', b'"a b","first'), "damaged"),
        ("tables/annotations.judgment.jsonl", lambda old: b"", "damaged"),
        ("tables/annotations.judgment.jsonl", lambda old: old[:-9], "damaged"),
        ("tables/annotations.judgment.jsonl", lambda old: old.replace(b"1.0", b'"x"'), "damaged"),
        ("tables/projects.project.jsonl", lambda old: old.replace(b'"better"', b'"worse"'), "damaged"),
    ],
)
def test_a_bad_archive_leaves_nothing(small, archived, member, change, words):
    path, before = rewritten(archived(), member, change), row_counts()
    with pytest.raises(CommandError, match=words):
        call_command("unarchive", path, "--project", "copy")
    assert row_counts() == before


def test_half_a_file_and_a_taken_name_are_refused(small, archived):
    path = archived()
    with pytest.raises(CommandError, match="already a project"):
        call_command("unarchive", path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(CommandError, match="only part of one"):
        call_command("unarchive", path, "--project", "copy")


def test_a_killed_attempt_shows_nothing_and_the_next_starts_afresh(project, small, archived, monkeypatch):
    job = start_unarchiving(archived(), "copy")

    def die(self):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(unpacking._Unpacker, "_reveal", die)
        run_job(job.pk)
    assert Judgment.objects.count() == 2
    assert list(Project.objects.all()) == [project]
    Job.objects.filter(pk=job.pk).update(status="queued")
    run_job(job.pk)
    assert portrait(Project.objects.get(slug="copy")) == portrait(project)


def test_a_failure_is_forgotten_after_a_day(small, archived, run_jobs, settings):
    job = start_unarchiving(ContentFile(archived().read_bytes(), "shop.zip"), "copy")
    Project.objects.create(slug="copy", name="Got there first")
    run_jobs()
    job.refresh_from_db()
    assert "already a project" in job.error
    assert not list(settings.MEDIA_ROOT.rglob("unarchiving-*"))
    Job.objects.filter(pk=job.pk).update(finished_at=job.finished_at - FAILURE_KEPT_FOR)
    delete_failed_projects()
    assert Project.including_hidden.count() == 2


def test_by_api_and_by_page(small, admin, engineer, api_as, pages_as, run_jobs, settings):
    url = "/api/v1/projects/shop/archive/"
    assert api_as(engineer).post(url).status_code == 403
    assert api_as(admin).get(url).status_code == 404
    assert api_as(admin).post(url).status_code == 202
    run_jobs()
    assert "Waiting for a worker" in pages_as(admin).post("/p/shop/archive/", follow=True).text
    run_jobs()
    assert len(list(settings.MEDIA_ROOT.rglob("*.zip"))) == 1
    content = api_as(admin).get(url).getvalue()

    def upload(slug):
        return {"file": ContentFile(content, "shop.zip"), "slug": slug}

    assert api_as(admin).post("/api/v1/archives/", upload("one"), format="multipart").status_code == 403
    assert pages_as(admin).post("/archives/", upload("two")).status_code == 403
    owner = User.objects.create_superuser("owner")
    job = api_as(owner).post("/api/v1/archives/", upload("one"), format="multipart").json()
    assert "already a project" in pages_as(owner).post("/archives/", upload("")).text
    page = pages_as(owner).post("/archives/", upload("two")).url
    run_jobs()
    assert api_as(owner).get(f"/api/v1/archives/{job['id']}/").json()["result"]["project"] == "one"
    assert "two is imported" in pages_as(owner).get(page).text
