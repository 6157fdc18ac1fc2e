"""Withdrawing a mistaken import. Its rows are hidden, not deleted, since people may have judged them."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q

from annotations.data.changes import note_import
from annotations.importing.revising import revise_rows
from annotations.models import Annotator, Candidate, Import, Judgment, Query, Ranking
from projects.db.bulk import chunks
from projects.jobs import RunningJob, enqueue
from projects.models import Job, Project
from projects.web.errors import Refusal


def start_withdrawal(source: Import, user: User | None) -> Job:
    _check(source)
    source.job = enqueue(source.project, "withdraw", {"import": source.pk}, user=user, key=str(source.pk))
    source.save(update_fields=["job"])
    return source.job


def _check(source: Import) -> None:
    if source.status != Import.Status.PUBLISHED:
        raise Refusal("Only a published import can be withdrawn.", status=409)
    published = source.project.imports.filter(status=Import.Status.PUBLISHED).order_by("-published_at")
    later = published.values_list("name", "ledger__builds_on")
    if names := [f"“{name}”" for name, builds_on in later if str(source.key) in (builds_on or ())]:
        raise Refusal(
            f"Later imports build on this one. Withdraw them first: {', '.join(names[:10])}.", status=409
        )


def withdraw(source: Import, job: RunningJob) -> None:
    _check(source)
    project, earlier_details = source.project, source.ledger.get("queries", {})
    query_pks = dict(project.queries.values_list("query_id", "pk")) if earlier_details else {}
    restored = {query_pks[name]: details for name, details in earlier_details.items() if name in query_pks}
    given_systems = candidate_pks(project, source.ledger.get("systems", []))
    judged_here = Exists(Judgment.objects.filter(annotator=OuterRef("pk"), source=None))
    source.status = Import.Status.WITHDRAWN
    with job.publishing():
        revise_rows(Query, restored)
        revise_rows(Candidate, {pk: {"system": ""} for pk in given_systems})
        Ranking.objects.filter(source=source).update(ready=False)
        Annotator.objects.filter(Q(user__isnull=False) | judged_here, source=source).update(source=None)
        source.save(update_fields=["status"])
        note_import(source)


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
