"""Finding a project's queries and candidates, and retiring them."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce

from annotations.data.changes import note_candidates_changed
from annotations.data.parts import count_for_query
from annotations.models import Candidate, Field, Import, Judgment, Query
from annotations.models.visibility import ImportedRows, hidden_imports
from projects.models import Project


@dataclass(frozen=True)
class Counts:
    queries: int
    held_out: int
    retired: int
    candidates: int
    judgments: int
    fields: int
    features: int


def count_contents(project: Project) -> Counts:
    """Retired queries and candidates are included."""
    queries = Query.objects.visible(project)
    candidates = Candidate.objects.filter(query__in=queries.values("pk"))
    return Counts(
        **queries.aggregate(
            queries=Count("pk"),
            held_out=Count("pk", filter=Q(split=Query.Split.TEST)),
            retired=Count("pk", filter=Q(retired=True)),
        ),
        **Field.objects.visible(project).aggregate(
            fields=Count("pk", filter=Q(packed=False)), features=Count("pk", filter=Q(packed=True))
        ),
        candidates=_count_published(project, candidates),
        judgments=_count_published(project, Judgment.objects.filter(project=project)),
    )


def _count_published(project: Project, rows: ImportedRows[Any]) -> int:
    """Where no import can be hiding rows, an index alone gives the count, several times as quickly."""
    # A preview writes no rows, and a failed import drops its marks once its own are cleared.
    cleared = Q(status__in=[Import.Status.PREVIEWED, Import.Status.FAILED]) & ~Q(ledger__has_key="marks")
    hiding = hidden_imports(project).exclude(cleared).exists()
    return (rows.published(project) if hiding else rows).count()


def find_queries(project: Project, search: str = "", **exactly: Any) -> QuerySet[Query]:
    """In the order of their ids. `search` is part of a query's text or id."""
    queries = Query.objects.visible(project).filter(**exactly).order_by("query_id")
    if search:
        # SQLite ignores the case of ASCII letters only.
        spellings = {search, search.lower(), search.upper(), search.capitalize(), search.title()}
        in_text = Q(*(Q(text__icontains=spelling) for spelling in spellings), _connector=Q.OR)
        queries = queries.filter(in_text | Q(query_id__icontains=search))
    return queries


def with_sizes(project: Project, queries: list[Query]) -> list[Query]:
    """One page of queries, each with its `candidate_count` and `judgment_count`."""
    sized = Query.objects.filter(pk__in=[query.pk for query in queries]).annotate(
        candidate_count=Coalesce(count_for_query(Candidate.objects.published(project)), 0),
        judgment_count=Coalesce(count_for_query(Judgment.objects.published(project)), 0),
    )
    return list(sized.order_by("query_id"))


def find_candidates(project: Project) -> QuerySet[Candidate]:
    candidates = Candidate.objects.published(project).filter(query__project=project)
    return candidates.exclude(query__source__in=hidden_imports(project)).order_by("doc_id")


def set_retired(project: Project, row: Query | Candidate, retired: bool, by: object = None) -> None:
    """What is retired is not asked, trained on or reported. Its judgments are kept."""
    with transaction.atomic():
        if type(row).objects.filter(pk=row.pk).exclude(retired=retired).update(retired=retired):
            note_candidates_changed(project, query=row.pk if isinstance(row, Query) else row.query_id)
    row.retired = retired
