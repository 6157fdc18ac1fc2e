"""Finding a project's queries and candidates, and retiring them."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce

from annotations.data.changes import note_candidates_changed
from annotations.data.parts import count_for_query
from annotations.models import Candidate, Field, Import, Judgment, Query
from annotations.models.visibility import hidden_imports
from projects.models import Project


@dataclass(frozen=True)
class Counts:
    queries: int
    held_out: int
    retired: int
    candidates: int
    judgments: int
    # Given here to candidates that have been withdrawn since.
    set_aside: int
    fields: int
    features: int


def count_contents(project: Project) -> Counts:
    """Retired queries and candidates are included."""
    queries = Query.objects.visible(project)
    candidates = Candidate.objects.filter(query__in=queries.values("pk"))
    judgments = Judgment.objects.filter(project=project)
    hiding = _may_hide_rows(project)
    set_aside = judgments.filter(_about_withdrawn(project), source=None).count() if hiding else 0
    return Counts(
        **queries.aggregate(
            queries=Count("pk"),
            held_out=Count("pk", filter=Q(split=Query.Split.TEST)),
            retired=Count("pk", filter=Q(retired=True)),
        ),
        **Field.objects.visible(project).aggregate(
            fields=Count("pk", filter=Q(packed=False)), features=Count("pk", filter=Q(packed=True))
        ),
        candidates=(candidates.published(project) if hiding else candidates).count(),
        judgments=(judgments.published(project) if hiding else judgments).count() - set_aside,
        set_aside=set_aside,
    )


def _about_withdrawn(project: Project) -> Q:
    hidden = hidden_imports(project)
    return Q(left__source__in=hidden) | Q(right__source__in=hidden)


def _may_hide_rows(project: Project) -> bool:
    """Where no import can be hiding rows, an index alone gives the count, several times as quickly."""
    # A preview writes no rows, and a failed import drops its marks once its own are cleared.
    cleared = Q(status__in=[Import.Status.PREVIEWED, Import.Status.FAILED]) & ~Q(ledger__has_key="marks")
    return project.imports.filter(pk__in=hidden_imports(project)).exclude(cleared).exists()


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
    judgments = Judgment.objects.published(project).exclude(_about_withdrawn(project))
    sized = Query.objects.filter(pk__in=[query.pk for query in queries]).annotate(
        candidate_count=Coalesce(count_for_query(Candidate.objects.published(project)), 0),
        judgment_count=Coalesce(count_for_query(judgments), 0),
    )
    return list(sized.order_by("query_id"))


def find_candidates(project: Project) -> QuerySet[Candidate]:
    candidates = Candidate.objects.published(project).filter(query__project=project)
    return candidates.exclude(query__source__in=hidden_imports(project)).order_by("doc_id")


def set_retired(project: Project, row: Query | Candidate, retired: bool) -> None:
    """What is retired is not asked, trained on or reported. Its judgments are kept."""
    with transaction.atomic():
        if type(row).objects.filter(pk=row.pk).exclude(retired=retired).update(retired=retired):
            note_candidates_changed(project, query=row.pk if isinstance(row, Query) else row.query_id)
    row.retired = retired
