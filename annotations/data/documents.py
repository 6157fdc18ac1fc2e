"""A candidate's content: the newest published version for its own query, else the newest for all queries."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from annotations.models import Candidate, Document
from annotations.models.visibility import published_sql
from projects.db.bulk import chunks
from projects.models import Project

# The query's primary key, and the doc_id.
CandidateKey = tuple[int, str]


class Version(NamedTuple):
    pk: int
    content: dict[str, Any]


def current_document_sql(project: Project, query: str, doc_id: str) -> str:
    """The rule itself: SQL for the document's primary key, given SQL for a candidate's key."""
    # Without the `+ 0`, PostgreSQL may look for the greatest id by walking the whole table backwards.
    newest = f"""SELECT max(d.id + 0) FROM annotations_document d
        WHERE d.project_id = {project.pk:d} AND d.doc_id = {doc_id} AND {published_sql("d")}"""
    return f"coalesce(({newest} AND d.query_id = {query}), ({newest} AND d.query_id IS NULL))"


def with_current_document(project: Project, candidates: QuerySet[Candidate]) -> QuerySet[Any]:
    """Gives each candidate a `document`: a primary key, or None where it has no content."""
    sql = current_document_sql(project, "annotations_candidate.query_id", "annotations_candidate.doc_id")
    return candidates.annotate(document=RawSQL(sql, []))


def current_documents(project: Project, candidates: Iterable[CandidateKey]) -> list[Version | None]:
    """For each candidate in turn, or None where it has no content. Call it in batches for a whole project."""
    versions: list[Version | None] = []
    current = current_document_sql(project, "CAST(k.column2 AS bigint)", "k.column3")
    for keys in chunks(list(candidates)):
        values = ", ".join(f"({place}, %s, %s)" for place in range(len(keys)))
        with connection.cursor() as cursor:
            sql = f"SELECT {current} FROM (VALUES {values}) k ORDER BY k.column1"
            cursor.execute(sql, [part for key in keys for part in key])
            pks = [pk for (pk,) in cursor.fetchall()]
        contents = dict(Document.objects.filter(pk__in=pks).values_list("pk", "content"))
        versions += [Version(pk, contents[pk]) if pk in contents else None for pk in pks]
    return versions
