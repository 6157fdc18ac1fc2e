"""The migration's steps, on rows put back as the first release left them."""

from importlib import import_module

from django.apps import apps
from django.db.models import F

from annotations.models import Annotator, Candidate, Field, Import, Judgment, Query
from tests.annotations.importing.samples import CANDIDATES, VOTES, counts

steps = import_module("annotations.migrations.0008_settle_earlier_imports")


def test_only_those_with_answers_from_files_keep_a_name_in_files(ingest, project, annotator, engineer):
    ingest(VOTES)
    Annotator.objects.update(imported_name="")
    Annotator.objects.filter(name="first").update(user=annotator, source=None)
    Annotator.objects.create(project=project, name="third", user=engineer)
    steps.name_imported_annotators(apps, None)
    names = dict(Annotator.objects.values_list("name", "imported_name"))
    assert names == {"first": "first", "second": "second", "third": ""}


def test_answers_from_the_future_keep_their_order_and_can_be_corrected(ingest, view):
    header = "query,left,right,annotator,choice,given_at\n"
    table = header + "q,a,b,w,left,2072-01-02\nq,a,b,w,right,2072-01-01\n"
    ingest(table)
    Judgment.objects.update(given_at=F("stated_at"), stated_at=None)
    Judgment.objects.filter(value=0).update(id=F("id") + 10)
    steps.date_future_answers_by_their_arrival(apps, None)
    assert view().votes == [("q", "a", "b", 1)]
    ingest(header + "q,a,b,w,tie,\n")
    assert counts(ingest(table)) == {} and view().votes == [("q", "a", "b", 0.5)]


def test_a_failed_import_gives_back_the_withdrawn_rows_that_it_took(ingest, withdraw, project):
    withdraw(mistake := ingest(CANDIDATES, VOTES))
    failed = Import.objects.create(project=project, status="failed")
    for model in Query, Candidate, Field, Annotator:
        model.objects.update(source=failed)
    steps.hand_back_withdrawn_rows(apps, None)
    for model in Query, Candidate, Field, Annotator:
        assert {row.source for row in model.objects.all()} == {mistake}
