"""Withdrawing a mistaken import. Its rows are hidden, not deleted, since people may have judged them."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User

from annotations.data.changes import note_import
from annotations.importing.revising import revise_queries, revise_rows
from annotations.importing.splits import twin_key
from annotations.models import Candidate, Gold, Import, Judgment, Ranking, Ruling
from projects.db.bulk import chunks
from projects.errors import Refusal
from projects.jobs import RunningJob, enqueue
from projects.models import Job, Project


def start_withdrawal(source: Import, user: User | None) -> Job:
    _check(source)
    source.job = enqueue(source.project, "withdraw", {"import": source.pk}, user=user, key=str(source.pk))
    source.save(update_fields=["job"])
    return source.job


def _check(source: Import) -> None:
    if source.status != Import.Status.PUBLISHED:
        raise Refusal("Only an import that has finished, and is still in use, can be withdrawn.", status=409)
    published = source.project.imports.filter(status=Import.Status.PUBLISHED).order_by("-published_at")
    later = published.values_list("name", "ledger__builds_on")
    if names := [f"“{name}”" for name, builds_on in later if str(source.key) in (builds_on or ())]:
        raise Refusal(
            f"Later imports build on this one. Withdraw them first: {', '.join(names[:10])}.", status=409
        )


def withdraw(source: Import, job: RunningJob) -> None:
    _check(source)
    project, restored = source.project, _earlier_details(source)
    given_systems = candidate_pks(project, source.ledger.get("systems", []))
    source.status = Import.Status.WITHDRAWN
    with job.publishing():
        revise_queries(project, restored)
        revise_rows(Candidate, {pk: {"system": ""} for pk in given_systems})
        Ranking.objects.filter(source=source).update(ready=False)
        source.save(update_fields=["status"])
        note_import(source)


def _earlier_details(source: Import) -> dict[int, dict[str, Any]]:
    """Of the queries that it changed. One that was judged by its text keeps it, so that no other can come."""
    earlier = source.ledger.get("queries")
    if not earlier:
        return {}
    judged, restored = judged_queries(source.project, created_at__gte=source.published_at), {}
    for pk, query_id, text in source.project.queries.values_list("pk", "query_id", "text"):
        if details := earlier.get(query_id):
            text = text if pk in judged else details["text"]
            key = twin_key(details["query_id"], text, details["context"], details["group"])
            restored[pk] = {**details, "text": text, "twin_key": key}
    return restored


def judged_queries(project: Project, **when: Any) -> set[int]:
    """Those that people have answered about here, at the desk or in review."""
    work = Judgment.objects.filter(source=None), Ruling.objects.all(), Gold.objects.all()
    queries = (rows.filter(project=project, **when).values_list("query", flat=True) for rows in work)
    return {pk for pks in queries for pk in pks.distinct()}


def candidate_pks(project: Project, names: Sequence[Sequence[str]]) -> list[int]:
    """From a ledger's pairs of query id and doc_id."""
    wanted = {(query_id, doc_id) for query_id, doc_id in names}
    rows = Candidate.objects.filter(query__project=project).values_list("pk", "query__query_id", "doc_id")
    return [
        pk
        for chunk in chunks(sorted({query_id for query_id, _ in wanted}), 500)
        for pk, query_id, doc_id in rows.filter(query__query_id__in=chunk)
        if (query_id, doc_id) in wanted
    ]
